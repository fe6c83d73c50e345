"""Tests of whether single words have become commoner."""

import numpy as np
from scipy import sparse
from scipy.special import betainc

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.updating.recent import Window

LEAST_RISE = 3  # times a word's earlier rate, at which it has surged
# Of all the documents that ever held a word: a group with more has brought the word with it.
# Documents that merely come a second time have a half.
DOMINANT_SHARE = 0.6
_FEWEST_TESTED = 3  # recent documents with a word, below which it is not tested
_FEWEST_SURGING = 10  # recent documents with a word, for its surge to count in an update
_FALSE_ALARMS = 0.01  # the chance of any surge, among documents that are like the earlier ones


def rise_p_values(recent: Floats | Ints, earlier: Floats | Ints, odds: Floats | float) -> Floats:
    """Return the chance that so many of each word's documents are recent, if nothing has changed.

    `recent` and `earlier` count the documents that hold each word, and `odds` are those of any
    document being recent. This is the binomial tail, written so that counts need not be whole.
    """
    chance_of_recent = odds / (1 + odds)
    return betainc(np.maximum(recent, 1e-9), np.maximum(earlier, 0) + 1, chance_of_recent)


def have_surged(recent: Floats | Ints, earlier: Floats | Ints, odds: Floats) -> Mask:
    """Mark the words whose rise is large, and significant after Bonferroni's correction."""
    is_tested = recent >= _FEWEST_TESTED
    is_large = is_tested & (recent > LEAST_RISE * earlier * odds)
    p_values = rise_p_values(recent[is_large], earlier[is_large], odds[is_large])

    has_surged = np.zeros(len(recent), bool)
    has_surged[is_large] = p_values * np.count_nonzero(is_tested) < _FALSE_ALARMS
    return has_surged


def surged_words(
    latest: Window, frequencies: DocumentFrequencies, topic_counts: sparse.csr_matrix
) -> Mask:
    """Mark the words that are new in a model's latest documents, or far commoner than before.

    `frequencies` counts all of the model's documents, and `topic_counts` has topics by words. Where
    a whole topic grows, each of its words is expected to. So a word must outgrow its main topic.
    """
    fewest = np.maximum(DOMINANT_SHARE * frequencies.by_word, _FEWEST_SURGING)
    is_mostly_recent = latest.by_word >= fewest

    recent_shares = frequencies.shares(latest.by_word)
    recent_by_topic = topic_counts @ recent_shares
    earlier_by_topic = topic_counts @ (1 - recent_shares)
    odds_by_topic = recent_by_topic / np.maximum(earlier_by_topic, 1e-9)
    main_topics = topic_counts[:, is_mostly_recent].toarray().argmax(axis=0)

    odds = np.full(len(latest.by_word), latest.odds(frequencies))
    odds[is_mostly_recent] = np.maximum(odds[is_mostly_recent], odds_by_topic[main_topics])
    return is_mostly_recent & have_surged(latest.by_word, latest.outside(frequencies), odds)
