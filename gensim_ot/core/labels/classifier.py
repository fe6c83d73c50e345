"""The linear classifier of words and embeddings that gives documents the user's labels.

It learns from *targets*: documents by classes, with each document's probability of each class.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from gensim_ot.core.arrays import Floats, Mask, one_hot, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import DocumentFrequencies, typical_weight
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.inference.regression import Regression
from gensim_ot.core.labels.known_labels import KnownLabels
from gensim_ot.core.labels.scheme import Classes, LabelScheme
from gensim_ot.core.privacy import FEW_TEXTS, FEWEST_DOCUMENTS
from gensim_ot.core.workers import Workers

FEWEST_CALIBRATING = 10  # labels, from which some are held out to calibrate probabilities on
_INTERCEPT = 0.3  # a feature of every document; its words and its embedding each have length one
# The probability from which one of several classes is given. The threshold with the best F1 is half
# of that F1 (Lipton, Elkan and Naryanaswamy, 2014), and some hundred labels reach about 0.6.
LEAST_PROBABILITY = 0.3


class RidgeBatch(NamedTuple):
    """What both heads are to learn about some further documents."""

    targets: Floats
    earlier_sizes: Floats  # by class
    row_weights: Floats  # of each document, and then of each class's earlier documents together
    is_private: Mask  # by class


@dataclass(frozen=True, eq=False)
class RidgeHead:
    """A ridge regression from documents' features to their targets.

    The documents are not kept. Each class's mean features take their place when it learns more.
    """

    regression: Regression
    means: sparse.csr_matrix  # classes by features
    sharpness: float = 1.0  # the factor that turns its scores into calibrated logits
    offsets: Floats | None = None  # of each class's logit, if a document can have several classes

    @classmethod
    def untrained(cls, unit: float) -> RidgeHead:
        """Return a head that has seen no document. `unit` is the weight of one token."""
        return cls(
            regression=Regression.untrained(num_features=0, num_targets=0, unit=unit),
            means=sparse.csr_matrix((0, 0), dtype=np.float32),
        )

    def scores(self, features: sparse.csr_matrix) -> Floats:
        """Return documents by classes. Words that came after its training have no weight."""
        seen = features[:, : self.regression.num_features]
        return multiply(seen, self.regression.weights, Workers())

    def logits(self, features: sparse.csr_matrix) -> Floats:
        """Return the scores, calibrated."""
        scores = self.scores(features)
        if self.offsets is None:
            return self.sharpness * scores
        return self.sharpness * straightened(scores) + self.offsets

    def including(
        self, features: sparse.csr_matrix, batch: RidgeBatch, workers: Workers
    ) -> RidgeHead:
        """Fit more documents."""
        targets, sizes, row_weights, is_private = batch
        earlier = self._widened(num_features=features.shape[1], num_classes=len(sizes))
        new_sizes = sizes + targets.sum(axis=0)

        # After the documents comes a row for each class: its earlier mean, which should keep
        # the scores that it has. Scaling a row by a root weights its squared error.
        scales = np.sqrt(row_weights).astype(np.float32)
        earlier_scores = earlier.means @ earlier.regression.weights
        rows = sparse.diags(scales) @ sparse.vstack((features, earlier.means), "csr")
        row_targets = scales[:, None] * np.vstack((targets, earlier_scores))
        regression = earlier.regression.including(rows, row_targets, workers)

        if is_private.any() and not is_private.all():
            # The classes' weights may add up to about zero, so that the others' would give the
            # private texts away. They are fitted again without those.
            is_public = np.append(targets @ is_private < 0.5, ~is_private)
            public = earlier.regression.including(rows[is_public], row_targets[is_public], workers)
            weights = np.where(is_private, regression.weights, public.weights)
            regression = replace(public, weights=weights)

        sums = sparse.diags(sizes) @ earlier.means + sparse.csr_matrix(targets.T) @ features
        means = sparse.diags(1 / np.maximum(new_sizes, 1e-9)) @ sums
        return replace(self, regression=regression, means=means.astype(np.float32))

    def without_embeddings_of(self, is_chosen: Mask, width: int, by_words: RidgeHead) -> RidgeHead:
        """Let some classes be known by words alone, with the weights that `by_words` has for them.

        The first `width` features are those of the embedding.
        """
        word_weights = np.pad(by_words.regression.weights, ((width, 0), (0, 0)))
        weights = np.where(is_chosen, word_weights, self.regression.weights)

        means = self.means.copy()
        in_chosen_row = is_chosen.repeat(np.diff(means.indptr))
        means.data[in_chosen_row & (means.indices < width)] = 0
        means.eliminate_zeros()
        return replace(self, regression=replace(self.regression, weights=weights), means=means)

    def blanked(self, is_chosen: Mask) -> RidgeHead:
        """Drop all that is known of some classes' documents."""
        weights = np.where(is_chosen, np.float32(0), self.regression.weights)
        means = sparse.diags((~is_chosen).astype(np.float32)) @ self.means
        means.eliminate_zeros()
        return replace(self, regression=replace(self.regression, weights=weights), means=means)

    def _widened(self, num_features: int, num_classes: int) -> RidgeHead:
        """Make room for new words and new classes, with zeros."""
        regression = self.regression.widened(num_features)
        num_new_classes = num_classes - regression.num_targets
        weights = np.pad(regression.weights, ((0, 0), (0, num_new_classes)))
        means = self.means.copy()
        means.resize(num_classes, num_features)
        return replace(self, regression=replace(regression, weights=weights), means=means)


@dataclass(frozen=True, eq=False)
class LabelClassifier:
    """Scores each of the user's classes for a document, and knows the labels that it learned from.

    It has two heads, so that a document without an embedding is read by one that never had any.
    """

    scheme: LabelScheme
    sizes: Floats  # by class: the distinct documents that it was learned from
    frequencies: DocumentFrequencies
    by_words: RidgeHead
    by_embeddings: RidgeHead | None  # which reads the words too
    labelled: KnownLabels
    covered: Mask  # by topic: whether it has a labelled document, or a class's sentence is near
    abstains: bool  # whether documents in the other topics get no label
    is_calibrated: bool = False  # on held-out labels; if not, its logits only rank the classes

    @classmethod
    def untrained(cls, documents: Block, num_topics: int) -> LabelClassifier:
        """Return a classifier that knows no class, and whose tf-idf suits some documents."""
        by_word = np.bincount(documents.words, minlength=documents.num_words)
        head = RidgeHead.untrained(typical_weight(documents))
        return cls(
            scheme=LabelScheme(classes=()),
            sizes=np.zeros(0),
            frequencies=DocumentFrequencies(len(documents), by_word),
            by_words=head,
            by_embeddings=head if "projected" in documents.metadata else None,
            labelled=KnownLabels.none(),
            covered=np.zeros(num_topics, bool),
            abstains=False,
        )

    @property
    def classes(self) -> Classes:
        """The user's value for each class."""
        return self.scheme.classes

    @property
    def is_private(self) -> Mask:
        """By class: whether its weights and mean words would be those of one or two texts."""
        is_small = (self.sizes > 0) & (self.sizes < FEWEST_DOCUMENTS)
        num_documents = max(self.frequencies.documents, self.sizes.sum())
        return is_small & (num_documents >= FEW_TEXTS)

    def logits(self, block: Block) -> Floats:
        """Return documents by classes. A document that has an embedding is read with it."""
        logits = self.by_words.logits(self.features(block))
        if self.by_embeddings is None or "projected" not in block.metadata:
            return logits
        projected = block.metadata["projected"]
        with_embeddings = self.by_embeddings.logits(self.features(block, projected))
        has_embedding = projected.any(axis=1)
        logits[has_embedding] = with_embeddings[has_embedding]
        return logits

    def probabilities(self, logits: Floats) -> Floats:
        """Return documents by classes. A row adds up to one only if the classes are exclusive."""
        return expit(logits) if self.scheme.is_multilabel else softmax(logits, axis=1)

    def decisions(self, probabilities: Floats) -> Mask:
        """Mark the classes that each document gets."""
        if self.scheme.is_multilabel:
            return probabilities >= LEAST_PROBABILITY
        return one_hot(probabilities.argmax(axis=1), len(self.classes)) > 0

    def including(
        self, scheme: LabelScheme, documents: Block, targets: Floats, workers: Workers
    ) -> LabelClassifier:
        """Learn from more documents. The scheme has the earlier classes first, and then any new."""
        sizes = np.pad(self.sizes, (0, len(scheme.classes) - len(self.classes)))
        new_sizes = sizes + targets.sum(axis=0)
        learned = replace(self, scheme=scheme, sizes=new_sizes)
        if scheme.is_multilabel:  # a document says as much of the classes that it lacks
            row_weights = np.append(np.ones(len(targets)), sizes)
        else:
            class_weights = _class_weights(new_sizes)
            row_weights = np.append(targets @ class_weights, sizes * class_weights)
        batch = RidgeBatch(targets, sizes, row_weights, learned.is_private)

        by_words = self.by_words.including(self.features(documents), batch, workers)
        learned = replace(learned, by_words=by_words)
        if self.by_embeddings is None:
            return learned

        projected = documents.metadata.get("projected")
        if projected is None:
            width = (
                self.by_embeddings.regression.num_features - self.by_words.regression.num_features
            )
            projected = np.zeros((len(documents), width), np.float32)
        features = self.features(documents, projected)
        head = self.by_embeddings.including(features, batch, workers)
        # The weights of a class with one or two documents would give their embeddings away.
        is_small = new_sizes < FEWEST_DOCUMENTS
        head = head.without_embeddings_of(is_small, projected.shape[1], by_words)
        return replace(learned, by_embeddings=head)

    def redacted(self) -> LabelClassifier:
        """Return what may be saved: nothing by which one text could be known or guessed."""
        is_private = self.is_private
        by_embeddings = self.by_embeddings
        return replace(
            self.without_labels(),
            by_words=self.by_words.blanked(is_private),
            by_embeddings=None if by_embeddings is None else by_embeddings.blanked(is_private),
        )

    def without_labels(self) -> LabelClassifier:
        """Forget which documents were labelled, and with what."""
        scheme = replace(self.scheme, sets=())
        return replace(self, scheme=scheme, labelled=self.labelled.forgotten())

    def renumbered(self, transfer: Floats) -> LabelClassifier:
        """Follow an edit of the topics, given as new topics by old."""
        return replace(self, covered=transfer @ self.covered > 0)

    def tfidf(self, block: Block) -> sparse.csr_matrix:
        """Return unit rows of sublinear tf-idf. A word that came later is as rare as any."""
        frequencies = self.frequencies.widened(block.num_words)
        return frequencies.tfidf(block, self.by_words.regression.unit).to_csr()

    def features(self, block: Block, projected: Floats | None = None) -> sparse.csr_matrix:
        """Return what a head reads: any `projected` embeddings, an intercept, and the tf-idf.

        The words come last, so that the vocabulary can grow.
        """
        leading: Floats = np.full((len(block), 1), _INTERCEPT, np.float32)
        if projected is not None:
            leading = np.hstack((unit_rows(projected), leading))
        return sparse.hstack((sparse.csr_matrix(leading), self.tfidf(block)), "csr")


def straightened(scores: Floats) -> Floats:
    """Turn the scores of classes that are not exclusive into what their logits are linear in.

    Such a score is itself a rough probability, and mostly near zero, where logits change fastest.
    """
    return np.sqrt(np.maximum(scores, 0))


def _class_weights(sizes: Floats) -> Floats:
    """Weight a document by the root of its class's rarity, so that rare classes are found too.

    The documents' mean weight is one.
    """
    weights = np.maximum(sizes, 1) ** -0.5
    return weights * (sizes.sum() / (weights @ sizes))
