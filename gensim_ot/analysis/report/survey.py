"""One pass over the corpus, which keeps a bounded amount of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.model_tables import with_texts
from gensim_ot.analysis.prevalence import word_table
from gensim_ot.analysis.report.excerpts import excerpt
from gensim_ot.analysis.representatives import quote, representative_table
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Ints

_ODDEST, _BESIDE_TEXT = 6, 30
_UNTYPICAL = 0.05  # as in `assign`
_TELLING_WORDS = 8
_EXAMPLES, _ALL_EXAMPLES = 4, 800
MOST_GROUPS = 8
_WORDED_DOCUMENTS, _WORDS, _LONGEST_WORD, _FEWEST_DOCUMENTS = 10_000, 5, 30, 3


class Document(NamedTuple):
    """A text, or a passage of one."""

    key: float  # by which it was kept
    position: int
    topic: int
    text: str
    is_odd: bool = False


class Held:
    """Whole texts with the lowest keys so far, within a number of characters."""

    def __init__(self, room: int) -> None:
        self._room, self._size, self._bar, self._kept = room, 0, np.inf, list[Document]()

    def offer(self, documents: Iterable[Document]) -> None:
        """Consider more."""
        for document in documents:
            if document.key < self._bar and _size(document) <= self._room // 4:
                self._kept.append(document)
                self._size += _size(document)
        if self._size > 1.2 * self._room:
            self._kept = self.documents()
            self._size, self._bar = sum(map(_size, self._kept)), self._kept[-1].key

    def documents(self) -> list[Document]:
        """Return them, lowest first."""
        ends = np.cumsum(list(map(_size, kept := sorted(self._kept))))
        return kept[: ends.searchsorted(self._room, "right")]


def _size(document: Document) -> int:
    return len(document.text) + _BESIDE_TEXT


class Survey:
    """Counts, sums, examples and a sample of a corpus."""

    def __init__(self, names: Sequence[str], room: int) -> None:
        self._names, self._rng = names, np.random.default_rng(0)
        self.documents = self.blank = self.pieces = self.odd = 0
        self.sums, self.sizes = np.zeros(len(names)), np.zeros(len(names), np.int64)
        self.passages = np.zeros(len(names), np.int64)  # as sizes, if no text is cut
        self.is_cut = False
        self.sample, self.oddest, self.examples = Held(room), list[Document](), Table()

    def read(self, batches: Iterable[Mixtures], texts: Any) -> None:
        """Go through the corpus and its texts, once."""
        waiting: deque[str] = deque()

        def counted() -> Iterator[Mixtures]:
            for batch, own in with_texts(batches, texts):
                self._add(batch, own)
                waiting.extend(own or ())
                yield batch

        def their_texts() -> Iterator[str]:
            while waiting:
                yield waiting.popleft()

        if texts is None:
            deque(counted(), maxlen=0)
        else:
            count = int(np.clip(_ALL_EXAMPLES // len(self._names), 1, _EXAMPLES))
            self.examples = representative_table(counted(), self._names, count, their_texts())
        if not self.sizes.any():
            raise ValueError(
                "No document has a word that the model knows, so there is nothing to report. "
                "Check that a generator was not used up, and that the dictionary is the model's."
            )

    def _add(self, batch: Mixtures, texts: list[str] | None) -> None:
        first, used = self.documents, batch.has_content
        self.documents += len(used)
        self.sums += batch.shares[used].sum(axis=0, dtype=np.float64)
        self.sizes += np.bincount(batch.main_topics()[used], minlength=len(self.sizes))
        self.is_cut |= batch.cut is not None
        passages, spans, pieces = batch.passages(texts)
        topics = passages.main_topics()
        self.passages += np.bincount(topics[topics >= 0], minlength=len(self.sizes))
        if not (texts and pieces):
            return
        self.blank += sum(not texts[d].strip() for d in np.flatnonzero(~used))
        ranks = np.ones(len(topics)) if passages.typicality is None else passages.typicality
        keys, is_odd = self._rng.random(len(topics)), (topics >= 0) & (ranks < _UNTYPICAL)
        columns = (
            keys.tolist(),
            (first + spans.texts).tolist(),
            topics.tolist(),
            pieces,
            is_odd.tolist(),
        )
        found = list(map(Document, *columns))
        self.sample.offer(filled := [own for own in found if own.text.strip()])
        self.pieces, self.odd = self.pieces + len(filled), self.odd + int(is_odd.sum())
        # A text of a word or two fits badly whatever it says, and tells the reader little.
        oddness = (ranks + _UNTYPICAL) / np.clip(passages.counts.getnnz(axis=1), 1, _TELLING_WORDS)
        odd = (
            found[d]._replace(key=oddness[d], text=quote(pieces[d])) for d in np.flatnonzero(is_odd)
        )
        self.oddest = sorted({own.text: own for own in (*odd, *self.oddest)}.values())[:_ODDEST]


class GroupWords:
    """Keeps the words of a random sample of the documents."""

    def __init__(self, groups: Groups) -> None:
        self._groups, self._kept = groups, list[Mixtures]()
        count = len(groups.codes)
        self._chosen = np.random.default_rng(0).random(count) * count < _WORDED_DOCUMENTS

    def watch(self, batches: Iterable[Mixtures]) -> Iterator[Mixtures]:
        """Pass the corpus through."""
        for batch, span in self._groups.along(batches):
            if (own := self._chosen[span]).any():
                self._kept.append(batch.select(own))
            yield batch

    def words(
        self, names: Sequence[str], words_of: Callable[[Ints], list[str]]
    ) -> list[list[list[str]]]:
        """Return the words by topic and group."""
        groups = self._groups._replace(codes=self._groups.codes[self._chosen])
        groups = groups._replace(values=list(range(len(groups.values))))
        words: list[list[list[str]]] = [[[] for _ in groups.values] for _ in names]
        for row in word_table([_shared_words(self._kept, groups)], names, groups, _WORDS, words_of):
            own = (excerpt(word.replace("_", " "), _LONGEST_WORD) for word in row["words"])
            words[row["topic"]][row["by"]] = list(own)
        return words


def _shared_words(batches: list[Mixtures], groups: Groups) -> Mixtures:
    """Keep the words that several texts of a group have, so that none is one text's own."""
    batch = Mixtures.stacked(batches)
    counts, sizes = batch.counts, batch.counts.getnnz(axis=1)
    cells = groups.codes.repeat(sizes) * np.int64(counts.shape[1]) + counts.indices
    places = np.unique(cells, return_inverse=True)[1]
    holders = np.bincount(places, groups.first_copies(batch.hashes).repeat(sizes))
    counts.data *= holders[places] >= _FEWEST_DOCUMENTS
    counts.eliminate_zeros()
    return batch
