"""The compiled transport kernels against NumPy and POT."""

import numpy as np
import ot
import pytest
from kinds import by_lanes
from planted import random_block
from scipy.special import rel_entr, softmax

from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.kernels import rows
from gensim_ot.core.kernels.em import mixtures
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.kernels.product import group_sums, transposed_product
from gensim_ot.core.kernels.sinkhorn import barycenter_sums, transport_costs
from gensim_ot.core.otlda import near_far
from gensim_ot.core.otlda.transport import (
    MIN_COST_OFFSET,
    derive_cost_offset,
    normalised,
    word_costs,
)
from gensim_ot.core.workers import Workers

WORDS, TOPICS, GAMMA = 60, 3, 0.2


class Problem:
    def __init__(self, seed, monkeypatch, groups=7, neighbours=4):
        monkeypatch.setattr(near_far, "GROUPS", groups)
        monkeypatch.setattr(near_far, "NEIGHBOURS", neighbours)
        rng = np.random.default_rng(seed)
        self.embedding = unit_rows(rng.normal(size=(WORDS, 6)))
        (self.kernel,) = near_far.build_kernels(
            self.embedding, MIN_COST_OFFSET, [GAMMA], Workers(), rng
        )
        self.topics = rng.dirichlet(np.ones(WORDS), TOPICS).astype(np.float32)
        block = random_block(rng, 6, WORDS, longest=25)
        self.documents = normalised(block)
        self.rows = self.documents.to_csr().toarray().astype(np.float64)
        self.everyone = np.tile(np.arange(TOPICS), (6, 1))
        self.arguments = self.documents.arrays, self.kernel.arrays, self.kernel.prepare(self.topics)

    @property
    def matrix(self):
        """The kernel in full: a topic's words by a document's words."""
        full = self.kernel.far[:, self.kernel.group].astype(np.float64)
        np.add.at(full, (np.arange(WORDS)[:, None], self.kernel.near), self.kernel.excess)
        return full.T


@pytest.fixture(params=range(3))
def problem(request, monkeypatch):
    return Problem(request.param, monkeypatch)


def test_log_and_exp_match_numpy():
    x = np.geomspace(1e-36, 1e36, 2000, dtype=np.float32)
    np.testing.assert_allclose(by_lanes(rows.log, x), np.log(x, dtype=float), 3e-7, 2e-7)
    x = np.linspace(-80, 80, 2000, dtype=np.float32)
    np.testing.assert_allclose(by_lanes(rows.exp, x), np.exp(x, dtype=float), rtol=1e-5)
    assert 1e-36 < by_lanes(rows.exp, np.float32([-1e30] * 8))[0] < 1e-34


@pytest.mark.parametrize("width", [5, 64, 200])
def test_smallest_in_columns_matches_a_sort(width):
    values = np.random.default_rng(width).integers(50, size=(9, width)).astype(np.float32)
    expected = np.argsort(values, axis=1, kind="stable")[:, :5]
    np.testing.assert_array_equal(smallest_in_columns(values.T, 5), expected)


def test_kernel_is_exact_for_neighbours_and_the_group_mean_beyond(problem):
    exact = np.exp(-word_costs(problem.embedding.astype(np.float64), MIN_COST_OFFSET) / GAMMA)
    expected = exact.copy()
    for w in range(WORDS):
        far = np.ones(WORDS, bool)
        far[np.argsort(-exact[:, w])[:4]] = False
        for group in np.unique(problem.kernel.group[far]):
            members = far & (problem.kernel.group == group)
            expected[members, w] = exact[members, w].mean()
    np.testing.assert_allclose(problem.matrix, expected, rtol=1e-4)


def test_a_bounded_search_finds_the_neighbours_in_clustered_words(monkeypatch):
    monkeypatch.setattr(near_far, "GROUPS", 20)
    rng = np.random.default_rng(0)
    embedding = unit_rows(rng.normal(size=(20, 12)).repeat(50, 0) + rng.normal(size=(1000, 12)) / 4)

    def build():
        return near_far.build_kernels(
            embedding, MIN_COST_OFFSET, [GAMMA], Workers(2), np.random.default_rng(0)
        )[0]

    full = build()
    monkeypatch.setattr(near_far, "LARGEST_FULL_SEARCH", 400)
    monkeypatch.setattr(near_far, "_SAMPLED_WORDS", 160)
    bounded = build()
    np.testing.assert_array_equal(bounded.near[:, 0], np.arange(1000))
    assert np.mean(bounded.near == full.near) > 0.98
    assert 0.01 < np.abs(np.log(bounded.far / full.far)).mean() < 0.1


@pytest.mark.parametrize("new_words", [3, 40], ids=["extended", "rebuilt"])
def test_new_words_get_their_neighbours_and_become_neighbours(new_words, monkeypatch):
    monkeypatch.setattr(near_far, "GROUPS", 7)
    rng = np.random.default_rng(0)
    old = unit_rows(rng.normal(size=(200, 6)))
    embedding = np.vstack((old, unit_rows(old[:new_words] + rng.normal(size=(new_words, 6)) / 50)))
    kernels = near_far.build_kernels(old, MIN_COST_OFFSET, [GAMMA], Workers(), rng)
    (grown,) = near_far.extend_kernels(kernels, embedding, MIN_COST_OFFSET, Workers(2), rng)
    exact = np.exp(-word_costs(embedding.astype(np.float64), MIN_COST_OFFSET) / GAMMA)
    for w in (*range(new_words), *range(200, 200 + new_words)):
        np.testing.assert_array_equal(grown.near[w], np.argsort(-exact[w])[:8])
        total = grown.far[w, grown.group].sum() + grown.excess[w].sum()
        assert total == pytest.approx(exact[w].sum(), rel=1e-3)
    untouched = np.setdiff1d(range(200), grown.near[200:])
    assert np.array_equal(grown.far[untouched], kernels[0].far[untouched]) == (new_words == 3)


@pytest.mark.parametrize("crowded", [False, True])
def test_the_cost_offset_rises_only_where_words_are_crowded(crowded):
    rng = np.random.default_rng(0)
    embedding = unit_rows(
        rng.normal(size=(4, 64)).repeat(32, 0) * 9 * crowded + rng.normal(size=(128, 64))
    )
    cost_offset = derive_cost_offset(embedding, np.ones(128, int), 0.07)
    spill = np.exp(-word_costs(embedding, cost_offset) / 0.07).sum(axis=1).mean() - 1
    assert spill == pytest.approx(0.2, rel=1e-3) if crowded else cost_offset == MIN_COST_OFFSET


def test_the_sparse_product_matches_scipy():
    rng = np.random.default_rng(0)
    matrix, table = random_block(rng, 1500, 40).to_csr(), rng.random((40, 19), np.float32)
    np.testing.assert_allclose(multiply(matrix, table, Workers(2)), matrix @ table, rtol=1e-5)


def test_the_transposed_product_matches_scipy():
    rng = np.random.default_rng(0)
    block, table = random_block(rng, 300, 40), rng.random((300, 19), np.float32)
    found = transposed_product(block.arrays, table, block.num_words)
    np.testing.assert_allclose(found, block.to_csr().T @ table, rtol=1e-5)


@pytest.mark.parametrize("count", [3, 255, 256, 700])
def test_group_sums_match_a_loop(count):
    rng = np.random.default_rng(0)
    table, groups = rng.random((400, 19), np.float32), rng.integers(count, size=400)
    groups[0] = count - 1
    expected = [table[groups == group].sum(axis=0) for group in range(count)]
    np.testing.assert_allclose(group_sums(table, groups), expected, rtol=1e-5)


def test_smoothing_applies_the_kernel(problem):
    smoothed = problem.kernel.prepare(problem.topics)[2]
    np.testing.assert_allclose(smoothed, problem.matrix.T @ problem.topics.T, rtol=1e-5)


def test_converged_costs_match_pot(problem):
    costs = transport_costs(*problem.arguments, problem.everyone, 500)
    matrix = -np.log(problem.matrix)
    assert not costs[0].any()
    for d, row in enumerate(problem.rows[1:], 1):
        used = row > 0
        for k, topic in enumerate(problem.topics.astype(np.float64)):
            a, b = topic / topic.sum(), row[used] / row.sum()
            plan = ot.sinkhorn(a, b, matrix[:, used], 1.0, numItermax=10_000)
            expected = (plan * matrix[:, used]).sum() + rel_entr(plan, np.outer(a, b)).sum()
            assert costs[d, k] == pytest.approx(expected, rel=1e-4)


def test_costs_rise_with_sweeps_from_the_half_sweep_bound(problem):
    bound = problem.rows @ -np.log(problem.arguments[2][2])
    costs = [transport_costs(*problem.arguments, problem.everyone, n) for n in (1, 2, 4, 16)]
    assert (np.diff([bound, *costs], axis=0) > -1e-5).all()
    assert (costs[-1][1:] > bound[1:] + 1e-3).all()


def test_a_shortlist_gets_the_costs_of_the_full_list(problem):
    full = transport_costs(*problem.arguments, problem.everyone, 3)
    short = transport_costs(*problem.arguments, np.tile([2, -1], (6, 1)), 3)
    np.testing.assert_array_equal(short, np.column_stack([full[:, 2], np.zeros(6)]))


@pytest.mark.parametrize("sweeps", [1, 3])
def test_barycenter_sums_match_plain_sinkhorn(problem, sweeps):
    weights = np.random.default_rng(0).integers(3, size=(6, TOPICS)).astype(np.float32)
    by_word, by_group, cost = barycenter_sums(*problem.arguments, problem.everyone, weights, sweeps)
    matrix, expected = problem.matrix, np.zeros((TOPICS, WORDS))
    for d, row in enumerate(problem.rows[1:], 1):
        for k, topic in enumerate(problem.topics):
            u = topic
            for _ in range(sweeps):
                kv = matrix @ (row / (matrix.T @ u))
                u = topic / kv
            expected[k] += weights[d, k] * np.log(kv)
    np.testing.assert_allclose(by_word + by_group[:, problem.kernel.group], expected, atol=1e-4)
    costs = transport_costs(*problem.arguments, problem.everyone, sweeps)
    assert cost == pytest.approx((weights * costs).sum(), rel=1e-5)


def test_damped_steps_with_many_sweeps_reach_pots_barycenter(monkeypatch):
    problem = Problem(0, monkeypatch, groups=WORDS)  # a group per word: the kernel is exact
    weights = np.array([0, 0.1, 0.4, 0.2, 0.05, 0.25], np.float32)
    topic, sweeps = problem.topics[:1], 30
    for _ in range(300):
        arguments = *problem.arguments[:2], problem.kernel.prepare(topic)
        only = np.zeros((6, 1), np.int64)
        by_word, by_group, _ = barycenter_sums(*arguments, only, weights[:, None].copy(), sweeps)
        step = 2 / (sweeps + 2)
        logs = step * (by_word + by_group[:, problem.kernel.group]) + (1 - step) * np.log(topic)
        topic = softmax(logs, axis=1)
    costs = word_costs(problem.embedding.astype(np.float64), MIN_COST_OFFSET)
    rows = (problem.rows[1:] + 1e-200).T
    expected = ot.barycenter(rows, costs, GAMMA, weights[1:], "sinkhorn_log", stopThr=1e-7)
    assert np.abs(topic[0] - expected).sum() < 2e-3


@pytest.mark.parametrize("topics", [1, 5, 37])
def test_mixtures_match_plain_em(topics):
    rng = np.random.default_rng(topics)
    block = random_block(rng, 8, 30)
    block = normalised(block)
    affinity = rng.uniform(0.01, 1, (30, topics)).astype(np.float32)
    result = mixtures(block.arrays, affinity, np.arange(1, 9))
    for d, row in enumerate(block.to_csr().toarray()):
        theta = np.full(topics, 1 / topics)
        for _ in range(d + 1 if row.any() else 0):
            theta = theta * ((row / (affinity @ theta)) @ affinity)
        np.testing.assert_allclose(result[d], theta, rtol=1e-4)
