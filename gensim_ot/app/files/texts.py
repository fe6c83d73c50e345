"""Picks the texts, dates and groups out of a table."""

import contextlib
import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gensim_ot.app.files.dates import parse_dates
from gensim_ot.app.files.errors import ReadError, excerpt, listing
from gensim_ot.app.files.grid import TEXT_NAMES, Table, is_filled, normalized

# Runs of letters between spaces; in scripts that have no spaces, every two characters.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_]\S*")
_OBVIOUS_RATIO = 3


@dataclass(frozen=True, eq=False, repr=False)
class Texts:
    """A file's texts, each with its row, date and group.

    Attributes
    ----------
    table : pandas.DataFrame
        The file's rows and columns, in order. Each cell is a string, as it was typed.
    texts : list of str
        A text for each row of `table`; ``""`` where the row has none.
    dates : numpy.ndarray of datetime64[s], or None
        A date for each row; NaT where the row has no date or no text.
    groups : list of str and None, or None
        A group for each row; None where the row has none.
    lines : list of int
        Where each row starts in the file, counted from 1.
    sources : list of str
        What each row is cited as: its file in a folder, or such as ``"row 17"`` or ``"page 3"``.
    columns : dict
        The file's own names for ``"text"``, ``"date"`` and ``"group"``, or None.
    counts : dict
        Rows kept with ``"no_text"``, and texts with ``"no_date"`` or ``"no_group"``; and what was
        left out: ``"blank_rows"``, ``"title_rows"``, ``"other_files"`` and any other kind.
    """

    table: pd.DataFrame
    texts: list[str]
    dates: NDArray[np.datetime64] | None
    groups: list[str | None] | None
    lines: list[int]
    sources: list[str]
    columns: dict[str, str | None]
    counts: dict[str, int]

    def __repr__(self) -> str:
        facts = (f"{key}={value!r}" for key, value in (self.columns | self.counts).items() if value)
        return f"<Texts: {len(self.texts):,} rows, {', '.join(facts)}>"


def pick_texts(
    table: Table, names: dict[str, str | None], expected: str | None, date_format: str | None
) -> Texts:
    """Return the columns that `names` gives for "text", "date" and "group", parsed."""
    filled = list(map(is_filled, table.rows))
    table.rows, table.lines = [*compress(table.rows, filled)], [*compress(table.lines, filled)]
    if not table.rows:
        cure = " A scan needs OCR first." if table.unit == "page" else ""
        raise ReadError(f"It has no rows of data.{cure}")
    titles = table.names
    at = {role: find_column(titles, name, role) for role, name in names.items() if name is not None}
    if "text" not in at and expected is not None:
        with contextlib.suppress(ReadError):
            at["text"] = find_column(titles, expected, "text")
    if "text" not in at:
        at["text"] = _find_texts(table, at.values())
        if expected is not None and len(titles) > 1:
            found = excerpt(titles[at["text"]])
            table.notes.append(f"No column is named {excerpt(expected)}, so {found} is read.")
    cells = {role: [row[position] for row in table.rows] for role, position in at.items()}
    texts = [unicodedata.normalize("NFC", cell).strip() for cell in cells["text"]]
    if not any(texts):
        raise ReadError(f"Its column {excerpt(titles[at['text']])} is empty. Name another.", "text")

    dates = groups = None
    counts = {"no_text": texts.count(""), "no_date": 0, "no_group": 0}
    if "date" in at:
        # A row of totals has no text, and anything at all under the dates.
        column = [text and cell for text, cell in zip(texts, cells["date"], strict=True)]
        dates = parse_dates(column, date_format, table)
        counts["no_date"] = int(np.isnat(dates).sum()) - counts["no_text"]
    if "group" in at:
        groups = merge_spellings(cells["group"])
        counts["no_group"] = [*compress(groups, texts)].count(None)

    skipped = table.skipped + Counter(blank_rows=filled.count(False))
    kinds = [f"{n:,} {kind[:-1].replace('_', ' ')}{'s' * (n > 1)}" for kind, n in skipped.items()]
    table.notes += [f"Skipped {', '.join(kinds)}."] if kinds else []
    return Texts(
        pd.DataFrame(table.rows, columns=titles, dtype=object),
        texts,
        dates,
        groups,
        list(table.lines),
        table.sources(),
        {role: titles[at[role]] if role in at else None for role in names},
        counts | {"blank_rows": 0, "title_rows": 0, "other_files": 0} | skipped,
    )


def find_column(names: list[str], name: str, option: str) -> int:
    """Return the position of the column that the user means."""
    keys, key = list(map(normalized, names)), normalized(name)
    matches = (
        [i for i, each in enumerate(names) if each == name]
        or [i for i, each in enumerate(keys) if each == key]
        or [i for i in range(len(names)) if f"column {i + 1}" == key]
    )
    if len(matches) == 1:
        return matches[0]
    if matches:
        problem = f"{len(matches)} columns are named {excerpt(name)}."
        raise ReadError(problem, option, *(f"column {i + 1}" for i in matches[:3]))
    nested = [each for each in keys if key in each.split(".")]
    near = nested or difflib.get_close_matches(key, keys, n=1)
    nearest = [i for i, each in enumerate(keys) if each in near]
    problem = f"No column is named {excerpt(name)}, for the {option}. It has {listing(names)}."
    raise ReadError(problem, option, *(_unique_name(names, i) for i in nearest[:2]))


def _unique_name(names: list[str], position: int) -> str:
    """Return what `find_column` takes for this column and no other."""
    name = names[position]
    return name if names.count(name) == 1 else f"column {position + 1}"


def _find_texts(table: Table, taken: Collection[int]) -> int:
    """Return the position of the one obvious column of texts."""
    names, sample = table.names, table.rows[:: len(table.rows) // 500 + 1]
    free = [i for i in range(len(names)) if i not in taken]
    words = {i: sum(len(_WORD.findall(row[i][:2000])) for row in sample) for i in free}
    usual = [i for i in free if normalized(names[i]).rpartition(".")[2] in TEXT_NAMES]
    most = max(words.values(), default=0)
    rivals = sorted((i for i in free if words[i] * _OBVIOUS_RATIO > most), key=lambda i: -words[i])
    unsure = list(dict.fromkeys([*rivals, *usual]))
    if not unsure:
        raise ReadError(f"No column holds words. It has {listing(names)}.", "text")
    named_text = [i for i in usual if normalized(names[i]) == "text"]
    for found in named_text, [i for i in usual if i in rivals], unsure:
        if len(found) == 1:
            if all(row[found[0]].startswith('[{"') for row in sample):
                problem = f"{excerpt(names[found[0]])} holds lists of records. Save one per line."
                raise ReadError(problem, "text")
            return found[0]
    problem = f"The texts could be in any of {listing(names[i] for i in unsure)}."
    raise ReadError(problem, "text", *(_unique_name(names, i) for i in unsure[:2]))


def merge_spellings(groups: list[str]) -> list[str | None]:
    """Give groups that differ only in case, width or spacing their most common spelling."""
    usual: dict[str, str] = {}
    merged = {
        group: usual.setdefault(normalized(group), unicodedata.normalize("NFC", group).strip())
        or None
        for group, _ in Counter(groups).most_common()
    }
    return [merged[group] for group in groups]
