"""Each operation on lanes, compiled, against its own NumPy definition."""

import numba
import numpy as np
import pytest

from gensim_ot.core.kernels import lanes
from gensim_ot.core.kernels.lanes import load, splat, store
from gensim_ot.core.kernels.product import Padded


def everything(values, out):
    """Apply every operation. It runs compiled, or as it is."""
    a = load(values, 1)
    b = load(values, 9)
    store(out, 0, (a + b) * a / b - splat(lanes.total(b)))
    store(out, 8, lanes.maximum(a, b) - lanes.minimum(a, splat(0.5)))
    store(out, 16, lanes.where_positive(a, b) + lanes.floor(a))
    store(out, 24, lanes.sqrt(a * a) + lanes.power_of_two(lanes.floor(b)))
    store(out, 32, lanes.exponent(a * a))
    store(out, 40, lanes.mantissa(a * a))
    lanes.store_totals(out, 48, a, b, a * b, a * a)
    store(out, 56, lanes.where_less(a, b, a * a, b))
    out[64] = lanes.any_less(a, b)
    out[65] = lanes.any_less(a, a)
    return out


def test_compiled_lanes_do_as_numpy_does():
    values = np.random.default_rng(0).normal(0, 3, (3, 6)).astype(np.float32)
    compiled = numba.njit(everything)(values, np.zeros(66, np.float32))
    plain = everything(values, np.zeros(66, np.float32))
    np.testing.assert_allclose(compiled, plain, rtol=1e-5)


def test_bounds_checks_reach_the_last_lane():
    last = numba.njit(boundscheck=True)(lambda values, at: lanes.total(load(values, at)))
    assert last(np.ones(9, np.float32), 1) == 8
    with pytest.raises(IndexError):
        last(np.ones(9, np.float32), 2)


@pytest.mark.parametrize("width", [1, 8, 13])
def test_padding_keeps_the_table(width):
    table = np.random.default_rng(0).random((width, 5)).T
    padded = Padded.of(table, fill=2)
    np.testing.assert_array_equal(padded.table, table.astype(np.float32))
    assert padded.storage.shape == (5, 16 if width > 8 else 8)
    assert (padded.storage[:, width:] == 2).all()
