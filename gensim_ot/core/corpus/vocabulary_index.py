"""Maps the user's word ids to the columns that solvers work on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.block import Block


@dataclass(frozen=True, eq=False)
class VocabularyIndex:
    """The ids that training has seen, one to a column.

    Solvers never meet an unused word or a gap in the ids. Later words are appended, so a
    column keeps its meaning.
    """

    ids: Ints  # -1 where the word has left the vocabulary
    words: tuple[str, ...] = ()  # their spellings, if they have any

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def present(self) -> Mask:
        """Whether each column still has an id."""
        return self.ids >= 0

    @cached_property
    def _column_of(self) -> Ints:
        table = np.full(int(self.ids.max(initial=-1)) + 2, -1, dtype=np.int32)
        table[self.ids[self.present]] = np.flatnonzero(self.present)
        return table

    @cached_property
    def _unchanged(self) -> int:
        """How many of the first ids are their own columns, as all of a dictionary's often are."""
        return int(np.append(self.ids == np.arange(len(self)), False).argmin())

    def find(self, ids: Ints) -> Ints:
        """Return each id's column, or -1."""
        return self._column_of.take(ids, mode="clip")

    def including(self, ids: Ints) -> VocabularyIndex:
        """Append those of the ids that are new."""
        return VocabularyIndex(np.concatenate((self.ids, ids[self.find(ids) < 0])), self.words)

    def with_spare_ids(self) -> VocabularyIndex:
        """Give the words that have left the vocabulary ids beyond all others."""
        spare = self.ids.max() + np.cumsum(~self.present)
        return VocabularyIndex(np.where(self.present, self.ids, spare), self.words)

    def translate(self, block: Block) -> Block:
        """Rewrite a block from ids to columns, without the words that have none."""
        if block.num_words <= self._unchanged:
            return Block(*block.arrays, len(self), block.positions, block.metadata)
        columns = self.find(block.words)
        block = Block(
            block.indptr, columns, block.weights, len(self), block.positions, block.metadata
        )
        return block if columns.min(initial=0) >= 0 else block.where(columns >= 0)

    def expand(self, rows: Floats, num_terms: int, fill: float) -> Floats:
        """Spread rows over columns to rows over all ids."""
        expanded = np.full((len(rows), num_terms), fill, dtype=rows.dtype)
        expanded[:, self.ids[self.present]] = rows if self.present.all() else rows[:, self.present]
        return expanded


NO_WORDS = VocabularyIndex(np.empty(0, np.int64))
