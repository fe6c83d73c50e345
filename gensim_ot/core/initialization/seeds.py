"""Seed words: they place some topics before the documents are clustered, and hold them there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares, unit_rows
from gensim_ot.core.geometry import clustering

_NEARLY = 0.8  # of a document's similarity to its own cluster
_RANK = 5  # a seed word is at least as probable as the topic's own word of this rank
_LARGEST_SHARE = 0.2  # of a topic, that a long list of seed words may take


class Anchors(NamedTuple):
    """The seeded topics, and the direction of each among the documents' vectors."""

    topics: Ints
    directions: Floats

    def attract(self, vectors: Floats, clusters: Ints) -> Ints:
        """Give each topic the documents that it suits nearly as well as their cluster does.

        The other documents get -1.
        """
        to_cluster = (vectors * clustering.centres_of(vectors, clusters)[clusters]).sum(axis=1)
        to_anchors = vectors @ self.directions.T
        is_attracted = to_anchors.max(axis=1) > _NEARLY * to_cluster
        return np.where(is_attracted, self.topics[to_anchors.argmax(axis=1)], -1)

    def renumber(self, vectors: Floats, clusters: Ints, num_topics: int) -> Ints:
        """Give each topic the whole cluster that is most like it."""
        centres = clustering.centres_of(vectors, clusters)
        centres = np.pad(centres, ((0, num_topics - len(centres)), (0, 0)))
        matches = clustering.assignment(self.directions @ centres.T)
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

    def anchors(self, tfidf: sparse.csr_matrix, vectors: Floats) -> Anchors:
        """Return the mean direction of the documents that hold each topic's seed words."""
        # Squared, so that a document with several of the words outweighs a passing mention.
        weights = np.square(tfidf @ self.weights.T)
        return Anchors(self.topics, unit_rows(weights.T @ vectors))

    def fixed_shares(self, num_topics: int) -> Floats:
        """Return words by topics: the share of each word's tokens that a topic is sure of."""
        weights = np.zeros((num_topics, self.weights.shape[1]))
        weights[self.topics] = self.weights
        return (weights / np.maximum(weights.sum(axis=0), 1)).T.astype(np.float32)

    def enforce(self, topics: Floats) -> Floats:
        """Raise the seed words to their floor, so that a topic cannot drift away from them."""
        seeded = topics[self.topics]
        other_words = np.sort(np.where(self.weights == 1, 0, seeded), axis=1)[:, ::-1]
        floors = other_words[:, min(_RANK, other_words.shape[1]) - 1]
        floors = np.minimum(floors, _LARGEST_SHARE / self.weights.sum(axis=1))
        topics = topics.copy()
        topics[self.topics] = shares(np.maximum(seeded, floors[:, None] * self.weights))
        return topics
