"""The inner problems of exact OTLDA: Sinkhorn's costs, and barycenters, each to convergence.

The cost between a topic ``β`` and a document ``d`` is that of entropic optimal transport::

    OT(β, d) = min_P  ⟨P, C⟩ + γ Σ P log P     with  P 1 = β  and  Pᵀ1 = d

Its solution is ``P = diag(u) K diag(v)``, with ``K = exp(-C / γ)``. A *sweep* sets ``u = β / K v``,
and then ``v = d / Kᵀu``. For a barycenter, it first makes ``β`` the weighted geometric mean of its
documents' ``K v``. At any ``v``, the *dual value*::

    γ (d · log v - β · log K v + β · log β)

is a lower bound on the cost. Each sweep raises it, and at the solution it is the cost.
"""

from __future__ import annotations

import math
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
from gensim_ot.core.otlda.pairs import TransportPairs
from gensim_ot.core.workers import Workers, tiles

# These two depend on the kernel's precision.
_TOLERANCES = {"float32": 1e-5, "float64": 1e-7}  # the mass that may miss a document's marginal
_LEAST_LOG_V = {"float32": -45.0, "float64": -400.0}  # keeps K v from underflowing
_MOST_SWEEPS = 5_000

# A sweep is shared among threads in a few tasks, if it is large enough to repay that.
_MOST_TASKS = 8
_TASK_PRODUCTS = 2**21  # multiply-adds in one task, at least

# Takes some pairs and their weights. Returns Kᵀu by entry, and their problems' dual values over γ.
_Sweep = Callable[[TransportPairs, Floats], tuple[Floats, Floats]]
# Takes a slab's number and log K v on it. Returns each pair's β there, or None if no Kᵀu is
# wanted, and any array that is to be added up over the slabs.
_OnSlab = Callable[[int, Floats], tuple[Floats | None, Floats]]


class Solution(NamedTuple):
    """Where the sweeps ended."""

    pairs: TransportPairs  # with their final scalings
    values: Floats  # the costs by pair, or the barycenters by topic
    unsolved: int  # the number of problems that ran out of sweeps


class _SlabSums(NamedTuple):
    """What a sweep adds up over the slabs."""

    ktu: Floats  # Kᵀu, by entry
    terms: Floats  # those that an `_OnSlab` returns


@dataclass(frozen=True)
class Sinkhorn:
    """Solves entropic optimal transport under one dense kernel, for many pairs at once."""

    kernel: DenseKernel
    workers: Workers

    def costs(
        self, pairs: TransportPairs, topics: Floats, ceilings: Floats | None = None
    ) -> Solution:
        """Find each pair's cost ``OT(β, d)``, which is the paper's equation 2.

        A cost that is certain to pass its ceiling is left at a lower bound above that ceiling.
        """
        gamma = self.kernel.regularizer
        topic_slabs = self.kernel.in_slabs(topics)
        entropies = -xlogy(topics, topics).sum(axis=1)

        def sweep(batch: TransportPairs, _: Floats) -> tuple[Floats, Floats]:
            def look_up_topics(slab: int, log_kv: Floats) -> tuple[Floats, Floats]:
                beta = topic_slabs[slab].take(batch.topics, axis=0)
                return beta, np.einsum("pc,pc->p", beta, log_kv)

            ktu, beta_log_kv = self._products(batch, look_up_topics)
            return ktu, _d_log_v(batch) - beta_log_kv - entropies[batch.topics]

        solution = self._converge(
            sweep,
            pairs,
            problems=np.arange(len(pairs)),
            weights=np.ones(len(pairs)),
            ceilings=np.full(len(pairs), np.inf) if ceilings is None else ceilings / gamma,
        )
        return solution._replace(values=gamma * solution.values)

    def lower_bounds(self, pairs: TransportPairs, topics: Floats) -> Floats:
        """Return pairs by topics: the dual value of each pair's ``v`` with every topic."""
        pairs = pairs.rescaled()
        topic_slabs = self.kernel.in_slabs(topics)

        def meet_all_topics(slab: int, log_kv: Floats) -> tuple[None, Floats]:
            return None, log_kv @ topic_slabs[slab].T

        beta_log_kv = self._products(pairs, meet_all_topics).terms
        beta_log_beta = xlogy(topics, topics).sum(axis=1)
        return self.kernel.regularizer * (_d_log_v(pairs)[:, None] - beta_log_kv + beta_log_beta)

    def barycenters(self, pairs: TransportPairs, weights: Floats, log_priors: Floats) -> Solution:
        """Find each topic's ``argmin_β Σ_i weight_i OT(β, d_i)``, which is the paper's equation 5.

        The pairs are in the order of their topics. A topic's `weights` sum to one. Or they sum to
        less, and its row of `log_priors` is the logarithm of an earlier topic, times the rest.
        """
        num_topics, num_words = log_priors.shape
        prior_slabs = self.kernel.in_slabs(log_priors)
        is_word = self.kernel.in_slabs(np.ones((1, num_words)))  # zero in the padding
        barycenters = np.zeros_like(log_priors)

        def sweep(batch: TransportPairs, batch_weights: Floats) -> tuple[Floats, Floats]:
            # Topics by pairs: a product with it takes each topic's weighted mean.
            indptr = batch.topics.searchsorted(np.arange(num_topics + 1))
            averaging = sparse.csr_matrix(
                (batch_weights.astype(prior_slabs.dtype), np.arange(len(batch)), indptr),
                shape=(num_topics, len(batch)),
            )
            topic_slabs = np.empty_like(prior_slabs)

            def take_geometric_means(slab: int, log_kv: Floats) -> tuple[Floats, Floats]:
                topic_slabs[slab] = np.exp(averaging @ log_kv + prior_slabs[slab]) * is_word[slab]
                return topic_slabs[slab].take(batch.topics, axis=0), topic_slabs[slab].sum(axis=1)

            # A mean's total is known only after the last slab, so Kᵀu is divided by it afterwards.
            ktu, totals = self._products(batch, take_geometric_means)
            topics = np.unique(batch.topics)
            means = topic_slabs.swapaxes(0, 1).reshape(num_topics, -1)
            barycenters[topics] = means[topics, :num_words]
            duals = averaging.astype(np.float64) @ _d_log_v(batch) - np.log(totals)
            return ktu / batch.spread(totals[batch.topics]), duals[topics]

        used_topics, problems = np.unique(pairs.topics, return_inverse=True)
        no_ceilings = np.full(len(used_topics), np.inf)
        solution = self._converge(sweep, pairs, problems, weights, no_ceilings)
        return solution._replace(values=barycenters)

    def _converge(
        self,
        sweep: _Sweep,
        pairs: TransportPairs,
        problems: Ints,
        weights: Floats,
        ceilings: Floats,
    ) -> Solution:
        """Sweep each problem until its marginals hold, or its dual value passes its ceiling.

        A problem is one pair for a cost, and all of a topic's pairs for a barycenter. `problems`
        and `weights` are by pair. `ceilings` and the solution's values are by problem.
        """
        tolerance = _TOLERANCES[self.kernel.slabs.dtype.name]
        log_v = pairs.log_v.copy()
        duals = np.empty(len(ceilings))
        unsolved = 0
        for open_pairs in pairs.batches(problems):
            batch = pairs.take(open_pairs)
            open_problems, problem_of_pair = np.unique(problems[open_pairs], return_inverse=True)
            anderson = Anderson(
                sizes=np.bincount(problem_of_pair, batch.block.sizes).astype(np.int64),
                weights=batch.spread(weights[open_pairs]) * batch.masses,
                slack=tolerance,
            )
            for _ in range(_MOST_SWEEPS):
                rescaled = batch.rescaled()
                ktu, open_duals = sweep(rescaled, weights[open_pairs])
                duals[open_problems] = open_duals
                log_v[pairs.entries_of(open_pairs)] = rescaled.log_v

                # The documents' marginal is v Kᵀu, and should be d.
                missed = batch.sums(np.abs(np.exp(rescaled.log_v) * ktu - batch.masses))
                is_open = np.bincount(problem_of_pair, weights[open_pairs] * missed) > tolerance
                is_open &= open_duals <= ceilings[open_problems]

                # The plain step is v = d / Kᵀu. Anderson needs it at the scale that it proposed.
                image = np.log(batch.masses / ktu) + (batch.log_v - rescaled.log_v)
                batch = batch.with_scalings(anderson.propose(batch.log_v, image, open_duals))

                if not is_open.all():
                    still_open = np.flatnonzero(is_open[problem_of_pair])
                    batch = batch.take(still_open)
                    open_pairs = open_pairs[still_open]
                    open_problems, problem_of_pair = np.unique(
                        problems[open_pairs], return_inverse=True
                    )
                    anderson.keep(is_open)
                if not len(batch):
                    break
            unsolved += len(open_problems)
        return Solution(pairs.with_scalings(log_v), duals, unsolved)

    def _products(self, pairs: TransportPairs, on_slab: _OnSlab) -> _SlabSums:
        """Take a sweep's two products, ``K v`` and then ``Kᵀu``, one slab of the kernel at a time.

        Between them, `on_slab` gives the ``β`` for ``u = β / K v``.
        """
        slabs = self.kernel.slabs
        indptr, words, _ = pairs.block.arrays
        v = np.exp(np.maximum(pairs.log_v, _LEAST_LOG_V[slabs.dtype.name])).astype(slabs.dtype)

        def sum_slabs(numbers: slice) -> _SlabSums:
            kv, log_kv = np.empty((2, len(pairs), SLAB_WIDTH), slabs.dtype)
            ktu = np.zeros(len(v))
            terms = np.zeros(1)
            for slab in range(numbers.start, numbers.stop):
                kernel_times_v(indptr, words, v, slabs[slab], kv)
                beta, term = on_slab(slab, np.log(kv, out=log_kv))
                terms = terms + term
                if beta is not None:
                    u = np.divide(beta, kv, out=kv)
                    add_kernel_times_u(indptr, words, u, slabs[slab], ktu)
            return _SlabSums(ktu, terms)

        products = len(v) * len(slabs) * SLAB_WIDTH
        tasks = min(max(products // _TASK_PRODUCTS, 1), _MOST_TASKS)
        workers = self.workers if tasks > 1 else Workers()
        return workers.total(sum_slabs, tiles(len(slabs), math.ceil(len(slabs) / tasks)))


def _d_log_v(pairs: TransportPairs) -> Floats:
    """Return ``d · log v`` of each pair, the document's term of the dual value."""
    return pairs.sums(pairs.masses * pairs.log_v)
