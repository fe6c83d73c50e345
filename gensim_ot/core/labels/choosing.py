"""Chooses the documents to label: those that represent the most others, or the most uncertainty."""

import heapq

import numpy as np

from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.workers import tiles

# A similarity is held for each pair of a candidate and a client.
_CANDIDATES = 5000  # documents to choose from, or twice as many as are wanted if that is more
_CLIENTS = 2500  # documents that stand for the corpus, when a candidate's gain is measured


def choose(
    vectors: Floats, is_labelled: Mask, uncertainty: Floats, count: int, rng: np.random.Generator
) -> list[int]:
    """Return the rows of `count` unlabelled documents, the most useful first.

    This is greedy facility location on unit `vectors`. Each step adds the document that brings
    the others, its clients, nearest to a labelled one. A client counts by its `uncertainty`.
    """
    unlabelled = rng.permutation(np.flatnonzero(~is_labelled))
    candidates = unlabelled[: max(_CANDIDATES, 2 * count)]
    clients = vectors[candidates[:_CLIENTS]]
    weights = uncertainty[candidates[:_CLIENTS]]
    similarities = vectors[candidates] @ clients.T
    coverage = _best_similarities(clients, vectors[is_labelled])

    def entry_of(candidate: int) -> tuple[float, int]:
        """Return a candidate's place in the heap, where the largest gain comes first."""
        gain = np.maximum(similarities[candidate] - coverage, 0) @ weights
        return -float(gain), candidate

    # A gain only ever shrinks, so one that leads the others' old gains leads their new ones.
    heap = [entry_of(candidate) for candidate in range(len(candidates))]
    heapq.heapify(heap)
    chosen: list[int] = []
    while heap and len(chosen) < count:
        _, candidate = heapq.heappop(heap)
        entry = entry_of(candidate)
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
        else:
            chosen.append(int(candidates[candidate]))
            coverage = np.maximum(coverage, similarities[candidate])
    return chosen


def uncertainty_of(probabilities: Floats, is_multilabel: bool) -> Floats:
    """Return how far each document's label is in doubt.

    Among exclusive classes, that is the odds of the second likeliest against the likeliest. Among
    others it is the sum of their variances, in which a rare class counts as much as a common one.
    """
    if is_multilabel:
        sizes = np.maximum(probabilities.sum(axis=0), 1)
        uncertainty = (probabilities * (1 - probabilities)) @ (1 / sizes)
        return uncertainty if uncertainty.any() else np.ones_like(uncertainty)
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities), np.float32)
    ascending = np.sort(probabilities, axis=1)
    return ascending[:, -2] / ascending[:, -1]


def _best_similarities(clients: Floats, labelled: Floats) -> Floats:
    """Return each client's cosine to its nearest labelled document, or zero if that is more."""
    best = np.zeros(len(clients), np.float32)
    for tile in tiles(len(labelled), _CLIENTS):
        best = np.maximum(best, (labelled[tile] @ clients.T).max(axis=0))
    return best
