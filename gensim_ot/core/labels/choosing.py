"""Chooses the documents to label: those that stand for the most others, or the most doubt."""

import heapq

import numpy as np

from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.workers import tiles

_WITNESSES, _CANDIDATES = 2500, 5000  # at least; a float is held for each pair


def choose(
    points: Floats, is_labelled: Mask, doubts: Floats, count: int, rng: np.random.Generator
) -> list[int]:
    """Add, one by one, the document that brings the others nearest to a labelled one.

    This is greedy facility location, in which a document counts as much as its code is in doubt.
    """
    candidates = rng.permutation(np.flatnonzero(~is_labelled))[: max(_CANDIDATES, 2 * count)]
    witnesses, weights = points[candidates[:_WITNESSES]], doubts[candidates[:_WITNESSES]]
    nearness, labelled = np.zeros(len(witnesses), np.float32), points[is_labelled]
    for tile in tiles(len(labelled), _WITNESSES):
        nearness = np.maximum(nearness, (labelled[tile] @ witnesses.T).max(axis=0))
    similarities = points[candidates] @ witnesses.T

    def loss(place: int) -> tuple[float, int]:
        return -float(np.maximum(similarities[place] - nearness, 0) @ weights), place

    # A gain only ever shrinks, so one that leads the others' old gains leads their new ones.
    heapq.heapify(waiting := list(map(loss, range(len(candidates)))))
    chosen: list[int] = []
    while waiting and len(chosen) < count:
        latest = loss(heapq.heappop(waiting)[1])
        if waiting and latest > waiting[0]:
            heapq.heappush(waiting, latest)
        else:
            chosen.append(int(candidates[latest[1]]))
            nearness = np.maximum(nearness, similarities[latest[1]])
    return chosen


def doubts_of(probabilities: Floats) -> Floats:
    """Return the odds of each document's second code against its first."""
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities), np.float32)
    second, first = np.sort(probabilities, axis=1)[:, -2:].T
    return second / first
