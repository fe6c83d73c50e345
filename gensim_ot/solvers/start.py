"""Where training starts: clusters of documents. A random start collapses these models."""

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.geometry import clustering
from gensim_ot.solvers.base import Job, as_topics
from gensim_ot.support.arrays import Floats, Ints, unit_rows

_SURPLUS = 4
_SURPLUS_STEPS, _FINAL_STEPS = 4, 10


def cluster_documents(
    job: Job, profiles: sparse.csr_matrix, embedding: Floats, num_topics: int
) -> Ints:
    """Label each document with one of at most `num_topics` clusters; empty ones get 0.

    k-means alone splits large themes and lumps small ones together. Finding several times too
    many clusters and merging them avoids most of that.
    """
    points = unit_rows(profiles @ embedding)
    points = unit_rows(points - points.mean(axis=0))
    labels = clustering.k_means(points, _SURPLUS * num_topics, _SURPLUS_STEPS, job.workers, job.rng)
    labels = clustering.merge(points, labels, num_topics)
    all_labels = np.zeros(len(job.documents), np.int64)
    all_labels[job.documents.sizes > 0] = clustering.refine(
        points, labels, _FINAL_STEPS, job.workers
    )
    return all_labels


def cluster_words(documents: Block, labels: Ints, num_topics: int) -> Floats:
    """Add up each cluster's documents: topics by words."""
    cells = labels[documents.owners] * documents.num_words + documents.words
    totals = np.bincount(cells, documents.weights, num_topics * documents.num_words)
    return totals.astype(np.float64, copy=False).reshape(num_topics, documents.num_words)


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
