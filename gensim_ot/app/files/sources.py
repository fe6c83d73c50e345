"""Reads a file, a folder or standard input into a `Grid`, with the reader for its format."""

import gzip
import io
import os
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import IO

from gensim_ot.app.files.decoding import decode
from gensim_ot.app.files.delimited import read_delimited
from gensim_ot.app.files.documents import notes_on_scans, read_pages, read_paragraphs
from gensim_ot.app.files.errors import ReadError, check_limits, listing, parsing, restated
from gensim_ot.app.files.formats import binary_format, text_format
from gensim_ot.app.files.grid import DOCUMENT_COLUMNS, Cells, Grid, numbers_from_one
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.records import read_json, read_parquet
from gensim_ot.app.files.statistical import read_spss, read_stata
from gensim_ot.app.files.workbooks import read_workbook

# The files of a folder that are read: those with one of these suffixes, or with none.
_DOCUMENT_NAME = re.compile(r"(?i)[^.]+|.+\.(txt|text|md|rst|pdf|docx)(\.gz)?")
_HIDDEN_PREFIXES = ".", "~$"  # the second is that of Word's locks
_MOST_NAMED_FAILURES = 3  # of a folder's files that cannot be read
_GZIP_SIGNATURE = b"\x1f\x8b"
_CHUNK_BYTES = 2**20  # read between two checks of the limit


def read_grid(path: Path | None, options: ReadOptions) -> Grid:
    """Read a file, a folder, or standard input for None."""
    if path and path.is_dir():
        return _read_folder(path, options.encoding)

    data = read_bytes(path)
    match options.format or binary_format(data):
        case "xlsx":
            return read_workbook(data, options)
        case "parquet":
            return read_parquet(data)
        case "spss":
            return read_spss(data)
        case "stata":
            return read_stata(data)
        case "pdf":
            return _grid_of_pages(read_pages(data))
        case "docx":
            return _grid_of_texts(read_paragraphs(data), unit="paragraph")

    text, notes = decode(data, options.encoding)
    del data  # a large file need not be in memory twice
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    grid = _parse_text(text, suffix, options)
    grid.notes += notes
    return grid


def _parse_text(text: str, suffix: str, options: ReadOptions) -> Grid:
    if not text or text.isspace():
        raise ReadError("It is empty.")
    format = options.format or text_format(text, suffix, options)
    if format == "jsonl":
        return read_json(text, options)
    if format == "lines":
        check_limits(rows=text.count("\n"))
        return _grid_of_texts(text.removesuffix("\n").split("\n"), unit="line")
    return read_delimited(text, is_tsv=format == "tsv", options=options)


def _grid_of_texts(texts: list[str], unit: str) -> Grid:
    return Grid(["text"], [[text] for text in texts], numbers_from_one(len(texts)), unit)


def _grid_of_pages(pages: list[str]) -> Grid:
    numbers = [number for number, page in enumerate(pages, 1) if page.strip()]
    cells = [[pages[number - 1]] for number in numbers]
    return Grid(["text"], cells, numbers, unit="page", notes=notes_on_scans(pages))


def read_bytes(path: Path | None) -> bytes:
    """Return the content of a file, or of standard input for None, unpacked if it is gzipped."""
    if path:
        check_limits(size=path.stat().st_size)
        with path.open("rb") as file:
            data = _read_within_limit(file)
    elif sys.stdin is None or sys.stdin.isatty():
        raise ReadError("Nothing is piped in. Pipe a file, or give its name.")
    else:
        data = _read_within_limit(sys.stdin.buffer)

    if data.startswith(_GZIP_SIGNATURE):
        with parsing("gzip file"):
            return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    return data


def _read_within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK_BYTES):
        content.write(chunk)
        check_limits(size=content.tell())
    return content.getvalue()


def _read_folder(folder: Path, encoding: str | None) -> Grid:
    """Make a row of each document, with its path and its subfolder, which can serve as a group.

    A file that cannot be read is left out, unless all are like it or a library is missing.
    """
    paths, skipped = _list_documents(folder)
    cells: Cells = []
    failures = []
    notes_by_kind = defaultdict(list)
    size = 0
    for path in paths:
        # A name that is not Unicode could not be written to a file later.
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        try:
            data = read_bytes(path)
            text, document_notes = _read_document(data, encoding)
        except ReadError as error:
            failure = restated(error, f"{name}: {error.problem}")
            failures.append(failure.problem)
            if isinstance(error.__cause__, ImportError) or len(failures) == len(paths):
                raise failure from None
            continue
        for note in document_notes:
            kind = note.split()[0]  # notes of one kind begin with the same word
            notes_by_kind[kind].append(f"{name}: {note}")
        size += max(len(data), len(text))
        check_limits(size=size)
        subfolder = name.rpartition("/")[0]
        cells.append([name, subfolder, text])

    notes = [f"{alike[0]} Files like it: {len(alike):,}." for alike in notes_by_kind.values()]
    notes += failures[:_MOST_NAMED_FAILURES]
    without_text = [name for name, _, text in cells if not text.strip()]
    if without_text:
        notes.append(f"There is no text in {listing(without_text)}. A scan needs OCR first.")
    skipped["unreadable_files"] = len(failures)
    return Grid(list(DOCUMENT_COLUMNS), cells, numbers_from_one(len(cells)), "file", skipped, notes)


def _read_document(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return a file as one text, and any notes on it."""
    format = binary_format(data)
    if format == "pdf":
        pages = read_pages(data)
        return "\n".join(pages), notes_on_scans(pages)
    if format == "docx":
        return "\n".join(read_paragraphs(data)), []
    return decode(data, encoding)


def _list_documents(folder: Path) -> tuple[list[Path], Counter[str]]:
    """Return the documents in a folder and its subfolders, and count what else is there."""

    def fail(error: OSError) -> None:
        raise error  # or os.walk would pass over a folder that it cannot open

    paths = []
    skipped: Counter[str] = Counter()
    size = 0
    for parent, subfolders, names in os.walk(folder, onerror=fail):
        entered = [
            name
            for name in subfolders
            if not name.startswith(".") and not Path(parent, name).is_symlink()
        ]
        skipped["hidden_or_linked_folders"] += len(subfolders) - len(entered)
        subfolders[:] = entered  # os.walk goes on with these only
        for name in names:
            path = Path(parent, name)
            if name.startswith(_HIDDEN_PREFIXES):
                skipped["hidden_files"] += 1
            elif _DOCUMENT_NAME.fullmatch(name) and path.is_file():
                paths.append(path)
                size += path.stat().st_size
                check_limits(size=size, rows=len(paths))
            else:
                skipped["other_files"] += 1
    if not paths:
        raise ReadError("It has no .txt, .md, .pdf or .docx files. To read a table, give its name.")
    return sorted(paths), skipped
