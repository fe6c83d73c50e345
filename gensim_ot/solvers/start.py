"""Where training starts: clusters of documents. A random start collapses these models."""

import numpy as np

from gensim_ot.geometry import clustering
from gensim_ot.geometry.embedding import multiply
from gensim_ot.solvers.base import as_topics
from gensim_ot.solvers.groundwork import sample_embedding
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.seeds import Seeds
from gensim_ot.support.arrays import Floats, Ints, shares, unit_rows

_BACKGROUND = 0.1
_SURPLUS = 4
_SURPLUS_STEPS, _FINAL_STEPS = 4, 10


def clustered_topics(
    job: Job, num_topics: int, labels: Ints | None = None
) -> tuple[Floats, Floats]:
    """Return starting topics and their mass, for a model with no geometry of its own."""
    clusters = cluster_documents(job, sample_embedding(job), num_topics, labels)
    return cluster_means(job, clusters, num_topics)


def cluster_documents(
    job: Job, embedding: Floats, num_topics: int, labels: Ints | None = None
) -> Ints:
    """Put the sample's documents in at most `num_topics` clusters; empty ones go in the first.

    Clusters respect the job's seed words, and any `labels`, where -1 marks a document without one.
    """
    profiles = job.profiles
    points = unit_rows(multiply(profiles, embedding, job.workers))
    points = unit_rows(points - points.mean(axis=0))
    clusters, has_words = np.zeros(len(job.sample), np.int64), job.sample.sizes > 0
    if labels is None:
        found = _cluster(job, points, num_topics)
    else:
        found = _cluster_by_class(job, points, num_topics, labels[has_words])
    if (seeds := job.seeds) is not None:
        anchors = seeds.anchors(profiles, points)
        if labels is None:
            found = _cluster_around(job, seeds, anchors, points, found, num_topics)
        else:
            found = seeds.renumber(anchors, points, found, num_topics)
    clusters[has_words] = found
    return clusters


def cluster_means(job: Job, clusters: Ints, num_topics: int) -> tuple[Floats, Floats]:
    """Return each cluster's words as a topic, with a little of the whole corpus's, and its mass."""
    documents = job.sample
    cells = clusters[documents.owners] * documents.num_words + documents.words
    counts = np.bincount(cells, documents.weights, num_topics * documents.num_words)
    by_topic = counts.astype(np.float64, copy=False).reshape(num_topics, -1)
    mass, background = by_topic.sum(axis=1), shares(by_topic.sum(axis=0, keepdims=True))
    topics = as_topics((1 - _BACKGROUND) * shares(by_topic) + _BACKGROUND * background)
    return fill_spare_topics(topics, mass, job.rng), mass


def fill_spare_topics(topics: Floats, mass: Floats, rng: np.random.Generator) -> Floats:
    """Replace each topic that got no document with a variation on one that did.

    It happens when there are more topics than distinct documents. Identical topics would stay
    identical, and break pyLDAvis.
    """
    spare = np.flatnonzero(mass == 0)
    models = topics[rng.choice(np.flatnonzero(mass), len(spare))]
    topics = topics.copy()
    topics[spare] = as_topics(models * rng.lognormal(size=models.shape))
    return topics


def _cluster(job: Job, points: Floats, count: int) -> Ints:
    """Find several times too many clusters, and merge them.

    k-means alone splits large themes and lumps small ones together.
    """
    clusters = clustering.k_means(points, _SURPLUS * count, _SURPLUS_STEPS, job.workers, job.rng)
    clusters = clustering.merge(points, clusters, count)
    return clustering.refine(points, clusters, _FINAL_STEPS, job.workers)


def _cluster_around(
    job: Job, seeds: Seeds, anchors: Floats, points: Floats, plain: Ints, count: int
) -> Ints:
    """Let the seeded topics take their documents first, and cluster what they leave."""
    clusters, others = seeds.claim(anchors, points, plain), seeds.others(count)
    left = clusters < 0
    if not len(others):
        return seeds.topics[clustering.nearest(points, anchors, job.workers)]
    if left.any():
        clusters[left] = others[_cluster(job, points[left], len(others))]
    return clusters


def _cluster_by_class(job: Job, points: Floats, count: int, labels: Ints) -> Ints:
    """Share the clusters out among the classes, or merge classes if there are too many."""
    known = labels >= 0
    given = np.unique(labels[known], return_inverse=True)[1]
    centres = unit_rows(clustering.sums(points[known], given))
    classes = clustering.nearest(points, centres, job.workers)
    classes[known] = given
    if len(centres) >= count:
        return clustering.merge(points, classes, count)
    sizes, allowance = np.bincount(classes), np.ones(len(centres), np.int64)
    for _ in range(count - len(centres)):
        allowance[(sizes / allowance).argmax()] += 1
    clusters, used = np.empty_like(classes), 0
    for label, allowed in enumerate(allowance.tolist()):
        members = classes == label
        clusters[members] = used + _cluster(job, points[members], allowed)
        used = clusters[members].max() + 1
    return clusters
