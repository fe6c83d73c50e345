"""Chooses the stop words of a corpus, and those among them that negate the next word."""

from __future__ import annotations

import runpy
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

import regex

from gensim_ot.text.preprocessing.language_codes import language_folders
from gensim_ot.text.preprocessing.sequences import Sequences
from gensim_ot.text.preprocessing.tokenizer import as_word
from gensim_ot.text.preprocessing.tokens import spelling_of

if TYPE_CHECKING:
    from spacy.language import Language

# Filler in an article, but often what a query is about: "top up", "call back", "last name".
_KEPT_IN_SHORT_TEXTS = {
    "en": "amount back bottom call down due empty first full give keep last made make move name "
    "next off out part put say show side take top up used using"
}
# The stop words that negate the next word.
_NEGATORS = {
    "ar": "لا ليس غير لم",
    "da": "ikke",
    "de": "nicht nie kein keine keinen",
    "en": "not no never",
    "es": "no nunca",
    "fr": "pas",
    "id": "tidak",
    "it": "non",
    "nb": "ikke",
    "nl": "niet geen nooit",
    "pl": "nie",
    "pt": "não nunca",
    "ru": "не нет",
    "sv": "inte",
    "uk": "не",
}
# The stop words that may stand between a negator and its word, as in "not so good".
_MODIFIERS = {
    "de": "sehr so ganz wirklich mehr",
    "en": "a an the very so too that really quite even at all be been",
    "es": "es está fue muy tan me lo se",
    "fr": "de d' du tout très si",
    "it": "è molto così mi si",
    "nl": "zo",
    "pt": "é foi está muito tão",
    "ru": "очень так совсем",
}
# Without a segmenter, hiragana is left as endings and particles, and 的 as half of a pair.
_PARTICLE = regex.compile(r"\p{Hiragana}+|的\p{Han}|[^\P{Han}目]的")

# How the languages of a mixed corpus are found.
_SAMPLED_TEXTS = 5000  # at most
_FEWEST_HITS = 3  # distinct stop words, for a text to count as a language's
_FEWEST_TEXTS = 3  # for a language to count as present
_LEAST_SHARE = 0.02  # of the texts whose language is known, for the same


@cache
def stop_list(language: str) -> frozenset[str]:
    """Return the stop words that spaCy ships, whatever has been done to its list in memory.

    Importing the language instead would also compile its tokenizer's rules, for seconds.
    """
    folder = language_folders().get(language)
    if folder is None or not (folder / "stop_words.py").is_file():
        return frozenset()
    return frozenset(runpy.run_path(str(folder / "stop_words.py"))["STOP_WORDS"])


def with_users_marks(nlp: Language, stop_words: set[str]) -> set[str]:
    """Add and remove the stop words that the user has set as ``nlp.vocab[word].is_stop``."""
    shipped = stop_list(nlp.lang or "")
    added = set()
    removed = set()
    for entry in nlp.vocab:
        is_shipped = entry.text.lower() in shipped
        if entry.is_stop and not is_shipped:
            added.add(entry.text)
        # Only a shipped word can have been unmarked. One that the user added to the list has no
        # mark either, if the vocabulary had it already.
        elif is_shipped and not entry.is_stop:
            removed.add(entry.text.lower())
    return (stop_words | added) - removed


def kept_in_short_texts(language: str) -> set[str]:
    """Return the stop words that count as words if the texts are short."""
    return set(_KEPT_IN_SHORT_TEXTS.get(language, "").split())


def negators_of(languages: set[str]) -> set[str]:
    """Return the negators of some languages, less any that is a plain stop word in one of them.

    English "no" negates, but Portuguese "no" means "in the".
    """
    negators: set[str] = set()
    plain_stop_words: set[str] = set()
    for language in languages:
        listed = _NEGATORS.get(language, "").split()
        negators.update(listed)
        plain_stop_words |= stop_list(language).difference(listed)
    return negators - plain_stop_words


def modifiers_of(languages: set[str]) -> set[str]:
    """Return the words that a negator reaches over, in any of some languages."""
    return {word for language in languages for word in _MODIFIERS.get(language, "").split()}


def is_particle(word: str) -> bool:
    """Tell whether a word of unsegmented Chinese or Japanese is only grammar."""
    return bool(_PARTICLE.fullmatch(word))


def detect_languages(tokens: Sequences) -> tuple[set[str], set[str]]:
    """Return the languages that the texts' stop words show them to be in, and their stop words."""
    languages_by_word = defaultdict(set)
    for language in language_folders():
        for word in stop_list(language):
            languages_by_word[word].add(language)

    texts_by_language = Counter[str]()
    texts_by_word: defaultdict[str, Counter[str]] = defaultdict(Counter)  # and then by language
    for words in _sampled_texts(tokens):
        listed_words = words & languages_by_word.keys()
        likeliest = _likeliest_language(listed_words, languages_by_word)
        if likeliest:
            texts_by_language[likeliest] += 1
            for word in listed_words:
                texts_by_word[word][likeliest] += 1

    fewest = max(_FEWEST_TEXTS, _LEAST_SHARE * texts_by_language.total())
    present = {language for language, texts in texts_by_language.items() if texts >= fewest}

    # German "war" is a stop word, unless most of the texts that have it are English.
    stop_words = set()
    for word, languages in languages_by_word.items():
        if languages & present:
            texts = texts_by_word[word]
            texts_as_stop_word = sum(texts[language] for language in languages)
            if 2 * texts_as_stop_word >= texts.total():
                stop_words.add(word)
    return present, stop_words


def _sampled_texts(tokens: Sequences) -> Iterator[set[str]]:
    """Yield the distinct words of some evenly spaced texts."""
    words = [as_word(spelling_of(token)) for token in tokens.strings]
    step = len(tokens) // _SAMPLED_TEXTS + 1
    for row in range(0, len(tokens), step):
        entries = tokens.entries[tokens.bounds[row] : tokens.bounds[row + 1]]
        yield {words[entry] for entry in entries.tolist() if words[entry]}


def _likeliest_language(words: set[str], languages_by_word: Mapping[str, set[str]]) -> str | None:
    """Return the language that lists most of a text's stop words, if it leads clearly."""
    hits = Counter(language for word in words for language in languages_by_word[word])
    if not hits:
        return None
    (leader, leading_hits), *runner_up = hits.most_common(2)
    is_tied = any(other_hits == leading_hits for _, other_hits in runner_up)
    if is_tied or leading_hits < _FEWEST_HITS:
        return None
    return leader
