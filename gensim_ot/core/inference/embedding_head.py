"""All that a model keeps of its sentence embeddings, and the mixtures that follow from it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.kernels.product import Padded, product
from gensim_ot.core.solver import Inferencer
from gensim_ot.core.workers import Workers

_EMBEDDING_WEIGHT, _WORDS_WEIGHT = 1.5, 0.3  # in the blend, where the regression has one
_CUTOFF = 0.25  # of the largest score: a smaller one is noise
_PENALTY = 1.0  # as much as one document of a single word
STEPS = 4  # of conjugate gradients; stopping early holds rare words back


@dataclass(frozen=True, eq=False)
class Regression:
    """Its features are unit rows of log tf-idf."""

    weights: Floats  # words by topics
    precision: Floats  # by word: how firmly the earlier documents hold its weights
    unit: float  # the weight of one token

    @classmethod
    def none(cls, num_topics: int, unit: float) -> Regression:
        """Return the regression before any document."""
        return cls(np.zeros((0, num_topics), np.float32), np.zeros(0, np.float32), unit)

    def scores(self, tfidf: Block) -> Floats:
        """Return documents by topics: about one for a document's own topic, and zero for others."""
        return product(tfidf.arrays, self._padded)

    @cached_property
    def _padded(self) -> Padded:
        return Padded.of(self.weights)

    def widened(self, num_words: int) -> Regression:
        """Give later words no weight yet."""
        more = 0, num_words - len(self.weights)
        weights, precision = np.pad(self.weights, (more, (0, 0))), np.pad(self.precision, more)
        return replace(self, weights=weights, precision=precision)

    def renumbered(self, transfer: Floats) -> Regression:
        """Carry the weights, which are linear in the targets, through new topics by old."""
        return replace(self, weights=self.weights @ transfer.T.astype(np.float32, order="C"))

    def handed_over(self, taken: Floats) -> Regression:
        """Give each topic its share of each word, which `taken` has, from the other topics."""
        left = self.weights * (1 - taken.sum(axis=0))[:, None]
        return replace(self, weights=left + taken.T * self.weights.sum(axis=1, keepdims=True))

    def including(
        self, features: sparse.csr_matrix, targets: Floats, workers: Workers
    ) -> Regression:
        """Fit more documents. The earlier ones hold each weight where it is, word by word."""
        residuals = targets.astype(np.float32) - multiply(features, self.weights, workers)
        change = ridge(features, residuals, self.precision + np.float32(_PENALTY), workers)
        return Regression(self.weights + change, self.precision + _squares(features), self.unit)


def ridge(
    features: sparse.csr_matrix, targets: Floats, penalties: Floats, workers: Workers
) -> Floats:
    """Minimise ``‖X w - y‖² + Σ penalties · w²`` for each column, by conjugate gradients."""
    by_word, diagonal = features.T.tocsr(), (_squares(features) + penalties)[:, None]
    residual = multiply(by_word, targets, workers)
    solution, direction = np.zeros_like(residual), residual / diagonal
    progress = np.einsum("wk,wk->k", residual, direction)
    for _ in range(STEPS):
        moved = multiply(by_word, multiply(features, direction, workers), workers)
        moved += penalties[:, None] * direction
        length = progress / np.maximum(np.einsum("wk,wk->k", direction, moved), 1e-30)
        solution += length * direction
        residual -= length * moved
        scaled, before = residual / diagonal, progress
        progress = np.einsum("wk,wk->k", residual, scaled)
        direction = scaled + progress / np.maximum(before, 1e-30) * direction
    return solution


def _squares(features: sparse.csr_matrix) -> Floats:
    totals = np.bincount(features.indices, np.square(features.data), features.shape[1])
    return totals.astype(np.float32)


@dataclass(frozen=True, eq=False)
class EmbeddingHead:
    """Its size does not depend on the number of documents."""

    projection: Projection
    prototypes: Prototypes  # by topic
    regression: Regression
    blanks: Floats  # fingerprints of what the encoder gave for blank texts
    classes: Prototypes | None = None  # by label

    def posterior(self, rows: Floats) -> np.ndarray:
        """Return the posteriors of some rows of embeddings."""
        return self.prototypes.posterior(self.projection(rows), self.regression.weights.shape[1])

    def renumbered(self, targets: Ints, transfer: Floats) -> EmbeddingHead:
        """Carry it to the topics' new numbers, and through `transfer`: new topics by old."""
        prototypes = self.prototypes.regrouped(targets[self.prototypes.groups])
        return replace(self, prototypes=prototypes, regression=self.regression.renumbered(transfer))


@dataclass(frozen=True, eq=False)
class EmbeddingInferencer(Inferencer):
    """Adds up three opinions: the embedding's posterior, the regression, and the topics' own."""

    embedding_head: EmbeddingHead
    words: Inferencer
    frequencies: DocumentFrequencies
    mixed: bool  # an embedding blurs several themes, so it then speaks only where no word does

    @property
    def topics(self) -> Floats:  # type: ignore[override]
        """Those of the inferencer of words."""
        return self.words.topics

    def proportions(self, block: Block) -> Floats:
        """Return the sum of the opinions, with its slivers faded out."""
        regression = self.embedding_head.regression
        rare_words = {"rare": block.rare_words} if "rare" in block.metadata else {}
        words = replace(block, metadata=rare_words)  # without the embeddings
        by_words, has_words = self.words.proportions(words), posteriors.has_content(words)
        scores = by_words * np.float32(_WORDS_WEIGHT) * has_words[:, None]
        seen = block.within(len(regression.weights))
        scores += regression.scores(self.frequencies.tfidf(seen, regression.unit))
        scores += _EMBEDDING_WEIGHT * self._posteriors(block, scores)
        scores = np.maximum(scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9), 1e-2)
        fourth = np.square(np.square(scores))
        blend = shares(scores * fourth / (fourth + np.float32(_CUTOFF**4)))
        return np.where(has_words[:, None], by_words, blend) if self.mixed else blend

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.responsibilities(self.proportions(block), block)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the inferencer of words."""
        return self.words.responsibilities(proportions, block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the inferencer of words."""
        return self.words.word_probabilities(proportions, block)

    def _posteriors(self, block: Block, by_words: Floats) -> Floats:
        """Let the words speak for the topics that no embedding has been seen for."""
        count, prototypes = by_words.shape[1], self.embedding_head.prototypes
        if "projected" in block.metadata:
            found = posteriors.unpacked(
                prototypes.posterior(block.metadata["projected"], count), count
            )
        elif "posteriors" in block.metadata:
            found = posteriors.unpacked(block.metadata["posteriors"], count)
        else:
            return np.zeros_like(by_words)
        if (is_seen := np.bincount(prototypes.groups, minlength=count) > 0).all():
            return found
        unseen = (by_words.argmax(axis=1)[:, None] == np.arange(count)) & ~is_seen & (by_words > 0)
        is_unseen = unseen.any(axis=1, keepdims=True) & found.any(axis=1, keepdims=True)
        return np.where(is_unseen, unseen, found)
