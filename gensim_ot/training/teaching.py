"""The stages of training that concern sentence embeddings. Without any, each does nothing."""

from dataclasses import replace

import numpy as np

from gensim_ot.corpus import blanks
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.corpus.frequencies import typical_weight
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.geometry.projection import Projection
from gensim_ot.inference import agreement
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.prototypes import Prototypes
from gensim_ot.inference.teacher import Regression, Teacher
from gensim_ot.solvers.start import Start
from gensim_ot.support.arrays import Ints, one_hot, unit_rows
from gensim_ot.support.workers import Workers

_ONE_THEME = 0.5  # the mean cosine between the documents


def without_blanks(documents: Documents, earlier: Fit | None, workers: Workers) -> Documents:
    """Take the embeddings of blank texts away, and keep the fingerprints of all so far."""
    (corpus, embeddings, _), teacher = documents, earlier.teacher if earlier else None
    known = teacher.blanks if teacher else np.empty((0, blanks.SIZE), np.float32)
    if embeddings is None or corpus.id_counts.documents == len(corpus):
        return Documents(corpus, embeddings, known)
    is_blank = corpus.sizes(workers) == 0
    prints = embeddings.take(np.flatnonzero(is_blank), workers, blanks.fingerprints)
    is_blank[is_blank] = blanks.matches(prints, known := blanks.including(known, prints))
    return Documents(corpus, replace(embeddings, blank=is_blank), known)


def with_points(data: TrainingSet, embeddings: Embeddings, projection: Projection) -> TrainingSet:
    """Give the sample its projected embeddings."""
    return replace(
        data, points=embeddings.take(data.raw_sample.positions, data.workers, projection)
    )


def with_first_points(
    data: TrainingSet, embeddings: Embeddings | None
) -> tuple[TrainingSet, Projection | None]:
    """Find the embeddings' axes, and project the sample's."""
    if embeddings is None:
        return data, None
    projection = Projection.fit(embeddings, data.raw_sample.positions, data.workers)
    _check(data := with_points(data, embeddings, projection), embeddings, None)
    return data, projection


def with_later_points(data: TrainingSet, embeddings: Embeddings | None, fit: Fit) -> TrainingSet:
    """Project the sample's embeddings on a fit's axes."""
    if embeddings is not None and fit.teacher:
        _check(data := with_points(data, embeddings, fit.teacher.projection), embeddings, fit)
    return data


def first_teacher(
    data: TrainingSet, documents: Documents, projection: Projection | None, start: Start
) -> Teacher | None:
    """Learn the start's topics, and any labels."""
    if projection is None or data.points is None:
        return None
    topics, rng = start.main_topics(data.sample)[data.placed], data.rng("prototypes")
    prototypes = Prototypes.fit(data.points[data.placed], topics, rng)
    prototypes = replace(prototypes, sizes=prototypes.sizes * data.scale)
    regression = Regression.none(start.num_topics, typical_weight(data.sample))
    targets = one_hot(topics, start.num_topics)
    regression = regression.widened(len(data.columns)).including(data.tfidf, targets, data.workers)
    classes = None
    if (labels := data.sample.metadata.get("labels")) is not None:
        classes = Prototypes.fit(data.points[labels >= 0], labels[labels >= 0], rng)
    return Teacher(projection, prototypes, regression, documents.blanks, classes)


def later_teacher(
    fit: Fit, data: TrainingSet, documents: Documents, themes: Ints
) -> Teacher | None:
    """Add an update's documents, each in its main topic, or else in that of its new theme."""
    if (teacher := fit.teacher) is None:
        return None
    topics = np.where(themes >= 0, themes, fit.main_topics(data))[data.placed]
    tfidf = fit.solver.frequencies.tfidf(data.sample, teacher.regression.unit).select(data.placed)
    targets = one_hot(topics, teacher.regression.weights.shape[1])
    regression = teacher.regression.including(tfidf.to_csr(), targets, data.workers)
    teacher = replace(teacher, regression=regression, blanks=documents.blanks)
    if data.points is None:
        return teacher
    rng = data.rng("prototypes")
    prototypes = teacher.prototypes.including(data.points[data.placed], topics, rng, data.scale)
    if (classes := teacher.classes) is not None:
        known = (labels := data.sample.metadata["labels"]) >= 0
        classes = classes.including(data.points[known], labels[known], rng)
    return replace(teacher, prototypes=prototypes, classes=classes)


def with_posteriors(
    data: TrainingSet, embeddings: Embeddings | None, teacher: Teacher | None
) -> TrainingSet:
    """Give every document its embedding's likeliest topics, which is all that solvers see of it."""
    if embeddings is None or teacher is None:
        return data
    if data.is_whole and data.points is not None:
        found = teacher.prototypes.posterior(data.points, teacher.regression.weights.shape[1])
    else:
        found = np.concatenate(list(embeddings.map(teacher.posterior, data.workers)))
    return data.with_metadata(posteriors=found)


def _check(data: TrainingSet, embeddings: Embeddings, earlier: Fit | None) -> None:
    """Refuse embeddings that disagree with the sample's words, or with an earlier fit."""
    if not len(sample := data.sample.select(agreement.chosen_documents(data.sample))):
        return
    rows = embeddings.take(sample.positions, data.workers)
    if earlier and earlier.teacher:
        known, points = Columns(np.arange(len(earlier.columns))), earlier.teacher.projection(rows)
        agreement.check_topics(known.translate(sample), points, earlier.ranking)
        if np.square(unit_rows(points).mean(axis=0)).sum() > _ONE_THEME:
            return  # within which the order matters little, and need not show in the words
    agreement.check_order(sample, rows)
