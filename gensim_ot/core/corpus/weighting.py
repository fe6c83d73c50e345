"""How much each word counts: by idf, by sublinear tf, and by its relevance to some groups."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership
from gensim_ot.core.corpus.block import Block

_SHORT_DOCUMENT = 16  # distinct words
_MEDIAN_ENTRIES = 2**16  # that a median is taken of
_LEAST_RELEVANCE = 0.1  # of the mean, so that a later group can use a word that told nothing before
_RELEVANCE_POWER = 0.7  # at one, the topics share more of their top words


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
        logs = np.log(sums) + (block.weights - (sums - 1)) / sums
        return self.weigh(block.reweighted(logs))

    def tfidf(self, block: Block, unit: float | None = None) -> Block:
        """Return the documents' log tf-idf, as rows of length one.

        `unit` is the weight of one token, so that counts and tf-idf input are treated alike.
        """
        unit = unit or typical_weight(block)
        weights = self.log_tfidf(block.reweighted(block.weights / unit)).weights
        norms = np.sqrt(block.sum_by_document(np.square(weights, dtype=np.float64)))
        return block.reweighted(weights / norms.astype(np.float32).repeat(block.sizes))


def sublinear_tf(block: Block, unit: float) -> Block:
    """Count ``n`` tokens of the weight `unit` as ``1 + log n``, since words come in bursts."""
    tokens = block.weights / np.float32(unit)
    return block.reweighted(np.minimum(tokens, 1 + np.log(np.maximum(tokens, 1))))


def typical_weight(block: Block) -> float:
    """Return the median weight, which stands for one token where weights are no counts."""
    step = len(block.weights) // _MEDIAN_ENTRIES + 1
    return float(np.median(block.weights[::step]))


def word_relevance(documents: Block, groups: Ints) -> Floats:
    """Return `relevance` for documents in classes or clusters, where -1 marks one in none."""
    members = membership(np.where(documents.sizes > 0, groups, -1), groups.max() + 1)
    weights = relevance(members @ documents.presence(), members.getnnz(axis=1))
    return weights / weights.take(documents.words).mean()


def relevance(counts: sparse.csr_matrix, sizes: Floats | Ints | None = None) -> Floats:
    """Return how well each word tells groups apart: a counterpart of idf that knows themes.

    `counts` has groups by words, and the groups' `sizes` default to its rows' totals. A word's
    weight grows with its purity, which is one less the normalised entropy of its groups. The rarer
    a word, the closer it stays to the mean.
    """
    if sizes is None:
        sizes = np.ravel(counts.sum(axis=1))
    num_groups = np.count_nonzero(sizes)
    if num_groups < 2 or not counts.nnz:
        return np.ones(counts.shape[1], np.float32)
    totals = np.ravel(counts.sum(axis=0, dtype=np.float64))
    purity = np.maximum(1 - _entropies(counts, sizes, totals) / np.log(num_groups), 0)
    mean = max(float(np.average(purity, weights=totals)), 1e-6)
    shrunk = (totals * purity / mean + 1) / (totals + 1)
    return ((shrunk + _LEAST_RELEVANCE) ** _RELEVANCE_POWER).astype(np.float32)


def _entropies(counts: sparse.csr_matrix, sizes: Floats | Ints, totals: Floats) -> Floats:
    """Return the entropy of each word's groups, as if all groups were equally large.

    Each word gets one more document, which is spread evenly over the groups.
    """
    num_groups = np.count_nonzero(sizes)
    inverse_sizes = 1 / np.where(sizes > 0, sizes, np.inf).astype(np.float64)
    normalisers = totals / (totals + 1) / (inverse_sizes @ counts).clip(1e-300)
    smoothing = 1 / num_groups / (totals + 1)
    # Start as if no group had the word, and correct the terms of the few that do.
    empty_terms = smoothing * np.log(smoothing)
    entropies = -num_groups * empty_terms
    for (start, stop), inverse_size in zip(pairwise(counts.indptr), inverse_sizes, strict=True):
        words = counts.indices[start:stop].astype(np.intp)
        chances = counts.data[start:stop] * normalisers[words] * inverse_size + smoothing[words]
        entropies[words] -= chances * np.log(chances) - empty_terms[words]
    return entropies


def weigh(block: Block, weights: Floats | None) -> Block:
    """Multiply each entry by its word's weight, which is one for a word that came later."""
    if weights is None:
        return block
    later_words = block.num_words - len(weights)
    if later_words > 0:
        weights = np.append(weights, np.ones(later_words, np.float32))
    return block.reweighted(block.weights * weights.take(block.words))
