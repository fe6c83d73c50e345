"""What a row is known by, and which rows of a later file the folder has already."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from typing import Literal, NamedTuple

from scipy.special import bdtrc

from gensim_ot.app.cli.console import say
from gensim_ot.app.files.errors import excerpt
from gensim_ot.app.files.grid import DOCUMENT_COLUMNS, Cells, normalized
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.core.messages import counted, warn

# Who chose the column of ids: this command's --id, an earlier command's, or nobody.
IdOrigin = Literal["flag", "record", "default"]
# The value of --repeats: whether a row with the text and date of an earlier one is that row.
Repeats = Literal["same", "new"] | None

_NO_IDS = "none"  # the value of --id for rows that are known by their place
_FEWEST_SUSPICIOUS = 10  # rows; fewer may well have been corrected, or be alike by chance
_BY_CHANCE = 0.01  # the p-value above which equal texts are taken to be other people's
_WORDS_PER_CHANGE = 10  # an edited text has at most one other word in so many


class RowMatches(NamedTuple):
    """Which of the folder's rows each row of a later file is."""

    earlier_rows: list[int | None]  # for each later row; None if it is new
    basis: str  # how that is known, such as "text and date"


class _Content(NamedTuple):
    """What a row without an id is known by."""

    text: str
    date: datetime | None


_RowsByContent = dict[_Content, list[int]]


def with_ids(rows: Rows, name: str | None) -> Rows:
    """Know rows by the named column, or else by one called id, unless its values repeat."""
    identified = replace(rows, id_column=_find_id_column(rows, name))
    if _repeated_id(identified) is None:
        return identified
    return replace(rows, id_column=None)


def with_checked_ids(rows: Rows, name: str | None) -> Rows:
    """Do as `with_ids` does, but tell the user of values that repeat. Refuse a named column's."""
    identified = replace(rows, id_column=_find_id_column(rows, name))
    repeated = _repeated_id(identified)
    if repeated is None:
        return identified
    problem = f"Several rows have {excerpt(repeated)} in the column {identified.id_name!r}"
    if name:
        raise ValueError(f"{problem}. Give --id a column that tells all rows apart, or --id none.")
    say(f"{problem}, so rows are known by their place in the file.")
    return replace(rows, id_column=None)


def _find_id_column(rows: Rows, name: str | None) -> int | None:
    if name == _NO_IDS:
        return None
    if name:
        return rows.position_of(name, flag="id")
    if rows.header == DOCUMENT_COLUMNS:
        return DOCUMENT_COLUMNS.index("file")
    called_id = [column for column, title in enumerate(rows.header) if normalized(title) == "id"]
    return called_id[0] if len(called_id) == 1 else None


def _repeated_id(rows: Rows) -> str | None:
    if rows.id_column is None:
        return None
    return next((row_id for row_id, count in Counter(rows.ids).items() if count > 1), None)


def as_number(row_id: str) -> str:
    """Spell 007 and 7.0 as 7, as a spreadsheet does."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", row_id)


def plain(text: str) -> str:
    """Return a text without what saving it again may change: its spacing and its apostrophe."""
    return " ".join(text.split()).removeprefix("'")


def match_rows(earlier: Rows, later: Rows, id_origin: IdOrigin, repeats: Repeats) -> RowMatches:
    """Match rows by their ids where both have one, and otherwise by their text and any date."""
    matches: list[int | None] = [None] * len(later)
    bases = []
    if earlier.id_column is not None and later.id_column is not None:
        matches = _match_by_id(earlier, later)
        _refuse_reused_ids(earlier, later, matches, id_origin)
        bases.append(f"the column {later.id_name!r}")

    # A later row without an id can be any earlier row that is left.
    without_id = [row for row in _unmatched_later(matches) if not later.user_ids[row]]
    candidates = _unmatched_earlier(earlier, matches)
    for row, match in _match_by_content(earlier, candidates, later, without_id, repeats).items():
        matches[row] = match

    # One with an id can still be an earlier row that has none.
    with_id = [row for row in _unmatched_later(matches) if later.user_ids[row]]
    candidates = [row for row in _unmatched_earlier(earlier, matches) if not earlier.user_ids[row]]
    gained_an_id = _match_by_content(earlier, candidates, later, with_id, repeats)
    for row, match in gained_an_id.items():
        matches[row] = match

    if without_id or gained_an_id:
        bases.append("text" if earlier.dates is None else "text and date")
    if repeats != "new":
        _warn_of_known_texts(earlier, later, matches)
    return RowMatches(matches, basis=", or else by ".join(bases))


def _unmatched_later(matches: list[int | None]) -> list[int]:
    return [row for row, match in enumerate(matches) if match is None]


def _unmatched_earlier(earlier: Rows, matches: list[int | None]) -> list[int]:
    taken = set(matches)
    return [row for row in range(len(earlier)) if row not in taken]


def _match_by_id(earlier: Rows, later: Rows) -> list[int | None]:
    """Return the earlier row with each later row's id. 7 is 007 only if the text is the same."""
    row_by_id = {user_id: row for row, user_id in enumerate(earlier.user_ids) if user_id}
    later_ids = set(later.user_ids)
    row_by_number_and_text = {
        (as_number(user_id), plain(earlier.texts[row])): row
        for user_id, row in row_by_id.items()
        if user_id not in later_ids
    }
    matches: list[int | None] = []
    for user_id, text in zip(later.user_ids, later.texts, strict=True):
        if user_id in row_by_id:
            matches.append(row_by_id[user_id])
        else:
            matches.append(row_by_number_and_text.pop((as_number(user_id), plain(text)), None))
    return matches


def _refuse_reused_ids(
    earlier: Rows, later: Rows, matches: list[int | None], id_origin: IdOrigin
) -> None:
    """Refuse a column that counts from 1 in every file, unless this command's --id names it."""
    if id_origin == "flag":
        return
    pairs = [(row, match) for row, match in enumerate(matches) if match is not None]
    unlike = [row for row, match in pairs if not _is_edit(earlier.texts[match], later.texts[row])]
    fewest = _FEWEST_SUSPICIOUS if id_origin == "record" else 1
    if len(unlike) >= fewest and len(unlike) > len(pairs) / 2:
        raise ValueError(
            f"{counted(len(unlike), 'row')} of this file, such as {later.citations[unlike[0]]}, "
            "would replace a row that has the same id and quite another text. If that is right, "
            f"pass --id {later.id_name}. If each file numbers its own rows, pass --id none."
        )


def _is_edit(before: str, after: str) -> bool:
    """Say whether the longer of two texts has nearly all of the shorter."""
    shorter, longer = sorted([plain(before), plain(after)], key=len)
    words = set(shorter.split())
    missing = words - set(longer.split())
    return shorter in longer or len(missing) <= len(words) // _WORDS_PER_CHANGE


def _match_by_content(
    earlier: Rows, earlier_rows: list[int], later: Rows, later_rows: list[int], repeats: Repeats
) -> dict[int, int]:
    """Return, for each of `later_rows` that is one of `earlier_rows`, which one it is."""
    if repeats == "new":
        return {}
    old = _rows_by_content(earlier, earlier_rows)
    new = _rows_by_content(later, later_rows)
    shared = [content for content in new if content in old]

    # A file that repeats every earlier row is a later export of the same table.
    repeats_all = all(len(new.get(content, [])) >= len(rows) for content, rows in old.items())
    if not repeats_all:
        shared = [content for content in shared if content.text]  # an empty one could be any row
        if shared and repeats is None:
            if earlier.dates is None and _could_be_chance(old, shared, len(later_rows)):
                alike = counted(sum(len(new[content]) for content in shared), "row")
                say(
                    f"The text of {alike} is in the folder too. So few could be by other people, "
                    "so they count as new. If they are the same rows, undo this and pass "
                    "--repeats same."
                )
                return {}
            _refuse_unequal_copies(old, new, shared)
    if not shared:
        return {}

    cells = earlier.followed_by(later).cells  # in the same columns
    earlier_cells = cells[: len(earlier)]
    later_cells = cells[len(earlier) :]
    matches: dict[int, int] = {}
    for content in shared:
        matches |= _pair_copies(old[content], new[content], earlier_cells, later_cells)
    return matches


def _rows_by_content(rows: Rows, chosen: list[int]) -> _RowsByContent:
    dates = [None] * len(rows) if rows.dates is None else rows.dates.tolist()
    by_content = defaultdict(list)
    for row in chosen:
        by_content[_Content(plain(rows.texts[row]), dates[row])].append(row)
    return dict(by_content)


def _could_be_chance(old: _RowsByContent, shared: list[_Content], new_count: int) -> bool:
    """Say whether `new_count` texts by other people could repeat as many of the folder's.

    How often a text that the folder has once comes again is told by how many it has twice (Good,
    1953). One such pair is imagined, so that the rate is never 0.
    """
    pairs = sum(len(rows) == 2 for rows in old.values()) + 1
    old_count = sum(len(rows) for rows in old.values())
    rate = min(2 * pairs / old_count, 1)
    repeated = sum(len(old[content]) == 1 for content in shared)
    if repeated == 0:
        return True
    p_value = bdtrc(repeated - 1, new_count, rate)  # the binomial tail: so many, or more
    return bool(p_value > _BY_CHANCE)


def _refuse_unequal_copies(
    old: _RowsByContent, new: _RowsByContent, shared: list[_Content]
) -> None:
    for content in shared:
        if len(old[content]) != len(new[content]):
            raise ValueError(
                "This file overlaps with the folder's rows, and several rows have the text "
                f"{excerpt(content.text)}, so it is not certain which are the same. Name a column "
                "of ids with --id, or pass --repeats same or --repeats new."
            )


def _pair_copies(
    earlier_rows: list[int], later_rows: list[int], earlier_cells: Cells, later_cells: Cells
) -> dict[int, int]:
    """Pair the copies of one text: first those that are alike in every cell, and then in order."""
    waiting_by_cells = defaultdict(list)
    for row in reversed(earlier_rows):  # so that `pop` gives the first
        waiting_by_cells[tuple(earlier_cells[row])].append(row)
    pairs = {}
    for row in later_rows:
        alike = waiting_by_cells[tuple(later_cells[row])]
        if alike:
            pairs[row] = alike.pop()

    unpaired_earlier = sorted(set(earlier_rows) - set(pairs.values()))
    unpaired_later = [row for row in later_rows if row not in pairs]
    return pairs | dict(zip(unpaired_later, unpaired_earlier, strict=False))


def _warn_of_known_texts(earlier: Rows, later: Rows, matches: list[int | None]) -> None:
    """Notice an export whose ids or dates are spelled anew, which would double the folder."""
    copies = Counter(plain(earlier.texts[row]) for row in _unmatched_earlier(earlier, matches))
    new_rows = _unmatched_later(matches)
    known = sum(copies[plain(later.texts[row])] == 1 for row in new_rows)
    if known >= _FEWEST_SUSPICIOUS and known > len(new_rows) / 2:
        warn(
            f"{known:,} of the {len(new_rows):,} new rows have the text of an earlier row, with "
            "another id or date. If they are the same rows, undo this, and check how the file "
            "spells those."
        )
