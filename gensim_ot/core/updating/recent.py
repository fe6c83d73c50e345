"""What a model keeps of its recent documents, so that evidence of a new theme adds up.

All of it is sums over documents: how many hold each word. A candidate that has only begun is the
sum of one or two, so it stays in memory.
"""

from __future__ import annotations

import operator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS


@dataclass(frozen=True, eq=False)
class Candidates:
    """Clusters of documents, each of which may turn out to be a new theme.

    Every field has a row per cluster, and adds up over its documents.
    """

    by_word: sparse.csr_matrix  # the documents that hold each word
    sizes: Floats  # in documents
    ages: Floats  # the sum, over its documents, of all the documents that have come since
    same_text: Floats  # the ordered pairs of documents that are passages of one text
    points: Floats  # the sum of the projected embeddings, which has no columns without any
    embedded: Floats  # the documents in that sum
    reports: Floats  # above zero once it was found to be a new theme, and got no topic

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def none(cls, dimensions: int) -> Candidates:
        """Return no clusters, for embeddings of so many dimensions."""
        by_word = sparse.csr_matrix((0, 0), dtype=np.float32)
        nothing = np.zeros(0)
        points = np.zeros((0, dimensions))
        return cls(by_word, nothing, nothing, nothing, points, nothing, nothing)

    @classmethod
    def of(cls, documents: Block, clusters: Ints, count: int, weight: float) -> Candidates:
        """Count documents that each stand for `weight`. One in the cluster -1 is left out.

        Their metadata has their ``projected`` embeddings and any ``sources``.
        """
        members = membership(clusters, count)
        texts = documents.metadata.get("sources", documents.positions)
        texts = np.unique(texts, return_inverse=True)[1]
        by_text = members @ membership(texts, len(texts)).T
        points = documents.metadata["projected"]
        is_embedded = distinct_points(points)
        sizes = members @ np.full(len(documents), weight)
        return cls(
            by_word=members @ documents.presence() * np.float32(weight),
            sizes=sizes,
            ages=sizes * weight * len(documents) / 2,
            same_text=by_text.power(2) @ np.full(len(texts), weight**2),
            points=members @ (points * is_embedded[:, None]).astype(np.float64),
            embedded=members @ is_embedded.astype(np.float64),
            reports=np.zeros(count),
        )

    @property
    def num_texts(self) -> Floats:
        """The effective number of texts: about one, if most passages are of one speech."""
        return self.sizes**2 / np.maximum(self.same_text, 1e-9)

    @property
    def shares(self) -> Floats:
        """Each one's share of the documents since it began, if it has grown evenly."""
        return self.sizes**2 / np.maximum(2 * self.ages, 1e-9)

    def plus(self, more: Candidates) -> Candidates:
        """Add more documents to each cluster."""
        return Candidates(*map(operator.add, self._fields, more._fields))

    def regrouped(self, targets: Ints, count: int) -> Candidates:
        """Give the clusters new numbers below `count`. Those that share one are joined."""
        members = membership(targets, count)
        return Candidates(*(members @ field for field in self._fields))

    def padded(self, count: int) -> Candidates:
        """Append empty clusters, to make so many."""
        return self.regrouped(np.arange(len(self)), count)

    def followed_by(self, others: Candidates) -> Candidates:
        """Append other clusters."""
        count = len(self) + len(others)
        return self.padded(count).plus(others.regrouped(np.arange(len(self), count), count))

    def select(self, chosen: Mask | Ints | list[int]) -> Candidates:
        """Keep some of the clusters."""
        return Candidates(*(field[chosen] for field in self._fields))

    def after(self, batch: DocumentFrequencies) -> Candidates:
        """Let a batch go by, and make room for its words."""
        by_word = self.by_word.copy()
        by_word.resize(len(self), len(batch.by_word))
        return replace(self, by_word=by_word, ages=self.ages + self.sizes * batch.documents)

    def redacted(self) -> Candidates:
        """Return what may be saved: no sum from which one document could be read."""
        numbers = np.arange(len(self))
        # Together, the smallest may be enough.
        pooled = self.regrouped(np.where(self._are_private, len(self), numbers), len(self) + 1)
        has_enough = pooled.embedded >= FEWEST_DOCUMENTS
        points, embedded = pooled.points * has_enough[:, None], pooled.embedded * has_enough
        return replace(pooled, points=points, embedded=embedded).select(~pooled._are_private)

    @property
    def _are_private(self) -> Mask:
        clusters = zip(self.by_word, self.sizes, strict=True)
        return np.array([_shows_a_document(row.data, size) for row, size in clusters], bool)

    @property
    def _fields(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)]


@dataclass(frozen=True, eq=False)
class Window:
    """Some of a model's later documents, to compare with the others."""

    by_word: Floats  # the documents that hold the word
    documents: float

    def including(self, batch: DocumentFrequencies, weight: float) -> Window:
        """Add a batch, which may bring more words. The documents so far get the `weight`."""
        by_word = np.pad(self.by_word, (0, len(batch.by_word) - len(self.by_word)))
        return Window(weight * by_word + batch.by_word, weight * self.documents + batch.documents)

    def without(self, clusters: Candidates) -> Window:
        """Take some clusters' documents out."""
        by_word = np.maximum(self.by_word - np.ravel(clusters.by_word.sum(axis=0)), 0)
        return Window(by_word, float(max(self.documents - clusters.sizes.sum(), by_word.max())))

    def outside(self, total: DocumentFrequencies) -> Floats:
        """Return, by word, the other documents that hold it."""
        return np.maximum(total.by_word - self.by_word, 0)

    def odds(self, total: DocumentFrequencies) -> float:
        """Return the odds of a document being in this window."""
        return self.documents / max(total.documents - self.documents, 1)


@dataclass(frozen=True, eq=False)
class Recent:
    """The documents of the updates, in two windows, and the candidates among them.

    A theme that comes suddenly shows in `latest`. There the t-th of n documents counts (t / n)²,
    which comes to about the last third, however they were cut into batches. A theme that has
    trickled in for long shows in `since_fit`, where all the updates count alike.
    """

    latest: Window
    since_fit: Window
    candidates: Candidates
    has_surged: Mask  # by word, so that each is reported once

    @classmethod
    def none(cls, dimensions: int) -> Recent:
        """Return those of a model that has had no update."""
        empty = Window(np.zeros(0), 0.0)
        return cls(empty, empty, Candidates.none(dimensions), np.zeros(0, bool))

    def including(self, batch: DocumentFrequencies, seen: int) -> Recent:
        """Add a batch, which follows `seen` documents."""
        return Recent(
            self.latest.including(batch, (seen / (seen + batch.documents)) ** 2),
            self.since_fit.including(batch, 1),
            self.candidates.after(batch),
            np.pad(self.has_surged, (0, len(batch.by_word) - len(self.has_surged))),
        )

    def without(self, themes: Candidates) -> Recent:
        """Stop counting some documents as new, since they now have their topic."""
        latest, since_fit = self.latest.without(themes), self.since_fit.without(themes)
        return replace(self, latest=latest, since_fit=since_fit)

    def redacted(self) -> Recent | None:
        """Return what may be saved, as for the candidates."""
        counts = self.since_fit.by_word
        if _shows_a_document(counts[counts > 0], self.since_fit.documents):
            return None
        return replace(self, candidates=self.candidates.redacted())


def _shows_a_document(counts: Floats, documents: float) -> bool:
    """Say whether a sum is of very few documents, or of copies of one."""
    return documents < FEWEST_DOCUMENTS or np.allclose(counts, documents)
