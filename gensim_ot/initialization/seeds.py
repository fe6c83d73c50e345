"""Seed words: they gather a topic's first documents, and then keep a place among its top words."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ot.initialization.anchors import Anchors
from gensim_ot.support.arrays import Floats, Ints, shares, unit_rows

_RANK = 5  # a seed word is at least as probable as the topic's own word of this rank
_LARGEST_SHARE = 0.2  # of a topic, that a long list of seed words may claim


@dataclass(frozen=True, eq=False)
class Seeds:
    """The seeded topics, and each one's words."""

    topics: Ints
    weights: Floats  # seeded topics by words; a row's largest is one

    def anchors(self, tfidf: sparse.csr_matrix, points: Floats) -> Anchors:
        """Return the mean direction of the documents that hold each topic's seed words."""
        # Squared, so that a document with several of the words outweighs a passing mention.
        return Anchors(self.topics, unit_rows(np.square(tfidf @ self.weights.T).T @ points))

    def enforce(self, topics: Floats) -> Floats:
        """Raise the seed words to their floor, so that a topic cannot drift away from them."""
        rows = topics[self.topics]
        own = np.sort(np.where(self.weights == 1, 0, rows), axis=1)[:, ::-1]
        level = own[:, min(_RANK, own.shape[1]) - 1]
        level = np.minimum(level, _LARGEST_SHARE / self.weights.sum(axis=1))
        topics = topics.copy()
        topics[self.topics] = shares(np.maximum(rows, level[:, None] * self.weights))
        return topics
