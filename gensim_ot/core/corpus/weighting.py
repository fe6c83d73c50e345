"""Document frequencies: counted by id in parts that add up, and then used to weigh words.

How much each word says about a grouping of documents: a counterpart of idf that knows themes.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership
from gensim_ot.core.corpus.block import Block

_FEW_DISTINCT_WORDS = 16  # distinct words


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
        return min(_FEW_DISTINCT_WORDS / self.mean_length, 1.0) ** 2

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


def sublinear_tf(block: Block, unit: float) -> Block:
    """Take ``n`` tokens of the weight `unit` as ``1 + log n``, since words come in bursts."""
    tokens = block.weights / np.float32(unit)
    return block.reweighted(np.minimum(tokens, 1 + np.log(np.maximum(tokens, 1))))


def typical_weight(block: Block) -> float:
    """Return the median weight, among evenly spaced entries."""
    return float(np.median(block.weights[:: len(block.weights) // 2**16 + 1]))


_LEAST_RELEVANCE = (
    0.1  # of the mean, so that a later group can still use a word that told nothing before
)
_RELEVANCE_POWER = 0.7


def word_relevance(documents: Block, groups: Ints) -> Floats:
    """Return `relevance` for documents in classes or clusters, where -1 marks one in none."""
    known = (groups >= 0) & (documents.sizes > 0)
    groups = np.unique(groups[known], return_inverse=True)[1]
    present = documents.presence()[known]
    weights = relevance(membership(groups, groups.max() + 1) @ present, np.bincount(groups))
    return weights / weights[documents.words].mean()


def relevance(counts: sparse.csr_matrix, sizes: Floats | Ints | None = None) -> Floats:
    """Return a weight per word, from its counts in groups, whose sizes default to their totals.

    It is a power of one less the normalised entropy of the word's groups, all groups taken as
    equally large. The rarer a word, the closer it stays to the mean.
    """
    sizes = np.ravel(counts.sum(axis=1)) if sizes is None else sizes
    words, groups = counts.shape[1], np.count_nonzero(sizes)
    if groups < 2 or not counts.nnz:
        return np.ones(words, np.float32)
    seen = np.ravel(counts.sum(axis=0, dtype=np.float64))
    per_size = 1 / np.where(sizes > 0, sizes, np.inf).astype(np.float64)
    scales = seen / (seen + 1) / (per_size @ counts).clip(1e-300)
    # One imagined document is spread over all groups, and is all that most of them have.
    least = 1 / groups / (seen + 1)
    floor = least * np.log(least)
    entropy = -groups * floor
    for own, scale in zip(pairwise(counts.indptr), per_size, strict=True):
        held = counts.indices[slice(*own)].astype(np.intp)
        odds = counts.data[slice(*own)] * scales[held] * scale + least[held]
        entropy[held] -= odds * np.log(odds) - floor[held]
    purity = np.maximum(1 - entropy / np.log(groups), 0)
    mean = max(float(np.average(purity, weights=seen)), 1e-6)
    return (
        ((seen * purity / mean + 1) / (seen + 1) + _LEAST_RELEVANCE) ** _RELEVANCE_POWER
    ).astype(np.float32)


def weigh(block: Block, weights: Floats | None) -> Block:
    """Multiply each entry by its word's weight, which is one for a word that came later."""
    if weights is None:
        return block
    later = block.num_words - len(weights)
    weights = np.append(weights, np.ones(later, np.float32)) if later > 0 else weights
    return block.reweighted(block.weights * weights.take(block.words))
