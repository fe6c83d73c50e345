"""Counts the documents that hold each word, in parts that add up."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Census:
    """The ids that a corpus uses. It is sparse, since it comes before any check of their size."""

    ids: Ints  # ascending
    holders: Ints  # by id: the documents that hold it
    documents: int  # the non-empty ones

    @classmethod
    def of(cls, block: Block) -> Census:
        """Count one block."""
        ids, holders = np.unique(block.words, return_counts=True)
        return cls(ids.astype(np.int64), holders, int(np.count_nonzero(block.sizes)))

    def __add__(self, other: Census) -> Census:
        ids = np.union1d(self.ids, other.ids)
        holders = np.zeros(len(ids), np.int64)
        for part in self, other:
            holders[ids.searchsorted(part.ids)] += part.holders
        return Census(ids, holders, self.documents + other.documents)
