"""The binary tree of topics, as a few named branches at each level."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.report.excerpts import label
from gensim_ot.analysis.summary import TopicSummary
from gensim_ot.core.arrays import Floats

_MOST_LISTED, _MOST_BRANCHES, _NAME_PARTS = 10, 8, 3
_STEM = 6  # letters, so that currency and currencies are not both in a name

Branch = int | dict[str, Any]
"""A topic's number, or a ``name``, the ``topics`` below it, a ``share`` and ``children``."""


def branches(linkage: Floats, topics: Sequence[TopicSummary], shares: Floats) -> list[Branch]:
    """Return the top level. Every level has its largest first."""
    count = len(topics)
    halves = dict(enumerate(linkage[:, :2].astype(int).tolist(), count))
    below = [[topic] for topic in range(count)]
    below.extend(below[left] + below[right] for left, right in halves.values())

    def children(node: int) -> list[Branch]:
        parts = below[node]
        if len(parts) > _MOST_LISTED:
            wanted, parts = min(_MOST_BRANCHES, round(1.3 * np.sqrt(len(parts)))), [node]
            while len(parts) < wanted:
                parts.remove(highest := max(parts))  # merges are numbered by height
                parts += halves[highest]
        return list(map(describe, sorted(parts, key=lambda part: -shares[below[part]].sum())))

    def describe(node: int) -> Branch:
        if node < count:
            return node
        own = sorted(below[node], key=lambda topic: -shares[topic])
        name, share = _name([topics[t] for t in own]), float(shares[own].sum() / shares.sum())
        return {"name": name, "topics": own, "share": share, "children": children(node)}

    return children(len(below) - 1)


def _name(topics: Sequence[TopicSummary]) -> str:
    """Take a word from each of the largest topics, or the whole of a name that the user gave."""
    parts: dict[str, str] = {}
    for topic in topics:
        words = [topic.name] if topic.is_named else topic.name.split(", ")
        stem = None if topic.is_named else _STEM
        if word := next((w for w in words if w and w.casefold()[:stem] not in parts), None):
            parts[word.casefold()[:stem]] = label(word[0].upper() + word[1:])
    return " · ".join(list(parts.values())[:_NAME_PARTS])
