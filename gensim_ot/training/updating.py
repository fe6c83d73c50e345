"""An update: the same stages as a first fit, with the earlier topics in place of a start."""

from dataclasses import replace

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.inference.description import described
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.lineage import Change
from gensim_ot.inference.recent import Candidates, Recent
from gensim_ot.solvers.stc.supervised import MedStcSolver
from gensim_ot.training import new_topics, teaching
from gensim_ot.training.evidence import Evidence, Theme
from gensim_ot.training.fading import faded
from gensim_ot.training.fitting import look_for_themes, train, training_set
from gensim_ot.training.new_themes import find_themes, surged_words
from gensim_ot.training.new_topics import Placement
from gensim_ot.training.settings import Settings

_SHOWN_WORDS = 6


def updated(earlier: Fit, documents: Documents, settings: Settings, policy: str) -> Fit:
    """Go on from a fit. `policy` is ``new_topics``, or ``"report"`` to give a new theme none."""
    data = training_set(documents.corpus, settings, earlier)
    data = teaching.with_later_points(data, documents.embeddings, earlier)
    if settings.half_life is not None:
        earlier = faded(earlier, data.sample, len(data.corpus) / settings.half_life)
    fit = _resumed(earlier, data, settings)

    evidence = Evidence.of(fit, earlier)
    themes, candidates = _new_themes(fit, evidence, data, policy)
    placements = _placements(fit, themes, evidence, settings, policy)
    fit = _with_themes(fit, themes, placements, candidates, evidence)
    if policy == "never":  # only a refit is to know of them
        fit, themes = replace(fit, changes=()), []

    topics = np.full(len(data.sample), -1)
    for theme, topic, _ in placements:
        topics[theme.members] = topic
    teacher = teaching.later_teacher(fit, data, documents, topics)
    data = teaching.with_posteriors(data, documents.embeddings, teacher)

    def describe(fit: Fit) -> Fit:
        return described(fit, data, settings.seed_words)

    fit = describe(train(replace(fit, teacher=teacher), data, settings, describe))
    fit = _with_surges(fit, evidence, themes)
    return replace(fit, solver=fit.solver.finished(data))


def _resumed(earlier: Fit, data: TrainingSet, settings: Settings) -> Fit:
    """Widen a fit to the new words, count the documents as recent, and drop what described it."""
    teacher, width = earlier.teacher, len(settings.columns)
    recent = earlier.recent or Recent.none(teacher.projection.axes.shape[1] if teacher else 0)
    return replace(
        earlier,
        solver=settings.method.resume(data, earlier.solver),
        columns=settings.columns,
        num_terms=settings.num_terms,
        num_documents=earlier.num_documents + len(data.corpus),
        boilerplate=data.cleaning.boilerplate or earlier.boilerplate,
        counts=earlier.counts and earlier.counts.widened(width),
        mixture=None,
        teacher=teacher and replace(teacher, regression=teacher.regression.widened(width)),
        unedited=None,
        recent=recent.including(data.frequencies, earlier.solver.frequencies.documents),
        has_themes=earlier.has_themes or look_for_themes(data) is True,
        history=(),
        converged=False,
        changes=(),
    )


def _new_themes(
    fit: Fit, evidence: Evidence, data: TrainingSet, policy: str
) -> tuple[list[Theme], Candidates]:
    """Return the new classes and the themes, and the candidates that are none yet."""
    dimensions = evidence.recent.candidates.points.shape[1]
    no_points = np.zeros((len(data.sample), dimensions), np.float32)
    sample = data.sample.with_metadata(points=no_points if data.points is None else data.points)
    classes = _new_classes(fit, sample, data.scale) if policy in ("add", "replace") else []
    is_free = np.ones(len(sample), bool)
    for theme in classes:
        is_free[theme.members] = False
    themes, candidates = find_themes(evidence, sample, is_free, data.scale, data.rng("themes"))
    return classes + themes, candidates


def _new_classes(fit: Fit, sample: Block, scale: float) -> list[Theme]:
    if not isinstance(fit.solver, MedStcSolver) or not len(fit.solver.kept.labels):
        return []
    labels, themes = sample.metadata["labels"], []
    for label in np.setdiff1d(labels[labels >= 0], fit.solver.kept.labels):
        documents = Candidates.of(sample, np.where(labels == label, 0, -1), 1, scale)
        nothing = documents.select([]).padded(1)
        themes.append(Theme(documents, nothing, labels == label, is_class=True))
    return themes


def _placements(
    fit: Fit, themes: list[Theme], evidence: Evidence, settings: Settings, policy: str
) -> list[Placement]:
    if policy == "add":
        return new_topics.added(fit, themes)
    if policy == "replace" and themes:
        seeded = [] if settings.seed_words is None else settings.seed_words.topics.tolist()
        return new_topics.replacing(fit, themes, evidence, fit.lineage.named + seeded)
    return []


def _with_themes(
    fit: Fit,
    themes: list[Theme],
    placements: list[Placement],
    candidates: Candidates,
    evidence: Evidence,
) -> Fit:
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
    if placements:
        fit = new_topics.with_topics(fit, placements, evidence.learned)
    return replace(fit, recent=replace(recent, candidates=candidates), changes=tuple(changes))


def _with_surges(fit: Fit, evidence: Evidence, themes: list[Theme]) -> Fit:
    """Report each surging word once, under the topic that has most of it, unless a theme has."""
    assert fit.recent is not None
    counts, documents = fit.word_counts(), evidence.recent.latest.by_word
    has_surged = surged_words(evidence, counts)
    in_themes = sum(theme.documents.by_word.toarray()[0] for theme in themes)
    words = np.flatnonzero(has_surged & ~fit.recent.has_surged & (2 * in_themes < documents))
    words = words[np.argsort(-documents[words], kind="stable")]
    topics = counts[:, words].toarray().argmax(axis=0)
    changes = list(fit.changes)
    for topic in np.unique(topics).tolist():
        shown = words[topics == topic][:_SHOWN_WORDS].tolist()
        size = round(documents[shown[0]])
        changes.append(Change(topic, "surging words", None, tuple(shown), size))
    recent = replace(fit.recent, has_surged=fit.recent.has_surged | has_surged)
    return replace(fit, recent=recent, changes=tuple(changes))
