"""Clusters unit vectors: by k-means, by merging, and by the consensus of several clusterings."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership, unit_rows, without_gaps
from gensim_ot.core.kernels.nearest import cheapest_merges, hartigan_moves, smallest_in_columns
from gensim_ot.core.kernels.product import Padded, group_sums, product
from gensim_ot.core.workers import Workers, tiles

_SHORTLIST = 4  # nearest centres, among whose clusters a point may move
_SWEEPS = 4
_TILE_POINTS = 1000
_SEEDING_POINTS = 12  # for each centre, in the sample that k-means++ chooses from
_SEEDING_ROUNDS = 16  # with half as many, faint themes come back less often
_LEAST_DENSITY = 0.1  # of the mean point's
_CENTRAL_RUNS = 3  # that a consensus is started from
_MOST_CONSENSUS_STEPS = 10
_NEVER = 1e30  # the distance to a cluster without a point


def k_means(points: Floats, count: int, workers: Workers, rng: np.random.Generator) -> Ints:
    """Label the points with at most `count` clusters, by spherical k-means."""
    return refine(points, _k_means_plus_plus(points, count, rng), workers)


def refine(points: Floats, centres: Floats, workers: Workers) -> Ints:
    """Start each point at its nearest centre, and move it among the clusters of the nearest few."""
    opposite = -centres
    length = min(_SHORTLIST, len(centres))

    def shortlists_of(tile: slice) -> Ints:
        return smallest_in_columns(opposite @ points[tile].T, length)

    shortlists = np.concatenate(list(workers.map(shortlists_of, tiles(len(points), _TILE_POINTS))))
    return without_gaps(hartigan_moves(points, shortlists, _SWEEPS))


def nearest(points: Floats, centres: Floats, workers: Workers) -> Ints:
    """Return each point's most similar centre."""

    def of_tile(tile: slice) -> Ints:
        return (points[tile] @ centres.T).argmax(axis=1)

    return np.concatenate(list(workers.map(of_tile, tiles(len(points), _TILE_POINTS))))


def sums(points: Floats, labels: Ints) -> Floats:
    """Add up each cluster's points."""
    if not sparse.issparse(points) and points.dtype == np.float32:
        return group_sums(points, labels)
    return membership(labels, labels.max() + 1) @ points


def centres_of(points: Floats, labels: Ints) -> Floats:
    """Return each cluster's mean direction."""
    return unit_rows(sums(points, labels))


def common_direction(points: Floats) -> Floats:
    """Return what all themes share.

    The plain mean would be a dominant theme's own direction, whose removal leaves that theme as
    noise and makes all others alike. So a point counts less the more others resemble it.
    """
    mean = points.mean(axis=0)
    least_density = max(_LEAST_DENSITY * (mean @ mean), 1e-9)
    weights = 1 / np.maximum(points @ mean, least_density)
    return weights @ points / weights.sum()


def assignment(gains: Floats) -> Ints:
    """Give each row a column of its own, so that the gains add up to the most."""
    from scipy.optimize import linear_sum_assignment

    _, columns = linear_sum_assignment(gains, maximize=True)
    return columns


def _k_means_plus_plus(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Choose distinct centres from a sample, each the likelier the further it is from the rest."""
    sample = points[rng.permutation(len(points))[: _SEEDING_POINTS * count]]
    count = min(count, len(sample))
    # Several at a time, since one by one would take longer than the steps that follow.
    per_round = math.ceil(count / _SEEDING_ROUNDS)
    chosen = [0]
    latest = [0]
    distances = np.full(len(sample), np.inf, np.float32)
    while len(chosen) < count:
        distances = np.minimum(distances, 1 - (sample[latest] @ sample.T).max(axis=0))
        cumulative = np.where(distances > 1e-5, distances, 0).cumsum(dtype=np.float64)
        if cumulative[-1] == 0:  # every point is a copy of a centre
            break
        draws = rng.random(min(per_round, count - len(chosen))) * cumulative[-1]
        latest = np.unique(cumulative.searchsorted(draws, "right")).tolist()
        chosen += latest
    return sample[chosen]


# Merging


class MergeTree(NamedTuple):
    """Clusters, and the order in which they merge."""

    leaves: Ints  # by point: its cluster before any merge
    merges: Ints  # a row per merge: the cluster that goes on, and the one that joins it

    def cut(self, count: int) -> Ints:
        """Label the points with the `count` clusters that are left at some stage."""
        clusters = np.arange(self.leaves.max() + 1)  # by leaf
        for kept, gone in self.merges[: max(len(clusters) - count, 0)]:
            clusters[clusters == gone] = kept
        return without_gaps(clusters)[self.leaves]


def merge(points: Floats, plain: Floats, labels: Ints, fewest: int = 1) -> MergeTree:
    """Merge clusters, cheapest pair first, until the `fewest` are left.

    A cluster's total similarity to its centre is the length of its sum, so a merge loses
    ``|a| + |b| - |a + b|``. That is Ward's method on the sphere. By itself it would join small,
    unrelated clusters before the halves of a large one. So the loss is scaled by the cube root of
    the odds against the clusters' cosine. That cosine is of the `plain` points: the same ones, in
    coordinates where unrelated points are at right angles.
    """
    totals = sums(points, labels).astype(np.float64)
    plain_totals = sums(plain, labels).astype(np.float64)
    merges = cheapest_merges(totals @ totals.T, plain_totals @ plain_totals.T, fewest)
    return MergeTree(labels, merges)


def merge_by_cosines(cosines: Floats) -> MergeTree:
    """Do as `merge` does, from single points and the cosines between them."""
    return MergeTree(np.arange(len(cosines)), cheapest_merges(cosines.copy(), cosines.copy()))


# Consensus


def consensus(runs: Sequence[Ints], workers: Workers) -> Ints:
    """Return the clustering that is nearest to several others of the same points.

    That is k-means on the runs' indicator vectors, side by side (Topchy et al., 2005). It starts
    from each of the few most central runs, and the tightest result is taken.
    """
    if len(runs) == 1:
        return runs[0]
    indicators = _Indicators(runs)
    spreads = list(workers.map(indicators.spread, runs))
    central = [runs[place] for place in np.argsort(spreads, kind="stable")[:_CENTRAL_RUNS]]
    return without_gaps(min(workers.map(indicators.settled, central), key=indicators.spread))


class _Indicators:
    """Points by the clusters of all runs: a sparse matrix with a one for each run in each row."""

    def __init__(self, runs: Sequence[Ints]) -> None:
        firsts = np.cumsum([0, *(run.max() + 1 for run in runs)])
        self._num_runs = len(runs)
        self._width = int(firsts[-1])
        self._columns = np.transpose(runs) + firsts[:-1]  # points by runs
        indptr = np.arange(len(self._columns) + 1) * len(runs)
        columns = self._columns.astype(np.int32, order="C").ravel()
        self._matrix = indptr, columns, np.ones(len(columns), np.float32)

    def spread(self, labels: Ints) -> float:
        """Return the squared distances of the points from their centres, less a constant."""
        sizes = np.maximum(np.bincount(labels), 1)
        return -float(np.square(self._sums(labels)).sum(axis=0) @ (1 / sizes))

    def settled(self, labels: Ints) -> Ints:
        """Take Lloyd's steps until no point moves."""
        for _ in range(_MOST_CONSENSUS_STEPS):
            moved = self._lloyd_step(labels)
            if np.array_equal(moved, labels):
                break
            labels = moved
        return labels

    def _lloyd_step(self, labels: Ints) -> Ints:
        sizes = np.bincount(labels)
        centres = (self._sums(labels) / np.maximum(sizes, 1)).astype(np.float32)
        squares = np.where(sizes > 0, np.square(centres).sum(axis=0), np.float32(_NEVER))
        # A distance is |c|² - 2 x·c, and a constant. Each x sums to the number of runs, so one
        # product gives both terms.
        terms = Padded.of(squares / self._num_runs - 2 * centres, _NEVER).storage
        return product(self._matrix, terms).argmin(axis=1)

    def _sums(self, labels: Ints) -> Ints:
        """Return the columns by clusters."""
        count = labels.max() + 1
        cells = (self._columns * count + labels[:, None]).ravel()
        return np.bincount(cells, minlength=self._width * count).reshape(self._width, count)
