"""Document frequencies: counted by id in parts that add up, and then used to weigh words."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Floats, Ints

_SHORT_DOCUMENT = 16  # distinct words


@dataclass(frozen=True, eq=False)
class IdCounts:
    """The ids that a corpus uses. It is sparse, since it comes before any check of their size."""

    ids: Ints  # ascending
    document_frequency: Ints  # by id
    documents: int  # the non-empty ones

    @classmethod
    def of(cls, block: Block) -> IdCounts:
        """Count one block."""
        if block.num_words > 4 * len(block.words):
            ids, counts = np.unique(block.words, return_counts=True)
        else:
            counts = np.bincount(block.words)
            counts = counts[ids := np.flatnonzero(counts)]
        return cls(ids.astype(np.int64), counts, int(np.count_nonzero(block.sizes)))

    def __add__(self, other: IdCounts) -> IdCounts:
        ids = np.sort(np.append(self.ids, other.ids), kind="stable")  # which merges two runs
        ids = ids[np.diff(ids, prepend=-1) > 0]
        counts = np.zeros(len(ids), np.int64)
        for part in self, other:
            counts[ids.searchsorted(part.ids)] += part.document_frequency
        return IdCounts(ids, counts, self.documents + other.documents)


@dataclass(frozen=True, eq=False)
class DocumentFrequencies:
    """How many non-empty documents training has seen, and how many of them hold each word."""

    documents: int
    by_word: Ints

    def after(self, earlier: DocumentFrequencies) -> DocumentFrequencies:
        """Add the counts of earlier documents, which may know fewer words."""
        by_word = earlier.widened(len(self.by_word)).by_word
        return DocumentFrequencies(self.documents + earlier.documents, self.by_word + by_word)

    def widened(self, num_words: int) -> DocumentFrequencies:
        """Add later words, which none of these documents holds."""
        by_word = np.pad(self.by_word, (0, num_words - len(self.by_word)))
        return DocumentFrequencies(self.documents, by_word)

    def shares(self, counts: Floats) -> Floats:
        """Return the share of each word's documents that some counts of them make up."""
        return np.minimum(counts / np.maximum(self.by_word, 1), 1).astype(np.float32)

    @property
    def mean_length(self) -> float:
        """The number of distinct words in the mean document."""
        return float(self.by_word.sum()) / self.documents

    @property
    def shortness(self) -> float:
        """One for tweets and titles, falling towards zero as documents grow."""
        return min(_SHORT_DOCUMENT / self.mean_length, 1.0) ** 2

    @cached_property
    def idf(self) -> Floats:
        """Smoothed inverse document frequency, at least one for every word."""
        return (1 + np.log((1 + self.documents) / (1 + self.by_word))).astype(np.float32)

    def weigh(self, block: Block) -> Block:
        """Multiply a block's weights by idf."""
        return block.reweighted(block.weights * self.idf.take(block.words))

    def log_tfidf(self, block: Block) -> Block:
        """Replace each count with ``log(1 + count)`` times idf."""
        # NumPy vectorises log but seldom log1p. The last term restores what the sum rounds away.
        sums = 1 + block.weights
        return self.weigh(block.reweighted(np.log(sums) + (block.weights - (sums - 1)) / sums))

    def tfidf(self, block: Block, unit: float | None = None) -> Block:
        """Return the documents' log tf-idf, as rows of length one.

        Weights count in a `unit`, so that counts and tf-idf input are damped alike.
        """
        unit = unit or typical_weight(block)
        weights = self.log_tfidf(block.reweighted(block.weights / unit)).weights
        norms = np.sqrt(block.sum_by_document(np.square(weights, dtype=np.float64)))
        return block.reweighted(weights / norms.astype(np.float32).repeat(block.sizes))


def damped(block: Block, unit: float) -> Block:
    """Take ``n`` tokens of the weight `unit` as ``1 + log n``, since words come in bursts."""
    tokens = block.weights / np.float32(unit)
    return block.reweighted(np.minimum(tokens, 1 + np.log(np.maximum(tokens, 1))))


def typical_weight(block: Block) -> float:
    """Return the median weight, among evenly spaced entries."""
    return float(np.median(block.weights[:: len(block.weights) // 2**16 + 1]))
