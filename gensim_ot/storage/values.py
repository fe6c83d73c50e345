"""Turns Python values into JSON and back, with arrays and bytes set aside in binary chunks.

What JSON lacks is written as an object with one key, ``{"$tag": content}``. `Deserializer` lists
the tags. An object of any other class needs a pickle, which is restored only for a caller who
trusts the file.
"""

import math
import pickle
import zlib
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import FakeDict
from numpy.typing import NDArray

State = dict[str, Any]
"""An object as plain values and arrays, by the keys that it has in a file."""

ALIGNMENT = 64  # bytes; every chunk starts at a multiple of this

_SMALL_ARRAY = 1024  # bytes, up to which deflating is not worth it
_JSON_TYPES = {type(None), bool, int, float, str}
_ARRAY_KINDS = "biufcSUMm"  # NumPy's kinds of dtype that hold no pointer
_COLLECTIONS: dict[str, Any] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_VOCABULARIES: dict[str, Any] = {
    "$Dictionary": Dictionary,
    "$HashDictionary": HashDictionary,
    "$FakeDict": FakeDict,
}
_TAGS = {kind: tag for tag, kind in (_COLLECTIONS | _VOCABULARIES).items()}
_HASHES = {"adler32": zlib.adler32, "crc32": zlib.crc32}  # those that a HashDictionary may have


class NeedsPickleError(ValueError):
    """The file holds something that only a pickle can restore."""


class Serializer:
    """Turns values into JSON's types, and collects the binary chunks that they refer to."""

    def __init__(self, pickle_protocol: int) -> None:
        self.chunks: list[Any] = []
        self.size = 0  # of the chunks, in bytes
        self._pickle_protocol = pickle_protocol
        # What is met twice is written once. Objects are known by their ids, and arrays by their
        # memory. Each array is kept, here or in `chunks`, so that its memory is not used again.
        self._object_numbers: dict[int, int] = {}
        self._offsets: dict[tuple[int, int], int] = {}
        self._deflated: dict[tuple[int, int, int], tuple[NDArray[Any], NDArray[np.uint8]]] = {}

    def encode(self, value: Any, path: str) -> Any:
        """Return a value in JSON's types.

        `path` says where the value lies, such as ``attributes.notes``. If it needs a pickle, the
        error that refuses it can then name it.
        """
        kind = type(value)
        if kind in _JSON_TYPES:
            return value
        if kind is list:
            return self._encode_items(value, path)
        if kind in _COLLECTIONS.values():
            return {_TAGS[kind]: self._encode_items(value, path)}
        if kind is dict:
            return self._encode_dict(value.copy(), path)  # another thread may be adding words
        if kind is bytes:
            return {"$bytes": self._set_aside(np.frombuffer(value, np.uint8))}
        if kind in (np.ndarray, np.memmap) and value.dtype.kind in _ARRAY_KINDS:
            return self._encode_array(value)
        if isinstance(value, np.generic) and value.dtype.kind in _ARRAY_KINDS:
            return self._encode_scalar(value)
        for name, hash_function in _HASHES.items():
            if value is hash_function:
                return {"$hash": name}
        return self._encode_object(value, path)

    def pickled(self, value: Any, path: str) -> Any:
        """Encode a value as a pickle."""
        description = f"{path} (a {type(value).__name__})"
        data = np.frombuffer(pickle.dumps(value, self._pickle_protocol), np.uint8)
        return {"$pickle": [description, self._set_aside(data)]}

    def _encode_items(self, collection: Collection[Any], path: str) -> Any:
        """Encode the items as a list. Many integers, such as word ids, become an array."""
        items = list(collection)
        kinds = set(map(type, items))
        if not kinds <= _JSON_TYPES:
            return [self.encode(item, path) for item in items]
        are_many_integers = kinds == {int} and 8 * len(items) > _SMALL_ARRAY
        if are_many_integers and max(map(abs, items)) < 2**63:
            return {"$list": self._encode_array(np.array(items, np.int64))}
        return items

    def _encode_dict(self, mapping: dict[Any, Any], path: str) -> Any:
        """Encode a dict as a JSON object if its keys allow that, and else as two lists."""
        has_plain_keys = all(type(key) is str and key[:1] != "$" for key in mapping)
        if not has_plain_keys:
            keys = self._encode_items(mapping.keys(), path)
            values = self._encode_items(mapping.values(), path)
            return {"$dict": [keys, values]}
        if set(map(type, mapping.values())) <= _JSON_TYPES:
            return mapping
        return {
            key: self.encode(value, f"{path}.{key}".lstrip(".")) for key, value in mapping.items()
        }

    def _encode_scalar(self, scalar: np.generic) -> Any:
        is_time = scalar.dtype.kind in "Mm"
        if type(scalar.item()) in _JSON_TYPES and not is_time:
            return {"$scalar": [scalar.dtype.str, scalar.item()]}
        return {"$item": self._set_aside(np.asarray(scalar))}

    def _encode_object(self, value: Any, path: str) -> Any:
        """Encode one of gensim's vocabularies by its attributes, and anything else as a pickle."""
        if id(value) in self._object_numbers:
            return {"$same": self._object_numbers[id(value)]}
        tag = _TAGS.get(type(value))
        if tag is None:
            encoded = self.pickled(value, path)
        else:
            encoded = {tag: self.encode(_vocabulary_attributes(value), path)}
        self._object_numbers[id(value)] = len(self._object_numbers)
        return encoded

    def _encode_array(self, array: NDArray[Any]) -> Any:
        """Deflate numbers, but not tables of floats: those shrink little, and are worth mapping."""
        deflated_kinds = "iu" if array.ndim > 1 else "iuf"
        if array.nbytes <= _SMALL_ARRAY or array.dtype.kind not in deflated_kinds:
            return {"$array": self._set_aside(array)}
        flat = array.ravel()
        memory = (flat.ctypes.data, flat.nbytes, flat.itemsize)
        if memory not in self._deflated:
            self._deflated[memory] = (flat, _deflate(flat))
        _, deflated = self._deflated[memory]
        offset, _, _ = self._set_aside(deflated)
        return {"$deflated": [offset, len(deflated), array.dtype.str, array.shape]}

    def _set_aside(self, array: NDArray[Any]) -> list[Any]:
        """Add an array to the chunks. Return its offset among them, its dtype and its shape."""
        data = array.ravel().view(np.uint8)
        memory = (data.ctypes.data, data.nbytes)
        if memory not in self._offsets:
            padding = bytes(-data.nbytes % ALIGNMENT)
            self._offsets[memory] = self.size
            self.chunks += [data.data, padding]
            self.size += data.nbytes + len(padding)
        return [self._offsets[memory], array.dtype.str, array.shape]


class Deserializer:
    """Undoes `Serializer`, as the ``object_hook`` of ``json.loads``.

    `data` holds the chunks. An array that was not deflated comes back as a view of it.
    """

    def __init__(self, data: NDArray[np.uint8], trusted: bool) -> None:
        self._data = data
        self._trusted = trusted
        self._objects: list[Any] = []  # in the order in which `Serializer` numbered them
        self._inflated: dict[int, NDArray[np.uint8]] = {}  # by offset

    def __call__(self, value: dict[str, Any]) -> Any:
        """Decode one JSON object, whose content is decoded already."""
        if len(value) != 1:
            return value
        ((tag, content),) = value.items()
        if not tag.startswith("$"):
            return value
        match tag:
            case "$dict":
                keys, values = content
                return dict(zip(keys, values, strict=True))
            case "$tuple" | "$set" | "$frozenset":
                return _COLLECTIONS[tag](content)
            case "$list":
                return np.asarray(content).tolist()
            case "$array":
                return self._array(content)
            case "$deflated":
                return self._deflated_array(content)
            case "$bytes":
                return self._array(content).tobytes()
            case "$item":
                return self._array(content)[()]
            case "$scalar":
                dtype, item = content
                return np.array(item, _plain_dtype(dtype))[()]
            case "$hash":
                return _HASHES[content]
            case "$same":
                return self._objects[content]
            case "$pickle":
                return self._unpickled(content)
            case _:
                return self._vocabulary(_VOCABULARIES[tag], content)

    def _array(self, content: list[Any]) -> NDArray[Any]:
        offset, dtype, shape = content
        return read_array(self._data, offset, dtype, shape)

    def _deflated_array(self, content: list[Any]) -> NDArray[Any]:
        offset, size, dtype, shape = content
        if offset not in self._inflated:
            deflated = self._data[offset : offset + size]
            itemsize = _plain_dtype(dtype).itemsize
            self._inflated[offset] = _inflate(deflated, itemsize, math.prod(shape))
        return read_array(self._inflated[offset], 0, dtype, shape)

    def _unpickled(self, content: list[Any]) -> Any:
        description, location = content
        if not self._trusted:
            raise NeedsPickleError(description)
        value = pickle.loads(self._array(location).tobytes())
        self._objects.append(value)
        return value

    def _vocabulary(self, kind: Any, attributes: dict[str, Any]) -> Any:
        vocabulary = kind.__new__(kind)
        vars(vocabulary).update(attributes)
        self._objects.append(vocabulary)
        return vocabulary


def read_array(
    data: NDArray[np.uint8], offset: int, dtype: str, shape: Sequence[int]
) -> NDArray[Any]:
    """View some of the bytes in `data` as an array."""
    item_type = _plain_dtype(dtype)
    size = item_type.itemsize * int(np.prod(shape))
    return data[offset : offset + size].view(item_type).reshape(shape)


def _plain_dtype(name: str) -> np.dtype[Any]:
    """Return the dtype that a file names, unless it would read the file's bytes as pointers."""
    dtype = np.dtype(name)
    if dtype.kind not in _ARRAY_KINDS:
        raise ValueError(f"an array has the type {name}")
    return dtype


def _deflate(items: NDArray[Any]) -> NDArray[np.uint8]:
    """Compress all the items' first bytes, then their second, and so on, which gives long runs."""
    byte_planes = items.view(np.uint8).reshape(len(items), -1).T
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    deflated = compressor.compress(byte_planes.tobytes()) + compressor.flush()
    return np.frombuffer(deflated, np.uint8)


def _inflate(deflated: NDArray[np.uint8], itemsize: int, count: int) -> NDArray[np.uint8]:
    """Undo `_deflate`, and return the bytes of no more than `count` items."""
    most_bytes = max(itemsize * count, 1)  # to zlib, zero means no limit
    byte_planes = zlib.decompressobj().decompress(deflated.data, most_bytes)
    return np.frombuffer(byte_planes, np.uint8).reshape(itemsize, -1).T.flatten()


def _vocabulary_attributes(vocabulary: Any) -> dict[str, Any]:
    """Return what is saved of one of gensim's vocabularies.

    gensim's log of a dictionary's making quotes its first five words. Such an entry is left out
    if those are not its first words any more, since the user may have filtered one out.
    """
    attributes = vars(vocabulary)
    events = attributes.get("lifecycle_events")
    if not events:
        return attributes
    token2id = attributes.get("token2id", {}).copy()  # another thread may be adding words
    present_quote = f"tokens: {list(islice(token2id, 5))}"

    def is_safe(event: dict[str, Any]) -> bool:
        message = str(event.get("msg"))
        return present_quote in message or "tokens: [" not in message

    return attributes | {"lifecycle_events": list(filter(is_safe, events))}
