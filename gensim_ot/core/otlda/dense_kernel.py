"""Exact OTLDA's costs ``C`` between all words, and their kernel ``exp(-C / γ)`` in full."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.otlda.transport import word_costs
from gensim_ot.core.workers import tiles

# The largest cost, in units of γ, at which Sinkhorn's scalings stay well inside a precision.
LARGEST_EXPONENT = 250  # for float64
_LARGEST_SINGLE_EXPONENT = 30  # for float32

SLAB_WIDTH = 64  # in words of the topics: so few that a slab stays in the cache
_ALL_WORDS = slice(None)


@dataclass(frozen=True, eq=False)
class DenseKernel:
    """The kernel ``K = exp(-C / γ)`` between all words, cut into *slabs*.

    A slab has a row for each word of a document, and a column for each of a few words of a topic.
    The last one is padded with ones.
    """

    slabs: Floats
    regularizer: float  # γ

    def in_slabs(self, rows: Floats) -> Floats:
        """Cut rows over the topics' words as the kernel is cut, and pad them with zeros."""
        padding = len(self.slabs) * SLAB_WIDTH - rows.shape[1]
        padded = np.pad(rows, ((0, 0), (0, padding)))
        by_slab = padded.reshape(len(rows), -1, SLAB_WIDTH).swapaxes(0, 1)
        return np.ascontiguousarray(by_slab, self.slabs.dtype)

    def smoothed(self, topics: Floats) -> Floats:
        """Return ``Kᵀβ``, words by topics."""
        sums = np.zeros((self.slabs.shape[1], len(topics)))
        for slab, topic_slab in zip(self.slabs, self.in_slabs(topics), strict=True):
            sums += slab @ topic_slab.T
        return sums


@dataclass(frozen=True, eq=False)
class DenseGeometry:
    """The costs between words, and their dense kernels for OTLDA's steps 1 and 3.

    The kernels are built when they are first needed, and are never saved.
    """

    cost_matrix: Floats | None  # the user's own: from a topic's word (row) to a document's
    embedding: Floats | None  # or else the words' directions, from which the costs follow
    cost_offset: float
    cost_regularizer: float
    topic_regularizer: float
    is_double: bool  # whether the user has asked for double precision

    def word_costs(self, topic_words: Ints | slice, document_words: Ints | slice) -> Floats:
        """Return a part of the cost matrix, with a row for each of the topics' words."""
        if self.cost_matrix is not None:
            return self.cost_matrix[topic_words][:, document_words]
        return word_costs(self._directions, self.cost_offset, topic_words)[document_words].T

    @cached_property
    def largest_cost(self) -> float:
        """The cost matrix's largest entry."""
        return max(float(self.word_costs(words, _ALL_WORDS).max()) for words in self._slab_words)

    @cached_property
    def cost_kernel(self) -> DenseKernel:
        """The kernel of step 1, which finds the costs."""
        return self._kernel(self.cost_regularizer)

    @cached_property
    def topic_kernel(self) -> DenseKernel:
        """The kernel of step 3, which finds the barycenters."""
        if self.topic_regularizer == self.cost_regularizer:
            return self.cost_kernel
        return self._kernel(self.topic_regularizer)

    def checked(self) -> DenseGeometry:
        """Return this geometry, unless its regularisers would make a kernel underflow."""
        smallest = self.largest_cost / LARGEST_EXPONENT
        if min(self.cost_regularizer, self.topic_regularizer) < smallest:
            raise ValueError(
                f"With costs up to {self.largest_cost:g}, cost_regularizer and "
                f"topic_regularizer must be at least {smallest:.3g}, or exp(-cost / regularizer) "
                "underflows. Raise them, or clip the costs."
            )
        return self

    def extended(self, embedding: Floats) -> DenseGeometry:
        """Return the geometry of an embedding that has more words."""
        return replace(self, embedding=embedding, cost_matrix=None).checked()

    @cached_property
    def _directions(self) -> Floats:
        """The embedding in double precision."""
        assert self.embedding is not None
        return self.embedding.astype(np.float64)

    @property
    def _num_words(self) -> int:
        return len(self._directions if self.cost_matrix is None else self.cost_matrix)

    @property
    def _slab_words(self) -> list[slice]:
        """The topics' words that each slab holds."""
        return tiles(self._num_words, SLAB_WIDTH)

    def _kernel(self, regularizer: float) -> DenseKernel:
        """Build a kernel, in single precision if that is enough, without holding all costs."""
        needs_double = self.is_double or self.largest_cost > _LARGEST_SINGLE_EXPONENT * regularizer
        shape = len(self._slab_words), self._num_words, SLAB_WIDTH
        slabs = np.ones(shape, np.float64 if needs_double else np.float32)
        for slab, words in zip(slabs, self._slab_words, strict=True):
            costs = self.word_costs(words, _ALL_WORDS).T
            slab[:, : costs.shape[1]] = np.exp(costs / -regularizer)
        return DenseKernel(slabs, regularizer)
