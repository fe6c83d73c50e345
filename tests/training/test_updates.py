"""Updates that bring new themes, and dictionaries that change, for every model."""

import copy
import io
import pickle

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from planted import Planted, themes_of

import gensim_ot
from gensim_ot import MedStcModel, OTLdaModel, StcModel


@pytest.fixture(scope="module")
def data():
    return Planted(themes=5, documents=400)


def first_fit(kind, data, num_topics, **options):
    return kind(data.of_themes(0, 1, 2, 3), num_topics, data.dictionary, **options)


@pytest.mark.filterwarnings("ignore:update changed what topics mean")
@pytest.mark.parametrize("among_old", [False, True])
def test_a_new_theme_takes_a_spare_topic_and_the_others_stay(kind, data, among_old):
    model = first_fit(kind, data, 6)
    before, labels = themes_of(model), data.labels[:200] if among_old else [4] * 80
    kind.update(
        model,
        data.corpus[:200] if among_old else data.of_themes(4),
        labels=labels,
        new_topics="replace",
    )
    after = themes_of(model)
    assert set(after) == {0, 1, 2, 3, 4}
    assert [new for old, new in zip(before, after, strict=True) if old != new] == [4]
    assert [after[k] for k in model.transform(data.corpus).argmax(axis=1)] == data.labels
    if isinstance(model, MedStcModel):
        assert model.predict(data.corpus) == data.labels


def test_a_familiar_theme_frees_no_topic(kind, data):
    model = first_fit(kind, data, 6)
    before = themes_of(model)
    kind.update(model, data.of_themes(1), labels=[1] * 80, new_topics="replace")
    assert themes_of(model) == before


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_distinct_topics_are_never_merged(kind, data):
    model = first_fit(kind, data, 4)
    before = model.transform(data.of_themes(0, 1, 2, 3)).argmax(axis=1)
    policy = None if kind.cls is MedStcModel else "replace"  # under which a class must get a topic
    kind.update(model, data.of_themes(4)[:40], labels=[4] * 40, new_topics=policy)
    np.testing.assert_array_equal(
        model.transform(data.of_themes(0, 1, 2, 3)).argmax(axis=1), before
    )


def test_a_seeded_topic_is_never_given_away(data):
    seeds = [["t0w0"], ["t0w1"], ["t1w0"], ["t2w0"], ["t3w0"]]
    model = StcModel(data.of_themes(0, 1, 2, 3), 5, data.dictionary, seed_topics=seeds)
    model.update(data.of_themes(4)[:20], new_topics="replace")
    assert themes_of(model) == [0, 0, 1, 2, 3]


def test_many_small_updates_end_near_one_fit(kind, data):
    model, whole = (
        kind(c, 5, data.dictionary, labels=data.labels[: len(c)])
        for c in (data.corpus[:40], data.corpus)
    )
    for start in range(40, 400, 40):
        kind.update(model, data.corpus[start : start + 40], labels=data.labels[:40])
    ours, theirs = (m.get_topics()[np.argsort(themes_of(m))] for m in (model, whole))
    assert np.abs(ours - theirs).sum(axis=1).max() / 2 < 0.1


def reloaded(model):
    model.save(file := io.BytesIO())
    return gensim_ot.load(io.BytesIO(file.getvalue()))


def updated(kind, model, corpus, labels, **options):
    return model.update(corpus, **kind.extras(corpus, labels), **options)


def test_by_default_a_new_theme_is_reported_and_changes_no_topic(kind, data):
    model = first_fit(kind, data, 6)
    model.rename_topics([f"Name {topic}" for topic in range(6)])
    before, old, new = model.get_topics(), data.of_themes(0, 1, 2, 3), data.of_themes(4) * 3
    with pytest.warns(UserWarning, match="new theme, which no topic learned: 't4w0"):
        (row,) = updated(kind, model, new, [4] * 240)
    assert (row["topic"], row["change"], row["words"][0]) == (None, "new theme", "t4w0")
    assert model.names == [f"Name {topic}" for topic in range(6)]
    assert np.abs(model.get_topics() - before).sum(axis=1).max() / 2 < 0.2
    assert (model.assign(new) == -1).all()

    assert 'new_topics="add"' in row["advice"]
    (row,) = updated(kind, model := reloaded(model), new, [4] * 240, new_topics="add")
    assert (row["topic"], row["change"], themes_of(model)[6]) == (6, "added", 4)
    assert (model.assign(new) == 6).mean() > 0.9
    assert model.assign(old).max() < 6


def test_under_auto_a_new_theme_gets_a_number(kind, data):
    model = reloaded(first_fit(kind, data, "auto"))
    before = themes_of(model)
    kind.update(model, data.of_themes(4), labels=[4] * 80)
    assert themes_of(model) == [*before, 4]


def test_a_named_topic_is_never_given_away(data):
    model = StcModel(data.of_themes(0, 1, 2, 3), 6, data.dictionary, new_topics="replace")
    model.rename_topics(names := [f"Name {topic}" for topic in range(6)])
    model.update(data.of_themes(4))
    assert model.names == names


@pytest.mark.parametrize("size", [1, 5])
def test_a_theme_that_trickles_in_is_told(data, size):
    model, new = StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary), data.of_themes(4)
    with pytest.warns(UserWarning, match="new words inside old topics: 't4w"):  # noqa: PT031
        for start in range(0, 30, size):
            model.update(new[start : start + size], new_topics="add")


@pytest.mark.parametrize("documents", [36, 400])
def test_a_new_word_inside_old_topics_is_reported(kind, documents):
    data = Planted(documents=800 + documents)
    model = kind(data.corpus[:800], 4, data.dictionary)
    assert updated(kind, copy.deepcopy(model), data.corpus[800:], None) == []
    texts = [text + ["masks"] * (d % 3 == 0) for d, text in enumerate(data.texts[800:])]
    table = updated(kind, model, [data.dictionary.doc2bow(t, True) for t in texts], None)
    assert [(row["topic"], row["words"]) for row in table] == [(t, ["masks"]) for t in range(4)]
    assert {row["change"] for row in table} == {"surging words"}


@pytest.mark.parametrize("is_large", [False, True])
def test_a_much_larger_update_lays_out_the_unnamed_topics_anew(kind, data, is_large, request):
    if is_large:
        request.getfixturevalue("small_sample")
    model = kind(data.of_themes(0, 1)[:40], 5, data.dictionary, labels=[0, 1] * 20)
    named, later = themes_of(model).index(0), Planted(themes=5, documents=1000, seed=1)
    model.rename_topics({named: "Billing"})
    corpus = [data.dictionary.doc2bow(text) for text in later.texts]
    with pytest.warns(UserWarning, match="laid out anew"):
        table = updated(kind, model, corpus, later.labels)
    assert [row["topic"] for row in table] == [t for t in range(5) if t != named]
    assert (sorted(themes_of(model)), model.num_updates) == ([0, 1, 2, 3, 4], 1040)
    assert (model.names[named], themes_of(model)[named]) == ("Billing", 0)
    assert model.state.get_lambda().sum() == pytest.approx(1040 * 36, rel=0.01)


@pytest.mark.filterwarnings("ignore:update got at least")
def test_a_new_layout_keeps_the_themes_that_only_the_counts_remember(kind, data):
    model = kind(data.of_themes(0, 1)[:40], 5, data.dictionary, labels=[0, 1] * 20)
    before = themes_of(model)
    kind.update(model, data.of_themes(2, 3, 4), labels=[2, 3, 4] * 80)
    assert sorted(after := themes_of(model)) == [0, 1, 2, 3, 4]
    assert [before[after.index(theme)] for theme in (0, 1)] == [0, 1]


@pytest.mark.parametrize(("size", "policy"), [(159, None), (400, "add"), (400, "never")])
def test_no_other_update_lays_topics_out_anew(data, size, policy):
    model = StcModel(data.corpus[:40], 7, data.dictionary)
    assert model.update(data.corpus[:size], new_topics=policy) == []


def test_a_model_that_outgrows_its_first_fit_says_so_once(data):
    model = StcModel(data.corpus[:20], 5, data.dictionary)
    with pytest.warns(UserWarning, match="laid out from 20 documents") as caught:  # noqa: PT031
        for start in range(20, 400, 20):
            (model := reloaded(model)).update(data.corpus[start : start + 20])
    assert sum("Fit again" in str(warning.message) for warning in caught) == 1


def by_word(model):
    return [dict(model.show_topic(k, None)) for k in range(model.num_topics)]


def test_a_model_follows_reassigned_ids(model, fitted, planted):
    model.id2word.filter_extremes(no_below=20, no_above=0.4)
    kept = set(model.id2word.values())
    with pytest.warns(UserWarning, match=f"reassigned.*lost {90 - len(kept)} of its 90 words"):
        topics = model.get_topics()
    assert topics.shape == (4, len(kept))
    for row, now, then in zip(topics, by_word(model), by_word(fitted), strict=True):
        total = sum(then[word] for word in kept)
        assert now == pytest.approx({word: then[word] / total for word in kept}, rel=1e-4)
        assert now == {word: row[i] for i, word in model.id2word.items()}
    texts = [[word for word in text if word in kept] for text in planted.texts]
    np.testing.assert_allclose(
        model.transform(map(model.id2word.doc2bow, texts)),
        fitted.transform(map(fitted.id2word.doc2bow, texts)),
        atol=1e-3,
    )
    assert np.isfinite(CoherenceModel(model, texts=texts, topn=5, processes=1).get_coherence())


@pytest.mark.parametrize(
    "look",
    [str, lambda m: m.print_topics(), lambda m: m.state, lambda m: m[[(0, 1)]], pickle.dumps],
)
def test_every_way_in_notices(model, look):
    model.get_topics()
    model.id2word.filter_tokens([0])
    with pytest.warns(UserWarning, match="reassigned"):
        look(model)


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_updates_go_on_as_the_dictionary_is_pruned_and_grown(kind, model, planted):
    before, dictionary = themes_of(model), model.id2word
    dictionary.filter_tokens(dictionary.doc2idx(["t0w0", "t1w0"]))
    dictionary.add_documents([["novel"]])  # so that it has as many ids as before, but one
    texts = [[*text, "novel"] for text in planted.texts]
    kind.update(model, [dictionary.doc2bow(text) for text in texts])
    assert themes_of(pickle.loads(pickle.dumps(model))) == themes_of(model) == before
    assert "t0w0" not in by_word(model)[0]
    model.id2word.add_documents([["t0w0"]])
    assert "t0w0" in dict(model.show_topic(before.index(0), 15))


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_vectors_and_costs_stay_with_their_words(planted):
    dictionary = copy.deepcopy(planted.dictionary)
    costs = np.random.default_rng(0).random((90, 90))
    blurs = {"cost_regularizer": 0.5, "topic_regularizer": 0.5, "passes": 0}
    early = OTLdaModel(None, 4, dictionary, word_vectors=planted.vectors(), random_state=0)
    own = OTLdaModel(None, 4, dictionary, cost_matrix=costs, **blurs)
    dictionary.filter_tokens([0, 5])
    corpus = [dictionary.doc2bow(text) for text in planted.texts]
    for model in early, own:
        model.update(corpus)
    kept = np.setdiff1d(range(90), [0, 5])
    np.testing.assert_array_equal(own._solver.geometry.cost_matrix, costs[np.ix_(kept, kept)])
    late = OTLdaModel(corpus, 4, dictionary, word_vectors=planted.vectors(), random_state=0)
    similarity = (early._solver.geometry.embedding * late._solver.geometry.embedding).sum(axis=1)
    assert similarity.min() > 0.98


def test_a_dictionary_given_after_training_is_followed_too(planted):
    model = StcModel(planted.corpus, 4)
    model.id2word = copy.deepcopy(planted.dictionary)
    before = themes_of(model)
    model.id2word.filter_tokens(range(0, 90, 2))
    with pytest.warns(UserWarning, match="reassigned"):
        assert themes_of(model, 1) == before


def test_renaming_words_in_a_plain_dict_is_no_reassignment(model, fitted):
    model.id2word = {i: word.upper() for i, word in model.id2word.items()}
    assert model.show_topic(0) == [(word.upper(), p) for word, p in fitted.show_topic(0)]


def test_an_unrelated_dictionary_is_refused_until_the_right_one_is_back(model, fitted):
    right, model.id2word = model.id2word, Dictionary([["zebra", "yak"]])
    with pytest.raises(ValueError, match="none of the model's words"):
        model.print_topics()
    model.id2word = right
    assert model.print_topics() == fitted.print_topics()
