"""What the user asks of the rows: which to keep, and what the report compares them by."""

from __future__ import annotations

import contextlib
import operator
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from gensim_ot.app.cli.folder_record import RowChoices
from gensim_ot.app.files.columns import merge_spellings
from gensim_ot.app.files.dates import Dates
from gensim_ot.app.files.errors import excerpt, listing
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.numbers import parse_numbers
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import warn

_CONDITION = re.compile(r"(?P<column>.+?)\s*(?P<sign>!=|<=|>=|==?|<|>)\s*(?P<value>.*)", re.DOTALL)
_INEQUALITIES = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# What an inequality compares with: a date, or one number with any currency or percent sign.
_LIMIT = re.compile(r"\d{4}(?:[/-]\d\d){1,2}|[-+−]?[$£€¥]?[\d.,]*\d(?:[eE][-+]?\d+)? ?[%$£€¥]?")
_SECOND_CONDITION = re.compile(r"(?i)[<>=]| (and|or) ")  # in what was taken for a value
_ONE_EACH = "The signs are = != < <= > and >=, and each condition needs a --where of its own."
_SHOWN_VALUES = 5  # of a column, when the one that was asked for is not among them


class _Condition(NamedTuple):
    """One ``--where``, such as ``stars<=2`` or ``shop=A|B``."""

    column: str
    sign: str
    value: str

    @classmethod
    def parse(cls, typed: str) -> _Condition:
        parts = _CONDITION.fullmatch(typed.strip())
        if not parts or (parts["sign"] in _INEQUALITIES and not _LIMIT.fullmatch(parts["value"])):
            raise ValueError(
                f'--where {typed!r} is not of the form "stars<=2", "shop=A|B" or "shop!=A". '
                f"{_ONE_EACH}"
            )
        return cls(parts["column"], parts["sign"], parts["value"])


def check_conditions(rows: Rows, conditions: list[str]) -> None:
    """Warn of a value that no row has, and refuse one that is really a second condition."""
    for typed in conditions:
        condition = _Condition.parse(typed)
        if condition.sign in _INEQUALITIES:
            continue
        cells = rows.column(condition.column, flag="where")
        present = {_comparable(cell) for cell in cells}
        for value in condition.value.split("|"):
            if _comparable(value) in present:
                continue
            problem = f"--where {typed!r}: no row has {excerpt(value)} as its {condition.column}."
            if _SECOND_CONDITION.search(value):
                raise ValueError(f"{problem} {_ONE_EACH}")
            commonest = [cell for cell, _ in Counter(cells).most_common(_SHOWN_VALUES)]
            warn(f"{problem} The commonest values are {listing(commonest)}.")


def meets_conditions(rows: Rows, conditions: list[str], date_column: str | None) -> list[bool]:
    """Say for each row whether it meets every condition."""
    meets_all = np.ones(len(rows), bool)
    for typed in conditions:
        meets_all &= _meets(rows, _Condition.parse(typed), date_column)
    return meets_all.tolist()


def _meets(rows: Rows, condition: _Condition, date_column: str | None) -> list[bool]:
    cells = rows.column(condition.column, flag="where")
    if condition.sign not in _INEQUALITIES:
        values = {_comparable(value) for value in condition.value.split("|")}
        if condition.sign == "!=":
            return [_comparable(cell) not in values for cell in cells]
        return [_comparable(cell) in values for cell in cells]

    compare = _INEQUALITIES[condition.sign]
    if rows.dates is not None and normalized(condition.column) == normalized(date_column or ""):
        period = _parse_period(condition.value)
        # In the period's own unit, so that "<=2024-06" takes in all of June.
        return compare(rows.dates.astype(period.dtype), period).tolist()

    numbers = parse_numbers(cells, condition.column)
    (limit,) = parse_numbers([condition.value], "--where")
    assert limit is not None  # `_LIMIT` has seen a digit in it
    return [number is not None and compare(number, limit) for number in numbers]


def _comparable(cell: str) -> str:
    """Return a cell without its case and spacing, and with 5.0 spelled as 5."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", normalized(cell))


def parse_since(typed: str | None) -> str | None:
    """Return the first day of the year, month or day that ``--since`` names."""
    if typed is None:
        return None
    return str(_parse_period(typed).astype("datetime64[D]"))


def _parse_period(typed: str) -> np.datetime64:
    """Read a year, a month or a day, in the one order that cannot be misread."""
    typed = typed.strip().replace("/", "-")
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", typed):
        with contextlib.suppress(ValueError):
            return np.datetime64(typed)
    raise ValueError(f"{typed!r} is not a date of the form 2025-06-24, or 2025-06.")


class ComparedColumns(NamedTuple):
    """The values, one for each row, that the report compares the texts by."""

    groups: dict[str, list[str | None]]  # by their column's name
    scores: list[float | None] | None


def compared_columns(rows: Rows, asked: RowChoices, first_group: str | None) -> ComparedColumns:
    """Read the columns of groups and scores, and refuse what the report could not show.

    `first_group` is the name of the column that `rows.groups` came from.
    """
    groups = {}
    if rows.groups and any(rows.groups):
        groups[first_group or ""] = rows.groups
    for name in asked["groups"]:
        groups[name] = merge_spellings(rows.column(name, flag="group"))
    scores = None
    if asked["score"]:
        scores = parse_numbers(rows.column(asked["score"], flag="score"), asked["score"])

    for name, values in groups.items():
        if not any(values):
            raise ValueError(f"The column {name!r} is empty. Leave it out.")
    if scores is not None and all(score is None for score in scores):
        raise ValueError(f"The column {asked['score']!r} is empty. Leave it out.")
    if asked["since"]:
        _check_since(asked["since"], rows.dates)
    return ComparedColumns(groups, scores)


def _check_since(since: str, dates: Dates | None) -> None:
    """Refuse a day that leaves no text before it, or none from then on."""
    if dates is None:
        raise ValueError("--since needs dates. Name their column with --date.")
    first = np.nanmin(dates).astype("datetime64[D]")
    last = np.nanmax(dates).astype("datetime64[D]")
    if not first < np.datetime64(since) <= last:
        raise ValueError(f"The dates run from {first} to {last}. Give --since one in between.")
