"""The way into the readers: `read_texts` for Python, and `read_rows` for the command.

NumPy and pandas are imported only when a file is read.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gensim_ot.app.files.errors import ReadError, restated
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.core.messages import warn

if TYPE_CHECKING:
    from gensim_ot.app.files.grid import Grid
    from gensim_ot.app.files.picking import ParsedFile
    from gensim_ot.app.files.texts import Texts

STANDARD_INPUT = "-"  # in place of a file's name


def read_texts(
    source: str | os.PathLike[str],
    text: str | None = None,
    date: str | None = None,
    group: str | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    header: int | str | None = None,
    date_format: str | None = None,
) -> Texts:
    """Read texts, with their dates and groups, from a file as it was saved.

    The options after `group` are for a file that can be read in more than one way. The error then
    names the one to give.

    Parameters
    ----------
    source : str or path
        A CSV, TSV, workbook, JSON, Parquet, SPSS, Stata, text, PDF or Word file, which may be
        gzipped; a folder of the last three; or ``"-"`` for standard input.
    text, date, group : str, optional
        Names of columns, in any case, or places such as ``"column 2"``. With one obvious column of
        texts, `text` is not needed.
    format : str, optional
        One of csv, tsv, xlsx, jsonl, parquet, spss, stata, lines, pdf and docx. By default, the
        file's suffix or content decides.
    encoding : str, optional
        By default it is detected, with a warning if it is not Unicode.
    separator : str, optional
        The character between cells. Commas, semicolons, tabs and bars are found without it.
    sheet : str, optional
        The name of a workbook's sheet, or the key of a JSON file's list of records.
    header : int or "none", optional
        The line or row that names the columns, counted from 1.
    date_format : str, optional
        ``"day-first"``, ``"month-first"``, or a form for `datetime.datetime.strptime`.

    Returns
    -------
    Texts

    Raises
    ------
    ReadError
        A `ValueError`, if the source is missing, damaged, ambiguous, too large or without texts.
    """
    from gensim_ot.app.files.texts import public_texts

    options = ReadOptions(
        text=text,
        date=date,
        group=group,
        format=format,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
        header=header,
        date_format=date_format,
    )
    return public_texts(read_rows(source, options))


def read_rows(
    source: str | os.PathLike[str], options: ReadOptions, expected_text: str | None = None
) -> ParsedFile:
    """Read a source as `read_texts` does. Every error and warning begins with the source's name.

    If the options name no column of texts, `expected_text` is tried before any is looked for.
    """
    from gensim_ot.app.files.picking import pick_rows

    with _reading(source, options) as (grid, checked_options):
        return pick_rows(grid, checked_options, expected_text)


def read_table(source: str | os.PathLike[str], options: ReadOptions) -> Grid:
    """Read a table that need have no texts. Any columns that are named only help to find it."""
    from gensim_ot.app.files.picking import drop_blank_rows

    with _reading(source, options) as (grid, _):
        drop_blank_rows(grid)
        return grid


@contextmanager
def _reading(
    source: str | os.PathLike[str], options: ReadOptions
) -> Iterator[tuple[Grid, ReadOptions]]:
    """Yield a source's cells and the checked options. Put its name before errors and warnings."""
    from gensim_ot.app.files.sources import read_grid

    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f'source must be a path or "-", not a {type(source).__name__}.')
    options = options.checked()
    if os.fspath(source) == STANDARD_INPUT:
        path = None
        name = "Standard input"
    else:
        path = Path(source).expanduser()
        name = os.fspath(source)

    try:
        grid = read_grid(path, options)
        yield grid, options
    except ReadError as error:
        raise restated(error, f"{name}: {error.problem}") from error.__cause__
    except OSError as error:
        problem = f"{error.filename or name}: {error.strerror}. Check its name and permissions."
        raise ReadError(problem) from error
    for note in grid.notes:
        warn(f"{name}: {note}")
