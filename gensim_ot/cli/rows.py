"""The user's rows and what was made of them, kept so that an edit needs nothing else."""

from __future__ import annotations

import json
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.files.errors import ReadError
from gensim_ot.support.alerts import warn
from gensim_ot.support.arrays import Floats
from gensim_ot.support.spans import Spans


class Words(NamedTuple):
    """What the model reads, by passage."""

    spans: Spans
    counts: sparse.csr_matrix
    embeddings: Floats | None


@dataclass(frozen=True)
class Rows:
    """A row for each of the input's. The file is a NumPy archive without pickles."""

    header: list[str]
    cells: list[list[str]]
    text_column: int
    groups: list[str | None] | None
    dates: np.ndarray | None
    sources: list[str]  # where each row is in the user's files
    words: Words | None = None

    @classmethod
    def of(cls, table: Any) -> Rows:
        """Take what `read_texts` returned. An empty column counts as none."""
        groups = table.groups if any(table.groups or ()) else None
        dates = None if table.dates is None or np.isnat(table.dates).all() else table.dates
        for role, values in ("date", dates), ("group", groups):
            if table.columns.get(role) and values is None:
                warn(f"The column {table.columns[role]!r} has no {role}s.")
        header, cells = list(table.table.columns), table.table.to_numpy().tolist()
        return cls(header, cells, _text_column(table), groups, dates, table.sources)

    def with_words(self, encoded: Any) -> Rows:
        """Return the rows with what a `TextModel` made of their texts."""
        corpus = encoded.corpus
        pairs = np.fromiter(chain.from_iterable(chain.from_iterable(corpus)), np.int32).reshape(
            -1, 2
        )
        arrays = pairs[:, 1], pairs[:, 0], np.cumsum([0, *map(len, corpus)])
        counts = sparse.csr_matrix(arrays, (len(corpus), len(corpus.dictionary)))
        return replace(self, words=Words(encoded.spans, counts, encoded.embeddings))

    def select(self, keep: list[bool]) -> Rows:
        """Return some of the rows, without their words."""
        cells = list(compress(self.cells, keep))
        groups = self.groups and list(compress(self.groups, keep))
        dates = None if self.dates is None else self.dates[keep]
        sources = list(compress(self.sources, keep))
        return Rows(self.header, cells, self.text_column, groups, dates, sources)

    def followed_by(self, later: Rows) -> Rows:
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

        groups, dates = self.groups, self.dates
        if groups is not None:
            usual = {group.casefold(): group for group in groups if group}
            more = later.groups or [None] * len(later.cells)
            groups = groups + [group and usual.get(group.casefold(), group) for group in more]
        if dates is not None:
            missing = np.full(len(later.cells), "NaT", dates.dtype)
            dates = np.append(dates, missing if later.dates is None else later.dates)
        return Rows(header, cells, self.text_column, groups, dates, self.sources + later.sources)

    @cached_property
    def encoded(self) -> Any:
        """The rows, as a `TextModel` takes them."""
        from gensim_ot.models.query import KeptCorpus
        from gensim_ot.pipeline.encoded import Encoded

        assert self.words is not None
        spans, counts, embeddings = self.words
        return Encoded(self.texts, spans, KeptCorpus(counts, False), embeddings)

    @property
    def texts(self) -> list[str]:
        """The texts, as they were typed."""
        return [row[self.text_column] for row in self.cells]

    @property
    def text_name(self) -> str:
        """The name of the texts' column, or its place if another has that name too."""
        name = self.header[self.text_column]
        return name if self.header.count(name) == 1 else f"column {self.text_column + 1}"

    def column(self, name: str, flag: str) -> list[str]:
        """Return the cells of the column that a flag names."""
        return column_of(self.header, self.cells, name, flag)

    def save(self, path: Path) -> None:
        """Write the archive."""
        assert self.words is not None
        spans, counts, embeddings = self.words
        table = json.dumps([self.header, self.cells, self.text_column, self.groups, self.sources])
        arrays: dict[str, Any] = {
            "table": np.frombuffer(table.encode(), np.uint8),
            "dates": self.dates,
            "spans": spans,
            "embeddings": embeddings,
        }
        for part in ("data", "indices", "indptr", "shape"):
            arrays[part] = getattr(counts, part)
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})

    @classmethod
    def load(cls, path: Path) -> Rows:
        """Read the archive. That of 0.2 has whole texts, and no sources."""
        with np.load(path, allow_pickle=False) as file:
            header, cells, text_column, groups, *rest = json.loads(file["table"].tobytes())
            parts = file["data"], file["indices"], file["indptr"]
            counts = sparse.csr_matrix(parts, tuple(file["shape"]))
            counts.check_format(full_check=True)  # SciPy's own loops check no bounds
            sources = rest[0] if rest else [f"text {row + 1:,}" for row in range(len(cells))]
            lengths = [len(row[text_column]) for row in cells]
            spans = Spans(*file["spans"]) if rest else Spans.whole(lengths)
            words = Words(spans, counts, file.get("embeddings"))
            return cls(header, cells, text_column, groups, file.get("dates"), sources, words)


def column_of(header: list[str], cells: list[list[str]], name: str, flag: str) -> list[str]:
    """Find a column by its name, in any case."""
    from gensim_ot.files.texts import find_column

    try:
        place = find_column(header, name, flag)
    except ReadError as error:
        raise ValueError(f"{error.problem} Name the right one with --{flag}.") from error
    return [row[place] for row in cells]


def _text_column(table: Any) -> int:
    """Find the texts' place. Several columns may have their name."""
    first, *others = np.flatnonzero(table.table.columns == table.columns["text"]).tolist()
    for place in others:
        cells = table.table.iloc[:, place]
        if [unicodedata.normalize("NFC", cell).strip() for cell in cells] == table.texts:
            return place
    return first
