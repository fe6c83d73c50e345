"""All that the page shows, as JSON's types."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gensim_ot.explore.groups import Groups
from gensim_ot.explore.intervals import as_cells
from gensim_ot.explore.prevalence import ShareTally
from gensim_ot.explore.report.axes import Timeline, day_labels
from gensim_ot.explore.report.excerpts import excerpt, label, passage
from gensim_ot.explore.report.islands import lay_out
from gensim_ot.explore.report.survey import Document, Survey
from gensim_ot.explore.summary import Summary
from gensim_ot.support.arrays import Floats, Ints

_MAPPED = 3000
LEVEL = 0.95


def topic_rows(
    summary: Summary, survey: Survey, descriptions: Mapping[int, str]
) -> list[dict[str, Any]]:
    """Describe the topics, by number."""
    rows: list[dict[str, Any]] = [
        {
            "number": topic.number,
            "name": label(topic.name),
            "description": excerpt(str(descriptions.get(topic.number, ""))),
            "share": float(survey.sums[topic.number] / survey.sizes.sum()),
            "texts": int(survey.sizes[topic.number]),
            "passages": int(survey.passages[topic.number]),
            "words": [label(word.replace("_", " ")) for word in topic.words],
            "weights": _rounded(np.divide(topic.probabilities, topic.probabilities[0] or 1)),
        }
        for topic in summary.topics
    ]
    return rows


def example_documents(topics: Sequence[dict[str, Any]], survey: Survey) -> list[Document]:
    """Return each topic's examples, cut to the passage that shows it best."""
    return [
        Document(0, row["document"], t, row["share"], t, passage(row["text"], topics[t]["words"]))
        for row in survey.examples
        if row["text"].strip() and survey.passages[t := row["topic"]]
    ]


def document_rows(
    documents: Sequence[Document],
    timeline: Timeline | None,
    groups: Groups | None,
    sources: Sequence[Any] | None,
) -> list[list[Any]]:
    """Return each document's source, topic, date, group and text, unnamed to save room."""
    places, count = [document.position for document in documents], len(documents)
    days = timeline and day_labels(timeline.days, timeline.days.codes[places].tolist())
    codes = groups.codes[places].tolist() if groups else [-1] * count
    names = [label(groups.values[code]) if groups and code >= 0 else "" for code in codes]
    cited = [label(sources[place]) if sources else f"text {place + 1:,}" for place in places]
    return [
        [source, document.topic, *rest, document.text]
        for document, source, *rest in zip(
            documents, cited, days or [""] * count, names, strict=True
        )
    ]


def comparison(tally: ShareTally, labels: Sequence[str]) -> dict[str, Any]:
    """Return the shares and intervals of some periods or groups, by topic."""
    share, low, high, reasons = tally.shares(LEVEL)
    numbers = {"share": share, "low": low, "high": high}
    columns = {name: list(map(as_cells, values.T.round(4))) for name, values in numbers.items()}
    return {"labels": labels, "texts": tally.documents.tolist(), "reasons": reasons, **columns}


def island_map(sample: Sequence[Document], linkage: Floats) -> dict[str, Any]:
    """Place the first of the sample."""
    centres, radii, dots = lay_out(sample[:_MAPPED], linkage)
    islands = np.column_stack([centres.real, centres.imag, radii])
    return {"x": _rounded(dots.real, 2), "y": _rounded(dots.imag, 2), "islands": _rounded(islands)}


def _rounded(values: Floats, digits: int = 4) -> list[Any]:
    return values.round(digits).tolist()


def directions(halves: ShareTally) -> Ints:
    """Return 1 for a topic that rose, -1 for one that fell, and 0 where chance could explain it."""
    _, low, high, _ = halves.shares(LEVEL)
    earlier, later = (_excess(halves) > 0) & (low > high[::-1])
    return later.astype(np.int64) - earlier


def favourites(groups: ShareTally, most: int) -> list[list[int]]:
    """Return, by group, the topics that it has clearly more of than the other groups have."""
    excess = _excess(groups)
    orders = np.argsort(-excess, axis=1, kind="stable")[:, :most]
    return [order[own[order] > 0].tolist() for order, own in zip(orders, excess, strict=True)]


def _excess(tally: ShareTally) -> Floats:
    """Return a lower bound on each group's share less that of the rest, for all topics at once.

    The two sides' intervals are combined in quadrature, at Bonferroni's level.
    """
    sizes, tests = tally.documents, tally.shares(LEVEL).share.size
    share, low, high, _ = tally.shares(1 - 2 * (1 - LEVEL) / max(tests, 2))
    low, high = np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1)
    others = sizes * (1 - np.eye(len(sizes)))
    weights = others / np.maximum(others.sum(axis=1, keepdims=True), 1)
    radii = np.sqrt((share - low) ** 2 + weights**2 @ (high - share) ** 2)
    return (share - weights @ share - radii) * (others.sum(axis=1, keepdims=True) > 0)
