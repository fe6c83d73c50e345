"""Spherical k-means, for grouping words and for starting topics.

What several runs agree on: one clustering, or one set of directions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership, unit_rows, without_gaps
from gensim_ot.core.kernels.nearest import cheapest_merges
from gensim_ot.core.kernels.product import Padded, group_sums, product
from gensim_ot.core.workers import Workers, tiles

_TILE_POINTS = 1000
_LLOYD_STEPS = 3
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
    """Give each point its nearest centre, and take a few of Lloyd's steps."""
    labels = without_gaps(nearest(points, centres, workers))
    for _ in range(_LLOYD_STEPS):
        labels = without_gaps(nearest(points, unit_rows(sums(points, labels)), workers))
    return labels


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


_MOST_STEPS = 10
_NEVER = 1e30  # the distance to a cluster without a point


def consensus(runs: Sequence[Ints], workers: Workers) -> Ints:
    """Return the labels that are nearest to the runs', numbered without gaps.

    That is k-means on the runs' indicator vectors, side by side (Topchy et al., 2005). It starts
    from the most central run.
    """
    if len(runs) == 1:
        return runs[0]
    votes = _Votes(runs)
    spreads = list(workers.map(votes.spread, runs))
    labels, _ = votes.settled(runs[np.argmin(spreads)])
    return without_gaps(labels)


def assignment(gains: Floats) -> Ints:
    """Give each row a column of its own, so that the gains add up to the most."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(gains, maximize=True)[1]


class _Votes:
    """Points by the clusters of all runs: a sparse matrix with a one for each run in each row."""

    def __init__(self, runs: Sequence[Ints]) -> None:
        firsts = np.cumsum([0, *(run.max() + 1 for run in runs)])
        self._columns, self._width = np.transpose(runs) + firsts[:-1], int(firsts[-1])
        starts = np.arange(len(self._columns) + 1) * len(runs)
        columns = self._columns.astype(np.int32, order="C").ravel()
        self._matrix = starts, columns, np.ones(len(columns), np.float32)

    def spread(self, labels: Ints) -> float:
        """Return the squared distances of the points from their centres, less a constant."""
        sums, sizes = self._sums(labels), np.bincount(labels)
        return -float(np.square(sums).sum(axis=0) @ (1 / np.maximum(sizes, 1)))

    def settled(self, labels: Ints) -> tuple[Ints, float]:
        """Take Lloyd's steps until no point moves, and also return the `spread`."""
        for _ in range(_MOST_STEPS):
            sizes = np.bincount(labels)
            centres = (self._sums(labels) / np.maximum(sizes, 1)).astype(np.float32)
            squares = np.where(sizes > 0, np.square(centres).sum(axis=0), np.float32(_NEVER))
            # Every point has one vote from each run, so that is where a centre's square goes.
            votes = Padded.of(squares / self._columns.shape[1] - 2 * centres, _NEVER).storage
            previous, labels = labels, product(self._matrix, votes).argmin(axis=1)
            if np.array_equal(previous, labels):
                break
        return labels, self.spread(labels)

    def _sums(self, labels: Ints) -> Ints:
        cells = (self._columns * (count := labels.max() + 1) + labels[:, None]).ravel()
        return np.bincount(cells, minlength=self._width * count).reshape(self._width, -1)
