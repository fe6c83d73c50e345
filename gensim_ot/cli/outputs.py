"""From a folder to a `TextModel`, and back to its files, the report and the two tables."""

import io
import itertools
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

import gensim_ot
from gensim_ot.cli.console import say
from gensim_ot.cli.folder import (
    DOCUMENTS,
    MODEL,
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
_ADDED = "topic", "name", "share"


def opened(folder: Folder, encoder: str | None) -> Any:
    """Return a folder's topics, for new texts."""
    model, preprocessor = folder.file(MODEL), folder.file(PREPROCESSOR)
    if encoder and not folder.record["encoder"]:
        raise ValueError("These topics were found without an encoder. Leave --encoder out.")
    parts = gensim_ot.load(model), gensim_ot.Preprocessor.load(preprocessor, trusted=False)
    return gensim_ot.TextModel.of(*parts, folder.record["encoder"]).set_params(encoder=encoder)


def given_names(model: Any) -> set[str]:
    """Return the names that the user has given."""
    return set(filter(None, model._fitted.lineage.names))


def edit(
    folder: Folder, topics: Any, rows: Rows, command: str, note: str | None, names: tuple[str, ...]
) -> None:
    """Rewrite some files, and keep what `undo` needs of them."""
    notes, files = folder.record["notes"], [name for name in SOURCES if name in names]
    edits = [*folder.record["edits"], {"command": command, "notes": notes, "files": files}]
    notes = [*(old for old in notes if old != note), note] if note else notes
    copies = {before_edit(len(edits), name): folder.file(name) for name in files}
    rewrite(folder, topics, rows, folder.record | {"notes": notes, "edits": edits}, names, copies)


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
    with folder.replacing((*names, *(copies or ())), record, removed) as drafts:
        for name, source in (copies or {}).items():
            shutil.copy(source, drafts / name)
        for name, part in (MODEL, topics.model), (PREPROCESSOR, topics.preprocessor), (ROWS, rows):
            if name in names:
                part.save(drafts / name)
        documents = topics.document_table(rows.encoded)
        write_documents(drafts / DOCUMENTS, rows, documents)
        (table := _topic_table(topics, rows, documents, stability)).to_csv(drafts / TOPICS)
        heading = {"title": record["title"], "notes": record["notes"], "stability": stability}
        topics.report(
            rows.encoded, drafts / REPORT, dates=rows.dates, groups=rows.groups, **heading
        )
    _announce(table, folder.path)


def _stability(topics: Any, rows: Rows, kept: Any) -> Stability | None:
    """Refit a small corpus, unless the record has the scores of these very topics."""
    digest = topics.model._fitted.digest
    if isinstance(kept, list) and kept[:1] == [digest]:
        return Stability(topics.names, np.array(kept[1], float), digest)
    if rows.counts.nnz * max(len(topics.names) / _USUAL_TOPICS, 1) > MOST_REFITTED_ENTRIES:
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


def _announce(topics: Table, folder: Path) -> None:
    """List the topics on standard output, and say where the report is."""
    shown = [key for key in ("topic", "share", "documents", "verdict", "name") if key in topics[0]]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the console may lack the names' letters
    print(Table({key: row[key] for key in shown} for row in topics), flush=True)
    say(f"Open {folder / REPORT} in a browser. The tables are {TOPICS} and {DOCUMENTS}.")


def _topic_table(topics: Any, rows: Rows, documents: Table, stability: Stability | None) -> Table:
    """Give the report's figures, where the model's own table counts training words."""
    means = topics.prevalence(rows.encoded, [0] * len(documents))
    sizes = Counter(row["topic"] for row in documents)
    found = (
        row
        | {"share": means[row["topic"]]["share"], "documents": sizes[row["topic"]]}
        | (
            {key: stability[row["topic"]][key] for key in ("stability", "verdict")}
            if stability
            else {}
        )
        for row in topics.table()
    )
    return Table(sorted(found, key=lambda row: -row["share"]))
