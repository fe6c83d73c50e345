"""A command that is killed, or a drive without locks, leaves a folder that works."""

import errno
import shutil
from pathlib import Path

import pytest
from running import fit_in
from tickets import read_rows, tickets

from gensim_ot.app.cli.commands import main


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    out = fit_in(tmp_path_factory.mktemp("fit"), tickets(60))
    assert main(["rename", str(out), "0=First"]) == 0
    return out


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


def names(folder):
    return {row["name"] for row in read_rows(folder / "topics.csv")} & {"First", "Second", "Third"}


def states_during(command, out, monkeypatch):
    """Return a copy of the folder from after each move, which is what a kill would leave."""
    copies = []
    replace = Path.replace

    def copying(path, target):
        replace(path, target)
        if out in (path.parent, target.parent):
            copies.append(shutil.copytree(out, out.with_name(f"killed-{len(copies)}")))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", copying)
        assert main([command[0], str(out), *command[1:]]) == 0
    return copies


@pytest.mark.parametrize(
    ("command", "done"), [(["rename", "1=Second"], {"First", "Second"}), (["undo"], set())]
)
def test_the_next_command_mends_the_folder_wherever_one_was_killed(out, monkeypatch, command, done):
    *unfinished, finished = states_during(command, out, monkeypatch)
    assert len(unfinished) > 8
    for folder in *unfinished, finished:
        assert main(["rename", str(folder), "2=Third"]) == 0
        assert names(folder) == (done if folder == finished else {"First"}) | {"Third"}
        assert not list(folder.glob(".unfinished*"))


def test_a_command_that_only_reads_mends_it_too(out, monkeypatch, tmp_path, capsys):
    folder = states_during(["merge", "0", "1"], out, monkeypatch)[2]
    assert main(["sample", str(folder), "--out", str(tmp_path / "a.csv")]) == 0
    assert "was killed" in capsys.readouterr().err


def test_mending_loses_no_remarks(out, monkeypatch, capsys):
    folder = states_during(["rename", "1=Second"], out, monkeypatch)[-2]
    (folder / "documents.csv").write_text("my remarks")
    assert main(["undo", str(folder)]) == 1
    assert "documents.csv has changed since" in capsys.readouterr().err
    (folder / "documents.csv").rename(folder / "mine.csv")
    assert main(["undo", str(folder)]) == 0


def test_a_copy_that_an_undo_left_behind_stops_nothing(out):
    (out / ".before-edit-2-model.bin").write_bytes(b"left over")
    assert main(["rename", str(out), "1=Second"]) == main(["undo", str(out)]) == 0


@pytest.mark.parametrize("number", [errno.ENOTSUP, errno.ENOLCK, errno.ENOSYS])
def test_a_drive_without_locks_gets_its_outputs(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "Operation not supported")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    out = fit_in(tmp_path, tickets(60))
    assert main(["rename", str(out), "0=First"]) == 0
    assert names(out) == {"First"}
