"""The few smallest values of each column. Eight columns are compared at once, without a branch.

The order in which clusters merge. `gensim_ot.core.geometry.clustering.merge` has the rule.
"""

from __future__ import annotations

import math

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, any_less, load, splat, store, where_less
from gensim_ot.core.kernels.product import Padded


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
    """Keep each column of `best` sorted by insertion, and its `rows` along with it."""
    width, last = values.shape[1], (len(best) - 1) * values.shape[1]
    for r in range(len(values)):
        for c in range(0, width, LANES):
            value = carried = load(values, r * width + c)
            if any_less(value, load(best, last + c)):
                row, at = splat(np.float32(r)), c
                for _ in range(len(best)):
                    held, held_row = load(best, at), load(rows, at)
                    store(best, at, where_less(value, held, carried, held))
                    store(rows, at, where_less(value, held, row, held_row))
                    carried = where_less(value, held, held, carried)
                    row, at = where_less(value, held, held_row, row), at + width


LEAST_COSINE = 0.02
_STALE, _GONE = -1, -2  # in place of a cluster's cheapest partner


def cheapest_merges(gram: Floats, plain_gram: Floats) -> Ints:
    """Return a row per merge: the cluster that goes on, and the one that joins it.

    Both matrices hold the products of the clusters' sums, and are overwritten.
    """
    merges, partners = np.empty((len(gram) - 1, 2), np.int64), np.full(len(gram), _STALE, np.int64)
    merge_clusters(gram, plain_gram, partners, np.empty(len(gram)), merges)
    return merges


@kernel
def merge_clusters(gram: Floats, plain: Floats, partners: Ints, cubes: Floats, out: Ints) -> None:
    """Keep each cluster's cheapest partner and the cube of their loss, until one of them merges."""
    count = len(partners)
    for step in range(count - 1):
        kept = -1
        for a in range(count):
            if partners[a] == _STALE:
                for b in range(count):
                    if b == a or partners[b] == _GONE:
                        continue
                    own, other = max(gram[a, a], 0.0), max(gram[b, b], 0.0)
                    joined = max(own + other + 2 * gram[a, b], 0.0)
                    loss = math.sqrt(own) + math.sqrt(other) - math.sqrt(joined)
                    cosine = plain[a, b] / math.sqrt(max(plain[a, a] * plain[b, b], 1e-24))
                    cosine = min(max(cosine, 0.0), 1.0)
                    cube = loss * loss * loss * (1 - cosine) / (cosine + LEAST_COSINE)
                    if partners[a] == _STALE or cube < cubes[a]:
                        partners[a], cubes[a] = b, cube
            if partners[a] != _GONE and (kept < 0 or cubes[a] < cubes[kept]):
                kept = a
        gone = partners[kept]
        out[step, 0], out[step, 1], partners[gone] = kept, gone, _GONE
        for a in range(count):
            gram[kept, a] += gram[gone, a]
            plain[kept, a] += plain[gone, a]
        for a in range(count):
            gram[a, kept] += gram[a, gone]
            plain[a, kept] += plain[a, gone]
            if partners[a] == kept or partners[a] == gone:
                partners[a] = _STALE
