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

REGULARIZER = 1 / 4  # γ, where a cost is one less a cosine
# Each side of the problem has about so many words, unless the topics need more.
MOST_WORDS, _FEWEST_TOPIC_WORDS = 2048, 16
_TILE_ROWS = 512


@dataclass(frozen=True, eq=False)
class WordTransport:
    """The topics' side of the solution."""

    words: Ints  # topics by places: each topic's leading words
    vectors: Floats  # of those, topic after topic
    scalings: Floats  # topics by places, for each unit of the topic's mass

    @classmethod
    def solve(
        cls,
        topics: Floats,
        topic_masses: Floats,
        word_masses: Floats,
        vectors_of: Callable[[Ints], Floats],
    ) -> WordTransport:
        """Run Sinkhorn's iteration. A word without a vector must have no mass, and some must."""
        words = _leading_words(topics, np.flatnonzero(word_masses))
        vectors = vectors_of(words.ravel())
        topic_masses = (topic_masses / topic_masses.sum())[:, None]
        demands = shares(np.take_along_axis(topics, words, axis=1)) * topic_masses
        sources, draws = np.unique(even_draws(word_masses, MOST_WORDS), return_counts=True)
        supplies = draws / MOST_WORDS
        scalings = column_scalings(gibbs(vectors_of(sources), vectors), supplies, demands.ravel())
        scalings = scalings.reshape(words.shape) / topic_masses
        return cls(words, vectors, scalings.astype(np.float32))

    def reach(self, vectors: Floats) -> Floats:
        """Return words by topics: what each word sends to a topic, for each unit of its mass."""
        reach = np.empty((len(vectors), len(self.words)), np.float32)
        for tile in tiles(len(vectors), _TILE_ROWS):
            by_topic = gibbs(vectors[tile], self.vectors).reshape(-1, *self.words.shape)
            reach[tile] = np.einsum("wkp,kp->wk", by_topic, self.scalings)
        return reach

    def moves(self, vectors: Floats, topic: int) -> tuple[Floats, Floats]:
        """Return words by a topic's `words`: the parts that each sends there, and the costs."""
        own = self.vectors.reshape(*self.words.shape, -1)[topic]
        return shares(gibbs(vectors, own) * self.scalings[topic]), 1 - vectors @ own.T


def gibbs(vectors: Floats, others: Floats) -> Floats:
    """Return ``exp(-cost / γ)`` from some words to others."""
    exponents = (vectors / np.float32(REGULARIZER)).astype(np.float32) @ others.T
    exponents -= np.float32(1 / REGULARIZER)
    return np.exp(exponents, out=exponents)


def _leading_words(topics: Floats, candidates: Ints) -> Ints:
    count = max(MOST_WORDS // len(topics), _FEWEST_TOPIC_WORDS)
    order = (np.argsort(-topic[candidates], kind="stable")[:count] for topic in topics)
    return np.array([candidates[best] for best in order])
