"""What the report compares texts by: periods of time, the two halves of that time, and groups."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.explore.groups import Groups, categories, dated, read_groups
from gensim_ot.explore.report.excerpts import label

_MOST_GROUPS, _MOST_PERIODS = 30, 40
_FEWEST_DATES = 12  # with fewer, how much one date differs from the next cannot be measured
_PERIOD_DATES, _PERIOD_TEXTS = 5, 10  # at least, on average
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

    days: Groups
    periods: Groups  # their values are first days
    period: str
    halves: Groups | None  # their values are labels
    sources: Groups | None  # the exact dates, where intervals should allow for that

    @property
    def labels(self) -> list[str]:
        """The periods' names."""
        return [date_label(start, self.period) for start in self.periods.values]


def read_timeline(dates: Any) -> Timeline | None:
    """Put dates in the finest periods that have enough texts, and dates, for an interval."""
    if (exact := read_column("dates", dates)) is None:
        return None
    try:
        exact = dated(exact, is_asked=True)[0]
        days = _regrouped(exact, "day")
    except ValueError as error:
        raise ValueError(
            "dates must hold dates, ISO strings such as '2024-04-03', or years. Convert them, as "
            "with pandas.to_datetime and their format."
        ) from error
    texts, distinct = int(np.count_nonzero(exact.codes >= 0)), len(exact.values)
    is_clustered = distinct >= _FEWEST_DATES
    most = min(_MOST_PERIODS, texts // _PERIOD_TEXTS)
    most = max(min(most, distinct // _PERIOD_DATES) if is_clustered else most, 2)
    counts = {period: len(read_groups(days.values, period).values) for period in _LABELS}
    count = max((n for n in counts.values() if n <= most), default=0)
    if count < 2:  # rather a few thin periods than no trend
        count = min((n for n in counts.values() if n > 1), default=1)
    # Of those that divide the dates alike, the coarsest up to a year has the plainest names.
    alike = [period for period in _LABELS if counts[period] == count]
    period = next((p for p in ("year", "month", "day") if p in alike and count > 1), alike[0])
    periods = _regrouped(days, period)
    return Timeline(days, periods, period, _halves(days), exact if is_clustered else None)


def read_column(name: str, values: Any) -> Groups | None:
    """Take a value per document, if any were given."""
    if values is None:
        return None
    if not (found := categories(name, values)).values:
        raise ValueError(f"{name} has no value for any document. Give some, or leave {name} out.")
    return found


def largest_groups(found: Groups, fewest: int) -> Groups:
    """Return the largest groups of enough texts, in order of size, and then the rest as one."""
    count = len(found.values)
    sizes = np.bincount(found.codes[found.codes >= 0], minlength=count)
    kept = np.argsort(-sizes, kind="stable")[: min(_MOST_GROUPS, np.count_nonzero(sizes >= fewest))]
    places = np.full(count, len(kept))
    places[kept] = np.arange(len(kept))
    names = [label(found.values[group]) for group in kept]
    if others := count - len(kept):
        names.append(f"{others:,} other group{'s' * (others > 1)}")
    return Groups(names, np.append(places, -1)[found.codes], "groups")


def date_label(day: datetime.date, period: str = "day") -> str:
    """Name the period that starts on a day."""
    return _LABELS[period].format(
        day=day.day,
        month=day.strftime("%b"),
        quarter=(day.month + 2) // 3,
        year=day.year,
        fifth_year=day.year + 4,
    )


def day_labels(days: Groups, places: list[int]) -> list[str]:
    """Name some of the days. If all are the first of a year or month, that is what they mean."""
    period = "day"
    if all(day.day == 1 for day in days.values):
        period = "year" if all(day.month == 1 for day in days.values) else "month"
    return [date_label(days.values[place], period) if place >= 0 else "" for place in places]


def _regrouped(dates: Groups, period: str) -> Groups:
    periods = read_groups(dates.values, period)
    return Groups(periods.values, np.append(periods.codes, -1)[dates.codes], "dates")


def _halves(days: Groups) -> Groups | None:
    """Cut time between two days, where about half of the texts lie on either side."""
    if len(days.values) < 2:
        return None
    totals = np.bincount(days.codes[days.codes >= 0]).cumsum()
    cut = int(np.abs(totals[:-1] - totals[-1] / 2).argmin())
    ends = day_labels(days, [0, cut, cut + 1, len(totals) - 1])
    names = [" to ".join(dict.fromkeys(pair)) for pair in (ends[:2], ends[2:])]
    return Groups(names, np.where(days.codes < 0, -1, days.codes > cut), "dates")
