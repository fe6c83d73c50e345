"""Teaches a `Guide` from the sample's embeddings, and lets it vote on the whole corpus."""

from dataclasses import replace

import numpy as np

from gensim_ot.corpus import blanks
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.corpus.frequencies import DocumentFrequencies, typical_weight
from gensim_ot.corpus.training_set import Documents, TrainingSet
from gensim_ot.geometry.projection import Projection
from gensim_ot.inference import agreement
from gensim_ot.solvers.guide.distillation import Regression
from gensim_ot.solvers.guide.guide import Guide
from gensim_ot.solvers.guide.prototypes import Prototypes
from gensim_ot.solvers.start import Start
from gensim_ot.support.arrays import Floats, Ints, unit_rows
from gensim_ot.support.workers import Workers
from gensim_ot.training.fit import Fit

_ONE_THEME = 0.5  # the mean cosine between the documents


def without_blanks(
    documents: Documents, guide: Guide | None, workers: Workers
) -> tuple[Documents, Floats]:
    """Take the embeddings of blank texts away, and return the fingerprints of all so far."""
    known = guide.blanks if guide else np.empty((0, blanks.SIZE), np.float32)
    corpus, embeddings = documents
    if embeddings is None or corpus.id_counts.documents == len(corpus):
        return documents, known
    is_blank = np.concatenate(list(corpus.map(lambda block: block.sizes == 0, workers)))
    prints = embeddings.take(np.flatnonzero(is_blank), workers, blanks.fingerprints)
    is_blank[is_blank] = blanks.matches(prints, known := blanks.including(known, prints))
    return Documents(corpus, replace(embeddings, blank=is_blank)), known


def with_points(data: TrainingSet, embeddings: Embeddings, projection: Projection) -> TrainingSet:
    """Give the sample its projected embeddings."""
    points = embeddings.take(data.raw_sample.positions, data.workers, projection)
    return replace(data, points=points)


def check(data: TrainingSet, embeddings: Embeddings, earlier: Fit | None) -> None:
    """Refuse embeddings that disagree with the sample's words, or with an earlier fit."""
    if not len(sample := data.sample.select(agreement.chosen_documents(data.sample))):
        return
    rows = embeddings.take(sample.positions, data.workers)
    if earlier and earlier.guide:
        known, points = Columns(np.arange(len(earlier.columns))), earlier.guide.projection(rows)
        agreement.check_topics(known.translate(sample), points, earlier.typicality)
        if np.square(unit_rows(points).mean(axis=0)).sum() > _ONE_THEME:
            return  # within which the order matters little, and need not show in the words
    agreement.check_order(sample, rows)


def with_votes(data: TrainingSet, embeddings: Embeddings, guide: Guide) -> TrainingSet:
    """Give every document its votes. They are all that travels to the blocks."""
    if data.is_whole and data.points is not None:
        found = guide.prototypes.vote(data.points, guide.regression.weights.shape[1])
    else:
        found = np.concatenate(list(embeddings.map(guide.vote, data.workers)))
    return data.with_metadata(votes=found)


def first_guide(
    data: TrainingSet, projection: Projection, start: Start, known_blanks: Floats
) -> Guide:
    """Learn the start's clusters, and any labels."""
    assert data.points is not None
    count, clusters = start.num_topics, start.main_topics(data.sample)
    points, topics, rng = data.points[data.placed], clusters[data.placed], data.rng("prototypes")
    prototypes = Prototypes.fit(points, topics, rng)
    prototypes = replace(prototypes, sizes=prototypes.sizes * data.scale)
    regression = Regression.none(count, typical_weight(data.sample)).widened(len(data.columns))
    regression = regression.including(data.tfidf, topics, data.workers)
    guide = Guide(projection, prototypes, regression, known_blanks)
    if (labels := data.sample.metadata.get("labels")) is None:
        return guide
    return replace(
        guide, classes=Prototypes.fit(data.points[labels >= 0], labels[labels >= 0], rng)
    )


def taught(
    guide: Guide, data: TrainingSet, frequencies: DocumentFrequencies, clusters: Ints
) -> Guide:
    """Add an update's documents, each in the given topic."""
    topics, rng = clusters[data.placed], data.rng("prototypes")
    tfidf = frequencies.tfidf(data.sample, guide.regression.unit).select(data.placed).to_csr()
    guide = replace(guide, regression=guide.regression.including(tfidf, topics, data.workers))
    if data.points is None:
        return guide
    prototypes = guide.prototypes.including(data.points[data.placed], topics, rng, data.scale)
    if (classes := guide.classes) is not None:
        known = (labels := data.sample.metadata["labels"]) >= 0
        classes = classes.including(data.points[known], labels[known], rng)
    return replace(guide, prototypes=prototypes, classes=classes)


def leading_topics(fit: Fit, data: TrainingSet) -> Ints:
    """Return the largest topic of each of the sample's documents."""
    sample = data.sample if data.points is None else data.sample.with_metadata(points=data.points)
    parts = data.workers.map(lambda b: fit.reader.proportions(b).argmax(axis=1), sample.split())
    return np.concatenate(list(parts))
