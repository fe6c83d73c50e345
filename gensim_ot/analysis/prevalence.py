"""Topics by group: their mean shares with intervals, and each group's own words for them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.groups import Groups, check_length
from gensim_ot.analysis.intervals import as_cells, clustered_mean, plain_mean
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints

_LEAST_SHARE = 0.1  # of a document, for its words to count towards a topic
_PLAIN = 0.1  # keeps words in the order of their counts, where a group has only one topic
# A group's clusters beyond these share a cell. That bounds memory, and loses next to no precision.
_MOST_CELLS = 500
_PENDING = 64


class Shares(NamedTuple):
    """Groups by topics. A group without an interval has NaN for it, and a reason."""

    share: Floats
    low: Floats
    high: Floats
    reasons: list[str]


class ShareTally:
    """Adds up the shares of the documents that are not empty, by group and cluster."""

    def __init__(
        self, groups: Groups, clusters: Groups | None, num_topics: int, refits: int = 0
    ) -> None:
        self.groups, self._is_clustered, self._num_topics = groups, clusters is not None, num_topics
        self._parents, self._cells = _cells(groups, clusters)
        self._sizes = np.zeros(len(self._parents))
        self._sums = np.zeros((len(self._parents), (1 + refits) * num_topics))
        self._squares = np.zeros((len(groups.values), self._sums.shape[1]))

    @property
    def documents(self) -> Ints:
        """By group."""
        return np.bincount(self._parents, self._sizes, len(self.groups.values)).astype(np.int64)

    @property
    def sums(self) -> Floats:
        """Groups by topics."""
        sums = np.zeros_like(self._squares)
        _add_rows(sums, self._parents, self._sums)
        return sums

    def add(self, batch: Mixtures, span: slice) -> None:
        """Count the documents at some places in the corpus."""
        used = batch.has_content & (self.groups.codes[span] >= 0)
        cells, shares = self._cells[span][used], batch.all_shares[used].astype(np.float64)
        np.add.at(self._sizes, cells, 1)
        _add_rows(self._sums, cells, shares)
        _add_rows(self._squares, self._parents[cells], shares**2)

    def shares(self, level: float) -> Shares:
        """Return the means and their intervals."""
        share = np.zeros((len(self._squares), self._num_topics))
        low, high = np.full((2, *share.shape), np.nan)
        ends, reasons = self._parents.searchsorted(np.arange(len(share) + 1)), [""] * len(share)
        for group, documents in enumerate(self.documents.tolist()):
            if not len(own := ends[group] + np.flatnonzero(self._sizes[slice(*ends[group:][:2])])):
                continue
            if self._is_clustered:
                found = clustered_mean(self._sums[own], self._sizes[own])
            else:
                found = plain_mean(self._sums[own[0]], self._squares[group], documents)
            found = found.pooled(self._num_topics)
            share[group], (reasons[group],) = np.clip(found.values, 0, 1), found.reasons
            low[group], high[group] = found.share_interval(level, documents)
        return Shares(share, low, high, reasons)


def prevalence_table(
    batches: Iterable[Mixtures],
    names: Sequence[str],
    groups: Groups,
    clusters: Groups | None,
    level: float,
    refits: int,
) -> Table:
    """Return each topic's mean share in each group."""
    tally = ShareTally(groups, clusters, len(names), refits)
    for batch, span in groups.along(batches):
        tally.add(batch, span)
    (*numbers, reasons), documents = tally.shares(level), tally.documents.tolist()
    return Table(
        {"by": groups.values[group], "topic": topic, "name": names[topic], "share": share}
        | {"low": low, "high": high, "documents": documents[group], "reason": reasons[group]}
        for group in np.flatnonzero(documents).tolist()
        for topic, (share, low, high) in enumerate(
            zip(*(as_cells(n[group]) for n in numbers), strict=True)
        )
    )


def word_table(
    batches: Iterable[Mixtures],
    names: Sequence[str],
    groups: Groups,
    count: int,
    words_of: Callable[[Ints], list[str]],
) -> Table:
    """Rank words by what they add to a topic's divergence from the rest of the same group."""
    parts: list[sparse.csr_matrix] = []
    for batch, span in groups.along(batches):
        used = batch.has_content & (groups.codes[span] >= 0)
        documents, topics = np.nonzero(
            (batch.shares >= _LEAST_SHARE * batch.shares.max(1)[:, None]) & used[:, None]
        )
        rows, shape = (
            groups.codes[span][documents] * len(names) + topics,
            len(groups.values) * len(names),
        )
        members = (batch.shares[documents, topics], (rows, documents))
        parts.append(sparse.csr_matrix(members, (shape, len(used))) @ batch.counts.log1p())
        if len(parts) > _PENDING:
            parts = [sum(parts)]
    table, counts = Table(), sum(parts)
    for group, value in enumerate(groups.values):
        own = counts[group * len(names) : (group + 1) * len(names)]  # type: ignore[index]
        overall = np.ravel(own.sum(axis=0))
        for topic in np.flatnonzero(own.getnnz(axis=1)).tolist():
            row = own[topic]
            ratios = row.data / row.data.sum() * overall.sum() / overall[row.indices]
            order = np.argsort(-row.data * (np.log(ratios) + _PLAIN), kind="stable")[:count]
            words = words_of(row.indices[order])
            table.append({"by": value, "topic": topic, "name": names[topic], "words": words})
    return table


def _cells(groups: Groups, clusters: Groups | None) -> tuple[Ints, Ints]:
    """Return the group of each cell, ascending, and each document's cell: a cluster in a group."""
    if clusters is None:
        return np.arange(len(groups.values)), groups.codes
    check_length("clusters", len(clusters.codes), len(groups.codes))
    codes = clusters.each_document()
    width = int(codes.max(initial=0)) + 1
    keys, cells = np.unique(groups.codes.astype(np.int64) * width + codes, return_inverse=True)
    parents = keys // width
    ranks = (np.arange(len(keys)) - parents.searchsorted(parents)) % _MOST_CELLS
    keys, fewer = np.unique(np.maximum(parents, 0) * _MOST_CELLS + ranks, return_inverse=True)
    return keys // _MOST_CELLS, fewer[cells]


def _add_rows(totals: Floats, places: Ints, rows: Floats) -> None:
    distinct, parents = np.unique(places, return_inverse=True)
    members = (np.ones(len(rows)), (parents, np.arange(len(rows))))
    totals[distinct] += sparse.csr_matrix(members, (len(distinct), len(rows))) @ rows
