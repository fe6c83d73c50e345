"""Calibrates a label classifier's probabilities, by temperature scaling on held-out labels."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING, LabelClassifier

_FOLDS = 5  # into which the labels are dealt
_ENOUGH_HELD_OUT = 400  # labels, after which no further fold is tried
_LEAST_SHARPNESS = 0.5  # logits for each unit of a head's score
_MOST_SHARPNESS = 100.0


class CalibrationFold(NamedTuple):
    """Some documents, and a classifier that was fitted without their labels."""

    is_held_out: Mask
    classifier: LabelClassifier


def held_out_folds(labels: Ints, hashes: Ints) -> list[Mask]:
    """Mark each fold of the labels in turn, until enough are held out. Too few labels give none.

    Every fold has its share of each class. The documents' `hashes` order them, so that one more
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
    """Give each head the sharpness under which the held-out targets are likeliest.

    Without folds, it is the sharpness that suits all the targets that the classifier learned.
    """
    if not folds:
        folds = [CalibrationFold(np.ones(len(documents), bool), classifier)]
    held_out = np.vstack([targets[fold.is_held_out] for fold in folds])
    held_out += 1 / held_out.size  # one imagined error, in case there is none

    features = classifier.features(documents)
    scores = [fold.classifier.by_words.scores(features[fold.is_held_out]) for fold in folds]
    by_words = replace(classifier.by_words, sharpness=_best_sharpness(np.vstack(scores), held_out))
    if classifier.by_embeddings is None:
        return replace(classifier, by_words=by_words)

    features = classifier.features(documents, documents.metadata["projected"])
    scores = []
    for fold in folds:
        assert fold.classifier.by_embeddings is not None
        scores.append(fold.classifier.by_embeddings.scores(features[fold.is_held_out]))
    sharpness = _best_sharpness(np.vstack(scores), held_out)
    by_embeddings = replace(classifier.by_embeddings, sharpness=sharpness)
    return replace(classifier, by_words=by_words, by_embeddings=by_embeddings)


def _best_sharpness(scores: Floats, targets: Floats) -> float:
    """Return the factor on some scores whose softmax has the least cross-entropy with `targets`."""
    from scipy.optimize import minimize_scalar

    def cross_entropy(sharpness: float) -> float:
        return -float((targets * log_softmax(sharpness * scores, axis=1)).sum())

    return float(minimize_scalar(cross_entropy, bounds=(_LEAST_SHARPNESS, _MOST_SHARPNESS)).x)
