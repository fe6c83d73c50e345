"""STC's updates: the codes of documents for fixed topics, and the topics for fixed codes.

`core.stc` states the whole objective. One document's part of it is::

    λ R(θ) - h · θ + Σ_n [ μ_n - w_n log μ_n + γ ‖s_n - θ‖² + ρ R(s_n) ]

with ``μ_n = floor + s_n · β_n``, and ``h = 0`` unless labels steer the code. A *round* lowers it by
three moves:

1. Every word code ``s_n`` goes to its exact minimum (`_solve_residuals`).
2. Each topic's entries of ``θ`` and of all ``s_n`` are scaled together, by majorisation.
3. ``θ`` goes to its exact minimum, which is the paper's update (`_move_document`).

The paper has moves 1 and 3 only. They crawl, since γ holds ``θ`` and ``s_n`` to each other. Move 2
leads to the same minimum, but can run away under a large ``h``.

Word codes are never stored, since one number gives a word's whole code. That is its *residual*
``r_n = w_n / μ_n - 1``. Setting the gradient to zero, and clipping by proposition 1, gives::

    s_n = max(0, base + gain · r_n · β_n)     gain = 1 / 2(γ + ρ₂)     base = gain (2γθ - ρ₁)

where ρ₁ is ρ under l1, ρ₂ is ρ under l2, and the other is zero. Throughout this file, `beta` is
words by topics.
"""

from typing import NamedTuple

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

_TWO = np.float32(2)
_TINY = np.float32(1e-30)  # keeps a denominator above zero, as in the padding

# Between rounds, a word's μ is solved only to so many times the document's tolerance. That saves
# nearly a third of the time of coding. The first and the last round are exact.
_SLACK = 10
_LARGEST_SCALING = 1e4  # the factor by which move 2 may raise an entry in one round
# A smaller share of a document's code is rounding, and would decay into slow denormals.
_NEGLIGIBLE = np.float32(1e-9)

# Both loops end by themselves long before these limits, unless rounding keeps them going.
_MOST_ACTIVE_SETS = 100
_MOST_NEWTON_STEPS = 200

# The rows of the scratch table `by_topic`. The first four are sums over one document's words.
_CODE_SUMS = 0  # Σ s
_RATES = 1  # Σ s β
_EXPLAINED = 2  # Σ w s β / μ
_QUADRATIC = 3  # Σ γ (s - θ)² + ρ₂ s²
_BASE = 4


class Coefficients(NamedTuple):
    """The objective's coefficients, as float32. Of each l1 and l2 pair, one is zero."""

    coupling: np.float32  # γ
    word_l1: np.float32  # ρ
    word_l2: np.float32
    document_l1: np.float32  # λ
    document_l2: np.float32
    floor: np.float32


# The codes, for fixed topics.


def warm_up(
    documents: Documents, beta: Floats | Padded, coefficients: Coefficients, steps: int
) -> Floats:
    """Return first document codes, by EM with every word code tied to its document's."""
    indptr, words, weights = documents
    table, num_topics = Padded.of(beta)
    codes = np.zeros((len(indptr) - 1, table.shape[1]), np.float32)
    scratch = aligned(5, max(room_for_words(indptr), table.shape[1]))
    tied_steps(indptr, words, weights, table, coefficients, steps, codes, scratch)
    return np.ascontiguousarray(codes[:, :num_topics])


@kernel
def tied_steps(
    indptr: Ints,
    all_words: Ints,
    all_weights: Floats,
    beta: Floats,
    coefficients: Coefficients,
    steps: int,
    codes: Floats,
    scratch: Floats,
) -> None:
    """Fill `codes` for `warm_up`.

    Each step moves every entry ``t`` of ``θ`` to the minimum of a bound on the objective,
    ``linear t + quadratic t² - explained log t``.
    """
    weights = scratch[0]  # by word
    rates = scratch[1]  # by word: θ · β
    ratios = scratch[2]  # by word: w / μ
    evidence = scratch[3]  # by topic: Σ β w / μ
    linear_costs = scratch[4]  # by topic: Σ β and the l1 penalties
    width = beta.shape[1]
    floor = splat(coefficients.floor)
    for d in range(len(codes)):
        start = indptr[index(d)]
        theta = codes[index(d)]
        words = all_words[start : indptr[index(d + 1)]]
        size = np.float32(len(words))
        if size == 0:
            continue

        for i in range(len(words)):
            weights[i] = all_weights[index(start + i)]
            ratios[i] = ONE
        for k in range(0, width, LANES):
            store(theta, k, splat(ONE))
            l1_penalty = size * coefficients.word_l1 + coefficients.document_l1
            store(linear_costs, k, splat(l1_penalty + _TINY))
        add_rows(beta, words, ratios, linear_costs)
        quadratic = size * coefficients.word_l2 + coefficients.document_l2
        curvature = splat(np.float32(8) * quadratic)

        for _ in range(steps):
            dot_rows(beta, words, theta, rates)
            for i in range(0, len(words), LANES):
                store(ratios, i, load(weights, i) / (load(rates, i) + floor))
            for k in range(0, width, LANES):
                store(evidence, k, splat(ZERO))
            add_rows(beta, words, ratios, evidence)
            for k in range(0, width, LANES):
                explained = load(theta, k) * load(evidence, k)
                linear = load(linear_costs, k)
                root = sqrt(linear * linear + curvature * explained)
                store(theta, k, maximum((explained + explained) / (linear + root), floor))


def improve_codes(
    documents: Documents,
    beta: Floats | Padded,
    coefficients: Coefficients,
    codes: Floats,
    *,
    rounds: int,
    tolerance: float = 0.0,
    by_objective: bool = False,
    subgradient: Floats | None = None,
    scales: bool = True,
) -> Floats:
    """Improve document codes in place, and return each word's residual under the final codes.

    A document takes at most so many `rounds`. It stops sooner when one moves its code by less than
    `tolerance`, relative to its size. With `by_objective`, that test is of its objective without
    ``h``. `subgradient` holds each document's ``h``, if there is one. Without `scales`, a round
    leaves out move 2.
    """
    indptr, words, weights = documents
    table = Padded.of(beta).storage
    padded_codes = Padded.of(codes)
    room = room_for_words(indptr)
    residuals = np.zeros(len(words))
    coding_rounds(
        indptr=indptr,
        all_words=words,
        all_weights=weights,
        beta=table,
        coefficients=coefficients,
        subgradient=np.zeros(codes.shape, np.float32) if subgradient is None else subgradient,
        codes=padded_codes.storage,
        rounds=rounds,
        tolerance=float(tolerance),
        scales=scales,
        by_objective=by_objective,
        all_residuals=residuals,
        by_topic=aligned(5, table.shape[1]),
        by_word=aligned(5 * room),
        worklist=np.empty((2, room), np.int64),
    )
    codes[:] = padded_codes.table
    return residuals


@kernel
def coding_rounds(
    indptr: Ints,
    all_words: Ints,
    all_weights: Floats,
    beta: Floats,
    coefficients: Coefficients,
    subgradient: Floats,
    codes: Floats,
    rounds: int,
    tolerance: float,
    scales: bool,
    by_objective: bool,
    all_residuals: Floats,
    by_topic: Floats,
    by_word: Floats,
    worklist: Ints,
) -> None:
    """Take the rounds of `improve_codes`. The last three arrays are scratch."""
    base = by_topic[_BASE]
    floor = coefficients.floor
    for d in range(len(codes)):
        start = indptr[index(d)]
        theta = codes[index(d)]
        words = all_words[start : indptr[index(d + 1)]]
        weights = all_weights[start:]
        residuals = all_residuals[start:]
        change = np.inf
        value = np.inf
        # One more turn than rounds: the last takes move 1 alone, for the final θ.
        for done in range(rounds + 1 if len(words) else 0):
            is_last = change <= tolerance or done == rounds
            slack = 0.0 if is_last or done == 0 else _SLACK * tolerance
            gain = _set_base(theta, coefficients, base)
            _solve_residuals(
                words, weights, beta, base, gain, floor, slack, residuals, by_word, worklist
            )
            if is_last:
                break
            _sum_word_codes(words, beta, coefficients, theta, gain, residuals, by_word, by_topic)
            before = value
            if by_objective:
                value = _objective(weights[: len(words)], residuals, coefficients, by_topic, theta)
            moved = _move_document(
                len(words), coefficients, subgradient[index(d)], by_topic, scales, theta
            )
            change = abs(before - value) / max(abs(value), float(_TINY)) if by_objective else moved


@helper
def _set_base(theta: Floats, coefficients: Coefficients, base: Floats) -> np.float32:
    """Fill `base` and return the gain, for word codes ``max(0, base + gain · residual · β)``."""
    gain = ONE / (_TWO * (coefficients.coupling + coefficients.word_l2))
    for k in range(0, len(theta), LANES):
        pull = splat(_TWO * coefficients.coupling) * load(theta, k)
        store(base, k, (pull - splat(coefficients.word_l1)) * splat(gain))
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
    worklist: Ints,
) -> None:
    """Take move 1: solve for each word's code, starting from its last residual.

    A code's *active set* is its non-zero entries. On a fixed set, μ is a line in the residual, and
    ``μ (1 + residual) = w`` is a quadratic. Its root gives the next set. After one step the sets
    only shrink, so a set of the same size is the same set, and the root is exact. A word also
    stops, unchecked, once a step changes its μ by less than the share `slack`.

    All unsolved words take each step together, so that none waits for its own square root. `lines`
    is scratch, with four numbers for each: its line's offset and slope, and its set's size twice.
    """
    unsolved = worklist[0]  # the words' places in the document
    sizes = worklist[1]  # of their last active sets
    count = len(words)
    width = beta.shape[1]
    for j in range(count):
        unsolved[j] = j
        sizes[j] = -1

    for step in range(_MOST_ACTIVE_SETS):
        # Find each word's active set, and on it the line μ = floor + offset + slope · gain · r.
        for j in range(count):
            i = index(unsolved[j])
            row = words[i] * width
            push = splat(gain * residuals[i])
            offset = slope = size = splat(ZERO)
            for k in range(0, width, LANES):
                b = load(beta, row + k)
                start = load(base, k)
                code = start + push * b
                active = where_positive(code, b)
                offset += active * start
                slope += active * b
                size += where_positive(code, splat(ONE))
            store_totals(lines, 4 * j, offset, slope, size, size)

        # Keep the words whose set has changed. To spare a branch, each is written to the list,
        # where the next one overwrites it unless it is counted.
        changed = 0
        for j in range(count):
            i = index(unsolved[j])
            new_size = np.int64(lines[4 * j + 2])
            # A set that grows late does so by rounding.
            has_changed = (new_size != sizes[j]) & ((step <= 1) | (new_size < sizes[j]))
            unsolved[index(changed)] = i
            sizes[index(changed)] = new_size
            line_offset = lines[4 * j]
            line_slope = lines[4 * j + 1]
            lines[index(4 * changed)] = line_offset
            lines[index(4 * changed + 1)] = line_slope
            changed += has_changed

        # Solve a x² + 2 half_b x = w for the ratio x = 1 + r, and keep the words that it moves.
        count = 0
        for j in range(changed):
            i = index(unsolved[j])
            a = np.float64(lines[4 * j + 1]) * gain
            weight = np.float64(weights[i])
            half_b = (floor + np.float64(lines[4 * j]) - a) / 2
            # Of the root's two forms, take the one in which no digits cancel.
            far = np.sqrt(half_b * half_b + a * weight) + abs(half_b)
            ratio = (weight if half_b > 0 else far) / (far if half_b > 0 else a)
            last_size = sizes[j]
            unsolved[index(count)] = i
            sizes[index(count)] = last_size
            count += abs(ratio - 1 - residuals[i]) >= slack * ratio
            residuals[i] = ratio - 1
        if not count:
            break


@helper
def _sum_word_codes(
    words: Ints,
    beta: Floats,
    coefficients: Coefficients,
    theta: Floats,
    gain: np.float32,
    residuals: Floats,
    factors: Floats,
    by_topic: Floats,
) -> None:
    """Fill the first four rows of `by_topic` with their sums over the document's word codes."""
    width = beta.shape[1]
    for i in range(len(words)):
        residual = residuals[i]
        factors[2 * i] = gain * residual
        factors[2 * i + 1] = 1 + residual  # w / μ
    for k in range(0, width, LANES):
        base = load(by_topic, _BASE * width + k)
        document_code = load(theta, k)
        code_sums = rates = explained = gaps = squares = splat(ZERO)
        for i in range(len(words)):
            b = load(beta, words[i] * width + k)
            s = maximum(base + splat(factors[2 * i]) * b, splat(ZERO))
            code_sums += s
            rates += s * b
            explained += s * b * splat(factors[2 * i + 1])
            gap = s - document_code
            gaps += gap * gap
            squares += s * s
        store(by_topic, _CODE_SUMS * width + k, code_sums)
        store(by_topic, _RATES * width + k, rates)
        store(by_topic, _EXPLAINED * width + k, explained)
        quadratic = splat(coefficients.coupling) * gaps + splat(coefficients.word_l2) * squares
        store(by_topic, _QUADRATIC * width + k, quadratic)


@helper
def _objective(
    weights: Floats, residuals: Floats, coefficients: Coefficients, by_topic: Floats, theta: Floats
) -> float:
    """Return a document's objective without ``h``, from the sums of `_sum_word_codes`."""
    value = 0.0
    for i in range(len(weights)):
        mu = weights[i] / (1 + residuals[i])
        value += mu - weights[i] * np.log(mu)
    for k in range(len(theta)):
        value += coefficients.word_l1 * by_topic[_CODE_SUMS, k] + by_topic[_QUADRATIC, k]
        value += (coefficients.document_l1 + coefficients.document_l2 * theta[k]) * theta[k]
    return value


@helper
def _move_document(
    size: int,
    coefficients: Coefficients,
    subgradient: Floats,
    by_topic: Floats,
    scales: bool,
    theta: Floats,
) -> float:
    """Take moves 2 and 3 for a document of `size` words, and return the relative change in θ.

    Move 2 finds a factor ``t`` for each topic. Move 3 is then the paper's update, where λ₁ is λ
    under l1, λ₂ is λ under l2, and the other is zero::

        θ = max(0, γ t Σ s - (λ₁ - h) / 2) / (λ₂ + γ size)
    """
    shrinkage = 1 / (coefficients.document_l2 + coefficients.coupling * size)
    moved = 0.0
    length = 0.0
    for k in range(len(subgradient)):
        code_sum = by_topic[_CODE_SUMS, k]
        rate = by_topic[_RATES, k]
        explained = by_topic[_EXPLAINED, k]
        l1_cost = coefficients.document_l1 - subgradient[k]

        t = 0.0 if scales else 1.0
        if scales and explained > 0:  # t minimises linear t + quadratic t² - explained log t
            linear = np.float64(rate + coefficients.word_l1 * code_sum + l1_cost * theta[k])
            quadratic = by_topic[_QUADRATIC, k] + coefficients.document_l2 * theta[k] * theta[k]
            denominator = linear + np.sqrt(linear * linear + 8.0 * quadratic * explained)
            # Only the hinge's subgradient h can make the minimum recede to infinity.
            t = min(2.0 * explained / denominator, _LARGEST_SCALING) if denominator > 0 else 2.0

        new = float(max(coefficients.coupling * t * code_sum - l1_cost / 2, 0.0) * shrinkage)
        moved += abs(new - theta[k])
        length += new
        theta[k] = new

    for k in range(0, len(theta), LANES):
        entries = load(theta, k)
        store(theta, k, where_positive(entries - splat(_NEGLIGIBLE * length), entries))
    return moved / length if moved else 0.0


def word_codes(
    documents: Documents,
    beta: Floats | Padded,
    coefficients: Coefficients,
    codes: Floats,
    residuals: Floats,
) -> Floats:
    """Write out the word codes ``s``, entries by topics, from their residuals."""
    indptr, words, _ = documents
    gain = ONE / (_TWO * (coefficients.coupling + coefficients.word_l2))
    base = (_TWO * coefficients.coupling * codes - coefficients.word_l1) * gain
    s = Padded.of(beta).table[words] * (gain * residuals).astype(np.float32)[:, None]
    s += base.repeat(np.diff(indptr), axis=0)
    return np.maximum(s, 0, out=s)


# The topics, for fixed codes.


def topic_sums(
    documents: Documents,
    beta: Floats | Padded,
    coefficients: Coefficients,
    codes: Floats,
    residuals: Floats,
) -> tuple[Floats, float]:
    """Return the sums from which `poisson_topics` finds new topics, and the objective.

    The sums are words by two by topics: ``Σ_d w s β / μ``, and then ``Σ_d s``. They keep their
    padding, so that they add up quickly. The objective is without ``h``.
    """
    indptr, words, weights = documents
    table = Padded.of(beta).storage
    padded_codes = Padded.of(codes).storage
    sums = aligned(len(table), 2, table.shape[1])
    base = aligned(table.shape[1])
    word_penalties = add_codes(
        indptr, words, table, coefficients, padded_codes, residuals, base, sums
    )
    mu = weights / (1 + residuals)
    poisson_loss = (mu - weights * np.log(mu.astype(np.float32))).sum()
    document_penalties = (coefficients.document_l1 + coefficients.document_l2 * codes) * codes
    objective = word_penalties + poisson_loss + document_penalties.sum(dtype=np.float64)
    return sums, float(objective)


@kernel
def add_codes(
    indptr: Ints,
    words: Ints,
    beta: Floats,
    coefficients: Coefficients,
    codes: Floats,
    residuals: Floats,
    base: Floats,
    sums: Floats,
) -> float:
    """Add to the `sums` of `topic_sums`, and return ``Σ γ ‖s - θ‖² + ρ R(s)``."""
    width = beta.shape[1]
    penalty = 0.0
    for d in range(len(codes)):
        theta = codes[index(d)]
        gain = _set_base(theta, coefficients, base)
        linear = squares = gaps = splat(ZERO)
        for entry in range(index(indptr[d]), index(indptr[d + 1])):
            row = words[entry] * width
            push = splat(gain * residuals[entry])
            ratio = splat(1 + residuals[entry])  # w / μ
            for k in range(0, width, LANES):
                b = load(beta, row + k)
                at = 2 * row + k  # a word's two sums lie side by side
                s = maximum(load(base, k) + push * b, splat(ZERO))
                store(sums, at, load(sums, at) + ratio * (s * b))
                store(sums, at + width, load(sums, at + width) + s)
                gap = s - load(theta, k)
                linear += s
                squares += s * s
                gaps += gap * gap
        penalty += float(
            coefficients.word_l1 * total(linear) + coefficients.word_l2 * total(squares)
        )
        penalty += float(coefficients.coupling * total(gaps))
    return penalty


def poisson_topics(expected_counts: Floats, code_sums: Floats) -> Floats:
    """Minimise ``Σ_n b_n β_n - a_n log β_n`` over the simplex, for each topic.

    That is Jensen's bound on the Poisson loss. ``a`` is a row of `expected_counts`, all positive,
    and ``b`` is one of `code_sums`. The answer is ``a / (b + ν)``, for the Lagrange multiplier ν at
    which it sums to one.
    """
    topics = np.empty(expected_counts.shape, np.float64)
    solve_simplex(expected_counts, code_sums, topics)
    return topics


@kernel
def solve_simplex(expected_counts: Floats, code_sums: Floats, topics: Floats) -> None:
    """Fill `topics` for `poisson_topics`, by Newton's method on ν."""
    for k in range(len(expected_counts)):
        a = expected_counts[k]
        b = code_sums[k]
        topic = topics[k]
        # ν is shift - lowest, so that no pole is lost to rounding.
        lowest = np.inf
        for n in range(len(b)):
            lowest = min(lowest, b[n])
        shift = 0.0
        for n in range(len(b)):
            shift = max(shift, a[n] - (b[n] - lowest))
        # The sum is at least one, and its reciprocal is concave: Newton's steps rise to the root.
        for _ in range(_MOST_NEWTON_STEPS):
            mass = 0.0
            slope = 0.0
            for n in range(len(b)):
                inverse = 1 / max(b[n] - lowest + shift, a[n])
                topic[n] = a[n] * inverse
                mass += topic[n]
                slope += topic[n] * inverse
            if mass < 1 + 1e-9:
                break
            shift += mass * (mass - 1) / slope
