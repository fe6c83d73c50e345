"""Picks the texts, dates and groups out of a `Grid`, which makes `Rows` of it."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from gensim_ot.app.files.columns import find_column, find_text_column, merge_spellings
from gensim_ot.app.files.dates import parse_dates
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import Grid, is_filled
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted


class ParsedFile(NamedTuple):
    """A file's rows, and the facts about how they were read."""

    rows: Rows
    lines: Sequence[int]  # where each row starts in the file
    columns: dict[str, str | None]  # the file's names for "text", "date" and "group"
    skipped: Counter[str]  # what was left out, by kind, such as "blank_rows"


def pick_rows(grid: Grid, options: ReadOptions, expected_text: str | None) -> ParsedFile:
    """Find the columns of texts, dates and groups, and parse them. Notes go to `grid.notes`.

    If the options name no column of texts, `expected_text` is tried before any is looked for.
    """
    blank_rows = drop_blank_rows(grid)
    if not grid.cells:
        cure = " A scan needs OCR first." if grid.unit == "page" else ""
        raise ReadError(f"It has no rows of data.{cure}")

    names = {"text": options.text, "date": options.date, "group": options.group}
    positions = {
        role: find_column(grid.header, name, role)
        for role, name in names.items()
        if name is not None
    }
    if "text" not in positions:
        positions["text"] = _unnamed_text_column(grid, expected_text, list(positions.values()))
    has_text = [bool(cell.strip()) for cell in grid.column(positions["text"])]
    if not any(has_text):
        name = grid.header[positions["text"]]
        raise ReadError(f"Its column {excerpt(name)} is empty. Name another.", "text")

    dates = None
    if "date" in positions:
        # A row of totals has no text, and anything at all under the dates.
        pairs = zip(grid.column(positions["date"]), has_text, strict=True)
        cells = [cell if is_dated else "" for cell, is_dated in pairs]
        dates = parse_dates(cells, options.date_format, grid)
    groups = None
    if "group" in positions:
        groups = merge_spellings(grid.column(positions["group"]))

    skipped = grid.skipped + Counter(blank_rows=blank_rows)
    if skipped:
        grid.notes.append(f"Skipped {describe_skipped(skipped)}.")
    rows = Rows(
        header=grid.header,
        cells=grid.cells,
        text_column=positions["text"],
        dates=dates,
        groups=groups,
        places=grid.places(),
    )
    columns = {role: grid.header[positions[role]] if role in positions else None for role in names}
    return ParsedFile(rows, grid.lines, columns, skipped)


def drop_blank_rows(grid: Grid) -> int:
    """Take the rows without any value out of a grid, and return their number."""
    is_kept = [is_filled(row) for row in grid.cells]
    grid.cells = list(compress(grid.cells, is_kept))
    grid.lines = list(compress(grid.lines, is_kept))
    return is_kept.count(False)


def _unnamed_text_column(grid: Grid, expected: str | None, taken: list[int]) -> int:
    if expected is None:
        return find_text_column(grid, taken)
    with contextlib.suppress(ReadError):
        return find_column(grid.header, expected, "text")
    position = find_text_column(grid, taken)
    if len(grid.header) > 1:
        instead = grid.header[position]
        grid.notes.append(f"No column is named {excerpt(expected)}, so {excerpt(instead)} is read.")
    return position


def count_omissions(parsed: ParsedFile) -> dict[str, int]:
    """Count what was left out of a file. The commonest kinds come first, even if they are 0."""
    return {"blank_rows": 0, "title_rows": 0, "other_files": 0} | parsed.skipped


def describe_skipped(counts: dict[str, int]) -> str:
    """Return such as "1 title row, 2 blank rows"."""
    return ", ".join(
        counted(count, kind.replace("_", " ").removesuffix("s"))
        for kind, count in counts.items()
        if count
    )
