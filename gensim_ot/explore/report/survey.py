"""One pass over the corpus, which keeps a bounded amount of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.explore.groups import Groups, check_length
from gensim_ot.explore.model_tables import with_texts
from gensim_ot.explore.prevalence import ShareTally, word_table
from gensim_ot.explore.report.excerpts import excerpt
from gensim_ot.explore.representatives import representative_table
from gensim_ot.explore.summary import Mixtures
from gensim_ot.explore.table import Table
from gensim_ot.support.arrays import Floats, Ints

_SAMPLED, _OUTLIERS = 10_000, 100
_UNTYPICAL = 0.05  # as in `assign`
_TELLING_WORDS = 8
_EXAMPLES, _ALL_EXAMPLES = 4, 800
MOST_GROUPS = 8
_WORDED_DOCUMENTS, _WORDS, _LONGEST_WORD, _FEWEST_DOCUMENTS = 10_000, 5, 30, 3


class Document(NamedTuple):
    """One that was kept."""

    key: float
    position: int
    topic: int
    share: float
    runner_up: int
    text: str


class Lowest:
    """The documents with the lowest keys so far."""

    def __init__(self, most: int) -> None:
        self._most, self._bar = most, np.inf
        self._kept: list[Document] = []

    def offer(self, keys: Floats, batch: Mixtures, texts: list[str] | None, places: Ints) -> None:
        """Consider a batch, in which an infinite key rules a document out."""
        rows = np.flatnonzero(keys < self._bar)
        leaders = np.argsort(-batch.shares[rows], axis=1, kind="stable")[:, :2]
        for d, own in zip(rows.tolist(), leaders.tolist(), strict=True):
            mixture = own[0], float(batch.shares[d, own[0]]), own[-1]
            text = excerpt(texts[d]) if texts else ""
            self._kept.append(Document(float(keys[d]), int(places[d]), *mixture, text))
        if len(self._kept) > 1.2 * self._most:
            self._kept = self.documents()
            self._bar = self._kept[-1].key

    def documents(self) -> list[Document]:
        """Return them, lowest first."""
        return sorted(self._kept)[: self._most]


class Survey:
    """Counts, sums, examples and samples of a corpus."""

    def __init__(self, names: Sequence[str], tallies: Sequence[ShareTally]) -> None:
        self._names, self._tallies = names, tallies
        self._rng = np.random.default_rng(0)
        self.documents = self.blank = self.untypical = 0
        self.sums, self.sizes = np.zeros(len(names)), np.zeros(len(names), np.int64)
        self.passages = np.zeros(len(names), np.int64)  # as sizes, if no text is cut
        self.is_cut = False
        self.sample, self.outliers = Lowest(_SAMPLED), Lowest(_OUTLIERS)
        self.examples = Table()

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
        for tally in self._tallies:
            check_length(tally.groups.name, len(tally.groups.codes), self.documents)
        if not self.sizes.any():
            raise ValueError(
                "No document has a word that the model knows, so there is nothing to report. "
                "Check that a generator was not used up, and that the dictionary is the model's."
            )

    def _add(self, batch: Mixtures, texts: list[str] | None) -> None:
        first, used = self.documents, batch.has_content
        self.documents += len(used)
        for tally in self._tallies:
            if self.documents <= len(tally.groups.codes):
                tally.add(batch, slice(first, self.documents))
        self.sums += batch.shares[used].sum(axis=0, dtype=np.float64)
        self.sizes += np.bincount(batch.main_topics()[used], minlength=len(self.sizes))
        if texts:
            self.blank += sum(not texts[d].strip() for d in np.flatnonzero(~used))
        self.is_cut |= batch.cut is not None
        passages, spans, pieces = batch.passages(texts)
        main = passages.main_topics()
        self.passages += np.bincount(main[main >= 0], minlength=len(self.sizes))
        keys = np.where(main >= 0, self._rng.random(len(main)), np.inf)
        self.sample.offer(keys, passages, pieces, first + spans.texts)
        if batch.typicality is not None:
            is_stray = used & (batch.typicality < _UNTYPICAL)
            self.untypical += int(is_stray.sum())
            # A text of a word or two fits badly whatever it says, and tells the reader little.
            words = np.clip(batch.counts.getnnz(axis=1), 1, _TELLING_WORDS)
            keys = np.where(is_stray, (batch.typicality + _UNTYPICAL) / words, np.inf)
            self.outliers.offer(keys, batch, texts, np.arange(first, self.documents))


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
    counts = (batch := Mixtures.stacked(batches)).counts
    cells = groups.codes.repeat(counts.getnnz(axis=1)) * np.int64(counts.shape[1]) + counts.indices
    _, places, frequency = np.unique(cells, return_inverse=True, return_counts=True)
    counts.data *= frequency[places] >= _FEWEST_DOCUMENTS
    counts.eliminate_zeros()
    return batch
