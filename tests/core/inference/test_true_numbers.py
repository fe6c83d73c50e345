"""Probabilities and shares that a user can quote, and the mixture model behind them."""

import numpy as np
import pytest
from gensim.matutils import Sparse2Corpus
from planted import Planted, random_block, themes_of
from scipy import sparse

from gensim_ot.core.corpus.weighting import relevance
from gensim_ot.core.kernels.mixtures import mixtures


@pytest.mark.parametrize("topics", [1, 5, 37])
def test_weighted_and_offset_steps_match_plain_em(topics):
    rng = np.random.default_rng(topics)
    block, weights = random_block(rng, 8, 30), rng.uniform(0.1, 2, 30).astype(np.float32)
    affinity = rng.uniform(0.01, 1, (30, topics))
    offsets = (0.75 * affinity.min(axis=1)).astype(np.float32)
    found = mixtures(block.arrays, affinity, np.arange(1, 9), weights, offsets)
    for d, row in enumerate(block.to_csr().toarray()):
        theta = np.ones(topics)
        steps = [(row * weights, affinity)] * (d // 2 + 1)
        steps += [(row, affinity - offsets[:, None])] * ((d + 1) // 2)
        for counts, table in steps if row.any() else []:
            theta = theta * ((counts / (table @ theta)) @ table)
        np.testing.assert_allclose(found[d], theta / theta.sum(), rtol=1e-3, atol=1e-9)


def test_relevance_matches_its_dense_formula():
    rng = np.random.default_rng(0)
    counts, sizes = rng.poisson(0.7, (5, 40)) * rng.integers(1, 9, 40), rng.integers(9, 99, 5)
    seen, rates = counts.sum(axis=0), counts / sizes[:, None]
    odds = (seen * rates / np.maximum(rates.sum(axis=0), 1e-300) + 1 / 5) / (seen + 1)
    purity = 1 + (odds * np.log(odds)).sum(axis=0) / np.log(5)
    expected = ((seen * purity / np.average(purity, weights=seen) + 1) / (seen + 1) + 0.1) ** 0.7
    np.testing.assert_allclose(relevance(sparse.csr_matrix(counts), sizes), expected, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:These texts have no themes")
def test_a_lone_topic_has_the_corpuss_frequencies(kind):
    counts = np.random.default_rng(0).poisson([17, *[0.5] * 200], (200, 201))
    model = kind(Sparse2Corpus(sparse.csr_matrix(counts), False), 1)
    assert model.get_topics()[0, 0] == pytest.approx(counts[:, 0].sum() / counts.sum(), rel=0.2)


def test_a_topics_probabilities_are_those_of_its_documents(fitted, planted):
    odds = 1 / np.arange(2, planted.words + 2)
    for topic, theme in enumerate(themes_of(fitted)):
        probabilities = dict(fitted.show_topic(topic, None))
        assert probabilities[f"t{theme}w0"] == pytest.approx(odds[0] / odds.sum(), rel=0.4)


@pytest.mark.parametrize("first", [50, 85])
def test_shares_are_shares_of_tokens_and_have_no_floor(fitted, planted, first):
    data = Planted(seed=1)
    bow = planted.dictionary.doc2bow(data.text(0, first) + data.text(1, 100 - first))
    shares = fitted.transform([bow])[0][np.argsort(themes_of(fitted))]
    np.testing.assert_allclose(shares[:2], [first / 100, 1 - first / 100], atol=0.05)
    assert shares[2:].sum() < 0.01


def test_the_state_adds_up_to_the_corpuss_counts(fitted, planted):
    counts = np.array([planted.dictionary.cfs[i] for i in range(90)])
    weights, lengths = fitted.state.get_lambda(), np.array(list(map(len, planted.texts)))
    as_in_pyldavis = lengths @ fitted.transform(planted.corpus) @ (weights.T / weights.sum(1)).T
    np.testing.assert_allclose(as_in_pyldavis, counts, rtol=0.03, atol=1)
    assert fitted.eta.min() >= 0
    sstats = fitted.state.sstats
    np.testing.assert_allclose((sstats.T / sstats.sum(axis=1)).T, fitted.get_topics(), rtol=1e-4)


def test_syncing_an_untouched_state_changes_nothing(model, fitted, planted):
    model.sync_state()
    np.testing.assert_array_equal(model.transform(planted.corpus), fitted.transform(planted.corpus))


def test_top_words_occur_in_their_topics_documents(kind):
    data = Planted(themes=8, words=12, documents=240, length=3)
    model = kind(data.corpus, 8, data.dictionary, labels=data.labels)
    leading = model.transform(data.corpus).argmax(axis=1)
    for topic in range(8):
        used = {word for d in np.flatnonzero(leading == topic) for word in data.texts[d]}
        assert {word for word, _ in model.show_topic(topic, 10)} <= used
