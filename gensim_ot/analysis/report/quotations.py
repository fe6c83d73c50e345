"""The texts that a report shows: examples, odd ones out, and a sample to search.

They are chosen in one pass over the texts, which keeps a bounded amount of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.given_texts import with_texts
from gensim_ot.analysis.report.excerpts import best_passage
from gensim_ot.analysis.report.passage_choice import MOST_COMPARED, Passage, spanning
from gensim_ot.analysis.representatives import example_ratings
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Mask

_EXAMPLES_PER_TOPIC = 4
_MOST_EXAMPLES = 800  # of all topics together
_MOST_CANDIDATES = 50_000  # for those examples
_NEAREST = 6  # passages, and any that are as near, among which a finding's are chosen
_ODDEST = 6  # texts that are listed
_UNTYPICAL = 0.05  # the typicality under which a text is odd, as in `assign`
_TELLING_WORDS = 8  # distinct ones, from which a text's oddness counts in full
_TEXT_OVERHEAD = 20  # characters on the page beside each text, at least
_PASSAGE_OVERHEAD = 7  # and for each of its passages


class Quotation(NamedTuple):
    """A text, or a part of one."""

    position: int  # of its document
    topic: int
    text: str
    is_odd: bool = False
    passages: Sequence[Passage] = ()  # of a text in the sample; joined, they are that text
    is_shortened: bool = False  # whether the sample has only its beginning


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
        self.num_blank = 0  # texts with no topic, and nothing but white space
        self.num_quotable = 0  # all other texts
        self.num_odd = 0  # of those
        self._data = data
        self._sample = _TextSample(room)
        self._longest_text = room // 4  # a longer one would crowd the others out
        self._oddest: list[_Ranked] = []
        # Each topic draws its own candidates, since a small one may be missing from the sample.
        self._candidates: list[list[Passage]] = [[] for _ in data.names]
        self._chances = _chances_of_candidates(data)
        self._rng = np.random.default_rng(1)
        first_position = 0
        for batch, texts in with_texts(data.batches(with_typicality=True), data.texts):
            if texts:
                self._add(batch, texts, first_position)
                first_position += len(texts)

    def sample(self) -> list[Quotation]:
        """Return as many texts as fit in the room, in a random order."""
        return [quotation for _, quotation in self._sample.lowest()]

    def oddest(self) -> list[Quotation]:
        """Return the few texts that fit their topics worst."""
        return [quotation for _, quotation in self._oddest]

    def examples(self) -> list[Quotation]:
        """Return examples that span each topic, its commonest kind of text first."""
        count = int(np.clip(_MOST_EXAMPLES // self._data.num_topics, 1, _EXAMPLES_PER_TOPIC))
        return [
            Quotation(passage.position, passage.topic, passage.text)
            for candidates in self._candidates
            for passage in spanning(candidates, count)
        ]

    def for_finding(
        self,
        topic: int,
        is_meant: Mask,
        count: int = 2,
        words: Sequence[str] = (),
        distances: Floats | None = None,
    ) -> list[Quotation]:
        """Quote, from the sample, up to `count` texts that show a finding about a topic.

        Parameters
        ----------
        topic : int
            The quoted passages are on it.
        is_meant : ndarray of bool
            By document: whether the finding is about it, as those of a spike's dates or a group.
        count : int
            There are fewer if the sample has no more that differ.
        words : list of str
            Words of the model. If any are given, each quotation has one of them.
        distances : ndarray, optional
            By document: how far it is from what the finding says. Only the nearest are quoted.
        """
        passages = [each for each in self._sampled_passages[topic] if is_meant[each.position]]
        if words:
            passages = [each for each in passages if self._has_any(each, words)]
        elif self._data.has_main_topics:  # then a finding counts, and leads to, only such texts
            main_topics = self._data.main_topics
            passages = [each for each in passages if main_topics[each.position] == topic]
        if distances is not None and passages:
            furthest = np.sort(distances[[each.position for each in passages]])[:_NEAREST][-1]
            passages = [each for each in passages if distances[each.position] <= furthest]
        shown_words = words or self._data.top_words[topic]
        return [
            Quotation(each.position, topic, best_passage(each.text, shown_words))
            for each in spanning(passages, count)
        ]

    @cached_property
    def _sampled_passages(self) -> dict[int, list[Passage]]:
        """The sample's passages, by topic."""
        by_topic = defaultdict(list)
        for quotation in self.sample():
            for passage in quotation.passages:
                by_topic[passage.topic].append(passage)
        return by_topic

    def _has_any(self, passage: Passage, words: Sequence[str]) -> bool:
        """Say whether a passage has one of the words, by itself or as part of a phrase."""
        terms = self._data.words_of(passage.words)
        return any(f"_{word}_" in f"_{term}_" for word in words for term in terms)

    def _add(self, batch: Mixtures, texts: list[str], first_position: int) -> None:
        """Count and consider the next texts."""
        topics = batch.main_topics().tolist()
        typicality = np.ones(len(texts)) if batch.typicality is None else batch.typicality
        is_odd = batch.has_content & (typicality < _UNTYPICAL)
        # A text of a word or two fits badly whatever it says, and tells the reader little.
        num_words = np.clip(batch.counts.getnnz(axis=1), 1, _TELLING_WORDS)
        odd_ranks = (typicality + _UNTYPICAL) / num_words

        quotations = []
        odd = []
        for row, passages in enumerate(_passages_by_text(batch, texts, first_position)):
            if topics[row] < 0 and not texts[row].strip():
                self.num_blank += 1
                continue
            self._draw_candidates(passages)
            position = first_position + row
            whole = Quotation(position, topics[row], texts[row], bool(is_odd[row]), passages)
            quotations.append(_shortened(whole, self._longest_text))
            if whole.is_odd:
                beginning = best_passage(whole.text, words=())
                odd.append((odd_ranks[row], Quotation(position, whole.topic, beginning, True)))

        self.num_quotable += len(quotations)
        self.num_odd += len(odd)
        self._sample.offer(quotations)
        self._offer_odd(odd)

    def _draw_candidates(self, passages: Iterable[Passage]) -> None:
        """Keep some passages at random, each cut to the part that shows its topic best."""
        for passage in passages:
            if passage.topic >= 0 and self._rng.random() < self._chances[passage.topic]:
                text = best_passage(passage.text, self._data.top_words[passage.topic])
                self._candidates[passage.topic].append(passage._replace(text=text))

    def _offer_odd(self, odd: list[_Ranked]) -> None:
        """Keep the oddest so far, and each text only once."""
        by_text = {each.text: (rank, each) for rank, each in odd + self._oddest}
        self._oddest = sorted(by_text.values())[:_ODDEST]


def _chances_of_candidates(data: TopicData) -> Floats:
    """Return, by topic, the share of its passages that there is room to compare."""
    sizes = np.zeros(data.num_topics)
    for batch in data.batches():
        passages, _, _ = batch.passages(None)
        topics = passages.main_topics()
        sizes += np.bincount(topics[topics >= 0], minlength=data.num_topics)
    # A tenth is left free, since the number that are drawn varies.
    wanted = min(0.9 * MOST_COMPARED, _MOST_CANDIDATES / data.num_topics)
    return wanted / np.maximum(sizes, 1)


def _passages_by_text(
    batch: Mixtures, texts: list[str], first_position: int
) -> list[list[Passage]]:
    """Return each text's passages. Each runs up to the next, so that nothing is lost between."""
    mixtures, spans, pieces = batch.passages(texts)
    topics = mixtures.main_topics()
    ratings = example_ratings(mixtures, pieces)[np.arange(len(topics)), topics]
    counts = mixtures.counts
    is_first = np.diff(spans.texts, prepend=-1) > 0
    starts = np.where(is_first, 0, spans.starts).tolist()

    by_text: list[list[Passage]] = [[] for _ in texts]
    for row, text in enumerate(spans.texts.tolist()):
        is_last = row + 1 == len(starts) or is_first[row + 1]
        stop = None if is_last else starts[row + 1]
        passage = Passage(
            position=first_position + text,
            topic=int(topics[row]),
            rating=float(ratings[row]),
            words=counts.indices[counts.indptr[row] : counts.indptr[row + 1]],
            text=texts[text][starts[row] : stop],
        )
        by_text[text].append(passage)
    return by_text


def _shortened(whole: Quotation, longest: int) -> Quotation:
    """Keep only the beginning of a text that is too long, and mark it so."""
    if len(whole.text) <= longest:
        return whole
    passages = []
    room = longest
    for passage in whole.passages:
        if room > 0:
            passages.append(passage._replace(text=passage.text[:room]))
            room -= len(passage.text) + _PASSAGE_OVERHEAD
    text = "".join(passage.text for passage in passages)
    return whole._replace(text=text, passages=passages, is_shortened=True)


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
        """Consider more texts."""
        ranks = self._rng.random(len(quotations)).tolist()
        for rank, quotation in zip(ranks, quotations, strict=True):
            if rank < self._highest_rank:
                self._kept.append((rank, quotation))
                self._size += _size_on_page(quotation)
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
    return len(quotation.text) + _TEXT_OVERHEAD + _PASSAGE_OVERHEAD * len(quotation.passages)
