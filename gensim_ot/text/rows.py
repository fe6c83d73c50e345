"""Takes texts out of whatever holds them."""

import numbers
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gensim_ot.support.missing import is_missing


def as_texts(texts: Any) -> Iterator[str]:
    """Return a string per row, empty for a missing one. The holder is checked at once."""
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
        + _cure(row)
    )


def _cure(row: Any) -> str:
    if isinstance(row, (bytes, bytearray)):
        return "Decode it first, as in text.decode('utf-8')."
    if isinstance(row, numbers.Number):
        return "Check that this is the column of texts, or convert numbers with str()."
    if hasattr(row, "text"):
        return "Pass its .text."
    if isinstance(row, Iterable) and not isinstance(row, Mapping):
        return "If it holds tokens, join them with ' '.join(tokens); if fields, pick the text."
    return "Pass each document's text, or None where there is none."
