"""Reads a column of dates, and refuses to guess between day and month.

pandas and dateutil complete, reverse or drop what they do not understand, so a date must fit one of
the forms here as a whole.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gensim_ot.analysis.missing import NO_DATE
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import Table

_ORDERS = "day-first", "month-first"
_OFFSETS = (
    "z+0 ut+0 utc+0 gmt+0 wet+0 west+1 bst+1 cet+1 cest+2 mez+1 mesz+2 eet+2 eest+3 sast+2 msk+3 "
    "ist+5.5 sgt+8 hkt+8 awst+8 jst+9 kst+9 acst+9.5 acdt+10.5 aest+10 aedt+11 nzst+12 nzdt+13 "
    "brt-3 est-5 edt-4 cst-6 cdt-5 mst-7 mdt-6 pst-8 pdt-7 akst-9 akdt-8 hst-10"
)
_ZONES = {name: float(hours) for name, hours in re.findall(r"([a-z]+)(\S+)", _OFFSETS)}
_ZONE = rf"(?:{'|'.join(_ZONES)})\b"
_TIME = re.compile(
    r"(?:^|[ :_]|(?<=\d)t)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m))"
    rf"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?\(?(?P<zone>{_ZONE})\)?)?"
    rf"(?: ?(?P<sign>[-+−])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: {_ZONE}| ?[(\[].*)?)?(?![\d:])"
)
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_FILLER = re.compile(
    r"\b((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|at|of)\b|(?<=\d)(st|nd|rd|th)\b"
)
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_YEAR, _MONTH, _DAY, _GAP = r"(?P<y>[12]\d{3})", r"(?P<m>\d\d?)", r"(?P<d>\d\d?)", "[ ,./-]"
_NAME = rf"(?P<m>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_FORMS = (
    rf"{_YEAR}(?:[./年년-] ?{_MONTH}(?:[./月월-] ?{_DAY})?)?[年月日년월일]?",
    rf"{_MONTH}[./-]{_YEAR}",
    rf"(?:{_DAY}{_GAP}*)?{_NAME}{_GAP}*{_YEAR}",
    rf"{_DAY}{_GAP}*{_NAME}{_GAP}*(?P<y>\d\d)",
    rf"{_NAME}{_GAP}*{_DAY}{_GAP}+{_YEAR}",
    rf"{_YEAR}{_GAP}*{_NAME}(?:{_GAP}*{_DAY})?",
    rf"{_YEAR}[ -]?q(?P<q>[1-4])",
    rf"q(?P<q>[1-4])[ /-]?{_YEAR}",
)
_EXCEL_EPOCH, _UNIX_EPOCH = datetime(1899, 12, 30), datetime(1970, 1, 1)
_LATEST_YEAR = datetime.now().year + 10  # that two digits can mean


def parse_dates(cells: list[str], date_format: str | None, table: Table) -> NDArray[np.datetime64]:
    """Return a date for each cell, with NaT for an empty one. Times with a zone become UTC."""
    codes, distinct = pd.factorize(np.array([" ".join(cell.split()) for cell in cells], object))
    values = ["" if value.lower() in NO_DATE else value for value in distinct]

    def place(value: str) -> str:
        line = table.lines[int(np.argmax(codes == values.index(value)))]
        return f"{excerpt(value)}, on {table.unit} {line},"

    form = date_format or _find_order(values, place)
    dates = []
    for value in values:
        try:
            dates.append(_parse(value, form) if value else None)
        except (ValueError, OverflowError, re.error):
            expected = f"a date in the form {date_format!r}" if date_format else "a known date"
            problem = f"{place(value)} is not {expected}. Correct it, empty it, or give its form."
            example = "%b-%y" if re.fullmatch(r"\w{3}-\d\d", value) else "%d.%m.%Y %H:%M"
            raise ReadError(problem, "date_format", example) from None
    if not date_format and (shared := re.search(r" ([CI]ST)\b", "\n".join(values))):
        offset = _ZONES[shared[1].lower()]
        table.notes.append(f"Several zones are called {shared[1]}. It was read as UTC{offset:+g}.")
    return np.array(dates, "datetime64[s]")[codes]


def _find_order(values: list[str], place: Callable[[str], str]) -> str:
    """Return the one order of day and month that the whole column allows."""
    dates = [date for value in values if (date := _YEAR_LAST.search(value))]
    day_first = next((date.string for date in dates if int(date[1]) > 12 >= int(date[3])), None)
    month_first = next((date.string for date in dates if int(date[3]) > 12 >= int(date[1])), None)
    if day_first and month_first:
        raise ReadError(
            f"{place(day_first)} has the day first, but {place(month_first)} has the month first. "
            "Write them all in one order."
        )
    firsts, lasts = {int(date[1]) for date in dates}, {int(date[4]) for date in dates}
    if day_first and max(lasts) <= 31 and len(firsts) < len(lasts):  # days vary more than years
        problem = f"{place(day_first)} may begin with its day or with its year."
        raise ReadError(problem, "date_format", "day-first", dates[0][2].join(["%y", "%m", "%d"]))
    for date in [] if day_first or month_first else dates:
        if date[2] != "." and int(date[1]) != int(date[3]):  # with dots, the day comes first
            problem = f"{place(date.string)} may have the day or the month first."
            raise ReadError(problem, "date_format", *_ORDERS)
    return "month-first" if month_first else "day-first"


def _parse(value: str, form: str) -> datetime:
    if form not in _ORDERS:
        date = datetime.strptime(value, form)
        date = date.replace(year=_full_year(f"{date:%y}")) if "%y" in form else date
        return date.astimezone(timezone.utc).replace(tzinfo=None) if date.tzinfo else date
    if number := re.fullmatch(r"([1-6]\d{4})([.,]\d+)?", value):  # Excel's days, 1927 to 2091
        return _EXCEL_EPOCH + timedelta(seconds=round(float(number[0].replace(",", ".")) * 86_400))
    if number := re.fullmatch(r"(1\d{9})(\d{3})?(\.\d+)?", value):  # seconds or milliseconds
        return _UNIX_EPOCH + timedelta(seconds=int(number[1]))
    if number := re.fullmatch(r"(\d{4})(\d\d)(?:(\d\d)T?(\d{4}|\d{6})?)?(Z|\.0+)?", value):
        clock = ":".join(re.findall("..", number[4] or ""))
        value = f"{number[1]}-{number[2]}-{number[3] or 1} {clock}"
    value, since_midnight = re.sub(r"^(\d{4})[.,]0+$", r"\1", value.lower()), timedelta()
    if time := _TIME.search(value):
        value, since_midnight = f"{value[: time.start()]} {value[time.end() :]}", _in_utc(time)
    value = _FILLER.sub("", value).strip(" ,.-·@")
    if parts := _YEAR_LAST.fullmatch(value):
        day, month = (parts[1], parts[3]) if form == "day-first" else (parts[3], parts[1])
        return datetime(_full_year(parts[4]), int(month), int(day)) + since_midnight
    for known in _FORMS:
        if parts := re.fullmatch(known, value):
            found = parts.groupdict()
            month = found.get("m") or str(int(found.get("q", 1)) * 3 - 2)
            number_of_month = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            date = datetime(_full_year(found["y"]), number_of_month, int(found.get("d") or 1))
            return date + since_midnight
    raise ValueError(value)


def _in_utc(time: re.Match[str]) -> timedelta:
    parts = time.group("hour", "minute", "second", "hours", "minutes")
    hour, minute, second, hours, minutes = (int(part or 0) for part in parts)
    if hour > 24 or minute > 59 or second > 60 or hours > 14:
        raise ValueError(time[0])
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"] == "p")
    offset = (hours + minutes / 60) * (1 if time["sign"] == "+" else -1)
    offset = offset if time["sign"] else _ZONES[time["zone"] or "utc"]
    return timedelta(hours=hour - offset, minutes=minute, seconds=second)


def _full_year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else _LATEST_YEAR - (_LATEST_YEAR - int(digits)) % 100
