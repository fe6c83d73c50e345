"""What a random sample of checked documents says of a classifier, and of the true shares."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import check_length, read_groups
from gensim_ot.analysis.intervals import Estimates, as_cells
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints, Mask, one_hot

FEWEST_CHECKED = 10


class Checked(NamedTuple):
    """By document. Codes are places in `names`, with -1 for none."""

    probabilities: Floats  # documents by codes
    predicted: Ints
    is_labelled: Mask  # so its code is certain, and says nothing of the others'
    truth: Ints  # -1 outside the sample
    is_counted: Mask  # a blank text is not
    names: Sequence[Hashable]
    is_calibrated: bool = True  # if not, the probabilities still serve to correct shares

    def select(self, rows: Ints) -> Checked:
        """Return some of the documents."""
        return Checked._make((*(column[rows] for column in self[:-2]), *self[-2:]))

    @property
    def codes(self) -> Ints:
        """What each document was checked as, or else was given."""
        return np.where(self.truth >= 0, self.truth, self.predicted)


def document_table(found: Checked) -> Table:
    """Return each document's code."""
    names, is_sure = (*found.names, None), found.is_labelled | (found.truth >= 0)
    is_backed = (found.codes >= 0) & found.is_calibrated
    chances = np.where(is_backed, found.probabilities.max(axis=1), np.nan)
    chances[is_sure] = 1
    rows = zip(found.codes.tolist(), as_cells(chances), is_sure.tolist(), strict=True)
    return Table(
        {"document": d, "code": names[code], "probability": chance, "labelled": is_labelled}
        for d, (code, chance, is_labelled) in enumerate(rows)
    )


def accuracy_table(found: Checked) -> Table:
    """Return each code's precision and recall on the documents that it did not learn from."""
    codes, rows = found.names, (found.truth >= 0) & ~found.is_labelled
    truth, predicted = (one_hot(own[rows], len(codes)) for own in (found.truth, found.predicted))
    right, has, given = (own.sum(axis=0).tolist() for own in (truth * predicted, truth, predicted))
    return Table(
        (
            {"code": code, "precision": hits / said if said else None}
            | {
                "recall": hits / true if true else None,
                "checked": int(true),
                "predicted": int(said),
            }
            for code, hits, true, said in zip(codes, right, has, given, strict=True)
        ),
        percentages=("precision", "recall"),
    )


def share_table(found: Checked, by: Any, period: str | None, level: float) -> Table:
    """Return each code's share, overall or in each group. Periods are long enough to correct."""
    codes, table = found.names, Table(percentages=("counted", "share", "low", "high"))
    periods = (
        int(np.count_nonzero(found.truth[~found.is_labelled] >= 0)) // (2 * FEWEST_CHECKED) or None
    )
    if groups := None if by is None else read_groups(by, period, periods):
        check_length("by", len(groups.codes), len(found.truth))
    places = np.where(found.is_counted, groups.codes if groups else 0, -1)
    order = np.argsort(places, kind="stable")
    for group, rows in enumerate(np.split(order, np.bincount(places + 1).cumsum())[1:]):
        if not len(rows):
            continue
        own = found.select(rows)
        counts = np.bincount(own.codes + 1, minlength=len(codes) + 1)[1:].tolist()
        *numbers, checked = _corrected(own, level)
        reason = f"only {checked} checked, where it needs {FEWEST_CHECKED}"
        for code, count, *cells in zip(codes, counts, *map(as_cells, numbers), strict=True):
            row = {"by": groups.values[group]} if groups else {}
            row |= {"code": code, "documents": count, "counted": count / len(rows)}
            row |= dict(zip(("share", "low", "high"), cells, strict=True))
            table.append(row | {"checked": checked, "reason": reason * (cells[0] is None)})
    return table


def _corrected(found: Checked, level: float) -> tuple[Floats, Floats, Floats, int]:
    """Add the sample's mean error to the mean probability: the difference estimator."""
    count, is_open = found.probabilities.shape[1], ~found.is_labelled
    certain = one_hot(found.codes[found.is_labelled], count).sum(axis=0) / len(is_open)
    guesses, truth = found.probabilities[is_open].astype(np.float64), found.truth[is_open]
    errors = one_hot(truth[truth >= 0], count) - guesses[truth >= 0]
    if (checked := len(errors)) == len(guesses):
        exact = certain + one_hot(truth, count).sum(axis=0) / len(is_open)
        return exact, exact, exact, checked
    if checked < FEWEST_CHECKED:
        unknown = np.full(count, np.nan)
        return unknown, unknown, unknown, checked
    means = np.clip(guesses.mean(axis=0) + errors.mean(axis=0), 0, 1)
    # A small sample may have met none of a rare code's errors, so half of one is imagined.
    squares = errors.var(axis=0) * checked + np.abs(means - 0.5)
    variances = squares / (checked - 1) * (1 / checked - 1 / len(guesses))
    low, high = Estimates(means[None], variances[None], np.array([[checked - 1]]), [""]).interval(
        level
    )
    share, low, high = certain + is_open.mean() * np.clip([means, low[0], high[0]], 0, 1)
    return share, low, high, checked
