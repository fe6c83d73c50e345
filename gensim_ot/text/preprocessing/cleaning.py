"""Takes markup and noise out of raw text, and finds the way back to the raw characters.

Each step is a function that yields edits, and does not make them. So the same steps serve `clean`,
which makes the edits, and `origins`, which follows where each character goes.
"""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from html.entities import html5

import regex

from gensim_ot.text.preprocessing.speakers import are_conversations, labels_and_notices

# The start and stop of some characters, and what takes their place. A step yields them in order.
Edit = tuple[int, int, str]

# HTML: a comment, a script or a style; an end tag or a declaration; or what may be a start tag.
_TAG_BODY = r"""(?:[^<>"'=]|=\s*(?:"[^"]*"|'[^']*'|(?![\s"']))|'){0,5000}"""
_HTML = re.compile(
    rf"<(?:!--(?:(?!<!--).)*?-->|(script|style)\b{_TAG_BODY}>(?:(?!<\1).)*?</\1\s*>"
    rf"|(?:/[a-z][\w:-]*(?=[\s/>])|!doctype\s|\?xml){_TAG_BODY}>"
    rf"|(?P<name>[a-z][\w:-]*)(?=[\s/>])(?P<attributes>{_TAG_BODY})>)",
    re.I | re.S,
)
_END_TAG = re.compile(r"</([a-z][\w:-]*)\s*>", re.I)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(\s*=\s*(?:"[^"]*"|'[^']*'|\S*))?""")
_ELEMENTS = re.compile(
    "a|abbr|address|area|article|aside|audio|b|base|big|blockquote|body|br|button|caption|center|"
    "cite|code|col|colgroup|dd|del|details|div|dl|dt|em|embed|fieldset|figure|font|footer|form|"
    "frame|h[1-6]|head|header|hr|html|i|iframe|img|input|ins|label|li|link|main|meta|nav|nobr|"
    r"ol|option|p|param|pre|s|section|select|small|source|span|strong|sub|sup|table|tbody|td|"
    r"textarea|tfoot|th|thead|title|tr|track|tt|u|ul|video|wbr|\w+:\w+"
)
# The attributes that need no value.
_BOOLEAN_ATTRIBUTES = re.compile(
    "allowfullscreen|async|autofocus|autoplay|border|checked|compact|controls|defer|disabled|"
    "download|hidden|ismap|itemscope|loop|multiple|muted|noresize|noshade|novalidate|nowrap|open|"
    r"readonly|required|reversed|selected|data-.*"
)

# Placeholders, such as "[No abstract available]", which stand for a whole text that is missing.
_FIELD = "(?:abstract|summary|description|text|content|title|subject|comments?)"
_WITHHELD = "(?:(?:un)?available|provided|given|deleted|removed|omitted|redacted)"
_PLACEHOLDER = re.compile(
    # A translated title is in brackets too, but is longer or has a full stop after them.
    r"\s*\[[^\W\d_]+(?: [^\W\d_]+){0,2}\]\s*"
    rf"|\W{{0,9}}(?:n/a|nan?|null|not applicable|no {_FIELD}(?: (?:is |was )?{_WITHHELD})?"
    rf"(?: for this \w+)?|(?:abstract|summary) (?:is )?(?:not )?{_WITHHELD}"
    rf"|(?<=[(<])(?:blank|empty|none|no \w+|(?:\w+ ){{0,4}}{_WITHHELD}))\W{{0,9}}",
    re.I,
)

# The markup of Markdown, Jira and BBCode. This pattern and those for noise start with a set of
# characters, and then look behind, because a search passes over all other characters at once.
_MARKUP = re.compile(
    r"[!\[\]{](?i:"
    r"(?<=!)\[[^\[\]\n]{0,300}\](?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\[\]\n]*\])(?:\{[^{}\n]*\})?"
    r"""|(?<=\])\([^\s()]*?[/.#][^\s()]{0,2000}(?: "[^"\n]*")?\)"""  # Markdown's images and links
    r"|(?<=!)[^\s!|][^!|\n]{0,300}\.(?:png|jpe?g|gif|svg|bmp|webp|tiff?|heic|mp4|mov|pdf)"
    r"(?:\|[^!\n]{0,300})?!|(?<=!)https?://[^\s!|]+\|[^!\n]{0,300}!"  # Jira's images
    r"|(?<=\{)(?:code|noformat|quote|color|panel)(?::[^{}\n]{0,200})?\}"
    r"|(?<=\[)(?:(?:[~^]|cid:|image: )[^\[\]\n]{1,200}|img\b[^\[\n]{0,500}\[/img"  # attachments
    r"|/?(?:url|quote|color|size)(?:=[^\[\]\n]{1,500})?"  # BBCode
    rf"|(?:\w+ ){{0,6}}{_WITHHELD}(?: by [\w ]{{1,30}})?\.?)\])"  # a placeholder after a title
)

# Full lines of uuencode, which has no small letters; or several of base64, as in MIME and PEM.
_ENCODED_LINES = re.compile(
    r"\n(?:M[!-`]{60}\r?\n|(?:[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{12})?\r?\n){2,})+"
)

# Noise: URLs, entities, drawn lines and invisible characters.
_INVISIBLE = r"\x00\u200b\ufeff\ud800-\udfff"
_DRAWING = r"-=*_#~^!?>"
_SOFT_HYPHEN = "\u00ad"
# Scripts without spaces run straight on after an address.
_URL = r"""(?i:(?<=h)ttps?://|(?<=f)tp://|(?<=\bw)ww\.)[^\s<>"\u2e80-\ud7ff\ufeff-\uffef]+"""
_OTHER_NOISE = (
    r"(?<=<)!\[(?:CDATA\[|if [^<>\]]{0,80}\]>|endif\]>)|(?<=\])\]>"
    r"|(?<=&)lt;/?[A-Za-z][A-Za-z0-9]* ?/?&gt;"
    r"|(?<=&)(?:amp;){0,3}"
    r"(?P<entity>#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)"
    rf"|(?<=[{_DRAWING}])(?P<line>[{_DRAWING}]{{3,}})"
    rf"|(?<=[{_INVISIBLE}])[{_INVISIBLE}]*|(?<=\u00ad)"
)
_OPENERS = rf"{_DRAWING}<&\]\u00ad{_INVISIBLE}"
_NOISE = re.compile(rf"[{_OPENERS}hHfFwW](?:{_URL}|{_OTHER_NOISE})")
_NOISE_WITHOUT_URLS = re.compile(rf"[{_OPENERS}](?:{_OTHER_NOISE})")

# Words that a hyphen breaks at the end of a line.
_BROKEN_WORD = r"(?=\s)(?<=[^\W\d_]{2}.)[ \t]*\r?\n[ \t]*(?=([^\W\d_]{2,}))"
_LINE_END = re.compile(rf"[-\u2010\u00ad]{_BROKEN_WORD}")
_ASCII_LINE_END = re.compile(f"-{_BROKEN_WORD}")  # one character is found ten times as fast
_COMPOUND = re.compile(r"[\w-]+")
_KEEPS_HYPHEN = re.compile(
    r".*-.*-.*|(?:well|self|non|long|short|high|low|full|half|.{4,}ly|.{3,}ing)-.{4,}"
    r"|.*-(?:and|und|oder|based|related)"
)
_LONGEST_COMPOUND = 40  # characters that are read before a hyphen

# Accents and other marks.
_GRAPHEME = regex.compile(r"(?![ -~]{2})\X")
_MOST_MARKS = 30  # Unicode's own limit. Composing sorts a run of them in quadratic time.
# Arabic and Hebrew vowels, the tatweel and Cyrillic stress; then the shaped letters of PDFs.
_OPTIONAL_MARKS = re.compile(
    "[\u0300\u0301\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06dc\u06df-\u06e8\ufb50-\ufdef\ufe70-\ufefc](?<![^\u0400-\u04ff][\u0300\u0301])"
)


def _placeholder(text: str) -> Iterator[Edit]:
    """Blank out a text that only says that it is missing."""
    if _PLACEHOLDER.fullmatch(text):
        yield 0, len(text), " "


def _encoded_files(text: str) -> Iterator[Edit]:
    """Put an empty line in the place of each attachment."""
    for lines in _ENCODED_LINES.finditer(text):
        yield lines.start(), lines.end(), "\n\n"


def _html(text: str) -> Iterator[Edit]:
    """Put U+FEFF in the place of each tag. That ends a URL before it, and is then noise itself."""
    if "<" not in text:
        return
    closed_elements = {name.lower() for name in _END_TAG.findall(text)}
    for tag in _HTML.finditer(text):
        name = tag["name"]
        if not name or _is_start_tag(name.lower(), tag["attributes"].lower(), closed_elements):
            yield tag.start(), tag.end(), "\ufeff"


def _is_start_tag(name: str, body: str, closed_elements: set[str]) -> bool:
    """Tell a tag from text such as "List<Invoice>", "a<b and cats>dogs" or "x<y and size=3>"."""
    attributes = _ATTRIBUTE.findall(body)
    values = [value for _, value in attributes]
    if body.endswith("/") or (values and values[0]):
        return True
    is_closed = name in closed_elements
    if not is_closed and not _ELEMENTS.fullmatch(name):
        return False
    if any(values) or (is_closed and len(name) > 1):
        return True
    return all(_BOOLEAN_ATTRIBUTES.fullmatch(attribute) for attribute, _ in attributes)


def _markup(text: str) -> Iterator[Edit]:
    """Blank out images, the targets of links, and other markup."""
    for markup in _MARKUP.finditer(text):
        yield markup.start(), markup.end(), " "


def _line_end_hyphens(text: str) -> Iterator[Edit]:
    """Join ``govern-`` and ``ment``, unless the rest of the text shows them to be two words."""
    words: set[str] = set()  # of the whole text; few texts need them
    pattern = _ASCII_LINE_END if text.isascii() else _LINE_END
    for hyphen in pattern.finditer(text):
        start = hyphen.start()
        left = _COMPOUND.findall(text, max(start - _LONGEST_COMPOUND, 0), start)[-1]
        right = hyphen[1]
        if not _is_same_case(left, right):
            continue
        if not words:
            words = set(_COMPOUND.findall(pattern.sub("-", text).lower()))
        if text[start] == _SOFT_HYPHEN or _is_one_word(left.lower(), right.lower(), words):
            yield start, hyphen.end(), ""


def _is_same_case(left: str, right: str) -> bool:
    """Tell whether two halves could be one word, which those of "Anglo-Saxon" could not."""
    if left.isupper():
        return right.isupper()
    return left[-1].islower() and right.islower()


def _is_one_word(left: str, right: str, words: set[str]) -> bool:
    """Tell a broken word from a compound, given the other words of its text."""
    if left + right in words:
        return True
    stands_alone = len(right) > 3 and right in words
    return not stands_alone and not _KEEPS_HYPHEN.fullmatch(f"{left}-{right}")


def _noise(text: str) -> Iterator[Edit]:
    """Decode entities, and take out URLs, drawn lines and invisible characters."""
    may_have_url = "://" in text or "ww." in text.lower()
    pattern = _NOISE if may_have_url else _NOISE_WITHOUT_URLS
    for noise in pattern.finditer(text):
        if noise["entity"]:
            replacement = _decoded(noise["entity"])
        elif noise["line"]:
            replacement = "\n\n"  # no phrase reaches over an empty line
        elif noise[0] == _SOFT_HYPHEN:
            replacement = ""
        else:
            replacement = " "
        yield noise.start(), noise.end(), replacement


def _decoded(entity: str) -> str:
    """Return the characters of an entity, such as "eacute;". An unknown one stays as it is."""
    if entity.startswith("#") or entity in html5:
        return html.unescape("&" + entity).replace(_SOFT_HYPHEN, "")
    return "&" + entity


def _accents(text: str) -> Iterator[Edit]:
    """Compose each letter with its accents."""
    if unicodedata.is_normalized("NFC", text):
        return
    for letter in _GRAPHEME.finditer(text):
        composed = unicodedata.normalize("NFC", letter[0][: 1 + _MOST_MARKS])
        yield letter.start(), letter.end(), composed


def _optional_marks(text: str) -> Iterator[Edit]:
    """Take out the marks that a word may or may not be written with, and unshape letters."""
    if text.isascii():
        return
    for mark in _OPTIONAL_MARKS.finditer(text):
        unshaped = unicodedata.normalize("NFKC", mark[0]).strip()
        yield mark.start(), mark.end(), _OPTIONAL_MARKS.sub("", unshaped)


# The steps, in their order. A fit saves their names, so a new step does not change how it reads.
STEPS: dict[str, Callable[[str], Iterator[Edit]]] = {
    "placeholders": _placeholder,
    "encoded_files": _encoded_files,
    "html": _html,
    "markup": _markup,
    "speakers": labels_and_notices,
    "line_end_hyphens": _line_end_hyphens,
    "noise": _noise,
    "accents": _accents,
    "optional_marks": _optional_marks,
}
USUAL_STEPS = tuple(step for step in STEPS if step != "speakers")


def choose_steps(texts: Sequence[str]) -> tuple[str, ...]:
    """Return the names of the `STEPS` that suit a corpus."""
    untagged = [clean(text, ["html"]) for text in texts]
    return tuple(STEPS) if are_conversations(untagged) else USUAL_STEPS


def clean(text: str, steps: Iterable[str] = USUAL_STEPS) -> str:
    """Return a text after some of the `STEPS`."""
    for step in steps:
        edits = list(STEPS[step](text))
        if edits:
            text = apply_edits(text, edits)
    return text


def origins(
    text: str, steps: Iterable[str] = USUAL_STEPS
) -> tuple[list[int], list[tuple[int, int]]]:
    """Map a cleaned text back onto the raw one.

    Returns
    -------
    positions : list of int
        Where each cleaned character began in the raw text, and then the raw text's end.
    blanked : list of (int, int)
        The start and stop, in the raw text, of each stretch that became white space.
    """
    positions = list(range(len(text) + 1))
    blanked = []
    for step in steps:
        edits = list(STEPS[step](text))
        new_positions = []
        done = 0
        for start, stop, replacement in edits:
            new_positions += positions[done:start]
            new_positions += [positions[start]] * len(replacement)
            done = stop
            if replacement.isspace():
                blanked.append((positions[start], positions[stop]))
        positions = new_positions + positions[done:]
        text = apply_edits(text, edits)
    return positions, blanked


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return a text with some edits made. They are in order, and do not overlap."""
    parts = []
    done = 0
    for start, stop, replacement in edits:
        parts += [text[done:start], replacement]
        done = stop
    parts.append(text[done:])
    return "".join(parts)
