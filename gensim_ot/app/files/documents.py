"""Reads the text of PDF and Word files."""

import io
import logging
import re
from collections import Counter, defaultdict

from gensim_ot.app.files.errors import MOST_LISTED, ReadError, parsing

_QUIET = logging.NullHandler()  # pypdf logs each flaw that it works around

# A running head is a line that recurs at the top or the foot of the pages.
_MARGIN_LINES = 5  # how far from the top, or from the foot, it can be
_FEWEST_PAGES = 3  # that it must be on, unless the file has only two
_LEAST_DENSITY = 0.4  # share of its stretch of pages that it is on; a book's heads alternate

# The XPath condition for what Word shows as text. Word stores a text box twice, and keeps what was
# deleted or moved away. A form's prompts and the readings above Japanese words are no text either.
_IS_SHOWN = (
    "not(ancestor::*[local-name()='Fallback'] | ancestor::w:del | ancestor::w:moveFrom"
    " | ancestor::w:rt | ancestor::w:sdt[w:sdtPr/w:showingPlcHdr])"
)


def read_paragraphs(data: bytes) -> list[str]:
    """Return a Word file's paragraphs, with those in its tables and text boxes."""
    with parsing("Word file", extra="documents"):
        import docx
        from docx.oxml.ns import qn

        body = docx.Document(io.BytesIO(data)).element.body
        paragraphs = body.xpath(f".//w:p[{_IS_SHOWN}]")
        pieces: dict[object, list[str]] = {paragraph: [] for paragraph in paragraphs}
        # Links, fields, insertions and content controls wrap their runs, to any depth.
        for run in body.xpath(f".//w:p//w:r[{_IS_SHOWN}]"):
            paragraph = next(run.iterancestors(qn("w:p")))
            pieces[paragraph].append(run.text)
    return ["".join(texts) for texts in pieces.values()]


def read_pages(data: bytes) -> list[str]:
    """Return a PDF's pages, without their running heads and footers."""
    with parsing("PDF", extra="documents"):
        import pypdf

        logging.getLogger("pypdf").addHandler(_QUIET)
        start = max(data.find(b"%PDF-"), 0)  # a mail program or a server can put a line before it
        try:
            reader = pypdf.PdfReader(io.BytesIO(data[start:]))
            pages = [page.extract_text() for page in reader.pages]
        except pypdf.errors.FileNotDecryptedError:
            raise ReadError("It opens only with a password. Save a copy without one.") from None
        except pypdf.errors.DependencyError as error:  # even a ban on copying is encryption
            raise ImportError(str(error)) from error
    pages = [page.encode(errors="replace").decode() for page in pages]  # mends broken Unicode
    return _without_running_heads(pages)


def notes_on_scans(pages: list[str]) -> list[str]:
    """Return a note that names the pages without text, if other pages have some."""
    empty = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if not empty or len(empty) == len(pages):
        return []
    numbers = ", ".join(empty[:MOST_LISTED])
    if len(empty) > MOST_LISTED:
        numbers += " and more"
    return [
        f"Pages without text: {numbers} ({len(empty)} of {len(pages)}). A scan needs OCR first."
    ]


def _without_running_heads(pages: list[str]) -> list[str]:
    lines_by_page = [page.strip().split("\n") for page in pages]
    heads = _find_running_heads(lines_by_page)
    bodies = [_body(lines, heads) for lines in lines_by_page]

    # Where little else is left, the lines that repeat are the text.
    pages_with_text = sum(1 for page in pages if page.strip())
    pages_with_body = sum(1 for body in bodies if body)
    return bodies if pages_with_body > pages_with_text / 2 else pages


def _body(lines: list[str], heads: set[str]) -> str:
    """Return a page from its first line that is no running head to its last."""
    positions = [
        position
        for position, line in enumerate(lines)
        if line.strip() and _without_numbers(line) not in heads
    ]
    if not positions:
        return ""
    return "\n".join(lines[positions[0] : positions[-1] + 1])


def _find_running_heads(lines_by_page: list[list[str]]) -> set[str]:
    """Return the lines that keep coming back at the same distance from a page's top or foot."""
    pages = [[_without_numbers(line) for line in lines if line.strip()] for lines in lines_by_page]
    pages = [lines for lines in pages if lines]

    pages_at = defaultdict(list)  # by a line's position, negative from the foot, and its text
    for number, lines in enumerate(pages):
        depth = min(len(lines), _MARGIN_LINES) if len(lines) > 1 else 0
        for position in range(-depth, depth):
            pages_at[position, lines[position]].append(number)
    pages_anywhere = Counter(line for lines in pages for line in set(lines))
    fewest_pages = 2 if len(pages) == 2 else _FEWEST_PAGES

    heads = set()
    for (_, line), numbers in pages_at.items():
        stretch = numbers[-1] - numbers[0] + 1
        is_dense = len(numbers) >= _LEAST_DENSITY * stretch
        keeps_its_place = len(numbers) >= pages_anywhere[line] / 2
        if len(numbers) >= fewest_pages and is_dense and keeps_its_place:
            heads.add(line)
    return heads


def _without_numbers(line: str) -> str:
    """Return a line without what changes from page to page: its numbers, and their spacing."""
    return re.sub(r"[\d\s]+", "", line)
