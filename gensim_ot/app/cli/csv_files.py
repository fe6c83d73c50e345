"""The command's CSV files."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table, write_csv
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder import CODES, CODES_BY_GROUP, CODES_BY_PERIOD
from gensim_ot.app.cli.rows import Rows
from gensim_ot.text.describing import describe

_OF_TOPIC, _OF_CODE = ("topic", "name", "share"), ("code", "probability", "labelled")


def write_documents(target: Any, rows: Rows, documents: Table, codes: Table | None) -> None:
    """Write the user's rows, each with its topic and any code. Their columns keep their names."""
    taken, header = {name.strip().casefold() for name in rows.header}, list(rows.header)
    for name in (added := _OF_TOPIC + (_OF_CODE if codes else ())):
        spellings = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        header.append(free := next(spelling for spelling in spellings if spelling not in taken))
        if free != name:
            say(f"Your file has a column {name}, so the new one is {free}.")
    found = zip(rows.cells, documents, codes or documents, strict=True)
    write_csv(target, header, ([*cells, *_cells(own | code, added)] for cells, own, code in found))


def write_passages(path: Path, rows: Rows, passages: Table) -> None:
    """Write each passage, with where it is from."""
    columns = "document", "start", "stop", *_OF_TOPIC, "text"
    lines = ([rows.ids[row["document"]], *_cells(row, columns)] for row in passages)
    write_csv(path, ["source", *columns], lines)


def write_shares(path: Path, rows: Rows, topics: Any) -> None:
    """Write each text's share of every topic. An empty text has none."""
    batches = topics.model.snapshot(rows.encoded.embeddings).mixtures(rows.encoded.by_text)
    shares = (
        row
        for own in batches
        for row in np.where(own.has_content[:, None], own.shares, np.nan).round(4).tolist()
    )
    header = ["source", *(f"{topic}: {name}" for topic, name in enumerate(topics.names))]
    write_csv(path, header, ([source, *own] for source, own in zip(rows.ids, shares, strict=True)))


def topic_table(
    topics: Any,
    encoded: Any,
    documents: Table,
    stability: Stability | None,
    written: dict[int, str],
) -> Table:
    """Give the report's figures, where the model's own table counts training words."""
    means = topics.prevalence(encoded, [0] * len(documents))
    sizes = Counter(row["topic"] for row in documents)
    descriptions = describe(topics.model, encoded) | written
    found, classifier = [], topics.model.snapshot().learned.classifier
    for row in topics.model.table():
        row |= {"share": means[topic := row["topic"]]["share"], "documents": sizes[topic]}
        row |= {key: stability[topic][key] for key in ("stability", "verdict")} if stability else {}
        row |= {"covered": bool(classifier.covered[topic])} if classifier else {}
        found.append(row | {"description": descriptions.get(topic, "")})
    return Table(sorted(found, key=lambda row: -row["share"]))


def code_tables(
    topics: Any, rows: Rows, checked: dict[int, str], groups: dict[str, Any]
) -> dict[str, Table]:
    """Return the codes' shares, by the names of their files."""
    shares, accuracy = (
        topics.code_shares(rows.encoded, checked),
        topics.code_accuracy(rows.encoded, checked),
    )
    for row, own in zip(shares, accuracy, strict=True):
        row |= {"precision": own["precision"], "recall": own["recall"]}
    shares.sort(key=lambda row: -row["documents"])
    found = {CODES: shares}
    for name, column in groups.items():
        own = topics.code_shares(rows.encoded, checked, column)
        found.setdefault(CODES_BY_GROUP, Table()).extend({"column": name} | row for row in own)
    if rows.dates is not None:
        found[CODES_BY_PERIOD] = topics.code_shares(rows.encoded, checked, rows.dates)
    return found


def _cells(row: dict[str, Any], columns: tuple[str, ...]) -> list[Any]:
    return [round(row[key], 4) if isinstance(row[key], float) else row[key] for key in columns]
