"""Days and the periods that they fall in, from weeks to centuries."""

import datetime
import numbers
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gensim_ot.core.arrays import Ints, Mask

Days = NDArray[np.datetime64]

# The periods that are chosen from when the user names none, the finest first, with their labels.
LADDER = {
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
_UNITS = {  # NumPy's unit, and how many of it
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("Y", 1),
    "decade": ("Y", 10),
    "century": ("Y", 100),
}
_ORIGINS = {"D": "1970-01-05", "M": "0000-01", "Y": "0000"}  # a Monday, a January, a round year
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_YEAR_OR_MONTH = re.compile(r"\d{4}(\.0|-\d\d)?")
_STRAY_ONE_IN = 20  # documents, at most, have a stray date at either end


def as_days(values: list[Any], name: str, needs_dates: bool) -> Days | None:
    """Return the values of the argument `name` as days, or ``None`` if they are not dates.

    A year or a month counts as a date only if the caller `needs_dates`. A few other values among
    dates are refused.
    """
    days = []
    others = []
    for value in values:
        day = _iso_date(value, needs_dates)
        if day is None:
            others.append(value)
        else:
            days.append(day)
    if not others:
        return np.array(days, "M8[D]")
    if needs_dates or len(days) > len(others):
        need = "period needs dates" if needs_dates else f"Most values of {name} are dates"
        raise ValueError(
            f"{need}, and {name} holds {others[0]!r}. Convert them, as with pandas.to_datetime "
            "and their format, or put None in its place."
        )
    return None


def _iso_date(value: Any, allows_years: bool) -> str | None:
    """Return a date as NumPy parses it, or ``None`` for anything else."""
    if hasattr(value, "to_timestamp"):  # one of pandas' periods
        value = value.to_timestamp()
    if isinstance(value, (datetime.date, np.datetime64)):
        return str(value)[:10]  # as on its own clock, whatever the time zone
    text = str(value).strip()
    if isinstance(value, str) and _ISO_DATE.fullmatch(text):
        return text[:10]
    if allows_years and _YEAR_OR_MONTH.fullmatch(text):
        return text.removesuffix(".0")
    return None


def are_stray(days: Days, day_ids: Ints) -> Mask:
    """Mark the few days, such as 1970's, that are further from the rest than those span.

    `day_ids` has each document's place among the days, or -1.
    """
    day_numbers = days.astype(np.int64)
    by_document = np.sort(day_numbers[day_ids[day_ids >= 0]])
    few = len(by_document) // _STRAY_ONE_IN
    first = by_document[few]
    last = by_document[-1 - few]
    span = last - first
    return ((day_numbers < first - span) | (day_numbers > last + span)) & (span > 0)


def finest_period(days: Days, most: float, coarsest: str = "500 years") -> str:
    """Return the first period of the ladder of which the days span no more than `most`."""
    for period in LADDER:
        if period == coarsest or np.ptp(period_numbers(days, period)) < most:
            break
    return period


def period_numbers(days: Days, period: str | int) -> Ints:
    """Count the periods from a round date to each day."""
    origin, size = _origin_and_size(period)
    return (days.astype(origin.dtype) - origin).astype(np.int64) // size


def first_days(numbers: Ints, period: str | int) -> list[datetime.date]:
    """Return the day on which each of some `period_numbers` starts."""
    origin, size = _origin_and_size(period)
    return (origin + numbers * size).astype("M8[D]").tolist()


def period_label(first_day: datetime.date, period: str) -> str:
    """Name a period of the ladder, as in "Q3 2024"."""
    return LADDER[period].format(
        day=first_day.day,
        month=first_day.strftime("%b"),
        quarter=(first_day.month + 2) // 3,
        year=first_day.year,
        fifth_year=first_day.year + 4,
    )


def _origin_and_size(period: str | int) -> tuple[Days, int]:
    """Parse a period into a round date, in the unit that it counts in, and its length in that."""
    text = f"{period} years" if isinstance(period, numbers.Integral) else str(period)
    match = re.fullmatch(rf"([1-9]\d*)? ?({'|'.join(_UNITS)})s?", text.strip().lower())
    if not match:
        raise ValueError(
            f"period must be {', '.join(map(repr, _UNITS))}, or a multiple such as '5 years'; "
            f"got {period!r}."
        )
    multiple = int(match[1] or 1)
    unit, size = _UNITS[match[2]]
    return np.array(_ORIGINS[unit], f"M8[{unit}]"), multiple * size
