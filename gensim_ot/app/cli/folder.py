"""`Folder`: an output folder, which replaces only the files that the command itself wrote."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from gensim_ot.app.cli import folder_transaction as transaction
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_files import BACKUP_PREFIX, MODEL, RECORD, backup_name
from gensim_ot.app.cli.folder_record import RECORD_FORMAT, FolderRecord, read_record
from gensim_ot.app.cli.folder_transaction import digest_of


class Folder:
    """A folder that `fit` has written, or is to write.

    Its record has a digest of each file. So a file that the user has made or changed is noticed,
    and is neither read nor replaced. Opening a folder mends what a killed command left in it.

    Attributes
    ----------
    path
        Where it is.
    record
        The record, as it was when the folder was opened. It is empty before the first fit.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser()
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise ValueError(f"{path} is a file. Give a folder.")
        self._is_locked = False
        if transaction.leftover_drafts(self.path) and os.access(self.path, os.W_OK):
            # If the folder is busy, the drafts are those of a command that still runs.
            with contextlib.suppress(transaction.BusyError), transaction.holding_lock(self.path):
                self._mend()
        self.record = read_record(self.path)

    @classmethod
    @contextlib.contextmanager
    def locked(cls, path: Path) -> Iterator[Folder]:
        """Open a fit's folder for one command at a time.

        A second is refused. If it waited, its topics' numbers might mean others by then.
        """
        folder = cls(path)
        if not (folder.path / transaction.LOCK).exists():
            folder.check_gensim_model()  # so that no lock is left in a folder that is not a fit's
        with folder._locking():
            folder.record = read_record(folder.path)
            yield folder

    def is_ours(self, name: str) -> bool:
        """Say whether a file is there, and is as it was written."""
        path = self.path / name
        return path.is_file() and digest_of(path) == self.record.get("sha256", {}).get(name)

    def file(self, name: str) -> Path:
        """Return the path of a file to read. Refuse one that is not as it was written."""
        if not self.record:
            raise ValueError(f"{self.path} has no {RECORD}. Give the folder that fit wrote.")
        path = self.path / name
        if not self.is_ours(name):
            state = "is not the one that was written" if path.exists() else "is missing"
            raise ValueError(f"{path} {state}. Restore it, or fit again in a new folder.")
        return path

    def backups(self) -> list[str]:
        """Return the names of the copies that `undo` needs."""
        steps = enumerate(self.record.get("edits", []), start=1)
        return [backup_name(number, name) for number, step in steps for name in step["files"]]

    def check_gensim_model(self) -> None:
        """Refuse a folder that has no model of ours."""
        self.file(MODEL)

    def check_writable(self, names: Sequence[str]) -> None:
        """Refuse a folder that cannot be written, and files that the user made or changed."""
        ancestors = [self.path, *self.path.absolute().parents]
        nearest = next(path for path in ancestors if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise ValueError(f"{nearest} is not a folder that you can write in. Choose another.")
        for name in names:
            if name.startswith(BACKUP_PREFIX):  # one that the record lacks is only left over
                continue
            path = self.path / name
            if os.path.lexists(path) and not self.is_ours(name):
                state = "has changed since it was written" if self.record else "is already there"
                raise ValueError(f"{path} {state}, and would be lost. Rename or delete it first.")

    @contextlib.contextmanager
    def replacing(
        self, names: Sequence[str], record: FolderRecord, removed: Sequence[str] = ()
    ) -> Iterator[Path]:
        """Yield a folder to write the named files in. They and `record` then move in together."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self._locking():
            if read_record(self.path) != self.record:
                raise ValueError(f"Another command changed {self.path} meanwhile. Try again.")
            drafts = transaction.new_drafts(self.path)
            try:
                yield drafts
                self._draft_record(drafts, record, names, removed)
                self.check_writable(names)
                transaction.move_in(drafts, names, removed)
            finally:
                transaction.discard(drafts)

    def change_record(self, changes: FolderRecord) -> None:
        """Change the record, and no other file."""
        with self.replacing(names=(), record=self.record | changes):
            pass

    def _draft_record(
        self, drafts: Path, record: FolderRecord, names: Sequence[str], removed: Sequence[str]
    ) -> None:
        """Write a record among the drafts, with the digests of the files that there will be."""
        digests = dict(self.record.get("sha256", {}))
        for name in names:
            digests[name] = digest_of(drafts / name)
        for name in removed:
            digests.pop(name, None)
        record = record | {"format": RECORD_FORMAT, "sha256": digests, "written": list(names)}
        (drafts / RECORD).write_text(json.dumps(record) + "\n", encoding="utf-8")

    @contextlib.contextmanager
    def _locking(self) -> Iterator[None]:
        """Hold the folder, unless this command holds it already."""
        if self._is_locked:
            yield
            return
        with transaction.holding_lock(self.path):
            self._mend()
            self._is_locked = True
            try:
                yield
            finally:
                self._is_locked = False

    def _mend(self) -> None:
        """Clear away the drafts of killed commands. The folder must be locked."""
        for drafts in transaction.leftover_drafts(self.path):
            was_taken_back = transaction.discard(drafts)
            if was_taken_back:
                say(f"A command was killed in {self.path}. What it had begun is taken back.")
