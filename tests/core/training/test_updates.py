"""Updates that bring more of the same, fading, and dictionaries that change, for every model."""

import copy
import pickle

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from kinds import assert_sound, reloaded
from planted import Planted, themes_of

from gensim_ot import OTLdaModel, StcModel


@pytest.fixture(scope="session")
def data():
    return Planted(themes=5, documents=400)


@pytest.fixture(scope="session")
def early(kind, data):
    """A model of the first tenth of the documents. Copy it to change it."""
    return kind(data.corpus[:40], 5, data.dictionary, labels=data.labels[:40])


@pytest.fixture(scope="session")
def whole(kind, data):
    """A model of all the documents. Copy it to change it."""
    return kind(data.corpus, 5, data.dictionary, labels=data.labels)


def topics_by_theme(model):
    return model.get_topics()[np.argsort(themes_of(model))]


@pytest.mark.filterwarnings("ignore:These topics were fitted to")
def test_many_small_updates_end_near_one_fit(kind, data, early, whole):
    model = copy.deepcopy(early)
    for start in range(40, 400, 40):
        batch = slice(start, start + 40)
        kind.update(model, data.corpus[batch], labels=data.labels[batch])
    distances = np.abs(topics_by_theme(model) - topics_by_theme(whole)).sum(axis=1) / 2
    assert distances.max() < 0.1


@pytest.mark.parametrize("is_sampled", [False, True])
def test_a_much_larger_update_keeps_every_number(kind, data, early, is_sampled, request):
    if is_sampled:
        request.getfixturevalue("small_sample")
    model = copy.deepcopy(early)
    with pytest.warns(UserWarning, match="fitted to 40 documents.*Call refit"):
        table = model.update(data.corpus, **kind.extras(data.corpus, data.labels))
    assert table == []
    assert themes_of(model) == themes_of(early)
    assert model.num_updates == 440


def test_a_model_that_outgrows_its_fit_says_so_once(data):
    model = StcModel(data.corpus[:20], 5, data.dictionary, random_state=0)
    with pytest.warns(UserWarning, match="fitted to 20 documents.*seen 100") as caught:  # noqa: PT031
        for start in range(20, 180, 40):
            model = reloaded(model)
            model.update(data.corpus[start : start + 40])
    assert len(caught) == 1


@pytest.mark.parametrize(("half_life", "weight"), [(np.inf, 1), (160, 1 / 2), (80, 1 / 4)])
def test_a_half_life_weighs_the_old_documents_by_half(kind, data, whole, half_life, weight):
    model = copy.deepcopy(whole)
    kind.update(model, data.of_themes(0) * 2, labels=[0] * 160, half_life=half_life)
    topic = themes_of(model).index(0)
    (row,) = (row for row in model.table() if row["topic"] == topic)
    assert row["documents"] == 240
    assert row["share"] == pytest.approx((80 * weight + 160) / (400 * weight + 160), abs=0.02)


@pytest.mark.filterwarnings("ignore:These topics were fitted to")
def test_with_a_half_life_a_topic_follows_its_recent_words():
    data = Planted(themes=2, documents=200)
    later = [[word.replace("t0w0", "fresh") for word in text] for text in data.texts]
    later = [data.dictionary.doc2bow(text, allow_update=True) for text in later]
    ratios = []
    for half_life in None, 50:
        model = OTLdaModel(data.corpus, 2, data.dictionary, half_life=half_life, random_state=0)
        topic = themes_of(model).index(0)
        model = reloaded(model)
        model.update(later)
        words = dict(model.show_topic(topic, None))
        ratios.append(words["fresh"] / words["t0w0"])
    assert ratios[0] == pytest.approx(1, rel=0.2)
    assert ratios[1] > 8


@pytest.mark.filterwarnings("ignore:These topics were fitted to")
@pytest.mark.parametrize("is_embedded", [False, True])
def test_an_idle_topic_keeps_its_words_while_its_share_fades(kind, data, whole, is_embedded):
    def given(labels):
        return {"embeddings": data.embeddings(labels)} if is_embedded else {}

    model = copy.deepcopy(whole)
    if is_embedded:
        model = kind(data.corpus, 5, data.dictionary, labels=data.labels, **given(data.labels))
    before = themes_of(model)
    stray = data.of_themes(1)[0][-1:]
    corpus = [*data.of_themes(0), stray]
    labels = [0] * 80 + [None]
    for _ in range(4):
        kind.update(model, corpus, labels=labels, half_life=10, **given([0] * 81))
    model = reloaded(model)
    assert themes_of(model) == before
    assert [before[topic] for topic in model.assign(data.corpus, 0)] == data.labels
    assert model.table()[0]["share"] > 0.99
    assert_sound(model, data.corpus)


@pytest.mark.parametrize("half_life", [0, -5, "a year", np.nan])
def test_a_half_life_is_a_number_of_documents(model, planted, half_life):
    with pytest.raises((TypeError, ValueError), match="half_life"):
        model.update(planted.corpus, half_life=half_life)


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
    before = themes_of(model)
    dictionary = model.id2word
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
    with_costs = OTLdaModel(None, 4, dictionary, cost_matrix=costs, **blurs)
    dictionary.filter_tokens([0, 5])
    corpus = [dictionary.doc2bow(text) for text in planted.texts]
    for model in early, with_costs:
        model.update(corpus)
    kept = np.setdiff1d(range(90), [0, 5])
    geometry = with_costs.snapshot().solver.geometry
    np.testing.assert_array_equal(geometry.cost_matrix, costs[np.ix_(kept, kept)])
    late = OTLdaModel(corpus, 4, dictionary, word_vectors=planted.vectors(), random_state=0)
    early_vectors = early.snapshot().solver.geometry.embedding
    late_vectors = late.snapshot().solver.geometry.embedding
    assert (early_vectors * late_vectors).sum(axis=1).min() > 0.98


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
    right = model.id2word
    model.id2word = Dictionary([["zebra", "yak"]])
    with pytest.raises(ValueError, match="none of the model's words"):
        model.print_topics()
    model.id2word = right
    assert model.print_topics() == fitted.print_topics()
