"""The types of arrays, and the operations on rows and labels that recur."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length one, as float32. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    divisors = np.where(lengths > 0, lengths, 1)
    return (rows / divisors[:, None]).astype(np.float32, copy=False)


def shares(rows: Floats) -> Floats:
    """Scale each non-negative row to sum to one. A zero row gets equal shares."""
    totals = rows.sum(axis=1, keepdims=True)
    if totals.all():
        return rows / totals
    return shares(np.where(totals > 0, rows, rows.dtype.type(1)))


def one_hot(labels: Ints, count: int) -> Floats:
    """Return a row per label, with a one in its column. The row of the label -1 is zero."""
    return np.equal.outer(labels, np.arange(count)).astype(np.float32)


def membership(labels: Ints, count: int) -> sparse.csr_matrix:
    """Return `one_hot` transposed and sparse, so that a product with it adds up rows by label."""
    rows = np.flatnonzero(labels >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_matrix((ones, (labels[rows], rows)), (count, len(labels)))


def without_gaps(labels: Ints) -> Ints:
    """Renumber non-negative labels as 0, 1, 2 and so on, in their own order."""
    is_used = np.bincount(labels) > 0
    return is_used.cumsum()[labels] - 1


def whole_parts(parts: Floats) -> Ints:
    """Round some parts so that they keep their total."""
    return np.diff(np.rint(parts.cumsum()), prepend=0).astype(np.int64)


def first_copies(values: Ints) -> Mask:
    """Mark the first occurrence of each value."""
    _, firsts = np.unique(values, return_index=True)
    is_first = np.zeros(len(values), bool)
    is_first[firsts] = True
    return is_first


def even_draws(weights: Floats | Ints, count: int) -> Ints:
    """Draw positions in proportion to their weights, by systematic sampling."""
    quantiles = (np.arange(count) + 0.5) / count
    return weights.cumsum().searchsorted(quantiles * weights.sum())


def stratified_sample(labels: Ints, size: int) -> Ints:
    """Pick about `size` positions, evenly spaced within each class, and some from every class."""
    share = min(1.0, size / len(labels))
    class_ends = np.bincount(labels).cumsum()
    picks = []
    for members in np.split(np.argsort(labels, kind="stable"), class_ends[:-1]):
        count = int(np.ceil(share * len(members)))
        picks.append(members[np.linspace(0, len(members), count, endpoint=False, dtype=int)])
    return np.sort(np.concatenate(picks))
