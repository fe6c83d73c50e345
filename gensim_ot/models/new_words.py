"""The words that are new inside each topic since a date."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.analysis.groups import read_groups
from gensim_ot.analysis.new_words import DocumentCounts, find_surges
from gensim_ot.analysis.report.axes import Timeline
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.core.arrays import Ints
from gensim_ot.models.snapshot import Snapshot

_BEFORE, _SINCE, _UNDATED = 0, 1, -1


class NewWords:
    """Counts the texts that have each word, by topic, before a date and since.

    It counts as a reader would: a text once, however many passages or copies it has, and a word
    also where it is part of a phrase.
    """

    def __init__(self, snapshot: Snapshot, timeline: Timeline | None, since: Any) -> None:
        if since is not None and timeline is None:
            raise ValueError("since needs dates. Pass dates= too.")
        self.since = None if since is None else _as_date(since)
        self._query = snapshot
        self._timeline = timeline
        self._counts: dict[int, DocumentCounts] = {}
        self._seen: set[tuple[int, int]] = set()

    def watch(self, batches: Iterable[Mixtures]) -> Iterator[Mixtures]:
        """Pass the corpus through."""
        if self.since is None or self._timeline is None:
            yield from batches
            return
        days = self._timeline.days
        side_of_day = [_SINCE if day >= self.since else _BEFORE for day in days.values]
        sides = np.array([*side_of_day, _UNDATED])[days.codes]
        parts = _parts_of_phrases(self._query.words_of(np.arange(len(self._query.fit.vocabulary))))
        for batch, span in days.along(batches):
            self._add(batch, self._without_copies(sides[span], batch.hashes), parts)
            yield batch

    def found(self) -> dict[int, list[str]]:
        """Return the new words by topic, once the corpus has been read."""
        surges = find_surges(self._counts[_BEFORE], self._counts[_SINCE])
        return {topic: self._query.words_of(words) for topic, words in surges.items()}

    def _without_copies(self, sides: Ints, hashes: Ints) -> Ints:
        sides = sides.copy()
        for row, key in enumerate(zip(sides.tolist(), hashes.tolist(), strict=True)):
            if key in self._seen:
                sides[row] = _UNDATED
            self._seen.add(key)
        return sides

    def _add(self, batch: Mixtures, sides: Ints, parts: sparse.csr_matrix) -> None:
        """Join the passages of one text that have one topic, and count what they hold."""
        passages, spans, _ = batch.passages(None)
        pairs = np.column_stack((spans.texts, passages.main_topics()))
        pairs, rows = np.unique(pairs, axis=0, return_inverse=True)
        members = sparse.csr_matrix((np.ones(rows.size), (rows.ravel(), np.arange(rows.size))))
        holds = (members @ passages.counts @ parts > 0).astype(np.float32)
        texts, topics = pairs.T
        for side in _BEFORE, _SINCE:
            own_topics = np.where(sides[texts] == side, topics, -1)
            counts = DocumentCounts.of(holds, own_topics, len(self._query.fit.tokens))
            self._counts[side] = counts.plus(self._counts[side]) if side in self._counts else counts


def _as_date(since: Any) -> datetime.date:
    try:
        return read_groups([since], "day").values[0]
    except ValueError as error:
        raise ValueError(f"since must be a date such as '2024-06-24'; got {since!r}.") from error


def _parts_of_phrases(terms: list[str]) -> sparse.csr_matrix:
    """Return terms by terms, with a one where the second is the first, or a part of it."""
    columns = {term: column for column, term in enumerate(terms)}
    pairs = []
    for column, term in enumerate(terms):
        words = term.split("_")
        for start, stop in combinations(range(len(words) + 1), 2):
            pairs.append((column, columns.get("_".join(words[start:stop]), column)))
    return sparse.csr_matrix((np.ones(len(pairs)), np.transpose(pairs)), (len(terms), len(terms)))
