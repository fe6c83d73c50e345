"""Replaces several files of a folder together, so that a command either happens or does not.

The new files are written to a hidden folder of drafts. Each old file moves in there, and the new
one takes its place. The last step replaces one file, the record, and until then all can be taken
back: by this command after an error, or by the next one after a kill.
"""

import contextlib
import hashlib
import os
import secrets
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import filelock

LOCK = ".lock"
_SOFT_LOCK = ".busy"
OLD = "old-"
_DRAFTS = ".unfinished-"


def new_drafts(folder: Path) -> Path:
    """Make a folder of drafts. On Windows, files from a temporary one would stay private."""
    drafts = folder / f"{_DRAFTS}{secrets.token_hex(4)}"
    drafts.mkdir()
    return drafts


def leftover_drafts(folder: Path) -> list[Path]:
    """Return any folders of drafts."""
    return [path for path in folder.glob(f"{_DRAFTS}*") if path.is_dir() and not path.is_symlink()]


def move_in(drafts: Path, names: Sequence[str], removed: Sequence[str], record: str) -> None:
    """Put the drafts in their places, and last the record."""
    for name in (*names, record):
        with (drafts / name).open("rb+") as file:
            os.fsync(file.fileno())
        if (drafts.parent / name).exists():
            shutil.copymode(drafts.parent / name, drafts / name)
    with uninterrupted():
        for name in (*removed, *names):
            # A link is moved away, and never written through.
            with contextlib.suppress(FileNotFoundError):
                (drafts.parent / name).replace(drafts / f"{OLD}{name}")
            if name in names:
                (drafts / name).replace(drafts.parent / name)
        (drafts / record).replace(drafts.parent / record)


def take_back(drafts: Path, new_digests: Mapping[str, str]) -> None:
    """Undo a move that did not reach its record."""
    folder = drafts.parent
    for name, digest in new_digests.items():
        if (drafts / name).exists() or not (folder / name).exists():
            continue
        if digest_of(folder / name) != digest:
            raise ValueError(
                f"A command was killed in {folder}, and {name} has changed since. Rename that "
                "file, and try again."
            )
        (folder / name).replace(drafts / name)
    for old in drafts.glob(f"{OLD}*"):
        old.replace(folder / old.name.removeprefix(OLD))


@contextlib.contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Hold a folder for one command. A second is refused."""
    held: filelock.BaseFileLock = filelock.FileLock(folder / LOCK, timeout=0)
    cure = "Try again after it."
    try:
        try:
            held.acquire()
        except filelock.Timeout:
            raise
        except (OSError, NotImplementedError):  # some network drives have no locks
            cure = f"Try again after it or, if it was killed, delete {folder / _SOFT_LOCK}."
            held = filelock.SoftFileLock(folder / _SOFT_LOCK, timeout=0)
            held.acquire()
    except filelock.Timeout:
        raise BusyError(f"Another command is changing {folder}. {cure}") from None
    try:
        yield
    finally:
        held.release()


class BusyError(ValueError):
    """Another command holds the folder."""


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C, and being told to end."""
    handlers = {n: signal.signal(n, signal.SIG_IGN) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def digest_of(path: Path) -> str:
    """Return a file's SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            digest.update(chunk)
    return digest.hexdigest()
