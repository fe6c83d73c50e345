"""Two searches that clustering spends its time in: for a few smallest values, and for merges."""

import math

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper, kernel
from gensim_ot.core.kernels.lanes import LANES, any_less, load, splat, store, where_less
from gensim_ot.core.kernels.product import Padded

LEAST_COSINE = 0.02  # which keeps the odds against unrelated clusters finite
# In place of a cluster's cheapest partner.
_UNKNOWN = -1
_MERGED_AWAY = -2


def smallest_in_columns(values: Floats, count: int) -> Ints:
    """Return, for each column, the rows of its `count` smallest values, smallest first.

    A column must have that many finite ones.
    """
    table, width = Padded.of(values)
    best, rows = np.zeros((2, count, table.shape[1]), np.float32)
    best.fill(np.inf)
    select_smallest(table, best, rows)
    return rows[:, :width].T.astype(np.int64, order="C")


@kernel
def select_smallest(values: Floats, best: Floats, rows: Floats) -> None:
    """Keep each column of `best` sorted by insertion, and its `rows` along with it.

    Eight columns are compared at once, without a branch.
    """
    width = values.shape[1]
    last_row = (len(best) - 1) * width
    for r in range(len(values)):
        for c in range(0, width, LANES):
            value = load(values, r * width + c)
            if not any_less(value, load(best, last_row + c)):
                continue
            # From the new value's place on, each entry moves one down.
            carried = value
            carried_row = splat(np.float32(r))
            place = c
            for _ in range(len(best)):
                held = load(best, place)
                held_row = load(rows, place)
                store(best, place, where_less(value, held, carried, held))
                store(rows, place, where_less(value, held, carried_row, held_row))
                carried = where_less(value, held, held, carried)
                carried_row = where_less(value, held, held_row, carried_row)
                place += width


def cheapest_merges(gram: Floats, plain_gram: Floats) -> Ints:
    """Return a row per merge: the cluster that goes on, and the one that joins it.

    `geometry.clustering.merge` has the rule. Both matrices hold the products of the clusters'
    sums, and are overwritten.
    """
    merges = np.empty((len(gram) - 1, 2), np.int64)
    partners = np.full(len(gram), _UNKNOWN, np.int64)
    merge_clusters(gram, plain_gram, partners, np.empty(len(gram)), merges)
    return merges


@helper
def _cubed_cost(gram: Floats, plain: Floats, a: int, b: int) -> float:
    """Return the cube of a merge's cost, which orders merges alike and needs no root."""
    square_a = max(gram[a, a], 0.0)
    square_b = max(gram[b, b], 0.0)
    square_sum = max(square_a + square_b + 2 * gram[a, b], 0.0)
    loss = math.sqrt(square_a) + math.sqrt(square_b) - math.sqrt(square_sum)
    cosine = plain[a, b] / math.sqrt(max(plain[a, a] * plain[b, b], 1e-24))
    cosine = min(max(cosine, 0.0), 1.0)
    return loss * loss * loss * (1 - cosine) / (cosine + LEAST_COSINE)


@kernel
def merge_clusters(
    gram: Floats, plain: Floats, partners: Ints, costs: Floats, merges: Ints
) -> None:
    """Remember each cluster's cheapest partner and their cost, until one of the two merges."""
    count = len(partners)
    for step in range(count - 1):
        kept = -1
        for a in range(count):
            if partners[a] == _UNKNOWN:
                for b in range(count):
                    if b == a or partners[b] == _MERGED_AWAY:
                        continue
                    cost = _cubed_cost(gram, plain, a, b)
                    if partners[a] == _UNKNOWN or cost < costs[a]:
                        partners[a] = b
                        costs[a] = cost
            if partners[a] != _MERGED_AWAY and (kept < 0 or costs[a] < costs[kept]):
                kept = a

        gone = partners[kept]
        merges[step, 0] = kept
        merges[step, 1] = gone
        partners[gone] = _MERGED_AWAY
        for a in range(count):
            gram[kept, a] += gram[gone, a]
            plain[kept, a] += plain[gone, a]
        for a in range(count):
            gram[a, kept] += gram[a, gone]
            plain[a, kept] += plain[a, gone]
            if partners[a] == kept or partners[a] == gone:
                partners[a] = _UNKNOWN
