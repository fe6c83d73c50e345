"""Turns a file's bytes into text, and refuses binary data."""

import re

from gensim_ot.app.files.errors import ReadError, excerpt
from gensim_ot.app.files.grid import with_unix_newlines

_BINARY = (
    "It is binary data, not text. Unpack it if it is an archive, and otherwise export it as CSV "
    "from the program that made it."
)
# The header of a binary format is full of zeros. An export from a database can have a stray one.
_HEADER_CHARACTERS = 2000
_MOST_ZEROS = 3
_LOST = "\ufffd"  # what stands for bytes that the encoding does not have
_MOST_LOST = 0.01  # share of the characters; above it, the encoding that was given is wrong


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return the text with Unix line ends, and a note if any of its letters may be wrong.

    Without an `encoding`, it is detected.
    """
    used = encoding or _detect_encoding(data)
    try:
        text = data.decode(used, errors="replace")
    except LookupError:
        raise ReadError(f"{used!r} is not an encoding.", "encoding", "utf-8", "cp1252") from None
    if text.rstrip("\0").count("\0", 0, _HEADER_CHARACTERS) > _MOST_ZEROS:
        raise ReadError(f"Read as {encoding}: {_BINARY}" if encoding else _BINARY)
    text = with_unix_newlines(text.lstrip("\ufeff")).replace("\0", " ")

    is_guess = not encoding and not used.lower().startswith("utf")
    if is_guess:
        return text, _notes_on_guess(text, used)
    if _LOST not in text:
        return text, []
    lost = text.count(_LOST)
    problem = (
        f"Read as {used}, {_point_at(text, text.index(_LOST))}. Characters that are lost: {lost:,}."
    )
    if encoding and lost > _MOST_LOST * len(text):
        raise ReadError(problem, "encoding", "cp1252", "cp1251")
    return text, [problem]


def _detect_encoding(data: bytes) -> str:
    import chardet

    # The only letter that tells two encodings apart may come at the very end.
    encoding = chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ReadError(_BINARY)
    return encoding


def _notes_on_guess(text: str, encoding: str) -> list[str]:
    """Show the user the first letter that depends on the guess, if any does."""
    letter = re.search(r"[^\x00-\x7f]", text)
    if not letter:
        return []
    return [
        f"It was read as {encoding}, so {_point_at(text, letter.start())}. "
        "If that is wrong, give its encoding, which is utf-8 for a damaged Unicode file."
    ]


def _point_at(text: str, position: int) -> str:
    """Name a character's line, and quote its surroundings."""
    line = text.count("\n", 0, position) + 1
    surroundings = text[max(position - 15, 0) : position + 25]
    return f"line {line} has {excerpt(surroundings)}"
