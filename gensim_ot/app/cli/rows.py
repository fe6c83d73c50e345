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

from gensim_ot.analysis.spans import Spans
from gensim_ot.app.files.errors import ReadError
from gensim_ot.app.files.grid import normalized
from gensim_ot.app.files.texts import find_column
from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import RareWords
from gensim_ot.core.messages import warn

DOCUMENT_COLUMNS = ["file", "folder", "text"]  # of a folder of documents


class Words(NamedTuple):
    """What the model reads, by passage."""

    spans: Spans
    counts: sparse.csr_matrix
    embeddings: Floats | None
    rare_words: np.ndarray | None  # a `RareWords` or None for each, if the model has word vectors


@dataclass(frozen=True)
class Rows:
    """A row for each of the input's. The file is a NumPy archive without pickles."""

    header: list[str]
    cells: list[list[str]]
    text_column: int
    groups: list[str | None] | None
    dates: np.ndarray | None
    places: list[str]  # where each row first was in the user's files, such as "row 17"
    words: Words | None = None
    id_column: int | None = None  # the folder's record has its name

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
        rare = np.array([getattr(bag, "rare_words", None) for bag in corpus])
        words = Words(encoded.spans, counts, encoded.embeddings, rare if any(rare) else None)
        return replace(self, words=words)

    def select(self, keep: list[bool]) -> Rows:
        """Return some of the rows, without their words."""
        cells = list(compress(self.cells, keep))
        groups = self.groups and list(compress(self.groups, keep))
        dates = None if self.dates is None else self.dates[keep]
        places = list(compress(self.places, keep))
        return replace(self, cells=cells, groups=groups, dates=dates, places=places, words=None)

    def including(self, later: Rows, matches: list[int | None]) -> tuple[Rows, list[int]]:
        """Put each later row in the place of its match, or else at the end, and say where it went.

        A replaced row keeps its cells in the columns that the later rows lack.
        """
        both, size = self.followed_by(later), len(self.cells)
        columns = self._columns_for(later)[1]
        origins, targets = list(range(size)), []
        for row, match in enumerate(matches, size):
            if match is None:
                targets.append(len(origins))
                origins.append(row)
            else:
                targets.append(match)
                origins[match] = row
                for column in columns:
                    both.cells[match][column] = both.cells[row][column]
        kept = [*range(size), *origins[size:]]
        rows = replace(
            both,
            cells=[both.cells[row] for row in kept],
            places=[both.places[row] for row in kept],
            groups=both.groups and [both.groups[row] for row in origins],
            dates=None if both.dates is None else both.dates[origins],
        )
        return rows, targets

    def followed_by(self, later: Rows) -> Rows:
        """Append rows, without their words. Columns are matched by name, and none is lost."""
        header, columns = self._columns_for(later)
        cells = [row + [""] * (len(header) - len(row)) for row in self.cells]
        for row in later.cells:
            by_column = dict(zip(columns, row, strict=True))
            cells.append([by_column.get(column, "") for column in range(len(header))])

        groups, dates = self.groups, self.dates
        if groups is not None:
            usual = {group.casefold(): group for group in groups if group}
            more = later.groups or [None] * len(later.cells)
            groups = groups + [group and usual.get(group.casefold(), group) for group in more]
        if dates is not None:
            missing = np.full(len(later.cells), "NaT", dates.dtype)
            dates = np.append(dates, missing if later.dates is None else later.dates)
        return Rows(header, cells, self.text_column, groups, dates, self.places + later.places)

    def _columns_for(self, later: Rows) -> tuple[list[str], list[int]]:
        """Return a header for both, and the place in it of each of the later rows' columns."""
        header, columns = list(self.header), []
        free = [column for column in range(len(header)) if column != self.text_column]
        for own, name in enumerate(later.header):
            same = [column for column in free if normalized(header[column]) == normalized(name)]
            if own == later.text_column:
                columns.append(self.text_column)
            elif same:
                columns.append(same[0])
                free.remove(same[0])
            else:
                columns.append(len(header))
                header.append(name)
        return header, columns

    @cached_property
    def user_ids(self) -> list[str]:
        """Each row's cell in the column of ids. It is empty where there is none."""
        if self.id_column is None:
            return [""] * len(self.cells)
        return [row[self.id_column].strip() for row in self.cells]

    @cached_property
    def ids(self) -> list[str]:
        """What each row is known by: the user's id, or else its place."""
        return [own or place for own, place in zip(self.user_ids, self.places, strict=True)]

    @cached_property
    def citations(self) -> list[str]:
        """The ids as a sentence has them, such as "ticket 17"."""
        if self.id_column is None or self.header == DOCUMENT_COLUMNS:
            return self.ids
        name, pairs = self.header[self.id_column], zip(self.user_ids, self.places, strict=True)
        return [f"{name} {own}" if own else place for own, place in pairs]

    @cached_property
    def encoded(self) -> Any:
        """The rows, as a `TextModel` takes them."""
        from gensim_ot.models.snapshot import KeptCorpus
        from gensim_ot.text.encoded import Encoded

        assert self.words is not None
        corpus = KeptCorpus(self.words.counts, False)
        corpus.rare_words = self.words.rare_words
        return Encoded(self.texts, self.words.spans, corpus, self.words.embeddings)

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
        column = self.find(name, flag)
        return [row[column] for row in self.cells]

    def has_column(self, name: str) -> bool:
        """Say whether a column has that name, in any case."""
        return normalized(name) in map(normalized, self.header)

    def find(self, name: str, flag: str) -> int:
        """Return the place of the column that a flag names."""
        try:
            return find_column(self.header, name, flag)
        except ReadError as error:
            raise ValueError(f"{error.problem} Name the right one with --{flag}.") from error

    def save(self, path: Path) -> None:
        """Write the archive."""
        assert self.words is not None
        spans, counts, embeddings, rare_words = self.words
        table = json.dumps([self.header, self.cells, self.text_column, self.groups, self.places])
        arrays: dict[str, Any] = {
            "table": np.frombuffer(table.encode(), np.uint8),
            "dates": self.dates,
            "spans": spans,
            "embeddings": embeddings,
        }
        if rare_words is not None:
            arrays["rare_counts"] = [words.count if words else 0 for words in rare_words]
            arrays["rare_vectors"] = [words.vector for words in rare_words if words]
        for part in ("data", "indices", "indptr", "shape"):
            arrays[part] = getattr(counts, part)
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})

    @classmethod
    def load(cls, path: Path) -> Rows:
        """Read the archive. That of 0.2 has whole texts, and no places."""
        with np.load(path, allow_pickle=False) as file:
            header, cells, text_column, groups, *rest = json.loads(file["table"].tobytes())
            parts = file["data"], file["indices"], file["indptr"]
            counts = sparse.csr_matrix(parts, tuple(file["shape"]))
            counts.check_format(full_check=True)  # SciPy's own loops check no bounds
            places = rest[0] if rest else []
            if len(set(places)) < len(cells):  # 0.3 could give several rows one
                places = [f"text {row + 1:,}" for row in range(len(cells))]
            lengths = [len(row[text_column]) for row in cells]
            spans = Spans(*file["spans"]) if rest else Spans.whole(lengths)
            words = Words(spans, counts, file.get("embeddings"), _rare_words(file))
            return cls(header, cells, text_column, groups, file.get("dates"), places, words)


def _rare_words(file: Any) -> np.ndarray | None:
    if "rare_counts" not in file:
        return None
    counts, vectors = file["rare_counts"].tolist(), iter(file["rare_vectors"])
    return np.array([RareWords(count, next(vectors)) if count else None for count in counts])


def _text_column(table: Any) -> int:
    """Find the texts' place. Several columns may have their name."""
    first, *others = np.flatnonzero(table.table.columns == table.columns["text"]).tolist()
    for place in others:
        cells = table.table.iloc[:, place]
        if [unicodedata.normalize("NFC", cell).strip() for cell in cells] == table.texts:
            return place
    return first
