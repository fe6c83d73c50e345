"""What the user asks of the rows: which to keep, and what the report compares them by."""

import contextlib
import operator
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.cli.rows import Rows
from gensim_ot.files.numbers import parse_numbers
from gensim_ot.files.tables import normalized
from gensim_ot.support.alerts import counted

Asked = dict[str, Any]
"""The record's ``where``, further ``groups``, ``score``, ``id`` and ``since``."""

_CONDITION = re.compile(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def read_since(typed: str | None) -> str | None:
    """Take a year, a month or a day, in the one order that cannot be misread."""
    if typed is None:
        return None
    if re.fullmatch(r"\d{4}(-\d\d){0,2}", typed := typed.strip().replace("/", "-")):
        with contextlib.suppress(ValueError):
            return str(np.datetime64(typed).astype("M8[D]"))
    raise ValueError(f"{typed!r} is not a date of the form 2025-06-24, or 2025-06.")


def wanted_rows(table: Any, asked: Asked) -> Rows:
    """Keep the rows that meet every condition, and cite them by any column of ids."""
    rows = Rows.of(table)
    names = (
        [name for name in rows.header if normalized(name) == "id"]
        if not asked["id"]
        else [asked["id"]]
    )
    if len(names) == 1:
        ids = zip(rows.column(names[0], "id"), rows.sources, strict=True)
        rows = replace(
            rows,
            sources=[f"{names[0]} {own.strip()}" if own.strip() else place for own, place in ids],
        )
    for condition in asked["where"]:
        if not any(keep := _meets(rows, condition, table.columns["date"])):
            raise ValueError(f"None of the {counted(len(keep), 'row')} has {condition}.")
        rows = rows.select(keep)
    return rows


def report_arguments(rows: Rows, asked: Asked, first_group: str | None) -> dict[str, Any]:
    """Return what the report compares the texts by."""
    from gensim_ot.files.texts import merge_spellings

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
    return found | {"sources": rows.sources}


def _meets(rows: Rows, condition: str, date_column: str | None) -> list[bool]:
    if not (found := _CONDITION.fullmatch(condition.strip())):
        raise ValueError(f'--where {condition!r} is not of the form "stars<=2" or "shop=A|B".')
    name, sign, value = found.groups()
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
