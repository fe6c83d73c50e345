"""Hartigan's moves, against sums that are worked out anew for every choice."""

import numpy as np
import pytest

from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.geometry.clustering import k_means
from gensim_ot.core.kernels.nearest import hartigan_moves
from gensim_ot.core.workers import Workers


def total_length(points, labels):
    return sum(np.linalg.norm(points[labels == k].sum(axis=0, dtype=float)) for k in set(labels))


def slowly_moved(points, shortlists, sweeps):
    labels, places = shortlists[:, 0], np.arange(len(points))
    for i in np.tile(places, sweeps):
        choices = [np.where(places == i, cluster, labels) for cluster in shortlists[i]]
        labels = max(choices, key=lambda choice: total_length(points, choice))
    return labels


@pytest.mark.parametrize(("width", "listed"), [(3, 1), (8, 3), (21, 6)])
@pytest.mark.parametrize("sweeps", [1, 3])
def test_each_point_goes_where_the_sums_are_longest(width, listed, sweeps):
    rng = np.random.default_rng(width)
    points = unit_rows(rng.normal(size=(30, width)))
    shortlists = rng.random((30, 6)).argsort(axis=1)[:, :listed]
    expected = slowly_moved(points, shortlists, sweeps)
    np.testing.assert_array_equal(hartigan_moves(points, shortlists, sweeps), expected)


def test_copies_stay_together_and_zero_points_harm_none():
    points = np.eye(4, dtype=np.float32)[:, :3].repeat(50, axis=0)
    labels = k_means(points, 8, Workers(), np.random.default_rng(0)).reshape(4, 50)
    assert (labels == labels[:, :1]).all()
    assert len(set(labels[:3, 0])) == 3
