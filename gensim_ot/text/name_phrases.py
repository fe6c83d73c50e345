"""Finds the phrases that a topic's own texts use, in their own spelling.

This does not use the `Preprocessor`'s tokens and phrases. A name may have stop words inside, as
"Bank of England" has, and keeps its capitals and hyphens. Reading the texts again with the pipeline
would also tag them again, and the command names edited topics without opening any pipeline.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, chain, compress, count
from typing import NamedTuple

import regex
from gensim.corpora import Dictionary

from gensim_ot.text.memo import memoized
from gensim_ot.text.preprocessing.cleaning import USUAL_STEPS, clean
from gensim_ot.text.preprocessing.stop_words import stop_list
from gensim_ot.text.preprocessing.tokens import normalize
from gensim_ot.text.preprocessor import Preprocessor, vocabulary_of

Run = tuple[str, ...]
"""Consecutive words in lower case. In a script without spaces, each character is one."""
Occurrence = tuple[int, int]  # the position of a text, and of a run's first word in it

_MOST_WORDS = 5  # of a phrase
_MOST_CHARACTERS = 8  # of a phrase in a script without spaces
_SPELLINGS_COMPARED = 40  # of each phrase

_UNSPACED = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}\p{{Hiragana}}]]"
_WORD = (
    rf"(?=[{_UNSPACED}])\X|\p{{Hiragana}}+|(?:\p{{Lu}}\.){{2,}}"
    rf"|{_LETTER}++(?:(?:[-'’&]|\.(?=js|net|NET)){_LETTER}++)*+(?:\+\+|#)?"
)
# An address, a word or a sign. Only a word is captured, so the others are found as "".
_TOKEN = regex.compile(rf"(?V1)\S*@[\w.-]++|({_WORD})|\S")
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}\p{{Hiragana}}\p{{Katakana}}]")
# No letter, or else three digits, as in the number of an account or an order.
_NUMBER_OR_SIGN = regex.compile(r"^\P{L}*$|\d\D*\d\D*\d")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}:]")


class SpelledText:
    """A text's words, with the way back to how they were written.

    Attributes
    ----------
    words : list of str
        In lower case. A sign, an address and the text's end are "", which is in no phrase.
    """

    def __init__(self, text: str, language: str, cleaning: Sequence[str] = USUAL_STEPS) -> None:
        self._chunks = clean(text, cleaning).replace("\n\n", " . ").split()
        words_by_chunk = list(map(_chunk_splitter(language), self._chunks))
        self.words = [*chain.from_iterable(words_by_chunk), ""]
        self._first_words = list(accumulate(map(len, words_by_chunk), initial=0))  # by chunk

    def spelling(self, start: int, stop: int) -> tuple[str, bool]:
        """Return how ``words[start:stop]`` are written, and whether they begin a sentence."""
        # Only the chunks from that of the word before them are tokenised again.
        first_chunk = self._chunk_of(max(start - 1, 0))
        last_chunk = self._chunk_of(stop - 1)
        excerpt = " ".join(self._chunks[first_chunk : last_chunk + 1])
        tokens = list(_TOKEN.finditer(excerpt))

        skipped_words = self._first_words[first_chunk]
        first = start - skipped_words
        last = stop - 1 - skipped_words
        begins_sentence = start == 0 or bool(_SENTENCE_END.match(tokens[first - 1][0]))
        return excerpt[tokens[first].start() : tokens[last].end()], begins_sentence

    def _chunk_of(self, word: int) -> int:
        return bisect_right(self._first_words, word) - 1


class NameRules(NamedTuple):
    """What a phrase of a name may be made of.

    It has no word that the dictionary left out, since such a word may be private.

    Attributes
    ----------
    terms : collection of str
        The dictionary's words and phrases.
    links : collection of str
        The language's own stop words, which may stand between terms.
    negators : collection of str
        The words that say nothing without the word that follows.
    lemma : function
        Returns the word that the preprocessor reads a spelling as.
    language, cleaning
        As the preprocessor has them.
    """

    terms: Collection[str]
    links: Collection[str]
    negators: Collection[str]
    lemma: Callable[[str], str]
    language: str
    cleaning: Sequence[str] = USUAL_STEPS

    @classmethod
    def of(cls, dictionary: Dictionary, preprocessor: Preprocessor | None) -> NameRules:
        """Return a model's rules. Without its preprocessor, only the terms themselves are known."""
        if preprocessor is None:
            return cls(dictionary.token2id, links=(), negators=(), lemma=str, language="")
        vocabulary = vocabulary_of(preprocessor)
        word_rules = vocabulary.lexicon.rules
        language = word_rules.language
        ignored = {normalize(word, language) for word in vocabulary.options.extra_stop_words}
        return cls(
            terms=dictionary.token2id,
            links=(stop_list(language) | word_rules.negators) - ignored,
            negators=word_rules.negators,
            lemma=cache(vocabulary.lemma),
            language=language,
            cleaning=vocabulary.lexicon.reader.settings.cleaning,
        )

    def may_start(self, word: str) -> bool:
        """Tell whether a phrase may start with a word: not with a sign, nor with a mere link."""
        if not word:
            return False
        return word not in self.links or word in self.negators or word in self.terms

    def is_phrase(self, run: Run) -> bool:
        """Tell whether a run is made of terms, with nothing but links between them."""
        if run[-1] in self.negators:
            return False
        covered = 0  # the first so many words are terms and links
        for stop in range(1, len(run) + 1):
            is_next_inner_word = covered == stop - 1 and 1 < stop < len(run)
            is_link = is_next_inner_word and run[covered] in self.links
            # Terms may overlap, as the pairs of characters in a script without spaces do.
            last_runs = (run[start:stop] for start in range(covered + 1))
            if is_link or any(map(self._is_term, last_runs)):
                covered = stop
        return covered == len(run)

    def _is_term(self, run: Run) -> bool:
        if _is_unspaced(run) and "".join(run) in self.terms:
            return True
        joined = "_".join(map(self.lemma, run))
        return joined in self.terms or joined.replace("-", "_") in self.terms


class CommonPhrases:
    """The phrases that at least `fewest` of some texts hold.

    Attributes
    ----------
    holders : dict
        By phrase: the positions of the texts that hold it.
    """

    def __init__(self, texts: Sequence[SpelledText], rules: NameRules, fewest: int) -> None:
        self._texts = texts
        self._occurrences: dict[Run, list[Occurrence]] = {}
        self.holders: dict[Run, set[int]] = {}

        # Runs grow a word at a time, since only a common run can be the start of a longer one.
        runs = _common_first_words(texts, rules, fewest)
        while runs:
            longer_runs = {}
            for run, occurrences in runs.items():
                if len(occurrences) < fewest:  # most runs, which are thus spared the set
                    continue
                holders = {row for row, _ in occurrences}
                if len(holders) < fewest or _NUMBER_OR_SIGN.search(run[-1]):
                    continue
                longer_runs.update(self._extensions(run, occurrences))
                if rules.is_phrase(run):
                    self._occurrences[run] = occurrences
                    self.holders[run] = holders
            runs = longer_runs

    def spelling(self, phrase: Run) -> str:
        """Return a phrase's commonest spelling; inside a sentence, if it is ever found there."""
        anywhere = Counter[str]()
        inside_sentence = Counter[str]()
        # The texts are in a random order, so the first occurrences are a sample.
        for row, start in self._occurrences[phrase][:_SPELLINGS_COMPARED]:
            spelling, begins_sentence = self._texts[row].spelling(start, start + len(phrase))
            anywhere[spelling] += 1
            if not begins_sentence:
                inside_sentence[spelling] += 1
        return (inside_sentence or anywhere).most_common(1)[0][0]

    def _extensions(self, run: Run, occurrences: list[Occurrence]) -> dict[Run, list[Occurrence]]:
        """Return the runs that are one word longer, with their occurrences."""
        length = len(run)
        if length >= (_MOST_CHARACTERS if _is_unspaced(run) else _MOST_WORDS):
            return {}
        by_next_word = defaultdict(list)
        for occurrence in occurrences:
            row, start = occurrence
            by_next_word[self._texts[row].words[start + length]].append(occurrence)
        return {(*run, word): followed for word, followed in by_next_word.items()}


def count_holders(texts: Iterable[SpelledText], phrases: Collection[Run]) -> Counter[Run]:
    """Count the texts that hold each of some phrases, and each of their beginnings."""
    prefixes = {phrase[:length] for phrase in phrases for length in range(1, len(phrase) + 1)}
    first_words = {phrase[0] for phrase in phrases}
    counts = Counter[Run]()
    for text in texts:
        words = text.words
        held = set()
        for start in _positions(words, first_words):
            stop = start + 1
            while stop <= len(words) and (run := tuple(words[start:stop])) in prefixes:
                held.add(run)
                stop += 1
        counts.update(held)
    return counts


def num_words(run: Run) -> float:
    """Count a run's words. Two characters of a script without spaces count as one."""
    return len(run) / 2 if _is_unspaced(run) else len(run)


def _common_first_words(
    texts: Sequence[SpelledText], rules: NameRules, fewest: int
) -> dict[Run, list[Occurrence]]:
    """Return the occurrences of each word that enough texts hold, and that may start a phrase."""
    frequencies = Counter(chain.from_iterable(set(text.words) for text in texts))
    common_words = sorted(word for word, frequency in frequencies.items() if frequency >= fewest)
    by_word: dict[str, list[Occurrence]] = {
        word: [] for word in common_words if rules.may_start(word)
    }
    for row, text in enumerate(texts):
        for start in _positions(text.words, by_word):
            by_word[text.words[start]].append((row, start))
    return {(word,): occurrences for word, occurrences in by_word.items()}


def _positions(words: list[str], wanted: Container[str]) -> Iterator[int]:
    """Return the positions of the wanted words, without running Python code for the others."""
    return compress(count(), map(wanted.__contains__, words))


def _is_unspaced(run: Run) -> bool:
    return bool(_UNSPACED_CHARACTER.match(run[0]))


@cache
def _chunk_splitter(language: str) -> Callable[[str], list[str]]:
    """Return a function that gives the normalised words of a chunk between white space."""
    return memoized(lambda chunk: [normalize(word, language) for word in _TOKEN.findall(chunk)])
