"""Finds the words that are new, or far commoner than they were, inside each topic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership
from gensim_ot.core.updating.surges import LEAST_RISE, have_surged

_LEAST_SHARE = 0.05  # of a topic's later documents
_MOST_WORDS = 6


@dataclass(frozen=True, eq=False)
class DocumentCounts:
    """Some documents, counted by their largest topic."""

    by_word: sparse.csr_matrix  # topics by words: those that hold the word
    documents: Floats

    @classmethod
    def of(cls, presence: sparse.csr_matrix, topics: Ints, num_topics: int) -> DocumentCounts:
        """Take a `presence` of documents by words. A document of the topic -1 is left out."""
        members = membership(topics, num_topics)
        return cls(members @ presence, members @ np.ones(len(topics)))

    def plus(self, other: DocumentCounts) -> DocumentCounts:
        """Add more documents."""
        return DocumentCounts(self.by_word + other.by_word, self.documents + other.documents)


def find_surges(before: DocumentCounts, since: DocumentCounts) -> dict[int, Ints]:
    """Return each topic's words that have surged, the largest rise first."""
    entries = since.by_word.tocoo()
    topics, words, counts = entries.row, entries.col, entries.data.astype(np.float64)
    if not len(counts):
        return {}
    held = np.ravel(before.by_word[topics, words])
    ratios = since.documents / np.maximum(before.documents, 1)  # of later documents to earlier ones
    expected = held * ratios[topics]
    has_risen = (counts > LEAST_RISE * expected) & (before.documents[topics] > 0)
    has_risen &= counts >= np.maximum(_LEAST_SHARE * since.documents[topics], 2)

    # A word can be too thin in each topic, and still be news in all of them together.
    totals, held_anywhere = (np.ravel(side.by_word.sum(axis=0)) for side in (since, before))
    overall = since.documents.sum() / max(before.documents.sum(), 1)
    odds = (before.by_word.T @ ratios + overall) / (held_anywhere + 1)
    is_clear = have_surged(counts, held, ratios[topics])
    is_clear |= have_surged(totals, held_anywhere, odds)[words]

    found = np.flatnonzero(has_risen & is_clear)
    found = found[np.argsort(expected[found] - counts[found], kind="stable")]
    return {
        topic: words[found[topics[found] == topic]][:_MOST_WORDS]
        for topic in np.unique(topics[found]).tolist()
    }
