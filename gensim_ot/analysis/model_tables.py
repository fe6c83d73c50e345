"""Tables of a model's topics, and of its documents."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from gensim_ot.analysis.missing import is_missing
from gensim_ot.analysis.summary import Mixtures, Summary
from gensim_ot.analysis.table import Table


def topic_table(summary: Summary) -> Table:
    """Return a row per topic."""
    return Table(
        {"topic": t.number, "name": t.name, "share": t.share, "documents": t.documents}
        | {"words": t.words}
        for t in summary.topics
    )


def overview(summary: Summary, title: str) -> Table:
    """Return a narrower table, with names only if the user has given some."""
    omitted = {"documents"} if any(t.is_named for t in summary.topics) else {"documents", "name"}
    rows = ({k: v for k, v in row.items() if k not in omitted} for row in topic_table(summary))
    return Table(rows, title)


def document_table(
    batches: Iterable[Mixtures], names: Sequence[str], threshold: float, texts: Any
) -> Table:
    """Return a row per document."""
    table = Table()
    for batch, own_texts in with_texts(batches, texts):
        shares = batch.shares.max(axis=1).tolist()
        for d, topic in enumerate(batch.main_topics(threshold).tolist()):
            row = {"document": len(table), "topic": topic, "name": names[topic], "share": shares[d]}
            row |= {"name": "", "share": 0.0} if topic < 0 else {}
            row["typicality"] = None if batch.typicality is None else float(batch.typicality[d])
            table.append(row if own_texts is None else row | {"text": own_texts[d]})
    return table


def with_texts(
    batches: Iterable[Mixtures], texts: Any
) -> Iterator[tuple[Mixtures, list[str] | None]]:
    """Read any texts in step with their documents."""
    if texts is None:
        yield from ((batch, None) for batch in batches)
        return
    if isinstance(texts, (str, bytes, Mapping)) or hasattr(texts, "columns"):
        raise TypeError("texts must be a list or a column, with one text per document.")
    remaining, documents, found = iter(texts), 0, 0
    for batch in batches:
        own = list(map(as_text, islice(remaining, len(batch.shares))))
        documents, found = documents + len(batch.shares), found + len(own)
        if found == documents:
            yield batch, own
    if (found := found + sum(1 for _ in remaining)) != documents:
        raise ValueError(
            f"There are {found} texts for {documents} documents. Give one text per document, "
            "in the corpus's order."
        )


def as_text(text: Any) -> str:
    """Take tokens, a missing value or anything else as a text."""
    if isinstance(text, (list, tuple)):
        return " ".join(map(str, text))
    return "" if is_missing(text) and not isinstance(text, str) else str(text)
