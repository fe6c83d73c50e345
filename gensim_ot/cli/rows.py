"""The user's rows and what was made of them, kept so that an edit needs nothing else."""

import json
import unicodedata
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.support.alerts import warn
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
    def of(cls, table: Any, encoded: Any) -> "Rows":
        """Join what `read_texts` returned to any encoded texts. An empty column counts as none."""
        groups = table.groups if any(table.groups or ()) else None
        dates = None if table.dates is None or np.isnat(table.dates).all() else table.dates
        for role, values in ("date", dates), ("group", groups):
            if table.columns.get(role) and values is None:
                warn(f"The column {table.columns[role]!r} has no {role}s.")
        header, cells = list(table.table.columns), table.table.to_numpy().tolist()
        rows = cls(header, cells, _text_column(table), groups, dates, _no_words(len(cells)), None)
        return rows if encoded is None else rows.with_words(encoded.corpus, encoded.embeddings)

    def with_words(self, corpus: Any, embeddings: Floats | None) -> "Rows":
        """Return the rows with their bags of words, and any embeddings."""
        pairs = np.array([pair for bag in corpus for pair in bag], np.int32).reshape(-1, 2)
        arrays = pairs[:, 1], pairs[:, 0], np.cumsum([0, *map(len, corpus)])
        counts = sparse.csr_matrix(arrays, (len(corpus), len(corpus.dictionary)))
        return replace(self, counts=counts, embeddings=embeddings)

    def select(self, keep: list[bool]) -> "Rows":
        """Return some of the rows, without their words."""
        cells = list(compress(self.cells, keep))
        groups = self.groups and list(compress(self.groups, keep))
        dates = None if self.dates is None else self.dates[keep]
        return Rows(
            self.header, cells, self.text_column, groups, dates, _no_words(len(cells)), None
        )

    def followed_by(self, later: "Rows") -> "Rows":
        """Append rows, without their words. Columns are matched by name, and none is lost."""
        places = {later.text_column: self.text_column}
        header = list(self.header)
        free = [i for i in range(len(header)) if i != self.text_column]
        for column, name in enumerate(later.header):
            if column != later.text_column:
                same = (i for i in free if header[i].strip().casefold() == name.strip().casefold())
                places[column] = place = next(same, len(header))
                header += [name] * (place == len(header))
                free = [i for i in free if i != place]
        origins = {place: column for column, place in places.items()}
        sources = [origins.get(place) for place in range(len(header))]
        cells = [row + [""] * (len(header) - len(row)) for row in self.cells]
        cells += [["" if i is None else row[i] for i in sources] for row in later.cells]

        groups, dates, embeddings = self.groups, self.dates, self.embeddings
        if groups is not None:
            usual = {group.casefold(): group for group in groups if group}
            more = later.groups or [None] * len(later.cells)
            groups = groups + [group and usual.get(group.casefold(), group) for group in more]
        if dates is not None:
            missing = np.full(len(later.cells), "NaT", dates.dtype)
            dates = np.append(dates, missing if later.dates is None else later.dates)
        if embeddings is not None and later.embeddings is not None:
            embeddings = np.vstack((embeddings, later.embeddings))
        return Rows(
            header, cells, self.text_column, groups, dates, _no_words(len(cells)), embeddings
        )

    @property
    def encoded(self) -> Any:
        """The rows, as a `TextModel` takes them."""
        from gensim.matutils import Sparse2Corpus

        from gensim_ot.pipeline.text_model import Encoded

        return Encoded(self.texts, Sparse2Corpus(self.counts, False), self.embeddings)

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


def _no_words(rows: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((rows, 1), dtype=np.int32)


def _text_column(table: Any) -> int:
    """Find the texts' place. Several columns may have their name."""
    first, *others = np.flatnonzero(table.table.columns == table.columns["text"]).tolist()
    for place in others:
        cells = table.table.iloc[:, place]
        if [unicodedata.normalize("NFC", cell).strip() for cell in cells] == table.texts:
            return place
    return first
