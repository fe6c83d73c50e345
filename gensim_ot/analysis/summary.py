"""All that tables and plots know of a model: plain numbers and words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats, Ints, Mask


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
    hashes: Ints  # copies of a document have the same
    typicality: Floats | None = None
    refitted: tuple[Floats, ...] = ()  # the same shares, by any refits
    cut: tuple[Mixtures, Spans] | None = None  # their passages, if they were read in passages
    points: Floats | None = None  # their projected embeddings

    @classmethod
    def stacked(cls, batches: Sequence[Mixtures]) -> Mixtures:
        """Join batches that are not cut."""
        columns = zip(*batches, strict=True)
        shares, counts, has_content, hashes, typicality, refitted, _, points = columns
        return cls(
            np.concatenate(shares),
            sparse.vstack(counts, "csr"),
            np.concatenate(has_content),
            np.concatenate(hashes),
            None if typicality[0] is None else np.concatenate(typicality),
            tuple(map(np.concatenate, zip(*refitted, strict=True))),
            points=None if points[0] is None else np.concatenate(points),
        )

    def select(self, rows: slice | Mask) -> Mixtures:
        """Return some of the documents, without their passages."""
        return Mixtures(
            self.shares[rows],
            self.counts[rows],
            self.has_content[rows],
            self.hashes[rows],
            None if self.typicality is None else self.typicality[rows],
            tuple(shares[rows] for shares in self.refitted),
            points=None if self.points is None else self.points[rows],
        )

    def passages(self, texts: list[str] | None) -> tuple[Mixtures, Spans, list[str] | None]:
        """Return what can be quoted: the passages, or else the documents whole."""
        whole = list(map(len, texts)) if texts else [0] * len(self.shares)
        passages, spans = self.cut or (self, Spans.whole(whole))
        return passages, spans, texts and spans.pieces(texts)

    @property
    def all_shares(self) -> Floats:
        """The model's shares, and beside them each refit's."""
        return np.hstack((self.shares, *self.refitted))

    def votes(self) -> sparse.csr_matrix:
        """Give each document's one vote to its main topic, or share it among its passages'."""
        passages, spans = self.cut or (self, Spans.whole([1] * len(self.shares)))
        rows = np.flatnonzero((topics := passages.main_topics()) >= 0)
        lengths, texts = np.maximum(spans.stops - spans.starts, 1)[rows], spans.texts[rows]
        weights = lengths / np.bincount(texts, lengths)[texts]
        return sparse.csr_matrix((weights, (texts, topics[rows])), self.shares.shape)

    def main_topics(self, threshold: float = 0.0) -> Ints:
        """Return each document's largest topic, or -1 if it is empty or less typical than that."""
        belongs = self.has_content
        if self.typicality is not None:
            belongs = belongs & (self.typicality >= threshold)
        return np.where(belongs, self.shares.argmax(axis=1), -1)
