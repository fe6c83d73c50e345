"""Reads a column of ratings or other numbers, as people write them."""

import re
import unicodedata
from collections.abc import Sequence

from gensim_ot.analysis.missing import MISSING_WORDS
from gensim_ot.app.files.errors import excerpt

_FULL_STARS = "★⭐*"
_STARS = re.compile(rf"[{_FULL_STARS}☆✩\ufe0f ]+")
_SHEET_ERROR = re.compile(r"#\S+[!?]|Err:\d+")  # some have a digit, as #DIV/0! does
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
_NUMBER = re.compile(
    r"[^\d+-]*?(?P<sign>[+-]?)[^\w.,]?"  # after any words, and before any currency
    r"(?P<digits>(?:\d[\d.,' ]*)?\d|[.,]\d+)"
    r"(?:\D*|\s*(?:/|[^\W\d]{2}\D*)\s*\d+\D*)"  # a unit, or a scale as in "4 out of 5 stars"
)
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,200 or 1.200
_OTHER_MARK = {".": ",", ",": "."}


def parse_numbers(cells: Sequence[str], column: str) -> list[float | None]:
    """Return the number in each cell, or None for an empty one. `column` names them in errors.

    It takes 4, "4,5", "4/5", "4 stars", "★★★★☆" and "$1,200.50".
    """
    numerals = {}
    for cell in dict.fromkeys(cells):
        numeral = _numeral_in(cell, column)
        if numeral:
            numerals[cell] = numeral
    decimal_mark = _find_decimal_mark(list(numerals.values()), column)
    thousands_mark = _OTHER_MARK[decimal_mark]

    values = {}
    for cell, numeral in numerals.items():
        try:
            values[cell] = float(numeral.replace(thousands_mark, "").replace(decimal_mark, "."))
        except ValueError as error:
            raise ValueError(f"The column {column!r} must hold numbers. {error}.") from error
    return [values.get(cell) for cell in cells]


def _numeral_in(cell: str, column: str) -> str | None:
    """Return the sign, digits, points and commas of a cell's number, or None if it is empty."""
    cell = " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").split())
    if cell.lower() in MISSING_WORDS or _SHEET_ERROR.fullmatch(cell):
        return None
    if _SCIENTIFIC.fullmatch(cell):
        return cell
    if _STARS.fullmatch(cell):
        return str(sum(cell.count(star) for star in _FULL_STARS))
    number = _NUMBER.fullmatch(cell)
    if not number:
        raise ValueError(
            f"The column {column!r} has {excerpt(cell)}. Give it numbers, stars or nothing."
        )
    return number["sign"] + re.sub("[' ]", "", number["digits"])


def _find_decimal_mark(numerals: list[str], column: str) -> str:
    """Return the column's decimal mark. Refuse a column in which a comma could mean two things."""
    marks = {mark for mark in map(_decimal_mark_of, numerals) if mark}
    if len(marks) == 1:
        return marks.pop()
    with_comma = next((numeral for numeral in numerals if "," in numeral), None)
    if marks or with_comma:
        raise ValueError(
            f"In the column {column!r}, the comma of {with_comma!r} could mark decimals or "
            "thousands. Write the numbers alike, without marks of thousands."
        )
    return "."


def _decimal_mark_of(numeral: str) -> str | None:
    """Return the decimal mark that one number proves, if it proves any."""
    marks = re.findall("[.,]", numeral)
    if not marks or _MAY_BE_THOUSANDS.fullmatch(numeral):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:  # only a mark of thousands can come again
        return _OTHER_MARK[marks[0]]
    return marks[-1]
