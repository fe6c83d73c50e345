"""The file of texts that a command is given: reading it, naming it, and never writing over it."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from gensim_ot.app.cli.console import say
from gensim_ot.app.files.picking import ParsedFile
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.app.files.reader import STANDARD_INPUT, read_rows
from gensim_ot.core.messages import counted, warn

_STANDARD_INPUT_DESCRIPTOR = 0


def read_input(source: str, options: ReadOptions, expected_text: str | None = None) -> ParsedFile:
    """Read a file, and say what was read. An empty column of dates or groups counts as none."""
    parsed = read_rows(source, options, expected_text)
    rows = parsed.rows
    say(f"Read {counted(len(rows), 'row')}, with texts in {parsed.columns['text']!r}")
    if rows.dates is not None and np.isnat(rows.dates).all():
        warn(f"The column {parsed.columns['date']!r} has no dates.")
        rows = replace(rows, dates=None)
    if rows.groups is not None and not any(rows.groups):
        warn(f"The column {parsed.columns['group']!r} has no groups.")
        rows = replace(rows, groups=None)
    return parsed._replace(rows=rows)


def source_name(source: str) -> str:
    """Return a file's name, without its folder."""
    if source == STANDARD_INPUT:
        return "standard input"
    return Path(source).expanduser().resolve().name


def refuse_input_as_output(source: str, outputs: Iterable[Path]) -> None:
    """Refuse outputs that are the input, or part of it, by whatever path or link."""
    existing = [output for output in outputs if output.exists()]
    if not existing:
        return
    for file in _files_of(source):
        with contextlib.suppress(OSError):  # the reader explains what is wrong with it
            status = os.stat(file)
            for output in existing:
                if os.path.samestat(output.stat(), status):
                    raise ValueError(
                        f"{output} is the input, and would be lost. Give another --out."
                    )


def _files_of(source: str) -> Iterable[Path | int]:
    if source == STANDARD_INPUT:
        return [_STANDARD_INPUT_DESCRIPTOR]
    path = Path(source).expanduser()
    return path.rglob("*") if path.is_dir() else [path]
