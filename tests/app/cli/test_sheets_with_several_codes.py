"""Sheets in which a text has several codes, or none."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import QUICK, fit_in
from tickets import HEADER, THEMES, answers, findings, read_rows, write_rows

TEXTS, CODES = answers()
ROWS = [[row, text, f"2024-{1 + row % 12:02}-01", "AB"[row % 2]] for row, text in enumerate(TEXTS)]
CELLS = ["; ".join(codes) or "none" for codes in CODES]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("fit")
    fit_in(home, ROWS, "--date created --group product --topics 3")
    return home


@pytest.fixture(autouse=True)
def fitted(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)


def given():
    return [row["code"] for row in read_rows("out/documents.csv")]


def sheet(count=60, **columns):
    return pd.DataFrame(
        {"id": range(count)} | {name: cells[:count] for name, cells in columns.items()}
    )


def tick_columns(tick="x", blank=""):
    return {theme: [tick if theme in codes else blank for codes in CODES] for theme in THEMES}


def assert_coded(count=60):
    assert given()[:count] == CELLS[:count]
    assert np.mean(np.equal(given(), CELLS)) > 0.9


def test_the_whole_loop(run):
    sheet(code=CELLS).to_csv("a.csv", index=False)
    assert "as many codes as apply" in run("label out a.csv").err
    assert_coded()

    run("sample out --random --ticks --count 120 --out b.csv")
    check = pd.DataFrame(read_rows("b.csv"))
    assert list(check) == ["id", "text", *THEMES, "none", "topic", "source"]
    for code in *THEMES, "none":
        check[code] = ["x" * (code in CELLS[int(row)]) for row in check["id"]]
    check.to_csv("b.csv", index=False)
    run("label out b.csv")

    shares = {row["code"]: row for row in read_rows("out/code-shares.csv")}
    by_document = pd.read_csv("out/codes-by-document.csv")
    assert shares.keys() == THEMES.keys()
    for code, row in shares.items():
        assert float(row["low"]) <= np.mean([code in own for own in CODES]) <= float(row["high"])
        assert by_document[code].tolist() == [int(code in cell) for cell in given()]
        assert int(row["documents"]) == by_document[code].sum()
    assert len(read_rows("out/code-shares-by-group.csv")) == 2 * 3
    (pair,) = read_rows("out/code-pairs.csv")
    assert (pair["code"], pair["other"]) == ("delivery", "billing")
    assert int(pair["documents"]) == (by_document["delivery"] & by_document["billing"]).sum()
    assert findings(Path("out/report.html"))["codes"]["pairs"][0]["documents"] == int(
        pair["documents"]
    )

    write_rows(
        "new.csv", [[999, TEXTS[CELLS.index("billing; login")] + " Staff", "2025-01-01", "A"]]
    )
    run("assign out new.csv --out assigned.csv")
    (assigned,) = read_rows("assigned.csv")
    assert (assigned["code"], assigned["probability"].count(";")) == ("billing; login", 1)
    run("update out new.csv")
    run("refit out")
    run("sample out --count 5 --out c.csv")
    assert given()[:60] == CELLS[:60]
    assert given()[-1] == "billing; login"
    for _ in range(4):
        run("undo out")
    assert not Path("out/codes-by-document.csv").exists()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_cells_as_people_type_them(run, separator):
    spellings = str.upper, lambda cell: cell.replace("; ", ";") + ";", lambda cell: f" {cell} "
    typed = [cell if row < 45 else spellings[row % 3](cell) for row, cell in enumerate(CELLS)]
    sheet(code=typed).to_csv("a.csv", sep=separator, index=False)
    run("label out a.csv")
    assert_coded()


@pytest.mark.parametrize(
    ("tick", "blank"), [("1", "0"), ("TRUE", "FALSE"), ("Yes", "no"), ("WAHR", "FALSCH")]
)
def test_a_row_that_crosses_every_code_out_has_none(run, tick, blank):
    sheet(notes=["Seen by Ada"] * 60, **tick_columns(tick, blank)).to_csv("a.csv", index=False)
    assert "Read ticks in the columns" in run("label out a.csv").err
    assert_coded()


def test_a_row_without_a_tick_is_not_coded_yet(run):
    sheet(code=[""] * 60, **tick_columns()).to_csv("a.csv", index=False)
    assert f"Left out {CELLS[:60].count('none')} rows without a tick" in run("label out a.csv").err
    labelled = [row["labelled"] == "True" for row in read_rows("out/documents.csv")]
    assert not any(
        labelled[row] for row in range(60) if not CODES[row] and TEXTS.count(TEXTS[row]) == 1
    )


def test_a_column_for_each_mention(run):
    padded = [[*(codes or ["none"]), "", ""] for codes in CODES]
    columns = {
        name: [row[place] for row in padded]
        for place, name in enumerate(["code", "code2", "code3"])
    }
    sheet(**columns).to_csv("a.csv", index=False)
    assert "and not 'code2'" in run("label out a.csv").err.replace('"', "'")
    run("label out a.csv --column code --column code2 --column code3")
    assert_coded()


def test_fit_takes_several_codes_from_its_column(run):
    rows = [[*row, CELLS[number] * (number < 60)] for number, row in enumerate(ROWS)]
    write_rows("coded.csv", rows, [*HEADER, "kind"])
    shutil.rmtree("out")
    run(f"fit coded.csv --out out --labels kind --topics 3 {QUICK}")
    assert_coded()


def test_none_is_a_code_until_a_text_has_several(run):
    single = [cell if ";" not in cell else "" for cell in CELLS]
    sheet(code=single).to_csv("a.csv", index=False)
    run("label out a.csv")
    assert "none" in {row["code"] for row in read_rows("out/code-shares.csv")}
    sheet(code=CELLS).to_csv("a.csv", index=False)
    run("label out a.csv")
    assert "none" not in {row["code"] for row in read_rows("out/code-shares.csv")}


def test_a_code_can_have_a_semicolon_in_its_name(run):
    sheet(code=["Money; bills" if "billing" in own else "Other" for own in CODES]).to_csv("a.csv")
    run("label out a.csv --new-code 'Money; bills'")
    run("label out a.csv")
    assert set(given()) == {"Money; bills", "Other"}


@pytest.mark.parametrize(
    "write",
    [
        ", ".join,
        " / ".join,
        "|".join,
        "\n".join,
        json.dumps,
        repr,
        lambda codes: str(np.array(codes)),
    ],
)
def test_other_ways_to_write_several_codes(run, write):
    sheet(code=[write(codes) or "No code" for codes in CODES]).to_csv("a.csv", index=False)
    run("label out a.csv")
    assert_coded()


def test_numbered_codes_with_decimals_or_zeros_to_fill_up(run):
    numbers = [[1 + list(THEMES).index(code) for code in own] + [0, 0, 0] for own in CODES]
    columns = {name: [own[place] for own in numbers] for place, name in enumerate("abc")}
    sheet(**columns).astype({"b": float}).to_csv("a.csv", index=False)
    run("label out a.csv --column a --column b --column c")
    shares = read_rows("out/code-shares.csv")
    assert sorted(float(row["code"]) for row in shares) == [1, 2, 3]
    assert [cell.count(";") for cell in given()[:60]] == [cell.count(";") for cell in CELLS[:60]]


def test_untouched_checkboxes_are_not_coded_yet(run):
    boxes = tick_columns(True, False) | {"none": [not codes for codes in CODES]}
    half_filled = sheet(100, **boxes)
    half_filled.loc[60:, list(boxes)] = False
    half_filled.drop(columns="none").to_csv("a.csv", index=False)
    assert "Its last rows have no tick" in run("label out a.csv", code=1).err
    half_filled.to_csv("a.csv", index=False)
    assert "Coding from 60 labels" in run("label out a.csv").err


def test_the_programs_own_codes_never_become_labels(run):
    sheet(code=CELLS).to_csv("a.csv", index=False)
    run("label out a.csv")
    documents = pd.read_csv("out/documents.csv")
    documents.loc[299, ["code", "labelled"]] = "login; billing", True
    documents.to_csv("b.csv", index=False)
    assert f"Coding from {documents['labelled'].sum()} labels" in run("label out b.csv").err
    assert given()[299] == "billing; login"


def test_a_further_column_of_ticks_may_be_no_code(run):
    sheet(code=CELLS).to_csv("a.csv", index=False)
    run("label out a.csv")
    unsure = ["x" * (len(codes) > 1) for codes in CODES]
    sheet(unsure=unsure, **tick_columns()).to_csv("b.csv", index=False)
    assert "--new-code 'unsure'" in run("label out b.csv", code=1).err
    run("label out b.csv --new-code unsure")


def test_a_dash_is_no_way_to_say_none(run):
    sheet(code=[cell.replace("none", "-") for cell in CELLS]).to_csv("a.csv", index=False)
    assert "If no code applies, write none" in run("label out a.csv").err


def test_a_label_with_a_slip_is_left_out_whole(run):
    sheet(code=["billing; delivry", *CELLS[1:]]).to_csv("a.csv", index=False)
    assert "looks like a slip" in run("label out a.csv").err
    assert read_rows("out/documents.csv")[0]["labelled"] == "False"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"code": ["login; none", *CELLS[1:]]}, "also says that there is none"),
        (tick_columns() | {"none": ["x"] * 60}, "also says that there is none"),
        (tick_columns() | {"done": ["x"] * 60}, "'done' has ticks, and may be no code"),
        (tick_columns() | {"login": ["maybe", *["x"] * 59]}, "row 2: The column 'login' has ticks"),
    ],
)
def test_an_unclear_sheet_is_refused(run, columns, message):
    sheet(**columns).to_csv("a.csv", index=False)
    assert message in run("label out a.csv", code=1).err


def test_ticks_in_unknown_words_do_not_become_codes(run):
    sheet(**tick_columns("tak", "nie")).to_csv("a.csv", index=False)
    assert "seem to have ticks" in run("label out a.csv --column billing --column login", 1).err


def test_ticks_need_codes(run):
    assert "no codes to tick yet" in run("sample out --ticks --out a.csv", code=1).err


def test_non_answers_are_no_part_of_the_shares(run):
    declines = [[300 + row, reply, "", ""] for row, reply in enumerate(["dont know", "nope"] * 30)]
    write_rows("more.csv", ROWS + declines)
    shutil.rmtree("out")
    run(f"fit more.csv --out out --topics 3 {QUICK}")
    sheet(code=CELLS).to_csv("a.csv", index=False)
    run("label out a.csv")
    assert set(given()[300:]) == {""}
    assert pd.read_csv("out/codes-by-document.csv")["login"].count() == 300
    page_rows = findings(Path("out/report.html"))["codes"]["rows"]
    for row in *read_rows("out/code-shares.csv"), *page_rows:
        assert float(row["counted"]) == pytest.approx(int(row["documents"]) / 300)
    run("sample out --random --count 300 --out b.csv")
    assert {int(row["id"]) for row in read_rows("b.csv")} == set(range(60, 300))
