"""Which documents the user has labelled. A model knows this in memory, and never saves it.

A document is recognised by a *key*, which is a digest of 64 bits. It has two: one of its text, and
one of its bag of words. "Key pairs" are documents by those two, with zero where one is missing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block

TEXT_KEY = 0  # the column of a key pair that has the digest of the text
WORDS_KEY = 1  # the column that has the digest of the bag of words


@dataclass(frozen=True, eq=False)
class KnownLabels:
    """The labels that a classifier has learned, by the keys of their documents.

    Whoever has a key can test guesses of the text against it, so a file gets only the `count`.
    """

    keys: Ints  # ascending
    labels: Ints  # each key's label
    count: int = 0  # of the labels that were learned, which is more than the keys after loading
    is_only_copy: bool = False  # they were gathered by `label`, and did not come with a corpus
    examples: Block | None = None  # the documents themselves, for a later call that lacks them

    @classmethod
    def none(cls) -> KnownLabels:
        """Return a record without any label."""
        return cls(keys=np.empty(0, np.int64), labels=np.empty(0, np.int64))

    @property
    def are_incomplete(self) -> bool:
        """Whether saving has dropped some of the labels."""
        return self.count > len(self.keys)

    def find(self, keys: Ints) -> Ints:
        """Return each key's label, or -1."""
        places = self.keys.searchsorted(keys)
        # The appended entries answer for a key that is beyond the last.
        is_known = np.append(self.keys, 0)[places] == keys
        return np.where(is_known, np.append(self.labels, -1)[places], -1)

    def including(self, keys: Ints, labels: Ints) -> KnownLabels:
        """Add labels. The latest for a key replaces the others."""
        keys_latest_first = np.append(self.keys, keys)[::-1]
        labels_latest_first = np.append(self.labels, labels)[::-1]
        distinct, latest = np.unique(keys_latest_first, return_index=True)
        num_new = len(distinct) - len(self.keys)
        return replace(
            self, keys=distinct, labels=labels_latest_first[latest], count=self.count + num_new
        )

    def with_documents(self, key_pairs: Ints, labels: Ints) -> KnownLabels:
        """Add the labels of those documents that have both a label and a key."""
        keys = main_keys(key_pairs)
        is_kept = (labels >= 0) & (keys != 0)
        return self.including(keys[is_kept], labels[is_kept])

    def forgotten(self) -> KnownLabels:
        """Keep only the number of labels."""
        return replace(KnownLabels.none(), count=self.count)


def main_keys(key_pairs: Ints) -> Ints:
    """Return the key under which each document is remembered: its text's, or else its words'."""
    by_text = key_pairs[:, TEXT_KEY]
    return np.where(by_text != 0, by_text, key_pairs[:, WORDS_KEY])


def labels_in(keys: Ints, labelled: KnownLabels) -> Ints:
    """Return the label that each document was given under either of its pair of `keys`, or -1."""
    by_text = labelled.find(keys[:, TEXT_KEY])
    by_words = labelled.find(keys[:, WORDS_KEY])
    return np.where(by_text >= 0, by_text, by_words)
