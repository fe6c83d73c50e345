"""Pretrained word vectors, for the words of a dictionary."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import directions_of
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.kernels.product import product


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Pretrained vectors, centred and at length one, which are looked up by dictionary id."""

    words: VocabularyIndex
    vectors: Floats  # in half precision, a row for each of `words`; zeros stand for no vector
    centre: Floats  # the direction that all words share, which says nothing about any of them

    @classmethod
    def of(cls, words: VocabularyIndex, table: Floats) -> WordVectors:
        """Take vectors as their source gives them, and find and remove their centre."""
        directions = directions_of(table)
        centre = directions[directions.any(axis=1)].mean(axis=0, dtype=np.float64)
        return cls(words=words, vectors=_centred(directions, centre), centre=centre)

    def centred(self, table: Floats) -> Floats:
        """Centre and scale more vectors of the same source, just as these were."""
        return _centred(directions_of(table), self.centre)

    def including(self, words: VocabularyIndex, centred: Floats) -> WordVectors:
        """Append more words, with their `centred` vectors."""
        ids = np.append(self.words.ids, words.ids)
        spellings = self.words.words + words.words
        vectors = np.vstack((self.vectors, centred))
        return replace(self, words=VocabularyIndex(ids, spellings), vectors=vectors)

    def select(self, keep: Mask) -> WordVectors:
        """Keep some of the words."""
        if keep.all():
            return self
        spellings = tuple(compress(self.words.words, keep))
        words = VocabularyIndex(self.words.ids[keep], spellings)
        return replace(self, words=words, vectors=self.vectors[keep])

    @cached_property
    def has_vector(self) -> Mask:
        """Whether each of the words has a vector, and is still in the dictionary."""
        return self.vectors.any(axis=1) & self.words.present

    def rows_of(self, ids: Ints) -> Ints:
        """Return the row of each id's vector, or -1 where there is none."""
        rows = np.where(ids >= 0, self.words.find(ids), -1)
        return np.where(self.has_vector[rows], rows, -1)

    def for_ids(self, ids: Ints) -> Floats:
        """Return each id's vector in single precision, or zeros where there is none."""
        rows = self.rows_of(ids)
        return self.vectors[rows].astype(np.float32) * (rows >= 0)[:, None]


@dataclass(frozen=True, eq=False)
class VocabularyVectors:
    """Pretrained vectors, looked up by a word's place in the vocabulary that a fit reads."""

    pretrained: WordVectors
    known_words: VocabularyIndex

    @property
    def has_vector(self) -> Mask:
        """Whether each word of the vocabulary has a vector."""
        return self.pretrained.rows_of(self.known_words.ids) >= 0

    def equals(self, other: VocabularyVectors) -> bool:
        """Say whether every word has the same vector in both."""
        has_same_words = np.array_equal(self.known_words.ids, other.known_words.ids)
        return has_same_words and self.pretrained is other.pretrained

    def of_words(self, words: Ints) -> Floats:
        """Return each word's vector, or zeros where there is none."""
        return self.pretrained.for_ids(self.known_words.ids[words])

    def of_documents(self, block: Block, idf: Floats) -> tuple[Floats, Floats]:
        """Return each document's mean vector by sublinear tf-idf, and its number of distinct words.

        Words that are too rare for the dictionary count too. They, and any others that `idf`
        lacks, get its highest value.
        """
        highest_idf = idf.max()
        idf_by_entry = np.append(idf, highest_idf).take(block.words, mode="clip")
        weights = np.log1p(block.weights) * idf_by_entry

        used_words, columns = np.unique(block.words, return_inverse=True)
        matrix = (block.indptr, columns.astype(np.int32), weights)
        sums = product(matrix, self.of_words(used_words))
        total_weights = block.sum_by_document(weights)
        sizes = block.sizes.astype(np.float32)

        documents, rare_counts, rare_means = block.pooled_rare_words()
        if len(documents):
            rare_weights = np.log1p(1) * highest_idf * rare_counts  # as if each occurred once
            sums[documents] += rare_weights[:, None] * rare_means
            total_weights[documents] += rare_weights
            sizes[documents] += rare_counts
        means = sums / np.maximum(total_weights, 1e-30).astype(np.float32)[:, None]
        return means, sizes


def _centred(directions: Floats, centre: Floats) -> Floats:
    """Return unit vectors from the centre, in half precision. A row of zeros stays so."""
    has_vector = directions.any(axis=1, keepdims=True)
    return (unit_rows(directions - centre) * has_vector).astype(np.float16)
