"""Finds the speakers' labels and time stamps of transcripts and chats.

By itself, "Ada: Yeah." has the form of "Excel: How to sum a column". So labels count as markup only
in texts that `are_conversations`, where the same few keep coming back.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

_GAP = r"[^\S\n]"
_FORMATTING = r"(?:[^\S\n]|[*_>\ufeff\u200e\u202a\u202c~•-])"  # a tag has become U+FEFF
_CLOCK = rf"\d\d?[:.]\d\d?(?::\d\d?)?(?:[.,]\d+)?(?:{_GAP}?(?i:[ap]\.?{_GAP}?m\b\.?)|Z| Uhr)?"
_DATE = (
    r"(?:\d{1,4}[./-]\d\d?(?:[./-]\d{2,4})?|\p{L}{3,9} \d\d?,? \d{4}|\d\d? \p{L}{3,9} \d{4}"
    r"|(?:Today|Yesterday))"
)
_TIME = rf"(?:{_DATE}(?:,? (?:at |à |um )?|T))?(?=\d\d?:|(?<=\d,? )){_CLOCK}(?:,? {_DATE})?"
_STAMP = rf"(?:[\[(#]{_TIME}(?: [A-Z]{{3,4}})?[\])#]|{_TIME}(?![\w:]))"

_NAME_PART = r"[\p{Lu}\p{Lo}][\p{L}\p{M}\d_'’-]{0,24}"
_LATER_PART = rf"(?:{_NAME_PART}|\p{{Lu}}\.|#?\d{{1,4}}|(?:al|bin|d[aeiu]|de[lnr]|la|v[ao]n)\b)"
_TITLE = r"(?:(?i:dr|mrs?|ms|prof|rev|sen|rep)\. |\p{Lu}\. )"
_NAME = (
    rf"{_TITLE}?{_NAME_PART}(?:,? {_LATER_PART}){{0,3}}"
    r"(?: [(\[]\p{L}[^()\[\]\n]{0,30}[)\]])?"  # a role, or pronouns
)
_HANDLE = r"@?\p{L}[\w.@-]{0,30}(?: \d\d?)?"
_CONTACT = rf"(?:[^\s:]{{1,30}}{_GAP}){{0,4}}?[^\s:]{{1,30}}?"  # whatever a phone has someone as
_BEFORE_COLON = r"[*_\ufeff]{0,4} ?"
_COLON = regex.compile(r":(?=[\s*_\ufeff]|$)|：")
_LABEL_END = rf"{_BEFORE_COLON}(?:{_COLON.pattern})"
_AFTER_STAMP = (
    rf"(?P<name>From [^:]{{1,90}}?|{_NAME}|{_HANDLE}){_LABEL_END}",  # the first is Zoom's
    rf"<(?P<name>{_HANDLE})>",
    rf"(?P<name>{_NAME})\s*$",  # Teams
)
_OPENINGS = (
    # WhatsApp. A log's lines look alike, but begin with the year and have no name.
    rf"(?=\[?\d\d?[./-])(?P<stamp>{_STAMP}){_FORMATTING}*+(?P<name>{_CONTACT}){_LABEL_END}",
    rf"(?P<stamp>{_STAMP}){_FORMATTING}*+(?:{'|'.join(_AFTER_STAMP)})?",
    rf"(?P<name>{_NAME}|{_HANDLE})(?:{_GAP}*(?P<stamp>{_STAMP}))?{_LABEL_END}",
    rf"\[(?P<name>{_NAME})\](?::|{_GAP}*(?P<stamp>{_STAMP}):?)",
    rf"(?P<name>{_NAME}|{_HANDLE})[\s,—–|-]{{1,9}}(?P<stamp>{_STAMP})\s*$",  # Otter and Slack
)
_LINE_OPENING = regex.compile(rf"{_FORMATTING}{{0,9}}+(?:{'|'.join(_OPENINGS)})")
# A conversation in one cell may have lost its line breaks. These two read backwards.
_INLINE_LABEL = regex.compile(
    rf"(?r)(?<=[\s|*\ufeff。！？])(?:(?P<stamp>{_STAMP}){_GAP}[ -]*)?"
    rf"(?P<name>{_NAME}){_BEFORE_COLON}"
)
_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}|;…\ufeff]\W{0,4}")
# WhatsApp writes these in place of a message.
_NOTICE = regex.compile(
    r"<(?:\w+ omitted|attached: [^<>\n]+|This message was edited)>|\u200e\w+ omitted"
    r"|(?:This message was deleted|You deleted this message)\.?$"
    r"|Messages and calls are end-to-end encrypted.*",
    regex.MULTILINE,
)

_FEWEST_TURNS = 3  # of one speaker
_MOST, _SOME = 1 / 3, 0.1  # of the texts
_TEXT_CHARACTERS = 1000  # a longer text counts as several


class Turn(NamedTuple):
    """Where a label is, with any stamp."""

    start: int
    stop: int
    speaker: str
    has_stamp: bool


def find_turns(text: str) -> list[Turn]:
    """Return all that has the form of a label or a stamp, in order."""
    turns = []
    start = 0
    for line in text.split("\n"):
        if ":" in line or "：" in line:
            turns += [
                Turn(start + turn.start, start + turn.stop, turn.speaker, turn.has_stamp)
                for turn in _turns_in_line(line)
            ]
        start += len(line) + 1
    return turns


def _turns_in_line(line: str) -> list[Turn]:
    """Inside a line, a label has a stamp, follows a sentence, or is there twice."""
    opening = _LINE_OPENING.match(line)
    first = [_turn(opening, opening.end())] if opening else []
    inline = []
    done = opening.end() if opening else 0
    for colon in _COLON.finditer(line, done):
        label = _INLINE_LABEL.match(line, done, colon.start())
        if label:
            inline.append(_turn(label, colon.end()))
        done = colon.end()
    if not inline:
        return first
    counts = Counter(turn.speaker for turn in first + inline)
    return first + [
        turn
        for turn in inline
        if turn.has_stamp or counts[turn.speaker] > 1 or _SENTENCE_END.match(line, 0, turn.start)
    ]


def _turn(label: regex.Match[str], stop: int) -> Turn:
    return Turn(label.start(), stop, label["name"] or "", bool(label["stamp"]))


def are_conversations(texts: Sequence[str]) -> bool:
    """Say whether speakers take turns, within the texts or from one to the next."""
    texts = [text for text in texts if text.strip()]
    by_text = [find_turns(text) for text in texts]
    counts = Counter(turn.speaker for turns in by_text for turn in turns)
    size = sum(1 + len(text) // _TEXT_CHARACTERS for text in texts)

    # Many texts are one turn each. A single label, such as "Re:", is no conversation.
    openings = [turns[0] for turns in by_text if turns and turns[0].start == 0]
    openers = Counter(turn.speaker for turn in openings if counts[turn.speaker] >= _FEWEST_TURNS)
    by_others = openers.total() - max(openers.values(), default=0)
    if openers.total() > _MOST * size and by_others > _SOME * size:
        return True

    # Or their labels have stamps, or someone speaks again after one reply.
    speakers = ["", ""]  # the last two
    replies = 0
    texts_with_replies = 0
    for turns in by_text:
        replies_before = replies
        for turn in turns:
            if turn.speaker and (turn.has_stamp or turn.speaker == speakers[0]):
                replies += 1
            if turn.speaker not in ("", speakers[1]):
                speakers = [speakers[1], turn.speaker]
        texts_with_replies += replies > replies_before
    return replies > _SOME * size and texts_with_replies > _SOME * len(texts)


def labels_and_notices(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield edits that put an empty line, over which no phrase reaches, in place of each."""
    spans = [(turn.start, turn.stop) for turn in find_turns(text)]
    spans += [notice.span() for notice in _NOTICE.finditer(text)]
    done = 0
    for start, stop in sorted(spans):
        if start >= done:
            yield start, stop, "\n\n"
            done = stop
