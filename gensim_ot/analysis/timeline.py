"""Reads the arguments ``dates`` and ``since``, for `changes` and the report."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import Groups, filled_categories, in_periods, read_groups, with_days
from gensim_ot.analysis.periods import (
    LADDER,
    are_stray,
    finest_period,
    period_label,
    period_numbers,
)

_FEWEST_PERIODS = 4  # that are allowed, however few the documents are
_MOST_PERIODS = 60
_DOCUMENTS_PER_PERIOD = 20  # at least, on average


class Timeline(NamedTuple):
    """When the documents were written, by day and by period."""

    days: Groups  # without the stray dates
    all_days: Groups
    periods: Groups  # their values are first days
    period: str  # which of the ladder they are

    @property
    def period_labels(self) -> list[str]:
        """The periods' names."""
        return [period_label(first_day, self.period) for first_day in self.periods.values]

    @property
    def period_places(self) -> list[int]:
        """Each period's number from the first, so that those without texts leave a gap."""
        numbers = period_numbers(np.array(self.periods.values, "M8[D]"), self.period)
        return (numbers - numbers[0]).tolist()

    def day_labels(self, days: list[datetime.date]) -> list[str]:
        """Name some days, no more precisely than the documents are dated."""
        precision = _precision(self.days)
        return [period_label(day, precision) for day in days]


def read_timeline(dates: Any) -> Timeline:
    """Set stray dates aside, and put the rest in the finest periods that have enough texts."""
    all_days = _by_day(filled_categories("dates", dates))
    days = all_days.without(are_stray(np.array(all_days.values, "M8[D]"), all_days.ids))
    distinct_days = np.array(days.values, "M8[D]")

    fillable = np.count_nonzero(days.ids >= 0) // _DOCUMENTS_PER_PERIOD
    most = int(np.clip(fillable, _FEWEST_PERIODS, _MOST_PERIODS))
    finest = finest_period(distinct_days, most)
    period = max(finest, _precision(days), key=list(LADDER).index)
    return Timeline(days, all_days, in_periods(days, distinct_days, period), period)


def read_since(since: Any) -> datetime.date:
    """Return the day from which the documents are compared with the earlier ones."""
    try:
        return read_groups([since], "day").values[0]
    except ValueError as error:
        raise ValueError(f"since must be a date such as '2024-06-24'; got {since!r}.") from error


def _by_day(dates: Groups) -> Groups:
    """Join the dates that differ only in their time of day, or in how they are written."""
    problem = (
        "dates must hold dates, ISO strings such as '2024-04-03', or years. Convert them, as "
        "with pandas.to_datetime and their format."
    )
    try:
        dated, days = with_days(dates, needs_dates=True)
    except ValueError as error:
        raise ValueError(problem) from error
    if days is None:
        raise ValueError(problem)
    return in_periods(dated, days, "day")


def _precision(days: Groups) -> str:
    """Say what the dates mean: if each is the first of a month or of a year, then all of that."""
    if any(day.day != 1 for day in days.values):
        return "day"
    if any(day.month != 1 for day in days.values):
        return "month"
    return "year"
