"""A transport kernel that is exact between neighbours and averaged beyond them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gensim_ot.geometry import clustering
from gensim_ot.geometry.cost import word_costs
from gensim_ot.kernels.near_far import apply_near_far, smallest_in_rows, split_kernel
from gensim_ot.kernels.sinkhorn import NearFar, Topics
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.workers import Workers, tiles

GROUPS = 256
NEIGHBOURS = 8
_GROUPING_STEPS = 2
_TILE_WORDS = 128
# The kernel's floor, which keeps Sinkhorn's scalings inside float32.
SMALLEST_ENTRY = 1e-15


@dataclass(frozen=True, eq=False)
class NearFarKernel:
    """An approximation of ``exp(-C / γ)`` whose size is linear in the vocabulary.

    A document's word sees its nearest words exactly, and every other word through the mean of
    the kernel over that word's group.
    """

    regularizer: float
    group: Ints  # by word
    far: Floats  # words by groups
    near: Ints  # words by neighbours
    excess: Floats  # words by neighbours: the exact entry less the far one

    @property
    def arrays(self) -> NearFar:
        """The kernel as the compiled code takes it."""
        return self.group, self.far, self.near, self.excess

    def prepare(self, topics: Floats) -> Topics:
        """Return the topics with their mass by group, and with the kernel applied."""
        by_word = np.ascontiguousarray(topics.T)
        by_group = np.ascontiguousarray(clustering.sums(by_word, self.group).T)
        return topics, by_group, apply_near_far(self.arrays, by_word, by_group)


def build_kernels(
    embedding: Floats,
    regularizers: Sequence[float],
    workers: Workers,
    rng: np.random.Generator,
) -> list[NearFarKernel]:
    """Build one kernel per regulariser, from a few rows of the cost matrix at a time."""
    group = clustering.k_means(embedding, GROUPS, _GROUPING_STEPS, workers, rng)
    order = np.argsort(group, kind="stable")  # makes each group a run of columns
    sorted_words, sorted_group, sizes = embedding[order], group[order], np.bincount(group)
    starts = sizes.cumsum() - sizes
    neighbours = min(NEIGHBOURS, len(embedding))

    near = np.empty((len(embedding), neighbours), np.uint32)
    kernels = [
        NearFarKernel(
            regularizer,
            group.astype(np.uint32),
            np.empty((len(embedding), len(sizes)), np.float32),
            near,
            np.empty(near.shape, np.float32),
        )
        for regularizer in regularizers
    ]

    def fill(tile: slice) -> None:
        costs = word_costs(sorted_words, tile)
        rows = np.arange(len(costs))[:, None]
        nearest = smallest_in_rows(costs, neighbours)
        near[order[tile]] = order[nearest]
        far_words = np.tile(sizes, (len(costs), 1))
        np.subtract.at(far_words, (rows, sorted_group[nearest]), 1)
        for kernel in kernels:
            exact, totals = split_kernel(costs, nearest, starts, np.float32(kernel.regularizer))
            far = np.maximum(totals / np.maximum(far_words, 1), SMALLEST_ENTRY)
            kernel.far[order[tile]] = far
            kernel.excess[order[tile]] = np.maximum(exact - far[rows, sorted_group[nearest]], 0)

    for _ in workers.map(fill, tiles(len(embedding), _TILE_WORDS)):
        pass
    return kernels
