"""How much of each topic comes back in another fit, judged by the documents that it gets."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gensim_ot.geometry.consensus import assignment
from gensim_ot.support.arrays import Floats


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
