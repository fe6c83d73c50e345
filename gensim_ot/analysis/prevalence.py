"""Each topic's mean share of a document in each group, with an interval."""

from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import Groups, read_clusters, read_groups
from gensim_ot.analysis.intervals import check_level, clustered_mean, plain_mean
from gensim_ot.analysis.table import Table, none_for_nan
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Ints, membership

# A group's clusters beyond these share a cell. That bounds memory, and loses next to no precision.
_MOST_CELLS = 500


class GroupShares(NamedTuple):
    """The topics' mean shares, as groups by topics."""

    share: Floats
    low: Floats  # the limits of an interval, which are NaN in a group that has none
    high: Floats
    sums: Floats  # over the documents
    documents: Ints  # by group: those that are not empty
    reasons: list[str]  # by group: why it has no interval, or ""

    def figures(self, group: int) -> list[dict[str, float | None]]:
        """Return one group's ``share``, ``low`` and ``high`` for each topic, for a table."""
        by_topic = zip(
            none_for_nan(self.share[group]),
            none_for_nan(self.low[group]),
            none_for_nan(self.high[group]),
            strict=True,
        )
        return [{"share": share, "low": low, "high": high} for share, low, high in by_topic]


def prevalence_table(
    data: TopicData, by: Any, period: str | None = None, clusters: Any = None, level: float = 0.95
) -> Table:
    """Return each topic's mean share of a document, in each group or period.

    `by` has a category or a date per document, and `clusters` a value that the documents of one
    source share. If the data have refits, the shares are pooled over them. There is a row per group
    and topic, with the columns that ``TopicModel.prevalence`` describes.
    """
    groups = read_groups(by, period)
    sources = read_clusters(clusters)
    level = check_level(level)
    if sources is not None:
        sources.check_length(len(groups.ids))
    groups.check_length(data.num_documents)

    shares = group_shares(data, groups, sources, level)
    table = Table()
    for group in np.flatnonzero(shares.documents).tolist():
        for topic, figures in enumerate(shares.figures(group)):
            table.append(
                {
                    "by": groups.values[group],
                    "topic": topic,
                    "name": data.names[topic],
                    **figures,
                    "documents": int(shares.documents[group]),
                    "reason": shares.reasons[group],
                }
            )
    return table


def group_shares(
    data: TopicData, groups: Groups, clusters: Groups | None, level: float
) -> GroupShares:
    """Average the shares in each group. Without `clusters`, the documents are independent."""
    cell_groups, cell_ids = _cells(groups, clusters)
    cell_sizes = data.count_documents(cell_ids, len(cell_groups))
    cell_sums = data.sum_shares(cell_ids, len(cell_groups))
    documents = data.count_documents(groups.ids, groups.num_groups)
    squares = None
    if clusters is None:
        squares = data.sum_shares(groups.ids, groups.num_groups, squared=True)

    share = np.zeros((groups.num_groups, data.num_topics))
    low = np.full(share.shape, np.nan)
    high = np.full(share.shape, np.nan)
    reasons = [""] * groups.num_groups
    first_cells = cell_groups.searchsorted(np.arange(groups.num_groups + 1))
    for group in np.flatnonzero(documents).tolist():
        size = int(documents[group])
        if squares is not None:
            mean = plain_mean(cell_sums[group], squares[group], size)
        else:
            cells = np.arange(first_cells[group], first_cells[group + 1])
            cells = cells[cell_sizes[cells] > 0]
            mean = clustered_mean(cell_sums[cells], cell_sizes[cells])
        mean = mean.pooled(data.num_topics)
        share[group] = np.clip(mean.values, 0, 1)
        low[group], high[group] = mean.share_interval(level, size)
        reasons[group] = mean.reasons[0]

    sums = membership(cell_groups, groups.num_groups) @ cell_sums
    return GroupShares(
        share=share, low=low, high=high, sums=sums, documents=documents, reasons=reasons
    )


def _cells(groups: Groups, clusters: Groups | None) -> tuple[Ints, Ints]:
    """Divide each group into a cell per cluster, or leave it as one cell if there are none.

    Return the group of each cell, ascending, and the cell of each document or -1.
    """
    if clusters is None:
        return np.arange(groups.num_groups), groups.ids
    cluster_ids = clusters.ids_with_singletons()
    width = int(cluster_ids.max(initial=0)) + 1
    pairs, pair_ids = np.unique(
        groups.ids.astype(np.int64) * width + cluster_ids, return_inverse=True
    )
    pair_groups = pairs // width
    ranks_in_group = np.arange(len(pairs)) - pair_groups.searchsorted(pair_groups)
    keys = np.maximum(pair_groups, 0) * _MOST_CELLS + ranks_in_group % _MOST_CELLS
    cells, cell_of_pair = np.unique(keys, return_inverse=True)
    return cells // _MOST_CELLS, np.where(groups.ids >= 0, cell_of_pair[pair_ids], -1)
