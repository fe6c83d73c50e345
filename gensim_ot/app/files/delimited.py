"""CSV and TSV, whatever their separator."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from gensim_ot.app.files import errors
from gensim_ot.app.files.errors import ReadError, check_limits
from gensim_ot.app.files.grid import SAMPLE_ROWS, Options, Rows, Table, named_row, split_header

_SEPARATORS = "\t;,|"  # a tie goes to the one that is rarer in prose
_ONE_COLUMN = "\x1f"  # a separator that never comes, so that commas stay in the text
_SAMPLE_CHARACTERS = 130_000  # under the csv module's default limit for a cell


def read_delimited(text: str, separator: str | None, options: Options) -> Table:
    """Read a table, with no cell converted."""
    if hint := re.match(r"sep=([\t !#-~])\n", text):  # Excel's
        separator, text = options.separator or hint[1], text[hint.end() - 1 :]
    separator = separator or find_separator(text, options.wanted) or _ONE_COLUMN
    previous = csv.field_size_limit(errors.MAX_BYTES)
    try:
        rows, lines = _parse(text, separator, csv.QUOTE_MINIMAL)
    finally:
        csv.field_size_limit(previous)
    merged = [line for row, line in zip(rows, lines, strict=True) if _holds_rows(row, separator)]
    table = split_header(rows, lines, "line", options)
    table.row_starts = lines
    if merged:
        table.notes.append(
            f"The quoted cell on line {merged[0]} seems to hold whole rows. If it does, double its "
            f"quotation marks and enclose it in a new pair. Rows like it: {len(merged):,}."
        )
    return table


def _parse(text: str, separator: str, quoting: Any) -> tuple[Rows, list[int]]:
    """Return the rows and their lines. pandas gives no lines, and forgives stray quotes."""
    may_be_unquoted = quoting != csv.QUOTE_NONE and separator in ("\t", _ONE_COLUMN)
    is_padded = _is_padded(text, separator)
    source = (line[0] for line in re.finditer(r".+\n?|\n", text))
    reader = csv.reader(
        source, delimiter=separator, quoting=quoting, skipinitialspace=is_padded, strict=True
    )
    rows, lines, width = [], [1], 0
    try:
        for row in reader:
            if may_be_unquoted and _holds_rows(row, separator):
                return _parse(text, separator, csv.QUOTE_NONE)
            rows.append(row)
            lines.append(reader.line_num + 1)
            width = max(width, len(row))
            check_limits(rows=len(rows), columns=width)
    except csv.Error:
        if may_be_unquoted:
            return _parse(text, separator, csv.QUOTE_NONE)
        problem = (
            f"Line {lines[-1]} has a quotation mark that does not enclose its cell. Enclose the "
            "cell in quotation marks and double those inside it, unless each line is simply a text."
        )
        raise ReadError(problem, "format", "lines") from None
    return rows, lines[:-1]


def _holds_rows(row: list[str], separator: str) -> bool:
    """Say whether each line of a row is as wide as the others, as after two stray quotes."""
    joined = separator.join(row)
    if "\n" not in joined or "\n\t" in joined:  # the second is a text with indented lines
        return False
    if separator != "\t":
        joined = re.sub(re.escape(separator) + r"\s", lambda gap: gap[0][1], joined)  # prose
    counts = {line.count(separator) for line in joined.split("\n") if line}
    return len(counts) == 1 and counts != {0} and any(separator in cell for cell in row)


def find_separator(text: str, wanted: Sequence[str]) -> str | None:
    """Return the separator that cuts the first rows most evenly, or None for a single column."""
    scores = {}
    for separator in _SEPARATORS:
        rows = sample_rows(text, separator)
        named = named_row(rows, wanted)
        is_named = named is not None and len(rows[named]) > 1
        widths = [len(row) for row in rows if row]
        cut = Counter(width for width in widths if width > 1)
        # In prose a space follows a comma, and lines differ in how many they have.
        spaced = [cell.startswith(" ") for row in rows for cell in row[1:]]
        is_spaced = _is_padded(text, separator) or sum(spaced) > len(spaced) / 2
        is_prose = is_spaced and len(set(widths[len(widths) // 10 :])) > 1
        if is_named or (cut.total() > len(widths) / 2 and not is_prose):
            scores[separator] = is_named, max(cut.values())
    return max(scores, key=scores.__getitem__, default=None)


def sample_rows(text: str, separator: str) -> Rows:
    """Return the first rows, each with as many cells as it has in the file."""
    lines, is_padded = io.StringIO(text[:_SAMPLE_CHARACTERS]), _is_padded(text, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded)
    return list(itertools.islice(reader, SAMPLE_ROWS))


def _is_padded(text: str, separator: str) -> bool:
    """Say whether a space follows the first separator. Otherwise a cell's spaces are its own."""
    return separator != " " and text.startswith(" ", text.find(separator) + 1)
