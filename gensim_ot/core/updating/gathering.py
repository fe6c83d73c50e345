"""Gathers the documents that hold an update's surplus of words into candidate themes."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.weighting import sublinear_tf, typical_weight
from gensim_ot.core.geometry import clustering
from gensim_ot.core.kernels.product import product
from gensim_ot.core.updating.evidence import UpdateEvidence
from gensim_ot.core.updating.recent import Candidates

_CLUSTER_SIZE = 20  # the documents that a new candidate starts from
_MOST_CLUSTERED = 500  # documents of one update; the others join the nearest cluster
_SAME_THEME = 0.2  # the similarity at which two candidates are joined


def gathered(
    evidence: UpdateEvidence, sample: Block, is_free: Mask, rng: np.random.Generator
) -> Ints:
    """Return each document's candidate, or -1. New candidates are numbered after the old."""
    old = evidence.recent.candidates
    counts = sublinear_tf(sample, typical_weight(sample))
    documents = counts.reweighted(counts.weights * evidence.idf[counts.words])

    def similarities(counts: sparse.csr_matrix) -> Floats:
        return product(documents.arrays, evidence.directions(counts).T.toarray(order="C"))

    to_topics = similarities(evidence.topics_without(old)).max(axis=1)
    to_topics[~is_free] = np.inf

    def nearest(candidates: Candidates) -> Ints:
        to_candidates = similarities(candidates.by_word)
        return np.column_stack((to_topics, to_candidates)).argmax(axis=1) - 1

    clusters = nearest(old)
    to_surplus = documents.to_csr() @ unit_rows(evidence.surplus[None] * evidence.idf)[0]
    loose = np.flatnonzero((clusters < 0) & (to_surplus > to_topics))
    if len(loose) <= _CLUSTER_SIZE:
        rows = documents.take(loose).to_csr().toarray()
        # A text has less in common with one or two others than with a whole topic.
        clusters[loose] = _one_by_one(evidence, rows, to_topics[loose] / 2)
        return clusters

    seeds = np.sort(rng.permutation(loose)[:_MOST_CLUSTERED])
    count = -(-len(seeds) // _CLUSTER_SIZE)
    clusters[seeds] = len(old) + _clustered(documents.take(seeds).to_csr(), count)
    count += len(old)
    grown = old.padded(count).plus(Candidates.of(sample, clusters, count, 1))
    return np.where(clusters >= 0, clusters, nearest(grown))


def _one_by_one(evidence: UpdateEvidence, documents: Floats, needed: Floats) -> Ints:
    """Let each of a few documents join a small candidate, if it is similar enough, or start one."""
    old = evidence.recent.candidates
    candidates = old.padded(len(old) + len(documents))
    counts, sizes = candidates.by_word.toarray(), candidates.sizes.copy()
    clusters = np.empty(len(documents), np.int64)
    for row, document in enumerate(documents):
        is_small = (sizes > 0) & (sizes < _CLUSTER_SIZE / 2)
        similarities = np.zeros(len(sizes))
        similarities[is_small] = unit_rows(np.sqrt(counts[is_small]) * evidence.idf) @ document
        cluster = similarities.argmax() if similarities.max() > needed[row] else sizes.argmin()
        counts[cluster] += document > 0
        sizes[cluster] += 1
        clusters[row] = cluster
    return clusters


def _clustered(documents: sparse.csr_matrix, count: int) -> Ints:
    products = (documents @ documents.T).toarray().astype(np.float64)
    lengths = np.sqrt(products.diagonal())
    return clustering.merge_by_cosines(products / np.outer(lengths, lengths)).cut(count)


def joined(evidence: UpdateEvidence, candidates: Candidates) -> Ints:
    """Return each candidate's number once those of one theme are joined, the most alike first."""
    targets = np.arange(len(candidates))
    while len(candidates) > 1:
        profiles = evidence.profiles(candidates)
        similarities = np.triu(profiles @ profiles.T, 1)
        if similarities.max() < _SAME_THEME:
            break
        first, second = np.unravel_index(similarities.argmax(), similarities.shape)
        numbers = np.arange(len(candidates))
        numbers[second] = first
        numbers[second + 1 :] -= 1
        targets = numbers[targets]
        candidates = candidates.regrouped(numbers, len(candidates) - 1)
    return targets
