"""OTLDA as the paper states it: a dense cost, and every inner problem solved to convergence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import require_memory
from gensim_ot.core.corpus.block import Block, concatenate
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.geometry.word_space import WordSpace, with_sentences
from gensim_ot.core.kernels.product import product
from gensim_ot.core.messages import ConvergenceWarning, warn
from gensim_ot.core.otlda.dense_kernel import LARGEST_EXPONENT, DenseGeometry
from gensim_ot.core.otlda.exact_transport import Sinkhorn
from gensim_ot.core.otlda.pairs import Pairs
from gensim_ot.core.otlda.transport import (
    TRANSPORT_RATIO,
    Otlda,
    Regularizers,
    TransportSolver,
    cost_offset_for,
    default_temperature,
    mean_word_cost,
    normalised,
)
from gensim_ot.core.solver import Initialization, Step, as_topics
from gensim_ot.core.workers import Workers

_NEGLIGIBLE_SHARE = 1e-8  # of a document
_ONE_THREAD = Workers()


class AllBlocks(NamedTuple):
    """The corpus itself, since every sweep of a barycenter needs all of its documents."""

    blocks: list[Block]


class _Assignment(NamedTuple):
    """Steps 1 and 2, for the pairs whose share is not negligible, in the order of their topics."""

    pairs: Pairs
    costs: Floats
    shares: Floats  # of each pair's document
    unsolved: int


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactTransportSolver(TransportSolver):
    """The paper's algorithm 1."""

    tolerance = 0.001
    takes_minibatches = False

    geometry: DenseGeometry
    solved: _Assignment | None = None  # by the last pass, whose scalings the next starts from
    workers: Workers = _ONE_THREAD

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        geometry: DenseGeometry,
        start: Initialization,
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
            workers=data.workers,
        )
        temperature = temperature or default_temperature(
            solver.as_distributions(data.sample), solver.smoothed, geometry.cost_regularizer
        )
        return replace(solver, temperature=temperature)

    def resume(self, data: TrainingSet) -> ExactTransportSolver:
        """Also take the update's threads."""
        return replace(super().resume(data), workers=data.workers)

    def finished(self, data: TrainingSet) -> ExactTransportSolver:
        """Also drop the documents."""
        return replace(super().finished(data), solved=None, workers=_ONE_THREAD)

    def local_step(self, block: Block, cache: Cache) -> AllBlocks:
        """Hand the block on."""
        return AllBlocks([block])

    def global_step(self, statistics: AllBlocks) -> Step:
        """Take the paper's three steps."""
        block = concatenate(statistics.blocks)
        block = block.select(block.sizes > 0)
        assigned = self._assigned(block)
        pairs, costs, shares, unsolved = assigned
        plan = shares * block.lengths[pairs.documents]  # π, in tokens
        objective = self.objective(float(plan @ costs), entr(plan).sum(), plan.sum())

        new_mass = np.bincount(pairs.topics, plan, len(self.topics)).astype(np.float64)
        mass = self.total_mass(new_mass)
        log_priors = np.zeros_like(self.topics)
        if self.prior is not None:  # the earlier topics stand in for the earlier documents
            earlier_shares = self.prior.mass / np.where(mass > 0, mass, 1)
            log_priors = earlier_shares[:, None] * np.log(self.prior.topics)
        sinkhorn = Sinkhorn(self.geometry.topic_kernel, self.workers)
        found = sinkhorn.barycenters(pairs, plan / mass[pairs.topics], log_priors)
        topics = np.where(new_mass[:, None] > 0, as_topics(found.values, np.float64), self.topics)
        solver = replace(
            self, topics=topics, mass=mass, solved=assigned._replace(pairs=found.pairs)
        )
        return Step(solver, objective, inner_converged=not (unsolved or found.unsolved))

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        return Regularizers(
            self.geometry.cost_regularizer, self.temperature, self.geometry.topic_regularizer
        )

    @cached_property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return self.geometry.cost_kernel.smoothed(self.topics)

    def as_distributions(self, block: Block) -> Block:
        """Normalise the counts."""
        return normalised(block)

    @property
    def largest_cost(self) -> float:
        """The cost matrix's largest entry."""
        return self.geometry.largest_cost

    def solve_costs(self, block: Block) -> Floats:
        """Return ``⟨P, C⟩ + γ Σ P log P`` to all topics."""
        count, (documents,) = len(self.topics), np.nonzero(block.sizes)
        every_pair = block.take(documents.repeat(count)), np.tile(np.arange(count), len(documents))
        found = self._sinkhorn.costs(Pairs.of(*every_pair, self.smoothed), self.topics)
        _warn_if_unsolved(found.unsolved)
        costs = np.zeros((len(block), count))
        costs[documents] = found.values.reshape(-1, count)
        return costs

    def assignments(self, block: Block) -> Floats:
        """Take steps 1 and 2, without the costs that cannot matter."""
        found, (documents,) = np.zeros((len(block), len(self.topics))), np.nonzero(block.sizes)
        if len(documents):
            pairs, _, shares, unsolved = replace(self, solved=None)._assigned(block.take(documents))
            _warn_if_unsolved(unsolved)
            found[documents[pairs.documents], pairs.topics] = shares
        return found

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Return a part of the cost matrix."""
        return self.geometry.word_costs(topic_words, document_words)

    @property
    def _sinkhorn(self) -> Sinkhorn:
        return Sinkhorn(self.geometry.cost_kernel, self.workers)

    def _assigned(self, block: Block) -> _Assignment:
        """Solve each document for its likeliest topic, and then for those that could rival that.

        The first solution gives a lower bound on every other topic's cost. That rules most of them
        out, since step 2 gives a negligible share to a topic that trails by the margin.
        """
        extra = self.embedding_costs(block)
        extra = np.zeros((len(block), len(self.topics))) if extra is None else extra
        first = self._sinkhorn.costs(self._likeliest(block, extra), self.topics)
        own = first.pairs.documents, first.pairs.topics
        margin = -self.temperature * np.log(_NEGLIGIBLE_SHARE)
        ceilings = (first.values + extra[own] + margin)[:, None] - extra
        may_rival = self._sinkhorn.lower_bounds(first.pairs, self.topics) < ceilings
        may_rival[own] = False
        rivals = np.nonzero(may_rival)
        others = self._sinkhorn.costs(
            self._warm(first.pairs, *rivals), self.topics, ceilings[rivals]
        )

        costs = np.full(extra.shape, np.inf)
        costs[own], costs[rivals] = first.values, others.values
        costs[costs > ceilings] = np.inf
        costs += extra
        shares, pairs = self.assign(costs), Pairs.joined([first.pairs, others.pairs])
        (kept,) = np.nonzero(shares[pairs.documents, pairs.topics] >= _NEGLIGIBLE_SHARE)
        pairs = pairs.take(kept[pairs.topics[kept].argsort(kind="stable")])
        cells = pairs.documents, pairs.topics
        return _Assignment(pairs, costs[cells], shares[cells], first.unsolved + others.unsolved)

    def _likeliest(self, block: Block, extra: Floats) -> Pairs:
        """Pair each document with its topic of the last pass, or else by half a sweep."""
        if self.solved is None:
            nearness = product(normalised(block).arrays, np.log(self.smoothed))
            topics = (extra - self.geometry.cost_regularizer * nearness).argmin(axis=1)
            return Pairs.of(block, topics, self.smoothed)
        pairs, shares = self.solved.pairs, self.solved.shares
        order = np.lexsort((-shares, pairs.documents))
        return pairs.take(order[np.unique(pairs.documents[order], return_index=True)[1]])

    def _warm(self, first: Pairs, documents: Ints, topics: Ints) -> Pairs:
        """Give pairs their scalings of the last pass, or else those of their document's first."""
        known = first if self.solved is None else Pairs.joined([first, self.solved.pairs])
        places = np.arange(len(first))[:, None].repeat(len(self.topics), axis=1)
        places[known.documents, known.topics] = np.arange(len(known))
        return replace(known.take(places[documents, topics]), topics=topics)


@dataclass(frozen=True, eq=False)
class ExactOtlda(Otlda):
    """The method of ``OTLdaModel(exact=True)``."""

    cleans = False
    has_background = False

    cost_matrix: Floats | None  # the user's own, between the vocabulary's words
    is_double: bool  # whether the user has asked for double precision
    most_topics: int

    def word_space(self, data: TrainingSet) -> WordSpace:
        """Place the words, unless the machine could not hold their costs."""
        self._require_memory(data)
        return super().word_space(data)

    def geometry(self, data: TrainingSet, space: WordSpace, num_topics: int) -> DenseGeometry:
        """Take the user's costs, or else those between the words' vectors."""
        embedding = with_sentences(data, space.directions)
        offset = cost_offset_for(data, embedding)
        if self.cost_matrix is None:
            mean, largest = mean_word_cost(embedding), 2 + offset
        else:
            mean, largest = self.cost_matrix.mean(), self.cost_matrix.max()
        # Proposition 1 needs steps 1 and 3 to share their regulariser.
        usual = max(TRANSPORT_RATIO * mean, largest / LARGEST_EXPONENT) or 1.0
        return DenseGeometry(
            cost_matrix=self.cost_matrix,
            embedding=embedding if self.cost_matrix is None else None,
            cost_offset=offset,
            cost_regularizer=float(self.regularizers.cost or usual),
            topic_regularizer=float(self.regularizers.topic or usual),
            is_double=self.is_double,
        ).checked()

    def first_solver(
        self, data: TrainingSet, geometry: DenseGeometry, initial: Initialization
    ) -> ExactTransportSolver:
        """Return a solver that holds the first topics."""
        return ExactTransportSolver.start(data, geometry, initial, self.regularizers.proportion)

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> ExactTransportSolver:
        """Also extend the costs to any new words."""
        self._require_memory(data)
        solver = earlier.resume(data)
        geometry = solver.geometry
        if self.cost_matrix is not None:
            geometry = replace(geometry, cost_matrix=self.cost_matrix).checked()
        elif geometry.embedding is None:
            raise ValueError("The model has lost its cost_matrix. Train a new one.")
        elif len(geometry.embedding) < len(data.vocabulary):
            geometry = geometry.extended(self._extended_embedding(data, solver))
        return replace(solver, geometry=geometry)

    def _require_memory(self, data: TrainingSet) -> None:
        words = len(data.vocabulary)
        require_memory(
            8 * (2 * words**2 + 3 * data.corpus.size.entries * self.most_topics),
            f"The exact method on {words:,} words and {len(data.corpus):,} documents",
            "Leave out exact=True and cost_matrix, or use fewer words and documents.",
        )


def _warn_if_unsolved(count: int) -> None:
    if count:
        warn(
            f"Sinkhorn did not converge for {count} costs. Raise cost_regularizer.",
            ConvergenceWarning,
        )
