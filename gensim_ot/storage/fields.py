"""The kinds of field that a schema is written in.

Each turns an attribute into plain values, and checks them on the way back. The kernels check no
bounds, so a file's shapes and indices must be proved to agree before any of them runs.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import sparse

_ACCEPTED: dict[type, Any] = {int: numbers.Integral, float: numbers.Real}

Sizes = dict[str, int]
"""The length of each named axis, as the first array that has it sets it."""


class SchemaError(ValueError):
    """A saved value is not what the schema allows."""


class Field:
    """Any value, as it is."""

    def dump(self, value: Any) -> Any:
        """Return an attribute as plain values and arrays."""
        return value

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Return the attribute again, or raise `SchemaError`."""
        return value


class Plain(Field):
    """A value of one built-in type, such as ``float`` or ``tuple``, that may have to be `valid`."""

    def __init__(self, kind: type, valid: Callable[[Any, Sizes], bool] | None = None) -> None:
        self._kind, self._valid = kind, valid

    def dump(self, value: Any) -> Any:
        """Convert the value, so that a NumPy scalar leaves no trace."""
        return self._kind(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Check the type and the value."""
        is_right = isinstance(value, _ACCEPTED.get(self._kind, self._kind))
        if not is_right or (self._valid and not self._valid(value, sizes)):
            raise SchemaError(f"is no valid {self._kind.__name__}")
        return self._kind(value)


class Array(Field):
    """An array of one type with named axes, whose entries may be indices into another axis."""

    def __init__(self, dtype: str, *axes: str, into: str | None = None, least: int = 0) -> None:
        self._dtype, self._axes, self._into, self._least = np.dtype(dtype), axes, into, least

    def dump(self, value: Any) -> Any:
        """Give the array its declared type."""
        return value.astype(self._dtype, order="C", casting="same_kind", copy=False)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Check the type, shape and indices. Only an axis named ``some ...`` may be empty."""
        if not isinstance(value, np.ndarray) or not np.can_cast(
            value.dtype, self._dtype, "same_kind"
        ):
            raise SchemaError(f"is no array of {self._dtype}")
        if value.ndim != len(self._axes):
            raise SchemaError(f"has {value.ndim} axes")
        for axis, length in zip(self._axes, value.shape, strict=True):
            if sizes.setdefault(axis, length) != length or not (length or axis.startswith("some ")):
                raise SchemaError(f"has {length} {axis}")
        value = self.dump(value if value.flags.aligned else value.copy())
        limits = (int(value.min()), int(value.max())) if self._into and value.size else None
        if self._into and limits and (limits[0] < self._least or limits[1] >= sizes[self._into]):
            raise SchemaError(f"points outside the {self._into}")
        return value


class Offsets(Array):
    """Where each row of a sparse matrix begins among its entries, and then their number."""

    def __init__(self, rows: str, entries: str) -> None:
        super().__init__("i8", f"{rows} and one")
        self._rows, self._entries = rows, entries

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Check that the rows cover the entries, in order."""
        value = super().load(value, sizes)
        rows, ends = sizes.setdefault(self._rows, len(value) - 1), [0, sizes[self._entries]]
        if len(value) != rows + 1 or value[[0, -1]].tolist() != ends or (np.diff(value) < 0).any():
            raise SchemaError(f"does not divide the {self._entries} among the {self._rows}")
        return value


class Sparse(Field):
    """A SciPy matrix of compressed sparse rows, in float32."""

    def __init__(self, rows: str, columns: str, entries: str) -> None:
        self._axes, entries = (rows, columns), f"some {entries}"
        self._parts = Record(
            SimpleNamespace,
            data=Array("f4", entries),
            indices=Array("i4", entries, into=columns),
            indptr=Offsets(rows, entries),
        )

    def dump(self, value: Any) -> Any:
        """Dump its three arrays."""
        return self._parts.dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Check the arrays, and put them together."""
        parts, shape = self._parts.load(value, sizes), tuple(sizes[axis] for axis in self._axes)
        return sparse.csr_matrix((parts.data, parts.indices, parts.indptr), shape)


class Size(Plain):
    """The length of an axis."""

    def __init__(self, axis: str) -> None:
        super().__init__(int, lambda value, sizes: sizes.setdefault(axis, value) == value > 0)


class Optional(Field):
    """Another field, or ``None``."""

    def __init__(self, field: Field) -> None:
        self._field = field

    def dump(self, value: Any) -> Any:
        """Dump anything but ``None``."""
        return None if value is None else self._field.dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load anything but ``None``."""
        return None if value is None else self._field.load(value, sizes)


class Record(Field):
    """An object, by the keys that it has in the file.

    A key is its attribute's name, unless it is given as ``key=("attribute", field)``. So renaming
    an attribute changes a line here, and no file.
    """

    def __init__(self, kind: type, /, **fields: Field | tuple[str, Field]) -> None:
        self.kind = kind
        self.fields = {k: f if isinstance(f, tuple) else (k, f) for k, f in fields.items()}

    def dump(self, value: Any) -> Any:
        """Dump each field."""
        return {key: field.dump(getattr(value, name)) for key, (name, field) in self.fields.items()}

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load the fields in their order."""
        if not isinstance(value, dict) or not value.keys() >= self.fields.keys():
            raise SchemaError(f"needs the keys {', '.join(self.fields)}")
        attributes = {}
        for key, (name, field) in self.fields.items():
            try:
                attributes[name] = field.load(value[key], sizes)
            except SchemaError as error:
                raise SchemaError(f"{key} {error}") from None
        return self.kind(**attributes)


class Apart(Field):
    """Another field, within which the axes of topics have lengths of their own."""

    def __init__(self, field: Field, topics: str) -> None:
        self.field, self._topics = field, topics

    def dump(self, value: Any) -> Any:
        """Dump the field."""
        return self.field.dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load it with as many topics as the named axis has."""
        own = {axis: n for axis, n in sizes.items() if not axis.startswith("some ")}
        own["topics"] = own.pop(self._topics)
        return self.field.load(value, own)


class Either(Field):
    """An array, or a record that stands for one."""

    def __init__(self, array: Array, record: Record) -> None:
        self.array, self.record = array, record

    def dump(self, value: Any) -> Any:
        """Dump whichever it is."""
        return (self.array if isinstance(value, np.ndarray) else self.record).dump(value)

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load whichever it is."""
        return (self.array if isinstance(value, np.ndarray) else self.record).load(value, sizes)


class Tagged(Field):
    """One of several records, named by its ``kind``."""

    def __init__(self, records: dict[str, Record]) -> None:
        self.records = records

    def dump(self, value: Any) -> Any:
        """Dump the record of the value's own class."""
        (tag,) = (tag for tag, record in self.records.items() if record.kind is type(value))
        return {"kind": tag, **self.records[tag].dump(value)}

    def load(self, value: Any, sizes: Sizes) -> Any:
        """Load the record that the tag names."""
        if not isinstance(value, dict) or value.get("kind") not in list(self.records):
            raise SchemaError(f"is not of the kind {' or '.join(self.records)}")
        return self.records[value["kind"]].load(value, sizes)
