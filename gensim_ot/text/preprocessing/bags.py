"""What preprocessing makes of some texts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from gensim.corpora import Dictionary

from gensim_ot.text.preprocessing.sequences import Bag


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
    terms : list of list of str
        Each text's words and phrases that are in the dictionary, in order.
    corpus : Corpus
        Each text's bag of those.
    rare_words : list of list of str, or None
        Each text's words that are too rare for the dictionary, if they were asked for.
    """

    terms: list[list[str]]
    corpus: Corpus
    rare_words: list[list[str]] | None
