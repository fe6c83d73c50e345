"""Tells the user what an update has changed, and what it has found."""

from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.lineage import Change
from gensim_ot.models.query import Query
from gensim_ot.support.alerts import either, warn

_WORDS, _MOST_NAMED = 6, 5
_OUTGROWN = 5  # times the documents that the topics were fitted to


def report_changes(before: Query, fit: Fit) -> Table:
    """Return a row per change, and warn of those that a user would not expect."""
    after = replace(before, fit=fit)
    table = Table(_row(change, before, after) for change in fit.changes)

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
            + _advice("new theme")
        )
    return table


def with_refit_advice(fit: Fit) -> Fit:
    """Say that a refit would pay, the first time that it would."""
    if fit.refit_advised or not (reason := _why_refit(fit)):
        return fit
    call = either("Call refit with all the documents", "Run gensim-ot refit")
    warn(f"{reason} {call}, for better topics under the same numbers and names.")
    return replace(fit, refit_advised=True)


def _why_refit(fit: Fit) -> str | None:
    if fit.num_documents >= _OUTGROWN * fit.first_documents:
        return (
            f"These topics were fitted to {fit.first_documents:,} documents, and the model has now "
            f"seen {fit.num_documents:,}."
        )
    assert fit.recent is not None
    candidates = fit.recent.candidates
    without_topic = candidates.sizes[candidates.reports > 0].sum()
    if without_topic >= fit.num_documents / len(fit.tokens):
        return (
            f"New themes that have no topic now hold {without_topic:,.0f} documents, which is as "
            "many as the average topic has."
        )
    return None


def _advice(kind: str) -> str:
    split = either("split_topic", "gensim-ot split")
    adding = either('new_topics="add"', "--new-topics add")
    return {
        "new theme": f"To give it a topic of its own, pass {adding} to the next update.",
        "surging words": f"If these words are a theme of their own, {split} gives it a topic.",
    }.get(kind, "")


def _row(change: Change, before: Query, after: Query) -> dict[str, Any]:
    def top_words(query: Query) -> list[str]:
        if change.topic is None or change.topic >= len(query.fit.tokens):
            return []
        return query.words_of(query.fit.top_columns(change.topic, _WORDS))

    return {
        "topic": change.topic,
        "change": change.kind,
        "words": after.words_of(np.array(change.words)) if change.words else top_words(after),
        "old_words": top_words(before),
        "joined": change.joined,
        "documents": change.documents,
        "advice": _advice(change.kind),
    }
