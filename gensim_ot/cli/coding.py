"""``gensim-ot sample`` and ``label``."""

from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.cli import outputs
from gensim_ot.cli.console import say
from gensim_ot.cli.folder import EDITED, MODEL, ROWS, Folder
from gensim_ot.cli.labels import NO_LABEL, Label, id_of, read_labels, respelled
from gensim_ot.cli.rows import Rows
from gensim_ot.explore.table import write_csv
from gensim_ot.files.codebook import read_codebook
from gensim_ot.support.alerts import counted

_LONGEST_CELL = 30_000  # a spreadsheet takes little more

Coding = dict[str, dict[str, str]]
"""The record's ``labels`` and ``checks``, by row, and its ``codebook``."""


def sample(path: Path, out: Path, count: int, is_random: bool) -> None:
    """Write texts to label, or a random sample to check. The folder is only read."""
    folder, out = Folder(path), out.expanduser()
    if out.suffix.lower() != ".csv":
        raise ValueError(f"The output is CSV, which spreadsheets open. Name it {out.stem}.csv.")
    if out.is_symlink() or (out.exists() and out.stat().st_size):
        raise ValueError(f"{out} is there already, and may hold your labels. Give another --out.")
    topics, rows = outputs.without_preprocessor(folder.file(MODEL)), Rows.load(folder.file(ROWS))
    coding, texts = folder.record["coding"], rows.texts
    done = {int(row): code for row, code in (coding["labels"] | coding["checks"]).items()}
    if is_random:
        # One order for every draw, so that a second sample goes on where the first ended.
        order = np.random.default_rng(0).permutation(len(texts)).tolist()
        chosen = [row for row in order if row not in done and texts[row].strip()][:count]
    else:
        chosen = topics.documents_to_label(rows.encoded, count, done)
    if not chosen:
        raise ValueError("Every text has a label already.")
    found = topics.document_table(rows.encoded)
    lines = (
        [
            id_of(row, rows, is_random),
            texts[row][:_LONGEST_CELL],
            "",
            found[row]["name"],
            rows.sources[row],
        ]
        for row in chosen
    )
    write_csv(out, ["id", "text", "code", "topic", "source"], lines)
    say(
        f"Wrote {counted(len(chosen), 'text')}. Fill in the column code, and run: "
        f"gensim-ot label {path} {out}"
    )


def label(
    path: Path,
    source: str | None,
    column: str,
    reading: dict[str, Any],
    codebook: Path | None,
    new_codes: list[str],
    encoder: str | None,
) -> None:
    """Take in labels or a codebook, code every text, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        folder.check_free(EDITED)
        rows = Rows.load(folder.file(ROWS))
        labels = read_labels(source, column, reading, rows) if source else []
        coding = with_labels(folder.record["coding"], labels, codebook, new_codes)
        has_book = bool(coding["codebook"])
        topics = (
            outputs.opened(folder, encoder)
            if has_book
            else outputs.without_preprocessor(folder.file(MODEL))
        )
        learn(topics, rows, coding)
        command = f"label {Path(source or codebook or '').name}"
        outputs.edit(folder, topics, rows, command, None, EDITED, coding=coding)
    if not coding["checks"]:
        say(f"To correct these shares, run: gensim-ot sample {path} --random --out to-check.csv")


def with_labels(
    earlier: Coding, labels: list[Label], codebook: Path | None, new_codes: list[str]
) -> Coding:
    """Add labels, each in place of any that its row had. A checked row stays a check."""
    book = read_codebook(codebook.expanduser()) if codebook else earlier["codebook"]
    old = [
        Label(int(row), code, kind == "checks")
        for kind in ("labels", "checks")
        for row, code in earlier[kind].items()
    ]
    old = respelled(old, book, {label.code for label in old})  # as a new codebook spells them
    found: Coding = {"labels": {}, "checks": {}, "codebook": book}
    for row, code, is_check in old + respelled(
        labels, [*(own.code for own in old), *book], new_codes
    ):
        kind = "checks" if is_check or str(row) in found["checks"] else "labels"
        found["labels"].pop(str(row), None)
        found[kind][str(row)] = code
        if code == NO_LABEL:
            del found[kind][str(row)]
    return found


def learn(topics: Any, rows: Rows, coding: Coding) -> None:
    """Learn the codes from the record alone. The random sample stays apart."""
    labels = {row: coding["labels"].get(str(row)) for row in range(len(rows.cells))}
    say(
        f"Coding from {counted(len(coding['labels']), 'label')}"
        + " and the codebook" * bool(coding["codebook"])
    )
    topics.label(rows.encoded, labels, coding["codebook"])
