"""Each group's own words for a topic, which a reader needs when the groups are languages."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from gensim_ot.explore.groups import Groups
from gensim_ot.explore.prevalence import word_table
from gensim_ot.explore.report.excerpts import excerpt
from gensim_ot.explore.summary import Mixtures
from gensim_ot.support.arrays import Ints

MOST_GROUPS = 8
_SAMPLED, _WORDS, _LONGEST_WORD, _FEWEST_HOLDERS = 10_000, 5, 30, 3


class GroupWords:
    """Keeps the words of a random sample of the documents."""

    def __init__(self, groups: Groups) -> None:
        self._groups, self._kept = groups, list[Mixtures]()
        count = len(groups.codes)
        self._chosen = np.random.default_rng(0).random(count) * count < _SAMPLED

    def watch(self, batches: Iterable[Mixtures]) -> Iterator[Mixtures]:
        """Pass the corpus through."""
        for batch, span in self._groups.along(batches):
            if (own := self._chosen[span]).any():
                self._kept.append(
                    Mixtures(batch.shares[own], batch.counts[own], batch.has_content[own])
                )
            yield batch

    def words(
        self, names: Sequence[str], spell: Callable[[Ints], list[str]]
    ) -> list[list[list[str]]]:
        """Return the words by topic and group."""
        groups = self._groups._replace(codes=self._groups.codes[self._chosen])
        groups = groups._replace(values=list(range(len(groups.values))))
        words: list[list[list[str]]] = [[[] for _ in groups.values] for _ in names]
        for row in word_table([_shared_words(self._kept, groups)], names, groups, _WORDS, spell):
            own = (excerpt(word.replace("_", " "), _LONGEST_WORD) for word in row["words"])
            words[row["topic"]][row["by"]] = list(own)
        return words


def _shared_words(batches: list[Mixtures], groups: Groups) -> Mixtures:
    """Keep the words that several texts of a group have, so that none is one text's own."""
    counts = sparse.vstack([batch.counts for batch in batches], "csr")
    cells = groups.codes.repeat(counts.getnnz(axis=1)) * np.int64(counts.shape[1]) + counts.indices
    _, places, holders = np.unique(cells, return_inverse=True, return_counts=True)
    counts.data *= holders[places] >= _FEWEST_HOLDERS
    counts.eliminate_zeros()
    shares, has_content = (np.concatenate([batch[i] for batch in batches]) for i in (0, 2))
    return Mixtures(shares, counts, has_content)
