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
from gensim_ot.core.kernels.mixtures import mixtures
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

WORDS = 60
TOPICS = 3
GAMMA = 0.2


def in_full(kernel):
    """Write a kernel out: a topic's words by a document's words."""
    full = kernel.far[:, kernel.group].astype(np.float64)
    np.add.at(full, (np.arange(len(full))[:, None], kernel.near), kernel.excess)
    return full.T


class Problem:
    """Six random documents, of which the first is empty, with topics and a coarse kernel."""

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
        self.prepared = self.kernel.prepare(self.topics)
        self.matrix = in_full(self.kernel)

    def costs(self, sweeps, candidates=None):
        candidates = self.everyone if candidates is None else candidates
        documents = self.documents.arrays
        return transport_costs(documents, self.kernel.arrays, self.prepared, candidates, sweeps)

    def log_sums(self, topics, weights, sweeps):
        """Return each topic's weighted sum of ``log K v`` by word, and that of all costs."""
        prepared = self.kernel.prepare(topics)
        candidates = self.everyone[:, : len(topics)]
        by_word, by_group, cost = barycenter_sums(
            self.documents.arrays, self.kernel.arrays, prepared, candidates, weights, sweeps
        )
        return by_word + by_group[:, self.kernel.group], cost


@pytest.fixture(params=range(2))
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


def test_the_default_kernel_is_close_to_the_exact_one():
    """It is not with far fewer groups, or without neighbours."""
    rng = np.random.default_rng(0)
    embedding = unit_rows(rng.normal(size=(1000, 8)))
    (kernel,) = near_far.build_kernels(embedding, MIN_COST_OFFSET, [0.08], Workers(), rng)
    exact = np.exp(-word_costs(embedding, MIN_COST_OFFSET) / 0.08)
    errors = np.abs(in_full(kernel) - exact).sum(axis=0) / exact.sum(axis=0)
    assert errors.mean() < 0.3


def test_the_floor_of_a_sharp_kernel_bounds_its_costs():
    rng = np.random.default_rng(0)
    embedding = unit_rows(rng.normal(size=(WORDS, 30)))
    (kernel,) = near_far.build_kernels(embedding, MIN_COST_OFFSET, [0.002], Workers(), rng)
    topics = kernel.prepare(np.eye(1, WORDS, dtype=np.float32) + np.float32(1e-12))
    documents = normalised(random_block(rng, 6, WORDS)).arrays
    costs = transport_costs(documents, kernel.arrays, topics, np.zeros((6, 1), np.int64), 4)
    assert costs.max() == pytest.approx(-np.log(1e-15), rel=0.01)


@pytest.mark.parametrize(
    ("words", "topics", "groups"),
    [(5_000, 10, 256), (5_001, 10, 128), (40_000, 10, 64), (40_000, 100, 128), (40_000, 999, 256)],
)
def test_many_words_get_fewer_groups_unless_the_topics_need_them(words, topics, groups):
    assert near_far.count_groups(words, topics) == groups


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
    if crowded:
        assert spill == pytest.approx(0.2, rel=1e-3)
    else:
        assert cost_offset == MIN_COST_OFFSET


def test_the_sparse_product_matches_scipy():
    rng = np.random.default_rng(0)
    matrix = random_block(rng, 1500, 40).to_csr()
    table = rng.random((40, 19), np.float32)
    np.testing.assert_allclose(multiply(matrix, table, Workers(2)), matrix @ table, rtol=1e-5)


def test_the_transposed_product_matches_scipy():
    rng = np.random.default_rng(0)
    block = random_block(rng, 300, 40)
    table = rng.random((300, 19), np.float32)
    ours = transposed_product(block.arrays, table, block.num_words)
    np.testing.assert_allclose(ours, block.to_csr().T @ table, rtol=1e-5)


@pytest.mark.parametrize("count", [3, 255, 256, 700])
def test_group_sums_match_a_loop(count):
    rng = np.random.default_rng(0)
    table = rng.random((400, 19), np.float32)
    groups = rng.integers(count, size=400)
    groups[0] = count - 1
    expected = [table[groups == group].sum(axis=0) for group in range(count)]
    np.testing.assert_allclose(group_sums(table, groups), expected, rtol=1e-5)


def test_smoothing_applies_the_kernel(problem):
    smoothed = problem.prepared.smoothed
    np.testing.assert_allclose(smoothed, problem.matrix.T @ problem.topics.T, rtol=1e-5)


def test_converged_costs_match_pot(problem):
    costs = problem.costs(sweeps=500)
    matrix = -np.log(problem.matrix)
    assert not costs[0].any()
    for d, row in enumerate(problem.rows[1:], 1):
        used = row > 0
        for k, topic in enumerate(problem.topics.astype(np.float64)):
            a = topic / topic.sum()
            b = row[used] / row.sum()
            plan = ot.sinkhorn(a, b, matrix[:, used], 1.0, numItermax=10_000)
            expected = (plan * matrix[:, used]).sum() + rel_entr(plan, np.outer(a, b)).sum()
            assert costs[d, k] == pytest.approx(expected, rel=1e-4)


def test_costs_rise_with_sweeps_from_the_half_sweep_bound(problem):
    bound = problem.rows @ -np.log(problem.prepared.smoothed)
    costs = [problem.costs(sweeps) for sweeps in (1, 2, 4, 16)]
    assert (np.diff([bound, *costs], axis=0) > -1e-5).all()
    assert (costs[-1][1:] > bound[1:] + 1e-3).all()


def test_a_shortlist_gets_the_costs_of_the_full_list(problem):
    full = problem.costs(sweeps=3)
    short = problem.costs(sweeps=3, candidates=np.tile([2, -1], (6, 1)))
    np.testing.assert_array_equal(short, np.column_stack([full[:, 2], np.zeros(6)]))


@pytest.mark.parametrize("sweeps", [1, 3])
def test_barycenter_sums_match_plain_sinkhorn(problem, sweeps):
    weights = np.random.default_rng(0).integers(3, size=(6, TOPICS)).astype(np.float32)
    log_sums, cost = problem.log_sums(problem.topics, weights, sweeps)
    matrix = problem.matrix
    expected = np.zeros((TOPICS, WORDS))
    for d, row in enumerate(problem.rows[1:], 1):
        for k, topic in enumerate(problem.topics):
            u = topic
            for _ in range(sweeps):
                kv = matrix @ (row / (matrix.T @ u))
                u = topic / kv
            expected[k] += weights[d, k] * np.log(kv)
    np.testing.assert_allclose(log_sums, expected, atol=1e-4)
    assert cost == pytest.approx((weights * problem.costs(sweeps)).sum(), rel=1e-5)


def test_damped_steps_with_many_sweeps_reach_pots_barycenter(monkeypatch):
    problem = Problem(0, monkeypatch, groups=WORDS)  # a group per word: the kernel is exact
    weights = np.array([0, 0.1, 0.4, 0.2, 0.05, 0.25], np.float32)
    topic = problem.topics[:1]
    sweeps = 30
    step = 2 / (sweeps + 2)
    for _ in range(300):
        log_sums, _ = problem.log_sums(topic, weights[:, None].copy(), sweeps)
        topic = softmax(step * log_sums + (1 - step) * np.log(topic), axis=1)
    costs = word_costs(problem.embedding.astype(np.float64), MIN_COST_OFFSET)
    rows = (problem.rows[1:] + 1e-200).T
    expected = ot.barycenter(rows, costs, GAMMA, weights[1:], "sinkhorn_log", stopThr=1e-7)
    assert np.abs(topic[0] - expected).sum() < 2e-3


@pytest.mark.parametrize("topics", [1, 5, 37])
def test_mixtures_match_plain_em(topics):
    rng = np.random.default_rng(topics)
    block = normalised(random_block(rng, 8, 30))
    affinity = rng.uniform(0.01, 1, (30, topics)).astype(np.float32)
    result = mixtures(block.arrays, affinity, np.arange(1, 9))
    for d, row in enumerate(block.to_csr().toarray()):
        theta = np.full(topics, 1 / topics)
        for _ in range(d + 1 if row.any() else 0):
            theta = theta * ((row / (affinity @ theta)) @ affinity)
        np.testing.assert_allclose(result[d], theta, rtol=1e-4)
