"""Checks what a user passes to `Preprocessor`: its options, and whatever holds the texts."""

import numbers
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gensim_ot.analysis.missing import is_missing
from gensim_ot.core.checks import number, one_of, whole_number

CONTENT_WORDS = ("NOUN", "PROPN", "ADJ", "VERB")  # the parts of speech that are kept by default
_FUNCTION_WORDS = ("ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NUM", "PART", "PRON")
_UNIVERSAL_TAGS = (*CONTENT_WORDS, *_FUNCTION_WORDS, "PUNCT", "SCONJ", "SYM", "X")


@dataclass
class PreprocessorOptions:
    """The arguments of `Preprocessor`, checked and made into plain values.

    Each collection of words becomes a sorted list. The names are part of the saved format.
    """

    lemmas: bool
    parts_of_speech: Iterable[str] | None
    stop_words: Iterable[str] | None
    extra_stop_words: Iterable[str]
    phrases: bool
    no_below: int | None
    no_above: float | None
    keep_n: int | None
    workers: int
    tagging: str

    def __post_init__(self) -> None:
        self.lemmas = _true_or_false("lemmas", self.lemmas)
        self.phrases = _true_or_false("phrases", self.phrases)
        self.extra_stop_words = _sorted_words("extra_stop_words", self.extra_stop_words) or []
        self.stop_words = _sorted_words("stop_words", self.stop_words)

        self.parts_of_speech = _sorted_words("parts_of_speech", self.parts_of_speech)
        if self.parts_of_speech == []:
            raise ValueError("parts_of_speech is empty. To keep every part of speech, pass None.")
        for tag in self.parts_of_speech or ():
            one_of("Each of parts_of_speech", tag, _UNIVERSAL_TAGS)

        if self.no_below is not None:
            self.no_below = whole_number("no_below, a count of documents,", self.no_below, 1)
        if self.no_above is not None:
            self.no_above = number("no_above, a share of the documents,", self.no_above, 1e-9, 1)
        if self.keep_n is not None:
            self.keep_n = whole_number("keep_n", self.keep_n, 1)
        self.workers = whole_number("workers", self.workers, 1)
        self.tagging = one_of("tagging", self.tagging, ("auto", "full", "sample"))


def as_texts(texts: Any) -> Iterator[str]:
    """Return an iterator with a string for each row, which is empty for a missing one.

    The container is checked at once, and each row when it is read.
    """
    if isinstance(texts, (str, bytes, bytearray)):
        raise TypeError("texts must hold one string per document; got one string. Pass [text].")
    if isinstance(texts, os.PathLike):
        raise TypeError("texts got a path. For a document per line, pass the open file.")
    if hasattr(texts, "columns"):
        raise TypeError(
            f"texts got a whole {type(texts).__name__}. Pass the column that holds the text, "
            "such as table['text']."
        )
    if isinstance(texts, Mapping):
        raise TypeError("texts got a mapping, which would be read by its keys. Pass its values().")
    if not isinstance(texts, Iterable):
        raise TypeError(
            f"texts must be a list, a generator or a column of strings; got {type(texts).__name__}."
        )
    return (_as_text(row, position) for position, row in enumerate(texts))


def _as_text(row: Any, position: int) -> str:
    if isinstance(row, str):
        return str.__str__(row)  # spaCy refuses subclasses, such as NumPy's
    if is_missing(row):
        return ""
    raise TypeError(
        f"Text {position} is of type {type(row).__name__}, not a string: {reprlib.repr(row)}. "
        + _advice_for(row)
    )


def _advice_for(row: Any) -> str:
    """Say how to make a text of a row that is none."""
    if isinstance(row, (bytes, bytearray)):
        return "Decode it first, as in text.decode('utf-8')."
    if isinstance(row, numbers.Number):
        return "Check that this is the column of texts, or convert numbers with str()."
    if hasattr(row, "text"):
        return "Pass its .text."
    if isinstance(row, Iterable) and not isinstance(row, Mapping):
        return "If it holds tokens, join them with ' '.join(tokens); if fields, pick the text."
    return "Pass each document's text, or None where there is none."


def _true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def _sorted_words(name: str, value: Any) -> list[str] | None:
    if value is None:
        return None
    if isinstance(value, Iterable) and not isinstance(value, str):
        words = list(value)
        if all(isinstance(word, str) for word in words):
            return sorted(set(map(str, words)))
    raise TypeError(f"{name} must be a list of strings, even for one; got {value!r}.")
