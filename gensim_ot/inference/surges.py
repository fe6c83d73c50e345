"""Finds the words that are new, or far commoner than they were, inside an old topic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import bdtrc

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.copies import document_hashes
from gensim_ot.inference.lineage import Change
from gensim_ot.support.arrays import Floats, Ints, Mask, first_copies

_WINDOW = 300  # documents; smaller updates are judged together, until they have brought so many
_LEAST_RISE, _LEAST_SHARE, _FEWEST_DOCUMENTS = 3, 0.05, 3
_FALSE_ALARMS = 0.01  # in an update like the earlier documents, over all of its words
_MOST_WORDS = 6


@dataclass(frozen=True, eq=False)
class DocumentCounts:
    """Some documents, counted by their largest topic."""

    by_word: sparse.csr_matrix  # topics by words: those that hold the word
    documents: Floats

    @classmethod
    def of(cls, block: Block, topics: Ints, num_topics: int) -> DocumentCounts:
        """Count a block. A document of the topic -1 is left out, and copies count once."""
        topics = np.where(first_copies(document_hashes(block)), topics, -1)
        present = block.reweighted(np.ones(len(block.words))).to_csr()
        return cls(present, np.ones(len(block))).by_topic(topics, num_topics)

    def by_topic(self, topics: Ints, num_topics: int) -> DocumentCounts:
        """Add the rows up by their topics, without those that have none in range."""
        (rows,) = np.nonzero((topics >= 0) & (topics < num_topics))
        entries = np.ones(len(rows), np.float32), (topics[rows], rows)
        members = sparse.csr_matrix(entries, (num_topics, len(topics)))
        return DocumentCounts(members @ self.by_word, members @ self.documents.astype(np.float64))

    def plus(self, other: DocumentCounts, sign: int = 1) -> DocumentCounts:
        """Add or subtract documents, which may know fewer words."""
        (wide := other.by_word.copy()).resize(self.by_word.shape)
        return DocumentCounts(self.by_word + sign * wide, self.documents + sign * other.documents)

    def shared(self) -> DocumentCounts:
        """Leave out what one document alone holds, which would give that document away.

        A word that all of a topic's hold may be of one document too, which came in each update.
        """
        counts = self.by_word.copy()
        documents = self.documents.repeat(counts.getnnz(axis=1))
        counts.data *= (counts.data > 1) & (counts.data < documents)
        counts.eliminate_zeros()
        return DocumentCounts(counts, self.documents)


def find_surges(
    earlier: DocumentCounts, recent: DocumentCounts | None, new: DocumentCounts
) -> tuple[list[Change], DocumentCounts | None]:
    """Compare an update, and the `recent` ones among the `earlier` documents, with the others.

    Also return the documents that the next update is to be judged with.
    """
    before = DocumentCounts(0 * new.by_word, 0 * new.documents).plus(earlier)
    if recent is not None:
        before, new = before.plus(recent, -1), new.plus(recent)
    entries = new.by_word.tocoo()
    topics, words, counts = entries.row, entries.col, entries.data.astype(np.float64)
    if not len(counts):
        return [], recent
    held = np.maximum(np.ravel(before.by_word[topics, words]), 0)
    ratios = new.documents / np.maximum(before.documents, 1)  # of new documents to earlier ones
    has_risen = (counts > _LEAST_RISE * held * ratios[topics]) & (before.documents[topics] > 0)
    has_risen &= counts >= np.maximum(_LEAST_SHARE * new.documents[topics], 2)

    # A word can be too thin in each topic, and still be news in all of them together.
    totals, held_anywhere = (np.ravel(side.by_word.sum(axis=0)) for side in (new, before))
    overall = new.documents.sum() / max(before.documents.sum(), 1)
    odds = (before.by_word.T @ ratios + overall) / (held_anywhere + 1)
    is_clear = have_surged(counts, held, ratios[topics])
    is_clear |= have_surged(totals, held_anywhere, odds)[words]

    found = np.flatnonzero(has_risen & is_clear)
    found = found[np.argsort(held[found] * ratios[topics[found]] - counts[found], kind="stable")]
    changes = []
    for topic in np.unique(topics[found]).tolist():
        own = found[topics[found] == topic][:_MOST_WORDS]
        surging = tuple(words[own].tolist())
        changes.append(Change(topic, "surging words", None, surging, int(counts[own].max())))
    return changes, None if changes or new.documents.sum() >= _WINDOW else new


def have_surged(counts: Floats | Ints, earlier: Floats | Ints, odds: Floats) -> Mask:
    """Test whether more of a word's documents are new than the odds allow, after Bonferroni."""
    is_tested = (counts >= _FEWEST_DOCUMENTS) & (counts > _LEAST_RISE * earlier * odds)
    new, trials = counts[is_tested], np.rint(counts + np.maximum(earlier, 0))[is_tested]
    chances = bdtrc(new - 1, trials.astype(np.int64), (odds / (1 + odds))[is_tested])
    is_tested[is_tested] = chances * np.count_nonzero(counts >= _FEWEST_DOCUMENTS) < _FALSE_ALARMS
    return is_tested
