"""Fitting and updating, for every model."""

import inspect
import io
import warnings

import numpy as np
import pytest
from gensim.models import LdaModel, LdaMulticore
from kinds import Interrupt
from planted import Planted, impurity, themes_of
from threadpoolctl import threadpool_info

from gensim_ot import ConvergenceWarning
from gensim_ot.core import messages
from gensim_ot.models.topic_model import TopicModel

capped = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")


def test_planted_topics_are_found(fitted, planted):
    themes = themes_of(fitted)
    assert set(themes) == set(range(planted.themes))
    assert [themes[k] for k in fitted.transform(planted.corpus).argmax(axis=1)] == planted.labels
    assert fitted.converged
    assert np.isfinite(fitted.history).all()
    np.testing.assert_allclose(fitted.alpha / fitted.alpha.sum(), 0.25, atol=0.08)


@pytest.mark.usefixtures("poor_initialization")
def test_training_finds_the_themes_that_the_start_has_missed(kind, planted):
    start, trained = (kind(planted.corpus, 4, planted.dictionary, passes=n) for n in (0, None))
    assert set(themes_of(trained, 5)) == {0, 1, 2, 3}
    assert impurity(trained) < 0.8 * impurity(start)


def test_the_constructor_takes_gensims_arguments_in_gensims_order():
    ours = inspect.signature(TopicModel).parameters
    positional = [name for name, p in ours.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
    assert positional == list(inspect.signature(LdaModel).parameters)
    assert set(inspect.signature(LdaMulticore).parameters) <= set(ours)


@capped
def test_one_pass_is_enough_from_the_usual_start(kind, planted):
    assert set(themes_of(kind(planted.corpus, 4, planted.dictionary, passes=1))) == {0, 1, 2, 3}


@capped
@pytest.mark.usefixtures("poor_initialization")
@pytest.mark.parametrize(
    "habit",
    [
        {"passes": 20, "chunksize": 100, "iterations": 400, "update_every": 1},
        {"alpha": "auto", "eta": "auto", "eval_every": None},
        {"workers": 3, "batch": True, "dtype": np.float64},
    ],
    ids=str,
)
def test_habits_copied_from_tutorials_give_a_good_model(kind, planted, habit):
    assert set(themes_of(kind(planted.corpus, 4, planted.dictionary, **habit), 5)) == {0, 1, 2, 3}


@pytest.mark.parametrize("wish", [{"eta": np.ones((4, 90))}, {"decay": 0.9}])
def test_a_wish_that_has_no_effect_warns_at_the_users_line(kind, planted, wish):
    with pytest.warns(UserWarning, match="no effect") as caught:
        kind(None, 4, planted.dictionary, **wish)
    assert "gensim_ot" not in caught[0].filename.split("/")[-3:]


@pytest.mark.parametrize(
    "option",
    [
        {"num_topics": 0},
        {"num_topics": 2.5},
        {"passes": -1},
        {"workers": 0},
        {"tolerance": np.nan},
        {"minimum_probability": 2},
        {"alpha": "large"},
        {"eta": -1},
        {"dtype": int},
    ],
    ids=str,
)
def test_an_option_out_of_range_is_named(kind, planted, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        kind(planted.corpus, id2word=planted.dictionary, **option)


def test_a_cluster_is_refused(kind, planted):
    with pytest.raises(NotImplementedError, match="client="):
        kind(planted.corpus, distributed=True)


def test_a_cap_that_cuts_training_short_says_so(kind, planted):
    with pytest.warns(ConvergenceWarning, match="passes=2"):
        model = kind(planted.corpus, 4, passes=2, tolerance=0)
    assert not model.converged
    assert len(model.history) == 2


def test_zero_passes_build_the_start_only(kind, planted):
    model = kind(planted.corpus, 4, planted.dictionary, passes=0)
    assert model.history == []
    assert set(themes_of(model)) == {0, 1, 2, 3}


@capped
def test_one_seed_gives_one_model_for_any_number_of_workers(kind):
    data = Planted(themes=6, words=60, documents=1200)  # several blocks
    one, three = (kind(data.corpus, 14, workers=n, passes=4) for n in (1, 3))
    np.testing.assert_array_equal(one.get_topics(), three.get_topics())
    assert one.history == three.history
    other = kind(data.corpus, 14, passes=4, random_state=1)
    assert not np.array_equal(one.get_topics(), other.get_topics())


def test_every_form_of_seed_governs_the_fit(kind, planted, fitted):
    np.random.seed(0)  # noqa: NPY002
    for seed in None, np.random.RandomState(0), np.int64(0):
        model = kind(planted.corpus, 4, planted.dictionary, random_state=seed)
        np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


def test_a_model_without_a_corpus_trains_by_update(kind, planted, fitted):
    model = kind(None, 4, planted.dictionary)
    assert model
    assert model.num_terms == len(planted.dictionary)
    with pytest.raises(RuntimeError, match=r"update\(corpus\)"):
        model.get_topics()
    kind.update(model, planted.corpus)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


@pytest.mark.filterwarnings("ignore:update found a new theme", "ignore:New themes that have no")
def test_update_learns_a_theme_of_new_words_and_keeps_the_old(kind, planted):
    model = kind(planted.of_themes(0, 1, 2), 5, planted.dictionary, labels=[0, 1, 2] * 30)
    old, new = planted.of_themes(0, 1, 2), planted.of_themes(3)
    themes, before = themes_of(model), [model.log_perplexity(part) for part in (old, new)]
    kind.update(model, new, labels=[3] * 30)
    assert model.log_perplexity(new) > before[1] + 3
    assert model.log_perplexity(old) > before[0] - 0.5
    assert sum(a == b for a, b in zip(themes, themes_of(model), strict=True)) >= 3
    assert model.num_updates == len(planted.corpus)


def test_a_small_update_moves_the_topics_little(kind, model, fitted, planted):
    kind.update(model, planted.corpus[:4])
    assert 0 < np.abs(model.get_topics() - fitted.get_topics()).sum(axis=1).max() < 0.1
    assert model.state.sstats.sum() > fitted.state.sstats.sum()


def test_update_takes_in_words_that_the_dictionary_has_gained(kind, model, planted):
    before = model[planted.corpus[0]]
    texts = [[*text, "novel", "novel", "novel"] for text in planted.texts]
    model.id2word.add_documents(texts)
    corpus = [model.id2word.doc2bow(text) for text in texts]
    assert model[corpus[0]] == before
    kind.update(model, corpus)
    assert model.get_topics().shape == (4, len(planted.dictionary) + 1)
    assert min(p for _, p in model.get_term_topics("novel", 0)) > 1e-5


def test_update_without_documents_warns_and_changes_nothing(kind, model, fitted):
    with pytest.warns(UserWarning, match="no documents"):
        kind.update(model, [])
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


def test_a_failed_update_leaves_the_model_as_it_was(kind, model, fitted, planted):
    threads = threadpool_info()
    with pytest.raises(ValueError, match="Document 120"):
        kind.update(model, [*planted.corpus, [(0, -1)]])
    model.callbacks = [Interrupt()]
    with pytest.raises(KeyboardInterrupt):
        kind.update(model, planted.corpus[:9])
    np.testing.assert_array_equal(model.transform(planted.corpus), fitted.transform(planted.corpus))
    assert (model.history, model.num_updates) == (fitted.history, fitted.num_updates)
    assert threadpool_info() == threads


def test_a_warning_made_an_error_leaves_the_model_as_it_was(kind, model, fitted, planted):
    model.tolerance = 0
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(ConvergenceWarning):
            kind.update(model, planted.corpus[:9], passes=1)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(("stream", "shown"), [(Terminal, 1), (Notebook, 1), (io.StringIO, 0)])
def test_progress_shows_only_where_somebody_watches(kind, planted, monkeypatch, stream, shown):
    monkeypatch.setattr(messages, "QUIET_SECONDS", 0)
    monkeypatch.setattr("sys.stderr", stderr := stream())
    kind(planted.corpus, 4)
    assert kind.name in stderr.getvalue() if shown else stderr.getvalue() == ""
