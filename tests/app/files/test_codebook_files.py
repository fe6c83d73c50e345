"""Codebooks as people write them."""

import json

import pytest
from saved_files import workbook

from gensim_ot.app.files.codebook import read_codebook

BOOK = {
    "Late": "The flight is late: by hours - or days.",
    "Lost bag": "A bag never came back to its owner.",
    "Name": "The name on a ticket is spelt wrongly.",
    "Code": "A booking code is not accepted online.",
    "Other": "Anything else.",
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_codebook(tmp_path / name)

    return save_and_read


def lines(form, book=BOOK):
    rows = enumerate(book.items(), 1)
    return "".join(form.format(n=n, name=name, says=says) + "\n" for n, (name, says) in rows)


@pytest.mark.parametrize(
    ("name", "top", "form"),
    [
        ("a.csv", "", "{name},{says}"),
        ("a.csv", "", "{n},{name},{says}"),
        ("a.csv", "", "{name}: {says}"),
        ("a.csv", "Code name,When to use\n", "{name},{says}"),
        ("a.csv", "Code name, When to use\n", "{name}, {says}"),
        ("a.csv", "code_name,codeDescription\n", "{name},{says}"),
        ("a.csv", "No,Code,Definition\n", "{n},{name},{says}"),
        ("a.csv", "Code,Label,Definition\n", "C0{n},{name},{says}"),
        ("a.csv", "Theme,Code,Definition\n", ",{name},{says}"),
        ("a.csv", "Definition,Code\n", "{says},{name}"),
        ("a.csv", "Complaint,Definition\n", "{name},{says}"),
        ("a.csv", "Code,Definition,When not to use,Count\n", "{name},{says},For refunds.,{n}"),
        ("a.csv", "```csv\nCode,Definition,Status\n", "{name},{says},agreed"),
        ("a.csv", "Kategorie;Beschreibung\n", "{name};{says}"),
        ("a.csv", "Our codes;\nBy;Sam\n;\nCode;Definition\n", "{name};{says}\n;"),
        ("a.csv", "Our codes,\n,\n", "{name},{says}"),
        ("a.tsv", "name\tmeaning\n", "{name}\t{says}"),
        ("a.txt", "", "{name}: {says}\n"),
        ("a.txt", "Our codes\n\n", "{n}. {name} – {says}"),
        ("a.txt", "Code\tDefinition\n", "{name}\t{says}"),
        ("a.md", "# Codes\n", "- **{name}**: {says}"),
        ("a.md", "| Code | Definition |\n|---|---|\n", "| {name} | {says} |"),
    ],
)
def test_a_codebook_gives_its_codes(name, top, form, read):
    assert read(top + lines(form), name) == BOOK


def test_workbooks_and_json(read):
    rows = [[n, *code] for n, code in enumerate(BOOK.items())]
    assert read(workbook(a=[["No", "Code", "Definition"], *rows]), "a.xlsx") == BOOK
    assert read(json.dumps(BOOK).encode("utf-16"), "a.json") == BOOK


def test_a_closing_fence_is_no_code(read):
    assert read("```\n" + lines("{name},{says}") + "```\n") == BOOK


def test_the_first_code_may_be_called_name(read):
    book = {"Name": BOOK["Name"]} | BOOK
    assert list(read(lines("{name},{says}", book))) == list(book)


def test_codes_may_be_numbers_or_have_no_sentence(read):
    assert read("Code,Definition\n1,Late.\n2,Lost.\n") == {"1": "Late.", "2": "Lost."}
    assert read("Code\nLate\nLost bag\n") == {"Late": "", "Lost bag": ""}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,x\nA,y\n", "twice"),
        ("a.json", '{"a": "x", "b": "y", "a": "z"}', "twice"),
        ("a.csv", "a,x\n", "two codes"),
        ("a.csv", "Code,Definition\n", "two codes"),
        ("a.txt", "# Codes\n", "two codes"),
        ("a.csv", "a,x\n,y\n", "no code beside it"),
        ("a.csv", "Kod,Açıklama\n" + lines("{name},{says}"), "line 1, may be a header or a code"),
        ("a.csv", "Code,What we look for\n" + lines("{name},{says}"), "may be a header"),
        ("a.txt", lines("{name}\n{says}"), "where a code's name should"),
        ("a.json", '[{"code": "a"}]', "In JSON"),
    ],
)
def test_an_unclear_codebook_is_refused_with_the_cure(name, content, message, read):
    with pytest.raises(ValueError, match=f"{message}.*columns Code and Definition"):
        read(content, name)
