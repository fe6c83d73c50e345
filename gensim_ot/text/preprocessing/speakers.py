"""Finds the speakers' labels and time stamps of transcripts and chats.

By itself, "Ada: Yeah." has the form of "Excel: How to sum a column". So labels count as markup only
in texts that `are_conversations`, where the same few keep coming back.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

# Time stamps.
_GAP = r"[^\S\n]"
_FORMATTING = r"(?:[^\S\n]|[*_>\ufeff\u200e\u202a\u202c~•-])"  # a tag has become U+FEFF
_CLOCK = rf"\d\d?[:.]\d\d?(?::\d\d?)?(?:[.,]\d+)?(?:{_GAP}?(?i:[ap]\.?{_GAP}?m\b\.?)|Z| Uhr)?"
_DATE = (
    r"(?:\d{1,4}[./-]\d\d?(?:[./-]\d{2,4})?|\p{L}{3,9} \d\d?,? \d{4}|\d\d? \p{L}{3,9} \d{4}"
    r"|(?:Today|Yesterday))"
)
_TIME = rf"(?:{_DATE}(?:,? (?:at |à |um )?|T))?(?=\d\d?:|(?<=\d,? )){_CLOCK}(?:,? {_DATE})?"
_STAMP = rf"(?:[\[(#]{_TIME}(?: [A-Z]{{3,4}})?[\])#]|{_TIME}(?![\w:]))"

# Speakers' names, and the labels that each kind of export makes of a name and a stamp.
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

# What makes texts conversations. Their size is their number, with a long one counted as several.
_FEWEST_TURNS = 3  # of one speaker
_MANY = 1 / 3  # of the size
_SOME = 0.1  # of the size, or of the texts
_TEXT_CHARACTERS = 1000  # for each further text that a long one counts as


class Turn(NamedTuple):
    """The label that opens a speaker's turn: a name, a time stamp, or both."""

    start: int
    stop: int
    speaker: str  # empty, if there is only a stamp
    has_stamp: bool


def are_conversations(texts: Sequence[str]) -> bool:
    """Say whether speakers take turns, within the texts or from one text to the next."""
    texts = [text for text in texts if text.strip()]
    turns_by_text = [_find_turns(text) for text in texts]
    size = sum(1 + len(text) // _TEXT_CHARACTERS for text in texts)
    return _are_single_turns(turns_by_text, size) or _have_replies(turns_by_text, size)


def labels_and_notices(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield edits that put an empty line, over which no phrase reaches, in the place of each."""
    spans = [(turn.start, turn.stop) for turn in _find_turns(text)]
    spans += [notice.span() for notice in _NOTICE.finditer(text)]
    done = 0
    for start, stop in sorted(spans):
        if start >= done:
            yield start, stop, "\n\n"
            done = stop


def _are_single_turns(turns_by_text: list[list[Turn]], size: int) -> bool:
    """Tell whether many texts open with the label of a speaker who keeps coming back."""
    turn_counts = Counter(turn.speaker for turns in turns_by_text for turn in turns)
    openers = [turns[0].speaker for turns in turns_by_text if turns and turns[0].start == 0]
    openings = Counter(speaker for speaker in openers if turn_counts[speaker] >= _FEWEST_TURNS)
    # A single label, such as "Re:", makes no conversation.
    by_other_speakers = openings.total() - max(openings.values(), default=0)
    return openings.total() > _MANY * size and by_other_speakers > _SOME * size


def _have_replies(turns_by_text: list[list[Turn]], size: int) -> bool:
    """Tell whether enough labels have a stamp, or are of someone who spoke one turn earlier."""
    last_speaker = ""
    speaker_before = ""
    replies = 0
    texts_with_replies = 0
    for turns in turns_by_text:
        earlier_replies = replies
        for turn in turns:
            if not turn.speaker:
                continue
            if turn.has_stamp or turn.speaker == speaker_before:
                replies += 1
            if turn.speaker != last_speaker:
                speaker_before = last_speaker
                last_speaker = turn.speaker
        if replies > earlier_replies:
            texts_with_replies += 1
    return replies > _SOME * size and texts_with_replies > _SOME * len(turns_by_text)


def _find_turns(text: str) -> list[Turn]:
    """Return everything that has the form of a label, in order."""
    turns = []
    offset = 0
    for line in text.split("\n"):
        if ":" in line or "：" in line:
            for turn in _turns_in_line(line):
                turns.append(turn._replace(start=offset + turn.start, stop=offset + turn.stop))
        offset += len(line) + 1
    return turns


def _turns_in_line(line: str) -> list[Turn]:
    """Return the label that opens a line, and those inside it.

    Inside a line, a label counts only if it has a stamp, follows a sentence, or is there twice.
    """
    turns = []
    done = 0
    opening = _LINE_OPENING.match(line)
    if opening:
        done = opening.end()
        turns.append(_turn_of(opening, stop=done))

    inline = []
    for colon in _COLON.finditer(line, done):
        label = _INLINE_LABEL.match(line, done, colon.start())
        done = colon.end()
        if label:
            inline.append(_turn_of(label, stop=done))
    if not inline:
        return turns

    turn_counts = Counter(turn.speaker for turn in turns + inline)
    for turn in inline:
        is_repeated = turn_counts[turn.speaker] > 1
        if turn.has_stamp or is_repeated or _SENTENCE_END.match(line, 0, turn.start):
            turns.append(turn)
    return turns


def _turn_of(label: regex.Match[str], stop: int) -> Turn:
    return Turn(label.start(), stop, speaker=label["name"] or "", has_stamp=bool(label["stamp"]))
