"""What a model's word counts say about the documents of an update, and about clusters of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.updating.recent import Candidate, Candidates, Recent, Window
from gensim_ot.core.updating.surges import rise_p_values

_NOISE = 0.5  # standard errors of a word's count, which the surplus leaves out
_LEADING_WORDS = 10  # the words by which a cluster is tested
_LEAST_P_VALUE = 1e-5  # of one word, so that a name or two make no theme
_LEAST_RISE = 1.5  # times a word's earlier rate; among millions, any drift would be significant


@dataclass(frozen=True, eq=False)
class Theme:
    """A cluster of documents that could have a topic of its own.

    One that is known from earlier updates alone needs only the first two fields.
    """

    documents: Candidate  # all of them: this update's, and earlier ones
    earlier: Candidate  # the earlier ones alone, which the old topics have learned
    # By document of this update's sample: whether it belongs to the theme.
    members: Mask = field(default_factory=lambda: np.zeros(0, bool))
    # The words that most set the documents apart, the best first.
    leading_words: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    is_new_label: bool = False  # the documents share a label that the solver has not met

    @property
    def size(self) -> int:
        """The number of documents, rounded."""
        return round(self.documents.size)


@dataclass(frozen=True, eq=False)
class UpdateEvidence:
    """A model's word counts at the start of an update, and the measures that follow from them."""

    recent: Recent  # whose windows include the update's documents
    frequencies: DocumentFrequencies  # of all documents, the update's too
    earlier_frequencies: DocumentFrequencies  # of the documents before the update
    topic_counts: sparse.csr_matrix  # topics by words, from the documents before the update

    @classmethod
    def of(cls, recent: Recent, frequencies: DocumentFrequencies, earlier: Fit) -> UpdateEvidence:
        """Take the counts of the fit before an update, and widen them to the update's words."""
        num_words = len(frequencies.by_word)
        counts = earlier.word_counts()
        topic_counts = sparse.csr_matrix(
            (counts.data, counts.indices, counts.indptr), shape=(counts.shape[0], num_words)
        )
        return cls(
            recent=recent,
            frequencies=frequencies,
            earlier_frequencies=earlier.solver.frequencies.widened(num_words),
            topic_counts=topic_counts,
        )

    @cached_property
    def idf(self) -> Floats:
        """Inverse document frequency, shifted to be zero for a word that all documents hold."""
        return self.frequencies.idf - 1

    @cached_property
    def surplus(self) -> Floats:
        """By word: how many more of the latest documents hold it than its earlier rate predicts."""
        latest = self.recent.latest
        odds = latest.odds(self.frequencies)
        expected = odds * latest.outside(self.frequencies)
        noise = _NOISE * np.sqrt(odds * self.frequencies.by_word)
        # Less one, or a document's rare words would make it resemble the surplus by themselves.
        return np.maximum(latest.by_word - 1 - expected - noise, 0)

    def topic_counts_without(self, clusters: Candidates) -> sparse.csr_matrix:
        """Return the topics' counts, less what they have learned from some earlier clusters."""
        kept_shares = 1 - self.earlier_frequencies.shares(clusters.word_totals)
        counts = self.topic_counts.copy()
        counts.data *= kept_shares[counts.indices]
        return counts

    def directions(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        """Return the square roots of word counts times idf, as unit rows.

        Single documents are compared with these.
        """
        rows = counts.sqrt()
        rows.data *= self.idf[rows.indices]
        lengths = np.sqrt(np.ravel(rows.power(2).sum(axis=1)))
        rows.data /= np.maximum(lengths, 1e-30).repeat(np.diff(rows.indptr))
        return rows

    def contrasts(self, counts: Floats) -> Floats:
        """Return what sets word counts apart: their excess over the corpus's rates, times idf.

        `counts` is one vector, or has one in each row. Clusters and topics are compared by these.
        """
        by_word = self.frequencies.by_word
        corpus_rates = (by_word / by_word.sum()).astype(np.float32)
        expected = counts.sum(axis=-1, keepdims=True) * corpus_rates
        return (counts - expected) * self.idf

    def scaled_contrasts(self, by_word: sparse.csr_matrix, sizes: Floats) -> Floats:
        """Return some clusters' contrasts, scaled so that their products are unbiased cosines.

        Each document's product with itself is left out of a cluster's length, since it would make
        a small cluster look unlike everything. A cluster of very few documents, or of documents
        with nothing in common, gets zeros.
        """
        contrasts = self.contrasts(by_word.toarray())
        self_products = by_word @ np.square(self.idf)
        squared_lengths = np.square(contrasts).sum(axis=1) - self_products
        is_coherent = (squared_lengths > 0) & (sizes >= FEWEST_DOCUMENTS)
        lengths = np.sqrt(np.where(is_coherent, squared_lengths, np.inf))
        return contrasts / lengths[:, None]

    def scaled_contrast(self, cluster: Candidate) -> Floats:
        """Return the `scaled_contrasts` of a single cluster."""
        return self.scaled_contrasts(cluster.row.by_word, cluster.row.sizes)[0]

    def similarity_to_topics(self, theme: Theme) -> float:
        """Return a theme's cosine to the nearest topic, apart from what it has taught the topic."""
        topic_counts = self.topic_counts_without(theme.earlier.row)
        topics = unit_rows(self.contrasts(topic_counts.toarray()))
        cosines = topics @ self.scaled_contrast(theme.documents)
        return float(cosines.max())

    def leading_words(self, cluster: Candidate) -> Ints:
        """Return the few words that most set a cluster apart, the best first."""
        scores = self.contrasts(cluster.by_word)
        count = min(_LEADING_WORDS, len(scores))
        best = np.argpartition(-scores, count - 1)[:count]
        best = best[scores[best] > 0]
        return best[np.argsort(-scores[best], kind="stable")]

    def p_value(self, leading_words: Ints) -> float:
        """Return how likely some words' rise is by chance, in the window that shows it best."""
        sudden = self._p_value_in(self.recent.latest, leading_words)
        gradual = self._p_value_in(self.recent.since_fit, leading_words)
        return min(sudden, gradual)

    def _p_value_in(self, window: Window, leading_words: Ints) -> float:
        """Return the geometric mean of the words' p-values.

        A word that has hardly risen counts as one, and so does each word that a short list lacks.
        """
        inside = window.by_word[leading_words]
        outside = window.outside(self.frequencies)[leading_words]
        odds = window.odds(self.frequencies)
        has_risen = inside > _LEAST_RISE * odds * outside
        p_values = np.where(has_risen, rise_p_values(inside, outside, odds), 1)
        log_p_values = np.log(np.maximum(p_values, _LEAST_P_VALUE))
        return float(np.exp(log_p_values.sum() / _LEADING_WORDS))
