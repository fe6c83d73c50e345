"""Fits a label classifier to a few labels, a codebook, and all the documents without either.

A regression first spreads the labels over the sample. It needs the sample in order to answer, or
would give the labelled documents away, so a `LabelClassifier` is then fitted to what it says.
"""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.inference.regression import ridge
from gensim_ot.core.labels.calibration import CalibrationFold, calibrated, held_out_folds
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.labels.codebook_guesses import CodebookGuesses
from gensim_ot.core.labels.label_sample import LabelSample
from gensim_ot.core.labels.scheme import LabelScheme

_INVERSE_PENALTY = 10.0  # the logistic regression's C
_SENTENCE_WORTH = 10  # in labelled documents: the most that all of a class's guesses weigh
_RIDGE_PENALTY = 0.25  # for documents of length one
_RIDGE_STEPS = 20  # of conjugate gradients, after which the answers hardly change


def fit_label_classifier(
    sample: LabelSample, scheme: LabelScheme, cosines: Floats | None = None
) -> LabelClassifier:
    """Learn from a sample's labels, and from any `cosines` with a codebook's sentences."""
    covered = _topics_with_labels(sample, sample.labels)
    codebook = None
    if cosines is not None:
        codebook = CodebookGuesses.of(cosines, sample.topics)
        covered |= codebook.covered_topics(sample.num_topics)

    def targets_and_classifier(labels: Ints) -> tuple[Floats, LabelClassifier]:
        """Learn from some of the labels. In a fully labelled sample, the others are left out."""
        is_labelled = labels >= 0
        targets = scheme.indicators(labels)
        if (sample.labels >= 0).all():
            return targets, _fitted(sample, scheme, targets, is_labelled, is_taught=is_labelled)
        guesses = None if codebook is None else codebook.upheld_by(targets, is_labelled)
        targets[~is_labelled] = spread_labels(sample, scheme, labels, guesses)[~is_labelled]
        return targets, _fitted(sample, scheme, targets, is_labelled)

    targets, classifier = targets_and_classifier(sample.labels)
    folds = []
    for is_held_out in held_out_folds(sample.labels, document_hashes(sample.documents)):
        _, without_them = targets_and_classifier(np.where(is_held_out, -1, sample.labels))
        folds.append(CalibrationFold(is_held_out, without_them))
    return replace(
        calibrated(classifier, sample.documents, targets, folds),
        covered=covered,
        abstains=codebook is not None,
        is_calibrated=bool(folds),
    )


def imitating(sample: LabelSample, scheme: LabelScheme, probabilities: Floats) -> LabelClassifier:
    """Learn to give a sample's documents the probabilities that another classifier gave them."""
    targets = probabilities.astype(np.float32)
    classifier = _fitted(sample, scheme, targets, is_labelled=sample.labels >= 0)
    return calibrated(classifier, sample.documents, targets, folds=[])


def updated_classifier(
    classifier: LabelClassifier, sample: LabelSample, scheme: LabelScheme, labels: Ints
) -> LabelClassifier:
    """Teach a classifier the documents that have one of `labels`, without its earlier ones."""
    is_labelled = labels >= 0
    documents = sample.documents.select(is_labelled)
    targets = scheme.indicators(labels[is_labelled])
    updated = classifier.including(scheme, documents, targets, sample.workers)
    return replace(updated, covered=classifier.covered | _topics_with_labels(sample, labels))


def spread_labels(
    sample: LabelSample, scheme: LabelScheme, labels: Ints, guesses: Ints | None = None
) -> Floats:
    """Return every document's rough probability of each class.

    A document without a label is learned from if it has one of a codebook's `guesses` of a class.
    """
    if guesses is None:
        guesses = np.full(len(labels), -1)
    if scheme.is_multilabel:
        return _by_ridge_regression(sample, scheme, labels, guesses)
    return _by_logistic_regression(sample.vectors_in_context, labels, len(scheme.classes), guesses)


def _by_ridge_regression(
    sample: LabelSample, scheme: LabelScheme, labels: Ints, guesses: Ints
) -> Floats:
    """Spread sets of classes. A document's themes add up in its features, as they do in its set.

    A guess names only one of a document's classes. So the guesses give a first answer, and the
    labels then correct that.
    """
    features = sample.meaning_and_words
    penalties = np.full(features.shape[1], _RIDGE_PENALTY, np.float32)

    def regression(rows: Mask, targets: Floats) -> Floats:
        means = targets[rows].mean(axis=0)
        centred = targets[rows] - means
        weights = ridge(features[rows], centred, penalties, sample.workers, _RIDGE_STEPS)
        return means + multiply(features, weights, sample.workers)

    scores = np.zeros((len(labels), len(scheme.classes)), np.float32)
    if (guesses >= 0).any():
        scores += regression(guesses >= 0, one_hot(guesses, len(scheme.classes)))
    if (labels >= 0).any():
        scores += regression(labels >= 0, scheme.indicators(labels) - scores)
    return scores.clip(0, 1)


def _by_logistic_regression(
    vectors: Floats, labels: Ints, num_classes: int, guesses: Ints
) -> Floats:
    """Spread exclusive classes, each of which counts as much as any other."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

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
    sample: LabelSample,
    scheme: LabelScheme,
    targets: Floats,
    is_labelled: Mask,
    is_taught: Mask | None = None,
) -> LabelClassifier:
    """Fit a new classifier to a sample's targets: all of them, or those that `is_taught` marks.

    Where few documents are labelled, their embeddings are kept out of the weights, in which a
    guess at one of their texts could be tested. The unlabelled documents, to which the labels
    have spread, teach the same.
    """
    documents = sample.documents
    if "projected" in documents.metadata and is_labelled.mean() <= 0.5:
        projected = documents.metadata["projected"] * ~is_labelled[:, None]
        documents = documents.with_metadata(projected=projected)
    if is_taught is not None:
        documents = documents.select(is_taught)
        targets = targets[is_taught]
    return sample.untrained_classifier.including(scheme, documents, targets, sample.workers)


def _topics_with_labels(sample: LabelSample, labels: Ints) -> Mask:
    """Mark the topics that are the main one of some labelled document."""
    return np.bincount(sample.topics[labels >= 0], minlength=sample.num_topics) > 0
