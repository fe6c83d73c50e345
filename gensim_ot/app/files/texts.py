"""`Texts`: a file's rows as `read_texts` hands them to Python users, with a pandas table."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gensim_ot.app.files.columns import tidied
from gensim_ot.app.files.picking import ParsedFile, count_omissions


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
        facts = self.columns | self.counts
        shown = ", ".join(f"{name}={value!r}" for name, value in facts.items() if value)
        return f"<Texts: {len(self.texts):,} rows, {shown}>"


def public_texts(parsed: ParsedFile) -> Texts:
    """Return a file's rows in the form that `read_texts` promises."""
    rows = parsed.rows
    texts = [tidied(text) for text in rows.texts]

    counts = {"no_text": texts.count(""), "no_date": 0, "no_group": 0}
    if rows.dates is not None:  # a row without a text never has a date
        counts["no_date"] = int(np.isnat(rows.dates).sum()) - counts["no_text"]
    if rows.groups is not None:
        groups_of_texts = list(compress(rows.groups, texts))
        counts["no_group"] = groups_of_texts.count(None)

    return Texts(
        table=pd.DataFrame(rows.cells, columns=rows.header, dtype=object),
        texts=texts,
        dates=rows.dates,
        groups=rows.groups,
        lines=list(parsed.lines),
        sources=rows.places,
        columns=parsed.columns,
        counts=counts | count_omissions(parsed),
    )
