"""Reads a topic's name and description out of a language model's reply."""

import json
import re
from typing import Any, NamedTuple

from gensim_ot.analysis.representatives import quote

# "Name:" or "Description:", with the numbers, emphasis and quotation marks that models add.
_LABEL = re.compile(
    r"""
    (?: (?:^|(?<=[.!;,|{。])) [^\w\n]*? (?:\d[.)][ *]*)? (?:topic[ _])? (?P<name>name)
      | (?:\d[.)][ *]*)? (?:topic[ _])? (?P<description>description)
      | ["'] (?!(?:topic_)?description) \w+ (?=["'])  # another key, in what is nearly JSON
    ) [ *"']* [:：] [\s*]*
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_TRAILING_SEPARATOR = re.compile(r"""[,;|]\s*["']?$|\s[-–—]\s*$|}+$""")
_EMPHASIS = re.compile(r"^[\s*`]+|[\s*`]+(?=\.?$)")
_KEY_PREFIX = re.compile("^topic[ _]?")
_QUOTED = re.compile(r"""["“„«]([^"“”«»]*)["”“»]\.?|'(.*)'\.?""")
_FULL_STOP = re.compile(r"(?<!\.\w)[.。]$")  # but not that of "U.S."
# Controls, overrides of the writing direction, and halves of a character. Other invisible
# characters, such as joiners, are part of how a script is spelled.
_NO_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Wording(NamedTuple):
    """What a language model calls a topic."""

    name: str
    description: str


def wording_in(reply: str) -> Wording:
    """Return what the reply labels as a name and a description. Either may be empty.

    Nothing without a label is taken, since it may as well be a refusal, in any language.
    """
    answer = _without_thoughts(reply)
    fields = _json_fields(answer) or _labelled_fields(answer)
    name = _FULL_STOP.sub("", _as_line(fields.get("name")))
    description = _as_line(fields.get("description"))
    return Wording(name, quote(description))


def _without_thoughts(reply: str) -> str:
    """Take out a reasoning model's thoughts.

    Either tag can be missing: a template may open the thoughts, and a limit may cut them off.
    """
    after_thoughts = reply.rpartition("</think>")[2]
    return after_thoughts.partition("<think>")[0]


def _json_fields(reply: str) -> dict[str, Any]:
    """Return the first JSON object that has a name, whatever stands around it."""
    decoder = json.JSONDecoder(strict=False)
    for brace in re.finditer("{", reply):
        try:
            decoded, _ = decoder.raw_decode(reply, brace.start())
        except ValueError:
            continue
        fields = {_KEY_PREFIX.sub("", key.lower()): value for key, value in decoded.items()}
        if "name" in fields:
            return fields
    return {}


def _labelled_fields(reply: str) -> dict[str, Any]:
    """Return what follows each label, up to the next label or the end of the line."""
    labels = list(_LABEL.finditer(reply))
    stops = [label.start() for label in labels[1:]] + [len(reply)]
    fields: dict[str, Any] = {}
    for label, stop in zip(labels, stops, strict=False):
        line = reply[label.end() : stop].partition("\n")[0]
        fields.setdefault(label.lastgroup or "other", _unwrapped(line))
    return fields


def _unwrapped(line: str) -> str:
    """Take off separators, Markdown's emphasis, and quotation marks around the whole."""
    line = _TRAILING_SEPARATOR.sub("", line.strip().strip(" *"))
    line = _EMPHASIS.sub("", line)
    quoted = _QUOTED.fullmatch(line)
    if quoted is None:
        return line
    return quoted[1] or quoted[2] or ""


def _as_line(value: Any) -> str:
    """Return a value as one line of text, which is empty if nothing of it can be seen."""
    if not isinstance(value, str):
        return ""
    words = [_NO_TEXT.sub("", word) for word in value.split()]
    if not any(character.isprintable() for character in "".join(words)):
        return ""
    return " ".join(filter(None, words))
