"""What a fit has learned: all that decides a text's bag of words."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from gensim.corpora import Dictionary

from gensim_ot.text.lexicon import Lexicon
from gensim_ot.text.phrases import Phrases
from gensim_ot.text.reading import Reader
from gensim_ot.text.sequences import Sequences

Bag = list[tuple[int, int]]


class Corpus(list[Bag]):
    """Bags of words that know their dictionary, so that a model with an older copy can follow."""

    def __init__(self, bags: Iterable[Bag], dictionary: Dictionary) -> None:
        super().__init__(bags)
        self.dictionary = dictionary

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Corpus(found, self.dictionary) if isinstance(index, slice) else found

    def __add__(self, other: Any) -> Any:
        return Corpus(super().__add__(other), self.dictionary)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


@dataclass(eq=False)
class Recipe:
    """A fit makes a new recipe. An update changes this one, for all who share its dictionary.

    Attributes
    ----------
    rare : mapping
        How many documents have held each word that is still too rare for the dictionary. It is
        never saved, since names and numbers are such words.
    common : set
        The `digest` of each word that the fit found too common. No update adds them.
    """

    lexicon: Lexicon
    learned_phrases: Phrases = field(default_factory=Phrases)
    dictionary: Dictionary = field(default_factory=Dictionary)
    rare: Mapping[str, int] = field(default_factory=dict)
    common: frozenset[str] = frozenset()
    _in_use: tuple[Any, ...] = field(default=(None, 0, None, None), init=False)

    @property
    def phrases(self) -> Phrases:
        """Those that the user has not filtered out of the dictionary. Stop words name some too."""
        ids, learned = self.dictionary.token2id, self.learned_phrases
        known_ids, size, known, phrases = self._in_use
        if ids is not known_ids or len(ids) != size or learned is not known:
            phrases = learned.among(ids, self.lexicon.rules.stop_words)
            self._in_use = ids, len(ids), learned, phrases
        return phrases

    @property
    def reader(self) -> Reader:
        """What finds the tokens."""
        return self.lexicon.reader

    def prepare(self, tokens: Sequences) -> tuple[list[list[str]], list[Bag]]:
        """Return each text's words and phrases that are in the dictionary, and its bag."""
        readings, phrases = self.lexicon.words(tokens), self.phrases
        joined = phrases.joined(readings, phrases.matches(readings))
        return words_and_bags(joined, self.dictionary.token2id)


def digest(word: str) -> str:
    """Return what a word can be known by, without being spelled out."""
    return hashlib.blake2s(word.encode(errors="replace"), digest_size=8).hexdigest()


def words_and_bags(
    readings: Sequences, ids: Mapping[str, int]
) -> tuple[list[list[str]], list[Bag]]:
    """Keep the words that have ids, and count them as ``doc2bow`` would but faster."""
    numbers = np.array([ids.get(word, -1) for word in readings.strings], np.int32)
    kept = readings.only(numbers[readings.entries] >= 0)
    rows, words, counts = Sequences([], numbers[kept.entries], kept.bounds).counts()
    pairs = list(zip(words.tolist(), counts.tolist(), strict=True))
    bounds = np.searchsorted(rows, np.arange(len(kept) + 1)).tolist()
    return kept.tolist(), [pairs[start:stop] for start, stop in pairwise(bounds)]
