"""A few numbers per document, from which changes, differences and scores are tested."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.analysis.groups import check_length
from gensim_ot.analysis.prevalence import ShareTally
from gensim_ot.analysis.summary import Mixtures
from gensim_ot.core.arrays import Floats, Ints

_BUNCHED = 0.25  # of all documents: fewer than this lie between the copies of a resent text


class Census:
    """Tests count votes, whose chance is known where that of a small share is not."""

    def __init__(self, tallies: Sequence[ShareTally] = ()) -> None:
        self._tallies = tallies
        self._votes: list[sparse.csr_matrix] = []
        self._main: list[Ints] = []
        self._hashes: list[Ints] = []

    def watch(self, batches: Iterable[Mixtures]) -> Iterator[Mixtures]:
        """Pass a corpus through, and fill the tallies too."""
        documents = 0
        for batch in batches:
            span = slice(documents, documents := documents + len(batch.shares))
            for tally in self._tallies:
                if documents <= len(tally.groups.codes):
                    tally.add(batch, span)
            self._votes.append(batch.votes())
            self._main.append(batch.main_topics())
            self._hashes.append(batch.hashes)
            yield batch
        for tally in self._tallies:
            check_length(tally.groups.name, len(tally.groups.codes), documents)

    def read(self, batches: Iterable[Mixtures]) -> "Census":
        """Go through a corpus."""
        for _ in self.watch(batches):
            pass
        return self

    @cached_property
    def votes(self) -> sparse.csr_matrix:
        """Documents by topics."""
        return sparse.vstack(self._votes, "csr")

    @cached_property
    def main(self) -> Ints:
        """Each document's main topic, or -1 if it is empty."""
        return np.concatenate(self._main)

    @cached_property
    def hashes(self) -> Ints:
        """A number per document, which its copies share."""
        return np.concatenate(self._hashes)

    @cached_property
    def largest_votes(self) -> Floats:
        """By topic. Smaller votes vary less by chance (Hoeffding, 1963)."""
        return np.maximum(self.votes.max(axis=0).toarray()[0], 1e-3)

    def sources(self, values: Floats) -> Ints:
        """Return a number per document, which a resent text's copies share if they have one value.

        `values` may be dates, groups or scores, with NaN for none. A text was resent if its copies
        are bunched in those. A stock answer comes from many people, and is spread like the rest.
        """
        sources = np.arange(len(values))
        rows = np.flatnonzero(~np.isnan(values) & (self.main >= 0))
        _, places, ties = np.unique(values[rows], return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - ties / 2)[places] / max(len(rows), 1)
        order = np.lexsort((ranks, self.hashes[rows]))
        rows, ranks = rows[order], ranks[order]
        _, firsts, copies = np.unique(self.hashes[rows], return_index=True, return_counts=True)
        strays = copies // 5  # at either end, by someone else
        spreads = ranks[firsts + copies - 1 - strays] - ranks[firsts + strays]
        is_resent = (spreads < _BUNCHED).repeat(copies)
        texts = np.arange(len(copies)).repeat(copies)
        is_first = (np.diff(texts, prepend=-1) != 0) | (np.diff(ranks, prepend=-1) != 0)
        first_rows = rows[is_first][is_first.cumsum() - 1]  # of the copies that have one value
        sources[rows[is_resent]] = first_rows[is_resent]
        return sources

    def evidence(self, codes: Ints, count: int) -> tuple[Floats, Floats]:
        """Return the votes of groups by topics, and each group's total, for tests.

        The copies of a text that was sent again share one vote in each group.
        """
        sources = self.sources(np.where(codes >= 0, codes, np.nan))
        weights = 1 / np.bincount(sources)[sources]
        rows = np.flatnonzero((codes >= 0) & (self.main >= 0))
        members = sparse.csr_matrix((weights[rows], (codes[rows], rows)), (count, len(codes)))
        return (members @ self.votes).toarray(), np.ravel(members.sum(axis=1))

    def leads(self, codes: Ints, count: int) -> Ints:
        """Return groups by topics: the documents whose main topic it is."""
        rows, width = np.flatnonzero((codes >= 0) & (self.main >= 0)), self.votes.shape[1]
        cells = codes[rows].astype(np.int64) * width + self.main[rows]
        return np.bincount(cells, minlength=count * width).reshape(count, width)
