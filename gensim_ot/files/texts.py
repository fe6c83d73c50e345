"""Picks the texts, dates and groups out of a table."""

import contextlib
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gensim_ot.files.cells import Cells, filled_rows, folded
from gensim_ot.files.columns import find_column, find_text_column
from gensim_ot.files.dates import parse_dates
from gensim_ot.files.errors import ReadError, excerpt
from gensim_ot.support.alerts import warn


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
    columns : dict
        The file's own names for ``"text"``, ``"date"`` and ``"group"``, or None.
    counts : dict
        Rows kept with ``"no_text"``, and texts with ``"no_date"`` or ``"no_group"``; and the
        ``"blank_rows"``, ``"title_rows"`` and ``"other_files"`` that were left out.
    """

    table: pd.DataFrame
    texts: list[str]
    dates: NDArray[np.datetime64] | None
    groups: list[str | None] | None
    lines: list[int]
    columns: dict[str, str | None]
    counts: dict[str, int]

    def __repr__(self) -> str:
        facts = (f"{key}={value!r}" for key, value in (self.columns | self.counts).items() if value)
        return f"<Texts: {len(self.texts):,} rows, {', '.join(facts)}>"


def pick_texts(
    cells: Cells, names: dict[str, str | None], expected: str | None, date_format: str | None
) -> Texts:
    """Return the columns that `names` gives for "text", "date" and "group", parsed."""
    table = cells.table.loc[filled_rows(cells.table)]
    if table.empty:
        raise ReadError("It has no rows of data.")
    titles = list(table.columns)
    at = {role: find_column(titles, name, role) for role, name in names.items() if name is not None}
    if "text" not in at and expected is not None:
        with contextlib.suppress(ReadError):
            at["text"] = find_column(titles, expected, "text")
    if "text" not in at:
        at["text"] = find_text_column(table, at.values())
        if expected is not None and len(titles) > 1:
            warn(
                f"No column is named {excerpt(expected)}, so {excerpt(titles[at['text']])} is read."
            )
    texts = [unicodedata.normalize("NFC", cell).strip() for cell in table.iloc[:, at["text"]]]
    has_text = np.array([bool(text) for text in texts])
    if not has_text.any():
        raise ReadError(f"Its column {excerpt(titles[at['text']])} is empty. Name another.", "text")

    dates = groups = None
    no_date = no_group = 0
    if "date" in at:
        # A row of totals has no text, and anything at all under the dates.
        column = table.iloc[:, at["date"]].where(has_text, "")
        dates = parse_dates(column, date_format, cells.unit)
        no_date = int(np.isnat(dates[has_text]).sum())
    if "group" in at:
        groups = _merge_spellings(table.iloc[:, at["group"]].tolist())
        no_group = sum(bool(text and not group) for text, group in zip(texts, groups, strict=True))
    return Texts(
        table.reset_index(drop=True),
        texts,
        dates,
        groups,
        lines=table.index.tolist(),
        columns={role: titles[at[role]] if role in at else None for role in names},
        counts={
            "no_text": texts.count(""),
            "no_date": no_date,
            "no_group": no_group,
            "blank_rows": len(cells.table) - len(table),
            "title_rows": cells.title_rows,
            "other_files": cells.other_files,
        },
    )


def _merge_spellings(groups: list[str]) -> list[str | None]:
    """Give groups that differ only in case, width or spacing their most common spelling."""
    usual: dict[str, str] = {}
    merged = {
        group: usual.setdefault(folded(group), unicodedata.normalize("NFC", group).strip()) or None
        for group, _ in Counter(groups).most_common()
    }
    return [merged[group] for group in groups]
