"""Tells a file's format from its content, and refuses what would be nonsense line by line."""

import io
import re
import zipfile
from collections import Counter

from gensim_ot.app.files.delimited import find_separator, sample_rows
from gensim_ot.app.files.errors import ReadError, check_limits, parsing
from gensim_ot.app.files.grid import TEXT_NAMES, Cells, normalized
from gensim_ot.app.files.headers import find_named_header
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.records import SCRIPT_START

# How each binary format begins. Each signature is long enough that no text begins so.
_SIGNATURES = {
    "xlsx": rb"\xd0\xcf\x11\xe0",  # the old .xls, which the same reader takes
    "parquet": rb"PAR1\x15",
    "pdf": rb"%PDF-\d",
    "spss": rb"\$FL[23]@\(#\)",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
}
_PDF_MARGIN = 1024  # bytes that PDF readers allow before the header, and after the end

_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".json": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_SAMPLE_CHARACTERS = 100_000  # from which a text's format is judged
_EVEN_SHARE = 0.8  # if more of the lines have as many parts, they may be a table
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"(?:[^"\\\n]|\\.)*"\s*,\s*"')
_CHAT_LINE = re.compile(r"^\W{0,2}[\d/., -]{0,12}\d:\d\d.{1,80}?:\s", re.M)  # a time, and a speaker

# How the formats begin that are not read, each with its name and what to do about it.
_EXPORT_REFERENCES = "Import references into a manager such as Zotero, and export CSV"
_UNREAD_FORMATS = {
    r"(.*\n){0,5}?@\w+\{.*,\n": f"BibTeX. {_EXPORT_REFERENCES}",
    r"(From \S+ .*\d{4}\n[\w-]+:|(Return-Path|Received|Delivered-To|MIME-Version): )": (
        "e-mail. Export the messages as CSV, or as a folder of .txt files"
    ),
    r"WEBVTT|(\d+\n)?[\d:,.]+ --> ": "subtitles. Save them as plain text, without the times",
    r"(?i:<\?xml|<!doctype|<html|\{\\rtf)": "XML, HTML or RTF. Save it as CSV, .xlsx or .docx",
    r"(?s).{0,200}SPSS PORT FILE": "an SPSS portable file. Save it as .sav",
    r"(\[\s*)?\{\s*'[^'\n]+':": "Python's dictionaries. Write them with json.dump",
}

# A tag begins a line of a record. In a bibliography it is an abbreviation: "AB  - ", "AB " or
# "%X ". Elsewhere it is a name: "Abstract: " or "review/text: ".
_TAG = re.compile(r"^(?:([A-Z][A-Z0-9]{1,3}|%\w)[ \t-]|[- ]*([\w/ ]{1,30}):\s)", re.M)
_TEXT_ABBREVIATIONS = {"AB", "N2", "T1", "TI", "%T", "%X"}  # of abstracts and titles
_SPEAKER_NAMES = {"ab", "answer", "response"}  # that may begin a transcript's line too
_TEXT_FIELDS = (TEXT_NAMES | {"summary", "title"}) - _SPEAKER_NAMES
_LEAST_TAGGED = 0.25  # share of the lines; a field can take several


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
    """Tell a Word file from a workbook, which are both zip archives, and refuse any other."""
    with parsing("workbook or Word file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_limits(size=sum(part.file_size for part in archive.infolist()))
        top_names = {name.partition("/")[0] for name in archive.namelist()}
        is_ods = "mimetype" in top_names and b"spreadsheet" in archive.read("mimetype")
    if "word" in top_names:
        return "docx"
    if "xl" in top_names or is_ods:
        return "xlsx"
    raise ReadError("It is no workbook or .docx file. Save it as one, or unpack it.")


def text_format(text: str, suffix: str, options: ReadOptions) -> str:
    """Return the format of a file that is text: "jsonl", "csv", "tsv" or "lines"."""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    sample = text[:_SAMPLE_CHARACTERS].lstrip()
    for start, description in _UNREAD_FORMATS.items():
        if re.match(start, sample):
            problem = f"It holds {description}, unless each line is a text."
            raise ReadError(problem, "format", "lines")
    if _JSON_START.match(SCRIPT_START.sub("", sample)):
        return "jsonl"
    if _implies_table(options):
        return "csv"

    separator = find_separator(text, options.column_names)
    rows = [row for row in sample_rows(text, separator) if row] if separator else []
    if separator and _has_table_header(rows, separator, options):
        return "csv"
    _refuse_tagged_records(sample)
    is_chat = len(_CHAT_LINE.findall(sample)) > sample.count("\n") / 2
    if separator and not is_chat:  # a chat's time stamps have separators
        _refuse_likely_table(rows, separator)
    return "lines"


def _implies_table(options: ReadOptions) -> bool:
    """Say whether the user gave an option that makes no sense for a text per line."""
    names_a_column = any(normalized(name) != "text" for name in options.column_names)
    return bool(options.separator or options.header or names_a_column)


def _has_table_header(rows: Cells, separator: str, options: ReadOptions) -> bool:
    """Say whether there is a header with known names that suits the rows."""
    position = find_named_header(rows, options.column_names)
    if position is None or len(rows[position]) < 2:
        return False
    width, _ = _commonest_width(rows)
    return len(rows[position]) == width or _has_tabbed_columns(rows, separator)


def _refuse_likely_table(rows: Cells, separator: str) -> None:
    """Refuse lines that are cut so evenly that they may be a table without a known header."""
    width, count = _commonest_width(rows)
    is_even = count > max(_EVEN_SHARE * len(rows), 2)
    is_tabbed = _has_tabbed_columns(rows, separator)
    if is_even or is_tabbed:
        problem = f"Its lines have {width} parts between {separator!r}, so it may be a table."
        raise ReadError(problem, "format", "tsv" if is_tabbed else "csv", "lines")


def _commonest_width(rows: Cells) -> tuple[int, int]:
    """Return the commonest number of cells in a row, and how many rows have it."""
    return Counter(len(row) for row in rows).most_common(1)[0]


def _has_tabbed_columns(rows: Cells, separator: str) -> bool:
    """Say whether tabs stand between cells, and do not only indent lines."""
    return separator == "\t" and any(row[0] for row in rows if len(row) > 1)


def _refuse_tagged_records(sample: str) -> None:
    """Refuse a file with a field to a line, such as a bibliography.

    The sign is a tag for texts that comes as often as another tag does: once for each record.
    """
    tags = Counter(abbreviation or name.lower() for abbreviation, name in _TAG.findall(sample))
    unindented_lines = len(re.findall(r"(?m)^\S", sample))
    if tags.total() < _LEAST_TAGGED * unindented_lines:
        return
    for tag, count in tags.items():
        in_step = [other for other in tags.values() if abs(other - count) <= 1]  # it is one itself
        if len(in_step) < 2:
            continue
        is_text_field = tag.islower() and re.split("[/ ]", tag)[-1] in _TEXT_FIELDS
        # A transcript can have a title too, but most of its tags are speakers.
        is_regular = count > 1 and sum(in_step) > tags.total() / 2
        if tag in _TEXT_ABBREVIATIONS or (is_text_field and is_regular):
            problem = (
                f"It holds records with tags such as {tag!r}, unless each line is a text. Save it "
                f"as a table with a row to a record. {_EXPORT_REFERENCES}."
            )
            raise ReadError(problem, "format", "lines")
