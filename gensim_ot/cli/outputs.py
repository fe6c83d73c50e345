"""From a folder to a `TextModel`, and back to its files, the report and the tables."""

import itertools
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import gensim_ot
from gensim_ot.cli.console import say, show
from gensim_ot.cli.folder import (
    DOCUMENTS,
    MODEL,
    PASSAGES,
    PREPROCESSOR,
    REPORT,
    ROWS,
    SOURCES,
    TOPICS,
    Folder,
    before_edit,
)
from gensim_ot.cli.rows import Rows
from gensim_ot.explore.stability import Stability
from gensim_ot.explore.table import Table, write_csv

EDITED_NOTE = "Afterwards, topics were merged, split or dropped by hand."
MOST_REFITTED_ENTRIES, _USUAL_TOPICS = 300_000, 50  # about ten seconds on two cores
UNDONE = "notes", "descriptions"  # of the record
_ADDED = "topic", "name", "share"


def opened(folder: Folder, encoder: str | None) -> Any:
    """Return a folder's topics, for new texts."""
    model, preprocessor = folder.file(MODEL), folder.file(PREPROCESSOR)
    if encoder and not folder.record["encoder"]:
        raise ValueError("These topics were found without an encoder. Leave --encoder out.")
    parts = gensim_ot.load(model), gensim_ot.Preprocessor.load(preprocessor, trusted=False)
    return gensim_ot.TextModel.of(
        *parts, folder.record["encoder"], folder.record["unit"]
    ).set_params(encoder=encoder)


def given_names(model: Any) -> set[str]:
    """Return the names that the user has given."""
    return set(filter(None, model._fitted.lineage.names))


def edit(
    folder: Folder,
    topics: Any,
    rows: Rows,
    command: str,
    note: str | None,
    names: tuple[str, ...],
    descriptions: dict[str, str] | None = None,
) -> None:
    """Rewrite some files, and keep what `undo` needs of them."""
    record, files = folder.record, [name for name in SOURCES if name in names]
    before = {key: record[key] for key in UNDONE}
    edits = [*record["edits"], {"command": command, "files": files} | before]
    notes = [*(old for old in record["notes"] if old != note), note] if note else record["notes"]
    written = record["descriptions"] | (descriptions or {})
    record = record | {"notes": notes, "edits": edits, "descriptions": written}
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
    record = record | {"stability": stability and [stability._digest, stability.scores.tolist()]}
    say("Writing the report")
    if not (encoded := rows.encoded).spans.are_cut:
        names = tuple(name for name in names if name != PASSAGES)
        removed += (PASSAGES,) * folder.is_ours(PASSAGES)
    with folder.replacing((*names, *(copies or ())), record, removed) as drafts:
        for name, source in (copies or {}).items():
            shutil.copy(source, drafts / name)
        for name, part in (MODEL, topics.model), (PREPROCESSOR, topics.preprocessor), (ROWS, rows):
            if name in names:
                part.save(drafts / name)
        write_documents(drafts / DOCUMENTS, rows, documents := topics.document_table(encoded))
        if PASSAGES in names:
            _write_passages(drafts / PASSAGES, rows, topics.passage_table(encoded))
        suggested = enumerate(topics.model._fitted.lineage.suggested)
        written = {
            k: record["descriptions"][n] for k, n in suggested if n in record["descriptions"]
        }
        table = _topic_table(topics, encoded, documents, stability, written)
        table.to_csv(drafts / TOPICS)
        heading = {"title": record["title"], "notes": record["notes"], "descriptions": written}
        columns = {"dates": rows.dates, "groups": rows.groups, "sources": rows.sources}
        topics.report(encoded, drafts / REPORT, stability=stability, **heading, **columns)
    _announce(table, folder.path, [TOPICS, *[PASSAGES] * (PASSAGES in names)])


def _stability(topics: Any, rows: Rows, kept: Any) -> Stability | None:
    """Refit a small corpus, unless the record has the scores of these very topics."""
    digest = topics.model._fitted.digest
    if isinstance(kept, list) and kept[:1] == [digest]:
        return Stability(topics.names, np.array(kept[1], float), digest)
    entries = rows.encoded.corpus.sparse.nnz
    if entries * max(len(topics.names) / _USUAL_TOPICS, 1) > MOST_REFITTED_ENTRIES:
        return None
    say("Checking which topics come back")
    return topics.stability(rows.encoded)


def write_documents(target: Any, rows: Rows, documents: Table) -> None:
    """Write the user's rows, each with its topic. The user's columns keep their names."""
    taken, header = {name.strip().casefold() for name in rows.header}, list(rows.header)
    for name in _ADDED:
        spellings = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        header.append(free := next(spelling for spelling in spellings if spelling not in taken))
        if free != name:
            say(f"Your file has a column {name}, so the new one is {free}.")
    lines = (
        [*cells, found["topic"], found["name"], round(found["share"], 4)]
        for cells, found in zip(rows.cells, documents, strict=True)
    )
    write_csv(target, header, lines)


def _write_passages(path: Path, rows: Rows, passages: Table) -> None:
    lines = (
        [
            rows.sources[p["document"]],
            p["document"],
            p["start"],
            p["stop"],
            p["topic"],
            p["name"],
            round(p["share"], 4),
            p["text"],
        ]
        for p in passages
    )
    write_csv(path, ["source", "document", "start", "stop", *_ADDED, "text"], lines)


def _announce(topics: Table, folder: Path, tables: list[str]) -> None:
    """List the topics on standard output, and say where the report is."""
    shown = [key for key in ("topic", "share", "documents", "verdict", "name") if key in topics[0]]
    show(Table({key: row[key] for key in shown} for row in topics))
    say(f"Open {folder / REPORT} in a browser. The tables are {', '.join(tables)} and {DOCUMENTS}.")


def _topic_table(
    topics: Any,
    encoded: Any,
    documents: Table,
    stability: Stability | None,
    written: dict[int, str],
) -> Table:
    """Give the report's figures, where the model's own table counts training words."""
    from gensim_ot.pipeline.describing import describe

    means = topics.prevalence(encoded, [0] * len(documents))
    sizes = Counter(row["topic"] for row in documents)
    descriptions = describe(topics.model, encoded) | written
    found = []
    for row in topics.model.table():
        row |= {"share": means[topic := row["topic"]]["share"], "documents": sizes[topic]}
        row |= {key: stability[topic][key] for key in ("stability", "verdict")} if stability else {}
        found.append(row | {"description": descriptions.get(topic, "")})
    return Table(sorted(found, key=lambda row: -row["share"]))
