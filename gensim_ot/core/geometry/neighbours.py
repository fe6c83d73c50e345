"""The graph that links each point to its nearest, in time that is linear in the points."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, unit_rows
from gensim_ot.core.geometry import clustering
from gensim_ot.core.geometry.word_space import multiply
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.workers import Workers, tiles

CANDIDATES = 2000  # that a point is compared with; up to so many points, the search is exact
_CELL_POINTS, _TILE_POINTS, _PROBES = 150, 256, 256


def nearest_points(points: Floats, count: int, workers: Workers, rng: np.random.Generator) -> Ints:
    """Return each unit vector's `count` most similar ones, itself included, the nearest first."""
    found = np.empty((len(points), min(count, len(points))), np.int64)

    def search(task: tuple[Ints, Ints]) -> None:
        own, candidates = task
        opposite = -points[candidates]
        for tile in tiles(len(own), _TILE_POINTS):
            distances = opposite @ points[own[tile]].T
            found[own[tile]] = candidates[smallest_in_columns(distances, found.shape[1])]

    workers.each(search, _plan_searches(points, workers, rng))
    return found


def neighbour_graph(nearest: Ints) -> sparse.csr_matrix:
    """Link two points if either is among the other's nearest."""
    ones, starts = np.ones(nearest.size, np.float32), np.arange(len(nearest) + 1) * nearest.shape[1]
    links = sparse.csr_matrix((ones, nearest.ravel(), starts), (len(nearest),) * 2)
    return links.maximum(links.T).tocsr()


def smoothed(points: Floats, graph: sparse.csr_matrix, steps: int, workers: Workers) -> Floats:
    """Move each point to the mean direction of its neighbours, several times over."""
    for _ in range(steps):
        points = unit_rows(multiply(graph, points, workers))
    return points


def spread(points: Floats, count: int) -> float:
    """Return the mean cosine distance from a point to its `count` nearest, without zero points."""
    if len(known := points[points.any(axis=1)]) < 2:
        return 1.0
    distances = 1 - known @ known[:: len(known) // _PROBES + 1].T
    nearest = smallest_in_columns(distances, min(count + 1, len(known)))[:, 1:]
    return float(np.clip(np.take_along_axis(distances.T, nearest, axis=1).mean(), 0.01, 1))


def _plan_searches(
    points: Floats, workers: Workers, rng: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """Cut the points into cells, and pair each cell with the points of those nearest to it."""
    if len(points) <= CANDIDATES:
        everyone = np.arange(len(points))
        yield from ((everyone[tile], everyone) for tile in tiles(len(points), 2 * _TILE_POINTS))
        return
    cells = clustering.k_means(points, len(points) // _CELL_POINTS, workers, rng)
    sizes, centres = np.bincount(cells), unit_rows(clustering.sums(points, cells))
    members = np.split(np.argsort(cells, kind="stable"), sizes.cumsum()[:-1])
    for cell, similarity in enumerate(centres @ centres.T):
        closest = [other for other in np.argsort(-similarity).tolist() if other != cell]
        enough = int(sizes[closest].cumsum().searchsorted(CANDIDATES)) + 1
        around = [members[other] for other in closest[:enough]]
        for part in np.array_split(members[cell], sizes[cell] // CANDIDATES + 1):
            yield part, np.concatenate((part, *around))[: len(part) + CANDIDATES]
