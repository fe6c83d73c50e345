"""Sheets of texts to label: how they are written, and how their rows are known again."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from gensim_ot.analysis.table import write_csv
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.label_columns import CODE_COLUMN, read_labels, without_predictions
from gensim_ot.app.cli.row_identity import as_number, plain
from gensim_ot.app.cli.typed_codes import NO_CODE, CellsByRow, codes_in, without_none
from gensim_ot.app.files.errors import ReadError, excerpt, restated
from gensim_ot.app.files.grid import Grid, normalized
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.reader import read_table
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn

_LONGEST_CELL = 30_000  # characters; a spreadsheet takes little more
_COMPARED_LETTERS = 500  # of a text that may have been corrected in the sheet
_LEAST_SIMILARITY = 0.8  # difflib's ratio, from which it is still the same text
_AFTER_THE_LABELS = ("topic", "source")  # the last columns of a sheet

_CellsByColumn = dict[str, list[str]]  # by the column's normalized name


def write_sheet(
    path: Path, rows: Rows, chosen: list[int], topic_names: list[str], ticks: Sequence[str] = ()
) -> None:
    """Write the chosen rows, with an empty column for their labels or for each code of `ticks`.

    `topic_names` has the name of the main topic of each of all the rows.
    """
    to_fill = [*without_none(ticks), NO_CODE] if ticks else [CODE_COLUMN]
    header = [_id_headings(rows)[-1], "text", *to_fill, *_AFTER_THE_LABELS]
    if len(set(map(normalized, header))) < len(header):
        raise ValueError("A code has the name of another column of the sheet. Leave --ticks out.")
    empty = [""] * len(to_fill)
    lines = (
        [rows.ids[row], rows.texts[row][:_LONGEST_CELL], *empty, topic_names[row], rows.places[row]]
        for row in chosen
    )
    write_csv(path, header, lines)


def read_sheet(
    source: str,
    column_names: Sequence[str],
    options: ReadOptions,
    rows: Rows,
    codes: Collection[str],
) -> CellsByRow:
    """Return a sheet's labels, by the rows of the folder that they belong to.

    A label is placed by its id, or else by its text, and then goes to all copies of that. If one
    cannot be placed for certain, the whole sheet is refused. `codes` are the known ones.
    """
    sheet = _read_grid(source, column_names, options)
    found = read_labels(source, sheet, column_names, _other_headings(rows), codes)
    sheet_labels, columns = without_predictions(source, sheet, found, rows.header)
    finder = _RowFinder(rows)
    ids, texts = _ids_and_texts(source, sheet, columns, rows, finder)

    labels: CellsByRow = {}
    placed_by_id = 0
    placed_by_text = 0
    unknown_ids = 0
    for label, row_id, text, place in zip(sheet_labels, ids, texts, sheet.places(), strict=True):
        if not label:
            continue
        where = f"{source}, {place}"
        row_with_id = finder.by_id(row_id)
        if row_with_id is not None:
            if text.strip() and not finder.is_text_of(row_with_id, text):
                raise ValueError(
                    f"{where}: The text is not that of its id. Check that the file is this "
                    "folder's, that it was saved as UTF-8, and that whole rows were sorted. To go "
                    "by the texts or by the ids alone, delete the other column."
                )
            labelled_rows = [row_with_id]
            placed_by_id += 1
        else:
            labelled_rows = finder.by_text(text)
            if not labelled_rows:
                raise ValueError(f"{where}: {_why_unknown(row_id, text, rows)}")
            placed_by_text += 1
            if row_id:
                unknown_ids += 1

        for row in labelled_rows:
            earlier_label = labels.setdefault(row, label)
            if set(codes_in(earlier_label)) != set(codes_in(label)):
                raise ValueError(
                    f"{where}: {rows.citations[row]} gets both {earlier_label!r} and {label!r}. "
                    "Give it one label, with semicolons between its codes. Or, if it has copies, "
                    "keep the column of ids."
                )

    if not labels:
        raise ValueError(f"{source} has no label of yours.")
    _announce_matches(placed_by_id, placed_by_text, len(labels))
    if unknown_ids:
        warn(f"The ids of {counted(unknown_ids, 'label')} are no row's, so their texts were used.")
    return labels


class _RowFinder:
    """Finds a folder's rows by an id or a text, also as a spreadsheet may have respelled it."""

    def __init__(self, rows: Rows) -> None:
        self._row_by_id = {plain(row_id): row for row, row_id in enumerate(rows.ids)}
        self._rows_by_number = defaultdict(list)
        for row_id, row in self._row_by_id.items():
            self._rows_by_number[as_number(row_id)].append(row)

        self._texts = [plain(text[:_LONGEST_CELL]) for text in rows.texts]
        self._rows_by_text = defaultdict(list)
        self._texts_by_letters = defaultdict(set)
        for row, text in enumerate(self._texts):
            self._rows_by_text[text].append(row)
            self._texts_by_letters[_letters(text)].add(text)

    def by_id(self, row_id: str) -> int | None:
        """Return the row with an id, or else the only one whose id is the same number."""
        if plain(row_id) in self._row_by_id:
            return self._row_by_id[plain(row_id)]
        alike = self._rows_by_number.get(as_number(row_id), [])
        return alike[0] if len(alike) == 1 else None

    def by_text(self, text: str) -> list[int]:
        """Return all copies of a text. Its case and punctuation may differ, if only one fits."""
        text = plain(text[:_LONGEST_CELL])
        if not text:
            return []
        if text in self._rows_by_text:
            return self._rows_by_text[text]
        letters = _letters(text)
        alike = list(self._texts_by_letters.get(letters, []))
        if letters and len(alike) == 1:
            return self._rows_by_text[alike[0]]
        return []

    def is_text_of(self, row: int, text: str) -> bool:
        """Say whether a text is a row's. A small correction passes, unless it is another row's."""
        given = _letters(text[:_LONGEST_CELL])
        expected = _letters(self._texts[row])
        if given == expected:
            return True
        if self.by_text(text):
            return False
        matcher = SequenceMatcher(
            a=given[:_COMPARED_LETTERS], b=expected[:_COMPARED_LETTERS], autojunk=False
        )
        return matcher.ratio() >= _LEAST_SIMILARITY

    def column_of_texts(self, columns: _CellsByColumn) -> list[str] | None:
        """Return the column with most of the folder's texts, if they are most of its values."""

        def known_texts(cells: list[str]) -> int:
            return sum(1 for cell in set(cells) if self.by_text(cell))

        best = max(columns.values(), key=known_texts, default=[])
        values = set(best) - {""}
        return best if known_texts(best) > len(values) / 2 else None


def _letters(text: str) -> str:
    """Return a text without its case, spaces and punctuation."""
    return re.sub(r"\W+", "", normalized(text))


def _read_grid(source: str, column_names: Sequence[str], options: ReadOptions) -> Grid:
    """Read a sheet, whose header is found by the name of a column of labels if it has that."""
    name = column_names[0] if column_names else CODE_COLUMN
    try:
        return read_table(source, replace(options, text=name))
    except ReadError as error:
        problem = error.problem.replace("The texts could", "The labels could")
        raise restated(error, problem) from None


def _ids_and_texts(
    source: str, sheet: Grid, with_labels: list[int], rows: Rows, finder: _RowFinder
) -> tuple[list[str], list[str]]:
    """Return a sheet's ids and its texts. It may lack one of them, which is then all empty."""
    columns = {
        normalized(name): [line[position] for line in sheet.cells]
        for position, name in enumerate(sheet.header)
        if position not in with_labels
    }
    ids = _first_column(columns, _id_headings(rows))
    texts = _first_column(columns, ["text", rows.header[rows.text_column]])
    if texts is None:
        texts = finder.column_of_texts(columns)
    if ids is None and texts is None:
        raise ValueError(
            f"{source} has neither the column {_id_headings(rows)[0]!r} nor this folder's texts. "
            "If another column names the rows, in both, give it with --id."
        )
    empty = [""] * len(sheet.cells)
    return [row_id.strip() for row_id in ids or empty], texts or empty


def _first_column(columns: _CellsByColumn, names: list[str]) -> list[str] | None:
    for name in names:
        if normalized(name) in columns:
            return columns[normalized(name)]
    return None


def _id_headings(rows: Rows) -> list[str]:
    """Return what a sheet may call the ids. The last is what `write_sheet` calls them."""
    if rows.id_name is None:
        return ["id"]
    id_means_another_column = normalized(rows.id_name) != "id" and rows.has_column("id")
    return [rows.id_name] if id_means_another_column else [rows.id_name, "id"]


def _other_headings(rows: Rows) -> list[str]:
    """Return the names of the columns that a sheet has from us, or from the user's own file."""
    return ["id", "text", *_AFTER_THE_LABELS, "name", "share", "labelled", *rows.header]


def _why_unknown(row_id: str, text: str, rows: Rows) -> str:
    if not row_id:
        return f"No row has the text {excerpt(text)}. Correct it, or take that label out."
    return (
        f"No row has the id {excerpt(row_id)}; this folder's look like {excerpt(rows.ids[0])}. "
        "Correct it or take that label out. If the ids are those of another column of your rows, "
        "name it with --id."
    )


def _announce_matches(by_id: int, by_text: int, labelled_rows: int) -> None:
    ways = []
    if by_id:
        ways.append(f"{by_id:,} by id")
    if by_text:
        ways.append(f"{by_text:,} by text")
    say(
        f"Matched {counted(by_id + by_text, 'label')} to {counted(labelled_rows, 'row')}: "
        f"{' and '.join(ways)}."
    )
