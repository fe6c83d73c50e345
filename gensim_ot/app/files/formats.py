"""Tells a file's format from its content, and refuses what would be nonsense by the line."""

import io
import re
import zipfile
from collections import Counter

from gensim_ot.app.files.delimited import find_separator, sample_rows
from gensim_ot.app.files.errors import ReadError, check_limits, parsing
from gensim_ot.app.files.grid import TEXT_NAMES, Options, named_row, normalized
from gensim_ot.app.files.structured import SCRIPT_START

FORMATS = "csv", "tsv", "xlsx", "jsonl", "parquet", "spss", "stata", "lines", "pdf", "docx"
_BY_SUFFIX = {".tab": "tsv", ".json": "jsonl", ".ndjson": "jsonl"}
# Each is long enough that no text begins so.
_SIGNATURES = {
    "xlsx": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1\x15",
    "pdf": rb"%PDF-\d",
    "spss": rb"\$FL[23]@\(#\)",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
}
_PDF_MARGIN = 1024  # bytes that PDF readers allow before the header, and after the end

_REFERENCES = "Import references into a manager such as Zotero, and export CSV"
_NOT_LINES = {
    r"(.*\n){0,5}?@\w+\{.*,\n": f"BibTeX. {_REFERENCES}",
    r"(From \S+ .*\d{4}\n[\w-]+:|(Return-Path|Received|Delivered-To|MIME-Version): )": (
        "e-mail. Export the messages as CSV, or as a folder of .txt files"
    ),
    r"WEBVTT|(\d+\n)?[\d:,.]+ --> ": "subtitles. Save them as plain text, without the times",
    r"(?i:<\?xml|<!doctype|<html|\{\\rtf)": "XML, HTML or RTF. Save it as CSV, .xlsx or .docx",
    r"(?s).{0,200}SPSS PORT FILE": "an SPSS portable file. Save it as .sav",
    r"(\[\s*)?\{\s*'[^'\n]+':": "Python's dictionaries. Write them with json.dump",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*"')
# "AB  - ", "AB " or "%X " in a bibliography; "Abstract: " or "review/text: " elsewhere.
_TAG = re.compile(r"^(?:([A-Z][A-Z0-9]{1,3}|%\w)[ \t-]|[- ]*([\w/ ]{1,30}):\s)", re.M)
_TEXT_CODES = {"AB", "N2", "T1", "TI", "%T", "%X"}
_TEXT_FIELDS = (TEXT_NAMES | {"summary", "title"}) - {"ab", "answer", "response"}  # they can speak
_CHAT_LINE = re.compile(r"^\W{0,2}[\d/., -]{0,12}\d:\d\d.{1,80}?:\s", re.M)
_SAMPLE_CHARACTERS = 100_000


def binary_format(data: bytes) -> str | None:
    """Return the format of a file that is not text, if it is one that can be read."""
    if data.startswith(b"PK\x03\x04"):
        return _archive_format(data)
    if data.startswith(b"\xd0\xcf") and "WordDocument".encode("utf-16-le") in data:
        raise ReadError("It is an old Word file. Save it as .docx.")
    for format, signature in _SIGNATURES.items():
        if re.match(signature, data):
            return format
    if b"%PDF-" in data[:_PDF_MARGIN] and b"%%EOF" in data[-_PDF_MARGIN:]:
        return "pdf"
    return None


def _archive_format(data: bytes) -> str:
    with parsing("workbook or Word file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limits(size=sum(part.file_size for part in archive.infolist()))
        folders = {name.partition("/")[0] for name in archive.namelist()}
        is_ods = "mimetype" in folders and b"spreadsheet" in archive.read("mimetype")
    if not (is_ods or folders & {"word", "xl"}):
        raise ReadError("It is no workbook or .docx file. Save it as one, or unpack it.")
    return "docx" if "word" in folders else "xlsx"


def text_format(text: str, suffix: str, options: Options) -> str:
    """Tell JSON, a table and a text per line apart."""
    format = _BY_SUFFIX.get(suffix, suffix[1:])
    if format in ("csv", "tsv", "jsonl"):
        return format
    sample = text[:_SAMPLE_CHARACTERS].lstrip()
    for start, cure in _NOT_LINES.items():
        if re.match(start, sample):
            raise ReadError(f"It holds {cure}, unless each line is a text.", "format", "lines")
    if _JSON_START.match(SCRIPT_START.sub("", sample)):
        return "jsonl"
    if options.separator or options.header or set(map(normalized, options.wanted)) - {"text"}:
        return "csv"

    separator = find_separator(text, options.wanted)
    rows = [row for row in sample_rows(text, separator) if row] if separator else [[text]]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    named = named_row(rows, options.wanted) if separator else None
    is_tabbed = separator == "\t" and any(row[0] for row in rows if row[1:])  # not just indented
    if named is not None and len(rows[named]) > 1 and (is_tabbed or len(rows[named]) == width):
        return "csv"
    _refuse_records(sample)
    if len(_CHAT_LINE.findall(sample)) > sample.count("\n") / 2:  # its stamps have separators
        return "lines"
    if is_tabbed or count > max(len(rows) * 0.8, 2):
        problem = f"Its lines have {width} parts between {separator!r}, so it may be a table."
        raise ReadError(problem, "format", "tsv" if is_tabbed else "csv", "lines")
    return "lines"


def _refuse_records(sample: str) -> None:
    """Refuse a file with a field to a line. Its tag for texts comes as often as another tag."""
    counts = Counter(code or name.lower() for code, name in _TAG.findall(sample))
    if counts.total() < len(re.findall(r"(?m)^\S", sample)) / 4:  # a field can take several lines
        return
    for tag, count in counts.items():
        in_step = [other for other in counts.values() if abs(other - count) <= 1]
        is_field = tag.islower() and re.split("[/ ]", tag)[-1] in _TEXT_FIELDS
        # A transcript can have a title too, but most of its tags are speakers.
        is_regular = count > 1 and sum(in_step) > counts.total() / 2
        if len(in_step) > 1 and (tag in _TEXT_CODES or (is_field and is_regular)):
            raise ReadError(
                f"It holds records with tags such as {tag!r}, unless each line is a text. Save it "
                f"as a table with a row to a record. {_REFERENCES}.",
                "format",
                "lines",
            )
