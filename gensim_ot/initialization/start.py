"""The start: the sample's documents in clusters, which any solver can take as its first topics."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import clustering
from gensim_ot.geometry.clustering import MergeTree
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.initialization.anchors import Anchors
from gensim_ot.initialization.clusters import Points, document_points, merged_k_means
from gensim_ot.initialization.embedded import embedded_points
from gensim_ot.initialization.seeds import Seeds
from gensim_ot.support.arrays import Ints, unit_rows


class Start(NamedTuple):
    """What an `Initializer` finds."""

    clusters: Ints  # by document of the sample; one that is not placed is in the first
    tree: MergeTree | None = None  # of the placed documents, before any seed words act


Initializer = Callable[[TrainingSet, WordSpace, int, Seeds | None], Start]
"""From a training set, a vector per word, the number of topics and any seed words, to a start."""


def clustered_start(
    data: TrainingSet, space: WordSpace, num_topics: int, seeds: Seeds | None
) -> Start:
    """Find at most `num_topics` clusters, which respect seed words, labels and pinned topics."""
    points = points_of(data, space, num_topics)
    labels = data.sample.metadata.get("labels")
    if labels is None:
        found, tree = merged_k_means(data, points, num_topics)
    else:
        found, tree = _by_class(data, points, num_topics, labels[data.placed]), None
    anchors = seeds.anchors(data.tfidf, points.centred) if seeds else None
    pinned = data.sample.metadata.get("pinned", np.full(len(data.sample), -1))[data.placed]
    if (pinned >= 0).any():
        anchors = Anchors.of_documents(points.centred, pinned).over(anchors)
    if anchors and labels is None:
        found = np.where(pinned >= 0, pinned, _around(anchors, data, points, found, num_topics))
    elif anchors:
        found = anchors.renumber(points.centred, found, num_topics)
    clusters = np.zeros(len(data.sample), np.int64)
    clusters[data.placed] = found
    return Start(clusters, tree)


def points_of(data: TrainingSet, space: WordSpace, count: int) -> Points:
    """Place the documents for about `count` clusters, with their embeddings if they have any."""
    if data.points is None:
        return document_points(data, space)
    return embedded_points(data, space, count)


def _around(anchors: Anchors, data: TrainingSet, points: Points, plain: Ints, count: int) -> Ints:
    """Let the anchored topics take their documents first, and cluster what they leave."""
    clusters, others = anchors.attract(points.centred, plain), anchors.others(count)
    left = clusters < 0
    if not len(others):
        return anchors.topics[clustering.nearest(points.centred, anchors.directions, data.workers)]
    if left.any():
        clusters[left] = others[merged_k_means(data, points.select(left), len(others))[0]]
    return clusters


def _by_class(data: TrainingSet, points: Points, count: int, labels: Ints) -> Ints:
    """Share the clusters out among the classes, or merge classes if there are too many."""
    known = labels >= 0
    given = np.unique(labels[known], return_inverse=True)[1]
    centres = unit_rows(clustering.sums(points.centred[known], given))
    classes = clustering.nearest(points.centred, centres, data.workers)
    classes[known] = given
    if len(centres) >= count:
        return clustering.merge(points.centred, points.plain, classes).cut(count)
    sizes, allowance = np.bincount(classes), np.ones(len(centres), np.int64)
    for _ in range(count - len(centres)):
        allowance[(sizes / allowance).argmax()] += 1
    clusters, used = np.empty_like(classes), 0
    for label, allowed in enumerate(allowance.tolist()):
        members = classes == label
        clusters[members] = used + merged_k_means(data, points.select(members), allowed)[0]
        used = clusters[members].max() + 1
    return clusters
