"""SPSS and Stata files, with their value labels in place of the numbers."""

import io

import numpy as np
import pandas as pd

from gensim_ot.app.files.errors import check_limits, parsing
from gensim_ot.app.files.grid import Table
from gensim_ot.app.files.structured import as_text


def read_spss(data: bytes) -> Table:
    """Read a .sav or .zsav file."""
    with parsing("SPSS file", "spss"):
        import pyreadstat

        # The rows are compressed, so the file's size says little of theirs.
        _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True)
        check_limits(rows=about.number_rows or 0, columns=about.number_columns or 0)
        frame = pd.read_spss(io.BytesIO(data))
    return _table(frame, [{}] * frame.shape[1])


def read_stata(data: bytes) -> Table:
    """Read a .dta file."""
    # pandas' own labelling refuses a column in which two values share a label.
    options = {"convert_categoricals": False, "iterator": True}
    with parsing("Stata file"), pd.read_stata(io.BytesIO(data), **options) as reader:
        frame = reader.read()
        label_sets = reader.value_labels()
        labels = [label_sets.get(name, {}) for name in reader._lbllist]
    return _table(frame, labels)


def _table(frame: pd.DataFrame, labels: list[dict[object, str]]) -> Table:
    check_limits(rows=len(frame), columns=frame.shape[1])
    columns = []
    size = 0
    for (_, column), label_of in zip(frame.items(), labels, strict=True):
        columns.append([_cell(label_of.get(value, value)) for value in column.array])
        size += sum(map(len, columns[-1]))
        check_limits(size=size)
    rows = [list(row) for row in zip(*columns, strict=True)]
    return Table(list(frame.columns), rows, range(1, len(rows) + 1), "row")


def _cell(value: object) -> str:
    if isinstance(value, (float, np.floating)) and value.is_integer():  # as most numbers are stored
        return str(int(value))
    return as_text(value).replace("\r\n", "\n").replace("\r", "\n")
