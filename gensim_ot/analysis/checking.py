"""What a random sample of checked documents says of a classifier, and of the labels' true shares.

The tables call a label a "code", as their users do.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import read_groups
from gensim_ot.analysis.intervals import Estimates
from gensim_ot.analysis.table import Table, none_for_nan
from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot

_FEWEST_CHECKED = 10  # documents, to correct a share by
_CHECKED_PER_PERIOD = 2 * _FEWEST_CHECKED  # on average, so that nearly every period has enough


class Checked(NamedTuple):
    """A classifier's labels for some documents, beside the true labels of a random sample.

    A label is a place in `names`, or -1 for none.
    """

    probabilities: Floats  # documents by labels
    predicted: Ints
    is_labelled: Mask  # for training, so its label is certain, and says nothing of the others'
    truth: Ints  # -1 outside the sample
    is_counted: Mask  # a blank text is not
    names: Sequence[Hashable]
    is_calibrated: bool = True  # if not, the probabilities still serve to correct shares

    def select(self, rows: Ints) -> Checked:
        """Return some of the documents."""
        return self._replace(
            probabilities=self.probabilities[rows],
            predicted=self.predicted[rows],
            is_labelled=self.is_labelled[rows],
            truth=self.truth[rows],
            is_counted=self.is_counted[rows],
        )

    @property
    def labels(self) -> Ints:
        """Each document's true label if it was checked, or else the predicted one."""
        return np.where(self.truth >= 0, self.truth, self.predicted)

    @property
    def is_held_out(self) -> Mask:
        """Whether each document was checked, and the classifier did not learn from it."""
        return (self.truth >= 0) & ~self.is_labelled


def label_table(checked: Checked) -> Table:
    """Return each document's label, and how likely that is to be right."""
    is_certain = checked.is_labelled | (checked.truth >= 0)
    has_probability = (checked.labels >= 0) & checked.is_calibrated
    probabilities = np.where(has_probability, checked.probabilities.max(axis=1), np.nan)
    probabilities[is_certain] = 1
    rows = zip(
        checked.labels.tolist(), none_for_nan(probabilities), is_certain.tolist(), strict=True
    )
    return Table(
        {
            "document": document,
            "code": checked.names[label] if label >= 0 else None,
            "probability": probability,
            "labelled": is_labelled,
        }
        for document, (label, probability, is_labelled) in enumerate(rows)
    )


def accuracy_table(checked: Checked) -> Table:
    """Return each label's precision and recall, on documents that the classifier has not seen."""
    truth = checked.truth[checked.is_held_out]
    predicted = checked.predicted[checked.is_held_out]
    table = Table(percentages=("precision", "recall"))
    for label, name in enumerate(checked.names):
        num_true = int(np.count_nonzero(truth == label))
        num_predicted = int(np.count_nonzero(predicted == label))
        num_right = int(np.count_nonzero((truth == label) & (predicted == label)))
        table.append(
            {
                "code": name,
                "precision": num_right / num_predicted if num_predicted else None,
                "recall": num_right / num_true if num_true else None,
                "checked": num_true,
                "predicted": num_predicted,
            }
        )
    return table


def share_table(checked: Checked, by: Any, period: str | None, level: float) -> Table:
    """Return each label's share, as counted and as corrected, overall or in each group.

    Unless a `period` is given, dates are put in periods that have enough checked documents.
    """
    table = Table(percentages=("counted", "share", "low", "high"))
    if by is None:
        table.extend(_share_rows(checked.select(np.flatnonzero(checked.is_counted)), level))
        return table

    most_periods = int(np.count_nonzero(checked.is_held_out)) // _CHECKED_PER_PERIOD
    groups = read_groups(by, period, most_periods or None)
    groups.check_length(len(checked.truth))
    group_ids = np.where(checked.is_counted, groups.ids, -1)
    order = np.argsort(group_ids, kind="stable")
    starts = group_ids[order].searchsorted(np.arange(groups.num_groups + 1))
    for group, value in enumerate(groups.values):
        members = checked.select(order[starts[group] : starts[group + 1]])
        table.extend({"by": value} | row for row in _share_rows(members, level))
    return table


def _share_rows(checked: Checked, level: float) -> list[dict[str, Any]]:
    """Return a row per label for one group of documents, or none if it is empty."""
    num_documents = len(checked.truth)
    if not num_documents:
        return []
    labels = checked.labels
    counts = np.bincount(labels[labels >= 0], minlength=len(checked.names)).tolist()
    figures = _corrected_shares(checked, level)
    num_checked = int(np.count_nonzero(checked.is_held_out))
    too_few = f"only {num_checked} checked, where it needs {_FEWEST_CHECKED}"
    rows = []
    for label, name in enumerate(checked.names):
        share, low, high = none_for_nan(figures[:, label])
        rows.append(
            {
                "code": name,
                "documents": counts[label],
                "counted": counts[label] / num_documents,
                "share": share,
                "low": low,
                "high": high,
                "checked": num_checked,
                "reason": too_few if share is None else "",
            }
        )
    return rows


def _corrected_shares(checked: Checked, level: float) -> Floats:
    """Return three rows, by label: the share, and the limits of its interval. NaN is unknown.

    This is the difference estimator: the mean probability, plus its mean error in the sample.
    """
    num_documents, num_labels = checked.probabilities.shape
    labelled = checked.labels[checked.is_labelled]
    certain_shares = one_hot(labelled, num_labels).sum(axis=0) / num_documents

    is_unlabelled = ~checked.is_labelled
    probabilities = checked.probabilities[is_unlabelled].astype(np.float64)
    truth = checked.truth[is_unlabelled]
    is_sampled = truth >= 0
    if is_sampled.all():
        exact = certain_shares + one_hot(truth, num_labels).sum(axis=0) / num_documents
        return np.array([exact, exact, exact])
    errors = one_hot(truth[is_sampled], num_labels) - probabilities[is_sampled]
    sample_size = len(errors)
    if sample_size < _FEWEST_CHECKED:
        return np.full((3, num_labels), np.nan)

    means = np.clip(probabilities.mean(axis=0) + errors.mean(axis=0), 0, 1)
    # A small sample may have met none of a rare label's errors, so half of one is imagined.
    squares = errors.var(axis=0) * sample_size + np.abs(means - 0.5)
    variances = squares / (sample_size - 1) * (1 / sample_size - 1 / len(probabilities))
    estimates = Estimates(
        values=means[None],
        variances=variances[None],
        freedom=np.array([[sample_size - 1]]),
        reasons=[""],
    )
    low, high = estimates.interval(level)
    return certain_shares + is_unlabelled.mean() * np.clip([means, low[0], high[0]], 0, 1)
