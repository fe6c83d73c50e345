"""Hartigan's k-means on the sphere: a point moves if that lengthens the clusters' sums.

Unlike in Lloyd's steps, a point is no reason for itself to stay, and every move counts at once.
"""

import math

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned, group_sums, whole
from gensim_ot.core.kernels.rows import ZERO, dot_rows, index

LEAST_GAIN = 1e-4  # less may be rounding


def moved(points: Floats, shortlists: Ints, sweeps: int) -> Ints:
    """Start each point in the first cluster on its shortlist, and move it among those."""
    table, lists = Padded.of(points).storage, shortlists.astype(np.int32)
    sums = np.zeros((int(lists.max()) + 1, table.shape[1]), np.float32)
    sums[: lists[:, 0].max() + 1] = group_sums(table, lists[:, 0])
    squares, own = (np.einsum("ij,ij->i", rows, rows) for rows in (sums, table))
    move_points(table, own, lists, sums, squares, sweeps, aligned(whole(lists.shape[1]) + LANES))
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
            clusters, size = shortlists[index(i)], point_squares[index(i)]
            dot_rows(sums, clusters, points[index(i)], dots)
            best, largest = 0, ZERO
            for j in range(len(clusters)):
                # The length that the point adds to the sum, in a form in which no digits cancel.
                square = squares[index(clusters[index(j)])]
                growth = dots[index(j)] + dots[index(j)] + (size if j else -size)
                other = square + growth if j else square - growth
                gain = growth / (math.sqrt(square) + math.sqrt(abs(other)))
                if j == 0 or gain > largest + LEAST_GAIN:
                    best, largest = j, gain
            if best:
                old, new, is_settled = clusters[0], clusters[index(best)], False
                clusters[0], clusters[index(best)] = new, old
                left = joined = splat(ZERO)
                for c in range(0, width, LANES):
                    point = load(points, i * width + c)
                    less = load(sums, old * width + c) - point
                    more = load(sums, new * width + c) + point
                    store(sums, old * width + c, less)
                    store(sums, new * width + c, more)
                    left, joined = left + less * less, joined + more * more
                squares[index(old)], squares[index(new)] = total(left), total(joined)
        if is_settled:
            break
