"""An update: the same stages as a first fit, with the earlier topics in place of a start."""

from dataclasses import replace

import numpy as np

from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.inference.description import described
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.lineage import Change
from gensim_ot.inference.surges import DocumentCounts, find_surges
from gensim_ot.support.arrays import Ints
from gensim_ot.training import edits, restart, teaching
from gensim_ot.training.fitting import first_fit, look_for_themes, train, training_set
from gensim_ot.training.new_themes import find_new_topics
from gensim_ot.training.settings import Settings

_THEME_WORDS = 6


def updated(earlier: Fit, documents: Documents, settings: Settings, policy: str) -> Fit:
    """Go on from a fit. `policy` is ``new_topics``, or ``"report"`` to give a new theme none."""
    data = training_set(documents.corpus, settings, earlier.num_documents, earlier)
    data = teaching.with_later_points(data, documents.embeddings, earlier)
    fit = _resumed(earlier, data, settings)
    fit, themes = _with_new_topics(fit, data, settings, policy)
    teacher = teaching.later_teacher(fit, data, documents, themes)
    data = teaching.with_posteriors(data, documents.embeddings, teacher)
    count = len((earlier if policy == "report" else fit).tokens)

    def describe(fit: Fit) -> tuple[Fit, Ints]:
        whole, main = described(fit, data, settings.seed_words)
        return _without_later_topics(whole, count, data, main), main

    fit, main = describe(
        train(replace(fit, teacher=teacher), data, settings, lambda f: describe(f)[0])
    )
    fit = replace(fit, solver=fit.solver.finished(data))
    return _with_surges(fit, earlier, data, np.where(np.isin(main, np.unique(themes)), -1, main))


def restarted(earlier: Fit, documents: Documents, settings: Settings) -> Fit:
    """Lay the unnamed topics out anew, from the documents and stand-ins for the earlier ones."""
    columns = settings.columns.with_spare_ids()
    joined = restart.with_stand_ins(earlier, documents, columns, settings.seed)
    fit = first_fit(joined, replace(settings, columns=columns), earlier)
    names = earlier.lineage.names + (None,) * (len(fit.tokens) - len(earlier.tokens))
    kept = {topic: earlier.lineage.suggested[topic] for topic in earlier.lineage.named}
    return replace(
        fit,
        columns=settings.columns,
        coder=earlier.coder and replace(earlier.coder, covered=np.ones(len(names), bool)),
        num_documents=earlier.num_documents + len(documents.corpus),
        lineage=replace(fit.lineage, names=names).suggesting(kept),
        changes=tuple(Change(topic, "restarted") for topic, name in enumerate(names) if not name),
    )


def _resumed(earlier: Fit, data: TrainingSet, settings: Settings) -> Fit:
    """Widen a fit to the new words, and drop what described it."""
    teacher, width = earlier.teacher, len(settings.columns)
    return replace(
        earlier,
        solver=settings.method.resume(data, earlier.solver),
        columns=settings.columns,
        num_terms=settings.num_terms,
        num_documents=earlier.num_documents + len(data.corpus),
        boilerplate=data.cleaning.boilerplate or earlier.boilerplate,
        mixture=None,
        teacher=teacher and replace(teacher, regression=teacher.regression.widened(width)),
        unedited=None,
        has_themes=earlier.has_themes or look_for_themes(data) is True,
        history=(),
        converged=False,
        changes=(),
    )


def _with_new_topics(
    fit: Fit, data: TrainingSet, settings: Settings, policy: str
) -> tuple[Fit, Ints]:
    """Give new themes topics. Also return each of the sample's documents' new topic, or -1."""
    seeded = [] if settings.seed_words is None else settings.seed_words.topics.tolist()
    fixed, adds = fit.lineage.named + seeded, policy != "replace"
    if policy == "never" or not (new := find_new_topics(data, fit.solver, fixed, adds)):
        return fit, np.full(len(data.sample), -1)
    fit = fit.renumbered(new.renumbering)
    # A dropped topic may be back, and must not keep its documents out.
    kept = fit.typicality and fit.typicality.changed(lambda rows: rows.select(rows.topics >= 0))
    return replace(fit, changes=new.changes, typicality=kept), new.topics


def _without_later_topics(fit: Fit, count: int, data: TrainingSet, main: Ints) -> Fit:
    """Drop the topics that have kept new themes out of the old ones, and report their words."""
    if len(fit.tokens) == count:
        return fit
    changes = tuple(
        Change(None, "new theme", None, tuple(words.tolist()), change.documents)
        for topic, change in enumerate(fit.changes, count)
        if len(words := fit.top_columns(topic, _THEME_WORDS))
    )
    numbers = np.arange(len(fit.tokens))
    fit = edits.merged(fit, np.where(numbers < count, numbers, -1))
    # Their words stay new, so that a later update can still give them a topic.
    frequencies = fit.solver.frequencies.without(data.sample.select(main >= count), data.scale)
    return replace(fit, solver=replace(fit.solver, frequencies=frequencies), changes=changes)


def _with_surges(fit: Fit, earlier: Fit, data: TrainingSet, main: Ints) -> Fit:
    if earlier.typicality is None:
        return fit
    new = DocumentCounts.of(earlier.boilerplate.strip(data.raw_sample), main, len(earlier.tokens))
    surges, recent = find_surges(earlier.document_counts(), earlier.recent, new)
    is_same = all(change.topic is None for change in fit.changes)
    return replace(fit, changes=(*fit.changes, *surges), recent=recent if is_same else None)
