"""Builds and applies the near-and-far kernel that `gensim_ot.kernels.sinkhorn` describes."""

import numpy as np

from gensim_ot.kernels.elementary import ONE, ZERO, exp
from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.sinkhorn import NearFar
from gensim_ot.support.arrays import Floats, Ints

_STRIDE = 64


@kernel
def smallest_in_rows(values: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` smallest values, smallest first."""
    columns = np.zeros((len(values), count), np.int64)
    best = np.empty(count, np.float32)
    for i in range(len(values)):
        for j in range(count):
            best[j] = np.inf
        for start in range(0, values.shape[1], _STRIDE):
            stretch = values[i, start : start + _STRIDE]
            # Few stretches hold a contender, and this test vectorises.
            bar, contested = best[count - 1], False
            for c in range(len(stretch)):
                contested |= stretch[c] < bar
            if not contested:
                continue
            for c in range(len(stretch)):
                j = count - 1
                if stretch[c] < best[j]:
                    while j > 0 and stretch[c] < best[j - 1]:
                        best[j], columns[i, j] = best[j - 1], columns[i, j - 1]
                        j -= 1
                    best[j], columns[i, j] = stretch[c], start + c
    return columns


@kernel
def split_kernel(
    costs: Floats, nearest: Ints, starts: Ints, regularizer: np.float32
) -> tuple[Floats, Floats]:
    """Return ``exp(-C / γ)`` at each row's nearest columns, and the rest summed by group.

    A group is the run of columns from its start to the next group's.
    """
    exact = np.empty(nearest.shape, np.float32)
    totals = np.empty((len(costs), len(starts)), np.float32)
    row = np.empty(costs.shape[1], np.float32)
    scale = -ONE / regularizer
    for i in range(len(costs)):
        for c in range(len(row)):
            row[c] = exp(scale * costs[i, c])
        for j in range(nearest.shape[1]):
            exact[i, j], row[nearest[i, j]] = row[nearest[i, j]], ZERO
        for g in range(len(starts)):
            run = row[starts[g] : starts[g + 1] if g + 1 < len(starts) else len(row)]
            total = ZERO
            for c in range(len(run)):
                total += run[c]
            totals[i, g] = total
    return exact, totals


@kernel
def apply_near_far(near_far: NearFar, by_word: Floats, by_group: Floats) -> Floats:
    """Return ``Kᵀβ``, from the topics as words by topics and as topics by groups."""
    _, far, near, excess = near_far
    smoothed = np.empty(by_word.shape, np.float32)
    for w in range(len(far)):
        for k in range(by_word.shape[1]):
            total = ZERO
            for g in range(far.shape[1]):
                total += far[w, g] * by_group[k, g]
            smoothed[w, k] = total
        for j in range(near.shape[1]):
            u, entry = near[w, j], excess[w, j]
            for k in range(by_word.shape[1]):
                smoothed[w, k] += entry * by_word[u, k]
    return smoothed
