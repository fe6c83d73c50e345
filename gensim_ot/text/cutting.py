"""Cuts a text into sentences, or into passages of whole sentences, in any script."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from gensim_ot.text.preprocessing.cleaning import STEPS, apply_edits

Span = tuple[int, int]  # a start and a stop, in characters

UNITS = ("auto", "text", "passage", "sentence")
LONG_TEXT_WORDS = 200  # "auto" cuts a text that has more
_SHORTEST_PASSAGE = 50  # words that a passage aims at, in a short text
_LONGEST_PASSAGE = 100  # and in a long one
_LONGEST_SENTENCE = 150  # words; an encoder reads little more
_LONGEST_LABEL = 12  # words of a speaker's label, with its time stamp
_LONGEST_ABBREVIATION = 12  # characters

# In scripts without spaces, two or five characters count as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_RUN_ON = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # in these, a space ends a sentence or a clause
_WORD = regex.compile(rf"[{_UNSPACED}]{{1,2}}|[{_RUN_ON}]{{1,5}}|[^\s{_UNSPACED}{_RUN_ON}]+")

# A sentence ends at a stop with its closing marks, at an empty line, or before an item of a list.
_CLOSERS = r"""[\p{Pe}\p{Pf}\p{Pi}"'*_]*+"""
_SENTENCE_END = regex.compile(
    rf"(?P<stop>[\p{{Sentence_Terminal}}…]++){_CLOSERS}(?:\s++|(?<=[^\x00-\xff]))"
    rf"|\n(?:\s*\n|(?=[ \t]*(?:[-*•]|\d{{1,2}}[.)]) ))\s*+"
)
# This one is slower: it looks at every character, where the other can skip ahead.
_SENTENCE_END_OR_SPACE = regex.compile(
    rf"{_SENTENCE_END.pattern}|(?<=[{_RUN_ON}])\s++(?=[{_RUN_ON}])"
)
_LAST_WORD = regex.compile(r"(?r)[\w.]*$")
_INITIALS_OR_ORDINAL = regex.compile(r"(?:\p{L}{1,2}\.)*[\p{Lu}\p{Ll}]|\d{1,2}")
_BLOCK_TAG = regex.compile(r"(?i)</?(?:p|div|br|li|tr|h\d|section|article|blockquote)\b")


class _Sentence(NamedTuple):
    start: int
    stop: int
    num_words: int
    ends_paragraph: bool


def cut(text: str, unit: str, abbreviations: Collection[str] = ()) -> list[Span]:
    """Return the start and stop of each of a text's pieces. There is at least one.

    `unit` is one of the `UNITS`. `abbreviations` are in lower case, with their full stops.
    """
    whole_text = [(0, len(text))]
    if unit == "text" or (unit == "auto" and not _is_long(text)):
        return whole_text
    sentences = list(_sentences(_without_markup(text), abbreviations))
    if not sentences:
        return whole_text
    if unit == "sentence":
        return [(sentence.start, sentence.stop) for sentence in sentences]
    return list(_passages(sentences))


def _is_long(text: str) -> bool:
    # A text with so few characters is spared the counting.
    return len(text) > LONG_TEXT_WORDS and _count_words(text) > LONG_TEXT_WORDS


def _count_words(text: str) -> int:
    return len(text.split() if text.isascii() else _WORD.findall(text))


def _without_markup(text: str) -> str:
    """Blank out markup, so that no cut falls inside it, and keep every character in its place.

    The tag of a block, such as ``<p>``, ends a paragraph.
    """
    for step in "encoded_files", "html", "markup":
        edits = []
        for start, stop, _ in STEPS[step](text):
            blank = "\n" if _BLOCK_TAG.match(text, start) else " "
            edits.append((start, stop, blank * (stop - start)))
        text = apply_edits(text, edits)
    return text


def _sentences(text: str, abbreviations: Collection[str]) -> Iterator[_Sentence]:
    """Yield a text's sentences, without the white space around them."""
    previous_end = 0
    for end, ends_paragraph in _sentence_ends(text, abbreviations):
        sentence = text[previous_end:end].lstrip()
        start = end - len(sentence)
        sentence = sentence.rstrip()
        stop = start + len(sentence)
        previous_end = end

        num_words = _count_words(sentence)
        if num_words > _LONGEST_SENTENCE:
            yield from _in_even_parts(text, start, stop)
        elif num_words:
            yield _Sentence(start, stop, num_words, ends_paragraph)


def _sentence_ends(text: str, abbreviations: Collection[str]) -> Iterator[tuple[int, bool]]:
    """Yield where each sentence ends, and whether its paragraph ends with it."""
    pattern = _SENTENCE_END if text.isascii() else _SENTENCE_END_OR_SPACE
    for end in pattern.finditer(text, concurrent=False):
        if not _is_abbreviation(end, abbreviations):
            yield end.end(), "\n" in end[0]
    yield len(text), True


def _is_abbreviation(end: regex.Match[str], abbreviations: Collection[str]) -> bool:
    """Tell the full stop of Dr., of an initial or of an ordinal from that of a sentence."""
    if end["stop"] != "." or end[0].count("\n") > 1:
        return False
    earliest = max(end.start() - _LONGEST_ABBREVIATION, 0)
    last_word = _LAST_WORD.search(end.string, earliest, end.start())
    word = last_word[0] if last_word else ""
    return f"{word.lower()}." in abbreviations or bool(_INITIALS_OR_ORDINAL.fullmatch(word))


def _in_even_parts(text: str, start: int, stop: int) -> Iterator[_Sentence]:
    """Cut a stretch that has no punctuation, such as a transcript, between words."""
    words = [word.span() for word in _WORD.finditer(text, start, stop)]
    num_parts = len(words) // _SHORTEST_PASSAGE
    even_cuts = (len(words) * part // num_parts for part in range(1, num_parts))
    cuts = [_at_line_start(text, words, position) for position in even_cuts]
    for first, after_last in pairwise([0, *cuts, len(words)]):
        yield _Sentence(
            start=words[first][0],
            stop=words[after_last - 1][1],
            num_words=after_last - first,
            ends_paragraph=True,
        )


def _at_line_start(text: str, words: list[Span], position: int) -> int:
    """Move a cut back to the first word of its line, if it could fall inside a speaker's label."""
    for earlier in range(position, position - _LONGEST_LABEL, -1):
        space_before = text[words[earlier - 1][1] : words[earlier][0]]
        if "\n" in space_before:
            return earlier
    return position


def _passages(sentences: list[_Sentence]) -> Iterator[Span]:
    """Cut each paragraph evenly. One that is too short, such as a heading, joins the next."""
    words_left = sum(sentence.num_words for sentence in sentences)
    # Longer texts have longer sections.
    passage_words = min(max(2 * words_left**0.5, _SHORTEST_PASSAGE), _LONGEST_PASSAGE)

    paragraph = []
    paragraph_words = 0
    for sentence in sentences:
        paragraph.append(sentence)
        paragraph_words += sentence.num_words
        words_left -= sentence.num_words
        both_sides_suffice = 2 * min(paragraph_words, words_left) >= passage_words
        if words_left == 0 or (sentence.ends_paragraph and both_sides_suffice):
            num_passages = max(round(paragraph_words / passage_words), 1)
            yield from _shared_out(paragraph, paragraph_words, num_passages)
            paragraph = []
            paragraph_words = 0


def _shared_out(sentences: list[_Sentence], num_words: int, num_passages: int) -> list[Span]:
    """Divide the words into equal shares, and give each sentence to the share of its middle."""
    starts: dict[int, int] = {}
    stops: dict[int, int] = {}
    words_before = 0
    for sentence in sentences:
        twice_middle = 2 * words_before + sentence.num_words
        passage = twice_middle * num_passages // (2 * num_words)
        starts.setdefault(passage, sentence.start)
        stops[passage] = sentence.stop
        words_before += sentence.num_words
    return [(starts[passage], stops[passage]) for passage in starts]
