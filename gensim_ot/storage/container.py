"""The one kind of file: a fixed prefix, a JSON header, binary chunks, and a checksum of it all.

Everything is in one file because one file can be replaced in one step, so that no crash can leave
half of a model. `docs/reference/storage.md` gives the layout.
"""

import contextlib
import io
import json
import lzma
import pickle
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gensim_ot.storage.opening import opened, replacing
from gensim_ot.storage.values import ALIGNMENT, Deserializer, NeedsPickleError, Serializer, State

FORMAT = 4  # the version that this release writes

# To an unpickler, the first mark pushes a string and pops it. So a real pickle can follow it.
_FIRST_MARK = pickle.UNICODE + b"gensim-ot\n" + pickle.POP
_SECOND_MARK = b"gensimot"
# The first mark with any stub, the second mark, the format, and the sizes of header and chunks.
_PREFIX = struct.Struct("<96s8sIQQ")
_CHECKSUM = struct.Struct("<I")  # a CRC-32
_PIECE = 2**20  # bytes that are read at a time

# What a damaged file raises while it is read or decompressed, and while its header is decoded.
_READ_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)
_DECODE_ERRORS = (ValueError, LookupError, TypeError, RecursionError, OverflowError, zlib.error)


class DamagedError(ValueError):
    """The file is not as it was written."""

    def __init__(self, name: str, cause: object = "") -> None:
        if not cause:  # unpickling this error passes its whole message as the one argument
            super().__init__(name)
            return
        super().__init__(
            f"{name} is truncated, damaged, or not a saved model or Preprocessor ({cause}). "
            "Copy it again, or save it again."
        )


def write(
    target: Any, kind: str, state: State, stub: bytes = b"", pickle_protocol: int = 4
) -> None:
    """Save a state to a path or an open file.

    `kind` names the class that the state belongs to. `stub` is a short pickle, for readers that
    expect the whole file to be one.
    """
    encoded_state, serializer = _serialize(state, pickle_protocol)
    header = json.dumps({"kind": kind, "state": encoded_state}, separators=(",", ":")).encode()
    header += b" " * (-len(header) % ALIGNMENT)
    prefix = _PREFIX.pack(_FIRST_MARK + stub, _SECOND_MARK, FORMAT, len(header), serializer.size)
    prefix_checksum = _CHECKSUM.pack(zlib.crc32(prefix))

    checksum = 0
    with replacing(target) as file:
        for chunk in (prefix, prefix_checksum, header, *serializer.chunks):
            file.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
        file.write(_CHECKSUM.pack(checksum))


def _serialize(state: State, pickle_protocol: int) -> tuple[Any, Serializer]:
    """Return a state in JSON's types, and the serializer that holds its chunks."""
    serializer = Serializer(pickle_protocol)
    try:
        return serializer.encode(state, path=""), serializer
    except RecursionError:  # something that the user attached contains itself
        serializer = Serializer(pickle_protocol)
        return serializer.pickled(state, path="a circular structure"), serializer


class SavedFile:
    """A file that is open for reading: a container, or whatever else its first bytes show.

    If it is no container, `file` still stands at its start, ready for the reader of format 1.
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.file = file
        self.name = name
        with self.reporting_damage():
            self.prefix = _read_up_to(file, _PREFIX.size + _CHECKSUM.size)
            # Either mark will do, so that damage to one does not pass the file to an unpickler.
            self.is_container = self.prefix.startswith(_FIRST_MARK) or _SECOND_MARK in self.prefix
            if not self.is_container:
                self._rewind()

    def read(self, trusted: bool, mmap: str | None = None) -> tuple[str, State]:
        """Verify a container, and return its kind and its state. The file is left at its end."""
        header_size, data_size = self._parse_prefix()
        self.check_mappable(mmap)
        with self.reporting_damage():
            header = _read_up_to(self.file, header_size)
            checksum = zlib.crc32(self.prefix + header)
            data, checksum = self.read_data(data_size, mmap, checksum)
            if _read_up_to(self.file, _CHECKSUM.size) != _CHECKSUM.pack(checksum):
                raise EOFError("it fails its checksum")
        try:
            contents = json.loads(header, object_hook=Deserializer(data, trusted))
            return contents["kind"], contents["state"]
        except NeedsPickleError:
            raise
        except (ImportError, AttributeError) as error:
            raise missing_code(self.name, error) from error
        except _DECODE_ERRORS as error:
            raise DamagedError(self.name, repr(error)) from error

    def read_data(
        self, size: int, mmap: str | None, checksum: int
    ) -> tuple[NDArray[np.uint8], int]:
        """Read or map the next `size` bytes. Return them, and the checksum carried on over them."""
        start = self.file.tell() if mmap else 0
        is_mapped = mmap is not None and size > 0 and start % ALIGNMENT == 0
        data = np.empty(0 if is_mapped else size, np.uint8)
        for offset in range(0, size, _PIECE):
            length = min(_PIECE, size - offset)
            piece = _read_up_to(self.file, length)
            if len(piece) < length:
                raise EOFError("it ends early")
            checksum = zlib.crc32(piece, checksum)
            if not is_mapped:
                data[offset : offset + length] = np.frombuffer(piece, np.uint8)
        if is_mapped:
            # Copy-on-write shares pages as read-only does, and spares numba a second compilation.
            data = np.memmap(self.file, np.uint8, mode="c", offset=start, shape=(size,))
            self.file.seek(start + size)
        return data, checksum

    def check_mappable(self, mmap: str | None) -> None:
        """Refuse to map anything but a plain local file."""
        is_plain_file = isinstance(getattr(self.file, "raw", None), io.FileIO)
        if mmap is not None and not is_plain_file:
            # This is a ValueError and, as gensim's error is, an OSError.
            raise io.UnsupportedOperation(
                "A compressed or remote model cannot be memory-mapped. Leave mmap out."
            )

    @contextlib.contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Report a failure to read, or to decompress, as a `DamagedError`."""
        try:
            yield
        except _READ_ERRORS as error:
            raise DamagedError(self.name, repr(error)) from error

    def _parse_prefix(self) -> tuple[int, int]:
        """Verify the prefix, and return the sizes of the header and of the chunks, in bytes."""
        prefix = self.prefix[: _PREFIX.size]
        checksum = self.prefix[_PREFIX.size :]
        if checksum != _CHECKSUM.pack(zlib.crc32(prefix)):
            raise DamagedError(self.name, "its prefix fails its checksum")
        _, _, version, header_size, data_size = _PREFIX.unpack(prefix)
        check_format(version, self.name)
        return header_size, data_size

    def _rewind(self) -> None:
        """Put the prefix back."""
        if hasattr(self.file, "seekable") and self.file.seekable():
            self.file.seek(self.file.tell() - len(self.prefix))
        else:
            self.file = io.BytesIO(self.prefix + self.file.read())


@contextlib.contextmanager
def reading(source: Any) -> Iterator[SavedFile]:
    """Open a path, or take an open file from where it stands."""
    is_open = hasattr(source, "read")
    name = getattr(source, "name", "This file") if is_open else source
    with opened(source, "rb") as file:
        yield SavedFile(file, str(name))


def check_format(version: int, name: str) -> None:
    """Refuse what a later release has saved."""
    if version > FORMAT:
        raise ValueError(
            f"{name} was saved in format version {version}, and this gensim-ot reads versions up "
            f"to {FORMAT}. Upgrade to a newer gensim-ot."
        )


def missing_code(name: str, error: Exception) -> ValueError:
    """Return the error for a pickle whose classes cannot be imported."""
    return ValueError(
        f"{name} needs code that is not installed ({error}). Import the classes that it names "
        "first or, if a newer gensim-ot saved it, upgrade."
    )


def _read_up_to(file: IO[bytes], size: int) -> bytes:
    """Read `size` bytes, unless the file ends. A pipe or a socket may give fewer at a time."""
    pieces = []
    remaining = size
    while remaining:
        piece = file.read(min(remaining, _PIECE))
        if not piece:
            break
        pieces.append(piece)
        remaining -= len(piece)
    return b"".join(pieces)
