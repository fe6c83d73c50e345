"""Products of sparse and dense matrices, sooner than SciPy's, and the padded tables they take.

A padded table's rows hold whole vectors of `LANES` floats, so no kernel has a remainder to handle.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES
from gensim_ot.core.kernels.rows import Documents, add_rows, index

_CACHE_LINE = 64


class Padded(NamedTuple):
    """A table, widened to whole vectors."""

    storage: Floats
    width: int

    @classmethod
    def of(cls, table: Floats | Padded, fill: float | np.float32 = 0) -> Padded:
        """Copy a table, unless it is padded already or needs no padding."""
        if isinstance(table, Padded):
            return table
        width = table.shape[1]
        is_usable = table.dtype == np.float32 and table.flags.c_contiguous and table.flags.writeable
        if is_usable and width % LANES == 0:
            return cls(np.asarray(table), width)
        storage = aligned(len(table), whole(width))
        storage[:, :width] = table
        storage[:, width:] = fill
        return cls(storage, width)

    @property
    def table(self) -> Floats:
        """A view without the padding."""
        return self.storage[:, : self.width]


def whole(size: int) -> int:
    """Round up to whole vectors."""
    return -(-size // LANES) * LANES


def aligned(*shape: int) -> Floats:
    """Return zeros that start on a cache line. A vector across two lines takes two loads."""
    size = math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE // 4
    return memory[start : start + size].reshape(shape)


def room_for_words(indptr: Ints) -> int:
    """Return the length of a working array with a value per word of any one document."""
    return whole(int((indptr[1:] - indptr[:-1]).max(initial=0))) + LANES


def product(matrix: Documents, table: Floats | Padded) -> Floats:
    """Return ``matrix @ table``, for the arrays of compressed sparse rows."""
    indptr, columns, values = matrix
    storage, width = Padded.of(table)
    out = np.zeros((len(indptr) - 1, storage.shape[1]), np.float32)
    multiply_rows(indptr, columns, values, storage, out)
    return np.ascontiguousarray(out[:, :width])


def transposed_product(matrix: Documents, table: Floats | Padded, num_columns: int) -> Floats:
    """Return ``matrix.T @ table``."""
    indptr, columns, values = matrix
    by_column = sparse.csr_matrix((values, columns, indptr), (len(indptr) - 1, num_columns)).tocsc()
    rows = by_column.indices.astype(np.int32, copy=False)
    return product((by_column.indptr.astype(np.int64), rows, by_column.data), table)


def group_sums(table: Floats | Padded, groups: Ints) -> Floats:
    """Add up the rows of each group."""
    sizes = np.bincount(groups)
    # NumPy sorts integers of up to 16 bits by radix.
    rows = groups.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable").astype(np.int32)
    return product((np.append(0, sizes.cumsum()), rows, np.ones(len(rows), np.float32)), table)


@kernel
def multiply_rows(indptr: Ints, columns: Ints, values: Floats, table: Floats, out: Floats) -> None:
    """Add ``matrix @ table`` to `out`."""
    for i in range(len(out)):
        start = indptr[index(i)]
        stop = indptr[index(i + 1)]
        add_rows(table, columns[start:stop], values[start:stop], out[index(i)])
