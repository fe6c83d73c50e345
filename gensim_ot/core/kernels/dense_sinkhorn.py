"""Sinkhorn's sweeps under a dense kernel ``K = exp(-C / γ)``, for two different jobs.

Exact OTLDA has thousands of problems, each between a document's few words and the whole
vocabulary, and needs their costs to many digits. `kernel_times_v` and `add_kernel_times_u` are the
two products of a sweep for all of them at once, in single or double precision.
`otlda.exact_transport` drives them, one *slab* of the kernel at a time. A slab has a row for every
word of the documents, and columns for so few words of the topics that it stays in the cache.

`geometry.word_transport` has one problem that is dense on both sides, and needs only rough
scalings. `column_scalings` solves it in single precision, with one read of the kernel to a sweep.
"""

from __future__ import annotations

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned
from gensim_ot.core.kernels.rows import ZERO, index

# When `column_scalings` stops.
_TOLERANCE = 1e-3  # the share of the total mass that may arrive in the wrong column
_MOST_SWEEPS = 200


@kernel
def kernel_times_v(indptr: Ints, words: Ints, v: Floats, slab: Floats, kv: Floats) -> None:
    """Set each document's row of `kv` to ``K v``. `v` has a value for each entry of `words`."""
    for d in range(len(kv)):
        out = kv[index(d)]
        start = indptr[index(d)]
        stop = indptr[index(d + 1)]
        for column in range(len(out)):
            out[column] = 0
        # Four words at a time, so that each store serves four multiply-adds.
        rest = stop - (stop - start) % 4
        for i in range(start, rest, 4):
            row0 = slab[index(words[index(i)])]
            v0 = v[index(i)]
            row1 = slab[index(words[index(i + 1)])]
            v1 = v[index(i + 1)]
            row2 = slab[index(words[index(i + 2)])]
            v2 = v[index(i + 2)]
            row3 = slab[index(words[index(i + 3)])]
            v3 = v[index(i + 3)]
            for column in range(len(out)):
                out[column] += (
                    v0 * row0[column] + v1 * row1[column] + v2 * row2[column] + v3 * row3[column]
                )
        for i in range(rest, stop):
            row0 = slab[index(words[index(i)])]
            v0 = v[index(i)]
            for column in range(len(out)):
                out[column] += v0 * row0[column]


@kernel
def add_kernel_times_u(indptr: Ints, words: Ints, u: Floats, slab: Floats, ktu: Floats) -> None:
    """Add ``Kᵀu`` to `ktu`, at each entry of `words`. `u` has a row for each document."""
    zero = slab.dtype.type(0)
    for d in range(len(u)):
        scalings = u[index(d)]
        start = indptr[index(d)]
        stop = indptr[index(d + 1)]
        # Four words at a time, so that each load of a scaling serves four multiply-adds.
        rest = stop - (stop - start) % 4
        for i in range(start, rest, 4):
            row0 = slab[index(words[index(i)])]
            row1 = slab[index(words[index(i + 1)])]
            row2 = slab[index(words[index(i + 2)])]
            row3 = slab[index(words[index(i + 3)])]
            sum0 = sum1 = sum2 = sum3 = zero
            for column in range(len(scalings)):
                sum0 += row0[column] * scalings[column]
                sum1 += row1[column] * scalings[column]
                sum2 += row2[column] * scalings[column]
                sum3 += row3[column] * scalings[column]
            ktu[index(i)] += sum0
            ktu[index(i + 1)] += sum1
            ktu[index(i + 2)] += sum2
            ktu[index(i + 3)] += sum3
        for i in range(rest, stop):
            row0 = slab[index(words[index(i)])]
            sum0 = zero
            for column in range(len(scalings)):
                sum0 += row0[column] * scalings[column]
            ktu[index(i)] += sum0


def column_scalings(gibbs: Floats, row_masses: Floats, column_masses: Floats) -> Floats:
    """Solve one transport problem: find the ``u`` for which ``diag(v) K diag(u)`` is its plan.

    `gibbs` is ``K``. The plan's rows must sum to `row_masses`, and its columns to `column_masses`.
    Both are positive, and sum to one.
    """
    table, width = Padded.of(gibbs)
    masses = row_masses.astype(np.float32)
    u, ktv = aligned(2, table.shape[1])
    u[:width] = column_masses
    for _ in range(_MOST_SWEEPS):
        ktv.fill(0)
        send_rows(table, masses, u, ktv)
        arrived = u[:width] * ktv[:width]
        u[:width] = column_masses / ktv[:width]
        if np.abs(arrived - column_masses).sum() < _TOLERANCE:
            break
    return u[:width]


@kernel
def send_rows(gibbs: Floats, masses: Floats, u: Floats, ktv: Floats) -> None:
    """Add ``Kᵀv`` to `ktv`, where ``v = masses / K u``. Each row is fetched from memory once."""
    width = gibbs.shape[1]
    for row in range(len(masses)):
        ku = splat(ZERO)
        for column in range(0, width, LANES):
            ku += load(gibbs, row * width + column) * load(u, column)
        v = splat(masses[index(row)] / total(ku))
        for column in range(0, width, LANES):
            store(ktv, column, load(ktv, column) + v * load(gibbs, row * width + column))
