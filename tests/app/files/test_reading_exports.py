"""What survey tools, databases, spreadsheets and word processors write."""

import gzip
import io
import json
import sys
import zipfile

import docx
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table
from saved_files import pdf, workbook

from gensim_ot import read_texts
from gensim_ot.app.files.errors import ReadError

TEXTS = ["the card was declined", "my parcel never came", "the app keeps crashing"]
FRAME = pd.DataFrame({"id": [1, 2, 3], "body": TEXTS})
RECORDS = FRAME.to_dict("records")
ANSWERS = [["2024-03-04", "100", text] for text in TEXTS]
QUALTRICS = [
    ["StartDate", "Progress", "Q1"],
    ["Start Date", "Progress", "What went wrong?"],
]


def as_csv(rows):
    return pd.DataFrame(rows).to_csv(index=False, header=False)


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("save", [as_csv, lambda rows: workbook(a=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    "headers",
    [
        [*QUALTRICS, ['{"ImportId":"startDate"}', '{"ImportId":"p"}', '{"ImportId":"QID1"}']],
        QUALTRICS,
        [["StartDate", "Score", "What went wrong?"], ["", "Response", "Open-Ended Response"]],
    ],
)
def test_more_headers_of_a_survey_are_not_answers(headers, save, read):
    with pytest.warns(UserWarning, match=f"Skipped {len(headers) - 1} header row"):
        result = read(save(headers + ANSWERS), date="StartDate")
    assert (result.texts, result.counts["header_rows"]) == (TEXTS, len(headers) - 1)


def test_joined_exports_lose_their_second_header(read):
    with pytest.warns(UserWarning, match="Skipped 1 header row"):
        assert read(FRAME.to_csv(index=False) * 2).texts == TEXTS * 2


JSON = {
    "wrapped": json.dumps({"count": 3, "tickets": RECORDS}),
    "indented": json.dumps({"result": {"tickets": RECORDS}, "errors": []}, indent=2),
    "joined": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "lists": json.dumps(FRAME.to_dict("list")),
    "named index": FRAME.set_axis(list("abc")).to_json(),
    **{orient: FRAME.to_json(orient=orient) for orient in ("columns", "index", "split", "table")},
}


@pytest.mark.parametrize("layout", JSON)
def test_json_gives_a_row_for_each_record(layout, read):
    assert read(JSON[layout], "a.json").texts == TEXTS


@pytest.mark.parametrize("name", ["tweets.js", "tweets.json", "tweets.txt"])
@pytest.mark.parametrize(
    "start", ["window.YTD.tweets.part0 = ", "const rows =\n", "export default "]
)
def test_json_in_a_script(start, name, read):
    records = [{"tweet": {"id": "1", "full_text": text}} for text in TEXTS]
    assert read(f"{start}{json.dumps(records, indent=2)};\n", name).texts == TEXTS


def test_an_indented_list_of_strings_under_any_name(read):
    assert read(json.dumps(TEXTS, indent=2), "a.txt").texts == TEXTS


def test_a_number_in_json_keeps_its_spelling(read):
    content = '{"text": "a", "app": {"v": 1.10}}\n{"text": "b", "app": {"v": 1.1}}\n'
    assert read(content, "a.jsonl", group="app.v").groups == ["1.10", "1.1"]


@pytest.mark.parametrize(
    ("top", "text"),
    [(["Survey"], None), (["Survey"], "Respons"), (["About", "Likes", "Dislikes"], None)],
)
def test_advice_works_where_columns_share_a_name(top, text, read):
    rows = [top, ["id", "Response", "Response"]]
    content = workbook(a=rows + [[n, answer, answer.upper()] for n, answer in enumerate(TEXTS)])
    with pytest.raises(ReadError) as caught:
        read(content, "a.xlsx", text=text)
    with pytest.warns(UserWarning, match="Skipped"):
        result = [read(content, "a.xlsx", text=name).texts for name in caught.value.examples]
    assert result == [TEXTS, [answer.upper() for answer in TEXTS]]


def test_of_several_lists_one_must_be_named(read):
    content = json.dumps({"tickets": RECORDS, "users": [{"name": "Sam"}]})
    with pytest.raises(ReadError, match='Try sheet="tickets" or sheet="users"'):
        read(content, "a.json")
    assert read(content, "a.json", sheet="tickets").texts == TEXTS
    with pytest.raises(ReadError, match="'data' holds lists of records"):
        read((json.dumps({"data": RECORDS}) + "\n") * 2, "a.jsonl")


@pytest.mark.parametrize("record", [RECORDS[0], {"tweet": RECORDS[0]}])
def test_one_record_is_one_row(record, read):
    assert read(json.dumps(record), "a.jsonl").texts == TEXTS[:1]


def test_nested_fields_are_columns(read):
    records = [{"tweet": {"id": 2**60 + 1, "full_text": text}} for text in TEXTS]
    for content in "\n".join(map(json.dumps, records)), pd.DataFrame(records).to_parquet():
        result = read(content, "tweets")
        assert (result.texts, result.columns["text"]) == (TEXTS, "tweet.full_text")
        assert result.table["tweet.id"][0] == str(2**60 + 1)


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        ("\nPMID- 1\nTI  - A title\nAB  - An abstract\n", "export CSV"),
        ("Provider: A press\n\nTY  - JOUR\nAB  - An abstract\nER  -\n", "export CSV"),
        ("FN Web of Science\nVR 1.0\nPT J\nAB An abstract\nER\n", "export CSV"),
        ("RT Journal Article\nA1 Quill, A.\nT1 A title\nAB An abstract\n\n" * 3, "records"),
        ("%0 Journal Article\n%T A title\n%X An abstract\n\n" * 3, "records"),
        ("Title: One\nAuthor: Quill\nAbstract: It is\nwrapped\n\n" * 3, "records"),
        ("product/id: 7\nreview/score: 5\nreview/text: Good\n\n" * 3, "records"),
        ("{'id': 1, 'text': 'Good'}\n" * 3, "json.dump"),
        ("0:0:0.0 --> 0:0:3.4\nAda Quill\nHello\n", "subtitles"),
        ("@article{key,\n  abstract = {An abstract},\n}\n", "export CSV"),
        ("From a@example.com Mon Jan  1 10:00:00 2024\nSubject: Hi\n\nHello\n", "e-mail. Export"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHello\n", "subtitles"),
        ("<?xml version='1.0'?>\n<a>Hello</a>\n", "XML"),
        ("UT\tTI\nx\tA title\t\ny\tAnother\n", "may be a table"),
    ],
)
def test_records_are_not_read_by_the_line(content, cure, read):
    with pytest.raises(ReadError, match=f'{cure}.*format="lines"'):
        read(content, "a.txt")


@pytest.mark.parametrize(
    "lines",
    [
        ["13/01/2024, 9:00 pm - Ada: hello", "13/01/2024, 9:01 pm - Ben: hi"] * 5,
        ["00:01:02\tAda Quill:\thello", "00:01:09\tBen Oduya:\thi"] * 5,
        ["Question: Why?", "Answer: It broke."] * 5,
        ["Title: An interview", "Date: Monday", *["Ada: Why?", "Ben: It broke."] * 5] * 2,
        ["RT @ada: it broke", "OK thanks", "US rates rise"] * 5,
        ["[Solved] it broke", "x = [1] fails"],
    ],
)
def test_chats_and_transcripts_are_read_by_the_line(lines, read):
    assert read("\n".join(lines), "a.txt").texts == lines


def test_a_tabbed_export_of_abstracts(read):
    content = "PT\tAB\tPY\n" + "".join(f"J\t{text}\t2024\t\n" for text in TEXTS)
    assert read(content, "savedrecs.txt").texts == TEXTS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Посылка так и не пришла, а поддержка не отвечает уже неделю"),
        ("gbk", "包裹一直没有送到，客服也一个星期没有回复我的问题"),
        (
            "cp1254",
            "Kargom hâlâ gelmedi, müşteri hizmetleri bir haftadır yanıt vermiyor, çağrı yok",
        ),
        ("cp1252", "The café’s reader failed, and the price rose by €5"),
    ],
)
def test_an_encoding_is_detected_and_announced(encoding, text, read):
    content = f"id;text\n1;{text}\n".encode(encoding)
    with pytest.warns(UserWarning, match="was read as .* line 2 .*give its encoding"):
        assert read(content).texts == [text]
    assert read(content, encoding=encoding).texts == [text]


def test_damaged_unicode_is_read_with_the_encoding_that_the_warning_gives(read):
    content = ("text\n" + "Привет\n" * 20 + "мир").encode() + b"\xff\n"
    with pytest.warns(UserWarning, match="utf-8 for a damaged"):
        read(content)
    with pytest.warns(UserWarning, match="line 22 .* lost: 1"):
        assert read(content, encoding="utf-8").texts[-2:] == ["Привет", "мир\ufffd"]


@pytest.mark.parametrize("text", [None, "body"])
def test_a_cell_that_says_text_is_no_header(text, read):
    result = read(FRAME.assign(kind=["text", "image", "body"]).to_csv(), text=text)
    assert (result.texts, list(result.table)) == (TEXTS, ["column 1", "id", "body", "kind"])


def test_stray_quotes_hide_no_rows(read):
    texts = ['"I am angry', "fine", 'a screen of 15"']
    content = "id\ttext\n" + "".join(f"{i}\t{text}\n" for i, text in enumerate(texts))
    assert read(content, "a.tsv").texts == texts
    with pytest.warns(UserWarning, match="line 2 seems to hold whole rows"):
        read(content.replace("\t", ","))


def test_a_tabbed_file_may_quote_its_names_and_indented_lines(read):
    assert read('"n"\t"text"\n1\t"Error\n\tat main"\n', "a.txt").texts == ["Error\n\tat main"]


def test_merged_cells_escapes_and_texts_that_look_like_formulas(read):
    book = openpyxl.Workbook()
    for row in ["shop", "text"], ["North", "a_x000A_b"], [None, "=) thanks"], ["South", "c"]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    result = read(saved(book), group="shop")
    assert (result.texts, result.groups) == (
        ["a\nb", "=) thanks", "c"],
        ["North", "North", "South"],
    )


def test_a_formula_gives_its_saved_value_if_it_has_one(read):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "=so & so"])
        sheet.write_formula(2, 0, "=-too slow", None, "#NAME?")
        sheet.write_formula(3, 0, '=LOWER("A")', None, "a")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Sheet1!A1:A2"})
        book.add_chartsheet().set_chart(chart)
    assert read(file.getvalue()).texts == ["=so & so", "-too slow", "a"]


def test_a_far_cell_is_refused_before_the_sheet_is_filled(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "text"
    with pytest.raises(ReadError, match="limit of 50,000,000 cells"):
        read(saved(book))


def test_xls_and_ods(read):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for row, text in enumerate(["body", *TEXTS]):
        sheet.write(row, 0, text)
    assert read(saved(book), "a.xls").texts == TEXTS
    book = opendocument.OpenDocumentSpreadsheet()
    sheet = table.Table(name="a")
    book.spreadsheet.addElement(sheet)
    for words in "body", *TEXTS:
        row = table.TableRow()
        sheet.addElement(row)
        row.addElement(table.TableCell(valuetype="string", stringvalue=words))
    assert read(saved(book), "a.ods").texts == TEXTS


def test_a_document_gives_its_pages_or_paragraphs(read):
    document = docx.Document()
    document.add_paragraph(TEXTS[0])
    document.add_table(1, 1).cell(0, 0).text = TEXTS[1]
    document.add_paragraph(TEXTS[2])
    assert read(saved(document), "a.docx").texts == TEXTS
    assert read(pdf(*TEXTS), "a.pdf").texts == TEXTS
    with pytest.raises(ReadError, match="OCR"):
        read(pdf(""), "scan.pdf")


def test_an_archive_is_not_taken_for_a_workbook(read):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.csv", "text\nwords\n")
    with pytest.raises(ReadError, match="unpack it"):
        read(file.getvalue(), "a.zip")


def test_a_folder_gives_a_text_per_document(tmp_path, monkeypatch):
    files = {
        "a/1.TXT": b"one\r\nmore",
        "a/x.png": b"",
        "b/2.txt.gz": gzip.compress(b"two"),
        "b/3.pdf": pdf("three", "four"),
        "b/cut.pdf": pdf("five")[:50],
        "b/scan.pdf": pdf(""),
        ".x": b"",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    with pytest.warns(UserWarning, match="cut.pdf|scan.pdf|Skipped") as notes:
        result = read_texts(tmp_path, group="folder")
    assert (result.texts, result.groups) == (["one\nmore", "two", "three\nfour", ""], [*"abbb"])
    assert len(notes) == 3
    assert "1 hidden file, 1 other file, 1 unreadable file" in str(notes[-1].message)
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(ReadError, match=r"3\.pdf: .*pip install 'gensim-ot\[documents]'"):
        read_texts(tmp_path)
