"""How well a document fits its nearest topic, as a rank among documents that were left out.

A training document resembles a topic that it helped to make. So each is compared with topics that
were summed without its fold, and each topic has its own standard, since small ones fit less well.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, even_draws, membership, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.word_vectors import VocabularyVectors
from gensim_ot.core.kernels.product import Padded, aligned, product, whole
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.workers import Workers

_QUANTILES = 1000  # that are kept of the training documents' scores
_FOLDS = 10
_ENOUGH_LEFT_OUT = 5000  # documents; each further fold would cost a table of all words
_PRIOR_DOCUMENTS = 5  # draw a small topic's standard towards that of the median topic
_EARLIER_WEIGHT = 1 / 3  # of documents that were measured against the topics before they grew
_LEAST_SPREAD = 1e-3
_TIE = 1e-4  # scores that differ by less have the same rank
_NO_FIT = -1e4  # the score of a document that has nothing in common with a profile

Cosines = Callable[[Any, Mask], Floats]
"""From the profiles' sums and a choice of documents, to those documents by profiles."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """What each topic's documents are like, and how close a new one usually comes to that.

    There is a row for each topic as it was trained, so that merging topics changes no score.
    """

    sums: Any  # of its documents: their words, each counted once, or their embeddings
    topics: Ints  # its topic now, or -1 if that was dropped
    documents: Floats
    means: Floats  # of a left-out document's cosine to its own row
    spreads: Floats  # the standard deviation of that
    quantiles: Floats  # of a left-out document's largest standard score

    @classmethod
    def empty(cls, sums: Any) -> Profiles:
        """Return the profiles of no document, given sums that have no row."""
        nothing = np.empty(0, np.float32)
        return cls(sums, np.empty(0, np.int64), nothing, nothing, nothing, nothing)

    def read(self, cosines: Floats) -> tuple[Ints, Floats]:
        """Take documents by rows, and return each document's nearest topic and its rank there."""
        scores = _standardised(cosines, self.means, self.spreads)
        best = scores.max(axis=1)
        below = self.quantiles.searchsorted(best - _TIE)
        not_above = self.quantiles.searchsorted(best + _TIE)
        ranks = (below + not_above) / (2 * len(self.quantiles) + 1)
        return self.topics[scores.argmax(axis=1)], ranks * (best > _NO_FIT)

    def renumbered(self, targets: Ints) -> Profiles:
        """Follow the topics to new numbers, where -1 drops one."""
        return replace(self, topics=np.append(targets, -1)[self.topics])

    def select(self, keep: Mask) -> Profiles:
        """Keep some of the rows."""
        return Profiles(
            sums=self.sums[keep],
            topics=self.topics[keep],
            documents=self.documents[keep],
            means=self.means[keep],
            spreads=self.spreads[keep],
            quantiles=self.quantiles,
        )

    def with_rows(self, topics: Ints, width: int) -> Profiles:
        """Append an empty row for each of some topics, and widen the sums to later words."""
        more = 0, len(topics)
        if sparse.issparse(self.sums):
            sums = self.sums.copy()
            sums.resize(len(self.topics) + len(topics), width)
        else:
            sums = np.pad(self.sums, (more, (0, 0)))
        return Profiles(
            sums=sums,
            topics=np.append(self.topics, topics),
            documents=np.pad(self.documents, more),
            means=np.pad(self.means, more),
            spreads=np.pad(self.spreads, more),
            quantiles=self.quantiles,
        )

    def including(
        self, features: Any, topics: Ints, cosines: Cosines, workers: Workers
    ) -> Profiles:
        """Add documents to the rows of their topics, and measure how well they fit without that."""
        if not len(topics):
            return self
        grown = self.with_rows(np.setdiff1d(topics, self.topics), features.shape[1])
        num_rows = len(grown.topics)
        rows = grown._rows_of(topics, cosines)
        members = membership(rows, num_rows)
        sums = grown.sums + members @ features

        folds = np.argsort(rows, kind="stable").argsort() % _FOLDS  # stratified by row
        folds_wanted = math.ceil(_FOLDS * _ENOUGH_LEFT_OUT / len(rows))
        is_tested = (rows >= 0) & (folds < folds_wanted)
        if not is_tested.any():
            return self
        left_out_cosines = np.zeros((np.count_nonzero(is_tested), num_rows), np.float32)

        def measure(fold: int) -> None:
            is_in_fold = folds == fold
            rest = sums - membership(np.where(is_in_fold, rows, -1), num_rows) @ features
            left_out_cosines[is_in_fold[is_tested]] = cosines(rest, is_in_fold & is_tested)

        workers.each(measure, np.unique(folds[is_tested]))
        calibrated = grown._calibrated(left_out_cosines, rows[is_tested], is_tested.mean())
        return replace(calibrated, sums=sums, documents=grown.documents + members.getnnz(axis=1))

    def _rows_of(self, topics: Ints, cosines: Cosines) -> Ints:
        """Return each document's row, given its topic.

        A merged topic has several, and the nearest is taken. If a dropped topic's is nearer, the
        document gets -1.
        """
        order = np.argsort(self.topics, kind="stable")
        rows = order[self.topics[order].searchsorted(topics)]
        if self.topics.min() >= 0 and len(np.unique(self.topics)) == len(self.topics):
            return rows
        scores = _standardised(cosines(self.sums, topics >= 0), self.means, self.spreads)
        scores[(self.topics != topics[:, None]) & (self.topics >= 0)] = _NO_FIT
        has_nearest = (scores.max(axis=1) > _NO_FIT) & (self.documents[rows] > 0)
        rows = np.where(has_nearest, scores.argmax(axis=1), rows)
        return np.where(self.topics[rows] >= 0, rows, -1)

    def _calibrated(self, cosines: Floats, rows: Ints, tested_share: float) -> Profiles:
        """Find each row's mean and spread, and the quantiles of the left-out documents' scores.

        Each document is scored by the mean and spread of the others in its row.
        """
        documents = np.arange(len(rows))
        to_own_row = cosines[documents, rows]
        earlier = _EARLIER_WEIGHT * tested_share * self.documents
        sizes = np.bincount(rows, minlength=len(earlier))
        prior_weights = np.maximum(earlier, _PRIOR_DOCUMENTS)
        totals = prior_weights + sizes

        def average(values: Floats, before: Floats) -> tuple[Floats, Floats]:
            """Return each row's mean, and for each document its row's mean without it."""
            sums = np.bincount(rows, values, len(prior_weights))
            usual = np.median(sums[sizes > 0] / sizes[sizes > 0])
            sums += prior_weights * np.where(earlier > 0, before, usual)
            return sums / totals, (sums[rows] - values) / (totals[rows] - 1)

        means, others_means = average(to_own_row, self.means)
        variances, others_variances = average((to_own_row - others_means) ** 2, self.spreads**2)
        means = means.astype(np.float32)
        spreads = np.sqrt(variances).astype(np.float32)
        scores = _standardised(cosines, means, spreads)
        scores[documents, rows] = _standardised(to_own_row, others_means, np.sqrt(others_variances))
        quantiles = _quantiles(self.quantiles, earlier.sum(), scores.max(axis=1))
        return replace(self, means=means, spreads=spreads, quantiles=quantiles)


@dataclass(frozen=True, eq=False)
class Typicality:
    """Ranks a document by its embedding or, if it has none, by its words and their vectors."""

    frequencies: DocumentFrequencies
    unit: float  # the weight of one token
    words: Profiles
    embeddings: Profiles | None = None
    meanings: VocabularyVectors | None = None  # lent by the fit, and not saved

    def read(self, block: Block) -> tuple[Ints, Floats]:
        """Return each document's nearest topic, or -1 for a dropped one, and its rank there."""
        word_topics, word_ranks = self.by_words(block)
        projected = block.metadata.get("projected")
        if projected is None or self.embeddings is None:
            return word_topics, word_ranks
        topics, ranks = self.embeddings.read(projected @ self.centres.T)
        # A topic that was learned without embeddings can be known by its words alone.
        lacks_profile = ~np.isin(word_topics, self.embeddings.topics) & (word_ranks > ranks)
        uses_words = lacks_profile | ~projected.any(axis=1)
        return np.where(uses_words, word_topics, topics), np.where(uses_words, word_ranks, ranks)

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

    def including(self, sample: Block, topics: Ints, workers: Workers) -> Typicality:
        """Take in training documents, each with its largest topic or -1."""
        has_words = (sample.sizes > 0) & (topics >= 0)
        words = self._with_words(sample.select(has_words), topics[has_words], workers)
        projected = sample.metadata.get("projected")
        if projected is None:
            return replace(self, words=words)
        is_embedded = projected.any(axis=1) & (topics >= 0)
        embeddings = self._with_embeddings(projected[is_embedded], topics[is_embedded])
        return replace(self, words=words, embeddings=embeddings)

    def replacing(self, topic: int, sample: Block, parts: Ints) -> Typicality:
        """Give the parts of a split topic its place, from some of its documents.

        The quantiles stay, since they are those of the whole corpus.
        """
        words = self.words.select(self.words.topics != topic)
        embeddings = self.embeddings
        if embeddings and "projected" in sample.metadata:
            embeddings = embeddings.select(embeddings.topics != topic)
        without_topic = replace(self, words=words, embeddings=embeddings)
        with_parts = without_topic.including(sample, parts, Workers())
        words = replace(with_parts.words, quantiles=self.words.quantiles)
        if with_parts.embeddings and self.embeddings:
            embeddings = replace(with_parts.embeddings, quantiles=self.embeddings.quantiles)
        return replace(self, words=words, embeddings=embeddings)

    def renumbered(self, targets: Ints) -> Typicality:
        """Follow the topics to new numbers, where -1 drops one."""
        return self.changed(lambda profiles: profiles.renumbered(targets))

    def with_topic(self, topic: int, by_word: sparse.csr_matrix) -> Typicality:
        """Give a new topic a row, from the words of its documents so far."""
        words = self.words.with_rows(np.array([topic]), by_word.shape[1])
        sums = sparse.vstack((words.sums[:-1], by_word), "csr")
        return replace(self, words=replace(words, sums=sums))

    def changed(self, change: Callable[[Profiles], Profiles]) -> Typicality:
        """Do the same to the profiles of words and of embeddings."""
        embeddings = self.embeddings and change(self.embeddings)
        has_rows = embeddings is not None and len(embeddings.topics)
        return replace(self, words=change(self.words), embeddings=embeddings if has_rows else None)

    def _with_words(self, sample: Block, topics: Ints, workers: Workers) -> Profiles:
        presence = sample.presence()
        frequencies = self.frequencies.by_word
        # The dictionary's own limit on rare words, as far as it can be seen.
        least_frequency = frequencies[frequencies > 0].min()
        counted = np.ravel(presence.sum(axis=0))
        counted[: self.words.sums.shape[1]] += np.ravel(self.words.sums.sum(axis=0))
        uncounted = np.maximum(frequencies - counted, 0)

        def cosines(sums: sparse.csr_matrix, chosen: Mask) -> Floats:
            # A word that only these documents brought into the dictionary would be unknown.
            is_known = np.ravel(sums.sum(axis=0)) + uncounted >= least_frequency
            block = sample.select(chosen)
            table = self._as_table(sums)
            by_words = self._cosines(block.where(is_known[block.words]), table)
            return self._or_by_meaning(by_words, block, self._meanings_of(table))

        return self.words.including(presence, topics, cosines, workers)

    def _with_embeddings(self, projected: Floats, topics: Ints) -> Profiles | None:
        before = self.embeddings or Profiles.empty(projected[:0])
        numbers, counts = np.unique(topics[distinct_points(projected)], return_counts=True)
        # A sum of fewer would give a document's embedding away.
        is_kept = np.isin(topics, np.append(before.topics, numbers[counts >= FEWEST_DOCUMENTS]))
        projected = projected[is_kept]

        def cosines(sums: Floats, chosen: Mask) -> Floats:
            return projected[chosen] @ unit_rows(sums).T

        after = before.including(projected, topics[is_kept], cosines, Workers())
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
    earlier_weights = np.full(len(earlier), weight / max(len(earlier), 1))
    weights = np.append(earlier_weights, np.ones(len(values)))
    values = np.append(earlier, values)
    order = np.argsort(values)
    return values[order[even_draws(weights[order], _QUANTILES)]].astype(np.float32)
