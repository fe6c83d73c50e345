"""The model that users see: each document is a mixture of topics and a background.

    p(w | d) = b background(w) + (1 - b) Σ_k θ_dk topics_k(w)

A topic keeps its counts of a word as far as that word is its own. The rest is the background,
and ``b`` is its share of the tokens.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.weighting import relevance, sublinear_tf
from gensim_ot.core.kernels.em import mixtures
from gensim_ot.core.kernels.product import Padded, transposed_product
from gensim_ot.core.kernels.word_topics import pseudo_count
from gensim_ot.core.solver import Inferencer, Solver, as_topics

_LEAST_MEMBERSHIP = 0.02  # of the largest; the cut keeps the counts sparse
_NEGLIGIBLE = 1e-3  # of a token
STEPS, MOST_STEPS = 1.5, 30  # of EM; the first is times the cube root of the distinct words
LATE_BACKGROUND = 0.3  # of the background's term, in the later steps


class Sums(NamedTuple):
    """Over documents."""

    counts: Floats  # words by topics; as sublinear tf
    documents: Floats  # by topic: those that it draws on
    word_totals: Floats  # by word; plain counts


@dataclass(frozen=True, eq=False)
class TopicCounts:
    """The words of each topic's documents, in all training."""

    counts: sparse.csr_matrix
    documents: Floats
    word_totals: Floats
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

    def plus(self, sums: Sums) -> TopicCounts:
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

    def undamped(self) -> sparse.csr_matrix:
        """Undo the damping of each topic's mean count.

        A word that a few documents repeat stays damped. One that all repeat gets its due.
        """
        counts = self.counts.copy()
        most = (self.word_totals / self.unit / np.ravel(counts.sum(axis=0)).clip(1e-30)).clip(1)
        for documents, ends in zip(self.documents.clip(1), pairwise(counts.indptr), strict=True):
            own, words = counts.data[slice(*ends)], counts.indices[slice(*ends)]
            means = own.astype(np.float64) / documents
            restored = np.where(means > 1, np.exp(np.minimum(means, 80) - 1), means) * documents
            own[:] = np.minimum(restored, own * most[words])
        return counts


@dataclass(frozen=True, eq=False)
class CountingStep:
    """The step that adds up `Sums`."""

    solver: Solver
    unit: float

    def local_step(self, block: Block, cache: Cache) -> Sums:
        """Give each document's words to its topics, a count of ``n`` as ``1 + log n``."""
        weights, solver = sublinear_tf(block, self.unit), self.solver
        if solver.mixed:
            documents = solver.word_topics.presence(weights).sum(axis=0, dtype=np.float64)
            return Sums(solver.word_topics.counts(weights), documents, block.word_totals)
        members = solver.memberships(block) * (block.sizes > 0)[:, None]
        members[members < _LEAST_MEMBERSHIP * members.max(axis=1, keepdims=True)] = 0
        counts = transposed_product(weights.arrays, members, block.num_words)
        return Sums(counts, members.sum(axis=0, dtype=np.float64), block.word_totals)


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
        offsets = background / scales * np.float32(1 - LATE_BACKGROUND)
        return cls(Padded.of(np.maximum(mixed, 1e-12, out=mixed)), offsets, weights)

    def proportions(self, block: Block) -> Floats:
        """Return documents by topics.

        A few EM steps from equal shares, on weighted words, find the topics. The later half counts
        plain tokens, against a fainter background, which would otherwise explain a minor theme
        away.
        """
        steps = np.minimum(np.ceil(STEPS * np.cbrt(block.sizes)), MOST_STEPS).astype(np.int64)
        return mixtures(block.arrays, self.affinity, steps, self.weights, self.offsets)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Share each word out as the later steps do."""
        own = self.affinity.table[block.words] - self.offsets[block.words, None]
        return shares(proportions[block.rows] * own)

    def take(self, words: Ints) -> WordEvidence:
        """Return that of some words."""
        affinity = self.affinity._replace(storage=self.affinity.storage[words])
        return WordEvidence(affinity, self.offsets[words], self.weights[words])

    def followed_by(self, more: WordEvidence) -> WordEvidence:
        """Append that of more words."""
        storage = np.vstack((self.affinity.storage, more.affinity.storage))
        by_word = np.append(self.offsets, more.offsets), np.append(self.weights, more.weights)
        return WordEvidence(self.affinity._replace(storage=storage), *by_word)


@dataclass(frozen=True, eq=False)
class MixtureModel(Inferencer):
    """Topics, and what is needed to read a document's shares from them."""

    topics: Floats
    tokens: Floats  # by topic: those of all training that it supplies
    background: Floats  # by word: its tokens that no topic supplies
    word_weights: Floats  # by word: how much it says about a document's topics

    @classmethod
    def estimate(cls, counts: TopicCounts, solver: Solver) -> MixtureModel:
        """Multiply each count by its topic's share of that word."""
        kept, count = counts.undamped(), len(solver.topics)
        totals, prior = np.ravel(kept.sum(axis=0)), pseudo_count(count)
        kept.data *= (kept.data + prior) / (totals[kept.indices] + count * prior)
        own = kept.toarray() * np.float32(counts.unit)
        background = np.maximum(counts.word_totals - own.sum(axis=0), 1e-6 * counts.word_totals)
        # The solver's topic orders the words that have no count, and stands in if none has.
        topics = as_topics(own + np.float32(1e-6 * counts.unit) * solver.topics)
        weights = relevance(counts.counts) * solver.label_relevance
        return cls(topics, own.sum(axis=1, dtype=np.float64), background, weights)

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
        return (self.background[block.words] + topical) / (
            self.background.sum() + self.tokens.sum()
        )

    @cached_property
    def _common(self) -> Floats:
        """The background against a topic, which it may not outweigh: that blurs the shares."""
        total = max(self.background.sum(), self.tokens.sum())
        return np.maximum(self.background / total, 1e-30).astype(np.float32)

    @cached_property
    def evidence(self) -> WordEvidence:
        """What each word says about a document's topics."""
        return WordEvidence.of(self.topics.T, self._common, self.word_weights)


def _compressed(counts: Floats) -> sparse.csr_matrix:
    """Leave out the negligible counts, which are most of them where documents mix themes."""
    places = np.flatnonzero(counts > _NEGLIGIBLE * np.minimum(counts.max(axis=1, keepdims=True), 1))
    starts = places.searchsorted(np.arange(len(counts) + 1) * counts.shape[1])
    arrays = counts.ravel()[places], places % counts.shape[1], starts
    return sparse.csr_matrix(arrays, counts.shape)
