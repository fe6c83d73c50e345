"""Makes raw text fit for a tokenizer, and finds the way back to the raw characters."""

import html
import re
import unicodedata
from collections.abc import Iterator
from html.entities import html5

# Scripts without spaces run straight on after an address.
_ADDRESS = r"""[^\s<>"\u2e80-\ud7ff\uff00-\uffef]+"""
# The look-ahead lets the search pass over most characters at once.
_NOISE = re.compile(
    r"(?=[-=*_#~^!?<>&hHfFwW\u00ad\u200b\ufeff\ud800-\udfff])(?:"
    rf"(?i:https?://|ftp://|\bwww\.){_ADDRESS}"
    r"|</?[A-Za-z][A-Za-z0-9]*(?:\s+[\w:-]+=[^<>]{0,2000}|\s*/?)>"
    r"|&lt;/?[A-Za-z][A-Za-z0-9]* ?/?&gt;"
    r"|&(?:amp;){0,3}(?P<entity>#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)"
    # spaCy peels a drawn line off one character at a time, in quadratic time.
    r"|(?P<line>[-=*_#~^!?>]{4,})"
    r"|[\u00ad\u200b\ufeff\ud800-\udfff])"
)
_SOFT_HYPHEN = "\u00ad"


def clean(text: str) -> str:
    """Blank out URLs, HTML tags and drawn lines, decode entities, and compose accents."""
    return _composed(_NOISE.sub(_replacement, text))


def origins(text: str) -> list[int]:
    """Return where in `text` each character of ``clean(text)`` began, and then its length."""
    places: list[int] = []
    done = 0
    for noise in _NOISE.finditer(text):
        places += [*range(done, noise.start()), *[noise.start()] * len(_replacement(noise))]
        done = noise.end()
    places += range(done, len(text))
    decoded = _NOISE.sub(_replacement, text)
    if not unicodedata.is_normalized("NFC", decoded):
        places = [places[start] for start, letter in _letters(decoded) for _ in _composed(letter)]
    return [*places, len(text)]


def pieces(text: str, longest: int) -> Iterator[str]:
    """Cut a text into parts that add up to it, between lines or words where possible."""
    start = 0
    while len(text) - start > longest:
        limit = start + longest
        cuts = (text.rfind(mark, start + longest // 2, limit) + 1 for mark in "\n。 \t")
        stop = next(filter(None, cuts), limit)
        yield text[start:stop]
        start = stop
    if text:
        yield text[start:]


def _replacement(noise: re.Match[str]) -> str:
    if noise["line"]:
        return "\n\n"  # which no phrase reaches over
    entity = noise["entity"]
    if entity is None:
        return "" if noise[0] == _SOFT_HYPHEN else " "
    known = entity.startswith("#") or entity in html5
    return html.unescape("&" + entity).replace(_SOFT_HYPHEN, "") if known else "&" + entity


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _letters(text: str) -> Iterator[tuple[int, str]]:
    """Yield the shortest runs that compose independently, each with its position."""
    start = 0
    for stop, character in enumerate(text[1:], 1):
        if unicodedata.combining(unicodedata.normalize("NFD", character)[0]):
            continue
        letter = text[start:stop]
        if _composed(letter + character) == _composed(letter) + _composed(character):
            yield start, letter
            start = stop
    yield start, text[start:]
