"""The words that each group, such as a language or a decade, has for each topic."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.groups import Groups, read_groups
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core import checks
from gensim_ot.core.arrays import Ints

_LEAST_SHARE = 0.1  # of a document's largest share, for its words to count towards a topic
_FREQUENCY_WEIGHT = 0.1  # keeps words in the order of their counts, where a group has one topic
_MOST_PENDING = 64  # batches whose counts wait to be added up


def group_word_table(
    data: TopicData, by: Any, num_words: int = 10, period: str | None = None
) -> Table:
    """Return the words that set each topic apart within each group.

    `by` has a category or a date per document. There is a row per group and topic, unless the
    group never speaks of the topic.
    """
    num_words = checks.whole_number("num_words", num_words, 1)
    groups = read_groups(by, period)
    return Table(
        {
            "by": groups.values[group],
            "topic": topic,
            "name": data.names[topic],
            "words": data.words_of(columns[:num_words]),
        }
        for group, topic, columns in rank_words(data.batches(), groups, data.num_topics)
    )


def rank_words(
    batches: Iterable[Mixtures], groups: Groups, num_topics: int
) -> Iterator[tuple[int, int, Ints]]:
    """Yield a group, a topic, and the words that it has there, the most telling first.

    A word ranks by what it adds to the topic's Kullback–Leibler divergence from the whole group.
    """
    counts = _count_words(batches, groups, num_topics)
    for group in range(groups.num_groups):
        by_topic = counts[group * num_topics : (group + 1) * num_topics]
        in_group = np.ravel(by_topic.sum(axis=0))
        for topic in np.flatnonzero(by_topic.getnnz(axis=1)).tolist():
            row = by_topic[topic]
            lifts = row.data / row.data.sum() * in_group.sum() / in_group[row.indices]
            scores = row.data * (np.log(lifts) + _FREQUENCY_WEIGHT)
            yield group, topic, row.indices[np.argsort(-scores, kind="stable")]


def _count_words(batches: Iterable[Mixtures], groups: Groups, num_topics: int) -> sparse.csr_matrix:
    """Return a row per group and topic: the documents' log counts, weighed by the topic's share."""
    pending: list[sparse.csr_matrix] = []
    for batch, place in groups.along(batches):
        group_ids = groups.ids[place]
        is_used = batch.has_content & (group_ids >= 0)
        is_large = batch.shares >= _LEAST_SHARE * batch.shares.max(axis=1, keepdims=True)
        documents, topics = np.nonzero(is_large & is_used[:, None])
        rows = group_ids[documents] * num_topics + topics
        weights = sparse.csr_matrix(
            (batch.shares[documents, topics], (rows, documents)),
            shape=(groups.num_groups * num_topics, len(is_used)),
        )
        pending.append(weights @ batch.counts.log1p())
        if len(pending) > _MOST_PENDING:
            pending = [sum(pending)]
    return sum(pending)
