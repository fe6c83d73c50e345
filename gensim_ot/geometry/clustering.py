"""Spherical k-means, for grouping words and for starting topics."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.kernels.merging import cheapest_merges
from gensim_ot.kernels.moving import moved
from gensim_ot.kernels.product import group_sums
from gensim_ot.kernels.smallest import smallest_in_columns
from gensim_ot.support.arrays import Floats, Ints, membership
from gensim_ot.support.workers import Workers, tiles

_TILE_POINTS = 1000
_SHORTLIST, _SWEEPS = 4, 4
_SEEDING_POINTS_PER_CENTRE, _SEEDING_ROUNDS = 12, 16
_LEAST_DENSITY = 0.1  # of the mean point's


class MergeTree(NamedTuple):
    """Clusters, and the order in which they merge into one."""

    leaves: Ints  # by point: its cluster before any merge
    merges: Ints  # a row per merge: the cluster that goes on, and the one that joins it

    def cut(self, count: int) -> Ints:
        """Label the points with the `count` clusters that are left at some stage."""
        parent = np.arange(len(self.merges) + 1)
        for kept, gone in self.merges[: max(len(parent) - count, 0)]:
            parent[parent == gone] = kept
        return np.unique(parent, return_inverse=True)[1][self.leaves]


def k_means(points: Floats, count: int, workers: Workers, rng: np.random.Generator) -> Ints:
    """Label unit vectors with at most `count` clusters, numbered without gaps."""
    return refine(points, _seed(points, count, rng), workers)


def refine(points: Floats, centres: Floats, workers: Workers) -> Ints:
    """Start each point at its nearest centre, and move it among the clusters of the nearest few."""
    opposite, count = -centres, min(_SHORTLIST, len(centres))
    shortlists = workers.map(
        lambda tile: smallest_in_columns(opposite @ points[tile].T, count),
        tiles(len(points), _TILE_POINTS),
    )
    labels = moved(points, np.concatenate(list(shortlists)), _SWEEPS)
    return (np.bincount(labels) > 0).cumsum()[labels] - 1


def nearest(points: Floats, centres: Floats, workers: Workers) -> Ints:
    """Return each point's most similar centre."""
    parts = workers.map(
        lambda tile: (points[tile] @ centres.T).argmax(axis=1), tiles(len(points), _TILE_POINTS)
    )
    return np.concatenate(list(parts))


def sums(points: Floats, labels: Ints) -> Floats:
    """Add up each cluster's points."""
    if not sparse.issparse(points) and points.dtype == np.float32:
        return group_sums(points, labels)
    return membership(labels, labels.max() + 1) @ points


def common_direction(points: Floats) -> Floats:
    """Return what all themes share.

    The plain mean would be a dominant theme's own direction, whose removal leaves that theme as
    noise and makes all others alike. So a point counts less the more others resemble it.
    """
    mean = points.mean(axis=0)
    weights = 1 / np.maximum(points @ mean, max(_LEAST_DENSITY * (mean @ mean), 1e-9))
    return weights @ points / weights.sum()


def merge(points: Floats, plain: Floats, labels: Ints) -> MergeTree:
    """Merge clusters, cheapest pair first, until one is left.

    A cluster's total similarity to its centre is the length of its sum, so a merge loses
    ``|a| + |b| - |a + b|``. That alone would join small, unrelated clusters before the halves of a
    large one. So it is scaled by the cube root of the odds against the cosine of the clusters'
    `plain` points.
    """
    totals = [sums(side, labels).astype(np.float64) for side in (points, plain)]
    return MergeTree(labels, cheapest_merges(*(side @ side.T for side in totals)))


def merge_by_cosines(cosines: Floats) -> MergeTree:
    """Do as `merge` does, from single points and the cosines between them."""
    return MergeTree(np.arange(len(cosines)), cheapest_merges(cosines.copy(), cosines.copy()))


def _seed(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Choose distinct centres by k-means++, from a sample."""
    sample = points[rng.permutation(len(points))[: _SEEDING_POINTS_PER_CENTRE * count]]
    chosen, latest = [0], [0]
    distance, count = np.full(len(sample), np.inf, np.float32), min(count, len(sample))
    while len(chosen) < count:
        distance = np.minimum(distance, 1 - (sample[latest] @ sample.T).max(axis=0))
        odds = np.where(distance > 1e-5, distance, 0).cumsum(dtype=np.float64)
        if odds[-1] == 0:
            break
        # Several at a time, since one by one would take longer than the steps that follow.
        draws = rng.random(min(-(-count // _SEEDING_ROUNDS), count - len(chosen)))
        chosen += (latest := np.unique(odds.searchsorted(draws * odds[-1], "right")).tolist())
    return sample[chosen]
