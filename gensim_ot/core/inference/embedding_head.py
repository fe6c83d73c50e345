"""What a model keeps of its sentence embeddings, and how it then finds a document's shares."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, one_hot, shares
from gensim_ot.core.corpus.block import Block, has_content
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.inference.regression import Regression
from gensim_ot.core.solver import Inferencer

# The weights in the blend of three scores, in which the regression has the weight one.
_EMBEDDING_WEIGHT = 1.5  # of the embedding's posterior
_WORDS_WEIGHT = 0.3  # of the shares that the topics find in the words

_CUTOFF = 0.25  # as a share of a document's largest score: a smaller score is noise
_FLOOR = 0.01  # on the same scale: the least score, which keeps every share positive


@dataclass(frozen=True, eq=False)
class EmbeddingHead:
    """All that a model learns from sentence embeddings.

    The prototypes find the topics of a document's embedding. The regression predicts the same
    topics from its words, so a document that comes without an embedding gains too. The head's
    size does not depend on the number of documents.
    """

    projection: Projection
    prototypes: Prototypes  # of the topics
    regression: Regression
    blanks: Floats  # fingerprints of what the encoder gave for blank texts
    classes: Prototypes | None = None  # of the labels' classes, for MedSTC

    @property
    def num_topics(self) -> int:
        """The number of topics, with any that have no prototype."""
        return self.regression.num_targets

    def posterior(self, embeddings: Floats) -> np.ndarray:
        """Return the `posteriors.POSTERIORS` of embeddings that have not been projected."""
        return self.prototypes.posterior(self.projection(embeddings), self.num_topics)

    def renumbered(self, targets: Ints, transfer: Floats) -> EmbeddingHead:
        """Follow an edit: `targets` are the topics' new numbers, and `transfer` is new by old."""
        return replace(
            self,
            prototypes=self.prototypes.regrouped(targets[self.prototypes.groups]),
            regression=self.regression.renumbered(transfer),
        )


@dataclass(frozen=True, eq=False)
class EmbeddingInferencer(Inferencer):
    """Finds a document's shares from its embedding and its words together.

    It blends three scores for each topic: the embedding's posterior, the regression's prediction,
    and the share that the topics themselves find in the words.
    """

    embedding_head: EmbeddingHead
    words: Inferencer  # finds shares from the words alone
    frequencies: DocumentFrequencies
    mixed: bool  # an embedding blurs several themes, so it then counts only if there is no word

    @property
    def topics(self) -> Floats:  # type: ignore[override]
        """The topics by which the words are read."""
        return self.words.topics

    def proportions(self, block: Block) -> Floats:
        """Return documents by topics: the blend of the three scores, as shares."""
        words = _without_embeddings(block)
        has_words = has_content(words)[:, None]
        by_words = self.words.proportions(words)

        scores = by_words * np.float32(_WORDS_WEIGHT) * has_words
        scores += self._regression_scores(block)
        scores += _EMBEDDING_WEIGHT * self._embedding_scores(block, word_scores=scores)
        blend = _shares_without_noise(scores)
        if self.mixed:
            return np.where(has_words, by_words, blend)
        return blend

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's blended shares."""
        return self.responsibilities(self.proportions(block), block)

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Return each word's responsibilities, in which embeddings play no further part."""
        return self.words.responsibilities(proportions, block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Return each word's probability, in which embeddings play no further part."""
        return self.words.word_probabilities(proportions, block)

    def _regression_scores(self, block: Block) -> Floats:
        """Return what the regression predicts from the words that it has weights for."""
        regression = self.embedding_head.regression
        seen = block.within(regression.num_features)
        return regression.scores(self.frequencies.tfidf(seen, regression.unit))

    def _embedding_scores(self, block: Block, word_scores: Floats) -> Floats:
        """Return the posterior of each document's embedding, or zeros where it has none."""
        num_topics = word_scores.shape[1]
        prototypes = self.embedding_head.prototypes
        if "projected" in block.metadata:
            packed = prototypes.posterior(block.metadata["projected"], num_topics)
        elif "posteriors" in block.metadata:
            packed = block.metadata["posteriors"]
        else:
            return np.zeros_like(word_scores)
        posterior = posteriors.unpacked(packed, num_topics)

        has_prototype = np.bincount(prototypes.groups, minlength=num_topics) > 0
        if has_prototype.all():
            return posterior
        # A topic that was added without embeddings could never win the posterior. It gets all of
        # it wherever the words prefer that topic.
        preferred = word_scores.argmax(axis=1)
        has_embedding = posterior.any(axis=1)
        words_decide = ~has_prototype[preferred] & (word_scores.max(axis=1) > 0) & has_embedding
        posterior[words_decide] = one_hot(preferred[words_decide], num_topics)
        return posterior


def _without_embeddings(block: Block) -> Block:
    """Keep only the documents' words, with any that are too rare for the dictionary."""
    metadata = {"rare": block.rare_words} if "rare" in block.metadata else {}
    return replace(block, metadata=metadata)


def _shares_without_noise(scores: Floats) -> Floats:
    """Turn scores into shares, and smoothly fade out those that are far below the largest."""
    largest = np.maximum(scores.max(axis=1, keepdims=True), 1e-9)
    relative = np.maximum(scores / largest, _FLOOR)
    fourth_power = np.square(np.square(relative))
    return shares(relative * fourth_power / (fourth_power + np.float32(_CUTOFF**4)))
