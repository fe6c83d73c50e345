"""Tables of a model's topics and of its documents, and the texts that go with those documents."""

from collections.abc import Sequence
from typing import NamedTuple

from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core import checks


class TopicSummary(NamedTuple):
    """One topic, as the tables and plots that read no corpus show it."""

    number: int
    share: float  # of the training words
    words: list[str]  # the most probable first
    probabilities: list[float]
    name: str
    is_named: bool  # by the user
    documents: int | None  # the training documents whose main topic it is


def topic_table(summary: Sequence[TopicSummary]) -> Table:
    """Return a row per topic."""
    return Table(
        {
            "topic": topic.number,
            "name": topic.name,
            "share": topic.share,
            "documents": topic.documents,
            "words": topic.words,
        }
        for topic in summary
    )


def overview(summary: Sequence[TopicSummary], title: str) -> Table:
    """Return a narrower table of the topics, with names only if the user has given some."""
    has_names = any(topic.is_named for topic in summary)
    rows = topic_table(summary)
    for row in rows:
        del row["documents"]
        if not has_names:
            del row["name"]
    return Table(rows, title)


def document_table(data: TopicData, threshold: float = 0.0) -> Table:
    """Return a row per document, with its main topic and any text.

    A document that is empty, or less typical than `threshold`, has the topic -1.
    """
    threshold = check_threshold(threshold, data.has_typicality)
    table = Table()
    for batch, texts in with_texts(data.batches(with_typicality=True), data.texts):
        shares = batch.shares.max(axis=1).tolist()
        for place, topic in enumerate(batch.main_topics(threshold).tolist()):
            row = {
                "document": len(table),
                "topic": topic,
                "name": data.names[topic] if topic >= 0 else "",
                "share": shares[place] if topic >= 0 else 0.0,
                "typicality": None if batch.typicality is None else float(batch.typicality[place]),
            }
            if texts is not None:
                row["text"] = texts[place]
            table.append(row)
    return table


def check_threshold(threshold: float, has_typicality: bool) -> float:
    """Return the least typicality that the user asks for, or refuse it."""
    threshold = checks.number("threshold", threshold, 0, 1)
    if threshold > 0:
        require_typicality(has_typicality)
    return threshold


def require_typicality(has_typicality: bool) -> None:
    """Refuse a model that has no record of how typical its training documents were."""
    if not has_typicality:
        raise RuntimeError(
            "This model has not ranked its training documents, since gensim-ot 0.1 saved it or "
            "its topics were set from outside. Call update(corpus), or train a new one."
        )
