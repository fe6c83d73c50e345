"""What a model's label classifier predicts for a corpus."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gensim_ot.analysis.checking import Checked
from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING, LabelClassifier
from gensim_ot.core.labels.known_labels import TEXT_KEY, labels_in
from gensim_ot.core.messages import warn
from gensim_ot.models.classifier_input import read_documents
from gensim_ot.models.label_arguments import decode_labels, encode_by_position, labels_by_position
from gensim_ot.models.snapshot import Snapshot

_CERTAIN_LEAD = 30.0  # in logits: by so much a labelled document's class leads every other


class NoCodesError(RuntimeError, AttributeError):
    """A call needs a label classifier, and the model has none.

    It is also an AttributeError, so that ``hasattr`` and debuggers can look at ``classes``.
    """


class Predictions(NamedTuple):
    """A classifier's answers, with a row for each document."""

    logits: Floats  # of each class; zero for an unlabelled document without content
    probabilities: Floats  # of each class
    labels: Ints  # the predicted label, or -1 where the classifier abstains
    is_labelled: Mask  # by the user, so that its prediction is that label
    has_content: Mask
    is_blank: Mask  # as far as any texts show


def classifier_of(snapshot: Snapshot) -> LabelClassifier:
    """Return a model's label classifier, or refuse the call if it has none."""
    if snapshot.learned.classifier is None:
        raise NoCodesError("This model has no codes. Call label, with labels or a codebook.")
    return snapshot.learned.classifier


def predict(snapshot: Snapshot, corpus: Any, texts: Any) -> Predictions:
    """Predict the label of each document of a corpus. A labelled document keeps its label."""
    classifier = classifier_of(snapshot)
    by_block = [
        _predict_block(classifier, block, has_texts=texts is not None)
        for block in read_documents(snapshot, corpus, texts)
    ]
    by_field = zip(*by_block, strict=True)
    return Predictions._make(np.concatenate(parts) for parts in by_field)


def probabilities(snapshot: Snapshot, corpus: Any, texts: Any) -> Floats:
    """Return documents by classes, with NaN where too few labels back the figure."""
    predictions = predict(snapshot, corpus, texts)
    if not classifier_of(snapshot).is_calibrated:
        warn(
            f"Probabilities need {FEWEST_CALIBRATING} labels to be calibrated on, and are NaN "
            "until then. Label more documents; documents_to_label chooses them."
        )
        predictions.probabilities[~predictions.is_labelled] = np.nan
    return predictions.probabilities


def compare_with_checked(snapshot: Snapshot, corpus: Any, texts: Any, checked: Any) -> Checked:
    """Set a corpus's predictions beside the true labels of some `checked` documents.

    Those may bring classes that the classifier lacks, whose probability is zero.
    """
    classifier = classifier_of(snapshot)
    predictions = predict(snapshot, corpus, texts)
    size = len(predictions.labels)
    given = labels_by_position("checked", checked, size)
    truth = encode_by_position(given, classifier.classes, size)

    num_unknown = len(truth.classes) - len(classifier.classes)
    has_answer = predictions.has_content | predictions.is_labelled
    return Checked(
        probabilities=np.pad(predictions.probabilities, ((0, 0), (0, num_unknown))),
        predicted=np.where(has_answer, predictions.labels, -1),
        is_labelled=predictions.is_labelled,
        truth=truth.by_document,
        is_counted=~predictions.is_blank,
        names=truth.classes,
        is_calibrated=classifier.is_calibrated,
    )


def names_of(labels: Ints, classifier: LabelClassifier) -> list[Hashable]:
    """Return the user's value for each of a classifier's labels, and ``None`` for -1."""
    return decode_labels(labels, classifier.classes)


def _predict_block(classifier: LabelClassifier, block: Block, has_texts: bool) -> Predictions:
    """Answer for one of the blocks that `read_documents` yields."""
    keys = block.metadata["keys"]
    topics = block.metadata["topics"]
    has_content = topics >= 0
    labels = labels_in(keys, classifier.labelled)
    is_labelled = labels >= 0

    logits = classifier.logits(block) * has_content[:, None]
    lead = np.ptp(logits, axis=1, keepdims=True) + _CERTAIN_LEAD
    logits = logits + lead * one_hot(labels, len(classifier.classes))
    probabilities = softmax(logits, axis=1)
    # With nothing to go by, each class is as likely as it is common.
    probabilities[~has_content & ~is_labelled] = shares(classifier.sizes[None])

    predicted = probabilities.argmax(axis=1)
    if classifier.abstains:
        is_covered = has_content & classifier.covered[topics]
        predicted[~is_covered & ~is_labelled] = -1
    return Predictions(
        logits=logits,
        probabilities=probabilities,
        labels=predicted,
        is_labelled=is_labelled,
        has_content=has_content,
        is_blank=(keys[:, TEXT_KEY] == 0) & has_texts,
    )
