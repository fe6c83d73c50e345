"""Gives each word of a document its topics, by its own odds and by those of the other words.

    φ_wk ∝ odds[w, k] · Σ_{v ≠ w} evidence_v odds[v, k]

A word is no evidence for itself, so it cannot hold on to a topic that its company denies. There is
no inner iteration: fitting a mixture to each document lets topics memorise documents.
"""

from typing import NamedTuple

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.lanes import LANES, load, maximum, splat, store, total, where_less
from gensim_ot.kernels.padding import Padded, aligned
from gensim_ot.kernels.rows import ZERO, index, prefetch_row
from gensim_ot.support.arrays import Floats, Ints

# Every topic's evidence, as a share of the word's own. It decides for a word that stands alone.
LEAST_EVIDENCE = np.float32(1e-4)
_AHEAD = index(6)


class Entries(NamedTuple):
    """Of documents by words, in any order."""

    documents: Ints  # int32
    words: Ints  # int32
    weights: Floats


def add_counts(
    entries: Entries, odds: Padded, information: Floats, contexts: Padded, counts: Floats
) -> None:
    """Add ``n_w φ_wk`` to `counts`, which is padded as `odds` is.

    An entry's evidence is its weight times its word's information. `contexts` has each document's
    sum, over all of its words.
    """
    tables, nothing = (odds.storage, information, contexts.storage), np.empty(0, np.int64)
    share_words(*entries, *tables, aligned(counts.shape[1]), counts, nothing)


def likeliest_topics(entries: Entries, odds: Padded, information: Floats, contexts: Padded) -> Ints:
    """Return each entry's topic of the largest ``φ``."""
    topics, phi = np.empty(len(entries.words), np.int64), aligned(odds.storage.shape[1] + LANES)
    share_words(*entries, odds.storage, information, contexts.storage, phi, aligned(0, 0), topics)
    return topics


@kernel
def share_words(
    documents: Ints,
    words: Ints,
    weights: Floats,
    odds: Floats,
    information: Floats,
    contexts: Floats,
    phi: Floats,
    counts: Floats,
    likeliest: Ints,
) -> None:
    """Add to `counts`, or fill `likeliest` if that has room."""
    width = odds.shape[1]
    for entry in range(index(len(words))):
        row, context, sums = words[entry] * width, documents[entry] * width, splat(ZERO)
        later = min(entry + _AHEAD, index(len(words) - 1))
        prefetch_row(contexts, documents[later])
        prefetch_row(odds, words[later])
        evidence = weights[entry] * information[index(words[entry])]
        weight, least = splat(evidence), splat(evidence * LEAST_EVIDENCE)
        for k in range(0, width, LANES):
            own = load(odds, row + k)
            joint = own * maximum(load(contexts, context + k) - weight * own, least)
            store(phi, k, joint)
            sums += joint
        if len(likeliest):
            largest = places = splat(ZERO)
            for k in range(0, width, LANES):
                places = where_less(largest, load(phi, k), splat(np.float32(k)), places)
                largest = maximum(largest, load(phi, k))
            store(phi, 0, largest)
            store(phi, LANES, places)
            best = index(0)
            for lane in range(index(1), index(LANES)):
                best = lane if phi[lane] > phi[best] else best
            likeliest[entry] = phi[best + index(LANES)] + best
            continue
        scale = splat(weights[entry] / total(sums))
        for k in range(0, width, LANES):
            store(counts, row + k, load(counts, row + k) + scale * load(phi, k))
