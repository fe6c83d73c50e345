"""Takes markup and noise out of raw text, and finds the way back to the raw characters."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from html.entities import html5

import regex

from gensim_ot.text.preprocessing.speakers import are_conversations, labels_and_notices

# The start and stop of some characters, and what takes their place.
Edit = tuple[int, int, str]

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
_FLAGS = re.compile(
    "allowfullscreen|async|autofocus|autoplay|border|checked|compact|controls|defer|disabled|"
    "download|hidden|ismap|itemscope|loop|multiple|muted|noresize|noshade|novalidate|nowrap|open|"
    r"readonly|required|reversed|selected|data-.*"
)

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
# A pattern that starts with a set of characters passes over all others at once.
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
_ENCODED = re.compile(
    r"\n(?:M[!-`]{60}\r?\n|(?:[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{12})?\r?\n){2,})+"
)

_INVISIBLE, _DRAWING, _SOFT_HYPHEN = r"\x00\u200b\ufeff\ud800-\udfff", r"-=*_#~^!?>", "\u00ad"
# Scripts without spaces run straight on after an address.
_URL = r"""(?i:(?<=h)ttps?://|(?<=f)tp://|(?<=\bw)ww\.)[^\s<>"\u2e80-\ud7ff\ufeff-\uffef]+"""
_OTHERS = (
    r"(?<=<)!\[(?:CDATA\[|if [^<>\]]{0,80}\]>|endif\]>)|(?<=\])\]>"
    r"|(?<=&)lt;/?[A-Za-z][A-Za-z0-9]* ?/?&gt;"
    r"|(?<=&)(?:amp;){0,3}"
    r"(?P<entity>#[0-9]{1,7};|#[xX][0-9A-Fa-f]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)"
    rf"|(?<=[{_DRAWING}])(?P<line>[{_DRAWING}]{{3,}})"
    rf"|(?<=[{_INVISIBLE}])[{_INVISIBLE}]*|(?<=\u00ad)"
)
_OPENERS = rf"{_DRAWING}<&\]\u00ad{_INVISIBLE}"
_NOISE = re.compile(rf"[{_OPENERS}hHfFwW](?:{_URL}|{_OTHERS})")
_NOISE_WITHOUT_URLS = re.compile(rf"[{_OPENERS}](?:{_OTHERS})")

_BROKEN_WORD = r"(?=\s)(?<=[^\W\d_]{2}.)[ \t]*\r?\n[ \t]*(?=([^\W\d_]{2,}))"
_LINE_END = re.compile(rf"[-\u2010\u00ad]{_BROKEN_WORD}")
_ASCII_LINE_END = re.compile(f"-{_BROKEN_WORD}")  # one character is found ten times as fast
_COMPOUND = re.compile(r"[\w-]+")
_KEEPS_HYPHEN = re.compile(
    r".*-.*-.*|(?:well|self|non|long|short|high|low|full|half|.{4,}ly|.{3,}ing)-.{4,}"
    r"|.*-(?:and|und|oder|based|related)"
)
_GRAPHEME = regex.compile(r"(?![ -~]{2})\X")
_MOST_MARKS = 30  # Unicode's own limit. Composing sorts a run of them in quadratic time.
# Arabic and Hebrew vowels, the tatweel and Cyrillic stress; then the shaped letters of PDFs.
_OPTIONAL_MARKS = re.compile(
    "[\u0300\u0301\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670"
    "\u06d6-\u06dc\u06df-\u06e8\ufb50-\ufdef\ufe70-\ufefc](?<![^\u0400-\u04ff][\u0300\u0301])"
)


def _placeholder(text: str) -> Iterator[Edit]:
    if _PLACEHOLDER.fullmatch(text):
        yield 0, len(text), " "


def _encoded_files(text: str) -> Iterator[Edit]:
    return ((*found.span(), "\n\n") for found in _ENCODED.finditer(text))


def _html(text: str) -> Iterator[Edit]:
    """Find tags. None of "List<Invoice>", "a<b and cats>dogs" and "x<y and size=3>" is one."""
    if "<" not in text:
        return
    closed = {name.lower() for name in _END_TAG.findall(text)}
    for tag in _HTML.finditer(text):
        name, rest = (tag["name"] or "").lower(), (tag["attributes"] or "").lower()
        attributes = _ATTRIBUTE.findall(rest)
        has_value = [bool(value) for _, value in attributes]
        is_plausible = (
            any(has_value)
            or all(_FLAGS.fullmatch(flag) for flag, _ in attributes)
            or (name in closed and len(name) > 1)
        )
        is_element = name in closed or _ELEMENTS.fullmatch(name)
        if not name or rest.endswith("/") or any(has_value[:1]) or (is_element and is_plausible):
            yield *tag.span(), "\ufeff"  # which ends a URL before it, and is then noise itself


def _markup(text: str) -> Iterator[Edit]:
    return ((*found.span(), " ") for found in _MARKUP.finditer(text))


def _line_end_hyphens(text: str) -> Iterator[Edit]:
    """Join ``govern-`` and ``ment``, unless the rest of the text shows them to be two words."""
    words: set[str] = set()
    for hyphen in (_ASCII_LINE_END if text.isascii() else _LINE_END).finditer(text):
        start = hyphen.start()
        left, right = _COMPOUND.findall(text, max(start - 40, 0), start)[-1], hyphen[1]
        if right.isupper() if left.isupper() else left[-1].islower() and right.islower():
            words = words or set(_COMPOUND.findall(_LINE_END.sub("-", text).lower()))
            left, right = left.lower(), right.lower()
            is_compound = (len(right) > 3 and right in words) or _KEEPS_HYPHEN.fullmatch(
                f"{left}-{right}"
            )
            if not is_compound or left + right in words or hyphen[0][0] == _SOFT_HYPHEN:
                yield *hyphen.span(), ""


def _noise(text: str) -> Iterator[Edit]:
    """Find URLs, drawn lines, invisible characters and entities."""
    pattern = _NOISE if "://" in text or "ww." in text.lower() else _NOISE_WITHOUT_URLS
    for noise in pattern.finditer(text):
        if entity := noise["entity"]:
            is_known = entity.startswith("#") or entity in html5
            new = html.unescape("&" + entity) if is_known else "&" + entity
        else:  # no phrase reaches over an empty line
            new = "\n\n" if noise["line"] else noise[0] if noise[0] == _SOFT_HYPHEN else " "
        yield *noise.span(), new.replace(_SOFT_HYPHEN, "")


def _accents(text: str) -> Iterator[Edit]:
    if not unicodedata.is_normalized("NFC", text):
        for letter in _GRAPHEME.finditer(text):
            yield *letter.span(), unicodedata.normalize("NFC", letter[0][: 1 + _MOST_MARKS])


def _optional_marks(text: str) -> Iterator[Edit]:
    for mark in () if text.isascii() else _OPTIONAL_MARKS.finditer(text):
        yield *mark.span(), _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKC", mark[0]).strip())


# In their order. A fit saves their names, so that a new step does not change how it reads.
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
        if edits := list(STEPS[step](text)):
            text = _edited(text, edits)
    return text


def origins(
    text: str, steps: Iterable[str] = USUAL_STEPS
) -> tuple[list[int], list[tuple[int, int]]]:
    """Return where each cleaned character began, with the text's end; and what was blanked out."""
    places, blanked = list(range(len(text) + 1)), []
    for step in steps:
        edits, moved, done = list(STEPS[step](text)), [], 0
        for start, stop, new in edits:
            moved += places[done:start] + [places[start]] * len(new)
            done = stop
            if new.isspace():
                blanked.append((places[start], places[stop]))
        text, places = _edited(text, edits), moved + places[done:]
    return places, blanked


def _edited(text: str, edits: Iterable[Edit]) -> str:
    parts, done = [], 0
    for start, stop, new in edits:
        parts += [text[done:start], new]
        done = stop
    return "".join([*parts, text[done:]])
