"""Building blocks for kernels: log and exp of lanes, and products with rows of a padded table.

The products take four rows at a time, so that one load of the vector serves four multiply-adds.
"""

from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper
from gensim_ot.core.kernels.lanes import (
    LANES,
    Lanes,
    exponent,
    floor,
    load,
    mantissa,
    maximum,
    power_of_two,
    prefetch,
    splat,
    store,
    store_totals,
)

# In a kernel, a plain 0.0 or 1.0 would turn float32 arithmetic into float64.
ZERO = np.float32(0)
ONE = np.float32(1)
_LN2 = float(np.log(2))

Documents = tuple[Ints, Ints, Floats]  # a block's indptr, words and weights

index: Any = np.uint64  # an unsigned position spares numba's test for counting from the end


@helper
def log(x: Lanes) -> Lanes:
    """Return the logarithms of positive, normal values, to within a few roundings."""
    # With x = 2^e m, log x = e log 2 + log m, and log m = 2 atanh z has a quick series.
    m = mantissa(x)
    z = (m - splat(ONE)) / (m + splat(ONE))
    square = z * z
    series = splat(2 / 3) + square * (splat(2 / 5) + square * splat(2 / 7))
    return exponent(x) * splat(_LN2) + z * (splat(2.0) + square * series)


@helper
def exp(x: Lanes) -> Lanes:
    """Return ``e^x`` for ``x`` up to 80. It levels off below -80, short of the denormals."""
    # x = n log 2 + r, with r at most ½ log 2 in size; then e^x = 2^n e^r.
    x = maximum(x, splat(-80.0))
    n = floor(x * splat(1 / _LN2) + splat(0.5))
    r = x - n * splat(_LN2)
    series = splat(1 / 6) + r * (splat(1 / 24) + r * (splat(1 / 120) + r * splat(1 / 720)))
    series = splat(ONE) + r * (splat(ONE) + r * (splat(1 / 2) + r * series))
    return series * power_of_two(n)


@helper
def prefetch_row(table: Floats, row: int) -> None:
    """Start to load a row into the cache, ahead of its use.

    Fetching a row of a large table from memory takes as long as working through it.
    """
    for column in range(0, table.shape[1], 2 * LANES):  # once for each cache line
        prefetch(table, row * table.shape[1] + column)


@helper
def dot_rows(table: Floats, words: Ints, vector: Floats, out: Floats) -> None:
    """Set ``out[i] = table[words[i]] · vector``.

    `out` needs room for seven more entries, which are overwritten with copies.
    """
    width = table.shape[1]
    last = len(words) - 1
    for i in range(0, len(words), 4):
        row0 = words[index(i)] * width
        row1 = words[index(min(i + 1, last))] * width
        row2 = words[index(min(i + 2, last))] * width
        row3 = words[index(min(i + 3, last))] * width
        sum0 = sum1 = sum2 = sum3 = splat(ZERO)
        for column in range(0, width, LANES):
            values = load(vector, column)
            sum0 += load(table, row0 + column) * values
            sum1 += load(table, row1 + column) * values
            sum2 += load(table, row2 + column) * values
            sum3 += load(table, row3 + column) * values
        store_totals(out, i, sum0, sum1, sum2, sum3)


@helper
def add_rows(table: Floats, words: Ints, weights: Floats, out: Floats) -> None:
    """Add ``Σ_i weights[i] table[words[i]]`` to the start of `out`."""
    width = table.shape[1]
    in_fours = len(words) & -4  # rounded down to a multiple of four
    for i in range(0, in_fours, 4):
        row0 = words[index(i)] * width
        weight0 = splat(weights[index(i)])
        row1 = words[index(i + 1)] * width
        weight1 = splat(weights[index(i + 1)])
        row2 = words[index(i + 2)] * width
        weight2 = splat(weights[index(i + 2)])
        row3 = words[index(i + 3)] * width
        weight3 = splat(weights[index(i + 3)])
        for column in range(0, width, LANES):
            sums = load(out, column)
            sums += weight0 * load(table, row0 + column)
            sums += weight1 * load(table, row1 + column)
            sums += weight2 * load(table, row2 + column)
            sums += weight3 * load(table, row3 + column)
            store(out, column, sums)
    for i in range(in_fours, len(words)):
        row = words[index(i)] * width
        weight = splat(weights[index(i)])
        for column in range(0, width, LANES):
            store(out, column, load(out, column) + weight * load(table, row + column))
