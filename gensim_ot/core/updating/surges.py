"""The test of whether a word has become commoner."""

import numpy as np
from scipy.special import betainc

from gensim_ot.core.arrays import Floats, Ints, Mask

LEAST_RISE = 3  # times its earlier rate, at which a word has surged
_FEWEST_DOCUMENTS = 3
_FALSE_ALARMS = 0.01  # among documents like the earlier ones, over all of their words


def rise_p_values(recent: Floats | Ints, earlier: Floats | Ints, odds: Floats | float) -> Floats:
    """Return the chance that so many of each word's documents are recent, if nothing has changed.

    `odds` are those of any document being recent. This is the binomial tail, for any real counts.
    """
    return betainc(np.maximum(recent, 1e-9), np.maximum(earlier, 0) + 1, odds / (1 + odds))


def have_surged(recent: Floats | Ints, earlier: Floats | Ints, odds: Floats) -> Mask:
    """Mark the words whose rise is large, and significant after Bonferroni's correction."""
    is_tested = recent >= _FEWEST_DOCUMENTS
    surged = is_tested & (recent > LEAST_RISE * earlier * odds)
    p_values = rise_p_values(recent[surged], earlier[surged], odds[surged])
    surged[surged] = p_values * np.count_nonzero(is_tested) < _FALSE_ALARMS
    return surged
