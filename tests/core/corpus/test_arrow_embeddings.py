"""Embeddings as a Parquet file or a dataset gives them."""

import numpy as np
import pyarrow as pa
import pytest

from gensim_ot.core.corpus.embeddings import Embeddings

ROWS = np.eye(3, 4, dtype=np.float32)
FIXED = pa.FixedSizeListArray.from_arrays(pa.array(ROWS.ravel()), 4)
HOLDERS = {
    "lists": pa.array(ROWS.tolist()),
    "fixed": FIXED,
    "chunked": pa.chunked_array([FIXED[:1], FIXED[1:]]),
    "tensors": pa.FixedShapeTensorArray.from_numpy_ndarray(ROWS),
    "table": pa.table(list(ROWS.T), list("abcd")),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_arrow_gives_its_rows(holder):
    np.testing.assert_array_equal(Embeddings.of(HOLDERS[holder]).rows(slice(None)), ROWS)


def test_a_missing_row_is_refused():
    with pytest.raises(ValueError, match="rows of the same length"):
        Embeddings.of(pa.array([[1.0, 0.0], None]))
