"""The reader's questions: the tables that answer them, and those tables as the page takes them."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from gensim_ot.analysis.census import Census
from gensim_ot.analysis.changes import FALSE_ALARMS, History
from gensim_ot.analysis.differences import LEVEL, difference_table, directions, share_rows
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.prevalence import ShareTally
from gensim_ot.analysis.report.axes import Column, Timeline, day_labels, number_in
from gensim_ot.analysis.scores import score_table
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats


class Questions(NamedTuple):
    """What the user has given for each document, beside its text."""

    timeline: Timeline | None = None
    columns: Sequence[Column] = ()
    scores: Floats | None = None
    since: datetime.date | None = None
    new_words: Callable[[], dict[int, list[str]]] = dict  # by topic, once the corpus is read


class Answers:
    """Watches the corpus go by, and then fills `tables` and `page`."""

    def __init__(self, questions: Questions, names: Sequence[str]) -> None:
        self._questions, self._names, timeline = questions, names, questions.timeline
        self.tables: dict[str, Table] = {}
        self.page: dict[str, Any] = {}
        # Whether a date's texts are related shows only afterwards, so both are tallied.
        clusters = (None, timeline.days) if timeline else (None,)
        axes = [column.compared for column in questions.columns] + (
            [timeline.periods] if timeline else []
        )
        self._tallies = [[ShareTally(axis, own, len(names)) for axis in axes] for own in clusters]
        self._days = timeline and ShareTally(timeline.days, None, len(names))
        self.census = Census(
            [*filter(None, [self._days]), *(t for own in self._tallies for t in own)]
        )

    def watch(self, batches: Iterable[Mixtures]) -> Iterator[Mixtures]:
        """Pass the corpus through."""
        return self.census.watch(batches)

    def finish(self) -> None:
        """Answer every question that was asked."""
        timeline, columns, scores, since, _ = self._questions
        history = self._days and History(self.census, self._days, since)
        are_related = self.page["sharesDates"] = bool(history and history.are_related)
        tallies = self._tallies[are_related]
        if history and timeline and len(timeline.days.values) > 1:
            self._over_time(history, timeline, tallies[-1])
        dispersions = history.dispersions if history and are_related else self.census.largest_votes
        self.page["columns"] = [
            self._by_group(column, tally, dispersions)
            for column, tally in zip(columns, tallies, strict=False)
        ]
        if scores is not None:
            clusters = timeline.days if timeline and are_related else None
            table = self.tables["scores"] = score_table(
                self.census, scores, self._names, clusters, LEVEL
            )
            self.page["scores"] = [
                _unnamed(row) | {"isClear": row["p"] is not None and row["p"] <= FALSE_ALARMS}
                for row in table
            ]

    def _over_time(self, history: History, timeline: Timeline, tally: ShareTally) -> None:
        def dated(table: Table) -> list[dict[str, Any]]:
            return [_unnamed(row) | _dates(row, timeline.days) for row in table]

        leads = self.census.leads(tally.groups.codes, len(tally.groups.values))
        table = self.tables["shares-by-period"] = share_rows(tally, leads, self._names)
        starts = [start.isoformat() for start in timeline.periods.values]
        self.page["periods"] = self._by_topic(table, timeline.labels) | {
            "starts": starts,
            "places": timeline.places,
        }
        self.page["changes"] = dated(
            self.tables.setdefault("changes", history.changes(self._names))
        )
        if self._questions.since:
            self.tables["since"] = with_words(
                history.since(self._names), self._questions.new_words()
            )
            self.page["since"] = dated(self.tables["since"])

    def _by_group(self, column: Column, tally: ShareTally, dispersions: Floats) -> dict[str, Any]:
        given = dispersions, column.pooled > 0, len(self._questions.columns)
        table = difference_table(tally, self.census, self._names, *given)
        self.tables.setdefault("shares-by-group", Table()).extend(
            {"column": column.title} | row for row in table
        )
        verdicts = directions(tally)
        clear = [
            (place // len(self._names), row)
            for place, row in enumerate(table)
            if row["verdict"] in verdicts
        ]
        clear.sort(key=lambda pair: -abs(pair[1]["elsewhere"] - pair[1]["share"]))
        labels = column.compared.values
        return self._by_topic(table, labels) | {
            "title": column.title,
            "count": len(column.every.values),
            "isNumbered": None not in map(number_in, labels),
            "differences": [
                [group, r["topic"], r["elsewhere"], r["verdict"]] for group, r in clear
            ],
        }

    def _by_topic(self, table: Table, labels: Sequence[str]) -> dict[str, Any]:
        count = len(self._names)
        by_topic = [table[topic::count] for topic in range(count)]
        found = {
            key: [[row[key] and round(row[key], 5) for row in own] for own in by_topic]
            for key in ("share", "low", "high", "documents")
        }
        sizes, reasons = ([row[key] for row in by_topic[0]] for key in ("all", "reason"))
        return found | {"labels": labels, "all": sizes, "reasons": reasons}


def with_words(table: Table, words: dict[int, list[str]]) -> Table:
    """Give each topic's row the words that are new in it."""
    for row in table:
        row["new_words"] = words.get(row["topic"], [])
    return table


def _unnamed(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key != "name"}


def _dates(row: dict[str, Any], days: Groups) -> dict[str, Any]:
    """Give a row's dates as ISO strings, and under ``when`` as a reader would write them."""
    names = [name for name in ("start", "end", "before_until", "after_from") if row.get(name)]
    found: dict[str, Any] = {name: row[name].isoformat() for name in names}
    return found | {"when": day_labels(days, [row[name] for name in names])}
