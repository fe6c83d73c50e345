"""OTLDA as the paper states it: a dense cost, and every inner problem solved to convergence.

This file has algorithm 1, and `exact_transport` has the inner problems.
"""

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
from gensim_ot.core.otlda.exact_transport import Sinkhorn, Solution
from gensim_ot.core.otlda.pairs import TransportPairs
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

_NEGLIGIBLE_SHARE = 1e-8  # of a document. A topic that would get less of it gets none.
_ONE_THREAD = Workers()


class AllBlocks(NamedTuple):
    """Statistics that are the corpus itself, since a barycenter's sweeps need all its documents."""

    blocks: list[Block]


class _AssignedPairs(NamedTuple):
    """The outcome of steps 1 and 2: the pairs whose share is not negligible, in topics' order."""

    pairs: TransportPairs
    costs: Floats  # by pair
    shares: Floats  # by pair: the part of its document that its topic gets
    unsolved: int  # the number of costs that ran out of sweeps


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactTransportSolver(TransportSolver):
    """Solves OTLDA by the paper's algorithm 1 (Huynh, Zhao and Phung, 2020).

    The documents ``d_i``, of ``n_i`` tokens, and the topics ``β_k`` are distributions over words.
    The problem is equation 1, over the topics and the documents' parts ``π_ik`` in them::

        min  Σ_ik π_ik OT(β_k, d_i) - γ H(π)     with  Σ_k π_ik = n_i / Σ n

    ``OT`` is the entropic transport cost that `exact_transport` defines. `global_step` finds the
    costs, then ``π``, and then the topics. By proposition 1 the objective never rises, as long as
    the first and the last of those steps share their regulariser.
    """

    tolerance = 0.001
    takes_minibatches = False

    geometry: DenseGeometry
    last_pass: _AssignedPairs | None = None  # the next pass starts from its scalings
    workers: Workers = _ONE_THREAD

    # Training.

    def local_step(self, block: Block, cache: Cache) -> AllBlocks:
        """Hand the block on to `global_step`, which does all the work."""
        return AllBlocks([block])

    def global_step(self, statistics: AllBlocks) -> Step:
        """Take the paper's three steps."""
        corpus = concatenate(statistics.blocks)
        corpus = corpus.select(corpus.sizes > 0)

        # Steps 1 and 2: the costs (equation 2), and from them π (equation 4), here in tokens.
        assigned = self._assign_pairs(corpus)
        pairs = assigned.pairs
        pi = assigned.shares * corpus.lengths[pairs.documents]
        objective = self.objective(float(pi @ assigned.costs), entr(pi).sum(), pi.sum())

        # Step 3: the barycenters (equation 5). A topic without documents stays as it is.
        new_mass = np.bincount(pairs.topics, pi, len(self.topics)).astype(np.float64)
        mass = self.total_mass(new_mass)
        sinkhorn = Sinkhorn(self.geometry.topic_kernel, self.workers)
        barycenters = sinkhorn.barycenters(pairs, pi / mass[pairs.topics], self._log_priors(mass))
        new_topics = as_topics(barycenters.values, np.float64)

        solver = replace(
            self,
            topics=np.where(new_mass[:, None] > 0, new_topics, self.topics),
            mass=mass,
            last_pass=assigned._replace(pairs=barycenters.pairs),
        )
        unsolved = assigned.unsolved + barycenters.unsolved
        return Step(solver, objective, inner_converged=not unsolved)

    def resume(self, data: TrainingSet) -> ExactTransportSolver:
        """Prepare for an update, and take its threads."""
        return replace(super().resume(data), workers=data.workers)

    def finished(self, data: TrainingSet) -> ExactTransportSolver:
        """Drop what only training needs, which includes the last pass's documents."""
        return replace(super().finished(data), last_pass=None, workers=_ONE_THREAD)

    def _log_priors(self, mass: Floats) -> Floats:
        """Return the earlier topics' terms in the barycenters' geometric means.

        In an update, each earlier topic stands for its documents, with their share of `mass`.
        """
        if self.prior is None:
            return np.zeros_like(self.topics)
        earlier_shares = self.prior.mass / np.where(mass > 0, mass, 1)
        return earlier_shares[:, None] * np.log(self.prior.topics)

    # Steps 1 and 2.

    def solve_costs(self, block: Block) -> Floats:
        """Return ``OT(β_k, d_i)``, documents by topics, and zero for an empty document."""
        num_topics = len(self.topics)
        documents = np.flatnonzero(block.sizes)
        every_pair = TransportPairs.of(
            block.take(documents.repeat(num_topics)),
            np.tile(np.arange(num_topics), len(documents)),
            self.smoothed,
        )
        solution = self._sinkhorn.costs(every_pair, self.topics)
        _warn_if_unsolved(solution.unsolved)
        costs = np.zeros((len(block), num_topics))
        costs[documents] = solution.values.reshape(-1, num_topics)
        return costs

    def assignments(self, block: Block) -> Floats:
        """Return ``π`` with rows that sum to one, or to zero for an empty document."""
        pi = np.zeros((len(block), len(self.topics)))
        documents = np.flatnonzero(block.sizes)
        if len(documents):
            # The last pass's scalings are those of other documents.
            assigned = replace(self, last_pass=None)._assign_pairs(block.take(documents))
            _warn_if_unsolved(assigned.unsolved)
            pi[documents[assigned.pairs.documents], assigned.pairs.topics] = assigned.shares
        return pi

    def _assign_pairs(self, block: Block) -> _AssignedPairs:
        """Take steps 1 and 2, without the costs that cannot matter.

        Each document is solved for its likeliest topic first. Step 2 gives a negligible share to a
        topic whose cost trails that one's by a margin, which sets a ceiling on the others' costs.
        """
        extra_costs = self.embedding_costs(block)
        if extra_costs is None:
            extra_costs = np.zeros((len(block), len(self.topics)))
        likeliest = self._sinkhorn.costs(self._likeliest_pairs(block, extra_costs), self.topics)
        margin = -self.temperature * np.log(_NEGLIGIBLE_SHARE)
        likeliest_costs = likeliest.values + extra_costs[_cells(likeliest.pairs)]
        ceilings = (likeliest_costs + margin)[:, None] - extra_costs
        rivals = self._solve_rivals(likeliest.pairs, ceilings)

        pairs = TransportPairs.joined([likeliest.pairs, rivals.pairs])
        costs = np.full(ceilings.shape, np.inf)
        costs[_cells(pairs)] = np.concatenate((likeliest.values, rivals.values))
        costs[costs > ceilings] = np.inf  # those are only bounds
        costs += extra_costs
        shares = self.assign(costs)

        kept = np.flatnonzero(shares[_cells(pairs)] >= _NEGLIGIBLE_SHARE)
        pairs = pairs.take(kept[pairs.topics[kept].argsort(kind="stable")])
        return _AssignedPairs(
            pairs=pairs,
            costs=costs[_cells(pairs)],
            shares=shares[_cells(pairs)],
            unsolved=likeliest.unsolved + rivals.unsolved,
        )

    def _likeliest_pairs(self, block: Block, extra_costs: Floats) -> TransportPairs:
        """Pair each document with its main topic of the last pass, or else by half a sweep."""
        if self.last_pass is None:
            nearness = product(normalised(block).arrays, np.log(self.smoothed))
            rough_costs = extra_costs - self.geometry.cost_regularizer * nearness
            return TransportPairs.of(block, rough_costs.argmin(axis=1), self.smoothed)
        pairs = self.last_pass.pairs
        largest_first = np.lexsort((-self.last_pass.shares, pairs.documents))
        _, firsts = np.unique(pairs.documents[largest_first], return_index=True)
        return pairs.take(largest_first[firsts])

    def _solve_rivals(self, likeliest: TransportPairs, ceilings: Floats) -> Solution:
        """Solve each document for the other topics whose cost may be under their ceiling.

        Its scalings for its likeliest topic give a lower bound on every other topic's cost, which
        rules most of them out.
        """
        may_rival = self._sinkhorn.lower_bounds(likeliest, self.topics) < ceilings
        may_rival[_cells(likeliest)] = False
        documents, topics = np.nonzero(may_rival)

        # A pair starts from its scalings of the last pass, or else from its document's likeliest.
        solved = likeliest
        if self.last_pass is not None:
            solved = TransportPairs.joined([likeliest, self.last_pass.pairs])
        sources = np.arange(len(likeliest))[:, None].repeat(len(self.topics), axis=1)
        sources[_cells(solved)] = np.arange(len(solved))
        rivals = replace(solved.take(sources[documents, topics]), topics=topics)
        return self._sinkhorn.costs(rivals, self.topics, ceilings[documents, topics])

    @property
    def _sinkhorn(self) -> Sinkhorn:
        """The solver of step 1's costs."""
        return Sinkhorn(self.geometry.cost_kernel, self.workers)

    # The geometry.

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        return Regularizers(
            cost=self.geometry.cost_regularizer,
            proportion=self.temperature,
            topic=self.geometry.topic_regularizer,
        )

    @cached_property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel, words by topics."""
        return self.geometry.cost_kernel.smoothed(self.topics)

    @property
    def largest_cost(self) -> float:
        """The cost matrix's largest entry."""
        return self.geometry.largest_cost

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Return a part of the cost matrix."""
        return self.geometry.word_costs(topic_words, document_words)

    def as_distributions(self, block: Block) -> Block:
        """Return the documents' counts, scaled to sum to one in each."""
        return normalised(block)


@dataclass(frozen=True, eq=False)
class ExactOtlda(Otlda):
    """The method of ``OTLdaModel(exact=True)``."""

    cleans = False
    has_background = False

    cost_matrix: Floats | None  # the user's own, between the vocabulary's words
    is_double: bool  # whether the user has asked for double precision
    most_topics: int  # for the estimate of memory, before the number is known

    def word_space(self, data: TrainingSet) -> WordSpace:
        """Place the words, unless the machine could not hold their costs."""
        self._require_memory(data)
        return super().word_space(data)

    def geometry(self, data: TrainingSet, space: WordSpace, num_topics: int) -> DenseGeometry:
        """Take the user's costs, or else those between the words' vectors."""
        embedding = with_sentences(data, space.directions)
        offset = cost_offset_for(data, embedding)
        if self.cost_matrix is None:
            mean_cost = mean_word_cost(embedding)
            largest_cost = 2 + offset  # between opposite directions
        else:
            mean_cost = self.cost_matrix.mean()
            largest_cost = self.cost_matrix.max()
        # Proposition 1 needs steps 1 and 3 to share their regulariser, so they share a default.
        default = max(TRANSPORT_RATIO * mean_cost, largest_cost / LARGEST_EXPONENT) or 1.0
        geometry = DenseGeometry(
            cost_matrix=self.cost_matrix,
            embedding=embedding if self.cost_matrix is None else None,
            cost_offset=offset,
            cost_regularizer=float(self.regularizers.cost or default),
            topic_regularizer=float(self.regularizers.topic or default),
            is_double=self.is_double,
        )
        return geometry.checked()

    def first_solver(
        self, data: TrainingSet, geometry: DenseGeometry, initial: Initialization
    ) -> ExactTransportSolver:
        """Return a solver whose topics are the means of the first clusters."""
        topics, mass = initial.mean_topics(data.rng("spare topics"))
        topics = as_topics(topics.astype(np.float64), np.float64)
        temperature = self.regularizers.proportion or default_temperature(
            normalised(data.sample),
            geometry.cost_kernel.smoothed(topics),
            geometry.cost_regularizer,
        )
        return ExactTransportSolver(
            topics=topics,
            mass=mass,
            frequencies=data.frequencies,
            mixed=False,
            temperature=temperature,
            geometry=geometry,
            workers=data.workers,
        )

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> ExactTransportSolver:
        """Return a trained solver, with costs for any new words of an update."""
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
        """Raise a MemoryError unless there is room for two kernels, and for every pair."""
        words = len(data.vocabulary)
        kernel_numbers = 2 * words**2
        pair_numbers = 3 * data.corpus.size.entries * self.most_topics  # words, masses, scalings
        require_memory(
            8 * (kernel_numbers + pair_numbers),
            f"The exact method on {words:,} words and {len(data.corpus):,} documents",
            "Leave out exact=True and cost_matrix, or use fewer words and documents.",
        )


def _cells(pairs: TransportPairs) -> tuple[Ints, Ints]:
    """Return the pairs as an index into a table of documents by topics."""
    return pairs.documents, pairs.topics


def _warn_if_unsolved(count: int) -> None:
    if count:
        warn(
            f"Sinkhorn did not converge for {count} costs. Raise cost_regularizer.",
            ConvergenceWarning,
        )
