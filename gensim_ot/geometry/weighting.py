"""Weights that make informative words count for more."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Frequencies:
    """How many documents training has seen, and how many of them hold each word."""

    documents: int
    by_word: Ints

    @classmethod
    def count(cls, block: Block, earlier: Frequencies | None = None) -> Frequencies:
        """Count a block's documents, on top of any earlier ones. Empty ones do not count."""
        documents = int(np.count_nonzero(block.sizes))
        by_word = np.bincount(block.words, minlength=block.num_words)
        if earlier:
            documents += earlier.documents
            by_word[: len(earlier.by_word)] += earlier.by_word
        return cls(documents, by_word)

    @cached_property
    def idf(self) -> Floats:
        """Smoothed inverse document frequency, at least one for every word."""
        return (1 + np.log((1 + self.documents) / (1 + self.by_word))).astype(np.float32)

    def weigh(self, block: Block) -> Block:
        """Multiply a block's weights by idf."""
        return block.reweighted(block.weights * self.idf[block.words])

    def log_tfidf(self, block: Block) -> Block:
        """Replace each count with ``log(1 + count)`` times idf."""
        return self.weigh(block.reweighted(np.log1p(block.weights)))

    def profiles(self, block: Block) -> sparse.csr_matrix:
        """Return the log tf-idf of the non-empty documents, as rows of length one."""
        # In units of a typical weight, so that counts and tf-idf input are damped alike.
        weights = self.log_tfidf(block.reweighted(block.weights / np.median(block.weights))).weights
        norms = np.sqrt(block.sum_by_document(np.square(weights, dtype=np.float64)))
        return block.reweighted(weights / norms[block.owners]).to_csr()[block.sizes > 0]
