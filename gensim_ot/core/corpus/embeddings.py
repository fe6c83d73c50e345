"""The user's sentence embeddings, checked, and then read a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.workers import Workers, tiles

Result = TypeVar("Result")

_TILE_ENTRIES = 2**19
_SHAPE = "embeddings must be an array of numbers with a row per document, as an encoder returns"


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A table that stays where the user keeps it: in memory, in a mapped file or on a GPU."""

    table: Any
    blank: Mask | None = None  # by row: whether it counts as no embedding

    @classmethod
    def of(cls, given: Any, one_document: bool = False) -> Embeddings:
        """Check the shape and the values."""
        table = _as_table(given)
        if one_document and len(table.shape) == 1:
            table = table[None]
        if len(table.shape) != 2 or not table.shape[1]:
            raise ValueError(f"{_SHAPE}; got the shape {tuple(table.shape)}.")
        embeddings = cls(table)
        for tile in embeddings._tiles:
            finite = np.isfinite(embeddings._numbers(tile)).all(axis=1)
            if not finite.all():
                raise ValueError(
                    f"Row {tile.start + finite.argmin()} of embeddings holds NaN or infinity. "
                    "Encode that text again, or give it a row of zeros, which means no embedding."
                )
        return embeddings

    def __len__(self) -> int:
        return int(self.table.shape[0])

    @property
    def width(self) -> int:
        """The number of dimensions."""
        return int(self.table.shape[1])

    def check_rows(self, documents: int, at_least: bool = False) -> None:
        """Refuse a table that has not one row per document."""
        if documents > len(self) or (documents < len(self) and not at_least):
            raise ValueError(
                f"embeddings has {len(self):,} rows for {'at least ' * at_least}{documents:,} "
                "documents. Give one row per document, in the corpus's order, empty documents too."
            )

    def rows(self, span: slice) -> Floats:
        """Return some rows at length one. A row of zeros stays so."""
        rows = self._numbers(span)
        largest = np.abs(rows).max(axis=1, keepdims=True)  # squares could overflow
        return unit_rows(rows / np.where(largest > 0, largest, 1))

    def map(self, task: Callable[[Floats], Result], workers: Workers) -> Iterator[Result]:
        """Run a task on all rows, a tile at a time."""
        return workers.map(lambda tile: task(self.rows(tile)), self._tiles)

    def take(
        self, positions: Ints, workers: Workers, convert: Callable[[Floats], Floats] = np.asarray
    ) -> Floats:
        """Return the rows at ascending positions, each tile converted as it is read."""

        def read(tile: slice) -> Floats:
            own = positions[slice(*positions.searchsorted([tile.start, tile.stop]))] - tile.start
            rows = self._numbers(tile if len(own) else slice(0, 0))
            return convert(Embeddings(rows[own]).rows(slice(None)))

        return np.concatenate(list(workers.map(read, self._tiles)))

    @property
    def _tiles(self) -> list[slice]:
        return tiles(len(self), _TILE_ENTRIES // self.width + 1)

    def _numbers(self, span: slice) -> Floats:
        rows = self._given(span)
        if self.blank is not None:
            rows = rows * ~self.blank[span, None]
        return rows

    def _given(self, span: slice) -> Floats:
        rows = self.table[span]
        if hasattr(rows, "detach"):  # torch, whose bfloat16 NumPy lacks
            rows = rows.detach().cpu().float()
        rows = np.asarray(rows.toarray() if sparse.issparse(rows) else rows)
        if rows.dtype.kind not in "biuf":
            raise TypeError(f"{_SHAPE}; got values of the type {rows.dtype}.")
        return rows.astype(np.promote_types(rows.dtype, np.float32), copy=False)


def _as_table(given: Any) -> Any:
    """Return something with a shape, whose rows can be sliced."""
    if sparse.issparse(given):
        return given.tocsr()
    if type(given).__module__.startswith("pyarrow"):  # its to_numpy refuses to copy
        given = np.asarray(given)
    elif hasattr(given, "to_numpy"):  # a data frame, or a column of vectors
        given = given.to_numpy()
    if hasattr(given, "shape") and getattr(given, "dtype", None) != np.dtype(object):
        return given
    if isinstance(given, (str, bytes, Mapping)) or not hasattr(given, "__iter__"):
        raise TypeError(
            f"{_SHAPE}; got {type(given).__name__}. Pass encoder.encode(texts), or open a saved "
            'array with numpy.load(path, mmap_mode="r").'
        )
    rows = [row.detach().cpu().float() if hasattr(row, "detach") else row for row in given]
    try:
        return np.array(rows, np.float32) if rows else np.empty((0, 1), np.float32)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{_SHAPE}, with all rows of the same length.") from error
