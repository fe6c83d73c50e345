"""The nearest neighbours of unit vectors, in time that is linear in their number.

A large set is first cut into cells by k-means. Each point is then compared only with the points of
the cells around its own, so a few true neighbours are missed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, unit_rows
from gensim_ot.core.geometry import clustering
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.workers import Workers, tiles

CANDIDATES = 2000  # that a point is compared with; up to so many points, the search is exact
_CELL_POINTS = 150  # in a cell, on average
_TILE_POINTS = 256  # whose distances to their candidates are held at once
_PROBES = 256  # the most points whose neighbours `spread` looks for
_LEAST_SPREAD = 0.01  # a cosine distance; copies of one point would otherwise give zero


class NeighbourSearch(NamedTuple):
    """One worker's task: some points, and those among which their neighbours are sought."""

    queries: Ints
    candidates: Ints


def nearest_points(points: Floats, count: int, workers: Workers, rng: np.random.Generator) -> Ints:
    """Return each unit vector's `count` most similar ones, itself included, the nearest first."""
    count = min(count, len(points))
    nearest = np.empty((len(points), count), np.int64)

    def run(search: NeighbourSearch) -> None:
        negated = -points[search.candidates]  # so that the most similar is the smallest
        for tile in tiles(len(search.queries), _TILE_POINTS):
            queries = search.queries[tile]
            distances = negated @ points[queries].T
            nearest[queries] = search.candidates[smallest_in_columns(distances, count)]

    workers.each(run, plan_searches(points, workers, rng))
    return nearest


def plan_searches(
    points: Floats, workers: Workers, rng: np.random.Generator
) -> Iterator[NeighbourSearch]:
    """Yield searches of a bounded size, in which every point is a query once."""
    if len(points) <= CANDIDATES:
        everyone = np.arange(len(points))
        for tile in tiles(len(points), 2 * _TILE_POINTS):
            yield NeighbourSearch(queries=everyone[tile], candidates=everyone)
        return

    cells = clustering.k_means(points, len(points) // _CELL_POINTS, workers, rng)
    sizes = np.bincount(cells)
    centres = unit_rows(clustering.sums(points, cells))
    members = np.split(np.argsort(cells, kind="stable"), sizes.cumsum()[:-1])
    for cell, similarities in enumerate(centres @ centres.T):
        others = np.argsort(-similarities)
        others = others[others != cell]
        num_needed = sizes[others].cumsum().searchsorted(CANDIDATES) + 1
        around = [members[other] for other in others[:num_needed]]
        # Copies of one point make a cell of any size, so a large cell is searched in parts.
        for queries in np.array_split(members[cell], sizes[cell] // CANDIDATES + 1):
            candidates = np.concatenate([queries, *around])[: len(queries) + CANDIDATES]
            yield NeighbourSearch(queries=queries, candidates=candidates)


def cosines_to(points: Floats, nearest: Ints) -> Floats:
    """Return each unit vector's cosine with each of its `nearest`."""
    return np.transpose([np.einsum("pd,pd->p", points, points[column]) for column in nearest.T])


def neighbour_graph(nearest: Ints, weights: Floats | None = None) -> sparse.csr_matrix:
    """Return the graph that links two points if either is among the other's `nearest`.

    Any `weights` have the same shape, and none is negative.
    """
    num_points, count = nearest.shape
    entries = np.ones(nearest.size, np.float32) if weights is None else weights.ravel()
    indptr = np.arange(num_points + 1) * count
    links = sparse.csr_matrix((entries, nearest.ravel(), indptr), shape=(num_points, num_points))
    return links.maximum(links.T).tocsr()


def smoothed(points: Floats, graph: sparse.csr_matrix, steps: int, workers: Workers) -> Floats:
    """Move each point to the mean direction of its neighbours, several times over."""
    for _ in range(steps):
        points = unit_rows(multiply(graph, points, workers))
    return points


def spread(points: Floats, count: int) -> float:
    """Estimate the mean cosine distance from a point to its `count` nearest, without zero rows."""
    points = points[points.any(axis=1)]
    if len(points) < 2:
        return 1.0
    probes = points[:: len(points) // _PROBES + 1]
    distances = 1 - points @ probes.T
    with_itself = smallest_in_columns(distances, min(count + 1, len(points)))
    to_nearest = np.take_along_axis(distances.T, with_itself[:, 1:], axis=1)
    return float(np.clip(to_nearest.mean(), _LEAST_SPREAD, 1))
