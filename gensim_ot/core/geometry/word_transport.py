"""Optimal transport from a corpus's words to its topics' words, in pretrained vectors.

Each topic must receive its share of the corpus, and each of its words that word's part of it.
That keeps a word which lies near everything from drawing everything to its topic. The solution
gives each topic word ``u`` a scaling. Any word ``w`` with a vector, in the corpus or not, then
moves to ``u`` in proportion to ``scaling(u) exp(-cost(w, u) / γ)``.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, even_draws, shares
from gensim_ot.core.kernels.dense_sinkhorn import column_scalings
from gensim_ot.core.workers import tiles

REGULARIZER = 1 / 4  # γ, where the cost between two words is one minus their cosine
MOST_WORDS = 2048  # about so many are on each side of the problem, unless the topics need more
_FEWEST_TOPIC_WORDS = 16  # that stand for a topic, however many topics there are
_TILE_WORDS = 512  # whose kernel with all the topics' words is held at once


@dataclass(frozen=True, eq=False)
class WordTransport:
    """The topics' side of the solution, which is all that is needed to move any word."""

    words: Ints  # topics by ranks: each topic's leading words
    vectors: Floats  # a row for each of those words, topic after topic
    scalings: Floats  # topics by ranks, for each unit of the topic's mass

    @classmethod
    def solve(
        cls,
        topics: Floats,
        topic_masses: Floats,
        word_masses: Floats,
        vectors_of: Callable[[Ints], Floats],
    ) -> WordTransport:
        """Solve the problem by Sinkhorn's iteration.

        A word without a vector must have no mass, and some word must have one.
        """
        words = _leading_words(topics, candidates=np.flatnonzero(word_masses))
        vectors = vectors_of(words.ravel())
        topic_shares = (topic_masses / topic_masses.sum())[:, None]
        demands = shares(np.take_along_axis(topics, words, axis=1)) * topic_shares

        # A bounded sample of the corpus's tokens stands for all of them.
        sources, draws = np.unique(even_draws(word_masses, MOST_WORDS), return_counts=True)
        supplies = draws / MOST_WORDS

        kernel = _gibbs_kernel(vectors_of(sources), vectors)
        scalings = column_scalings(kernel, supplies, demands.ravel())
        scalings = scalings.reshape(words.shape) / topic_shares
        return cls(words=words, vectors=vectors, scalings=scalings.astype(np.float32))

    def reach(self, vectors: Floats) -> Floats:
        """Return words by topics: what each word sends to a topic, for each unit of its mass."""
        num_topics, num_ranks = self.words.shape
        reach = np.empty((len(vectors), num_topics), np.float32)
        for tile in tiles(len(vectors), _TILE_WORDS):
            kernel = _gibbs_kernel(vectors[tile], self.vectors)
            by_topic = kernel.reshape(-1, num_topics, num_ranks)
            reach[tile] = np.einsum("wkr,kr->wk", by_topic, self.scalings)
        return reach

    def moves(self, vectors: Floats, topic: int) -> tuple[Floats, Floats]:
        """Return how each word divides among one topic's `words`, and the cost of each move."""
        num_topics, num_ranks = self.words.shape
        topic_vectors = self.vectors.reshape(num_topics, num_ranks, -1)[topic]
        parts = shares(_gibbs_kernel(vectors, topic_vectors) * self.scalings[topic])
        costs = 1 - vectors @ topic_vectors.T
        return parts, costs


def _gibbs_kernel(sources: Floats, targets: Floats) -> Floats:
    """Return ``exp(-cost / γ)`` from some words' unit vectors to others'."""
    exponents = (sources / np.float32(REGULARIZER)).astype(np.float32) @ targets.T
    exponents -= np.float32(1 / REGULARIZER)
    return np.exp(exponents, out=exponents)


def _leading_words(topics: Floats, candidates: Ints) -> Ints:
    """Return topics by ranks: each topic's likeliest words among the `candidates`."""
    count = max(MOST_WORDS // len(topics), _FEWEST_TOPIC_WORDS)
    leading = []
    for topic in topics:
        likeliest = np.argsort(-topic[candidates], kind="stable")[:count]
        leading.append(candidates[likeliest])
    return np.array(leading)
