"""Cuts a text into sentences, or into passages of whole sentences, in any script."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from gensim_ot.text.preprocessing.cleaning import STEPS

UNITS = "auto", "text", "passage", "sentence"
LONG_TEXT_WORDS = 200
_FEWEST_WORDS, _MOST_WORDS = 50, 100  # that a passage aims at
_LONGEST_SENTENCE = 150  # words; an encoder reads little more
_LONGEST_LABEL = 12  # words, with its time stamp

Span = tuple[int, int]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_RUN_ON = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # a space ends a sentence or a clause
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[{_RUN_ON}]{{1,5}}|[^\s{_UNSPACED}{_RUN_ON}]+")
_CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"'*_]*+"""
_ENDS = (
    rf"(?P<stop>[\p{{Sentence_Terminal}}…]++){_CLOSERS}(?:\s++|(?<=[^\x00-\xff]))"
    rf"|\n(?:\s*\n|(?=[ \t]*(?:[-*•]|\d{{1,2}}[.)]) ))\s*+"
)
# The second looks at every character, where the first can skip ahead.
_END, _END_OR_SPACE = map(regex.compile, (_ENDS, rf"{_ENDS}|(?<=[{_RUN_ON}])\s++(?=[{_RUN_ON}])"))
_LAST_WORD = regex.compile(r"(?r)[\w.]*$")
_INITIALS_OR_ORDINAL = regex.compile(r"(?:\p{L}{1,2}\.)*[\p{Lu}\p{Ll}]|\d{1,2}")
_BLOCK_TAG = regex.compile(r"(?i)</?(?:p|div|br|li|tr|h\d|section|article|blockquote)\b")


class _Sentence(NamedTuple):
    start: int
    stop: int
    words: int
    ends_paragraph: bool


def cut(text: str, unit: str, abbreviations: Collection[str] = ()) -> list[Span]:
    """Return the start and stop of each piece, of which there is at least one.

    `abbreviations` are in lower case, with their full stops.
    """
    if unit == "text" or (unit == "auto" and not _is_long(text)):
        return [(0, len(text))]
    sentences = list(_sentences(_without_markup(text), abbreviations))
    if unit == "sentence":
        return [sentence[:2] for sentence in sentences] or [(0, len(text))]
    return list(_gathered(sentences)) or [(0, len(text))]


def _is_long(text: str) -> bool:
    return len(text) > LONG_TEXT_WORDS and _count_words(text) > LONG_TEXT_WORDS


def _count_words(text: str) -> int:
    return len(text.split() if text.isascii() else _WORD.findall(text))


def _without_markup(text: str) -> str:
    """Blank it out in place, so that no cut falls inside. A block's tag ends a paragraph."""
    for step in "encoded_files", "html", "markup":
        parts, done = list[str](), 0
        for start, stop, _ in STEPS[step](text):
            parts += (
                text[done:start],
                ("\n" if _BLOCK_TAG.match(text, start) else " ") * (stop - start),
            )
            done = stop
        text = "".join((*parts, text[done:]))
    return text


def _sentences(text: str, abbreviations: Collection[str]) -> Iterator[_Sentence]:
    found = (_END if text.isascii() else _END_OR_SPACE).finditer(text, concurrent=False)
    ends = (end for end in found if not _goes_on(end, abbreviations))
    cuts = [(0, True), *((end.end(), "\n" in end[0]) for end in ends), (len(text), True)]
    for (start, _), (stop, ends_paragraph) in pairwise(cuts):
        start = stop - len(own := text[start:stop].lstrip())
        stop = start + len(own := own.rstrip())
        if (words := _count_words(own)) > _LONGEST_SENTENCE:
            yield from _in_even_parts(text, start, stop)
        elif words:
            yield _Sentence(start, stop, words, ends_paragraph)


def _goes_on(end: regex.Match[str], abbreviations: Collection[str]) -> bool:
    """Tell the full stop of Dr., of an initial or of an ordinal from a sentence's."""
    if end["stop"] != "." or end[0].count("\n") > 1:
        return False
    found = _LAST_WORD.search(end.string, max(end.start() - 12, 0), end.start())
    word = found[0] if found else ""
    return f"{word.lower()}." in abbreviations or bool(_INITIALS_OR_ORDINAL.fullmatch(word))


def _in_even_parts(text: str, start: int, stop: int) -> Iterator[_Sentence]:
    """Cut what has no punctuation, such as a transcript, between words."""
    words = [word.span() for word in _WORD.finditer(text, start, stop)]
    count = len(words) // _FEWEST_WORDS
    cuts = [_at_line_start(text, words, len(words) * part // count) for part in range(1, count)]
    for first, last in pairwise([0, *cuts, len(words)]):
        yield _Sentence(words[first][0], words[last - 1][1], last - first, True)


def _at_line_start(text: str, words: list[Span], position: int) -> int:
    """Move a cut back to the start of its line, if it could fall inside a speaker's label."""
    for earlier in range(position, position - _LONGEST_LABEL, -1):
        if "\n" in text[words[earlier - 1][1] : words[earlier][0]]:
            return earlier
    return position


def _gathered(sentences: list[_Sentence]) -> Iterator[Span]:
    """Share each paragraph out evenly. One that is too short, such as a heading, joins the next."""
    first, words, left = 0, 0, sum(sentence.words for sentence in sentences)
    size = min(max(2 * left**0.5, _FEWEST_WORDS), _MOST_WORDS)  # longer texts have longer sections
    for last, sentence in enumerate(sentences, 1):
        words, left = words + sentence.words, left - sentence.words
        if not left or (sentence.ends_paragraph and 2 * min(words, left) >= size):
            yield from _shared_out(sentences[first:last], words, max(round(words / size), 1))
            first, words = last, 0


def _shared_out(sentences: list[_Sentence], words: int, count: int) -> Iterator[Span]:
    before, spans = 0, dict[int, Span]()
    for start, stop, own, _ in sentences:
        passage = (2 * before + own) * count // (2 * words)  # that of the sentence's middle
        spans[passage], before = (spans.get(passage, (start,))[0], stop), before + own
    yield from spans.values()
