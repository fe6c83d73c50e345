"""What every solver starts from: the sample in parts of one theme each, and their topics."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.solvers.base import as_topics
from gensim_ot.support.arrays import Floats, Ints, shares

_BACKGROUND = 0.1


class Start(NamedTuple):
    """A first topic for each part."""

    parts: Block  # the sample's documents themselves, unless they mix themes
    topics: Ints  # by part
    num_topics: int  # some of which may have no part
    shared: Floats | None = None  # if they do, topics by words: the damped counts, as shared out
    given: Floats | None = None  # topics by words, if those came first and the parts follow them

    @property
    def mixed(self) -> bool:
        """Whether the documents mix themes."""
        return self.shared is not None

    def proportions(self, sample: Block) -> Floats:
        """Return the sample's documents by topics: the share of each in its parts."""
        lengths = np.zeros((len(sample), self.num_topics), np.float32)
        lengths[sample.positions.searchsorted(self.parts.positions), self.topics] = (
            self.parts.lengths
        )
        return shares(lengths)

    def main_topics(self, sample: Block) -> Ints:
        """Return the topic of each document's heaviest part."""
        return self.proportions(sample).argmax(axis=1) if self.mixed else self.topics

    def word_counts(self) -> Floats:
        """Return topics by words: the weight of each word in each topic's parts."""
        if self.shared is not None:
            return shares(self.shared.T).T * self.parts.word_totals
        cells = self.topics[self.parts.rows] * self.parts.num_words + self.parts.words
        counts = np.bincount(cells, self.parts.weights, self.num_topics * self.parts.num_words)
        return counts.astype(np.float64, copy=False).reshape(self.num_topics, -1)

    def mean_topics(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return each topic's words, with a little of the corpus's unless given, and its mass."""
        counts = self.word_counts()
        if self.given is not None:
            return self.given.astype(np.float32), counts.sum(axis=1)
        mass, topics = counts.sum(axis=1), with_background(counts, counts.sum(axis=0))
        used = np.bincount(self.topics, self.parts.lengths, self.num_topics)
        return fill_spare_topics(topics, used, rng), mass


def with_background(counts: Floats, word_totals: Floats) -> Floats:
    """Turn counts into topics that each have a little of every word."""
    return as_topics((1 - _BACKGROUND) * shares(counts) + _BACKGROUND * shares(word_totals[None]))


def fill_spare_topics(topics: Floats, mass: Floats | Ints, rng: np.random.Generator) -> Floats:
    """Replace each topic that got no document with a variation on one that did.

    It happens when there are more topics than distinct documents. Identical topics would stay
    identical, and break pyLDAvis.
    """
    spare = np.flatnonzero(mass == 0)
    models = topics[rng.choice(np.flatnonzero(mass), len(spare))]
    topics = topics.copy()
    topics[spare] = as_topics(models * rng.lognormal(size=models.shape))
    return topics
