"""A row is the same row in the report, in a sheet and in a later export."""

from pathlib import Path

import pytest
from running import QUICK
from tickets import findings, read_rows, theme_of, tickets, write_rows

# The ids run backwards, so that none is its row's number.
ROWS = [[str(150 - n), body, date, "open"] for n, (_, body, date, _) in enumerate(tickets(150))]
HEADER = ["id", "body", "created", "status"]


def save(name, rows, columns="id body created status", header=HEADER):
    places = [header.index(column) for column in columns.split()]
    write_rows(name, [[row[place] for place in places] for row in rows], columns.split())


def column(name):
    return [row[name] for row in read_rows("out/documents.csv")]


def ids():
    return [row["source"] for row in read_rows("out/shares-by-document.csv")]


def labelled():
    rows = read_rows("out/documents.csv")
    return {n: row["code"] for n, row in enumerate(rows) if row["labelled"] == "True"}


def closed(rows):
    return [[*row[:3], "closed" if n % 5 < 3 else "open"] for n, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("columns", "flags", "basis"),
    [
        ("id body created status", "", "the column 'id'"),
        ("body created status", "--date created", "text and date"),
        ("body status", "", "text"),
    ],
)
def test_a_later_export_replaces_the_rows_that_it_repeats(run, columns, flags, basis):
    save("a.csv", ROWS[:100], columns)
    run(f"fit a.csv --topics 3 --out out {flags} {QUICK}")
    save("a.csv", closed(ROWS)[::-1], columns)
    said = run("update out a.csv").err
    assert f"by {basis}: 50 new rows, and 100 that the folder has, of which 60 changed" in said
    assert column("body")[:100] == [row[1] for row in ROWS[:100]]
    assert sorted(zip(column("body"), column("status"), strict=True)) == sorted(
        (row[1], row[3]) for row in closed(ROWS)
    )
    assert len(set(ids())) == 150
    assert "all of these rows already" in run("update out a.csv", code=1).err


def test_a_changed_text_is_read_again_and_keeps_its_label_and_other_cells(run):
    save("a.csv", ROWS)
    run(f"fit a.csv --topics 3 --out out --id id {QUICK}")
    write_rows("b.csv", [[row[0], theme_of(row[1])] for row in ROWS[:12]], ["id", "code"])
    run("label out b.csv")
    topics = column("topic")
    save("c.csv", [[ROWS[0][0], ROWS[1][1]]], "id body")
    assert "The text changed in 1 row" in run("update out c.csv").err
    assert column("topic") == [topics[1], *topics[1:]]
    assert (labelled()[0], column("status")[0]) == ("billing", "open")


@pytest.mark.parametrize("flags", ["", "--id id"])
def test_ids_that_each_file_counts_anew_replace_nothing(run, flags):
    save("a.csv", ROWS[:100])
    run(f"fit a.csv --topics 3 --out out {flags} {QUICK}")
    save("b.csv", [[old[0], *new[1:]] for old, new in zip(ROWS, ROWS[101:], strict=False)])
    assert "--id none" in run("update out b.csv", code=1).err
    run("update out b.csv --id none")
    assert ids()[99:101] == ["row 101", "b.csv, row 2"]


def test_an_id_is_known_again_after_a_spreadsheet_has_dropped_its_zeros(run):
    save("a.csv", [[f"{row[0]:0>4}", *row[1:]] for row in ROWS[:100]])
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    save("b.csv", ROWS)
    assert "50 new rows, and 100 that the folder has" in run("update out b.csv").err


def test_without_ids_a_stock_answer_is_new_and_an_unclear_overlap_is_refused(run):
    thanks = [["", "Thanks for the refund", "", "open"]]
    save("a.csv", ROWS[:100] + thanks * 3, "body status")
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    save("b.csv", closed(ROWS[70:130]) + thanks, "body status")
    assert "--repeats same or --repeats new" in run("update out b.csv", code=1).err
    save("c.csv", ROWS[130:] + thanks, "body status")
    assert "could be by other people" in run("update out c.csv").err
    assert len(column("body")) == 124
    assert "30 new rows, and 31 that" in run("update out b.csv --repeats same").err


def test_a_row_that_no_longer_meets_the_condition_leaves_and_the_labels_stay_in_place(run):
    save("a.csv", ROWS)
    run(f"fit a.csv --topics 3 --out out --where status=open {QUICK}")
    write_rows("b.csv", [[row[0], theme_of(row[1])] for row in ROWS[:20]], ["id", "code"])
    run("label out b.csv")
    save("c.csv", closed(ROWS[:10]))
    assert "Took out 6 rows" in run("update out c.csv").err
    assert labelled() == {n: theme_of(body) for n, body in enumerate(column("body")[:14])}


def test_a_named_column_must_tell_the_rows_apart(run):
    save("a.csv", ROWS + ROWS[:1])
    assert "Several rows have '150'" in run("fit a.csv --out out --id id", code=1).err
    assert "known by their place" in run(f"fit a.csv --topics 3 --out out {QUICK}").err


def test_labels_go_to_the_users_own_ids(run):
    save("a.csv", ROWS)
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    write_rows("b.csv", [[f"{row[0]}.0", theme_of(row[1])] for row in ROWS[:30]], ["ID", "code"])
    assert "30 by id" in run("label out b.csv").err
    assert labelled() == {n: theme_of(row[1]) for n, row in enumerate(ROWS[:30])}
    assert findings(Path("out/report.html"))["held"][0][0] == "id 150"


def test_numbers_are_not_taken_for_the_ids_that_the_command_gave(run):
    write_rows("a.csv", ROWS, ["ticket", *HEADER[1:]])
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    run("sample out --out b.csv")
    bodies = dict(zip(ids(), column("body"), strict=True))
    assert all(bodies[row["id"]] == row["text"] for row in read_rows("b.csv"))
    assert findings(Path("out/report.html"))["held"][0][0] == ids()[0] == "row 2"

    labels = [[row[0], theme_of(row[1])] for row in ROWS[:30]]
    write_rows("c.csv", labels, ["id", "code"])
    assert "No row has the id '150'" in run("label out c.csv", code=1).err
    run("label out c.csv --id ticket")
    assert labelled() == {n: code for n, (_, code) in enumerate(labels)}


def test_texts_that_begin_alike_get_their_own_labels(run):
    rows = [[row[0], "To whom it may concern, I write again. " * 8 + row[1]] for row in ROWS]
    save("a.csv", rows, "body")
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    write_rows("b.csv", [[theme_of(row[1]), row[1]] for row in rows[:30]], ["code", "answer"])
    assert "30 by text" in run("label out b.csv").err
    assert labelled() == {n: theme_of(row[1]) for n, row in enumerate(rows[:30])}


def test_long_ids_that_a_spreadsheet_has_rounded_are_found_by_their_texts(run):
    save("a.csv", [[f"1234567890123456{row[0]}", *row[1:]] for row in ROWS])
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    sheet = [["1.23457E+18", row[1], theme_of(row[1])] for row in ROWS[:12]]
    write_rows("b.csv", sheet, ["id", "text", "code"])
    assert "12 by text" in run("label out b.csv").err


def test_copies_of_a_text_keep_their_own_labels(run):
    save("a.csv", [*ROWS, ["copy", *ROWS[0][1:]]])
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    labels = [[row[0], theme_of(row[1])] for row in ROWS[:12]]
    write_rows("b.csv", [*labels, ["copy", "login"]], ["id", "code"])
    assert "came again with another label" in run("label out b.csv").err
    run("rename out 0=Mine")
    assert (labelled()[0], labelled()[150]) == ("billing", "login")


def test_an_update_takes_the_labels_of_its_rows_and_leaves_a_correction_alone(run):
    header = [*HEADER, "kind"]
    rows = [[*row, theme_of(row[1]) * (n % 10 < 2)] for n, row in enumerate(ROWS)]
    write_rows("a.csv", rows[:100], header)
    run(f"fit a.csv --topics 3 --labels kind --out out {QUICK}")
    write_rows("b.csv", [[ROWS[0][0], "login"]], ["id", "code"])
    assert "Replaced 1 earlier label" in run("label out b.csv").err
    rows[1][4] = "billing"
    write_rows("c.csv", rows, header)
    assert "Coding from 30 labels" in run("update out c.csv").err
    assert labelled() == {n: row[4] for n, row in enumerate(rows) if row[4]} | {0: "login"}
    save("d.csv", [["new", "A late parcel", "", ""]])
    assert "lacks the column 'kind'" in run("update out d.csv").err


def test_a_random_sample_is_known_by_its_rows_alone(run):
    save("a.csv", ROWS)
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    run("sample out --random --count 40 --out check.csv")
    run("sample out --count 20 --out chosen.csv")
    chosen = read_rows("chosen.csv")
    drawn = read_rows("check.csv")

    def label(rows):
        write_rows("b.csv", [[row["id"], theme_of(row["text"])] for row in rows], ["id", "code"])
        return run("label out b.csv").err

    assert "cover 5 rows of the random sample, among others" in label(chosen + drawn[:5])
    run("undo out")
    assert "Coding from 20 labels" in label(chosen + drawn)
    run("undo out")
    label(chosen)
    assert "Of the random sample, 10 texts got no code" in label(drawn[:30])
    assert read_rows("out/code-shares.csv")[0]["checked"] == "30"


def test_rows_that_came_without_their_ids_are_known_again_with_them(run):
    save("a.csv", ROWS[:100])
    run(f"fit a.csv --topics 3 --date created --out out {QUICK}")
    save("b.csv", ROWS[90:120], "body created")
    assert "lacks the column 'id'" in run("update out b.csv").err
    save("c.csv", ROWS[90:])
    run("update out c.csv")
    assert column("id") == [row[0] for row in ROWS]


def test_an_export_whose_ids_are_spelled_anew_is_noticed(run):
    save("a.csv", ROWS)
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    save("b.csv", [[f"T-{row[0]}", *row[1:]] for row in ROWS])
    assert "new rows have the text of an earlier row" in run("update out b.csv").err
