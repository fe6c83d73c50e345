"""The report's section on the user's own labels, which the page calls codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.checking import Checked, accuracy_table, is_unreliable, share_table
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.label_pairs import pair_table
from gensim_ot.analysis.report.comparisons import LEVEL
from gensim_ot.analysis.report.excerpts import best_passage, short_name
from gensim_ot.analysis.report.group_columns import GroupColumn
from gensim_ot.analysis.report.quotations import Quotation
from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS
from gensim_ot.analysis.timeline import Timeline

_EXAMPLES = 2  # of a label
_CONSIDERED = 10  # texts, among which those are sought, since some are copies
_MOST_PAIRS = 20
_FIGURES = ("documents", "counted", "share", "low", "high")


def label_findings(
    checked: Checked, columns: Sequence[GroupColumn], timeline: Timeline | None
) -> dict[str, Any]:
    """Return the labels' shares and accuracy, and their shares in any groups and periods."""
    rows = zip(accuracy_table(checked), share_table(checked, None, None, LEVEL), strict=True)
    return {
        "rows": [_code_row(accuracy, shares) for accuracy, shares in rows],
        "all": int(checked.is_counted.sum()),
        "checked": int(checked.is_held_out.sum()),
        "skipped": checked.num_skipped,
        "labelled": int(np.count_nonzero(checked.is_labelled & checked.is_counted)),
        "uncoded": int(np.count_nonzero(checked.is_counted & ~checked.has_class.any(axis=1))),
        "pairs": _pairs(checked) if checked.scheme.is_multilabel else None,
        "groups": [_shares_by_group(checked, column.shown) for column in columns],
        "periods": None if timeline is None else _shares_by_period(checked, timeline.days),
    }


def _code_row(accuracy: dict[str, Any], shares: dict[str, Any]) -> dict[str, Any]:
    return shares | {
        "code": short_name(shares["code"]),
        "due": accuracy["checked"],
        "given": accuracy["predicted"],
        "right": accuracy["right"],
        "isUnreliable": is_unreliable(accuracy),
    }


def label_examples(checked: Checked, texts: Sequence[str]) -> list[list[Quotation]]:
    """Return each label's likeliest short texts."""
    lengths = np.array([len(text) for text in texts]) / QUOTABLE_CHARACTERS
    brevity = checked.is_counted / np.maximum(lengths, 1)
    has_class = checked.has_class
    examples = []
    for place in range(len(checked.scheme.classes)):
        documents = np.flatnonzero(has_class[:, place])
        # A text with no other code shows this one best.
        num_codes = has_class[documents].sum(axis=1)
        ratings = checked.probabilities[documents, place] * brevity[documents] / num_codes
        best = documents[np.argsort(-ratings, kind="stable")[:_CONSIDERED]]
        by_text = {best_passage(texts[document], ()): document for document in best.tolist()}
        shown = list(by_text)[:_EXAMPLES]
        examples.append([Quotation(position=by_text[text], topic=-1, text=text) for text in shown])
    return examples


def _pairs(checked: Checked) -> list[dict[str, Any]]:
    """Return the codes that go together, by their places."""
    places = {name: place for place, name in enumerate(checked.scheme.classes)}
    return [
        row | {"code": places[row["code"]], "other": places[row["other"]]}
        for row in pair_table(checked)[:_MOST_PAIRS]
    ]


def _shares_by_group(checked: Checked, groups: Groups) -> list[dict[str, Any]]:
    numbered = groups._replace(values=[(group,) for group in range(groups.num_groups)])
    by_number = _shares_by(checked, numbered)  # in tuples, which are never taken for years
    return [
        {"label": groups.values[group], "group": group} | figures
        for (group,), figures in sorted(by_number.items())
    ]


def _shares_by_period(checked: Checked, days: Groups) -> list[dict[str, Any]]:
    by_first_day = _shares_by(checked, days)
    return [
        {"label": f"From {day.day} {day:%b %Y}"} | figures for day, figures in by_first_day.items()
    ]


def _shares_by(checked: Checked, groups: Groups) -> dict[Any, dict[str, Any]]:
    """Return the figures of each group, or period, that `share_table` makes of some values."""
    by = [groups.values[group] if group >= 0 else None for group in groups.ids.tolist()]
    by_group: dict[Any, dict[str, Any]] = {}
    for row in share_table(checked, by, None, LEVEL):
        sizes = {"all": row["all"], "checked": row["checked"]}
        figures = by_group.setdefault(row["by"], sizes | {"cells": []})
        figures["cells"].append({column: row[column] for column in _FIGURES})
    return by_group
