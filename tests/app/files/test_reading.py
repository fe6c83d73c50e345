"""`read_texts`, on files as people save them."""

import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from saved_files import workbook

from gensim_ot import read_texts
from gensim_ot.app.files import errors
from gensim_ot.app.files.errors import ReadError

pytestmark = pytest.mark.filterwarnings("ignore:.*Skipped")

NAMES = ["id", "created", "product", "body"]
ROWS = [
    ["007", "2024-03-04", "Cards", "The café’s reader failed, twice; then it worked"],
    ["12345678901234567890", "2024-03-15", "NA", 'She said "never again"\nand left for good'],
    ["1.50", "2024-11-30", "Cards", "The price rose by €5 since the spring"],
]
TABLE = pd.DataFrame(ROWS, columns=NAMES)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
JSONL = "".join(json.dumps(dict(zip(NAMES, row, strict=True))) + "\n" for row in ROWS)


def separated(separator):
    return TABLE.to_csv(index=False, sep=separator, lineterminator="\n")


def assert_clean(result):
    assert result.table.to_numpy().tolist() == ROWS
    assert result.texts == [row[3] for row in ROWS]
    assert result.dates.tolist() == [datetime.fromisoformat(row[1]) for row in ROWS]
    assert result.groups == ["Cards", "NA", "Cards"]


SAVED = {
    "plain.csv": CSV,
    "semicolons.csv": separated(";"),
    "bars.csv": separated("|"),
    "tabs.csv": separated("\t"),
    "tabs.tsv": separated("\t"),
    "hint.csv": "sep=;\n" + separated(";"),
    "windows.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "unicode.txt": separated("\t").encode("utf-16"),
    "capitals.csv": CSV.replace("id,created,product,body", "ID,Created ,PRODUCT,Body"),
    "gaps.csv": "\n" + CSV.replace("\n1.50", "\n,,,\n  \n\n1.50") + "\n\n",
    "title.csv": "Product\nExported by,Sam\n\n" + CSV,
    "padded title.csv": "Tickets, by week;;;\n;;;\n" + separated(";"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "a.jsonl": JSONL + "\n",
    "a.jsonl.gz": gzip.compress(JSONL.encode()),
    "array.json": TABLE.to_json(orient="records", indent=2),
    "a.parquet": TABLE.set_axis([5, 3, 9]).to_parquet(),
    "a.xlsx": workbook(a=[NAMES, *ROWS]),
    "misnamed.csv": workbook(a=[NAMES, *ROWS]),
    "notes.xlsx": workbook(
        notes=[["Read me"]], data=[["Title"], [], *([None, *row] for row in [NAMES, *ROWS])]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_gives_the_clean_result(name, read):
    result = read(SAVED[name], name, date="created", group="product")
    assert_clean(result)
    assert result.columns["text"].lower() == "body"
    assert read(SAVED[name], name).texts == result.texts


@pytest.mark.parametrize("name", ["plain.csv", "zipped.csv.gz", "a.jsonl", "a.parquet", "a.xlsx"])
def test_standard_input_needs_no_format(name, monkeypatch):
    content = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert_clean(read_texts("-", date="created", group="product"))


def test_the_table_is_written_back_as_it_was_typed(read):
    content = "id,note,note,text\n007, null ,TRUE,one\n1e5,N/A,,two\n"
    assert read(content).table.to_csv(index=False, lineterminator="\n") == content


def test_typed_values_are_spelled_without_loss(read):
    records = '{"text": "a \\ud83d", "id": 12345678901234567, "tags": ["é"]}\n{"text": "b"}\n'
    table = read(records, "a.jsonl").table
    assert table.to_numpy().tolist() == [["a \ufffd", "12345678901234567", '["é"]'], ["b", "", ""]]
    typed = pd.DataFrame({"text": ["a", "b"], "id": pd.array([2**60 + 1, None], "Int64")})
    assert read(typed.to_parquet(), "a.parquet").table["id"].tolist() == [str(2**60 + 1), ""]
    rows = [["zip", "day", "sum", "text"], [501, datetime(2024, 3, 4), "#N/A", "a_x000D_\nb"]]
    table = read(workbook([("A2", "00000")], a=rows), "a.xlsx").table
    assert table.to_numpy().tolist() == [["501", "2024-03-04", "#N/A", "a\nb"]]


def test_what_is_empty_or_left_out_is_counted(read):
    content = 'Title\n\nday,kind,text\n2024,Big,"a\nb"\n\nn/a,,c\n2025, big ,d\nTotal,Big,\n'
    with pytest.warns(UserWarning, match="a.csv: Skipped 1 title row, 1 blank row"):
        result = read(content, date="day", group="KIND")
    assert (result.texts, result.groups) == (["a\nb", "c", "d", ""], ["Big", None, "Big", "Big"])
    assert np.isnat(result.dates).tolist() == [False, True, False, True]
    assert result.lines == [4, 7, 8, 9]
    assert result.columns == {"text": "text", "date": "day", "group": "kind"}
    ones = dict.fromkeys(["no_text", "no_date", "no_group", "blank_rows", "title_rows"], 1)
    assert result.counts == ones | {"other_files": 0}


@pytest.mark.parametrize(
    ("name", "content", "options", "texts"),
    [
        ("a.txt", 'One, two\n\n"three\u2028four\n', {}, ["One, two", '"three\u2028four']),
        ("a.txt", "a,b\nc,d\ne,f\n", {"format": "lines"}, ["a,b", "c,d", "e,f"]),
        ("a.jsonl", '"one"\n"two"\n', {}, ["one", "two"]),
        (
            "a.csv",
            'Comment\nSlow, late\nGood, fast\n"a, b"',
            {},
            ["Slow, late", "Good, fast", "a, b"],
        ),
        ("a.tsv", 'n\ttext\n1\t"Open\n2\t"Hi" he said\n', {}, ['"Open', '"Hi" he said']),
        ("a.csv", 'n, text\n1, "a, b"\n', {}, ["a, b"]),
        ("a.csv", "n,text\n1,a,\n2,b,\n", {}, ["a", "b"]),
        ("a.csv", "n:text\n1:a, b\n", {"separator": ":"}, ["a, b"]),
        ("a.csv", "1,it broke\n2,it works\n", {}, ["it broke", "it works"]),
        ("a.csv", "n,What did you think of it?\n1,Not much\n", {}, ["Not much"]),
        ("a.csv", "Kind,Details\ncomment,it broke on day one\n", {}, ["it broke on day one"]),
        ("a.csv", "What did you think of it?\nNot much\n", {"header": 1}, ["Not much"]),
        ("a.csv", "Feedback\nn,Remark\n1,a b\n2,c d\n", {}, ["a b", "c d"]),
        ("a.csv", 'Remark\na, b, c\n"d," e, f\n', {}, ["a, b, c", '"d," e, f']),
        ("a.csv", ",Remark\n0,a\n1,b\n", {"text": "remark"}, ["a", "b"]),
        ("a.csv", "Slow\nGood\n", {"header": "none"}, ["Slow", "Good"]),
        ("a.csv", "a,a\nx,y\n", {"text": "Column 2"}, ["y"]),
        ("a.csv", "subject,body\nit broke,it really broke\n", {}, ["it really broke"]),
        ("a.csv", "名前,内容\n田中,画面が開かなくなりました\n", {}, ["画面が開かなくなりました"]),
        ("a.xlsx", workbook(a=[["text"], ["x"]], b=[["text"], ["y"]]), {"sheet": "B"}, ["y"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_texts_are_found(name, content, options, texts, read):
    assert read(content, name, **options).texts == texts


@pytest.mark.parametrize(
    ("name", "content", "options", "message", "option"),
    [
        ("a.csv", "", {}, "is empty", None),
        ("a.csv", "id,text\n", {}, "no rows of data", None),
        ("a.csv", "id,text\n1,\n", {"text": "text"}, "'text' is empty", "text"),
        ("a.csv", CSV, {"group": "prodcut"}, "'prodcut'.*Try group=\"product\"", "group"),
        ("a.csv", ",text\n0,a\n1,b,c\n", {}, "Line 3 has more cells", "format"),
        ("a.csv", "a,a\nx,y\n", {"text": "a"}, "2 columns", "text"),
        ("a.csv", "pros,cons\nit is fast,it is dear\n", {}, "'pros', 'cons'", "text"),
        ("a.csv", "It broke on day one\nIt works\n", {}, "on line 1, may be", "header"),
        ("a.txt", "a,b\nc,d\ne,f\n", {}, "may be a table", "format"),
        ("a.csv", 'n,text\n1,"a\nb"\n2,c, d\n', {}, "Line 4 has more cells", "format"),
        ("a.csv", "n,text\n" + '1,"a\nb"\n' * 300 + "2,c,d\n", {}, "Line 602 has more", "format"),
        ("a.csv", 'n,text\n1,"open\n2,b\n3,"c"\n', {}, "Line 2 has a quotation mark", "format"),
        ("a.csv", bytes(range(256)), {}, "not text", None),
        ("a.csv", b"text\ncaf\xe9\n", {"encoding": "utf-8"}, "line 2 has", "encoding"),
        ("a.csv", CSV, {"encoding": "ansii"}, "not an encoding", "encoding"),
        ("a.csv", CSV, {"format": "excel"}, "not a format", "format"),
        ("a.csv", CSV, {"header": 0}, "counted from 1", "header"),
        ("a.csv", CSV, {"separator": ";;"}, "cannot separate", "separator"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-20], {}, "not a whole gzip", None),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', {}, "Line 2 is not JSON", None),
        ("a.jsonl", '{"text": "a"}\n7\n', {}, "Line 2 is '7'", None),
        ("a.json", '[{"text": "a"},\n{"text": "b"}', {}, "Line 2 is not JSON", None),
        ("a.json", '["a"]\n["b"]', {}, "not an object", None),
        ("a.xls", b"\xd0\xcf\x11\xe0", {}, "not a whole workbook", None),
        ("a.xlsx", SAVED["a.xlsx"][:-99], {}, "not a whole workbook", None),
        ("a.xlsx", workbook(a=[NAMES, *ROWS], b=[NAMES, *ROWS]), {}, "'a', 'b'", "sheet"),
        ("a.xlsx", SAVED["a.xlsx"], {"sheet": "b"}, "No sheet", "sheet"),
        ("a.parquet", SAVED["a.parquet"][:-9], {}, "not a whole Parquet", None),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause_and_the_option(name, content, options, message, option, read):
    with pytest.raises(ReadError, match=message) as caught:
        read(content, name, **options)
    assert caught.value.option == option
    assert "\n" not in str(caught.value)


def test_what_is_missing_is_named(read, tmp_path, monkeypatch):
    with pytest.raises(ReadError, match=r"nothing\.csv: .*Check its name"):
        read_texts(tmp_path / "nothing.csv")
    with pytest.raises(ReadError, match=r"no \.txt"):
        read_texts(tmp_path)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ReadError, match=r"pip install 'gensim-ot\[parquet]'"):
        read(SAVED["a.parquet"], "a.parquet")


@pytest.mark.parametrize("name", ["plain.csv", "a.jsonl", "array.json", "a.parquet", "a.xlsx"])
@pytest.mark.parametrize(("limit", "most"), [("ROWS", 2), ("COLUMNS", 3), ("CELLS", 11)])
def test_too_large_a_table_is_refused(name, limit, most, read, monkeypatch):
    monkeypatch.setattr(errors, f"MAX_{limit}", most)
    with pytest.raises(ReadError, match=f"limit of {most} {limit.lower()}"):
        read(SAVED[name], name)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(errors, "MAX_BYTES", 50_000)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", "a" * 60_000)
    for content in (
        gzip.compress(b"a" * 60_000),
        archive.getvalue(),
        pd.DataFrame({"text": ["a" * 1000] * 60}).to_parquet(),
    ):
        assert len(content) < 10_000
        with pytest.raises(ReadError, match="limit of 50,000 bytes"):
            read(content, "packed")


def test_reading_imports_no_model(tmp_path):
    (tmp_path / "a.csv").write_text("text\nwords\n")
    script = """
import sys
from gensim_ot import read_texts
assert "pandas" not in sys.modules
assert read_texts(sys.argv[1]).texts == ["words"]
assert not {"docx", "gensim", "numba", "pypdf", "python_calamine", "spacy"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"], check=True)
