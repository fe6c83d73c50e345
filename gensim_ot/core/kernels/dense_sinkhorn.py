"""The two products of a Sinkhorn sweep under a dense kernel, for many documents at once.

A *slab* holds the kernel from every word of the documents (rows) to a few words of the topics
(columns), so that it stays in the cache. Both functions take single or double precision.

Sinkhorn's iteration for one problem with a dense kernel.
"""

from __future__ import annotations

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned
from gensim_ot.core.kernels.rows import ZERO, index


@kernel
def kernel_times_v(indptr: Ints, words: Ints, v: Floats, slab: Floats, kv: Floats) -> None:
    """Set each document's row of `kv` to ``K v``."""
    for d in range(len(kv)):
        out, first, stop = kv[index(d)], indptr[index(d)], indptr[index(d + 1)]
        for c in range(len(out)):
            out[c] = 0
        # Four words at a time, so that each store serves four multiply-adds.
        rest = stop - (stop - first) % 4
        for i in range(first, rest, 4):
            k0, v0 = slab[index(words[index(i)])], v[index(i)]
            k1, v1 = slab[index(words[index(i + 1)])], v[index(i + 1)]
            k2, v2 = slab[index(words[index(i + 2)])], v[index(i + 2)]
            k3, v3 = slab[index(words[index(i + 3)])], v[index(i + 3)]
            for c in range(len(out)):
                out[c] += v0 * k0[c] + v1 * k1[c] + v2 * k2[c] + v3 * k3[c]
        for i in range(rest, stop):
            k0, v0 = slab[index(words[index(i)])], v[index(i)]
            for c in range(len(out)):
                out[c] += v0 * k0[c]


@kernel
def add_kernel_times_u(indptr: Ints, words: Ints, u: Floats, slab: Floats, ktu: Floats) -> None:
    """Add ``Kᵀu`` to `ktu`, at each word of each document."""
    zero = slab.dtype.type(0)
    for d in range(len(u)):
        own, first, stop = u[index(d)], indptr[index(d)], indptr[index(d + 1)]
        rest = stop - (stop - first) % 4
        for i in range(first, rest, 4):
            k0, k1 = slab[index(words[index(i)])], slab[index(words[index(i + 1)])]
            k2, k3 = slab[index(words[index(i + 2)])], slab[index(words[index(i + 3)])]
            t0 = t1 = t2 = t3 = zero
            for c in range(len(own)):
                t0 += k0[c] * own[c]
                t1 += k1[c] * own[c]
                t2 += k2[c] * own[c]
                t3 += k3[c] * own[c]
            ktu[index(i)] += t0
            ktu[index(i + 1)] += t1
            ktu[index(i + 2)] += t2
            ktu[index(i + 3)] += t3
        for i in range(rest, stop):
            k0, t0 = slab[index(words[index(i)])], zero
            for c in range(len(own)):
                t0 += k0[c] * own[c]
            ktu[index(i)] += t0


_TOLERANCE = 1e-3  # of the total mass, that may arrive in the wrong column
_MOST_SWEEPS = 200


def column_scalings(gibbs: Floats, row_masses: Floats, column_masses: Floats) -> Floats:
    """Return the ``u`` for which the plan ``diag(v) K diag(u)`` has both marginals.

    `gibbs` is ``K = exp(-C / γ)``. Each marginal is positive, and sums to one.
    """
    table, width = Padded.of(gibbs)
    scalings, arrivals = aligned(2, table.shape[1])
    scalings[:width] = column_masses
    for _ in range(_MOST_SWEEPS):
        arrivals.fill(0)
        send_rows(table, row_masses.astype(np.float32), scalings, arrivals)
        error = np.abs(scalings[:width] * arrivals[:width] - column_masses).sum()
        scalings[:width] = column_masses / arrivals[:width]
        if error < _TOLERANCE:
            break
    return scalings[:width]


@kernel
def send_rows(gibbs: Floats, masses: Floats, scalings: Floats, arrivals: Floats) -> None:
    """Add ``Kᵀ v`` to `arrivals`, where ``v = masses / K u``. Each row is read once."""
    width = gibbs.shape[1]
    for row in range(len(masses)):
        reach = splat(ZERO)
        for c in range(0, width, LANES):
            reach += load(gibbs, row * width + c) * load(scalings, c)
        v = splat(masses[index(row)] / total(reach))
        for c in range(0, width, LANES):
            store(arrivals, c, load(arrivals, c) + v * load(gibbs, row * width + c))
