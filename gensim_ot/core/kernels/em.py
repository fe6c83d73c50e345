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
    (indptr, words, counts), (table, width) = documents, Padded.of(affinity)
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
    counts, offsets, chances, ratios, gains = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
    )
    width = affinity.shape[1]
    for d in range(len(steps)):
        start, count = indptr[index(d)], steps[index(d)]
        words, theta = all_words[start : indptr[index(d + 1)]], shares[index(d)]
        size = len(words)
        for step in range(count if size else 0):
            if step == 0 or step == (count + 1) // 2:
                given = late if step else early
                for i in range(size):
                    counts[index(i)] = given[index(start + i)]
                    offsets[index(i)] = all_offsets[index(start + i)] if step else ZERO
                store(counts, size, splat(ZERO))
                store(offsets, size, splat(ZERO))
                store(chances, size, splat(ONE))
            dot_rows(affinity, words, theta, chances)
            taken = splat(ZERO)
            for i in range(0, size, LANES):
                ratio = load(counts, i) / (load(chances, i) - load(offsets, i))
                taken -= ratio * load(offsets, i)
                store(ratios, i, ratio)
            taken, sums = splat(total(taken)), splat(ZERO)
            for k in range(0, width, LANES):
                store(gains, k, taken)
            add_rows(affinity, words, ratios, gains)
            for k in range(0, width, LANES):
                moved = maximum(load(theta, k) * load(gains, k), splat(ZERO))
                store(gains, k, moved)
                sums += moved
            scale = splat(ONE / total(sums))
            for k in range(0, width, LANES):
                store(theta, k, maximum(load(gains, k) * scale, splat(_SMALLEST_SHARE)))
