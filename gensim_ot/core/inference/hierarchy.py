"""The tree of a model's topics, by Ward's method."""

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, unit_rows

_MOST_WORDS = 2000  # of a topic
_DISCOUNT = 0.75  # of each count, so that one document's words say little
_SMOOTHING = 0.8  # of a topic's neighbours, against its own; at one, a pair would coincide
WORD_WEIGHT = 0.25  # of the words' cosines, beside those of the embeddings


def topic_vectors(counts: sparse.csr_matrix, idf: Floats) -> sparse.csr_matrix:
    """Return a unit row per topic: the roots of its commonest words' counts, times idf."""
    vectors = counts.astype(np.float32)
    for topic in range(vectors.shape[0]):
        row = vectors.data[own := slice(*vectors.indptr[topic : topic + 2])]
        if len(row) > _MOST_WORDS:
            row[np.argpartition(-row, _MOST_WORDS)[_MOST_WORDS:]] = 0
        row[:] = np.sqrt(np.maximum(row - _DISCOUNT * min(row.max(initial=0), 1), 0))
        row *= idf[vectors.indices[own]]
        row /= np.linalg.norm(row) or 1
    vectors.eliminate_zeros()
    return vectors


def linkage(words: sparse.csr_matrix, embeddings: Floats | None) -> Floats:
    """Return SciPy's linkage matrix, from each topic's unit vectors of words and of embeddings.

    Each topic is first drawn towards its nearest, which keeps a family of topics together.
    """
    from scipy.cluster import hierarchy

    if (count := words.shape[0]) < 2:
        return np.empty((0, 4))
    gram = (words @ words.T).toarray().astype(np.float64)
    if count > 2:
        gram = _cosines(gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean())
    if embeddings is not None:
        gram = WORD_WEIGHT * gram + (1 - WORD_WEIGHT) * (embeddings @ embeddings.T)
    others = np.maximum(gram - np.diag(gram.diagonal()), 0)
    reach = int(np.sqrt(count)) - 1
    near = others * (others >= np.sort(others, axis=1)[:, -reach, None]) * (reach > 0)
    weights = np.eye(count) + _SMOOTHING * unit_rows(np.maximum(near, near.T))
    cosines = _cosines(weights @ gram @ weights.T)[np.triu_indices(count, 1)]
    return hierarchy.linkage(np.sqrt(np.maximum(2 - 2 * cosines, 0)), "ward")


def cut(tree: Floats, count: int) -> list[list[int]]:
    """Return the topics under each of the `count` branches that are left at some height."""
    branches = {topic: [topic] for topic in range(len(tree) + 1)}
    for node, (left, right) in enumerate(tree[: len(branches) - count, :2], len(branches)):
        branches[node] = branches.pop(int(left)) + branches.pop(int(right))
    return list(branches.values())


def merged_numbers(groups: list[list[int]], count: int) -> Ints:
    """Give a group the place of its first topic, and close the gaps."""
    firsts = np.arange(count)
    for group in filter(None, groups):
        firsts[group] = min(group)
    return np.unique(firsts, return_inverse=True)[1]


def _cosines(gram: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-12))
    return gram / lengths / lengths[:, None]
