"""Reads a sheet that has a column of ticks for each code."""

from collections.abc import Collection

from gensim_ot.analysis.table import CODE_SEPARATOR
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.typed_codes import NO_CODE, is_none, spelling_key
from gensim_ot.app.files.errors import excerpt, listing
from gensim_ot.app.files.grid import Grid, normalized
from gensim_ot.core.messages import counted, warn

# As spreadsheets write their checkboxes, and as people type, in the commonest languages.
_TICKS = {
    *("x", "1", "1.0", "✓", "✔", "✔️", "✅", "☑", "☒", "✗", "×"),
    *("true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"),
    *("y", "yes", "ja", "oui", "sí", "sì", "si", "sim"),
}
_CROSSED_OUT = {  # the code does not apply
    *("0", "0.0", "☐"),
    *("false", "falsch", "faux", "falso", "onwaar"),
    *("n", "no", "nein", "nee", "non", "não"),
}
_MARKS = _TICKS | _CROSSED_OUT
_SUSPICIOUS_RUN = 15  # last rows, all crossed out, which may be checkboxes that nobody touched


def is_tick(cell: str) -> bool:
    """Say whether a cell says yes."""
    return normalized(cell) in _TICKS


def holds_ticks(cells: list[str]) -> bool:
    """Say whether most of a column's filled cells are marks."""
    filled = [normalized(cell) for cell in cells if cell.strip()]
    return sum(cell in _MARKS for cell in filled) > len(filled) / 2


def check_found_ticks(source: str, sheet: Grid, columns: list[int], codes: Collection[str]) -> None:
    """Refuse a column that the user did not name, and that may be a note such as "done".

    `codes` are those that are known already.
    """
    known = set(map(spelling_key, codes))
    for place in columns:
        name = sheet.header[place]
        if is_none(name) or spelling_key(name) in known:
            continue
        is_always_ticked = all(map(is_tick, sheet.column(place)))
        if known or (is_always_ticked and len(sheet.cells) > 1):
            raise ValueError(
                f"{source}: The column {name!r} has ticks, and may be no code. If it is one, pass "
                f"--new-code {name!r}. If not, delete it."
            )


def ticked_labels(source: str, sheet: Grid, columns: list[int]) -> list[str]:
    """Return each row's label, which is empty if the row is not coded yet.

    A checkbox is crossed out until it is ticked. So a row without a tick has no code only if
    there is no column "none" to say so.
    """
    names = [sheet.header[place] for place in columns]
    by_row = zip(*(_ticked_codes(source, sheet, place) for place in columns), strict=True)
    labels = [CODE_SEPARATOR.join(filter(None, codes)) for codes in by_row]
    if not any(map(is_none, sheet.header)):
        for row, cells in enumerate(sheet.cells):
            if not labels[row] and any(cells[place].strip() for place in columns):
                labels[row] = NO_CODE
        if labels[-_SUSPICIOUS_RUN:] == [NO_CODE] * _SUSPICIOUS_RUN:
            raise ValueError(
                f"{source}: Its last rows have no tick. If they are not coded yet, delete them. If "
                f"no code applies, tick a column called {NO_CODE!r} in all such rows."
            )

    say(f"Read ticks in the columns {listing(names)}.")
    if "" in labels:
        warn(
            f"Left out {counted(labels.count(''), 'row')} without a tick, as not coded yet. If no "
            f"code applies to them, tick a column called {NO_CODE!r}."
        )
    return labels


def _ticked_codes(source: str, sheet: Grid, place: int) -> list[str]:
    """Return a column's name for each row that has a tick in it, and nothing for the others."""
    code = sheet.header[place].strip().replace(";", ",")
    codes = []
    for cell, where in zip(sheet.column(place), sheet.places(), strict=True):
        if cell.strip() and normalized(cell) not in _MARKS:
            raise ValueError(
                f"{source}, {where}: The column {code!r} has ticks, and here {excerpt(cell)}. "
                "Write x, or leave it empty. Delete any row of totals, or column that is no code."
            )
        codes.append(code if is_tick(cell) else "")
    return codes
