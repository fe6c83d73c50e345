"""OTLDA's default solver, which approximates each of the paper's three steps.

- The transport kernel ``K`` is exact only between neighbouring words; see `near_far`.
- Half a Sinkhorn sweep gives a lower bound on every cost, and only the few topics with the lowest
  bounds compete for a document.
- Every transport problem gets a few sweeps from a cold start, so nothing is kept per document.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.special import entr

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import sublinear_tf, typical_weight, weigh, word_relevance
from gensim_ot.core.geometry.word_space import WordSpace, fingerprint, with_sentences
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.kernels.mixtures import WordTopics, cut
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.kernels.product import Padded, product
from gensim_ot.core.kernels.sinkhorn import PreparedTopics, barycenter_sums, transport_costs
from gensim_ot.core.otlda.near_far import NearFarGeometry, build_kernels, count_groups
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
from gensim_ot.core.solver import Initialization, Step, as_topics, fill_spare_topics
from gensim_ot.core.workers import Workers

SHORTLIST = 3  # the topics that compete for a document
_MARGIN = 40  # how far one of them may trail the best, in units of step 2's regulariser
_SOFT = 2  # times its default, that regulariser spreads a document over more than a shortlist
_NEGLIGIBLE_SHARE = 1e-4  # of a document

# Sinkhorn's sweeps
ASSIGNING_SWEEPS = 2  # for step 1, in training
REPORTING_SWEEPS = 4  # for step 1, when the user asks for costs
BARYCENTER_SWEEPS = 2  # for step 3
# After t cold sweeps, log K v answers a change in log β with a slope between -t and 0.
# This step size contracts both ends equally fast.
_STEP_SIZE = 2 / (BARYCENTER_SWEEPS + 2)

_TOPIC_GROUPS = 8  # the first topics are fitted in so many groups, each of which fits in the cache
_BLOCK_ENTRIES = 2**15


class TransportStatistics(NamedTuple):
    """Sums over documents, weighted by ``π`` in tokens."""

    # Σ π log K v has a term for each topic and word, and one for each topic and group of words.
    log_by_word: Floats
    log_by_group: Floats
    mass: Floats  # Σ π, by topic
    cost: float  # under step 3's kernel, in the KL form less the documents' entropies
    entropy: float  # of π


class _Assigned(NamedTuple):
    """The outcome of step 2."""

    documents: Block  # as distributions
    candidates: Ints  # by document: a few topics
    plan: Floats  # by document: π of those, in tokens


@dataclass(frozen=True, eq=False, kw_only=True)
class FastTransportSolver(TransportSolver):
    """Approximate OTLDA. The docstring of `core.otlda` states the paper's three steps.

    The local step takes step 1, the costs, and step 2, the proportions. It also adds up the sums
    from which the global step takes step 3, the barycenters.
    """

    tolerance = 0.05  # smaller moves do not change which documents belong together

    geometry: NearFarGeometry
    relevance: Floats | None  # by word: how much it says about the first topics
    damping: float  # the power of counts; below one in format 1, whose main topics depend on it
    shortlist: int  # how many topics compete for a document

    @classmethod
    def first(
        cls,
        data: TrainingSet,
        geometry: NearFarGeometry,
        initial: Initialization,
        temperature: float | None,
    ) -> FastTransportSolver:
        """Return a solver whose topics are the barycenters of their parts, or the given ones."""
        num_topics = initial.num_topics
        num_words = len(data.vocabulary)
        solver = cls(
            topics=np.full((num_topics, num_words), 1 / num_words, np.float32),
            mass=np.zeros(num_topics),
            frequencies=data.frequencies,
            mixed=initial.mixed,
            temperature=np.nan,  # its default follows from the topics
            geometry=geometry,
            damping=1.0,
            relevance=word_relevance(initial.parts, initial.topics),
            shortlist=min(SHORTLIST, num_topics),
        )
        if initial.given is None:
            topics, mass = solver._barycenters_of_parts(initial, data)
        else:
            topics, mass = initial.mean_topics(data.rng("spare topics"))
        solver = replace(solver, topics=topics, mass=mass)

        usual = default_temperature(
            solver.as_distributions(data.sample), solver.smoothed, geometry.cost_kernel.regularizer
        )
        if temperature and temperature > _SOFT * usual:
            solver = replace(solver, shortlist=num_topics)
        return replace(solver, temperature=temperature or usual)

    def local_step(self, block: Block, cache: Cache) -> TransportStatistics:
        """Take steps 1 and 2 on each document's shortlist, and add up its part in step 3.

        A document that mixes themes is cut into parts instead, each of which has its topic.
        """
        if self.mixed:
            unit = typical_weight(block) if len(block.words) else 1.0
            parts, topics = cut(block, self.word_topics.likeliest(sublinear_tf(block, unit)))
            assigned = self._assigned_parts(parts, topics)
        else:
            assigned = self._assigned(block)
        statistics = self._barycenter_sums(assigned, BARYCENTER_SWEEPS)

        masses = assigned.documents.weights
        entropies = assigned.documents.sum_by_document(masses * -np.log(masses))
        cost = statistics.cost - (assigned.plan.sum(axis=1) * entropies).sum()
        return statistics._replace(cost=cost * self.geometry.topic_kernel.regularizer)

    def global_step(self, statistics: TransportStatistics) -> Step:
        """Move each topic part of the way to its documents' barycenter."""
        # Less both marginals' entropies, the KL form is the paper's cost, which step 3 lowers.
        topic_entropies = statistics.mass @ entr(self.topics).sum(axis=1)
        cost = statistics.cost - self.geometry.topic_kernel.regularizer * topic_entropies
        objective = self.objective(cost, statistics.entropy, statistics.mass.sum())
        return Step(self._moved(statistics, _STEP_SIZE), objective)

    def finished(self, data: TrainingSet) -> FastTransportSolver:
        """Also make the geometry small."""
        return replace(super().finished(data), geometry=self.geometry.compact())

    def renumbered(self, transfer: Floats) -> FastTransportSolver:
        """Keep the shortlist within the topics, or at all of them."""
        most = len(transfer) if self.shortlist > SHORTLIST else SHORTLIST
        return replace(self, shortlist=min(most, len(transfer)))

    @property
    def may_oscillate(self) -> bool:
        """With few documents each, similar topics can swap the same words back and forth."""
        return self.mixed

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        return Regularizers(
            cost=self.geometry.cost_kernel.regularizer,
            proportion=self.temperature,
            topic=self.geometry.topic_kernel.regularizer,
        )

    @property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return self._for_costs.smoothed

    def as_distributions(self, block: Block) -> Block:
        """Weight by idf and relevance, so that common words do not decide where a document goes."""
        if self.damping != 1:
            block = block.reweighted(block.weights**self.damping)
        return normalised(weigh(self.frequencies.weigh(block), self.relevance))

    @cached_property
    def word_topics(self) -> WordTopics:
        """Each word goes to the topics that reach it, as in Sinkhorn's first half sweep."""
        return WordTopics.of(self.smoothed)

    def memberships(self, block: Block) -> Floats:
        """Take step 2 on the costs after half a sweep."""
        bounds = self._lower_bounds(self.as_distributions(block), self.embedding_costs(block))
        exponents = (bounds.min(axis=1, keepdims=True) - bounds) / np.float32(self.temperature)
        return shares(np.exp(np.maximum(exponents, -_MARGIN)))

    @property
    def largest_cost(self) -> float:
        """The cost between two words of opposite directions."""
        return 2 + self.geometry.cost_offset

    def solve_costs(self, block: Block) -> Floats:
        """Return the costs to all topics, in the KL form."""
        every_topic = np.tile(np.arange(len(self.topics), dtype=np.int64), (len(block), 1))
        return self._costs(self.as_distributions(block), every_topic, REPORTING_SWEEPS)

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Work a part of the cost matrix out from the embedding."""
        return self.geometry.word_costs(topic_words, document_words)

    # Steps 1 and 2

    def _assigned(self, block: Block) -> _Assigned:
        documents = self.as_distributions(block)
        embedding_costs = self.embedding_costs(block)
        bounds = self._lower_bounds(documents, embedding_costs)
        candidates = smallest_in_columns(bounds.T, self.shortlist)
        bounds = np.take_along_axis(bounds, candidates, axis=1)
        is_in_reach = bounds <= bounds[:, :1] + _MARGIN * self.temperature
        # A topic that has no rival gets the whole document, whatever that costs.
        is_contested = is_in_reach & (is_in_reach.sum(axis=1, keepdims=True) > 1)
        costs = self._costs(documents, np.where(is_contested, candidates, -1), ASSIGNING_SWEEPS)
        if embedding_costs is not None:
            costs += np.take_along_axis(embedding_costs, candidates, axis=1)

        proportions = self.assign(np.where(is_in_reach, costs, np.inf))
        proportions[proportions < _NEGLIGIBLE_SHARE / self.shortlist] = 0
        return _Assigned(documents, candidates, plan=proportions * block.lengths[:, None])

    def _assigned_parts(self, parts: Block, topics: Ints) -> _Assigned:
        return _Assigned(self.as_distributions(parts), topics[:, None], parts.lengths[:, None])

    def _lower_bounds(self, documents: Block, embedding_costs: Floats | None) -> Floats:
        """Return documents by topics: the costs after half a sweep, and any of the embeddings."""
        bounds = product(documents.arrays, self._half_sweep_costs)
        return bounds if embedding_costs is None else bounds + embedding_costs

    def _costs(self, documents: Block, candidates: Ints, sweeps: int) -> Floats:
        """Return each document's cost to each of its candidates, where -1 is none."""
        kernel = self.geometry.cost_kernel
        costs = transport_costs(
            documents.arrays, kernel.arrays, self._for_costs, candidates, sweeps
        )
        return costs * np.float32(kernel.regularizer)

    @cached_property
    def _for_costs(self) -> PreparedTopics:
        return self.geometry.cost_kernel.prepare(self.topics)

    @cached_property
    def _half_sweep_costs(self) -> Padded:
        """Each word's part in a lower bound on the cost, which ignores the topic's marginal."""
        return Padded.of(np.log(self.smoothed) * np.float32(-self.geometry.cost_kernel.regularizer))

    # Step 3

    def _barycenter_sums(self, assigned: _Assigned, sweeps: int) -> TransportStatistics:
        """Add up ``π log K v``. The cost is in units of γ, and has the documents' entropies."""
        documents, candidates, plan = assigned
        log_by_word, log_by_group, cost = barycenter_sums(
            documents.arrays,
            self.geometry.topic_kernel.arrays,
            self._for_barycenters,
            candidates,
            plan.astype(np.float32),
            sweeps,
        )
        mass = np.bincount(candidates.ravel(), plan.ravel(), len(self.topics)).astype(np.float64)
        return TransportStatistics(log_by_word, log_by_group, mass, cost, entr(plan).sum())

    def _moved(self, statistics: TransportStatistics, step_size: float) -> FastTransportSolver:
        """Take a step in the logarithms of the topics. The tables are large, so work in place."""
        log_sums = statistics.log_by_group.take(self.geometry.topic_kernel.group, axis=1)
        log_sums += statistics.log_by_word
        logs = self._log_barycenters(log_sums, statistics.mass)
        logs *= step_size
        logs += (1 - step_size) * np.log(self.topics)
        logs -= logs.max(axis=1, keepdims=True)
        topics = as_topics(np.exp(logs, out=logs), self.topics.dtype.type)
        return replace(self, topics=topics, mass=self.total_mass(statistics.mass))

    def _log_barycenters(self, log_sums: Floats, mass: Floats) -> Floats:
        """Take the weighted geometric mean of ``K v``: step 3's Bregman projection.

        At a barycenter that mean is the topic itself. So in an update, the earlier topics can
        take the place of the earlier documents. A topic without any mass stays as it is.
        """
        precision = self.topics.dtype
        if self.prior is not None:
            earlier_mass = self.prior.mass[:, None].astype(precision)
            log_sums = log_sums + earlier_mass * np.log(self.prior.topics)
        mass = self.total_mass(mass).astype(precision)
        logs = log_sums / np.where(mass > 0, mass, 1)[:, None]
        logs[mass == 0] = np.log(self.topics[mass == 0])
        return logs

    @cached_property
    def _for_barycenters(self) -> PreparedTopics:
        if self.geometry.topic_kernel.regularizer == self.geometry.cost_kernel.regularizer:
            return self._for_costs
        return self.geometry.topic_kernel.prepare(self.topics)

    # The first topics

    def _barycenters_of_parts(
        self, initial: Initialization, data: TrainingSet
    ) -> tuple[Floats, Floats]:
        """Take step 3 alone, twice, and return the topics and their mass.

        From the parts' plain means, training would need four times as many passes.
        Topics do not meet in that step, so they are fitted in groups of about equal work.
        """
        num_topics = initial.num_topics
        by_topic = np.argsort(initial.topics, kind="stable")
        first_parts = initial.topics[by_topic].searchsorted(np.arange(num_topics + 1))
        entries = np.bincount(initial.topics, initial.parts.sizes, num_topics)
        groups = (entries.cumsum() - entries) * _TOPIC_GROUPS // (entries.sum() + 1)
        _, first_topics = np.unique(groups, return_index=True)

        def fitted(group: tuple[int, int]) -> FastTransportSolver:
            start, stop = group
            solver = replace(self, topics=self.topics[start:stop])
            parts = by_topic[first_parts[start] : first_parts[stop]]
            num_blocks = max(int(entries[start:stop].sum()) // _BLOCK_ENTRIES, 1)
            blocks = [
                solver._assigned_parts(initial.parts.take(some), initial.topics[some] - start)
                for some in np.array_split(parts, num_blocks)
            ]
            solver = solver._stepped(blocks, data.workers, sweeps=1, step_size=1.0)
            return solver._stepped(blocks, data.workers, BARYCENTER_SWEEPS, _STEP_SIZE)

        solvers = list(data.workers.map(fitted, pairwise([*first_topics, num_topics])))
        topics = np.vstack([solver.topics for solver in solvers])
        mass = np.hstack([solver.mass for solver in solvers])
        return fill_spare_topics(topics, mass, data.rng("spare topics")), mass

    def _stepped(
        self, blocks: list[_Assigned], workers: Workers, sweeps: int, step_size: float
    ) -> FastTransportSolver:
        sums = workers.total(partial(self._barycenter_sums, sweeps=sweeps), blocks)
        return self._moved(sums, step_size)


class FastOtlda(Otlda):
    """The default method of `OTLdaModel`."""

    @property
    def reading_vectors(self) -> WordVectors | None:
        """The vectors that also place the words."""
        return self.word_vectors

    def geometry(self, data: TrainingSet, space: WordSpace, num_topics: int) -> NearFarGeometry:
        """Build the transport kernels of steps 1 and 3."""
        embedding = with_sentences(data, space.directions)
        offset = cost_offset_for(data, embedding)
        usual = TRANSPORT_RATIO * mean_word_cost(embedding)
        gammas = self.regularizers.cost or usual, self.regularizers.topic or usual
        groups = count_groups(len(embedding), num_topics)
        rng = data.rng("kernels")
        cost_kernel, topic_kernel = data.shared(
            (fingerprint(embedding), groups, *gammas),
            partial(build_kernels, embedding, offset, gammas, data.workers, rng, groups),
        )
        return NearFarGeometry(embedding, offset, cost_kernel, topic_kernel)

    def first_solver(
        self, data: TrainingSet, geometry: NearFarGeometry, initial: Initialization
    ) -> FastTransportSolver:
        """Return a solver that holds the first topics."""
        return FastTransportSolver.first(data, geometry, initial, self.regularizers.proportion)

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> FastTransportSolver:
        """Also extend the kernels to any new words."""
        solver = earlier.resume(data)
        if len(solver.geometry.embedding) == len(data.vocabulary):
            return solver
        embedding = self._extended_embedding(data, solver)
        geometry = solver.geometry.extended(embedding, data.workers, data.rng("kernels"))
        return replace(solver, geometry=geometry)
