"""STC's topic step."""

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.support.arrays import Floats

_MOST_STEPS = 200


@kernel
def poisson_topics(claimed: Floats, spent: Floats) -> Floats:
    """Minimise ``Σ_n spent_n β_n - claimed_n log β_n`` over the simplex, row by row.

    All of `claimed` is positive. The answer is ``claimed / (spent + ν)``, for the ν at which it
    sums to one.
    """
    topics = np.empty(claimed.shape, np.float64)
    for k in range(len(claimed)):
        a, b, topic = claimed[k], spent[k], topics[k]
        lowest, shift = np.inf, 0.0  # ν is shift - lowest, so that no pole is lost to rounding
        for n in range(len(b)):
            lowest = min(lowest, b[n])
        for n in range(len(b)):
            shift = max(shift, a[n] - (b[n] - lowest))
        # The sum is at least one, and its reciprocal is concave: Newton's steps rise to the root.
        for _ in range(_MOST_STEPS):
            total, slope = 0.0, 0.0
            for n in range(len(b)):
                inverse = 1 / max(b[n] - lowest + shift, a[n])
                topic[n] = a[n] * inverse
                total += topic[n]
                slope += topic[n] * inverse
            if total < 1 + 1e-9:
                break
            shift += total * (total - 1) / slope
    return topics
