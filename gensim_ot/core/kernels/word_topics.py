"""Gives each word of a document its topics, by its own odds and by those of the other words.

    φ_wk ∝ odds[w, k] · Σ_{v ≠ w} evidence_v odds[v, k]

A word is no evidence for itself, so it cannot hold on to a topic that its company denies. There is
no inner iteration: fitting a mixture to each document lets topics memorise documents.

Shares the words of documents that mix themes out among topics, and cuts them into parts.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, splat, store, total, where_less
from gensim_ot.core.kernels.product import Padded, aligned, product, whole
from gensim_ot.core.kernels.rows import ZERO, index, prefetch_row
from gensim_ot.core.workers import Workers, tiles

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


_ALONE, _TILE_CELLS, _RUN_ENTRIES = Workers(), 2**16, 2**15


@dataclass(frozen=True, eq=False)
class WordTopics:
    """What each word says about topics."""

    odds: Padded  # words by topics; each row sums to one
    information: Floats  # by word: how far that row is from even, which weighs its evidence

    @classmethod
    def of(cls, probabilities: Floats, workers: Workers = _ALONE) -> WordTopics:
        """Take positive probabilities, as words by topics."""
        words, count = probabilities.shape
        storage, information = aligned(words, whole(count)), np.empty(words, np.float32)

        def fill(tile: slice) -> None:
            storage[tile, :count] = odds = shares(
                probabilities[tile].astype(np.float32, copy=False)
            )
            information[tile] = np.einsum("wk,wk->w", odds, np.log(odds * count))

        workers.each(fill, tiles(words, _TILE_CELLS // count + 1))
        return cls(Padded(storage, count), np.maximum(information, 1e-6))

    def counts(self, block: Block) -> Floats:
        """Return words by topics: the weight of each word that each topic takes."""
        counts, contexts = aligned(*self.odds.storage.shape), self._contexts(block)
        add_counts(_entries(block), self.odds, self.information, contexts, counts)
        return counts[:, : self.odds.width]

    def counts_by_word(self, sample: ByWord, workers: Workers) -> Floats:
        """Do as `counts` does. Each task has words of its own, so there is nothing to add up."""
        counts = aligned(*self.odds.storage.shape)
        contexts = aligned(len(sample.block), counts.shape[1])

        def fill(span: slice) -> None:
            contexts[span] = self._contexts(sample.block.view(span.start, span.stop)).storage

        workers.each(fill, sample.block.spans)
        tables = self.odds, self.information, Padded(contexts, self.odds.width), counts
        workers.each(lambda entries: add_counts(entries, *tables), sample.runs)
        return counts[:, : self.odds.width]

    def likeliest(self, block: Block) -> Ints:
        """Return the topic of each entry."""
        return likeliest_topics(_entries(block), self.odds, self.information, self._contexts(block))

    def presence(self, block: Block) -> Floats:
        """Return documents by topics: from one for the most evidence to zero for the least."""
        evidence = self._contexts(block).table
        evidence -= evidence.min(axis=1, keepdims=True)
        return evidence / evidence.max(axis=1, keepdims=True).clip(1e-30)

    def _contexts(self, block: Block) -> Padded:
        evidence = block.weights * self.information.take(block.words)
        return Padded(product((*block.arrays[:2], evidence), self.odds.storage), self.odds.width)


class ByWord(NamedTuple):
    """Documents that are gone through many times, and their entries in runs of whole words."""

    block: Block
    runs: list[Entries]

    @classmethod
    def of(cls, block: Block) -> ByWord:
        """Sort the entries."""
        matrix = block.to_csr().tocsc()
        words = np.arange(block.num_words, dtype=np.int32).repeat(np.diff(matrix.indptr))
        cuts = matrix.indptr[np.unique(words[_RUN_ENTRIES::_RUN_ENTRIES])]
        columns = matrix.indices.astype(np.int32, copy=False), words, matrix.data
        return cls(block, list(map(Entries, *(np.split(column, cuts) for column in columns))))


def _entries(block: Block) -> Entries:
    return Entries(block.rows.astype(np.int32), block.words, block.weights)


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
    arrays = np.append(starts, len(order)), block.words[order], block.weights[order]
    return Block(*arrays, block.num_words, block.positions[rows[starts]]), topics[order[starts]]
