"""OTLDA as the paper states it: a dense cost, and every inner problem solved to convergence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.geometry.cost import derive_toll, mean_word_cost, word_costs
from gensim_ot.geometry.dense import LARGEST_EXPONENT, MARGINAL_TOLERANCE, DenseKernel
from gensim_ot.solvers import groundwork, otlda
from gensim_ot.solvers.base import Step, as_topics, transient
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.otlda import Regularizers, TransportSolver
from gensim_ot.solvers.start import cluster_documents, cluster_means
from gensim_ot.support.alerts import ConvergenceWarning, warn
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.checks import require_memory

_MOST_PROJECTIONS = 5_000
_NEGLIGIBLE_SHARE = 1e-12


class Statistics(NamedTuple):
    """Sums over documents, weighted by ``π`` in tokens."""

    log_sums: Floats
    mass: Floats
    cost: float
    entropy: float
    unsolved: int  # documents whose Sinkhorn ran out of sweeps


class _Assignment(NamedTuple):
    """Steps 1 and 2 for one block, and the scalings that step 3 goes on from."""

    topics: Floats
    plan: Floats
    cost: float
    scalings: list[Floats]
    unsolved: int


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactTransportSolver(TransportSolver):
    """The paper's algorithm 1.

    A pass takes steps 1 and 2 once, then sweeps the blocks with iterative Bregman projections
    until the barycenters settle.
    """

    tolerance = 0.001
    takes_minibatches = False

    cost_matrix: Floats
    embedding: Floats | None  # None when the costs are the user's own
    cost_regularizer: float
    topic_regularizer: float
    barycenters: Floats | None = transient()  # step 3's iterate, within a pass
    projections: int = transient(0)

    @classmethod
    def start(
        cls,
        job: Job,
        num_topics: int,
        chosen: Regularizers,
        pretrained: Floats | None,
        own_costs: Floats | None,
    ) -> ExactTransportSolver:
        """Build the cost matrix, and start the topics as the means of document clusters."""
        _require_memory(job, num_topics)
        embedding = groundwork.corpus_embedding(job, pretrained)
        blur = otlda.TOPIC_BLUR * mean_word_cost(embedding)
        toll = derive_toll(embedding, job.frequencies.by_word, blur)
        costs = word_costs(embedding.astype(np.float64), toll) if own_costs is None else own_costs
        # Proposition 1 needs steps 1 and 3 to share their regulariser.
        shared = (
            max(
                blur if own_costs is None else otlda.TOPIC_BLUR * costs.mean(),
                costs.max() / LARGEST_EXPONENT,
            )
            or 1.0
        )
        labels = cluster_documents(job, embedding, num_topics)
        topics, mass = cluster_means(job, labels, num_topics)
        solver = cls(
            topics=as_topics(topics.astype(np.float64), np.float64),
            mass=mass,
            frequencies=job.frequencies,
            toll=toll,
            temperature=np.nan,
            cost_matrix=costs,
            embedding=embedding if own_costs is None else None,
            cost_regularizer=float(chosen.cost or shared),
            topic_regularizer=float(chosen.topic or shared),
        )
        solver._check_range()
        temperature = chosen.proportion or otlda.default_temperature(
            solver.as_distributions(job.sample), solver.smoothed, solver.cost_regularizer
        )
        return replace(solver, temperature=temperature)

    def resume(
        self, job: Job, pretrained: Floats | None, own_costs: Floats | None
    ) -> ExactTransportSolver:
        """Prepare to learn from more documents, and give their new words a place."""
        _require_memory(job, len(self.topics))
        solver = self.remembering(job, np.median(self.topics, 1, keepdims=True))
        if own_costs is not None:
            solver = replace(solver, cost_matrix=own_costs)
        elif self.embedding is not None and len(job.columns) > len(self.embedding):
            embedding = groundwork.extended_embedding(
                job, self.embedding, solver.frequencies, pretrained
            )
            costs = word_costs(embedding.astype(np.float64), self.toll)
            solver = replace(solver, embedding=embedding, cost_matrix=costs)
        solver._check_range()
        return solver

    def local_step(self, block: Block, cache: Cache) -> Statistics:
        """Take one Sinkhorn sweep between each document and the barycenters that it weighs on."""
        if "assignment" not in cache or cache["assignment"].topics is not self.topics:
            cache["assignment"] = self._assign(block)
        _, plan, cost, scalings, unsolved = cache["assignment"]
        barycenters = self.topics if self.barycenters is None else self.barycenters
        log_sums = np.zeros_like(barycenters)
        for (d, words, masses), v in zip(self._documents(block), scalings, strict=True):
            own = np.flatnonzero(plan[d])
            v[own], kv = self._topic_kernel.sweep(words, masses, barycenters[own], v[own])
            log_sums[own] += plan[d, own, None] * np.log(kv)
        return Statistics(log_sums, plan.sum(axis=0), cost, entr(plan).sum(), unsolved)

    def global_step(self, statistics: Statistics) -> Step:
        """Project; once the barycenters have settled, make them the topics."""
        moved = self.topics_from_logs(self.log_barycenters(statistics.log_sums, statistics.mass))
        objective = self.objective(statistics.cost, statistics.entropy, statistics.mass.sum())
        settled = self.barycenters is not None and bool(
            np.abs(moved - self.barycenters).sum(axis=1).max() < MARGINAL_TOLERANCE
        )
        if not settled and self.projections < _MOST_PROJECTIONS:
            solver = self._replace(barycenters=moved, projections=self.projections + 1)
            return Step(solver, objective, ends_pass=False)
        mass = self.total_mass(statistics.mass)
        solver = self._replace(topics=moved, mass=mass, barycenters=None, projections=0)
        return Step(solver, objective, inner_converged=settled and not statistics.unsolved)

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        return Regularizers(self.cost_regularizer, self.temperature, self.topic_regularizer)

    @cached_property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return np.einsum("wu,ku->wk", self._cost_kernel.by_document_word, self.topics)

    def as_distributions(self, block: Block) -> Block:
        """Normalise the counts."""
        return otlda.normalised(block)

    def costs(self, block: Block) -> Floats:
        """Return ``⟨P, C⟩ + γ Σ P log P`` to all topics."""
        costs, _, unsolved = self._solve(block)
        if unsolved:
            warn(
                f"Sinkhorn did not converge for {unsolved} documents. Raise cost_regularizer.",
                ConvergenceWarning,
            )
        return costs

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Look a part of the cost matrix up."""
        return self.cost_matrix[np.ix_(topic_words, document_words)]

    @cached_property
    def _cost_kernel(self) -> DenseKernel:
        return DenseKernel(self.cost_matrix, self.cost_regularizer)

    @cached_property
    def _topic_kernel(self) -> DenseKernel:
        if self.topic_regularizer == self.cost_regularizer:
            return self._cost_kernel
        return DenseKernel(self.cost_matrix, self.topic_regularizer)

    def _replace(self, **changes: Any) -> ExactTransportSolver:
        """Change fields other than the geometry, without computing the kernels again."""
        solver = replace(self, **changes)
        vars(solver).update(_cost_kernel=self._cost_kernel, _topic_kernel=self._topic_kernel)
        return solver

    def _documents(self, block: Block) -> Iterator[tuple[int, Ints, Floats]]:
        for d, (start, stop) in enumerate(pairwise(block.offsets)):
            if stop > start:
                weights = block.weights[start:stop].astype(np.float64)
                yield d, block.words[start:stop], weights / weights.sum()

    def _solve(self, block: Block) -> tuple[Floats, list[Floats], int]:
        costs, scalings, unsolved = np.zeros((len(block), len(self.topics))), [], 0
        for d, words, masses in self._documents(block):
            costs[d], v, converged = self._cost_kernel.solve(words, masses, self.topics)
            scalings.append(v)
            unsolved += not converged
        return costs, scalings, unsolved

    def _assign(self, block: Block) -> _Assignment:
        costs, scalings, unsolved = self._solve(block)
        plan = self.assign(costs) * block.lengths[:, None]
        plan[plan < _NEGLIGIBLE_SHARE * block.lengths[:, None]] = 0
        return _Assignment(self.topics, plan, float((plan * costs).sum()), scalings, unsolved)

    def _check_range(self) -> None:
        smallest = self.cost_matrix.max() / LARGEST_EXPONENT
        if min(self.cost_regularizer, self.topic_regularizer) < smallest:
            raise ValueError(
                f"With costs up to {self.cost_matrix.max():g}, cost_regularizer and "
                f"topic_regularizer must be at least {smallest:.3g}, or exp(-cost / regularizer) "
                "underflows. Raise them, or clip the costs."
            )


def _require_memory(job: Job, num_topics: int) -> None:
    require_memory(
        8 * (4 * len(job.columns) ** 2 + job.corpus.size.entries * num_topics),
        f"The exact method on {len(job.columns):,} words and {len(job.corpus):,} documents",
        "Leave out exact=True and cost_matrix, or use fewer words and documents.",
    )
