"""Matches two models' topics by optimal transport."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Mask, unit_rows

LEAST_SIMILARITY = 0.25  # of two topics' words, for any share to be carried between them
_MOST_WORDS = 200  # of a topic, by which it is compared
_LEAST_CARRIED = 0.25  # of the smaller topic, for two to be linked


class Side(NamedTuple):
    """One of the two models that are compared."""

    topics: Floats  # topics by its own words
    words: Sequence[str]
    shares: Floats  # by topic, of its training words
    names: Sequence[str]


def alignment_table(first: Side, second: Side) -> Table:
    """Return a row for each pair of topics that correspond, and for each topic without a match."""
    if set(first.words).isdisjoint(second.words):
        raise ValueError(
            "The two models have no word in common. Give both an id2word, and compare models of "
            "one language."
        )
    similarity = word_similarity(first, second)
    plan = _transport_plan(first.shares, second.shares, similarity)
    links = plan >= _LEAST_CARRIED * np.minimum.outer(first.shares, second.shares)

    def row(change: str, topic: int | None, other: int | None) -> dict[str, Any]:
        is_pair = topic is not None and other is not None
        return {
            "change": change,
            **_topic_cells(first, topic, prefix=""),
            **_topic_cells(second, other, prefix="other_"),
            "similarity": float(similarity[topic, other]) if is_pair else None,
        }

    table = Table(percentages=("share", "other_share"))
    for topic, other in np.argwhere(links).tolist():
        table.append(row(link_kind(links, topic, other), topic, other))
    for topic in np.flatnonzero(~links.any(axis=1)).tolist():
        table.append(row("vanished", topic, None))
    for other in np.flatnonzero(~links.any(axis=0)).tolist():
        table.append(row("appeared", None, other))
    return table


def link_kind(links: Mask, topic: int, other: int) -> str:
    """Say how two linked topics correspond, by whether either has other links too."""
    is_split = links[topic].sum() > 1
    is_merged = links[:, other].sum() > 1
    if is_split and is_merged:
        return "regrouped"
    if is_split:
        return "split"
    return "merged" if is_merged else "same"


def word_similarity(first: Side, second: Side) -> Floats:
    """Return the cosines between the topics' distinctive words, which are matched by spelling."""
    all_words = dict.fromkeys((*first.words, *second.words))
    columns = {word: column for column, word in enumerate(all_words)}
    cosines = _distinctive_words(first, columns) @ _distinctive_words(second, columns).T
    return np.clip(cosines.toarray(), 0, 1).astype(np.float64)


def _distinctive_words(side: Side, columns: dict[str, int]) -> sparse.csr_matrix:
    """Return a unit vector per topic, over the words of both models.

    A word's probability is weighed by the topic's part in that word, since LDA's topics all have
    the common ones.
    """
    parts = side.topics / side.topics.sum(axis=0).clip(1e-30)
    scores = side.topics * parts
    count = min(_MOST_WORDS, len(side.words))
    best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
    weights = unit_rows(np.sqrt(np.take_along_axis(scores, best, axis=1)))
    best_columns = np.array([columns[word] for word in side.words])[best]
    row_starts = np.arange(len(best) + 1) * count
    return sparse.csr_matrix(
        (weights.ravel(), best_columns.ravel(), row_starts), shape=(len(best), len(columns))
    )


def _transport_plan(sources: Floats, targets: Floats, similarity: Floats) -> Floats:
    """Carry the shares across, by unbalanced transport: a topic may grow or shrink, at a cost."""
    from ot.unbalanced import mm_unbalanced

    costs = -np.log(np.where(similarity >= LEAST_SIMILARITY, similarity, 1e-30))
    return mm_unbalanced(sources, targets, costs, reg_m=1.0, div="kl")


def _topic_cells(side: Side, topic: int | None, prefix: str) -> dict[str, Any]:
    """Return one model's part of a row, which is blank if it has no topic there."""
    return {
        f"{prefix}topic": topic,
        f"{prefix}name": "" if topic is None else side.names[topic],
        f"{prefix}share": None if topic is None else float(side.shares[topic]),
    }
