"""What a model's label classifier predicts for a corpus."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.checking import Checked
from gensim_ot.core.arrays import Floats, Ints, Mask, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import FEWEST_CALIBRATING, LabelClassifier
from gensim_ot.core.labels.known_labels import TEXT_KEY, labels_in
from gensim_ot.core.messages import warn
from gensim_ot.models.classifier_input import read_documents
from gensim_ot.models.label_arguments import (
    encode_by_position,
    labels_by_position,
    warn_of_lookalikes,
)
from gensim_ot.models.snapshot import Snapshot

_CERTAIN_LEAD = 30.0  # in logits: by so much a labelled document's classes lead the others


class NoCodesError(RuntimeError, AttributeError):
    """A call needs a label classifier, and the model has none.

    It is also an AttributeError, so that ``hasattr`` and debuggers can look at ``classes``.
    """


class Predictions(NamedTuple):
    """A classifier's answers, with a row for each document."""

    logits: Floats  # of each class; zero for an unlabelled document without content
    probabilities: Floats  # of each class
    has_class: Mask  # documents by classes: those that are predicted
    labels: Ints  # the user's, which is then the prediction, or -1
    has_content: Mask
    is_blank: Mask  # as far as any texts show

    @property
    def is_labelled(self) -> Mask:
        """Whether the user has labelled each document."""
        return self.labels >= 0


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


def compare_with_checked(
    snapshot: Snapshot, corpus: Any, texts: Any, checked: Any, non_answers: Iterable[int] = ()
) -> Checked:
    """Set a corpus's predictions beside the true labels of some `checked` documents.

    Those may bring classes that the classifier lacks, whose probability is zero.
    """
    classifier = classifier_of(snapshot)
    predictions = predict(snapshot, corpus, texts)
    size = len(predictions.labels)
    given = labels_by_position("checked", checked, size)
    truth = encode_by_position(given, classifier.classes, size)

    scheme = truth.scheme
    if len(scheme.classes) > len(classifier.classes):
        warn_of_lookalikes(scheme)
    if classifier.scheme.is_multilabel:
        scheme = replace(scheme, is_multilabel=True)
    with_unknown = (0, 0), (0, len(scheme.classes) - len(classifier.classes))
    has_answer = predictions.has_content | predictions.is_labelled
    return Checked(
        probabilities=np.pad(predictions.probabilities, with_unknown),
        predicted=np.pad(predictions.has_class & has_answer[:, None], with_unknown),
        truth=truth.scheme.indicators(truth.by_document) > 0,
        is_labelled=predictions.is_labelled,
        is_checked=truth.by_document >= 0,
        is_counted=~predictions.is_blank & ~np.isin(np.arange(size), list(non_answers)),
        scheme=scheme,
        is_calibrated=classifier.is_calibrated,
        num_skipped=sum(label is None for label in given.values()),
    )


def _predict_block(classifier: LabelClassifier, block: Block, has_texts: bool) -> Predictions:
    """Answer for one of the blocks that `read_documents` yields."""
    keys = block.metadata["keys"]
    topics = block.metadata["topics"]
    has_content = topics >= 0
    labels = labels_in(keys, classifier.labelled)
    is_labelled = labels >= 0

    given = classifier.scheme.indicators(labels)
    logits = classifier.logits(block) * has_content[:, None]
    if classifier.scheme.is_multilabel:
        logits[is_labelled] = _CERTAIN_LEAD * (2 * given[is_labelled] - 1)
        rates = np.minimum(classifier.sizes / classifier.frequencies.documents, 1)
    else:
        logits += (np.ptp(logits, axis=1, keepdims=True) + _CERTAIN_LEAD) * given
        rates = shares(classifier.sizes[None])
    probabilities = classifier.probabilities(logits)
    # With nothing to go by, each class is as likely as it is common.
    probabilities[~has_content & ~is_labelled] = rates

    has_class = classifier.decisions(probabilities)
    if classifier.scheme.is_multilabel:
        has_class[~has_content & ~is_labelled] = False
    if classifier.abstains:
        is_covered = has_content & classifier.covered[topics]
        has_class[~is_covered & ~is_labelled] = False
    return Predictions(
        logits=logits,
        probabilities=probabilities,
        has_class=has_class,
        labels=labels,
        has_content=has_content,
        is_blank=(keys[:, TEXT_KEY] == 0) & has_texts,
    )
