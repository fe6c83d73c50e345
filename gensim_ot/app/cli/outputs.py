"""From a folder to a `TextModel`, and back to its files, the report and the tables."""

import io
import shutil
from pathlib import Path
from typing import Any

import numpy as np

import gensim_ot
from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table
from gensim_ot.app.cli import csv_files, identity
from gensim_ot.app.cli.choices import report_arguments
from gensim_ot.app.cli.console import say, show
from gensim_ot.app.cli.folder import (
    CODES,
    DOCUMENTS,
    MODEL,
    OPTIONAL,
    PASSAGES,
    PREPROCESSOR,
    REPORT,
    ROWS,
    SHARES,
    SOURCES,
    TOPICS,
    Folder,
    before_edit,
)
from gensim_ot.app.cli.kept_labels import Coding
from gensim_ot.app.cli.rows import Rows
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.text.text_model import with_saved_vectors

EDITED_NOTE = "Afterwards, topics were merged, split or dropped by hand."
MOST_REFITTED_ENTRIES, _USUAL_TOPICS = 300_000, 50  # about ten seconds on two cores
_PERCENTAGES = "counted", "share", "low", "high", "precision", "recall"
_SHOWN = ("topic", "share", "documents", "verdict", "name"), ("documents", *_PERCENTAGES, "code")


def opened(folder: Folder, encoder: str | None, word_vectors: str | None = None) -> Any:
    """Return a folder's topics, for new texts."""
    model, preprocessor, record = folder.file(MODEL), folder.file(PREPROCESSOR), folder.record
    if encoder and not record["encoder"]:
        raise ValueError("These topics were found without an encoder. Leave --encoder out.")
    if word_vectors and not record["word_vectors"]:
        raise ValueError("These topics were found without word vectors. Leave --word-vectors out.")
    parts = gensim_ot.load(model), gensim_ot.Preprocessor.load(preprocessor, trusted=False)
    topics = gensim_ot.TextModel.of(*parts, record["encoder"], record["unit"])
    with_saved_vectors(topics.set_params(encoder=encoder), record["word_vectors"] or None)
    if word_vectors:
        topics.model.word_vectors = word_vectors
        topics.set_params(word_vectors=word_vectors)
    return topics


def without_preprocessor(model: Path) -> Any:
    """Open no pipeline: the folder has its rows' words, and it may not be one to trust."""
    return gensim_ot.TextModel.of(gensim_ot.load(model), None)


def rows_of(folder: Folder) -> Rows:
    """Return a folder's rows, known by the column that its record names."""
    return identity.with_ids(Rows.load(folder.file(ROWS)), folder.record["asked"]["id"])


def restore_labels(topics: Any, rows: Rows, coding: Coding) -> None:
    """Tell a model which texts were labelled, since its file does not say."""
    texts = rows.texts
    remember_labels(
        topics.model, [texts[row] for row in coding.labels], list(coding.labels.values())
    )


def given_names(model: Any) -> set[str]:
    """Return the names that the user has given."""
    return set(model.snapshot().learned.names.given.values())


def edit(
    folder: Folder,
    topics: Any,
    rows: Rows,
    command: str,
    note: str | None,
    names: tuple[str, ...],
    **changes: Any,
) -> None:
    """Rewrite some files and change the record, and keep what `undo` needs of both."""
    record, files = folder.record, [name for name in SOURCES if name in names]
    if note:
        changes["notes"] = [*(old for old in record["notes"] if old != note), note]
    before = {key: record[key] for key in changes}
    edits = [*record["edits"], {"command": command, "files": files, "before": before}]
    record = record | changes | {"edits": edits}
    copies = {before_edit(len(edits), name): folder.file(name) for name in files}
    rewrite(folder, topics, rows, record, names, copies)


def rewrite(
    folder: Folder,
    topics: Any,
    rows: Rows,
    record: dict[str, Any],
    names: tuple[str, ...],
    copies: dict[str, Path] | None = None,
    removed: tuple[str, ...] = (),
) -> None:
    """Replace the named files and any copied ones together, and list the topics."""
    stability = _stability(topics, rows, record.get("stability"))
    record = record | {"stability": stability and [stability.digest, stability.scores.tolist()]}
    say("Writing the report")
    encoded = rows.encoded
    suggested = topics.model.snapshot().learned.names.suggested
    by_name, documents = record["descriptions"], topics.document_table(encoded)
    descriptions = {k: by_name[name] for k, name in suggested.items() if name in by_name}
    written = {TOPICS: csv_files.topic_table(topics, encoded, documents, stability, descriptions)}
    given = report_arguments(rows, record["asked"], record["columns"]["group"])
    given |= {"title": record["title"], "notes": record["notes"], "descriptions": descriptions}
    codes = None
    if topics.model.snapshot().learned.classifier:
        coding = Coding.of(record)
        restore_labels(topics, rows, coding)
        # A labelled row is no check, but keeps its own code where its copies have another.
        given["checked"] = coding.codes
        codes = topics.code_table(encoded, coding.codes)
        written |= csv_files.code_tables(topics, rows, coding.codes, given["groups"] or {})
    found = topics.report(encoded, page := io.BytesIO(), stability=stability, **given)
    written |= {f"{name}.csv": table for name, table in found.items() if table}
    absent = set(OPTIONAL) - {*written, *[PASSAGES] * encoded.spans.are_cut}
    names = tuple(name for name in names if name not in absent)
    removed += tuple(filter(folder.is_ours, absent))
    with folder.replacing((*names, *(copies or ())), record, removed) as drafts:
        for name, source in (copies or {}).items():
            shutil.copy(source, drafts / name)
        if MODEL in names:
            topics.model.save(drafts / MODEL, ignore=["labels"])  # the record has them
        for name, part in (PREPROCESSOR, topics.preprocessor), (ROWS, rows):
            if name in names:
                part.save(drafts / name)
        csv_files.write_documents(drafts / DOCUMENTS, rows, documents, codes)
        if PASSAGES in names:
            csv_files.write_passages(drafts / PASSAGES, rows, topics.passage_table(encoded))
        for name, table in written.items():
            table.to_csv(drafts / name)
        csv_files.write_shares(drafts / SHARES, rows, topics)
        (drafts / REPORT).write_bytes(page.getvalue())
    _announce(written, folder.path)


def _stability(topics: Any, rows: Rows, kept: Any) -> Stability | None:
    """Refit a small corpus, unless the record has the scores of these very topics."""
    digest = topics.model.snapshot().fit.digest
    if isinstance(kept, list) and kept[:1] == [digest]:
        return Stability(
            topics.names, np.array(kept[1], float), digest, topics.model.snapshot().fit.has_themes
        )
    entries = rows.encoded.corpus.sparse.nnz
    if entries * max(len(topics.names) / _USUAL_TOPICS, 1) > MOST_REFITTED_ENTRIES:
        return None
    say("Checking which topics come back")
    return topics.stability(rows.encoded)


def _announce(written: dict[str, Table], folder: Path) -> None:
    """List the codes or else the topics on standard output, and say where the report is."""
    table = written.get(CODES) or written[TOPICS]
    shown = [key for key in _SHOWN[CODES in written] if any(r.get(key) is not None for r in table)]
    show(Table(({key: row[key] for key in shown} for row in table), percentages=_PERCENTAGES))
    if uncovered := [row["name"] for row in written[TOPICS] if not row.get("covered", True)]:
        say(f"No code covers these topics: {'; '.join(uncovered)}")
    say(f"Open {folder / REPORT} in a browser. Its figures are in the CSV files beside it.")
