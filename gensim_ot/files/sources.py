"""From a file, a folder or standard input to a table: bytes, text, and the choice of a reader."""

import gzip
import io
import logging
import os
import re
import sys
import zipfile
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from gensim_ot.files.delimited import find_separator, read_delimited, sample_rows
from gensim_ot.files.errors import ReadError, check_limits, excerpt, listing, parsing
from gensim_ot.files.structured import read_json, read_parquet, read_workbook
from gensim_ot.files.tables import Options, Table, named_row, normalized

FORMATS = "csv", "tsv", "xlsx", "jsonl", "parquet", "lines", "pdf", "docx"
_BY_SUFFIX = {".tab": "tsv", ".json": "jsonl", ".ndjson": "jsonl"}
_QUIET = logging.NullHandler()  # pypdf logs each flaw that it works around
_DOCUMENT = re.compile(r"(?i)[^.]+|.+\.(txt|text|md|rst|pdf|docx)(\.gz)?")
# Read by the line, these would give nonsense without an error.
_NOT_LINES = {
    r"(.*\n){0,5}?(PMID- |TY  - |FN .*\nVR |PT [A-Z]\nAU |%0 \w|@\w+\{.*,\n)": (
        "tagged references. Import them into a reference manager such as Zotero, and export CSV"
    ),
    r"(From \S+ .*\d{4}\n[\w-]+:|(Return-Path|Received|Delivered-To|MIME-Version): )": (
        "e-mail. Export the messages as CSV, or as a folder of .txt files"
    ),
    r"(WEBVTT|\d+\n[\d:,.]+ --> )": "subtitles. Save them as plain text, without the times",
    r"(?i:<\?xml|<!doctype|<html|\{\\rtf)": "XML, HTML or RTF. Save it as CSV, .xlsx or .docx",
}


def read_table(path: Path | None, options: Options) -> Table:
    """Read a file, a folder, or standard input for None."""
    if path and path.is_dir():
        return _read_folder(path, options.encoding)
    data = _read_bytes(path)
    format = options.format or _binary_format(data)
    if format == "xlsx":
        return read_workbook(data, options)
    if format == "parquet":
        return read_parquet(data)
    if format in ("pdf", "docx"):
        return _one_column(_read_document(data, format), "page" if format == "pdf" else "paragraph")

    text, notes = _decode(data, options.encoding)
    del data
    if not text or text.isspace():
        raise ReadError("It is empty.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    format = format or _text_format(text, suffix, options)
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


def _one_column(texts: list[str], unit: str) -> Table:
    return Table(["text"], [[text] for text in texts], range(1, len(texts) + 1), unit)


def _read_bytes(path: Path | None) -> bytes:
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


def _decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return the text with Unix line ends, and a note if any of its letters may be wrong."""
    import chardet

    used = (
        encoding or chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    )
    if used is None:
        raise ReadError("It is not text. If it is an archive, unpack it.", "encoding", "utf-8")
    try:
        text = data.decode(used, errors="replace")
    except LookupError:
        raise ReadError(f"{used!r} is not an encoding.", "encoding", "utf-8", "cp1252") from None
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    is_guess = not (encoding or used.lower().startswith("utf"))
    if not (doubt := re.search(r"[^\x00-\x7f]" if is_guess else "\ufffd", text)):
        return text, []
    line = text.count("\n", 0, doubt.start()) + 1
    found = f"line {line} has {excerpt(text[max(doubt.start() - 15, 0) : doubt.start() + 25])}"
    if is_guess:
        return text, [f"It was read as {used}, so {found}. If that is wrong, give its encoding."]
    damaged = text.count("\ufffd")
    problem = f"Read as {used}, {found}. Characters that are lost: {damaged:,}."
    if encoding and damaged > len(text) / 100:
        raise ReadError(problem, "encoding", "cp1252", "cp1251")
    return text, [problem]


def _binary_format(data: bytes) -> str | None:
    if data.startswith(b"\xd0\xcf") and "WordDocument".encode("utf-16-le") in data:
        raise ReadError("It is an old Word file. Save it as .docx.")
    if not data.startswith(b"PK\x03\x04"):
        return {b"\xd0\xcf\x11\xe0": "xlsx", b"PAR1": "parquet", b"%PDF": "pdf"}.get(data[:4])
    with parsing("workbook or Word file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limits(size=sum(part.file_size for part in archive.infolist()))
        folders = {name.partition("/")[0] for name in archive.namelist()}
        is_ods = "mimetype" in folders and b"spreadsheet" in archive.read("mimetype")
    if not (is_ods or folders & {"word", "xl"}):
        raise ReadError("It is no workbook or .docx file. Save it as one, or unpack it.")
    return "docx" if "word" in folders else "xlsx"


def _text_format(text: str, suffix: str, options: Options) -> str:
    """Tell JSON, a table and a text per line apart."""
    if (format := _BY_SUFFIX.get(suffix, suffix[1:])) in ("csv", "tsv", "jsonl"):
        return format
    for start, cure in _NOT_LINES.items():
        if re.match(start, text[:5000].lstrip()):
            raise ReadError(f"It holds {cure}, unless each line is a text.", "format", "lines")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return "jsonl"
    if options.separator or options.header or set(map(normalized, options.wanted)) - {"text"}:
        return "csv"
    if not (separator := find_separator(text, options.wanted)):
        return "lines"
    rows = [row for row in sample_rows(text, separator) if row]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    named = named_row(rows, options.wanted)
    is_tabbed = separator == "\t" and any(row[0] for row in rows if row[1:])  # not just indented
    if named is not None and len(rows[named]) > 1 and (is_tabbed or len(rows[named]) == width):
        return "csv"
    if is_tabbed or count > max(len(rows) * 0.8, 2):
        problem = f"Its lines have {width} parts between {separator!r}, so it may be a table."
        raise ReadError(problem, "format", "tsv" if is_tabbed else "csv", "lines")
    return "lines"


def _read_document(data: bytes, format: str) -> list[str]:
    """Return a PDF's pages, or a Word file's paragraphs with those in its tables."""
    with parsing("PDF" if format == "pdf" else "Word file", "documents"):
        if format == "pdf":
            import pypdf

            logging.getLogger("pypdf").addHandler(_QUIET)
            pages = (page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)
            return [page.encode(errors="replace").decode() for page in pages]
        import docx

        # A text box is stored twice, and a tracked insertion or a link wraps its runs.
        body = docx.Document(io.BytesIO(data)).element.body
        paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name()='Fallback'])]")
        return ["".join(run.text for run in p.xpath("w:r | */w:r")) for p in paragraphs]


def _read_folder(folder: Path, encoding: str | None) -> Table:
    """Read each document, with its path and its subfolder, which can serve as a group."""
    paths, skipped = _list_documents(folder)
    rows, notes, failures, size = [], [], [], 0
    for path in paths:
        # A name that is not Unicode could not be written to a file later.
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        try:
            data = _read_bytes(path)
            if (format := _binary_format(data)) in ("pdf", "docx"):
                text = "\n".join(_read_document(data, format))
            else:
                text, doubts = _decode(data, encoding)
                notes += [f"{name}: {doubt}" for doubt in doubts]
        except ReadError as error:
            failures.append(ReadError(f"{name}: {error.problem}", error.option, *error.examples))
            if isinstance(error.__cause__, ImportError) or len(failures) == len(paths):
                raise failures[-1] from None
            continue
        size += max(len(data), len(text))
        check_limits(size=size)
        rows.append([name, name.rpartition("/")[0], text])
    notes = [f"{note} Files like it: {len(notes):,}." for note in notes[:1]]
    notes += [failure.problem for failure in failures[:3]]
    if empty := [name for name, _, text in rows if not text.strip()]:
        notes.append(f"There is no text in {listing(empty)}. A scan needs OCR first.")
    skipped["unreadable_files"] = len(failures)
    return Table(["file", "folder", "text"], rows, range(1, len(rows) + 1), "file", skipped, notes)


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
