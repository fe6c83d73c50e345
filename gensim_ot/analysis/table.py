"""Rows that show themselves in a terminal and a notebook, and CSV that spreadsheets open safely."""

import codecs
import csv
import html
import itertools
import math
import numbers
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.missing import is_missing
from gensim_ot.core.arrays import Floats
from gensim_ot.storage.opening import replacing

_LONGEST_CELL = 160  # characters, on display
_SHARES = ("share", "low", "high")  # the columns that are shown as percentages by default
_REMARKS = ("reason", "advice")  # the columns that are shown only if some row has one
_BY_CODE = ("code", "probability")  # the columns that have a list if a text has several codes
CODE_SEPARATOR = "; "  # between those, as a sheet of labels has them
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # Unicode's controls, surrogates and line breaks
# They would turn the rest of a line around.
_DIRECTION_MARKS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")  # the start of what a spreadsheet would run
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?%?")  # a signed number runs nothing


class Table(list[dict[str, Any]]):
    """A list of rows, each a dictionary, that prints as a table.

    ``pandas.DataFrame(table)`` converts it. Long text is cut short in the display only.
    """

    _percentages: Collection[str] = _SHARES

    def __init__(
        self,
        rows: Iterable[dict[str, Any]] = (),
        title: str = "",
        percentages: Collection[str] = _SHARES,
    ) -> None:
        super().__init__(rows)
        self._title = title
        self._percentages = percentages

    def to_csv(self, path: Any) -> None:
        """Write a file that a spreadsheet opens properly.

        It is UTF-8 with a byte-order mark. Lists of words become plain text, and a text that a
        spreadsheet would take for a formula gets an apostrophe in front.

        Parameters
        ----------
        path : str, path or open file
            If writing fails, any earlier file stays as it was.
        """
        columns = list(self[0]) if self else []

        def cell(row: dict[str, Any], column: str) -> Any:
            return in_one_cell(row[column]) if column in _BY_CODE else row[column]

        write_csv(path, columns, ([cell(row, column) for column in columns] for row in self))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Table(super().__getitem__(index), percentages=self._percentages)
        return super().__getitem__(index)

    def __repr__(self) -> str:
        padded_columns = []
        for column in self._shown_columns():
            cells = [column, *self._cells(column)]
            width = max(len(cell) for cell in cells)
            pad = str.rjust if self._has_numbers(column) else str.ljust
            padded_columns.append([pad(cell, width) for cell in cells])
        lines = ["  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True)]
        return "\n".join(line for line in (self._title, *lines) if line) or "(no rows)"

    def _repr_html_(self) -> str:
        header = ""
        rows = [""] * len(self)
        for column in self._shown_columns():
            style = f'style="text-align: {"right" if self._has_numbers(column) else "left"}"'
            header += f"<th {style}>{html.escape(column)}</th>"
            for place, cell in enumerate(self._cells(column)):
                rows[place] += f"<td {style}>{html.escape(cell)}</td>"
        body = "\n".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep MathJax from reading the text between two dollar signs as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">\n'
            f"<caption>{html.escape(self._title)}</caption>\n"
            f"<thead><tr>{header}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
        )

    def _shown_columns(self) -> list[str]:
        """Return the columns to display, which leaves out those that would add nothing."""
        columns = list(self[0]) if self else []
        for remark in _REMARKS:
            if remark in columns and not any(row[remark] for row in self):
                columns.remove(remark)
        if "quote" in columns:  # it stands for the text
            columns.remove("text")
        return columns

    def _cells(self, column: str) -> list[str]:
        separator = CODE_SEPARATOR if column in _BY_CODE else " "
        return [_displayed(row[column], column in self._percentages, separator) for row in self]

    def _has_numbers(self, column: str) -> bool:
        return any(isinstance(row[column], numbers.Real) for row in self)


def none_for_nan(values: Floats) -> list[float | None]:
    """Return numbers for a table's rows, with ``None`` for NaN."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def in_one_cell(value: Any) -> Any:
    """Join a text's several codes, or their probabilities. Any other value stays as it is."""
    if not isinstance(value, list):
        return value
    items = (f"{item:.4g}" if isinstance(item, float) else str(item) for item in value)
    return None if None in value else CODE_SEPARATOR.join(items)


def printable(text: object, longest: int = _LONGEST_CELL) -> str:
    """Put text on one short line, without the control characters that a terminal would obey."""
    line = " ".join(str(text).split())
    if len(line) > longest:
        line = line[: longest - 3] + "..."
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in line)


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in _UNPRINTABLE
        or unicodedata.bidirectional(char) in _DIRECTION_MARKS
    )


def _displayed(value: Any, is_percentage: bool, separator: str = " ") -> str:
    """Return a value as a terminal or a notebook shows it."""
    if value is None:
        return ""
    if isinstance(value, float):
        if is_percentage:
            return f"{value:.1%}"
        return f"{value:.3f}" if 0.01 <= abs(value) < 1e5 else f"{value:.3g}"
    if isinstance(value, list):  # such as words, of which the caller chose the number
        return separator.join(_displayed(item, is_percentage) for item in value)
    return printable(value)


def write_csv(target: Any, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV to a path, which is replaced in one step, or to an open file of text or bytes."""
    lines = ([_csv_cell(value) for value in row] for row in itertools.chain([header], rows))
    if _takes_text(target):
        csv.writer(target).writerows(lines)
        return
    with replacing(target) as file:
        encoded_file = codecs.getwriter("utf-8-sig")(file, "replace")
        csv.writer(encoded_file).writerows(lines)


def _takes_text(target: Any) -> bool:
    """Ask the file itself, since temporary files and other wrappers have no common class."""
    try:
        target.write("")
    except (AttributeError, TypeError):  # a name, or a file of bytes
        return False
    return True


def _csv_cell(value: Any) -> str:
    """Return a value as a spreadsheet should get it."""
    if isinstance(value, str):
        return _defused(value)
    if isinstance(value, (float, np.floating)):
        number = float(value)
        if math.isnan(number):
            return ""
        return f"{number:.7g}" if abs(number) < 1e7 else repr(number)
    if isinstance(value, int):
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, (list, tuple)):
        return _defused(", ".join(map(str, value)))
    return _defused(str(value))


def _defused(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    text = text.replace("\0", "")
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return f"'{text}"
    return text
