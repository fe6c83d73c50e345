"""The start: clusters of documents or, where documents mix themes, of their parts."""

from functools import partial

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, unit_rows
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.geometry import clustering
from gensim_ot.core.geometry.word_space import WordSpace
from gensim_ot.core.initialization.document_clusters import (
    Points,
    agreed_clusters,
    merged_k_means,
    points_of,
)
from gensim_ot.core.initialization.mixed_documents import (
    MOST_FACTORS,
    HeldOut,
    MixtureCandidate,
    factor_topics,
)
from gensim_ot.core.initialization.seeds import Anchors, Seeds
from gensim_ot.core.solver import Initialization

_FEWEST_DOCUMENTS = 10  # to a topic; one of fewer whole documents would only repeat them
_CLEAR_LEAD = 3  # standard errors
_EMBEDDED_GAIN = 0.75  # of the mixture's: enough for clusters that were not fitted to the words


def find_start(
    data: TrainingSet, space: WordSpace, count: int, seeds: Seeds | None
) -> Initialization:
    """Cluster the documents, and cut them into parts if that predicts held-out words better."""
    clustered = partial(find_clusters, data, space, count, seeds)
    if count == 1 or "labels" in data.sample.metadata:
        return Initialization(data.sample, clustered(), count)

    clusters, (held_out, mixture) = data.workers.together(
        clustered, partial(_mixture_from_factors, data, count, seeds)
    )
    whole = Initialization(data.sample, clusters, count)
    counts = plain_counts = held_out.of_clusters(clusters, count)
    if seeds:  # they cost clusters more than mixtures, which is no sign of mixing
        plain_counts = held_out.of_clusters(find_clusters(data, space, count, None), count)
    by_clusters = held_out.one_theme_likelihoods(plain_counts)
    has_enough = np.count_nonzero(data.placed) >= _FEWEST_DOCUMENTS * count
    best = mixture or held_out.grown(counts)
    # A near tie goes to the simpler model, or the answer would change with the seed.
    mixes = _clearly_leads(best.likelihoods, by_clusters)
    if data.projected is None:
        return whole if has_enough and not mixes else _in_parts(data, held_out, best)

    no_topics = held_out.one_theme_likelihoods(plain_counts.sum(axis=1, keepdims=True))
    one_theme, mixture = (by_clusters - no_topics).sum(), (best.likelihoods - no_topics).sum()
    if not mixes or one_theme >= _EMBEDDED_GAIN * mixture:
        return whole
    mixed = _in_parts(data, held_out, best)
    if one_theme < -mixture:
        return mixed
    # Embeddings see themes that words miss, so they decide, unless their clusters are useless.
    both = (whole, np.eye(count)[clusters]), (mixed, mixed.proportions(data.sample))
    return min(both, key=lambda pair: _unexplained(data.projected, pair[1]))[0]


def _mixture_from_factors(
    data: TrainingSet, count: int, seeds: Seeds | None
) -> tuple[HeldOut, MixtureCandidate | None]:
    held_out = HeldOut.of(data, _fixed(data, count, seeds))
    if count > MOST_FACTORS:
        return held_out, None
    return held_out, held_out.grown_from(factor_topics(data, count))


def _clearly_leads(first: Floats, second: Floats) -> bool:
    leads = first - second
    return len(leads) > 0 and bool(leads.sum() > _CLEAR_LEAD * leads.std() * np.sqrt(len(leads)))


def _in_parts(data: TrainingSet, held_out: HeldOut, candidate: MixtureCandidate) -> Initialization:
    counts = held_out.finished(candidate)
    return Initialization(*held_out.parts(counts, data.sample), counts.shape[1], counts.T)


def _fixed(data: TrainingSet, count: int, seeds: Seeds | None) -> Floats | None:
    """Return words by topics: the share of each word that seeds fix."""
    if seeds is None:
        return None
    fixed = np.zeros((count, len(data.vocabulary)))
    fixed[seeds.topics] = seeds.weights
    return (fixed / np.maximum(fixed.sum(axis=0), 1)).T.astype(np.float32)


def _unexplained(points: Floats | None, proportions: Floats) -> float:
    """Return the squared error of the best linear map from proportions to embeddings."""
    assert points is not None
    weights = np.linalg.lstsq(proportions.T @ proportions, proportions.T @ points, rcond=1e-6)[0]
    return float(np.square(points - proportions @ weights).sum())


def find_clusters(data: TrainingSet, space: WordSpace, count: int, seeds: Seeds | None) -> Ints:
    """Find at most `count` clusters, which respect seed words and labels.

    A document that cannot be placed is in the first.
    """
    points = points_of(data, space, count)
    if "old_topics" in data.sample.metadata:  # a refit
        points = points.leaning_to(data.sample.metadata["old_topics"][data.placed])
    labels = data.sample.metadata.get("labels")
    if labels is None:
        found = agreed_clusters(data, points, count)
    else:
        found = _by_class(data, points, count, labels[data.placed])
    anchors = seeds.anchors(data.tfidf, points.centred) if seeds else None
    if anchors and labels is None:
        found = _around(anchors, data, points, found, count)
    elif anchors:
        found = anchors.renumber(points.centred, found, count)
    clusters = np.zeros(len(data.sample), np.int64)
    clusters[data.placed] = found
    return clusters


def _around(anchors: Anchors, data: TrainingSet, points: Points, plain: Ints, count: int) -> Ints:
    """Let the anchored topics take their documents first, and cluster what they leave."""
    clusters, others = anchors.attract(points.centred, plain), anchors.others(count)
    left = clusters < 0
    if not len(others):
        return anchors.topics[clustering.nearest(points.centred, anchors.directions, data.workers)]
    if left.any():
        clusters[left] = others[agreed_clusters(data, points.select(left), len(others))]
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
        own = points.select(members)
        clusters[members] = used + merged_k_means(own, allowed, data.workers, data.rng("clusters"))
        used = clusters[members].max() + 1
    return clusters
