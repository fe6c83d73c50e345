"""The loop of sample and label, through a spreadsheet."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from running import QUICK, fit_in
from tickets import HEADER, read_rows, theme_of, tickets, write_rows

from gensim_ot.app.cli.commands import main
from gensim_ot.app.cli.typed_codes import respelled

ROWS = tickets()
CODES = [theme_of(row[1]).title() for row in ROWS]
BOOK = {"Billing": "About an invoice, or a refund.", "Delivery": "The parcel is late: again."}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("fit")
    out = fit_in(home, ROWS, "--date created --group product --topics 3")
    assert main(["sample", str(out), "--out", str(home / "a.csv"), "--count", "12"]) == 0
    return home


@pytest.fixture(autouse=True)
def sampled(original, tmp_path):
    """The working folder has a fit in out, and its sheet of 12 texts in a.csv."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)


def filled(name="a.csv"):
    sheet = pd.DataFrame(read_rows(name))
    return sheet.assign(code=[theme_of(text).title() for text in sheet["text"]])


def codes():
    return [row["code"] for row in read_rows("out/documents.csv")]


def test_the_whole_loop(run):
    filled().to_csv("a.csv", index=False)
    assert "may hold your labels" in run("sample out --out a.csv", code=1).err
    run("label out a.csv")
    assert codes() == CODES
    assert {row["share"] for row in read_rows("out/code-shares.csv")} == {""}

    run("sample out --random --count 90 --out b.csv")
    check = filled("b.csv")
    assert not set(check["source"]) & set(filled()["source"])
    check.loc[0, "code"] = "Other"
    check.to_csv("b.csv", index=False)
    assert "Coding from 12 labels" in run("label out b.csv").err
    assert codes().count("Other") == 1
    shares = {row["code"]: row for row in read_rows("out/code-shares.csv")}
    assert float(shares["Billing"]["low"]) < 0.4 < float(shares["Billing"]["high"])
    assert (shares["Billing"]["checked"], shares["Other"]["recall"]) == ("90", "0")
    assert len(read_rows("out/code-shares-by-group.csv")) == 2 * 4

    write_rows("new.csv", [[9, "A parcel for the courier", "2025-01-01", "App"]])
    run("assign out new.csv --out assigned.csv")
    assert read_rows("assigned.csv")[0]["code"] == "Delivery"
    assert "Draw another" in run("update out new.csv").err
    assert (codes()[-1], read_rows("out/code-shares.csv")[0]["checked"]) == ("Delivery", "0")
    assert "Coding from 102 labels" in run("label out b.csv").err
    for _ in range(4):
        run("undo out")
    assert "code" not in read_rows("out/documents.csv")[0]
    assert not Path("out/code-shares.csv").exists()


@pytest.mark.parametrize("form", ["excel", "semicolons", "no ids", "no texts"])
def test_a_sheet_is_read_as_people_return_it(run, form):
    sheet = filled()[::-1].reset_index(drop=True)
    sheet.loc[0, "code"] = ""
    sheet.loc[1, "code"] = f" {sheet['code'][1].upper()} "
    sheet = sheet[["topic", "code", "text", "id"]].rename(columns=str.title)
    name = "back.xlsx" if form == "excel" else "back.csv"
    if form == "excel":
        sheet.astype({"Id": int}).to_excel(name, index=False, startrow=2)
    else:
        sheet = sheet.drop(columns={"no ids": "Id", "no texts": "Text"}.get(form, []))
        sheet.to_csv(name, index=False, sep=";", encoding="utf-16")
    assert "Coding from 11 labels" in run(f"label out {name}").err
    assert codes() == CODES


def test_a_correction_replaces_the_label_and_a_dash_takes_it_away(run):
    sheet = filled()
    sheet.to_csv("a.csv", index=False)
    run("label out a.csv")
    first, second = (int(number) for number in sheet["id"][:2])
    wrong = next(code for code in CODES if code != CODES[first])
    sheet[:2].assign(code=[wrong.lower(), "-"]).to_csv("b.csv", index=False)
    assert "Coding from 11 labels" in run("label out b.csv").err
    run("merge out 0 1")
    documents = read_rows("out/documents.csv")
    assert [documents[d]["labelled"] for d in (first, second)] == ["True", "False"]
    assert documents[first]["code"] == wrong


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda sheet: sheet.assign(id=sheet["id"][::-1].tolist()), "whole rows were sorted"),
        (lambda sheet: sheet.assign(id="999").drop(columns="text"), "No row has the id '999'"),
        (lambda sheet: sheet.assign(text=["?", *sheet["text"][1:]], id=""), "No row has the text"),
        (lambda sheet: pd.concat([sheet, sheet[:1].assign(code="Other")]), "gets both"),
        (lambda sheet: sheet[["code", "topic"]], "neither the column 'id' nor"),
        (lambda sheet: sheet.assign(text=["Hello", *sheet["text"][1:]]), "not that of its id"),
        (lambda sheet: sheet.assign(code=""), "no label yet"),
        (lambda sheet: sheet.assign(code="Same"), "at least two codes"),
        (lambda sheet: sheet.rename(columns={"code": "mine"}), "--column"),
    ],
)
def test_a_spoilt_sheet_is_refused(run, spoil, message):
    spoil(filled()).to_csv("a.csv", index=False)
    assert message in run("label out a.csv", code=1).err


def test_slips_are_flagged_and_near_namesakes_are_not():
    typed = [
        "late_flight",
        "Late flihgt",
        "Tier 2",
        "Tier 1",
        "Type B",
        "Last flight",
        "Refund",
        "refunds",
        "Refund",
    ]
    labels = {row: (code,) for row, code in enumerate(typed)}
    with pytest.warns(UserWarning, match="looks like a slip") as caught:
        kept = respelled(labels, ["Late flight", "Type A"], ["Last flight"])
    assert [code for (code,) in kept.values()] == ["Late flight", *typed[2:7], "Refund"]
    assert len(caught) == 2


def test_fit_takes_a_column_of_labels_and_a_codebook(run):
    rows = [[*row, "LOGIN" * (d in (4, 9))] for d, row in enumerate(ROWS)]
    write_rows("mine.csv", rows, [*HEADER, "Code"])
    Path("book.json").write_text(json.dumps(BOOK))
    assert (
        "No code covers these topics"
        in run(f"fit mine.csv --topics 3 --codebook book.json --out out {QUICK}").err
    )
    documents = read_rows("out/documents.csv")
    assert [row["code_2"] for row in documents] == [code * (code in BOOK) for code in CODES]
    run(f"fit mine.csv --topics 3 --codebook book.json --labels code --out out {QUICK}")
    assert [row["code_2"].title() for row in read_rows("out/documents.csv")] == CODES
