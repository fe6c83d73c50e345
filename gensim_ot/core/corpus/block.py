"""`Block`: some documents as sparse rows, the one form in which they reach the solvers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.workers import tiles

_BLOCKS_WANTED = 16  # enough to keep many threads busy
_SMALLEST_BLOCK = 2**12  # entries
_LARGEST_BLOCK = 2**19
_MOST_DOCUMENTS = 2**15  # in a block, since a local step holds a few arrays of documents by topics

Selection = slice | Mask | Ints


@dataclass(frozen=True, eq=False)
class Block:
    """Documents as compressed sparse rows. An *entry* is one word of one document, with its weight.

    Within a document no word repeats. Every word is below `num_words`, and every weight is
    positive and finite. The kernels rely on this.

    The `metadata` travels with the documents through every selection. Its usual keys are:

    - ``labels``: each document's class, or -1;
    - ``projected``: its sentence embedding, on the model's axes;
    - ``posteriors``: the few topics that its embedding speaks for;
    - ``rare``: its `RareWords`, or None.
    """

    indptr: Ints  # int64: document d owns the entries indptr[d]:indptr[d + 1]
    words: Ints  # int32
    weights: Floats  # float32
    num_words: int
    positions: Ints  # each document's place in its corpus
    metadata: Mapping[str, Any] = field(default_factory=dict)  # arrays with a row per document

    @classmethod
    def of_csr(cls, matrix: sparse.csr_matrix, first: int = 0) -> Block:
        """Take rows that came from blocks, or their sums. The `first` has that position."""
        return cls(
            indptr=matrix.indptr.astype(np.int64),
            words=matrix.indices.astype(np.int32),
            weights=matrix.data,
            num_words=matrix.shape[1],
            positions=first + np.arange(matrix.shape[0]),
        )

    def __len__(self) -> int:
        return len(self.indptr) - 1

    @property
    def arrays(self) -> tuple[Ints, Ints, Floats]:
        """The block as a kernel takes it."""
        return self.indptr, self.words, self.weights

    @property
    def sizes(self) -> Ints:
        """Each document's number of distinct words."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def rows(self) -> Ints:
        """Each entry's document."""
        return np.arange(len(self), dtype=np.int64).repeat(self.sizes)

    @property
    def lengths(self) -> Floats:
        """Each document's total weight."""
        return self.sum_by_document(self.weights)

    @property
    def word_totals(self) -> Floats:
        """Each word's total weight."""
        return np.bincount(self.words, self.weights, self.num_words).astype(np.float64, copy=False)

    @property
    def rare_words(self) -> np.ndarray:
        """Each document's `RareWords`, or None."""
        return self.metadata["rare"] if "rare" in self.metadata else np.full(len(self), None)

    def pooled_rare_words(self) -> tuple[Ints, Floats, Floats]:
        """Return the documents that have rare words, and those words' counts and mean vectors."""
        rare = self.metadata.get("rare", ())
        documents = [row for row, words in enumerate(rare) if words]
        counts = np.array([rare[row].count for row in documents], np.float32)
        vectors = np.array([rare[row].vector for row in documents], np.float32)
        return np.array(documents, np.int64), counts, vectors

    def sum_by_document(self, values: Floats | Mask) -> Floats:
        """Add up one value per entry within each document, in float64."""
        sums = np.zeros(len(self))
        filled = self.sizes > 0
        sums[filled] = np.add.reduceat(values.astype(np.float64), self.indptr[:-1][filled])
        return sums

    def to_csr(self) -> sparse.csr_matrix:
        """View the block as a documents-by-words matrix."""
        shape = len(self), self.num_words
        return sparse.csr_matrix((self.weights, self.words, self.indptr), shape=shape)

    def presence(self) -> sparse.csr_matrix:
        """Return documents by words, with a one where the document holds the word."""
        return self.reweighted(np.ones(len(self.words), np.float32)).to_csr()

    def reweighted(self, weights: Floats) -> Block:
        """Return the same words with other weights."""
        weights = weights.astype(np.float32, copy=False)
        return Block(
            self.indptr, self.words, weights, self.num_words, self.positions, self.metadata
        )

    def with_metadata(self, **metadata: Any) -> Block:
        """Attach arrays that have a row per document."""
        return replace(self, metadata={**self.metadata, **metadata})

    def where(self, keep: Mask) -> Block:
        """Keep some entries, and every document."""
        indptr = _indptr(keep)[self.indptr]
        return replace(self, indptr=indptr, words=self.words[keep], weights=self.weights[keep])

    def within(self, num_words: int) -> Block:
        """Keep the entries of the first so many words."""
        if self.num_words <= num_words:
            return self
        return replace(self.where(self.words < num_words), num_words=num_words)

    def view(self, start: int, stop: int) -> Block:
        """View a range of the documents."""
        entries = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - self.indptr[start]
        return self._subset(indptr, entries, slice(start, stop))

    def select(self, keep: Mask) -> Block:
        """Copy some of the documents."""
        if keep.all():
            return self
        return self._subset(_indptr(self.sizes[keep]), keep.repeat(self.sizes), keep)

    def take(self, documents: Ints) -> Block:
        """Copy some of the documents, in any order."""
        sizes = self.sizes[documents]
        indptr = _indptr(sizes)
        shifts = self.indptr[documents] - indptr[:-1]
        entries = np.arange(indptr[-1]) + shifts.repeat(sizes)
        return self._subset(indptr, entries, documents)

    @property
    def spans(self) -> list[slice]:
        """Where `split` cuts."""
        return block_spans(len(self), len(self.words), self.num_words)

    def split(self) -> list[Block]:
        """Cut into blocks for the workers."""
        return [self.view(span.start, span.stop) for span in self.spans]

    def _subset(self, indptr: Ints, entries: Selection, documents: Selection) -> Block:
        return Block(
            indptr=indptr,
            words=self.words[entries],
            weights=self.weights[entries],
            num_words=self.num_words,
            positions=self.positions[documents],
            metadata={name: rows[documents] for name, rows in self.metadata.items()},
        )


def block_spans(documents: int, entries: int, num_words: int) -> list[slice]:
    """Cut a corpus into blocks, at places that depend on its size alone."""
    size = min(max(entries / _BLOCKS_WANTED, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    # A block's statistics are topics-by-words, which a smaller block would not repay.
    size = max(size, min(num_words, 8 * _LARGEST_BLOCK))
    count = math.ceil(size * documents / max(entries, 1))
    return tiles(documents, min(max(count, 1), _MOST_DOCUMENTS))


def concatenate(blocks: Sequence[Block]) -> Block:
    """Join one or more blocks."""
    if len(blocks) == 1:
        return blocks[0]
    if any("rare" in block.metadata for block in blocks):
        blocks = [block.with_metadata(rare=block.rare_words) for block in blocks]
    metadata = {
        name: np.concatenate([block.metadata[name] for block in blocks])
        for name in blocks[0].metadata
    }
    return Block(
        indptr=_indptr(np.concatenate([block.sizes for block in blocks])),
        words=np.concatenate([block.words for block in blocks]),
        weights=np.concatenate([block.weights for block in blocks]),
        num_words=max(block.num_words for block in blocks),
        positions=np.concatenate([block.positions for block in blocks]),
        metadata=metadata,
    )


def has_content(block: Block) -> Mask:
    """Say which documents have a word or an embedding to go by."""
    has_words = block.sizes > 0
    if "rare" in block.metadata:
        has_words |= block.rare_words.astype(bool)
    if "projected" in block.metadata:
        return has_words | block.metadata["projected"].any(axis=1)
    if "posteriors" in block.metadata:
        return has_words | block.metadata["posteriors"]["shares"].any(axis=1)
    return has_words


def _indptr(sizes: Ints | Mask) -> Ints:
    return np.concatenate(([0], sizes)).cumsum(dtype=np.int64)


@dataclass(frozen=True, eq=False)
class RareWords:
    """A document's words that are too rare for the dictionary, but have pretrained vectors.

    They are read as one word, so their cost does not grow with their number.
    """

    count: int  # of tokens
    vector: Floats  # the mean of their pretrained vectors
    spellings: tuple[str, ...] = ()


class BagWithRareWords(list[Any]):
    """A bag of words that carries its `RareWords`. To gensim and to users it is a plain list."""

    def __init__(self, bag: Iterable[Any], rare_words: RareWords) -> None:
        super().__init__(bag)
        self.rare_words = rare_words
