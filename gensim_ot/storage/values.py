"""Python values as JSON, with arrays and bytes set aside in binary chunks.

What JSON lacks is written as ``{"$tag": content}``. An object of any other class needs a pickle,
which is restored only for a caller who trusts the file.
"""

import math
import pickle
import zlib
from itertools import islice
from typing import Any

import numpy as np
from gensim.corpora import Dictionary, HashDictionary
from gensim.utils import FakeDict
from numpy.typing import NDArray

ALIGNMENT = 64

_FEW_BYTES = 1024
_JSON_TYPES = {type(None), bool, int, float, str}
_COLLECTIONS: dict[str, Any] = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_VOCABULARIES: dict[str, Any] = {
    "$Dictionary": Dictionary,
    "$HashDictionary": HashDictionary,
    "$FakeDict": FakeDict,
}
_TAGS = {kind: tag for tag, kind in (_COLLECTIONS | _VOCABULARIES).items()}
_HASHES = {"adler32": zlib.adler32, "crc32": zlib.crc32}  # those that a HashDictionary may have
_ARRAY_KINDS = "biufcSUMm"  # none of which holds a pointer


class NeedsPickleError(ValueError):
    """The file holds something that only a pickle can restore."""


class Serializer:
    """Turns values into JSON's types, and collects the chunks that they refer to."""

    def __init__(self, pickle_protocol: int) -> None:
        self.chunks: list[Any] = []
        self.size = 0
        self._protocol = pickle_protocol
        self._objects: dict[int, int] = {}  # so that one met twice comes back as one
        self._places: dict[tuple[int, int], int] = {}  # likewise, for arrays
        self._deflated: dict[Any, Any] = {}  # each with its array, whose memory must not be reused

    def encode(self, value: Any, path: str) -> Any:
        """Encode a value; `path` says where it lies, for the day that it is refused."""
        kind = type(value)
        if kind in _JSON_TYPES:
            return value
        if kind is list or kind in _COLLECTIONS.values():
            items: Any = list(value)
            if not (kinds := set(map(type, items))) <= _JSON_TYPES:
                items = [self.encode(item, path) for item in items]
            elif kinds == {int} and 8 * len(items) > _FEW_BYTES and max(map(abs, items)) < 2**63:
                items = {"$list": self._encode_array(np.array(items, np.int64))}
            return items if kind is list else {_TAGS[kind]: items}
        if kind is dict:
            return self._encode_dict(value.copy(), path)  # another thread may be adding words
        if kind is bytes:
            return {"$bytes": self._set_aside(np.frombuffer(value, np.uint8))}
        if kind in (np.ndarray, np.memmap) and value.dtype.kind in _ARRAY_KINDS:
            return self._encode_array(value)
        if isinstance(value, np.generic) and value.dtype.kind in _ARRAY_KINDS:
            if type(value.item()) in _JSON_TYPES and value.dtype.kind not in "Mm":
                return {"$scalar": [value.dtype.str, value.item()]}
            return {"$item": self._set_aside(np.asarray(value))}
        if name := next((name for name, function in _HASHES.items() if function is value), None):
            return {"$hash": name}
        return self._encode_object(value, path)

    def pickled(self, value: Any, path: str) -> Any:
        """Encode a value as a pickle."""
        data = np.frombuffer(pickle.dumps(value, self._protocol), np.uint8)
        return {"$pickle": [f"{path} (a {type(value).__name__})", self._set_aside(data)]}

    def _encode_dict(self, value: dict[Any, Any], path: str) -> Any:
        if all(type(key) is str and key[:1] != "$" for key in value):
            if set(map(type, value.values())) <= _JSON_TYPES:
                return value
            return {key: self.encode(v, f"{path}.{key}".lstrip(".")) for key, v in value.items()}
        return {"$dict": [self.encode(list(part), path) for part in (value, value.values())]}

    def _encode_object(self, value: Any, path: str) -> Any:
        if id(value) in self._objects:
            return {"$same": self._objects[id(value)]}
        tag = _TAGS.get(type(value))
        encoded = {tag: self.encode(_attributes(value), path)} if tag else self.pickled(value, path)
        self._objects[id(value)] = len(self._objects)
        return encoded

    def _encode_array(self, array: NDArray[Any]) -> Any:
        """Deflate numbers. Tables of floats would shrink little, and are worth mapping."""
        kinds = "iu" if array.ndim > 1 else "iuf"
        if array.nbytes <= _FEW_BYTES or array.dtype.kind not in kinds:
            return {"$array": self._set_aside(array)}
        flat = array.ravel()
        if (memory := (flat.ctypes.data, flat.nbytes, flat.itemsize)) not in self._deflated:
            planes = flat.view(np.uint8).reshape(len(flat), -1).T  # all first bytes, and so on
            packer = zlib.compressobj(1, strategy=zlib.Z_RLE)
            data = packer.compress(planes.tobytes()) + packer.flush()
            self._deflated[memory] = flat, np.frombuffer(data, np.uint8)
        start, _, (size,) = self._set_aside(self._deflated[memory][1])
        return {"$deflated": [start, size, array.dtype.str, array.shape]}

    def _set_aside(self, array: NDArray[Any]) -> list[Any]:
        flat, padding = array.ravel().view(np.uint8), -array.nbytes % ALIGNMENT
        memory = flat.ctypes.data, flat.nbytes  # `chunks` keeps it from being used again
        if memory not in self._places:
            self._places[memory] = self.size
            self.chunks += flat.data, bytes(padding)
            self.size += flat.nbytes + padding
        return [self._places[memory], array.dtype.str, array.shape]


class Deserializer:
    """The way back, as a hook for ``json.loads``. Plain arrays are views of `data`."""

    def __init__(self, data: NDArray[np.uint8], trusted: bool) -> None:
        self._data, self._trusted = data, trusted
        self._objects: list[Any] = []
        self._arrays: dict[int, NDArray[np.uint8]] = {}

    def __call__(self, value: dict[str, Any]) -> Any:
        """Decode one JSON object, whose content is decoded already."""
        if len(value) != 1 or next(iter(value))[:1] != "$":
            return value
        ((tag, content),) = value.items()
        match tag:
            case "$dict":
                return dict(zip(*content, strict=True))
            case "$array":
                return self._array(*content)
            case "$deflated":
                return self._inflated(*content)
            case "$list":
                return np.asarray(content).tolist()
            case "$bytes":
                return self._array(*content).tobytes()
            case "$item":
                return self._array(*content)[()]
            case "$scalar":
                return np.array(content[1], _plain_dtype(content[0]))[()]
            case "$hash":
                return _HASHES[content]
            case "$same":
                return self._objects[content]
            case "$pickle":
                if not self._trusted:
                    raise NeedsPickleError(content[0])
                self._objects.append(pickle.loads(self._array(*content[1]).tobytes()))
            case _ if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](content)
            case _:
                self._objects.append((kind := _VOCABULARIES[tag]).__new__(kind))
                vars(self._objects[-1]).update(content)
        return self._objects[-1]

    def _inflated(self, start: int, size: int, dtype: str, shape: list[int]) -> NDArray[Any]:
        if start not in self._arrays:
            width, packed = _plain_dtype(dtype).itemsize, self._data[start : start + size].data
            planes = zlib.decompressobj().decompress(packed, max(width * math.prod(shape), 1))
            self._arrays[start] = np.frombuffer(planes, np.uint8).reshape(width, -1).T.flatten()
        return read_array(self._arrays[start], 0, dtype, shape)

    def _array(self, start: int, dtype: str, shape: list[int]) -> NDArray[Any]:
        return read_array(self._data, start, dtype, shape)


def _attributes(vocabulary: Any) -> dict[str, Any]:
    """Leave out gensim's record of a dictionary's making, if the words that it quotes have gone."""
    own = vars(vocabulary)
    if not own.get("lifecycle_events"):
        return own
    quoted = f"tokens: {list(islice(own.get('token2id', {}).copy(), 5))}"
    messages = ((event, str(event.get("msg"))) for event in own["lifecycle_events"])
    kept = [event for event, text in messages if quoted in text or "tokens: [" not in text]
    return own | {"lifecycle_events": kept}


def read_array(data: NDArray[np.uint8], start: int, dtype: str, shape: Any) -> NDArray[Any]:
    """View some bytes as an array."""
    kind = _plain_dtype(dtype)
    return data[start : start + kind.itemsize * int(np.prod(shape))].view(kind).reshape(shape)


def _plain_dtype(name: str) -> np.dtype[Any]:
    if (dtype := np.dtype(name)).kind not in _ARRAY_KINDS:
        raise ValueError(f"an array has the type {name}")
    return dtype
