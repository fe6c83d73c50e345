"""Replaces several files of a folder together, so that a command either happens or does not.

The new files are written to a hidden folder of drafts. Each old file moves in there, and the new
one takes its place. The last step replaces one file, the record, and until then all can be taken
back: by this command after an error, or by the next one after a kill.
"""

import contextlib
import hashlib
import json
import os
import secrets
import shutil
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path

import filelock

from gensim_ot.app.cli.folder_files import RECORD, is_known_name

LOCK = ".lock"
_SOFT_LOCK = ".busy"  # a file whose presence is the lock, on a drive that has no real ones
_DRAFTS_PREFIX = ".unfinished-"
_OLD_PREFIX = "old-"  # of a replaced file, while it waits among the drafts
_CHUNK_BYTES = 2**20


class BusyError(ValueError):
    """Another command holds the folder."""


@contextlib.contextmanager
def holding_lock(folder: Path) -> Iterator[None]:
    """Hold a folder for one command. A second is refused at once, with a `BusyError`."""
    lock = _acquire_lock(folder)
    try:
        yield
    finally:
        lock.release()


def _acquire_lock(folder: Path) -> filelock.BaseFileLock:
    problem = f"Another command is changing {folder}."
    lock: filelock.BaseFileLock = filelock.FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BusyError(f"{problem} Try again after it.") from None
    except (OSError, NotImplementedError):  # some network drives have no locks
        lock = filelock.SoftFileLock(folder / _SOFT_LOCK, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            cure = f"Try again after it or, if it was killed, delete {folder / _SOFT_LOCK}."
            raise BusyError(f"{problem} {cure}") from None
    return lock


def new_drafts(folder: Path) -> Path:
    """Make a folder of drafts. On Windows, files from one of `tempfile`'s would stay private."""
    drafts = folder / f"{_DRAFTS_PREFIX}{secrets.token_hex(4)}"
    drafts.mkdir()
    return drafts


def leftover_drafts(folder: Path) -> list[Path]:
    """Return any folders of drafts that are in a folder."""
    paths = folder.glob(f"{_DRAFTS_PREFIX}*")
    return [path for path in paths if path.is_dir() and not path.is_symlink()]


def move_in(drafts: Path, names: Sequence[str], removed: Sequence[str]) -> None:
    """Put the named drafts in their places, take the `removed` files away, and last the record."""
    folder = drafts.parent
    for name in [*names, RECORD]:
        with (drafts / name).open("rb+") as file:
            os.fsync(file.fileno())
        if (folder / name).exists():
            shutil.copymode(folder / name, drafts / name)

    with _uninterrupted():
        for name in [*removed, *names]:
            # The old file is moved away, so a link in its place is never written through.
            with contextlib.suppress(FileNotFoundError):
                (folder / name).replace(drafts / f"{_OLD_PREFIX}{name}")
            if name in names:
                (drafts / name).replace(folder / name)
        (drafts / RECORD).replace(folder / RECORD)


def discard(drafts: Path) -> bool:
    """Delete a folder of drafts. If their move is unfinished, take it back and return True."""
    with _uninterrupted():
        new_digests = _unfinished_move(drafts)
        if new_digests:
            _take_back(drafts, new_digests)
            (drafts / RECORD).unlink()  # first, so that nothing is ever taken back twice
        shutil.rmtree(drafts)
    return bool(new_digests)


def _unfinished_move(drafts: Path) -> dict[str, str]:
    """Return the digest of each file that was to move in, if the record has not followed them."""
    try:
        record = json.loads((drafts / RECORD).read_bytes())
        digests = record["sha256"]
        if "written" in record:
            names = record["written"]
        else:  # release 0.3 did not list them
            names = [name for name in digests if (drafts / f"{_OLD_PREFIX}{name}").exists()]
        return {name: digests[name] for name in names if is_known_name(name)}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # no move had begun
        return {}


def _take_back(drafts: Path, new_digests: dict[str, str]) -> None:
    """Move the new files out of the folder again, and the old ones back in."""
    folder = drafts.parent
    for name, digest in new_digests.items():
        has_moved_in = (folder / name).exists() and not (drafts / name).exists()
        if not has_moved_in:
            continue
        if digest_of(folder / name) != digest:
            raise ValueError(
                f"A command was killed in {folder}, and {name} has changed since. Rename that "
                "file, and try again."
            )
        (folder / name).replace(drafts / name)
    for old in drafts.glob(f"{_OLD_PREFIX}*"):
        old.replace(folder / old.name.removeprefix(_OLD_PREFIX))


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C, and being told to end."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    on_termination = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        signal.signal(signal.SIGTERM, on_termination)


def digest_of(path: Path) -> str:
    """Return a file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()
