"""What preprocessing makes of some texts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from gensim.corpora import Dictionary
from scipy import sparse

from gensim_ot.text.preprocessing.sequences import Sequences, as_lists

Bag = list[tuple[int, int]]


class Corpus(list[Bag]):
    """Bags of words that know their dictionary, so that a model with an older copy can follow.

    A slice or a sum knows it too. A pickle is that of a plain list.
    """

    def __init__(self, bags: Iterable[Bag], dictionary: Dictionary) -> None:
        super().__init__(bags)
        self.dictionary = dictionary

    def __getitem__(self, index: Any) -> Any:
        selected = super().__getitem__(index)
        return Corpus(selected, self.dictionary) if isinstance(index, slice) else selected

    def __add__(self, other: Any) -> Any:
        return Corpus(super().__add__(other), self.dictionary)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class CountedTexts(NamedTuple):
    """Texts as a vocabulary has read them.

    Attributes
    ----------
    terms : Sequences
        Each text's words and phrases that are in the dictionary, in order.
    counts : sparse matrix
        Texts by the ids of those, up to the largest that occurs.
    dictionary : Dictionary
        The vocabulary's own.
    rare_words : list of list of str, or None
        Each text's words that are too rare for the dictionary, if they were asked for.
    """

    terms: Sequences
    counts: sparse.csr_matrix
    dictionary: Dictionary
    rare_words: list[list[str]] | None

    def bags(self) -> Corpus:
        """Return the counts as ``doc2bow`` would give them."""
        counts = self.counts
        # Equal pairs of an id and a count share one tuple, which takes a tenth of the memory.
        width = int(counts.data.max(initial=0)) + 1
        all_keys = counts.indices.astype(np.int64) * width + counts.data
        keys, pair_numbers = np.unique(all_keys, return_inverse=True)
        pair_ids, pair_counts = np.divmod(keys, width)
        pairs = np.fromiter(zip(pair_ids.tolist(), pair_counts.tolist(), strict=True), object)
        return Corpus(as_lists(pairs, pair_numbers, counts.indptr), self.dictionary)
