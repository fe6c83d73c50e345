"""A model's file: a pickle, then its arrays as raw bytes that can be memory-mapped.

One file can be replaced in one step, so no crash can leave half a model. `docs/storage.md` gives
the layout.
"""

import contextlib
import io
import pickle
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np

from gensim_ot.support.files import opened, replacing

_ALIGNMENT = 64
_READ_ERRORS = (EOFError, pickle.UnpicklingError, zlib.error, OSError)


def set_arrays_aside(snapshot: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """Return the snapshot with references in place of its arrays, and the bytes to append."""
    chunks: list[Any] = []
    size, checksum = _ALIGNMENT, 0

    def set_aside(value: Any) -> Any:
        nonlocal size, checksum
        if not isinstance(value, np.ndarray):
            return value
        reference = {"array_at": size, "dtype": value.dtype.str, "shape": value.shape}
        for chunk in value.ravel().view(np.uint8).data, bytes(-value.nbytes % _ALIGNMENT):
            chunks.append(chunk)
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
        return reference

    header = _map_leaves(set_aside, snapshot)
    return header | {"arrays": {"size": size, "checksum": checksum}}, [_marker(checksum), *chunks]


def write(target: Any, head: bytes, chunks: list[Any]) -> None:
    """Write a pickle and the arrays that follow it."""
    with replacing(target) as file:
        file.write(head + bytes(-len(head) % _ALIGNMENT))
        for chunk in chunks:
            file.write(chunk)


@contextlib.contextmanager
def reading(source: Any) -> Iterator[IO[bytes]]:
    """Open a model's file, and report any failure to read it as damage."""
    with opened(source, "rb") as file:
        try:
            yield file
        except _READ_ERRORS as error:
            raise ValueError(
                f"{source} is truncated, damaged, or not a saved model ({error}). "
                "Copy it again, or save the model again."
            ) from error


def restore_arrays(header: dict[str, Any], file: IO[bytes], mmap: str | None) -> dict[str, Any]:
    """Put back the arrays, which are the last bytes of the file."""
    size, checksum = header["arrays"]["size"], header["arrays"]["checksum"]
    if mmap is None:
        tail = np.frombuffer(file.read(), np.uint8)[-size:].copy()
    elif isinstance(getattr(file, "raw", None), io.FileIO):
        # Copy-on-write shares pages as read-only does, and spares numba a second compilation.
        tail = np.memmap(file, np.uint8, "c")[-size:]
    else:
        raise ValueError("A compressed or remote model cannot be memory-mapped. Leave mmap out.")
    if len(tail) != size or tail[:_ALIGNMENT].tobytes() != _marker(checksum):
        raise EOFError("its arrays are incomplete")
    if mmap is None and zlib.crc32(tail[_ALIGNMENT:].data) != checksum:
        raise OSError("its arrays fail their checksum")

    def restore(value: Any) -> Any:
        if not _is_reference(value):
            return value
        dtype, start = np.dtype(value["dtype"]), value["array_at"]
        stop = start + dtype.itemsize * int(np.prod(value["shape"]))
        return tail[start:stop].view(dtype).reshape(value["shape"])

    return _map_leaves(restore, {key: value for key, value in header.items() if key != "arrays"})


def _map_leaves(function: Callable[[Any], Any], snapshot: dict[str, Any]) -> dict[str, Any]:
    def visit(value: Any) -> Any:
        if isinstance(value, dict) and not _is_reference(value):
            return {key: visit(item) for key, item in value.items()}
        return function(value)

    return snapshot | {part: visit(snapshot[part]) for part in ("options", "fit")}


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and "array_at" in value


def _marker(checksum: int) -> bytes:
    return f"gensim-ot arrays {checksum}".encode().ljust(_ALIGNMENT)
