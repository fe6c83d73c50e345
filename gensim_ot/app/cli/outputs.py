"""Writes a folder: the report and the tables, and the files that they are made from."""

import io
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table
from gensim_ot.app.cli import csv_files
from gensim_ot.app.cli import folder_files as files
from gensim_ot.app.cli.caveats import announce_non_answers, announce_shaky_topics
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import Folder
from gensim_ot.app.cli.folder_content import FolderContent, has_classifier
from gensim_ot.app.cli.folder_record import FolderRecord, UndoStep
from gensim_ot.app.cli.folder_rows import save_rows
from gensim_ot.app.cli.folder_stability import as_saved, stability_of
from gensim_ot.app.cli.kept_labels import KeptLabels, restore_labels
from gensim_ot.app.cli.row_choices import compared_columns

EDITED_NOTE = "Afterwards, topics were merged, split or dropped by hand."

# The table on standard output
_PERCENTAGES = "counted", "share", "low", "high", "precision", "recall"
_SHOWN_OF_TOPICS = "topic", "share", "documents", "verdict", "name"
_SHOWN_OF_LABELS = "documents", *_PERCENTAGES, "code"


class _Results(NamedTuple):
    """What is computed for a folder, before any file is written."""

    report: bytes
    tables: dict[str, Table]  # by their files' names
    documents: Table  # each text's topic
    predictions: Table | None  # each text's label, if labels were learned


def write_undoably(
    folder: Folder,
    content: FolderContent,
    *,
    command: str,
    names: Sequence[str],
    changes: FolderRecord | None = None,
    note: str | None = None,
) -> None:
    """Rewrite some files of a fit's folder, and keep what `undo` needs to take that back.

    Parameters
    ----------
    command
        What `undo` will say that it has undone.
    names
        The files to write.
    changes
        New values for keys of the record.
    note
        A note for the end of the report's. If it is there already, it moves to the end.
    """
    record = folder.record
    changes = changes.copy() if changes else FolderRecord()
    if note:
        other_notes = [earlier for earlier in record["notes"] if earlier != note]
        changes["notes"] = [*other_notes, note]

    backed_up = [name for name in files.SOURCES if name in names]
    before = cast("FolderRecord", {key: record.get(key) for key in changes})
    steps = [*record["edits"], UndoStep(command=command, files=backed_up, before=before)]
    backups = {files.backup_name(len(steps), name): folder.file(name) for name in backed_up}
    write_folder(folder, content, record | changes | {"edits": steps}, names, copies=backups)


def write_folder(
    folder: Folder,
    content: FolderContent,
    record: FolderRecord,
    names: Sequence[str],
    *,
    copies: Mapping[str, Path] | None = None,
    removed: Sequence[str] = (),
) -> None:
    """Replace a folder's files together, and list its topics.

    Parameters
    ----------
    record
        The folder's new record.
    names
        The files to write. An optional one that there is nothing to put in is removed instead.
    copies
        Files to copy into the folder, by their names there.
    removed
        Files to remove.
    """
    copies = copies or {}
    stability = stability_of(content, record)
    record = record | {"stability": as_saved(stability)}
    say("Writing the report")
    results = _compute_results(content, record, stability)

    absent = set(files.OPTIONAL) - results.tables.keys()
    if content.encoded.spans.are_cut:
        absent.remove(files.PASSAGES)
    if results.predictions and KeptLabels.from_record(record).has_several:
        absent.remove(files.TICKS)
    written = [name for name in names if name not in absent]
    stale = [name for name in sorted(absent) if folder.is_ours(name)]

    with folder.replacing([*written, *copies], record, removed=[*removed, *stale]) as drafts:
        for name, source in copies.items():
            shutil.copy(source, drafts / name)
        _write_files(drafts, written, content, results)
    announce_shaky_topics(content.topics, stability)
    announce_non_answers(content.encoded)
    _announce(results.tables, folder.path)


def _compute_results(
    content: FolderContent, record: FolderRecord, stability: Stability | None
) -> _Results:
    topics, rows, encoded = content
    asked = record["asked"]
    descriptions = _written_descriptions(content, record)
    documents = csv_files.document_table(topics, encoded)
    tables = {files.TOPICS: csv_files.topic_table(content, documents, stability, descriptions)}
    compared = compared_columns(rows, asked, first_group=record["columns"]["group"])

    checked = None
    predictions = None
    if has_classifier(topics):
        labels = KeptLabels.from_record(record)
        restore_labels(topics, rows, labels)
        # A row that was learned from is no check, but so it keeps its label where its copies
        # have another.
        checked = labels.for_topics(labels.by_row)
        predictions = topics.code_table(encoded, checked)
        tables |= csv_files.label_tables(content, checked, compared.groups)
        pairs = topics.code_pairs(encoded, checked) if labels.has_several else None
        if pairs:
            tables[files.LABEL_PAIRS] = pairs

    page = io.BytesIO()
    report_tables = topics.report(
        encoded,
        page,
        title=record["title"],
        subset="where " + " and ".join(asked["where"]) if asked["where"] else "",
        notes=record["notes"],
        descriptions=descriptions,
        sources=rows.citations,
        dates=rows.dates,
        since=asked["since"],
        groups=compared.groups or None,
        scores=compared.scores,
        score_name=asked["score"] or "score",
        stability=stability,
        checked=None if checked is None else dict.fromkeys(record["drawn"]) | checked,
    )
    tables |= {f"{name}.csv": table for name, table in report_tables.items() if table}
    return _Results(page.getvalue(), tables, documents, predictions)


def _written_descriptions(content: FolderContent, record: FolderRecord) -> dict[int, str]:
    """Return a language model's descriptions, for the topics that still have its names."""
    by_name = record["descriptions"]
    suggested = content.topics.model.snapshot().learned.names.suggested
    return {topic: by_name[name] for topic, name in suggested.items() if name in by_name}


def _write_files(drafts: Path, names: list[str], content: FolderContent, results: _Results) -> None:
    topics, rows, encoded = content
    if files.MODEL in names:
        topics.model.save(drafts / files.MODEL, ignore=["labels"])  # the record has them
    if files.PREPROCESSOR in names:
        topics.preprocessor.save(drafts / files.PREPROCESSOR)
    if files.ROWS in names:
        save_rows(drafts / files.ROWS, rows, encoded)

    csv_files.write_documents(
        drafts / files.DOCUMENTS, rows, results.documents, results.predictions
    )
    if files.PASSAGES in names:
        csv_files.write_passages(drafts / files.PASSAGES, content)
    if files.TICKS in names and results.predictions:
        csv_files.write_ticks(drafts / files.TICKS, content, results.predictions)
    for name, table in results.tables.items():
        table.to_csv(drafts / name)
    csv_files.write_shares(drafts / files.SHARES, content)
    (drafts / files.REPORT).write_bytes(results.report)


def _announce(tables: dict[str, Table], folder: Path) -> None:
    """List the labels, or else the topics, on standard output, and say where the report is."""
    if files.LABEL_SHARES in tables:
        _show_columns(tables[files.LABEL_SHARES], _SHOWN_OF_LABELS)
    else:
        _show_columns(tables[files.TOPICS], _SHOWN_OF_TOPICS)
    uncovered = [row["name"] for row in tables[files.TOPICS] if not row.get("covered", True)]
    if uncovered:
        say(f"No code covers these topics: {'; '.join(uncovered)}")
    say(f"Open {folder / files.REPORT} in a browser. Its figures are in the CSV files beside it.")


def _show_columns(table: Table, columns: Sequence[str]) -> None:
    """Show those of some columns that have any value."""
    filled = [column for column in columns if any(row.get(column) is not None for row in table)]
    rows = [{column: row[column] for column in filled} for row in table]
    show(Table(rows, percentages=_PERCENTAGES))
