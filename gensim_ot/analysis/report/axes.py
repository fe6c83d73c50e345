"""What the report compares texts by: periods of time, and groups."""

import datetime
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.differences import FEWEST_COMPARED
from gensim_ot.analysis.groups import (
    Groups,
    are_stray,
    categories,
    dated,
    period_numbers,
    read_groups,
)
from gensim_ot.analysis.report.excerpts import label
from gensim_ot.core.arrays import Ints

_MOST_PERIODS, _PERIOD_TEXTS = 60, 20
_MOST_CELLS, _FEWEST_NAMED = 30_000, 30  # of groups by topics; groups
_LABELS = {
    "day": "{day} {month} {year}",
    "week": "Week of {day} {month} {year}",
    "month": "{month} {year}",
    "quarter": "Q{quarter} {year}",
    "year": "{year}",
    "5 years": "{year}–{fifth_year}",
    "decade": "{year}s",
    "25 years": "25 years from {year}",
    "century": "100 years from {year}",
    "500 years": "500 years from {year}",
}


class Timeline(NamedTuple):
    """When the documents were written."""

    days: Groups  # without odd ones
    all_days: Groups
    periods: Groups  # their values are first days
    period: str

    @property
    def labels(self) -> list[str]:
        """The periods' names."""
        return [date_label(start, self.period) for start in self.periods.values]

    @property
    def places(self) -> list[int]:
        """Each period's number from the first, so that those without texts leave a gap."""
        numbers = period_numbers(np.array(self.periods.values, "M8[D]"), self.period)
        return (numbers - numbers[0]).tolist()


class Column(NamedTuple):
    """A column of groups."""

    title: str
    every: Groups
    compared: Groups  # their values are labels
    pooled: int  # the smallest groups, which are the last of those as one


def read_timeline(dates: Any) -> Timeline | None:
    """Put dates in the finest periods that have enough texts."""
    if dates is None:
        return None
    exact = _filled("dates", dates)
    try:
        all_days = _regrouped(dated(exact, is_asked=True)[0], "day")
    except ValueError as error:
        raise ValueError(
            "dates must hold dates, ISO strings such as '2024-04-03', or years. Convert them, as "
            "with pandas.to_datetime and their format."
        ) from error
    days = all_days.without(are_stray(np.array(all_days.values, "M8[D]"), all_days.codes).tolist())
    most = np.clip(np.count_nonzero(days.codes >= 0) // _PERIOD_TEXTS, 4, _MOST_PERIODS)
    ends = np.array(days.values, "M8[D]")
    period = next((p for p in _LABELS if np.ptp(period_numbers(ends, p)) < most), "500 years")
    # Dates that are each the first of a month, or of a year, mean no less than that.
    period = max(period, _precision(days), key=list(_LABELS).index)
    return Timeline(days, all_days, _regrouped(days, period), period)


def read_columns(groups: Any, num_topics: int, private: Ints | None) -> list[Column]:
    """Take one value per document, or several such columns by their names.

    Where the texts are private, so is a group of a few. `private` then has the texts' hashes.
    """
    if groups is None:
        return []
    given = (
        groups.items()
        if isinstance(groups, Mapping) or hasattr(groups, "columns")
        else [("", groups)]
    )
    found = [(label(title), _filled("groups", values)) for title, values in given]
    most = max(_MOST_CELLS // num_topics // max(len(found), 1), _FEWEST_NAMED)
    return [Column(title, own, *_largest(own, most, private)) for title, own in found]


def date_label(day: datetime.date, period: str = "day") -> str:
    """Name the period that starts on a day."""
    return _LABELS[period].format(
        day=day.day,
        month=day.strftime("%b"),
        quarter=(day.month + 2) // 3,
        year=day.year,
        fifth_year=day.year + 4,
    )


def day_labels(days: Groups, some: list[datetime.date]) -> list[str]:
    """Name some days. If all are the first of a year or month, that is what they mean."""
    period = _precision(days)
    return [date_label(day, period) for day in some]


def _precision(days: Groups) -> str:
    if not all(day.day == 1 for day in days.values):
        return "day"
    return "year" if all(day.month == 1 for day in days.values) else "month"


def _filled(name: str, values: Any) -> Groups:
    if not (found := categories(name, values)).values:
        raise ValueError(f"{name} has no value for any document. Give some, or leave {name} out.")
    return found


def _largest(found: Groups, most: int, private: Ints | None) -> tuple[Groups, int]:
    """Keep the largest groups, by size or else as numbers, and put the rest together."""
    count = len(found.values)
    sizes = np.bincount(found.codes[found.codes >= 0], minlength=count)
    kept = np.argsort(-sizes, kind="stable")
    if private is not None:
        distinct = np.bincount(found.codes + 1, found.first_copies(private), count + 1)[1:]
        kept = kept[distinct[kept] >= FEWEST_COMPARED]
    kept = kept[:most]
    if None not in (numbers := [number_in(str(found.values[group])) for group in kept]):
        kept = kept[np.argsort(np.array(numbers, float), kind="stable")]
    places = np.full(count, len(kept))
    places[kept] = np.arange(len(kept))
    names = [label(found.values[group]) for group in kept]
    if others := count - len(kept):
        names.append(f"{others:,} other group{'s' * (others > 1)}")
    return Groups(names, np.append(places, -1)[found.codes], "groups"), others


def number_in(name: str) -> float | None:
    """Return the number that a group's name starts with, as that of "10 stars" does."""
    found = re.match(r"\s*-?\d+(?:[.,]\d+)?", name)
    return float(found[0].replace(",", ".")) if found else None


def _regrouped(dates: Groups, period: str) -> Groups:
    periods = read_groups(dates.values, period)
    return Groups(periods.values, np.append(periods.codes, -1)[dates.codes], "dates")
