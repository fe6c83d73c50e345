"""The one source of intervals: against the formulas written out, and in simulation."""

import numpy as np
import pytest

from gensim_ot.analysis.intervals import clustered_mean, plain_mean, regress


@pytest.mark.parametrize("seed", range(4))
def test_variances_and_freedom_are_bell_and_mccaffreys(seed):
    rng = np.random.default_rng(seed)
    clusters = np.repeat(range(12), [1, 1, *rng.integers(5, 30, 10)])
    size = len(clusters)
    design = np.column_stack([np.ones(size), rng.normal(size=size), clusters % 2])
    shares = rng.random((size, 40))  # more topics than are fitted at once
    estimates = regress(design, shares, clusters, "cluster")

    weights = np.linalg.pinv(design)
    residual_maker = np.eye(size) - design @ weights
    columns = []
    for rows in clusters == np.arange(12)[:, None]:
        values, axes = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        columns.append(weights[:, rows] @ axes / np.sqrt(values) @ axes.T @ residual_maker[rows])
    for term, rows in enumerate(np.swapaxes(columns, 0, 1)):
        values = np.linalg.eigvalsh(rows @ rows.T)
        np.testing.assert_allclose(estimates.variances[term], np.square(rows @ shares).sum(axis=0))
        assert estimates.freedom[term] == pytest.approx(values.sum() ** 2 / (values @ values))
    np.testing.assert_allclose(estimates.values, weights @ shares)


def test_a_plain_mean_is_one_of_clusters_of_one():
    shares = np.random.default_rng(0).random((9, 3))
    plain = plain_mean(shares.sum(0), (shares**2).sum(0), 9)
    clustered = clustered_mean(shares, np.ones(9))
    for ours, theirs in zip(plain[:3], clustered[:3], strict=True):
        np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize("count", [5, 8, 30])
@pytest.mark.parametrize(("similarity", "inequality"), [(1e4, 0), (2, 0), (10, 0.8)])
@pytest.mark.slow
def test_intervals_cover_from_five_clusters_up(count, similarity, inequality):
    rng = np.random.default_rng(0)
    truth = np.array([0.45, 0.3, 0.15, 0.1])
    covered = []
    for _ in range(300):
        sizes = np.ceil(30 * rng.lognormal(0, inequality, count))
        clusters = np.arange(count).repeat(sizes.astype(int))
        odds = rng.dirichlet(similarity * truth, count).cumsum(axis=1)[clusters]
        shares = np.eye(4)[(rng.random((len(clusters), 1)) > odds[:, :-1]).sum(axis=1)]
        mean = clustered_mean(np.add.reduceat(shares, clusters.searchsorted(range(count))), sizes)
        low, high = mean.share_interval(0.95, len(clusters))
        placebo = rng.permutation(np.arange(count) % 2)[clusters]
        effect = regress(np.column_stack([placebo**0, placebo]), shares, clusters, "cluster")
        covered.append([(low[0] <= truth) & (truth <= high[0]), effect.p_values()[1] > 0.05])
    for coverage in np.mean(covered, axis=(0, 2)):
        assert 0.92 <= coverage <= 0.98


@pytest.mark.parametrize("size", [3, 10])
def test_a_small_category_that_lacks_a_rare_topic_is_no_finding(size):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(500), np.arange(500) < size])
    shares = np.eye(20)[rng.integers(20, size=(500, 10))].reshape(500, -1)
    assert (regress(design, shares, np.arange(500), "document").p_values()[1] < 0.05).mean() < 0.06
