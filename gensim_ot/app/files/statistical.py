"""Reads SPSS and Stata files, with their value labels in place of the numbers."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

import numpy as np

from gensim_ot.app.files.errors import check_limits, parsing
from gensim_ot.app.files.grid import Grid, cell_text, numbers_from_one, with_unix_newlines

if TYPE_CHECKING:
    from pandas import DataFrame


def read_spss(data: bytes) -> Grid:
    """Read a .sav or .zsav file."""
    import pandas as pd

    with parsing("SPSS file", extra="spss"):
        import pyreadstat

        # The rows are compressed, so the file's size says little of theirs.
        _, metadata = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True)
        check_limits(rows=metadata.number_rows or 0, columns=metadata.number_columns or 0)
        frame = pd.read_spss(io.BytesIO(data))  # it applies the value labels
    return _as_grid(frame, value_labels=[{} for _ in frame.columns])


def read_stata(data: bytes) -> Grid:
    """Read a .dta file."""
    import pandas as pd

    # pandas' own labelling refuses a column in which two values share a label.
    with (
        parsing("Stata file"),
        pd.read_stata(io.BytesIO(data), convert_categoricals=False, iterator=True) as reader,
    ):
        frame = reader.read()
        label_sets = reader.value_labels()
        # pandas has no public way to say which set belongs to which column.
        value_labels = [label_sets.get(name, {}) for name in reader._lbllist]
    return _as_grid(frame, value_labels)


def _as_grid(frame: DataFrame, value_labels: list[dict[object, str]]) -> Grid:
    """Spell a table's values as text. `value_labels` has each column's labels, by value."""
    check_limits(rows=len(frame), columns=len(frame.columns))
    columns = []
    size = 0
    for (_, values), labels in zip(frame.items(), value_labels, strict=True):
        column = [_survey_text(labels.get(value, value)) for value in values.array]
        columns.append(column)
        size += sum(map(len, column))
        check_limits(size=size)
    cells = [list(row) for row in zip(*columns, strict=True)]
    return Grid(list(frame.columns), cells, numbers_from_one(len(cells)), "row")


def _survey_text(value: object) -> str:
    if isinstance(value, (float, np.floating)) and value.is_integer():  # as most numbers are stored
        return str(int(value))
    return with_unix_newlines(cell_text(value))
