"""Finds where a table begins: on which sheet, below which title, and under which header."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from gensim_ot.app.files.errors import ReadError, excerpt, listing
from gensim_ot.app.files.grid import SAMPLE_ROWS, TEXT_NAMES, Cells, Grid, is_filled, normalized
from gensim_ot.app.files.read_options import NO_HEADER, ReadOptions

_MOST_TITLE_ROWS = 30  # above a header
_MOST_TITLE_CELLS = 2  # in a row of a title, such as "Exported by, Sam"
_MOST_NOTE_ROWS = 10  # a longer sheet is taken for data, and not for a "Read me"
_MOST_NAME_WORDS = 3  # a first cell with more words could as well be a text
_LONGEST_NAME = 40  # and so could one with more characters
_COMPARED_CHARACTERS = 500  # of a cell, when it is compared with a column's name
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")


class _RowShape(NamedTuple):
    """How a row is filled."""

    filled: int  # how many cells are
    end: int  # the last of them, counted from 1; 0 in an empty row

    @classmethod
    def of(cls, row: Sequence[str]) -> _RowShape:
        numbers = [number for number, cell in enumerate(row, 1) if cell.strip()]
        return cls(filled=len(numbers), end=max(numbers, default=0))


def choose_sheet(samples: Mapping[str, Cells], options: ReadOptions) -> str:
    """Return the title of the sheet that was named, or else of the only one that can be meant.

    `samples` has the first rows of each sheet, by its title.
    """
    if options.sheet is not None:
        for title in samples:
            if normalized(title) == normalized(options.sheet):
                return title
        problem = f"No sheet is named {excerpt(options.sheet)}. It has {listing(samples)}."
        raise ReadError(problem, "sheet", *list(samples)[:2])

    titles = _likeliest_sheets(samples, options.column_names)
    if not titles:
        raise ReadError("It is empty.", "sheet")
    if len(titles) > 1:
        raise ReadError(f"The texts could be in any of {listing(titles)}.", "sheet", *titles[:2])
    return titles[0]


def _likeliest_sheets(samples: Mapping[str, Cells], column_names: list[str]) -> list[str]:
    """Return the sheets with all the named columns, or else those that seem to hold data."""
    asked = {normalized(name) for name in column_names}

    def has_the_columns(rows: Cells) -> bool:
        return bool(asked) and any(asked <= set(map(normalized, row)) for row in rows)

    def holds_data(rows: Cells) -> bool:
        return len(rows) > _MOST_NOTE_ROWS or find_named_header(rows, ()) is not None

    for is_likely in has_the_columns, holds_data:
        titles = [title for title, rows in samples.items() if is_likely(rows)]
        if titles:
            return titles
    return list(samples)


def split_header(rows: Cells, lines: Sequence[int], unit: str, options: ReadOptions) -> Grid:
    """Make a grid of a file's raw rows, which are padded to one width in place.

    It leaves out a title above the header, further headers below it, and empty nameless columns.
    """
    widths = [len(row) for row in rows]
    width = max(widths)
    for row in rows:
        row += [""] * (width - len(row))

    top, has_header = _find_top(rows[:SAMPLE_ROWS], lines, unit, options)
    if has_header:
        header = rows[top]
        table_width = widths[top]
        first_data = top + 1 + _count_question_rows(header, below=rows[top + 1 : top + 3])
    else:
        header = [""] * width
        table_width = max(widths[:SAMPLE_ROWS])
        first_data = top
    for position in range(top, len(rows)):
        if widths[position] > table_width and is_filled(rows[position][table_width:]):
            raise _too_many_cells(lines[position])

    kept = list(range(first_data, len(rows)))
    if _RowShape.of(header).filled > 1:  # exports that were joined repeat their header
        kept = [position for position in kept if rows[position] != header]
    skipped = Counter(
        title_rows=sum(is_filled(row) for row in rows[:top]),
        header_rows=len(rows) - top - int(has_header) - len(kept),
    )
    header, cells = _without_empty_columns(header, [rows[position] for position in kept])
    return Grid(header, cells, [lines[position] for position in kept], unit, skipped)


def _too_many_cells(line: int) -> ReadError:
    problem = (
        f"Line {line} has more cells than the table has columns. Put quotation marks "
        "around a cell that holds the separator, unless each line is simply a text."
    )
    return ReadError(problem, "format", "lines")


def _without_empty_columns(header: list[str], cells: Cells) -> tuple[list[str], Cells]:
    """Drop the columns with neither a name nor a value. Other nameless ones get their number."""
    used = [
        column
        for column, name in enumerate(header)
        if name.strip() or is_filled(row[column] for row in cells)
    ]
    if len(used) < len(header):
        header = [header[column] for column in used]
        cells = [[row[column] for column in used] for row in cells]
    names = [name if name.strip() else f"column {number}" for number, name in enumerate(header, 1)]
    return names, cells


def _find_top(
    sample: Cells, lines: Sequence[int], unit: str, options: ReadOptions
) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header."""
    if options.header == NO_HEADER:
        return 0, False
    if options.header is not None:
        if options.header not in lines:
            raise ReadError(f"No row starts on {unit} {options.header}.", "header", 1, NO_HEADER)
        return lines.index(options.header), True

    named = find_named_header(sample, options.column_names)
    if named is not None:
        return named, True
    top = _first_full_row(sample)
    return top, _begins_with_header(sample[top:], unit, lines[top])


def _first_full_row(rows: Cells) -> int:
    """Return the position of the first row that is as full, or as wide, as the usual one."""
    shapes = [_RowShape.of(row) for row in rows]
    usual = _usual_shape(shapes)
    return next(
        position
        for position, shape in enumerate(shapes)
        if shape.filled >= usual.filled or shape.end >= usual.end
    )


def _usual_shape(shapes: list[_RowShape]) -> _RowShape:
    """Return the median shape of the rows that are not empty."""
    shapes = [shape for shape in shapes if shape.filled]
    if not shapes:
        return _RowShape(filled=0, end=0)
    return _RowShape(
        filled=median_low(shape.filled for shape in shapes),
        end=median_low(shape.end for shape in shapes),
    )


def _begins_with_header(rows: Cells, unit: str, line: int) -> bool:
    """Tell a header from a row of data by the values below it. Refuse one that could be either."""
    columns = []  # each has its first cell, and the filled cells below that
    for position, first in enumerate(rows[0]):
        if first.strip():
            below = [row[position].strip() for row in rows[1:] if row[position].strip()]
            columns.append((first.strip(), below))

    above_numbers = [first for first, below in columns if below and _are_numbers(below)]
    if above_numbers:
        return not _are_numbers(above_numbers)
    if any(first in below for first, below in columns):  # a name would not come again as a value
        return False
    for first, _ in columns:
        if len(first.split()) > _MOST_NAME_WORDS or len(first) > _LONGEST_NAME:
            problem = f"{excerpt(first)}, on {unit} {line}, may be a column's name or a text."
            raise ReadError(problem, "header", line, NO_HEADER)
    return True


def _are_numbers(cells: list[str]) -> bool:
    return all(_NUMBER_OR_DATE.fullmatch(cell) for cell in cells)


def find_named_header(rows: Cells, column_names: Iterable[str]) -> int | None:
    """Return the position of a header that is known by its names, if there is one.

    That is the first row with the most of `column_names`, or else with a name usual for texts. A
    title or a row of data can hold such a word too, so the row must also look like a header.
    """
    asked = {normalized(name) for name in column_names}
    shapes = [_RowShape.of(row) for row in rows]
    usual_end = _usual_shape(shapes).end
    is_double_spaced = not any(shape.filled for shape in shapes[1::2])

    asked_names_in: dict[int, int] = {}  # by position, for each row that may be the header
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        shape = shapes[position]
        is_title = shape.filled == 1 and shape.end < usual_end
        if is_title:
            continue
        names = {normalized(cell[:_COMPARED_CHARACTERS]) for cell in row}
        is_first = _is_below_titles_only(shape, shapes[:position], is_double_spaced)
        if not is_first and any(_NUMBER_OR_DATE.fullmatch(name) for name in names):
            continue
        if names & asked or (is_first and names & TEXT_NAMES):
            asked_names_in[position] = len(names & asked)
    return max(asked_names_in, key=lambda position: asked_names_in[position], default=None)


def _is_below_titles_only(shape: _RowShape, above: list[_RowShape], is_double_spaced: bool) -> bool:
    """Say whether the rows above one are all smaller, or are short and set off by an empty row."""
    if all(other.end < shape.end or other.filled < shape.filled - 1 for other in above):
        return True
    is_set_off = above[-1].filled == 0 and not is_double_spaced
    return is_set_off and all(other.filled <= _MOST_TITLE_CELLS for other in above)


def _count_question_rows(header: list[str], below: Cells) -> int:
    """Count the rows under a survey's header that describe its questions, and are no answers."""
    for count, row in enumerate(below, 1):
        if any(re.match(r"\{.ImportId.:", cell) for cell in row):  # the last of Qualtrics' rows
            return count
    if below and (_is_qualtrics_row(header, below[0]) or _is_survey_monkey_row(below[0])):
        return 1
    return 0


def _is_qualtrics_row(header: list[str], row: list[str]) -> bool:
    """Know the row of Qualtrics' workbooks that puts "Start Date" under "StartDate"."""
    pairs = zip(header, row, strict=True)
    echoes = [name for name, cell in pairs if name and cell.replace(" ", "") == name]
    return len(echoes) > 1


def _is_survey_monkey_row(row: list[str]) -> bool:
    """Know the row in which SurveyMonkey gives each question's kind."""
    if "Open-Ended Response" in row:
        return True
    responses = row.count("Response")
    return responses > 1 or (responses == 1 and not row[0])
