"""An update: the same stages as a first fit, with the earlier topics in place of a start."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.fitting import (
    FitSettings,
    described,
    look_for_themes,
    train,
    training_set,
)
from gensim_ot.core.updating import new_topics
from gensim_ot.core.updating.evidence import Theme, UpdateEvidence
from gensim_ot.core.updating.fading import faded
from gensim_ot.core.updating.new_themes import find_themes, surged_words
from gensim_ot.core.updating.new_topics import Placement
from gensim_ot.core.updating.recent import Candidates, Recent

_SHOWN_WORDS = 6


class Change(NamedTuple):
    """What an update did to one topic, beyond refining it."""

    topic: int | None  # a new theme that was only reported has none
    kind: str  # "added", "replaced", "new theme" or "surging words"
    joined: int | None = None  # the topic that a replaced one's old theme went to
    words: tuple[int, ...] = ()  # as columns, if they are not the topic's first
    documents: int | None = None  # the new ones that it rests on


class Update(NamedTuple):
    """The outcome of an update."""

    fit: Fit
    recent: Recent  # for the next one
    changes: tuple[Change, ...]
    transfer: Floats | None = None  # new topics by old, if a new theme has got one


def updated(
    earlier: Fit,
    recent: Recent | None,
    documents: Documents,
    settings: FitSettings,
    policy: str,
    protected: list[int],
) -> Update:
    """Go on from a fit, and from what its earlier updates have gathered in `recent`.

    `policy` is ``new_topics``, or ``"report"`` to give a new theme none. No topic that is
    `protected` gives its number to a new theme.
    """
    data = training_set(documents.corpus, settings, earlier)
    data = embedding_stages.with_later_points(data, documents.embeddings, earlier)
    if settings.half_life is not None:
        earlier = faded(earlier, data.sample, len(data.corpus) / settings.half_life)
    fit = _resumed(earlier, data, settings)

    if recent is None:
        head = earlier.embedding_head
        recent = Recent.none(head.projection.axes.shape[1] if head else 0)
    recent = recent.including(data.frequencies, earlier.solver.frequencies.documents)
    evidence = UpdateEvidence.of(recent, fit, earlier)
    themes, candidates = _new_themes(fit, evidence, data, policy)
    placements = _placements(fit, themes, evidence, settings, policy, protected)
    update = _with_themes(fit, themes, placements, candidates, evidence)
    if policy == "never":  # only a refit is to know of them
        update = update._replace(changes=())
        themes = []
    fit = update.fit

    topics = np.full(len(data.sample), -1)
    for theme, topic, _ in placements:
        topics[theme.members] = topic
    embedding_head = embedding_stages.updated_head(fit, data, documents, topics)
    data = embedding_stages.with_posteriors(data, documents.embeddings, embedding_head)

    def describe(fit: Fit) -> Fit:
        return described(fit, data, settings.seed_words)

    fit = describe(train(replace(fit, embedding_head=embedding_head), data, settings, describe))
    fit = replace(fit, solver=fit.solver.finished(data))
    return _with_surges(update._replace(fit=fit), evidence, themes)


def _resumed(earlier: Fit, data: TrainingSet, settings: FitSettings) -> Fit:
    """Widen a fit to the new words, and drop what described it."""
    embedding_head, width = earlier.embedding_head, len(settings.vocabulary)
    return replace(
        earlier,
        solver=settings.method.resumed_solver(data, earlier.solver),
        vocabulary=settings.vocabulary,
        num_terms=settings.num_terms,
        num_documents=earlier.num_documents + len(data.corpus),
        boilerplate=data.cleaning.boilerplate or earlier.boilerplate,
        counts=earlier.counts and earlier.counts.widened(width),
        mixture=None,
        embedding_head=embedding_head
        and replace(embedding_head, regression=embedding_head.regression.widened(width)),
        before_edits=None,
        has_themes=earlier.has_themes or look_for_themes(data) is True,
        history=(),
        converged=False,
    )


def _new_themes(
    fit: Fit, evidence: UpdateEvidence, data: TrainingSet, policy: str
) -> tuple[list[Theme], Candidates]:
    """Return the new classes and the themes, and the candidates that are none yet."""
    dimensions = evidence.recent.candidates.points.shape[1]
    no_points = np.zeros((len(data.sample), dimensions), np.float32)
    sample = data.sample.with_metadata(
        projected=no_points if data.projected is None else data.projected
    )
    classes = _new_classes(fit, sample, data.scale) if policy in ("add", "replace") else []
    is_free = np.ones(len(sample), bool)
    for theme in classes:
        is_free[theme.members] = False
    themes, candidates = find_themes(evidence, sample, is_free, data.scale, data.rng("themes"))
    return classes + themes, candidates


def _new_classes(fit: Fit, sample: Block, scale: float) -> list[Theme]:
    if not len(fit.solver.learned_labels):
        return []
    labels, themes = sample.metadata["labels"], []
    for label in np.setdiff1d(labels[labels >= 0], fit.solver.learned_labels):
        documents = Candidates.of(sample, np.where(labels == label, 0, -1), 1, scale)
        nothing = documents.select([]).padded(1)
        themes.append(Theme(documents, nothing, labels == label, is_class=True))
    return themes


def _placements(
    fit: Fit,
    themes: list[Theme],
    evidence: UpdateEvidence,
    settings: FitSettings,
    policy: str,
    protected: list[int],
) -> list[Placement]:
    if policy == "add":
        return new_topics.added(fit, themes)
    if policy == "replace" and themes:
        seeded = [] if settings.seed_words is None else settings.seed_words.topics.tolist()
        return new_topics.replacing(fit, themes, evidence, protected + seeded)
    return []


def _with_themes(
    fit: Fit,
    themes: list[Theme],
    placements: list[Placement],
    candidates: Candidates,
    evidence: UpdateEvidence,
) -> Update:
    """Give the placed themes their topics. Report the others once, and keep them as candidates."""
    recent, changes = evidence.recent, []
    for theme, topic, joined in placements:
        recent = recent.without(theme.documents)
        kind = "added" if joined is None else "replaced"
        changes.append(Change(topic, kind, joined, documents=theme.size))
    placed = {placement.theme for placement in placements}
    for theme in themes:
        if theme in placed:
            continue
        if not theme.documents.reports[0]:
            words = evidence.leading_words(theme.documents)[:_SHOWN_WORDS]
            changes.append(Change(None, "new theme", None, tuple(words.tolist()), theme.size))
        candidates = replace(theme.documents, reports=np.ones(1)).followed_by(candidates)
    transfer = None
    if placements:
        fit, transfer = new_topics.with_topics(fit, placements, evidence.learned)
    return Update(fit, replace(recent, candidates=candidates), tuple(changes), transfer)


def _with_surges(update: Update, evidence: UpdateEvidence, themes: list[Theme]) -> Update:
    """Report each surging word once, under the topic that has most of it, unless a theme has."""
    fit = update.fit
    counts, documents = fit.word_counts(), evidence.recent.latest.by_word
    has_surged = surged_words(evidence, counts)
    in_themes = sum(theme.documents.by_word.toarray()[0] for theme in themes)
    words = np.flatnonzero(has_surged & ~update.recent.has_surged & (2 * in_themes < documents))
    words = words[np.argsort(-documents[words], kind="stable")]
    topics = counts[:, words].toarray().argmax(axis=0)
    changes = list(update.changes)
    for topic in np.unique(topics).tolist():
        shown = words[topics == topic][:_SHOWN_WORDS].tolist()
        size = round(documents[shown[0]])
        changes.append(Change(topic, "surging words", None, tuple(shown), size))
    recent = replace(update.recent, has_surged=update.recent.has_surged | has_surged)
    return update._replace(recent=recent, changes=tuple(changes))
