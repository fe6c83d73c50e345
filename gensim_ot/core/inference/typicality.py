"""How well a document fits its nearest topic, as a rank among documents that were left out.

A training document resembles a topic that it helped to make. So each is compared with topics that
were summed without its fold, and each topic has its own standard, since small ones fit less well.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.word_vectors import VocabularyVectors
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.kernels.product import Padded, aligned, product, whole
from gensim_ot.core.workers import Workers

_RANKS, _FOLDS, _MOST_LEFT_OUT = 1000, 10, 5000
_PRIOR_DOCUMENTS = 5  # draw a small topic's standard towards that of the median topic
_EARLIER_WEIGHT = 1 / 3  # of documents that were measured against the topics before they grew
_LEAST_SPREAD, _NO_FIT = 1e-3, -1e4
Cosines = Callable[[Any, Mask], Floats]
"""From the rows' sums and a choice of documents, to those documents by rows."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """A row for each topic as it was trained, so that a merge changes no score."""

    sums: Any  # of its documents: their words, each counted once, or their embeddings
    topics: Ints  # its topic now, or -1 if that was dropped
    documents: Floats
    means: Floats  # of a left-out document's cosine to its own row
    spreads: Floats  # the standard deviation of that
    quantiles: Floats  # of a left-out document's largest standard score

    @classmethod
    def empty(cls, sums: Any) -> Profiles:
        """Return those of no document, given sums that have no row."""
        nothing = np.empty(0, np.float32)
        return cls(sums, np.empty(0, np.int64), nothing, nothing, nothing, nothing)

    def read(self, cosines: Floats) -> tuple[Ints, Floats]:
        """Return each document's nearest topic, and its rank there."""
        scores = _standardised(cosines, self.means, self.spreads)
        best, topics = scores.max(axis=1), self.topics[scores.argmax(axis=1)]
        below, within = (self.quantiles.searchsorted(best + tie) for tie in (-1e-4, 1e-4))
        ranks = (below + within) / (2 * len(self.quantiles) + 1)
        return topics, ranks * (best > _NO_FIT)

    def renumbered(self, targets: Ints) -> Profiles:
        """Follow the topics to new numbers, where -1 drops one."""
        return replace(self, topics=np.append(targets, -1)[self.topics])

    def select(self, keep: Mask) -> Profiles:
        """Keep some of the rows."""
        parts: tuple[Any, ...] = self.sums, self.topics, self.documents, self.means, self.spreads
        return Profiles(*(part[keep] for part in parts), self.quantiles)  # type: ignore[call-arg]

    def including(
        self,
        features: Any,
        topics: Ints,
        cosines: Cosines,
        rng: np.random.Generator,
        workers: Workers,
    ) -> Profiles:
        """Add documents to the rows of their topics, and measure how well they fit without that."""
        if not len(topics):
            return self
        grown = self._with_rows(np.setdiff1d(topics, self.topics), features.shape[1])
        rows = grown._rows_of(topics, cosines)
        members = membership(rows, len(grown.topics))
        sums = grown.sums + members @ features
        left_out = (rows >= 0) & (rng.random(len(rows)) * len(rows) < _MOST_LEFT_OUT)
        if not left_out.any():
            return self
        folds = np.argsort(rows, kind="stable").argsort() % _FOLDS
        found = np.zeros((np.count_nonzero(left_out), len(grown.topics)), np.float32)

        def measure(fold: int) -> None:
            own = folds == fold
            rest = sums - membership(np.where(own, rows, -1), len(grown.topics)) @ features
            found[own[left_out]] = cosines(rest, own & left_out)

        workers.each(measure, np.unique(folds[left_out]))
        calibrated = grown._calibrated(found, rows[left_out], left_out.mean())
        return replace(calibrated, sums=sums, documents=grown.documents + members.getnnz(axis=1))

    def _with_rows(self, topics: Ints, width: int) -> Profiles:
        shape = len(self.topics) + len(topics), width
        if sparse.issparse(self.sums):
            (sums := self.sums.copy()).resize(shape)
        else:
            sums = np.pad(self.sums, ((0, len(topics)), (0, 0)))
        by_row = (np.pad(a, (0, len(topics))) for a in (self.documents, self.means, self.spreads))
        return Profiles(sums, np.append(self.topics, topics), *by_row, self.quantiles)  # type: ignore[call-arg]

    def _rows_of(self, topics: Ints, cosines: Cosines) -> Ints:
        """Choose the nearest of a merged topic's rows, and none where a dropped one is nearer."""
        order = np.argsort(self.topics, kind="stable")
        rows = order[self.topics[order].searchsorted(topics)]
        if self.topics.min() >= 0 and len(np.unique(self.topics)) == len(self.topics):
            return rows
        scores = _standardised(cosines(self.sums, topics >= 0), self.means, self.spreads)
        scores[(self.topics != topics[:, None]) & (self.topics >= 0)] = _NO_FIT
        is_told = (scores.max(axis=1) > _NO_FIT) & (self.documents[rows] > 0)
        rows = np.where(is_told, scores.argmax(axis=1), rows)
        return np.where(self.topics[rows] >= 0, rows, -1)

    def _calibrated(self, cosines: Floats, rows: Ints, sampled: float) -> Profiles:
        """Find each row's standard, and score each document by that of the others."""
        documents = np.arange(len(rows))
        own, earlier = cosines[documents, rows], _EARLIER_WEIGHT * sampled * self.documents
        sizes = np.bincount(rows, minlength=len(earlier))
        weights = np.maximum(earlier, _PRIOR_DOCUMENTS)
        totals = weights + sizes

        def average(values: Floats, before: Floats) -> tuple[Floats, Floats]:
            sums = np.bincount(rows, values, len(weights))
            usual = np.median(sums[sizes > 0] / sizes[sizes > 0])
            sums += weights * np.where(earlier > 0, before, usual)
            return sums / totals, (sums[rows] - values) / (totals[rows] - 1)

        means, others_means = average(own, self.means)
        variances, others_variances = average((own - others_means) ** 2, self.spreads**2)
        spreads = np.sqrt(variances).astype(np.float32)
        scores = _standardised(cosines, means := means.astype(np.float32), spreads)
        scores[documents, rows] = _standardised(own, others_means, np.sqrt(others_variances))
        quantiles = _quantiles(self.quantiles, earlier.sum(), scores.max(axis=1))
        return replace(self, means=means, spreads=spreads, quantiles=quantiles)


@dataclass(frozen=True, eq=False)
class Typicality:
    """It ranks a document by its embedding or, if it has none, by its words and their vectors."""

    frequencies: DocumentFrequencies
    unit: float  # the weight of one token
    words: Profiles
    embeddings: Profiles | None = None
    meanings: VocabularyVectors | None = None  # lent by the fit, and not saved

    def read(self, block: Block) -> tuple[Ints, Floats]:
        """Return each document's nearest topic, or -1 for a dropped one, and its rank there."""
        (topics, ranks), points = self.by_words(block), block.metadata.get("projected")
        if points is None or self.embeddings is None:
            return topics, ranks
        own_topics, own_ranks = self.embeddings.read(points @ self.centres.T)
        # A topic that was learned without embeddings can be known by its words alone.
        is_blind = ~np.isin(topics, self.embeddings.topics) & (ranks > own_ranks)
        by_words = is_blind | ~points.any(axis=1)
        return np.where(by_words, topics, own_topics), np.where(by_words, ranks, own_ranks)

    def by_words(self, block: Block) -> tuple[Ints, Floats]:
        """Do as `read` does, from the words."""
        seen = block.within(len(self.frequencies.idf))
        cosines = self._cosines(seen, self._table)
        return self.words.read(self._or_by_meaning(cosines, block, self._meanings_of_rows))

    @cached_property
    def centres(self) -> Floats:
        """The direction of each row's embeddings."""
        assert self.embeddings is not None
        return unit_rows(self.embeddings.sums)

    def including(
        self, sample: Block, topics: Ints, rng: np.random.Generator, workers: Workers
    ) -> Typicality:
        """Take in training documents, each with its largest topic or -1."""
        worded = (sample.sizes > 0) & (topics >= 0)
        words = self._with_words(sample.select(worded), topics[worded], rng, workers)
        if (points := sample.metadata.get("projected")) is None:
            return replace(self, words=words)
        embedded = points.any(axis=1) & (topics >= 0)
        embeddings = self._with_points(points[embedded], topics[embedded], rng)
        return replace(self, words=words, embeddings=embeddings)

    def replacing(
        self, topic: int, sample: Block, parts: Ints, rng: np.random.Generator
    ) -> Typicality:
        """Give the parts of a topic its place, from some of its documents."""
        has_points = "projected" in sample.metadata
        words = self.words.select(self.words.topics != topic)
        if (embeddings := self.embeddings) and has_points:
            embeddings = embeddings.select(embeddings.topics != topic)
        found = replace(self, words=words, embeddings=embeddings).including(
            sample, parts, rng, Workers()
        )
        words = replace(found.words, quantiles=self.words.quantiles)
        if found.embeddings and self.embeddings:
            embeddings = replace(found.embeddings, quantiles=self.embeddings.quantiles)
        return replace(self, words=words, embeddings=embeddings or self.embeddings)

    def with_topic(self, topic: int, by_word: sparse.csr_matrix) -> Typicality:
        """Give a new topic a row, from the words of its documents so far."""
        words = self.words._with_rows(np.array([topic]), by_word.shape[1])
        sums = sparse.vstack((words.sums[:-1], by_word), "csr")
        return replace(self, words=replace(words, sums=sums))

    def changed(self, change: Callable[[Profiles], Profiles]) -> Typicality:
        """Do the same to the profiles of words and of embeddings."""
        embeddings = self.embeddings and change(self.embeddings)
        has_rows = embeddings is not None and len(embeddings.topics)
        return replace(self, words=change(self.words), embeddings=embeddings if has_rows else None)

    def _with_words(
        self, sample: Block, topics: Ints, rng: np.random.Generator, workers: Workers
    ) -> Profiles:
        present = sample.presence()
        frequency = self.frequencies.by_word
        least = frequency[frequency > 0].min()  # the dictionary's own limit, as far as can be seen
        counted = np.ravel(present.sum(axis=0))
        counted[: self.words.sums.shape[1]] += np.ravel(self.words.sums.sum(axis=0))
        uncounted = np.maximum(frequency - counted, 0)

        def cosines(sums: sparse.csr_matrix, chosen: Mask) -> Floats:
            # A word that only these documents brought into the dictionary would be unknown.
            known, block = np.ravel(sums.sum(axis=0)) + uncounted >= least, sample.select(chosen)
            table = self._as_table(sums)
            by_words = self._cosines(block.where(known[block.words]), table)
            return self._or_by_meaning(by_words, block, self._meanings_of(table))

        return self.words.including(present, topics, cosines, rng, workers)

    def _with_points(
        self, points: Floats, topics: Ints, rng: np.random.Generator
    ) -> Profiles | None:
        before = self.embeddings or Profiles.empty(points[:0])
        distinct = topics[distinct_points(points)]
        numbers, counts = np.unique(distinct, return_counts=True)
        # A sum of fewer would give a document's embedding away.
        kept = np.isin(topics, np.append(before.topics, numbers[counts >= FEWEST_DOCUMENTS]))
        points, topics = points[kept], topics[kept]
        after = before.including(
            points, topics, lambda s, own: points[own] @ unit_rows(s).T, rng, Workers()
        )
        return after if len(after.topics) else None

    @cached_property
    def _table(self) -> Padded:
        return self._as_table(self.words.sums)

    @cached_property
    def _meanings_of_rows(self) -> Floats | None:
        return self._meanings_of(self._table)

    def _meanings_of(self, table: Padded) -> Floats | None:
        """Return the direction of each row's words, which is worked out and never stored."""
        if self.meanings is None:
            return None
        return unit_rows(table.table.T @ self._word_vectors)

    @cached_property
    def _word_vectors(self) -> Floats:
        assert self.meanings is not None
        return self.meanings.of_words(np.arange(len(self.frequencies.idf)))

    def _or_by_meaning(self, cosines: Floats, block: Block, rows: Floats | None) -> Floats:
        """Let a document fit as well as its words do, or as their pretrained vectors do."""
        if self.meanings is None or rows is None:
            return cosines
        tokens = block.reweighted(block.weights / self.unit)
        means, sizes = self.meanings.of_documents(tokens, self.frequencies.idf)
        return np.maximum(cosines, means @ rows.T * (sizes / (sizes + 1))[:, None])

    def _as_table(self, sums: sparse.csr_matrix) -> Padded:
        """Return words by rows: the cube root of each word's documents, times idf."""
        rows = np.arange(sums.shape[0]).repeat(np.diff(sums.indptr))
        roots = np.exp(np.log(sums.data.clip(1e-30)) / 3)  # NumPy seldom vectorises cbrt
        values = roots * self.frequencies.idf.take(sums.indices)
        lengths = np.sqrt(np.bincount(rows, values**2, sums.shape[0])).astype(np.float32)
        storage = aligned(len(self.frequencies.idf), whole(sums.shape[0]))
        places = sums.indices * np.int64(storage.shape[1]) + rows
        storage.ravel()[places] = values / np.maximum(lengths, 1e-9).take(rows)
        return Padded(storage, sums.shape[0])

    def _cosines(self, block: Block, table: Padded) -> Floats:
        """Discount a document of few words, which can match a topic by luck."""
        cosines = product(self.frequencies.tfidf(block, self.unit).arrays, table)
        return cosines * (block.sizes / (block.sizes + 1)).astype(np.float32)[:, None]


def _standardised(cosines: Floats, means: Floats, spreads: Floats) -> Floats:
    scores = (cosines - means) / np.maximum(spreads, _LEAST_SPREAD)
    return np.where(cosines != 0, scores, np.float32(_NO_FIT))


def _quantiles(earlier: Floats, weight: float, values: Floats) -> Floats:
    """Mix new values with earlier quantiles, which stand for `weight` documents."""
    weights = np.append(np.full(len(earlier), weight / max(len(earlier), 1)), np.ones(len(values)))
    order = np.argsort(values := np.append(earlier, values))
    places = (
        weights[order].cumsum().searchsorted((np.arange(_RANKS) + 0.5) / _RANKS * weights.sum())
    )
    return values[order[places]].astype(np.float32)
