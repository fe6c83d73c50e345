"""Users' text, cut to a size that the page has room for."""

import re
from collections.abc import Sequence

import numpy as np

from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS, quote

_LONGEST_NAME = 150  # characters
_LONGEST_EXCERPT = 1000  # characters
_SEARCHED = 50_000  # characters of a text, for its best passage
_LEAD_IN = 80  # characters before the first word that a passage is quoted for
_LONGEST_LEAD_IN = 200  # the same, if that reaches the start of its sentence
_MOST_LINES = 8  # of a text that is quoted as written
_SENTENCE_END = re.compile(r"[.!?؟।] |[。！？]")


def excerpt(text: str, longest: int = _LONGEST_EXCERPT) -> str:
    """Return a text's start, on one line."""
    text = text.strip()
    beginning = text[: 2 * longest]  # a huge text is not split whole
    line = " ".join(beginning.split())
    is_whole = len(line) <= longest and len(beginning) == len(text)
    return line if is_whole else line[: longest - 1] + "…"


def short_name(value: object) -> str:
    """Return a name or a word, on one short line."""
    return excerpt(str(value), _LONGEST_NAME)


def best_passage(text: str, words: Sequence[str]) -> str:
    """Quote the part of a text that has most of the words, from a sentence's start if possible.

    A short text is quoted as written, with its line breaks.
    """
    text = text.strip()
    if len(text) <= QUOTABLE_CHARACTERS and text.count("\n") < _MOST_LINES:
        return text
    line = " ".join(text[:_SEARCHED].split())
    if len(line) <= QUOTABLE_CHARACTERS or not words:
        return quote(line)
    first_hit = _start_of_most_hits(line, words)
    earliest = max(first_hit - _LONGEST_LEAD_IN, 0)
    sentence_ends = list(_SENTENCE_END.finditer(line, earliest, first_hit))
    if first_hit <= _LEAD_IN or (earliest == 0 and not sentence_ends):
        return quote(line)
    if sentence_ends:
        start = sentence_ends[-1].end()
    else:
        first_space = line.find(" ", first_hit - _LEAD_IN, first_hit)
        start = max(first_space + 1, first_hit - _LEAD_IN)
    return quote("… " + line[start:])


def _start_of_most_hits(line: str, words: Sequence[str]) -> int:
    """Return the place of the word that most others follow within one quotation, or else 0."""
    any_word = "|".join(re.escape(word).replace("_", "[ _-]") for word in words)
    pattern = f"(?<![a-z])(?:{any_word})"  # "art" is not in "start"
    hits = np.array([hit.start() for hit in re.finditer(pattern, line, re.IGNORECASE)])
    if not len(hits):
        return 0
    hits_in_reach = hits.searchsorted(hits + QUOTABLE_CHARACTERS - _LEAD_IN) - np.arange(len(hits))
    return int(hits[hits_in_reach.argmax()])
