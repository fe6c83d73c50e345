"""Users' text, cut to a size that the page has room for."""

import re
from collections.abc import Sequence

import numpy as np

from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS, quote

_LONGEST_LABEL, _LONGEST_EXCERPT = 80, 1000
_SEARCHED = 50_000  # characters of a text, for its best passage
_LEAD_IN = 80
_SENTENCE_END = re.compile(r"[.!?؟।] |[。！？]")


def excerpt(text: str, longest: int = _LONGEST_EXCERPT) -> str:
    """Return a text's start, on one line."""
    text = text.strip()
    line = " ".join(text[: 2 * longest].split())
    return line if len(line) <= longest >= len(text) / 2 else line[: longest - 1] + "…"


def label(value: object) -> str:
    """Return a name or a word, on one short line."""
    return excerpt(str(value), _LONGEST_LABEL)


def passage(text: str, words: Sequence[str]) -> str:
    """Quote the part of a text that has most of the words."""
    line = " ".join(text.strip()[:_SEARCHED].split())
    if len(line) <= QUOTABLE_CHARACTERS or not words:
        return quote(line)
    hits = re.finditer("|".join(map(re.escape, words)), line, re.IGNORECASE)
    if not len(places := np.array([hit.start() for hit in hits])):
        return quote(line)
    within = places.searchsorted(places + QUOTABLE_CHARACTERS - _LEAD_IN) - np.arange(len(places))
    first = int(places[within.argmax()])
    if first <= _LEAD_IN:
        return quote(line)
    if sentences := list(_SENTENCE_END.finditer(line, first - _LEAD_IN, first)):
        return quote("… " + line[sentences[-1].end() :])
    return quote("… " + line[max(line.find(" ", first - _LEAD_IN, first), first - _LEAD_IN) :])
