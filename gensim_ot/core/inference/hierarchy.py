"""The tree of a model's topics, by Ward's method on the cosines between them."""

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, unit_rows

_MOST_WORDS = 2000  # of a topic, by which it is compared with others
_DISCOUNT = 0.75  # documents, taken off each count so that one document's words say little
_SMOOTHING = (
    0.8  # the weight of a topic's neighbours against its own; at one, a pair would coincide
)
_WORD_WEIGHT = 0.25  # the words' share of a cosine, where the embeddings give the rest


def topic_vectors(counts: sparse.csr_matrix, idf: Floats) -> sparse.csr_matrix:
    """Return a unit row per topic: the square roots of its commonest words' counts, times idf."""
    vectors = counts.astype(np.float32)
    for topic in range(vectors.shape[0]):
        entries = slice(vectors.indptr[topic], vectors.indptr[topic + 1])
        weights = vectors.data[entries]  # a view, which is changed in place
        if len(weights) > _MOST_WORDS:
            rarest = np.argpartition(-weights, _MOST_WORDS)[_MOST_WORDS:]
            weights[rarest] = 0
        # A topic whose counts are all below one would otherwise lose every word.
        discount = _DISCOUNT * min(weights.max(initial=0), 1)
        weights[:] = np.sqrt(np.maximum(weights - discount, 0))
        weights *= idf[vectors.indices[entries]]
        length = np.linalg.norm(weights)
        if length > 0:
            weights /= length
    vectors.eliminate_zeros()
    return vectors


def linkage(words: sparse.csr_matrix, embeddings: Floats | None) -> Floats:
    """Return SciPy's linkage matrix, from each topic's unit vectors of words and of embeddings."""
    from scipy.cluster import hierarchy

    num_topics = words.shape[0]
    if num_topics < 2:
        return np.empty((0, 4))

    gram = (words @ words.T).toarray().astype(np.float64)
    if num_topics > 2:  # two centred vectors are always opposite
        gram = _cosines(_centred(gram))
    if embeddings is not None:
        gram = _WORD_WEIGHT * gram + (1 - _WORD_WEIGHT) * (embeddings @ embeddings.T)

    cosines = _cosines(_drawn_to_neighbours(gram))
    pair_cosines = cosines[np.triu_indices(num_topics, 1)]
    distances = np.sqrt(np.maximum(2 - 2 * pair_cosines, 0))
    return hierarchy.linkage(distances, "ward")


def cut(tree: Floats, count: int) -> list[list[int]]:
    """Cut a linkage matrix where `count` branches are left, and return the topics of each."""
    num_topics = len(tree) + 1
    branches = {topic: [topic] for topic in range(num_topics)}
    merges = tree[: num_topics - count, :2].astype(int).tolist()
    for node, (left, right) in enumerate(merges, num_topics):
        branches[node] = branches.pop(left) + branches.pop(right)
    return list(branches.values())


def _centred(gram: Floats) -> Floats:
    """Return the Gram matrix of the same vectors, each less their mean."""
    return gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()


def _drawn_to_neighbours(gram: Floats) -> Floats:
    """Return the Gram matrix of the same vectors, each drawn towards its nearest few.

    That keeps a family of topics together in the tree.
    """
    num_topics = len(gram)
    num_neighbours = int(np.sqrt(num_topics)) - 1
    if num_neighbours == 0:
        return gram
    to_others = np.maximum(gram - np.diag(gram.diagonal()), 0)
    to_last_neighbour = np.sort(to_others, axis=1)[:, -num_neighbours, None]
    to_neighbours = np.where(to_others >= to_last_neighbour, to_others, 0)
    either_way = np.maximum(to_neighbours, to_neighbours.T)
    weights = np.eye(num_topics) + _SMOOTHING * unit_rows(either_way)
    return weights @ gram @ weights.T


def _cosines(gram: Floats) -> Floats:
    lengths = np.sqrt(np.maximum(gram.diagonal(), 1e-12))
    return gram / lengths / lengths[:, None]
