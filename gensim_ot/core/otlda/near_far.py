"""The default OTLDA's transport kernel, which is exact between neighbours and averaged beyond them.

The paper's kernel ``exp(-C / γ)`` has an entry for every two words. Here the words are clustered
into groups. A word keeps its exact entries with its few nearest words, and for all others one mean
entry for each group. So the size is linear in the vocabulary. `kernels.sinkhorn` solves transport
under this kernel.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.geometry import clustering
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.kernels.product import Padded, aligned, product, whole
from gensim_ot.core.kernels.sinkhorn import NearFar, PreparedTopics, group_totals
from gensim_ot.core.otlda.transport import word_costs
from gensim_ot.core.workers import Workers, tiles

# The approximation.
NEIGHBOURS = 8  # the words with which a word has exact entries, counting itself
GROUPS = 256  # at most
_FEWER_GROUPS = (5_000, 2**15)  # half as many past each number of words, to stay in the cache
_FLOOR = 1e-15  # of the kernel's entries, which keeps Sinkhorn's scalings inside float32

# The search for neighbours.
LARGEST_FULL_SEARCH = 2_500  # in a larger vocabulary, a word is not compared with every other
_SAMPLED_WORDS = 1024  # there, a sample of this size speaks for the distant groups
_TILE_WORDS = 128  # the words whose costs are worked out in one product
_TILES_PER_TASK = 4  # the tiles that share one copy of the vectors

# Quantisation.
LARGE_VOCABULARY = 2**14  # past so many words, a finished model's tables are quantised
_LEVELS = 256  # as many as a byte holds
_TILE_ROWS = 4096  # the rows that are rounded at once, to bound the temporary arrays


@dataclass(frozen=True, eq=False)
class Quantised:
    """A table that is stored in one byte for each entry. Indexing it gives rows of floats."""

    codes: Ints  # each entry's place in `levels`
    levels: Floats

    @classmethod
    def of(cls, table: Floats | Quantised, logarithmic: bool = False) -> Quantised:
        """Round a table to levels that lie evenly between its extremes, or their logarithms."""
        if isinstance(table, Quantised):
            return table
        to_scale = np.log if logarithmic else np.positive
        from_scale = np.exp if logarithmic else np.positive
        low = to_scale(table.min())
        high = to_scale(table.max())
        step = (high - low) / (_LEVELS - 1) or 1
        level_numbers = np.empty(table.shape, np.uint8)
        for tile in tiles(len(table), _TILE_ROWS):
            level_numbers[tile] = np.rint((to_scale(table[tile]) - low) / step)
        levels = from_scale(np.linspace(low, high, _LEVELS)).astype(np.float32)
        return cls(level_numbers, levels)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Floats:
        return self.levels[self.codes[rows]]


@dataclass(frozen=True, eq=False)
class NearFarKernel:
    """An approximation of ``exp(-C / γ)`` whose size is linear in the vocabulary.

    Between a document's word ``w`` and a topic's word ``t`` it is ``far[w, group[t]]``, plus
    ``excess[w, j]`` if ``t`` is ``near[w, j]``.
    """

    regularizer: float  # γ
    group: Ints  # by word
    # Words by groups, as an array or `Quantised`: the mean entry, without the word's neighbours.
    far: Any
    near: Ints  # words by neighbours
    excess: Floats  # words by neighbours: the exact entry less the far one

    @cached_property
    def arrays(self) -> NearFar:
        """The kernel as the compiled code takes it."""
        far = Padded.of(self.far[:], _FLOOR).storage
        return NearFar(group=self.group, far=far, near=self.near, excess=self.excess)

    def prepare(self, topics: Floats) -> PreparedTopics:
        """Return the topics with their mass by group, and with the kernel applied to them."""
        by_word = Padded.of(topics.T)
        by_group = clustering.sums(by_word.storage, self.group)[:, : by_word.width]
        # The near part is a sparse matrix with the same number of entries in each row.
        num_words, neighbours = self.near.shape
        indptr = np.arange(num_words + 1) * neighbours
        columns = self.near.view(np.int32).ravel()
        smoothed = product((indptr, columns, self.excess.ravel()), by_word)
        smoothed += self.arrays.far[:, : len(by_group)] @ by_group
        return PreparedTopics(
            by_word=topics, by_group=Padded.of(by_group.T).storage, smoothed=smoothed
        )

    def without(self, words: Mask) -> NearFarKernel:
        """Return a kernel in which some words are all alike, and no neighbours of any other."""
        far: Any = np.array(self.far[:])
        far[words] = far[~words].mean(axis=0)
        if isinstance(self.far, Quantised):
            far = Quantised.of(far, logarithmic=True)
        is_cut = words[self.near] | words[:, None]
        itself = np.arange(len(words), dtype=np.uint32)[:, None]
        return replace(
            self,
            far=far,
            group=np.where(words, np.uint32(0), self.group),
            near=np.where(is_cut, itself, self.near),
            excess=np.where(is_cut, np.float32(0), self.excess),
        )

    def compact(self) -> NearFarKernel:
        """Return the kernel with its far table quantised."""
        return replace(self, far=Quantised.of(self.far, logarithmic=True))


@dataclass(frozen=True, eq=False)
class NearFarGeometry:
    """The words' vectors, and their near-and-far kernels for OTLDA's steps 1 and 3."""

    embedding: Floats | Quantised
    cost_offset: float
    cost_kernel: NearFarKernel  # step 1's
    topic_kernel: NearFarKernel  # step 3's, which is usually the same

    def word_costs(self, rows: Ints, columns: Ints) -> Floats:
        """Work a part of the cost matrix out, without any approximation."""
        words, places = np.unique(np.append(rows, columns), return_inverse=True)
        costs = word_costs(unit_rows(self.embedding[words]), self.cost_offset)
        return costs[np.ix_(places[: len(rows)], places[len(rows) :])]

    def extended(
        self, embedding: Floats, workers: Workers, rng: np.random.Generator
    ) -> NearFarGeometry:
        """Return the geometry of an embedding that has more words."""
        kernels = extend_kernels(self._kernels, embedding, self.cost_offset, workers, rng)
        return self._with(embedding, kernels)

    def without(self, words: Mask) -> NearFarGeometry:
        """Forget where some words lie, by which they could be looked up in pretrained vectors."""
        return self._with(self.embedding, [kernel.without(words) for kernel in self._kernels])

    def compact(self) -> NearFarGeometry:
        """Quantise the tables of a large vocabulary, which only costs and updates still need."""
        if len(self.embedding) <= LARGE_VOCABULARY:
            return self
        kernels = [kernel.compact() for kernel in self._kernels]
        return self._with(Quantised.of(self.embedding), kernels)

    @property
    def _kernels(self) -> list[NearFarKernel]:
        """Step 1's kernel, and then step 3's unless it is the same."""
        if self.topic_kernel.regularizer == self.cost_kernel.regularizer:
            return [self.cost_kernel]
        return [self.cost_kernel, self.topic_kernel]

    def _with(self, embedding: Floats | Quantised, kernels: list[NearFarKernel]) -> NearFarGeometry:
        """Return a geometry in which `kernels` take the place of `_kernels`."""
        return replace(self, embedding=embedding, cost_kernel=kernels[0], topic_kernel=kernels[-1])


def count_groups(words: int, least: int) -> int:
    """Return the number of groups for so many words, which is a power of two.

    A large vocabulary gets fewer. But there are at `least` as many as topics, up to `GROUPS`, since
    topics that share a group blur.
    """
    halvings = sum(words > limit for limit in _FEWER_GROUPS)
    least_power_of_two = 1 << (least - 1).bit_length()
    return min(max(GROUPS // 2**halvings, least_power_of_two), GROUPS)


def build_kernels(
    embedding: Floats,
    cost_offset: float,
    regularizers: Sequence[float],
    workers: Workers,
    rng: np.random.Generator,
    least_groups: int = 1,
) -> list[NearFarKernel]:
    """Build a kernel for each regulariser, from a few rows of the cost matrix at a time."""
    num_groups = count_groups(len(embedding), least_groups)
    group = clustering.k_means(embedding, num_groups, workers, rng)
    kernels = {regularizer: _empty_kernel(regularizer, group) for regularizer in regularizers}
    if len(embedding) <= LARGEST_FULL_SEARCH:
        searches = _full_searches(group)
    else:
        searches = _bounded_searches(embedding, group, rng)
    _fill(list(kernels.values()), embedding, cost_offset, searches, workers)
    return [kernels[regularizer] for regularizer in regularizers]


def extend_kernels(
    kernels: Sequence[NearFarKernel],
    embedding: Floats,
    cost_offset: float,
    workers: Workers,
    rng: np.random.Generator,
) -> list[NearFarKernel]:
    """Take in the embedding's new words, at a cost in proportion to their number.

    They join the groups that there are. Only they and their neighbours get new rows. If that could
    be every row, the kernels are built anew.
    """
    old_group = kernels[0].group
    num_old = len(old_group)
    new_words = np.arange(num_old, len(embedding))
    if len(new_words) * NEIGHBOURS > num_old:
        regularizers = [kernel.regularizer for kernel in kernels]
        num_groups = int(old_group.max()) + 1
        return build_kernels(embedding, cost_offset, regularizers, workers, rng, num_groups)

    centres = unit_rows(clustering.sums(embedding[:num_old], old_group))
    group = np.append(old_group, clustering.nearest(embedding[num_old:], centres, workers))
    grown = [_empty_kernel(kernel.regularizer, group) for kernel in kernels]
    for old, new in zip(kernels, grown, strict=True):
        new.far[:num_old] = old.far[:]
        new.near[:num_old] = old.near
        new.excess[:num_old] = old.excess

    by_group = np.argsort(group, kind="stable")

    def fill_rows(words: Ints) -> None:
        places = np.flatnonzero(np.isin(by_group, words))
        searches = (_NearWordSearch(by_group, [tile]) for tile in _in_tiles(places))
        _fill(grown, embedding, cost_offset, searches, workers)

    fill_rows(new_words)
    neighbours = grown[0].near[num_old:]
    fill_rows(neighbours[neighbours < num_old])
    return grown


class _NearWordSearch(NamedTuple):
    """One task of building a kernel: some words, each to be compared with all the candidates."""

    candidates: Ints  # words, sorted by group
    tiles: Sequence[Ints]  # the words that get their rows, as places among the candidates


def _in_tiles(places: Ints) -> list[Ints]:
    return [places[tile] for tile in tiles(len(places), _TILE_WORDS)]


def _full_searches(group: Ints) -> Iterator[_NearWordSearch]:
    """Compare each word with every other."""
    by_group = np.argsort(group, kind="stable")
    for task in tiles(len(by_group), _TILE_WORDS * _TILES_PER_TASK):
        yield _NearWordSearch(by_group, _in_tiles(np.arange(task.start, task.stop)))


def _bounded_searches(
    embedding: Floats, group: Ints, rng: np.random.Generator
) -> Iterator[_NearWordSearch]:
    """Compare each word with the whole of the groups nearest its own, and a sample of the rest."""
    sizes = np.bincount(group)
    # The words by group, in a random order within each, so that a group's first few are a sample.
    by_group = np.lexsort((rng.random(len(group)), group))
    rank_in_group = np.arange(len(group)) - (sizes.cumsum() - sizes).repeat(sizes)
    centres = unit_rows(clustering.sums(embedding, group))
    similarity = centres @ centres.T

    for searching in _groups_that_share_a_search(similarity, sizes):
        nearest_first = np.argsort(-similarity[searching].max(axis=0))
        nearby = nearest_first[sizes[nearest_first].cumsum() <= LARGEST_FULL_SEARCH // 2]
        in_full = np.append(nearby, searching)
        taken = np.minimum(sizes, _SAMPLED_WORDS // len(sizes))  # by group
        taken[in_full] = sizes[in_full]
        candidates = by_group[rank_in_group < taken.repeat(sizes)]
        is_searching = np.isin(np.arange(len(sizes)), searching).repeat(taken)  # by candidate

        # A huge group is cut into parts that do not meet each other, to keep the bound.
        places = np.flatnonzero(is_searching)
        for part in np.array_split(places, len(places) // LARGEST_FULL_SEARCH + 1):
            is_kept = ~is_searching
            is_kept[part] = True
            places_among_kept = is_kept.cumsum()[part] - 1
            yield _NearWordSearch(candidates[is_kept], _in_tiles(places_among_kept))


def _groups_that_share_a_search(similarity: Floats, sizes: Ints) -> Iterator[Ints]:
    """Yield every group once. Small ones that lie close come together: a thin product is slow."""
    is_waiting = np.ones(len(sizes), bool)
    while is_waiting.any():
        waiting = np.flatnonzero(is_waiting)
        nearest_first = waiting[np.argsort(-similarity[waiting[0], waiting], kind="stable")]
        fit_in_a_tile = int(sizes[nearest_first].cumsum().searchsorted(_TILE_WORDS + 1))
        groups = nearest_first[: max(fit_in_a_tile, 1)]
        is_waiting[groups] = False
        yield groups


def _empty_kernel(regularizer: float, group: Ints) -> NearFarKernel:
    """Allocate a kernel, whose rows `_fill` then writes."""
    num_words = len(group)
    neighbours = min(NEIGHBOURS, num_words)
    return NearFarKernel(
        regularizer=regularizer,
        group=group.astype(np.uint32),
        far=aligned(num_words, int(group.max()) + 1),
        near=np.empty((num_words, neighbours), np.uint32),
        excess=np.empty((num_words, neighbours), np.float32),
    )


def _fill(
    kernels: Sequence[NearFarKernel],
    embedding: Floats,
    cost_offset: float,
    searches: Iterable[_NearWordSearch],
    workers: Workers,
) -> None:
    """Write the kernels' rows for the words that the searches name."""

    def run(search: _NearWordSearch) -> None:
        vectors = embedding[search.candidates]
        groups = kernels[0].group[search.candidates]
        for tile in search.tiles:
            places = np.resize(tile, whole(len(tile)))  # some twice, which spares a padded copy
            costs = word_costs(vectors, cost_offset, places)
            _write_rows(kernels, search.candidates[places], search.candidates, groups, costs)

    workers.each(run, searches)


def _write_rows(
    kernels: Sequence[NearFarKernel], words: Ints, candidates: Ints, groups: Ints, costs: Floats
) -> None:
    """Write some words' rows, from their `costs`: candidates by words, which this overwrites.

    `groups` holds the candidates' groups.
    """
    each_word = np.arange(len(words))[:, None]
    nearest = smallest_in_columns(costs, kernels[0].near.shape[1])  # words by neighbours
    near_groups = groups[nearest]
    near_costs = costs[nearest, each_word]

    # A group's mean leaves the word's neighbours out.
    costs[nearest, each_word] = np.inf
    far_counts = np.tile(np.bincount(groups), (len(words), 1))
    np.subtract.at(far_counts, (each_word, near_groups), 1)

    for kernel in kernels:
        far_totals = group_totals(costs, groups, kernel.regularizer).T
        far = np.maximum(far_totals / np.maximum(far_counts, 1), _FLOOR)
        exact = np.exp(near_costs / np.float32(-kernel.regularizer))
        kernel.far[words] = far
        kernel.near[words] = candidates[nearest]
        kernel.excess[words] = np.maximum(exact - far[each_word, near_groups], 0)
