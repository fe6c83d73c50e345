"""Matches two models' topics by optimal transport."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Mask, unit_rows

_MOST_WORDS = 200  # of a topic
LEAST_SIMILARITY = 0.25
_LEAST_CARRIED = 0.25  # of the smaller topic
_CHANGES = {
    (False, False): "same",
    (False, True): "split",
    (True, False): "merged",
    (True, True): "regrouped",
}


class Side(NamedTuple):
    """One model."""

    topics: Floats  # by its own words
    words: Sequence[str]
    shares: Floats
    names: Sequence[str]


def alignment_table(first: Side, second: Side) -> Table:
    """Return a row for each pair of topics that correspond, and for each topic without a match."""
    if set(first.words).isdisjoint(second.words):
        raise ValueError(
            "The two models have no word in common. Give both an id2word, and compare models of "
            "one language."
        )
    similarity = word_similarity(first, second)
    plan = _plan(first.shares, second.shares, similarity)
    links = plan >= _LEAST_CARRIED * np.minimum.outer(first.shares, second.shares)

    def row(change: str, topic: int | None, other: int | None) -> dict[str, Any]:
        both = None if topic is None or other is None else float(similarity[topic, other])
        own, theirs = _cells(first, topic, ""), _cells(second, other, "other_")
        return {"change": change} | own | theirs | {"similarity": both}

    rows = [
        row(link_kind(links, topic, other), topic, other)
        for topic, other in np.argwhere(links).tolist()
    ]
    rows += [row("vanished", t, None) for t in np.flatnonzero(~links.any(axis=1)).tolist()]
    rows += [row("appeared", None, t) for t in np.flatnonzero(~links.any(axis=0)).tolist()]
    return Table(rows, percentages=("share", "other_share"))


def _cells(side: Side, topic: int | None, prefix: str) -> dict[str, Any]:
    name, share = ("", None) if topic is None else (side.names[topic], float(side.shares[topic]))
    return {f"{prefix}topic": topic, f"{prefix}name": name, f"{prefix}share": share}


def link_kind(links: Mask, topic: int, other: int) -> str:
    """Say whether two linked topics are the same, or one has other links too."""
    return _CHANGES[bool(links[:, other].sum() > 1), bool(links[topic].sum() > 1)]


def word_similarity(first: Side, second: Side) -> Floats:
    """Return the cosines between the topics' telling words, which are matched by spelling."""
    places = {word: i for i, word in enumerate(dict.fromkeys((*first.words, *second.words)))}
    left, right = (_telling_words(side, places) for side in (first, second))
    return np.clip((left @ right.T).toarray(), 0, 1).astype(np.float64)


def _telling_words(side: Side, places: dict[str, int]) -> sparse.csr_matrix:
    """Weigh a probability by the topic's share of that word: LDA's topics all have common ones."""
    owned = side.topics * (side.topics / side.topics.sum(axis=0).clip(1e-30))
    count = min(_MOST_WORDS, len(side.words))
    best = np.argpartition(-owned, count - 1, axis=1)[:, :count]
    weights = unit_rows(np.sqrt(np.take_along_axis(owned, best, axis=1)))
    columns = np.array([places[word] for word in side.words])[best]
    entries = weights.ravel(), columns.ravel(), np.arange(len(best) + 1) * count
    return sparse.csr_matrix(entries, (len(best), len(places)))


def _plan(sources: Floats, targets: Floats, similarity: Floats) -> Floats:
    """Carry the shares across, by unbalanced transport: a topic may grow or shrink, at a cost."""
    from ot.unbalanced import mm_unbalanced

    costs = -np.log(np.where(similarity >= LEAST_SIMILARITY, similarity, 1e-30))
    return mm_unbalanced(sources, targets, costs, reg_m=1.0, div="kl")
