"""Sparse topical coding (Zhu and Xing, 2011). `gensim_ot.kernels.coding` states the objective."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.kernels import coding
from gensim_ot.kernels.simplex import poisson_topics
from gensim_ot.solvers.base import Solver, Step
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.stc_settings import LEAST_FLOOR, Choices, Objective, derive_objective
from gensim_ot.support.arrays import Floats, shares

if TYPE_CHECKING:
    from typing_extensions import Self

_LEAST_SMOOTHING = 1e-9  # a zero in a topic would stay for ever

_WARM_UP_STEPS, _ROUNDS_PER_PASS = 10, 1
_CODING_WARM_UP_STEPS, _MOST_ROUNDS, _CODE_TOLERANCE = 20, 100, 5e-3


class Statistics(NamedTuple):
    """Sums over documents; the arrays are words by topics."""

    claimed: Floats  # Σ w s β / μ: the part of each word's weight that a topic explains
    spent: Floats  # Σ s
    weight: float  # Σ w
    objective: float


@dataclass(frozen=True, eq=False, kw_only=True)
class StcSolver(Solver):
    """Block coordinate descent on codes and topics."""

    tolerance = 0.02

    objective: Objective

    @classmethod
    def start(
        cls, job: Job, topics: Floats, mass: Floats, choices: Choices, supervised: bool = False
    ) -> StcSolver:
        """Start from given topics."""
        frequencies = job.frequencies
        objective = derive_objective(choices, job.sample, frequencies, topics, mass, supervised)
        mass = mass * (objective.unit * len(job.sample.words) / mass.sum())
        return cls(topics=topics, mass=mass, objective=objective, frequencies=frequencies)

    def local_step(self, block: Block, cache: Cache) -> Statistics:
        """Improve the block's codes from where the last pass left them."""
        return self._steered_step(block, cache, self._no_steering(block))

    def global_step(self, statistics: Statistics) -> Step:
        """Minimise a majorant of the Poisson loss over each topic."""
        solver, objective = self._with_new_topics(statistics)
        return Step(solver, objective)

    @property
    def earlier_counts(self) -> Floats | float:
        """The earlier documents as pseudo-counts, with the smoothing that they brought."""
        if self.earlier is None or self.earlier_mass is None:
            return 0.0
        smoothing = self.objective.smoothing * self.earlier_mass.mean()
        return self.earlier * (self.earlier_mass[:, None] + smoothing)

    def document_codes(self, block: Block) -> Floats:
        """Return ``θ``, documents by topics."""
        return self._encode(self._problem(block), block)[0]

    def codes(self, block: Block) -> tuple[Floats, Floats]:
        """Return ``θ`` and ``s`` from one solve."""
        problem = self._problem(block)
        theta, pulls = self._encode(problem, block)
        return theta, coding.word_codes(*problem, theta, pulls)

    def word_codes(self, block: Block) -> Floats:
        """Return ``s``, the block's entries by topics."""
        return self.codes(block)[1]

    def proportions(self, block: Block) -> Floats:
        """Normalise the document codes."""
        return shares(self.document_codes(block))

    def word_shares(self, block: Block) -> Floats:
        """Split each word by the part that each topic plays in its reconstruction."""
        return shares(self.word_codes(block) * self._by_word[block.words])

    @cached_property
    def _by_word(self) -> Floats:
        return np.ascontiguousarray(self.topics.T)

    @cached_property
    def _terms(self) -> coding.Terms:
        o = self.objective
        word = (o.word_penalty, 0) if o.word_norm == "l1" else (0, o.word_penalty)
        document = (o.document_penalty, 0) if o.document_norm == "l1" else (0, o.document_penalty)
        return coding.Terms(*np.array([o.coupling, *word, *document, o.floor], np.float32))

    def _problem(self, block: Block) -> coding.Problem:
        return (
            (self._weighted(block) if self.objective.tfidf else block).arrays,
            self._by_word,
            self._terms,
        )

    def _weighted(self, block: Block) -> Block:
        return self.frequencies.log_tfidf(block)

    def _no_steering(self, block: Block) -> Floats:
        return np.zeros((len(block), len(self.topics)), np.float32)

    def _encode(self, problem: coding.Problem, block: Block) -> tuple[Floats, Floats]:
        codes, pulls = self._solve(problem, block)
        # The floor can explain all of a few rare words, which would leave them without a topic.
        blank = (codes.max(axis=1, initial=0) == 0) & (block.sizes > 0)
        if blank.any():
            documents, topics, terms = self._problem(again := block.select(blank))
            bare = terms._replace(floor=np.float32(LEAST_FLOOR * self.objective.unit))
            codes[blank], pulls[blank[block.owners]] = self._solve((documents, topics, bare), again)
        return codes, pulls

    def _solve(self, problem: coding.Problem, block: Block) -> tuple[Floats, Floats]:
        codes, steering = coding.warm_up(*problem, _CODING_WARM_UP_STEPS), self._no_steering(block)
        return codes, coding.improve_codes(*problem, steering, codes, _MOST_ROUNDS, _CODE_TOLERANCE)

    def _cached_codes(self, block: Block, cache: Cache) -> Floats:
        if "codes" not in cache:
            cache["codes"] = coding.warm_up(*self._problem(block), _WARM_UP_STEPS)
        return cache["codes"]

    def _steered_step(self, block: Block, cache: Cache, steering: Floats) -> Statistics:
        problem, codes = self._problem(block), self._cached_codes(block, cache)
        pulls = coding.improve_codes(*problem, steering, codes, _ROUNDS_PER_PASS, 0.0)
        claimed, spent, objective = coding.topic_sums(*problem, codes, pulls)
        return Statistics(claimed, spent, float(problem[0][2].sum(dtype=np.float64)), objective)

    def _with_new_topics(self, statistics: Statistics) -> tuple[Self, float]:
        """Also return the objective at the old topics, with its term for the pseudo-counts."""
        claimed = np.ascontiguousarray(statistics.claimed.T, dtype=np.float64)
        spent = np.ascontiguousarray(statistics.spent.T, dtype=np.float64)
        smoothing = max(self.objective.smoothing, _LEAST_SMOOTHING)
        prior = smoothing * statistics.weight / claimed.size + self.earlier_counts
        topics = poisson_topics(claimed + prior, spent)
        objective = statistics.objective - (prior * np.log(self.topics)).sum(dtype=np.float64)
        return self.with_counted_topics(topics, claimed.sum(axis=1)), float(objective)
