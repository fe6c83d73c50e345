"""Sparse topical coding (Zhu and Xing, 2011). `kernels.sparse_coding` states the objective."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import weigh, word_relevance
from gensim_ot.core.kernels import sparse_coding
from gensim_ot.core.kernels.product import Padded
from gensim_ot.core.kernels.sparse_coding import poisson_topics
from gensim_ot.core.solver import CountingSolver, Initialization, Method, Step
from gensim_ot.core.stc.penalties import LEAST_FLOOR, Objective, StcOptions, derive_objective
from gensim_ot.core.workers import tiles

if TYPE_CHECKING:
    from typing_extensions import Self

_LEAST_SMOOTHING = 1e-9  # a zero in a topic would stay for ever

_TILE_ENTRIES = 2**19  # of the topic step, which works in float64
_WARM_UP_STEPS = 6
_CODING_WARM_UP_STEPS, _MOST_ROUNDS, _CODE_TOLERANCE = 20, 100, 5e-3


class StcStatistics(NamedTuple):
    """Sums over documents."""

    # Words by two by padded topics: Σ w s β / μ, the weight that a topic explains, and Σ s.
    by_word: Floats
    weight: float  # Σ w
    objective: float


@dataclass(frozen=True, eq=False, kw_only=True)
class StcSolver(CountingSolver):
    """Block coordinate descent on codes and topics."""

    tolerance = 0.02

    objective: Objective
    relevance: Floats | None  # by word: how much it says about the labels, or else the start

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        start: Initialization,
        options: StcOptions,
    ) -> StcSolver:
        """Start the topics as the means of their parts."""
        frequencies, labels = data.frequencies, data.sample.metadata.get("labels")
        relevance, (topics, mass) = data.workers.together(
            partial(word_relevance, start.parts, start.topics if labels is None else labels),
            partial(start.mean_topics, data.rng("spare topics")),
        )
        supervised = labels is not None
        objective = derive_objective(options, data.sample, frequencies, topics, mass, supervised)
        return cls(
            relevance=relevance,
            mixed=start.mixed,
            topics=topics,
            mass=mass * (objective.unit * len(data.sample.words) / mass.sum()),
            frequencies=frequencies,
            objective=objective,
        )

    def local_step(self, block: Block, cache: Cache) -> StcStatistics:
        """Improve the block's codes from where the last pass left them."""
        codes = self._cached_codes(block, cache)
        problem = cache["documents"], self._by_word, self._terms
        residuals = self._improve(problem, block, cache)
        by_word, objective = sparse_coding.topic_sums(*problem, codes, residuals)
        return StcStatistics(by_word, float(problem[0][2].sum(dtype=np.float64)), objective)

    def global_step(self, statistics: StcStatistics) -> Step:
        """Minimise a majorant of the Poisson loss over each topic."""
        solver, objective = self._with_new_topics(statistics)
        return Step(solver, objective)

    @property
    def prior_counts(self) -> Floats | float:
        """The earlier documents as pseudo-counts, with the smoothing that they brought."""
        if self.prior is None:
            return 0.0
        smoothing = self.objective.smoothing * self.prior.mass.mean()
        return self.prior.topics * (self.prior.mass[:, None] + smoothing)

    def document_codes(self, block: Block) -> Floats:
        """Return ``θ``, documents by topics."""
        return self._encode(self._problem(block), block)[0]

    def codes(self, block: Block) -> tuple[Floats, Floats]:
        """Return ``θ`` and ``s`` from one solve."""
        problem = self._problem(block)
        theta, residuals = self._encode(problem, block)
        return theta, sparse_coding.word_codes(*problem, theta, residuals)

    def word_codes(self, block: Block) -> Floats:
        """Return ``s``, the block's entries by topics."""
        return self.codes(block)[1]

    def proportions(self, block: Block) -> Floats:
        """Normalise the document codes."""
        return shares(self.document_codes(block))

    def memberships(self, block: Block) -> Floats:
        """Normalise the first codes, which are cheap, without what l2 leaves in every topic."""
        codes = self._first_codes(block, self._problem(block))
        return shares(codes - codes.min(axis=1, keepdims=True))

    def word_shares(self, block: Block) -> Floats:
        """Split each word by the part that each topic plays in its reconstruction."""
        return shares(self.word_codes(block) * self._by_word.table[block.words])

    @cached_property
    def _by_word(self) -> Padded:
        return Padded.of(self.topics.T)

    @cached_property
    def _terms(self) -> sparse_coding.Terms:
        o = self.objective
        word = (o.word_penalty, 0) if o.word_norm == "l1" else (0, o.word_penalty)
        document = (o.document_penalty, 0) if o.document_norm == "l1" else (0, o.document_penalty)
        return sparse_coding.Terms(*np.array([o.coupling, *word, *document, o.floor], np.float32))

    def _problem(self, block: Block) -> sparse_coding.Problem:
        return (
            (self._weighted(block) if self.objective.tfidf else block).arrays,
            self._by_word,
            self._terms,
        )

    def _weighted(self, block: Block) -> Block:
        return weigh(self.frequencies.log_tfidf(block), self.relevance)

    def _no_subgradient(self, block: Block) -> Floats:
        return np.zeros((len(block), len(self.topics)), np.float32)

    def _encode(self, problem: sparse_coding.Problem, block: Block) -> tuple[Floats, Floats]:
        codes, residuals = self._solve(problem, block)
        # The floor can explain all of a few rare words, which would leave them without a topic.
        blank = (codes.max(axis=1, initial=0) == 0) & (block.sizes > 0)
        if self.objective.smoothing and blank.any():
            documents, topics, terms = self._problem(again := block.select(blank))
            # The default λ follows the documents' length, and would crush a much shorter one.
            scale = np.float32(1 / self.objective.words)
            bare = terms._replace(
                floor=np.float32(LEAST_FLOOR * self.objective.unit),
                document_l1=terms.document_l1 * scale,
                document_l2=terms.document_l2 * scale,
            )
            codes[blank], residuals[blank[block.rows]] = self._solve(
                (documents, topics, bare), again
            )
        return codes, residuals

    def _solve(self, problem: sparse_coding.Problem, block: Block) -> tuple[Floats, Floats]:
        codes = sparse_coding.warm_up(*problem, _CODING_WARM_UP_STEPS)
        return codes, self._converge(problem, block, codes)

    def _converge(self, problem: sparse_coding.Problem, block: Block, codes: Floats) -> Floats:
        """Improve codes in place until they settle, and return the words' residuals."""
        zeros, by_objective = self._no_subgradient(block), self.stops_by_objective
        limits = _MOST_ROUNDS, self.tolerance if by_objective else _CODE_TOLERANCE
        return sparse_coding.improve_codes(
            *problem, zeros, codes, *limits, by_objective=by_objective
        )

    def _first_codes(self, block: Block, problem: sparse_coding.Problem) -> Floats:
        """Warm the codes up, and move them to the topics that any embeddings favour."""
        codes = sparse_coding.warm_up(*problem, _WARM_UP_STEPS)
        if (odds := self.embedding_odds(block)) is None:
            return codes
        return shares(codes * odds) * codes.sum(axis=1, keepdims=True)

    def _cached_codes(self, block: Block, cache: Cache) -> Floats:
        if "codes" not in cache:
            cache["documents"] = (problem := self._problem(block))[0]
            cache["codes"] = self._first_codes(block, problem)
        return cache["codes"]

    def _subgradient(self, block: Block, cache: Cache) -> Floats:
        return self._no_subgradient(block)

    def _improve(self, problem: sparse_coding.Problem, block: Block, cache: Cache) -> Floats:
        """Take one round on the cached codes, and return the words' residuals."""
        subgradient = self._subgradient(block, cache)
        return sparse_coding.improve_codes(*problem, subgradient, cache["codes"], 1, 0.0)

    def _with_new_topics(self, statistics: StcStatistics) -> tuple[Self, float]:
        """Also return the objective at the old topics, with its term for the pseudo-counts."""
        expected, codes = statistics.by_word[..., : len(self.topics)].swapaxes(0, 1)
        smoothing = self.objective.smoothing
        evenly = max(smoothing, _LEAST_SMOOTHING) * statistics.weight / expected.size
        earlier = np.broadcast_to(self.prior_counts, self.topics.shape)
        topics, objective = np.empty_like(self.topics), statistics.objective
        for rows in tiles(len(topics), _TILE_ENTRIES // len(expected) + 1):
            prior = np.add(earlier[rows], evenly, dtype=np.float64, order="C")
            code_sums = np.ascontiguousarray(codes[:, rows].T, np.float64)
            topics[rows] = poisson_topics(np.add(prior, expected[:, rows].T, order="C"), code_sums)
            objective -= (prior * np.log(self.topics[rows])).sum()
        mass = expected.sum(axis=0, dtype=np.float64)
        return self.with_counted_topics(topics, mass), float(objective)


@dataclass(frozen=True)
class Stc(Method):
    """The method of `StcModel`."""

    solver_class: ClassVar[type[StcSolver]] = StcSolver

    options: StcOptions

    def first_solver(self, data: TrainingSet, geometry: None, initial: Initialization) -> StcSolver:
        """Return a solver that holds the first topics."""
        return self.solver_class.start(data, initial, self.options)
