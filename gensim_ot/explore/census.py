"""A few numbers per document, from which changes, differences and scores are tested."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.explore.groups import check_length
from gensim_ot.explore.prevalence import ShareTally
from gensim_ot.explore.summary import Mixtures
from gensim_ot.support.arrays import Floats, Ints


class Census:
    """Tests count votes, whose chance is known where that of a small share is not."""

    def __init__(self, tallies: Sequence[ShareTally] = ()) -> None:
        self._tallies, self._votes, self._main = tallies, list[sparse.csr_matrix](), list[Ints]()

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
    def largest_votes(self) -> Floats:
        """By topic. Smaller votes vary less by chance (Hoeffding, 1963)."""
        return np.maximum(self.votes.max(axis=0).toarray()[0], 1e-3)

    def by_group(self, codes: Ints, count: int) -> tuple[Floats, Ints]:
        """Return groups by topics: the votes, and the documents whose main topic it is."""
        rows, width = np.flatnonzero((codes >= 0) & (self.main >= 0)), self.votes.shape[1]
        members = sparse.csr_matrix((np.ones(len(rows)), (codes[rows], rows)), (count, len(codes)))
        cells = codes[rows].astype(np.int64) * width + self.main[rows]
        leads = np.bincount(cells, minlength=count * width).reshape(count, width)
        return (members @ self.votes).toarray(), leads
