"""PDF and Word files."""

import io
import logging
import re
from collections import Counter, defaultdict

from gensim_ot.app.files.errors import ReadError, parsing

_QUIET = logging.NullHandler()  # pypdf logs each flaw that it works around
_MARGIN_LINES = 5  # at a page's top, and at its foot
_FEWEST_PAGES = 3
_LEAST_DENSITY = 0.4  # a book's heads alternate, so each is on half of its stretch of pages

# Word stores a text box twice, and keeps what was deleted or moved away. A form's prompts and the
# readings above Japanese words are no part of the text either.
_SHOWN = (
    "not(ancestor::*[local-name()='Fallback'] | ancestor::w:del | ancestor::w:moveFrom"
    " | ancestor::w:rt | ancestor::w:sdt[w:sdtPr/w:showingPlcHdr])"
)


def read_paragraphs(data: bytes) -> list[str]:
    """Return a Word file's paragraphs, with those in its tables and text boxes."""
    with parsing("Word file", "documents"):
        import docx
        from docx.oxml.ns import qn

        body = docx.Document(io.BytesIO(data)).element.body
        runs: dict[object, list[str]] = {p: [] for p in body.xpath(f".//w:p[{_SHOWN}]")}
        # Links, fields, insertions and content controls wrap their runs, to any depth.
        for run in body.xpath(f".//w:p//w:r[{_SHOWN}]"):
            runs[next(run.iterancestors(qn("w:p")))].append(run.text)
    return ["".join(texts) for texts in runs.values()]


def read_pages(data: bytes) -> list[str]:
    """Return a PDF's pages, without their running heads and footers."""
    with parsing("PDF", "documents"):
        import pypdf

        logging.getLogger("pypdf").addHandler(_QUIET)
        start = max(data.find(b"%PDF-"), 0)  # a mail program or a server can put a line before it
        try:
            pages = [
                page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data[start:])).pages
            ]
        except pypdf.errors.FileNotDecryptedError:
            raise ReadError("It opens only with a password. Save a copy without one.") from None
        except pypdf.errors.DependencyError as error:  # even a ban on copying is encryption
            raise ImportError(str(error)) from error
    return _without_running_heads([page.encode(errors="replace").decode() for page in pages])


def note_on_scans(pages: list[str]) -> list[str]:
    """Name the pages without text, if others have some."""
    empty = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if len(empty) in (0, len(pages)):
        return []
    numbers = ", ".join(empty[:15]) + (" and more" if empty[15:] else "")
    return [
        f"Pages without text: {numbers} ({len(empty)} of {len(pages)}). A scan needs OCR first."
    ]


def _without_running_heads(pages: list[str]) -> list[str]:
    page_lines = [page.strip().split("\n") for page in pages]
    heads = _running_heads(page_lines)
    bodies = []
    for lines in page_lines:
        body = [i for i, line in enumerate(lines) if line.strip() and _pattern(line) not in heads]
        bodies.append("\n".join(lines[body[0] : body[-1] + 1]) if body else "")
    # Where little else is left, the lines that repeat are the text.
    if sum(map(bool, bodies)) <= sum(bool(page.strip()) for page in pages) / 2:
        return pages
    return bodies


def _running_heads(page_lines: list[list[str]]) -> set[str]:
    """Return the lines that keep coming back at the same distance from a page's top or foot."""
    pages = [[_pattern(line) for line in lines if line.strip()] for lines in page_lines]
    pages = [lines for lines in pages if lines]
    pages_at = defaultdict(list)
    for number, lines in enumerate(pages):
        depth = min(len(lines), _MARGIN_LINES) if len(lines) > 1 else 0
        for place in range(-depth, depth):
            pages_at[place, lines[place]].append(number)
    holders = Counter(line for lines in pages for line in set(lines))
    fewest = 2 if len(pages) == 2 else _FEWEST_PAGES
    heads = set()
    for (_, line), numbers in pages_at.items():
        is_dense = len(numbers) >= _LEAST_DENSITY * (numbers[-1] - numbers[0] + 1)
        keeps_its_place = len(numbers) >= holders[line] / 2
        if len(numbers) >= fewest and is_dense and keeps_its_place:
            heads.add(line)
    return heads


def _pattern(line: str) -> str:
    """Return a line without what changes from page to page: its numbers, and their spacing."""
    return re.sub(r"[\d\s]+", "", line)
