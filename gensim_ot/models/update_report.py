"""Tells the user what an update has changed, and what it has found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.messages import warn
from gensim_ot.core.updating.update import Change
from gensim_ot.models.learned import Learned
from gensim_ot.models.snapshot import Snapshot

_WORDS, _MOST_NAMED = 6, 5
_OUTGROWN = 5  # times the documents that the topics were fitted to
_ADVICE = {
    "new theme": 'To give it a topic of its own, pass new_topics="add" to the next update.',
    "surging words": "If these words are a theme of their own, split_topic gives it a topic.",
}


def report_changes(before: Snapshot, learned: Learned, changes: Sequence[Change]) -> Table:
    """Return a row per change, and warn of those that a user would not expect."""
    after = replace(before, learned=learned)
    table = Table(_row(change, before, after) for change in changes)

    def listed(kind: str, line: str) -> str:
        rows = [row for row in table if row["change"] == kind]
        lines = [
            line.format(**row, now=" ".join(row["words"][:3]), then=" ".join(row["old_words"][:3]))
            for row in rows[:_MOST_NAMED]
        ]
        return "; ".join(lines + [f"and {len(rows) - len(lines)} more"] * (len(rows) > len(lines)))

    if news := listed("replaced", "topic {topic} is now {now!r}; {then!r} joined topic {joined}"):
        warn(f"update changed what topics mean: {news}.")
    if news := listed("new theme", "{now!r}, in {documents:,} documents"):
        warn(
            f"update found a new theme: {news}. The nearest topics have learned it. "
            + _ADVICE["new theme"]
        )
    return table


def with_refit_advice(learned: Learned) -> Learned:
    """Say that a refit would pay, the first time that it would."""
    reason = None if learned.refit_advised else _why_refit(learned)
    if reason is None:
        return learned
    warn(
        f"{reason} Call refit with all the documents, for better topics under the same numbers "
        "and names."
    )
    return replace(learned, refit_advised=True)


def _why_refit(learned: Learned) -> str | None:
    fit = learned.fit
    if fit.num_documents >= _OUTGROWN * fit.first_documents:
        return (
            f"These topics were fitted to {fit.first_documents:,} documents, and the model has now "
            f"seen {fit.num_documents:,}."
        )
    assert learned.recent is not None
    candidates = learned.recent.candidates
    without_topic = candidates.sizes[candidates.reports > 0].sum()
    if without_topic >= fit.num_documents / len(fit.tokens):
        return (
            f"New themes that have no topic now hold {without_topic:,.0f} documents, which is as "
            "many as the average topic has."
        )
    return None


def _row(change: Change, before: Snapshot, after: Snapshot) -> dict[str, Any]:
    def top_words(snapshot: Snapshot) -> list[str]:
        if change.topic is None or change.topic >= len(snapshot.fit.tokens):
            return []
        return snapshot.words_of(snapshot.fit.top_columns(change.topic, _WORDS))

    return {
        "topic": change.topic,
        "change": change.kind,
        "words": after.words_of(np.array(change.words)) if change.words else top_words(after),
        "old_words": top_words(before),
        "joined": change.joined,
        "documents": change.documents,
        "advice": _ADVICE.get(change.kind, ""),
    }
