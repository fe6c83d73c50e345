"""Documents that mix themes: the kernel, the start, and all that is built on them."""

import warnings

import numpy as np
import pytest
from kinds import KINDS
from planted import Joined, random_block, themes_of

import gensim_ot
from gensim_ot.core.initialization.mixed_documents import HeldOut, varimax
from gensim_ot.core.kernels import mixtures
from gensim_ot.core.kernels.mixtures import cut
from gensim_ot.core.kernels.product import Padded
from gensim_ot.core.otlda.fast import FastTransportSolver
from gensim_ot.core.workers import Workers

THEMES = 8


@pytest.fixture(scope="module")
def data():
    return Joined()


@pytest.fixture(params=[k for k in KINDS if k.name != "MedStcModel"], ids=lambda kind: kind.name)
def kind(request):
    return request.param


def assert_unmixed(model, data, **given):
    assert sorted(themes_of(model)) == list(range(THEMES))
    assert data.error(model, model.transform(data.corpus, **given)) < 0.15


@pytest.mark.parametrize("topics", [1, 5, 37])
def test_the_kernel_matches_its_formula(topics, monkeypatch):
    monkeypatch.setattr(mixtures, "_RUN_ENTRIES", 7)
    rng = np.random.default_rng(topics)
    block, odds = random_block(rng, 8, 30), rng.dirichlet(np.ones(topics), 30)
    information = rng.uniform(0.1, 2, 30).astype(np.float32)
    evidence = block.weights * information[block.words]
    counts, likeliest = np.zeros_like(odds), []
    for entry, (row, word) in enumerate(zip(block.rows, block.words, strict=True)):
        others = (block.rows == row) & (block.words != word)
        company = evidence[others] @ odds[block.words[others]]
        phi = odds[word] * np.maximum(company, mixtures.LEAST_EVIDENCE * evidence[entry])
        counts[word] += block.weights[entry] * phi / phi.sum()
        likeliest.append(phi.argmax())
    words = mixtures.WordTopics(Padded.of(odds), information)
    for found in (
        words.counts(block),
        words.counts_by_word(mixtures.ByWord.of(block), Workers(2)),
    ):
        np.testing.assert_allclose(found, counts, rtol=1e-2, atol=1e-4)
    assert words.likeliest(block).tolist() == likeliest


@pytest.mark.parametrize("seed", range(3))
def test_parts_add_up_to_their_documents(seed):
    block = random_block(rng := np.random.default_rng(seed), 9, 20)
    topics = rng.integers(0, 4, len(block.words))
    parts, own = cut(block, topics)
    expected = np.zeros((9, 4, 20))
    expected[block.rows, topics, block.words] = block.weights
    np.testing.assert_array_equal(parts.to_csr().toarray(), expected[parts.positions, own])
    assert len(parts) == np.count_nonzero(expected.any(axis=2))


def test_varimax_undoes_a_rotation_of_sparse_loadings():
    rng = np.random.default_rng(0)
    sparse = np.linalg.qr(np.eye(5)[rng.integers(0, 5, 200)] * rng.uniform(0.5, 1, (200, 1)))[0]
    turned = sparse @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    np.testing.assert_allclose(
        np.abs(sparse.T @ turned @ varimax(turned)).max(axis=1), 1, atol=0.01
    )


def test_mixed_documents_are_unmixed(kind, data):
    assert_unmixed(kind(data.corpus, THEMES, data.dictionary), data)


def test_only_mixed_documents_are_cut(kind, data, many):
    assert kind(data.corpus, THEMES)._solver.mixed
    assert not kind(many.corpus, many.themes)._solver.mixed


def test_a_stream_is_unmixed_in_minibatches(kind, data, small_sample):
    assert_unmixed(kind(iter(data.corpus), THEMES, data.dictionary, memory_budget=0), data)


def test_the_number_of_themes_is_found(kind, data):
    assert_unmixed(kind(data.corpus, "auto", data.dictionary), data)


def test_seed_words_get_their_numbers(kind, data):
    seeds = [["t5w1", "t5w2"], ["t2w3"], ["t7w0"]]
    model = kind(data.corpus, THEMES, data.dictionary, seed_topics=seeds)
    assert themes_of(model)[:3] == [5, 2, 7]
    assert_unmixed(model, data)


def test_seed_words_win_a_topic_for_a_theme_that_few_documents_have(kind):
    data = Joined()
    texts = data.texts + [data.joined([*own[:2], THEMES]) for own in data.parts[:25]]
    corpus = [data.dictionary.doc2bow(text, allow_update=True) for text in texts]
    seeded = kind(corpus, THEMES + 1, data.dictionary, seed_topics=[["t8w1", "t8w2"]])
    words = [word for word, _ in seeded.show_topic(0, 20) if word[0] == "t"]
    assert {word[:2] for word in words[:6]} == {"t8"}


def test_embeddings_do_not_blur_the_mixtures(kind, data):
    rows = data.embeddings(np.ravel(data.parts).tolist()).reshape(len(data.parts), 3, -1).mean(1)
    model = kind(data.corpus, THEMES, data.dictionary, embeddings=rows)
    assert_unmixed(model, data, embeddings=rows)


def test_updates_keep_the_themes_apart(kind, data):
    model = kind(data.corpus[:200], THEMES, data.dictionary)
    before = themes_of(model)
    for start in range(200, 400, 50):
        assert not [row for row in model.update(data.corpus[start : start + 50]) if row["joined"]]
    assert themes_of(model) == before
    assert_unmixed(model, data)


@pytest.mark.filterwarnings("ignore:update found new words")
def test_a_theme_that_arrives_in_parts_gets_a_topic(kind):
    data = Joined()
    model = kind(data.corpus, THEMES, data.dictionary)
    before, texts = themes_of(model), [data.joined([*own[:2], THEMES]) for own in data.parts[:120]]
    news = [data.dictionary.doc2bow(text, allow_update=True) for text in texts]
    model.update(news, new_topics="add")
    assert themes_of(model) == [*before, THEMES]
    assert model.transform(news)[:, THEMES].mean() == pytest.approx(1 / 3, abs=0.1)


def test_a_merged_topic_splits_into_its_themes(kind, data):
    merged = kind(data.corpus, THEMES, data.dictionary).merge_topics([[0, 1]])
    assert_unmixed(merged.split_topic(0, data.corpus, into=2), data)


def test_a_saved_model_goes_on_unmixing(kind, data, tmp_path):
    kind(data.corpus[:200], THEMES, data.dictionary).save(tmp_path / "model")
    (model := gensim_ot.load(tmp_path / "model")).update(data.corpus[200:])
    assert_unmixed(model, data)


def test_the_passes_end_early_where_plain_ones_would_end_up(data, monkeypatch):
    finished = HeldOut.finished
    counts_by_word = mixtures.WordTopics.counts_by_word
    passes = []
    distances = []

    def counting(word_topics, *arguments):
        passes.append(word_topics)
        return counts_by_word(word_topics, *arguments)

    def comparing(held_out, counts):
        plain = counts
        for _ in range(50):
            plain = held_out._word_topics(plain).counts(held_out.sample)
        passes.clear()
        found = finished(held_out, counts)
        distances.append(np.abs(found - plain).sum() / plain.sum() / 2)
        return found

    monkeypatch.setattr(mixtures.WordTopics, "counts_by_word", counting)
    monkeypatch.setattr(HeldOut, "finished", comparing)
    gensim_ot.StcModel(data.corpus, THEMES, data.dictionary, random_state=0)
    assert 1 < len(passes) < 10
    assert max(distances) < 0.01


def test_with_few_documents_to_a_topic_no_cluster_is_sought(data, monkeypatch):
    monkeypatch.delattr("gensim_ot.core.initialization.first_topics.find_clusters")
    model = gensim_ot.StcModel(data.corpus[:70], THEMES, data.dictionary, random_state=0)
    assert model.snapshot().solver.mixed


def test_many_small_topics_settle_only_with_shorter_steps(monkeypatch):
    """With a few documents to a topic, words swap back and forth between topics that are alike."""
    rng = np.random.default_rng(0)
    zipf = (np.arange(3000) + 10.0) ** -1.3
    themes = np.array([rng.permutation(zipf / zipf.sum()) for _ in range(300)])
    counts = [rng.multinomial(80, themes[rng.choice(300, 3)].mean(axis=0)) for _ in range(750)]
    corpus = [[(word, row[word]) for word in np.flatnonzero(row)] for row in counts]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", gensim_ot.GensimOtWarning)
        assert gensim_ot.OTLdaModel(corpus, 300, passes=10, random_state=0).converged
        monkeypatch.setattr(FastTransportSolver, "may_oscillate", False)
        assert not gensim_ot.OTLdaModel(corpus, 300, passes=10, random_state=0).converged
