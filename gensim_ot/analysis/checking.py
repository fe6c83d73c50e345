"""What a random sample of checked documents says of a classifier, and of the classes' true shares.

The tables call a class a "code", as their users do.
"""

from __future__ import annotations

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import read_groups
from gensim_ot.analysis.intervals import Estimates
from gensim_ot.analysis.table import Table, none_for_nan
from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.labels.scheme import LabelScheme

_FEWEST_CHECKED = 10  # documents, to correct a share by
_FEWEST_JUDGED = 3  # checked documents that have or got a code, to call it unreliable by
_CHECKED_PER_PERIOD = 2 * _FEWEST_CHECKED  # on average, so that nearly every period has enough


class Checked(NamedTuple):
    """A classifier's answers for some documents, beside the truth for a random sample of them.

    The matrices are documents by classes, whether a document can have one class or several.
    """

    probabilities: Floats
    predicted: Mask
    truth: Mask  # empty outside the sample
    is_labelled: Mask  # for training, so its label is certain, and says nothing of the others'
    is_checked: Mask  # it is in the sample
    is_counted: Mask  # a blank text is not, nor is a non-answer
    scheme: LabelScheme
    is_calibrated: bool = True  # if not, the probabilities still serve to correct shares
    num_skipped: int = 0  # documents of the sample that the user did not check

    def select(self, rows: Ints) -> Checked:
        """Return some of the documents."""
        return self._replace(
            probabilities=self.probabilities[rows],
            predicted=self.predicted[rows],
            truth=self.truth[rows],
            is_labelled=self.is_labelled[rows],
            is_checked=self.is_checked[rows],
            is_counted=self.is_counted[rows],
        )

    @property
    def has_class(self) -> Mask:
        """Each document's true classes if it was checked, or else the predicted ones."""
        return np.where(self.is_checked[:, None], self.truth, self.predicted)

    @property
    def is_certain(self) -> Mask:
        """Whether the user gave each document its classes."""
        return self.is_labelled | self.is_checked

    @property
    def is_held_out(self) -> Mask:
        """Whether each document counts and was checked, and the classifier did not learn it."""
        return self.is_counted & self.is_checked & ~self.is_labelled


def named_classes(has_class: Mask, scheme: LabelScheme) -> list[Any]:
    """Return the user's value for each document's class, or a list if it can have several."""
    if scheme.is_multilabel:
        return [list(compress(scheme.classes, row)) for row in has_class]
    values = (*scheme.classes, None)
    places = np.where(has_class.any(axis=1), has_class.argmax(axis=1), -1)
    return [values[place] for place in places.tolist()]


def label_table(checked: Checked) -> Table:
    """Return each document's classes, and how likely each is to be right."""
    has_class = checked.has_class
    is_certain = checked.is_certain
    probabilities = np.where(checked.is_calibrated, checked.probabilities, np.nan)
    probabilities[is_certain] = 1
    if checked.scheme.is_multilabel:
        pairs = zip(probabilities, has_class, strict=True)
        of_codes: list[Any] = [none_for_nan(row[is_given]) for row, is_given in pairs]
    else:
        of_given = probabilities[np.arange(len(has_class)), has_class.argmax(axis=1)]
        of_codes = none_for_nan(np.where(has_class.any(axis=1), of_given, np.nan))

    rows = zip(named_classes(has_class, checked.scheme), of_codes, is_certain.tolist(), strict=True)
    return Table(
        {"document": document, "code": code, "probability": probability, "labelled": is_labelled}
        for document, (code, probability, is_labelled) in enumerate(rows)
    )


def accuracy_table(checked: Checked) -> Table:
    """Return each class's precision and recall, on documents that the classifier has not seen."""
    truth = checked.truth[checked.is_held_out]
    predicted = checked.predicted[checked.is_held_out]
    table = Table(percentages=("precision", "recall"))
    for place, name in enumerate(checked.scheme.classes):
        num_true = int(np.count_nonzero(truth[:, place]))
        num_predicted = int(np.count_nonzero(predicted[:, place]))
        num_right = int(np.count_nonzero(truth[:, place] & predicted[:, place]))
        table.append(
            {
                "code": name,
                "precision": num_right / num_predicted if num_predicted else None,
                "recall": num_right / num_true if num_true else None,
                "checked": num_true,
                "predicted": num_predicted,
                "right": num_right,
            }
        )
    return table


def is_unreliable(accuracy: dict[str, Any]) -> bool:
    """Say of a row of `accuracy_table` whether its code was mostly wrong, or mostly missed."""
    num_cases = max(accuracy["checked"], accuracy["predicted"])
    return bool(num_cases >= _FEWEST_JUDGED and 2 * accuracy["right"] < num_cases)


def share_table(checked: Checked, by: Any, period: str | None, level: float) -> Table:
    """Return each class's share, as counted and as corrected, overall or in each group.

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
    """Return a row per class for one group of documents, or none if it is empty."""
    num_documents = len(checked.truth)
    if not num_documents:
        return []
    counts = checked.has_class.sum(axis=0).tolist()
    figures = _corrected_shares(checked, level)
    num_checked = int(np.count_nonzero(checked.is_held_out))
    too_few = f"only {num_checked} checked, where it needs {_FEWEST_CHECKED}"
    rows = []
    for place, name in enumerate(checked.scheme.classes):
        share, low, high = none_for_nan(figures[:, place])
        rows.append(
            {
                "code": name,
                "documents": counts[place],
                "all": num_documents,
                "counted": counts[place] / num_documents,
                "share": share,
                "low": low,
                "high": high,
                "checked": num_checked,
                "reason": too_few if share is None else "",
            }
        )
    return rows


def _corrected_shares(checked: Checked, level: float) -> Floats:
    """Return three rows, by class: the share, and the limits of its interval. NaN is unknown.

    This is the difference estimator: the mean probability, plus its mean error in the sample.
    """
    num_documents, num_classes = checked.probabilities.shape
    certain_shares = checked.has_class[checked.is_labelled].sum(axis=0) / num_documents

    is_unlabelled = ~checked.is_labelled
    probabilities = checked.probabilities[is_unlabelled].astype(np.float64)
    truth = checked.truth[is_unlabelled]
    is_sampled = checked.is_checked[is_unlabelled]
    if is_sampled.all():
        exact = certain_shares + truth.sum(axis=0) / num_documents
        return np.array([exact, exact, exact])
    errors = truth[is_sampled] - probabilities[is_sampled]
    sample_size = len(errors)
    if sample_size < _FEWEST_CHECKED:
        return np.full((3, num_classes), np.nan)

    means = np.clip(probabilities.mean(axis=0) + errors.mean(axis=0), 0, 1)
    # A small sample may have met none of a rare class's errors, so half of one is imagined.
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
