"""Sinkhorn's iteration between a document and a topic, under a near-and-far kernel.

The kernel between a topic's word ``u`` and a document's word ``w`` is ``far[w, group[u]]``,
plus ``excess[w, j]`` if ``u`` is ``near[w, j]``. The plan is ``diag(u) K diag(v)``.
A document's weights sum to one.

A document *touches* the words near its own. ``K v`` is the same for all the untouched words of a
group, so they are pooled into one point. A sweep then costs ``groups + neighbours`` per word of
the document, whatever the size of the vocabulary.
"""

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned, room_for_words, whole
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, exp, index, log

NearFar = tuple[Ints, Floats, Ints, Floats]  # group, far (padded with positives), near, excess
Topics = tuple[Floats, Floats, Floats]  # topics, their mass by group (padded), and Kᵀβ by word


def transport_costs(
    documents: Documents, near_far: NearFar, topics: Topics, candidates: Ints, sweeps: int
) -> Floats:
    """Return each document's cost to each of its candidate topics, in units of γ.

    The cost is the dual value of ``⟨P, C⟩ / γ + KL(P ‖ β ⊗ d)``, which rises to the optimum with
    the number of sweeps. An empty document costs nothing, and so does the candidate -1.
    """
    weights, no_sums = (candidates >= 0).astype(np.float32), np.empty((0, 0), np.float32)
    return _solve(documents, near_far, topics, candidates, weights, sweeps, no_sums, no_sums)


def barycenter_sums(
    documents: Documents,
    near_far: NearFar,
    topics: Topics,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
) -> tuple[Floats, Floats, float]:
    """Return each topic's weighted sum of ``log K v``, and the weighted sum of all costs.

    The sum at word ``u`` is ``by_word[k, u] + by_group[k, group[u]]``.
    """
    by_word, by_group = (np.zeros(table.shape, np.float32) for table in topics[:2])
    costs = _solve(documents, near_far, topics, candidates, weights, sweeps, by_word, by_group)
    return by_word, by_group, float((weights * costs).sum(dtype=np.float64))


def _solve(
    documents: Documents,
    near_far: NearFar,
    topics: Topics,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
    *sums: Floats,
) -> Floats:
    (group, far, near, _), size = near_far, room_for_words(documents[0])
    room = whole(max(far.shape[1] + size * (near.shape[1] + 1), len(group)) + LANES)
    costs, pairs = np.zeros(candidates.shape, np.float32), np.ascontiguousarray(candidates)
    places, values = np.zeros((4, room), np.uint32), aligned(6, room)
    # Topic by topic, so that its rows and its documents' words stay in the cache.
    order = np.argsort(pairs[:, 0], kind="stable")
    inputs = *documents, *near_far, *topics, order, pairs, weights, sweeps
    sinkhorn(*inputs, places, values, costs, *sums)
    return costs


@kernel
def sinkhorn(
    indptr: Ints,
    all_words: Ints,
    all_masses: Floats,
    group_of: Ints,
    far: Floats,
    near: Ints,
    excess: Floats,
    topic_words: Floats,
    topic_groups: Floats,
    smoothed: Floats,
    order: Ints,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
    places: Ints,
    values: Floats,
    costs: Floats,
    by_word: Floats,
    by_group: Floats,
) -> None:
    """Sweep from ``u = β`` for each pair that has a weight; fill `costs`, and add to any sums."""
    # The points of a problem are the groups, and then the touched words.
    point_of = places[0]  # by word of the vocabulary; 0 while untouched
    word, group = places[1], places[2]  # by point, for touched words
    links, link_excess = places[3], values[0]  # by neighbour and word of the document
    beta, u, kv = values[1], values[2], values[3]  # by point; a group's u is that of all its words
    ktu, v = values[4], values[5]  # by word of the document
    groups, neighbours = far.shape[1], near.shape[1]
    for turn in range(len(order)):
        d = index(order[turn])
        start = indptr[d]
        words, points = all_words[start : indptr[d + index(1)]], 0
        size = len(words)
        for c in range(candidates.shape[1] if size else 0):
            k, weight = index(candidates[d, c]), weights[d, c]
            if weight == 0:
                continue

            if not points:
                # Neighbour by neighbour, so that successive points rarely wait on one group's sum.
                for i in range(size):
                    w = index(words[i])
                    for j in range(neighbours):
                        link = index(j * size + i)
                        links[link], link_excess[link] = near[w, j], excess[w, j]
                points = groups
                for link in range(index(size * neighbours)):
                    word[index(points)] = neighbour = links[link]
                    known = point_of[neighbour]  # no branch on it, which none could predict
                    links[link] = point_of[neighbour] = known if known else np.uint32(points)
                    points += known == 0
                for p in range(index(groups), index(points)):
                    point_of[word[p]], group[p] = 0, group_of[word[p]]

            for g in range(0, groups, LANES):
                store(beta, g, load(topic_groups, candidates[d, c] * groups + g))
            for p in range(index(groups), index(points)):
                beta[p] = mass = topic_words[k, word[p]]
                beta[group[p]] -= mass
            for g in range(0, groups, LANES):  # rounding can take a touched group below zero
                store(beta, g, maximum(load(beta, g), splat(ZERO)))
            store(beta, points, splat(ZERO))
            store(kv, points, splat(ONE))

            for sweep in range(sweeps):
                if sweep == 0:
                    for i in range(size):
                        ktu[i] = smoothed[index(words[i]), k]
                else:
                    for g in range(0, points, LANES):
                        store(u, g, load(beta, g) / load(kv, g))
                    for p in range(index(groups), index(points)):
                        u[group[p]] += u[p]
                    dot_rows(far, words, u, ktu)
                    for j in range(neighbours):
                        for i in range(size):
                            link = index(j * size + i)
                            ktu[i] += link_excess[link] * u[links[link]]
                for i in range(size):
                    v[i] = all_masses[index(start + i)] / ktu[i]
                for g in range(0, groups, LANES):
                    store(kv, g, splat(ZERO))
                add_rows(far, words, v, kv)
                for p in range(index(groups), index(points)):
                    kv[p] = kv[group[p]]
                for j in range(neighbours):
                    for i in range(size):
                        link = index(j * size + i)
                        kv[links[link]] += v[i] * link_excess[link]

            # One loop takes all logarithms: those of Kᵀu follow those of K v.
            cost = splat(ZERO)
            for i in range(size):
                kv[index(points + i)] = ktu[i]
                beta[index(points + i)] = all_masses[index(start + i)]
            store(kv, points + size, splat(ONE))
            store(beta, points + size, splat(ZERO))
            for g in range(0, points + size, LANES):
                logs = log(load(kv, g))
                store(kv, g, logs)
                cost -= load(beta, g) * logs
            costs[d, c] = total(cost)

            if len(by_word):
                for g in range(0, groups, LANES):
                    at = candidates[d, c] * groups + g
                    store(by_group, at, load(by_group, at) + splat(weight) * load(kv, g))
                for p in range(index(groups), index(points)):
                    by_word[k, word[p]] += weight * (kv[p] - kv[group[p]])


def group_totals(costs: Floats, groups: Ints, regularizer: float) -> Floats:
    """Add up ``exp(-C / γ)`` over the rows of each group."""
    table, width = Padded.of(costs)
    totals = aligned(int(groups.max()) + 1, table.shape[1])
    sum_groups(table, groups, np.float32(-1 / regularizer), totals)
    return totals[:, :width]


@kernel
def sum_groups(costs: Floats, groups: Ints, scale: np.float32, totals: Floats) -> None:
    """Add to `totals`."""
    width = costs.shape[1]
    for i in range(len(costs)):
        row = np.int64(groups[i]) * width
        for c in range(0, width, LANES):
            entries = exp(splat(scale) * load(costs, i * width + c))
            store(totals, row + c, load(totals, row + c) + entries)
