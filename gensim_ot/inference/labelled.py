"""Which documents the user has labelled. A model knows this in memory, and never saves it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Ints


@dataclass(frozen=True, eq=False)
class Labelled:
    """The labelled documents' codes, by digests of their texts or of their words.

    Whoever has a digest can test guesses against it, so a file gets only the `count`.
    """

    keys: Ints  # the digests, ascending
    codes: Ints
    count: int = 0  # of the labels that were learned, which is more than the keys after loading
    is_only_copy: bool = False  # they were gathered by `label`, and did not come with a corpus
    examples: Block | None = None  # the documents themselves, for a later call that lacks them

    @classmethod
    def none(cls) -> Labelled:
        """Return those of no document."""
        return cls(np.empty(0, np.int64), np.empty(0, np.int64))

    @property
    def are_incomplete(self) -> bool:
        """Whether saving has dropped some."""
        return self.count > len(self.keys)

    def including(self, keys: Ints, codes: Ints) -> Labelled:
        """Add labels. The latest for a key replaces the others."""
        distinct, latest = np.unique(np.append(self.keys, keys)[::-1], return_index=True)
        codes = np.append(self.codes, codes)[::-1][latest]
        count = self.count + len(distinct) - len(self.keys)
        return replace(self, keys=distinct, codes=codes, count=count)

    def forgotten(self) -> Labelled:
        """Keep only their number."""
        return replace(Labelled.none(), count=self.count)

    def find(self, keys: Ints) -> Ints:
        """Return each key's code, or -1."""
        places = self.keys.searchsorted(keys)
        is_known = np.append(self.keys, 0)[places] == keys
        return np.where(is_known, np.append(self.codes, -1)[places], -1)
