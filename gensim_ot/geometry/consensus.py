"""What several runs agree on: one clustering, or one set of directions."""

from collections.abc import Sequence

import numpy as np

from gensim_ot.kernels.padding import Padded
from gensim_ot.kernels.product import product
from gensim_ot.support.arrays import Floats, Ints, unit_rows
from gensim_ot.support.workers import Workers

_TRIED, _MOST_STEPS, _MATCHING_STEPS = 3, 10, 2
_NEVER = 1e30  # the distance to a cluster without a point


def consensus(runs: Sequence[Ints], workers: Workers) -> Ints:
    """Return the labels that are nearest to the runs', numbered without gaps.

    That is k-means on the runs' indicator vectors, side by side (Topchy et al., 2005). It starts
    from each of the few most central runs, and the tightest result wins.
    """
    if len(runs) == 1:
        return runs[0]
    votes = _Votes(runs)
    spreads = list(workers.map(votes.spread, runs))
    central = (runs[place] for place in np.argsort(spreads, kind="stable")[:_TRIED])
    labels, _ = min(workers.map(votes.settled, central), key=lambda found: found[1])
    return np.unique(labels, return_inverse=True)[1]


def common_directions(runs: Sequence[Floats]) -> Floats:
    """Return as many unit rows as the first run has, each the mean of one row from every run.

    No later run may have fewer. Each run in turn offers the rows that recur best, and the means are
    those of their matches. The tightest means win.
    """
    firsts = np.cumsum([0, *map(len, runs)])
    rows, spans = np.vstack(runs), list(map(slice, firsts, firsts[1:]))
    cosines = rows @ rows.T
    recurrence = np.maximum.reduceat(cosines, firsts[:-1], axis=1).sum(axis=1)

    def groups_from(own: slice) -> Ints:
        groups = own.start + np.argsort(-recurrence[own], kind="stable")[: len(runs[0]), None]
        for _ in range(_MATCHING_STEPS):
            pulls = cosines[groups].sum(axis=1)
            groups = np.transpose([span.start + assignment(pulls[:, span]) for span in spans])
        return groups

    def tightness(groups: Ints) -> float:
        return np.sqrt(cosines[groups[:, :, None], groups[:, None]].sum(axis=(1, 2))).sum()

    return unit_rows(rows[max(map(groups_from, spans), key=tightness)].sum(axis=1))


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
