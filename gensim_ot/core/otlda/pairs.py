"""Pairs of a document and a topic, each with the scalings of its transport problem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block, concatenate

_BATCH_ENTRIES = 2**19  # of the pairs that are solved at once, which bounds the working memory


@dataclass(frozen=True, eq=False)
class TransportPairs:
    """Transport problems, each between a document that has words and a topic.

    The block has a row for each pair, so a document is there once for each of its topics. Unlike
    other blocks' weights, its masses are float64.
    """

    block: Block
    topics: Ints  # by pair
    log_v: Floats  # by entry: the logarithm of Sinkhorn's scaling on the document's side

    @classmethod
    def of(cls, documents: Block, topics: Ints, smoothed: Floats) -> TransportPairs:
        """Pair each document with a topic, with the scalings of half a sweep from ``u = β``.

        `smoothed` is ``Kᵀβ``, words by topics.
        """
        masses = documents.weights / documents.lengths[documents.rows]
        log_v = np.log(masses / smoothed[documents.words, topics[documents.rows]])
        block = replace(documents, weights=masses, positions=np.arange(len(documents)), metadata={})
        return cls(block, topics, log_v)

    @classmethod
    def joined(cls, parts: Sequence[TransportPairs]) -> TransportPairs:
        """Put some pairs after others."""
        return cls(
            block=concatenate([part.block for part in parts]),
            topics=np.concatenate([part.topics for part in parts]),
            log_v=np.concatenate([part.log_v for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.topics)

    @property
    def documents(self) -> Ints:
        """Each pair's document, as its row among those that `of` was given."""
        return self.block.positions

    @property
    def masses(self) -> Floats:
        """The documents' ``d``, by entry. Each pair's sum to one."""
        return self.block.weights

    def sums(self, by_entry: Floats) -> Floats:
        """Add up values within each pair."""
        return self.block.sum_by_document(by_entry)

    def spread(self, by_pair: Floats) -> Floats:
        """Give each entry the value of its pair."""
        return by_pair.repeat(self.block.sizes)

    def entries_of(self, pairs: Ints) -> Ints:
        """Return the places of some pairs' entries."""
        sizes = self.block.sizes[pairs]
        shifts = self.block.indptr[pairs] - (sizes.cumsum() - sizes)
        return np.arange(sizes.sum()) + shifts.repeat(sizes)

    def take(self, pairs: Ints) -> TransportPairs:
        """Copy some of the pairs, in any order."""
        return TransportPairs(
            self.block.take(pairs), self.topics[pairs], self.log_v[self.entries_of(pairs)]
        )

    def with_scalings(self, log_v: Floats) -> TransportPairs:
        """Return the same pairs with other scalings."""
        return TransportPairs(self.block, self.topics, log_v)

    def rescaled(self) -> TransportPairs:
        """Make each pair's largest ``v`` one. Its scale is free, and would otherwise drift."""
        largest = np.maximum.reduceat(self.log_v, self.block.indptr[:-1])
        return self.with_scalings(self.log_v - self.spread(largest))

    def batches(self, groups: Ints) -> Iterator[Ints]:
        """Yield runs of pairs of a bounded size. `groups` rises, and no group is divided."""
        group_entries = np.bincount(groups, self.block.sizes)
        entries_before = group_entries.cumsum() - group_entries
        batch_of_pair = (entries_before // _BATCH_ENTRIES)[groups]
        for batch in np.unique(batch_of_pair):
            yield np.flatnonzero(batch_of_pair == batch)
