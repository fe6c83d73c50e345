"""The E-step of entropy-regularised LDA (Zhu and Xing, 2011, appendix A.4).

With the penalty λ, and ``τ = 1 / (1 - λ)``, it alternates the appendix's equations 5 and 6::

    φ_wk ∝ exp(τ E[log θ_k]) β_kw^τ        γ_k = τ (α_k + Σ_w n_w φ_wk - λ)

``φ`` is never stored. It is a *document factor* ``exp(τ E[log θ_k])`` times a *word factor*
``β_kw^τ``, over a normaliser ``Z_w``. Each factor is scaled so that its largest entry is one.
"""

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper, kernel
from gensim_ot.core.kernels.lanes import LANES, Lanes, load, maximum, minimum, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned, room_for_words
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, exp, index, log

# Where λ exceeds α_k, an unused topic's γ would be negative. The appendix is silent on this.
SMALLEST_GAMMA = np.float32(1e-6)
# Both factors of φ are at most one, and this floor keeps their product clear of the denormals.
SMALLEST_FACTOR = np.float32(1e-18)

_DIGAMMA_SHIFT = 4  # from this argument on, the asymptotic series is as exact as float32


@helper
def digamma(x: Lanes) -> Lanes:
    """Return ψ(x) for positive lanes, by ``ψ(x) = ψ(x + 1) - 1 / x`` and the asymptotic series."""
    correction = splat(ZERO)
    for _ in range(_DIGAMMA_SHIFT):
        correction = correction - splat(ONE) / x
        x = x + splat(ONE)
    inverse = splat(ONE) / x
    square = inverse * inverse
    series = splat(1 / 12) + square * (splat(-1 / 120) + square * splat(1 / 252))
    return correction + log(x) - splat(0.5) * inverse - square * series


def e_step(
    documents: Documents,
    word_factors: Floats | Padded,
    alpha: Floats,
    penalty: np.float32,
    gamma: Floats,
    steps: int,
    threshold: float,
) -> Floats:
    """Improve `gamma` in place, and return the document factors of the ``φ`` that gave it.

    `word_factors` is words by topics. A document stops after so many `steps`, or when its ``γ``
    changes by less than `threshold` on average.
    """
    indptr, words, weights = documents
    table, num_topics = Padded.of(word_factors)
    padded_gamma = Padded.of(gamma, SMALLEST_GAMMA)
    document_factors = np.empty_like(padded_gamma.storage)
    improve_gamma(
        indptr=indptr,
        all_words=words,
        weights=weights,
        word_factors=table,
        prior=Padded.of((alpha - penalty)[None]).storage[0],
        tau=ONE / (ONE - penalty),
        all_gamma=padded_gamma.storage,
        steps=steps,
        least_change=threshold * num_topics,
        document_factors=document_factors,
        scratch=aligned(2, max(room_for_words(indptr), table.shape[1])),
    )
    gamma[:] = padded_gamma.table
    return np.ascontiguousarray(document_factors[:, :num_topics])


@kernel
def improve_gamma(
    indptr: Ints,
    all_words: Ints,
    weights: Floats,
    word_factors: Floats,
    prior: Floats,
    tau: np.float32,
    all_gamma: Floats,
    steps: int,
    least_change: float,
    document_factors: Floats,
    scratch: Floats,
) -> None:
    """Take `e_step` on padded tables, where `prior` is ``α - λ``."""
    ratios = scratch[0]  # by word: Z_w, and then n_w / Z_w
    evidence = scratch[1]  # by topic: Σ_w n_w φ_wk, without the document factor
    width = word_factors.shape[1]
    for d in range(len(all_gamma)):
        start = indptr[d]
        gamma = all_gamma[d]
        factors = document_factors[d]
        words = all_words[start : indptr[d + 1]]
        for _ in range(steps):
            # The largest γ sets the scale of the factors.
            largest_by_lane = splat(ZERO)
            for k in range(0, width, LANES):
                largest_by_lane = maximum(largest_by_lane, load(gamma, k))
            store(evidence, 0, largest_by_lane)  # borrowed, to read the lanes one by one
            largest = ZERO
            for k in range(LANES):
                largest = max(largest, evidence[k])
            top = digamma(splat(largest))

            # Equation 5.
            for k in range(0, width, LANES):
                logs = splat(tau) * minimum(digamma(load(gamma, k)) - top, splat(ZERO))
                store(factors, k, maximum(exp(logs), splat(SMALLEST_FACTOR)))
                store(evidence, k, splat(ZERO))
            dot_rows(word_factors, words, factors, ratios)
            for i in range(len(words)):
                ratios[i] = weights[index(start + i)] / ratios[i]

            # Equation 6.
            add_rows(word_factors, words, ratios, evidence)
            change = splat(ZERO)
            for k in range(0, width, LANES):
                new = splat(tau) * (load(prior, k) + load(factors, k) * load(evidence, k))
                new = maximum(new, splat(SMALLEST_GAMMA))
                old = load(gamma, k)
                change += maximum(new - old, old - new)
                store(gamma, k, new)
            if total(change) < least_change:
                break


def expected_counts(
    documents: Documents, word_factors: Floats | Padded, document_factors: Floats
) -> tuple[Floats, float]:
    """Return ``Σ_d n_w φ_wk``, words by topics, and ``Σ_d Σ_w n_w log Z_w``."""
    indptr, words, weights = documents
    table, num_topics = Padded.of(word_factors)
    sums = aligned(len(table), table.shape[1])
    normalisers = np.empty(len(weights) + LANES, np.float32)
    padded_factors = Padded.of(document_factors).storage
    add_factors(indptr, words, weights, table, padded_factors, normalisers, sums)
    counts = (sums * table)[:, :num_topics]
    logs = np.log(normalisers[: len(weights)])
    return counts, float(np.einsum("e,e->", weights, logs, dtype=np.float64))


@kernel
def add_factors(
    indptr: Ints,
    all_words: Ints,
    weights: Floats,
    word_factors: Floats,
    document_factors: Floats,
    normalisers: Floats,
    sums: Floats,
) -> None:
    """Fill `normalisers`, and add each document's factors, times ``n_w / Z_w``, to its words."""
    width = word_factors.shape[1]
    for d in range(len(document_factors)):
        start = indptr[d]
        stop = indptr[d + 1]
        dot_rows(word_factors, all_words[start:stop], document_factors[d], normalisers[start:])
        for entry in range(index(start), index(stop)):
            row = all_words[entry] * width
            ratio = splat(weights[entry] / normalisers[entry])
            for k in range(0, width, LANES):
                so_far = load(sums, row + k)
                store(sums, row + k, so_far + ratio * load(document_factors, d * width + k))
