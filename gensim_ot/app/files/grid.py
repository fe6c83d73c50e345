"""The grid of strings that every format is read into, and how its cells are spelled."""

import json
import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

Cells = list[list[str]]  # by row, and then by column

SAMPLE_ROWS = 200  # the first rows of a file, from which its layout is judged
DOCUMENT_COLUMNS = ["file", "folder", "text"]  # the header that a folder of documents gets

# What exports usually call their column of texts. "ab" is a bibliography's abstract.
TEXT_NAMES = {
    "ab", "abstract", "answer", "body", "comment", "comments", "content", "description",
    "document", "feedback", "full_text", "message", "response", "review", "sentence", "text",
    "texts", "tweet",
}  # fmt: skip


@dataclass
class Grid:
    """A file's cells, before it is known which column holds what.

    Attributes
    ----------
    header
        The columns' names.
    cells
        The rows of data, each as wide as the header.
    lines
        Where each row starts in the file, counted from 1.
    unit
        What `lines` counts: "line", "row", "record", "page", "paragraph" or "file".
    skipped
        How many things were left out, by kind, such as "title_rows".
    notes
        What the user must be warned of.
    row_starts
        For a CSV file, the line on which each row starts, including those that were left out. A
        spreadsheet numbers these rows, and one of them can take several lines.
    """

    header: list[str]
    cells: Cells
    lines: Sequence[int]
    unit: str
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    row_starts: Sequence[int] = ()

    def column(self, position: int) -> list[str]:
        """Return the cells of one column."""
        return [row[position] for row in self.cells]

    def places(self) -> list[str]:
        """Return where a person finds each row: its file's name, or such as "row 17"."""
        if self.unit == "file":
            return self.column(DOCUMENT_COLUMNS.index("file"))
        if self.row_starts:
            return [f"row {bisect(self.row_starts, line)}" for line in self.lines]
        return [f"{self.unit} {line}" for line in self.lines]


def numbers_from_one(count: int) -> range:
    """Return the numbers that people give to so many rows."""
    return range(1, count + 1)


def is_filled(row: Iterable[str]) -> bool:
    """Say whether a row has anything but spaces."""
    return any(map(str.strip, row))


def normalized(name: str) -> str:
    """Return a name without its case, width and spacing, to compare it with others."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def with_unix_newlines(text: str) -> str:
    """Replace the line ends of Windows and of old Macs."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def cell_text(value: object) -> str:
    """Spell a value that has a type, as from a workbook or JSON, as a CSV file would."""
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str):
        if value.isascii():
            return value
        # Half of an emoji, left where a text was cut, could not be saved.
        return re.sub("[\ud800-\udfff]", "\ufffd", value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or value != value:  # NaN and NaT differ from themselves
        return ""
    return str(value).removesuffix(" 00:00:00")
