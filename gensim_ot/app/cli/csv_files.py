"""Makes the command's CSV files: a row for each text, passage, topic or label."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table, in_one_cell, write_csv
from gensim_ot.app.cli.console import say
from gensim_ot.app.cli.folder_content import FolderContent
from gensim_ot.app.cli.folder_files import (
    LABEL_SHARES,
    LABEL_SHARES_BY_GROUP,
    LABEL_SHARES_BY_PERIOD,
)
from gensim_ot.app.cli.typed_codes import NO_CODE
from gensim_ot.app.files.user_rows import Rows
from gensim_ot.text.describing import describe
from gensim_ot.text.encoded import Encoded
from gensim_ot.text.text_model import TextModel

NON_ANSWER = "(non-answer)"  # in the place of a topic's name

_TOPIC_COLUMNS = ["topic", "name", "share"]  # from `document_table`
_LABEL_COLUMNS = ["code", "probability", "labelled"]  # from `code_table`
_DECIMALS = 4  # of a text's shares and probabilities


def document_table(topics: TextModel, encoded: Encoded, threshold: float = 0.0) -> Table:
    """Return each text's topic. A non-answer has none, and says so in the place of the name."""
    documents = topics.document_table(encoded, threshold=threshold)
    for position in encoded.non_answers:
        documents[position]["name"] = NON_ANSWER
    return documents


def write_documents(
    target: Path | TextIO, rows: Rows, documents: Table, predictions: Table | None
) -> None:
    """Write the user's rows, each with its topic and any predicted label.

    `documents` is the topics' ``document_table``, and `predictions` is their ``code_table``.
    """
    added_columns = _TOPIC_COLUMNS + _LABEL_COLUMNS if predictions else _TOPIC_COLUMNS
    header = rows.header + _unused_names(added_columns, rows.header)

    def lines() -> Iterator[list[object]]:
        for row, cells in enumerate(rows.cells):
            line = [*cells, *_rounded_values(documents[row], _TOPIC_COLUMNS)]
            if predictions:
                has_answer = rows.texts[row].strip() != "" and documents[row]["name"] != NON_ANSWER
                line += _label_cells(predictions[row], has_answer)
            yield line

    write_csv(target, header, lines())


def _unused_names(names: list[str], user_header: list[str]) -> list[str]:
    """Return names for our columns. The user's keep theirs, so one of ours may get a number."""
    taken = {name.strip().casefold() for name in user_header}
    unused_names = []
    for name in names:
        unused = name
        number = 1
        while unused in taken:
            number += 1
            unused = f"{name}_{number}"
        if unused != name:
            say(f"Your file has a column {name}, so the new one is {unused}.")
        unused_names.append(unused)
    return unused_names


def _rounded_values(row: Mapping[str, object], columns: list[str]) -> list[object]:
    values = [row[column] for column in columns]
    return [round(value, _DECIMALS) if isinstance(value, float) else value for value in values]


def _label_cells(prediction: Mapping[str, object], has_answer: bool) -> list[object]:
    """Return a text's codes as a sheet of labels has them, and what else is known of those."""
    code, *others = map(in_one_cell, _rounded_values(prediction, _LABEL_COLUMNS))
    if prediction["code"] == [] and has_answer:
        code = NO_CODE
    return [code, *others]


def write_ticks(path: Path, content: FolderContent, predictions: Table) -> None:
    """Write a column for each of several codes, with 1 for the texts that have it and else 0."""
    given = (code for row in predictions for code in row["code"])
    codes = list(dict.fromkeys([*content.topics.classes, *given]))  # a check can bring more
    has_answer = content.encoded.has_answer

    def ticks(row: int) -> list[int | None]:
        if not has_answer[row]:
            return [None] * len(codes)
        return [int(code in predictions[row]["code"]) for code in codes]

    lines = ([row_id, *ticks(row)] for row, row_id in enumerate(content.rows.ids))
    write_csv(path, ["source", *codes], lines)


def write_passages(path: Path, content: FolderContent) -> None:
    """Write each passage with its topic, and the row that it is from."""
    columns = ["document", "start", "stop", *_TOPIC_COLUMNS, "text"]
    lines = (
        [content.rows.ids[passage["document"]], *_rounded_values(passage, columns)]
        for passage in content.topics.passage_table(content.encoded)
    )
    write_csv(path, ["source", *columns], lines)


def write_shares(path: Path, content: FolderContent) -> None:
    """Write each text's share of every topic. An empty text has none."""
    topics, rows, encoded = content

    def shares_by_text() -> Iterator[list[float]]:
        for batch in topics.model.snapshot(encoded.embeddings).mixtures(encoded.by_text):
            shares = np.where(batch.has_content[:, None], batch.shares, np.nan)
            yield from shares.round(_DECIMALS).tolist()

    header = ["source", *(f"{topic}: {name}" for topic, name in enumerate(topics.names))]
    lines = ([row_id, *shares] for row_id, shares in zip(rows.ids, shares_by_text(), strict=True))
    write_csv(path, header, lines)


def topic_table(
    content: FolderContent,
    documents: Table,
    stability: Stability | None,
    written_descriptions: dict[int, str],
) -> Table:
    """Return a row for each topic, largest first.

    Shares and sizes are those of the folder's texts, as in the report. The model's own table would
    count the words that it was trained on. A topic without a description by a language model gets
    its most central passage.
    """
    topics, _, encoded = content
    snapshot = topics.model.snapshot(encoded.embeddings)
    shares = snapshot.topic_data(encoded.by_text).in_memory().as_reported().mean_shares
    sizes = Counter(document["topic"] for document in documents)
    descriptions = describe(topics.model, encoded) | written_descriptions
    classifier = snapshot.learned.classifier

    table = list(topics.model.table())
    for row in table:
        topic = row["topic"]
        row["share"] = float(shares[topic])
        row["documents"] = sizes[topic]
        if stability:
            row["stability"] = stability[topic]["stability"]
            row["verdict"] = stability[topic]["verdict"]
        if classifier:
            row["covered"] = bool(classifier.covered[topic])
        row["description"] = descriptions.get(topic, "")
    return Table(sorted(table, key=lambda row: -row["share"]))


def label_tables(
    content: FolderContent,
    checked: Mapping[int, object],
    groups: Mapping[str, Sequence[str | None]],
) -> dict[str, Table]:
    """Return the labels' shares, overall and by any groups and periods, by their files' names."""
    topics, rows, encoded = content
    overall = topics.code_shares(encoded, checked)
    for row, accuracy in zip(overall, topics.code_accuracy(encoded, checked), strict=True):
        row["precision"] = accuracy["precision"]
        row["recall"] = accuracy["recall"]
        row["due_in_check"] = accuracy["checked"]
        row["given_in_check"] = accuracy["predicted"]
        row["right_in_check"] = accuracy["right"]
    overall.sort(key=lambda row: -row["documents"])

    tables = {LABEL_SHARES: overall}
    if groups:
        tables[LABEL_SHARES_BY_GROUP] = Table(
            {"column": column} | row
            for column, values in groups.items()
            for row in topics.code_shares(encoded, checked, values)
        )
    if rows.dates is not None:
        tables[LABEL_SHARES_BY_PERIOD] = topics.code_shares(encoded, checked, rows.dates)
    return tables
