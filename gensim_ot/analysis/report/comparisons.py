"""The report's statistics: what changed, who differs, and what moves the score.

Each is a table for the caller, and the same figures as the page's scripts take them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gensim_ot.analysis.changes import TopicHistory
from gensim_ot.analysis.differences import difference_table, directions, group_share_table
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.main_topics import FALSE_ALARMS, least_dispersions
from gensim_ot.analysis.prevalence import group_shares
from gensim_ot.analysis.report.group_columns import (
    GroupColumn,
    leading_number,
    shows_words,
    words_by_topic_and_group,
)
from gensim_ot.analysis.report.request import ReportRequest
from gensim_ot.analysis.scores import compare_scores
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.timeline import Timeline
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats

LEVEL = 0.95  # of every interval on the page
_DECIMALS = 5  # of a share
_DATE_COLUMNS = ("start", "end", "before_until", "after_from")  # of a change


class Comparisons(NamedTuple):
    """The statistics of one report."""

    tables: dict[str, Table]
    findings: dict[str, Any]  # for the page


def compare(data: TopicData, request: ReportRequest, columns: Sequence[GroupColumn]) -> Comparisons:
    """Compare the topics over time, between groups and by scores, as far as those are given."""
    comparisons = Comparisons(tables={}, findings={"sharesDates": False})
    clusters = None
    dispersions = least_dispersions(data)
    timeline = request.timeline
    if timeline is not None:
        history = TopicHistory(data, timeline.days, request.since)
        if history.are_related:  # then every comparison takes a date's texts as one source
            comparisons.findings["sharesDates"] = True
            clusters = timeline.days
            dispersions = history.dispersions
        if timeline.days.num_groups > 1:
            _add_periods(comparisons, data, timeline, clusters)
            _add_changes(comparisons, "changes", history.changes(), timeline)
            if request.since is not None:
                _add_changes(comparisons, "since", history.changes_since(), timeline)
    _add_groups(comparisons, data, columns, clusters, dispersions)
    if request.scores is not None:
        _add_scores(comparisons, compare_scores(data, request.scores, clusters, LEVEL))
    return comparisons


def _add_periods(
    comparisons: Comparisons, data: TopicData, timeline: Timeline, clusters: Groups | None
) -> None:
    """Add each topic's share in each period."""
    shares = group_shares(data, timeline.periods, clusters, LEVEL)
    table = group_share_table(data, timeline.periods, shares)
    comparisons.tables["shares-by-period"] = table
    comparisons.findings["periods"] = {
        **_by_topic(table, timeline.period_labels, data.num_topics),
        "starts": [first_day.isoformat() for first_day in timeline.periods.values],
        "places": timeline.period_places,
    }


def _add_changes(comparisons: Comparisons, key: str, table: Table, timeline: Timeline) -> None:
    """Add changes, with their dates as ISO strings, and under ``when`` as a reader writes them."""
    comparisons.tables[key] = table
    comparisons.findings[key] = []
    for row in table:
        dates = {column: row[column] for column in _DATE_COLUMNS if row.get(column)}
        change = _without_name(row)
        change.update((column, day.isoformat()) for column, day in dates.items())
        change["when"] = timeline.day_labels(list(dates.values()))
        comparisons.findings[key].append(change)


def _add_groups(
    comparisons: Comparisons,
    data: TopicData,
    columns: Sequence[GroupColumn],
    clusters: Groups | None,
    dispersions: Floats,
) -> None:
    """Add each topic's share in each group, and the groups that differ clearly from the rest."""
    comparisons.findings["columns"] = []
    for column in columns:
        shares = group_shares(data, column.shown, clusters, LEVEL)
        table = difference_table(
            data,
            column.shown,
            shares,
            dispersions,
            last_is_pooled=column.last_is_pooled,
            num_columns=len(columns),
        )
        all_columns = comparisons.tables.setdefault("shares-by-group", Table())
        all_columns.extend({"column": column.title} | row for row in table)

        names = column.shown.values
        finding = {
            **_by_topic(table, names, data.num_topics),
            "title": column.title,
            "count": column.num_groups,
            "isNumbered": all(leading_number(name) is not None for name in names),
            "differences": _clear_differences(table, directions(shares), data.num_topics),
        }
        if shows_words(column.num_groups):
            finding["words"] = words_by_topic_and_group(data, column.shown)
        comparisons.findings["columns"].append(finding)


def _add_scores(comparisons: Comparisons, table: Table) -> None:
    """Add each topic's mean score, and whether it is clearly unlike a typical topic's."""
    comparisons.tables["scores"] = table
    comparisons.findings["scores"] = [
        _without_name(row) | {"isClear": row["p"] is not None and row["p"] <= FALSE_ALARMS}
        for row in table
    ]


def _clear_differences(table: Table, verdicts: Sequence[str], num_topics: int) -> list[list[Any]]:
    """List the group, topic, share elsewhere and verdict of each finding, the largest first."""
    clear = [(place, row) for place, row in enumerate(table) if row["verdict"] in verdicts]
    clear.sort(key=lambda pair: -abs(pair[1]["elsewhere"] - pair[1]["share"]))
    return [
        [place // num_topics, row["topic"], row["elsewhere"], row["verdict"]]
        for place, row in clear
    ]


def _by_topic(table: Table, group_names: Sequence[str], num_topics: int) -> dict[str, Any]:
    """Turn a row per group and topic into lists of topics by groups, which take less room."""
    by_topic = [table[topic::num_topics] for topic in range(num_topics)]
    figures: dict[str, Any] = {}
    for column in ("share", "low", "high", "documents"):
        figures[column] = [[_rounded(row[column]) for row in rows] for rows in by_topic]
    figures["labels"] = group_names
    figures["all"] = [row["all"] for row in by_topic[0]]
    figures["reasons"] = [row["reason"] for row in by_topic[0]]
    return figures


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _DECIMALS)


def _without_name(row: dict[str, Any]) -> dict[str, Any]:
    """Copy a row without its topic's name, which the page has already."""
    return {column: value for column, value in row.items() if column != "name"}
