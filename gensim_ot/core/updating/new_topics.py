"""Gives new themes their topics: under further numbers, or under those that merges set free."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares, unit_rows, whole_parts
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.typicality import Typicality
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import Prior, Solver, with_background
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.recent import Candidate

_LEAST_SIMILARITY = 0.15  # the cosine between two topics that may be merged
_LEAST_KEPT = 0.01  # of a word's weight in an old topic, which could never regain a lost word


class Placement(NamedTuple):
    """A theme, and the number of the topic that it gets."""

    theme: Theme
    topic: int
    merged_into: int | None = None  # the topic that takes in the one which had that number


class _TopicPair(NamedTuple):
    """Two topics that could be merged, which would free the number of the smaller."""

    similarity: float
    smaller: int
    larger: int


def place_at_end(fit: Fit, themes: Sequence[Theme]) -> list[Placement]:
    """Give each theme a further number."""
    first_free = len(fit.tokens)
    return [Placement(theme, topic) for topic, theme in enumerate(themes, first_free)]


def place_by_merging(
    fit: Fit, themes: Sequence[Theme], evidence: UpdateEvidence, protected: list[int]
) -> list[Placement]:
    """Give themes the numbers of old topics, each of which is merged into a larger one.

    Two topics are merged only if they are more like each other than the theme is like any topic.
    So a theme may get no number. A new label cannot be predicted without a topic, so its theme
    takes any pair, and first two topics of one label. No `protected` topic gives up its number.
    """
    contrasts = unit_rows(evidence.contrasts(evidence.topic_counts.toarray()))
    similarities = contrasts @ contrasts.T
    if any(theme.is_new_label for theme in themes):
        labels = fit.solver.topic_labels
        similarities += np.equal.outer(labels, labels)

    pairs = _alike_pairs(similarities, fit.solver.mass, protected)
    pair = next(pairs, None)
    placements = []
    for theme in themes:
        if pair is not None and pair.similarity > _similarity_to_beat(theme, evidence):
            placements.append(Placement(theme, topic=pair.smaller, merged_into=pair.larger))
            pair = next(pairs, None)
    return placements


def _similarity_to_beat(theme: Theme, evidence: UpdateEvidence) -> float:
    """Return how alike two topics must be, to be merged for a theme's sake."""
    if theme.is_new_label:
        return -1  # the least of all cosines
    return max(evidence.similarity_to_topics(theme), _LEAST_SIMILARITY)


def _alike_pairs(similarities: Floats, mass: Floats, protected: list[int]) -> Iterator[_TopicPair]:
    """Yield pairs of topics, the most alike first. No topic is in two pairs."""
    ranks = mass.argsort(kind="stable").argsort()
    # The rows stand for the smaller topic of a pair, and the columns for the larger.
    similarities = np.where(ranks[:, None] < ranks, similarities, -np.inf)
    similarities[protected] = -np.inf
    while similarities.max() > -np.inf:
        smaller, larger = divmod(int(similarities.argmax()), len(mass))
        yield _TopicPair(float(similarities[smaller, larger]), smaller, larger)
        similarities[[smaller, larger]] = -np.inf
        similarities[:, [smaller, larger]] = -np.inf


def with_new_topics(
    fit: Fit, placements: Sequence[Placement], earlier_frequencies: DocumentFrequencies
) -> tuple[Fit, Floats]:
    """Start each theme's topic, and move into it what the old topics have learned from the theme.

    `earlier_frequencies` counts the documents that the old topics were made of. Also return the
    transfer matrix, which has new topics by old.
    """
    placements_by_number = sorted(placements, key=lambda placement: placement.topic)
    renumbering = _renumbering(fit.solver, placements_by_number)
    fit = fit.renumbered(renumbering)

    taken_shares = np.zeros(fit.solver.topics.shape, np.float32)
    for placement in placements:
        counts = _theme_counts(placement.theme.earlier, earlier_frequencies, fit.solver.mixed)
        taken_shares[placement.topic] = earlier_frequencies.shares(counts)
    new_topics = np.array([placement.topic for placement in placements])
    fit = _handed_over(fit, taken_shares, new_topics)

    if fit.embedding_head is not None:
        fit = replace(fit, embedding_head=_with_prototypes(fit.embedding_head, placements))
    if fit.typicality is not None:
        fit = replace(fit, typicality=_with_profiles(fit.typicality, placements))
    return fit, renumbering.transfer


def _renumbering(solver: Solver, placements: Sequence[Placement]) -> Renumbering:
    """Make any merges, and start a topic from each theme's words. The numbers must ascend."""
    targets = np.arange(len(solver.topics))
    counts = []
    for placement in placements:
        counts.append(_theme_counts(placement.theme.documents, solver.frequencies, solver.mixed))
        if placement.merged_into is not None:
            targets[placement.topic] = placement.merged_into
    background = solver.frequencies.by_word.astype(np.float32)
    return Renumbering(targets, fresh=with_background(np.array(counts), background))


def _theme_counts(cluster: Candidate, frequencies: DocumentFrequencies, mixed: bool) -> Floats:
    """Count the words that a cluster's documents have from its theme.

    Those are all of their words, unless documents mix themes. Then what any other documents would
    hold as well is left out.
    """
    if not mixed:
        return cluster.by_word
    outside = np.maximum(frequencies.by_word - cluster.by_word, 0)
    rates_outside = outside / max(frequencies.documents - cluster.size, 1)
    return np.maximum(cluster.by_word - cluster.size * rates_outside, 0)


def _handed_over(fit: Fit, taken_shares: Floats, new_topics: Ints) -> Fit:
    """Move counts from the old topics to the new ones.

    `taken_shares` has topics by words: the share of a word's counts that a new topic takes from all
    the others. An old topic's row is zero.
    """
    counts = fit.word_counts()
    topic_totals = np.ravel(counts.sum(axis=1))
    # Row k has the share of each topic's tokens that topic k takes.
    taken_by_topic = (counts @ taken_shares.T).T / np.maximum(topic_totals, 1e-30)
    kept_by_topic = np.maximum(1 - taken_by_topic.sum(axis=0), 0)
    transfer = taken_by_topic + np.diag(kept_by_topic)
    kept_by_word = np.maximum(1 - taken_shares.sum(axis=0), 0)

    solver = _solver_after_handover(fit.solver, transfer, kept_by_word, new_topics)
    fit = replace(fit, solver=solver, tokens=transfer @ fit.tokens)
    if fit.documents is not None:
        fit = replace(fit, documents=whole_parts(transfer @ fit.documents))
    if fit.embedding_head is not None:
        regression = fit.embedding_head.regression.handed_over(taken_shares)
        fit = replace(fit, embedding_head=replace(fit.embedding_head, regression=regression))
    if fit.counts is not None:
        kept = counts @ sparse.diags(kept_by_word)
        taken = sparse.csr_matrix(taken_shares * np.ravel(counts.sum(axis=0)))
        documents = transfer @ fit.counts.documents
        fit = replace(fit, counts=replace(fit.counts, counts=kept + taken, documents=documents))
    return fit


def _solver_after_handover(
    solver: Solver, transfer: Floats, kept_by_word: Floats, new_topics: Ints
) -> Solver:
    """Scale down the words that the old topics have handed over.

    In the prior, each new topic stands for the earlier documents that it has taken.
    """

    def reduced(topics: Floats) -> Floats:
        topics = shares(topics * np.maximum(kept_by_word, _LEAST_KEPT))
        topics[new_topics] = solver.topics[new_topics]
        return topics

    mass = transfer @ solver.mass
    prior = None
    if solver.prior is not None:
        prior = Prior(topics=reduced(solver.prior.topics), mass=mass)
    return replace(solver, topics=reduced(solver.topics), mass=mass, prior=prior)


def _with_prototypes(head: EmbeddingHead, placements: Sequence[Placement]) -> EmbeddingHead:
    """Give each new topic a prototype that stands for its theme's earlier embeddings, if any."""
    prototypes = head.prototypes
    for placement in placements:
        documents = placement.theme.documents
        num_earlier = placement.theme.earlier.num_embedded
        if num_earlier > 0 and documents.num_embedded >= FEWEST_DOCUMENTS:
            mean = documents.mean_embedding
            prototypes = prototypes.with_group(placement.topic, mean, num_earlier)
    return replace(head, prototypes=prototypes)


def _with_profiles(typicality: Typicality, placements: Sequence[Placement]) -> Typicality:
    """Give each new topic the words of its theme's earlier documents, to rank documents by."""
    # A dropped topic may be back as a theme, and its old profile must not keep its documents out.
    typicality = typicality.changed(lambda profiles: profiles.select(profiles.topics >= 0))
    for placement in placements:
        typicality = typicality.with_topic(placement.topic, placement.theme.earlier.row.by_word)
    return typicality
