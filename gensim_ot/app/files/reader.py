"""`read_texts`. pandas is imported on its first call."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from gensim_ot.app.files.errors import ReadError
from gensim_ot.core.messages import warn

if TYPE_CHECKING:
    from gensim_ot.app.files.texts import Texts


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
    names = {"text": text, "date": date, "group": group}
    return read_source(source, names, None, format, encoding, separator, sheet, header, date_format)


def read_source(
    source: str | os.PathLike[str],
    names: dict[str, str | None],
    expected: str | None,
    format: str | None,
    encoding: str | None,
    separator: str | None,
    sheet: str | None,
    header: int | str | None,
    date_format: str | None = None,
) -> Texts:
    """Do as `read_texts` does. If no column of texts is named, take any that is `expected`."""
    from gensim_ot.app.files.formats import FORMATS
    from gensim_ot.app.files.grid import Options
    from gensim_ot.app.files.sources import read_table
    from gensim_ot.app.files.texts import pick_texts

    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f'source must be a path or "-", not a {type(source).__name__}.')
    for option, value in (names | {"sheet": sheet, "date_format": date_format}).items():
        if not isinstance(value, str | None):
            raise TypeError(f"{option} must be a string, not {value!r}.")
    format = format and format.lower()
    if format not in (None, *FORMATS):
        raise ReadError(f"{format!r} is not a format.", "format", *FORMATS)
    separator = "\t" if separator == r"\t" else separator  # as a shell passes it
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise ReadError(f"{separator!r} cannot separate cells.", "separator", ";", "\t")
    header = int(header) if isinstance(header, str) and header.isdecimal() else header
    if header not in (None, "none") and not (type(header) is int and header > 0):
        raise ReadError(f"{header!r} is not a line, counted from 1.", "header", 1, "none")

    path = None if os.fspath(source) == "-" else Path(source).expanduser()
    label = os.fspath(source) if path else "Standard input"
    wanted = [name for name in names.values() if name]
    try:
        table = read_table(path, Options(wanted, format, encoding, separator, sheet, header))
        texts = pick_texts(table, names, expected, date_format)
    except ReadError as error:
        problem = f"{label}: {error.problem}"
        raise ReadError(problem, error.option, *error.examples) from error.__cause__
    except OSError as error:
        problem = f"{error.filename or label}: {error.strerror}. Check its name and permissions."
        raise ReadError(problem) from error
    for note in table.notes:
        warn(f"{label}: {note}")
    return texts
