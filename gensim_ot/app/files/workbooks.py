"""Reads workbooks, through calamine: xlsx, xlsb, xls and ods."""

from __future__ import annotations

import io
import re
import zipfile
from typing import TYPE_CHECKING

from gensim_ot.app.files.errors import check_limits, parsing
from gensim_ot.app.files.grid import (
    SAMPLE_ROWS,
    Cells,
    Grid,
    cell_text,
    numbers_from_one,
    with_unix_newlines,
)
from gensim_ot.app.files.headers import choose_sheet, split_header
from gensim_ot.app.files.read_options import ReadOptions

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_CellRange = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two opposite corners

# In the XML of an xlsx file's sheet
_FORMULA_CELL = re.compile(
    rb"<c(?P<attributes> [^>]*)><f\b[^>/]*>(?P<formula>[^<]+)</f>"
    rb"(?:<v ?/>|<v>(?P<value>[^<]*)</v>)?</c>"
)
_ERROR_TYPE = re.compile(rb' t="e"(?=[^<>]*><[fv])')  # of a cell such as #N/A
_LAST_CELL = re.compile(rb'(?s).*<c r="[A-Z]+(?P<row>\d+)"[^>/]*>')
_CELL_BEYOND_Z = re.compile(rb'<c r="(?P<column>[A-Z]{2,3})\d+"[^>/]*>')


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    """Read one sheet of a workbook. A hidden sheet is read only if it is named."""
    import python_calamine as calamine

    with parsing("workbook"):
        if data.startswith(b"PK"):  # a zip archive
            data = _with_lost_cells_as_text(data)
        book = calamine.load_workbook(io.BytesIO(data))
        samples = {}
        for sheet in book.sheets_metadata:
            if options.sheet or sheet.visible == calamine.SheetVisibleEnum.Visible:
                samples[sheet.name] = _read_sheet(book, sheet.name, most_rows=SAMPLE_ROWS)
        samples = {title: rows for title, rows in samples.items() if rows}
        rows = _read_sheet(book, choose_sheet(samples, options))
    grid = split_header(rows, numbers_from_one(len(rows)), "row", options)
    if not options.sheet:
        grid.skipped["other_sheets"] = len(samples) - 1
    return grid


def _read_sheet(book: CalamineWorkbook, title: str, most_rows: int | None = None) -> Cells:
    """Return a sheet's cells as text. A merged cell's value goes to each row that it spans."""
    sheet, merged_ranges = _open_sheet(book, title)
    if sheet.end is None:
        return []
    last_row, last_column = sheet.end
    check_limits(rows=last_row + 1, columns=last_column + 1)

    values = sheet.to_python(skip_empty_area=False, nrows=most_rows)
    rows = []
    for row in values:
        rows.append([_workbook_text(value) for value in row])
        row.clear()  # so that a large sheet is not in memory twice
    for (top, left), (bottom, _) in merged_ranges:
        for spanned in rows[top + 1 : bottom + 1]:
            spanned[left : left + 1] = rows[top][left : left + 1]
    # The file stores a repeated text only once, so its own size says little of this.
    check_limits(size=sum(sum(map(len, row)) for row in rows))
    return [[with_unix_newlines(cell) for cell in row] for row in rows]


def _open_sheet(book: CalamineWorkbook, title: str) -> tuple[CalamineSheet, list[_CellRange]]:
    """Return a sheet, and the ranges of its merged cells."""
    import python_calamine as calamine

    if not hasattr(calamine, "MergedCellsNotLoaded"):  # before 0.12, as on Python 3.10
        sheet = book.get_sheet_by_name(title)
    else:
        try:
            sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        except calamine.MergedCellsNotSupported:  # in an .ods file
            return book.get_sheet_by_name(title, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges or []


def _workbook_text(value: object) -> str:
    if type(value) is float and value.is_integer():  # a sheet's numbers are all floats
        return str(int(value))
    return cell_text(value)


def _with_lost_cells_as_text(data: bytes) -> bytes:
    """Return a copy of an xlsx file in which errors, and formulas without a value, are text.

    calamine would leave those cells empty. A text such as "-too slow" is saved as such a formula.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(copy, "w") as new:
        check_limits(size=sum(part.file_size for part in old.infolist()))
        parts = {name: old.read(name) for name in old.namelist()}
        no_values = {None, b"", b"#NAME?"}
        if b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b""):
            no_values.add(b"0")  # what a library writes, since it calculates nothing
        for name, xml in parts.items():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_extent(xml)
                if b"</f>" in xml:
                    xml = _FORMULA_CELL.sub(lambda cell: _formula_as_text(cell, no_values), xml)
                xml = _ERROR_TYPE.sub(b' t="str"', xml)
            new.writestr(name, xml)
    return copy.getvalue()


def _formula_as_text(cell: re.Match[bytes], no_values: set[bytes | None]) -> bytes:
    """Return a formula's cell as what the user typed, unless the file has its value."""
    if cell["value"] not in no_values or b't="str"' in cell["attributes"]:
        return cell[0]
    typed = cell["formula"]
    if not typed.startswith((b"-", b"+")):
        typed = b"=" + typed
    without_type = re.sub(rb' t="\w+"', b"", cell["attributes"])
    return b'<c%b t="str"><v>%b</v></c>' % (without_type, typed)


def _check_extent(xml: bytes) -> None:
    """Refuse a sheet with a far-flung cell, before calamine allocates its whole rectangle."""
    last_cell = _LAST_CELL.match(xml)
    columns = {cell["column"] for cell in _CELL_BEYOND_Z.finditer(xml)}
    check_limits(
        rows=int(last_cell["row"]) if last_cell else 0,
        columns=max(map(_column_number, columns), default=0),
    )


def _column_number(letters: bytes) -> int:
    """Return 1 for column A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
