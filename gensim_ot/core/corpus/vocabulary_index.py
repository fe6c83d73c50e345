"""Maps the dictionary's word ids to the columns of the solvers' matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.corpus.block import Block


@dataclass(frozen=True, eq=False)
class VocabularyIndex:
    """The words that training has seen, each with a column of its own.

    So solvers never meet an unused word, or a gap in the ids. Later words are appended, and a
    column keeps its word even if the dictionary gives that another id.
    """

    ids: Ints  # by column; -1 where the word has left the dictionary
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

    def translate(self, block: Block) -> Block:
        """Rewrite a block from ids to columns, without the words that have none."""
        is_unchanged = block.num_words <= self._unchanged
        columns = block.words if is_unchanged else self.find(block.words)
        block = Block(
            block.indptr, columns, block.weights, len(self), block.positions, block.metadata
        )
        if is_unchanged or columns.min(initial=0) >= 0:
            return block
        return block.where(columns >= 0)

    def expand(self, rows: Floats, num_terms: int, fill: float) -> Floats:
        """Turn rows over the columns into rows over all of the dictionary's ids."""
        expanded = np.full((len(rows), num_terms), fill, dtype=rows.dtype)
        expanded[:, self.ids[self.present]] = rows if self.present.all() else rows[:, self.present]
        return expanded


NO_WORDS = VocabularyIndex(np.empty(0, np.int64))
