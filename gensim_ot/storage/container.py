"""The one kind of file: a fixed prefix, a JSON header, binary chunks, and a checksum of it all.

One file can be replaced in one step, so no crash can leave half of it. `docs/storage.md` gives the
layout.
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
from gensim_ot.storage.values import ALIGNMENT, Deserializer, NeedsPickleError, Serializer

FORMAT = 4

# The first mark is a pickle's way of saying nothing, so that a pickle can follow it.
_FIRST_MARK, _SECOND_MARK = pickle.UNICODE + b"gensim-ot\n" + pickle.POP, b"gensimot"
_PREFIX = struct.Struct("<96s8sIQQ")  # preamble, mark, format, sizes of the header and the chunks
_CHECKSUM = struct.Struct("<I")
_PREFIX_SIZE = _PREFIX.size + _CHECKSUM.size
_PIECE = 2**20
_READ_ERRORS = EOFError, OSError, zlib.error, lzma.LZMAError


class DamagedError(ValueError):
    """The file is not as it was written."""

    def __init__(self, name: str, cause: object = "") -> None:
        super().__init__(
            f"{name} is truncated, damaged, or not a saved model or Preprocessor ({cause}). "
            "Copy it again, or save it again."
            if cause
            else name  # unpickling passes the whole message
        )


def write(
    target: Any, kind: str, state: dict[str, Any], stub: bytes = b"", pickle_protocol: int = 4
) -> None:
    """Save a state. `stub` is a short pickle, for readers that expect the file to be one."""
    serializer = Serializer(pickle_protocol)
    try:
        encoded = serializer.encode(state, "")
    except RecursionError:  # something attached contains itself
        encoded = (serializer := Serializer(pickle_protocol)).pickled(state, "a circular structure")
    header = json.dumps({"kind": kind, "state": encoded}, separators=(",", ":")).encode()
    header += b" " * (-len(header) % ALIGNMENT)
    prefix = _PREFIX.pack(_FIRST_MARK + stub, _SECOND_MARK, FORMAT, len(header), serializer.size)
    checksum = 0
    with replacing(target) as file:
        for chunk in (prefix, _CHECKSUM.pack(zlib.crc32(prefix)), header, *serializer.chunks):
            file.write(chunk)
            checksum = zlib.crc32(chunk, checksum)
        file.write(_CHECKSUM.pack(checksum))


class Source:
    """An open file, of this format or an earlier one."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.file, self.name = file, name
        with self.reporting_damage():
            self.prefix = _read(file, _PREFIX_SIZE)
            # Two marks, so that damage to one does not pass the file on to an unpickler.
            self.is_container = self.prefix.startswith(_FIRST_MARK) or _SECOND_MARK in self.prefix
            if not self.is_container:
                self._rewind()

    @contextlib.contextmanager
    def reporting_damage(self) -> Iterator[None]:
        """Report a failure to read, or to decompress, as damage."""
        try:
            yield
        except _READ_ERRORS as error:
            raise DamagedError(self.name, repr(error)) from error

    def read(self, trusted: bool, mmap: str | None = None) -> tuple[str, dict[str, Any]]:
        """Verify a container, and return its kind and its state. The file is left at its end."""
        header_size, data_size = self._sizes()
        self.check_mappable(mmap)
        with self.reporting_damage():
            header = _read(self.file, header_size)
            data, checksum = self.read_data(data_size, mmap, zlib.crc32(self.prefix + header))
            if _read(self.file, _CHECKSUM.size) != _CHECKSUM.pack(checksum):
                raise EOFError("it fails its checksum")
        try:
            contents = json.loads(header, object_hook=Deserializer(data, trusted))
            return contents["kind"], contents["state"]
        except NeedsPickleError:
            raise
        except (ImportError, AttributeError) as error:
            raise missing_code(self.name, error) from error
        except (
            ValueError,
            LookupError,
            TypeError,
            RecursionError,
            OverflowError,
            zlib.error,
        ) as error:
            raise DamagedError(self.name, repr(error)) from error

    def check_mappable(self, mmap: str | None) -> None:
        """Refuse to map what is no plain local file."""
        if mmap is not None and not isinstance(getattr(self.file, "raw", None), io.FileIO):
            # It is a ValueError and, as gensim's is, an OSError.
            raise io.UnsupportedOperation(
                "A compressed or remote model cannot be memory-mapped. Leave mmap out."
            )

    def read_data(self, size: int, mmap: str | None, crc: int) -> tuple[NDArray[np.uint8], int]:
        """Read or map the next `size` bytes, and carry a checksum on over them."""
        start = self.file.tell() if mmap else 0
        mapped = mmap is not None and size > 0 and start % ALIGNMENT == 0
        data = np.empty(0 if mapped else size, np.uint8)
        for at in range(0, size, _PIECE):
            piece = _read(self.file, wanted := min(_PIECE, size - at))
            if len(piece) < wanted:
                raise EOFError("it ends early")
            crc = zlib.crc32(piece, crc)
            if not mapped:
                data[at : at + wanted] = np.frombuffer(piece, np.uint8)
        if mapped:
            # Copy-on-write shares pages as read-only does, and spares numba a second compilation.
            data = np.memmap(self.file, np.uint8, "c", start, (size,))
            self.file.seek(start + size)
        return data, crc

    def _sizes(self) -> tuple[int, int]:
        prefix, checksum = self.prefix[: _PREFIX.size], self.prefix[_PREFIX.size :]
        if checksum != _CHECKSUM.pack(zlib.crc32(prefix)):
            raise DamagedError(self.name, "its prefix fails its checksum")
        *_, version, header_size, data_size = _PREFIX.unpack(prefix)
        check_format(version, self.name)
        return header_size, data_size

    def _rewind(self) -> None:
        if getattr(self.file, "seekable", bool)():
            self.file.seek(self.file.tell() - len(self.prefix))
        else:
            self.file = io.BytesIO(self.prefix + self.file.read())


@contextlib.contextmanager
def reading(source: Any) -> Iterator[Source]:
    """Open a name, or take an open file from where it stands."""
    name = getattr(source, "name", "This file") if hasattr(source, "read") else source
    with opened(source, "rb") as file:
        yield Source(file, str(name))


def check_format(version: int, name: str) -> None:
    """Refuse what a later release has saved."""
    if version > FORMAT:
        raise ValueError(
            f"{name} was saved in format version {version}, and this gensim-ot reads versions up "
            f"to {FORMAT}. Upgrade to a newer gensim-ot."
        )


def missing_code(name: str, error: Exception) -> ValueError:
    """Explain a pickle whose classes cannot be imported."""
    return ValueError(
        f"{name} needs code that is not installed ({error}). Import the classes that it names "
        "first or, if a newer gensim-ot saved it, upgrade."
    )


def _read(file: IO[bytes], size: int) -> bytes:
    """Read `size` bytes unless the file ends. A pipe or a socket may give fewer at a time."""
    pieces = []
    while size and (piece := file.read(min(size, _PIECE))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)
