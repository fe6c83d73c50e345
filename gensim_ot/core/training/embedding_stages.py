"""The stages of training that concern sentence embeddings.

A first fit calls `without_blanks`, `with_first_projected`, `first_head` and `with_posteriors`, in
that order. An update has `with_later_projected` and `updated_head` for the middle two.
"""

from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, one_hot, unit_rows
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.training_set import Documents, TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import typical_weight
from gensim_ot.core.geometry.projection import Projection
from gensim_ot.core.inference import agreement
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.prototypes import Prototypes
from gensim_ot.core.inference.regression import Regression
from gensim_ot.core.solver import Initialization
from gensim_ot.core.workers import Workers

_ONE_THEME = 0.5  # documents whose mean cosine to each other is above this are on one theme


def without_blanks(documents: Documents, earlier: Fit | None, workers: Workers) -> Documents:
    """Treat the embeddings of blank texts as none.

    The result also has the fingerprints of all such embeddings so far, the `earlier` fit's too.
    """
    corpus = documents.corpus
    embeddings = documents.embeddings
    known: Floats = np.empty((0, blanks.FINGERPRINT_SIZE), np.float32)
    if earlier is not None and earlier.embedding_head is not None:
        known = earlier.embedding_head.blanks
    if embeddings is None or corpus.id_counts.documents == len(corpus):
        return documents._replace(blanks=known)

    without_words = np.flatnonzero(corpus.sizes(workers) == 0)
    fingerprints = embeddings.take(without_words, workers, convert=blanks.fingerprints)
    known = blanks.with_recurring(known, fingerprints)
    is_blank = np.zeros(len(corpus), bool)
    is_blank[without_words] = blanks.are_known(fingerprints, known)
    return documents._replace(embeddings=replace(embeddings, blank=is_blank), blanks=known)


def with_projected(
    data: TrainingSet, embeddings: Embeddings, projection: Projection
) -> TrainingSet:
    """Give the sample its projected embeddings."""
    projected = embeddings.take(data.raw_sample.positions, data.workers, convert=projection)
    return replace(data, projected=projected)


def with_first_projected(
    data: TrainingSet, embeddings: Embeddings
) -> tuple[TrainingSet, Projection]:
    """Find the embeddings' principal axes, and project the sample's embeddings on them.

    Embeddings that disagree with the words are refused.
    """
    projection = Projection.fit(embeddings, data.raw_sample.positions, data.workers)
    data = with_projected(data, embeddings, projection)
    sample = _checked_sample(data)
    if len(sample):
        agreement.check_order(sample, embeddings.take(sample.positions, data.workers))
    return data, projection


def with_later_projected(data: TrainingSet, embeddings: Embeddings | None, fit: Fit) -> TrainingSet:
    """Project the sample's embeddings, if there are any, on the axes of an earlier fit.

    Embeddings that disagree with the words, or with the fit's topics, are refused.
    """
    if embeddings is None or fit.embedding_head is None:
        return data
    projection = fit.embedding_head.projection
    data = with_projected(data, embeddings, projection)
    sample = _checked_sample(data)
    if not len(sample):
        return data

    rows = embeddings.take(sample.positions, data.workers)
    projected = projection(rows)
    earlier_words = VocabularyIndex(np.arange(len(fit.vocabulary)))
    agreement.check_topics(earlier_words.translate(sample), projected, fit.ranking)
    # Within one theme the order matters little, and need not show in the words.
    mean_cosine = np.square(unit_rows(projected).mean(axis=0)).sum()
    if mean_cosine <= _ONE_THEME:
        agreement.check_order(sample, rows)
    return data


def first_head(
    data: TrainingSet, documents: Documents, projection: Projection, initialization: Initialization
) -> EmbeddingHead:
    """Fit an embedding head to the topics of an initialisation, and to any labels."""
    assert data.projected is not None
    topics = initialization.main_topics(data.sample)[data.placed]
    prototypes = Prototypes.fit(data.projected[data.placed], topics)
    prototypes = replace(prototypes, sizes=prototypes.sizes * data.scale)

    regression = Regression.untrained(
        num_features=len(data.vocabulary),
        num_targets=initialization.num_topics,
        unit=typical_weight(data.sample),
    )
    targets = one_hot(topics, initialization.num_topics)
    regression = regression.including(data.tfidf, targets, data.workers)

    classes = None
    if "labels" in data.sample.metadata:
        labels = data.sample.metadata["labels"]
        is_labelled = labels >= 0
        classes = Prototypes.fit(data.projected[is_labelled], labels[is_labelled])
    return EmbeddingHead(
        projection=projection,
        prototypes=prototypes,
        regression=regression,
        blanks=documents.blanks,
        classes=classes,
    )


def updated_head(
    fit: Fit, data: TrainingSet, documents: Documents, themes: Ints
) -> EmbeddingHead | None:
    """Teach a fit's embedding head, if it has one, the documents of an update.

    `themes` has the topic of each document that belongs to a new theme, and -1 for any other,
    which is learned as one of its main topic.
    """
    head = fit.embedding_head
    if head is None:
        return None
    topics = np.where(themes >= 0, themes, fit.main_topics(data))[data.placed]
    tfidf = fit.solver.frequencies.tfidf(data.sample, head.regression.unit)
    features = tfidf.select(data.placed).to_csr()
    regression = head.regression.including(features, one_hot(topics, head.num_topics), data.workers)
    if data.projected is None:
        return replace(head, regression=regression)

    prototypes = head.prototypes.including(data.projected[data.placed], topics, weight=data.scale)
    classes = head.classes
    if classes is not None:
        labels = data.sample.metadata["labels"]
        is_labelled = labels >= 0
        classes = classes.including(data.projected[is_labelled], labels[is_labelled])
    return replace(
        head, prototypes=prototypes, regression=regression, blanks=documents.blanks, classes=classes
    )


def with_posteriors(
    data: TrainingSet, embeddings: Embeddings | None, embedding_head: EmbeddingHead | None
) -> TrainingSet:
    """Give every document its embedding's likeliest topics, which is all that solvers see of it."""
    if embeddings is None or embedding_head is None:
        return data
    if data.is_whole and data.projected is not None:
        posteriors = embedding_head.prototypes.posterior(data.projected, embedding_head.num_topics)
    else:
        posteriors = np.concatenate(list(embeddings.map(embedding_head.posterior, data.workers)))
    return data.with_metadata(posteriors=posteriors)


def _checked_sample(data: TrainingSet) -> Block:
    """Return the few documents on which embeddings are compared with words. It may be empty."""
    return data.sample.select(agreement.chosen_documents(data.sample))
