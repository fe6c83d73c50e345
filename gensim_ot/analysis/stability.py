"""Which topics can be trusted: how much of each comes back when the model is fitted again.

A topic comes back if a refit has one that gets the same documents. `Moments` matches one refit's
topics with the model's, and scores each match. `Stability` is the table of the mean scores.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats
from gensim_ot.core.geometry.clustering import assignment

SHAKY = 0.6  # the score under which a topic is called so
_STEADY = 0.8  # and from which it is called that


class Moments(NamedTuple):
    """Sums over documents of a model's shares and a refit's, which add up across batches."""

    documents: int
    model_sums: Floats  # by the model's topics
    refit_sums: Floats  # by the refit's
    model_squares: Floats
    refit_products: Floats  # the refit's topics by themselves
    cross_products: Floats  # the model's topics by the refit's

    @classmethod
    def of(cls, model_shares: Floats, refit_shares: Floats) -> Moments:
        """Add up the same documents' shares, each given as documents by topics."""
        model_shares = model_shares.astype(np.float64)
        refit_shares = refit_shares.astype(np.float64)
        return cls(
            documents=len(model_shares),
            model_sums=model_shares.sum(axis=0),
            refit_sums=refit_shares.sum(axis=0),
            model_squares=np.square(model_shares).sum(axis=0),
            refit_products=refit_shares.T @ refit_shares,
            cross_products=model_shares.T @ refit_shares,
        )

    def concordance(self, transfer: Floats) -> Floats:
        """Compare each topic with each sum of the refit's topics that a column of `transfer` makes.

        It is Lin's concordance correlation. Where documents have one topic each, that is Cohen's
        kappa: one for the same documents, and zero for the overlap that chance gives.
        """
        by_chance = np.outer(self.model_sums, self.refit_sums @ transfer) / self.documents
        if len(self.model_sums) == 1:  # a single topic always has every document
            return np.ones_like(by_chance)
        covariances = self.cross_products @ transfer - by_chance
        refit_squares = np.einsum("jk,jk->k", transfer, self.refit_products @ transfer)
        chance_disagreement = self.model_squares[:, None] + refit_squares - 2 * by_chance
        return np.clip(2 * covariances / np.maximum(chance_disagreement, 1e-9), 0, 1)

    def matching(self) -> Floats:
        """Return the refit's topics by the model's, with ones where they match.

        Each topic gets one of its own. If merges have left fewer than the refit has, each of the
        others joins the topic whose concordance it raises most.
        """
        identity = np.eye(len(self.refit_sums))
        transfer = identity[:, assignment(self.concordance(identity))]
        for unmatched in np.flatnonzero(~transfer.any(axis=1)):
            joined = transfer.copy()
            joined[unmatched] = 1
            gains = (self.concordance(joined) - self.concordance(transfer)).diagonal()
            if gains.max() > 0:
                transfer[unmatched, gains.argmax()] = 1
        return transfer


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
                "verdict": _verdict(score, has_themes),
            }
            for topic, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
        )
        self.scores = scores
        self.digest = digest  # of the topics, so that it is never used with others
        self.refits = refits


def _verdict(score: float, has_themes: bool) -> str:
    """Put a topic's stability in plain words. A common word comes back too, and is no theme."""
    if not has_themes:
        return "no theme"
    if score >= _STEADY:
        return "steady"
    return "fairly steady" if score >= SHAKY else "shaky"
