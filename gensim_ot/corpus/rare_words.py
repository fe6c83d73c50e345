"""A text's words that are not in the dictionary, as they travel with its bag of words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gensim_ot.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class RareWords:
    """One document's. They are read as one word, so their cost does not grow with their number."""

    count: int  # of tokens
    vector: Floats  # the mean of their pretrained vectors
    spellings: tuple[str, ...] = ()


class BagWithRareWords(list[Any]):
    """To gensim and to users, a plain bag of words."""

    def __init__(self, bag: Iterable[Any], rare_words: RareWords) -> None:
        super().__init__(bag)
        self.rare_words = rare_words
