"""Clusters the sample's documents, by their words and any sentence embeddings."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, unit_rows, without_gaps
from gensim_ot.core.corpus.repeated_text import point_hashes
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import word_relevance
from gensim_ot.core.geometry import clustering, neighbours
from gensim_ot.core.geometry.word_space import WordSpace, document_directions
from gensim_ot.core.initialization.seeds import Anchors, Seeds
from gensim_ot.core.workers import Workers

RUNS = 9  # of k-means, whose consensus is taken
ROUGH_RUNS = 3  # before those, to find the words that tell themes apart
_RUN_CLUSTERS = 1200  # of all runs together, since a run's time grows with its clusters' square
# A run sees so many documents, or so many for each cluster if that is more.
_RUN_DOCUMENTS = 4096
_DOCUMENTS_PER_CLUSTER = 80
# A run first finds so many times too many clusters, the leaves, within these limits.
_SURPLUS = 4
_FEWEST_LEAVES = 64
_MOST_EXTRA_LEAVES = 1000
_NEIGHBOURS = 10  # that an embedding is averaged with
_SMOOTHING_STEPS = 3
_WORD_WEIGHT = 1.3  # beside an embedding, times the cosine distance between neighbouring ones
_COMMON_AXIS = 0.3  # that all embeddings get, since their own cosines have no natural zero
_LEANING = 0.1  # towards an earlier topic: enough to settle a near tie


class DocumentVectors(NamedTuple):
    """Two unit vectors for each of the sample's placed documents."""

    centred: Floats  # without what all themes share; the documents are clustered by these
    plain: Floats  # documents without a word in common are at right angles

    def select(self, keep: Mask | Ints) -> DocumentVectors:
        """Return those of some of the documents."""
        return DocumentVectors(self.centred[keep], self.plain[keep])


def find_clusters(data: TrainingSet, space: WordSpace, count: int, seeds: Seeds | None) -> Ints:
    """Label the sample's documents with at most `count` clusters, which respect seeds and labels.

    A document that cannot be placed is in the first.
    """
    metadata = data.sample.metadata
    vectors = _document_vectors(data, space, count)
    if "old_topics" in metadata:  # a refit
        vectors = _leaning_to(metadata["old_topics"][data.placed], vectors)
    anchors = seeds.anchors(data.tfidf, vectors.centred) if seeds else None
    if "labels" in metadata:
        placed = _clusters_by_class(data, vectors, count, metadata["labels"][data.placed])
        if anchors:
            placed = anchors.renumber(vectors.centred, placed, count)
    else:
        placed = _agreed_clusters(data, vectors, count)
        if anchors:
            placed = _clusters_around(anchors, data, vectors, placed, count)
    clusters = np.zeros(len(data.sample), np.int64)
    clusters[data.placed] = placed
    return clusters


# The documents' vectors


def _document_vectors(data: TrainingSet, space: WordSpace, count: int) -> DocumentVectors:
    """Give the documents vectors that suit about `count` clusters."""
    if data.projected is not None:
        joined = joined_with_words(data, space, count)
        links = int(np.clip(len(joined) / count / 3, 1, _NEIGHBOURS))  # fewer than a topic has
        nearest = neighbours.nearest_points(joined, links + 1, data.workers, data.rng("neighbours"))
        return smoothed_vectors(joined, nearest, data.workers)
    vectors = vectors_from_words(data, space)
    if "labels" in data.sample.metadata:
        return vectors
    # Words that tell rough clusters apart count for more. The root keeps later runs free to differ.
    rough = _runs(data, vectors, count, ROUGH_RUNS)
    return vectors_from_words(data, space, np.sqrt(_mean_relevance(data, rough)))


def vectors_from_words(
    data: TrainingSet, space: WordSpace, weights: Floats | None = None
) -> DocumentVectors:
    """Place each document at the direction of its words."""
    plain = document_directions(data, space, weights)
    return DocumentVectors(_centred(plain), plain)


def smoothed_vectors(joined: Floats, nearest: Ints, workers: Workers) -> DocumentVectors:
    """Average each document's vector with the first few of its `nearest`.

    That draws dense regions together, as UMAP does before a clustering, at a fraction of its cost.
    """
    graph = neighbours.neighbour_graph(nearest[:, : _NEIGHBOURS + 1])
    smoothed = neighbours.smoothed(joined, graph, _SMOOTHING_STEPS, workers)
    plain = np.pad(smoothed, ((0, 0), (0, 1)), constant_values=_COMMON_AXIS)
    return DocumentVectors(smoothed, plain)


def joined_with_words(data: TrainingSet, space: WordSpace, count: int) -> Floats:
    """Join each embedding with its document's words, for about `count` clusters.

    The words count for more, the less sure the embeddings are of a document's neighbours.
    """
    assert data.projected is not None
    sentences = unit_rows(data.projected[data.placed])
    rngs = [data.rng(f"rough clusters {run}") for run in range(ROUGH_RUNS)]
    rough = list(data.workers.map(partial(clustering.k_means, sentences, count, Workers()), rngs))
    # Words that cut across the embeddings' clusters, as those of one language do, count for little.
    weights = np.square(_mean_relevance(data, rough) / data.frequencies.idf)
    words = document_directions(data, space, weights.astype(np.float32))
    has_words = words.any(axis=1)
    words[has_words] = _centred(words[has_words])
    word_weight = np.float32(_WORD_WEIGHT * neighbours.spread(sentences, _NEIGHBOURS))
    return unit_rows(np.hstack((sentences, word_weight * words)))


def _mean_relevance(data: TrainingSet, runs: list[Ints]) -> Floats:
    placed = data.sample.select(data.placed)
    return np.mean(list(data.workers.map(partial(word_relevance, placed), runs)), axis=0)


def _centred(vectors: Floats) -> Floats:
    return unit_rows(vectors - clustering.common_direction(vectors))


def _leaning_to(topics: Ints, vectors: DocumentVectors) -> DocumentVectors:
    """Move each document a little towards its earlier topic, so that fewer change it."""
    # There is one more centre, of zeros, for the documents whose topic is -1.
    centres = unit_rows(membership(topics, topics.max() + 2) @ vectors.centred)
    moved = vectors.centred + np.float32(_LEANING) * centres[topics]
    return DocumentVectors(unit_rows(moved), vectors.plain)


# Their clusters


def _agreed_clusters(data: TrainingSet, vectors: DocumentVectors, count: int) -> Ints:
    """Return the consensus of several runs, which depends less on chance than any one of them."""
    clusters = clustering.consensus(_runs(data, vectors, count, RUNS), data.workers)
    # Number them by their first documents, which rounding cannot change as it can the merges.
    _, firsts = np.unique(clusters, return_index=True)
    return firsts.argsort().argsort()[clusters]


def _runs(data: TrainingSet, vectors: DocumentVectors, count: int, most: int) -> list[Ints]:
    """Run `_merged_k_means` up to `most` times, and less often if there are many clusters."""
    num_runs = int(np.clip(_RUN_CLUSTERS * most // (count * RUNS), 1, most))
    within_a_run = data.workers if num_runs < data.workers.count else Workers()
    rngs = [data.rng(f"clusters {run} of {most}") for run in range(num_runs)]
    return list(data.workers.map(partial(_merged_k_means, vectors, count, within_a_run), rngs))


def _merged_k_means(
    vectors: DocumentVectors, count: int, workers: Workers, rng: np.random.Generator
) -> Ints:
    """Find several times too many clusters in some of the documents, and merge them down.

    k-means alone splits large themes and lumps small ones together.
    """
    num_seen = max(_RUN_DOCUMENTS, _DOCUMENTS_PER_CLUSTER * count)
    seen = vectors.select(np.sort(rng.permutation(len(vectors.centred))[:num_seen]))
    num_leaves = max(min(_SURPLUS * count, count + _MOST_EXTRA_LEAVES), _FEWEST_LEAVES)
    leaves = clustering.k_means(seen.centred, num_leaves, workers, rng)
    merged = clustering.merge(seen.centred, seen.plain, leaves, count).cut(count)
    centres = clustering.centres_of(seen.centred, merged)
    return clustering.refine(vectors.centred, centres, workers)


def _clusters_around(
    anchors: Anchors, data: TrainingSet, vectors: DocumentVectors, unseeded: Ints, count: int
) -> Ints:
    """Let the seeded topics take their documents first, and cluster what they leave."""
    others = anchors.others(count)
    if not len(others):
        nearest = clustering.nearest(vectors.centred, anchors.directions, data.workers)
        return anchors.topics[nearest]
    clusters = anchors.attract(vectors.centred, unseeded)
    is_left = clusters < 0
    if is_left.any():
        clusters[is_left] = others[_agreed_clusters(data, vectors.select(is_left), len(others))]
    return clusters


def _clusters_by_class(
    data: TrainingSet, vectors: DocumentVectors, count: int, labels: Ints
) -> Ints:
    """Share the clusters out among the classes, or merge classes if there are too many."""
    is_labelled = labels >= 0
    given = without_gaps(labels[is_labelled])
    centres = clustering.centres_of(vectors.centred[is_labelled], given)
    classes = clustering.nearest(vectors.centred, centres, data.workers)
    classes[is_labelled] = given
    if len(centres) >= count:
        return clustering.merge(vectors.centred, vectors.plain, classes).cut(count)

    # Each further cluster goes to the class whose clusters are the largest.
    sizes = np.bincount(classes)
    allowances = np.ones(len(centres), np.int64)
    for _ in range(count - len(centres)):
        allowances[(sizes / allowances).argmax()] += 1

    clusters = np.empty_like(classes)
    first = 0
    for label, allowance in enumerate(allowances.tolist()):
        is_member = classes == label
        within = _clusters_within(data, vectors.select(is_member), allowance)
        clusters[is_member] = first + within
        first += within.max() + 1
    return clusters


def _clusters_within(data: TrainingSet, members: DocumentVectors, count: int) -> Ints:
    """Cluster one class's documents. Copies count once, or one text could become a topic."""
    _, firsts, places = np.unique(
        point_hashes(members.centred), return_index=True, return_inverse=True
    )
    distinct = members.select(firsts)
    return _merged_k_means(distinct, count, data.workers, data.rng("clusters"))[places]
