"""The output folder: which of its files are ours, and how they are replaced together."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import filelock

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
NO_CODING: dict[str, dict[str, str]] = {"labels": {}, "checks": {}, "codebook": {}}
_NOT_ASKED = {"where": (), "groups": (), "score": None, "id": None, "since": None}
_LOCK = ".lock"
_FORMAT = 2  # 1 had no edits or passages, and named its columns only in the notes
_STANDARD_INPUT = 0
_SHAPE = {
    "title": str,
    "notes": list,
    "encoder": dict,
    "sha256": dict,
    "edits": list,
    "columns": dict,
    "unit": str,
    "coding": dict,
    "asked": dict,
    "descriptions": dict,  # by a language model, for the names that it wrote
}


def before_edit(edit: int, name: str) -> str:
    """Name the copy of a file from before an edit, counted from 1."""
    return f".before-edit-{edit}-{name}"


class Folder:
    """Its files have fixed names, so nothing in it can say where to write.

    The record lists a digest of each, which tells ours from the user's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise ValueError(f"{path} is a file. Give a folder.")
        self.record = self._read_record()

    @classmethod
    @contextlib.contextmanager
    def locked(cls, path: Path) -> Iterator["Folder"]:
        """Open a fit's folder for one command at a time.

        A second is refused. If it waited, its topics' numbers might mean others by then.
        """
        if not (path.expanduser() / _LOCK).exists():
            cls(path).file(MODEL)  # no lock is left in a folder that is not a fit's
        with _lock(path.expanduser()):
            yield cls(path)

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
            if os.path.lexists(path := self.path / name) and not self.is_ours(name):
                state = "has changed since it was written" if self.record else "is already there"
                raise ValueError(f"{path} {state}, and would be lost. Rename or delete it first.")

    @contextlib.contextmanager
    def replacing(
        self, names: tuple[str, ...], record: dict[str, Any], removed: tuple[str, ...] = ()
    ) -> Iterator[Path]:
        """Yield a place to write the files, and move them in once all are on the disk."""
        self.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=self.path) as name:
            yield (drafts := Path(name))
            digests = self.record.get("sha256", {}) | {n: digest_of(drafts / n) for n in names}
            digests = {name: digest for name, digest in digests.items() if name not in removed}
            record = record | {"format": _FORMAT, "sha256": digests}
            (drafts / RECORD).write_text(json.dumps(record) + "\n", encoding="utf-8")
            with _lock(self.path):
                if self._read_record() != self.record:
                    raise ValueError(f"Another command changed {self.path} meanwhile. Try again.")
                self.check_free(names)
                self._move_in(drafts, (*names, RECORD))
                for name in removed:
                    (self.path / name).unlink(missing_ok=True)

    def _move_in(self, drafts: Path, names: tuple[str, ...]) -> None:
        for name in names:
            with (drafts / name).open("rb+") as file:
                os.fsync(file.fileno())
        # Windows renames no file that a spreadsheet holds open, so every step can be undone.
        with _uninterrupted(), contextlib.ExitStack() as undo:
            for name in names:
                new, path, old = drafts / name, self.path / name, drafts / f"old-{name}"
                if os.path.lexists(path):
                    shutil.copymode(path, new)
                    path.replace(old)  # a link is replaced, and never written through
                    undo.callback(old.replace, path)
                new.replace(path)
                undo.callback(path.unlink)
            undo.pop_all()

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
        if isinstance(record, dict) and record.get("format", 1) == 1:
            added = {
                "edits": [],
                "columns": _columns_in(record),
                "unit": "text",
                "descriptions": {},
            }
            record = record | added | {"coding": NO_CODING, "asked": _NOT_ASKED, "format": _FORMAT}
        if isinstance(record, dict) and record["format"] != _FORMAT:
            raise ValueError(f"Another release wrote {self.path}. Upgrade gensim-ot.")
        if (
            not isinstance(record, dict)
            or {k: type(record.get(k)) for k in _SHAPE} != _SHAPE
            or not all(map(_is_edit, record["edits"]))
        ):
            raise ValueError(f"{path} is damaged. Restore it, or fit again in a new folder.")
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
    is_harmless = edit["before"].keys() <= {"notes", "descriptions", "coding", "asked"}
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


@contextlib.contextmanager
def _lock(folder: Path) -> Iterator[None]:
    try:
        # One object for each folder, so that the command that holds it can take it again.
        with filelock.FileLock(folder.resolve() / _LOCK, timeout=0, is_singleton=True):
            yield
    except filelock.Timeout:
        raise ValueError(f"Another command is changing {folder}. Try again after it.") from None


def digest_of(path: Path) -> str:
    """Return a file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            digest.update(chunk)
    return digest.hexdigest()


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
