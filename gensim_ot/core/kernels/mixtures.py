"""Two rules that share a document's words out among fixed topics.

`mixtures` *reads* a document: it finds the topics' shares by expectation-maximisation (EM).

`WordTopics` is for *training* on documents that mix themes. Fitting a mixture to each document
would let topics memorise documents, so it has no inner iteration. Each word gets its topics from
its own odds, and from those of the document's other words:

    φ_wk ∝ odds[w, k] · Σ_{v ≠ w} evidence_v odds[v, k]

The sum is the word's *context*. A word is no evidence for itself, so it cannot hold on to a topic
that the rest of its document denies.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, splat, store, total, where_less
from gensim_ot.core.kernels.product import Padded, aligned, product, room_for_words, whole
from gensim_ot.core.kernels.rows import (
    ONE,
    ZERO,
    Documents,
    add_rows,
    dot_rows,
    index,
    prefetch_row,
)
from gensim_ot.core.workers import Workers, tiles

# Keeps a fading topic out of the denormal range, where arithmetic is many times slower.
_SMALLEST_SHARE = np.float32(1e-12)
# Every topic's evidence, as a share of the word's own. It decides for a word that stands alone.
LEAST_EVIDENCE = np.float32(1e-4)
_AHEAD = index(6)  # entries, whose rows are fetched into the cache
_TILE_CELLS = 2**16
_RUN_ENTRIES = 2**15
_ONE_THREAD = Workers()


# Reading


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


# Training


class Entries(NamedTuple):
    """The entries of documents by words, in any order."""

    documents: Ints  # int32
    words: Ints  # int32
    weights: Floats

    @classmethod
    def of(cls, block: Block) -> Entries:
        """List a block's entries."""
        return cls(block.rows.astype(np.int32), block.words, block.weights)


class ByWord(NamedTuple):
    """Documents that are gone through many times, with their entries sorted by word."""

    block: Block
    runs: list[Entries]  # no word is in two of them

    @classmethod
    def of(cls, block: Block) -> ByWord:
        """Sort the entries, and cut them into runs."""
        matrix = block.to_csr().tocsc()
        documents = matrix.indices.astype(np.int32, copy=False)
        words = np.arange(block.num_words, dtype=np.int32).repeat(np.diff(matrix.indptr))
        cuts = matrix.indptr[np.unique(words[_RUN_ENTRIES::_RUN_ENTRIES])]
        spans = (slice(start, stop) for start, stop in pairwise([0, *cuts, len(words)]))
        runs = [Entries(documents[span], words[span], matrix.data[span]) for span in spans]
        return cls(block, runs)


@dataclass(frozen=True, eq=False)
class WordTopics:
    """What each word says about the topics. An entry's evidence is its weight times information."""

    odds: Padded  # words by topics; each row sums to one
    information: Floats  # by word: that row's KL divergence from even odds

    @classmethod
    def of(cls, probabilities: Floats, workers: Workers = _ONE_THREAD) -> WordTopics:
        """Take positive probabilities, as words by topics."""
        num_words, num_topics = probabilities.shape
        storage = aligned(num_words, whole(num_topics))
        information = np.empty(num_words, np.float32)

        def fill(tile: slice) -> None:
            odds = shares(probabilities[tile].astype(np.float32, copy=False))
            storage[tile, :num_topics] = odds
            information[tile] = np.einsum("wk,wk->w", odds, np.log(odds * num_topics))

        workers.each(fill, tiles(num_words, _TILE_CELLS // num_topics + 1))
        return cls(Padded(storage, num_topics), np.maximum(information, 1e-6))

    def counts(self, block: Block) -> Floats:
        """Return words by topics: the weight of each word that each topic takes, ``Σ n φ``."""
        counts = aligned(*self.odds.storage.shape)
        self._add_counts(self._contexts(block), counts, Entries.of(block))
        return counts[:, : self.odds.width]

    def counts_by_word(self, sample: ByWord, workers: Workers) -> Floats:
        """Do as `counts` does, on threads. Each has words of its own, so they share one table."""
        counts = aligned(*self.odds.storage.shape)
        contexts = aligned(len(sample.block), counts.shape[1])

        def fill(span: slice) -> None:
            contexts[span] = self._contexts(sample.block.view(span.start, span.stop))

        workers.each(fill, sample.block.spans)
        workers.each(partial(self._add_counts, contexts, counts), sample.runs)
        return counts[:, : self.odds.width]

    def likeliest(self, block: Block) -> Ints:
        """Return each entry's topic of the largest ``φ``."""
        topics = np.empty(len(block.words), np.int64)
        self._share(Entries.of(block), self._contexts(block), counts=aligned(0, 0), topics=topics)
        return topics

    def presence(self, block: Block) -> Floats:
        """Return documents by topics: from one for the most evidence to zero for the least."""
        evidence = self._contexts(block)[:, : self.odds.width]
        evidence -= evidence.min(axis=1, keepdims=True)
        return evidence / evidence.max(axis=1, keepdims=True).clip(1e-30)

    def _contexts(self, block: Block) -> Floats:
        """Return documents by padded topics: the sum in ``φ``, over all of a document's words."""
        evidence = block.weights * self.information.take(block.words)
        return product((block.indptr, block.words, evidence), self.odds.storage)

    def _add_counts(self, contexts: Floats, counts: Floats, entries: Entries) -> None:
        self._share(entries, contexts, counts=counts, topics=np.empty(0, np.int64))

    def _share(self, entries: Entries, contexts: Floats, counts: Floats, topics: Ints) -> None:
        documents, words, weights = entries
        odds = self.odds.storage
        phi = aligned(odds.shape[1] + LANES)
        share_words(
            documents, words, weights, odds, self.information, contexts, phi, counts, topics
        )


def pseudo_count(num_topics: int) -> np.float32:
    """Return each word's count in each topic a priori, so that a rare word belongs to none."""
    return np.float32(num_topics**-0.5)


def cut(block: Block, topics: Ints) -> tuple[Block, Ints]:
    """Make a part of each document's entries of one topic, and also return each part's topic.

    A part has its document's position.
    """
    rows = block.rows
    keys = rows * (topics.max(initial=0) + 1) + topics
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    parts = Block(
        indptr=np.append(starts, len(order)),
        words=block.words[order],
        weights=block.weights[order],
        num_words=block.num_words,
        positions=block.positions[rows[starts]],
    )
    return parts, topics[order[starts]]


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
    """Work out each entry's ``φ``. Fill `likeliest` if that has room, and else add to `counts`."""
    width = odds.shape[1]
    for entry in range(index(len(words))):
        later = min(entry + _AHEAD, index(len(words) - 1))
        prefetch_row(contexts, documents[later])
        prefetch_row(odds, words[later])

        row = words[entry] * width
        context_row = documents[entry] * width
        evidence = weights[entry] * information[index(words[entry])]
        least = splat(evidence * LEAST_EVIDENCE)
        sums = splat(ZERO)
        for k in range(0, width, LANES):
            word_odds = load(odds, row + k)
            context = load(contexts, context_row + k) - splat(evidence) * word_odds
            joint = word_odds * maximum(context, least)
            store(phi, k, joint)
            sums += joint

        if len(likeliest):
            # The largest of each lane, and then the largest of those.
            largest = splat(ZERO)
            places = splat(ZERO)
            for k in range(0, width, LANES):
                places = where_less(largest, load(phi, k), splat(np.float32(k)), places)
                largest = maximum(largest, load(phi, k))
            store(phi, 0, largest)
            store(phi, LANES, places)
            best = index(0)
            for lane in range(index(1), index(LANES)):
                best = lane if phi[lane] > phi[best] else best
            likeliest[entry] = phi[best + index(LANES)] + best
        else:
            scale = splat(weights[entry] / total(sums))
            for k in range(0, width, LANES):
                store(counts, row + k, load(counts, row + k) + scale * load(phi, k))
