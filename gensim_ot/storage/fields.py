"""The kinds of field that `schema` is written in.

A field turns an attribute into plain values, and checks them on the way back. The kernels check no
bounds, so a file's shapes and indices must be proved to agree before any kernel runs.

For that, the axes of arrays have names. The first array with an axis called ``"topics"`` sets its
length, and every later one must agree. Only an axis whose name starts with ``"some "`` may be
empty.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gensim_ot.storage.values import State

Sizes = dict[str, int]
"""The length of each named axis that has been met so far."""

_SOME = "some "  # starts the name of an axis that may be empty
_NUMBER_TYPES: dict[type, Any] = {int: numbers.Integral, float: numbers.Real}  # NumPy's count too


class SchemaError(ValueError):
    """A saved value is not what the schema allows."""


def has_length(axis: str, length: int, sizes: Sizes) -> bool:
    """Say whether an axis has a length. An axis that has none so far takes this one."""
    return sizes.setdefault(axis, length) == length


class Field:
    """How one attribute is saved and loaded."""

    def dump(self, value: Any) -> Any:
        """Return the attribute as plain values and arrays."""
        raise NotImplementedError

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Return the attribute again, or raise `SchemaError`. New axes are added to `sizes`."""
        raise NotImplementedError


class Builtin(Field):
    """A value of one built-in type, such as ``float`` or ``tuple``, with an optional check."""

    def __init__(self, kind: type, is_valid: Callable[[Any, Sizes], bool] | None = None) -> None:
        self._kind = kind
        self._is_valid = is_valid

    def dump(self, value: Any) -> Any:
        """Convert the value, so that a NumPy scalar leaves no trace."""
        return self._kind(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Check the type, and then the value."""
        is_valid = isinstance(value, _NUMBER_TYPES.get(self._kind, self._kind))
        if is_valid and self._is_valid is not None:
            is_valid = self._is_valid(value, sizes)
        if not is_valid:
            raise SchemaError(f"is no valid {self._kind.__name__}")
        return self._kind(value)


class AxisLength(Builtin):
    """A positive integer that is the length of an axis."""

    def __init__(self, axis: str) -> None:
        super().__init__(int, lambda length, sizes: has_length(axis, length, sizes) and length > 0)


class TupleAlong(Builtin):
    """A tuple with an item for each place on an axis."""

    def __init__(self, axis: str) -> None:
        super().__init__(tuple, lambda items, sizes: has_length(axis, len(items), sizes))


class Array(Field):
    """An array of one dtype, with named axes.

    With `into`, its entries are indices into that axis. They start from `least`, which is -1 where
    that stands for "none".
    """

    def __init__(self, dtype: str, *axes: str, into: str | None = None, least: int = 0) -> None:
        self._dtype = np.dtype(dtype)
        self._axes = axes
        self._into = into
        self._least = least

    def dump(self, value: NDArray[Any]) -> NDArray[Any]:
        """Give the array its declared dtype, in C order."""
        return value.astype(self._dtype, order="C", casting="same_kind", copy=False)

    def load(self, value: Any, sizes: Sizes) -> NDArray[Any]:
        """Check the dtype, the shape and any indices."""
        is_array = isinstance(value, np.ndarray)
        if not is_array or not np.can_cast(value.dtype, self._dtype, "same_kind"):
            raise SchemaError(f"is no array of {self._dtype}")
        self._check_shape(value.shape, sizes)
        array = self.dump(value if value.flags.aligned else value.copy())
        self._check_indices(array, sizes)
        return array

    def _check_shape(self, shape: tuple[int, ...], sizes: Sizes) -> None:
        if len(shape) != len(self._axes):
            raise SchemaError(f"has {len(shape)} axes")
        for axis, length in zip(self._axes, shape, strict=True):
            is_wrongly_empty = length == 0 and not axis.startswith(_SOME)
            if is_wrongly_empty or not has_length(axis, length, sizes):
                raise SchemaError(f"has {length} {axis}")

    def _check_indices(self, array: NDArray[Any], sizes: Sizes) -> None:
        if self._into is None or array.size == 0:
            return
        if int(array.min()) < self._least or int(array.max()) >= sizes[self._into]:
            raise SchemaError(f"points outside the {self._into}")


class Offsets(Array):
    """The ``indptr`` of a sparse matrix: where each row's entries begin, and then their number."""

    def __init__(self, rows: str, entries: str) -> None:
        super().__init__("i8", f"{rows} and one")
        self._rows = rows
        self._entries = entries

    def load(self, value: Any, sizes: Sizes) -> NDArray[Any]:
        """Check that the rows cover the entries, in order."""
        offsets = super().load(value, sizes)
        has_every_row = has_length(self._rows, len(offsets) - 1, sizes)
        covers_entries = offsets[0] == 0 and offsets[-1] == sizes[self._entries]
        is_sorted = (np.diff(offsets) >= 0).all()
        if not (has_every_row and covers_entries and is_sorted):
            raise SchemaError(f"does not divide the {self._entries} among the {self._rows}")
        return offsets


class Sparse(Field):
    """A SciPy matrix of compressed sparse rows, in float32."""

    def __init__(self, rows: str, columns: str, entries: str) -> None:
        entries = _SOME + entries
        self._rows = rows
        self._columns = columns
        self._arrays = Record(
            SimpleNamespace,
            data=Array("f4", entries),
            indices=Array("i4", entries, into=columns),
            indptr=Offsets(rows, entries),
        )

    def dump(self, value: sparse.csr_matrix) -> State:
        """Dump its three arrays."""
        return self._arrays.dump(value)

    def load(self, value: Any, sizes: Sizes) -> sparse.csr_matrix:
        """Check the three arrays, and put them together."""
        arrays = self._arrays.load(value, sizes)
        shape = (sizes[self._rows], sizes[self._columns])
        return sparse.csr_matrix((arrays.data, arrays.indices, arrays.indptr), shape)


class Nullable(Field):
    """Another field, or ``None``."""

    def __init__(self, field: Field) -> None:
        self.field = field

    def dump(self, value: Any) -> Any:
        """Dump anything but ``None`` as the other field does."""
        return None if value is None else self.field.dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load anything but ``None`` as the other field does."""
        return None if value is None else self.field.load(value, sizes)


class Renamed(NamedTuple):
    """A field of a `Record` whose attribute has another name than its key in the file."""

    attribute: str
    field: Field


class Record(Field):
    """An object of one class, as a dict of its attributes.

    Each keyword is a key in the file, and the name of an attribute too unless its field is
    `Renamed`. So renaming an attribute changes a line of the schema, and no saved file.
    """

    def __init__(self, kind: type, /, **fields: Field | Renamed) -> None:
        self.kind = kind
        self.fields: dict[str, tuple[str, Field]] = {}  # by key: the attribute, and its field
        for key, field in fields.items():
            self.add(key, field)

    def add(self, key: str, field: Field | Renamed) -> None:
        """Add a field. One that holds this very record cannot be given to the constructor."""
        self.fields[key] = (key, field) if isinstance(field, Field) else field

    def dump(self, value: Any) -> State:
        """Dump each attribute under its key."""
        return {
            key: field.dump(getattr(value, attribute))
            for key, (attribute, field) in self.fields.items()
        }

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load the fields in their order, and pass them to the class as keywords."""
        if not isinstance(value, dict) or not value.keys() >= self.fields.keys():
            raise SchemaError(f"needs the keys {', '.join(self.fields)}")
        attributes = {}
        for key, (attribute, field) in self.fields.items():
            try:
                attributes[attribute] = field.load(value[key], sizes)
            except SchemaError as error:
                raise SchemaError(f"{key} {error}") from None
        return self.kind(**attributes)


class Tagged(Field):
    """An object of one of several classes. Its key ``kind`` says which record describes it."""

    def __init__(self, **records: Record) -> None:
        self.records = records
        self._tags = {record.kind: tag for tag, record in records.items()}

    def dump(self, value: Any) -> State:
        """Dump the record of the value's class, with its tag."""
        tag = self._tags[type(value)]
        return {"kind": tag} | self.records[tag].dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load the record that the tag names."""
        tag = value.get("kind") if isinstance(value, dict) else None
        if not isinstance(tag, str) or tag not in self.records:
            raise SchemaError(f"is not of the kind {' or '.join(self.records)}")
        return self.records[tag].load(value, sizes)


class ArrayOrRecord(Field):
    """An array, or an object that takes its place."""

    def __init__(self, array: Array, record: Record) -> None:
        self._array = array
        self._record = record

    def dump(self, value: Any) -> Any:
        """Dump whichever it is."""
        return self._field_for(value).dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load whichever it is."""
        return self._field_for(value).load(value, sizes)

    def _field_for(self, value: Any) -> Field:
        return self._array if isinstance(value, np.ndarray) else self._record


class WithTopics(Field):
    """Another field, within which ``"topics"`` has the length of some other axis.

    The axes that may be empty get lengths of their own there too, since they count things that
    belong to topics, such as prototypes.
    """

    def __init__(self, axis: str, field: Field) -> None:
        self._axis = axis
        self.field = field

    def dump(self, value: Any) -> Any:
        """Dump it as the other field does."""
        return self.field.dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load it with a copy of the sizes, so that it changes none outside."""
        inner_sizes = {axis: size for axis, size in sizes.items() if not axis.startswith(_SOME)}
        inner_sizes["topics"] = inner_sizes.pop(self._axis)
        return self.field.load(value, inner_sizes)
