"""The sample's documents as points, and their clusters."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, unit_rows
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import word_relevance
from gensim_ot.core.geometry import clustering, neighbours
from gensim_ot.core.geometry.clustering import consensus
from gensim_ot.core.geometry.word_space import WordSpace, document_directions
from gensim_ot.core.workers import Workers

RUNS, ROUGH_RUNS = 9, 3
_RUN_CLUSTERS = 1200  # of all runs together, since a run's time grows with its clusters' square
_RUN_POINTS, _POINTS_PER_CLUSTER = 4096, 80  # a run sees the larger number
_SURPLUS, _FEWEST_LEAVES, _MOST_EXTRA_LEAVES = 4, 64, 1000
NEIGHBOURS, SMOOTHING_STEPS = 10, 3
WORD_WEIGHT = 1.3  # times the cosine distance between neighbouring embeddings
_LIFT = 0.3
_LEANING = 0.1  # enough to settle a near tie


class Points(NamedTuple):
    """A unit vector per document that the start places."""

    centred: Floats  # what sets a document apart, by which it is clustered
    plain: Floats  # documents without a word in common are at right angles
    nearest: Ints | None = None  # each one's neighbours, if placing them has found those

    def select(self, keep: Mask | Ints) -> Points:
        """Return some of the documents."""
        return Points(self.centred[keep], self.plain[keep])

    def leaning_to(self, topics: Ints) -> Points:
        """Move each a little towards its earlier topic, if it had one, so that fewer change it."""
        centres = unit_rows(membership(topics, topics.max() + 2) @ self.centred)  # -1 gets zeros
        return Points(unit_rows(self.centred + np.float32(_LEANING) * centres[topics]), self.plain)


def agreed_clusters(data: TrainingSet, points: Points, count: int) -> Ints:
    """Return the consensus of several runs of `merged_k_means`."""
    found = consensus(_runs(data, points, count, RUNS), data.workers)
    # In the order of their first documents, which rounding cannot change as it can the merges'.
    firsts = np.unique(found, return_index=True)[1]
    return firsts.argsort().argsort()[found]


def merged_k_means(points: Points, count: int, workers: Workers, rng: np.random.Generator) -> Ints:
    """Find several times too many clusters in some of the points, and merge them down.

    k-means alone splits large themes and lumps small ones together.
    """
    seen = rng.permutation(len(points.centred))[: max(_RUN_POINTS, _POINTS_PER_CLUSTER * count)]
    centred, plain, _ = points.select(np.sort(seen))
    surplus = max(min(_SURPLUS * count, count + _MOST_EXTRA_LEAVES), _FEWEST_LEAVES)
    leaves = clustering.k_means(centred, surplus, workers, rng)
    found = clustering.merge(centred, plain, leaves).cut(count)
    return clustering.refine(points.centred, unit_rows(clustering.sums(centred, found)), workers)


def _runs(data: TrainingSet, points: Points, count: int, most: int) -> list[Ints]:
    """Run `merged_k_means` side by side, less often if there are many clusters."""
    runs = int(np.clip(_RUN_CLUSTERS * most // (count * RUNS), 1, most))
    own = data.workers if runs < data.workers.count else Workers()
    streams = [data.rng(f"clusters {run} of {most}") for run in range(runs)]
    return list(data.workers.map(lambda rng: merged_k_means(points, count, own, rng), streams))


def points_of(data: TrainingSet, space: WordSpace, count: int) -> Points:
    """Place the documents for about `count` clusters, with their embeddings if they have any."""
    if data.projected is not None:
        return embedded_points(data, space, count)
    points = word_points(data, space)
    if "labels" in data.sample.metadata:
        return points
    # Words that tell rough clusters apart count for more. The root keeps later runs free to differ.
    weights = _relevance(data, _runs(data, points, count, ROUGH_RUNS))
    return word_points(data, space, np.sqrt(weights))


def word_points(data: TrainingSet, space: WordSpace, weights: Floats | None = None) -> Points:
    """Place each document at the direction of its words."""
    plain = document_directions(data, space, weights)
    return Points(centre(plain), plain)


def _relevance(data: TrainingSet, runs: list[Ints]) -> Floats:
    placed = data.sample.select(data.placed)
    return np.mean(list(data.workers.map(lambda run: word_relevance(placed, run), runs)), axis=0)


def centre(points: Floats) -> Floats:
    """Take out what all themes share."""
    return unit_rows(points - clustering.common_direction(points))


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
    assert data.projected is not None
    sentences = unit_rows(data.projected[data.placed])
    streams = [data.rng(f"rough clusters {run}") for run in range(ROUGH_RUNS)]
    rough = data.workers.map(
        lambda rng: clustering.k_means(sentences, count, Workers(), rng), streams
    )
    # Words that cut across the embeddings' clusters, as those of one language do, count for little.
    weights = np.square(_relevance(data, list(rough)) / data.frequencies.idf)
    words = document_directions(data, space, weights.astype(np.float32))
    has_words = words.any(axis=1)
    words[has_words] = centre(words[has_words])
    return unit_rows(
        np.hstack(
            (sentences, np.float32(WORD_WEIGHT * neighbours.spread(sentences, NEIGHBOURS)) * words)
        )
    )
