"""The documents that show each topic best: typical of it, short, and unlike each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats

QUOTABLE_CHARACTERS = 300  # the length of a quotation
_QUOTABLE_WORDS = 30  # the same in distinct words, where there are no texts
# A text's length counts against it, up to so many quotations. Without that limit, a short and
# untypical text would beat all the long, typical ones.
_LONGEST_COUNTED = 2
_TRUSTED_WORDS = 10  # a document with fewer distinct words says less about its topic
_SAME = 0.6  # the share of their words that two documents have in common, if one repeats the other
_LONGEST_CUT_WORD = 30  # characters that a quotation gives up, to end between two words


def representative_table(data: TopicData, topn: int = 3) -> Table:
    """Return the `topn` documents, or passages, that show each topic best, with any texts."""
    topn = checks.whole_number("topn", topn, 1)
    representatives = Representatives(data.names, topn)
    for batch, texts in with_texts(data.batches(with_typicality=True), data.texts):
        representatives.add(batch, texts)
    return representatives.table()


def quote(text: str) -> str:
    """Put a text on one line, and cut a long one short at a word."""
    line = " ".join(text.split())
    if len(line) <= QUOTABLE_CHARACTERS:
        return line
    beginning = line[: QUOTABLE_CHARACTERS - 1]
    if " " in beginning[-_LONGEST_CUT_WORD:]:
        beginning = beginning.rpartition(" ")[0]
    return beginning + "…"


class _RatedDocument(NamedTuple):
    """A document, or a passage, as an example of one topic."""

    rating: float
    position: int  # in the corpus
    share: float
    words: frozenset[int]
    text: str | None
    span: tuple[int, int] | None  # where a passage starts and stops

    def repeats(self, other: _RatedDocument) -> bool:
        """Say whether the two have much the same words or, if they have none, the same text."""
        all_words = self.words | other.words
        if all_words:
            return len(self.words & other.words) > _SAME * len(all_words)
        if self.text is None:
            return self.share == other.share
        return self.text == other.text


class Representatives:
    """Each topic's best documents so far, of a corpus that is added batch by batch."""

    def __init__(self, names: Sequence[str], topn: int) -> None:
        self._names = names
        self._topn = topn
        self._best: list[list[_RatedDocument]] = [[] for _ in names]  # the best first
        self._num_documents = 0

    def add(self, batch: Mixtures, texts: list[str] | None) -> None:
        """Consider the next documents or, if they are cut, their passages."""
        passages, spans, passage_texts = batch.passages(texts)
        counts = passages.counts
        for topic, ratings in enumerate(example_ratings(passages, passage_texts).T):
            contenders = np.flatnonzero(ratings > self._rating_to_beat(topic))
            for row in contenders[np.argsort(-ratings[contenders], kind="stable")].tolist():
                if ratings[row] <= self._rating_to_beat(topic):
                    break
                words = counts.indices[counts.indptr[row] : counts.indptr[row + 1]]
                contender = _RatedDocument(
                    rating=float(ratings[row]),
                    position=self._num_documents + int(spans.texts[row]),
                    share=float(passages.shares[row, topic]),
                    words=frozenset(words.tolist()),
                    text=passage_texts[row] if passage_texts else None,
                    span=(int(spans.starts[row]), int(spans.stops[row])) if batch.cut else None,
                )
                self._offer(topic, contender)
        self._num_documents += len(batch.shares)

    def table(self) -> Table:
        """Return them by topic, the best first."""
        table = Table()
        for topic, documents in enumerate(self._best):
            for document in documents:
                row: dict[str, Any] = {
                    "topic": topic,
                    "name": self._names[topic],
                    "document": document.position,
                    "share": document.share,
                }
                if document.span is not None:
                    row["start"], row["stop"] = document.span
                if document.text is not None:
                    row.update(quote=quote(document.text), text=document.text)
                table.append(row)
        return table

    def _rating_to_beat(self, topic: int) -> float:
        best = self._best[topic]
        return best[-1].rating if len(best) == self._topn else 0

    def _offer(self, topic: int, new: _RatedDocument) -> None:
        """Keep a document in place of any that repeat it, unless one of those is as good."""
        best = self._best[topic]
        if any(other.rating >= new.rating and other.repeats(new) for other in best):
            return
        best = [other for other in best if not other.repeats(new)]
        best.append(new)
        best.sort(key=lambda document: -document.rating)
        self._best[topic] = best[: self._topn]


def example_ratings(batch: Mixtures, texts: list[str] | None) -> Floats:
    """Return documents by topics: the squared share, less if untypical, very short, or long."""
    num_words = np.maximum(batch.counts.getnnz(axis=1), 1)
    if texts is None:
        lengths = num_words / _QUOTABLE_WORDS
    else:
        lengths = np.array([len(text) for text in texts]) / QUOTABLE_CHARACTERS
    weights = batch.has_content * np.sqrt(np.minimum(num_words / _TRUSTED_WORDS, 1))
    weights /= np.square(np.clip(lengths, 1, _LONGEST_COUNTED))
    if batch.typicality is not None:
        weights *= 0.1 + batch.typicality

    # Another topic's document is shown only if a topic has too few of its own, and is part of it.
    is_main = batch.shares == batch.shares.max(axis=1, keepdims=True)
    is_part = batch.shares > 1 / batch.shares.shape[1]
    return np.square(batch.shares) * np.where(is_main, 1, 1e-6 * is_part) * weights[:, None]
