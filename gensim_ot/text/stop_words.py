"""Chooses the stop words that suit a corpus."""

from __future__ import annotations

import runpy
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gensim_ot.text.options import Options
from gensim_ot.text.sequences import Sequences
from gensim_ot.text.spelling import as_word, folded
from gensim_ot.text.tokens import fields
from gensim_ot.text.words import MULTI_LANGUAGE

if TYPE_CHECKING:
    from spacy.language import Language


# Filler in an article, but often what a query is about: "top up", "call back", "last name".
_TELLING = {
    "en": "amount back bottom call down due empty first full give keep last made make move name "
    "next off out part put say show side take top up used using"
}
_VOTING_TEXTS, _LEAST_HITS, _LEAST_VOTES, _LEAST_SHARE = 5000, 3, 3, 0.02


def choose_stop_words(nlp: Language, options: Options, tokens: Sequences) -> frozenset[str]:
    """Return the user's list, or else the language's with the vocabulary's marks, folded."""
    words = _usual(nlp, tokens) if options.stop_words is None else options.stop_words
    return frozenset(folded(word, nlp.lang or "") for word in (*words, *options.extra_stop_words))


def _usual(nlp: Language, tokens: Sequences) -> set[str]:
    words, shipped = set(nlp.Defaults.stop_words), _shipped(nlp.lang or "")
    if nlp.lang in MULTI_LANGUAGE:
        words |= _of_languages_in(tokens)
    elif tokens.are_short():
        words -= set(_TELLING.get(nlp.lang or "", "").split())
    marks = [(entry.text, entry.is_stop) for entry in nlp.vocab]
    words.update(word for word, is_stop in marks if is_stop and word.lower() not in shipped)
    # A word that the user added to the list has no mark either, if the vocabulary had it already.
    return words - shipped.intersection(word.lower() for word, is_stop in marks if not is_stop)


def _of_languages_in(tokens: Sequences) -> set[str]:
    """Join the lists of the languages that the texts are in, as their stop words show them."""
    listing = defaultdict(set)
    for language in sorted(path.parent.name for path in _folder().glob("*/stop_words.py")):
        for word in _shipped(language):
            listing[word].add(language)
    words = [as_word(fields(token)[0]) for token in tokens.strings]
    votes, holders = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for row in range(0, len(tokens), len(tokens) // _VOTING_TEXTS + 1):
        entries = tokens.entries[tokens.bounds[row] : tokens.bounds[row + 1]].tolist()
        listed = {words[i] for i in entries if words[i]} & listing.keys()
        hits = Counter(language for word in listed for language in listing[word])
        (language, most), (_, second), *_ = *hits.most_common(2), ("", 0), ("", 0)
        if most >= _LEAST_HITS and most > second:
            votes[language] += 1
            for word in listed:
                holders[word][language] += 1
    present = {x for x, n in votes.items() if n >= max(_LEAST_VOTES, _LEAST_SHARE * votes.total())}
    # German "war" is a stop word, unless most of the texts that have it are English.
    return {
        word
        for word, languages in listing.items()
        if languages & present
        and 2 * sum(holders[word][x] for x in languages) >= holders[word].total()
    }


@cache
def _shipped(language: str) -> frozenset[str]:
    """Return spaCy's own list, whatever has been done to the one in memory.

    Importing the language instead would also compile its tokenizer's rules, for seconds.
    """
    path = _folder() / language / "stop_words.py"
    return frozenset(runpy.run_path(str(path))["STOP_WORDS"] if path.is_file() else ())


def _folder() -> Path:
    import spacy.lang

    return Path(spacy.lang.__path__[0])
