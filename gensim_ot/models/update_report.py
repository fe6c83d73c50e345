"""Tells the user what an update has changed and found, and when a refit would pay."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.messages import warn
from gensim_ot.core.updating.update import Change, ChangeKind
from gensim_ot.models.learned import Learned
from gensim_ot.models.snapshot import Snapshot

_WORDS_IN_TABLE = 6  # in one cell
_WORDS_IN_WARNING = 3  # for one topic or theme
_MOST_LISTED = 5  # changes in one warning
_OUTGROWN = 5  # times the documents that the topics were fitted to, at which a refit pays

_CHANGE_NAMES = {
    ChangeKind.ADDED: "added",
    ChangeKind.REPLACED: "replaced",
    ChangeKind.NEW_THEME: "new theme",
    ChangeKind.SURGING_WORDS: "surging words",
}
_ADVICE = {
    ChangeKind.NEW_THEME: (
        'To give it a topic of its own, pass new_topics="add" to the next update.'
    ),
    ChangeKind.SURGING_WORDS: (
        "If these words are a theme of their own, split_topic gives it a topic."
    ),
}


def report_changes(before: Snapshot, learned: Learned, changes: Sequence[Change]) -> Table:
    """Return a row for each of an update's changes, and warn of those that a user would not expect.

    `before` is the model before the update, and `learned` is what it knows afterwards.
    """
    after = replace(before, learned=learned)
    table = Table(_row(change, before, after) for change in changes)
    _warn_of_replaced_topics(table)
    _warn_of_new_themes(table)
    return table


def _row(change: Change, before: Snapshot, after: Snapshot) -> dict[str, Any]:
    if change.words:
        words = after.words_of(np.array(change.words[:_WORDS_IN_TABLE]))
    else:
        words = _top_words(after, change.topic)
    return {
        "topic": change.topic,
        "change": _CHANGE_NAMES[change.kind],
        "words": words,
        "old_words": _top_words(before, change.topic),
        "joined": change.merged_into,
        "documents": change.documents,
        "advice": _ADVICE.get(change.kind, ""),
    }


def _top_words(snapshot: Snapshot, topic: int | None) -> list[str]:
    """Return a topic's top words, or none if the model has no such topic."""
    if topic is None or topic >= len(snapshot.fit.tokens):
        return []
    return snapshot.words_of(snapshot.fit.top_columns(topic, _WORDS_IN_TABLE))


def _warn_of_replaced_topics(table: Table) -> None:
    clauses = [
        f"topic {row['topic']} is now {_quoted(row['words'])}; "
        f"{_quoted(row['old_words'])} joined topic {row['joined']}"
        for row in table
        if row["change"] == _CHANGE_NAMES[ChangeKind.REPLACED]
    ]
    if clauses:
        warn(f"update changed what topics mean: {_listed(clauses)}.")


def _warn_of_new_themes(table: Table) -> None:
    clauses = [
        f"{_quoted(row['words'])}, in {row['documents']:,} documents"
        for row in table
        if row["change"] == _CHANGE_NAMES[ChangeKind.NEW_THEME]
    ]
    if clauses:
        warn(
            f"update found a new theme: {_listed(clauses)}. The nearest topics have learned it. "
            + _ADVICE[ChangeKind.NEW_THEME]
        )


def _quoted(words: list[str]) -> str:
    return repr(" ".join(words[:_WORDS_IN_WARNING]))


def _listed(clauses: list[str]) -> str:
    """Join the first few clauses, and count the rest."""
    shown = clauses[:_MOST_LISTED]
    if len(clauses) > _MOST_LISTED:
        shown.append(f"and {len(clauses) - _MOST_LISTED} more")
    return "; ".join(shown)


def with_refit_advice(learned: Learned) -> Learned:
    """Warn if a refit would pay, and note that the user has been told, so that it happens once."""
    if learned.refit_advised:
        return learned
    reason = _reason_to_refit(learned)
    if reason is None:
        return learned
    warn(
        f"{reason} Call refit with all the documents, for better topics under the same numbers "
        "and names."
    )
    return replace(learned, refit_advised=True)


def _reason_to_refit(learned: Learned) -> str | None:
    """Return a sentence on why an updated model needs a refit, or None if it does not."""
    fit = learned.fit
    if fit.num_documents >= _OUTGROWN * fit.first_documents:
        return (
            f"These topics were fitted to {fit.first_documents:,} documents, and the model has now "
            f"seen {fit.num_documents:,}."
        )
    assert learned.recent is not None
    candidates = learned.recent.candidates
    without_topic = candidates.sizes[candidates.are_themes].sum()
    average_topic = fit.num_documents / len(fit.tokens)
    if without_topic >= average_topic:
        return (
            f"New themes that have no topic now hold {without_topic:,.0f} documents, which is as "
            "many as the average topic has."
        )
    return None
