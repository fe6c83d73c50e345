"""``gensim-ot sample`` writes texts for the user to label, and ``label`` takes the labels in."""

from pathlib import Path

import numpy as np

from gensim_ot.app.cli import outputs
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import (
    FolderContent,
    open_content,
    open_for_new_texts,
    open_model_only,
    open_rows,
)
from gensim_ot.app.cli.folder_files import MODEL, WRITTEN_BY_EDIT
from gensim_ot.app.cli.folder_record import FolderRecord
from gensim_ot.app.cli.kept_labels import KeptLabels, announce_label_changes, learn_labels
from gensim_ot.app.cli.label_sheets import read_sheet, write_sheet
from gensim_ot.app.cli.row_identity import with_checked_ids
from gensim_ot.app.files.codebook import read_codebook
from gensim_ot.app.files.read_options import ReadOptions
from gensim_ot.core.messages import counted, warn


def sample(path: Path, out: Path, count: int, is_random: bool, with_ticks: bool) -> None:
    """Write a sheet of the texts that are most worth labelling, or of a random sample.

    The folder records the rows of a random sample, whose labels will be checks.
    """
    out = out.expanduser()
    if out.suffix.lower() != ".csv":
        raise ValueError(f"The output is CSV, which spreadsheets open. Name it {out.stem}.csv.")
    if out.is_symlink() or (out.exists() and out.stat().st_size):
        raise ValueError(f"{out} is there already, and may hold your labels. Give another --out.")

    if is_random:
        with Folder.locked(path) as folder:
            content = open_content(folder)
            chosen = _random_rows(content, folder.record, count)
            _write_sample(out, content, chosen, folder.record, with_ticks)
            folder.change_record({"drawn": sorted({*folder.record["drawn"], *chosen})})
    else:
        folder = Folder(path)
        content = open_content(folder)
        chosen = _most_useful_rows(content, folder.record, count)
        _write_sample(out, content, chosen, folder.record, with_ticks)
    task = "Fill in the column code, with a semicolon between several, or none"
    if with_ticks:
        task = "Put an x under each code that applies, or under none"
    say(f"Wrote {counted(len(chosen), 'text')}. {task}. Then run: gensim-ot label {path} {out}")


def _random_rows(content: FolderContent, record: FolderRecord, count: int) -> list[int]:
    """Draw rows that have an answer and no label."""
    labelled = KeptLabels.from_record(record).by_row
    has_answer = content.encoded.has_answer
    # Every draw has the same order, so that a second sample goes on where the first ended.
    order = np.random.default_rng(0).permutation(len(has_answer)).tolist()
    return [row for row in order if row not in labelled and has_answer[row]][:count]


def _most_useful_rows(content: FolderContent, record: FolderRecord, count: int) -> list[int]:
    """Choose the rows that would teach most, apart from those of the random sample."""
    labels = KeptLabels.from_record(record)
    labelled = labels.for_topics(labels.by_row)
    awaiting_check = set(record["drawn"]) - labelled.keys()
    best = content.topics.documents_to_label(content.encoded, count + len(awaiting_check), labelled)
    return [row for row in best if row not in awaiting_check][:count]


def _write_sample(
    out: Path, content: FolderContent, chosen: list[int], record: FolderRecord, with_ticks: bool
) -> None:
    if not chosen:
        raise ValueError("Every text has a label already, or is in the random sample.")
    ticks = KeptLabels.from_record(record).codes if with_ticks else []
    if with_ticks and not ticks:
        raise ValueError(
            "The folder has no codes to tick yet. Give gensim-ot label a --codebook first. Or "
            "leave --ticks out, and add a column for each code yourself."
        )
    topic_names = [row["name"] for row in content.topics.document_table(content.encoded)]
    write_sheet(out, content.rows, chosen, topic_names, ticks)


def label(
    path: Path,
    source: str | None,
    options: ReadOptions,
    *,
    label_columns: list[str],
    id_name: str | None,
    codebook_path: Path | None,
    new_codes: list[str],
    encoder: str | None,
) -> None:
    """Take in a sheet of labels or a codebook, label every text, and rewrite the outputs."""
    with Folder.locked(path) as folder:
        folder.check_writable(WRITTEN_BY_EDIT)
        asked = folder.record["asked"].copy()
        rows, encoded = open_rows(folder)
        if id_name:
            asked["id"] = id_name
            rows = with_checked_ids(rows, id_name)

        codebook = read_codebook(codebook_path.expanduser()) if codebook_path else None
        earlier = KeptLabels.from_record(folder.record)
        codes = [*earlier.codes, *(codebook or ()), *new_codes]
        given = read_sheet(source, label_columns, options, rows, codes) if source else {}
        drawn = folder.record["drawn"]
        labels = earlier.including(given, codebook, drawn, new_codes)
        announce_label_changes(earlier, labels, drawn)
        _warn_of_unchecked_rows(labels, drawn)

        if labels.codebook:  # its sentences are new texts
            topics = open_for_new_texts(folder, encoder)
        else:
            topics = open_model_only(folder.file(MODEL))
        content = FolderContent(topics, rows, encoded)
        learn_labels(content, labels)
        outputs.write_undoably(
            folder,
            content,
            command=f"label {Path(source or codebook_path or '').name}",
            names=WRITTEN_BY_EDIT,
            changes=FolderRecord(coding=labels.saved(), asked=asked),
        )
    if not labels.checks:
        say(f"To correct these shares, run: gensim-ot sample {path} --random --out to-check.csv")


def _warn_of_unchecked_rows(labels: KeptLabels, drawn: list[int]) -> None:
    unchecked = set(drawn) - labels.by_row.keys()
    if labels.checks and unchecked:
        warn(
            f"Of the random sample, {counted(len(unchecked), 'text')} got no code. Unless you "
            "simply stopped early, the shares are biased. Code them all, if only as none."
        )
