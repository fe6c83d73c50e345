"""The one way to tokenise: a text is cut into chunks, and each distinct chunk into tokens.

Nearly every chunk was seen before, so this is far quicker than making spaCy's documents. Where
components need a document, it is made of these same tokens.
"""

from __future__ import annotations

import os
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import regex

from gensim_ot.text.memo import memoized

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

# A token's spelling, and then any of its other attributes. A string is hashed only once and never
# visited by the garbage collector, so it is far quicker than a tuple.
Token = str
_ATTRIBUTES: list[int | str] = ["ORTH", "NORM", "LEMMA", "POS", "TAG", "MORPH"]
_SEPARATOR = "\0"  # which no cleaned text has
BREAK = _SEPARATOR  # ends a paragraph or a text, and has no spelling

HYPHENS, _APOSTROPHES = "-\u2010\u2011", "'’‘ʼ´`"
# Combining marks are the vowels of the Indic scripts, but two of them only dress up an emoji.
_RUN = r"[\p{L}\p{N}][[\p{L}\p{N}\p{M}\u200c\u200d\u05f3]--[\ufe0e\ufe0f\u20e3]]*+"
_LINK = rf"(?:[{HYPHENS}{_APOSTROPHES}&·\u05f4]|_++|(?<=\d)[.,](?=\d))"
_ENDS = r"(?![\p{L}\p{N}])"
_SYMBOL_NAME = r"[A-Za-z](?:\+\+|#)(?!\p{Latin})"  # C++ and F#
_INITIALS = rf"\p{{Lu}}(?:\p{{Ll}}\.\p{{Lu}}\.|(?:\.\p{{Lu}}){{1,9}}{_ENDS}\.?)"  # Ph.D. and U.S.
_DOMAIN = rf"(?:com|org|edu|gov|mil|(?:co|ac)(?=\.[a-z]{{2}}{_ENDS}))(?:\.[a-z]{{2}})?{_ENDS}"
_ADDRESS = (
    r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+|(?<!\w)@\w+"
    rf"|(?<![\w.-])(?:[a-z0-9-]++\.){{1,9}}(?:{_DOMAIN}(?:/\S*)?|(?!js)(?:net|[a-z]{{2}})/\S+)"
    rf"|\.{_DOMAIN}"  # Amazon.com is a name, and its ending is not a word
)
_WORD = rf"{_SYMBOL_NAME}|{_INITIALS}|{_RUN}(?:{_LINK}{_RUN})*"
_DOT_SUFFIX = r"\.(?i:js|net|io)(?![\p{Latin}\d])"  # Node.js and ASP.NET
_DOTTED_WORD = rf"(?:{_WORD})(?:(?<=\w){_DOT_SUFFIX})?|(?<![\w.])\.(?i:net){_ENDS}"
_PUNCTUATION = ',;:!?()"*>'
_SIGNS = rf"\.+|[^\w@.{_PUNCTUATION}]{{1,16}}|."
# The commonest chunk that is not all letters.
_PUNCTUATED = re.compile(r"""([("*>]*)([A-Za-z]{2,})([,;:!?)"*]*\.?[,)"]?)""").fullmatch
# Tokenizers take the last characters of C++ and 5G for punctuation or for a unit.
_NAME = regex.compile(
    rf"(?<![\p{{Latin}}\d.])({_SYMBOL_NAME}|[A-Za-z]*+\d++(?:\.\d++)?[A-Za-z](?![\p{{Latin}}\d]))"
)
_NAME_OR_DOTTED = regex.compile(
    rf"(?|{_NAME.pattern}|(?<![A-Za-z\d.@])([A-Za-z\d]++{_DOT_SUFFIX}))"
)
# Languages differ in how they split at these, and in the units that they know.
_NEEDS_PATTERNS = re.compile(rf"[{HYPHENS}{_APOSTROPHES}]|^[\d.,]+[^\W\d]{{2,}}$").search
_LONGEST_WORD = 64  # spaCy's patterns take quadratic time
_PARAGRAPH = re.compile(r"\n[^\S\n]*\n")

_IS_NUMBER = regex.compile(r"[\P{L}]*+|[\d.,-]++'?(?:st|nd|rd|th|s)").fullmatch
_IS_INITIALS, _HAS_LETTER = regex.compile(_INITIALS).fullmatch, re.compile(r"[^\W\d_]").search
_LIGATURES_AND_WIDE_FORMS = [*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F)]
_PLAIN_FORMS = {c: unicodedata.normalize("NFKC", chr(c)) for c in _LIGATURES_AND_WIDE_FORMS} | {
    **dict.fromkeys(map(ord, "’‘´`"), "'"),
    ord("İ"): "i",  # lower() would leave its dot as a mark of its own
}

_PAIRED, _KANA = r"\p{Han}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}", r"\p{Hiragana}\p{Katakana}ー"
_UNSPACED, _CHARACTER = regex.compile(rf"[{_PAIRED}{_KANA}]+"), regex.compile(r"\X")
_SCRIPT_RUN = regex.compile(
    rf"(?P<paired>[{_PAIRED}]+)|[\p{{Katakana}}ー]+|\p{{Hiragana}}+|[^{_PAIRED}{_KANA}]+"
)
_SPACE_BETWEEN = regex.compile(rf"[{_PAIRED}{_KANA}] (?=[{_PAIRED}{_KANA}])")
_LONGEST_UNSPACED_WORD = 8

# Some segmenters, such as the Japanese one, fail if two threads use them at once.
_segmenting = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_segmenting.acquire,
        after_in_parent=_segmenting.release,
        after_in_child=lambda: _segmenting._at_fork_reinit(),  # type: ignore[attr-defined]
    )


class Tokenizer:
    """Tokenises by a pipeline's special cases and patterns, or by its segmenter."""

    def __init__(self, nlp: Language, dotted_names: bool) -> None:
        tokenizer: Any = nlp.tokenizer
        self._spacy = tokenizer
        self._vocab, self._norms = nlp.vocab, nlp.vocab.lookups.get_table("lexeme_norm", {})
        self._has_segmenter, self._has_rules = has_segmenter(nlp), _is_rule_based(nlp)
        self._special = (tokenizer.rules or {}) if self._has_rules else {}
        self._has_own_patterns = self._has_rules and not _has_usual_patterns(nlp)
        added = set(self._special).difference(nlp.Defaults.tokenizer_exceptions or ())
        spaced = sorted((case for case in added if len(case.split()) > 1), reverse=True)
        whole = "".join(rf"{re.escape(case)}(?!\w)|" for case in spaced)  # such as San Jose
        self._chunks = re.compile(rf"(?:{whole}\S)+").findall if whole else str.split
        self._parts = _parts_finder(whole + (_DOTTED_WORD if dotted_names else _WORD))
        self._names = _NAME_OR_DOTTED if dotted_names else _NAME  # kept from a segmenter
        self._word_tokens = memoized(self._split_word)

    def chunks(self, text: str) -> list[str]:
        """Cut a text at white space, with a `BREAK` between paragraphs; or into segments."""
        if not self._has_segmenter:
            return self._chunks(with_breaks(text))
        found: list[str] = []
        with _segmenting:
            for i, part in enumerate(self._names.split(text)):
                found += [part] if i % 2 else tokens_of(self._spacy(part), 6) if part else []
        return found

    def split(self, chunk: str) -> tuple[Token, ...]:
        """Cut a chunk into words, addresses and signs, and its words by the language's rules."""
        if chunk.isalnum():
            return self._word_tokens(chunk)
        if chunk not in self._special and (plain := _PUNCTUATED(chunk)):
            return (*plain[1], *self._word_tokens(plain[2]), *plain[3])
        parts = self._parts(spelling := chunk.partition(_SEPARATOR)[0])
        if not parts or (self._has_segmenter and (len(parts) == 1 or " " in spelling)):
            return (chunk,)
        if chunk in self._special and sum(bool(word) for _, word, _ in parts) < 2:
            return self._word_tokens(chunk)  # an abbreviation, which a tagger knows as it is
        tokens: list[Token] = []
        for address, word, signs in parts:
            tokens += self._word_tokens(word) if word else (address or signs,)
        return tuple(tokens)

    def make_doc(self, text: str) -> Doc:
        """Return a text's tokens, and the white space between them, as a document."""
        from spacy.util import get_words_and_spaces

        found = (token for chunk in self.chunks(text) for token in self.split(chunk))
        tokens = [token for token in found if fields(token)[0].strip()]
        try:
            words, spaces = get_words_and_spaces([fields(token)[0] for token in tokens], text)
        except ValueError:  # the segmenter has respelled something
            return self.doc_of(tokens, [True] * len(tokens))
        remaining = iter(tokens)
        return self.doc_of([w if w.isspace() else next(remaining) for w in words], spaces)

    def doc_of(self, tokens: Sequence[Token], spaces: list[bool]) -> Doc:
        """Return a document with a token for each of these."""
        from spacy.tokens import Doc

        rows = [token.split(_SEPARATOR) for token in tokens]
        doc = Doc(self._vocab, words=[row[0] or "\n\n" for row in rows], spaces=spaces)
        values: Any = doc.to_array(_ATTRIBUTES[1:])
        for i, row in enumerate(rows):
            for j, value in enumerate(row[1:]):
                values[i, j] = self._vocab.strings.add(value) if value else values[i, j]
        return doc.from_array(_ATTRIBUTES[1:], values)

    def _split_word(self, word: str) -> tuple[Token, ...]:
        # spaCy lists don't, but not DON’T. A short word in capitals, such as ID, is a name.
        usual = word
        if not word.isalnum() or (len(word) > 3 and word.isupper()):
            lower = normalize(word)
            if len(lower) == len(word) and ("'" in lower or word.isalnum()):
                usual = lower
        if case := self._special.get(word) or self._special.get(usual):
            from spacy.attrs import NORM, ORTH, intify_attrs  # type: ignore[import-not-found]

            pieces = list(map(intify_attrs, case))
            edges = pairwise(accumulate((len(piece[ORTH]) for piece in pieces), initial=0))
            norms = (piece.get(NORM) for piece in pieces)
            return tuple(self._token(word[a:b], n) for (a, b), n in zip(edges, norms, strict=True))
        if self._has_own_patterns or (self._has_rules and _NEEDS_PATTERNS(word)):
            cuts = self._cuts(usual if "'" in usual else word) - {0, len(word)}
            if cuts:
                edges = pairwise([0, *sorted(cuts), len(word)])
                return tuple(token for a, b in edges for token in self._word_tokens(word[a:b]))
        return (self._token(word),)

    def _cuts(self, word: str) -> set[int]:
        """Return where spaCy's patterns cut first: at a prefix, a suffix, or else every infix."""
        spacy = self._spacy
        if len(word) > _LONGEST_WORD or (spacy.token_match and spacy.token_match(word)):
            return set()
        if prefix := spacy.find_prefix(word):
            return {prefix}
        suffix = spacy.find_suffix(word)
        if suffix and all(name.end() < len(word) for name in _NAME.finditer(word)):
            return {len(word) - suffix}
        return {edge for infix in spacy.find_infix(word) or () for edge in infix.span()}

    def _token(self, spelling: str, norm: str | None = None) -> Token:
        norm = norm or (self._norms.get(spelling) if self._norms else None)
        return _joined(spelling, norm) if norm else spelling


def with_breaks(text: str) -> str:
    """Put a `BREAK` between paragraphs."""
    return _PARAGRAPH.sub(f" {BREAK} ", text)


def fields(token: Token) -> list[str]:
    """Return a token's spelling, norm, lemma and part of speech. Any of them may be empty."""
    return (token + 3 * _SEPARATOR).split(_SEPARATOR)[:4]


def tokens_of(doc: Doc, attributes: int = 4) -> list[Token]:
    """Return a document's tokens, with so many of their attributes."""
    strings, rows = doc.vocab.strings, doc.to_array(_ATTRIBUTES[:attributes]).tolist()
    return [_joined(*[strings[key] if key else "" for key in row]) for row in rows]


def normalize(spelling: str, language: str = "") -> str:
    """Return the one form, in lower case, that a word's spellings share."""
    if language in ("tr", "az"):
        spelling = unicodedata.normalize("NFC", spelling).replace("I", "ı")
    if not spelling.isascii() or "`" in spelling:
        spelling = unicodedata.normalize("NFC", spelling).translate(_PLAIN_FORMS)
    return "_".join(spelling.lower().split())


def as_word(spelling: str, language: str = "") -> str:
    """Return a token's normalised word, or nothing for a number, an address, a sign or a letter."""
    if spelling.isalnum():
        word = normalize(spelling, language)
    elif not _HAS_LETTER(spelling):
        return ""
    else:  # a component may have merged several words into the token
        words = (word for _, word, _ in _parts_finder(_DOTTED_WORD)(spelling) if word)
        word = "_".join(
            normalize(word.rstrip(".") + "." if _IS_INITIALS(word) else word, language)
            for word in words
        )
    if not word[:1].isalpha() and _IS_NUMBER(word):
        return ""
    return word if len(word) > 1 or unicodedata.east_asian_width(word) == "W" else ""


def cut_unspaced(token: Token, pairs: bool, segmented: bool) -> Iterator[Token]:
    """Cut a script that has no spaces into characters, or overlapping pairs as search engines do.

    Between two pairs stands a token with no spelling, whose norm is their overlap.
    """
    if token.isascii() or not _UNSPACED.search(word := fields(token)[0]):
        yield token
    elif segmented and len(_CHARACTER.findall(word)) <= _LONGEST_UNSPACED_WORD:
        yield word
    else:
        for run in _SCRIPT_RUN.finditer(word):
            characters = _CHARACTER.findall(run[0])
            if not pairs and _UNSPACED.match(run[0]):
                yield from characters
            elif run["paired"] and len(characters) > 2:
                yield characters[0] + characters[1]
                for first, second in pairwise(characters[1:]):
                    yield from (_joined("", first), first + second)
            else:
                yield run[0]


def are_segmented(texts: Iterable[str]) -> bool:
    """Tell whether the user has put spaces between the words of scripts that have none."""
    spaced = [
        _LONGEST_UNSPACED_WORD * len(_SPACE_BETWEEN.findall(text)) >= characters
        for text in texts
        if (characters := sum(map(len, _UNSPACED.findall(text)))) > 2
    ]
    return any(spaced) and 2 * sum(spaced) >= len(spaced)


def has_segmenter(nlp: Language) -> bool:
    """Tell whether the tokenizer must see whole texts, as the Japanese one or a user's must."""
    return not _is_rule_based(nlp) and not splits_characters(nlp)


def splits_characters(nlp: Language) -> bool:
    """Tell blank Chinese, whose own tokenizer would take Latin words apart too."""
    return getattr(nlp.tokenizer, "segmenter", None) == "char"


def _is_rule_based(nlp: Language) -> bool:
    from spacy import tokenizer

    return type(nlp.tokenizer) is tokenizer.Tokenizer


def _has_usual_patterns(nlp: Language) -> bool:
    """Tell whether the patterns are the language's own. A user's may split at letters."""
    from spacy import util

    tokenizer: Any = nlp.tokenizer
    return all(
        getattr(method, "__self__", method) == (compiled(usual) if usual else None)
        for method, compiled, usual in (
            (tokenizer.prefix_search, util.compile_prefix_regex, nlp.Defaults.prefixes),
            (tokenizer.suffix_search, util.compile_suffix_regex, nlp.Defaults.suffixes),
            (tokenizer.infix_finditer, util.compile_infix_regex, nlp.Defaults.infixes),
        )
    )


@lru_cache
def _parts_finder(word: str) -> Callable[[str], list[tuple[str, str, str]]]:
    """Return what cuts a chunk into parts, each of which is an address, a word or signs."""
    slow, quick = (regex.compile(rf"(?sV1)({a})|({word})|({_SIGNS})") for a in (_ADDRESS, "(?!)"))
    return lambda chunk: (slow if "@" in chunk or "." in chunk[:-1] else quick).findall(
        chunk, concurrent=False
    )


def _joined(spelling: str, norm: str, *tags: str) -> Token:
    norm = "" if norm == spelling.lower() else norm
    return _SEPARATOR.join((spelling, norm, *tags)).rstrip(_SEPARATOR)
