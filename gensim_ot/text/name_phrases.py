"""The phrases that a topic's own texts use, in their own spelling."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import accumulate, chain, compress, count
from typing import Any, NamedTuple

import regex

from gensim_ot.text.memo import memoized
from gensim_ot.text.preprocessing.cleaning import USUAL_STEPS, clean
from gensim_ot.text.preprocessing.tokenizer import normalize
from gensim_ot.text.preprocessing.words import stop_list
from gensim_ot.text.preprocessor import Preprocessor

Key = tuple[str, ...]
"""A phrase's words in lower case. In a script without spaces, each character is one."""
Place = tuple[int, int]  # a text, and a word in it

_UNSPACED = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\p{{Hiragana}}]]"
_WORD = (
    rf"(?=[{_UNSPACED}])\X|\p{{Hiragana}}+|(?:\p{{Lu}}\.){{2,}}"
    rf"|{_LETTER}++(?:(?:[-'’&]|\.(?=js|net|NET)){_LETTER}++)*+(?:\+\+|#)?"
)
_TOKENS = regex.compile(rf"(?V1)\S*@[\w.-]++|({_WORD})|\S")
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}\p{{Hiragana}}\p{{Katakana}}]").match
_IS_NUMBER = regex.compile(r"^\P{L}*$|\d\D*\d\D*\d").search  # or an account's, or an order's
_ENDS_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}:]").match
_SPELLINGS = 40  # that are compared
_MOST_WORDS, _MOST_CHARACTERS = 5, 8  # of a phrase; the second in a script without spaces


class Text:
    """A text's words, with ``""`` wherever no phrase may reach over."""

    def __init__(self, text: str, language: str, cleaning: Sequence[str] = USUAL_STEPS) -> None:
        self._chunks = clean(text, cleaning).replace("\n\n", " . ").split()
        by_chunk = list(map(_reader(language), self._chunks))
        self.words = [*chain.from_iterable(by_chunk), ""]
        self._firsts = list(accumulate(map(len, by_chunk), initial=0))  # each chunk's first word

    def spelling(self, start: int, stop: int) -> tuple[bool, str]:
        """Return whether some words begin a sentence, and how they are written."""
        first, last = (bisect_right(self._firsts, at) for at in (max(start - 1, 0), stop - 1))
        text, skipped = " ".join(self._chunks[first - 1 : last]), self._firsts[first - 1]
        tokens, start, stop = list(_TOKENS.finditer(text)), start - skipped, stop - skipped
        is_first = not start or bool(_ENDS_SENTENCE(tokens[start - 1][0]))
        return is_first, text[tokens[start].start() : tokens[stop - 1].end()]


@cache
def _reader(language: str) -> Callable[[str], list[str]]:
    return memoized(lambda chunk: [normalize(word, language) for word in _TOKENS.findall(chunk)])


class Lexicon(NamedTuple):
    """What a phrase may be made of, so that it has no word that the dictionary left out."""

    entries: Collection[str]  # the dictionary's words and phrases
    links: Collection[str]  # the language's own stop words, which may stand between those
    negators: Collection[str]  # which say nothing without the word that follows
    lemma: Callable[[str], str]
    language: str
    cleaning: Sequence[str] = USUAL_STEPS

    @classmethod
    def of(cls, dictionary: Any, preprocessor: Preprocessor | None) -> Lexicon:
        """Without the preprocessor, a phrase has only the dictionary's own spellings."""
        if preprocessor is None:
            return cls(dictionary.token2id, (), (), str, "")
        rules = (vocabulary := preprocessor._fitted).lexicon.rules
        ignored = {normalize(word, rules.language) for word in rules.options.extra_stop_words}
        links = (stop_list(rules.language) | rules.negators) - ignored
        lemma = cache(vocabulary.lemma)
        cleaning = vocabulary.lexicon.reader.settings.cleaning
        return cls(dictionary.token2id, links, rules.negators, lemma, rules.language, cleaning)

    def may_start(self, word: str) -> bool:
        """Rule out signs, and stop words that are no part of the dictionary."""
        return bool(word) and (
            word not in self.links or word in self.negators or word in self.entries
        )

    def is_phrase(self, words: Key) -> bool:
        """Say whether some words are entries, with links between them."""
        covered = 0
        for stop in range(1, len(words) + 1):
            is_link = 0 < covered == stop - 1 < len(words) - 1 and words[covered] in self.links
            if is_link or any(self._is_entry(words[at:stop]) for at in range(covered + 1)):
                covered = stop
        return covered == len(words) and words[-1] not in self.negators

    def _is_entry(self, words: Sequence[str]) -> bool:
        if _IS_UNSPACED(words[0]) and "".join(words) in self.entries:
            return True
        joined = "_".join(map(self.lemma, words))
        return joined in self.entries or joined.replace("-", "_") in self.entries


class Usage:
    """Which of some texts hold each phrase that at least `fewest` of them do."""

    def __init__(self, texts: Sequence[Text], lexicon: Lexicon, fewest: int) -> None:
        self._texts, self._places = texts, dict[Key, list[Place]]()
        self.holders: dict[Key, set[int]] = {}
        # Only a run of words that is common can be the start of a longer one that is.
        runs = _first_words(texts, lexicon, fewest)
        while runs:
            longer = {}
            for key, places in runs.items():
                if (
                    len(places) >= fewest
                    and len(rows := {row for row, _ in places}) >= fewest
                    and not _IS_NUMBER(key[-1])
                ):
                    longer.update(self._extended(key, places))
                    if lexicon.is_phrase(key):
                        self._places[key], self.holders[key] = places, rows
            runs = longer

    def _extended(self, key: Key, places: list[Place]) -> dict[Key, list[Place]]:
        size, found = len(key), defaultdict(list)
        if size < (_MOST_CHARACTERS if _IS_UNSPACED(key[0]) else _MOST_WORDS):
            for place in places:
                found[self._texts[place[0]].words[place[1] + size]].append(place)
        return {(*key, word): own for word, own in found.items()}

    def spelling(self, key: Key) -> str:
        """Return the commonest one, away from the start of a sentence if there is any."""
        places = self._places[key][:_SPELLINGS]  # the texts are in a random order
        found = [self._texts[row].spelling(at, at + len(key)) for row, at in places]
        inside = [spelling for is_first, spelling in found if not is_first]
        return Counter(inside or [spelling for _, spelling in found]).most_common(1)[0][0]


def _first_words(texts: Sequence[Text], lexicon: Lexicon, fewest: int) -> dict[Key, list[Place]]:
    counts = Counter(chain.from_iterable(set(text.words) for text in texts))
    common = (word for word, n in counts.items() if n >= fewest)
    places: dict[str, list[Place]] = {
        word: [] for word in sorted(common) if lexicon.may_start(word)
    }
    for row, text in enumerate(texts):
        for at in compress(count(), map(places.__contains__, text.words)):
            places[text.words[at]].append((row, at))
    return {(word,): own for word, own in places.items()}


def count_holders(texts: Iterable[Text], keys: Collection[Key]) -> Counter[Key]:
    """Count the texts that hold each of some phrases."""
    starts = {key[:size] for key in keys for size in range(1, len(key) + 1)}
    firsts, counts = {key[0] for key in keys}, Counter[Key]()
    for text in texts:
        found, words = set[Key](), text.words
        for start in compress(count(), map(firsts.__contains__, words)):
            stop = start + 1
            while stop <= len(words) and (key := tuple(words[start:stop])) in starts:
                found.add(key)
                stop += 1
        counts.update(found)
    return counts


def num_words(key: Key) -> float:
    """Count two characters of a script without spaces as one word."""
    return len(key) / 2 if _IS_UNSPACED(key[0]) else len(key)
