"""Tells a non-answer by its words: all decline or are filler, and at least one declines."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from string import ascii_lowercase

import regex

from gensim_ot.text.non_answers import english, examples
from gensim_ot.text.preprocessing.cleaning import clean

_LONGEST = 200  # characters of a text that is looked at, unless the user's own reply is longer
_APOSTROPHES = re.compile("['’‘`´]")
_ACCENTS = re.compile("[\u0300-\u036f\ufe0f]")  # and the mark that makes a symbol an emoji
# A word, a number, an emoticon, or a symbol that can mean something, such as "$" or an emoji.
_TOKEN = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|[:;]-?[()]|[\p{Sc}\p{So}+]")
_SCRIBBLE = re.compile(r"x+|zz+|asd[asdfghjkl]*|sdf[asdfghjkl]*|qwer[tyuiop]*")
_STRETCHED = re.compile(r"(\w)\1{2,}")
_LONG_WORD = 7  # letters, from which a slip seldom makes another word


class Role(Enum):
    """What a word or a phrase does in a non-answer."""

    DECLINES = auto()
    NEGATES = auto()
    ANSWERS = auto()
    FILLS = auto()


class DecliningWords:
    """The words and phrases that non-answers are made of.

    Parameters
    ----------
    own_replies : iterable of str
        The user's own. Each counts as a phrase that declines.
    is_english : bool
        Whether the texts are English. If not, words that other languages share are answers.
    """

    def __init__(self, own_replies: Iterable[str], is_english: bool) -> None:
        own_phrases = _declining_phrases(own_replies)
        self._roles = {**_known_roles(is_english), **own_phrases}
        self._most_words = max(phrase.count(" ") + 1 for phrase in self._roles)
        self._longest = _LONGEST + max(map(len, own_phrases), default=0)

    def declines(self, text: str) -> bool:
        """Say whether a text is a non-answer. A blank one is not."""
        text = text.strip()
        if not text or len(text) > self._longest:
            return False
        if not clean(text, ["placeholders"]).strip():
            return True
        tokens = _tokens(text)
        if not tokens:  # only punctuation
            return True
        roles = self._roles_in(tokens)
        return Role.DECLINES in roles or {Role.NEGATES, Role.ANSWERS} <= roles

    def _roles_in(self, tokens: list[str]) -> set[Role]:
        """Return the roles of a text's words and phrases, or none if any word has no role."""
        roles = set()
        start = 0
        while start < len(tokens):
            for stop in range(min(start + self._most_words, len(tokens)), start, -1):
                role = self._role_of(" ".join(tokens[start:stop]))
                if role:
                    break
            else:
                return set()
            roles.add(role)
            start = stop
        return roles

    def _role_of(self, phrase: str) -> Role | None:
        if _SCRIBBLE.fullmatch(phrase):
            return Role.DECLINES
        return self._roles.get(phrase) or self._roles.get(_STRETCHED.sub(r"\1", phrase))


def _tokens(text: str) -> list[str]:
    plain = _APOSTROPHES.sub("", clean(text, ["html"]))
    decomposed = unicodedata.normalize("NFKD", plain.casefold())
    return _TOKEN.findall(_ACCENTS.sub("", decomposed))


def _declining_phrases(replies: Iterable[str]) -> dict[str, Role]:
    return {" ".join(_tokens(reply)): Role.DECLINES for reply in replies}


@cache
def _known_roles(is_english: bool) -> Mapping[str, Role]:
    """Return the role of each word and phrase, and of the ways to mistype an English one."""
    declines = english.DECLINES | (english.DECLINES_IN_ENGLISH if is_english else frozenset())
    spelled = (
        dict.fromkeys(english.FILLER, Role.FILLS)
        | dict.fromkeys(english.ANSWERING, Role.ANSWERS)
        | dict.fromkeys(english.NEGATIONS, Role.NEGATES)
        | dict.fromkeys(declines, Role.DECLINES)
    )

    mistyped: dict[str, Role] = {}
    for word, role in spelled.items():
        if len(word) >= _LONG_WORD or word in english.OFTEN_MISTYPED:
            mistyped |= dict.fromkeys(_slips(word), role)
        if word in english.OFTEN_MISSPELLED:
            mistyped |= dict.fromkeys(_misspellings(word), role)
    run_together = {
        negation + word: Role.DECLINES
        for negation in ("no", "not", "dont", "idont", "cant")
        for word in english.ANSWERING
    }
    return mistyped | run_together | _declining_phrases(examples.OTHER_NON_ANSWERS) | spelled


def _slips(word: str) -> Iterator[str]:
    """Yield a word with a later letter left out, doubled, or swapped with the next."""
    for place in range(1, len(word)):
        before, letter, after = word[:place], word[place], word[place + 1 :]
        yield before + after
        yield before + letter + letter + after
        yield before + after[:1] + letter + after[1:]


def _misspellings(word: str) -> Iterator[str]:
    """Yield a word with a later letter replaced, or with another before it."""
    for place in range(1, len(word)):
        for letter in ascii_lowercase:
            yield word[:place] + letter + word[place + 1 :]
            yield word[:place] + letter + word[place:]
