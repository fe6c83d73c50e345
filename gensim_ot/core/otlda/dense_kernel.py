"""The paper's costs between all words, and their transport kernel in full."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.otlda.transport import word_costs
from gensim_ot.core.workers import tiles

# The largest cost, in units of γ, at which Sinkhorn's scalings stay well inside each precision.
LARGEST_EXPONENT, _LARGEST_SINGLE_EXPONENT = 250, 30
SLAB_WIDTH = 64


@dataclass(frozen=True, eq=False)
class DenseKernel:
    """``exp(-C / γ)``, cut into slabs. The last is filled up with ones."""

    slabs: Floats  # slabs by documents' words by a few of the topics' words
    regularizer: float

    def in_slabs(self, rows: Floats) -> Floats:
        """Cut rows over the topics' words as the kernel is cut, and fill up with zeros."""
        padded = np.pad(rows, ((0, 0), (0, len(self.slabs) * SLAB_WIDTH - rows.shape[1])))
        by_slab = padded.reshape(len(rows), -1, SLAB_WIDTH).swapaxes(0, 1)
        return np.ascontiguousarray(by_slab, self.slabs.dtype)

    def smoothed(self, topics: Floats) -> Floats:
        """Return ``Kᵀβ``: words by topics."""
        sums = np.zeros((self.slabs.shape[1], len(topics)))
        for slab, own in zip(self.slabs, self.in_slabs(topics), strict=True):
            sums += slab @ own.T
        return sums


@dataclass(frozen=True, eq=False)
class DenseGeometry:
    """The costs between words, and their kernels for OTLDA's steps 1 and 3."""

    cost_matrix: Floats | None  # the user's own: from a topic's word (row) to a document's
    embedding: Floats | None  # or else the words' directions, from which the costs follow
    cost_offset: float
    cost_regularizer: float
    topic_regularizer: float
    is_double: bool  # whether the user has asked for double precision

    def word_costs(self, topic_words: Ints | slice, document_words: Ints | slice) -> Floats:
        """Return a part of the cost matrix."""
        if self.cost_matrix is not None:
            return self.cost_matrix[topic_words][:, document_words]
        return word_costs(self._directions, self.cost_offset, topic_words)[document_words].T

    @cached_property
    def largest_cost(self) -> float:
        """The cost matrix's largest entry."""
        return max(float(self.word_costs(own, slice(None)).max()) for own in self._slab_words)

    @cached_property
    def cost_kernel(self) -> DenseKernel:
        """Step 1's."""
        return self._kernel(self.cost_regularizer)

    @cached_property
    def topic_kernel(self) -> DenseKernel:
        """Step 3's."""
        if self.topic_regularizer == self.cost_regularizer:
            return self.cost_kernel
        return self._kernel(self.topic_regularizer)

    def checked(self) -> DenseGeometry:
        """Refuse regularisers at which the kernel would underflow."""
        smallest = self.largest_cost / LARGEST_EXPONENT
        if min(self.cost_regularizer, self.topic_regularizer) < smallest:
            raise ValueError(
                f"With costs up to {self.largest_cost:g}, cost_regularizer and "
                f"topic_regularizer must be at least {smallest:.3g}, or exp(-cost / regularizer) "
                "underflows. Raise them, or clip the costs."
            )
        return self

    def extended(self, embedding: Floats) -> DenseGeometry:
        """Take in an embedding that has more words."""
        return replace(self, embedding=embedding, cost_matrix=None).checked()

    @cached_property
    def _directions(self) -> Floats:
        assert self.embedding is not None
        return self.embedding.astype(np.float64)

    @property
    def _slab_words(self) -> list[slice]:
        size = len(self._directions if self.cost_matrix is None else self.cost_matrix)
        return tiles(size, SLAB_WIDTH)

    def _kernel(self, regularizer: float) -> DenseKernel:
        is_double = self.is_double or self.largest_cost > _LARGEST_SINGLE_EXPONENT * regularizer
        parts = self._slab_words
        slabs = np.ones((len(parts), parts[-1].stop, SLAB_WIDTH), "f8" if is_double else "f4")
        for slab, own in zip(slabs, parts, strict=True):
            costs = self.word_costs(own, slice(None)).T
            slab[:, : costs.shape[1]] = np.exp(costs / -regularizer)
        return DenseKernel(slabs, regularizer)
