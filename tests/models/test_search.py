"""Choosing settings."""

import doctest
import itertools
import sys
import threading

import numpy as np
import pytest
from gensim.models import CoherenceModel, LdaModel
from matplotlib import pyplot
from planted import Planted

from gensim_ot import MedStcModel, OTLdaModel, StcModel, search
from gensim_ot.core.geometry import word_space
from gensim_ot.core.otlda import fast

GRID = {"num_topics": np.array([2, 4, 12])}


def test_the_planted_number_of_topics_wins_and_is_the_model_fitted_alone(kind, planted, fitted):
    options = {"labels": planted.labels, "scoring": "coherence", "random_state": 0, "seeds": 1}
    result = search(kind.cls, iter(planted.corpus), planted.dictionary, GRID, **options)
    assert result.best_settings == {"num_topics": 4}
    np.testing.assert_array_equal(result.best_model.get_topics(), fitted.get_topics())
    first_column = [line.split()[0] for line in str(result).splitlines()]
    assert first_column == ["Best:", "num_topics", "2", "4", "12"]
    score, *_ = result.plot().lines
    assert list(score.get_ydata()) == [r["coherence"] * r["diversity"] for r in result.table]
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:.*edge of the grid")
@pytest.mark.parametrize("with_texts", [True, False])
def test_coherence_is_gensims(with_texts):
    data = Planted(documents=24, length=110)  # with its common words, longer than gensim's window
    texts = data.texts if with_texts else None
    window = None if with_texts else 1000
    result = search(
        StcModel, data.corpus, data.dictionary, GRID, texts=texts, random_state=0, seeds=1
    )
    for row in result.table:
        model = StcModel(data.corpus, row["num_topics"], data.dictionary, random_state=0)
        scorer = CoherenceModel(model, texts=data.texts, window_size=window, topn=10, processes=1)
        assert row["coherence"] == pytest.approx(scorer.get_coherence(), abs=1e-6)
        top = [word for k in range(model.num_topics) for word, _ in model.show_topic(k)]
        assert row["diversity"] == len(set(top)) / len(top)


def test_the_geometry_is_built_once_for_each_seed_and_set_of_vectors(planted, monkeypatch):
    calls = []

    def record_calls(module, name):
        real = getattr(module, name)

        def recording(*args, **kwargs):
            calls.append(name)
            return real(*args, **kwargs)

        monkeypatch.setattr(module, name, recording)

    record_calls(word_space, "embed")
    record_calls(fast, "build_kernels")
    grid = {"num_topics": [3, 4, 5], "word_vectors": [None, planted.vectors()]}
    result = search(OTLdaModel, planted.corpus, planted.dictionary, grid, seeds=2)
    assert calls == ["embed", "build_kernels"] * 2 * 2
    assert len(result.plot().lines) == 2
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore:.*edge of the grid")
@pytest.mark.parametrize("cls", [StcModel, MedStcModel])
def test_accuracy_is_measured_on_labels_that_were_held_out(cls, planted):
    labels = [None, *planted.labels[1:]]
    grid = {"num_topics": [1, 4]}
    result = search(cls, planted.corpus, planted.dictionary, grid, labels=labels, folds=2, seeds=1)
    assert [row["accuracy"] > 0.95 for row in result.table] == [False, True]
    assert result.best_model.num_topics == 4
    # Forty topics learn noise by heart, so any leak would show.
    data = Planted(themes=1, words=400, documents=60)
    noise = np.random.default_rng(0).permutation(np.arange(60) % 2)
    result = search(
        cls, data.corpus, data.dictionary, {"num_topics": [40]}, labels=noise, folds=3, seeds=1
    )
    assert result.table[0]["accuracy"] < 0.7


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"model_class": LdaModel}, TypeError, "model classes"),
        ({"grid": [2, 4]}, TypeError, "grid must be a dictionary"),
        ({"grid": {"num_topics": 4}}, ValueError, "must list at least one value"),
        ({"grid": {"num_topics": [4, 0]}}, ValueError, "num_topics must be"),
        ({"grid": {"penalty": [1]}}, TypeError, "penalty"),
        ({"num_topics": 3}, ValueError, "Give it once"),
        ({"scoring": "accuracy"}, ValueError, "needs labels"),
        ({"texts": ["raw text"]}, TypeError, "list of tokens"),
    ],
)
def test_a_bad_request_is_refused_before_the_corpus_is_read(planted, change, error, message):
    corpus = iter(planted.corpus)
    request = {"model_class": StcModel, "id2word": planted.dictionary, "grid": GRID} | change
    with pytest.raises(error, match=message):
        search(corpus=corpus, **request)
    assert len(list(corpus)) == len(planted.corpus)


def test_scores_are_averaged_over_seeds_and_the_best_model_has_the_first(planted):
    request = StcModel, planted.corpus, planted.dictionary
    result = search(*request, {"num_topics": [9]}, scoring="coherence", random_state=5)
    alone = search(*request, {"random_state": [5, 6, 7]}, num_topics=9)
    scores = [row["score"] for row in alone.table]
    assert result.table[0]["score"] == pytest.approx(np.mean(scores))
    assert 0 < result.table[0]["spread"] == pytest.approx(np.std(scores, ddof=1))
    expected = StcModel(planted.corpus, 9, planted.dictionary, random_state=5)
    np.testing.assert_array_equal(result.best_model.get_topics(), expected.get_topics())


@pytest.mark.parametrize(("lead", "best"), [(0.05, 4), (0.2, 5)])
def test_more_topics_must_lead_by_more_than_their_spread(planted, monkeypatch, lead, best):
    def scores(trials, texts, scoring):
        luck = trials.options["random_state"] / 10  # a spread of 0.1
        merit = {2: -1, 4: 0, 5: lead, 9: -1}
        counts = [combination["num_topics"] for combination in trials.combinations]
        return [{"score": merit[count] + luck, "seconds": 0} for count in counts]

    monkeypatch.setattr(sys.modules[search.__module__]._Trials, "qualities", scores)
    grid = {"num_topics": [9, 5, 4, 2]}
    result = search(StcModel, planted.corpus, planted.dictionary, grid, random_state=0)
    assert result.best_model.num_topics == best


def test_too_few_labels_for_the_folds_are_refused(planted):
    with pytest.raises(ValueError, match="lower folds"):
        search(StcModel, planted.corpus[:8], planted.dictionary, GRID, labels=planted.labels[:8])


def test_the_docstrings_example_runs():
    assert tuple(doctest.testmod(sys.modules[search.__module__])) == (0, 4)


def test_fits_run_side_by_side_and_score_as_they_do_alone(planted):
    meeting = threading.Barrier(2, timeout=60)
    fits = itertools.count()
    arrivals = []

    class Meeting(StcModel):
        def __init__(self, corpus, **arguments):
            if corpus is not None and next(fits) in (1, 2):  # the first setting runs alone
                arrivals.append(meeting.wait())
            super().__init__(corpus, **arguments)

    def scores(cls, workers):
        options = {"seeds": 1, "random_state": 0, "workers": workers}
        result = search(cls, planted.corpus, planted.dictionary, GRID, **options)
        assert result.best_model.workers == workers
        return [row | {"seconds": 0} for row in result.table]

    assert scores(Meeting, workers=2) == scores(StcModel, workers=1)
    assert sorted(arrivals) == [0, 1]
