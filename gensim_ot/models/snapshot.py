"""Turns dataclasses into dictionaries of arrays and plain values, and back.

No internal class is named in a saved model, so one can move or be renamed freely. The names of
fields are the format: renaming one needs a new `FORMAT` and a migration.
"""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

from gensim_ot.solvers.base import is_transient

FORMAT = 1

Value = TypeVar("Value")


def to_plain(value: Any) -> Any:
    """Replace each dataclass with a dictionary of its lasting fields."""
    if not is_dataclass(value):
        return value
    return {f.name: to_plain(getattr(value, f.name)) for f in fields(value) if not is_transient(f)}


def from_plain(kind: type[Value], plain: dict[str, Any], **kinds: type) -> Value:
    """Rebuild a dataclass. A field's type comes from its annotation, or from `kinds`."""
    annotations = get_type_hints(kind) | kinds

    def rebuild(name: str, value: Any) -> Any:
        options = annotations[name], *get_args(annotations[name])
        nested = [option for option in options if isinstance(option, type) and is_dataclass(option)]
        return from_plain(nested[0], value) if nested and value is not None else value

    return kind(**{name: rebuild(name, value) for name, value in plain.items()})


def check_format(snapshot: dict[str, Any]) -> None:
    """Refuse a snapshot from a later release."""
    if snapshot["format"] > FORMAT:
        raise ValueError(
            f"This model was saved in format version {snapshot['format']}, and this gensim-ot "
            f"reads versions up to {FORMAT}. Upgrade to a newer gensim-ot."
        )
