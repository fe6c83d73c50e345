"""What a model keeps of its recent documents, so that the evidence of a new theme adds up.

No document is stored. Everything here is a sum over documents, such as how many of them hold each
word. A candidate that has only begun is the sum of one or two documents, which could be read from
it. So it stays in memory, and `redacted` keeps it out of files.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.privacy import FEWEST_DOCUMENTS


@dataclass(frozen=True, eq=False)
class Candidates:
    """Clusters of documents, each of which may turn out to be a new theme.

    Every field has a row for each cluster, and is a sum over the cluster's documents. So to join
    clusters is to add their rows. ``candidates[number]`` is one `Candidate`.
    """

    by_word: sparse.csr_matrix  # clusters by words: the documents that hold the word
    sizes: Floats  # the number of documents
    ages: Floats  # a document's age is the number of documents that have come since
    same_source: Floats  # the ordered pairs of documents that share a source
    projected: Floats  # the projected embeddings; it has no columns if the model has none
    embedded: Floats  # the number of documents in that sum
    theme_marks: Floats  # above zero once the cluster was found to be a theme, and got no topic

    @classmethod
    def empty(cls, count: int, num_words: int, dimensions: int) -> Candidates:
        """Return `count` clusters without documents, for embeddings of so many `dimensions`."""
        return cls(
            by_word=sparse.csr_matrix((count, num_words), dtype=np.float32),
            sizes=np.zeros(count),
            ages=np.zeros(count),
            same_source=np.zeros(count),
            projected=np.zeros((count, dimensions)),
            embedded=np.zeros(count),
            theme_marks=np.zeros(count),
        )

    @classmethod
    def of(cls, sample: Block, clusters: Ints, count: int, scale: float) -> Candidates:
        """Sum up an update's sample by cluster. A document in the cluster -1 is left out.

        Each document of the sample stands for `scale` documents of the update. The sample's
        metadata has its ``projected`` embeddings. Without ``sources`` there, each document is a
        source by itself.
        """
        members = membership(clusters, count)
        sizes = members @ np.full(len(sample), scale)

        sources = sample.metadata.get("sources", sample.positions)
        _, sources = np.unique(sources, return_inverse=True)
        by_source = members @ membership(sources, len(sample)).T

        projected = sample.metadata["projected"]
        is_embedded = distinct_points(projected)
        return cls(
            by_word=(members @ sample.presence()) * np.float32(scale),
            sizes=sizes,
            ages=sizes * scale * len(sample) / 2,  # on average, half the update follows a document
            same_source=by_source.power(2) @ np.full(len(sample), scale**2),
            projected=members @ (projected * is_embedded[:, None]).astype(np.float64),
            embedded=members @ is_embedded.astype(np.float64),
            theme_marks=np.zeros(count),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, number: int) -> Candidate:
        return Candidate(self.select([number]))

    @property
    def dimensions(self) -> int:
        """The width of the projected embeddings, which is zero if the model has none."""
        return self.projected.shape[1]

    @property
    def are_themes(self) -> Mask:
        """Which clusters were found to be new themes, and have no topic yet."""
        return self.theme_marks > 0

    @property
    def word_totals(self) -> Floats:
        """By word: the documents that hold it, in all the clusters together."""
        return np.ravel(self.by_word.sum(axis=0))

    def plus(self, more: Candidates) -> Candidates:
        """Add more documents to each cluster."""
        more_sums = more._sums()
        return Candidates(**{name: rows + more_sums[name] for name, rows in self._sums().items()})

    def select(self, chosen: Mask | Ints | list[int]) -> Candidates:
        """Keep some of the clusters."""
        return self._map(lambda rows: rows[chosen])

    def regrouped(self, targets: Ints, count: int) -> Candidates:
        """Give the clusters new numbers below `count`. Those that share a number are joined."""
        members = membership(targets, count)
        return self._map(lambda rows: members @ rows)

    def padded(self, count: int) -> Candidates:
        """Append empty clusters, so that there are `count` in all."""
        return self.regrouped(np.arange(len(self)), count)

    def followed_by(self, others: Candidates) -> Candidates:
        """Append other clusters."""
        count = len(self) + len(others)
        shifted = others.regrouped(np.arange(len(self), count), count)
        return self.padded(count).plus(shifted)

    def aged_by(self, batch: DocumentFrequencies) -> Candidates:
        """Let a batch of documents go by, and make room for its new words."""
        by_word = self.by_word.copy()
        by_word.resize(len(self), len(batch.by_word))
        ages = self.ages + self.sizes * batch.documents
        return replace(self, by_word=by_word, ages=ages)

    def redacted(self) -> Candidates:
        """Return what may be saved: no sum from which one document could be read.

        The clusters that would show a document are pooled into one, which may be large enough.
        """
        pool = len(self)
        targets = np.where(self._are_private(), pool, np.arange(len(self)))
        pooled = self.regrouped(targets, pool + 1)

        has_enough = pooled.embedded >= FEWEST_DOCUMENTS
        pooled = replace(
            pooled,
            projected=pooled.projected * has_enough[:, None],
            embedded=pooled.embedded * has_enough,
        )
        return pooled.select(~pooled._are_private())

    def _are_private(self) -> Mask:
        clusters = zip(self.by_word, self.sizes, strict=True)
        return np.array([_shows_a_document(row.data, size) for row, size in clusters], bool)

    def _sums(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _map(self, change: Callable[[Any], Any]) -> Candidates:
        return Candidates(**{name: change(rows) for name, rows in self._sums().items()})


@dataclass(frozen=True, eq=False)
class Candidate:
    """One cluster of documents, whose sums it gives as plain numbers and vectors."""

    row: Candidates  # this cluster alone

    @property
    def size(self) -> float:
        """The number of documents."""
        return self.row.sizes[0]

    @cached_property
    def by_word(self) -> Floats:
        """By word: the documents that hold it."""
        return self.row.by_word.toarray()[0]

    @property
    def num_sources(self) -> float:
        """The effective number of sources. It is about one if most documents share a source."""
        return self.size**2 / max(self.row.same_source[0], 1e-9)

    @property
    def share_since_start(self) -> float:
        """Its share of all the documents that have come since it began, if it has grown evenly."""
        return self.size**2 / max(2 * self.row.ages[0], 1e-9)

    @property
    def num_embedded(self) -> float:
        """The number of documents with an embedding."""
        return self.row.embedded[0]

    @property
    def mean_embedding(self) -> Floats:
        """The mean of those documents' projected embeddings."""
        return (self.row.projected[0] / self.num_embedded).astype(np.float32)

    @property
    def is_theme(self) -> bool:
        """Whether an earlier update has found it to be a new theme."""
        return bool(self.row.are_themes[0])

    def marked_as_theme(self) -> Candidate:
        """Return the same cluster, which later updates will know to be a theme."""
        return Candidate(replace(self.row, theme_marks=np.ones(1)))


@dataclass(frozen=True, eq=False)
class Window:
    """The word counts of some of a model's later documents, to compare with the others'."""

    by_word: Floats  # the documents that hold the word
    documents: float  # their number, which is a weighted sum

    def including(self, batch: DocumentFrequencies, decay: float) -> Window:
        """Multiply the counts so far by `decay`, and add a batch, which may bring more words."""
        num_new_words = len(batch.by_word) - len(self.by_word)
        by_word = np.pad(self.by_word, (0, num_new_words))
        return Window(
            by_word=decay * by_word + batch.by_word,
            documents=decay * self.documents + batch.documents,
        )

    def without(self, cluster: Candidate) -> Window:
        """Take a cluster's documents out."""
        by_word = np.maximum(self.by_word - cluster.by_word, 0)
        documents = max(self.documents - cluster.size, by_word.max())
        return Window(by_word=by_word, documents=float(documents))

    def outside(self, total: DocumentFrequencies) -> Floats:
        """Return, by word, the documents outside this window that hold it."""
        return np.maximum(total.by_word - self.by_word, 0)

    def odds(self, total: DocumentFrequencies) -> float:
        """Return the odds that a document is in this window."""
        return self.documents / max(total.documents - self.documents, 1)


@dataclass(frozen=True, eq=False)
class Recent:
    """The documents of a model's updates, in two windows, and the candidate themes among them.

    A theme that comes suddenly shows in `latest`. There the t-th of n documents counts (t / n)²,
    which comes to about the last third, however they were cut into batches. A theme that has
    trickled in for long shows in `since_fit`, where all the updates count alike.
    """

    latest: Window
    since_fit: Window
    candidates: Candidates
    has_surged: Mask  # by word, so that each surge is announced once

    @classmethod
    def none(cls, dimensions: int) -> Recent:
        """Return the sums of a model that has had no update."""
        empty = Window(by_word=np.zeros(0), documents=0.0)
        return cls(
            latest=empty,
            since_fit=empty,
            candidates=Candidates.empty(count=0, num_words=0, dimensions=dimensions),
            has_surged=np.zeros(0, bool),
        )

    def including(self, batch: DocumentFrequencies, num_earlier: int) -> Recent:
        """Add a batch of documents, which follows `num_earlier` others."""
        decay = (num_earlier / (num_earlier + batch.documents)) ** 2
        num_new_words = len(batch.by_word) - len(self.has_surged)
        return Recent(
            latest=self.latest.including(batch, decay),
            since_fit=self.since_fit.including(batch, decay=1),
            candidates=self.candidates.aged_by(batch),
            has_surged=np.pad(self.has_surged, (0, num_new_words)),
        )

    def without(self, cluster: Candidate) -> Recent:
        """Stop counting a cluster's documents as new, since they have got their topic."""
        return replace(
            self,
            latest=self.latest.without(cluster),
            since_fit=self.since_fit.without(cluster),
        )

    def redacted(self) -> Recent | None:
        """Return what may be saved: no sum from which one document could be read."""
        counts = self.since_fit.by_word
        if _shows_a_document(counts[counts > 0], self.since_fit.documents):
            return None
        return replace(self, candidates=self.candidates.redacted())


def _shows_a_document(counts: Floats, num_documents: float) -> bool:
    """Say whether some non-zero word counts are of very few documents, or of copies of one."""
    return num_documents < FEWEST_DOCUMENTS or np.allclose(counts, num_documents)
