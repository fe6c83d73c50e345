"""The searches that clustering spends its time in: for near centres, for moves, and for merges."""

import math

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper, kernel
from gensim_ot.core.kernels.lanes import LANES, any_less, load, splat, store, total, where_less
from gensim_ot.core.kernels.product import Padded, aligned, group_sums, whole
from gensim_ot.core.kernels.rows import ZERO, dot_rows, index

LEAST_COSINE = 0.02  # which keeps the odds against unrelated clusters finite
_LEAST_GAIN = 1e-4  # of a move; less may be rounding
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


def hartigan_moves(points: Floats, shortlists: Ints, sweeps: int) -> Ints:
    """Start each point in the first cluster on its shortlist, and move it among those.

    This is Hartigan's k-means on the sphere: a point moves if that lengthens the clusters' sums.
    Unlike in Lloyd's steps, a point is no reason for itself to stay, which matters in small ones.
    """
    table = Padded.of(points).storage
    lists = shortlists.astype(np.int32)
    first_sums = group_sums(table, lists[:, 0])
    sums = np.zeros((int(lists.max()) + 1, table.shape[1]), np.float32)
    sums[: len(first_sums)] = first_sums
    point_squares = np.einsum("ij,ij->i", table, table)
    squares = np.einsum("ij,ij->i", sums, sums)
    dots = aligned(whole(lists.shape[1]) + LANES)
    move_points(table, point_squares, lists, sums, squares, sweeps, dots)
    return lists[:, 0]


@kernel
def move_points(
    points: Floats,
    point_squares: Floats,
    shortlists: Ints,
    sums: Floats,
    squares: Floats,
    sweeps: int,
    dots: Floats,
) -> None:
    """Keep each point's cluster first on its shortlist, and `sums` and their `squares` current."""
    width = points.shape[1]
    for _ in range(sweeps):
        is_settled = True
        for i in range(len(points)):
            clusters = shortlists[index(i)]
            size = point_squares[index(i)]
            dot_rows(sums, clusters, points[index(i)], dots)
            best = 0
            largest = ZERO
            for j in range(len(clusters)):
                # The length that the point adds to the sum, in a form in which no digits cancel.
                square = squares[index(clusters[index(j)])]
                growth = dots[index(j)] + dots[index(j)] + (size if j else -size)
                other_square = square + growth if j else square - growth
                gain = growth / (math.sqrt(square) + math.sqrt(abs(other_square)))
                if j == 0 or gain > largest + _LEAST_GAIN:
                    best = j
                    largest = gain
            if best == 0:
                continue

            is_settled = False
            old = clusters[0]
            new = clusters[index(best)]
            clusters[0] = new
            clusters[index(best)] = old
            old_square = splat(ZERO)
            new_square = splat(ZERO)
            for c in range(0, width, LANES):
                point = load(points, i * width + c)
                less = load(sums, old * width + c) - point
                more = load(sums, new * width + c) + point
                store(sums, old * width + c, less)
                store(sums, new * width + c, more)
                old_square = old_square + less * less
                new_square = new_square + more * more
            squares[index(old)] = total(old_square)
            squares[index(new)] = total(new_square)
        if is_settled:
            break


def cheapest_merges(gram: Floats, plain_gram: Floats, fewest: int = 1) -> Ints:
    """Merge until `fewest` clusters are left, and return a row per merge.

    A row has the cluster that goes on, and the one that joins it.
    `geometry.clustering.merge` has the rule. Both matrices hold the products of the clusters'
    sums, and are overwritten.
    """
    merges = np.empty((max(len(gram) - fewest, 0), 2), np.int64)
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
    for step in range(len(merges)):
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
