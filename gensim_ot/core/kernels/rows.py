"""What kernels share: log and exp of lanes, and products with rows of a padded table.

The products take four rows at a time, so that one load of the vector serves four multiply-adds.
"""

from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper
from gensim_ot.core.kernels.lanes import (
    LANES,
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

ZERO, ONE = np.float32(0), np.float32(1)
_LN2 = float(np.log(2))
Documents = tuple[Ints, Ints, Floats]  # a block's indptr, words and weights

index: Any = np.uint64  # an unsigned position spares numba's test for counting from the end


@helper
def log(x: Any) -> Any:
    """Return the logarithms of positive, normal values, to within a few roundings."""
    m = mantissa(x)
    z = (m - splat(ONE)) / (m + splat(ONE))  # log m = 2 atanh z
    square = z * z
    series = splat(2 / 3) + square * (splat(2 / 5) + square * splat(2 / 7))
    return exponent(x) * splat(_LN2) + z * (splat(2.0) + square * series)


@helper
def exp(x: Any) -> Any:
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
    """Ask for a row early. Those of a large table come no sooner than they are worked through."""
    for c in range(0, table.shape[1], 2 * LANES):
        prefetch(table, row * table.shape[1] + c)


@helper
def dot_rows(table: Floats, words: Ints, vector: Floats, out: Floats) -> None:
    """Set ``out[i] = table[words[i]] · vector``, and up to seven entries beyond to copies."""
    width, last = table.shape[1], len(words) - 1
    for i in range(0, len(words), 4):
        r0, r1 = words[index(i)] * width, words[index(min(i + 1, last))] * width
        r2, r3 = words[index(min(i + 2, last))] * width, words[index(min(i + 3, last))] * width
        t0 = t1 = t2 = t3 = splat(ZERO)
        for c in range(0, width, LANES):
            v = load(vector, c)
            t0 += load(table, r0 + c) * v
            t1 += load(table, r1 + c) * v
            t2 += load(table, r2 + c) * v
            t3 += load(table, r3 + c) * v
        store_totals(out, i, t0, t1, t2, t3)


@helper
def add_rows(table: Floats, words: Ints, weights: Floats, out: Floats) -> None:
    """Add ``Σ_i weights[i] table[words[i]]`` to the start of `out`."""
    width, fours = table.shape[1], len(words) & -4
    for i in range(0, fours, 4):
        r0, a0 = words[index(i)] * width, splat(weights[index(i)])
        r1, a1 = words[index(i + 1)] * width, splat(weights[index(i + 1)])
        r2, a2 = words[index(i + 2)] * width, splat(weights[index(i + 2)])
        r3, a3 = words[index(i + 3)] * width, splat(weights[index(i + 3)])
        for c in range(0, width, LANES):
            first = load(out, c) + a0 * load(table, r0 + c) + a1 * load(table, r1 + c)
            store(out, c, first + a2 * load(table, r2 + c) + a3 * load(table, r3 + c))
    for i in range(fours, len(words)):
        r0, a0 = words[index(i)] * width, splat(weights[index(i)])
        for c in range(0, width, LANES):
            store(out, c, load(out, c) + a0 * load(table, r0 + c))
