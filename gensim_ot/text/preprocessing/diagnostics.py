"""Tells the user what became of the words: in warnings, and token by token."""

from __future__ import annotations

import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Ints
from gensim_ot.core.messages import warn
from gensim_ot.text.preprocessing.cleaning import clean, origins
from gensim_ot.text.preprocessing.options import CONTENT_WORDS, Options
from gensim_ot.text.preprocessing.pipelines import has_tagger
from gensim_ot.text.preprocessing.sequences import Bag
from gensim_ot.text.preprocessing.tokenizer import Token, fields

if TYPE_CHECKING:
    from spacy.language import Language

    from gensim_ot.text.preprocessing.vocabulary import Vocabulary

Span = tuple[int, int]

_MANY = 0.1  # of the texts
_GLANCE = 200  # characters
_SCRIPTS = {"CJK": "Chinese", "Hiragana": "Kana", "Katakana": "Kana"}
_ALSO_USED = {"ja": {"Chinese", "Kana"}, "ko": {"Chinese"}}
_EXAMPLES = {"Chinese": "zh", "Kana": "ja", "Hangul": "ko", "Cyrillic": "ru", "Arabic": "ar"}


class Monitor:
    """Counts what goes in and what comes out."""

    def __init__(self, nlp: Language) -> None:
        self._language = nlp.lang
        self._expected = _scripts_of(nlp.Defaults, nlp.lang)
        self._scripts, self._has_content = Counter[str](), deque[bool]()
        self._rows = self._texts = self._emptied = self._first_emptied = 0

    def reading(self, texts: Iterable[str]) -> Iterator[str]:
        """Pass texts through."""
        for text in texts:
            self._has_content.append(bool(text) and not text.isspace())
            if self._expected:
                self._scripts[self._main_script(text[:_GLANCE])] += 1
            yield text

    def count(self, corpus: list[Bag] | Ints) -> None:
        """Take the bags of the next texts that were passed through, or their numbers of words."""
        for row, bag in enumerate(corpus, self._rows):
            if self._has_content.popleft():
                self._texts += 1
                if not bag:
                    self._first_emptied = self._first_emptied if self._emptied else row
                    self._emptied += 1
        self._rows += len(corpus)

    def warn(self) -> None:
        """Speak up if many texts were in another script, or came out empty."""
        foreign = Counter({s: n for s, n in self._scripts.items() if s and s not in self._expected})
        if foreign.total() > _MANY * self._texts:
            script = foreign.most_common(1)[0][0]
            example = f", as in nlp={_EXAMPLES.get(script)!r}" * (script in _EXAMPLES)
            warn(
                f"{foreign.total():,} of {self._texts:,} texts are in a script ({script}) that "
                f"does not suit the language {self._language!r}, so their words and stop words "
                f"may be missed. Give their language{example}, or nlp='xx' for a "
                "mixture."
            )
        if self._emptied > _MANY * self._texts:
            cure = (
                f"; the first is text {self._first_emptied}. Preprocessor.explain(text) shows "
                "where the words went. To keep more, change stop_words, parts_of_speech or "
                "no_below, or learn new words with update."
            )
            warn(f"{self._emptied:,} of {self._texts:,} texts came out empty{cure}")

    def _main_script(self, text: str) -> str:
        if text.isascii() and "Latin" in self._expected:
            return "Latin"
        # A few Latin names can have more letters than the sentence around them.
        scripts = Counter(filter(None, map(_script, text)))
        if 4 * sum(scripts[s] for s in self._expected - {"Latin"}) >= scripts.total():
            return ""
        scripts["Latin"] //= 2
        return "Kana" if scripts["Kana"] else scripts.most_common(1)[0][0]


def warn_of_unused_tags(nlp: Language, options: Options, tokens: Sequence[Token]) -> None:
    """Warn if the user chose parts of speech, and no tagger or tokenizer gave a token one."""
    was_chosen = options.parts_of_speech not in (None, sorted(CONTENT_WORDS))
    if was_chosen and not has_tagger(nlp) and not any(fields(token)[-1] for token in tokens):
        warn(
            "parts_of_speech had no effect, since this pipeline tags no words. Use a trained "
            "one, such as en_core_web_sm, or leave parts_of_speech out."
        )


class Step(NamedTuple):
    """A token's word or phrase, or else why it has none. Only a phrase's first token `counts`."""

    span: Span
    word: str
    reason: str
    counts: bool = True


def trace(vocabulary: Vocabulary, texts: Sequence[str]) -> Iterator[list[Step]]:
    """Yield each text's steps, from a token's characters to its word."""
    lexicon, phrases = vocabulary.lexicon, vocabulary.phrases
    tokens = lexicon.reader.read_batch(texts)
    words = lexicon.words(tokens)
    verdicts = list(map(lexicon.rules.judge, lexicon.tagged(tokens.strings)))
    found = [  # a negator with nothing to negate is a stop word
        (verdicts[token][0], "", True)
        if word > 0
        else ("", verdicts[token][1] or "stop word", True)
        for token, word in zip(tokens.entries.tolist(), words.entries.tolist(), strict=True)
    ]
    (places,) = np.nonzero(words.entries >= 0)
    for start, stop, phrase in zip(*phrases.matches(words.only(words.entries >= 0)), strict=True):
        for i in places[start:stop]:
            found[i] = phrases.names[phrase], "", i == places[start]
    for text, own, start in zip(texts, tokens.tolist(), tokens.bounds.tolist(), strict=False):
        spans = _locate(text, own, lexicon.reader.settings.cleaning)
        yield [Step(span, *found[i]) for i, span in enumerate(spans, start)]


def explain(vocabulary: Vocabulary, text: str) -> Table:
    """Return a row for each token of a text, and for each stretch that was cleaned away."""
    (steps,) = trace(vocabulary, [text])
    _, blanked = origins(text, vocabulary.lexicon.reader.settings.cleaning)
    steps += (Step(span, "", "markup, URL or line") for span in blanked)
    return Table(
        {"start": span[0], "token": token, "word": word, "outcome": why or vocabulary.outcome(word)}
        for span, word, why, _ in sorted(steps)
        if (token := text[slice(*span)]).strip()
    )


def _locate(text: str, tokens: Sequence[Token], cleaning: Sequence[str]) -> Iterator[Span]:
    """Yield the characters of a raw text that each of its tokens came from."""
    cleaned, (places, _), stop = clean(text, cleaning), origins(text, cleaning), 0
    for spelling, norm, *_ in map(fields, tokens):
        if not spelling:  # between two pairs that overlap
            stop -= len(norm)
        # Not by position, since some segmenters drop or add spaces.
        found = cleaned.find(spelling, stop) if spelling.strip() else -1
        start, stop = (found, found + len(spelling)) if found >= 0 else (stop, stop)
        yield places[start], places[stop]


@cache
def _script(character: str) -> str:
    if not character.isalpha():
        return ""
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").partition(" ")[0]
    name = name if name == "CJK" else name.title()
    return _SCRIPTS.get(name, name)


@cache
def _scripts_of(defaults: Any, language: str) -> frozenset[str]:
    """Return the scripts of a language's stop words; none if it has no list."""
    scripts = Counter(filter(None, (_script(word[0]) for word in defaults.stop_words if word)))
    usual = {script for script, n in scripts.items() if n > _MANY * scripts.total()}
    return frozenset(usual | _ALSO_USED.get(language, set()))
