"""Turns bytes into text, and refuses binary data."""

import re

from gensim_ot.app.files.errors import ReadError, excerpt

_BINARY = (
    "It is binary data, not text. Unpack it if it is an archive, and otherwise export it as CSV "
    "from the program that made it."
)
# The header of a binary format is full of zeros. An export from a database can have a stray one.
_HEADER_CHARACTERS = 2000
_MOST_ZEROS = 3


def decode(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return the text with Unix line ends, and a note if any of its letters may be wrong."""
    import chardet

    used = (
        encoding or chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    )
    if used is None:
        raise ReadError(_BINARY)
    try:
        text = data.decode(used, errors="replace")
    except LookupError:
        raise ReadError(f"{used!r} is not an encoding.", "encoding", "utf-8", "cp1252") from None
    if text.rstrip("\0").count("\0", 0, _HEADER_CHARACTERS) > _MOST_ZEROS:
        raise ReadError(f"Read as {encoding}: {_BINARY}" if encoding else _BINARY)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")

    is_guess = not (encoding or used.lower().startswith("utf"))
    doubt = re.search(r"[^\x00-\x7f]" if is_guess else "\ufffd", text)
    if not doubt:
        return text, []
    line = text.count("\n", 0, doubt.start()) + 1
    found = f"line {line} has {excerpt(text[max(doubt.start() - 15, 0) : doubt.start() + 25])}"
    if is_guess:
        cure = "If that is wrong, give its encoding, which is utf-8 for a damaged Unicode file."
        return text, [f"It was read as {used}, so {found}. {cure}"]
    damaged = text.count("\ufffd")
    problem = f"Read as {used}, {found}. Characters that are lost: {damaged:,}."
    if encoding and damaged > len(text) / 100:
        raise ReadError(problem, "encoding", "cp1252", "cp1251")
    return text, [problem]
