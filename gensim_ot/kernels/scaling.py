"""Sinkhorn's iteration for one problem with a dense kernel."""

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.lanes import LANES, load, splat, store, total
from gensim_ot.kernels.padding import Padded, aligned
from gensim_ot.kernels.rows import ZERO, index
from gensim_ot.support.arrays import Floats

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
