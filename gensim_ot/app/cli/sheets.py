"""Sheets of texts to label: how they are written, and how their rows are known again."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from gensim_ot.analysis.table import write_csv
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.identity import as_number, plain
from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.reader import read_source
from gensim_ot.app.files.texts import merge_spellings
from gensim_ot.core.messages import counted, warn

_LONGEST_CELL = 30_000  # a spreadsheet takes little more
_COMPARED, _ALIKE = 500, 0.8  # letters of a corrected text, and the share that must be the same


def write_sheet(path: Path, rows: Rows, chosen: list[int], topic_names: list[str]) -> None:
    """Write some rows, with an empty column for their codes."""
    texts = rows.texts
    lines = (
        [rows.ids[row], texts[row][:_LONGEST_CELL], "", topic_names[row], rows.places[row]]
        for row in chosen
    )
    write_csv(path, [_id_headings(rows)[-1], "text", "code", "topic", "source"], lines)


def read_sheet(source: str, column: str, reading: dict[str, Any], rows: Rows) -> dict[int, str]:
    """Return the codes by row. If one cannot be placed for certain, the sheet is refused."""
    sheet = _read(source, column, reading)
    columns = {normalized(name): cells.tolist() for name, cells in sheet.table.items()}
    del columns[normalized(sheet.columns["text"])]
    index = _Index(rows)
    ids = _first(columns, _id_headings(rows))
    texts = _first(columns, ["text", rows.header[rows.text_column]]) or index.best(columns)
    if ids is None and texts is None:
        raise ValueError(
            f"{source} has neither the column {_id_headings(rows)[0]!r} nor this folder's texts. "
            "If another column names the rows, in both, give it with --id."
        )

    codes = {line: code for line, code in enumerate(merge_spellings(sheet.texts)) if code}
    labels: dict[int, str] = {}
    by_id = unknown_ids = 0
    for line, code in codes.items():
        where = f"{source}, {sheet.sources[line]}"
        row_id, text = ids[line].strip() if ids else "", texts[line] if texts else ""
        row, same_text = index.by_id(row_id), index.by_text(text)
        if row is None and not same_text:
            raise ValueError(f"{where}: {_why_unknown(row_id, text, rows)}")
        if row is not None and text.strip() and not index.has_text(row, text):
            raise ValueError(
                f"{where}: The text is not that of its id. Check that the file is this folder's, "
                "that it was saved as UTF-8, and that whole rows were sorted. To go by the texts "
                "or by the ids alone, delete the other column."
            )
        unknown_ids += row is None and bool(row_id)
        by_id += row is not None
        for own in same_text if row is None else [row]:
            if labels.setdefault(own, code) != code:
                raise ValueError(
                    f"{where}: {rows.citations[own]} gets both {labels[own]!r} and {code!r}. Give "
                    "it one code or, if it has copies, keep the column of ids."
                )
    say(_how_matched(by_id, len(codes) - by_id, len(labels)))
    if unknown_ids:
        warn(f"The ids of {counted(unknown_ids, 'label')} are no row's, so their texts were used.")
    return labels


class _Index:
    """Finds rows by an id or a text, also as a spreadsheet may have respelled it."""

    def __init__(self, rows: Rows) -> None:
        self._ids = {plain(row_id): row for row, row_id in enumerate(rows.ids)}
        self._numbers = defaultdict(list)
        for row_id, row in self._ids.items():
            self._numbers[as_number(row_id)].append(row)
        self._texts = [plain(text[:_LONGEST_CELL]) for text in rows.texts]
        self._by_text = defaultdict(list)
        self._by_letters = defaultdict(set)
        for row, text in enumerate(self._texts):
            self._by_text[text].append(row)
            self._by_letters[_letters(text)].add(text)

    def by_id(self, row_id: str) -> int | None:
        if plain(row_id) in self._ids:
            return self._ids[plain(row_id)]
        alike = self._numbers.get(as_number(row_id), [])
        return alike[0] if len(alike) == 1 else None

    def by_text(self, text: str) -> list[int]:
        """Return all copies of a text. Its case and punctuation may differ, if one text fits."""
        text = plain(text[:_LONGEST_CELL])
        if text in self._by_text:
            return self._by_text[text] if text else []
        alike = self._by_letters.get(_letters(text), set()) if _letters(text) else set()
        return self._by_text[min(alike)] if len(alike) == 1 else []

    def has_text(self, row: int, text: str) -> bool:
        """Allow for a small correction, unless that makes it another row's text."""
        given, own = _letters(text[:_LONGEST_CELL]), _letters(self._texts[row])
        if given == own or self.by_text(text):
            return given == own
        return SequenceMatcher(None, given[:_COMPARED], own[:_COMPARED], False).ratio() >= _ALIKE

    def best(self, columns: dict[str, list[str]]) -> list[str] | None:
        """Return the column that has most of the folder's texts, if any has some."""

        def found(cells: list[str]) -> int:
            return len({cell for cell in cells if self.by_text(cell)})

        cells = max(columns.values(), key=found, default=[])
        return cells if 2 * found(cells) > len(set(filter(None, cells))) else None


def _read(source: str, column: str, reading: dict[str, Any]) -> Any:
    """Read the codes as if they were the file's texts."""
    try:
        return read_source(source, {"text": column}, None, **reading)
    except ReadError as error:
        if error.option != "text":
            problem = error.problem.replace("The texts could", "The labels could")
            raise ReadError(problem, error.option, *error.examples) from None
        if " is empty" in error.problem:
            raise ValueError(f"{source} has no label yet. Fill in its column {column!r}.") from None
        problem = error.problem.replace(", for the text", "")
        raise ValueError(f"{problem} Name the column of codes with --column.") from None


def _id_headings(rows: Rows) -> list[str]:
    """Return what a sheet may call the ids. The last is what ours does."""
    if rows.id_column is None:
        return ["id"]
    name = rows.header[rows.id_column]
    has_another = normalized(name) != "id" and "id" in map(normalized, rows.header)
    return [name] if has_another else [name, "id"]


def _first(columns: dict[str, list[str]], names: list[str]) -> list[str] | None:
    return next((columns[key] for key in map(normalized, names) if key in columns), None)


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", normalized(text))


def _why_unknown(row_id: str, text: str, rows: Rows) -> str:
    if not row_id:
        return f"No row has the text {excerpt(text)}. Correct it, or take that label out."
    return (
        f"No row has the id {excerpt(row_id)}; this folder's look like {excerpt(rows.ids[0])}. "
        "Correct it or take that label out. If the ids are those of another column of your rows, "
        "name it with --id."
    )


def _how_matched(by_id: int, by_text: int, rows: int) -> str:
    ways = [f"{count:,} by {way}" for count, way in ((by_id, "id"), (by_text, "text")) if count]
    matched = f"Matched {counted(by_id + by_text, 'label')} to {counted(rows, 'row')}"
    return f"{matched}: {' and '.join(ways)}."
