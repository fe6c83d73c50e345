"""Decides which word, if any, a token stands for: stop words, lemmas and negation."""

from __future__ import annotations

import runpy
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
import regex

from gensim_ot.text.preprocessing.cleaning import clean
from gensim_ot.text.preprocessing.options import Options
from gensim_ot.text.preprocessing.pipelines import MIXED, language_folders
from gensim_ot.text.preprocessing.sequences import GAP, GLUE, Sequences
from gensim_ot.text.preprocessing.tokenizer import HYPHENS, Token, as_word, fields, normalize

if TYPE_CHECKING:
    from spacy.language import Language

# Filler in an article, but often what a query is about: "top up", "call back", "last name".
_KEPT_IN_SHORT_TEXTS = {
    "en": "amount back bottom call down due empty first full give keep last made make move name "
    "next off out part put say show side take top up used using"
}
# The stop words that negate the next word; and those that may stand between, as in "not so good".
_NEGATION = {
    "en": ("not no never", "a an the very so too that really quite even at all be been"),
    "de": ("nicht nie kein keine keinen", "sehr so ganz wirklich mehr"),
    "es": ("no nunca", "es está fue muy tan me lo se"),
    "fr": ("pas", "de d' du tout très si"),
    "it": ("non", "è molto così mi si"),
    "nl": ("niet geen nooit", "zo"),
    "pt": ("não nunca", "é foi está muito tão"),
    "ru": ("не нет", "очень так совсем"),
    "ar": ("لا ليس غير لم", ""),
    **{code: (word, "") for code, word in {"da": "ikke", "nb": "ikke", "sv": "inte"}.items()},
    **{code: (word, "") for code, word in {"pl": "nie", "uk": "не", "id": "tidak"}.items()},
}
_SAMPLED_TEXTS, _LEAST_HITS, _LEAST_TEXTS, _LEAST_SHARE = 5000, 3, 3, 0.02
# Without a segmenter, hiragana is left as endings and particles, and 的 as half of a pair.
is_particle = regex.compile(r"\p{Hiragana}+|的\p{Han}|[^\P{Han}目]的").fullmatch
# Taggers take names such as 5G, C++ and Node.js for numbers, signs or plurals.
_IS_NAME, _IS_DOTTED = regex.compile(r"[\d+#]").search, regex.compile(r"\.[a-z]{2}").search


@dataclass(frozen=True)
class WordRules:
    """What is kept of a text. A token with no lemma or part of speech is judged without it."""

    options: Options
    language: str
    stop_words: frozenset[str]
    negators: frozenset[str]
    modifiers: frozenset[str]  # a negator reaches over these

    @classmethod
    def choose(cls, nlp: Language, options: Options, tokens: Sequences) -> WordRules:
        """Choose the stop words and the negators that suit a corpus."""
        language = nlp.lang or ""
        codes, words = {language}, set(options.stop_words or ())
        if options.stop_words is None:
            codes, words = _languages_in(tokens) if language == MIXED else (codes, words)
            words = _with_marks(nlp, words.union(nlp.Defaults.stop_words))
        negation = {code: _NEGATION.get(code, ("", "")) for code in codes}
        negators = {word for own, _ in negation.values() for word in own.split()} & words
        for code, (own, _) in negation.items():  # Portuguese "no" is "in the"
            negators -= stop_list(code).difference(own.split())
        extra = {normalize(word, language) for word in options.extra_stop_words}
        negators = negators - extra if options.stop_words is None else set()
        if options.stop_words is None and tokens.are_short():
            words -= negators.union(_KEPT_IN_SHORT_TEXTS.get(language, "").split())
        words = {normalize(word, language) for word in words} | extra
        words |= {clean(word, ["optional_marks"]) for word in words}
        modifiers = {word for _, own in negation.values() for word in own.split()} & words
        return cls(options, language, *map(frozenset, (words, negators, modifiers)))

    def judge(self, token: Token) -> tuple[str, str]:
        """Return a token's word; or else `GAP` or `GLUE`, and why it has none."""
        spelling, norm, lemma, tag = (token, "", "", "") if token.isalnum() else fields(token)
        word, options = as_word(spelling, self.language), self.options
        if not word:
            is_space = spelling.isspace() and spelling.count("\n") < 2
            is_hyphen = len(spelling) == 1 and spelling in HYPHENS
            return GLUE if is_space or is_hyphen else GAP, "not a word"
        # The norm spells out the parts of contractions, such as the "wo" and "n't" of "won't".
        norm = norm and normalize(norm, self.language)
        if (norm or word) in self.negators:
            return norm or word, ""
        if word in self.stop_words or (norm and norm in self.stop_words):
            return GAP, "stop word"
        if self.language == MIXED and options.stop_words is None and is_particle(word):
            return GAP, "stop word"
        if tag and options.parts_of_speech:
            tags = {tag, "NOUN", "PROPN"} if _IS_NAME(word) or _IS_DOTTED(word) else {tag}
            if tags.isdisjoint(options.parts_of_speech):
                return GAP, f"part of speech {tag}"
        if lemma and options.lemmas and not _IS_DOTTED(word):
            word = as_word(lemma, self.language) or word
        return (GAP, "stop word") if word in self.stop_words else (word, "")

    def settle_negators(self, words: Sequences, tokens: Sequences) -> None:
        """Glue each negator to the word that it negates, and drop one that has none, in place."""
        entries = words.entries
        is_negator = np.array([word in self.negators for word in words.strings] + [False])
        (starts,) = np.nonzero(is_negator[entries])
        if not len(starts):
            return
        spellings = (token if token.isalnum() else fields(token)[0] for token in tokens.strings)
        is_modifier = np.array([spelling.lower() in self.modifiers for spelling in spellings])
        (solid,) = np.nonzero((entries >= 0) & ~is_modifier[tokens.entries])
        stops = solid[np.searchsorted(solid, starts, side="right")]
        negates = (entries[stops] > 0) & ~is_negator[entries[stops]]
        entries[starts[~negates]] = 0
        for start, stop in zip(starts[negates].tolist(), stops[negates].tolist(), strict=True):
            entries[start + 1 : stop] = -1


def _with_marks(nlp: Language, words: set[str]) -> set[str]:
    """Apply what the user has set as ``nlp.vocab[word].is_stop``."""
    shipped, marks = stop_list(nlp.lang or ""), [(word.text, word.is_stop) for word in nlp.vocab]
    words = words.union(word for word, is_stop in marks if is_stop and word.lower() not in shipped)
    # A word that the user added to the list has no mark either, if the vocabulary had it already.
    return words - shipped.intersection(word.lower() for word, is_stop in marks if not is_stop)


def _languages_in(tokens: Sequences) -> tuple[set[str], set[str]]:
    """Return the languages that the texts' stop words show them to be in, and their joint list."""
    listing = defaultdict(set)
    for language in language_folders():
        for word in stop_list(language):
            listing[word].add(language)
    words = [as_word(fields(token)[0]) for token in tokens.strings]
    texts, texts_with = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for row in range(0, len(tokens), len(tokens) // _SAMPLED_TEXTS + 1):
        entries = tokens.entries[tokens.bounds[row] : tokens.bounds[row + 1]].tolist()
        listed = {words[i] for i in entries if words[i]} & listing.keys()
        hits = Counter(language for word in listed for language in listing[word])
        (language, most), (_, second), *_ = *hits.most_common(2), ("", 0), ("", 0)
        if most >= _LEAST_HITS and most > second:
            texts[language] += 1
            for word in listed:
                texts_with[word][language] += 1
    present = {x for x, n in texts.items() if n >= max(_LEAST_TEXTS, _LEAST_SHARE * texts.total())}
    # German "war" is a stop word, unless most of the texts that have it are English.
    return present, {
        word
        for word, languages in listing.items()
        if languages & present
        and 2 * sum(texts_with[word][x] for x in languages) >= texts_with[word].total()
    }


@cache
def stop_list(language: str) -> frozenset[str]:
    """Return spaCy's own list, whatever has been done to the one in memory.

    Importing the language instead would also compile its tokenizer's rules, for seconds.
    """
    folder = language_folders().get(language)
    if folder is None or not (folder / "stop_words.py").is_file():
        return frozenset()
    return frozenset(runpy.run_path(str(folder / "stop_words.py"))["STOP_WORDS"])
