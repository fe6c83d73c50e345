"""A transport kernel that is exact between neighbours and averaged beyond them."""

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
from gensim_ot.core.kernels.sinkhorn import NearFar, Topics, group_totals
from gensim_ot.core.otlda.transport import word_costs
from gensim_ot.core.workers import Workers, tiles

_LEVELS, _TILE_ROWS = 256, 4096
GROUPS = 256
_FEWER_GROUPS = 5_000, 2**15  # half as many past each number of words, to stay in the cache
LARGE_VOCABULARY = 2**14  # beyond it, a finished model's tables are quantised
NEIGHBOURS = 8
LARGEST_FULL_SEARCH = 5_000
_SAMPLED_WORDS = 2048
_TILE_WORDS, _TILES_PER_TASK = 128, 4
# The kernel's floor, which keeps Sinkhorn's scalings inside float32.
_FLOOR = 1e-15


@dataclass(frozen=True, eq=False)
class Quantised:
    """A table whose entries are rounded to 256 levels. It gives its rows as an array does."""

    codes: Ints
    levels: Floats

    @classmethod
    def of(cls, table: Floats | Quantised, logarithmic: bool = False) -> Quantised:
        """Space the levels evenly between the extremes, or their logarithms."""
        if isinstance(table, Quantised):
            return table
        there, back = (np.log, np.exp) if logarithmic else (np.positive, np.positive)
        low, high = there(table.min()), there(table.max())
        codes, step = np.empty(table.shape, np.uint8), (high - low) / (_LEVELS - 1) or 1
        for tile in tiles(len(table), _TILE_ROWS):
            codes[tile] = np.rint((there(table[tile]) - low) / step)
        return cls(codes, back(np.linspace(low, high, _LEVELS)).astype(np.float32))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Floats:
        return self.levels[self.codes[rows]]


@dataclass(frozen=True, eq=False)
class NearFarKernel:
    """An approximation of ``exp(-C / γ)`` whose size is linear in the vocabulary.

    A document's word sees its nearest words exactly, and every other word through the mean of
    the kernel over that word's group.
    """

    regularizer: float
    group: Ints  # by word
    far: Any  # words by groups: an array, or `Quantised`
    near: Ints  # words by neighbours
    excess: Floats  # words by neighbours: the exact entry less the far one

    @cached_property
    def arrays(self) -> NearFar:
        """The kernel as the compiled code takes it."""
        return self.group, Padded.of(self.far[:], _FLOOR).storage, self.near, self.excess

    def without(self, words: Mask) -> NearFarKernel:
        """Make some words alike, and no neighbours of any other."""
        far = np.array(self.far[:])
        far[words] = far[~words].mean(axis=0)
        is_cut, own = words[self.near] | words[:, None], np.arange(len(words), dtype=np.uint32)
        return replace(
            self,
            far=Quantised.of(far, logarithmic=True) if isinstance(self.far, Quantised) else far,
            group=np.where(words, np.uint32(0), self.group),
            near=np.where(is_cut, own[:, None], self.near),
            excess=np.where(is_cut, np.float32(0), self.excess),
        )

    def prepare(self, topics: Floats) -> Topics:
        """Return the topics with their mass by group, and with the kernel applied."""
        by_word, (words, neighbours) = Padded.of(topics.T), self.near.shape
        by_group = clustering.sums(by_word.storage, self.group)[:, : by_word.width]
        starts = np.arange(words + 1) * neighbours
        smoothed = product((starts, self.near.view(np.int32).ravel(), self.excess.ravel()), by_word)
        smoothed += self.arrays[1][:, : len(by_group)] @ by_group
        return topics, Padded.of(by_group.T).storage, smoothed


@dataclass(frozen=True, eq=False)
class NearFarGeometry:
    """The words' places, and their kernels for OTLDA's steps 1 and 3."""

    embedding: Floats | Quantised
    cost_offset: float
    cost_kernel: NearFarKernel
    topic_kernel: NearFarKernel

    def extended(
        self, embedding: Floats, workers: Workers, rng: np.random.Generator
    ) -> NearFarGeometry:
        """Take in an embedding that has more words."""
        kernels = {kernel.regularizer: kernel for kernel in (self.cost_kernel, self.topic_kernel)}
        grown = extend_kernels(list(kernels.values()), embedding, self.cost_offset, workers, rng)
        return NearFarGeometry(embedding, self.cost_offset, grown[0], grown[-1])

    def without(self, words: Mask) -> NearFarGeometry:
        """Forget where some words lie, by which they could be looked up in pretrained vectors."""
        cost_kernel = topic_kernel = self.cost_kernel.without(words)
        if self.topic_kernel.regularizer != cost_kernel.regularizer:
            topic_kernel = self.topic_kernel.without(words)
        return replace(self, cost_kernel=cost_kernel, topic_kernel=topic_kernel)

    def compact(self) -> NearFarGeometry:
        """Quantise the tables of a large vocabulary, which only costs and updates still need."""
        if len(self.embedding) <= LARGE_VOCABULARY:
            return self
        kernels = {id(kernel): kernel for kernel in (self.cost_kernel, self.topic_kernel)}
        small = [replace(k, far=Quantised.of(k.far, logarithmic=True)) for k in kernels.values()]
        return NearFarGeometry(Quantised.of(self.embedding), self.cost_offset, small[0], small[-1])

    def word_costs(self, rows: Ints, columns: Ints) -> Floats:
        """Work a part of the cost matrix out, without any approximation."""
        words, places = np.unique(np.append(rows, columns), return_inverse=True)
        costs = word_costs(unit_rows(self.embedding[words]), self.cost_offset)
        return costs[np.ix_(*np.split(places, [len(rows)]))]


def count_groups(words: int, least: int) -> int:
    """Take fewer for many words, but one for each topic: topics that share a group blur."""
    by_words = GROUPS >> sum(words > limit for limit in _FEWER_GROUPS)
    return min(max(by_words, 1 << (least - 1).bit_length()), GROUPS)


def build_kernels(
    embedding: Floats,
    cost_offset: float,
    regularizers: Sequence[float],
    workers: Workers,
    rng: np.random.Generator,
    least_groups: int = 1,
) -> list[NearFarKernel]:
    """Build one kernel per regulariser, from a few rows of the cost matrix at a time."""
    count = count_groups(len(embedding), least_groups)
    group = clustering.k_means(embedding, count, workers, rng)
    kernels = {gamma: _allocate(gamma, group) for gamma in regularizers}
    _fill(
        list(kernels.values()),
        embedding,
        cost_offset,
        _plan_searches(embedding, group, rng),
        workers,
    )
    return [kernels[gamma] for gamma in regularizers]


def extend_kernels(
    kernels: Sequence[NearFarKernel],
    embedding: Floats,
    cost_offset: float,
    workers: Workers,
    rng: np.random.Generator,
) -> list[NearFarKernel]:
    """Take in the embedding's new words, at a cost in proportion to their number.

    They join the groups that there are. Only they and their neighbours get new rows.
    """
    known, old_group = len(kernels[0].group), kernels[0].group
    if (len(embedding) - known) * NEIGHBOURS > known:
        gammas, groups = [kernel.regularizer for kernel in kernels], int(old_group.max()) + 1
        return build_kernels(embedding, cost_offset, gammas, workers, rng, groups)
    centres = unit_rows(clustering.sums(embedding[:known], old_group))
    group = np.append(old_group, clustering.nearest(embedding[known:], centres, workers))
    grown = [_allocate(kernel.regularizer, group) for kernel in kernels]
    for old, new in zip(kernels, grown, strict=True):
        new.far[:known], new.near[:known], new.excess[:known] = old.far[:], old.near, old.excess
    words = np.argsort(group, kind="stable")

    def refresh(wanted: Ints) -> None:
        rows = np.flatnonzero(np.isin(words, wanted))
        parts = (rows[tile] for tile in tiles(len(rows), _TILE_WORDS))
        _fill(grown, embedding, cost_offset, (_Search(words, [part]) for part in parts), workers)

    refresh(np.arange(known, len(embedding)))
    refresh(grown[0].near[known:][grown[0].near[known:] < known])
    return grown


class _Search(NamedTuple):
    """Words sorted by group, and the tiles of them that are compared with them all."""

    words: Ints
    tiles: Sequence[Ints]


def _allocate(regularizer: float, group: Ints) -> NearFarKernel:
    shape = len(group), min(NEIGHBOURS, len(group))
    far = aligned(len(group), int(group.max()) + 1)
    near, excess = np.empty(shape, np.uint32), np.empty(shape, np.float32)
    return NearFarKernel(regularizer, group.astype(np.uint32), far, near, excess)


def _fill(
    kernels: Sequence[NearFarKernel],
    embedding: Floats,
    cost_offset: float,
    searches: Iterable[_Search],
    workers: Workers,
) -> None:
    """Write the kernels' rows for the words that the searches name."""

    def fill(search: _Search) -> None:
        vectors, groups = embedding[search.words], kernels[0].group[search.words]
        sizes = np.bincount(groups)
        for tile in search.tiles:
            rows = np.resize(tile, whole(len(tile)))  # some twice, which spares a padded copy
            costs, words = word_costs(vectors, cost_offset, rows), search.words[rows]
            nearest = smallest_in_columns(costs, kernels[0].near.shape[1])
            own, far_words = np.arange(len(words))[:, None], np.tile(sizes, (len(words), 1))
            np.subtract.at(far_words, (own, groups[nearest]), 1)
            near_costs, costs[nearest, own] = costs[nearest, own], np.inf
            for kernel in kernels:
                totals = group_totals(costs, groups, kernel.regularizer).T
                kernel.near[words] = search.words[nearest]
                kernel.far[words] = far = np.maximum(totals / np.maximum(far_words, 1), _FLOOR)
                exact = np.exp(near_costs / np.float32(-kernel.regularizer))
                kernel.excess[words] = np.maximum(exact - far[own, groups[nearest]], 0)

    workers.each(fill, searches)


def _plan_searches(embedding: Floats, group: Ints, rng: np.random.Generator) -> Iterator[_Search]:
    """Compare each word with every other, or with a bounded number if there are many.

    There a word meets the whole of the groups nearest its own, and a sample of each other group.
    """
    if len(embedding) <= LARGEST_FULL_SEARCH:
        words = np.argsort(group, kind="stable")
        for tile in tiles(len(words), _TILE_WORDS * _TILES_PER_TASK):
            rows = np.arange(tile.start, tile.stop)
            yield _Search(words, [rows[t] for t in tiles(len(rows), _TILE_WORDS)])
        return
    words, sizes = np.lexsort((rng.random(len(group)), group)), np.bincount(group)
    ranks = np.arange(len(words)) - (sizes.cumsum() - sizes).repeat(sizes)
    centres = unit_rows(clustering.sums(embedding, group))
    similarity, waiting = centres @ centres.T, np.ones(len(sizes), bool)
    while waiting.any():
        # Small groups that lie close share a search, since a thin product is slow.
        others = np.flatnonzero(waiting)
        others = others[np.argsort(-similarity[others[0], others], kind="stable")]
        own = others[: max(int(sizes[others].cumsum().searchsorted(_TILE_WORDS + 1)), 1)]
        waiting[own] = False
        closest = np.argsort(-similarity[own].max(axis=0))
        taken = np.minimum(sizes, _SAMPLED_WORDS // len(sizes))
        in_full = np.append(closest[sizes[closest].cumsum() <= LARGEST_FULL_SEARCH // 2], own)
        taken[in_full] = sizes[in_full]
        chosen = words[ranks < taken.repeat(sizes)]
        is_own = np.isin(np.arange(len(sizes)), own).repeat(taken)
        rows = np.flatnonzero(is_own)
        for part in np.array_split(rows, len(rows) // LARGEST_FULL_SEARCH + 1):
            kept = ~is_own
            kept[part] = True
            places = kept.cumsum()[part] - 1
            yield _Search(chosen[kept], [places[t] for t in tiles(len(places), _TILE_WORDS)])
