"""The sample's documents as points, and their clusters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import clustering, neighbours
from gensim_ot.geometry.embedding import WordSpace, multiply
from gensim_ot.solvers.relevance import word_relevance
from gensim_ot.support.arrays import Floats, Ints, Mask, unit_rows

_SURPLUS, _FEWEST_LEAVES, _MOST_EXTRA_LEAVES = 4, 64, 1000
_SURPLUS_STEPS, _FINAL_STEPS = 4, 10
NEIGHBOURS, SMOOTHING_STEPS = 10, 3
WORD_WEIGHT = 1.3  # times the cosine distance between neighbouring embeddings
_ROUGH_STEPS = 5
_LIFT = 0.3


class Points(NamedTuple):
    """A unit vector per document that the start places."""

    centred: Floats  # what sets a document apart, by which it is clustered
    plain: Floats  # documents without a word in common are at right angles
    nearest: Ints | None = None  # each one's neighbours, if placing them has found those

    def select(self, keep: Mask) -> Points:
        """Return some of the documents."""
        return Points(self.centred[keep], self.plain[keep])


def document_points(data: TrainingSet, space: WordSpace) -> Points:
    """Place each document at the direction of its words."""
    plain = unit_rows(multiply(data.tfidf, space.weighted, data.workers))
    return Points(centre(plain), plain)


def centre(points: Floats) -> Floats:
    """Take out what all themes share."""
    return unit_rows(points - clustering.common_direction(points))


def merged_k_means(data: TrainingSet, points: Points, count: int) -> Ints:
    """Find several times too many clusters, and merge them down to at most `count`.

    k-means alone splits large themes and lumps small ones together.
    """
    surplus = max(min(_SURPLUS * count, count + _MOST_EXTRA_LEAVES), _FEWEST_LEAVES)
    rng = data.rng("clusters")
    leaves = clustering.k_means(points.centred, surplus, _SURPLUS_STEPS, data.workers, rng)
    tree = clustering.merge(points.centred, points.plain, leaves)
    found = clustering.refine(points.centred, tree.cut(count), _FINAL_STEPS, data.workers)
    # In the order of their first documents, which rounding cannot change as it can the merges'.
    firsts = np.unique(found, return_index=True)[1]
    return firsts.argsort().argsort()[found]


def embedded_points(data: TrainingSet, space: WordSpace, count: int) -> Points:
    """Join each embedding with its document's words, and average it with its neighbours.

    That draws dense regions together, as UMAP does before a clustering, at a fraction of its cost.
    """
    joined = joined_points(data, space, count)
    links = int(np.clip(len(joined) / count / 3, 1, NEIGHBOURS))  # fewer than a topic's documents
    nearest = neighbours.nearest_points(joined, links + 1, data.workers, data.rng("neighbours"))
    points = neighbours.smoothed(
        joined, neighbours.neighbour_graph(nearest), SMOOTHING_STEPS, data.workers
    )
    # An encoder's own cosines have no natural zero, so one more axis gives all a little in common.
    return Points(points, np.pad(points, ((0, 0), (0, 1)), constant_values=_LIFT), nearest)


def joined_points(data: TrainingSet, space: WordSpace, count: int) -> Floats:
    """Let the words count for more, the less sure the embeddings are of a document's neighbours."""
    assert data.points is not None
    sentences = unit_rows(data.points[data.placed])
    rough = np.full(len(data.sample), -1)
    rough[data.placed] = clustering.k_means(
        sentences, count, _ROUGH_STEPS, data.workers, data.rng("rough clusters")
    )
    # Words that cut across the embeddings' clusters, as those of one language do, count for little.
    weights = np.square(word_relevance(data.sample, rough) / data.frequencies.idf)
    vectors = space.weighted * weights[:, None].astype(np.float32)
    words = unit_rows(multiply(data.tfidf, vectors, data.workers))
    has_words = words.any(axis=1)
    words[has_words] = centre(words[has_words])
    return unit_rows(
        np.hstack(
            (sentences, np.float32(WORD_WEIGHT * neighbours.spread(sentences, NEIGHBOURS)) * words)
        )
    )
