"""The output folder: its record, and which of its files are ours."""

import contextlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gensim_ot.app.cli import moving
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.moving import digest_of

REPORT, TOPICS, DOCUMENTS, PASSAGES = "report.html", "topics.csv", "documents.csv", "passages.csv"
MODEL, PREPROCESSOR, ROWS, RECORD = "model.bin", "preprocessor.bin", "rows.npz", "gensim-ot.json"
CODES, CODES_BY_GROUP = "code-shares.csv", "code-shares-by-group.csv"
CODES_BY_PERIOD = "code-shares-by-period.csv"
SHARES = "shares-by-document.csv"
_OF_REPORT = "changes", "since", "scores", "shares-by-period", "shares-by-group"
OPTIONAL = PASSAGES, CODES, CODES_BY_GROUP, CODES_BY_PERIOD, *(f"{name}.csv" for name in _OF_REPORT)
EDITED = MODEL, REPORT, TOPICS, DOCUMENTS, SHARES, *OPTIONAL
SOURCES = MODEL, PREPROCESSOR, ROWS  # of the other files
FITTED = ROWS, PREPROCESSOR, *EDITED
_NO_CODING: dict[str, dict[str, str]] = {"labels": {}, "checks": {}, "codebook": {}}
_NOT_ASKED = {"where": (), "groups": (), "score": None, "id": None, "since": None}
_UNDONE = {"notes", "descriptions", "coding", "drawn", "asked", "word_vectors"}
_FORMAT = 3
_BEFORE_EDIT = ".before-edit-"
_STANDARD_INPUT = 0
_SHAPE = {
    "title": str,
    "notes": list,
    "encoder": dict,
    "word_vectors": str,  # their name, or empty
    "sha256": dict,
    "edits": list,
    "columns": dict,
    "unit": str,
    "coding": dict,
    "drawn": list,  # the rows of the random sample
    "asked": dict,
    "descriptions": dict,  # by a language model, for the names that it wrote
}


def before_edit(edit: int, name: str) -> str:
    """Name the copy of a file from before an edit, counted from 1."""
    return f"{_BEFORE_EDIT}{edit}-{name}"


class Folder:
    """Its files have fixed names, so nothing in it can say where to write.

    The record lists a digest of each, which tells ours from the user's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise ValueError(f"{path} is a file. Give a folder.")
        self._is_locked = False
        if moving.leftover_drafts(self.path) and os.access(self.path, os.W_OK):
            # If the folder is busy, the drafts are those of a command that still runs.
            with contextlib.suppress(moving.BusyError), self._locking():
                pass
        self.record = self._read_record()

    @classmethod
    @contextlib.contextmanager
    def locked(cls, path: Path) -> Iterator["Folder"]:
        """Open a fit's folder for one command at a time.

        A second is refused. If it waited, its topics' numbers might mean others by then.
        """
        folder = cls(path)
        if not (folder.path / moving.LOCK).exists():
            folder.file(MODEL)  # no lock is left in a folder that is not a fit's
        with folder._locking():
            folder.record = folder._read_record()
            yield folder

    def file(self, name: str) -> Path:
        """Return a file to read, if it is the one that the record lists."""
        path = self.path / name
        if not self.record:
            raise ValueError(f"{self.path} has no {RECORD}. Give the folder that fit wrote.")
        if not self.is_ours(name):
            state = "is not the one that was written" if path.exists() else "is missing"
            raise ValueError(f"{path} {state}. Restore it, or fit again in a new folder.")
        return path

    def earlier_files(self) -> tuple[str, ...]:
        """Return the names of the copies that `undo` needs."""
        edits = enumerate(self.record.get("edits", ()), 1)
        return tuple(before_edit(number, name) for number, edit in edits for name in edit["files"])

    def check_free(self, names: tuple[str, ...]) -> None:
        """Refuse a folder that cannot be written, and files that the user made or changed."""
        nearest = next(p for p in (self.path, *self.path.absolute().parents) if p.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise ValueError(f"{nearest} is not a folder that you can write in. Choose another.")
        for name in names:
            is_copy = name.startswith(_BEFORE_EDIT)  # one that the record lacks is left over
            if os.path.lexists(path := self.path / name) and not (is_copy or self.is_ours(name)):
                state = "has changed since it was written" if self.record else "is already there"
                raise ValueError(f"{path} {state}, and would be lost. Rename or delete it first.")

    @contextlib.contextmanager
    def replacing(
        self, names: tuple[str, ...], record: dict[str, Any], removed: tuple[str, ...] = ()
    ) -> Iterator[Path]:
        """Yield a place to write the files, and move them in once all are on the disk."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self._locking():
            if self._read_record() != self.record:
                raise ValueError(f"Another command changed {self.path} meanwhile. Try again.")
            drafts = moving.new_drafts(self.path)
            try:
                yield drafts
                digests = self.record.get("sha256", {}) | {n: digest_of(drafts / n) for n in names}
                digests = {name: digest for name, digest in digests.items() if name not in removed}
                record = record | {"format": _FORMAT, "sha256": digests, "written": names}
                (drafts / RECORD).write_text(json.dumps(record) + "\n", encoding="utf-8")
                self.check_free(names)
                moving.move_in(drafts, names, removed, RECORD)
            finally:
                self._clear(drafts)

    def rewrite_record(self, changes: dict[str, Any]) -> None:
        """Change the record, and no other file."""
        with self.replacing((), self.record | changes):
            pass

    @contextlib.contextmanager
    def _locking(self) -> Iterator[None]:
        """Hold the folder, and mend what a killed command has left."""
        if self._is_locked:
            yield
            return
        with moving.lock(self.path):
            for drafts in moving.leftover_drafts(self.path):
                if self._clear(drafts):
                    say(f"A command was killed in {self.path}. What it had begun is taken back.")
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def _clear(self, drafts: Path) -> bool:
        """Delete some drafts. If their move is unfinished, first take it back, and say so."""
        with moving.uninterrupted():
            new_digests = _unfinished_move(drafts)
            if new_digests:
                moving.take_back(drafts, new_digests)
                (drafts / RECORD).unlink()  # first, so that nothing is ever taken back twice
            shutil.rmtree(drafts)
        return bool(new_digests)

    def is_ours(self, name: str) -> bool:
        """Say whether a file is there, and as it was written."""
        path = self.path / name
        return path.is_file() and digest_of(path) == self.record.get("sha256", {}).get(name)

    def _read_record(self) -> dict[str, Any]:
        if not os.path.lexists(path := self.path / RECORD):
            return {}
        try:
            record = json.loads(path.read_bytes()) if path.is_file() else None
        except ValueError:
            record = None
        if isinstance(record, dict):
            with contextlib.suppress(LookupError, TypeError, ValueError):  # damaged, as said below
                record = _migrated(record)
        if isinstance(record, dict) and record.get("format", 1) not in range(1, _FORMAT + 1):
            raise ValueError(f"Another release wrote {self.path}. Upgrade gensim-ot.")
        if (
            not isinstance(record, dict)
            or {k: type(record.get(k)) for k in _SHAPE} != _SHAPE
            or not all(map(_is_edit, record["edits"]))
        ):
            raise ValueError(f"{path} is damaged. Restore it, or fit again in a new folder.")
        return record


def _unfinished_move(drafts: Path) -> dict[str, str]:
    """Return the digests of the files that were to move in, if the record has not followed."""
    try:
        record = json.loads((drafts / RECORD).read_bytes())
        replaced = [name for name in record["sha256"] if (drafts / f"{moving.OLD}{name}").exists()]
        names = record.get("written", replaced)  # which 0.3 did not list
        return {name: record["sha256"][name] for name in names if _is_own_name(name)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # no move had begun
        return {}


def _is_own_name(name: str) -> bool:
    return re.sub(rf"^{re.escape(_BEFORE_EDIT)}\d+-", "", name) in FITTED


def _migrated(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record of any format in the present one."""
    if record.get("format", 1) == 1:  # it had no edits, and named its columns only in the notes
        record = record | {
            "format": 2,
            "edits": [],
            "columns": _columns_in(record),
            "unit": "text",
            "descriptions": {},
            "coding": _NO_CODING,
            "asked": _NOT_ASKED,
        }
    if record["format"] == 2:  # a random sample was marked in its sheet, and not in the folder
        for state in record, *(edit["before"] for edit in record["edits"]):
            if "coding" in state:
                state["drawn"] = sorted(map(int, state["coding"]["checks"]))
        record |= {"format": 3, "word_vectors": ""}
    return record


def _columns_in(record: dict[str, Any]) -> dict[str, str | None]:
    named = dict(
        re.findall(r"(date|group)s from “(.*?)”", " ".join(map(str, record.get("notes") or ())))
    )
    return {"text": None, "date": None, "group": None} | named


def _is_edit(edit: Any) -> bool:
    """Check that it can name no file but ours."""
    if not (isinstance(edit, dict) and isinstance(edit.get("before"), dict)):
        return False
    is_harmless = edit["before"].keys() <= _UNDONE
    return is_harmless and edit.get("files") in ([MODEL], list(SOURCES))


def refuse_input(source: str, outputs: list[Path]) -> None:
    """Refuse outputs that are the input, or part of it, by whatever path or link."""
    if not (existing := [output for output in outputs if output.exists()]):
        return
    path = Path(source).expanduser()
    inputs: Iterable[Path | int] = path.rglob("*") if path.is_dir() else [path]
    for own in [_STANDARD_INPUT] if source == "-" else inputs:
        with contextlib.suppress(OSError):  # the reader explains what is wrong with it
            status = os.stat(own)
            if same := [output for output in existing if os.path.samestat(output.stat(), status)]:
                raise ValueError(f"{same[0]} is the input, and would be lost. Give another --out.")
