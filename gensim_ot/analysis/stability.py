"""The table of which topics can be trusted.

How much of each topic comes back in another fit, judged by the documents that it gets.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats
from gensim_ot.core.geometry.clustering import assignment

SHAKY, STEADY = 0.6, 0.8


def verdict(score: float, has_themes: bool) -> str:
    """Put a topic's stability in plain words. A common word comes back too, and is no theme."""
    if not has_themes:
        return "no theme"
    return "steady" if score >= STEADY else "fairly steady" if score >= SHAKY else "shaky"


class Stability(Table):
    """What ``model.stability`` found: a row per topic, by number, and the refits behind them.

    Attributes
    ----------
    scores : ndarray of shape (num_topics,)
        The column ``stability``.
    """

    def __init__(
        self,
        names: Sequence[str],
        scores: Floats,
        digest: str,
        has_themes: bool,
        refits: tuple[Any, ...] = (),
    ) -> None:
        super().__init__(
            {
                "topic": topic,
                "name": name,
                "stability": score,
                "verdict": verdict(score, has_themes),
            }
            for topic, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
        )
        self.scores, self.digest, self.refits = scores, digest, refits


class Moments(NamedTuple):
    """Sums over documents, of a model's shares and of a refit's."""

    documents: int
    own: Floats
    other: Floats
    own_squares: Floats
    other_products: Floats  # the refit's topics by themselves
    products: Floats  # the model's topics by the refit's

    @classmethod
    def of(cls, own: Floats, other: Floats) -> Moments:
        """Take both as documents by topics."""
        own, other = own.astype(np.float64), other.astype(np.float64)
        sums = own.sum(axis=0), other.sum(axis=0), np.square(own).sum(axis=0)
        return cls(len(own), *sums, other.T @ other, own.T @ other)

    def concordance(self, transfer: Floats) -> Floats:
        """Compare each topic with each sum of the refit's topics that a column of `transfer` makes.

        It is Lin's concordance correlation. Where documents have one topic each, that is Cohen's
        kappa: one for the same documents, and zero for the overlap that chance gives.
        """
        chance = np.outer(self.own, self.other @ transfer) / self.documents
        squares = np.einsum("jk,jk->k", transfer, self.other_products @ transfer)
        expected = self.own_squares[:, None] + squares - 2 * chance
        found = 2 * (self.products @ transfer - chance) / np.maximum(expected, 1e-9)
        return np.clip(found, 0, 1) if len(self.own) > 1 else np.ones_like(found)

    def matching(self) -> Floats:
        """Return the refit's topics by the model's, with ones where they match.

        Each topic gets one of its own. If merges have left fewer than the refit has, the others
        join the topic that they make most alike.
        """
        alone = self.concordance(np.eye(len(self.other)))
        transfer = np.eye(len(self.other))[:, assignment(alone)]
        for spare in np.flatnonzero(~transfer.any(axis=1)):
            joined = transfer.copy()
            joined[spare] = 1
            gains = (self.concordance(joined) - self.concordance(transfer)).diagonal()
            transfer[spare, gains.argmax()] = gains.max() > 0
        return transfer
