"""The mean embedding of each topic, and the posterior over topics that it gives a new document.

Every embedding in this file is a projected one, and a row of zeros stands for no embedding.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, Mask, membership, unit_rows
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.workers import tiles

SHARPNESS = 0.15  # the posterior's exponent: dimensions are not independent evidence
_SHRINKAGE = 0.2  # the share of the mean variance that is added along every axis
_LEAST_TOTAL_VARIANCE = 0.01  # that shrinkage assumes, since each group may be a single embedding
_TILE_DOCUMENTS = 4096  # whose posteriors are computed at once


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Gaussians with one shared covariance, each of which belongs to a group: a topic, or a class.

    Training gives a group one prototype, its mean, so this is linear discriminant analysis. A
    group can still have several: a merged topic keeps those of its parts, and a saved file may
    hold several. The group's density is then their mixture.

    No mean is of fewer than `FEWEST_DOCUMENTS` distinct documents, so that it gives none away.
    """

    means: Floats  # prototypes by dimensions
    sizes: Floats  # by prototype, in documents
    groups: Ints  # by prototype, ascending
    metric: Floats  # whitens the scatter within groups
    has_small: bool = False  # those of format 2 may be of one or two documents

    @classmethod
    def fit(cls, embeddings: Floats, groups: Ints) -> Prototypes:
        """Find each group's mean, and the covariance that the groups share."""
        has_embedding = embeddings.any(axis=1)
        embeddings = embeddings[has_embedding]
        groups = groups[has_embedding]
        empty = cls(
            means=np.empty((0, embeddings.shape[1]), np.float32),
            sizes=np.empty(0),
            groups=np.empty(0, np.int64),
            metric=_whitening(embeddings, groups),
        )
        return empty.including(embeddings, groups)

    def including(self, embeddings: Floats, groups: Ints, weight: float = 1.0) -> Prototypes:
        """Add embeddings to their groups' means. Each counts once, as `weight` documents."""
        is_distinct = distinct_points(embeddings)
        if not is_distinct.any():
            return self
        sizes = np.full(np.count_nonzero(is_distinct), weight)
        return self.without_small()._pooled(embeddings[is_distinct], groups[is_distinct], sizes)

    def without_small(self) -> Prototypes:
        """Pool any prototypes of too few documents into others, so that all may be saved."""
        if not self.has_small:
            return self
        is_small = np.rint(self.sizes) < FEWEST_DOCUMENTS
        large = replace(self, has_small=False).regrouped(np.where(is_small, -1, self.groups))
        if not is_small.any():
            return large
        return large._pooled(self.means[is_small], self.groups[is_small], self.sizes[is_small])

    def regrouped(self, groups: Ints) -> Prototypes:
        """Move each prototype to another group. The group -1 drops it."""
        num_dropped = np.count_nonzero(groups < 0)
        order = np.argsort(groups, kind="stable")[num_dropped:]
        return replace(self, means=self.means[order], sizes=self.sizes[order], groups=groups[order])

    def with_group(self, group: int, mean: Floats, size: float) -> Prototypes:
        """Give a new group its prototype: the `mean` of `size` documents."""
        return self._with_rows(mean[None], np.array([size]), np.array([group]))

    def shared(self, chosen: Mask, groups: Ints, portions: Floats) -> Prototypes:
        """Replace the `chosen` prototypes by a copy for each of `groups`, at its portion's size."""
        others = self.regrouped(np.where(chosen, -1, self.groups))
        return others._with_rows(
            means=np.tile(self.means[chosen], (len(groups), 1)),
            sizes=np.outer(portions, self.sizes[chosen]).ravel(),
            groups=groups.repeat(np.count_nonzero(chosen)),
        )

    def directions(self, num_groups: int) -> Floats:
        """Return the direction of each group's documents, or zeros where it has none."""
        totals = self.means * self.sizes[:, None]
        return unit_rows(membership(self.groups, num_groups) @ totals)

    def posterior(self, embeddings: Floats, num_groups: int) -> np.ndarray:
        """Return each embedding's tempered posterior over the groups, as `posteriors.POSTERIORS`.

        It is all zero for a document without an embedding.
        """
        packed = np.zeros(len(embeddings), posteriors.POSTERIORS)
        if not len(self.groups):
            return packed
        for tile in tiles(len(embeddings), _TILE_DOCUMENTS):
            packed[tile] = posteriors.packed(self._full_posterior(embeddings[tile], num_groups))
        return packed

    def _full_posterior(self, embeddings: Floats, num_groups: int) -> Floats:
        """Return the posterior as documents by groups."""
        weights, offsets = self._discriminant
        present, first_rows = self._present_groups
        log_densities = np.logaddexp.reduceat(embeddings @ weights + offsets, first_rows, axis=1)
        log_densities -= log_densities.max(axis=1, keepdims=True)

        posterior = np.zeros((len(embeddings), num_groups), np.float32)
        posterior[:, present] = np.exp(SHARPNESS * log_densities)
        has_embedding = embeddings.any(axis=1, keepdims=True)
        posterior *= has_embedding / posterior.sum(axis=1, keepdims=True)
        return posterior

    @cached_property
    def _discriminant(self) -> tuple[Floats, Floats]:
        """The weights and offsets that give each prototype's log-density, up to a constant."""
        whitened = self.means @ self.metric
        offsets = np.log(self.sizes) - np.square(whitened).sum(axis=1) / 2
        return self.metric @ whitened.T, offsets.astype(np.float32)

    @cached_property
    def _present_groups(self) -> tuple[Ints, Ints]:
        """The groups that have prototypes, and the row of each one's first."""
        return np.unique(self.groups, return_index=True)

    def _with_rows(self, means: Floats, sizes: Floats, groups: Ints) -> Prototypes:
        """Add prototypes, and keep the rows in the order of their groups."""
        joined = replace(
            self, means=np.vstack((self.means, means)), sizes=np.append(self.sizes, sizes)
        )
        return joined.regrouped(np.append(self.groups, groups))

    def _pooled(self, vectors: Floats, groups: Ints, sizes: Floats) -> Prototypes:
        """Average each vector, as so many documents, into a prototype of its group."""
        new_groups = np.setdiff1d(groups, self.groups)
        extended = self._with_rows(
            means=np.zeros((len(new_groups), vectors.shape[1]), np.float32),
            sizes=np.zeros(len(new_groups)),
            groups=new_groups,
        )
        count = len(extended.groups)
        rows = extended._nearest_in_group(vectors, groups)

        pooled_sizes = extended.sizes + np.bincount(rows, sizes, count)
        vector_weights = (sizes / pooled_sizes[rows]).astype(np.float32)
        means = membership(rows, count) @ (vectors * vector_weights[:, None])
        means += extended.means * (extended.sizes / pooled_sizes)[:, None]
        pooled = replace(extended, means=means, sizes=pooled_sizes)

        is_new = np.isin(pooled.groups, new_groups)
        is_small = is_new & (np.bincount(rows, minlength=count) < FEWEST_DOCUMENTS)
        if not is_small.any():
            return pooled
        return pooled._blurred(is_small, np.vstack((self.means, vectors)))

    def _nearest_in_group(self, vectors: Floats, groups: Ints) -> Ints:
        """Return the row of the prototype that is nearest to each vector, within its group."""
        rows = self.groups.searchsorted(groups)
        for group in np.flatnonzero(np.bincount(self.groups) > 1):
            is_member = groups == group
            directions = unit_rows(self.means[self.groups == group] @ self.metric)
            rows[is_member] += (vectors[is_member] @ self.metric @ directions.T).argmax(axis=1)
        return rows

    def _blurred(self, is_small: Mask, vectors: Floats) -> Prototypes:
        """Replace each mean of too few documents by the mean of the `vectors` nearest to it.

        If there are too few vectors even for that, those prototypes are dropped.
        """
        vectors = np.unique(vectors, axis=0)
        if len(vectors) < FEWEST_DOCUMENTS:
            return self.regrouped(np.where(is_small, -1, self.groups))
        means = self.means.copy()
        for row in np.flatnonzero(is_small):
            nearest = np.argsort(vectors @ -means[row])[:FEWEST_DOCUMENTS]
            means[row] = vectors[nearest].mean(axis=0)
        return replace(self, means=means)


def _whitening(embeddings: Floats, groups: Ints) -> Floats:
    """Return the matrix that whitens the scatter within groups, once shrunk towards a sphere."""
    width = embeddings.shape[1]
    if not len(embeddings):
        return np.eye(width, dtype=np.float32)
    sizes = np.bincount(groups)
    means = membership(groups, len(sizes)) @ embeddings / np.maximum(sizes, 1)[:, None]
    deviations = embeddings - means.astype(np.float32)[groups]
    covariance = (deviations.T @ deviations).astype(np.float64) / len(embeddings)

    variances, axes = np.linalg.eigh(covariance)
    added = _SHRINKAGE * max(variances.mean(), _LEAST_TOTAL_VARIANCE / width)
    return (axes / np.sqrt(np.maximum(variances, 0) + added)).astype(np.float32)
