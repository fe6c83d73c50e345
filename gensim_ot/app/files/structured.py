"""Formats whose values have types: workbooks, JSON and Parquet."""

import io
import itertools
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from gensim_ot.app.files.errors import ReadError, check_limits, excerpt, parsing
from gensim_ot.app.files.grid import (
    SAMPLE_ROWS,
    TEXT_NAMES,
    Options,
    Rows,
    Table,
    choose_sheet,
    split_header,
)

_BATCH = 256  # rows: a small file can hold a huge table, which only unpacking reveals
_FORMULA = re.compile(rb"<c( [^>]*)><f\b[^>/]*>([^<]+)</f>(?:<v ?/>|<v>([^<]*)</v>)?</c>")
_VALUE_START = re.compile(r"[^\s;]")
# What makes a script of JSON, as in the "window.YTD.tweets.part0 = [" of X's archives.
SCRIPT_START = re.compile(r"\A\s*(?:(?:\w+ ){0,2}[\w.$]+ *=|export default)\s*(?=[\[{])")


class _TypedFloat(float):
    """A number that keeps its spelling, since the versions 1.10 and 1.1 are two."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


_JSON = json.JSONDecoder(parse_float=_TypedFloat, strict=False)  # a text may hold a raw tab


def read_workbook(data: bytes, options: Options) -> Table:
    """Read one sheet of an xlsx, xlsb, xls or ods file."""
    import python_calamine as calamine

    with parsing("workbook"):
        book = calamine.load_workbook(io.BytesIO(_retyped(data) if data[:2] == b"PK" else data))
        titles = [
            about.name
            for about in book.sheets_metadata
            if options.sheet or about.visible == calamine.SheetVisibleEnum.Visible
        ]
        heads = {t: h for t in titles if (h := _sheet_rows(book, t, SAMPLE_ROWS))}
        rows = _sheet_rows(book, choose_sheet(heads, options), None)
    table = split_header(rows, range(1, len(rows) + 1), "row", options)
    table.skipped["other_sheets"] = 0 if options.sheet else len(heads) - 1
    return table


def _retyped(data: bytes) -> bytes:
    """Make text of errors and of formulas without a value, which calamine would leave empty."""

    def as_typed(cell: re.Match[bytes]) -> bytes:
        is_saved = cell[3] not in (None, b"", b"#NAME?", b"0" if is_uncalculated else None)
        if is_saved or b't="str"' in cell[1]:
            return cell[0]
        typed = cell[2] if cell[2].startswith((b"-", b"+")) else b"=" + cell[2]
        return b'<c%b t="str"><v>%b</v></c>' % (re.sub(rb' t="\w+"', b"", cell[1]), typed)

    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(copy, "w") as new:
        check_limits(size=sum(part.file_size for part in old.infolist()))
        parts = {name: old.read(name) for name in old.namelist()}
        is_uncalculated = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
        for name, xml in parts.items():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(xml)
                xml = _FORMULA.sub(as_typed, xml) if b"</f>" in xml else xml
                xml = re.sub(rb' t="e"(?=[^<>]*><[fv])', b' t="str"', xml)  # such as #N/A
            new.writestr(name, xml)
    return copy.getvalue()


def _check_extent(xml: bytes) -> None:
    """Refuse a far-flung sheet before calamine allocates its whole rectangle."""
    last = re.match(rb'(?s).*<c r="[A-Z]+(\d+)"[^>/]*>', xml)
    wide = {cell[1] for cell in re.finditer(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', xml)}
    widths = (sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])) for letters in wide)
    check_limits(rows=int(last[1]) if last else 0, columns=max(widths, default=0))


def _sheet(book: Any, title: str) -> tuple[Any, list[Any]]:
    """Return a sheet, and the corners of its merged cells."""
    import python_calamine as calamine

    if not hasattr(calamine, "MergedCellsNotLoaded"):  # before 0.12, as on Python 3.10
        sheet = book.get_sheet_by_name(title)
        return sheet, sheet.merged_cell_ranges or []
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # in an .ods file
        return book.get_sheet_by_name(title, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _sheet_rows(book: Any, title: str, count: int | None) -> Rows:
    sheet, merged_ranges = _sheet(book, title)
    if sheet.end is None:
        return []
    check_limits(rows=sheet.end[0] + 1, columns=sheet.end[1] + 1)
    rows = sheet.to_python(skip_empty_area=False, nrows=count)
    for row in rows:  # a sheet's numbers are all floats
        row[:] = (as_text(int(x) if type(x) is float and x.is_integer() else x) for x in row)
    for (top, left), (bottom, _) in merged_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    check_limits(size=sum(sum(map(len, row)) for row in rows))  # the file holds a repeat once
    return [[cell.replace("\r\n", "\n").replace("\r", "\n") for cell in row] for row in rows]


def read_json(text: str, options: Options) -> Table:
    """Read a record per line, or the records that one value holds."""
    values: list[Any] = []
    script = SCRIPT_START.match(text)
    end = script.end() if script else 0
    lines, start, line = [], 0, 1
    try:
        while found := _VALUE_START.search(text, end):
            line, start = line + text.count("\n", start, found.start()), found.start()
            value, end = _JSON.raw_decode(text, start)
            values.append(value)
            lines.append(line)
            check_limits(rows=len(values))
        if len(values) != 1:
            return _flatten(values, lines, "line")
        lists = _record_lists(value, options.wanted)
        records = lists[choose_sheet({key: [] for key in lists}, options)]
        return _flatten(records, range(1, len(records) + 1), "record")
    except json.JSONDecodeError as error:
        near = excerpt(text[max(error.pos - 25, 0) : error.pos + 25])
        problem = f"Line {line if values else error.lineno} is not JSON, near {near} ({error.msg})."
        raise ReadError(problem) from None
    except RecursionError:
        raise ReadError("It is nested too deeply.") from None


def _record_lists(value: Any, wanted: list[str]) -> dict[str, list[Any]]:
    """Return each list of records in a file's one value, by its key."""
    if not isinstance(value, dict):
        return {"": value if isinstance(value, list) else [value]}
    if lists := dict(_nested_lists(value, "")):
        lists.pop("schema.fields", None)  # of DataFrame.to_json
        is_record = any(type(value.get(key)) is str for key in (*TEXT_NAMES, *wanted))
        return lists | {".": [value]} if is_record else lists
    # The other layouts of DataFrame.to_json and to_dict, or a single record.
    rows = value.get("data")
    if "columns" in value and type(rows) is list and all(type(row) is list for row in rows):
        return {"": [dict(zip(value["columns"], row, strict=False)) for row in rows]}
    columns = {k: dict(enumerate(v)) if isinstance(v, list) else v for k, v in value.items()}
    if not all(isinstance(column, dict) for column in columns.values()):
        return {"": [value]}
    index = dict.fromkeys(key for column in columns.values() for key in column)
    if not "".join(map(str, index)).isdigit():
        if sum(map(len, columns.values())) < 2 * len(index):  # the parts share few keys
            return {"": [value]}
        if len(index) < len(columns) or "".join(columns).isdigit():
            return {"": [{"key": key} | record for key, record in columns.items()]}
    check_limits(rows=len(index), columns=len(columns))
    return {"": [{name: column.get(key) for name, column in columns.items()} for key in index]}


def _nested_lists(value: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, part in value.items():
        if isinstance(part, dict) and not "".join(part).isdigit() and not key.isdigit():
            yield from _nested_lists(part, f"{prefix}{key}.")
        elif isinstance(part, list) and part and all(isinstance(item, dict) for item in part):
            yield prefix + key, part


def read_parquet(data: bytes) -> Table:
    """Read every column but a nameless index of pandas'."""
    with parsing("Parquet file", "parquet"):
        import pyarrow.parquet as pq

        file = pq.ParquetFile(io.BytesIO(data))
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        packed = sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
        check_limits(size=packed, rows=file.metadata.num_rows, columns=len(names))
        batches = file.iter_batches(_BATCH, columns=names, use_threads=False)
        records = (record for batch in batches for record in batch.to_pylist())
        table = _flatten(records, range(1, file.metadata.num_rows + 1), "row")
        for about in (file.schema_arrow.pandas_metadata or {}).get("columns", []):
            if table.rows and (period := re.fullmatch(r"period\[(.+)]", about["numpy_type"])):
                i = table.names.index(about["field_name"])  # it holds counts since 1970
                for row in (row for row in table.rows if row[i]):
                    row[i] = as_text(pd.Period(ordinal=int(row[i]), freq=period[1]).start_time)
    return table


def _flatten(records: Iterable[Any], lines: Sequence[int], unit: str) -> Table:
    """Make a column such as ``tweet.full_text`` of each nested field."""

    def spelled(record: dict[Any, Any]) -> dict[str, Any]:  # or pandas would round long ids
        return {as_text(k): (spelled if type(v) is dict else as_text)(v) for k, v in record.items()}

    def checked(record: Any, line: int) -> dict[str, Any]:
        if isinstance(record, dict | str):
            return spelled(record if isinstance(record, dict) else {"text": record})
        found = excerpt(as_text(record))
        raise ReadError(f'{unit.title()} {line} is {found}, not an object like {{"text": "..."}}.')

    names: dict[str, None] = {}
    rows, size, pending = [], 0, map(checked, records, lines)
    while batch := list(itertools.islice(pending, _BATCH)):
        frame = pd.json_normalize(batch)
        names |= dict.fromkeys(frame.columns)
        rows += frame.reindex(columns=list(names)).astype(object).to_numpy(na_value="").tolist()
        size += sum(sum(map(len, row)) for row in rows[-len(batch) :])
        check_limits(size=size, rows=len(lines), columns=len(names))
    for row in rows:
        row += [""] * (len(names) - len(row))
    return Table(list(names), rows, lines, unit)


def as_text(value: object) -> str:
    """Spell a typed value as a CSV file would."""
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str):  # half of an emoji, left where a text was cut, cannot be saved
        return value if value.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None or value != value else str(value).removesuffix(" 00:00:00")
