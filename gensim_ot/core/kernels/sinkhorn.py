"""Sinkhorn's iteration between a document and a topic, under a near-and-far kernel.

For a topic ``β`` and a document ``d``, whose weights both sum to one, the problem is::

    min_P  ⟨P, C⟩ / γ + KL(P ‖ β ⊗ d)     with  P 1 = β  and  Pᵀ1 = d

Its solution is ``P = diag(u) K diag(v)``, with ``K = exp(-C / γ)``. A *sweep* sets
``v = d / Kᵀu``, and then ``u = β / K v``. The first one starts from ``u = β``.

`otlda.near_far` approximates ``K``. Between a topic's word ``t`` and a document's word ``w`` it is
``far[w, group[t]]``, plus ``excess[w, j]`` if ``t`` is ``near[w, j]``.

A document *touches* the words that are near one of its words. ``K v`` is the same for all the
untouched words of a group, so they are pooled. The topic's side of a problem thus has a *point* for
each group, and then one for each touched word. A sweep costs ``groups + neighbours`` for each word
of the document, whatever the size of the vocabulary.
"""

from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import kernel
from gensim_ot.core.kernels.lanes import LANES, load, maximum, splat, store, total
from gensim_ot.core.kernels.product import Padded, aligned, room_for_words, whole
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, exp, index, log


class NearFar(NamedTuple):
    """The arrays of a near-and-far kernel."""

    group: Ints  # by word
    far: Floats  # words by groups, padded with positive numbers
    near: Ints  # words by neighbours
    excess: Floats  # words by neighbours


class PreparedTopics(NamedTuple):
    """Topics, with what every document's sweeps need of them under one kernel."""

    by_word: Floats  # β, topics by words
    by_group: Floats  # topics by groups, padded: the mass of β in each
    smoothed: Floats  # Kᵀβ, words by topics


def transport_costs(
    documents: Documents, near_far: NearFar, topics: PreparedTopics, candidates: Ints, sweeps: int
) -> Floats:
    """Return each document's cost to each of its candidate topics, in units of γ (equation 2).

    The cost is the problem's dual value, which rises to the optimum with the number of sweeps. An
    empty document costs nothing, and so does the candidate -1.
    """
    weights = (candidates >= 0).astype(np.float32)
    no_sums = np.empty((0, 0), np.float32)
    return _solve(documents, near_far, topics, candidates, weights, sweeps, no_sums, no_sums)


def barycenter_sums(
    documents: Documents,
    near_far: NearFar,
    topics: PreparedTopics,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
) -> tuple[Floats, Floats, float]:
    """Return each topic's weighted sum of ``log K v``, and the weighted sum of all costs.

    A barycenter (equation 5) is the weighted geometric mean of its documents' ``K v``. The sum
    comes in two tables: for topic ``k`` and word ``t`` it is
    ``by_word[k, t] + by_group[k, group[t]]``.
    """
    by_word = np.zeros(topics.by_word.shape, np.float32)
    by_group = np.zeros(topics.by_group.shape, np.float32)
    costs = _solve(documents, near_far, topics, candidates, weights, sweeps, by_word, by_group)
    return by_word, by_group, float((weights * costs).sum(dtype=np.float64))


def _solve(
    documents: Documents,
    near_far: NearFar,
    topics: PreparedTopics,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
    sums_by_word: Floats,
    sums_by_group: Floats,
) -> Floats:
    """Give `sinkhorn` its working memory, and return the costs."""
    indptr, words, masses = documents
    # A problem's points, and then the document's own words.
    longest = near_far.far.shape[1] + room_for_words(indptr) * (near_far.near.shape[1] + 1)
    room = whole(max(longest, len(near_far.group)) + LANES)
    candidates = np.ascontiguousarray(candidates)
    costs = np.zeros(candidates.shape, np.float32)
    sinkhorn(
        indptr=indptr,
        all_words=words,
        all_masses=masses,
        group_of_word=near_far.group,
        far=near_far.far,
        near=near_far.near,
        excess=near_far.excess,
        topics_by_word=topics.by_word,
        topics_by_group=topics.by_group,
        smoothed=topics.smoothed,
        # Topic by topic, so that its rows and its documents' words stay in the cache.
        order=np.argsort(candidates[:, 0], kind="stable"),
        candidates=candidates,
        weights=weights,
        sweeps=sweeps,
        integer_scratch=np.zeros((4, room), np.uint32),
        float_scratch=aligned(6, room),
        costs=costs,
        sums_by_word=sums_by_word,
        sums_by_group=sums_by_group,
    )
    return costs


@kernel
def sinkhorn(
    indptr: Ints,
    all_words: Ints,
    all_masses: Floats,
    group_of_word: Ints,
    far: Floats,
    near: Ints,
    excess: Floats,
    topics_by_word: Floats,
    topics_by_group: Floats,
    smoothed: Floats,
    order: Ints,
    candidates: Ints,
    weights: Floats,
    sweeps: int,
    integer_scratch: Ints,
    float_scratch: Floats,
    costs: Floats,
    sums_by_word: Floats,
    sums_by_group: Floats,
) -> None:
    """Sweep each pair of a document and a candidate that has a weight.

    This fills `costs`, and adds to the two sums unless they are empty. In the loops, ``i`` is a
    word of the document, ``j`` a neighbour of it, ``p`` a point, and ``c`` the first of eight.
    """
    point_of_word = integer_scratch[0]  # by word of the vocabulary; 0 while it is untouched
    word = integer_scratch[1]  # by point, for touched words
    group = integer_scratch[2]  # likewise
    # A link joins a word of the document to one of its neighbours.
    link_point = integer_scratch[3]
    link_excess = float_scratch[0]
    beta = float_scratch[1]  # by point
    u = float_scratch[2]  # by point; a group's is the sum over all of its words
    kv = float_scratch[3]  # by point
    ktu = float_scratch[4]  # by word of the document
    v = float_scratch[5]  # likewise
    groups = far.shape[1]
    neighbours = near.shape[1]

    for turn in range(len(order)):
        d = index(order[turn])
        start = indptr[d]
        words = all_words[start : indptr[d + index(1)]]
        points = 0
        size = len(words)
        for candidate in range(candidates.shape[1] if size else 0):
            k = index(candidates[d, candidate])
            weight = weights[d, candidate]
            if weight == 0:
                continue

            # 1. Give each touched word a point, once for all of the document's candidates.
            if not points:
                # Neighbour by neighbour, so that successive points rarely wait on one group's sum.
                for i in range(size):
                    w = index(words[i])
                    for j in range(neighbours):
                        link = index(j * size + i)
                        neighbour = near[w, j]
                        above_far = excess[w, j]
                        link_point[link] = neighbour  # a word, until the next loop
                        link_excess[link] = above_far
                points = groups
                for link in range(index(size * neighbours)):
                    neighbour = link_point[link]
                    word[index(points)] = neighbour
                    known = point_of_word[neighbour]  # no branch on it, which none could predict
                    point = known if known else np.uint32(points)
                    link_point[link] = point
                    point_of_word[neighbour] = point
                    points += known == 0
                for p in range(index(groups), index(points)):
                    its_group = group_of_word[word[p]]
                    point_of_word[word[p]] = 0  # ready for the next document
                    group[p] = its_group

            # 2. Put the topic's mass on the points. A group keeps that of its untouched words.
            for c in range(0, groups, LANES):
                store(beta, c, load(topics_by_group, candidates[d, candidate] * groups + c))
            for p in range(index(groups), index(points)):
                mass = topics_by_word[k, word[p]]
                beta[p] = mass
                beta[group[p]] -= mass
            for c in range(0, groups, LANES):  # rounding can take a touched group below zero
                store(beta, c, maximum(load(beta, c), splat(ZERO)))
            store(beta, points, splat(ZERO))  # the lanes past the last point count for nothing
            store(kv, points, splat(ONE))

            # 3. Sweep.
            for sweep in range(sweeps):
                if sweep == 0:  # Kᵀu is known, since u = β
                    for i in range(size):
                        ktu[i] = smoothed[index(words[i]), k]
                else:  # u = β / K v, and then Kᵀu: its far part, and its near part
                    for c in range(0, points, LANES):
                        store(u, c, load(beta, c) / load(kv, c))
                    for p in range(index(groups), index(points)):
                        u[group[p]] += u[p]
                    dot_rows(far, words, u, ktu)
                    for j in range(neighbours):
                        for i in range(size):
                            link = index(j * size + i)
                            ktu[i] += link_excess[link] * u[link_point[link]]
                # v = d / Kᵀu, and then K v: its far part, and its near part.
                for i in range(size):
                    v[i] = all_masses[index(start + i)] / ktu[i]
                for c in range(0, groups, LANES):
                    store(kv, c, splat(ZERO))
                add_rows(far, words, v, kv)
                for p in range(index(groups), index(points)):
                    kv[p] = kv[group[p]]
                for j in range(neighbours):
                    for i in range(size):
                        link = index(j * size + i)
                        kv[link_point[link]] += v[i] * link_excess[link]

            # 4. The cost is -β · log K v - d · log Kᵀu. The document's side is put after the
            # topic's, so that one loop takes all logarithms. It leaves them in `kv`.
            cost = splat(ZERO)
            for i in range(size):
                kv[index(points + i)] = ktu[i]
                beta[index(points + i)] = all_masses[index(start + i)]
            store(kv, points + size, splat(ONE))
            store(beta, points + size, splat(ZERO))
            for c in range(0, points + size, LANES):
                logs = log(load(kv, c))
                store(kv, c, logs)
                cost -= load(beta, c) * logs
            costs[d, candidate] = total(cost)

            # 5. Add log K v to the topic's sums. A touched word adds what its group lacks.
            if len(sums_by_word):
                for c in range(0, groups, LANES):
                    at = candidates[d, candidate] * groups + c
                    store(sums_by_group, at, load(sums_by_group, at) + splat(weight) * load(kv, c))
                for p in range(index(groups), index(points)):
                    sums_by_word[k, word[p]] += weight * (kv[p] - kv[group[p]])


def group_totals(costs: Floats, groups: Ints, regularizer: float) -> Floats:
    """Add up ``exp(-C / γ)`` over the rows of each group, and return groups by columns."""
    table, width = Padded.of(costs)
    totals = aligned(int(groups.max()) + 1, table.shape[1])
    sum_groups(table, groups, np.float32(-1 / regularizer), totals)
    return totals[:, :width]


@kernel
def sum_groups(costs: Floats, groups: Ints, scale: np.float32, totals: Floats) -> None:
    """Add ``exp(scale · costs)`` of each row to its group's row of `totals`."""
    width = costs.shape[1]
    for i in range(len(costs)):
        row = np.int64(groups[i]) * width
        for column in range(0, width, LANES):
            entries = exp(splat(scale) * load(costs, i * width + column))
            store(totals, row + column, load(totals, row + column) + entries)
