"""The table of strings that every format becomes, and the search for its header."""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from gensim_ot.app.files.errors import ReadError, excerpt, listing

Rows = list[list[str]]

SAMPLE_ROWS = 200
TEXT_NAMES = {
    *("ab", "abstract", "answer", "body", "comment", "comments", "content", "description"),
    *("document", "feedback", "full_text", "message", "response", "review", "sentence", "text"),
    *("texts", "tweet"),
}
_MOST_TITLE_ROWS = 30
_is_number = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*").fullmatch  # or a date


class Options(NamedTuple):
    """The columns that the user named, and the arguments that say how to read the file."""

    wanted: list[str]
    format: str | None
    encoding: str | None
    separator: str | None
    sheet: str | None
    header: int | str | None


@dataclass
class Table:
    """A file's rows, and what the user must be told of them."""

    names: list[str]
    rows: Rows
    lines: Sequence[int]  # where each row starts
    unit: str = "line"
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    row_starts: Sequence[int] = ()  # the line of each of a spreadsheet's rows, in a CSV file

    def sources(self) -> list[str]:
        """Say where a person finds each row."""
        if self.unit == "file":
            return [row[0] for row in self.rows]
        if self.row_starts:
            return [f"row {bisect(self.row_starts, line)}" for line in self.lines]
        return [f"{self.unit} {line}" for line in self.lines]


def normalized(name: str) -> str:
    """Return what is left of a name without its case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_filled(row: Iterable[str]) -> bool:
    """Say whether a row has anything but spaces."""
    return any(map(str.strip, row))


def choose_sheet(heads: Mapping[str, Rows], options: Options) -> str:
    """Return the sheet that was named, or the only one whose first rows allow for the texts."""
    if options.sheet is not None:
        for title in heads:
            if normalized(title) == normalized(options.sheet):
                return title
        problem = f"No sheet is named {excerpt(options.sheet)}. It has {listing(heads)}."
        raise ReadError(problem, "sheet", *list(heads)[:2])
    asked = set(map(normalized, options.wanted))
    titles = (
        [t for t in heads if asked and any(asked <= set(map(normalized, r)) for r in heads[t])]
        or [t for t in heads if named_row(heads[t], ()) is not None or len(heads[t]) > 10]
        or list(heads)
    )
    if len(titles) != 1:
        problem = f"The texts could be in any of {listing(titles)}." if titles else "It is empty."
        raise ReadError(problem, "sheet", *titles[:2])
    return titles[0]


def split_header(rows: Rows, lines: Sequence[int], unit: str, options: Options) -> Table:
    """Name the columns, and leave out a title above the header and more headers below it."""
    widths = list(map(len, rows))
    width = max(widths)
    for row in rows:
        row += [""] * (width - len(row))
    start, has_names = _find_header(rows[:SAMPLE_ROWS], lines, unit, options)
    end = widths[start] if has_names else max(widths[:SAMPLE_ROWS])
    for i in range(start, len(rows)):
        if widths[i] > end and is_filled(rows[i][end:]):
            problem = (
                f"Line {lines[i]} has more cells than the table has columns. Put quotation marks "
                "around a cell that holds the separator, unless each line is simply a text."
            )
            raise ReadError(problem, "format", "lines")
    names = rows[start] if has_names else [""] * width
    first = start + 1 + _survey_rows(names, rows[start + 1 : start + 3]) if has_names else start
    # Exports that were joined repeat their header.
    repeats = names if _shape(names)[0] > 1 else None
    kept = [i for i in range(first, len(rows)) if rows[i] != repeats]
    used = [j for j in range(width) if names[j].strip() or is_filled(rows[i][j] for i in kept)]
    names = [names[j] if names[j].strip() else f"column {n}" for n, j in enumerate(used, 1)]
    body = [rows[i] if len(used) == width else [rows[i][j] for j in used] for i in kept]
    titles, headers = sum(map(is_filled, rows[:start])), len(rows) - start - has_names - len(kept)
    skipped = Counter(title_rows=titles, header_rows=headers)
    return Table(names, body, [lines[i] for i in kept], unit, skipped)


def _find_header(head: Rows, lines: Sequence[int], unit: str, options: Options) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether it holds names."""
    if options.header == "none":
        return 0, False
    if options.header is not None:
        if options.header not in lines:
            raise ReadError(f"No row starts on {unit} {options.header}.", "header", 1, "none")
        return lines.index(options.header), True
    if (named := named_row(head, options.wanted)) is not None:
        return named, True

    shapes = list(map(_shape, head))
    count, end = map(median_low, zip(*[*filter(any, shapes)] or [(0, 0)], strict=True))
    start = next(i for i, shape in enumerate(shapes) if shape[0] >= count or shape[1] >= end)
    cells = [[cell.strip() for cell in row] for row in head[start:]]
    columns = [(top, [*filter(None, rest)]) for top, *rest in zip(*cells, strict=True) if top]
    if above_numbers := [top for top, rest in columns if rest and all(map(_is_number, rest))]:
        return start, not all(map(_is_number, above_numbers))
    if any(top in rest for top, rest in columns):
        return start, False
    for top, _ in columns:
        if len(top.split()) > 3 or len(top) > 40:
            problem = f"{excerpt(top)}, on {unit} {lines[start]}, may be a column's name or a text."
            raise ReadError(problem, "header", lines[start], "none")
    return start, True


def named_row(rows: Rows, wanted: Iterable[str]) -> int | None:
    """Return the position of a header with a name that was asked for, or one usual for texts."""
    shapes = list(map(_shape, rows))
    usual_end = median_low([end for _, end in shapes if end] or [0])
    asked = set(map(normalized, wanted))
    is_double_spaced = not any(count for count, _ in shapes[1::2])
    found = []
    for i, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        (count, end), above = shapes[i], shapes[:i]
        names = {normalized(cell[:500]) for cell in row}
        # A title or a row of data can hold such a word too.
        is_title = count == 1 and end < usual_end
        is_first = all(e < end or c < count - 1 for c, e in above) or (
            not above[-1][0] and not is_double_spaced and max(above)[0] <= 2
        )
        matches = len(names & asked) if is_first or not any(map(_is_number, names)) else 0
        if not is_title and (matches or (is_first and names & TEXT_NAMES)):
            found.append((-matches, i))
    return min(found)[1] if found else None


def _shape(row: Sequence[str]) -> tuple[int, int]:
    """Return how many cells are filled, and the number of the last."""
    filled = [number for number, cell in enumerate(row, 1) if cell.strip()]
    return len(filled), max(filled, default=0)


def _survey_rows(names: list[str], below: Rows) -> int:
    """Count the rows under a header that describe its questions."""
    for count, row in enumerate(below, 1):
        if any(re.match(r"\{.ImportId.:", cell) for cell in row):  # Qualtrics
            return count
    row = below[0] if below else []
    # Qualtrics' workbooks have no such row, and put "Start Date" under "StartDate".
    echoes = sum(a.replace(" ", "") == b != "" for a, b in zip(row, names, strict=False))
    responses = row.count("Response")
    is_survey_monkey = "Open-Ended Response" in row or responses > 1 or (responses and not row[0])
    return int(echoes > 1 or bool(is_survey_monkey))
