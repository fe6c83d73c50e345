"""Calibrates a label classifier's probabilities on held-out labels.

Exclusive classes get temperature scaling. Others get Platt scaling, with one slope for all.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import (
    FEWEST_CALIBRATING,
    LabelClassifier,
    RidgeHead,
    straightened,
)

_FOLDS = 5  # into which the labels are dealt
_ENOUGH_HELD_OUT = 400  # labels, after which no further fold is tried
_LEAST_SHARPNESS = 0.5  # logits for each unit of a head's score
_MOST_SHARPNESS = 100.0
_OFFSET_SPREAD = 0.5  # in logits: the prior's standard deviation of an offset around the common one


class CalibrationFold(NamedTuple):
    """Some documents, and a classifier that was fitted without their labels."""

    is_held_out: Mask
    classifier: LabelClassifier

    @property
    def is_known(self) -> Mask:
        """The held-out documents by classes: whether the classifier had an example of the class."""
        return np.tile(self.classifier.sizes > 0, (int(self.is_held_out.sum()), 1))


def held_out_folds(labels: Ints, hashes: Ints) -> list[Mask]:
    """Mark each fold of the labels in turn, until enough are held out. Too few labels give none.

    Every fold has its share of each label. The documents' `hashes` order them, so that one more
    label leaves the folds much as they were.
    """
    labelled = np.flatnonzero(labels >= 0)
    if len(labelled) < FEWEST_CALIBRATING:
        return []
    by_class = labelled[np.lexsort((hashes[labelled], labels[labelled]))]
    folds = np.full(len(labels), -1)
    folds[by_class] = np.arange(len(labelled)) % _FOLDS
    num_needed = math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(labelled))
    return [folds == fold for fold in range(min(num_needed, _FOLDS))]


def calibrated(
    classifier: LabelClassifier, documents: Block, targets: Floats, folds: list[CalibrationFold]
) -> LabelClassifier:
    """Scale each head's scores so that the held-out targets are likeliest.

    Without folds, they are scaled to suit all the targets that the classifier learned.
    """
    if not folds:
        folds = [CalibrationFold(np.ones(len(documents), bool), classifier)]
    held_out = np.vstack([targets[fold.is_held_out] for fold in folds])
    scaled = partial(_temperature_scaled, targets=held_out)
    if classifier.scheme.is_multilabel:
        is_known = np.vstack([fold.is_known for fold in folds])
        scaled = partial(_platt_scaled, targets=held_out, is_known=is_known)

    features = classifier.features(documents)
    scores = [fold.classifier.by_words.scores(features[fold.is_held_out]) for fold in folds]
    by_words = scaled(classifier.by_words, np.vstack(scores))
    if classifier.by_embeddings is None:
        return replace(classifier, by_words=by_words)

    features = classifier.features(documents, documents.metadata["projected"])
    scores = []
    for fold in folds:
        assert fold.classifier.by_embeddings is not None
        scores.append(fold.classifier.by_embeddings.scores(features[fold.is_held_out]))
    by_embeddings = scaled(classifier.by_embeddings, np.vstack(scores))
    return replace(classifier, by_words=by_words, by_embeddings=by_embeddings)


def _temperature_scaled(head: RidgeHead, scores: Floats, targets: Floats) -> RidgeHead:
    """Give a head the sharpness at which its softmax has the least cross-entropy with `targets`."""
    from scipy.optimize import minimize_scalar

    targets = targets + 1 / targets.size  # one imagined error, in case there is none

    def cross_entropy(sharpness: float) -> float:
        return -float((targets * log_softmax(sharpness * scores, axis=1)).sum())

    best = minimize_scalar(cross_entropy, bounds=(_LEAST_SHARPNESS, _MOST_SHARPNESS))
    return replace(head, sharpness=float(best.x))


def _platt_scaled(head: RidgeHead, scores: Floats, targets: Floats, is_known: Mask) -> RidgeHead:
    """Give a head the sharpness and offsets at which its sigmoids fit `targets` best.

    A rare class has few examples to tell its offset by, so a prior holds the offsets together. Only
    the scores that `is_known` marks count: a fold that had no example of a class says nothing of
    the classifier, which has one.
    """
    from scipy.optimize import minimize

    evidence = straightened(scores).astype(np.float64)
    # One imagined error, in case there is none.
    targets = targets + (1 - 2 * targets.astype(np.float64)) / max(targets.size, 4)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        sharpness, common, own = parameters[0], parameters[1], parameters[2:]
        logits = sharpness * evidence + common + _OFFSET_SPREAD * own
        loss = (np.logaddexp(0, logits) - targets * logits).sum(where=is_known) + own @ own / 2
        errors = (expit(logits) - targets) * is_known
        by_own = _OFFSET_SPREAD * errors.sum(axis=0) + own
        return loss, np.concatenate(([(errors * evidence).sum(), errors.sum()], by_own))

    num_classes = targets.shape[1]
    first = np.append(_LEAST_SHARPNESS, np.zeros(1 + num_classes))
    bounds = [(_LEAST_SHARPNESS, _MOST_SHARPNESS), *[(None, None)] * (1 + num_classes)]
    best = minimize(loss_and_gradient, first, jac=True, bounds=bounds).x
    offsets = best[1] + _OFFSET_SPREAD * best[2:]
    return replace(head, sharpness=float(best[0]), offsets=offsets.astype(np.float32))
