"""What the user asks of the rows: which to keep, and what the report compares them by."""

import contextlib
import operator
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.errors import excerpt, listing
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.numbers import parse_numbers
from gensim_ot.core.messages import warn

Asked = dict[str, Any]
"""The record's ``where``, further ``groups``, ``score``, ``id``, ``labels`` and ``since``."""

_CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
# A date, or one number with any currency or percent sign.
_LIMIT = re.compile(r"\d{4}(?:[/-]\d\d){1,2}|[-+−]?[$£€¥]?[\d.,]*\d(?:[eE][-+]?\d+)? ?[%$£€¥]?")
_SECOND_CONDITION = re.compile(r"(?i)[<>=]| (and|or) ")
_ONE_EACH = "The signs are = != < <= > and >=, and each condition needs a --where of its own."
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def read_since(typed: str | None) -> str | None:
    """Take a year, a month or a day, in the one order that cannot be misread."""
    if typed is None:
        return None
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", typed := typed.strip().replace("/", "-")):
        with contextlib.suppress(ValueError):
            return str(np.datetime64(typed).astype("M8[D]"))
    raise ValueError(f"{typed!r} is not a date of the form 2025-06-24, or 2025-06.")


def wanted_rows(rows: Rows, asked: Asked, date_column: str | None) -> list[bool]:
    """Say which rows meet every condition."""
    is_wanted = np.ones(len(rows.cells), bool)
    for condition in asked["where"]:
        is_wanted &= _meets(rows, condition, date_column)
    return is_wanted.tolist()


def check_conditions(rows: Rows, asked: Asked) -> None:
    """Warn of a value that no row has, and refuse one that is a second condition."""
    for condition in asked["where"]:
        name, sign, value = _parts(condition)
        if sign in _ORDERS:
            continue
        cells = rows.column(name, "where")
        present = set(map(_comparable, cells))
        for absent in (own for own in value.split("|") if _comparable(own) not in present):
            problem = f"--where {condition!r}: no row has {excerpt(absent)} as its {name}."
            if _SECOND_CONDITION.search(absent):
                raise ValueError(f"{problem} {_ONE_EACH}")
            commonest = listing(cell for cell, _ in Counter(cells).most_common(5))
            warn(f"{problem} The commonest values are {commonest}.")


def report_arguments(rows: Rows, asked: Asked, first_group: str | None) -> dict[str, Any]:
    """Return what the report compares the texts by."""
    from gensim_ot.app.files.texts import merge_spellings

    groups = {first_group or "": rows.groups} if any(rows.groups or ()) else {}
    groups |= {name: merge_spellings(rows.column(name, "group")) for name in asked["groups"]}
    found = {"dates": rows.dates, "since": asked["since"], "groups": groups or None}
    columns: dict[str, Any] = dict(groups)
    if score := asked["score"]:
        columns[score] = parse_numbers(rows.column(score, "score"), score)
        found |= {"scores": columns[score], "score_name": score}
    if empty := [name for name, values in columns.items() if all(own is None for own in values)]:
        raise ValueError(f"The column {empty[0]!r} is empty. Leave it out.")
    if since := asked["since"]:
        if rows.dates is None:
            raise ValueError("--since needs dates. Name their column with --date.")
        first, last = (end(rows.dates).astype("M8[D]") for end in (np.nanmin, np.nanmax))
        if not first < np.datetime64(since) <= last:
            raise ValueError(f"The dates run from {first} to {last}. Give --since one in between.")
    return found | {"sources": rows.citations}


def _parts(condition: str) -> tuple[str, str, str]:
    """Return a condition's column, sign and value."""
    found = _CONDITION.fullmatch(condition.strip())
    if not found or (found[2] in _ORDERS and not _LIMIT.fullmatch(found[3])):
        raise ValueError(
            f'--where {condition!r} is not of the form "stars<=2", "shop=A|B" or "shop!=A". '
            f"{_ONE_EACH}"
        )
    return found[1], found[2], found[3]


def _meets(rows: Rows, condition: str, date_column: str | None) -> list[bool]:
    name, sign, value = _parts(condition)
    cells = rows.column(name, "where")
    if sign not in _ORDERS:
        wanted = set(map(_comparable, value.split("|")))
        return [(_comparable(cell) in wanted) != (sign == "!=") for cell in cells]
    values: Sequence[Any]
    if rows.dates is not None and normalized(name) == normalized(date_column or ""):
        read_since(value)
        limit: Any = np.datetime64(value.replace("/", "-"))
        values = list(rows.dates.astype(limit.dtype))
    else:
        values, (limit,) = parse_numbers(cells, name), parse_numbers([value], "--where")
    return [
        own is not None and limit is not None and bool(_ORDERS[sign](own, limit)) for own in values
    ]


def _comparable(cell: str) -> str:
    """Take 5 and 5.0 for one."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", normalized(cell))
