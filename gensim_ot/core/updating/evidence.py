"""What a model's word counts say about the documents of an update, and clusters of them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.prototypes import FEWEST_DOCUMENTS
from gensim_ot.core.updating.recent import Candidates, Recent, Window
from gensim_ot.core.updating.surges import rise_p_values

_NOISE = 0.5  # standard errors, which the surplus leaves out
_LEADING_WORDS = 10
_LEAST_P_VALUE = 1e-5  # of one word, so that a name or two make no theme
_LEAST_RISE = 1.5  # times a word's earlier rate; among millions, any drift would be significant


@dataclass(frozen=True, eq=False)
class Theme:
    """Documents that could have a topic of their own."""

    documents: Candidates  # one cluster, of this update's documents and earlier ones
    earlier: Candidates  # those of them that the old topics have learned
    members: Mask  # by document of this update's sample
    is_class: bool = False  # they have a label that MedSTC did not know

    @property
    def size(self) -> int:
        """The number of documents."""
        return round(self.documents.sizes[0])


@dataclass(frozen=True, eq=False)
class UpdateEvidence:
    """A model's word counts at the start of an update, and what they say about clusters."""

    recent: Recent  # with the update's documents
    frequencies: DocumentFrequencies  # of all documents, the update's too
    learned: DocumentFrequencies  # of those before the update
    topics: sparse.csr_matrix  # topics by words: the counts of those

    @classmethod
    def of(cls, recent: Recent, resumed: Fit, before: Fit) -> UpdateEvidence:
        """Take a fit that has counted an update's words, and the same from before that."""
        frequencies = resumed.solver.frequencies
        num_words = len(frequencies.by_word)
        counts = before.word_counts()
        arrays = counts.data, counts.indices, counts.indptr
        topics = sparse.csr_matrix(arrays, (counts.shape[0], num_words))
        learned = before.solver.frequencies.widened(num_words)
        return cls(recent, frequencies, learned, topics)

    @cached_property
    def idf(self) -> Floats:
        """Inverse document frequency, which is zero for a word that all documents hold."""
        return self.frequencies.idf - 1

    @cached_property
    def surplus(self) -> Floats:
        """By word: its recent documents beyond those expected, and beyond one."""
        latest = self.recent.latest
        odds = latest.odds(self.frequencies)
        expected = odds * latest.outside(self.frequencies)
        noise = _NOISE * np.sqrt(odds * self.frequencies.by_word)
        # Less one, or a document's own rare words would speak for it.
        return np.maximum(latest.by_word - 1 - expected - noise, 0)

    def topics_without(self, clusters: Candidates) -> sparse.csr_matrix:
        """Return the topics' counts, less what they have learned from some clusters."""
        left = 1 - self.learned.shares(np.ravel(clusters.by_word.sum(axis=0)))
        topics = self.topics.copy()
        topics.data *= left[topics.indices]
        return topics

    def directions(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Return a unit row for each row of counts, to compare documents with."""
        rows = counts.sqrt()
        rows.data *= self.idf[rows.indices]
        lengths = np.sqrt(np.ravel(rows.power(2).sum(axis=1)))
        rows.data /= np.maximum(lengths, 1e-30).repeat(np.diff(rows.indptr))
        return rows

    def contrasts(self, counts: Floats) -> Floats:
        """Return what sets each row of counts apart from the whole corpus."""
        usual = (self.frequencies.by_word / self.frequencies.by_word.sum()).astype(np.float32)
        return (counts - counts.sum(axis=1, keepdims=True) * usual) * self.idf

    def profiles(self, clusters: Candidates) -> Floats:
        """Return the clusters' contrasts, scaled so that their products are unbiased cosines.

        Each document's product with itself is left out of a cluster's length. It would make a
        small cluster look unlike everything.
        """
        contrasts = self.contrasts(clusters.by_word.toarray())
        squares = np.square(contrasts).sum(axis=1) - clusters.by_word @ np.square(self.idf)
        is_coherent = (squares > 0) & (clusters.sizes >= FEWEST_DOCUMENTS)
        return contrasts / np.sqrt(np.where(is_coherent, squares, np.inf))[:, None]

    def familiarity(self, theme: Theme) -> float:
        """Return a theme's similarity to the nearest topic."""
        topics = unit_rows(self.contrasts(self.topics_without(theme.earlier).toarray()))
        return float((topics @ self.profiles(theme.documents)[0]).max())

    def leading_words(self, cluster: Candidates) -> Ints:
        """Return the words that most set a cluster apart, the best first."""
        scores = self.contrasts(cluster.by_word.toarray())[0]
        best = np.argpartition(-scores, min(_LEADING_WORDS, len(scores)) - 1)[:_LEADING_WORDS]
        best = best[scores[best] > 0]
        return best[np.argsort(-scores[best], kind="stable")]

    def p_value(self, cluster: Candidates) -> float:
        """Return how likely its leading words' rise is by chance, in the window that shows it."""
        words = self.leading_words(cluster)
        return min(self._p_value(words, w) for w in (self.recent.latest, self.recent.since_fit))

    def _p_value(self, words: Ints, window: Window) -> float:
        """Return the geometric mean of the words' own p-values, with ones for any that lack."""
        inside, outside = window.by_word[words], window.outside(self.frequencies)[words]
        odds = window.odds(self.frequencies)
        has_risen = inside > _LEAST_RISE * odds * outside
        p_values = np.where(has_risen, rise_p_values(inside, outside, odds), 1)
        return float(np.exp(np.log(np.maximum(p_values, _LEAST_P_VALUE)).sum() / _LEADING_WORDS))
