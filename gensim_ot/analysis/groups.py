"""Reads a value per document as groups: categories as they are, and dates in periods."""

import datetime
import itertools
import numbers
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.missing import NO_DATE, is_missing
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.core.arrays import Ints, Mask, first_copies

_MOST_PERIODS, _LEAST_DOCUMENTS = 40, 10
_STRAY_ONE_IN = 20  # documents, at most, at either end
_UNITS = {  # NumPy's unit, and how many of it
    "day": ("D", 1),
    "week": ("D", 7),
    "month": ("M", 1),
    "quarter": ("M", 3),
    "year": ("Y", 1),
    "decade": ("Y", 10),
    "century": ("Y", 100),
}
_LADDER = "day", "week", "month", "quarter", "year", "5 years", "decade", "25 years", "century"
_ORIGINS = {"D": "1970-01-05", "M": "0000-01", "Y": "0000"}  # a Monday, a January, a round year
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")


class Groups(NamedTuple):
    """The distinct values, in order, and each document's place among them or else -1."""

    values: list[Any]
    codes: Ints
    name: str  # of the argument

    def along(self, batches: Iterable[Mixtures]) -> Iterator[tuple[Mixtures, slice]]:
        """Yield each batch with its documents' places, and refuse a corpus of another length."""
        documents = 0
        for batch in batches:
            span = slice(documents, documents := documents + len(batch.shares))
            if documents <= len(self.codes):
                yield batch, span
        check_length(self.name, len(self.codes), documents)

    def each_document(self) -> Ints:
        """Return the codes, with a new one for each document that is in no group."""
        return np.where(self.codes < 0, len(self.values) + np.arange(len(self.codes)), self.codes)

    def first_copies(self, hashes: Ints) -> Mask:
        """Mark each document that repeats no earlier one of its group."""
        check_length(self.name, len(self.codes), len(hashes))
        return first_copies(hashes + self.codes.astype(hashes.dtype))

    def without(self, is_dropped: list[bool]) -> "Groups":
        """Take the documents of some groups as being in none."""
        kept = ~np.array([*is_dropped, True])
        codes = np.where(kept, kept.cumsum() - 1, -1)[self.codes]
        return Groups(list(itertools.compress(self.values, kept)), codes, self.name)


def check_length(name: str, values: int, documents: int) -> None:
    """Refuse values that are not one to a document."""
    if values != documents:
        raise ValueError(
            f"{name} has {values:,} values for {documents:,} documents. Give one per document, in "
            "the corpus's order."
        )


def categories(name: str, values: Any) -> Groups:
    """Take each distinct value as a group. One that `is_missing` is in none."""
    import pandas as pd

    column = _column(name, values)
    try:
        codes, distinct = pd.factorize(column, sort=True)
    except TypeError:  # of types that have no common order
        codes, distinct = pd.factorize(column)
    found = Groups(list(distinct.tolist()), codes, name)
    return found.without(list(map(is_missing, found.values)))


def dated(groups: Groups, is_asked: bool) -> tuple[Groups, np.ndarray | None]:
    """Return the groups' days, if they are dates. Among dates, a word such as "n/a" is none."""
    known = groups.without([str(value).strip().lower() in NO_DATE for value in groups.values])
    days = _days(known.values, groups.name, is_asked) if known.values else None
    return (groups, None) if days is None else (known, days)


def read_groups(by: Any, period: str | int | None, wanted: int | None = None) -> Groups:
    """Put dates in periods, which are named by their first day, and take the rest as categories.

    Without a `period`, there are no more than are `wanted`, or than the documents can fill.
    """
    groups = categories("by", by)
    if not groups.values:
        raise ValueError("by has no value for any document.")
    groups, days = dated(groups, is_asked=period is not None)
    if days is None:
        return groups
    if period is None:
        most = np.clip(
            wanted or np.count_nonzero(groups.codes >= 0) / _LEAST_DOCUMENTS, 2, _MOST_PERIODS
        )
        usual = days[~are_stray(days, groups.codes)]
        fits = (p for p in _LADDER if np.ptp(period_numbers(usual, p)) < most)
        period = next(fits, _LADDER[-1])
    (unit, size), found = _period(period), period_numbers(days, period)
    distinct, codes = np.unique(found, return_inverse=True)
    starts = (np.datetime64(_ORIGINS[unit], unit) + distinct * size).astype("M8[D]")  # type: ignore[call-overload]
    return Groups(starts.tolist(), np.append(codes, -1)[groups.codes], "by")


def are_stray(days: np.ndarray, codes: Ints) -> Mask:
    """Mark the few days, such as 1970's, that are further from the rest than those span.

    `codes` has each document's place among the days, or -1.
    """
    numbers = days.astype(np.int64)
    by_document = np.sort(numbers[codes[codes >= 0]])
    few = len(by_document) // _STRAY_ONE_IN
    low, high = by_document[few], by_document[-1 - few]
    return ((numbers < 2 * low - high) | (numbers > 2 * high - low)) & (high > low)


def _column(name: str, values: Any) -> Any:
    import pandas as pd

    is_list = isinstance(values, Iterable) and not isinstance(values, (str, bytes, Mapping, Set))
    if not is_list or len(getattr(values, "shape", (0,))) != 1:
        raise TypeError(f"{name} must be a list or a column, with one value per document.")
    column = pd.Series(values if hasattr(values, "shape") else list(values))
    if column.dtype == object and any(isinstance(v, (list, dict, set, np.ndarray)) for v in column):
        raise TypeError(
            f"{name} holds lists, as a corpus does. Give it one date or category per document, "
            "and pass the corpus first."
        )
    return column


def _days(values: list[Any], name: str, is_asked: bool) -> np.ndarray | None:
    """Return the values as days, if they are dates. Years count as such when a period is asked."""
    days, others = [], []
    for value in values:
        value = value.to_timestamp() if hasattr(value, "to_timestamp") else value
        if isinstance(value, (datetime.date, np.datetime64)):
            days.append(str(value)[:10])  # as on its own clock, whatever the time zone
        elif isinstance(value, str) and _ISO_DATE.fullmatch(value.strip()):
            days.append(value.strip()[:10])
        elif is_asked and re.fullmatch(r"\d{4}(\.0|-\d\d)?", text := str(value).strip()):
            days.append(text.removesuffix(".0"))
        else:
            others.append(value)
    if others and (is_asked or len(days) > len(others)):
        need = "period needs dates" if is_asked else f"Most values of {name} are dates"
        raise ValueError(
            f"{need}, and {name} holds {others[0]!r}. Convert them, as with pandas.to_datetime "
            "and their format, or put None in its place."
        )
    return None if others else np.array(days, "M8[D]")


def _period(period: str | int) -> tuple[str, int]:
    text = f"{period} years" if isinstance(period, numbers.Integral) else str(period)
    match = re.fullmatch(rf"([1-9]\d*)? ?({'|'.join(_UNITS)})s?", text.strip().lower())
    if not match:
        raise ValueError(
            f"period must be {', '.join(map(repr, _UNITS))}, or a multiple such as '5 years'; "
            f"got {period!r}."
        )
    unit, size = _UNITS[match[2]]
    return unit, size * int(match[1] or 1)


def period_numbers(days: np.ndarray, period: str | int) -> Ints:
    """Count the periods from a round date to each day."""
    unit, size = _period(period)
    origin = np.datetime64(_ORIGINS[unit], unit)  # type: ignore[call-overload]
    return (days.astype(f"M8[{unit}]") - origin).astype(np.int64) // size
