"""The texts that a report shows: examples, odd ones out, and a sample to search.

They are chosen in one pass over the texts, which keeps a bounded amount of them.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.analysis.report.excerpts import best_passage
from gensim_ot.analysis.representatives import QUOTABLE_CHARACTERS, Representatives, quote
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats

_EXAMPLES_PER_TOPIC = 4
_MOST_EXAMPLES = 800  # of all topics together
_ODDEST = 6  # texts that are listed
_UNTYPICAL = 0.05  # the typicality under which a text is odd, as in `assign`
_TELLING_WORDS = 8  # distinct ones, from which a text's oddness counts in full
_OVERHEAD = 30  # characters on the page beside each text
_SHORTEST_QUOTED = 40  # characters of a text that stands for a score
_QUOTES_PER_SCORE = 2  # of a topic that scores clearly low or high


class Quotation(NamedTuple):
    """A text, or a passage of one."""

    position: int  # of its document
    topic: int
    text: str
    is_odd: bool = False


_Ranked = tuple[float, Quotation]  # the lower its rank, the sooner a quotation is kept


class Quotations:
    """What a report keeps of the texts. Without texts, that is nothing.

    Parameters
    ----------
    data : TopicData
        If they have texts, they must be `TopicData.in_memory`, with their counts and typicality.
    room : int
        The characters that the sample may take.
    """

    def __init__(self, data: TopicData, room: int) -> None:
        self.num_blank = 0  # texts with nothing but white space
        self.num_quotable = 0  # passages, or whole texts, that are not blank
        self.num_odd = 0  # of those
        self._sample = _TextSample(room)
        self._oddest: list[_Ranked] = []
        per_topic = int(np.clip(_MOST_EXAMPLES // data.num_topics, 1, _EXAMPLES_PER_TOPIC))
        self._representatives = Representatives(data.names, per_topic)
        self._num_documents = 0
        for batch, texts in with_texts(data.batches(with_typicality=True), data.texts):
            if texts:
                self._add(batch, texts)

    def sample(self) -> list[Quotation]:
        """Return as many texts as fit in the room, in a random order."""
        return [quotation for _, quotation in self._sample.lowest()]

    def oddest(self) -> list[Quotation]:
        """Return the few texts that fit their topics worst."""
        return [quotation for _, quotation in self._oddest]

    def examples(self, topics: Sequence[dict[str, Any]]) -> list[Quotation]:
        """Return examples of the page's topics, each cut to the part that shows its topic best."""
        examples = []
        for row in self._representatives.table():
            topic = topics[row["topic"]]
            if row["text"].strip() and topic["passages"]:
                text = best_passage(row["text"], topic["words"])
                examples.append(Quotation(row["document"], row["topic"], text))
        return examples

    def _add(self, batch: Mixtures, texts: list[str]) -> None:
        """Count and consider the next texts or, if they are cut, their passages."""
        passages, spans, _ = batch.passages(None)
        pieces = spans.pieces(texts) if batch.cut else texts
        positions = (self._num_documents + spans.texts).tolist()
        topics = passages.main_topics()
        typicality = np.ones(len(topics)) if passages.typicality is None else passages.typicality
        is_odd = (topics >= 0) & (typicality < _UNTYPICAL)
        quotations = list(map(Quotation, positions, topics.tolist(), pieces, is_odd.tolist()))

        self._num_documents += len(texts)
        self.num_blank += sum(not texts[row].strip() for row in np.flatnonzero(~batch.has_content))
        self.num_quotable += sum(bool(piece.strip()) for piece in pieces)
        self.num_odd += int(is_odd.sum())
        self._representatives.add(batch, texts)
        self._sample.offer(quotations)

        # A text of a word or two fits badly whatever it says, and tells the reader little.
        num_words = np.clip(passages.counts.getnnz(axis=1), 1, _TELLING_WORDS)
        ranks = (typicality + _UNTYPICAL) / num_words
        self._offer_odd((ranks[row], quotations[row]) for row in np.flatnonzero(is_odd))

    def _offer_odd(self, odd: Iterable[_Ranked]) -> None:
        """Keep the oddest so far, and each text only once."""
        shortened = [(rank, each._replace(text=quote(each.text))) for rank, each in odd]
        by_text = {each.text: (rank, each) for rank, each in shortened + self._oddest}
        self._oddest = sorted(by_text.values())[:_ODDEST]


class _TextSample:
    """A random sample of whole texts, within a number of characters.

    Each text draws a random rank, and those with the lowest ranks so far are kept.
    """

    def __init__(self, room: int) -> None:
        self._room = room
        self._rng = np.random.default_rng(0)
        self._kept: list[_Ranked] = []
        self._size = 0  # of those, in characters
        self._highest_rank = np.inf  # that still has a chance

    def offer(self, quotations: Sequence[Quotation]) -> None:
        """Consider more texts. One that is blank, or would crowd the others out, is never kept."""
        ranks = self._rng.random(len(quotations)).tolist()
        for rank, quotation in zip(ranks, quotations, strict=True):
            size = _size_on_page(quotation)
            if rank < self._highest_rank and size <= self._room // 4 and quotation.text.strip():
                self._kept.append((rank, quotation))
                self._size += size
        if self._size > 1.2 * self._room:  # the slack makes sorting rare
            self._kept = self.lowest()
            self._size = sum(_size_on_page(quotation) for _, quotation in self._kept)
            self._highest_rank = self._kept[-1][0]

    def lowest(self) -> list[_Ranked]:
        """Return those that fit in the room, the lowest rank first."""
        ranked = sorted(self._kept)
        ends = np.cumsum([_size_on_page(quotation) for _, quotation in ranked])
        return ranked[: ends.searchsorted(self._room, "right")]


def _size_on_page(quotation: Quotation) -> int:
    return len(quotation.text) + _OVERHEAD


def scored_examples(
    score_rows: Sequence[dict[str, Any]], scores: Floats, sample: Sequence[Quotation]
) -> list[Quotation]:
    """Quote, for each topic that scores clearly low or high, typical texts that score so."""
    signs = {row["topic"]: np.sign(row["gap"]) for row in score_rows if row["isClear"]}

    def rank(quotation: Quotation) -> tuple[bool, float]:
        has_good_length = _SHORTEST_QUOTED <= len(quotation.text) <= QUOTABLE_CHARACTERS
        is_awkward = quotation.is_odd or not has_good_length
        return is_awkward, -signs[quotation.topic] * scores[quotation.position]

    scored = [
        quotation
        for quotation in sample
        if quotation.topic in signs and not np.isnan(scores[quotation.position])
    ]
    chosen: dict[int, dict[str, Quotation]] = {topic: {} for topic in signs}  # then by text
    for quotation in sorted(scored, key=rank):
        by_text = chosen[quotation.topic]
        if len(by_text) < _QUOTES_PER_SCORE:
            by_text[quotation.text] = quotation._replace(text=quote(quotation.text))
    return [quotation for by_text in chosen.values() for quotation in by_text.values()]
