"""What the command says ahead of its results: non-answers, and topics that are mostly shaky."""

from pathlib import Path

import meanings
import numpy as np
import pytest
from running import QUICK
from tickets import findings, read_rows, tickets, write_rows

from gensim_ot import TextModel
from gensim_ot.analysis.stability import Stability

TEXTS = [row[1] for row in tickets(90)]
REPLIES = ["no idea", "No idea, sorry", "I have no idea", "See invoice"]


def write_texts(name, texts):
    write_rows(name, [[f"{name}{row}", text] for row, text in enumerate(texts)], ["id", "body"])


def marked(path="out/documents.csv"):
    rows = [row for row in read_rows(path) if row["name"] == "(non-answer)"]
    assert all(row["topic"] == "-1" for row in rows)
    return [row["body"] for row in rows]


def test_every_command_sets_aside_what_the_fit_did(run):
    write_texts("a.csv", REPLIES + TEXTS)
    fitted = run(f"fit a.csv --text body --topics 3 --non-answer 'see invoice' --out out {QUICK}")
    assert 'Set aside 4 non-answers, such as "n/a", among 94 rows' in fitted.err
    assert marked() == REPLIES

    later = ["see invoice!", "nope"]
    write_texts("b.csv", later)
    assert "2 non-answers" in run("assign out b.csv --out new.csv").err
    assert marked("new.csv") == later

    for line in "update out b.csv", "refit out", "merge out 0 1":
        assert "6 non-answers" in run(line).err
        assert marked() == REPLIES + later
        assert findings(Path("out/report.html"))["counts"]["nonAnswers"] == 6
    for _ in range(3):
        run("undo out")
    assert marked() == REPLIES


def test_a_folder_remembers_that_they_are_kept(run):
    write_texts("a.csv", REPLIES * 5 + TEXTS)
    fitted = run(f"fit a.csv --text body --topics 4 --keep-non-answers --out out {QUICK}")
    assigned = run("assign out a.csv")
    assert "110 of 110 rows got a topic" in assigned.err
    assert "non-answer" not in fitted.err + assigned.err


def test_a_file_of_only_non_answers_is_refused(run):
    write_texts("a.csv", ["n/a", "nope"])
    assert "--keep-non-answers" in run(f"fit a.csv --text body --out out {QUICK}", code=1).err


@pytest.mark.parametrize(
    ("scores", "flags", "remedies"),
    [
        ([0.5, 0.5, 0.5, 0.9], "", ["word vectors", "encoder", "labels"]),
        ([0.5, 0.5, 0.5, 0.9], "--word-vectors words.vec", ["encoder", "labels"]),
        ([0.5, 0.5, 0.5, 0.9], "--model stc --codebook codes.json", ["encoder"]),
        ([0.5, 0.5, 0.9, 0.9], "", []),
    ],
)
def test_mostly_shaky_topics_come_with_the_unused_remedies(
    run, monkeypatch, scores, flags, remedies
):
    def stability(topics, texts):
        return Stability(topics.names, np.array(scores), topics.model.snapshot().fit.digest, True)

    monkeypatch.setattr("gensim_ot.app.cli.folder_stability.MOST_REFITTED_ENTRIES", 10_000)
    monkeypatch.setattr(TextModel, "stability", stability)
    write_texts("a.csv", TEXTS)
    meanings.write("words.vec")
    Path("codes.json").write_text('{"billing": "invoice refund", "delivery": "parcel courier"}')
    printed = run(f"fit a.csv --text body --topics 4 --out out {flags} {QUICK}")

    on_terminal = "".join(line for line in printed.err.splitlines() if "shaky" in line)
    on_page = findings(Path("out/report.html"))["shakyWarning"] or ""
    for warning in on_terminal, on_page:
        assert warning.startswith("Most topics are shaky: 3 of 4") == bool(remedies)
        assert [
            name for name in ("word vectors", "encoder", "labels") if name in warning
        ] == remedies


def test_an_edit_leaves_the_verdicts_of_the_other_topics_as_they_were(run, monkeypatch):
    def scores():
        return {int(row["topic"]): row["stability"] for row in read_rows("out/topics.csv")}

    monkeypatch.setattr("gensim_ot.app.cli.folder_stability.MOST_REFITTED_ENTRIES", 10_000)
    write_texts("a.csv", TEXTS)
    run(f"fit a.csv --text body --topics 5 --out out {QUICK}")
    fitted = scores()
    run("split out 0")
    split = scores()
    assert [split[topic] for topic in range(1, 5)] == [fitted[topic] for topic in range(1, 5)]
    assert fitted[0] not in (split[0], split[5])

    run("drop out 1")
    assert scores()[1] == fitted[2]
    run("undo out")
    assert scores() == split
