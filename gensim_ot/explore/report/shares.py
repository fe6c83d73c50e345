"""Which differences between periods or groups are too large to put down to chance."""

import numpy as np

from gensim_ot.explore.prevalence import ShareTally
from gensim_ot.support.arrays import Floats, Ints

LEVEL = 0.95


def directions(halves: ShareTally) -> Ints:
    """Return 1 for a topic that rose, -1 for one that fell, and 0 where chance could explain it."""
    _, low, high, _ = halves.shares(LEVEL)
    earlier, later = (_excess(halves) > 0) & (low > high[::-1])
    return later.astype(np.int64) - earlier


def favourites(groups: ShareTally, most: int) -> list[list[int]]:
    """Return, by group, the topics that it has clearly more of than the other groups have."""
    excess = _excess(groups)
    orders = np.argsort(-excess, axis=1, kind="stable")[:, :most]
    return [order[own[order] > 0].tolist() for order, own in zip(orders, excess, strict=True)]


def _excess(tally: ShareTally) -> Floats:
    """Return a lower bound on each group's share less that of the rest, for all topics at once.

    The two sides' intervals are combined in quadrature, at Bonferroni's level.
    """
    sizes, tests = tally.documents, tally.shares(LEVEL).share.size
    share, low, high, _ = tally.shares(1 - 2 * (1 - LEVEL) / max(tests, 2))
    low, high = np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)
    others = sizes * (1 - np.eye(len(sizes)))
    weights = others / np.maximum(others.sum(axis=1, keepdims=True), 1)
    radii = np.sqrt((share - low) ** 2 + weights**2 @ (high - share) ** 2)
    return (share - weights @ share - radii) * (others.sum(axis=1, keepdims=True) > 0)
