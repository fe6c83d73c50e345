"""Reads a column of ratings or other numbers, as people write them."""

import re
import unicodedata
from collections.abc import Sequence

from gensim_ot.analysis.missing import NO_DATE
from gensim_ot.app.files.errors import excerpt

_STARS = re.compile(r"[★⭐*☆✩\ufe0f ]+")
_SHEET_ERROR = re.compile(r"#\S+[!?]|Err:\d+")  # some have a digit, as #DIV/0! does
_SCIENTIFIC = re.compile(r"[+-]?\d(?:[.,]\d+)?[eE][+-]?\d\d?")
# One number, with any sign or unit beside it, and any scale after it: "4 out of 5 stars".
_NUMBER = re.compile(
    r"[^\d+-]*?([+-]?)[^\w.,]?((?:\d[\d.,' ]*)?\d|[.,]\d+)(?:\D*|\s*(?:/|[^\W\d]{2}\D*)\s*\d+\D*)"
)


def parse_numbers(cells: Sequence[str], column: str) -> list[float | None]:
    """Take 4, "4,5", "4/5", "4 stars", "★★★★☆" and "$1,200.50". An empty cell has none."""
    typed = {cell: _digits(cell, column) for cell in dict.fromkeys(cells)}
    mark = _decimal_mark([own for own in typed.values() if own], column)
    other = ",."[mark == ","]
    try:
        values = {
            cell: float(own.replace(other, "").replace(mark, "."))
            for cell, own in typed.items()
            if own
        }
    except ValueError as error:
        raise ValueError(f"The column {column!r} must hold numbers. {error}.") from error
    return list(map(values.get, cells))


def _digits(cell: str, column: str) -> str | None:
    cell = " ".join(unicodedata.normalize("NFKC", cell).replace("−", "-").split())
    if cell.lower() in NO_DATE or _SHEET_ERROR.fullmatch(cell):
        return None
    if _SCIENTIFIC.fullmatch(cell):
        return cell
    if _STARS.fullmatch(cell):
        return str(sum(map(cell.count, "★⭐*")))
    if not (found := _NUMBER.fullmatch(cell)):
        raise ValueError(
            f"The column {column!r} has {excerpt(cell)}. Give it numbers, stars or nothing."
        )
    return found[1] + re.sub("[' ]", "", found[2])


def _decimal_mark(numbers: list[str], column: str) -> str:
    """Find it from the cells in which it cannot be a mark of thousands."""
    marks = set()
    for number in numbers:
        found = re.findall("[.,]", number)
        if len(set(found)) == 2 or (
            len(found) == 1 and not re.fullmatch(r"[+-]?[1-9]\d{0,2}.\d{3}", number)
        ):
            marks.add(found[-1])
        elif len(found) > 1:
            marks.add(",."[found[0] == ","])
    unsure = next((number for number in numbers if "," in number), None)
    if len(marks) > 1 or (unsure and not marks):
        raise ValueError(
            f"In the column {column!r}, the comma of {unsure!r} could mark decimals or thousands. "
            "Write the numbers alike, without marks of thousands."
        )
    return marks.pop() if marks else "."
