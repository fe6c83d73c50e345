"""Shares the words of documents that mix themes out among topics, and cuts them into parts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.kernels.context import Entries, add_counts, likeliest_topics
from gensim_ot.kernels.padding import Padded, aligned, whole
from gensim_ot.kernels.product import product
from gensim_ot.support.arrays import Floats, Ints, shares
from gensim_ot.support.workers import Workers, tiles

_ALONE, _TILE_CELLS, _RUN_ENTRIES = Workers(), 2**16, 2**15


@dataclass(frozen=True, eq=False)
class WordTopics:
    """What each word says about topics. `gensim_ot.kernels.context` has the rule that it serves."""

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
