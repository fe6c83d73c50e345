"""Counts of documents by their main topic, on which changes, differences and scores are tested.

The tests count documents instead of adding up shares, because the chance of a count is known, and
that of a small share is not. A text that was sent several times is one piece of evidence, so in
tests its copies count as one together. The figures that a table shows count every copy.
"""

import numpy as np
from scipy import sparse

from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Ints

FALSE_ALARMS = 0.05  # the share of tables that have a finding where there is nothing to find
FEWEST_COMPARED = 5  # texts, or dates, on either side of a comparison
_BUNCHED = 0.25  # of all documents: fewer than this lie between the copies of a resent text
_UNRELATED_ONE_IN = 5  # copies, at either end of their range, may be by someone else


def count_main_topics(data: TopicData, groups: Groups) -> Ints:
    """Return groups by topics: how many documents have it as their main topic."""
    is_counted = (groups.ids >= 0) & data.has_content
    cells = groups.ids[is_counted].astype(np.int64) * data.num_topics + data.main_topics[is_counted]
    counts = np.bincount(cells, minlength=groups.num_groups * data.num_topics)
    return counts.reshape(groups.num_groups, data.num_topics)


def count_evidence(data: TopicData, groups: Groups) -> tuple[Floats, Floats]:
    """Return the counts that are tested, as groups by topics, and each group's total.

    They add up `TopicData.main_topic_weights`. The copies of a resent text count as one in a group.
    """
    originals = find_originals(data, np.where(groups.ids >= 0, groups.ids, np.nan))
    weights = 1 / np.bincount(originals)[originals]
    documents = np.flatnonzero((groups.ids >= 0) & data.has_content)
    members = sparse.csr_matrix(
        (weights[documents], (groups.ids[documents], documents)),
        shape=(groups.num_groups, data.num_documents),
    )
    counts = (members @ data.main_topic_weights).toarray()
    return counts, np.ravel(members.sum(axis=1))


def least_dispersions(data: TopicData) -> Floats:
    """Return how much each topic's count varies by chance, as a multiple of the binomial variance.

    That is the largest weight that a document gives the topic, since a sum of smaller weights
    varies less (Hoeffding, 1963). It is one if no document is cut into passages.
    """
    largest_weights = data.main_topic_weights.max(axis=0).toarray()[0]
    return np.maximum(largest_weights, 1e-3)


def find_originals(data: TopicData, values: Floats) -> Ints:
    """Return each document's own position or, if it was resent, that of its first copy.

    `values` may be dates, groups or scores, with NaN for none. A text was resent if its copies are
    bunched in those. A stock answer comes from many people, and is spread like the rest. Only the
    copies that have the same value share an original.
    """
    documents = np.flatnonzero(~np.isnan(values) & data.has_content)
    _, value_ids, ties = np.unique(values[documents], return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - ties / 2)[value_ids] / max(len(documents), 1)  # from 0 to 1

    # Put the copies of each text side by side, in the order of their values.
    order = np.lexsort((ranks, data.hashes[documents]))
    documents = documents[order]
    ranks = ranks[order]
    _, starts, copies = np.unique(data.hashes[documents], return_index=True, return_counts=True)

    unrelated = copies // _UNRELATED_ONE_IN
    spreads = ranks[starts + copies - 1 - unrelated] - ranks[starts + unrelated]
    is_resent = (spreads < _BUNCHED).repeat(copies)

    starts_a_run = np.diff(ranks, prepend=-1) != 0  # of the copies that have one value
    starts_a_run[starts] = True
    first_of_run = documents[starts_a_run][starts_a_run.cumsum() - 1]
    originals = np.arange(len(values))
    originals[documents[is_resent]] = first_of_run[is_resent]
    return originals
