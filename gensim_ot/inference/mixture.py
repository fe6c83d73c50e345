"""The model that users see: each document is a mixture of topics and a background.

    p(w | d) = b background(w) + (1 - b) Σ_k θ_dk topics_k(w)

A topic keeps its counts of a word as far as that word is its own. The rest is the background,
and ``b`` is its share of the tokens.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.inference.counts import TopicCounts
from gensim_ot.kernels.mixture import mixtures
from gensim_ot.kernels.padding import Padded
from gensim_ot.solvers.base import Reader, Solver, as_topics
from gensim_ot.solvers.parts import pseudo_count
from gensim_ot.solvers.relevance import relevance
from gensim_ot.support.arrays import Floats, shares

STEPS, MOST_STEPS = 1.5, 30  # of EM; the first is times the cube root of the distinct words
LATE_BACKGROUND = 0.3  # of the background's term, in the later steps


@dataclass(frozen=True, eq=False)
class MixtureModel(Reader):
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
        """Return each topic's share of each document's tokens.

        A few EM steps from equal shares, on weighted words, find the topics. The later half counts
        plain tokens, against a fainter background, which would otherwise explain a minor theme
        away.
        """
        steps = np.minimum(np.ceil(STEPS * np.cbrt(block.sizes)), MOST_STEPS).astype(np.int64)
        affinity, offsets = self._affinity
        return mixtures(block.arrays, affinity, steps, self.word_weights, offsets)

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.responsibilities(self.proportions(block), block)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Share each word out as the later steps do."""
        affinity, offsets = self._affinity
        return shares(
            proportions[block.rows] * (affinity.table[block.words] - offsets[block.words, None])
        )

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
    def _affinity(self) -> tuple[Padded, Floats]:
        """Words by topics, with the background added; and by word, what the later steps omit."""
        mixed = np.add(self.topics.T, self._common[:, None], order="C")
        scales = mixed.max(axis=1)
        mixed /= scales[:, None]
        offsets = self._common / scales * np.float32(1 - LATE_BACKGROUND)
        return Padded.of(np.maximum(mixed, 1e-12, out=mixed)), offsets
