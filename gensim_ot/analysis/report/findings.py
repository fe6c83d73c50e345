"""The topics and the texts, as JSON's types."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.report.excerpts import excerpt, label, passage
from gensim_ot.analysis.report.questions import Questions
from gensim_ot.analysis.report.survey import Document, Survey
from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS, quote
from gensim_ot.analysis.summary import Summary
from gensim_ot.core.arrays import Floats, Ints

_SHORTEST_QUOTED, _SCORED_QUOTES = 40, 2


class Citer(NamedTuple):
    """What is known of each document."""

    questions: Questions
    sources: Sequence[Any] | None
    codes: Ints | None

    def rows(self, documents: Iterable[Document]) -> list[list[Any]]:
        """Return lists, to save room. The page's ``asDocument`` names their fields."""
        timeline, columns, scores, *_ = self.questions
        return [
            [
                label(self.sources[d]) if self.sources else f"text {d + 1:,}",
                topic,
                int(timeline.all_days.codes[d]) if timeline else -1,
                [int(column.compared.codes[d]) for column in columns],
                None if scores is None or np.isnan(scores[d]) else float(scores[d]),
                -1 if self.codes is None else int(self.codes[d]),
                int(is_odd),
                text,
            ]
            for _, d, topic, text, is_odd in documents
        ]


def topic_rows(
    summary: Summary, survey: Survey, descriptions: Mapping[int, str]
) -> list[dict[str, Any]]:
    """Describe the topics, by number."""
    return [
        {
            "number": topic.number,
            "name": label(topic.name),
            "description": excerpt(str(descriptions.get(topic.number, ""))),
            "share": float(survey.sums[topic.number] / survey.sizes.sum()),
            "texts": int(survey.sizes[topic.number]),
            "passages": int(survey.passages[topic.number]),
            "words": [label(word.replace("_", " ")) for word in topic.words],
        }
        for topic in summary.topics
    ]


def examples(topics: Sequence[dict[str, Any]], survey: Survey) -> list[Document]:
    """Return each topic's examples, cut to the passage that shows it best."""
    return [
        Document(0, row["document"], t, passage(row["text"], topics[t]["words"]))
        for row in survey.examples
        if row["text"].strip() and survey.passages[t := row["topic"]]
    ]


def scored_examples(
    rows: Sequence[dict[str, Any]], scores: Floats, held: Sequence[Document]
) -> list[Document]:
    """Quote, for each topic that scores clearly low or high, typical texts that score so."""
    signs = {row["topic"]: np.sign(row["gap"]) for row in rows if row["isClear"]}

    def rank(own: Document) -> tuple[bool, float]:
        is_quotable = _SHORTEST_QUOTED <= len(own.text) <= QUOTABLE_CHARACTERS and not own.is_odd
        return not is_quotable, -signs[own.topic] * scores[own.position]

    found: dict[int, dict[str, Document]] = {topic: {} for topic in signs}
    scored = (own for own in held if own.topic in signs and not np.isnan(scores[own.position]))
    for own in sorted(scored, key=rank):
        if len(quotes := found[own.topic]) < _SCORED_QUOTES:
            quotes[own.text] = own._replace(text=quote(own.text))
    return [own for quotes in found.values() for own in quotes.values()]
