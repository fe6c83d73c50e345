"""The words that are new inside each topic since a date, or far commoner than they were."""

import datetime
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies, membership
from gensim_ot.core.updating.surges import LEAST_RISE, have_surged

_LEAST_SHARE = 0.05  # of a topic's later texts, that must have the word
_FEWEST_TEXTS = 2  # and in any case so many
_MOST_WORDS = 6  # of a topic


class _TextCounts(NamedTuple):
    """The texts on one side of the date, counted by their main topic."""

    with_word: sparse.csr_matrix  # topics by words: the texts that have the word
    totals: Floats  # by topic


def find_new_words(data: TopicData, days: Groups, since: datetime.date) -> dict[int, list[str]]:
    """Return each topic's words that have surged since a date, the largest rise first.

    It counts as a reader would: a text once, however many passages or copies it has, and a word
    also where it is part of a phrase. The data must be `TopicData.in_memory`, with their counts.
    """
    is_late_day = np.array([day >= since for day in days.values])
    sides = days.regrouped(["before", "after"], is_late_day.astype(int))
    parts = _parts_of_phrases(data.words_of(np.arange(data.num_words)))
    before = _count_texts(data, sides, 0, parts)
    after = _count_texts(data, sides, 1, parts)
    return {topic: data.words_of(words) for topic, words in _surges(before, after).items()}


def _parts_of_phrases(terms: list[str]) -> sparse.csr_matrix:
    """Return terms by terms, with an entry where the second is the first, or a part of it."""
    columns = {term: column for column, term in enumerate(terms)}
    wholes = []
    parts = []
    for column, term in enumerate(terms):
        words = term.split("_")
        for start, stop in combinations(range(len(words) + 1), 2):
            wholes.append(column)
            parts.append(columns.get("_".join(words[start:stop]), column))
    return sparse.csr_matrix((np.ones(len(parts)), (wholes, parts)), (len(terms), len(terms)))


def _count_texts(
    data: TopicData, sides: Groups, side: int, parts: sparse.csr_matrix
) -> _TextCounts:
    """Count the texts on one side of the date, without their copies."""
    is_on_side = sides.ids == side
    is_counted = np.zeros(data.num_documents, bool)
    is_counted[is_on_side] = first_copies(data.hashes[is_on_side])
    with_word = sparse.csr_matrix((data.num_topics, data.num_words), dtype=np.float32)
    totals = np.zeros(data.num_topics)
    for batch, rows in sides.along(data.batches()):
        if is_counted[rows].any():
            topics, counts = _join_passages(batch, is_counted[rows])
            has_word = (counts @ parts > 0).astype(np.float32)
            with_word += membership(topics, data.num_topics) @ has_word
            totals += np.bincount(topics, minlength=data.num_topics)
    return _TextCounts(with_word, totals)


def _join_passages(batch: Mixtures, is_counted: Mask) -> tuple[Ints, sparse.csr_matrix]:
    """Join the passages of one text that have one main topic. Return their topics and counts."""
    passages, spans, _ = batch.passages(None)
    num_topics = batch.shares.shape[1]
    topics = passages.main_topics()
    is_used = is_counted[spans.texts] & (topics >= 0)
    pairs = spans.texts[is_used] * num_topics + topics[is_used]
    distinct_pairs, pair_ids = np.unique(pairs, return_inverse=True)
    counts = membership(pair_ids, len(distinct_pairs)) @ passages.counts[is_used]
    return distinct_pairs % num_topics, counts


def _surges(before: _TextCounts, after: _TextCounts) -> dict[int, Ints]:
    """Return each topic's words whose rise is both large and significant, the largest first."""
    entries = after.with_word.sorted_indices().tocoo()  # so that ties go by the vocabulary
    if not entries.nnz:
        return {}
    topics = entries.row
    words = entries.col
    later = entries.data.astype(np.float64)
    earlier = np.ravel(before.with_word[topics, words])
    growth = after.totals / np.maximum(before.totals, 1)  # by topic
    expected = earlier * growth[topics]

    has_risen = (later > LEAST_RISE * expected) & (before.totals[topics] > 0)
    is_common = later >= np.maximum(_LEAST_SHARE * after.totals[topics], _FEWEST_TEXTS)
    is_significant = have_surged(later, earlier, growth[topics])
    # A word can be too thin in each topic, and still be news in all of them together.
    is_significant |= _have_surged_overall(before, after, growth)[words]

    surged = np.flatnonzero(has_risen & is_common & is_significant)
    surged = surged[np.argsort(expected[surged] - later[surged], kind="stable")]
    return {
        topic: words[surged[topics[surged] == topic]][:_MOST_WORDS]
        for topic in np.unique(topics[surged]).tolist()
    }


def _have_surged_overall(before: _TextCounts, after: _TextCounts, growth: Floats) -> Mask:
    """Test each word over all topics, against the growth of the topics that it was in."""
    earlier = np.ravel(before.with_word.sum(axis=0))
    later = np.ravel(after.with_word.sum(axis=0))
    overall_growth = after.totals.sum() / max(before.totals.sum(), 1)
    word_growth = (before.with_word.T @ growth + overall_growth) / (earlier + 1)
    return have_surged(later, earlier, word_growth)
