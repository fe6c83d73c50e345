"""Finds the classes that documents tend to have together."""

import numpy as np
from scipy import sparse

from gensim_ot.analysis.checking import Checked
from gensim_ot.analysis.intervals import holm
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Ints, Mask

_SIGNIFICANCE = 0.05  # for all pairs together


def pair_table(checked: Checked) -> Table:
    """Return the pairs that go together in the user's own labels, and in all the documents."""
    has_class = checked.has_class[checked.is_counted]
    is_certain = checked.is_certain[checked.is_counted]
    together = _together(has_class)
    by_user = _together(has_class[is_certain])
    sizes = together.diagonal()
    excess = together - np.outer(sizes, sizes) / max(len(has_class), 1)

    pairs = _significant_pairs(by_user, int(is_certain.sum()))
    table = Table(percentages=("share", "otherwise"))
    for pair in sorted(pairs, key=lambda pair: -excess[pair]):
        if excess[pair] <= 0:
            break
        code, other = sorted(pair, key=lambda place: sizes[place])
        num_others = len(has_class) - sizes[code]
        table.append(
            {
                "code": checked.scheme.classes[code],
                "other": checked.scheme.classes[other],
                "documents": int(together[pair]),
                "all": int(sizes[code]),
                "share": float(together[pair] / sizes[code]),
                "otherwise": float((sizes[other] - together[pair]) / num_others),
                "yours": int(by_user[pair]),
            }
        )
    return table


def _together(has_class: Mask) -> Ints:
    """Return classes by classes: how many documents have both."""
    indicators = sparse.csr_matrix(has_class, dtype=np.int64)
    return (indicators.T @ indicators).toarray()


def _significant_pairs(together: Ints, num_documents: int) -> list[tuple[int, int]]:
    """Return the pairs that share more documents than chance explains, by Fisher's exact test."""
    from scipy.stats import hypergeom

    sizes = together.diagonal()
    firsts, seconds = np.triu_indices(len(sizes), k=1)
    counts = together[firsts, seconds]
    met = np.flatnonzero(counts)
    p_values = np.ones(len(counts))
    p_values[met] = hypergeom.sf(
        counts[met] - 1, num_documents, sizes[firsts[met]], sizes[seconds[met]]
    )
    is_significant = holm(p_values[None])[0] < _SIGNIFICANCE
    return list(zip(firsts[is_significant].tolist(), seconds[is_significant].tolist(), strict=True))
