"""The stages of training that concern sentence embeddings."""

from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Ints, one_hot, unit_rows
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import typical_weight
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.inference import agreement
from gensim_ot.core.inference.embedding_head import EmbeddingHead, Regression
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.solver import Initialization
from gensim_ot.core.workers import Workers

_ONE_THEME = 0.5  # the mean cosine between the documents


def without_blanks(documents: Documents, earlier: Fit | None, workers: Workers) -> Documents:
    """Take the embeddings of blank texts away, and keep the fingerprints of all so far."""
    (corpus, embeddings, _), embedding_head = documents, earlier.embedding_head if earlier else None
    known = (
        embedding_head.blanks
        if embedding_head
        else np.empty((0, blanks.FINGERPRINT_SIZE), np.float32)
    )
    if embeddings is None or corpus.id_counts.documents == len(corpus):
        return Documents(corpus, embeddings, known)
    is_blank = corpus.sizes(workers) == 0
    prints = embeddings.take(np.flatnonzero(is_blank), workers, blanks.fingerprints)
    is_blank[is_blank] = blanks.are_known(prints, known := blanks.with_recurring(known, prints))
    return Documents(corpus, replace(embeddings, blank=is_blank), known)


def with_points(data: TrainingSet, embeddings: Embeddings, projection: Projection) -> TrainingSet:
    """Give the sample its projected embeddings."""
    return replace(
        data, projected=embeddings.take(data.raw_sample.positions, data.workers, projection)
    )


def with_first_points(data: TrainingSet, embeddings: Embeddings) -> tuple[TrainingSet, Projection]:
    """Find the embeddings' axes, and project the sample's."""
    projection = Projection.fit(embeddings, data.raw_sample.positions, data.workers)
    _check(data := with_points(data, embeddings, projection), embeddings, None)
    return data, projection


def with_later_points(data: TrainingSet, embeddings: Embeddings | None, fit: Fit) -> TrainingSet:
    """Project the sample's embeddings on a fit's axes."""
    if embeddings is not None and fit.embedding_head:
        _check(
            data := with_points(data, embeddings, fit.embedding_head.projection), embeddings, fit
        )
    return data


def first_head(
    data: TrainingSet, documents: Documents, projection: Projection, start: Initialization
) -> EmbeddingHead:
    """Learn the start's topics, and any labels."""
    assert data.projected is not None
    topics = start.main_topics(data.sample)[data.placed]
    prototypes = Prototypes.fit(data.projected[data.placed], topics)
    prototypes = replace(prototypes, sizes=prototypes.sizes * data.scale)
    regression = Regression.none(start.num_topics, typical_weight(data.sample))
    targets = one_hot(topics, start.num_topics)
    regression = regression.widened(len(data.vocabulary)).including(
        data.tfidf, targets, data.workers
    )
    classes = None
    if (labels := data.sample.metadata.get("labels")) is not None:
        classes = Prototypes.fit(data.projected[labels >= 0], labels[labels >= 0])
    return EmbeddingHead(projection, prototypes, regression, documents.blanks, classes)


def updated_head(
    fit: Fit, data: TrainingSet, documents: Documents, themes: Ints
) -> EmbeddingHead | None:
    """Add an update's documents, each in its main topic, or else in that of its new theme."""
    if (embedding_head := fit.embedding_head) is None:
        return None
    topics = np.where(themes >= 0, themes, fit.main_topics(data))[data.placed]
    tfidf = fit.solver.frequencies.tfidf(data.sample, embedding_head.regression.unit).select(
        data.placed
    )
    targets = one_hot(topics, embedding_head.regression.weights.shape[1])
    regression = embedding_head.regression.including(tfidf.to_csr(), targets, data.workers)
    embedding_head = replace(embedding_head, regression=regression)
    if data.projected is None:
        return embedding_head
    prototypes = embedding_head.prototypes.including(
        data.projected[data.placed], topics, weight=data.scale
    )
    if (classes := embedding_head.classes) is not None:
        known = (labels := data.sample.metadata["labels"]) >= 0
        classes = classes.including(data.projected[known], labels[known])
    return replace(embedding_head, prototypes=prototypes, classes=classes, blanks=documents.blanks)


def with_posteriors(
    data: TrainingSet, embeddings: Embeddings | None, embedding_head: EmbeddingHead | None
) -> TrainingSet:
    """Give every document its embedding's likeliest topics, which is all that solvers see of it."""
    if embeddings is None or embedding_head is None:
        return data
    if data.is_whole and data.projected is not None:
        found = embedding_head.prototypes.posterior(
            data.projected, embedding_head.regression.weights.shape[1]
        )
    else:
        found = np.concatenate(list(embeddings.map(embedding_head.posterior, data.workers)))
    return data.with_metadata(posteriors=found)


def _check(data: TrainingSet, embeddings: Embeddings, earlier: Fit | None) -> None:
    """Refuse embeddings that disagree with the sample's words, or with an earlier fit."""
    if not len(sample := data.sample.select(agreement.chosen_documents(data.sample))):
        return
    rows = embeddings.take(sample.positions, data.workers)
    if earlier and earlier.embedding_head:
        known, points = (
            VocabularyIndex(np.arange(len(earlier.vocabulary))),
            earlier.embedding_head.projection(rows),
        )
        agreement.check_topics(known.translate(sample), points, earlier.ranking)
        if np.square(unit_rows(points).mean(axis=0)).sum() > _ONE_THEME:
            return  # within which the order matters little, and need not show in the words
    agreement.check_order(sample, rows)
