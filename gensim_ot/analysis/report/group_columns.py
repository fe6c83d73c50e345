"""The groups that a report shows of each column, and the words that each of a few groups uses."""

import re
from typing import NamedTuple

import numpy as np

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.group_words import rank_words
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.main_topics import FEWEST_COMPARED
from gensim_ot.analysis.report.excerpts import excerpt, short_name
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Ints
from gensim_ot.core.messages import counted

_MOST_CELLS = 30_000  # of groups by topics, in all columns together
_FEWEST_SHOWN = 30  # groups of a column, however many topics there are
_MOST_GROUPS_WITH_WORDS = 8  # a column of more shows no words
_SAMPLED_DOCUMENTS = 10_000  # about so many give the groups' words
_WORDS = 5  # of a group, for one topic
_LONGEST_WORD = 30  # characters
_FEWEST_TEXTS = 3  # of a group, that must share a word


class GroupColumn(NamedTuple):
    """One column of groups, as the page shows it."""

    title: str
    num_groups: int  # that the user gave
    shown: Groups  # their values are the names on the page
    last_is_pooled: bool  # whether the last of those is all the smallest groups, as one


def group_columns(data: TopicData, groupings: list[tuple[str, Groups]]) -> list[GroupColumn]:
    """Keep as many of each column's largest groups as the page has room for, and pool the rest.

    A report without texts may be of private ones. It names no group of a few distinct texts.
    """
    columns = []
    for title, groups in groupings:
        room = max(_MOST_CELLS // data.num_topics // len(groupings), _FEWEST_SHOWN)
        sizes = np.bincount(groups.ids[groups.ids >= 0], minlength=groups.num_groups)
        largest = np.argsort(-sizes, kind="stable")
        if data.texts is None:
            is_distinct = groups.first_copies(data.hashes) & (groups.ids >= 0)
            distinct_texts = np.bincount(groups.ids[is_distinct], minlength=groups.num_groups)
            largest = largest[distinct_texts[largest] >= FEWEST_COMPARED]
        columns.append(_column_of(title, groups, kept=largest[:room]))
    return columns


def _column_of(title: str, groups: Groups, kept: Ints) -> GroupColumn:
    """Show the `kept` groups, in numerical order if all have a number, and then the rest as one."""
    numbers = [leading_number(str(groups.values[group])) for group in kept]
    if None not in numbers:
        kept = kept[np.argsort(np.array(numbers, float), kind="stable")]
    names = [short_name(groups.values[group]) for group in kept]
    num_pooled = groups.num_groups - len(kept)
    if num_pooled:
        names.append(counted(num_pooled, "other group"))
    new_ids = np.full(groups.num_groups, len(kept))
    new_ids[kept] = np.arange(len(kept))
    return GroupColumn(
        title=title,
        num_groups=groups.num_groups,
        shown=groups.regrouped(names, new_ids),
        last_is_pooled=num_pooled > 0,
    )


def leading_number(name: str) -> float | None:
    """Return the number that a group's name starts with, as that of "10 stars" does."""
    match = re.match(r"\s*-?\d+(?:[.,]\d+)?", name)
    return float(match[0].replace(",", ".")) if match else None


def shows_words(num_groups: int) -> bool:
    """Say whether a column has so few groups that the page gives the words of each."""
    return 1 < num_groups <= _MOST_GROUPS_WITH_WORDS


def words_by_topic_and_group(data: TopicData, groups: Groups) -> list[list[list[str]]]:
    """Return each group's words for each topic, from a random sample of the documents.

    The data must be `TopicData.in_memory`, with their counts.
    """
    sample, sample_groups = _random_sample(data, groups)
    _drop_private_words(sample, sample_groups)
    words: list[list[list[str]]] = [[[] for _ in groups.values] for _ in data.names]
    for group, topic, columns in rank_words([sample], sample_groups, data.num_topics):
        best = data.words_of(columns[:_WORDS])
        words[topic][group] = [excerpt(word.replace("_", " "), _LONGEST_WORD) for word in best]
    return words


def _random_sample(data: TopicData, groups: Groups) -> tuple[Mixtures, Groups]:
    """Return a copy of some of the documents, and their groups."""
    draws = np.random.default_rng(0).random(data.num_documents)
    is_sampled = draws * data.num_documents < _SAMPLED_DOCUMENTS
    parts = [batch.select(is_sampled[rows]) for batch, rows in groups.along(data.batches())]
    return Mixtures.stacked(parts), groups._replace(ids=groups.ids[is_sampled])


def _drop_private_words(sample: Mixtures, groups: Groups) -> None:
    """Keep, in place, the words that several texts of a group have, so that none is one text's."""
    counts = sample.counts
    words_per_document = counts.getnnz(axis=1)
    entry_groups = groups.ids.repeat(words_per_document).astype(np.int64)
    _, pair_ids = np.unique(entry_groups * counts.shape[1] + counts.indices, return_inverse=True)
    is_distinct = groups.first_copies(sample.hashes).repeat(words_per_document)
    texts_with_word = np.bincount(pair_ids, is_distinct)
    counts.data[texts_with_word[pair_ids] < _FEWEST_TEXTS] = 0
    counts.eliminate_zeros()
