"""The sample's documents as points, and their clusters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import clustering
from gensim_ot.geometry.embedding import WordSpace, multiply
from gensim_ot.support.arrays import Floats, Ints, Mask, unit_rows

_SURPLUS, _FEWEST_LEAVES, _MOST_EXTRA_LEAVES = 4, 64, 1000
_SURPLUS_STEPS, _FINAL_STEPS = 4, 10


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
