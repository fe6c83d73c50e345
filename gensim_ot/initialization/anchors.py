"""Topics whose place is given before the documents are clustered: by seed words, or by a name."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.geometry import clustering
from gensim_ot.support.arrays import Floats, Ints, unit_rows

_NEARLY = 0.8


class Anchors(NamedTuple):
    """Some topics, and the direction of each among the documents' points."""

    topics: Ints
    directions: Floats

    @classmethod
    def of_documents(cls, points: Floats, topics: Ints) -> Anchors:
        """Place topics at their documents. A document of the topic -1 has none."""
        numbers, groups = np.unique(topics[topics >= 0], return_inverse=True)
        return cls(numbers, unit_rows(clustering.sums(points[topics >= 0], groups)))

    def over(self, others: Anchors | None) -> Anchors:
        """Add other anchors, for the topics that have none yet."""
        if others is None:
            return self
        free = ~np.isin(others.topics, self.topics)
        topics = np.append(self.topics, others.topics[free])
        return Anchors(topics, np.vstack((self.directions, others.directions[free])))

    def attract(self, points: Floats, clusters: Ints) -> Ints:
        """Give each topic the documents that it suits nearly as well as their cluster does.

        The other documents get -1.
        """
        own = (points * unit_rows(clustering.sums(points, clusters))[clusters]).sum(axis=1)
        likeness = points @ self.directions.T
        return np.where(likeness.max(axis=1) > _NEARLY * own, self.topics[likeness.argmax(1)], -1)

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
