"""The binary tree of topics, as a few named branches at each level."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.report.excerpts import short_name
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats

_MOST_LISTED = 10  # topics, that a branch lists without dividing them further
_MOST_BRANCHES = 8  # at one level
_NAME_PARTS = 3  # in a branch's name
_STEM_LETTERS = 6  # so that currency and currencies are not both in a name

Branch = int | dict[str, Any]
"""A topic's number, or a ``name``, the ``topics`` below it, a ``share`` and ``children``."""


def branches(data: TopicData, sizes: Floats) -> list[Branch]:
    """Return the tree's top level. Every level has its largest first, by the topics' `sizes`."""
    # As in SciPy, the first nodes are the topics, and each merge makes the next one.
    merges = data.hierarchy()[:, :2].astype(int).tolist()
    topics_below = [[topic] for topic in range(data.num_topics)]
    for left, right in merges:
        topics_below.append(topics_below[left] + topics_below[right])

    def divided(node: int) -> list[int]:
        """Return a node's topics or, if they are many, undo its last few merges."""
        num_topics = len(topics_below[node])
        if num_topics <= _MOST_LISTED:
            return topics_below[node]
        num_branches = min(_MOST_BRANCHES, round(1.3 * np.sqrt(num_topics)))
        nodes = [node]
        while len(nodes) < num_branches:
            last_merged = max(nodes)
            nodes.remove(last_merged)
            nodes += merges[last_merged - data.num_topics]
        return nodes

    def children(node: int) -> list[Branch]:
        by_size = sorted(divided(node), key=lambda child: -sizes[topics_below[child]].sum())
        return [branch(child) for child in by_size]

    def branch(node: int) -> Branch:
        if node < data.num_topics:
            return node
        topics = sorted(topics_below[node], key=lambda topic: -sizes[topic])
        return {
            "name": _branch_name(data, topics),
            "topics": topics,
            "share": float(sizes[topics].sum() / sizes.sum()),
            "children": children(node),
        }

    root = len(topics_below) - 1
    return children(root)


def _branch_name(data: TopicData, topics: Sequence[int]) -> str:
    """Take a word from each of the first topics, or the whole of a name that the user gave."""
    parts: dict[str, str] = {}  # by their stems
    for topic in topics:
        is_named = topic in data.named_topics
        words = [data.names[topic]] if is_named else data.names[topic].split(", ")
        for word in words:
            stem = word.casefold() if is_named else word.casefold()[:_STEM_LETTERS]
            if word and stem not in parts:
                parts[stem] = short_name(word[0].upper() + word[1:])
                break
    return " · ".join(list(parts.values())[:_NAME_PARTS])
