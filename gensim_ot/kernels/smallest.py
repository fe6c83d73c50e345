"""The few smallest values of each column. Eight columns are compared at once, without a branch."""

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.kernels.lanes import LANES, any_less, load, splat, store, where_less
from gensim_ot.kernels.padding import Padded
from gensim_ot.support.arrays import Floats, Ints


def smallest_in_columns(values: Floats, count: int) -> Ints:
    """Return, for each column, the rows of its `count` smallest values, smallest first.

    A column must have that many finite ones.
    """
    table, width = Padded.of(values)
    best, rows = np.zeros((2, count, table.shape[1]), np.float32)
    best.fill(np.inf)
    select_smallest(table, best, rows)
    return rows[:, :width].T.astype(np.int64, order="C")


@kernel
def select_smallest(values: Floats, best: Floats, rows: Floats) -> None:
    """Keep each column of `best` sorted by insertion, and its `rows` along with it."""
    width, last = values.shape[1], (len(best) - 1) * values.shape[1]
    for r in range(len(values)):
        for c in range(0, width, LANES):
            value = carried = load(values, r * width + c)
            if any_less(value, load(best, last + c)):
                row, at = splat(np.float32(r)), c
                for _ in range(len(best)):
                    held, held_row = load(best, at), load(rows, at)
                    store(best, at, where_less(value, held, carried, held))
                    store(rows, at, where_less(value, held, row, held_row))
                    carried = where_less(value, held, held, carried)
                    row, at = where_less(value, held, held_row, row), at + width
