"""Reads a column of dates, and refuses to guess between day and month.

pandas and dateutil complete, reverse or drop what they do not understand, so a date must fit one of
the forms here as a whole.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta, timezone

import numpy as np
from numpy.typing import NDArray

from gensim_ot.analysis.missing import MISSING_WORDS
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import Grid

Dates = NDArray[np.datetime64]

_DAY_FIRST = "day-first"
_MONTH_FIRST = "month-first"
_EXCEL_EPOCH = datetime(1899, 12, 30)
_UNIX_EPOCH = datetime(1970, 1, 1)
_SECONDS_IN_DAY = 86_400
_LATEST_YEAR = datetime.now().year + 10  # that two digits can mean

# Dates that are one number
_EXCEL_DAYS = re.compile(r"[1-6]\d{4}([.,]\d+)?")  # from 1927 to 2091
_UNIX_TIME = re.compile(r"(?P<seconds>1\d{9})(\d{3})?(\.\d+)?")  # with any milliseconds
_COMPACT = re.compile(  # 202404, 20240403 or 20240403T101500Z
    r"(?P<year>\d{4})(?P<month>\d\d)(?:(?P<day>\d\d)T?(?P<clock>\d{4}|\d{6})?)?(Z|\.0+)?"
)

# The time of day
_HOURS_FROM_UTC = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2,
    "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "sast": 2, "msk": 3, "ist": 5.5, "sgt": 8, "hkt": 8,
    "awst": 8, "jst": 9, "kst": 9, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12,
    "nzdt": 13, "brt": -3, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6,
    "pst": -8, "pdt": -7, "akst": -9, "akdt": -8, "hst": -10,
}  # fmt: skip
_AMBIGUOUS_ZONE = re.compile(r" ([CI]ST)\b")  # China or Chicago; India, Ireland or Israel
_ZONE = rf"(?:{'|'.join(_HOURS_FROM_UTC)})\b"
_TIME = re.compile(
    r"(?:^|[ :_]|(?<=\d)t)(?P<hour>\d\d?)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m))"  # 9:30:00, or 9 pm
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    rf"(?: ?\(?(?P<zone>{_ZONE})\)?)?"
    r"(?: ?(?P<sign>[-+−])(?P<offset_hours>\d\d?):?(?P<offset_minutes>\d\d)?"
    rf"(?: {_ZONE}| ?[(\[].*)?)?"  # an offset may be followed by its zone's name
    r"(?![\d:])"
)

# The day, in lower case and without its time
_FILLER = re.compile(  # weekdays, "at", "of" and the "rd" of "3rd"
    r"\b((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|at|of)\b|(?<=\d)(st|nd|rd|th)\b"
)
_YEAR_LAST = re.compile(  # 03/04/2024, the one form whose order is in doubt
    r"(?<![\d./-])(?P<first>\d\d?)(?P<gap>[./-]) ?(?P<second>\d\d?)(?P=gap) ?"
    r"(?P<year>\d{4}|\d\d)(?!\d)"
)
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_YEAR = r"(?P<year>[12]\d{3})"
_QUARTER = r"q(?P<quarter>[1-4])"
_MONTH = r"(?P<month>\d\d?)"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_DAY = r"(?P<day>\d\d?)"
_GAP = "[ ,./-]"
_CLEAR_FORMS = (
    rf"{_YEAR}(?:[./年년-] ?{_MONTH}(?:[./月월-] ?{_DAY})?)?[年月日년월일]?",  # 2024-04-03
    rf"{_MONTH}[./-]{_YEAR}",  # 4/2024
    rf"(?:{_DAY}{_GAP}*)?{_MONTH_NAME}{_GAP}*{_YEAR}",  # 3 April 2024
    rf"{_DAY}{_GAP}*{_MONTH_NAME}{_GAP}*(?P<year>\d\d)",  # 03-Apr-24
    rf"{_MONTH_NAME}{_GAP}*{_DAY}{_GAP}+{_YEAR}",  # April 3, 2024
    rf"{_YEAR}{_GAP}*{_MONTH_NAME}(?:{_GAP}*{_DAY})?",  # 2024 Apr 3
    rf"{_YEAR}[ -]?{_QUARTER}",  # 2024Q2
    rf"{_QUARTER}[ /-]?{_YEAR}",  # Q2 2024
)


def parse_dates(cells: list[str], date_format: str | None, grid: Grid) -> Dates:
    """Return a date for each cell, with NaT for an empty one. Times with a zone become UTC.

    The cells are a column of `grid`, which says where each is, and takes any note.
    """
    cells = [" ".join(cell.split()) for cell in cells]
    values = [value for value in dict.fromkeys(cells) if value.lower() not in MISSING_WORDS]

    def cite(value: str) -> str:
        return f"{excerpt(value)}, on {grid.unit} {grid.lines[cells.index(value)]},"

    form = date_format or _find_order(values, cite)
    dates = []
    for value in values:
        try:
            dates.append(_parse_date(value, form))
        except (ValueError, OverflowError, re.error):
            expected = f"a date in the form {date_format!r}" if date_format else "a known date"
            problem = f"{cite(value)} is not {expected}. Correct it, empty it, or give its form."
            example = "%b-%y" if re.fullmatch(r"\w{3}-\d\d", value) else "%d.%m.%Y %H:%M"
            raise ReadError(problem, "date_format", example) from None
    if not date_format:
        grid.notes += _notes_on_zones(values)

    # NumPy converts dates slowly, so it gets each only once. The last stands for an empty cell.
    converted = np.array([*dates, None], "datetime64[s]")
    position_of = {value: position for position, value in enumerate(values)}
    return converted[[position_of.get(cell, -1) for cell in cells]]


def _notes_on_zones(values: list[str]) -> list[str]:
    match = _AMBIGUOUS_ZONE.search("\n".join(values))
    if not match:
        return []
    zone = match[1]
    offset = _HOURS_FROM_UTC[zone.lower()]
    return [f"Several zones are called {zone}. It was read as UTC{offset:+g}."]


def _find_order(values: list[str], cite: Callable[[str], str]) -> str:
    """Return the one order of day and month that the whole column allows."""
    matches = (_YEAR_LAST.search(value) for value in values)
    dates = [date for date in matches if date]
    day_first = _value_with_day_at(dates, day="first", month="second")
    month_first = _value_with_day_at(dates, day="second", month="first")
    if day_first and month_first:
        raise ReadError(
            f"{cite(day_first)} has the day first, but {cite(month_first)} has the month first. "
            "Write them all in one order."
        )
    if month_first:
        return _MONTH_FIRST

    if day_first:
        first_numbers = {int(date["first"]) for date in dates}
        last_numbers = {int(date["year"]) for date in dates}
        # Days vary more than years do.
        if max(last_numbers) <= 31 and len(first_numbers) < len(last_numbers):
            problem = f"{cite(day_first)} may begin with its day or with its year."
            year_first = dates[0]["gap"].join(["%y", "%m", "%d"])
            raise ReadError(problem, "date_format", _DAY_FIRST, year_first)
        return _DAY_FIRST

    for date in dates:
        has_dots = date["gap"] == "."  # wherever people write dots, the day comes first
        if not has_dots and int(date["first"]) != int(date["second"]):
            problem = f"{cite(date.string)} may have the day or the month first."
            raise ReadError(problem, "date_format", _DAY_FIRST, _MONTH_FIRST)
    return _DAY_FIRST


def _value_with_day_at(dates: list[re.Match[str]], day: str, month: str) -> str | None:
    """Return a value that proves an order, since its `day` part is too large for a month."""
    for date in dates:
        if int(date[month]) <= 12 < int(date[day]):
            return date.string
    return None


def _parse_date(value: str, form: str) -> datetime:
    """Read one date. `form` is an order of day and month, or else a form for ``strptime``."""
    if form not in (_DAY_FIRST, _MONTH_FIRST):
        return _parse_in_form(value, form)
    if _EXCEL_DAYS.fullmatch(value):
        days = float(value.replace(",", "."))
        return _EXCEL_EPOCH + timedelta(seconds=round(days * _SECONDS_IN_DAY))
    unix_time = _UNIX_TIME.fullmatch(value)
    if unix_time:
        return _UNIX_EPOCH + timedelta(seconds=int(unix_time["seconds"]))

    day, since_midnight = _split_off_time(_spelled_out(value).lower())
    day = _FILLER.sub("", day).strip(" ,.-·@")
    return _parse_day(day, order=form) + since_midnight


def _parse_in_form(value: str, form: str) -> datetime:
    date = datetime.strptime(value, form)
    if "%y" in form:  # strptime's own rule would put 1965 in the future
        date = date.replace(year=_full_year(f"{date:%y}"))
    if date.tzinfo:
        date = date.astimezone(timezone.utc).replace(tzinfo=None)
    return date


def _spelled_out(value: str) -> str:
    """Write a date that is one number, such as 20240403 or 2024.0, in a usual form."""
    compact = _COMPACT.fullmatch(value)
    if not compact:
        return re.sub(r"^(\d{4})[.,]0+$", r"\1", value)
    clock = ":".join(re.findall("..", compact["clock"] or ""))
    return f"{compact['year']}-{compact['month']}-{compact['day'] or 1} {clock}"


def _split_off_time(value: str) -> tuple[str, timedelta]:
    """Return a date without its time of day, and that time in UTC."""
    time = _TIME.search(value)
    if not time:
        return value, timedelta()
    hour = int(time["hour"])
    minute = int(time["minute"] or 0)
    second = int(time["second"] or 0)
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError(time[0])
    if time["half"] and hour <= 12:
        hour %= 12
        if time["half"] == "p":
            hour += 12
    since_midnight = timedelta(hours=hour - _hours_from_utc(time), minutes=minute, seconds=second)
    return f"{value[: time.start()]} {value[time.end() :]}", since_midnight


def _hours_from_utc(time: re.Match[str]) -> float:
    if not time["sign"]:
        return _HOURS_FROM_UTC[time["zone"] or "utc"]
    hours = int(time["offset_hours"])
    if hours > 14:  # no zone is further away
        raise ValueError(time[0])
    offset = hours + int(time["offset_minutes"] or 0) / 60
    return offset if time["sign"] == "+" else -offset


def _parse_day(value: str, order: str) -> datetime:
    """Read a day. A year, a quarter or a month stands for its first day."""
    date = _YEAR_LAST.fullmatch(value)
    if date:
        year = _full_year(date["year"])
        if order == _DAY_FIRST:
            return datetime(year, month=int(date["second"]), day=int(date["first"]))
        return datetime(year, month=int(date["first"]), day=int(date["second"]))

    for form in _CLEAR_FORMS:
        date = re.fullmatch(form, value)
        if date:
            parts = date.groupdict()
            return datetime(_full_year(parts["year"]), _month(parts), int(parts.get("day") or 1))
    raise ValueError(value)


def _month(parts: dict[str, str]) -> int:
    month = parts.get("month")
    if not month:
        quarter = int(parts.get("quarter", 1))
        return 3 * quarter - 2
    return _MONTHS.index(month) + 1 if month in _MONTHS else int(month)


def _full_year(digits: str) -> int:
    """Return a year. Two digits mean the latest year that ends in them, up to `_LATEST_YEAR`."""
    if len(digits) > 2:
        return int(digits)
    return _LATEST_YEAR - (_LATEST_YEAR - int(digits)) % 100
