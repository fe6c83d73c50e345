"""Expectation-maximisation for a document's mixture of fixed topics."""

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, splat, store, total
from gensim_ot.core.kernels.product import Padded, room_for_words
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, index

# Keeps a fading topic out of the denormal range, where arithmetic is many times slower.
_SMALLEST_SHARE = np.float32(1e-12)


def mixtures(
    documents: Documents,
    affinity: Floats | Padded,
    steps: Ints,
    word_weights: Floats | None = None,
    word_offsets: Floats | None = None,
) -> Floats:
    """Return each document's topic shares after its number of EM steps from equal shares.

    ``affinity[w, k]`` is positive, and proportional to the chance of word `w` in topic `k`. The
    first half of the steps multiply each word's count by its weight. The others take each word's
    offset off its affinities.
    """
    indptr, words, counts = documents
    table, width = Padded.of(affinity)
    early = counts if word_weights is None else counts * word_weights.take(words)
    offsets = np.zeros_like(counts) if word_offsets is None else word_offsets.take(words)
    shares = np.full((len(steps), table.shape[1]), 1 / width, np.float32)
    scratch = np.zeros((5, max(room_for_words(indptr), table.shape[1])), np.float32)
    em_steps(indptr, words, early, counts, offsets, table, steps, shares, scratch)
    return np.ascontiguousarray(shares[:, :width])


@kernel
def em_steps(
    indptr: Ints,
    all_words: Ints,
    early: Floats,
    late: Floats,
    all_offsets: Floats,
    affinity: Floats,
    steps: Ints,
    shares: Floats,
    scratch: Floats,
) -> None:
    """Improve `shares` in place, with the `early` counts and then the `late` ones and offsets."""
    # By word of the present document:
    counts = scratch[0]
    offsets = scratch[1]
    chances = scratch[2]
    ratios = scratch[3]
    gains = scratch[4]  # by topic
    width = affinity.shape[1]
    for d in range(len(steps)):
        start = indptr[index(d)]
        words = all_words[start : indptr[index(d + 1)]]
        size = len(words)
        theta = shares[index(d)]
        num_steps = steps[index(d)]
        for step in range(num_steps if size else 0):
            if step == 0 or step == (num_steps + 1) // 2:
                given = late if step else early
                for i in range(size):
                    counts[index(i)] = given[index(start + i)]
                    offsets[index(i)] = all_offsets[index(start + i)] if step else ZERO
                # The lanes beyond the last word add nothing.
                store(counts, size, splat(ZERO))
                store(offsets, size, splat(ZERO))
                store(chances, size, splat(ONE))

            # Each word's count over its chance under θ.
            dot_rows(affinity, words, theta, chances)
            offset_terms = splat(ZERO)
            for i in range(0, size, LANES):
                ratio = load(counts, i) / (load(chances, i) - load(offsets, i))
                offset_terms -= ratio * load(offsets, i)
                store(ratios, i, ratio)

            # θ_k ∝ θ_k Σ_w ratio_w (affinity[w, k] - offset_w)
            offset_sum = splat(total(offset_terms))
            for k in range(0, width, LANES):
                store(gains, k, offset_sum)
            add_rows(affinity, words, ratios, gains)
            sums = splat(ZERO)
            for k in range(0, width, LANES):
                moved = maximum(load(theta, k) * load(gains, k), splat(ZERO))
                store(gains, k, moved)
                sums += moved
            scale = splat(ONE / total(sums))
            for k in range(0, width, LANES):
                store(theta, k, maximum(load(gains, k) * scale, splat(_SMALLEST_SHARE)))
