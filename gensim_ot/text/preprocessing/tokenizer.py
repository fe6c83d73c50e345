"""Cuts a text into chunks at white space, and each distinct chunk into tokens.

Nearly every chunk has been seen before, so this is far quicker than making spaCy's documents. Where
components need a document, it is made of these same tokens, so there is only one way to tokenise.
"""

from __future__ import annotations

import os
import re
import threading
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import regex

from gensim_ot.text.memo import memoized
from gensim_ot.text.preprocessing.language_rules import LanguageRules
from gensim_ot.text.preprocessing.tokens import (
    ALL_ATTRIBUTES,
    BREAK,
    Token,
    doc_of,
    make_token,
    normalize,
    spelling_of,
    tokens_of,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

HYPHENS = "-\u2010\u2011"
_APOSTROPHES = "'’‘ʼ´`"
_PUNCTUATION = ',;:!?()"*>'

# A word is runs of letters and digits, with links between them.
# Combining marks are the vowels of the Indic scripts, but two of them only dress up an emoji.
_RUN = r"[\p{L}\p{N}][[\p{L}\p{N}\p{M}\u200c\u200d\u05f3]--[\ufe0e\ufe0f\u20e3]]*+"
_LINK = rf"(?:[{HYPHENS}{_APOSTROPHES}&·\u05f4]|_++|(?<=\d)[.,](?=\d))"
_ENDS = r"(?![\p{L}\p{N}])"
_SYMBOL_NAME = r"[A-Za-z](?:\+\+|#)(?!\p{Latin})"  # C++ and F#
_INITIALS = rf"\p{{Lu}}(?:\p{{Ll}}\.\p{{Lu}}\.|(?:\.\p{{Lu}}){{1,9}}{_ENDS}\.?)"  # Ph.D. and U.S.
_WORD = rf"{_SYMBOL_NAME}|{_INITIALS}|{_RUN}(?:{_LINK}{_RUN})*"
_DOT_SUFFIX = r"\.(?i:js|net|io)(?![\p{Latin}\d])"  # Node.js and ASP.NET
_DOTTED_WORD = rf"(?:{_WORD})(?:(?<=\w){_DOT_SUFFIX})?|(?<![\w.])\.(?i:net){_ENDS}"

# What is no word is an address, or signs.
_DOMAIN = rf"(?:com|org|edu|gov|mil|(?:co|ac)(?=\.[a-z]{{2}}{_ENDS}))(?:\.[a-z]{{2}})?{_ENDS}"
_ADDRESS = (
    r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+|(?<!\w)@\w+"
    rf"|(?<![\w.-])(?:[a-z0-9-]++\.){{1,9}}(?:{_DOMAIN}(?:/\S*)?|(?!js)(?:net|[a-z]{{2}})/\S+)"
    rf"|\.{_DOMAIN}"  # Amazon.com is a name, and its ending is not a word
)
_SIGNS = rf"\.+|[^\w@.{_PUNCTUATION}]{{1,16}}|."

# The commonest chunk that is not all letters: one word, with punctuation around it.
_PUNCTUATED_WORD = re.compile(r"""([("*>]*)([A-Za-z]{2,})([,;:!?)"*]*\.?[,)"]?)""")
# Tokenizers take the last characters of C++ and 5G for punctuation or for a unit.
_NAME = regex.compile(
    rf"(?<![\p{{Latin}}\d.])({_SYMBOL_NAME}|[A-Za-z]*+\d++(?:\.\d++)?[A-Za-z](?![\p{{Latin}}\d]))"
)
_NAME_OR_DOTTED = regex.compile(
    rf"(?|{_NAME.pattern}|(?<![A-Za-z\d.@])([A-Za-z\d]++{_DOT_SUFFIX}))"
)
# Languages differ in how they split at these, and in the units that they know.
_LANGUAGE_SPECIFIC = re.compile(rf"[{HYPHENS}{_APOSTROPHES}]|^[\d.,]+[^\W\d]{{2,}}$")
_LONGEST_WORD = 64  # characters that spaCy's patterns get, since they take quadratic time
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n")

_NUMBER = regex.compile(r"[\P{L}]*+|[\d.,-]++'?(?:st|nd|rd|th|s)")
_ONLY_INITIALS = regex.compile(_INITIALS)
_LETTER = re.compile(r"[^\W\d_]")

# Some segmenters, such as the Japanese one, fail if two threads use them at once.
_segmenter_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_segmenter_lock.acquire,
        after_in_parent=_segmenter_lock.release,
        after_in_child=lambda: _segmenter_lock._at_fork_reinit(),  # type: ignore[attr-defined]
    )


class Tokenizer:
    """Tokenises by a pipeline's special cases and patterns, or else by its segmenter.

    With `dotted_names`, a name such as Node.js is one word.
    """

    def __init__(self, language: LanguageRules, dotted_names: bool) -> None:
        self._language = language
        self._special_cases = language.special_cases
        self._has_segmenter = language.segmenter is not None

        spaced_cases = _spaced_cases_pattern(language.spaced_cases)
        self._cut_at_spaces: Callable[[str], list[str]] = str.split
        if spaced_cases:
            self._cut_at_spaces = re.compile(rf"(?:{spaced_cases}\S)+").findall
        self._find_parts = _parts_finder(spaced_cases + (_DOTTED_WORD if dotted_names else _WORD))
        self._protected_names = _NAME_OR_DOTTED if dotted_names else _NAME
        self._word_tokens = memoized(self._split_word)

    def chunks(self, text: str) -> list[str]:
        """Cut a text at white space, with a `BREAK` between paragraphs; or else segment it."""
        if self._has_segmenter:
            return self._segments(text)
        return self._cut_at_spaces(_PARAGRAPH_END.sub(f" {BREAK} ", text))

    def split(self, chunk: str) -> tuple[Token, ...]:
        """Cut a chunk into words, addresses and signs, and its words by the language's rules."""
        if chunk.isalnum():
            return self._word_tokens(chunk)
        is_special = chunk in self._special_cases
        punctuated = _PUNCTUATED_WORD.fullmatch(chunk)
        if punctuated and not is_special:
            before, word, after = punctuated.groups()
            return (*before, *self._word_tokens(word), *after)

        spelling = spelling_of(chunk)
        parts = self._find_parts(spelling)
        if not parts:
            return (chunk,)
        if self._has_segmenter and (len(parts) == 1 or " " in spelling):
            return (chunk,)  # with the segmenter's tags
        if is_special and sum(bool(word) for _, word, _ in parts) < 2:
            return self._word_tokens(chunk)  # an abbreviation, which a tagger knows as it is

        tokens: list[Token] = []
        for address, word, signs in parts:
            if word:
                tokens += self._word_tokens(word)
            else:
                tokens.append(address or signs)
        return tuple(tokens)

    def make_doc(self, vocab: Vocab, text: str) -> Doc:
        """Return a text's tokens, and the white space between them, as a spaCy document."""
        from spacy.util import get_words_and_spaces

        all_tokens = (token for chunk in self.chunks(text) for token in self.split(chunk))
        tokens = [token for token in all_tokens if spelling_of(token).strip()]
        try:
            words, spaces = get_words_and_spaces(list(map(spelling_of, tokens)), text)
        except ValueError:  # the segmenter has respelled something
            return doc_of(vocab, tokens, spaces=[True] * len(tokens))
        remaining = iter(tokens)
        with_white_space = [word if word.isspace() else next(remaining) for word in words]
        return doc_of(vocab, with_white_space, spaces)

    def _segments(self, text: str) -> list[Token]:
        """Run the pipeline's segmenter on all of a text but the names that it would cut up."""
        segments = []
        with _segmenter_lock:
            for position, part in enumerate(self._protected_names.split(text)):
                is_name = position % 2 == 1
                if is_name:
                    segments.append(part)
                elif part:
                    segments += tokens_of(self._language.segmenter(part), ALL_ATTRIBUTES)
        return segments

    def _split_word(self, word: str) -> tuple[Token, ...]:
        """Cut a word by a special case, such as "don't", or else by the language's patterns."""
        listed_form = _as_listed(word)
        special_case = self._special_cases.get(word) or self._special_cases.get(listed_form)
        if special_case:
            return self._split_special_case(word, self._language.pieces_of(special_case))

        if self._language.has_custom_patterns or _LANGUAGE_SPECIFIC.search(word):
            cuts = self._first_cuts(listed_form if "'" in listed_form else word)
            edges = sorted(cuts | {0, len(word)})
            if len(edges) > 2:
                pieces = (word[start:stop] for start, stop in pairwise(edges))
                return tuple(token for piece in pieces for token in self._word_tokens(piece))
        return (self._token(word),)

    def _split_special_case(self, word: str, pieces: Sequence[Sequence[str]]) -> tuple[Token, ...]:
        """Cut a word into the pieces of a special case, and keep its own spelling of them."""
        tokens = []
        start = 0
        for listed_spelling, norm in pieces:
            stop = start + len(listed_spelling)
            tokens.append(self._token(word[start:stop], norm))
            start = stop
        return tuple(tokens)

    def _first_cuts(self, word: str) -> set[int]:
        """Return where spaCy's patterns cut first: at a prefix, a suffix, or else every infix."""

        def found(pattern: str) -> Any:
            find = self._language.patterns.get(pattern)
            return find(word) if find else None

        if len(word) > _LONGEST_WORD or found("token_match"):
            return set()
        prefix = found("prefix_search")
        if prefix and prefix[0]:
            return {len(prefix[0])}
        suffix = found("suffix_search")
        if suffix and suffix[0] and all(name.end() < len(word) for name in _NAME.finditer(word)):
            return {len(word) - len(suffix[0])}
        return {edge for infix in found("infix_finditer") or () for edge in infix.span()}

    def _token(self, spelling: str, norm: str = "") -> Token:
        """Return a token with the given norm, or else with any that the language lists."""
        if not norm and self._language.norms:
            norm = self._language.norms.get(spelling, "")
        return make_token(spelling, norm) if norm else spelling


def as_word(spelling: str, language: str = "") -> str:
    """Return a token's normalised word, or "" for a number, an address, a sign or a letter."""
    if spelling.isalnum():
        word = normalize(spelling, language)
    elif _LETTER.search(spelling):
        word = "_".join(normalize(part, language) for part in _words_in(spelling))
    else:
        return ""

    if not word[:1].isalpha() and _NUMBER.fullmatch(word):
        return ""
    if len(word) == 1 and unicodedata.east_asian_width(word) != "W":
        return ""  # though one Chinese character is a word
    return word


def _words_in(spelling: str) -> list[str]:
    """Return the words of a token. A component may have merged several into it."""
    words = []
    for _, word, _ in _parts_finder(_DOTTED_WORD)(spelling):
        if _ONLY_INITIALS.fullmatch(word):
            words.append(word.rstrip(".") + ".")  # U.S and U.S. are one word
        elif word:
            words.append(word)
    return words


def _as_listed(word: str) -> str:
    """Return the form under which spaCy would list a word: it has don't, but not DON’T."""
    is_plain = word.isalnum()
    is_shouted = len(word) > 3 and word.isupper()  # a short word in capitals, as ID, is a name
    if is_plain and not is_shouted:
        return word
    lower = normalize(word)
    if len(lower) == len(word) and (is_plain or "'" in lower):
        return lower
    return word


def _spaced_cases_pattern(cases: Sequence[str]) -> str:
    """Return a pattern for some special cases.

    It ends in ``|`` unless it is empty, so that it can be put in front of another pattern.
    """
    ordered = sorted(cases, reverse=True)  # a case comes before any that is its beginning
    return "".join(rf"{re.escape(case)}(?!\w)|" for case in ordered)


@lru_cache
def _parts_finder(word_pattern: str) -> Callable[[str], list[tuple[str, str, str]]]:
    """Return a function that cuts a chunk into parts.

    A part is an address, a word and signs, of which two are empty.
    """
    with_addresses = regex.compile(rf"(?sV1)({_ADDRESS})|({word_pattern})|({_SIGNS})")
    without_addresses = regex.compile(rf"(?sV1)((?!))|({word_pattern})|({_SIGNS})")  # quicker

    def find_parts(chunk: str) -> list[tuple[str, str, str]]:
        may_have_address = "@" in chunk or "." in chunk[:-1]
        pattern = with_addresses if may_have_address else without_addresses
        return pattern.findall(chunk, concurrent=False)

    return find_parts
