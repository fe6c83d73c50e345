"""A folder's record, ``gensim-ot.json``: what it holds, and how any release's is read."""

from __future__ import annotations

import contextlib
import json
import os
import re
from pathlib import Path
from typing import Any, TypedDict

from gensim_ot.app.cli.folder_files import MODEL, RECORD, SOURCES

RECORD_FORMAT = 3


class RowChoices(TypedDict, total=False):
    """The flags that say which rows to keep, and what to compare them by. Updates reuse them."""

    where: list[str]  # conditions
    groups: list[str]  # the columns of groups, after the first
    score: str | None  # a column
    id: str | None  # a column, or "none"
    labels: str | None  # a column; older records lack the key
    since: str | None  # a day


class SavedLabels(TypedDict):
    """`KeptLabels`, as JSON has them: the rows' numbers are strings."""

    labels: dict[str, str | list[str]]  # a list has several codes
    checks: dict[str, str | list[str]]
    codebook: dict[str, str]


class UndoStep(TypedDict):
    """What `undo` needs to take one command back."""

    command: str  # as it is named to the user
    files: list[str]  # those that have a backup
    before: FolderRecord  # the earlier values of the keys that the command changed


class FolderRecord(TypedDict, total=False):
    """All that a folder knows apart from its model and rows. A part of one describes a change."""

    title: str  # the report's
    notes: list[str]  # the report's, on its source and method
    encoder: dict[str, Any]  # what it is opened and recognised by; empty if there was none
    word_vectors: str  # their name; empty if there were none
    columns: dict[str, str | None]  # the file's names for "text", "date" and "group"
    unit: str  # what gets a topic: a text, a passage or a sentence
    non_answers: list[str] | None  # the user's own; None, or no such key, if all are kept
    asked: RowChoices
    coding: SavedLabels
    drawn: list[int]  # the rows of the random sample
    descriptions: dict[str, str]  # by a language model, for the names that it wrote
    stability: list[Any] | None  # a digest of the topics, and their scores
    edits: list[UndoStep]
    format: int
    sha256: dict[str, str]  # of each file, by which ours are told from the user's
    written: list[str]  # the files that the latest command wrote


_REQUIRED_TYPES = {
    "title": str,
    "notes": list,
    "encoder": dict,
    "word_vectors": str,
    "columns": dict,
    "unit": str,
    "asked": dict,
    "coding": dict,
    "drawn": list,
    "descriptions": dict,
    "edits": list,
    "sha256": dict,
}
_UNDOABLE_KEYS = {"notes", "descriptions", "coding", "drawn", "asked", "word_vectors", "stability"}


def read_record(folder: Path) -> FolderRecord:
    """Return a folder's record in the present format. It is empty if the folder has none."""
    path = folder / RECORD
    if not os.path.lexists(path):
        return {}
    record: Any = None
    if path.is_file():
        # What cannot be parsed or migrated is refused below.
        with contextlib.suppress(ValueError, LookupError, TypeError):
            record = json.loads(path.read_bytes())
            if isinstance(record, dict):
                record = _migrated(record)

    if isinstance(record, dict) and record.get("format", 1) not in range(1, RECORD_FORMAT + 1):
        raise ValueError(f"Another release wrote {folder}. Upgrade gensim-ot.")
    if not _is_sound(record):
        raise ValueError(f"{path} is damaged. Restore it, or fit again in a new folder.")
    return record


def _is_sound(record: object) -> bool:
    if not isinstance(record, dict):
        return False
    if any(type(record.get(key)) is not kind for key, kind in _REQUIRED_TYPES.items()):
        return False
    if not isinstance(record.get("non_answers"), (list, type(None))):
        return False
    return all(_is_harmless_step(step) for step in record["edits"])


def _is_harmless_step(step: object) -> bool:
    """Say whether undoing a step would touch only our own files, and keys that edits change."""
    if not (isinstance(step, dict) and isinstance(step.get("before"), dict)):
        return False
    return step["before"].keys() <= _UNDOABLE_KEYS and step.get("files") in ([MODEL], list(SOURCES))


def _migrated(record: dict[str, Any]) -> dict[str, Any]:
    """Return a record of any earlier format in the present one."""
    if record.get("format", 1) == 1:  # it had no edits, and named its columns only in the notes
        record = record | {
            "format": 2,
            "edits": [],
            "columns": _columns_in_notes(record.get("notes") or []),
            "unit": "text",
            "descriptions": {},
            "coding": SavedLabels(labels={}, checks={}, codebook={}),
            "asked": RowChoices(where=[], groups=[], score=None, id=None, since=None),
        }
    if record["format"] == 2:  # a random sample was marked in its sheet, and not in the folder
        earlier_states = [step["before"] for step in record["edits"]]
        for state in [record, *earlier_states]:
            if "coding" in state:
                state["drawn"] = sorted(int(row) for row in state["coding"]["checks"])
        record |= {"format": 3, "word_vectors": ""}
    return record


def _columns_in_notes(notes: list[object]) -> dict[str, str | None]:
    columns: dict[str, str | None] = {"text": None, "date": None, "group": None}
    columns.update(re.findall(r"(date|group)s from “(.*?)”", " ".join(map(str, notes))))
    return columns
