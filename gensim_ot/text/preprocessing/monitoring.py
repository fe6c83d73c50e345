"""Warns the user if preprocessing seems to lose their words."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gensim_ot.core.messages import warn
from gensim_ot.text.preprocessing.language_rules import LanguageRules
from gensim_ot.text.preprocessing.options import CONTENT_WORDS, PreprocessorOptions
from gensim_ot.text.preprocessing.pipelines import has_tagger
from gensim_ot.text.preprocessing.scripts import script_of
from gensim_ot.text.preprocessing.tokens import Token, fields

if TYPE_CHECKING:
    from spacy.language import Language

_MANY_TEXTS = 0.1  # the share of the texts above which a problem is worth a warning
_GLANCE = 200  # characters, by which a text's script is judged

_LANGUAGE_FOR = {"Chinese": "zh", "Kana": "ja", "Hangul": "ko", "Cyrillic": "ru", "Arabic": "ar"}


class ReadingMonitor:
    """Counts the texts that are in an unexpected script, and those that come out empty."""

    def __init__(self, language: LanguageRules) -> None:
        self._language = language.code
        self._expected_scripts = language.scripts
        self._texts_by_script = Counter[str]()
        self._had_content = deque[bool]()  # of the texts that went in, and have yet to come out
        self._num_rows = 0
        self._num_texts = 0  # the rows that are not blank
        self._num_emptied = 0
        self._first_emptied = 0

    def watch(self, texts: Iterable[str]) -> Iterator[str]:
        """Pass texts through, and take note of each."""
        for text in texts:
            self._had_content.append(bool(text) and not text.isspace())
            if self._expected_scripts:
                self._texts_by_script[self._main_script(text[:_GLANCE])] += 1
            yield text

    def record(self, lengths: Iterable[int]) -> None:
        """Take the numbers of words that came out of the next texts."""
        for length in lengths:
            if self._had_content.popleft():
                self._num_texts += 1
                if length == 0:
                    if self._num_emptied == 0:
                        self._first_emptied = self._num_rows
                    self._num_emptied += 1
            self._num_rows += 1

    def warn(self) -> None:
        """Warn if many texts were in another script, or came out empty."""
        self._warn_of_scripts()
        if self._num_emptied > _MANY_TEXTS * self._num_texts:
            warn(
                f"{self._num_emptied:,} of {self._num_texts:,} texts came out empty; the first is "
                f"text {self._first_emptied}. Preprocessor.explain(text) shows where the words "
                "went. To keep more, change stop_words, parts_of_speech or no_below, or learn new "
                "words with update."
            )

    def _warn_of_scripts(self) -> None:
        unexpected = Counter[str]()
        for script, texts in self._texts_by_script.items():
            if script and script not in self._expected_scripts:
                unexpected[script] = texts
        if unexpected.total() <= _MANY_TEXTS * self._num_texts:
            return
        script = unexpected.most_common(1)[0][0]
        example = f", as in nlp={_LANGUAGE_FOR[script]!r}" if script in _LANGUAGE_FOR else ""
        warn(
            f"{unexpected.total():,} of {self._num_texts:,} texts are in a script ({script}) that "
            f"does not suit the language {self._language!r}, so their words and stop words "
            f"may be missed. Give their language{example}, or nlp='xx' for a mixture."
        )

    def _main_script(self, text: str) -> str:
        """Return the script that a text is in, or "" if it has enough of an expected one."""
        if text.isascii() and "Latin" in self._expected_scripts:
            return "Latin"
        letters = Counter(filter(None, map(script_of, text)))
        # A few Latin names can have more letters than the sentence around them. So a quarter of
        # the letters is enough for an expected script, and Latin letters count half.
        expected_letters = sum(letters[script] for script in self._expected_scripts - {"Latin"})
        if 4 * expected_letters >= letters.total():
            return ""
        letters["Latin"] //= 2
        if letters["Kana"]:  # Japanese, however many Chinese characters it has
            return "Kana"
        return letters.most_common(1)[0][0]


def warn_of_unused_tags(
    nlp: Language, options: PreprocessorOptions, tokens: Sequence[Token]
) -> None:
    """Warn if the user chose parts of speech, and no tagger or tokenizer gave a token one."""
    if options.parts_of_speech in (None, sorted(CONTENT_WORDS)) or has_tagger(nlp):
        return
    if not any(tag for _, _, _, tag in map(fields, tokens)):
        warn(
            "parts_of_speech had no effect, since this pipeline tags no words. Use a trained "
            "one, such as en_core_web_sm, or leave parts_of_speech out."
        )
