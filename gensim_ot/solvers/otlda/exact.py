"""OTLDA as the paper states it: a dense cost, and every inner problem solved to convergence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.dense import MARGINAL_TOLERANCE, DenseGeometry
from gensim_ot.solvers.base import Step, as_topics
from gensim_ot.solvers.otlda.base import (
    Regularizers,
    TransportSolver,
    default_temperature,
    normalised,
)
from gensim_ot.solvers.start import Start
from gensim_ot.support.alerts import ConvergenceWarning, warn
from gensim_ot.support.arrays import Floats, Ints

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

    geometry: DenseGeometry
    iterate: Floats | None = None  # step 3's barycenters so far, within a pass
    projections: int = 0

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        geometry: DenseGeometry,
        start: Start,
        temperature: float | None,
    ) -> ExactTransportSolver:
        """Start the topics as the means of their parts."""
        topics, mass = start.mean_topics(data.rng("spare topics"))
        solver = cls(
            topics=as_topics(topics.astype(np.float64), np.float64),
            mass=mass,
            frequencies=data.frequencies,
            mixed=False,
            temperature=np.nan,
            geometry=geometry,
        )
        temperature = temperature or default_temperature(
            solver.as_distributions(data.sample), solver.smoothed, geometry.cost_regularizer
        )
        return replace(solver, temperature=temperature)

    def local_step(self, block: Block, cache: Cache) -> Statistics:
        """Take one Sinkhorn sweep between each document and the barycenters that it weighs on."""
        if "assignment" not in cache or cache["assignment"].topics is not self.topics:
            cache["assignment"] = self._assign(block)
        _, plan, cost, scalings, unsolved = cache["assignment"]
        barycenters = self.topics if self.iterate is None else self.iterate
        log_sums = np.zeros_like(barycenters)
        for (d, words, masses), v in zip(self._documents(block), scalings, strict=True):
            own = np.flatnonzero(plan[d])
            v[own], kv = self.geometry.topic_kernel.sweep(words, masses, barycenters[own], v[own])
            log_sums[own] += plan[d, own, None] * np.log(kv)
        return Statistics(log_sums, plan.sum(axis=0), cost, entr(plan).sum(), unsolved)

    def global_step(self, statistics: Statistics) -> Step:
        """Project; once the barycenters have settled, make them the topics."""
        moved = self.topics_from_logs(self.log_barycenters(statistics.log_sums, statistics.mass))
        objective = self.objective(statistics.cost, statistics.entropy, statistics.mass.sum())
        settled = self.iterate is not None and bool(
            np.abs(moved - self.iterate).sum(axis=1).max() < MARGINAL_TOLERANCE
        )
        if not settled and self.projections < _MOST_PROJECTIONS:
            solver = replace(self, iterate=moved, projections=self.projections + 1)
            return Step(solver, objective, ends_pass=False)
        mass = self.total_mass(statistics.mass)
        solver = replace(self, topics=moved, mass=mass, iterate=None, projections=0)
        return Step(solver, objective, inner_converged=settled and not statistics.unsolved)

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        return Regularizers(
            self.geometry.cost_regularizer, self.temperature, self.geometry.topic_regularizer
        )

    @cached_property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return np.einsum("wu,ku->wk", self.geometry.cost_kernel.by_document_word, self.topics)

    def as_distributions(self, block: Block) -> Block:
        """Normalise the counts."""
        return normalised(block)

    @property
    def largest_cost(self) -> float:
        """The cost matrix's largest entry."""
        return float(self.geometry.cost_matrix.max())

    def solve_costs(self, block: Block) -> Floats:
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
        return self.geometry.cost_matrix[np.ix_(topic_words, document_words)]

    def _documents(self, block: Block) -> Iterator[tuple[int, Ints, Floats]]:
        for d, (start, stop) in enumerate(pairwise(block.indptr)):
            if stop > start:
                weights = block.weights[start:stop].astype(np.float64)
                yield d, block.words[start:stop], weights / weights.sum()

    def _solve(self, block: Block) -> tuple[Floats, list[Floats], int]:
        costs, scalings, unsolved = np.zeros((len(block), len(self.topics))), [], 0
        for d, words, masses in self._documents(block):
            costs[d], v, converged = self.geometry.cost_kernel.solve(words, masses, self.topics)
            scalings.append(v)
            unsolved += not converged
        return costs, scalings, unsolved

    def _assign(self, block: Block) -> _Assignment:
        costs, scalings, unsolved = self._solve(block)
        if (extra := self.embedding_costs(block)) is not None:
            costs += extra
        plan = self.assign(costs) * block.lengths[:, None]
        plan[plan < _NEGLIGIBLE_SHARE * block.lengths[:, None]] = 0
        return _Assignment(self.topics, plan, float((plan * costs).sum()), scalings, unsolved)
