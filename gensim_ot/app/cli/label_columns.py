"""Finds the labels in a sheet's columns: codes that are written out, or a tick for each code.

Either way, a row's label comes out as one cell would have it, such as "Delay; Refund".
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from gensim_ot.analysis.table import CODE_SEPARATOR
from gensim_ot.app.cli.label_ticks import check_found_ticks, holds_ticks, is_tick, ticked_labels
from gensim_ot.app.cli.typed_codes import NO_CODE, spelling_key
from gensim_ot.app.files.columns import find_column, merge_spellings
from gensim_ot.app.files.errors import ReadError, listing
from gensim_ot.app.files.grid import Grid, normalized
from gensim_ot.core.messages import warn

CODE_COLUMN = "code"  # is read unless the user names others
_NUMBER_OVER_ONE = re.compile(r"\s*([2-9]|\d\d+)(\.0)?\s*")
_MOST_TOTALS = 2  # rows, which may have any number under the ticks


class SheetLabels(NamedTuple):
    """What a sheet says of its rows."""

    labels: list[str]  # which are empty for the rows that are not coded yet
    columns: list[int]  # that they were read from


def read_labels(
    source: str,
    sheet: Grid,
    names: Sequence[str],
    other_names: Collection[str],
    codes: Collection[str],
) -> SheetLabels:
    """Read the columns with the user's `names`.

    Without any, read the column "code" or, if that is not filled in, the columns of ticks. A column
    with one of `other_names` holds no ticks, unless it is named after one of the known `codes`.
    """
    if names:
        columns = list(dict.fromkeys(_position_of(source, sheet, name) for name in names))
        are_ticks = _are_named_ticks([sheet.column(place) for place in columns])
    else:
        others = set(map(spelling_key, other_names)) - set(map(spelling_key, codes))
        columns, are_ticks = _found_columns(source, sheet, others)
        if are_ticks:
            check_found_ticks(source, sheet, columns, codes)

    read = ticked_labels if are_ticks else _written_labels
    labels = read(source, sheet, columns)
    if not any(labels):
        name = sheet.header[columns[0]]
        raise ValueError(f"{source} has no label yet. Fill in its column {name!r}.")
    return SheetLabels([label or "" for label in merge_spellings(labels)], columns)


def without_predictions(
    source: str, sheet: Grid, found: SheetLabels, own_columns: Collection[str]
) -> SheetLabels:
    """Of a table such as documents.csv, keep the rows whose codes the user gave.

    `own_columns` are those of the user's own file, which hold no prediction.
    """
    added = [place for place, name in enumerate(sheet.header) if name not in own_columns]
    flags = [place for place in added if re.fullmatch(r"labelled(_\d+)?", sheet.header[place])]
    if not flags or not set(found.columns) <= set(added):
        return found
    name = sheet.header[flags[0]]
    warn(
        f"{source} has the program's own codes, so only its rows with {name} TRUE were read. "
        "Set that in the rows that you corrected."
    )
    pairs = zip(found.labels, sheet.column(flags[0]), strict=True)
    labels = [label if is_tick(flag) else "" for label, flag in pairs]
    return found._replace(labels=labels)


def _found_columns(source: str, sheet: Grid, other_keys: Collection[str]) -> tuple[list[int], bool]:
    """Return the columns to read if the user has named none, and whether they hold ticks."""
    keys = list(map(spelling_key, sheet.header))
    unknown = [place for place, key in enumerate(keys) if key not in {CODE_COLUMN, *other_keys}]
    filled = [place for place in unknown if _is_filled(sheet, place)]
    ticks = [place for place in filled if holds_ticks(sheet.column(place))]
    has_codes = CODE_COLUMN in keys and _is_filled(sheet, keys.index(CODE_COLUMN))
    if ticks and not has_codes:
        return ticks, True

    codes = _position_of(source, sheet, CODE_COLUMN)
    unread = [place for place in filled if place in ticks or keys[place].startswith(CODE_COLUMN)]
    if unread:
        names = listing(sheet.header[place] for place in unread)
        warn(
            f"Only the column {CODE_COLUMN!r} was read, and not {names}. To read several columns, "
            "name each with --column."
        )
    return [codes], False


def _are_named_ticks(columns: list[list[str]]) -> bool:
    """Tell columns of ticks from those of a first and a second code, which may be numbers.

    One column by itself holds codes, which may well be "yes" and "no".
    """
    filled = [cells for cells in columns if any(map(str.strip, cells))]
    rows = zip(*filled, strict=True)
    num_numbered = sum(any(map(_NUMBER_OVER_ONE.fullmatch, row)) for row in rows)
    return len(columns) > 1 and num_numbered <= _MOST_TOTALS and all(map(holds_ticks, filled))


def _written_labels(source: str, sheet: Grid, columns: list[int]) -> list[str]:
    """Join the codes of some columns. Among several, a zero only fills a column up."""
    rows = [[cells[place].strip() for place in columns] for cells in sheet.cells]
    if len(columns) == 1:
        return [cell for (cell,) in rows]

    mentions = [[cell for cell in row if spelling_key(cell) not in ("", "0")] for row in rows]
    values = {normalized(cell) for row in mentions for cell in row}
    if len(values) <= 2 and any(len(set(row)) < len(row) for row in mentions):
        raise ValueError(
            f"{source}: These columns seem to have ticks, written as {listing(sorted(values))}. "
            "Write x for a tick, and nothing for none."
        )
    return [
        CODE_SEPARATOR.join(codes) or (NO_CODE if any(row) else "")
        for codes, row in zip(mentions, rows, strict=True)
    ]


def _position_of(source: str, sheet: Grid, name: str) -> int:
    try:
        return find_column(sheet.header, name, "codes")
    except ReadError as error:
        problem = f"{source}: {error.problem} Name the column of codes with --column."
        raise ValueError(problem) from None


def _is_filled(sheet: Grid, place: int) -> bool:
    return any(cell.strip() for cell in sheet.column(place))
