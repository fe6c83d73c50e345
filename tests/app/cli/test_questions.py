"""Ratings, conditions, several groups and a chosen date, from the command line."""

from pathlib import Path

import pytest
from running import QUICK
from tickets import HEADER, findings, read_rows, theme_of, tickets, write_rows

from gensim_ot.app.files.numbers import parse_numbers

ROWS = [
    [*row, "★" * (1 + 3 * (theme_of(row[1]) != "login") + d % 2), "AB"[d % 2]]
    for d, row in enumerate(tickets())
]


@pytest.fixture(autouse=True)
def two_files(tmp_path):
    write_rows(tmp_path / "a.csv", ROWS[:200], [*HEADER, "Stars", "desk"])
    write_rows(tmp_path / "b.csv", ROWS[200:], [*HEADER, "Stars", "desk"])


def test_every_figure_is_in_a_table_and_the_questions_outlast_an_update(run):
    flags = (
        "--date created --since 2024-07 --group product --group DESK --score stars --where stars<5"
    )
    run(f"fit a.csv --topics 3 --out out {flags} {QUICK}")
    run("update out b.csv --since 2024-11-01")
    kept = [row for row in ROWS if len(row[4]) < 5]
    page = findings(Path("out/report.html"))
    assert [row[0] for row in page["held"]] == [f"id {row[0]}" for row in kept]
    worst = read_rows("out/scores.csv")[0]
    assert theme_of(worst["name"]) == "login"
    assert float(worst["pull"]) == pytest.approx(page["scores"][0]["pull"])
    assert {row["start"] for row in read_rows("out/since.csv")} == {
        next(r[2] for r in kept if r[2] >= "2024-11")
    }
    groups = read_rows("out/shares-by-group.csv")
    assert [(row["column"], row["by"]) for row in groups[::3]] == [
        ("product", "App"),
        ("product", "Shop"),
        ("DESK", "A"),
        ("DESK", "B"),
    ]
    assert sum(int(row["documents"]) for row in read_rows("out/shares-by-period.csv")) == len(kept)
    shares = read_rows("out/shares-by-document.csv")
    for topic, column in zip(page["topics"], list(shares[0])[1:], strict=True):
        assert sum(float(row[column]) for row in shares) / len(kept) == pytest.approx(
            topic["share"], abs=1e-4
        )


@pytest.mark.parametrize(
    ("conditions", "keeps"),
    [
        (["product=shop"], lambda row: row[3] == "Shop"),
        (["desk=b|c", "created<=2024-06"], lambda row: row[5] == "B" and row[2] < "2024-07"),
        (["Desk!=a", "stars>=2"], lambda row: row[5] == "B" and len(row[4]) >= 2),
    ],
)
def test_where_keeps_the_rows_that_meet_every_condition(run, conditions, keeps):
    flags = " ".join(f"--where {condition}" for condition in conditions)
    run(f"fit a.csv --topics 2 --date created --out out {flags} {QUICK}")
    assert [row["id"] for row in read_rows("out/documents.csv")] == [
        row[0] for row in filter(keeps, ROWS[:200])
    ]


@pytest.mark.parametrize("condition", ["product=App|Shpo", "product!=Shpo"])
def test_a_value_that_no_row_has_is_named(run, condition):
    assert (
        "no row has 'Shpo'"
        in run(f"fit a.csv --topics 2 --out out --where {condition} {QUICK}").err
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--where desk", "not of the form"),
        ("--where desk=C", "None of the 200 rows"),
        ("--where stars<>5", "not of the form"),
        ("--where stars=>2", "a --where of its own"),
        ("--where stars<=2,desk=A", "a --where of its own"),
        ("--where desk!=A&stars<2", "a --where of its own"),
        ("--where shop=A", "--where"),
        ("--score desk", "has 'A'"),
        ("--group desk --group shop", "--group"),
        ("--since 2024-07", "--since needs dates"),
        ("--date created --since 2030", "The dates run from"),
        ("--date created --since 03/04/2024", "2025-06-24"),
    ],
)
def test_a_bad_question_is_refused_before_the_fit(run, flags, message):
    said = run(f"fit a.csv --out out {flags}", code=1).err
    assert message in said
    assert "Counting" not in said


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["4", " 4.5 ", "", "N/A", "−2", ".5"], [4, 4.5, None, None, -2, 0.5]),
        (["4,5", "1.200", "3"], [4.5, 1200, 3]),
        (["$1,200.50", "1,000", "-$3", "80%"], [1200.5, 1000, -3, 80]),
        (["4/5", "4.0 out of 5 stars", "1 star", "Rated 3", "5 - Very good"], [4, 4, 1, 3, 5]),
        (["★★★☆☆", "⭐️⭐️", "****"], [3, 2, 4]),
        (["#DIV/0!", "Err:502", "1.5E+02", "１．５"], [None, None, 150, 1.5]),
    ],
)
def test_ratings_are_read_as_people_write_them(cells, numbers):
    assert parse_numbers(cells, "stars") == numbers


@pytest.mark.parametrize(
    "cells", [["1,200", "3"], ["4,5", "4.5"], ["good"], ["2024-01-05"], ["1e999"], ["3-4"]]
)
def test_what_is_no_plain_number_is_refused(cells):
    with pytest.raises(ValueError, match="'stars'"):
        parse_numbers(cells, "stars")
