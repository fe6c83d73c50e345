"""Finds the first topics: clusters of whole documents or, if documents mix themes, of their parts.

Both are tried. Whichever better predicts the words of held-out documents is taken.
"""

from functools import partial

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.geometry.word_space import WordSpace
from gensim_ot.core.initialization.document_clusters import find_clusters
from gensim_ot.core.initialization.mixed_documents import (
    MOST_FACTORS,
    HeldOut,
    MixtureCandidate,
    factor_topics,
)
from gensim_ot.core.initialization.seeds import Seeds
from gensim_ot.core.solver import Initialization

_FEWEST_DOCUMENTS = 10  # to a topic; a cluster of fewer would only repeat them
_CLEAR_LEAD = 3  # standard errors
_EMBEDDED_GAIN = 0.75  # of the mixture's: enough for clusters that were not fitted to the words


def find_first_topics(
    data: TrainingSet, space: WordSpace, count: int, seeds: Seeds | None
) -> Initialization:
    """Cluster the documents, and cut them into parts if that predicts held-out words better."""
    num_documents = np.count_nonzero(data.placed)
    if count == 1 or num_documents == 1 or "labels" in data.sample.metadata:
        return Initialization(data.sample, find_clusters(data, space, count, seeds), count)

    held_out = HeldOut.of(data, None if seeds is None else seeds.fixed_shares(count))
    if data.projected is None and num_documents < _FEWEST_DOCUMENTS * count:
        # Clusters cannot win, so nothing is scored.
        if count <= MOST_FACTORS:
            return _in_parts(data, held_out, held_out.of_topics(factor_topics(data, count)))
        clusters = find_clusters(data, space, count, seeds)
        return _in_parts(data, held_out, held_out.of_clusters(clusters, count))

    clusters, mixture = data.workers.together(
        partial(find_clusters, data, space, count, seeds),
        partial(_mixture_from_factors, data, held_out, count),
    )
    whole = Initialization(data.sample, clusters, count)
    cluster_counts = held_out.of_clusters(clusters, count)
    if mixture is None:
        mixture = held_out.grown(cluster_counts)
    if seeds:  # they cost clusters more than mixtures, which is no sign of mixing
        cluster_counts = held_out.of_clusters(find_clusters(data, space, count, None), count)
    by_clusters = held_out.one_theme_likelihoods(cluster_counts)

    # A near tie goes to the simpler model, or the answer would change with the seed.
    mixes_themes = _clearly_leads(mixture.likelihoods, by_clusters)
    if data.projected is None:
        return _in_parts(data, held_out, mixture.counts) if mixes_themes else whole

    # Clusters of embeddings were not fitted to the words, so they are judged more leniently.
    baseline = held_out.one_theme_likelihoods(cluster_counts.sum(axis=1, keepdims=True))
    clusters_gain = (by_clusters - baseline).sum()
    mixture_gain = (mixture.likelihoods - baseline).sum()
    if not mixes_themes or clusters_gain >= _EMBEDDED_GAIN * mixture_gain:
        return whole
    in_parts = _in_parts(data, held_out, mixture.counts)
    if clusters_gain < -mixture_gain:
        return in_parts
    # Embeddings see themes that words miss, so they decide, unless their clusters are useless.
    error_of_whole = _unexplained(data.projected, np.eye(count)[clusters])
    error_of_parts = _unexplained(data.projected, in_parts.proportions(data.sample))
    return whole if error_of_whole <= error_of_parts else in_parts


def _mixture_from_factors(
    data: TrainingSet, held_out: HeldOut, count: int
) -> MixtureCandidate | None:
    """Return ``None`` for more topics than a rotation can be afforded for."""
    if count > MOST_FACTORS:
        return None
    return held_out.grown_from(factor_topics(data, count))


def _clearly_leads(first: Floats, second: Floats) -> bool:
    """Compare two models' likelihoods of the same documents, by a paired test."""
    leads = first - second
    return len(leads) > 0 and bool(leads.sum() > _CLEAR_LEAD * leads.std() * np.sqrt(len(leads)))


def _in_parts(data: TrainingSet, held_out: HeldOut, first_counts: Floats) -> Initialization:
    counts = held_out.finished(first_counts)
    parts, topics = held_out.parts(counts, data.sample)
    return Initialization(parts, topics, num_topics=counts.shape[1], mixed_counts=counts.T)


def _unexplained(projected: Floats, proportions: Floats) -> float:
    """Return the squared error of the best linear map from proportions to embeddings."""
    gram = proportions.T @ proportions
    weights = np.linalg.lstsq(gram, proportions.T @ projected, rcond=1e-6)[0]
    return float(np.square(projected - proportions @ weights).sum())
