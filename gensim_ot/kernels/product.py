"""Products of sparse and dense matrices, sooner than SciPy's."""

import numpy as np
from scipy import sparse

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.padding import Padded
from gensim_ot.kernels.rows import Documents, add_rows, index
from gensim_ot.support.arrays import Floats, Ints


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


def group_sums(table: Floats | Padded, groups: Ints, least: int = 0) -> Floats:
    """Add up the rows of each group, for at least so many groups."""
    sizes = np.bincount(groups, minlength=least)
    # NumPy sorts integers of up to 16 bits by radix.
    rows = groups.astype(np.min_scalar_type(len(sizes))).argsort(kind="stable").astype(np.int32)
    return product((np.append(0, sizes.cumsum()), rows, np.ones(len(rows), np.float32)), table)


@kernel
def multiply_rows(indptr: Ints, columns: Ints, values: Floats, table: Floats, out: Floats) -> None:
    """Add ``matrix @ table`` to `out`."""
    for i in range(len(out)):
        start, stop = indptr[index(i)], indptr[index(i + 1)]
        add_rows(table, columns[start:stop], values[start:stop], out[index(i)])
