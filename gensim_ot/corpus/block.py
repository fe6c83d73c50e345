"""The one form in which documents reach the solvers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ot.support.arrays import Floats, Ints, Mask

_BLOCKS_WANTED = 16
_SMALLEST_BLOCK, _LARGEST_BLOCK = 2**12, 2**18


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive documents as compressed sparse rows.

    Within a document no word repeats. Every word is below `num_words`, and every weight is
    positive and finite. The kernels rely on this.
    """

    offsets: Ints  # int64: document d owns the entries offsets[d]:offsets[d + 1]
    words: Ints  # int32
    weights: Floats  # float32
    num_words: int
    first: int = 0  # the first document's position in its corpus

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats]:
        """The block as a kernel takes it."""
        return self.offsets, self.words, self.weights

    @property
    def sizes(self) -> Ints:
        """Each document's number of distinct words."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """Each entry's document."""
        return np.arange(len(self), dtype=np.int64).repeat(self.sizes)

    @property
    def lengths(self) -> Floats:
        """Each document's total weight."""
        return self.sum_by_document(self.weights)

    def sum_by_document(self, values: Floats) -> Floats:
        """Add up one value per entry within each document, in float64."""
        return np.bincount(self.owners, values, len(self)).astype(np.float64, copy=False)

    def to_csr(self) -> sparse.csr_matrix:
        """View the block as a documents-by-words matrix."""
        shape = len(self), self.num_words
        return sparse.csr_matrix((self.weights, self.words, self.offsets), shape=shape)

    def reweighted(self, weights: Floats) -> Block:
        """Return the same words with other weights."""
        weights = weights.astype(np.float32, copy=False)
        return Block(self.offsets, self.words, weights, self.num_words, self.first)

    def where(self, keep: Mask) -> Block:
        """Keep some entries, and every document."""
        offsets = np.concatenate(([0], np.cumsum(keep, dtype=np.int64)))[self.offsets]
        return replace(self, offsets=offsets, words=self.words[keep], weights=self.weights[keep])

    def rows(self, start: int, stop: int) -> Block:
        """View a range of the documents."""
        entries = slice(self.offsets[start], self.offsets[stop])
        offsets = self.offsets[start : stop + 1] - self.offsets[start]
        words, weights = self.words[entries], self.weights[entries]
        return Block(offsets, words, weights, self.num_words, self.first + start)

    def split(self) -> list[Block]:
        """Cut into blocks of about equal work, at places that depend on the data alone."""
        entries = len(self.words)
        size = min(max(entries // _BLOCKS_WANTED + 1, _SMALLEST_BLOCK), _LARGEST_BLOCK)
        # A block's statistics are topics-by-words, which a smaller block would not repay.
        size = max(size, self.num_words)
        if entries <= size:
            return [self]
        cuts = np.searchsorted(self.offsets, np.arange(size, entries, size))
        return [self.rows(*span) for span in pairwise(sorted({0, *cuts.tolist(), len(self)}))]


def concatenate(blocks: Sequence[Block]) -> Block:
    """Join one or more consecutive blocks."""
    if len(blocks) == 1:
        return blocks[0]
    return Block(
        np.concatenate([[0], *(block.sizes for block in blocks)]).cumsum(dtype=np.int64),
        np.concatenate([block.words for block in blocks]),
        np.concatenate([block.weights for block in blocks]),
        max(block.num_words for block in blocks),
        blocks[0].first,
    )
