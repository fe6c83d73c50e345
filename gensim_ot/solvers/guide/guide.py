"""All that a model keeps of its sentence embeddings, and the mixtures that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import DocumentFrequencies
from gensim_ot.geometry.projection import Projection
from gensim_ot.solvers.base import Reader
from gensim_ot.solvers.guide import votes
from gensim_ot.solvers.guide.distillation import Regression
from gensim_ot.solvers.guide.prototypes import Prototypes
from gensim_ot.support.arrays import Floats, Ints, shares


@dataclass(frozen=True)
class BlendRule:
    """The constants of inference."""

    votes: float = 1.5  # the weight of the embedding, where the regression has one
    words: float = 0.3  # that of the topics' own mixture
    cutoff: float = 0.25  # of the largest score: a smaller one is noise


@dataclass(frozen=True, eq=False)
class Guide:
    """Its size does not depend on the number of documents."""

    projection: Projection
    prototypes: Prototypes  # by topic
    regression: Regression
    blanks: Floats  # fingerprints of what the encoder gave for blank texts
    classes: Prototypes | None = None  # by label
    rule: BlendRule = BlendRule()

    def vote(self, rows: Floats) -> np.ndarray:
        """Return the votes of some rows of embeddings."""
        return self.prototypes.vote(self.projection(rows), self.regression.weights.shape[1])

    def renumbered(self, targets: Ints, transfer: Floats) -> Guide:
        """Carry it to the topics' new numbers, and through `transfer`: new topics by old."""
        prototypes = self.prototypes.regrouped(targets[self.prototypes.groups])
        return replace(self, prototypes=prototypes, regression=self.regression.renumbered(transfer))


@dataclass(frozen=True, eq=False)
class GuidedReader(Reader):
    """Adds up three opinions: the embedding's votes, the regression, and the topics' own."""

    guide: Guide
    words: Reader
    frequencies: DocumentFrequencies
    mixed: bool  # an embedding blurs several themes, so it then speaks only where no word does

    @property
    def topics(self) -> Floats:  # type: ignore[override]
        """Those of the reader of words."""
        return self.words.topics

    def proportions(self, block: Block) -> Floats:
        """Return the sum of the opinions, with its slivers faded out."""
        regression, rule = self.guide.regression, self.guide.rule
        by_words, has_words = self.words.proportions(replace(block, metadata={})), block.sizes > 0
        scores = by_words * np.float32(rule.words) * has_words[:, None]
        scores += regression.scores(self.frequencies.tfidf(block, regression.unit))
        scores += rule.votes * self._votes(block, scores)
        scores = np.maximum(scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9), 1e-2)
        fourth = np.square(np.square(scores))
        blend = shares(scores * fourth / (fourth + np.float32(rule.cutoff**4)))
        return np.where(has_words[:, None], by_words, blend) if self.mixed else blend

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.responsibilities(self.proportions(block), block)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the reader of words."""
        return self.words.responsibilities(proportions, block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the reader of words."""
        return self.words.word_probabilities(proportions, block)

    def _votes(self, block: Block, by_words: Floats) -> Floats:
        """Let the words vote for the topics that no embedding has been seen for."""
        count, prototypes = by_words.shape[1], self.guide.prototypes
        if "points" in block.metadata:
            found = votes.unpacked(prototypes.vote(block.metadata["points"], count), count)
        elif "votes" in block.metadata:
            found = votes.unpacked(block.metadata["votes"], count)
        else:
            return np.zeros_like(by_words)
        if (is_seen := np.bincount(prototypes.groups, minlength=count) > 0).all():
            return found
        unseen = (by_words.argmax(axis=1)[:, None] == np.arange(count)) & ~is_seen & (by_words > 0)
        is_unseen = unseen.any(axis=1, keepdims=True) & found.any(axis=1, keepdims=True)
        return np.where(is_unseen, unseen, found)
