"""Pretrained word vectors, for the words of a dictionary."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.corpus.columns import Columns
from gensim_ot.support.arrays import Floats, Ints, Mask, unit_rows


@dataclass(frozen=True, eq=False)
class Pretrained:
    """Unit vectors in half precision, a row for each of `words`. A zero row stands for none."""

    words: Columns
    vectors: Floats
    centre: Floats  # the direction that all words share, which says nothing about any of them

    @classmethod
    def of(cls, words: Columns, table: Floats) -> Pretrained:
        """Centre vectors as a source gives them."""
        directions = _directions(table)
        centre = directions[directions.any(axis=1)].mean(axis=0, dtype=np.float64)
        return cls(words, _centred(directions, centre), centre)

    def centred(self, table: Floats) -> Floats:
        """Treat more vectors of the same source as these were."""
        return _centred(_directions(table), self.centre)

    def including(self, words: Columns, centred: Floats) -> Pretrained:
        """Append more words, with their `centred` vectors."""
        ids = np.append(self.words.ids, words.ids)
        vectors = np.vstack((self.vectors, centred))
        return Pretrained(Columns(ids, self.words.words + words.words), vectors, self.centre)

    def select(self, keep: Mask) -> Pretrained:
        """Keep some of the words."""
        if keep.all():
            return self
        spellings = tuple(word for word, kept in zip(self.words.words, keep, strict=False) if kept)
        return Pretrained(Columns(self.words.ids[keep], spellings), self.vectors[keep], self.centre)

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


def _directions(table: Floats) -> Floats:
    largest = np.abs(table).max(axis=1, keepdims=True)  # squares of the entries could overflow
    return unit_rows(table / np.where(largest > 0, largest, 1))


def _centred(directions: Floats, centre: Floats) -> Floats:
    has_vector = directions.any(axis=1, keepdims=True)
    return (unit_rows(directions - centre) * has_vector).astype(np.float16)
