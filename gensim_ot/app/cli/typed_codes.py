"""Codes as people type them: several to a cell, in other spellings, and with slips."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterable

from gensim_ot.app.files.grid import normalized
from gensim_ot.core.messages import warn

Label = tuple[str, ...]  # a row's codes
LabelsByRow = dict[int, Label]
CellsByRow = dict[int, str]  # labels as the user typed them, such as "Delay; Refund"

NO_CODE = "none"  # what the user writes where no code applies
NO_LABEL = "-"  # and to take a row's label away
_SEMICOLON = re.compile("[;；]")
_OTHER_SEPARATORS = ",，/|+\n"  # which a code's own name may have too
# A list as JSON, Python or NumPy writes it, and the items of one.
_ITEM = re.compile(r""""([^"]*)"|'([^']*)'|([\d.]+)""")
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM.pattern})(?:[\s,]+|(?=\])))*\]")
_SLIP_SIMILARITY = 0.8  # difflib's ratio, from which a new code may be a slip for a known one
_MOST_SLIP_USES = 2  # a code that is used more often is meant
_MOST_CODES = 1000  # different ones; a column with more holds something else


def is_none(code: str) -> bool:
    """Say whether a word says that no code applies."""
    return normalized(code) in (NO_CODE, "no code")


def without_none(codes: Iterable[str]) -> list[str]:
    """Return some codes, less the words for none."""
    return [code for code in codes if not is_none(code)]


def codes_in(cell: str) -> Label:
    """Return the codes between a cell's semicolons, or those of a list such as ``["a", "b"]``."""
    if _LIST.fullmatch(cell):
        return _stripped("".join(item) for item in _ITEM.findall(cell)) or (NO_CODE,)
    return _stripped(_SEMICOLON.split(cell))


def split_cells(cells: CellsByRow, whole: Iterable[str]) -> LabelsByRow:
    """Split each cell into its codes, unless it is one of the codes that stay `whole`."""
    whole_keys = set(map(spelling_key, whole))
    labels = {
        row: (cell,) if spelling_key(cell) in whole_keys else codes_in(cell)
        for row, cell in cells.items()
    }
    labels = {row: label for row, label in labels.items() if label}
    for separator in _OTHER_SEPARATORS:
        labels = _split_at(separator, labels, whole_keys)
    for row, label in labels.items():
        if len(label) > 1 and (NO_LABEL in label or any(map(is_none, label))):
            raise ValueError(
                f"The label {cells[row]!r} gives a code, and also says that there is none. "
                "Keep one of the two."
            )
    return labels


def _split_at(separator: str, labels: LabelsByRow, whole_keys: set[str]) -> LabelsByRow:
    """Split codes at a comma or the like, if it ever stands between codes that occur alone too."""
    codes = codes_of(labels)
    all_keys = whole_keys.union(map(spelling_key, codes))
    new_codes = [code for code in codes if spelling_key(code) not in whole_keys]
    parts = {code: _stripped(code.split(separator)) for code in new_codes}
    parts = {code: own for code, own in parts.items() if len(own) > 1}
    if not any(all_keys.issuperset(map(spelling_key, own)) for own in parts.values()):
        return labels
    return {
        row: tuple(part for code in label for part in parts.get(code, [code]))
        for row, label in labels.items()
    }


def _stripped(codes: Iterable[str]) -> Label:
    return tuple(code.strip() for code in codes if code.strip())


def codes_of(labels: LabelsByRow) -> set[str]:
    """Return the codes that some labels have."""
    return {code for label in labels.values() for code in label}


def respelled(labels: LabelsByRow, known: Iterable[str], accepted: Collection[str]) -> LabelsByRow:
    """Spell codes as the `known` ones are spelled, and leave out the labels that have a slip.

    An `accepted` code is never taken for a slip. A label goes as a whole, since the rest of it
    would say that the code which was meant does not apply.
    """
    uses = Counter(code for label in labels.values() for code in label if code != NO_LABEL)
    if len(uses) > _MOST_CODES:
        raise ValueError(f"There are {len(uses):,} different codes. Is that the right column?")

    spellings = {spelling_key(code): code for code in [*accepted, *known]}
    slips = set()
    for code, count in uses.most_common():
        key = spelling_key(code)
        if key in spellings:
            continue
        meant = _near_miss(key, spellings) if count <= _MOST_SLIP_USES else None
        if meant is None:
            spellings[key] = code
            continue
        slips.add(code)
        warn(
            f"{code!r} looks like a slip for {meant!r}, and was left out. Correct it, and give "
            f"the file to gensim-ot label; there, --new-code {code!r} keeps it."
        )
    return {
        row: tuple(sorted({spellings.get(spelling_key(code), code) for code in label}))
        for row, label in labels.items()
        if slips.isdisjoint(label)
    }


def spelling_key(label: str) -> str:
    """Return what "Late flight", "late_flight" and "LATE-FLIGHT" have in common; or 1 and 1.0."""
    label = re.sub(r"^(\d+)\.0+$", r"\1", label)
    return normalized(re.sub(r"(?<=\w)[_-](?=\w)", " ", label))


def _near_miss(key: str, spellings: dict[str, str]) -> str | None:
    """Return the known code that `key` is probably a slip for, if there is one."""
    for similar in difflib.get_close_matches(key, spellings, cutoff=_SLIP_SIMILARITY):
        if _numbers_and_letters(similar) == _numbers_and_letters(key):
            return spellings[similar]
    return None


def _numbers_and_letters(key: str) -> list[str]:
    """Return what tells "tier 1" from "tier 2", and "type a" from "type b"."""
    return re.findall(r"\d+|\b\w\b", key)
