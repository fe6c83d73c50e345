"""`TopicData`, the one value that every analysis of a corpus takes.

======================================  ==========================================================
`model_tables.document_table`           Each document's main topic
`representatives.representative_table`  The documents that show each topic best
`prevalence.prevalence_table`           Each topic's mean share, by group or period
`group_words.group_word_table`          Each group's words for each topic
`effects.effect_table`                  A regression of the shares on covariates
`changes.change_table`                  Spikes, dips, steps, trends and new themes
`new_words.find_new_words`              The words that have surged inside each topic
`scores.score_table`                    How each topic's documents are rated
`report.writing.write_report`           The findings as one web page
======================================  ==========================================================
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.core.arrays import Floats, Ints, Mask, membership


@dataclass(frozen=True, eq=False)
class TopicData:
    """Some topics' names and words, and their shares of each document of a corpus.

    The corpus is not read until something is asked about its documents, so an analysis can refuse
    a bad argument at once. It may be a generator, so an analysis reads it in one of three ways:

    - `batches` goes through it once, and keeps nothing.
    - The first use of an array such as `shares` or `main_topics` reads it for all such arrays.
      That keeps the shares, and neither word counts nor embeddings.
    - `in_memory` reads it and keeps what is asked for. Its result allows both, again and again.
    """

    names: Sequence[str]  # by topic
    top_words: Sequence[Sequence[str]]  # by topic, the most probable first
    num_words: int  # the columns of the word counts
    words_of: Callable[[Ints], list[str]]  # spells some of those columns
    # Reads the corpus, in at least one batch. Its argument asks for the documents' typicality.
    read: Callable[[bool], Iterable[Mixtures]]
    hierarchy: Callable[[], Floats]  # returns the tree of the topics, as SciPy's linkage matrix
    texts: Any = None  # an iterable with one per document, which is read once and never kept
    named_topics: Collection[int] = ()  # those whose names the user gave
    has_typicality: bool = True  # whether the model can say how typical a document is
    has_themes: bool = True  # false if the training documents had no structure for topics to find

    @property
    def num_topics(self) -> int:
        """How many topics there are."""
        return len(self.names)

    def batches(self, with_typicality: bool = False) -> Iterator[Mixtures]:
        """Go through the corpus, some hundreds of documents at a time."""
        return iter(self.read(with_typicality))

    def in_memory(self, with_counts: bool = False, with_typicality: bool = False) -> TopicData:
        """Read the corpus now, and return the same data with its batches kept."""
        kept = [batch.trimmed(with_counts) for batch in self.batches(with_typicality)]
        return replace(self, read=lambda _: kept)

    @cached_property
    def _kept(self) -> list[Mixtures]:
        return [batch.trimmed(with_counts=False) for batch in self.batches()]

    @property
    def num_documents(self) -> int:
        """How many documents there are, the empty ones included."""
        return len(self.has_content)

    @property
    def shares(self) -> Floats:
        """A new array of documents by topics. Any refits' shares follow in further columns."""
        return np.concatenate([batch.all_shares for batch in self._kept])

    @cached_property
    def has_content(self) -> Mask:
        """Whether each document has a known word or an embedding. If not, it is called empty."""
        return np.concatenate([batch.has_content for batch in self._kept])

    @cached_property
    def hashes(self) -> Ints:
        """A number per document, which its copies share."""
        return np.concatenate([batch.hashes for batch in self._kept])

    @cached_property
    def main_topics(self) -> Ints:
        """Each document's largest topic, or -1 if it is empty."""
        return np.concatenate([batch.main_topics() for batch in self._kept])

    @cached_property
    def main_topic_weights(self) -> sparse.csr_matrix:
        """Documents by topics: a one at the main topic, or divided among those of the passages."""
        return sparse.vstack([batch.main_topic_weights() for batch in self._kept], "csr")

    @cached_property
    def has_main_topics(self) -> bool:
        """Whether a document's main topic usually has at least half of it.

        That is so unless the documents are long, and their passages are on many topics.
        """
        largest_weights = self.main_topic_weights.max(axis=1).toarray()[:, 0]
        return bool(largest_weights.sum() >= np.count_nonzero(self.has_content) / 2)

    def as_reported(self) -> TopicData:
        """Return data whose mean shares are counts of documents, which a reader can check.

        Documents without main topics keep their shares. The data must be `in_memory`.
        """
        if not self.has_main_topics:
            return self
        return replace(self, read=lambda _: map(Mixtures.rounded, self.batches()))

    @cached_property
    def mean_shares(self) -> Floats:
        """Each topic's mean share of the documents that are not empty."""
        as_one_group = np.zeros(self.num_documents, np.int8)
        return self.sum_shares(as_one_group, num_groups=1)[0] / max(self.has_content.sum(), 1)

    def count_documents(self, group_ids: Ints, num_groups: int) -> Ints:
        """Count each group's documents that are not empty. The id -1 is in no group."""
        is_counted = self.has_content & (group_ids >= 0)
        return np.bincount(group_ids[is_counted], minlength=num_groups)

    def sum_shares(self, group_ids: Ints, num_groups: int, squared: bool = False) -> Floats:
        """Return groups by topics: the sums of `shares` over what `count_documents` counts.

        The sums need double precision. They are made batch by batch, so that there is never such
        a copy of all the shares.
        """
        sums = np.zeros((num_groups, self._kept[0].all_shares.shape[1]))
        start = 0
        for batch in self._kept:
            batch_ids = group_ids[start : start + len(batch.shares)]
            start += len(batch.shares)
            is_counted = batch.has_content & (batch_ids >= 0)
            shares = batch.all_shares[is_counted].astype(np.float64)
            # There may be far more groups than one batch has documents.
            present, ranks = np.unique(batch_ids[is_counted], return_inverse=True)
            sums[present] += membership(ranks, len(present)) @ (shares**2 if squared else shares)
        return sums
