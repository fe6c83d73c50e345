"""The user's rows and what was made of them, kept so that an edit needs nothing else."""

import json
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gensim.matutils import Sparse2Corpus
from scipy import sparse

from gensim_ot.support.arrays import Floats


@dataclass(frozen=True)
class Rows:
    """A row for each of the input's. The file is a NumPy archive without pickles."""

    header: list[str]
    cells: list[list[str]]
    text_column: int
    groups: list[str | None] | None
    dates: np.ndarray | None
    counts: sparse.csr_matrix  # rows by words
    embeddings: Floats | None

    @classmethod
    def of(cls, table: Any, corpus: Any, num_words: int, embeddings: Floats | None) -> "Rows":
        """Join what `read_texts` returned to the bags of words. An empty column counts as none."""
        header = list(table.table.columns)
        pairs = np.array([pair for bag in corpus for pair in bag], np.int32).reshape(-1, 2)
        ends = np.cumsum([0, *map(len, corpus)])
        return cls(
            header,
            table.table.to_numpy().tolist(),
            _text_column(table),
            table.groups if any(table.groups or ()) else None,
            None if table.dates is None or np.isnat(table.dates).all() else table.dates,
            sparse.csr_matrix((pairs[:, 1], pairs[:, 0], ends), (len(corpus), num_words)),
            embeddings,
        )

    @property
    def corpus(self) -> Sparse2Corpus:
        """The bags of words."""
        return Sparse2Corpus(self.counts, documents_columns=False)

    @property
    def texts(self) -> list[str]:
        """The texts, as they were typed."""
        return [row[self.text_column] for row in self.cells]

    @property
    def text_name(self) -> str:
        """The name of the texts' column, or its place if another has that name too."""
        name = self.header[self.text_column]
        return name if self.header.count(name) == 1 else f"column {self.text_column + 1}"

    def save(self, path: Path) -> None:
        """Write the archive."""
        table = json.dumps([self.header, self.cells, self.text_column, self.groups])
        arrays: dict[str, Any] = {
            "table": np.frombuffer(table.encode(), np.uint8),
            "dates": self.dates,
            "embeddings": self.embeddings,
        }
        for part in ("data", "indices", "indptr", "shape"):
            arrays[part] = getattr(self.counts, part)
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})

    @classmethod
    def load(cls, path: Path) -> "Rows":
        """Read the archive."""
        with np.load(path, allow_pickle=False) as file:
            header, cells, text_column, groups = json.loads(file["table"].tobytes())
            parts = file["data"], file["indices"], file["indptr"]
            counts = sparse.csr_matrix(parts, tuple(file["shape"]))
            counts.check_format(full_check=True)  # SciPy's own loops check no bounds
            dates, embeddings = file.get("dates"), file.get("embeddings")
            return cls(header, cells, text_column, groups, dates, counts, embeddings)


def _text_column(table: Any) -> int:
    """Find the texts' place. Several columns may have their name."""
    first, *others = np.flatnonzero(table.table.columns == table.columns["text"]).tolist()
    for place in others:
        cells = table.table.iloc[:, place]
        if [unicodedata.normalize("NFC", cell).strip() for cell in cells] == table.texts:
            return place
    return first
