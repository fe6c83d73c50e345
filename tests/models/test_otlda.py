"""What is particular to OTLdaModel's default path."""

import logging
import pickle
import tracemalloc

import numpy as np
import pytest
import spacy
from gensim.models import FastText, KeyedVectors, Word2Vec
from planted import Planted, themes_of

from gensim_ot import OTLdaModel
from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.geometry import clustering


def fit(data, **options):
    return OTLdaModel(data.corpus, data.themes, data.dictionary, random_state=0, **options)


def test_a_documents_own_topic_is_its_cheapest(planted):
    model = fit(planted)
    costs = model.transport_costs([*planted.corpus, []])
    assert [themes_of(model)[k] for k in costs[:-1].argmin(axis=1)] == planted.labels
    assert costs[-1].min() > costs[:-1].max()
    np.testing.assert_array_equal(costs[7:8], model.transport_costs(planted.corpus[7:8]))


def test_a_list_of_words_is_refused_before_vectors_are_matched_to_it(planted):
    with pytest.raises(TypeError, match=r"dict\(enumerate"):
        OTLdaModel(planted.corpus, 4, ["a", "b"], word_vectors=planted.vectors())


def test_each_regularizer_has_its_own_effect(planted):
    default = fit(planted)
    broad = fit(planted, topic_regularizer=0.3)
    assert broad.barycenters.max() < 0.7 * default.barycenters.max()
    assert broad.regularizers["cost"] == default.regularizers["cost"]

    blurred = fit(planted, cost_regularizer=0.5)
    assert (
        blurred.transport_costs(planted.corpus).min()
        > default.transport_costs(planted.corpus).min()
    )
    np.testing.assert_allclose(blurred.barycenters, default.barycenters, atol=0.01)

    collapsed = fit(planted, proportion_regularizer=5.0, tolerance=1e-4)
    assert np.ptp(collapsed.get_topics(), axis=0).max() < 0.01


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
@pytest.mark.parametrize("gamma", [1e-12, 1e-3, 1e12])
def test_extreme_regularizers_stay_finite(planted, gamma):
    options = {f"{name}_regularizer": gamma for name in ("cost", "proportion", "topic")}
    model = fit(planted, passes=5, **options)
    for array in model.get_topics(), model.history, model.transport_costs(planted.corpus):
        assert np.isfinite(array).all()


def test_the_regularizers_in_use_give_the_same_model_again():
    data = Planted(length=4)
    first = fit(data)
    again = fit(data, **{f"{step}_regularizer": g for step, g in first.regularizers.items()})
    np.testing.assert_array_equal(again.get_topics(), first.get_topics())


def test_no_vocabulary_squared_matrix_is_built():
    words = 12_000
    corpus = [[(w, 1) for w in range(start, words, 150)] for start in range(150)]
    fit(Planted())  # compiling would count otherwise
    tracemalloc.start()
    OTLdaModel(corpus, 3, random_state=0, workers=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < words**2  # a quarter of one float32 matrix


def test_merging_joins_the_halves_of_split_clusters():
    rng = np.random.default_rng(0)
    truth = np.repeat(np.arange(5), [60, 40, 10, 6, 4])
    points = unit_rows(np.eye(20)[truth] + rng.normal(size=(120, 20)) / 20)
    tree = clustering.merge(points, points, 2 * truth + np.arange(120) % 2)
    np.testing.assert_array_equal(tree.cut(5), truth)
    assert [len(set(tree.cut(count))) for count in (1, 3, 10, 99)] == [1, 3, 10, 10]


def as_keyed_vectors(table, _):
    vectors = KeyedVectors(16)
    vectors.add_vectors(list(table), np.array(list(table.values())))
    return vectors


def as_pipeline(table, _):
    nlp = spacy.blank("en")
    for word, vector in table.items():
        nlp.vocab.set_vector(word, vector)
    return nlp


def shouted(table):
    return {word.upper(): vector for word, vector in table.items()}


@pytest.mark.parametrize(
    "convert",
    [
        as_keyed_vectors,
        as_pipeline,
        lambda table, _: as_pipeline(table, _).vocab,
        lambda table, dictionary: np.array([table[dictionary[i]] for i in range(len(table))]),
        lambda table, _: {word: list(vector) for word, vector in reversed(table.items())},
        lambda table, _: shouted(table),
        lambda table, _: as_keyed_vectors(shouted(table), _),
        lambda table, _: as_pipeline(shouted(table), _),
    ],
)
def test_every_container_of_the_same_vectors_gives_the_same_model(planted, convert):
    table = {word: vector.astype(np.float32) for word, vector in planted.vectors().items()}
    model = fit(planted, word_vectors=convert(table, planted.dictionary))
    np.testing.assert_array_equal(model.barycenters, fit(planted, word_vectors=table).barycenters)
    assert not np.allclose(model.barycenters, fit(planted).barycenters, atol=1e-3)


@pytest.mark.parametrize(("kind", "options"), [(Word2Vec, {}), (FastText, {"bucket": 500})])
def test_trained_gensim_models_give_their_vectors(planted, kind, options):
    trained = kind(planted.texts, vector_size=12, min_count=1, workers=1, **options)
    table = {word: trained.wv[word] for word in planted.dictionary.values()}
    expected = fit(planted, word_vectors=table).get_topics()
    np.testing.assert_array_equal(fit(planted, word_vectors=trained).get_topics(), expected)


def test_vectors_link_words_that_never_meet():
    words = ["cat", "dog", "fox", "bus", "car", "van"]
    vectors = {w: np.eye(2)[i // 3] + 0.01 * i for i, w in enumerate(words)}
    corpus = [[(i, 1)] for i in range(6)]
    model = OTLdaModel(corpus, 2, dict(enumerate(words)), word_vectors=vectors, random_state=0)
    groups = {frozenset(word for word, _ in model.show_topic(k, 3)) for k in range(2)}
    assert groups == {frozenset(words[:3]), frozenset(words[3:])}


def test_words_without_a_vector_are_placed_with_their_theme_and_counted(planted, caplog):
    table = planted.vectors()
    del table["t0w0"], table["t1w0"]
    table["t2w0"] = np.zeros(16)
    with caplog.at_level(logging.INFO, "gensim_ot"):
        model = fit(planted, word_vectors=table)
    assert f"3 of {len(planted.dictionary)} words have no pretrained vector" in caplog.text
    for topic, theme in enumerate(themes_of(model)):
        assert f"t{theme}w0" in dict(model.show_topic(topic, 5))


@pytest.mark.parametrize(
    ("vectors", "error", "message"),
    [
        ({"t0w0": [1, 2]}, ValueError, "covers only 1 of"),
        ({}, ValueError, "covers only 0 of"),
        (spacy.blank("en"), ValueError, "covers only 0 of"),
        (np.ones((3, 4)), ValueError, "one row per id"),
        ({"t0w0": [1, 2], "t0w1": [1]}, ValueError, "same length"),
        ({"t0w0": [1, np.nan]}, ValueError, "NaN"),
        (3, TypeError, "name of a spaCy pipeline"),
    ],
)
def test_bad_vectors_are_refused(planted, vectors, error, message):
    with pytest.raises(error, match=message):
        fit(planted, word_vectors=vectors)


def test_only_the_dictionarys_vectors_are_saved(planted, tmp_path):
    table = planted.vectors()
    fit(planted, word_vectors=table).save(tmp_path / "small")
    table |= {f"other{i}": np.ones(16) for i in range(5000)}
    fit(planted, word_vectors=table).save(tmp_path / "large")
    assert (tmp_path / "large").stat().st_size < (tmp_path / "small").stat().st_size + 1000


def test_a_large_vocabulary_keeps_its_geometry_in_bytes(many, monkeypatch):
    plain = OTLdaModel(many.corpus[:600], 6, many.dictionary, random_state=0)
    monkeypatch.setattr("gensim_ot.core.otlda.near_far.LARGE_VOCABULARY", len(many.dictionary) - 1)
    small = OTLdaModel(many.corpus[:600], 6, many.dictionary, random_state=0)
    saved = pickle.dumps(small)
    assert len(saved) < 0.6 * len(pickle.dumps(plain))
    small, new = pickle.loads(saved), many.corpus[600:650]
    np.testing.assert_allclose(small.transport_costs(new), plain.transport_costs(new), rtol=0.01)
    assert min(move["cost"] for move in small.transport_plan(new[0])) == 0
    small.update([*new, small.id2word.doc2bow(["t0w0", "later"] * 30, allow_update=True)])
    assert small.get_term_topics("later")[0][0] == themes_of(small).index(0)
