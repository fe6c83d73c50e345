"""Reads formats that hold records with nested fields: JSON and Parquet."""

import io
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gensim_ot.app.files.errors import ReadError, check_limits, excerpt, parsing
from gensim_ot.app.files.grid import TEXT_NAMES, Cells, Grid, cell_text, numbers_from_one
from gensim_ot.app.files.headers import choose_sheet
from gensim_ot.app.files.read_options import ReadOptions

_JsonObject = dict[str, Any]

_BATCH = 256  # records at a time: a small file can hold a huge table, which only unpacking reveals
_VALUE_START = re.compile(r"[^\s;]")
# What makes a script of JSON, as in the "window.YTD.tweets.part0 = [" of X's archives.
SCRIPT_START = re.compile(r"\A\s*(?:(?:\w+ ){0,2}[\w.$]+ *=|export default)\s*(?=[\[{])")


class _SpelledFloat(float):
    """A number that keeps its spelling, since the versions 1.10 and 1.1 differ."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


_DECODER = json.JSONDecoder(parse_float=_SpelledFloat, strict=False)  # a text may hold a raw tab


def read_json(text: str, options: ReadOptions) -> Grid:
    """Read a file with one record after another, or with one value that holds the records."""
    try:
        values, lines = _decode_values(text)
        if len(values) != 1:
            return _flatten(values, lines, "line")
        lists = _record_lists(values[0], options.column_names)
        key = choose_sheet({key: [] for key in lists}, options)
        return _flatten(lists[key], numbers_from_one(len(lists[key])), "record")
    except RecursionError:
        raise ReadError("It is nested too deeply.") from None


def _decode_values(text: str) -> tuple[list[Any], list[int]]:
    """Return the JSON values that follow each other in a text, and the line of each."""
    values: list[Any] = []
    lines = []
    script = SCRIPT_START.match(text)
    end = script.end() if script else 0
    start = 0
    line = 1
    while next_value := _VALUE_START.search(text, end):
        line += text.count("\n", start, next_value.start())
        start = next_value.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A record that is cut short is noticed only on a later line, so name its own.
            faulty_line = line if values else error.lineno
            near = excerpt(text[max(error.pos - 25, 0) : error.pos + 25])
            raise ReadError(f"Line {faulty_line} is not JSON, near {near} ({error.msg}).") from None
        values.append(value)
        lines.append(line)
        check_limits(rows=len(values))
    return values, lines


def _record_lists(value: object, column_names: list[str]) -> dict[str, list[Any]]:
    """Return each list of records in a file's one value, by the key that the user can name."""
    if isinstance(value, list):
        return {"": value}
    if not isinstance(value, dict):
        return {"": [value]}
    lists = dict(_nested_lists(value, prefix=""))
    if not lists:
        return {"": _dataframe_records(value)}

    lists.pop("schema.fields", None)  # DataFrame.to_json describes its columns there
    has_a_text = any(type(value.get(key)) is str for key in (*TEXT_NAMES, *column_names))
    if has_a_text:  # so the whole may be one record
        lists["."] = [value]
    return lists


def _nested_lists(value: _JsonObject, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Yield the lists of objects at any depth, each with its path of keys."""
    for key, part in value.items():
        if isinstance(part, dict):
            is_table = key.isdigit() or _are_row_numbers(part)
            if not is_table:
                yield from _nested_lists(part, prefix=f"{prefix}{key}.")
        elif isinstance(part, list) and part and all(isinstance(item, dict) for item in part):
            yield prefix + key, part


def _dataframe_records(value: _JsonObject) -> list[_JsonObject]:
    """Return the rows of a table as pandas saves one. Any other object is a single record."""
    rows = value.get("data")
    if "columns" in value and type(rows) is list and all(type(row) is list for row in rows):
        return [dict(zip(value["columns"], row, strict=False)) for row in rows]  # orient="split"

    if not all(isinstance(part, (dict, list)) for part in value.values()):
        return [value]
    parts: dict[str, dict[Any, Any]] = {
        key: dict(enumerate(part)) if isinstance(part, list) else part
        for key, part in value.items()
    }
    inner_keys = dict.fromkeys(key for part in parts.values() for key in part)
    if not _are_row_numbers(inner_keys):
        share_few_keys = sum(len(part) for part in parts.values()) < 2 * len(inner_keys)
        if share_few_keys:
            return [value]
        if len(inner_keys) < len(parts) or _are_row_numbers(parts):  # orient="index"
            return [{"key": key} | record for key, record in parts.items()]

    check_limits(rows=len(inner_keys), columns=len(parts))  # each part is a column
    return [{name: column.get(row) for name, column in parts.items()} for row in inner_keys]


def _are_row_numbers(keys: Iterable[object]) -> bool:
    return "".join(map(str, keys)).isdigit()


def read_parquet(data: bytes) -> Grid:
    """Read every column of a Parquet file, apart from a nameless index that pandas added."""
    with parsing("Parquet file", extra="parquet"):
        import pyarrow.parquet as pq

        file = pq.ParquetFile(io.BytesIO(data))
        metadata = file.metadata
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        row_groups = [metadata.row_group(group) for group in range(file.num_row_groups)]
        size = sum(row_group.total_byte_size for row_group in row_groups)
        check_limits(size=size, rows=metadata.num_rows, columns=len(names))

        batches = file.iter_batches(_BATCH, columns=names, use_threads=False)
        records = (record for batch in batches for record in batch.to_pylist())
        grid = _flatten(records, numbers_from_one(metadata.num_rows), "row")
        _spell_periods(grid, file.schema_arrow.pandas_metadata or {})
    return grid


def _spell_periods(grid: Grid, pandas_metadata: _JsonObject) -> None:
    """Replace pandas' periods, which Parquet stores as counts since 1970, by their first days."""
    import pandas as pd

    for column in pandas_metadata.get("columns", []):
        period_type = re.fullmatch(r"period\[(?P<frequency>.+)]", column["numpy_type"])
        if not (period_type and grid.cells):
            continue
        position = grid.header.index(column["field_name"])
        for row in grid.cells:
            if row[position]:
                period = pd.Period(ordinal=int(row[position]), freq=period_type["frequency"])
                row[position] = cell_text(period.start_time)


def _flatten(records: Iterable[object], lines: Sequence[int], unit: str) -> Grid:
    """Make a row of each record, and a column such as ``tweet.full_text`` of each nested field."""
    import pandas as pd

    pending = (_as_record(value, unit, line) for value, line in zip(records, lines, strict=False))
    header: list[str] = []
    cells: Cells = []
    size = 0
    while batch := list(itertools.islice(pending, _BATCH)):
        frame = pd.json_normalize(batch)
        header = list(dict.fromkeys([*header, *frame.columns]))
        rows = frame.reindex(columns=header).astype(object).to_numpy(na_value="").tolist()
        cells += rows
        size += sum(sum(map(len, row)) for row in rows)
        check_limits(size=size, rows=len(lines), columns=len(header))
    for row in cells:  # a later record may have brought new fields
        row += [""] * (len(header) - len(row))
    return Grid(header, cells, lines, unit)


def _as_record(value: object, unit: str, line: int) -> _JsonObject:
    """Return an object, or a bare text, as a record of strings. Refuse any other value."""
    if isinstance(value, str):
        value = {"text": value}
    if not isinstance(value, dict):
        shown = excerpt(cell_text(value))
        raise ReadError(f'{unit.title()} {line} is {shown}, not an object like {{"text": "..."}}.')
    return _with_text_values(value)


def _with_text_values(record: dict[Any, Any]) -> _JsonObject:
    """Spell every value as text before pandas sees it, since pandas would round long ids."""
    return {
        cell_text(key): _with_text_values(value) if type(value) is dict else cell_text(value)
        for key, value in record.items()
    }
