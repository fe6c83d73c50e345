"""The user's sentence embeddings, checked, and then read a few rows at a time."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.workers import Workers, tiles

Result = TypeVar("Result")

_TILE_ENTRIES = 2**19  # numbers of the table that are read at once
_EXPECTED = "embeddings must be an array of numbers with a row per document, as an encoder returns"


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A table with a sentence embedding for each document. A row of zeros stands for none.

    The table is not copied. It stays where the user keeps it: in memory, in a mapped file or on
    a GPU.
    """

    table: Any  # anything with a shape, whose rows can be sliced
    blank: Mask | None = None  # by row: whether it is read as zeros, being that of a blank text

    @classmethod
    def of(cls, given: Any, one_document: bool = False) -> Embeddings:
        """Check the shape and values of what the user gave. `one_document` allows one vector."""
        table = _as_table(given)
        if one_document and len(table.shape) == 1:
            table = table[None]
        if len(table.shape) != 2 or not table.shape[1]:
            raise ValueError(f"{_EXPECTED}; got the shape {tuple(table.shape)}.")
        embeddings = cls(table)
        embeddings._check_finite()
        return embeddings

    def __len__(self) -> int:
        return int(self.table.shape[0])

    @property
    def width(self) -> int:
        """The number of dimensions."""
        return int(self.table.shape[1])

    def check_rows(self, documents: int, at_least: bool = False) -> None:
        """Refuse a table without one row per document. With `at_least`, more may still come."""
        if len(self) == documents or (at_least and len(self) > documents):
            return
        count = f"at least {documents:,}" if at_least else f"{documents:,}"
        raise ValueError(
            f"embeddings has {len(self):,} rows for {count} documents. Give one row per document, "
            "in the corpus's order, empty documents too."
        )

    def rows(self, span: slice) -> Floats:
        """Return some rows at length one. A row of zeros stays so."""
        return directions_of(self._read(span))

    def map(self, task: Callable[[Floats], Result], workers: Workers) -> Iterator[Result]:
        """Run a task on all `rows`, a tile at a time."""
        return workers.map(lambda tile: task(self.rows(tile)), self._tiles)

    def take(
        self, positions: Ints, workers: Workers, convert: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """Return the `rows` at ascending positions.

        Each tile goes through `convert` as it is read, so the full rows are never all in memory.
        """

        def take_from(tile: slice) -> Floats:
            first, stop = positions.searchsorted([tile.start, tile.stop])
            wanted = positions[first:stop] - tile.start
            rows = self._read(tile if len(wanted) else slice(0, 0))
            return convert(directions_of(rows[wanted]))

        return np.concatenate(list(workers.map(take_from, self._tiles)))

    def checksums(self) -> list[int]:
        """Return numbers that tell this table's values from another's."""
        return [zlib.crc32(self._read(tile).tobytes()) for tile in self._tiles]

    @property
    def _tiles(self) -> list[slice]:
        return tiles(len(self), _TILE_ENTRIES // self.width + 1)

    def _read(self, span: slice) -> Floats:
        """Return some rows as NumPy floats, at the length that they were given."""
        rows = _off_device(self.table[span])
        if sparse.issparse(rows):
            rows = rows.toarray()
        rows = np.asarray(rows)
        if rows.dtype.kind not in "biuf":
            raise TypeError(f"{_EXPECTED}; got values of the type {rows.dtype}.")
        rows = rows.astype(np.promote_types(rows.dtype, np.float32), copy=False)
        if self.blank is None:
            return rows
        return rows * ~self.blank[span, None]

    def _check_finite(self) -> None:
        for tile in self._tiles:
            is_finite = np.isfinite(self._read(tile)).all(axis=1)
            if not is_finite.all():
                raise ValueError(
                    f"Row {tile.start + is_finite.argmin()} of embeddings holds NaN or infinity. "
                    "Encode that text again, or give it a row of zeros, which means no embedding."
                )


def directions_of(rows: Floats) -> Floats:
    """Do as `unit_rows` does, for a user's vectors, whose squares could overflow."""
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return unit_rows(rows / np.where(largest > 0, largest, 1))


def _as_table(given: Any) -> Any:
    """Return something with a shape, whose rows can be sliced. An array is not copied."""
    if sparse.issparse(given):
        return given.tocsr()
    if type(given).__module__.startswith("pyarrow"):  # its to_numpy refuses to copy
        given = np.asarray(given)
    elif hasattr(given, "to_numpy"):  # a data frame, or a column of vectors
        given = given.to_numpy()

    holds_objects = getattr(given, "dtype", None) == np.dtype(object)
    if hasattr(given, "shape") and not holds_objects:
        return given
    return _stacked(given)


def _stacked(vectors: Any) -> Floats:
    """Make an array of separate vectors."""
    if isinstance(vectors, (str, bytes, Mapping)) or not hasattr(vectors, "__iter__"):
        raise TypeError(
            f"{_EXPECTED}; got {type(vectors).__name__}. Pass encoder.encode(texts), or open a "
            'saved array with numpy.load(path, mmap_mode="r").'
        )
    rows = [_off_device(vector) for vector in vectors]
    if not rows:
        return np.empty((0, 1), np.float32)
    try:
        return np.array(rows, np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{_EXPECTED}, with all rows of the same length.") from error


def _off_device(values: Any) -> Any:
    """Make a torch tensor readable by NumPy, which lacks its bfloat16. Leave anything else."""
    if hasattr(values, "detach"):
        return values.detach().cpu().float()
    return values
