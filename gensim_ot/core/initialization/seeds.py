"""Topics whose place is given before the documents are clustered: by seed words, or by a name."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares, unit_rows
from gensim_ot.core.geometry import clustering

_NEARLY = 0.8
_RANK = 5  # a seed word is at least as probable as the topic's own word of this rank
_LARGEST_SHARE = 0.2  # of a topic, that a long list of seed words may take


class Anchors(NamedTuple):
    """Some topics, and the direction of each among the documents' points."""

    topics: Ints
    directions: Floats

    def attract(self, points: Floats, clusters: Ints) -> Ints:
        """Give each topic the documents that it suits nearly as well as their cluster does.

        The other documents get -1.
        """
        own = (points * unit_rows(clustering.sums(points, clusters))[clusters]).sum(axis=1)
        similarity = points @ self.directions.T
        return np.where(
            similarity.max(axis=1) > _NEARLY * own, self.topics[similarity.argmax(1)], -1
        )

    def renumber(self, points: Floats, clusters: Ints, num_topics: int) -> Ints:
        """Give each topic the whole cluster that is most like it."""
        from scipy.optimize import linear_sum_assignment

        centres = unit_rows(clustering.sums(points, clusters))
        centres = np.pad(centres, ((0, num_topics - len(centres)), (0, 0)))
        _, matches = linear_sum_assignment(self.directions @ centres.T, maximize=True)
        numbers = np.empty(num_topics, np.int64)
        numbers[matches] = self.topics
        numbers[np.setdiff1d(np.arange(num_topics), matches)] = self.others(num_topics)
        return numbers[clusters]

    def others(self, num_topics: int) -> Ints:
        """Return the topics without an anchor."""
        return np.setdiff1d(np.arange(num_topics), self.topics)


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
