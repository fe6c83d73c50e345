"""Reads CSV and TSV, whatever their separator.

It uses the `csv` module, since pandas gives no line numbers and forgives stray quotation marks.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gensim_ot.app.files.errors import MAX_BYTES, ReadError, check_limits
from gensim_ot.app.files.grid import SAMPLE_ROWS, Cells, Grid
from gensim_ot.app.files.headers import find_named_header, split_header
from gensim_ot.app.files.read_options import ReadOptions

_SEPARATORS = "\t;,|"  # a tie goes to the earlier one, which is rarer in prose
_ONE_COLUMN = "\x1f"  # a separator that never comes, so that commas stay in the text
_SAMPLE_CHARACTERS = 130_000  # under the csv module's default limit for a cell
_EXCEL_HINT = re.compile(r"sep=([\t !#-~])(?=\n)")  # a first line that names the separator
_LINE = re.compile(r".+\n?|\n")


def read_delimited(text: str, is_tsv: bool, options: ReadOptions) -> Grid:
    """Read a table, and leave every cell as it was typed."""
    hint = _EXCEL_HINT.match(text)
    if hint:
        text = text[hint.end() :]  # its line stays, empty, so that the others keep their numbers

    if options.separator:
        separator = options.separator
    elif hint:
        separator = hint[1]
    elif is_tsv and "\t" in text:
        separator = "\t"
    else:
        separator = find_separator(text, options.column_names) or _ONE_COLUMN

    with _allowing_long_cells():
        rows, lines = _parse(text, separator, has_quoting=True)
    swallowing = [
        line for row, line in zip(rows, lines, strict=True) if _holds_whole_rows(row, separator)
    ]
    grid = split_header(rows, lines, "line", options)
    grid.row_starts = lines
    if swallowing:
        grid.notes.append(
            f"The quoted cell on line {swallowing[0]} seems to hold whole rows. If it does, double "
            f"its quotation marks and enclose it in a new pair. Rows like it: {len(swallowing):,}."
        )
    return grid


@contextmanager
def _allowing_long_cells() -> Iterator[None]:
    previous = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _parse(text: str, separator: str, has_quoting: bool) -> tuple[Cells, list[int]]:
    """Return the rows, and the line on which each starts.

    Files with tabs or with one column are often written without quoting. If quotation marks make
    no sense in such a file, it is read again with them as ordinary characters.
    """
    may_lack_quoting = has_quoting and separator in ("\t", _ONE_COLUMN)
    reader = csv.reader(
        (line[0] for line in _LINE.finditer(text)),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
        skipinitialspace=_is_padded(text, separator),
        strict=True,
    )
    rows = []
    lines = []
    next_line = 1
    width = 0
    try:
        for row in reader:
            if may_lack_quoting and _holds_whole_rows(row, separator):
                return _parse(text, separator, has_quoting=False)
            rows.append(row)
            lines.append(next_line)
            next_line = reader.line_num + 1
            width = max(width, len(row))
            check_limits(rows=len(rows), columns=width)
    except csv.Error:
        if may_lack_quoting:
            return _parse(text, separator, has_quoting=False)
        problem = (
            f"Line {next_line} has a quotation mark that does not enclose its cell. Enclose the "
            "cell in quotation marks and double those inside it, unless each line is simply a text."
        )
        raise ReadError(problem, "format", "lines") from None
    return rows, lines


def _holds_whole_rows(row: list[str], separator: str) -> bool:
    """Say whether two stray quotation marks seem to have joined several rows into this one.

    The sign is that each of its lines has as many separators as the others.
    """
    joined = separator.join(row)
    if "\n" not in joined:
        return False
    if "\n\t" in joined:  # a text with indented lines
        return False
    if separator != "\t":  # a sign with a space after it is punctuation
        joined = re.sub(re.escape(separator) + r"(\s)", r"\1", joined)
    counts = {line.count(separator) for line in joined.split("\n") if line}
    is_even = len(counts) == 1 and 0 not in counts
    return is_even and any(separator in cell for cell in row)


def find_separator(text: str, column_names: Sequence[str]) -> str | None:
    """Return the separator that cuts the first rows most evenly, or None for a single column.

    One that reveals a header with known names beats any that does not.
    """
    scores = {}
    for separator in _SEPARATORS:
        rows = sample_rows(text, separator)
        header = find_named_header(rows, column_names)
        reveals_header = header is not None and len(rows[header]) > 1
        widths = [len(row) for row in rows if row]
        cut_widths = Counter(width for width in widths if width > 1)
        cuts_most_rows = cut_widths.total() > len(widths) / 2
        if reveals_header or (cuts_most_rows and not _is_punctuation(text, separator, rows)):
            scores[separator] = (reveals_header, max(cut_widths.values()))
    return max(scores, key=lambda separator: scores[separator], default=None)


def _is_punctuation(text: str, separator: str, rows: Cells) -> bool:
    """Say whether a sign is used as in prose: with a space after it, and unevenly."""
    later_cells = [cell for row in rows for cell in row[1:]]
    spaced_cells = sum(cell.startswith(" ") for cell in later_cells)
    is_spaced = _is_padded(text, separator) or spaced_cells > len(later_cells) / 2
    widths = [len(row) for row in rows if row]
    below_any_title = widths[len(widths) // 10 :]
    return is_spaced and len(set(below_any_title)) > 1


def sample_rows(text: str, separator: str) -> Cells:
    """Return the first rows, each with as many cells as it has in the file."""
    sample = io.StringIO(text[:_SAMPLE_CHARACTERS])
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=_is_padded(text, separator))
    return list(itertools.islice(reader, SAMPLE_ROWS))


def _is_padded(text: str, separator: str) -> bool:
    """Say whether a space follows the first separator. Otherwise spaces belong to their cells."""
    after_first = text.find(separator) + 1
    return separator != " " and text.startswith(" ", after_first)
