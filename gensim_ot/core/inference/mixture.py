"""The model that users see: each document is a mixture of topics and a background.

    p(w | d) = b background(w) + (1 - b) Σ_k θ_dk topics_k(w)

A topic keeps its counts of a word as far as that word is its own. The rest is the background,
and ``b`` is its share of the tokens.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.weighting import relevance, sublinear_tf
from gensim_ot.core.kernels.mixtures import mixtures, pseudo_count
from gensim_ot.core.kernels.product import Padded, transposed_product
from gensim_ot.core.solver import Inferencer, Solver, as_topics

_LEAST_MEMBERSHIP = 0.02  # of a document's largest; the cut keeps the counts sparse
_NEGLIGIBLE = 1e-3  # of a token
_STEPS = 1.5  # of EM, times the cube root of a document's distinct words
_MOST_STEPS = 30
_LATE_BACKGROUND = 0.3  # the share of the background's term that the later steps keep


class WordCounts(NamedTuple):
    """Sums over documents, from which `TopicCounts` grow."""

    counts: Floats  # words by topics, as sublinear tf
    documents: Floats  # by topic: those that it draws on
    word_totals: Floats  # by word, as plain counts


@dataclass(frozen=True, eq=False)
class TopicCounts:
    """The words of each topic's documents, in all training."""

    counts: sparse.csr_matrix  # topics by words, as sublinear tf
    documents: Floats  # by topic: those that it draws on
    word_totals: Floats  # by word, as plain counts
    unit: float  # the weight of one token

    @classmethod
    def none(cls, num_topics: int, num_words: int, unit: float) -> TopicCounts:
        """Return the counts before any document."""
        empty = sparse.csr_matrix((num_topics, num_words), dtype=np.float32)
        return cls(empty, np.zeros(num_topics), np.zeros(num_words), unit)

    @classmethod
    def of_topics(cls, topics: Floats, tokens: Floats, unit: float) -> TopicCounts:
        """Return counts for topics that come from outside: as if each token were a document."""
        counts = topics * (tokens / unit)[:, None].astype(np.float32)
        return cls(_compressed(counts), tokens / unit, tokens @ topics, unit)

    def widened(self, num_words: int) -> TopicCounts:
        """Make room for later words."""
        counts = self.counts.copy()
        counts.resize(counts.shape[0], num_words)
        word_totals = np.pad(self.word_totals, (0, num_words - len(self.word_totals)))
        return replace(self, counts=counts, word_totals=word_totals)

    def plus(self, sums: WordCounts) -> TopicCounts:
        """Add more documents."""
        return TopicCounts(
            self.counts + _compressed(np.ascontiguousarray(sums.counts.T)),
            self.documents + sums.documents,
            self.word_totals + sums.word_totals,
            self.unit,
        )

    def renumbered(self, transfer: Floats) -> TopicCounts:
        """Carry the counts through `transfer`: new topics by old."""
        counts = sparse.csr_matrix(transfer, dtype=np.float32) @ self.counts
        return replace(self, counts=counts, documents=transfer @ self.documents)

    def linear_counts(self) -> sparse.csr_matrix:
        """Undo sublinear tf on each word's mean count in each topic's documents.

        A word that only a few documents repeat keeps its low count. One that all repeat, as in
        long documents, gets its due.
        """
        counts = self.counts.copy()
        sublinear_totals = np.ravel(counts.sum(axis=0)).clip(1e-30)
        largest_factors = (self.word_totals / self.unit / sublinear_totals).clip(1)
        for topic, documents in enumerate(self.documents.clip(1)):
            entries = slice(counts.indptr[topic], counts.indptr[topic + 1])
            sublinear = counts.data[entries]
            means = sublinear.astype(np.float64) / documents
            linear_means = np.where(means > 1, np.exp(np.minimum(means, 80) - 1), means)
            ceilings = sublinear * largest_factors[counts.indices[entries]]
            counts.data[entries] = np.minimum(linear_means * documents, ceilings)
        return counts


@dataclass(frozen=True, eq=False)
class CountingStep:
    """The step that adds up `WordCounts`."""

    solver: Solver
    unit: float

    def local_step(self, block: Block, cache: Cache) -> WordCounts:
        """Give each document's words to its topics, a count of ``n`` as ``1 + log n``."""
        solver = self.solver
        sublinear = sublinear_tf(block, self.unit)
        if solver.mixed:
            documents = solver.word_topics.presence(sublinear).sum(axis=0, dtype=np.float64)
            return WordCounts(solver.word_topics.counts(sublinear), documents, block.word_totals)
        members = solver.memberships(block) * (block.sizes > 0)[:, None]
        members[members < _LEAST_MEMBERSHIP * members.max(axis=1, keepdims=True)] = 0
        counts = transposed_product(sublinear.arrays, members, block.num_words)
        return WordCounts(counts, members.sum(axis=0, dtype=np.float64), block.word_totals)


class WordEvidence(NamedTuple):
    """The table from which EM finds a document's shares."""

    affinity: Padded  # words by topics, with the background added
    offsets: Floats  # by word: the part of that background which the later steps omit
    weights: Floats  # by word: how much it counts in the earlier steps

    @classmethod
    def of(cls, chances: Floats, background: Floats, weights: Floats) -> WordEvidence:
        """Take words by topics, and each word's chance in the background."""
        mixed = np.add(chances, background[:, None], order="C")
        scales = np.maximum(mixed.max(axis=1), 1e-30)
        mixed /= scales[:, None]
        offsets = background / scales * np.float32(1 - _LATE_BACKGROUND)
        return cls(Padded.of(np.maximum(mixed, 1e-12, out=mixed)), offsets, weights)

    def proportions(self, block: Block) -> Floats:
        """Return documents by topics.

        A few EM steps from equal shares, on weighted words, find the topics. The later half counts
        plain tokens, against a fainter background, which would otherwise explain a minor theme
        away.
        """
        steps = np.minimum(np.ceil(_STEPS * np.cbrt(block.sizes)), _MOST_STEPS).astype(np.int64)
        return mixtures(block.arrays, self.affinity, steps, self.weights, self.offsets)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Share each word out as the later steps do."""
        affinities = self.affinity.table[block.words] - self.offsets[block.words, None]
        return shares(proportions[block.rows] * affinities)

    def take(self, words: Ints) -> WordEvidence:
        """Return the evidence of some words."""
        affinity = self.affinity._replace(storage=self.affinity.storage[words])
        return WordEvidence(affinity, self.offsets[words], self.weights[words])

    def followed_by(self, more: WordEvidence) -> WordEvidence:
        """Append the evidence of more words."""
        storage = np.vstack((self.affinity.storage, more.affinity.storage))
        return WordEvidence(
            affinity=self.affinity._replace(storage=storage),
            offsets=np.append(self.offsets, more.offsets),
            weights=np.append(self.weights, more.weights),
        )


@dataclass(frozen=True, eq=False)
class MixtureModel(Inferencer):
    """Topics, and what is needed to read a document's shares from them."""

    topics: Floats
    tokens: Floats  # by topic: those of all training that it supplies
    background: Floats  # by word: its tokens that no topic supplies
    word_weights: Floats  # by word: how much it says about a document's topics

    @classmethod
    def estimate(cls, counts: TopicCounts, solver: Solver) -> MixtureModel:
        """Let each topic keep its count of a word, times its share of all that word's counts."""
        num_topics = len(solver.topics)
        kept = counts.linear_counts()
        totals = np.ravel(kept.sum(axis=0))
        prior = pseudo_count(num_topics)
        kept.data *= (kept.data + prior) / (totals[kept.indices] + num_topics * prior)
        tokens = kept.toarray() * np.float32(counts.unit)
        background = np.maximum(counts.word_totals - tokens.sum(axis=0), 1e-6 * counts.word_totals)
        # A trace of the solver's topic orders the words without a count, and serves if none has.
        topics = as_topics(tokens + np.float32(1e-6 * counts.unit) * solver.topics)
        return cls(
            topics=topics,
            tokens=tokens.sum(axis=1, dtype=np.float64),
            background=background,
            word_weights=relevance(counts.counts) * solver.label_relevance,
        )

    def proportions(self, block: Block) -> Floats:
        """Return each topic's share of each document's tokens."""
        return self.evidence.proportions(block)

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.responsibilities(self.proportions(block), block)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Share each word out as the later steps do."""
        return self.evidence.responsibilities(proportions, block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Return ``p(w | d)`` for each entry."""
        topical = self.tokens.sum() * super().word_probabilities(proportions, block)
        total = self.background.sum() + self.tokens.sum()
        return (self.background[block.words] + topical) / total

    @cached_property
    def background_chances(self) -> Floats:
        """The background against a topic, which it may not outweigh: that blurs the shares."""
        total = max(self.background.sum(), self.tokens.sum())
        return np.maximum(self.background / total, 1e-30).astype(np.float32)

    @cached_property
    def evidence(self) -> WordEvidence:
        """What each word says about a document's topics."""
        return WordEvidence.of(self.topics.T, self.background_chances, self.word_weights)


def _compressed(counts: Floats) -> sparse.csr_matrix:
    """Leave out the negligible counts, which are most of them where documents mix themes."""
    num_topics, num_words = counts.shape
    thresholds = _NEGLIGIBLE * np.minimum(counts.max(axis=1, keepdims=True), 1)
    cells = np.flatnonzero(counts > thresholds)
    indptr = cells.searchsorted(np.arange(num_topics + 1) * num_words)
    return sparse.csr_matrix((counts.ravel()[cells], cells % num_words, indptr), counts.shape)
