"""The E-step of entropy-regularised LDA (Zhu and Xing, 2011, appendix A.4).

With the penalty λ, and ``τ = 1 / (1 - λ)``::

    φ_wk ∝ exp(τ E[log θ_k]) β_kw^τ        γ_k = τ (α_k + Σ_w n_w φ_wk - λ)
"""

from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper, kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, minimum, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned, room_for_words
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, exp, index, log

# Where λ exceeds α_k, an unused topic's γ would be negative. The appendix is silent on this.
SMALLEST_GAMMA = np.float32(1e-6)
# Both factors of φ are at most one, and this floor keeps their product clear of the denormals.
SMALLEST_FACTOR = np.float32(1e-18)

_SHIFT = 4


@helper
def digamma(x: Any) -> Any:
    """Return ψ(x) for positive lanes, by the recurrence and then the asymptotic series."""
    sums = splat(ZERO)
    for _ in range(_SHIFT):
        sums, x = sums - splat(ONE) / x, x + splat(ONE)
    inverse = splat(ONE) / x
    square = inverse * inverse
    series = splat(1 / 12) + square * (splat(-1 / 120) + square * splat(1 / 252))
    return sums + log(x) - splat(0.5) * inverse - square * series


def e_step(
    documents: Documents,
    beta: Floats | Padded,
    alpha: Floats,
    penalty: np.float32,
    gamma: Floats,
    steps: int,
    threshold: float,
) -> Floats:
    """Improve `gamma` in place, and return the document factors of the ``φ`` that gave it.

    `beta` holds the word factors, ``β^τ`` as words by topics, at any scale per word. A document
    stops when its ``γ`` changes by less than `threshold` on average.
    """
    (table, width), tau = Padded.of(beta), ONE / (ONE - penalty)
    own, prior = Padded.of(gamma, SMALLEST_GAMMA), Padded.of((alpha - penalty)[None]).storage[0]
    factors = np.empty_like(own.storage)
    scratch = aligned(2, max(room_for_words(documents[0]), table.shape[1]))
    limits = steps, threshold * width
    improve_gamma(*documents, table, prior, tau, own.storage, *limits, factors, scratch)
    gamma[:] = own.table
    return np.ascontiguousarray(factors[:, :width])


@kernel
def improve_gamma(
    indptr: Ints,
    all_words: Ints,
    weights: Floats,
    beta: Floats,
    prior: Floats,
    tau: np.float32,
    gamma: Floats,
    steps: int,
    least_change: float,
    factors: Floats,
    scratch: Floats,
) -> None:
    """Take `e_step` on padded tables, where `prior` is ``α - λ``."""
    ratio, gain, width = scratch[0], scratch[1], beta.shape[1]
    for d in range(len(gamma)):
        start, own, factor = indptr[d], gamma[d], factors[d]
        words = all_words[start : indptr[d + 1]]
        for _ in range(steps):
            tops, largest, change = splat(ZERO), ZERO, splat(ZERO)
            for k in range(0, width, LANES):
                tops = maximum(tops, load(own, k))
            store(gain, 0, tops)
            for k in range(LANES):
                largest = max(largest, gain[k])
            top = digamma(splat(largest))
            for k in range(0, width, LANES):
                logs = splat(tau) * minimum(digamma(load(own, k)) - top, splat(ZERO))
                store(factor, k, maximum(exp(logs), splat(SMALLEST_FACTOR)))
                store(gain, k, splat(ZERO))
            dot_rows(beta, words, factor, ratio)
            for i in range(len(words)):
                ratio[i] = weights[index(start + i)] / ratio[i]
            add_rows(beta, words, ratio, gain)
            for k in range(0, width, LANES):
                new = splat(tau) * (load(prior, k) + load(factor, k) * load(gain, k))
                new, old = maximum(new, splat(SMALLEST_GAMMA)), load(own, k)
                change += maximum(new - old, old - new)
                store(own, k, new)
            if total(change) < least_change:
                break


def expected_counts(
    documents: Documents, beta: Floats | Padded, factors: Floats
) -> tuple[Floats, float]:
    """Return ``Σ_d n_w φ_wk``, words by topics, and ``Σ n_w log Z_w`` for φ's normalisers Z."""
    (table, width), weights = Padded.of(beta), documents[2]
    sums, normalisers = aligned(*table.shape), np.empty(len(weights) + LANES, np.float32)
    add_factors(*documents, table, Padded.of(factors).storage, normalisers, sums)
    logs = np.log(normalisers[: len(weights)])
    return (sums * table)[:, :width], float(np.einsum("e,e->", weights, logs, dtype=np.float64))


@kernel
def add_factors(
    indptr: Ints,
    all_words: Ints,
    weights: Floats,
    beta: Floats,
    factors: Floats,
    normalisers: Floats,
    sums: Floats,
) -> None:
    """Fill `normalisers`, and add each document's factors, times ``n_w / Z_w``, to its words."""
    width = beta.shape[1]
    for d in range(len(factors)):
        start, stop = indptr[d], indptr[d + 1]
        dot_rows(beta, all_words[start:stop], factors[d], normalisers[start:])
        for entry in range(index(start), index(stop)):
            row, ratio = all_words[entry] * width, splat(weights[entry] / normalisers[entry])
            for k in range(0, width, LANES):
                store(sums, row + k, load(sums, row + k) + ratio * load(factors, d * width + k))
