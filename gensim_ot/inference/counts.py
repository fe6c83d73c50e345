"""The words that a solver gives each topic, counted over all training."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import damped
from gensim_ot.corpus.parsed import Cache
from gensim_ot.kernels.product import transposed_product
from gensim_ot.solvers.base import Solver
from gensim_ot.support.arrays import Floats

_LEAST_MEMBERSHIP = 0.02  # of the largest; the cut keeps the counts sparse
_NEGLIGIBLE = 1e-3  # of a token


class Sums(NamedTuple):
    """Over documents."""

    counts: Floats  # words by topics; damped
    documents: Floats  # by topic: those that it draws on
    word_totals: Floats  # by word; not damped


@dataclass(frozen=True, eq=False)
class TopicCounts:
    """The words of each topic's documents, in all training."""

    counts: sparse.csr_matrix
    documents: Floats
    word_totals: Floats
    unit: float  # the weight of one token

    @classmethod
    def none(cls, num_topics: int, unit: float) -> TopicCounts:
        """Return the counts before any document."""
        empty = sparse.csr_matrix((num_topics, 0), dtype=np.float32)
        return cls(empty, np.zeros(num_topics), np.zeros(0), unit)

    @classmethod
    def of_topics(cls, topics: Floats, tokens: Floats, unit: float) -> TopicCounts:
        """Return counts for topics that come from outside: as if each token were a document."""
        counts = topics * (tokens / unit)[:, None].astype(np.float32)
        counts[counts < _NEGLIGIBLE * np.minimum(counts.max(axis=1, keepdims=True), 1)] = 0
        return cls(sparse.csr_matrix(counts), tokens / unit, tokens @ topics, unit)

    def plus(self, sums: Sums) -> TopicCounts:
        """Add more documents, which may have more words."""
        old, new = self.counts, sparse.csr_matrix(sums.counts).T.tocsr()
        wide = sparse.csr_matrix((old.data, old.indices, old.indptr), shape=new.shape)
        totals = np.pad(self.word_totals, (0, len(sums.word_totals) - len(self.word_totals)))
        documents = self.documents + sums.documents
        return TopicCounts(wide + new, documents, totals + sums.word_totals, self.unit)

    def renumbered(self, transfer: Floats) -> TopicCounts:
        """Carry the counts through `transfer`: new topics by old."""
        counts = sparse.csr_matrix(transfer, dtype=np.float32) @ self.counts
        return replace(self, counts=counts, documents=transfer @ self.documents)

    def undamped(self) -> sparse.csr_matrix:
        """Undo the damping of each topic's mean count.

        A word that a few documents repeat stays damped. One that all repeat gets its due.
        """
        counts = self.counts.copy()
        documents = np.maximum(self.documents, 1).repeat(np.diff(counts.indptr))
        means = counts.data / documents
        restored = np.where(means > 1, np.exp(np.minimum(means, 80) - 1), means) * documents
        most = self.word_totals / self.unit / np.ravel(counts.sum(axis=0)).clip(1e-30)
        counts.data = np.minimum(restored, counts.data * most[counts.indices].clip(1), dtype="f4")
        return counts


@dataclass(frozen=True, eq=False)
class CountingStep:
    """The step that adds up `Sums`."""

    solver: Solver
    unit: float

    def local_step(self, block: Block, cache: Cache) -> Sums:
        """Give each document's words to its topics, a count of ``n`` as ``1 + log n``."""
        weights, solver = damped(block, self.unit), self.solver
        if solver.mixed:
            documents = solver.word_topics.presence(weights).sum(axis=0, dtype=np.float64)
            return Sums(solver.word_topics.counts(weights), documents, block.word_totals)
        members = solver.memberships(block) * (block.sizes > 0)[:, None]
        members[members < _LEAST_MEMBERSHIP * members.max(axis=1, keepdims=True)] = 0
        counts = transposed_product(weights.arrays, members, block.num_words)
        return Sums(counts, members.sum(axis=0, dtype=np.float64), block.word_totals)
