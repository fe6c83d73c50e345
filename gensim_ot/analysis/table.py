"""Rows that show themselves in a terminal and a notebook, and CSV that spreadsheets open safely."""

import codecs
import csv
import html
import itertools
import numbers
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.missing import is_missing
from gensim_ot.storage.opening import replacing

_LONGEST_CELL = 160
_SHARES = "share", "low", "high"
_UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}
# They would turn the rest of a line around.
_DIRECTION_MARKS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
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
        self._title, self._percentages = title, percentages

    def to_csv(self, path: Any) -> None:
        """Write a file that a spreadsheet opens properly.

        It is UTF-8 with a byte-order mark. Lists of words become plain text, and a text that a
        spreadsheet would take for a formula gets an apostrophe in front.

        Parameters
        ----------
        path : str, path or open file
            If writing fails, any earlier file stays as it was.
        """
        names = list(self[0]) if self else []
        write_csv(path, names, ([row[name] for name in names] for row in self))

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Table(found, percentages=self._percentages) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        names, cells, is_number = self._layout()
        widths = [max(map(len, column)) for column in zip(names, *cells, strict=True)]
        lines = [
            "  ".join(
                cell.rjust(width) if right else cell.ljust(width)
                for cell, width, right in zip(row, widths, is_number, strict=True)
            ).rstrip()
            for row in (names, *cells)
        ]
        return "\n".join(filter(None, (self._title, *lines))) or "(no rows)"

    def _repr_html_(self) -> str:
        names, cells, is_number = self._layout()

        def line(tag: str, row: list[str]) -> str:
            sides = ("right" if right else "left" for right in is_number)
            parts = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(row, sides, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "\n".join(line("td", row) for row in cells)
        # The classes keep MathJax from reading the text between two dollar signs as a formula.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">\n'
            f"<caption>{html.escape(self._title)}</caption>\n"
            f"<thead>{line('th', names)}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"
        )

    def _layout(self) -> tuple[list[str], list[list[str]], list[bool]]:
        names = list(self[0]) if self else []
        for remark in {"reason", "advice"}.intersection(names):
            if not any(row[remark] for row in self):
                names.remove(remark)
        if "quote" in names:  # it stands for the text
            names.remove("text")
        cells = [[_cell(row[name], name in self._percentages) for name in names] for row in self]
        return names, cells, [any(isinstance(r[n], numbers.Real) for r in self) for n in names]


def printable(text: object, longest: int = _LONGEST_CELL) -> str:
    """Put text on one short line, without the control characters that a terminal would obey."""
    line = " ".join(str(text).split())
    line = line if len(line) <= longest else line[: longest - 3] + "..."
    return "".join(ascii(char)[1:-1] if _is_control(char) else char for char in line)


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in _UNPRINTABLE
        or unicodedata.bidirectional(char) in _DIRECTION_MARKS
    )


def _cell(value: Any, is_share: bool) -> str:
    if isinstance(value, float):
        if is_share:
            return f"{value:.1%}"
        return f"{value:.3f}" if 0.01 <= abs(value) < 1e5 else f"{value:.3g}"
    if isinstance(value, list):  # words, of which the caller chose the number
        return " ".join(map(printable, value))
    return "" if value is None else printable(value)


def write_csv(target: Any, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write to a name, in one step, or to an open file of text or of bytes."""
    lines = (list(map(as_cell, row)) for row in itertools.chain([header], rows))
    if _takes_text(target):
        csv.writer(target).writerows(lines)
        return
    with replacing(target) as file:
        csv.writer(codecs.getwriter("utf-8-sig")(file, "replace")).writerows(lines)


def _takes_text(target: Any) -> bool:
    """Ask the file itself, since temporary files and other wrappers have no common class."""
    try:
        target.write("")
    except (AttributeError, TypeError):  # a name, or a file of bytes
        return False
    return True


def as_cell(value: Any) -> str:
    """Return a value as text that stays text."""
    if not isinstance(value, str):
        if isinstance(value, (float, np.floating)):
            number = float(value)
            return (
                "" if number != number else f"{number:.7g}" if abs(number) < 1e7 else repr(number)
            )
        if isinstance(value, int):
            return str(value)
        if is_missing(value):
            return ""
        value = ", ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
    text = value.replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
