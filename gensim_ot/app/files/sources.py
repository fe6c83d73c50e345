"""From a file, a folder or standard input to a table."""

import gzip
import io
import os
import re
import sys
from collections import Counter, defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from gensim_ot.app.files.decoding import decode
from gensim_ot.app.files.delimited import read_delimited
from gensim_ot.app.files.documents import note_on_scans, read_pages, read_paragraphs
from gensim_ot.app.files.errors import ReadError, check_limits, listing, parsing
from gensim_ot.app.files.formats import binary_format, text_format
from gensim_ot.app.files.grid import Options, Table
from gensim_ot.app.files.statistical import read_spss, read_stata
from gensim_ot.app.files.structured import read_json, read_parquet, read_workbook

_DOCUMENT = re.compile(r"(?i)[^.]+|.+\.(txt|text|md|rst|pdf|docx)(\.gz)?")
_DATA_READERS = {"parquet": read_parquet, "spss": read_spss, "stata": read_stata}


def read_table(path: Path | None, options: Options) -> Table:
    """Read a file, a folder, or standard input for None."""
    if path and path.is_dir():
        return _read_folder(path, options.encoding)
    data = read_bytes(path)
    format = options.format or binary_format(data)
    if format == "xlsx":
        return read_workbook(data, options)
    if format in _DATA_READERS:
        return _DATA_READERS[format](data)
    if format == "pdf":
        return _page_table(read_pages(data))
    if format == "docx":
        return _one_column(read_paragraphs(data), "paragraph")

    text, notes = decode(data, options.encoding)
    del data
    if not text or text.isspace():
        raise ReadError("It is empty.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    format = format or text_format(text, suffix, options)
    if format == "jsonl":
        table = read_json(text, options)
    elif format == "lines":
        check_limits(rows=text.count("\n"))
        table = _one_column(text.removesuffix("\n").split("\n"), "line")
    else:
        tab = "\t" if format == "tsv" and "\t" in text else None
        table = read_delimited(text, options.separator or tab, options)
    table.notes += notes
    return table


def _page_table(pages: list[str]) -> Table:
    numbers = [number for number, page in enumerate(pages, 1) if page.strip()]
    rows = [[pages[number - 1]] for number in numbers]
    return Table(["text"], rows, numbers, "page", notes=note_on_scans(pages))


def _one_column(texts: list[str], unit: str) -> Table:
    return Table(["text"], [[text] for text in texts], range(1, len(texts) + 1), unit)


def read_bytes(path: Path | None) -> bytes:
    """Return the content of a file, or of standard input for None, unpacked if it is gzipped."""
    if not path and (sys.stdin is None or sys.stdin.isatty()):
        raise ReadError("Nothing is piped in. Pipe a file, or give its name.")
    check_limits(size=path.stat().st_size if path else 0)
    with path.open("rb") if path else nullcontext(sys.stdin.buffer) as file:
        data = _within_limit(file)
    if data.startswith(b"\x1f\x8b"):
        with parsing("gzip file"):
            return _within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    return data


def _within_limit(file: IO[bytes] | gzip.GzipFile) -> bytes:
    gathered = io.BytesIO()
    while gathered.write(file.read(1 << 20)):
        check_limits(size=gathered.tell())
    return gathered.getvalue()


def _read_folder(folder: Path, encoding: str | None) -> Table:
    """Read each document, with its path and its subfolder, which can serve as a group."""
    paths, skipped = _list_documents(folder)
    rows, failures, size = [], [], 0
    notes_by_kind = defaultdict(list)  # which their first word tells
    for path in paths:
        # A name that is not Unicode could not be written to a file later.
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        try:
            data = read_bytes(path)
            text, doubts = _read_document(data, encoding)
        except ReadError as error:
            failures.append(ReadError(f"{name}: {error.problem}", error.option, *error.examples))
            if isinstance(error.__cause__, ImportError) or len(failures) == len(paths):
                raise failures[-1] from None
            continue
        for doubt in doubts:
            notes_by_kind[doubt.split()[0]].append(f"{name}: {doubt}")
        size += max(len(data), len(text))
        check_limits(size=size)
        rows.append([name, name.rpartition("/")[0], text])
    notes = [f"{alike[0]} Files like it: {len(alike):,}." for alike in notes_by_kind.values()]
    notes += [failure.problem for failure in failures[:3]]
    if empty := [name for name, _, text in rows if not text.strip()]:
        notes.append(f"There is no text in {listing(empty)}. A scan needs OCR first.")
    skipped["unreadable_files"] = len(failures)
    return Table(["file", "folder", "text"], rows, range(1, len(rows) + 1), "file", skipped, notes)


def _read_document(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return a file as one text, and any note on it."""
    format = binary_format(data)
    if format == "pdf":
        pages = read_pages(data)
        return "\n".join(pages), note_on_scans(pages)
    if format == "docx":
        return "\n".join(read_paragraphs(data)), []
    return decode(data, encoding)


def _list_documents(folder: Path) -> tuple[list[Path], Counter[str]]:
    def fail(error: OSError) -> None:
        raise error

    paths, skipped, size = [], Counter[str](), 0
    for parent, folders, names in os.walk(folder, onerror=fail):
        entered = [n for n in folders if n[0] != "." and not Path(parent, n).is_symlink()]
        skipped["hidden_or_linked_folders"] += len(folders) - len(entered)
        folders[:] = entered
        for path in (Path(parent, name) for name in names):
            if path.name.startswith((".", "~$")):  # the second is Word's lock
                skipped["hidden_files"] += 1
            elif _DOCUMENT.fullmatch(path.name) and path.is_file():
                paths.append(path)
                size += path.stat().st_size
                check_limits(size=size, rows=len(paths))
            else:
                skipped["other_files"] += 1
    if not paths:
        raise ReadError("It has no .txt, .md, .pdf or .docx files. To read a table, give its name.")
    return sorted(paths), skipped
