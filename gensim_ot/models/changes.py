"""Tells the user what an update has changed, and what it has found."""

from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.lineage import Change
from gensim_ot.models.query import Query
from gensim_ot.support.alerts import either, warn
from gensim_ot.training.restart import GROWTH

_WORDS, _MOST_NAMED = 6, 5
_OUTGROWN = 12  # times the documents that the topics were laid out from


def report_changes(before: Query, fit: Fit, adds_topics: bool) -> Table:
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
    if news := listed("restarted", "topic {topic} is now {now!r}, and was {then!r}"):
        warn(
            f"update got at least {GROWTH} times the documents that the model had seen, and laid "
            f"out anew the topics without a given name: {news}. To keep the meaning of every "
            f'number, pass {either("new_topics=", "--new-topics ")}"add" or "never".'
        )
    if news := listed("new theme", "{now!r}, in {documents:,} documents"):
        warn(f"update found a new theme, which no topic learned: {news}. {_advice('new theme')}")
    if adds_topics and (news := listed("surging words", "{now!r} in topic {topic}")):
        warn(f"update found new words inside old topics: {news}. {_advice('surging words')}")
    if before.fit.num_documents < _OUTGROWN * fit.first_documents <= fit.num_documents:
        warn(
            f"These topics were laid out from {fit.first_documents:,} documents, and the model has "
            f"now seen {fit.num_documents:,}. Fit again on all of them, for better topics."
        )
    return table


def _advice(kind: str) -> str:
    split, undo = either("split_topic", "gensim-ot split"), either("", "undo this, and ")
    adding = either('new_topics="add"', "--new-topics add")
    return {
        "new theme": f"To give it a topic, {undo}update with these documents and {adding}.",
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
