"""The parts of learning from embeddings, each against a slow oracle."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.geometry import neighbours
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.inference.prototypes import SHARPNESS, Prototypes
from gensim_ot.core.inference.regression import Regression, ridge
from gensim_ot.core.workers import Workers


def blobs(count, groups, seed=0, width=12):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % groups
    centres = rng.normal(size=(groups, width))
    return unit_rows(centres[labels] + rng.normal(size=(count, width))), labels


@pytest.mark.parametrize(
    ("count", "recall"),
    [(5, 1), (700, 0.999), (3000, 0.95), pytest.param(9000, 0.9, marks=pytest.mark.slow)],
)
def test_neighbours_are_those_of_a_full_search(count, recall):
    points, _ = blobs(count, 30)
    nearest = neighbours.nearest_points(points, 8, Workers(2), np.random.default_rng(0))
    full_search = NearestNeighbors(n_neighbors=min(8, count), algorithm="brute").fit(points)
    expected = full_search.kneighbors(points, return_distance=False)
    assert (nearest[:, :, None] == expected[:, None]).any(axis=2).mean() >= recall


def test_copies_of_one_point_do_not_make_the_search_quadratic():
    points = np.tile(unit_rows(np.ones((1, 4))), (9000, 1))
    searches = list(neighbours.plan_searches(points, Workers(), np.random.default_rng(0)))
    assert max(len(search.candidates) for search in searches) <= 2 * neighbours.CANDIDATES
    assert sorted(np.concatenate([search.queries for search in searches])) == list(range(9000))


def test_the_posterior_is_the_tempered_one_of_a_mixture_of_gaussians():
    points, labels = blobs(300, 5)
    mixture = Prototypes.fit(points, labels).regrouped(np.array([0, 1, 2, 0, 1]))
    np.testing.assert_allclose(mixture.sizes @ mixture.means, points.sum(axis=0), atol=1e-3)
    covariance = np.linalg.inv(mixture.metric.astype(float) @ mixture.metric.T)
    logs = [multivariate_normal(mean, covariance).logpdf(points) for mean in mixture.means]
    logs = np.array(logs).T + np.log(mixture.sizes)
    by_group = [logsumexp(logs[:, mixture.groups == group], axis=1) for group in range(3)]
    expected = softmax(SHARPNESS * np.array(by_group).T, axis=1)
    np.testing.assert_allclose(
        posteriors.unpacked(mixture.posterior(points, 3), 3), expected, atol=1e-4
    )


def test_each_group_has_one_prototype_which_is_the_mean_of_all_its_documents():
    embeddings, groups = blobs(300, 3)
    first = Prototypes.fit(embeddings[:200], groups[:200])
    prototypes = first.including(embeddings[200:], groups[200:])
    expected = [embeddings[groups == group].mean(axis=0) for group in range(3)]
    np.testing.assert_allclose(prototypes.means, expected, atol=1e-6)
    assert prototypes.sizes.tolist() == [100, 100, 100]


def test_the_parts_of_a_merged_group_stay_apart_as_it_grows():
    embeddings, parts = blobs(300, 2, width=64)
    merged = Prototypes.fit(embeddings[:200], parts[:200]).regrouped(np.array([0, 0]))
    grown = merged.including(embeddings[200:], np.zeros(100, int))
    np.testing.assert_allclose(grown.means, Prototypes.fit(embeddings, parts).means, atol=1e-6)


def test_no_prototype_is_the_mean_of_under_three_distinct_documents():
    # Each document has an axis of its own, so a mean shows which ones it was made of.
    documents = np.eye(9, dtype=np.float32)
    with_copies = documents[[0, 1, 2, 3, 3, 3, 4, 5]]
    fitted = Prototypes.fit(with_copies, np.array([0, 0, 0, 1, 1, 1, 2, 2]))
    of_format_2 = Prototypes(
        means=np.array([documents[:3].mean(0), documents[3:5].mean(0), *documents[5:]]),
        sizes=np.array([3.0, 2, 1, 1, 1, 1]),
        groups=np.array([0, 0, 1, 1, 1, 2]),
        metric=documents,
        has_small=True,
    )
    for prototypes in fitted, of_format_2.without_small():
        assert prototypes.groups.tolist() == [0, 1, 2]
        assert np.count_nonzero(prototypes.means, axis=1).min() >= 3


@pytest.mark.parametrize("count", [60, 400])
def test_wide_embeddings_get_their_principal_axes(count):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(count, 40)) @ rng.normal(size=(40, 1500))
    rows = signal + rng.normal(size=(count, 1500))
    projection = Projection.fit(Embeddings(rows), np.arange(count), Workers())
    np.testing.assert_allclose(projection.axes.T @ projection.axes, np.eye(128), atol=1e-4)
    centred = unit_rows(unit_rows(rows) - projection.centre)
    best = np.square(np.linalg.svd(centred, compute_uv=False)[:128]).sum()
    assert np.square(centred @ projection.axes).sum() == pytest.approx(best, rel=0.005)


def test_the_regression_converges_to_ridge():
    features = sparse.random(80, 30, 0.2, "csr", np.float32, random_state=0)
    targets = np.eye(4, dtype=np.float32)[np.arange(80) % 4]
    expected = Ridge(1.0, fit_intercept=False).fit(features.toarray(), targets).coef_.T

    converged = ridge(features, targets, np.ones(30, np.float32), Workers(), steps=40)
    np.testing.assert_allclose(converged, expected, atol=1e-3)
    stopped_early = Regression.untrained(30, 4, unit=1).including(features, targets, Workers())
    np.testing.assert_allclose(stopped_early.weights, expected, atol=0.05)
