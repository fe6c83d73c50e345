"""A bounded summary of the training documents' embeddings, which places a new document."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, Mask, unit_rows
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.geometry import clustering
from gensim_ot.core.workers import Workers, tiles

PER_GROUP = 6
FEWEST_DOCUMENTS = 3  # distinct ones in any mean that is kept, so that it gives none away
SHARPNESS = 0.15  # dimensions are no independent evidence, so the posterior is tempered
SHRINKAGE = 0.2  # of the mean variance, added to each
_LLOYD_STEPS, _TILE_POINTS = 2, 4096


@dataclass(frozen=True, eq=False)
class Prototypes:
    """A mixture of Gaussians with one covariance, a few to each group: a topic, or a class.

    That is mixture discriminant analysis (Hastie and Tibshirani, 1996).
    """

    means: Floats
    sizes: Floats  # in documents
    groups: Ints  # ascending
    metric: Floats  # whitens the scatter within groups
    has_singles: bool = False  # those of format 2 may be one document's, until they are saved

    @classmethod
    def fit(cls, points: Floats, groups: Ints, rng: np.random.Generator) -> Prototypes:
        """Summarise points, of which a zero one stands for no embedding."""
        known = points.any(axis=1)
        points, groups = points[known], groups[known]
        means = np.empty((0, points.shape[1]), np.float32)
        empty = cls(means, np.empty(0), np.empty(0, np.int64), _metric(points, groups))
        return empty.including(points, groups, rng)

    def including(
        self, points: Floats, groups: Ints, rng: np.random.Generator, weight: float = 1.0
    ) -> Prototypes:
        """Summarise again, with more points that each stand for `weight` documents."""
        if not (known := distinct_points(points)).any():
            return self
        support = np.repeat([FEWEST_DOCUMENTS, 1], [len(self.means), int(known.sum())])
        joined = replace(
            self,
            means=np.vstack((self.means, points[known])),
            sizes=np.append(self.sizes, np.full(np.count_nonzero(known), weight)),
            groups=np.append(self.groups, groups[known]),
        )
        measured, cells = unit_rows(joined.means @ self.metric), np.empty_like(joined.groups)
        before = np.bincount(self.groups, minlength=joined.groups.max() + 1)  # a merge adds up
        for group, own in _members(joined.groups):
            count = max(PER_GROUP, int(before[group]))
            cells[own] = own[_cells(measured[own], joined.sizes[own], count, rng)]
        return joined._pooled(cells, support)

    def without_singles(self) -> Prototypes:
        """Drop those of a single document, or pool them where they are most of a group."""
        if not self.has_singles or not len(self.sizes):
            return self
        is_single = self.sizes < 1.5
        are_few = np.bincount(self.groups, np.where(is_single, -1, self.sizes)) > 0
        kept = self.regrouped(np.where(is_single & are_few[self.groups], -1, self.groups))
        support = np.where(kept.sizes < 1.5, 1, FEWEST_DOCUMENTS)
        return replace(kept._pooled(np.arange(len(support)), support), has_singles=False)

    def _pooled(self, cells: Ints, support: Ints) -> Prototypes:
        """Average those in each cell, given how many distinct documents each one stands for.

        A cell of too few joins the nearest of its group, or else borrows the nearest points.
        """
        measured, cells = unit_rows(self.means @ self.metric), cells.copy()
        for _, own in _members(self.groups):
            cells[own] = _without_small(measured[own], cells[own], support[own])
        _, firsts, cells = np.unique(cells, return_index=True, return_inverse=True)
        sizes = np.bincount(cells, self.sizes).astype(np.float64)
        weights = (self.sizes / sizes[cells]).astype(np.float32)
        means = clustering.sums(self.means * weights[:, None], cells)
        small = np.flatnonzero(np.bincount(cells, support) < FEWEST_DOCUMENTS)
        others = np.unique(self.means, axis=0) if len(small) else self.means
        if len(others) < FEWEST_DOCUMENTS and len(small):
            return self.regrouped(np.where(support < FEWEST_DOCUMENTS, -1, self.groups))
        for cell in small:
            means[cell] = others[np.argsort(others @ -means[cell])[:FEWEST_DOCUMENTS]].mean(axis=0)
        return replace(self, means=means, sizes=sizes).regrouped(self.groups[firsts])

    def regrouped(self, groups: Ints) -> Prototypes:
        """Give each prototype another group, where -1 drops it."""
        order = np.argsort(groups, kind="stable")[np.count_nonzero(groups < 0) :]
        return replace(self, means=self.means[order], sizes=self.sizes[order], groups=groups[order])

    def with_group(self, group: int, mean: Floats, size: float) -> Prototypes:
        """Start a group at a mean. It takes the prototypes that are nearer to it than to theirs."""
        joined = replace(
            self,
            means=np.vstack((self.means, mean)),
            sizes=np.append(self.sizes, size),
            groups=np.append(self.groups, group),
        )
        measured = unit_rows(joined.means @ self.metric)
        centres = unit_rows(joined.directions(joined.groups.max() + 1) @ self.metric)
        to_own = (measured * centres[joined.groups]).sum(axis=1)
        return joined.regrouped(np.where(measured @ centres[group] > to_own, group, joined.groups))

    def shared(self, chosen: Mask, groups: Ints, portions: Floats) -> Prototypes:
        """Give each of several groups a copy of some prototypes, at its portion of their size."""
        rows = np.append(np.flatnonzero(~chosen), np.tile(np.flatnonzero(chosen), len(groups)))
        sizes = np.append(self.sizes[~chosen], np.outer(portions, self.sizes[chosen]))
        parents = np.append(self.groups[~chosen], groups.repeat(np.count_nonzero(chosen)))
        return replace(self, means=self.means[rows], sizes=sizes).regrouped(parents)

    def directions(self, num_groups: int) -> Floats:
        """Return the direction of each group's documents, or zeros where it has none."""
        weights = np.equal.outer(np.arange(num_groups), self.groups) * self.sizes
        return unit_rows(weights @ self.means)

    def posterior(self, points: Floats, num_groups: int) -> np.ndarray:
        """Return each point's `posteriors.POSTERIORS`: the tempered posterior of its groups."""
        parts = (self._posterior(points[t], num_groups) for t in tiles(len(points), _TILE_POINTS))
        return np.concatenate([np.empty(0, posteriors.POSTERIORS), *parts])

    @cached_property
    def _discriminant(self) -> tuple[Floats, Floats]:
        """The weights and offsets that give each prototype's log-density, up to a constant."""
        white = self.means @ self.metric
        offsets = np.log(self.sizes) - np.square(white).sum(axis=1) / 2
        return self.metric @ white.T, offsets.astype(np.float32)

    @cached_property
    def _runs(self) -> tuple[Ints, Ints]:
        return np.unique(self.groups, return_index=True)

    def _posterior(self, points: Floats, num_groups: int) -> np.ndarray:
        shares, (present, starts) = np.zeros((len(points), num_groups), np.float32), self._runs
        if not len(present):
            return np.zeros(len(points), posteriors.POSTERIORS)
        weights, offsets = self._discriminant
        logs = np.logaddexp.reduceat(points @ weights + offsets, starts, axis=1)
        shares[:, present] = np.exp((logs - logs.max(axis=1, keepdims=True)) * SHARPNESS)
        shares *= points.any(axis=1, keepdims=True) / shares.sum(axis=1, keepdims=True)
        return posteriors.packed(shares)


def _members(groups: Ints) -> list[tuple[int, Ints]]:
    parts = np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])
    return [(group, own) for group, own in enumerate(parts) if len(own)]


def _without_small(points: Floats, cells: Ints, support: Ints) -> Ints:
    """Hand the points of the smallest cell to the nearest others, until none is too small."""
    names, cells = np.unique(cells, return_inverse=True)
    held, centres = np.bincount(cells, support), unit_rows(clustering.sums(points, cells))
    while np.count_nonzero(held) > 1 and held[held > 0].min() < FEWEST_DOCUMENTS:
        smallest = np.where(held > 0, held, np.inf).argmin()
        held[smallest], own = 0, cells == smallest
        cells[own] = np.where(held > 0, points[own] @ centres.T, -np.inf).argmax(axis=1)
        held = np.bincount(cells, support, len(held))
    return names[cells]


def _cells(points: Floats, sizes: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Take a few steps of weighted spherical k-means, from points drawn by their weight."""
    if len(points) <= count:
        return np.arange(len(points))
    centres = points[np.argsort(rng.exponential(size=len(points)) / sizes)[:count]]
    for _ in range(_LLOYD_STEPS):
        members = np.eye(count, dtype=np.float32)[clustering.nearest(points, centres, Workers())]
        centres = unit_rows((members.T * sizes.astype(np.float32)) @ points)
    return np.unique(clustering.nearest(points, centres, Workers()), return_inverse=True)[1]


def _metric(points: Floats, groups: Ints) -> Floats:
    """Whiten by the scatter within groups, shrunk towards a sphere."""
    if not len(points):
        return np.eye(points.shape[1], dtype=np.float32)
    means = clustering.sums(points, groups) / np.maximum(np.bincount(groups), 1)[:, None]
    offsets = points - means.astype(np.float32)[groups]
    variances, axes = np.linalg.eigh((offsets.T @ offsets).astype(np.float64) / len(points))
    least = SHRINKAGE * max(variances.mean(), 0.01 / len(variances))  # a group may be one point
    return (axes / np.sqrt(np.maximum(variances, 0) + least)).astype(np.float32)
