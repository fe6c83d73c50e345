"""Gives each word of a document its topics, by its own odds and by those of the other words.

    φ_wk ∝ odds[w, k] · Σ_{v ≠ w} evidence_v odds[v, k]

A word is no evidence for itself, so it cannot hold on to a topic that its company denies. There is
no inner iteration: fitting a mixture to each document lets topics memorise documents.
"""

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.lanes import LANES, load, maximum, splat, store, total
from gensim_ot.kernels.padding import Padded, aligned
from gensim_ot.kernels.rows import ZERO, Documents, add_rows, index
from gensim_ot.support.arrays import Floats, Ints

# Every topic's evidence, as a share of the word's own. It decides for a word that stands alone.
LEAST_EVIDENCE = np.float32(1e-4)


def expected_counts(documents: Documents, evidence: Floats, odds: Padded) -> Floats:
    """Return ``Σ_d n_w φ_wk``, words by topics. `evidence` has a positive value per entry."""
    counts, scratch = aligned(*odds.storage.shape), aligned(2, odds.storage.shape[1])
    share_words(*documents, evidence, odds.storage, scratch, counts, np.empty(0, np.int64))
    return counts[:, : odds.width]


def likeliest_topics(documents: Documents, evidence: Floats, odds: Padded) -> Ints:
    """Return each entry's topic of the largest ``φ``."""
    topics, scratch = np.empty(len(evidence), np.int64), aligned(2, odds.storage.shape[1])
    share_words(*documents, evidence, odds.storage, scratch, aligned(0, 0), topics)
    return topics


@kernel
def share_words(
    indptr: Ints,
    words: Ints,
    weights: Floats,
    evidence: Floats,
    odds: Floats,
    scratch: Floats,
    counts: Floats,
    likeliest: Ints,
) -> None:
    """Add to `counts`, or fill `likeliest` if that has room."""
    context, phi, width = scratch[0], scratch[1], odds.shape[1]
    for d in range(len(indptr) - 1):
        start, stop = indptr[d], indptr[d + 1]
        for k in range(0, width, LANES):
            store(context, k, splat(ZERO))
        add_rows(odds, words[start:stop], evidence[start:stop], context)
        for entry in range(index(start), index(stop)):
            row, sums = words[entry] * width, splat(ZERO)
            weight, least = splat(evidence[entry]), splat(evidence[entry] * LEAST_EVIDENCE)
            for k in range(0, width, LANES):
                own = load(odds, row + k)
                joint = own * maximum(load(context, k) - weight * own, least)
                store(phi, k, joint)
                sums += joint
            if len(likeliest):
                best, largest = 0, ZERO
                for k in range(width):
                    if phi[index(k)] > largest:
                        best, largest = k, phi[index(k)]
                likeliest[entry] = best
                continue
            scale = splat(weights[entry] / total(sums))
            for k in range(0, width, LANES):
                store(counts, row + k, load(counts, row + k) + scale * load(phi, k))
