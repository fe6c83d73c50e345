"""What a fit has learned: all that decides a text's bag of words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from gensim.corpora import Dictionary

from gensim_ot.text.phrases import JOINED, Pair, join_phrases
from gensim_ot.text.reading import Reader, Reading, Span

Bag = list[tuple[int, int]]


def build_dictionary(frequencies: dict[str, int], texts: list[list[str]]) -> Dictionary:
    """Return what ``Dictionary(texts)`` would, given each word's number of documents.

    That is several times faster, and the ids follow the order of `frequencies`.
    """
    dictionary, counts = Dictionary(), Counter(chain.from_iterable(texts))
    dictionary.token2id = {word: i for i, word in enumerate(frequencies)}
    dictionary.dfs = dict(enumerate(frequencies.values()))
    dictionary.cfs = {i: counts[word] for i, word in enumerate(frequencies)}
    dictionary.num_docs, dictionary.num_pos = len(texts), counts.total()
    dictionary.num_nnz = sum(frequencies.values())
    return dictionary


@dataclass(frozen=True, eq=False)
class Recipe:
    """A preprocessor swaps its whole recipe when a fit has succeeded."""

    reader: Reader
    phrases: frozenset[Pair]
    dictionary: Dictionary

    def words(self, reading: Reading) -> list[str]:
        """Return the dictionary's words and phrases in a reading, which is used up."""
        join_phrases(reading, self.phrases)
        return list(filter(self.dictionary.token2id.__contains__, reading))

    def bag(self, words: list[str]) -> Bag:
        """Count what `words` returned, as ``doc2bow`` would but faster."""
        return list(Counter(sorted(map(self.dictionary.token2id.__getitem__, words))).items())

    def locate(self, texts: Sequence[str]) -> list[tuple[Bag, list[tuple[int, Span]]]]:
        """Return each text's bag, and the id behind each stretch of characters that went in."""
        ids, located = self.dictionary.token2id, []
        for reading, spans in self.reader.locate(texts):
            bag = self.bag(self.words(reading))
            words = [reading[i - 1] if word == JOINED else word for i, word in enumerate(reading)]
            places = [(ids[w], span) for w, span in zip(words, spans, strict=True) if w in ids]
            located.append((bag, places))
        return located
