"""Products of sparse and dense matrices, and rows' smallest values, sooner than SciPy's."""

import numpy as np
from scipy import sparse

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.lanes import LANES, load, minimum, splat, total, where_positive
from gensim_ot.kernels.padding import Padded
from gensim_ot.kernels.rows import Documents, add_rows, index
from gensim_ot.support.arrays import Floats, Ints

_STRIDE = 4 * LANES


def product(matrix: Documents, table: Floats | Padded) -> Floats:
    """Return ``matrix @ table``, for the arrays of compressed sparse rows."""
    storage, width = Padded.of(table)
    out = np.zeros((len(matrix[0]) - 1, storage.shape[1]), np.float32)
    multiply_rows(*matrix, storage, out)
    return np.ascontiguousarray(out[:, :width])


def transposed_product(matrix: Documents, table: Floats | Padded, num_columns: int) -> Floats:
    """Return ``matrix.T @ table``."""
    by_column = sparse.csr_matrix(matrix[::-1], (len(matrix[0]) - 1, num_columns)).tocsc()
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
        start, stop = indptr[index(i)], indptr[index(i + 1)]
        add_rows(table, columns[start:stop], values[start:stop], out[index(i)])


def smallest_in_rows(values: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` smallest values, smallest first."""
    columns = np.zeros((len(values), count), np.int64)
    best = np.full((len(values), count), np.inf, np.float32)
    select_smallest(np.ascontiguousarray(values, np.float32), columns, best)
    return columns


@kernel
def select_smallest(values: Floats, columns: Ints, best: Floats) -> None:
    """Keep each row of `best` sorted by insertion, and its `columns` along with it."""
    width, last = values.shape[1], index(best.shape[1] - 1)
    for i in range(len(values)):
        for start in range(0, width, _STRIDE):
            if start + _STRIDE <= width:  # few stretches hold a contender
                at = i * width + start
                least = minimum(load(values, at), load(values, at + LANES))
                least = minimum(least, load(values, at + 2 * LANES))
                least = minimum(least, load(values, at + 3 * LANES))
                if total(where_positive(splat(best[i, last]) - least, splat(1.0))) == 0:
                    continue
            for c in range(start, min(start + _STRIDE, width)):
                value = values[i, index(c)]
                if value < best[i, last]:
                    j = best.shape[1] - 1
                    while j > 0 and value < best[i, index(j - 1)]:
                        best[i, index(j)] = best[i, index(j - 1)]
                        columns[i, index(j)] = columns[i, index(j - 1)]
                        j -= 1
                    best[i, index(j)], columns[i, index(j)] = value, c
