"""Sparse topical coding of documents, with the topics held fixed.

A document's objective is ``λ R(θ) - h·θ + Σ_n [μ_n - w_n log μ_n + γ ‖s_n - θ‖² + ρ R(s_n)]``,
with ``μ_n = floor + s_n · β_n``. Three moves lower it in turn:

1. every word code ``s_n`` to its exact minimum;
2. each topic's entries of ``θ`` and of all ``s_n`` scaled together, by majorisation;
3. ``θ`` to its exact minimum, which is the paper's update.

The paper has moves 1 and 3 only. They crawl, since γ holds ``θ`` and ``s_n`` to each other. Move 2
leads to the same minimum, but can run away under a large ``h``.

Word codes are never stored: a word's relative residual ``w / μ - 1`` gives its whole code.
"""

from typing import Any, NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.jit import helper, kernel
from gensim_ot.core.kernels.lanes import (
    LANES,
    load,
    maximum,
    splat,
    sqrt,
    store,
    store_totals,
    total,
    where_positive,
)
from gensim_ot.core.kernels.product import Padded, aligned, room_for_words
from gensim_ot.core.kernels.rows import ONE, ZERO, Documents, add_rows, dot_rows, index

_TWO, _TINY = np.float32(2), np.float32(1e-30)  # the latter keeps the padding from 0 / 0
_MOST_ACTIVE_SETS = 100
_SLACK = 10  # of a word's μ between rounds, in units of the document's tolerance
_LARGEST_SCALING = 1e4
# A smaller share of a document's code is rounding, and would decay into slow denormals.
_NEGLIGIBLE = np.float32(1e-9)
_MOST_STEPS = 200


class Terms(NamedTuple):
    """The objective's coefficients, as float32. Of each l1 and l2 pair, one is zero."""

    coupling: np.float32  # γ
    word_l1: np.float32  # ρ
    word_l2: np.float32
    document_l1: np.float32  # λ
    document_l2: np.float32
    floor: np.float32


Problem = tuple[Documents, Floats | Padded, Terms]  # the topics are words by topics


def warm_up(documents: Documents, beta: Floats | Padded, terms: Terms, steps: int) -> Floats:
    """Return first document codes, by EM with every word code tied to its document's."""
    (table, width), indptr = Padded.of(beta), documents[0]
    codes = np.zeros((len(indptr) - 1, table.shape[1]), np.float32)
    scratch = aligned(5, max(room_for_words(indptr), table.shape[1]))
    tied_steps(*documents, table, terms, steps, codes, scratch)
    return np.ascontiguousarray(codes[:, :width])


def improve_codes(
    documents: Documents,
    beta: Floats | Padded,
    terms: Terms,
    subgradient: Floats,
    codes: Floats,
    rounds: int,
    tolerance: float,
    *,
    scales: bool = True,
    by_objective: bool = False,
) -> Floats:
    """Improve document codes in place, and return each word's residual under the final codes.

    `subgradient` holds each document's ``h``. A document stops when a round moves its code by less
    than `tolerance`, relative to its size, or with `by_objective` its objective without ``h``.
    Without `scales`, a round leaves out move 2.
    """
    table, own, size = Padded.of(beta).storage, Padded.of(codes), room_for_words(documents[0])
    residuals = np.zeros(len(documents[1]))
    limits, switches = (rounds, float(tolerance)), (scales, by_objective)
    scratch: tuple[Any, ...] = (
        aligned(5, table.shape[1]),
        aligned(5 * size),
        np.empty((2, size), np.int64),
    )
    problem = *documents, table, terms, subgradient
    coding_rounds(*problem, own.storage, *limits, *switches, residuals, *scratch)
    codes[:] = own.table
    return residuals


def word_codes(
    documents: Documents, beta: Floats | Padded, terms: Terms, codes: Floats, residuals: Floats
) -> Floats:
    """Write out the word codes: entries by topics."""
    (indptr, words, _), gain = documents, ONE / (_TWO * (terms.coupling + terms.word_l2))
    found = Padded.of(beta).table[words] * (gain * residuals).astype(np.float32)[:, None]
    found += ((_TWO * terms.coupling * codes - terms.word_l1) * gain).repeat(
        np.diff(indptr), axis=0
    )
    return np.maximum(found, 0, out=found)


def topic_sums(
    documents: Documents, beta: Floats | Padded, terms: Terms, codes: Floats, residuals: Floats
) -> tuple[Floats, float]:
    """Return ``Σ_d w s β / μ`` and ``Σ_d s`` for each word, and the objective without ``h``.

    The sums are words by two by topics, and keep their padding, so that they add up quickly.
    """
    table, (indptr, words, weights) = Padded.of(beta).storage, documents
    sums, theta = aligned(len(table), 2, table.shape[1]), Padded.of(codes).storage
    penalty = add_codes(
        indptr, words, table, terms, theta, residuals, aligned(theta.shape[1]), sums
    )
    mu = weights / (1 + residuals)
    objective = penalty + (mu - weights * np.log(mu.astype(np.float32))).sum()
    objective += ((terms.document_l1 + terms.document_l2 * codes) * codes).sum(dtype=np.float64)
    return sums, float(objective)


@kernel
def tied_steps(
    indptr: Ints,
    all_words: Ints,
    all_weights: Floats,
    beta: Floats,
    terms: Terms,
    steps: int,
    codes: Floats,
    scratch: Floats,
) -> None:
    """Fill `codes` for `warm_up`."""
    weights, mu, ratio, expected, l1_cost = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
    )
    width, floor = beta.shape[1], splat(terms.floor)
    for d in range(len(codes)):
        start, theta = indptr[index(d)], codes[index(d)]
        words = all_words[start : indptr[index(d + 1)]]
        size = np.float32(len(words))
        if size == 0:
            continue
        for i in range(len(words)):
            weights[i], ratio[i] = all_weights[index(start + i)], ONE
        for k in range(0, width, LANES):
            store(theta, k, splat(ONE))
            store(l1_cost, k, splat(size * terms.word_l1 + terms.document_l1 + _TINY))
        add_rows(beta, words, ratio, l1_cost)
        curvature = splat(np.float32(8) * (size * terms.word_l2 + terms.document_l2))
        for _ in range(steps):
            dot_rows(beta, words, theta, mu)
            for i in range(0, len(words), LANES):
                store(ratio, i, load(weights, i) / (load(mu, i) + floor))
            for k in range(0, width, LANES):
                store(expected, k, splat(ZERO))
            add_rows(beta, words, ratio, expected)
            for k in range(0, width, LANES):
                share, cost = load(theta, k) * load(expected, k), load(l1_cost, k)
                root = sqrt(cost * cost + curvature * share)
                store(theta, k, maximum((share + share) / (cost + root), floor))


@kernel
def coding_rounds(
    indptr: Ints,
    all_words: Ints,
    all_weights: Floats,
    beta: Floats,
    terms: Terms,
    subgradient: Floats,
    codes: Floats,
    rounds: int,
    tolerance: float,
    scales: bool,
    by_objective: bool,
    all_residuals: Floats,
    by_topic: Floats,
    by_word: Floats,
    lists: Ints,
) -> None:
    """Take the rounds of `improve_codes`. The last three arrays are scratch."""
    base = by_topic[4]
    for d in range(len(codes)):
        start, theta, change = indptr[index(d)], codes[index(d)], np.inf
        words = all_words[start : indptr[index(d + 1)]]
        weights, residuals, value = all_weights[start:], all_residuals[start:], np.inf
        for done in range(rounds + 1 if len(words) else 0):
            last = change <= tolerance or done == rounds
            slack = 0.0 if last or done == 0 else _SLACK * tolerance
            gain = _set_base(theta, terms, base)
            _solve_residuals(
                words, weights, beta, base, gain, terms.floor, slack, residuals, by_word, lists
            )
            if last:
                break
            _sum_word_codes(words, beta, terms, theta, gain, residuals, by_word, by_topic)
            before = value
            if by_objective:
                value = _objective(weights[: len(words)], residuals, terms, by_topic, theta)
            moved = _move_document(
                len(words), terms, subgradient[index(d)], by_topic, scales, theta
            )
            change = abs(before - value) / max(abs(value), float(_TINY)) if by_objective else moved


@kernel
def add_codes(
    indptr: Ints,
    words: Ints,
    beta: Floats,
    terms: Terms,
    codes: Floats,
    residuals: Floats,
    base: Floats,
    sums: Floats,
) -> float:
    """Add to both `sums` of each word, which lie side by side, and return the codes' penalties."""
    width, penalty = beta.shape[1], 0.0
    for d in range(len(codes)):
        theta = codes[index(d)]
        gain = _set_base(theta, terms, base)
        linear = squares = gaps = splat(ZERO)
        for entry in range(index(indptr[d]), index(indptr[d + 1])):
            row, step = words[entry] * width, splat(gain * residuals[entry])
            ratio = splat(1 + residuals[entry])
            for k in range(0, width, LANES):
                b, at = load(beta, row + k), 2 * row + k
                s = maximum(load(base, k) + step * b, splat(ZERO))
                store(sums, at, load(sums, at) + ratio * (s * b))
                store(sums, at + width, load(sums, at + width) + s)
                gap = s - load(theta, k)
                linear, squares, gaps = linear + s, squares + s * s, gaps + gap * gap
        penalty += float(terms.word_l1 * total(linear) + terms.word_l2 * total(squares))
        penalty += float(terms.coupling * total(gaps))
    return penalty


@helper
def _set_base(theta: Floats, terms: Terms, base: Floats) -> np.float32:
    """Fill `base` and return the gain, for word codes ``max(0, base + gain · residual · β)``."""
    gain = ONE / (_TWO * (terms.coupling + terms.word_l2))
    for k in range(0, len(theta), LANES):
        shifted = splat(_TWO * terms.coupling) * load(theta, k) - splat(terms.word_l1)
        store(base, k, shifted * splat(gain))
    return gain


@helper
def _solve_residuals(
    words: Ints,
    weights: Floats,
    beta: Floats,
    base: Floats,
    gain: np.float32,
    floor: np.float32,
    slack: float,
    residuals: Floats,
    lines: Floats,
    lists: Ints,
) -> None:
    """Take move 1, starting each word from its last residual.

    On a fixed set of non-zero entries μ is linear in the residual, and ``μ (1 + residual) = w`` is
    a quadratic. Its root gives the next set. After one step the sets only shrink, so a set of the
    same size is the same set, and the root is exact. A word also stops, unchecked, once a step
    changes its μ by less than the share `slack`.

    All unsolved words take each step together, so that none waits for its own square root.
    """
    unsolved, sizes, count, width = lists[0], lists[1], len(words), beta.shape[1]
    for j in range(count):
        unsolved[j], sizes[j] = j, -1
    for step in range(_MOST_ACTIVE_SETS):
        for j in range(count):
            i = index(unsolved[j])
            row, step_size = words[i] * width, splat(gain * residuals[i])
            offset = slope = size = splat(ZERO)
            for k in range(0, width, LANES):
                b, start = load(beta, row + k), load(base, k)
                code = start + step_size * b
                active = where_positive(code, b)
                offset, slope = offset + active * start, slope + active * b
                size += where_positive(code, splat(ONE))
            store_totals(lines, 4 * j, offset, slope, size, size)
        left = 0
        for j in range(count):
            i, found = index(unsolved[j]), np.int64(lines[4 * j + 2])
            # A set that grows late does so by rounding.
            moves = (found != sizes[j]) & ((step <= 1) | (found < sizes[j]))
            unsolved[index(left)], sizes[index(left)] = i, found
            lines[index(4 * left)], lines[index(4 * left + 1)] = lines[4 * j], lines[4 * j + 1]
            left += moves
        count = 0
        for j in range(left):
            i = index(unsolved[j])
            a, weight = np.float64(lines[4 * j + 1]) * gain, np.float64(weights[i])
            half_b = (floor + np.float64(lines[4 * j]) - a) / 2
            far = np.sqrt(half_b * half_b + a * weight) + abs(half_b)  # no digits cancel
            ratio = (weight if half_b > 0 else far) / (far if half_b > 0 else a)
            unsolved[index(count)], sizes[index(count)] = i, sizes[j]
            count += abs(ratio - 1 - residuals[i]) >= slack * ratio
            residuals[i] = ratio - 1
        if not count:
            break


@helper
def _sum_word_codes(
    words: Ints,
    beta: Floats,
    terms: Terms,
    theta: Floats,
    gain: np.float32,
    residuals: Floats,
    factors: Floats,
    by_topic: Floats,
) -> None:
    """Add up by topic: ``s``, ``s β``, ``w s β / μ``, and the terms quadratic in ``s``."""
    width = beta.shape[1]
    for i in range(len(words)):
        factors[2 * i], factors[2 * i + 1] = gain * residuals[i], 1 + residuals[i]
    for k in range(0, width, LANES):
        base, own = load(by_topic, 4 * width + k), load(theta, k)
        codes = used = expected = gaps = squares = splat(ZERO)
        for i in range(len(words)):
            b = load(beta, words[i] * width + k)
            s = maximum(base + splat(factors[2 * i]) * b, splat(ZERO))
            codes, used = codes + s, used + s * b
            expected += s * b * splat(factors[2 * i + 1])
            gaps, squares = gaps + (s - own) * (s - own), squares + s * s
        store(by_topic, k, codes)
        store(by_topic, width + k, used)
        store(by_topic, 2 * width + k, expected)
        store(
            by_topic, 3 * width + k, splat(terms.coupling) * gaps + splat(terms.word_l2) * squares
        )


@helper
def _objective(
    weights: Floats, residuals: Floats, terms: Terms, sums: Floats, theta: Floats
) -> float:
    """Return a document's objective without ``h``, from the sums of `_sum_word_codes`."""
    value = 0.0
    for i in range(len(weights)):
        mu = weights[i] / (1 + residuals[i])
        value += mu - weights[i] * np.log(mu)
    for k in range(len(theta)):
        value += terms.word_l1 * sums[0, k] + sums[3, k]
        value += (terms.document_l1 + terms.document_l2 * theta[k]) * theta[k]
    return value


@helper
def _move_document(
    size: int, terms: Terms, subgradient: Floats, sums: Floats, scales: bool, theta: Floats
) -> float:
    """Take moves 2 and 3, and return the relative change in `theta`."""
    scale, moved, length = 1 / (terms.document_l2 + terms.coupling * size), 0.0, 0.0
    for k in range(len(subgradient)):
        codes, used, expected = sums[0, k], sums[1, k], sums[2, k]
        l1_cost, t = terms.document_l1 - subgradient[k], 0.0 if scales else 1.0
        if scales and expected > 0:  # t minimises linear t + quadratic t² - expected log t
            linear = np.float64(used + terms.word_l1 * codes + l1_cost * theta[k])
            quadratic = sums[3, k] + terms.document_l2 * theta[k] * theta[k]
            denominator = linear + np.sqrt(linear * linear + 8.0 * quadratic * expected)
            # Only the hinge's subgradient h can make the minimum recede to infinity.
            t = min(2.0 * expected / denominator, _LARGEST_SCALING) if denominator > 0 else 2.0
        new = float(max(terms.coupling * t * codes - l1_cost / 2, 0.0) * scale)
        moved += abs(new - theta[k])
        length += new
        theta[k] = new
    for k in range(0, len(theta), LANES):
        store(
            theta, k, where_positive(load(theta, k) - splat(_NEGLIGIBLE * length), load(theta, k))
        )
    return moved / length if moved else 0.0


def poisson_topics(expected_counts: Floats, code_sums: Floats) -> Floats:
    """Minimise ``Σ_n b_n β_n - a_n log β_n`` over the simplex, row by row.

    ``a`` is `expected_counts`, all positive, and ``b`` is `code_sums`. The answer is
    ``a / (b + ν)``, for the ν at which it sums to one.
    """
    topics = np.empty(expected_counts.shape, np.float64)
    solve_simplex(expected_counts, code_sums, topics)
    return topics


@kernel
def solve_simplex(expected_counts: Floats, code_sums: Floats, topics: Floats) -> None:
    """Fill `topics`."""
    for k in range(len(expected_counts)):
        a, b, topic = expected_counts[k], code_sums[k], topics[k]
        lowest, shift = np.inf, 0.0  # ν is shift - lowest, so that no pole is lost to rounding
        for n in range(len(b)):
            lowest = min(lowest, b[n])
        for n in range(len(b)):
            shift = max(shift, a[n] - (b[n] - lowest))
        # The sum is at least one, and its reciprocal is concave: Newton's steps rise to the root.
        for _ in range(_MOST_STEPS):
            total, slope = 0.0, 0.0
            for n in range(len(b)):
                inverse = 1 / max(b[n] - lowest + shift, a[n])
                topic[n] = a[n] * inverse
                total += topic[n]
                slope += topic[n] * inverse
            if total < 1 + 1e-9:
                break
            shift += total * (total - 1) / slope
