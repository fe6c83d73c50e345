"""A ridge regression on sparse features, which can learn more without its earlier documents.

The embedding head uses it to predict topics from words, and the label classifier to predict labels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.kernels.product import Padded, product
from gensim_ot.core.workers import Workers

_PENALTY = 1.0  # on each squared weight: as much as one document of a single word
_STEPS = 4  # of conjugate gradients; stopping early holds the weights of rare words back
_TINY = 1e-30  # keeps a column that has converged from dividing by zero


@dataclass(frozen=True, eq=False)
class Regression:
    """A linear map from a document's features to a score for each target: a topic, or a class.

    The features are unit rows of sublinear tf-idf. The label classifier puts a few more in front.
    """

    weights: Floats  # features by targets
    precision: Floats  # by feature: how firmly the earlier documents hold its weights
    unit: float  # the weight of one token, which the tf-idf needs

    @classmethod
    def untrained(cls, num_features: int, num_targets: int, unit: float) -> Regression:
        """Return a regression that has seen no document."""
        return cls(
            weights=np.zeros((num_features, num_targets), np.float32),
            precision=np.zeros(num_features, np.float32),
            unit=unit,
        )

    @property
    def num_features(self) -> int:
        """The number of features that have weights."""
        return self.weights.shape[0]

    @property
    def num_targets(self) -> int:
        """The number of topics or classes that it scores."""
        return self.weights.shape[1]

    def scores(self, tfidf: Block) -> Floats:
        """Return documents by targets: about one for a document's target, and zero for others."""
        return product(tfidf.arrays, self._padded_weights)

    def including(
        self, features: sparse.csr_matrix, targets: Floats, workers: Workers
    ) -> Regression:
        """Fit more documents.

        The earlier ones are not needed: through `precision` they hold each weight where it is.
        """
        residuals = targets.astype(np.float32) - multiply(features, self.weights, workers)
        penalties = self.precision + np.float32(_PENALTY)
        change = ridge(features, residuals, penalties, workers)
        precision = self.precision + _column_squares(features)
        return replace(self, weights=self.weights + change, precision=precision)

    def widened(self, num_words: int) -> Regression:
        """Add features up to a total of `num_words`. The new ones have no weight yet."""
        added = num_words - self.num_features
        return replace(
            self,
            weights=np.pad(self.weights, ((0, added), (0, 0))),
            precision=np.pad(self.precision, (0, added)),
        )

    def renumbered(self, transfer: Floats) -> Regression:
        """Follow an edit of the topics, given as new topics by old.

        No new fit is needed, since the weights are linear in the targets.
        """
        return replace(self, weights=self.weights @ transfer.T.astype(np.float32, order="C"))

    def handed_over(self, taken: Floats) -> Regression:
        """Move weight to new topics.

        `taken` is topics by words: the share of a word's weights that a topic takes from all.
        """
        kept = self.weights * (1 - taken.sum(axis=0))[:, None]
        received = taken.T * self.weights.sum(axis=1, keepdims=True)
        return replace(self, weights=kept + received)

    @cached_property
    def _padded_weights(self) -> Padded:
        return Padded.of(self.weights)


def ridge(
    features: sparse.csr_matrix,
    targets: Floats,
    penalties: Floats,
    workers: Workers,
    steps: int = _STEPS,
) -> Floats:
    """Minimise ``‖X w - y‖² + Σ penalties · w²`` for each column ``y`` of `targets`.

    It takes some `steps` of conjugate gradients on the normal equations, with their diagonal as
    the preconditioner. The result is features by targets.
    """
    transposed = features.T.tocsr()
    diagonal = (_column_squares(features) + penalties)[:, None]

    residual = multiply(transposed, targets, workers)
    solution = np.zeros_like(residual)
    direction = residual / diagonal
    error = _column_products(residual, direction)
    for _ in range(steps):
        image = multiply(transposed, multiply(features, direction, workers), workers)
        image += penalties[:, None] * direction
        step_length = error / np.maximum(_column_products(direction, image), _TINY)
        solution += step_length * direction
        residual -= step_length * image

        preconditioned = residual / diagonal
        previous_error = error
        error = _column_products(residual, preconditioned)
        direction = preconditioned + error / np.maximum(previous_error, _TINY) * direction
    return solution


def _column_products(first: Floats, second: Floats) -> Floats:
    """Return the dot product of each column of one matrix with the same column of another."""
    return np.einsum("wk,wk->k", first, second)


def _column_squares(features: sparse.csr_matrix) -> Floats:
    """Return each column's sum of squares."""
    totals = np.bincount(features.indices, np.square(features.data), features.shape[1])
    return totals.astype(np.float32)
