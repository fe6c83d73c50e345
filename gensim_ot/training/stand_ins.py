"""Documents made up from topics' counts, which stand in for those that are gone."""

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Floats, Ints, shares


def stand_ins(
    counts: sparse.csr_matrix,
    documents: Floats,
    tokens: Floats,
    ids: Ints,
    rng: np.random.Generator,
) -> tuple[Block, Ints]:
    """Deal each topic's tokens out to its documents. Return those, and the topic of each."""
    sizes, rows, words = np.maximum(np.rint(documents), 1).astype(np.int64), [], []
    for topic, first in enumerate(sizes.cumsum() - sizes):
        row, total = counts[topic].astype(np.float64), max(round(tokens[topic]), sizes[topic])
        if row.nnz:  # evenly spaced draws give each word its due, where random ones lose some
            places = (np.arange(total) + rng.random()) / total
            drawn = shares(row.data[None])[0].cumsum().searchsorted(places).clip(max=row.nnz - 1)
            words.append(rng.permutation(row.indices[drawn]))
            rows.append(first + np.arange(total) % sizes[topic])
    entries = np.concatenate(rows), np.concatenate(words)
    ones, shape = np.ones(len(entries[0]), np.float32), (sizes.sum(), counts.shape[1])
    matrix = sparse.csr_matrix((ones, entries), shape)
    arrays = matrix.indptr.astype(np.int64), ids[matrix.indices].astype(np.int32), matrix.data
    block = Block(*arrays, int(ids.max()) + 1, np.arange(shape[0]))
    return block, np.arange(len(sizes)).repeat(sizes)
