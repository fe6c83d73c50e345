"""The gensim-ot command, as a user runs it."""

import hashlib
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from running import QUICK, contents, fit_in
from tickets import HEADER, findings, read_rows, theme_of, tickets, write_rows

import gensim_ot
from gensim_ot.app.cli.commands import main
from gensim_ot.text.languages import guess_language, pipeline_for

FLAGS = "--date created --group product --topics 3"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    home = tmp_path_factory.mktemp("fit")
    fit_in(home, [*tickets(), ["=1+1", "", "", "@App"]], FLAGS)
    return home


@pytest.fixture
def out(original, tmp_path, monkeypatch):
    """A copy of a fit, in the working folder beside its tickets.csv."""
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("out")


def topics_by_theme(path):
    topics = {}
    for row in read_rows(path):
        if row["body"]:
            topics.setdefault(theme_of(row["body"]), set()).add(int(row["topic"]))
    return topics


def vouch_for(folder, name):
    """Make the record list a file as it now is, as whoever sends a folder could."""
    record = json.loads((folder / "gensim-ot.json").read_text())
    record["sha256"][name] = hashlib.sha256((folder / name).read_bytes()).hexdigest()
    (folder / "gensim-ot.json").write_text(json.dumps(record))


def later_tickets():
    """With the columns in another order and case, one more, and a new theme."""
    words = combinations(["mask", "vaccine", "clinic", "nurse", "virus", "fever", "ward", "flu"], 3)
    texts = [" and ".join(three) for three in words]
    rows = [["app", text, "2025-01-15", "mail", number] for number, text in enumerate(texts)]
    return write_rows(Path("later.csv"), rows, ["Product", "BODY", "Created", "channel", "id"])


def test_an_update_adds_its_rows_and_can_be_undone(out, run):
    run("rename out 0=Mine")
    before = contents(out)
    earlier = read_rows(out / "documents.csv")
    assert "Topic 3: added" in run(f"update out {later_tickets()} --new-topics add").err
    rows = read_rows(out / "documents.csv")
    assert [r["name"] == "Mine" for r in rows[:241]] == [r["name"] == "Mine" for r in earlier]
    assert {(r["topic"], r["channel"], r["created"]) for r in rows[241:]} == {
        ("3", "mail", "2025-01-15")
    }
    report = findings(out / "report.html")
    assert report["columns"][0]["count"] == 3
    assert "2025" in report["span"][1]
    assert run("assign out later.csv").out.splitlines()[1].split(",")[5] == "3"
    assert "updated" in run("fit tickets.csv --out out", code=1).err
    run("undo out")
    assert contents(out).keys() == before.keys()
    assert all(
        contents(out)[n] == before[n] for n in ("documents.csv", "preprocessor.bin", "model.bin")
    )


def test_an_update_names_the_flag_that_adds_a_theme(out, run):
    assert "--new-topics add" in run(f"update out {later_tickets()}").err
    assert len(read_rows(out / "topics.csv")) == 3


def test_a_refit_keeps_numbers_names_and_labels_and_can_be_undone(out, run):
    run("rename out 0=Mine")
    labels = [[row[0], theme_of(row[1])] for row in tickets()[:30]]
    write_rows("sheet.csv", labels, ["id", "code"])
    run("label out sheet.csv")
    run(f"update out {later_tickets()}")
    before = contents(out)
    earlier = read_rows(out / "documents.csv")
    printed = run("refit out --topics 4")
    changes = [line.split()[0] for line in printed.out.splitlines()[-4:]]
    assert changes == ["same", "same", "same", "appeared"]
    rows = read_rows(out / "documents.csv")
    for column in "topic", "code":
        assert [row[column] for row in rows[:240]] == [row[column] for row in earlier[:240]]
    assert {row["topic"] for row in rows if row["name"] == "Mine"} == {"0"}
    assert {row["topic"] for row in rows[241:]} == {"3"}
    assert run("assign out later.csv").out.splitlines()[1].split(",")[5] == "3"
    run("undo out")
    assert contents(out).keys() == before.keys()
    for name in "documents.csv", "preprocessor.bin", "model.bin":
        assert contents(out)[name] == before[name]


def test_a_refit_lists_a_lost_name_and_a_failed_one_changes_nothing(out, run):
    run("rename out 0=One 1=Two 2=Three")
    assert "Lower --topics" in run("refit out --topics 5000", code=1).err
    assert "No topic carries on the name '" in run("refit out --topics 2").err
    assert len(read_rows(out / "topics.csv")) == 2


def test_an_update_takes_a_half_life(out, run):
    run(f"update out {later_tickets()} --new-topics add --half-life 10")
    largest, *_ = gensim_ot.load(out / "model.bin").table()
    assert largest["topic"] == 3


def test_an_update_skips_the_rows_that_an_export_repeats(out, run):
    assert "already" in run("update out tickets.csv", code=1).err
    write_rows(Path("all.csv"), [*tickets(), ["new", "A late parcel", "2025-01-01", "App"]])
    assert "1 new row, and 240 that the folder has" in run("update out all.csv").err
    assert [row["id"] for row in read_rows(out / "documents.csv")[241:]] == ["new"]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from gensim_ot.app.cli.commands import main; main(['fit', '--help']); "
        "print({'numpy', 'pandas', 'gensim', 'spacy'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "--date-format" in printed
    assert printed.endswith("set()\n")
    version = subprocess.check_output([sys.executable, "-m", "gensim_ot", "--version"], text=True)
    assert version == f"gensim-ot {gensim_ot.__version__}\n"


def test_fit_keeps_the_rows_and_its_outputs_agree(out):
    *rows, last = read_rows(out / "documents.csv")
    assert list(last) == [*HEADER, "topic", "name", "share"]
    assert [list(row.values())[:4] for row in rows] == tickets()
    assert list(last.values()) == ["'=1+1", "", "", "'@App", "-1", "", "0"]
    assert sorted(map(sorted, topics_by_theme(out / "documents.csv").values())) == [[0], [1], [2]]
    shown = findings(out / "report.html")["topics"]
    for row in read_rows(out / "topics.csv"):
        topic = shown[int(row["topic"])]
        members = [document for document in rows if document["topic"] == row["topic"]]
        assert int(row["documents"]) == topic["texts"] == len(members)
        assert float(row["share"]) == pytest.approx(topic["share"], abs=1e-6)
        assert row["name"] == topic["name"] == members[0]["name"]


def test_a_second_fit_gives_the_same_and_leaves_other_files(out, run):
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    assert "documents" in run(f"fit tickets.csv {FLAGS} --out out {QUICK}").out
    after = contents(out)
    assert after.keys() == before.keys()
    for name in ("report.html", "topics.csv", "documents.csv", "notes.txt"):
        assert after[name] == before[name]


def test_the_report_quotes_the_chosen_one_of_two_columns_with_one_name(out, run):
    write_rows("twice.csv", [["other", row[1]] for row in tickets(60)], ["body", "body"])
    run(f"fit twice.csv --text 'column 2' --out out {QUICK}")
    quoted = {row[-1] for row in findings(out / "report.html")["held"]}
    assert quoted == {row[1] for row in tickets(60)}


def test_the_flags_reach_the_model(out, run):
    seeds = "--seed-words 'Password, reset' --seed-words parcel,zebra"
    flags = "--topics 3 --model stc --stop-words invoice,Refund --title Spring"
    printed = run(f"fit tickets.csv --out out {flags} {seeds}")
    assert "\nwarning: These seed words are not in the dictionary" in printed.err
    model = gensim_ot.load(out / "model.bin")
    assert type(model) is gensim_ot.StcModel
    assert list(map(theme_of, model.names)) == ["login", "delivery", "billing"]
    assert not {"invoice", "refund"} & set(model.id2word.values())
    assert "<title>Spring</title>" in (out / "report.html").read_text(encoding="utf-8")


def test_assign_agrees_with_fit_and_keeps_a_column_of_the_same_name(out, run):
    rows = [[row[1], "Ada"] for row in tickets(10)] + [["zebra giraffe", "Bo"]]
    write_rows("new.csv", rows, ["body", "Name"], delimiter=";")
    before = contents(out)
    assert "name_2" in run("assign out new.csv --out assigned.csv").err
    *_, stray = read_rows("assigned.csv")
    assert stray == {
        "body": "zebra giraffe",
        "Name": "Bo",
        "topic": "-1",
        "name_2": "",
        "share": "0",
    }
    write_rows("new.csv", rows[:-1], ["body", "Name"])
    Path("assigned.csv").write_text(run("assign out new.csv").out, newline="")
    assert topics_by_theme("assigned.csv") == topics_by_theme(out / "documents.csv")
    assert "0 of 10 rows" in run("assign out new.csv --threshold 1").err
    assert contents(out) == before


def test_assign_reads_the_column_that_fit_read(out, run):
    texts = [row[1] for row in tickets(90)]
    rows = [[" ".join(text.split()[1:8:3]), texts[row - 1]] for row, text in enumerate(texts)]
    write_rows("two.csv", rows, ["Subject", "body"])
    run(f"fit two.csv --text subject --topics 3 --out out {QUICK}")
    run("assign out two.csv --out assigned.csv")
    assert read_rows("assigned.csv") == read_rows(out / "documents.csv")
    assert "No column is named 'Subject', so 'body' is read" in run("assign out tickets.csv").err


def test_assign_replaces_only_its_own_output_as_it_left_it(out, run):
    for _ in range(2):
        run("assign out tickets.csv --out assigned.csv")
    remarked = Path("assigned.csv").read_bytes() + b"my remark"
    Path("assigned.csv").write_bytes(remarked)
    assert "would be lost" in run("assign out tickets.csv --out assigned.csv", code=1).err
    assert Path("assigned.csv").read_bytes() == remarked


def test_a_merge_says_how_many_texts_it_has_won(out, run):
    mixed = [["", "The invoice, refund, parcel, courier, password, account, reset", "", ""]]
    write_rows(Path("a.csv"), [*tickets(), *mixed * 4])
    run(f"fit a.csv --topics 3 --model entropic --out out {QUICK}")
    login = next(r["topic"] for r in read_rows(out / "documents.csv")[::-1])
    others = {"0", "1", "2"} - {login}
    said = run(f"merge out {' '.join(others)}").err
    assert "has 172 texts: the 168 of its parts, and 4 that it won from other topics." in said


def test_undo_takes_edits_back_one_by_one(out, run):
    def outputs():
        return {name: data for name, data in contents(out).items() if name[-3:] in ("csv", "tml")}

    stages = []
    files = contents(out).keys()
    for edit in "rename out 0=Money 1=Post", "split out 0", "merge out 0 1", "drop out 0":
        stages.append(outputs())
        loses_a_name = edit.startswith(("merge", "drop"))
        assert ("No topic is named" in run(edit).err) == loses_a_name
    for stage in reversed(stages):
        run("undo out")
        assert outputs() == stage
    assert contents(out).keys() == files


def test_a_new_fit_does_not_replace_edits(out, run):
    run("rename out 0=Money")
    assert "named or edited" in run("fit tickets.csv --out out", code=1).err


def test_an_edit_is_refused_while_another_runs(out, run, monkeypatch):
    rename = gensim_ot.OTLdaModel.rename_topics
    exit_codes = []

    def rename_with_another_command_meanwhile(model, names):
        exit_codes.append(main(["drop", "out", "1"]))
        rename(model, names)

    with monkeypatch.context() as patch:
        patch.setattr(gensim_ot.OTLdaModel, "rename_topics", rename_with_another_command_meanwhile)
        assert "Another command" in run("rename out 0=First").err
    assert exit_codes == [1]
    assert gensim_ot.load(out / "model.bin").names[0] == "First"


def test_an_old_encoder_library_is_refused(out, run, monkeypatch):
    monkeypatch.setattr("gensim_ot.models.pretrained.encoder.find_spec", lambda name: True)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "5.1.2")
    assert "can run code" in run("fit tickets.csv --out out --encoder .", code=1).err


def test_edits_need_only_the_folder(out, run):
    Path("tickets.csv").unlink()
    out = out.rename("moved")
    fitted = topics_by_theme(out / "documents.csv")
    run(f"merge moved {fitted['login'].pop()} {fitted['delivery'].pop()}")
    merged = topics_by_theme(out / "documents.csv")
    assert merged["login"] == merged["delivery"] != merged["billing"]
    run(f"rename moved {merged['billing'].pop()}==Money")
    run(f"split moved {merged['login'].pop()}")
    parted = topics_by_theme(out / "documents.csv")
    assert sorted(map(sorted, parted.values())) == [[0], [1], [2]]
    assert "3 topics became 2" in run(f"drop moved {parted['login'].pop()}").err
    assert read_rows(out / "documents.csv")[0]["name"] == "'=Money"
    data = findings(out / "report.html")
    assert "=Money" in [topic["name"] for topic in data["topics"]]
    assert (len(data["topics"]), data["columns"][0]["count"]) == (2, 3)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("fit tickets.csv", 2, "--out"),
        ("fit tickets.csv --out out --topics 0", 2, "--topics"),
        ("fit missing.csv --out out", 1, "missing.csv"),
        ("fit tickets.csv --out out --text nothing", 1, "body"),
        ("fit tickets.csv --out out --format excel", 1, '--format "csv"'),
        ("fit tickets.csv --out out --language germna", 1, "Did you mean german?"),
        ("fit tickets.csv --out out --topics 500 --language mixed", 1, "Lower --topics"),
        ("fit tickets.csv --out tickets.csv", 1, "is a file"),
        ("fit tickets.csv --out tickets.csv/out", 1, "not a folder that you can write in"),
        ("fit out/documents.csv --out out", 1, "is the input"),
        ("assign out tickets.csv --out out/../tickets.csv", 1, "is the input"),
        ("assign out tickets.csv --out out/documents.csv", 1, "belongs to the fit"),
        ("assign out tickets.csv --out new.xlsx", 1, "new.csv"),
        ("assign out tickets.csv --encoder any", 1, "Leave --encoder out"),
        ("assign . tickets.csv", 1, "the folder that fit wrote"),
        ("rename out Billing", 2, "3="),
        ("rename out 0=Same 1=Same", 1, "gensim-ot merge"),
        ("merge out 1 1", 2, "at least two"),
        ("merge out 1 9", 1, "no topic 9"),
        ("split out 0 --into 500", 1, "lower --into"),
        ("drop out 0 1 2", 1, "every topic"),
        ("undo out", 1, "no edit to undo"),
        ("undo .", 1, "the folder that fit wrote"),
        ("fit tickets.csv --out out --date id --date created", 2, "--date is given 2 times"),
        ("assign out tickets.csv --text id --text=body", 2, "--text is given 2 times"),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(out, run, arguments, code, message):
    before = Path("tickets.csv").read_bytes()
    assert message in run(arguments, code=code).err.splitlines()[-1]
    assert Path("tickets.csv").read_bytes() == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_through_a_link(out, run, link):
    link("tickets.csv", "alias.csv")
    assert "is the input" in run("assign out tickets.csv --out alias.csv", code=1).err


def test_files_that_the_user_made_or_changed_are_not_replaced(out, run):
    Path("topics.csv").write_text("mine")
    assert "already there" in run("fit tickets.csv --out .", code=1).err
    (out / "documents.csv").write_text("my remarks")
    assert "has changed" in run("rename out 0=New", code=1).err
    (out / "documents.csv").rename(out / "remarks.csv")
    run("rename out 0=New")
    assert (out / "remarks.csv").read_text() == "my remarks"
    assert len(read_rows(out / "documents.csv")) == 241


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_earlier_outputs(out, run, monkeypatch, request, number):
    # A shell starts its background jobs with SIGINT ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    monkeypatch.setattr(
        gensim_ot.OTLdaModel, "report", lambda *_, **__: signal.raise_signal(number)
    )
    run("merge out 0 1", code=130)


def test_a_locked_file_undoes_the_others(out, run, monkeypatch):
    replace = Path.replace

    def locked(path, target):
        if path == out / "documents.csv":
            raise PermissionError(13, "In use", str(path))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", locked)
    assert "documents.csv: In use" in run("merge out 0 1", code=1).err


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("name", ["model.bin", "preprocessor.bin", "rows.npz"])
def test_a_pickle_in_the_folder_is_not_run(out, run, name):
    if name == "rows.npz":
        np.savez(out / name, table=np.array([Trap()]))
    else:
        (out / name).write_bytes(pickle.dumps(Trap()))
    vouch_for(out, name)
    run("rename out 0=New" if name == "rows.npz" else "assign out tickets.csv", code=1)
    assert not Path("sprung").exists()


def test_a_folder_cannot_name_code_to_load(out, run):
    import spacy

    record = json.loads((out / "gensim-ot.json").read_text())
    for name in ("out", "./out", "someone/model"):
        encoder = {"encoder": {"name": name, "probe": [1]}}
        (out / "gensim-ot.json").write_text(json.dumps(record | encoder))
        assert "If you trust it" in run("assign out tickets.csv", code=1).err
    (out / "gensim-ot.json").write_text(json.dumps(record))

    spacy.Language.component("foreign_component", func=lambda doc: doc)
    nlp = spacy.blank("xx")
    nlp.add_pipe("foreign_component")
    preprocessor = gensim_ot.Preprocessor(nlp)
    preprocessor.fit_transform(["parcel depot"])
    preprocessor.save(out / "preprocessor.bin")
    vouch_for(out, "preprocessor.bin")
    assert "could run any code" in run("assign out tickets.csv", code=1).err


def test_a_link_in_the_folder_is_not_written_through(out, run):
    Path("private.txt").write_text("mine")
    (out / "topics.csv").unlink()
    (out / "topics.csv").symlink_to("../private.txt")
    vouch_for(out, "topics.csv")
    run("rename out 0=New")
    (out / "today.csv").symlink_to("../private.txt")
    run("assign out tickets.csv --out out/today.csv", code=1)
    assert Path("private.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "texts", [["parcel"], ["late parcel"] * 30, ["red moon", "blue sea", "42"]]
)
def test_tiny_inputs_give_a_report_and_a_warning(out, run, texts):
    Path("few.txt").write_text("\n".join(texts))
    assert "down to chance" in run("fit few.txt --out out").err
    assert findings(out / "report.html")["counts"]["all"] == len(texts)


def test_languages_by_any_name():
    spellings = {"German": "de", "deutsch": "de", "DE": "de", "deu": "de", "pt-BR": "pt"}
    spellings |= {"Español": "es", "mixed": "xx", "de_core_news_sm": "de_core_news_sm"}
    assert {name: pipeline_for(name) for name in spellings} == spellings
    english = ["The parcel that I ordered has not come to my house"] * 6
    assert guess_language(english) == guess_language(["parcel late"]) == "en"
    assert guess_language([*english, *["我的包裹还没有到"] * 3]) == "xx"
    assert guess_language(["Das Paket ist leider immer noch nicht bei mir angekommen"]) == "xx"


@pytest.mark.encoder
def test_an_encoder_places_texts_that_share_no_word(out, run):
    run(f"fit tickets.csv --topics 3 --encoder {ENCODER} --out out")
    run("split out 0")
    run("merge out 0 3")
    write_rows("new.csv", [["My shipment never arrived"], ["I cannot sign in"]], ["body"])
    run("assign out new.csv --out assigned.csv")
    assert [theme_of(row["name"]) for row in read_rows("assigned.csv")] == ["delivery", "login"]
    other = ENCODER.replace("L6", "L12")
    assert "does not encode" in run(f"assign out new.csv --encoder {other}", code=1).err


def test_shaky_topics_are_marked_and_a_new_name_refits_nothing(out, run, monkeypatch):
    monkeypatch.setattr("gensim_ot.app.cli.folder_stability.MOST_REFITTED_ENTRIES", 10_000)
    assert "shaky" in run(f"fit tickets.csv --topics FINE --out fine {QUICK}").out
    rows = read_rows("fine/topics.csv")
    shaky = sorted(int(row["topic"]) for row in rows if row["verdict"] == "shaky")
    assert shaky == findings(Path("fine/report.html"))["shaky"]
    assert all((float(row["stability"]) < 0.6) == (row["verdict"] == "shaky") for row in rows)
    assert "come back" not in run("rename fine 0=First").err
    assert [row["stability"] for row in read_rows("fine/topics.csv")] == [
        r["stability"] for r in rows
    ]
    assert "come back" in run("merge out 0 1").err
    assert {row["verdict"] for row in read_rows(out / "topics.csv")} == {"steady"}
