"""The order of merges, against a search through every pair at every step."""

from itertools import combinations

import numpy as np
import pytest
from numpy.linalg import norm

from gensim_ot.core.kernels.nearest import LEAST_COSINE, cheapest_merges


def slow_merges(sums, plain):
    def loss(pair):
        a, b = pair
        cosine = np.clip(plain[a] @ plain[b] / norm(plain[a]) / norm(plain[b]), 0, 1)
        lost = norm(sums[a]) + norm(sums[b]) - norm(sums[a] + sums[b])
        return lost * np.cbrt((1 - cosine) / (cosine + LEAST_COSINE))

    sums, plain, merges = dict(enumerate(sums)), dict(enumerate(plain)), []
    while len(sums) > 1:
        merges.append(pair := min(combinations(sums, 2), key=loss))
        for side in sums, plain:
            side[pair[0]] = side[pair[0]] + side.pop(pair[1])
    return merges


def branches(merges):
    members, found = {}, []
    for kept, gone in merges:
        found.append(members.get(kept, {kept}) | members.get(gone, {gone}))
        members[kept] = found[-1]
    return found


@pytest.mark.parametrize("count", [1, 2, 9, 25])
@pytest.mark.parametrize("seed", range(3))
def test_the_cheapest_pair_merges_at_every_step(count, seed):
    rng = np.random.default_rng(seed)
    sums = rng.normal(size=(count, 6)) * rng.lognormal(size=(count, 1))
    plain = sums + rng.random((count, 6))
    found = cheapest_merges(sums @ sums.T, plain @ plain.T)
    assert branches(found.tolist()) == branches(slow_merges(sums, plain))
    for fewest in 4, 30:
        stopped = cheapest_merges(sums @ sums.T, plain @ plain.T, fewest)
        np.testing.assert_array_equal(stopped, found[: max(count - fewest, 0)])
