"""Gives new themes topics: further ones, or the numbers of topics that join others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, shares, unit_rows, whole_parts
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.solver import Prior, Solver, with_background
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.recent import Candidates

_LEAST_SIMILARITY = 0.15  # of two topics that may be merged
_LEAST_LEFT = 0.01  # of a word in an old topic, which could never regain one that it had lost


class Placement(NamedTuple):
    """A theme, and the number of its topic."""

    theme: Theme
    topic: int
    joined: int | None = None  # the topic that takes in what had that number


def added(fit: Fit, themes: Sequence[Theme]) -> list[Placement]:
    """Give each theme a further number."""
    return [Placement(theme, topic) for topic, theme in enumerate(themes, len(fit.tokens))]


def replacing(
    fit: Fit, themes: Sequence[Theme], evidence: UpdateEvidence, fixed: list[int]
) -> list[Placement]:
    """Give a theme the number of a topic that is more like another than the theme is like any.

    A new class of MedSTC needs a topic, so it takes the number of any, and first of one whose class
    has several. No topic that is `fixed` gives way.
    """
    directions = unit_rows(evidence.contrasts(evidence.topics.toarray()))
    similarity = directions @ directions.T
    if any(theme.is_class for theme in themes):
        classes = fit.solver.topic_labels
        similarity += np.equal.outer(classes, classes)
    pairs = list(_alike_pairs(similarity, fit.solver.mass, fixed))
    placements = []
    for theme in themes:
        needed = -1 if theme.is_class else max(evidence.familiarity(theme), _LEAST_SIMILARITY)
        if pairs and pairs[0][0] > needed:
            _, smaller, larger = pairs.pop(0)
            placements.append(Placement(theme, smaller, larger))
    return placements


def with_topics(
    fit: Fit, placements: Sequence[Placement], learned: DocumentFrequencies
) -> tuple[Fit, Floats]:
    """Start each theme's topic, and move into it what the old topics have learned from the theme.

    `learned` counts the documents that the old topics were made of. Also return the
    transfer: new topics by old.
    """
    solver = fit.solver
    targets = np.arange(len(fit.tokens))
    fresh = {}
    for theme, topic, joined in placements:
        fresh[topic] = _own_words(theme.documents, solver.frequencies, solver.mixed)
        if joined is not None:
            targets[topic] = joined
    numbers = np.array(sorted(fresh))
    background = solver.frequencies.by_word.astype(np.float32)
    topics = with_background(np.array([fresh[number] for number in numbers]), background)
    renumbering = Renumbering(targets, topics)
    fit = fit.renumbered(renumbering)

    taken = np.zeros(fit.solver.topics.shape, np.float32)
    for theme, topic, _ in placements:
        taken[topic] = learned.shares(_own_words(theme.earlier, learned, solver.mixed))
    fit = _handed_over(fit, taken, numbers)
    if fit.embedding_head is not None:
        fit = replace(fit, embedding_head=_with_prototypes(fit.embedding_head, placements))
    if fit.typicality is None:
        return fit, renumbering.transfer
    # A dropped topic may be back, and must not keep its documents out.
    typicality = fit.typicality.changed(lambda rows: rows.select(rows.topics >= 0))
    for theme, topic, _ in placements:
        typicality = typicality.with_topic(topic, theme.earlier.by_word)
    return replace(fit, typicality=typicality), renumbering.transfer


def _alike_pairs(
    similarity: Floats, mass: Floats, fixed: list[int]
) -> Iterator[tuple[float, int, int]]:
    """Yield separate pairs, most alike first: their similarity, the smaller, and the larger."""
    ranks = mass.argsort(kind="stable").argsort()
    similarity = np.where(ranks[:, None] < ranks, similarity, -np.inf)
    similarity[fixed] = -np.inf
    while similarity.max() > -np.inf:
        smaller, larger = divmod(int(similarity.argmax()), len(mass))
        yield float(similarity[smaller, larger]), smaller, larger
        similarity[[smaller, larger]] = -np.inf
        similarity[:, [smaller, larger]] = -np.inf


def _own_words(cluster: Candidates, frequencies: DocumentFrequencies, mixed: bool) -> Floats:
    """Count a cluster's words. Where documents mix themes, leave out what any others hold too."""
    counts, size = cluster.by_word.toarray()[0], cluster.sizes[0]
    if not mixed:
        return counts
    rates = np.maximum(frequencies.by_word - counts, 0) / max(frequencies.documents - size, 1)
    return np.maximum(counts - size * rates, 0)


def _handed_over(fit: Fit, taken: Floats, numbers: Ints) -> Fit:
    """Move counts from the old topics to the new ones, which have the `numbers`.

    `taken` is topics by words: the share of a word's counts that a new topic takes from all others.
    """
    counts = fit.word_counts()
    totals = np.ravel(counts.sum(axis=1))
    # Row k has the share of each topic's tokens that topic k takes.
    portions = (counts @ taken.T).T / np.maximum(totals, 1e-30)
    transfer = portions + np.diag(np.maximum(1 - portions.sum(axis=0), 0))
    left = np.maximum(1 - taken.sum(axis=0), 0)
    fit = replace(
        fit,
        solver=_solver_after_handover(fit.solver, transfer @ fit.solver.mass, left, numbers),
        tokens=transfer @ fit.tokens,
        documents=None if fit.documents is None else whole_parts(transfer @ fit.documents),
    )
    if fit.embedding_head is not None:
        regression = fit.embedding_head.regression.handed_over(taken)
        fit = replace(fit, embedding_head=replace(fit.embedding_head, regression=regression))
    if fit.counts is None:
        return fit
    kept = counts @ sparse.diags(left)
    moved = sparse.csr_matrix(taken * np.ravel(counts.sum(axis=0)))
    documents = transfer @ fit.counts.documents
    return replace(fit, counts=replace(fit.counts, counts=kept + moved, documents=documents))


def _solver_after_handover(solver: Solver, mass: Floats, left: Floats, numbers: Ints) -> Solver:
    """Leave the old topics a share of each word. The new ones stand for the documents they took."""

    def reduced(topics: Floats) -> Floats:
        topics = shares(topics * np.maximum(left, _LEAST_LEFT))
        topics[numbers] = solver.topics[numbers]
        return topics

    prior = solver.prior and Prior(reduced(solver.prior.topics), mass)
    return replace(solver, topics=reduced(solver.topics), mass=mass, prior=prior)


def _with_prototypes(
    embedding_head: EmbeddingHead, placements: Sequence[Placement]
) -> EmbeddingHead:
    prototypes = embedding_head.prototypes
    for theme, topic, _ in placements:
        embedded, learned = theme.documents.embedded[0], theme.earlier.embedded[0]
        if embedded >= FEWEST_DOCUMENTS and learned:
            mean = (theme.documents.points[0] / embedded).astype(np.float32)
            prototypes = prototypes.with_group(topic, mean, learned)
    return replace(embedding_head, prototypes=prototypes)
