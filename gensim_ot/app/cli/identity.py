"""What a row is known by, and which rows of a later file the folder has already."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from scipy.special import bdtrc

from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.rows import DOCUMENT_COLUMNS, Rows
from gensim_ot.app.files.errors import excerpt
from gensim_ot.app.files.grid import normalized
from gensim_ot.core.messages import counted, warn

NO_IDS = "none"
_FEWEST_REUSED = 10  # rows; fewer may well have been corrected, or be alike by chance
_BY_CHANCE = 0.01  # the p-value above which equal texts are taken to be other people's


class Matches(NamedTuple):
    """For each row of a file, the folder's row that it is, or ``None``; and how that is known."""

    rows: list[int | None]
    basis: str


def with_ids(rows: Rows, name: str | None) -> Rows:
    """Know rows by the named column, or by one called id, unless its values repeat."""
    column = _id_column(rows, name)
    if column is not None and _repeated_id(rows, column) is not None:
        column = None
    return replace(rows, id_column=column)


def with_checked_ids(rows: Rows, name: str | None) -> Rows:
    """Do as `with_ids` does, but refuse a named column whose values repeat."""
    column = _id_column(rows, name)
    repeated = None if column is None else _repeated_id(rows, column)
    if column is None or repeated is None:
        return replace(rows, id_column=column)
    problem = f"Several rows have {excerpt(repeated)} in the column {rows.header[column]!r}"
    if name:
        raise ValueError(f"{problem}. Give --id a column that tells all rows apart, or --id none.")
    say(f"{problem}, so rows are known by their place in the file.")
    return replace(rows, id_column=None)


def as_number(row_id: str) -> str:
    """Spell 007 and 7.0 as 7, since a spreadsheet does."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", row_id)


def plain(text: str) -> str:
    """Return a text without what saving it again may change: its spacing and its apostrophe."""
    return " ".join(text.split()).removeprefix("'")


def match_rows(earlier: Rows, later: Rows, id_origin: str, repeats: str | None) -> Matches:
    """Match by ids where both rows have one, and otherwise by their text and any date.

    `id_origin` says who chose the column of ids: "flag" in this command, "record" or "default".
    """
    found: list[int | None] = [None] * len(later.cells)
    bases = []
    if earlier.id_column is not None and later.id_column is not None:
        found = _by_id(earlier, later)
        if id_origin != "flag":
            fewest = _FEWEST_REUSED if id_origin == "record" else 1
            _refuse_reused_ids(earlier, later, found, fewest)
        bases.append(f"the column {later.header[later.id_column]!r}")

    # A row with an id can still be one that the folder has without.
    for has_id in False, True:
        taken = set(found)
        earlier_rows = [row for row in range(len(earlier.cells)) if row not in taken]
        if has_id:
            earlier_rows = [row for row in earlier_rows if not earlier.user_ids[row]]
        later_rows = [row for row, match in enumerate(found) if match is None]
        later_rows = [row for row in later_rows if bool(later.user_ids[row]) == has_id]
        by_text = _by_text(earlier, later, earlier_rows, later_rows, repeats)
        for row, match in by_text.items():
            found[row] = match
        if by_text or (later_rows and not has_id):
            bases.append("text" if earlier.dates is None else "text and date")
    if repeats != "new":
        _warn_of_known_texts(earlier, later, found)
    return Matches(found, ", or else by ".join(dict.fromkeys(bases)))


def _warn_of_known_texts(earlier: Rows, later: Rows, found: list[int | None]) -> None:
    """Notice an export whose ids or dates are spelled anew, which would double the folder."""
    taken = set(found)
    copies = Counter(plain(text) for row, text in enumerate(earlier.texts) if row not in taken)
    new = [text for text, match in zip(later.texts, found, strict=True) if match is None]
    known = sum(copies[plain(text)] == 1 for text in new)
    if known >= _FEWEST_REUSED and 2 * known > len(new):
        warn(
            f"{known:,} of the {len(new):,} new rows have the text of an earlier row, with another "
            "id or date. If they are the same rows, undo this, and check how the file spells those."
        )


def _id_column(rows: Rows, name: str | None) -> int | None:
    if name == NO_IDS:
        return None
    if name:
        return rows.find(name, "id")
    if rows.header == DOCUMENT_COLUMNS:
        return 0
    named_id = [column for column, own in enumerate(rows.header) if normalized(own) == "id"]
    return named_id[0] if len(named_id) == 1 else None


def _repeated_id(rows: Rows, column: int) -> str | None:
    uses = Counter(replace(rows, id_column=column).ids)
    return next((row_id for row_id, count in uses.items() if count > 1), None)


def _by_id(earlier: Rows, later: Rows) -> list[int | None]:
    """Take 7 for 007 only if the text is the same too."""
    exact = {own: row for row, own in enumerate(earlier.user_ids) if own}
    later_ids, earlier_texts = set(later.user_ids), earlier.texts
    respelled = {
        (as_number(own), plain(earlier_texts[row])): row
        for own, row in exact.items()
        if own not in later_ids
    }
    return [
        exact[own] if own in exact else respelled.pop((as_number(own), plain(text)), None)
        for own, text in zip(later.user_ids, later.texts, strict=True)
    ]


def _refuse_reused_ids(earlier: Rows, later: Rows, found: list[int | None], fewest: int) -> None:
    """Refuse a column that counts from 1 in every file."""
    earlier_texts, later_texts = earlier.texts, later.texts
    pairs = [(row, match) for row, match in enumerate(found) if match is not None]
    unlike = [row for row, match in pairs if not _is_edit(earlier_texts[match], later_texts[row])]
    if len(unlike) >= fewest and 2 * len(unlike) > len(pairs):
        assert later.id_column is not None
        name = later.header[later.id_column]
        raise ValueError(
            f"{counted(len(unlike), 'row')} of this file, such as {later.citations[unlike[0]]}, "
            "would replace a row that has the same id and quite another text. If that is right, "
            f"pass --id {name}. If each file numbers its own rows, pass --id none."
        )


def _is_edit(before: str, after: str) -> bool:
    """Say whether the one text has nearly all of the other."""
    shorter, longer = sorted((plain(before), plain(after)), key=len)
    words, others = set(shorter.split()), set(longer.split())
    return shorter in longer or len(words - others) <= len(words) // 10


def _by_text(
    earlier: Rows, later: Rows, earlier_rows: list[int], later_rows: list[int], repeats: str | None
) -> dict[int, int]:
    """Return the folder's row for each of some of the file's that it has."""
    if repeats == "new":
        return {}
    old, new = _by_key(earlier, earlier_rows), _by_key(later, later_rows)
    shared = [key for key in new if key in old]
    has_all = all(len(new.get(key, ())) >= len(rows) for key, rows in old.items())
    if not has_all:  # nothing says which row an empty text is
        shared = [key for key in shared if key[0]]
    if shared and not has_all and repeats is None:
        if earlier.dates is None and _could_be_chance(old, shared, len(later_rows)):
            alike = counted(sum(len(new[key]) for key in shared), "row")
            say(
                f"The text of {alike} is in the folder too. So few could be by other people, so "
                "they count as new. If they are the same rows, undo this and pass --repeats same."
            )
            return {}
        if unsure := [key for key in shared if len(old[key]) != len(new[key])]:
            raise ValueError(
                f"This file overlaps with the folder's rows, and several rows have the text "
                f"{excerpt(unsure[0][0])}, so it is not certain which are the same. Name a column "
                "of ids with --id, or pass --repeats same or --repeats new."
            )
    cells = earlier.followed_by(later).cells
    earlier_cells, later_cells = cells[: len(earlier.cells)], cells[len(earlier.cells) :]
    found: dict[int, int] = {}
    for key in shared:
        found |= _paired(old[key], new[key], earlier_cells, later_cells)
    return found


def _by_key(rows: Rows, chosen: list[int]) -> dict[tuple[str, Hashable], list[int]]:
    texts = rows.texts
    dates = [None] * len(texts) if rows.dates is None else rows.dates.tolist()
    found = defaultdict(list)
    for row in chosen:
        found[plain(texts[row]), dates[row]].append(row)
    return dict(found)


def _could_be_chance(
    old: dict[tuple[str, Hashable], list[int]], shared: list[tuple[str, Hashable]], size: int
) -> bool:
    """Say whether `size` texts by other people could repeat as many of the folder's.

    How often a text that the folder has once comes again is told by how many it has twice (Good,
    1953). One such pair is imagined.
    """
    copies = Counter(map(len, old.values()))
    rate = min(2 * (copies[2] + 1) / sum(map(len, old.values())), 1)
    repeated = sum(len(old[key]) == 1 for key in shared)
    return repeated == 0 or bool(bdtrc(repeated - 1, size, rate) > _BY_CHANCE)


def _paired(
    old: list[int], new: list[int], old_cells: Sequence[list[str]], new_cells: Sequence[list[str]]
) -> dict[int, int]:
    """Pair the copies of one text: first those that are alike in every cell, and then in order."""
    by_cells = defaultdict(list)
    for row in reversed(old):
        by_cells[tuple(old_cells[row])].append(row)
    pairs = {}
    for row in new:
        if alike := by_cells[tuple(new_cells[row])]:
            pairs[row] = alike.pop()
    free = sorted(set(old) - set(pairs.values()))
    unpaired = [row for row in new if row not in pairs]
    return pairs | dict(zip(unpaired, free, strict=False))
