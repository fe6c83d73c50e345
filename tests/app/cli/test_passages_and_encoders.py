"""The command on long texts, and what it keeps of an encoder's work."""

import numpy as np
import pytest
from running import QUICK
from tickets import THEMES, findings, letters, read_rows, theme_of, write_rows

from gensim_ot.models.pretrained import encoder

TEXTS = [text for text, *_ in letters()]


@pytest.fixture(autouse=True)
def two_files(tmp_path):
    indented = [[row, f"  {TEXTS[row]}"] for row in range(30)]
    write_rows(tmp_path / "a.csv", indented, ["n", "text"])
    later = [[row, TEXTS[row]] for row in range(30, 40)]
    write_rows(tmp_path / "b.csv", [[], *later], ["n", "text"])


def test_passages_cite_their_row_through_updates_and_edits(run):
    run(f"fit a.csv --topics 3 --out out {QUICK}")
    run("update out b.csv")
    run("rename out 0=Mine")
    documents = read_rows("out/documents.csv")
    passages = read_rows("out/passages.csv")
    assert [passages[end]["source"] for end in (0, -1)] == ["row 2", "b.csv, row 12"]
    for row in passages:
        text = documents[int(row["document"])]["text"]
        assert text[int(row["start"]) : int(row["stop"])] == row["text"]
    assert len({(row["name"], theme_of(row["text"])) for row in passages}) == 3
    assert "Mine" in {row["name"] for row in passages}

    run("assign out b.csv --out new.csv")
    assert [row["share"] for row in read_rows("new.csv")] == [r["share"] for r in documents[30:]]


def test_files_are_cited_by_name_and_no_stale_table_stays(run, tmp_path):
    (tmp_path / "books").mkdir()
    for number in range(2):
        (tmp_path / "books" / f"{number}.txt").write_text("\n\n".join(TEXTS[number::2]))
    run(f"fit books --topics 3 --out out {QUICK}")
    examples = findings(tmp_path / "out" / "report.html")["examples"]
    assert {row[1] for row in examples} == {0, 1, 2}
    assert {row[0] for row in examples} <= {"0.txt", "1.txt"}
    run(f"fit a.csv --topics 3 --unit Text --out out {QUICK}")
    assert not (tmp_path / "out" / "passages.csv").exists()


def test_edits_and_refits_never_encode_again(run, monkeypatch):
    seen = []

    class Named:
        def __init__(self, name, as_in_0_3):
            self.prompts = {}
            self.default_prompt_name = None
            self.axes = np.roll(np.eye(4), len(name), axis=0)

        def encode(self, texts, show_progress_bar):
            passages = [text for text in texts if " and the " in text]
            seen.extend(passages)
            themes = [list(THEMES).index(theme_of(text)) for text in passages]
            return self.axes[themes or [3]]  # the fourth axis is for the encoder's test sentence

    monkeypatch.setattr(encoder, "_named_model", Named)
    run(f"fit a.csv --topics 3 --encoder one --out out {QUICK}")
    count = len(seen)
    run(f"fit a.csv --topics 2 --encoder one --out out {QUICK}")
    assert len(seen) == count > 30
    run(f"fit a.csv --topics 2 --encoder other --out out {QUICK}")
    run("split out 0")
    assert len(seen) == 2 * count
    run("update out b.csv")
    assert len(seen) == count + len(read_rows("out/passages.csv"))


@pytest.mark.encoder
def test_an_export_is_used_where_torch_is_installed_too(run):
    run("fit a.csv --topics 3 --encoder Xenova/all-MiniLM-L6-v2 --out out")
    run("assign out b.csv --out new.csv")
    assert (
        len({(row["topic"], theme_of(row["text"])) for row in read_rows("out/passages.csv")}) == 3
    )
