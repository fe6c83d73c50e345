"""Follows each token from its characters in the raw text to its term in the dictionary."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gensim_ot.analysis.table import Table
from gensim_ot.text.preprocessing.cleaning import clean, origins
from gensim_ot.text.preprocessing.sequences import GLUE_ENTRY, Sequences
from gensim_ot.text.preprocessing.tokens import Token, fields
from gensim_ot.text.preprocessing.vocabulary import Vocabulary


class TracedToken(NamedTuple):
    """What became of one token."""

    start: int  # in the raw text
    stop: int
    term: str  # its word or phrase, if it has one
    reason: str  # or else why it has none
    is_counted: bool = True  # of a phrase's tokens, only the first is


def trace(vocabulary: Vocabulary, texts: Sequence[str]) -> Iterator[list[TracedToken]]:
    """Yield the traced tokens of each text."""
    reader = vocabulary.lexicon.reader
    tokens = reader.read_batch(texts)
    readings = iter(_readings(vocabulary, tokens))
    for text, text_tokens in zip(texts, tokens.tolist(), strict=True):
        traced = []
        for start, stop in _locate(text, text_tokens, reader.settings.cleaning):
            term, reason, is_counted = next(readings)
            traced.append(TracedToken(start, stop, term, reason, is_counted))
        yield traced


def explain(vocabulary: Vocabulary, text: str) -> Table:
    """Return a row for each token of a text, and for each stretch that was cleaned away."""
    (traced,) = trace(vocabulary, [text])
    _, blanked = origins(text, vocabulary.lexicon.reader.settings.cleaning)
    for start, stop in blanked:
        traced.append(TracedToken(start, stop, term="", reason="markup, URL or line"))

    rows = []
    for token in sorted(traced):
        spelling = text[token.start : token.stop]
        if spelling.strip():
            outcome = token.reason or vocabulary.outcome(token.term)
            rows.append(
                {"start": token.start, "token": spelling, "word": token.term, "outcome": outcome}
            )
    return Table(rows)


def _readings(vocabulary: Vocabulary, tokens: Sequences) -> list[tuple[str, str, bool]]:
    """Return the `term`, `reason` and `is_counted` of every token, through all the texts."""
    lexicon = vocabulary.lexicon
    words = lexicon.words(tokens)
    verdicts = list(map(lexicon.rules.judge, lexicon.tagged(tokens.strings)))

    readings = []
    for token_entry, word_entry in zip(
        tokens.entries.tolist(), words.entries.tolist(), strict=True
    ):
        word, reason = verdicts[token_entry]
        if word_entry > 0:
            readings.append((word, "", True))
        else:  # without a reason, it is a negator that had nothing to negate
            readings.append(("", reason or "stop word", True))

    phrases = vocabulary.phrases
    is_unglued = words.entries != GLUE_ENTRY
    token_positions = np.flatnonzero(is_unglued)
    matches = phrases.matches(words.keep_entries(is_unglued))
    for start, stop, phrase in zip(matches.starts, matches.stops, matches.phrases, strict=True):
        for position in token_positions[start:stop]:
            is_first = position == token_positions[start]
            readings[position] = (phrases.names[phrase], "", is_first)
    return readings


def _locate(
    text: str, tokens: Sequence[Token], cleaning: Sequence[str]
) -> Iterator[tuple[int, int]]:
    """Yield the start and stop, in a raw text, of each of its tokens."""
    cleaned = clean(text, cleaning)
    raw_positions, _ = origins(text, cleaning)
    stop = 0
    for spelling, norm, _, _ in map(fields, tokens):
        if not spelling:  # it stands between two pairs of characters that overlap
            stop -= len(norm)
        # Search, and do not count, since some segmenters drop or add spaces.
        start = cleaned.find(spelling, stop) if spelling.strip() else -1
        if start >= 0:
            stop = start + len(spelling)
        else:
            start = stop
        yield raw_positions[start], raw_positions[stop]
