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

_PRIVATE = 0o600  # permissions: for the owner alone
_USUAL = 0o666  # permissions: whatever the user's umask allows


def opened(target: Any, mode: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Open a path or a URL, with the compression of its suffix. An open file is left open."""
    if isinstance(target, (str, os.PathLike)):
        return smart_open.open(os.fspath(target), mode)
    return contextlib.nullcontext(target)


@contextlib.contextmanager
def replacing(target: Any) -> Iterator[IO[bytes]]:
    """Open a file for writing, so that a failure leaves any earlier file as it was.

    A draft is written beside the target, and renamed only when all of it is on the disk. A URL or
    an open file is written directly, without that protection.
    """
    is_local_path = isinstance(target, (str, os.PathLike)) and "://" not in str(target)
    if not is_local_path:
        with opened(target, "wb") as file:
            yield file
        return

    given_path = Path(target).expanduser()
    path = given_path.resolve()  # a link stays, and its target is replaced
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {target}: create the folder {path.parent} first.")
    if path.exists() and not path.is_file():
        raise OSError(f"Cannot save to {target}, which is not a regular file. Give a file's name.")

    draft = path.with_name(f".{path.name[:64]}.{secrets.token_hex(4)}.unfinished")
    try:
        # Until it has the earlier file's permissions, nobody else may read the draft.
        draft.touch(_PRIVATE if path.exists() else _USUAL, exist_ok=False)
        with draft.open("wb") as uncompressed:
            # The name chooses the compression, and gzip records it.
            uncompressed.raw.name = given_path.name  # type: ignore[attr-defined]
            with compression_wrapper(uncompressed, "wb", INFER_FROM_EXTENSION) as file:
                yield file
        _put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _put_in_place(draft: Path, path: Path) -> None:
    """Flush a finished draft to the disk, and give it the name and permissions of `path`."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if path.exists():
        _copy_permissions(path, draft)
    try:
        draft.replace(path)
    except PermissionError as error:  # Windows replaces no file that is open or mapped
        raise PermissionError(
            f"Cannot replace {path}, which is protected or in use. Close any program that has it "
            "open, and load a model without mmap to save over its file. Or save under another name."
        ) from error


def _copy_permissions(source: Path, target: Path) -> None:
    # Windows has no chown, and a user may be allowed to set the group but not the owner.
    with contextlib.suppress(AttributeError, OSError):
        os.chown(target, uid=-1, gid=source.stat().st_gid)
        os.chown(target, uid=source.stat().st_uid, gid=-1)
    shutil.copymode(source, target)
