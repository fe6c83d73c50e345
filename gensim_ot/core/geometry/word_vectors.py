"""Pretrained word vectors, for the words of a dictionary."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.kernels.product import product


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Unit vectors in half precision, a row for each of `words`. A zero row stands for none."""

    words: VocabularyIndex
    vectors: Floats
    centre: Floats  # the direction that all words share, which says nothing about any of them

    @classmethod
    def of(cls, words: VocabularyIndex, table: Floats) -> WordVectors:
        """Centre vectors as a source gives them."""
        directions = _directions(table)
        centre = directions[directions.any(axis=1)].mean(axis=0, dtype=np.float64)
        return cls(words, _centred(directions, centre), centre)

    def centred(self, table: Floats) -> Floats:
        """Treat more vectors of the same source as these were."""
        return _centred(_directions(table), self.centre)

    def including(self, words: VocabularyIndex, centred: Floats) -> WordVectors:
        """Append more words, with their `centred` vectors."""
        ids = np.append(self.words.ids, words.ids)
        vectors = np.vstack((self.vectors, centred))
        return WordVectors(
            VocabularyIndex(ids, self.words.words + words.words), vectors, self.centre
        )

    def select(self, keep: Mask) -> WordVectors:
        """Keep some of the words."""
        if keep.all():
            return self
        spellings = tuple(word for word, kept in zip(self.words.words, keep, strict=False) if kept)
        return WordVectors(
            VocabularyIndex(self.words.ids[keep], spellings), self.vectors[keep], self.centre
        )

    @cached_property
    def has_vector(self) -> Mask:
        """Whether each of the words has a vector, and is still in the dictionary."""
        return self.vectors.any(axis=1) & self.words.present

    def rows_of(self, ids: Ints) -> Ints:
        """Return the row of each id's vector, or -1 where there is none."""
        rows = np.where(ids >= 0, self.words.find(ids), -1)
        return np.where(self.has_vector[rows], rows, -1)

    def for_ids(self, ids: Ints) -> Floats:
        """Return a row per id, zero where there is no vector."""
        rows = self.rows_of(ids)
        return self.vectors[rows].astype(np.float32) * (rows >= 0)[:, None]


@dataclass(frozen=True, eq=False)
class VocabularyVectors:
    """Pretrained vectors, by a word's place in the vocabulary in which a fit reads documents."""

    pretrained: WordVectors
    known_words: VocabularyIndex

    @property
    def has_vector(self) -> Mask:
        """Whether each word has one."""
        return self.pretrained.rows_of(self.known_words.ids) >= 0

    def equals(self, other: VocabularyVectors) -> bool:
        """Say whether every word has the same vector in both."""
        has_same_words = np.array_equal(self.known_words.ids, other.known_words.ids)
        return has_same_words and self.pretrained is other.pretrained

    def of_words(self, words: Ints) -> Floats:
        """Return a row per word, zero where there is no vector."""
        return self.pretrained.for_ids(self.known_words.ids[words])

    def of_documents(self, block: Block, idf: Floats) -> tuple[Floats, Floats]:
        """Return each document's mean vector by log tf-idf, and its number of distinct words.

        Rare words count too, and they and any others that `idf` lacks get its highest value.
        """
        words, places = np.unique(block.words, return_inverse=True)
        weights = np.log1p(block.weights) * np.append(idf, idf.max()).take(block.words, mode="clip")
        sums = product((block.indptr, places.astype(np.int32), weights), self.of_words(words))
        totals, sizes = block.sum_by_document(weights), block.sizes.astype(np.float32)
        documents, counts, means = block.pooled_rare_words()
        if len(documents):
            rare_weights = np.log1p(1) * idf.max() * counts
            sums[documents] += rare_weights[:, None] * means
            totals[documents] += rare_weights
            sizes[documents] += counts
        return sums / np.maximum(totals, 1e-30).astype(np.float32)[:, None], sizes


def _directions(table: Floats) -> Floats:
    largest = np.abs(table).max(axis=1, keepdims=True)  # squares of the entries could overflow
    return unit_rows(table / np.where(largest > 0, largest, 1))


def _centred(directions: Floats, centre: Floats) -> Floats:
    has_vector = directions.any(axis=1, keepdims=True)
    return (unit_rows(directions - centre) * has_vector).astype(np.float16)
