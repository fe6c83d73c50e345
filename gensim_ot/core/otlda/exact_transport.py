"""The exact method's inner problems: Sinkhorn's costs, and barycenters, each to convergence.

A pair's plan is ``diag(u) K diag(v)``. A sweep sets ``u = β / K v``, and then ``v = d / Kᵀu``. For
a barycenter it first makes ``β`` the weighted geometric mean of its documents' ``K v``. At any
``v``,

    γ (d · log v - β · log K v + β · log β)

is a lower bound on the pair's cost ``⟨P, C⟩ + γ Σ P log P``, and at the solution it is that cost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.kernels.dense_sinkhorn import add_kernel_times_u, kernel_times_v
from gensim_ot.core.otlda.anderson import Anderson
from gensim_ot.core.otlda.dense_kernel import SLAB_WIDTH, DenseKernel
from gensim_ot.core.otlda.pairs import Pairs
from gensim_ot.core.workers import Workers, tiles

# By the bytes of a number: the mass that may miss a document's marginal, and the least log v.
_TOLERANCES, _LEAST_LOGS = {4: 1e-5, 8: 1e-7}, {4: -45.0, 8: -400.0}
_MOST_SWEEPS = 5_000
_MOST_TASKS, _TASK_PRODUCTS = 8, 2**21


class Solution(NamedTuple):
    """Where the sweeps ended."""

    pairs: Pairs
    values: Floats  # the costs by pair, or the barycenters by topic
    unsolved: int  # problems that ran out of sweeps


class _Sums(NamedTuple):
    """Over slabs."""

    ktu: Floats  # by entry
    others: Floats


@dataclass(frozen=True)
class Sinkhorn:
    """Solves many pairs at once."""

    kernel: DenseKernel
    workers: Workers

    def costs(self, pairs: Pairs, topics: Floats, ceilings: Floats | None = None) -> Solution:
        """Find each pair's cost. One that is certain to pass its ceiling is left at a bound."""
        gamma, beta = self.kernel.regularizer, self.kernel.in_slabs(topics)
        entropies = -xlogy(topics, topics).sum(axis=1)

        def sweep(own: Pairs, _: Floats) -> tuple[Floats, Floats]:
            def with_topics(slab: int, log_kv: Floats) -> tuple[Floats, Floats]:
                rows = beta[slab].take(own.topics, axis=0)
                return rows, np.einsum("pc,pc->p", rows, log_kv)

            ktu, crossed = self._sweep(own, with_topics)
            return ktu, own.sums(own.masses * own.log_v) - crossed - entropies[own.topics]

        limits = np.full(len(pairs), np.inf) if ceilings is None else ceilings / gamma
        found = self._converged(pairs, np.arange(len(pairs)), np.ones(len(pairs)), limits, sweep)
        return found._replace(values=gamma * found.values)

    def lower_bounds(self, pairs: Pairs, topics: Floats) -> Floats:
        """Return pairs by topics: what each pair's ``v`` proves of its document's costs."""
        pairs, beta = _normalised(pairs), self.kernel.in_slabs(topics)
        crossed = self._sweep(pairs, lambda slab, log_kv: (None, log_kv @ beta[slab].T)).others
        bounds = pairs.sums(pairs.masses * pairs.log_v)[:, None] - crossed
        return self.kernel.regularizer * (bounds + xlogy(topics, topics).sum(axis=1))

    def barycenters(self, pairs: Pairs, weights: Floats, log_priors: Floats) -> Solution:
        """Find each topic's barycenter. The pairs are in the order of their topics.

        A topic's `weights` sum to one. Or they sum to less, and its row of `log_priors` is the
        logarithm of an earlier topic, times the rest.
        """
        count, size = log_priors.shape
        priors, found = self.kernel.in_slabs(log_priors), np.zeros_like(log_priors)
        exists = self.kernel.in_slabs(np.ones((1, size)))

        def sweep(own: Pairs, own_weights: Floats) -> tuple[Floats, Floats]:
            starts = own.topics.searchsorted(np.arange(count + 1))
            by_topic = own_weights.astype(priors.dtype), np.arange(len(own)), starts
            means, beta = sparse.csr_matrix(by_topic, (count, len(own))), np.empty_like(priors)

            def with_means(slab: int, log_kv: Floats) -> tuple[Floats, Floats]:
                beta[slab] = np.exp(means @ log_kv + priors[slab]) * exists[slab]
                return beta[slab].take(own.topics, axis=0), beta[slab].sum(axis=1)

            ktu, totals = self._sweep(own, with_means)
            present = np.unique(own.topics)
            found[present] = beta.swapaxes(0, 1).reshape(count, -1)[present, :size]
            gains = means.astype(np.float64) @ own.sums(own.masses * own.log_v)
            return ktu / totals[own.topics].repeat(own.sizes), (gains - np.log(totals))[present]

        problems = np.unique(pairs.topics, return_inverse=True)[1]
        limits = np.full(problems.max() + 1, np.inf)
        return self._converged(pairs, problems, weights, limits, sweep)._replace(values=found)

    def _converged(
        self,
        pairs: Pairs,
        problems: Ints,
        weights: Floats,
        limits: Floats,
        sweep: Callable[[Pairs, Floats], tuple[Floats, Floats]],
    ) -> Solution:
        """Sweep each problem until its marginals hold, or its dual value passes its limit."""
        tolerance = _TOLERANCES[self.kernel.slabs.itemsize]
        log_v, duals, unsolved = pairs.log_v.copy(), np.empty(len(limits)), 0
        for open_pairs in pairs.batches(problems):
            own = pairs.take(open_pairs)
            open_problems, places = np.unique(problems[open_pairs], return_inverse=True)
            sizes = np.bincount(places, own.sizes).astype(np.int64)
            anderson = Anderson(
                sizes, weights[open_pairs].repeat(own.sizes) * own.masses, tolerance
            )
            for _ in range(_MOST_SWEEPS):
                ktu, duals[open_problems] = sweep(normal := _normalised(own), weights[open_pairs])
                log_v[pairs.entries_of(open_pairs)] = normal.log_v
                misses = own.sums(np.abs(np.exp(normal.log_v) * ktu - own.masses))
                is_open = np.bincount(places, weights[open_pairs] * misses) > tolerance
                is_open &= duals[open_problems] <= limits[open_problems]
                image = np.log(own.masses / ktu) + (own.log_v - normal.log_v)
                own = own.with_scalings(anderson.propose(own.log_v, image, duals[open_problems]))
                if not is_open.all():
                    (kept,) = np.nonzero(is_open[places])
                    own, open_pairs = own.take(kept), open_pairs[kept]
                    open_problems, places = np.unique(problems[open_pairs], return_inverse=True)
                    anderson.keep(is_open)
                if not len(own):
                    break
            unsolved += len(open_problems)
        return Solution(pairs.with_scalings(log_v), duals, unsolved)

    def _sweep(
        self, pairs: Pairs, on_slab: Callable[[int, Floats], tuple[Floats | None, Floats]]
    ) -> _Sums:
        """Return ``Kᵀu``. From a slab of ``log K v``, `on_slab` gives ``β`` and a term to sum."""
        slabs, documents = self.kernel.slabs, (pairs.indptr, pairs.words)
        v = np.exp(np.maximum(pairs.log_v, _LEAST_LOGS[slabs.itemsize])).astype(slabs.dtype)

        def task(own: slice) -> _Sums:
            kv, log_kv = np.empty((2, len(pairs), SLAB_WIDTH), slabs.dtype)
            ktu, others = np.zeros(len(v)), np.zeros(1)
            for slab in range(own.start, own.stop):
                kernel_times_v(*documents, v, slabs[slab], kv)
                beta, term = on_slab(slab, np.log(kv, out=log_kv))
                others = others + term
                if beta is not None:
                    add_kernel_times_u(*documents, np.divide(beta, kv, out=kv), slabs[slab], ktu)
            return _Sums(ktu, others)

        count = np.clip(len(v) * len(slabs) * SLAB_WIDTH // _TASK_PRODUCTS, 1, _MOST_TASKS)
        workers = self.workers if count > 1 else Workers()
        return workers.total(task, tiles(len(slabs), -(-len(slabs) // count)))


def _normalised(pairs: Pairs) -> Pairs:
    """Make each pair's largest ``v`` one. Its scale is free, and would otherwise drift."""
    largest = np.maximum.reduceat(pairs.log_v, pairs.indptr[:-1])
    return pairs.with_scalings(pairs.log_v - largest.repeat(pairs.sizes))
