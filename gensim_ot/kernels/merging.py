"""The order in which clusters merge. `gensim_ot.geometry.clustering.merge` has the rule."""

import math

import numpy as np

from gensim_ot.kernels.jit import kernel
from gensim_ot.support.arrays import Floats, Ints

LEAST_COSINE = 0.02
_STALE, _GONE = -1, -2  # in place of a cluster's cheapest partner


def cheapest_merges(gram: Floats, plain_gram: Floats) -> Ints:
    """Return a row per merge: the cluster that goes on, and the one that joins it.

    Both matrices hold the products of the clusters' sums, and are overwritten.
    """
    merges, partners = np.empty((len(gram) - 1, 2), np.int64), np.full(len(gram), _STALE, np.int64)
    merge_clusters(gram, plain_gram, partners, np.empty(len(gram)), merges)
    return merges


@kernel
def merge_clusters(gram: Floats, plain: Floats, partners: Ints, cubes: Floats, out: Ints) -> None:
    """Keep each cluster's cheapest partner and the cube of their loss, until one of them merges."""
    count = len(partners)
    for step in range(count - 1):
        kept = -1
        for a in range(count):
            if partners[a] == _STALE:
                for b in range(count):
                    if b == a or partners[b] == _GONE:
                        continue
                    own, other = max(gram[a, a], 0.0), max(gram[b, b], 0.0)
                    joined = max(own + other + 2 * gram[a, b], 0.0)
                    loss = math.sqrt(own) + math.sqrt(other) - math.sqrt(joined)
                    cosine = plain[a, b] / math.sqrt(max(plain[a, a] * plain[b, b], 1e-24))
                    cosine = min(max(cosine, 0.0), 1.0)
                    cube = loss * loss * loss * (1 - cosine) / (cosine + LEAST_COSINE)
                    if partners[a] == _STALE or cube < cubes[a]:
                        partners[a], cubes[a] = b, cube
            if partners[a] != _GONE and (kept < 0 or cubes[a] < cubes[kept]):
                kept = a
        gone = partners[kept]
        out[step, 0], out[step, 1], partners[gone] = kept, gone, _GONE
        for a in range(count):
            gram[kept, a] += gram[gone, a]
            plain[kept, a] += plain[gone, a]
        for a in range(count):
            gram[a, kept] += gram[a, gone]
            plain[a, kept] += plain[a, gone]
            if partners[a] == kept or partners[a] == gone:
                partners[a] = _STALE
