"""Pairs of a document and a topic, each with the scalings of its transport problem."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block

_BATCH_ENTRIES = 2**19


@dataclass(frozen=True, eq=False)
class Pairs:
    """Compressed sparse rows, in which each pair has its document's words. None is empty."""

    documents: Ints
    topics: Ints
    sizes: Ints
    words: Ints
    masses: Floats  # by entry; each pair's sum to one
    log_v: Floats  # by entry: the logarithm of Sinkhorn's scaling on the document's side

    @classmethod
    def of(cls, block: Block, topics: Ints, smoothed: Floats) -> Pairs:
        """Pair each document with a topic, with the scalings of half a sweep from ``u = β``."""
        masses = block.weights / block.lengths[block.rows]
        log_v = np.log(masses / smoothed[block.words, topics[block.rows]])
        return cls(np.arange(len(block)), topics, block.sizes, block.words, masses, log_v)

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Pairs:
        """Put some pairs after others."""
        return cls(*map(np.concatenate, zip(*(part._arrays for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def indptr(self) -> Ints:
        """Where each pair's entries start, and then where the last one's end."""
        return np.append(0, self.sizes.cumsum())

    def sums(self, by_entry: Floats) -> Floats:
        """Add up within each pair."""
        return np.add.reduceat(by_entry, self.indptr[:-1])

    def entries_of(self, pairs: Ints) -> Ints:
        """Return the places of some pairs' entries."""
        sizes = self.sizes[pairs]
        return (self.indptr[pairs] - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())

    def take(self, pairs: Ints) -> Pairs:
        """Copy some of the pairs, in any order."""
        entries = self.entries_of(pairs)
        by_pair = self.documents[pairs], self.topics[pairs], self.sizes[pairs]
        return Pairs(*by_pair, self.words[entries], self.masses[entries], self.log_v[entries])

    def with_scalings(self, log_v: Floats) -> Pairs:
        """Return the same pairs with other scalings."""
        return replace(self, log_v=log_v)

    def batches(self, groups: Ints) -> Iterator[Ints]:
        """Yield runs of pairs of a bounded size. `groups` rises, and no group is divided."""
        entries = np.bincount(groups, self.sizes)
        batch_of = ((entries.cumsum() - entries) // _BATCH_ENTRIES)[groups]
        return (np.flatnonzero(batch_of == batch) for batch in np.unique(batch_of))

    @property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return self.documents, self.topics, self.sizes, self.words, self.masses, self.log_v
