"""`Mixtures`, one batch of documents as a model has read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.spans import Spans
from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot


class Mixtures(NamedTuple):
    """Some consecutive documents, with the topics' shares of each."""

    shares: Floats  # documents by topics
    counts: sparse.csr_matrix  # documents by the model's words
    has_content: Mask  # a known word, or an embedding
    hashes: Ints  # copies of a document have the same
    typicality: Floats | None = None
    refitted: tuple[Floats, ...] = ()  # the same shares, by any refits
    cut: tuple[Mixtures, Spans] | None = None  # their passages, if they were read in passages
    projected: Floats | None = None  # their projected embeddings

    @classmethod
    def stacked(cls, batches: Sequence[Mixtures]) -> Mixtures:
        """Join some batches into one, without their passages."""
        typicality = [batch.typicality for batch in batches if batch.typicality is not None]
        projected = [batch.projected for batch in batches if batch.projected is not None]
        by_refit = zip(*[batch.refitted for batch in batches], strict=True)
        return cls(
            shares=np.concatenate([batch.shares for batch in batches]),
            counts=sparse.vstack([batch.counts for batch in batches], "csr"),
            has_content=np.concatenate([batch.has_content for batch in batches]),
            hashes=np.concatenate([batch.hashes for batch in batches]),
            typicality=np.concatenate(typicality) if typicality else None,
            refitted=tuple(np.concatenate(shares) for shares in by_refit),
            projected=np.concatenate(projected) if projected else None,
        )

    def select(self, rows: slice | Mask) -> Mixtures:
        """Return some of the documents, without their passages."""
        return Mixtures(
            shares=self.shares[rows],
            counts=self.counts[rows],
            has_content=self.has_content[rows],
            hashes=self.hashes[rows],
            typicality=None if self.typicality is None else self.typicality[rows],
            refitted=tuple(shares[rows] for shares in self.refitted),
            projected=None if self.projected is None else self.projected[rows],
        )

    def trimmed(self, with_counts: bool) -> Mixtures:
        """Drop what takes most memory: the embeddings and, unless they are wanted, the counts."""
        counts = self.counts if with_counts else sparse.csr_matrix((len(self.shares), 0))
        cut = None
        if self.cut is not None:
            passages, spans = self.cut
            cut = (passages.trimmed(with_counts), spans)
        return self._replace(counts=counts, cut=cut, projected=None)

    def rounded(self) -> Mixtures:
        """Give each document wholly to its main topic, whatever its passages are about."""
        main_topics = self.shares.argmax(axis=1)
        return self._replace(shares=one_hot(main_topics, self.shares.shape[1]), cut=None)

    def passages(self, texts: list[str] | None) -> tuple[Mixtures, Spans, list[str] | None]:
        """Return the passages, where they are, and their part of any `texts`.

        A document that was not cut is its own one passage.
        """
        if self.cut is not None:
            passages, spans = self.cut
        else:
            passages = self
            spans = Spans.whole([len(text) for text in texts] if texts else [0] * len(self.shares))
        return passages, spans, spans.pieces(texts) if texts else texts

    @property
    def all_shares(self) -> Floats:
        """The model's shares, and beside them each refit's."""
        return np.hstack((self.shares, *self.refitted)) if self.refitted else self.shares

    def main_topics(self, threshold: float = 0.0) -> Ints:
        """Return each document's largest topic, or -1 if it is empty or less typical than that."""
        belongs = self.has_content
        if self.typicality is not None:
            belongs = belongs & (self.typicality >= threshold)
        return np.where(belongs, self.shares.argmax(axis=1), -1)

    def main_topic_weights(self) -> sparse.csr_matrix:
        """Return documents by topics, with a one at each document's main topic.

        A document that was cut divides its one among its passages' main topics, by their lengths.
        """
        passages, spans, _ = self.passages(None)
        topics = passages.main_topics()
        has_topic = topics >= 0
        documents = spans.texts[has_topic]
        lengths = np.maximum(spans.lengths[has_topic], 1)
        weights = lengths / np.bincount(documents, lengths)[documents]
        return sparse.csr_matrix((weights, (documents, topics[has_topic])), self.shares.shape)
