"""Opens the files that users name, and replaces them in one step."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import smart_open
from smart_open.compression import INFER_FROM_EXTENSION, compression_wrapper


def opened(target: Any, mode: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Open a name, or pass an open file through and leave it open."""
    if isinstance(target, (str, os.PathLike)):
        return smart_open.open(os.fspath(target), mode)  # compresses by suffix, and takes URLs
    return contextlib.nullcontext(target)


@contextlib.contextmanager
def replacing(target: Any) -> Iterator[IO[bytes]]:
    """Write beside a local file, and rename only when all is on the disk."""
    if not isinstance(target, (str, os.PathLike)) or "://" in str(target):
        with opened(target, "wb") as file:
            yield file
        return
    given = Path(target).expanduser()
    path = given.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {target}: create the folder {path.parent} first.")
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot save to {target}, which is not a regular file. Give a file's name.")
    draft = path.with_name(f".{path.name[:64]}.{secrets.token_hex(4)}.unfinished")
    try:
        # Until it has the old file's permissions, nobody else may read the draft.
        draft.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as plain:
            # The name chooses the compression, and gzip records it.
            plain.raw.name = given.name  # type: ignore[attr-defined]
            with compression_wrapper(plain, "wb", INFER_FROM_EXTENSION) as file:
                yield file
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            _copy_permissions(path, draft)
        _move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _move(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:  # Windows replaces no file that is open or mapped
        raise PermissionError(
            f"Cannot replace {path}, which is protected or in use. Close any program that has it "
            "open, and load a model without mmap to save over its file. Or save under another name."
        ) from error


def _copy_permissions(source: Path, target: Path) -> None:
    with contextlib.suppress(AttributeError, OSError):  # not on Windows, and not for everyone
        os.chown(target, -1, source.stat().st_gid)
        os.chown(target, source.stat().st_uid, -1)
    shutil.copymode(source, target)
