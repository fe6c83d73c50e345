"""Fits a label classifier to a few labels, a codebook, and all the documents without either.

A logistic regression on each document and its neighbourhood spreads the labels over the sample. It
needs the sample in order to answer, so a `LabelClassifier` is then fitted to what it says.
"""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.labels.calibration import CalibrationFold, calibrated, held_out_folds
from gensim_ot.core.labels.classifier import Classes, LabelClassifier
from gensim_ot.core.labels.codebook_guesses import CodebookGuesses
from gensim_ot.core.labels.label_sample import LabelSample

_INVERSE_PENALTY = 10.0  # the logistic regression's C
_SENTENCE_WORTH = 10  # in labelled documents: the most that all of a class's guesses weigh


def fit_label_classifier(
    sample: LabelSample, classes: Classes, cosines: Floats | None = None
) -> LabelClassifier:
    """Learn from a sample's labels, and from any `cosines` with a codebook's sentences."""
    covered = _topics_with_labels(sample, sample.labels)
    codebook = None
    if cosines is not None:
        codebook = CodebookGuesses.of(cosines, sample.topics)
        covered |= codebook.covered_topics(sample.num_topics)

    def targets_from(labels: Ints) -> Floats:
        """Spread some of the labels. In a fully labelled sample, the others get no target."""
        targets = one_hot(labels, len(classes))
        if (sample.labels < 0).any():
            guesses = None if codebook is None else codebook.upheld_by(labels)
            probabilities = spread_labels(sample.vectors_in_context, labels, len(classes), guesses)
            targets[labels < 0] = probabilities[labels < 0]
        return targets

    targets = targets_from(sample.labels)
    classifier = _fitted(sample, classes, targets, is_labelled=sample.labels >= 0)

    folds = []
    for is_held_out in held_out_folds(sample.labels, document_hashes(sample.documents)):
        others = np.where(is_held_out, -1, sample.labels)
        without_them = _fitted(sample, classes, targets_from(others), is_labelled=others >= 0)
        folds.append(CalibrationFold(is_held_out, without_them))
    return replace(
        calibrated(classifier, sample.documents, targets, folds),
        covered=covered,
        abstains=codebook is not None,
        is_calibrated=bool(folds),
    )


def imitating(sample: LabelSample, classes: Classes, probabilities: Floats) -> LabelClassifier:
    """Learn to give a sample's documents the probabilities that another classifier gave them."""
    targets = probabilities.astype(np.float32)
    classifier = _fitted(sample, classes, targets, is_labelled=sample.labels >= 0)
    return calibrated(classifier, sample.documents, targets, folds=[])


def updated_classifier(
    classifier: LabelClassifier, sample: LabelSample, classes: Classes, labels: Ints
) -> LabelClassifier:
    """Teach a classifier the documents that have one of `labels`, without its earlier ones."""
    is_labelled = labels >= 0
    documents = sample.documents.select(is_labelled)
    targets = one_hot(labels[is_labelled], len(classes))
    updated = classifier.including(classes, documents, targets, sample.workers)
    return replace(updated, covered=classifier.covered | _topics_with_labels(sample, labels))


def spread_labels(
    vectors: Floats, labels: Ints, num_classes: int, guesses: Ints | None = None
) -> Floats:
    """Return every document's probability of each class, by a logistic regression.

    A document without a label is learned from if it has one of a codebook's `guesses`.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    if guesses is None:
        guesses = np.full(len(labels), -1)
    labels_or_guesses = np.where(labels >= 0, labels, guesses)
    rows = np.flatnonzero(labels_or_guesses >= 0)
    row_classes = labels_or_guesses[rows]
    present = np.unique(row_classes)

    probabilities = np.zeros((len(labels), num_classes), np.float32)
    if len(present) < 2:
        probabilities[:, present] = 1
        return probabilities

    # All of a class's guesses weigh as a few labels, and then every class weighs the same.
    num_guesses = np.bincount(guesses[guesses >= 0], minlength=num_classes)
    guess_weights = _SENTENCE_WORTH / np.maximum(num_guesses, _SENTENCE_WORTH)
    weights = np.where(labels[rows] >= 0, 1, guess_weights[row_classes])
    class_totals = np.bincount(row_classes, weights)
    weights *= weights.sum() / len(present) / class_totals[row_classes]

    regression = LogisticRegression(C=_INVERSE_PENALTY, tol=1e-3)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        regression.fit(vectors[rows], row_classes, sample_weight=weights)
    probabilities[:, present] = regression.predict_proba(vectors)
    return probabilities


def _fitted(
    sample: LabelSample, classes: Classes, targets: Floats, is_labelled: Mask
) -> LabelClassifier:
    """Fit a new classifier to a sample's targets.

    Where few documents are labelled, their embeddings are kept out of the weights, in which a
    guess at one of their texts could be tested. The unlabelled documents, to which the labels
    have spread, teach the same.
    """
    documents = sample.documents
    if "projected" in documents.metadata and is_labelled.mean() <= 0.5:
        projected = documents.metadata["projected"] * ~is_labelled[:, None]
        documents = documents.with_metadata(projected=projected)
    return sample.untrained_classifier.including(classes, documents, targets, sample.workers)


def _topics_with_labels(sample: LabelSample, labels: Ints) -> Mask:
    """Mark the topics that are the main one of some labelled document."""
    return np.bincount(sample.topics[labels >= 0], minlength=sample.num_topics) > 0
