"""All that tables and plots know of a model: plain numbers and words."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.support.arrays import Floats, Ints, Mask


class TopicSummary(NamedTuple):
    """One topic."""

    number: int
    share: float  # of the training words
    words: list[str]  # the most probable first
    probabilities: list[float]
    name: str
    is_named: bool  # by the user
    documents: int | None  # those whose main topic it is


class Summary(NamedTuple):
    """Some of a model's topics, in the order to show them, and how its training went."""

    topics: list[TopicSummary]
    history: list[float]
    converged: bool


class Mixtures(NamedTuple):
    """Some consecutive documents, as the model reads them."""

    shares: Floats  # documents by topics
    counts: sparse.csr_matrix  # documents by the model's words
    has_content: Mask  # a known word, or an embedding
    typicality: Floats | None = None
    refitted: tuple[Floats, ...] = ()  # the same shares, by any refits

    @property
    def all_shares(self) -> Floats:
        """The model's shares, and beside them each refit's."""
        return np.hstack((self.shares, *self.refitted))

    def main_topics(self, threshold: float = 0.0) -> Ints:
        """Return each document's largest topic, or -1 if it is empty or less typical than that."""
        belongs = self.has_content
        if self.typicality is not None:
            belongs = belongs & (self.typicality >= threshold)
        return np.where(belongs, self.shares.argmax(axis=1), -1)
