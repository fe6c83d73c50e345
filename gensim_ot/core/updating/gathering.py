"""Gathers the documents of an update that no topic explains into clusters: candidate themes."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import sublinear_tf, typical_weight
from gensim_ot.core.geometry import clustering
from gensim_ot.core.kernels.product import product
from gensim_ot.core.updating.evidence import UpdateEvidence
from gensim_ot.core.updating.recent import Candidates

_CLUSTER_SIZE = 20  # the documents that a new cluster starts from, on average
_MOST_CLUSTERED = 500  # documents of one update; the others join the nearest cluster
_SAME_THEME = 0.2  # the cosine at which two clusters are joined


def gather(
    evidence: UpdateEvidence, sample: Block, is_free: Mask, scale: float, rng: np.random.Generator
) -> tuple[Ints, Candidates]:
    """Put a sample's free documents into clusters, and join the clusters that are of one theme.

    Each document of the sample stands for `scale` documents of the update. Return each one's
    cluster, or -1 for none, and what the same clusters hold from earlier updates.
    """
    clusters = _assign_documents(evidence, sample, is_free, rng)
    count = max(len(evidence.recent.candidates), int(clusters.max()) + 1)
    earlier = evidence.recent.candidates.padded(count)

    members = membership(clusters, count)
    by_word = earlier.by_word + (members @ sample.presence()) * np.float32(scale)
    sizes = earlier.sizes + members @ np.full(len(sample), scale)
    targets = _join_alike(evidence, by_word, sizes)

    clusters = np.append(targets, -1)[clusters]  # so that -1 stays -1
    num_joined = int(targets.max(initial=-1)) + 1
    return clusters, earlier.regrouped(targets, num_joined)


def _assign_documents(
    evidence: UpdateEvidence, sample: Block, is_free: Mask, rng: np.random.Generator
) -> Ints:
    """Return each document's cluster, or -1. New clusters are numbered after the earlier ones."""
    earlier = evidence.recent.candidates
    term_weights = sublinear_tf(sample, typical_weight(sample))
    tfidf = term_weights.reweighted(term_weights.weights * evidence.idf[term_weights.words])

    # 1. A document joins an earlier cluster that is nearer than every topic.
    topic_counts = evidence.topic_counts_without(earlier)
    to_topics = _similarities(evidence, tfidf, topic_counts).max(axis=1)
    to_topics[~is_free] = np.inf
    clusters = _nearest_cluster(evidence, tfidf, earlier.by_word, to_topics)

    # 2. Of the others, those that are nearer to the surplus than to any topic need new clusters.
    surplus_direction = unit_rows(evidence.surplus[None] * evidence.idf)[0]
    to_surplus = tfidf.to_csr() @ surplus_direction
    unexplained = np.flatnonzero((clusters < 0) & (to_surplus > to_topics))
    if len(unexplained) <= _CLUSTER_SIZE:
        rows = tfidf.take(unexplained).to_csr().toarray()
        # A document has less in common with one or two others than with a whole topic.
        thresholds = to_topics[unexplained] / 2
        clusters[unexplained] = _cluster_one_by_one(evidence, rows, thresholds)
        return clusters

    chosen = np.sort(rng.permutation(unexplained)[:_MOST_CLUSTERED])
    num_new = math.ceil(len(chosen) / _CLUSTER_SIZE)
    clusters[chosen] = len(earlier) + _cluster_together(tfidf.take(chosen).to_csr(), num_new)

    # 3. The documents that are left may be nearer to one of the grown clusters than to any topic.
    count = len(earlier) + num_new
    by_word = earlier.padded(count).by_word + membership(clusters, count) @ sample.presence()
    nearest = _nearest_cluster(evidence, tfidf, by_word, to_topics)
    return np.where(clusters >= 0, clusters, nearest)


def _similarities(evidence: UpdateEvidence, tfidf: Block, counts: sparse.csr_matrix) -> Floats:
    """Return the product of each document with the direction of each row of word counts."""
    directions = evidence.directions(counts).T.toarray(order="C")
    return product(tfidf.arrays, directions)


def _nearest_cluster(
    evidence: UpdateEvidence, tfidf: Block, by_word: sparse.csr_matrix, to_topics: Floats
) -> Ints:
    """Return each document's nearest cluster, or -1 where the nearest topic is at least as near."""
    to_clusters = _similarities(evidence, tfidf, by_word)
    return np.column_stack((to_topics, to_clusters)).argmax(axis=1) - 1


def _cluster_one_by_one(evidence: UpdateEvidence, documents: Floats, thresholds: Floats) -> Ints:
    """Let each of a few documents join a small cluster, if it is similar enough, or start one."""
    earlier = evidence.recent.candidates
    with_room = earlier.padded(len(earlier) + len(documents))
    by_word = with_room.by_word.toarray()
    sizes = with_room.sizes.copy()

    clusters = np.empty(len(documents), np.int64)
    for number, document in enumerate(documents):
        is_small = (sizes > 0) & (sizes < _CLUSTER_SIZE / 2)
        directions = unit_rows(np.sqrt(by_word[is_small]) * evidence.idf)
        similarities = np.zeros(len(sizes))
        similarities[is_small] = directions @ document

        first_empty = sizes.argmin()
        is_similar = similarities.max() > thresholds[number]
        cluster = similarities.argmax() if is_similar else first_empty
        by_word[cluster] += document > 0
        sizes[cluster] += 1
        clusters[number] = cluster
    return clusters


def _cluster_together(documents: sparse.csr_matrix, count: int) -> Ints:
    """Merge documents into `count` clusters, from the bottom up, by their cosines."""
    products = (documents @ documents.T).toarray().astype(np.float64)
    lengths = np.sqrt(products.diagonal())
    cosines = products / np.outer(lengths, lengths)
    return clustering.merge_by_cosines(cosines).cut(count)


def _join_alike(evidence: UpdateEvidence, by_word: sparse.csr_matrix, sizes: Floats) -> Ints:
    """Join the two most alike clusters, until no two are of one theme. Return their new numbers."""
    targets = np.arange(len(sizes))
    while len(sizes) > 1:
        contrasts = evidence.scaled_contrasts(by_word, sizes)
        cosines = np.triu(contrasts @ contrasts.T, 1)
        if cosines.max() < _SAME_THEME:
            break
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        numbers = np.arange(len(sizes))
        numbers[second] = first
        numbers[second + 1 :] -= 1
        targets = numbers[targets]

        members = membership(numbers, len(sizes) - 1)
        by_word = members @ by_word
        sizes = members @ sizes
    return targets
