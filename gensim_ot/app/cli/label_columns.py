"""Finds the labels in a sheet's columns: codes that are written out, or a tick for each code.

Either way, a row's label comes out as one cell would have it, such as "Delay; Refund".
"""

from collections.abc import Collection, Sequence

from gensim_ot.analysis.table import CODE_SEPARATOR
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.kept_labels import NO_CODE
from gensim_ot.app.files.columns import find_column, merge_spellings
from gensim_ot.app.files.errors import ReadError, excerpt, listing
from gensim_ot.app.files.grid import Grid, normalized
from gensim_ot.core.messages import counted, warn

CODE_COLUMN = "code"  # is read unless the user names others

_TICKS = {"x", "1", "1.0", "y", "yes", "true", "✓", "✔", "✔️", "✅", "☑", "☒", "✗", "×"}
_CROSSED_OUT = {"0", "0.0", "n", "no", "false", "☐"}  # the code does not apply
_MARKS = _TICKS | _CROSSED_OUT


def label_columns(
    source: str, sheet: Grid, names: Sequence[str], other_names: Collection[str]
) -> list[int]:
    """Return the positions of the columns with labels.

    They are those with the user's `names`. Without any, it is the column "code" or, if that is not
    filled in, the columns of ticks. A column with one of `other_names` is known to hold no ticks.
    """
    if names:
        return list(dict.fromkeys(_position_of(source, sheet, name) for name in names))

    others = {normalized(name) for name in [CODE_COLUMN, *other_names]}
    unknown = [place for place, name in enumerate(sheet.header) if normalized(name) not in others]
    ticks = [place for place in unknown if _holds_ticks(_cells(sheet, place))]
    has_codes = CODE_COLUMN in map(normalized, sheet.header) and any(
        _cells(sheet, _position_of(source, sheet, CODE_COLUMN))
    )
    if ticks and not has_codes:
        return ticks

    codes = _position_of(source, sheet, CODE_COLUMN)
    further = [
        place for place in unknown if normalized(sheet.header[place]).startswith(CODE_COLUMN)
    ]
    unread = [
        sheet.header[place] for place in sorted({*ticks, *further}) if any(_cells(sheet, place))
    ]
    if unread:
        warn(
            f"Only the column {CODE_COLUMN!r} was read, and not {listing(unread)}. To read several "
            "columns, name each with --column."
        )
    return [codes]


def labels_in_columns(source: str, sheet: Grid, columns: list[int], are_named: bool) -> list[str]:
    """Return each row's label, which is empty if the row is not coded yet.

    The column "code" always holds codes, which may well be "yes" and "no". So does any other that
    the user has named by itself.
    """
    by_column = {place: _cells(sheet, place) for place in columns}
    names = [sheet.header[place] for place in columns]
    is_alone = len(columns) == 1 and (are_named or normalized(names[0]) == CODE_COLUMN)
    are_ticks = not is_alone and all(map(_holds_ticks, filter(any, by_column.values())))
    ticks = columns if are_ticks else []
    for place in ticks:
        by_column[place] = _ticked_codes(source, sheet, place)

    labels = []
    for row, cells in enumerate(zip(*by_column.values(), strict=True)):
        label = CODE_SEPARATOR.join(cell for cell in cells if cell)
        is_crossed_out = any(sheet.cells[row][place].strip() for place in ticks)
        labels.append(label or (NO_CODE if is_crossed_out else ""))
    if not any(labels):
        raise ValueError(f"{source} has no label yet. Fill in its column {names[0]!r}.")
    if ticks:
        _announce_ticks([sheet.header[place] for place in ticks], labels.count(""))
    return [label or "" for label in merge_spellings(labels)]


def _position_of(source: str, sheet: Grid, name: str) -> int:
    try:
        return find_column(sheet.header, name, "codes")
    except ReadError as error:
        problem = f"{source}: {error.problem} Name the column of codes with --column."
        raise ValueError(problem) from None


def _cells(sheet: Grid, place: int) -> list[str]:
    return [row[place].strip() for row in sheet.cells]


def _holds_ticks(cells: list[str]) -> bool:
    """Say whether most of a column's filled cells are marks."""
    filled = [normalized(cell) for cell in cells if cell]
    return sum(cell in _MARKS for cell in filled) > len(filled) / 2


def _ticked_codes(source: str, sheet: Grid, place: int) -> list[str]:
    """Return a column's name for each row that has a tick in it, and nothing for the others."""
    code = sheet.header[place].strip().replace(";", ",")
    codes = []
    for cell, where in zip(_cells(sheet, place), sheet.places(), strict=True):
        if cell and normalized(cell) not in _MARKS:
            raise ValueError(
                f"{source}, {where}: The column {code!r} has ticks, and here {excerpt(cell)}. "
                "Write x, or leave it empty. If that column is no code, name those that are with "
                "--column."
            )
        codes.append(code if normalized(cell) in _TICKS else "")
    return codes


def _announce_ticks(names: list[str], num_empty: int) -> None:
    say(f"Read ticks in the columns {listing(names)}.")
    if num_empty:
        warn(
            f"Left out {counted(num_empty, 'row')} without a tick, as not coded yet. If no code "
            f"applies to them, tick a column called {NO_CODE!r}, or write 0."
        )
