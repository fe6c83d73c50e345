"""Array types, and the row operations that recur."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length one, as float32; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return (rows / np.where(lengths > 0, lengths, 1)[:, None]).astype(np.float32, copy=False)


def shares(rows: Floats) -> Floats:
    """Scale each non-negative row to sum to one; a zero row gets equal shares."""
    totals = rows.sum(axis=1, keepdims=True)
    if totals.all():
        return rows / totals
    return shares(np.where(totals > 0, rows, rows.dtype.type(1)))


def one_hot(labels: Ints, count: int) -> Floats:
    """Return a row per label, with a one in its column. That of -1 is zero."""
    return np.equal.outer(labels, np.arange(count)).astype(np.float32)


def membership(labels: Ints, count: int) -> sparse.csr_matrix:
    """Return `one_hot` transposed and sparse, so that a product with it adds up rows by label."""
    (rows,) = np.nonzero(labels >= 0)
    ones = np.ones(len(rows), np.float32)
    return sparse.csr_matrix((ones, (labels[rows], rows)), (count, len(labels)))


def whole_parts(parts: Floats) -> Ints:
    """Round some parts so that they keep their total."""
    return np.diff(np.rint(parts.cumsum()), prepend=0).astype(np.int64)


def first_copies(hashes: Ints) -> Mask:
    """Mark the first of each value."""
    is_first = np.zeros(len(hashes), bool)
    is_first[np.unique(hashes, return_index=True)[1]] = True
    return is_first


def even_draws(weights: Floats | Ints, count: int) -> Ints:
    """Draw positions at even steps through their weights, so that each heavy one gets its due."""
    quantiles = (np.arange(count) + 0.5) / count
    return weights.cumsum().searchsorted(quantiles * weights.sum())


def stratified_sample(labels: Ints, size: int) -> Ints:
    """Pick about `size` positions, evenly spaced within each class, and some from every class."""
    share = min(1.0, size / len(labels))
    members = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])
    picks = [
        own[np.linspace(0, len(own), int(np.ceil(share * len(own))), endpoint=False, dtype=int)]
        for own in members
    ]
    return np.sort(np.concatenate(picks))
