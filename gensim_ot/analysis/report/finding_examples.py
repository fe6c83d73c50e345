"""Which texts show each kind of finding: a change, a topic's new words, and its mean score."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.report.quotations import Quotation, Quotations
from gensim_ot.analysis.timeline import Timeline
from gensim_ot.core.arrays import Floats, Mask


def change_examples(
    change: dict[str, Any], quotations: Quotations, timeline: Timeline
) -> list[Quotation]:
    """Quote a topic from the dates on which a change has more of it. A dip has no such dates."""
    if change["change"] == "dip":
        return []
    if change["after"] > change["before"]:
        is_meant = _is_dated(timeline, change["after_from"] or change["start"], change["end"])
    elif change["before_until"]:
        is_meant = _is_dated(timeline, change["start"], change["before_until"])
    else:
        is_dated = timeline.days.ids >= 0
        is_meant = is_dated & ~_is_dated(timeline, change["start"], change["end"])
    return quotations.for_finding(change["topic"], is_meant)


def new_word_examples(
    row: dict[str, Any], quotations: Quotations, timeline: Timeline
) -> list[Quotation]:
    """Quote a topic's texts since a date that have one of its new words."""
    if not row["new_words"]:
        return []
    is_since = _is_dated(timeline, row["start"], row["end"])
    return quotations.for_finding(row["topic"], is_since, words=row["new_words"])


def scored_examples(
    rows: Sequence[dict[str, Any]], quotations: Quotations, scores: Floats
) -> list[Quotation]:
    """Quote, for each topic that scores clearly low or high, texts that score about its mean."""
    has_score = ~np.isnan(scores)
    examples = []
    for row in rows:
        if row["isClear"]:
            distances = np.abs(scores - row["mean"])
            examples += quotations.for_finding(row["topic"], has_score, distances=distances)
    return examples


def _is_dated(timeline: Timeline, first: str, last: str) -> Mask:
    """Mark the documents from one ISO date to another, both included."""
    first_day = datetime.date.fromisoformat(first)
    last_day = datetime.date.fromisoformat(last)
    days = timeline.days
    wanted = np.flatnonzero([first_day <= day <= last_day for day in days.values])
    return np.isin(days.ids, wanted)
