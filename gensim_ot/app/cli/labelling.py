"""``gensim-ot sample`` and ``label``."""

from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.app.cli import identity, outputs
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import EDITED, MODEL, Folder
from gensim_ot.app.cli.kept_labels import Coding
from gensim_ot.app.cli.rows import Rows
from gensim_ot.app.cli.sheets import read_sheet, write_sheet
from gensim_ot.app.files.codebook import read_codebook
from gensim_ot.core.messages import counted, warn


def sample(path: Path, out: Path, count: int, is_random: bool) -> None:
    """Write texts to label, or a random sample to check, whose rows the folder then records."""
    out = out.expanduser()
    if out.suffix.lower() != ".csv":
        raise ValueError(f"The output is CSV, which spreadsheets open. Name it {out.stem}.csv.")
    if out.is_symlink() or (out.exists() and out.stat().st_size):
        raise ValueError(f"{out} is there already, and may hold your labels. Give another --out.")
    if is_random:
        with Folder.locked(path) as folder:
            chosen = _write_sample(folder, out, count, is_random)
            folder.rewrite_record({"drawn": sorted({*folder.record["drawn"], *chosen})})
    else:
        chosen = _write_sample(Folder(path), out, count, is_random)
    say(
        f"Wrote {counted(len(chosen), 'text')}. Fill in the column code, and run: "
        f"gensim-ot label {path} {out}"
    )


def _write_sample(folder: Folder, out: Path, count: int, is_random: bool) -> list[int]:
    topics, rows = outputs.without_preprocessor(folder.file(MODEL)), outputs.rows_of(folder)
    done, texts = Coding.of(folder.record).codes, rows.texts
    if is_random:
        # One order for every draw, so that a second sample goes on where the first ended.
        order = np.random.default_rng(0).permutation(len(texts)).tolist()
        chosen = [row for row in order if row not in done and texts[row].strip()][:count]
    else:
        waiting = set(folder.record["drawn"]) - done.keys()
        best = topics.documents_to_label(rows.encoded, count + len(waiting), done)
        chosen = [row for row in best if row not in waiting][:count]
    if not chosen:
        raise ValueError("Every text has a label already, or is in the random sample.")
    write_sheet(out, rows, chosen, [row["name"] for row in topics.document_table(rows.encoded)])
    return chosen


def label(
    path: Path,
    source: str | None,
    column: str,
    id_name: str | None,
    reading: dict[str, Any],
    codebook: Path | None,
    new_codes: list[str],
    encoder: str | None,
) -> None:
    """Take in labels or a codebook, code every text, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        folder.check_free(EDITED)
        asked = folder.record["asked"] | ({"id": id_name} if id_name else {})
        rows = outputs.rows_of(folder)
        if id_name:
            rows = identity.with_checked_ids(rows, id_name)
        given = read_sheet(source, column, reading, rows) if source else {}
        book = read_codebook(codebook.expanduser()) if codebook else None
        earlier, drawn = Coding.of(folder.record), folder.record["drawn"]
        coding = earlier.including(given, book, drawn, new_codes)
        announce_changes(earlier, coding, drawn)
        if coding.checks and (unchecked := len(set(drawn) - coding.codes.keys())):
            warn(
                f"Of the random sample, {counted(unchecked, 'text')} got no code. If those are "
                "the hard ones, the shares are biased: code them all, if only as other."
            )
        if coding.codebook:
            topics = outputs.opened(folder, encoder)
        else:
            topics = outputs.without_preprocessor(folder.file(MODEL))
        learn(topics, rows, coding)
        command = f"label {Path(source or codebook or '').name}"
        outputs.edit(folder, topics, rows, command, None, EDITED, coding=vars(coding), asked=asked)
    if not coding.checks:
        say(f"To correct these shares, run: gensim-ot sample {path} --random --out to-check.csv")


def announce_changes(before: Coding, after: Coding, drawn: list[int]) -> None:
    """Say what became of the earlier codes, and which of the new ones are checks."""
    old, new = before.codes, after.codes
    if changed := sum(new[row] != code for row, code in old.items() if row in new):
        say(f"Replaced {counted(changed, 'earlier label')}.")
    if removed := len(old.keys() - new.keys()):
        say(f"Took away {counted(removed, 'earlier label')}.")
    if checks := len(after.checks.keys() - before.checks.keys()):
        say(f"Checks, from the random sample: {checks:,}. They are not learned from.")
    if picked := len(set(drawn) & after.labels.keys() - old.keys()):
        warn(
            f"These labels cover {counted(picked, 'row')} of the random sample, among others, so "
            "all are learned from. If those are checks, undo this and give their sheet by itself."
        )


def learn(topics: Any, rows: Rows, coding: Coding) -> None:
    """Learn the codes from the folder's labels alone. The random sample stays apart."""
    basis = counted(len(coding.labels), "label") + " and the codebook" * bool(coding.codebook)
    say(f"Coding from {basis}")
    texts = rows.texts
    labels = {row: code for row, code in coding.labels.items() if texts[row].strip()}
    topics.label(rows.encoded, labels, coding.codebook, replace=True)
