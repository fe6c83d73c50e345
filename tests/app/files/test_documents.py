"""PDF and Word files."""

import io
import random

import docx
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from saved_files import pdf

from gensim_ot import read_texts
from gensim_ot.app.files.errors import ReadError

WORDS = ["card", "parcel", "refund", "login", "price", "crash", "delay", "staff"]
PAGES = [f"about the {word}\nand more on {word}s" for word in WORDS]


def encrypted(password, algorithm):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf(*PAGES)))
    writer.encrypt(password, "owner", algorithm=algorithm)
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "layout",
    [
        lambda n, page: f"{page}\nAcme Ltd, confidential",
        lambda n, page: f"Annual report\n{page}\nAcme Ltd\nPage {n + 7} of 20",
        lambda n, page: f"{n} Annual report\n{page}" if n % 2 else f"Acme Ltd {n}\n{page}",
        lambda n, page: f"{'Methods' if n < 4 else 'Results'}\n{page}\n{n}",
    ],
    ids=["footer", "both", "alternating", "chapters"],
)
def test_running_heads_are_left_out(layout, read, tmp_path):
    assert read(pdf(*map(layout, range(8), PAGES)), "a.pdf").texts == PAGES
    assert read_texts(tmp_path).texts == ["\n".join(PAGES)]


def test_lines_that_only_repeat_stay(read):
    rng = random.Random(0)
    pages = ["\n".join(rng.sample(WORDS, 5)) for _ in range(40)]
    assert read(pdf(*pages), "a.pdf").texts == pages
    assert read(pdf(*[PAGES[0]] * 4), "a.pdf").texts == [PAGES[0]] * 4


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_only_a_password_for_opening_stops_a_pdf(algorithm, read):
    assert read(encrypted("", algorithm), "a.pdf").texts == PAGES
    with pytest.raises(ReadError, match="opens only with a password"):
        read(encrypted("secret", algorithm), "a.pdf")


@pytest.mark.parametrize(
    "start", [b"\n", b"\xef\xbb\xbf", b"Content-Type: application/pdf\r\n\r\n"]
)
def test_a_pdf_may_begin_late(start, read):
    assert read(start + pdf(*PAGES), "a.pdf").texts == PAGES


def test_scanned_pages_are_named(read, tmp_path):
    note = r"Pages without text: 2, 3 \(2 of 4\).*OCR"
    with pytest.warns(UserWarning, match=note):
        result = read(pdf(PAGES[0], "", "", PAGES[1]), "a.pdf")
    assert result.sources == ["page 1", "page 4"]
    with pytest.warns(UserWarning, match=f"a.pdf: {note}"):
        read_texts(tmp_path)


RUN = "<w:r><w:t>red</w:t></w:r>"
CONTROL = "<w:sdt><w:sdtPr>{}</w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("inner", "shown"),
    [
        (CONTROL.format("", RUN), "red"),
        (f"<w:ins><w:hyperlink><w:smartTag>{RUN}</w:smartTag></w:hyperlink></w:ins>", "red"),
        (f"<w:moveFrom>{RUN}</w:moveFrom><w:moveTo>{RUN}</w:moveTo>", "red"),
        (f"<w:r><w:ruby><w:rt>{RUN}</w:rt><w:rubyBase>{RUN}</w:rubyBase></w:ruby></w:r>", "red"),
        (CONTROL.format("<w:showingPlcHdr/>", RUN), ""),
    ],
)
def test_a_paragraph_has_the_words_that_word_shows(inner, shown, read):
    document = docx.Document()
    paragraph = document.add_paragraph("the ")
    paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))
    paragraph.add_run(" card")
    file = io.BytesIO()
    document.save(file)
    assert read(file.getvalue(), "a.docx").texts == [f"the {shown} card"]
