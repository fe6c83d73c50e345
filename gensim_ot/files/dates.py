"""Reads a column of dates, and refuses to guess between day and month."""

import re
import warnings
from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gensim_ot.files.errors import ReadError, excerpt
from gensim_ot.support.missing import NO_DATE

_ORDERS = "day-first", "month-first"
_YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d),?((?:[ T].*)?)")
_MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# pandas fills in a missing year and reads "now", so it sees only what spells out its year.
_COMPLETE = re.compile(
    rf"(?i)\d{{4}}([./-])\d\d?(\1\d|$)|\d\d?[./-]\d{{4}}$|\d{{8}}T"
    rf"|(?=.*{_MONTH_NAME}).*\b[12]\d{{3}}\b|\d\d?[ -]{_MONTH_NAME}\w*[ -]\d\d(?![\d:])"
)
_EXCEL_EPOCH, _UNIX_EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)


def parse_dates(column: pd.Series, date_format: str | None, unit: str) -> NDArray[np.datetime64]:
    """Return a date for each cell, with NaT for an empty one. Times with a zone become UTC."""
    codes, distinct = pd.factorize(np.array([" ".join(cell.split()) for cell in column], object))
    values = ["" if value.lower() in NO_DATE else value for value in distinct]

    def place(value: str) -> str:
        line = column.index[np.argmax(codes == values.index(value))]
        return f"{excerpt(value)}, on {unit} {line},"

    if date_format and date_format not in _ORDERS:
        dates = _convert(values, date_format)
    else:
        order = date_format or _find_order(values, place)
        spelled = [_respell(value, order) for value in values]
        dates = _convert(spelled, "ISO8601")
        for form in "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "mixed":  # the last is slow
            rest = np.flatnonzero(np.isnat(dates))
            dates[rest] = _convert([spelled[i] for i in rest], form)
    for position in np.flatnonzero(np.isnat(dates)):
        if value := values[position]:
            expected = f"a date in the form {date_format}" if date_format else "a known date"
            problem = f"{place(value)} is not {expected}. Correct it, empty it, or give its form."
            example = "%b-%y" if re.fullmatch(r"\w{3}-\d\d", value) else "%d.%m.%Y %H:%M"
            raise ReadError(problem, "date_format", example)
    return dates[codes]


def _convert(values: list[str], form: str) -> NDArray[np.datetime64]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # what pandas cannot read is reported with its line
            found = pd.to_datetime(values, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise ReadError(f"{form!r} is no form of date: {error}.", "date_format", *_ORDERS) from None
    return found.tz_localize(None).to_numpy().astype("datetime64[s]")


def _find_order(values: list[str], place: Callable[[str], str]) -> str:
    """Return the one order of day and month that the whole column allows."""
    dates = [match for value in values if (match := _YEAR_LAST.fullmatch(value))]
    day_first = next((date[0] for date in dates if int(date[1]) > 12 >= int(date[3])), None)
    month_first = next((date[0] for date in dates if int(date[3]) > 12 >= int(date[1])), None)
    if day_first and month_first:
        raise ReadError(
            f"{place(day_first)} has the day first, but {place(month_first)} has the month first. "
            "Write them all in one order."
        )
    firsts, lasts = {int(date[1]) for date in dates}, {int(date[4]) for date in dates}
    if day_first and max(lasts) <= 31 and len(firsts) < len(lasts):  # days vary more than years
        year_first = dates[0][2].join(["%y", "%m", "%d"])
        problem = f"{place(day_first)} may begin with its day or with its year."
        raise ReadError(problem, "date_format", "day-first", year_first)
    if day_first or month_first:
        return "day-first" if day_first else "month-first"
    for date in dates:
        if date[2] != "." and int(date[1]) != int(date[3]):  # with dots, the day comes first
            problem = f"{place(date[0])} may have the day or the month first."
            raise ReadError(problem, "date_format", *_ORDERS)
    return "day-first"


def _respell(value: str, order: str) -> str:
    """Return a spelling that pandas cannot misread, or an empty string."""
    if date := _YEAR_LAST.fullmatch(value):
        day, month = (date[1], date[3]) if order == "day-first" else (date[3], date[1])
        year = date[4] if len(date[4]) == 4 else ("19" if date[4] >= "69" else "20") + date[4]
        return f"{year}-{month:0>2}-{day:0>2}{date[5]}" if int(month) <= 12 else ""
    number = re.fullmatch(r"(\d+)(?:[.,](\d+))?", value, re.ASCII)
    if number and (spelled := _respell_number(number[1], float(f"0.{number[2] or 0}"))):
        return spelled
    if quarter := re.fullmatch(r"(?i)(\d{4})[ -]?Q([1-4])|Q([1-4])[ /-]?(\d{4})", value):
        return f"{quarter[1] or quarter[4]}-{int(quarter[2] or quarter[3]) * 3 - 2:02}"
    return value if len(value) < 80 and _COMPLETE.match(value) else ""


def _respell_number(digits: str, fraction: float) -> str:
    if re.fullmatch(r"[12]\d{3}", digits):
        return "" if fraction else digits
    if re.fullmatch(r"[1-6]\d{4}", digits):  # 1927 to 2091
        return str(_EXCEL_EPOCH + timedelta(int(digits), seconds=round(fraction * 86_400)))
    if re.fullmatch(r"(19|20)\d\d(\d\d){1,5}", digits):
        parts = [digits[:4], *re.findall("..", digits[4:])]
        return "-".join(parts[:3]) + (" " + ":".join(parts[3:]) if parts[3:] else "")
    if seconds := re.fullmatch(r"(1\d{9})(\d{3})?", digits):  # since 2001, or in milliseconds
        return str(_UNIX_EPOCH + timedelta(seconds=int(seconds[1])))
    return ""
