"""Decides which word, if any, a token stands for."""

from __future__ import annotations

import re
import struct
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from spacy.strings import StringStore
    from spacy.tokens import Doc

# What stands in for a token that is no word. A phrase can reach over GLUE, but not over a GAP.
GAP = " "
GLUE = ""

_HYPHENS = {"-", "\u2010", "\u2011"}
_INSIDE_WORDS = _HYPHENS | set("'_&·\u05f3\u05f4\u200c\u200d")
_INITIALS = re.compile(r"(?:[A-Z]\.){2,}")
_EDGES = re.compile(r"^[\W_]+|[!-/:-@\[-`{-~\ufe0f\u200e\u200f]+$")
_LIGATURES_AND_WIDE_FORMS = [*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F)]
_PLAIN_FORMS = {c: unicodedata.normalize("NFKC", chr(c)) for c in _LIGATURES_AND_WIDE_FORMS} | {
    ord("’"): "'",
    ord("İ"): "i",  # lower() would leave its dot as a mark of its own
}
_ATTRIBUTES: list[int | str] = ["ORTH", "NORM", "LEMMA", "POS"]
_PACKED = struct.Struct(f"{len(_ATTRIBUTES)}Q")
_ROW = np.dtype((np.void, _PACKED.size))


def folded(spelling: str) -> str:
    """Return the one form that a word's spellings share."""
    if not spelling.isascii():
        spelling = unicodedata.normalize("NFC", spelling).translate(_PLAIN_FORMS)
    return "_".join(spelling.lower().split())


@dataclass(frozen=True)
class WordRules:
    """What is kept of a text. A token with no lemma or part of speech is judged without it."""

    stop_words: frozenset[str]
    parts_of_speech: frozenset[str] | None
    lemmas: bool

    def word(self, spelling: str, norm: str, lemma: str, part_of_speech: str) -> str:
        """Return a token's word, `GAP` or `GLUE`."""
        if spelling in _HYPHENS or (spelling.isspace() and spelling.count("\n") < 2):
            return GLUE
        if part_of_speech and self.parts_of_speech and part_of_speech not in self.parts_of_speech:
            return GAP
        word = _as_word(spelling)
        # The norm spells out the parts of contractions, such as the "wo" of "won't".
        if (
            not word
            or word in self.stop_words
            or (norm != word and folded(norm) in self.stop_words)
        ):
            return GAP
        if self.lemmas and lemma:
            word = _as_word(lemma) or word
        return GAP if word in self.stop_words else word


class Lexicon(dict[bytes, str]):
    """Applies the rules once to each distinct token, since Token objects are slow to make."""

    def __init__(self, rules: WordRules, strings: StringStore) -> None:
        self._rules, self._strings = rules, strings

    def look_up(self, doc: Doc) -> list[str]:
        """Return a word, `GAP` or `GLUE` for each token."""
        return list(self._entries(doc))

    def condense(self, doc: Doc) -> list[str]:
        """Return `look_up` without its `GLUE`, and with one `GAP` for a run of them."""
        last = GLUE
        return [
            last := entry
            for entry in self._entries(doc)
            if entry and (entry is not GAP or last is not GAP)
        ]

    def _entries(self, doc: Doc) -> Iterator[str]:
        rows: list[Any] = doc.to_array(_ATTRIBUTES).reshape(-1).view(_ROW).tolist()
        return map(self.__getitem__, rows)

    def __missing__(self, row: bytes) -> str:
        keys: tuple[int, ...] = _PACKED.unpack(row)
        word = self[row] = self._rules.word(*[self._strings[key] if key else "" for key in keys])
        return word


def _as_word(spelling: str) -> str:
    """Return the folded word, or nothing for a number, an address, a symbol or a lone letter."""
    if spelling.isascii() and spelling.isalpha():
        return spelling.lower() if len(spelling) > 1 else ""
    word = folded(spelling)
    if not word.isalpha():
        if _INITIALS.fullmatch(spelling):
            return word
        if word.startswith("@"):
            return ""
        word = _EDGES.sub("", word)
        if not (word[:1].isalpha() and all(map(_belongs_in_word, word))):
            return ""
    is_ideograph_or_syllable = len(word) == 1 and unicodedata.east_asian_width(word) == "W"
    return word if len(word) > 1 or is_ideograph_or_syllable else ""


def _belongs_in_word(character: str) -> bool:
    # isalnum rejects combining marks, which are the vowels of the Indic scripts.
    return (
        character.isalnum()
        or character in _INSIDE_WORDS
        or unicodedata.category(character).startswith("M")
    )
