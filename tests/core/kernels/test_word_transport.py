"""Transport from a corpus's words to its topics' words, against POT."""

import numpy as np
import ot
import pytest

from gensim_ot.core.arrays import shares, unit_rows
from gensim_ot.core.geometry.word_transport import MOST_WORDS, REGULARIZER, WordTransport
from gensim_ot.core.kernels.dense_sinkhorn import column_scalings


def plan_of(gibbs, scalings, supplies):
    return shares(gibbs * scalings) * supplies[:, None]


@pytest.mark.parametrize("seed", range(4))
def test_the_scalings_give_pots_plan(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 40, 2)
    supplies = rng.dirichlet(np.ones(rows))
    demands = rng.dirichlet(np.ones(columns))
    costs = 2 * rng.random((rows, columns))
    gibbs = np.exp(-costs / REGULARIZER).astype(np.float32)
    plan = plan_of(gibbs, column_scalings(gibbs, supplies, demands), supplies)
    assert np.abs(plan - ot.sinkhorn(supplies, demands, costs, REGULARIZER)).sum() < 3e-3


@pytest.mark.parametrize("seed", range(2))
def test_words_reach_topics_as_in_the_whole_problems_plan(seed):
    rng = np.random.default_rng(seed)
    vectors = unit_rows(rng.normal(size=(30, 5)))
    topics = rng.dirichlet(np.ones(30), 3)
    masses = rng.dirichlet(np.ones(3))
    supplies = rng.dirichlet(np.ones(30))
    transport = WordTransport.solve(topics, 7 * masses, 9 * supplies, vectors.__getitem__)
    costs = np.tile(1 - vectors @ vectors.T, 3).astype(np.float64)
    plan = ot.sinkhorn(supplies, (topics * masses[:, None]).ravel(), costs, REGULARIZER)
    expected = shares(plan.reshape(30, 3, 30).sum(axis=2))
    np.testing.assert_allclose(shares(transport.reach(vectors) * masses), expected, atol=5e-3)
    to_first = shares(plan[:, :30])[:, transport.words[0]]
    np.testing.assert_allclose(transport.moves(vectors, 0)[0], to_first, atol=5e-3)


def test_a_topic_keeps_its_leading_words_that_have_vectors():
    rng = np.random.default_rng(0)
    vectors = unit_rows(rng.normal(size=(100, 5)))
    topics = rng.dirichlet(np.ones(100), MOST_WORDS // 20)  # which leaves 20 words to each
    supplies = np.arange(100) % 2.0
    transport = WordTransport.solve(topics, np.ones(len(topics)), supplies, vectors.__getitem__)
    np.testing.assert_array_equal(transport.words, np.argsort(-topics * supplies)[:, :20])
