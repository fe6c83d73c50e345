"""How a token is held, and how its spelling is normalised.

A token is one string: its spelling, and then any of its other attributes, with a separator between
them. A string is hashed only once and never visited by the garbage collector, so it is far quicker
than a tuple.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

Token = str

_SEPARATOR = "\0"  # which no cleaned text has
BREAK = _SEPARATOR  # the token that ends a paragraph or a text; its spelling is empty

# A token's attributes in their order, by spaCy's names. The rules for words read only the first
# four. A segmenter sets the other two, which spaCy's components read.
WORD_ATTRIBUTES: list[int | str] = ["ORTH", "NORM", "LEMMA", "POS"]
ALL_ATTRIBUTES: list[int | str] = [*WORD_ATTRIBUTES, "TAG", "MORPH"]

_LIGATURES_AND_WIDE_FORMS = [*range(0xFB00, 0xFB07), *range(0xFF01, 0xFF5F)]
_PLAIN_FORMS = {
    **{point: unicodedata.normalize("NFKC", chr(point)) for point in _LIGATURES_AND_WIDE_FORMS},
    **dict.fromkeys(map(ord, "’‘´`"), "'"),
    ord("İ"): "i",  # lower() would leave its dot as a mark of its own
}


def make_token(spelling: str, norm: str, tags: Sequence[str] = ()) -> Token:
    """Join a token's attributes. A norm that is only the spelling in lower case is left out."""
    if norm == spelling.lower():
        norm = ""
    return _SEPARATOR.join((spelling, norm, *tags)).rstrip(_SEPARATOR)


def fields(token: Token) -> list[str]:
    """Return a token's spelling, norm, lemma and part of speech. Any of them may be empty."""
    return (token + 3 * _SEPARATOR).split(_SEPARATOR)[:4]


def spelling_of(token: Token) -> str:
    """Return a token as it stands in the text."""
    return token.partition(_SEPARATOR)[0]


def tokens_of(doc: Doc, attributes: list[int | str] = WORD_ATTRIBUTES) -> list[Token]:
    """Return the tokens of a spaCy document."""
    strings = doc.vocab.strings
    tokens = []
    for keys in doc.to_array(attributes).tolist():
        spelling, norm, *tags = [strings[key] if key else "" for key in keys]
        tokens.append(make_token(spelling, norm, tags))
    return tokens


def doc_of(vocab: Vocab, tokens: Sequence[Token], spaces: list[bool]) -> Doc:
    """Return a spaCy document of some tokens. `spaces` says which are followed by a space."""
    from spacy.tokens import Doc

    rows = [token.split(_SEPARATOR) for token in tokens]
    spellings = [row[0] or "\n\n" for row in rows]
    doc = Doc(vocab, words=spellings, spaces=spaces)

    other_attributes = ALL_ATTRIBUTES[1:]
    keys: Any = doc.to_array(other_attributes)
    for position, row in enumerate(rows):
        for column, value in enumerate(row[1:]):
            if value:
                keys[position, column] = vocab.strings.add(value)
    return doc.from_array(other_attributes, keys)


def normalize(spelling: str, language: str = "") -> str:
    """Return the one form, in lower case, that all the spellings of a word share."""
    if language in ("tr", "az"):  # whose capital I is that of the dotless ı
        spelling = unicodedata.normalize("NFC", spelling).replace("I", "ı")
    if not spelling.isascii() or "`" in spelling:
        spelling = unicodedata.normalize("NFC", spelling).translate(_PLAIN_FORMS)
    return "_".join(spelling.lower().split())
