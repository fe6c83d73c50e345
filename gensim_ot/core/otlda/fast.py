"""OTLDA's default path: a near-and-far kernel, a few cold Sinkhorn sweeps, and a shortlist."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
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
from gensim_ot.core.kernels.nearest import smallest_in_columns
from gensim_ot.core.kernels.product import Padded, product
from gensim_ot.core.kernels.sinkhorn import Topics, barycenter_sums, transport_costs
from gensim_ot.core.kernels.word_topics import WordTopics, cut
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

SHORTLIST = 3
_MARGIN = 40  # how far a candidate may trail the best, in units of step 2's regulariser
ASSIGNING_SWEEPS, BARYCENTER_SWEEPS, REPORTING_SWEEPS = 2, 2, 4
# After t cold sweeps, log K v answers a change in log β with a slope between -t and 0.
# This step size contracts both ends equally fast.
_DAMPING = 2 / (BARYCENTER_SWEEPS + 2)
_NEGLIGIBLE_SHARE = 1e-4
_STARTING_STEPS, _BATCHES, _BLOCK = 2, 8, 2**15  # the last in entries
_SOFT = 2  # times its default, step 2's regulariser spreads a document over many topics


class TransportStatistics(NamedTuple):
    """Sums over documents, weighted by ``π`` in tokens."""

    log_by_word: Floats
    log_by_group: Floats
    mass: Floats  # Σ π, by topic
    cost: float  # under step 3's kernel, in the KL form less the documents' entropies
    entropy: float


class _Assigned(NamedTuple):
    documents: Block  # as distributions
    candidates: Ints  # by document: a few topics
    plan: Floats  # by document: π of those, in tokens


@dataclass(frozen=True, eq=False, kw_only=True)
class FastTransportSolver(TransportSolver):
    """Approximate OTLDA that keeps nothing per document."""

    tolerance = 0.05  # smaller moves do not change which documents belong together

    geometry: NearFarGeometry
    relevance: Floats | None  # by word: how much it says about the start's clusters
    damping: float  # the power of counts; below one in format 1, whose main topics depend on it
    shortlist: int  # how many topics compete for a document

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        geometry: NearFarGeometry,
        start: Initialization,
        temperature: float | None,
    ) -> FastTransportSolver:
        """Start the topics as barycenters of their parts."""
        num_topics, num_words = start.num_topics, len(data.vocabulary)
        solver = cls(
            topics=np.full((num_topics, num_words), 1 / num_words, np.float32),
            mass=np.zeros(num_topics),
            frequencies=data.frequencies,
            mixed=start.mixed,
            temperature=np.nan,
            geometry=geometry,
            damping=1.0,
            relevance=word_relevance(start.parts, start.topics),
            shortlist=min(SHORTLIST, num_topics),
        )._fitted_to(start, data)
        usual = default_temperature(
            solver.as_distributions(data.sample), solver.smoothed, geometry.cost_kernel.regularizer
        )
        if temperature and temperature > _SOFT * usual:  # which a shortlist would undo
            solver = replace(solver, shortlist=num_topics)
        return replace(solver, temperature=temperature or usual)

    def local_step(self, block: Block, cache: Cache) -> TransportStatistics:
        """Take steps 1 and 2 on each document's shortlist, and add up its part in step 3.

        A document that mixes themes is cut into parts instead, each of which has its topic.
        """
        if self.mixed:
            unit = typical_weight(block) if len(block.words) else 1.0
            topics = self.word_topics.likeliest(sublinear_tf(block, unit))
            assigned = self._of_parts(*cut(block, topics))
        else:
            assigned = self._assigned(block)
        statistics = self._barycenter_sums(assigned, BARYCENTER_SWEEPS)
        documents, _, plan = assigned
        entropies = documents.sum_by_document(documents.weights * -np.log(documents.weights))
        cost = statistics.cost - (plan.sum(axis=1) * entropies).sum()
        return statistics._replace(cost=cost * self.geometry.topic_kernel.regularizer)

    def global_step(self, statistics: TransportStatistics) -> Step:
        """Move each topic part of the way to its documents' geometric mean."""
        # Less both marginals' entropies, the KL form is the paper's cost, which step 3 lowers.
        entropies = self.geometry.topic_kernel.regularizer * (
            statistics.mass @ entr(self.topics).sum(axis=1)
        )
        objective = self.objective(
            statistics.cost - entropies, statistics.entropy, statistics.mass.sum()
        )
        return Step(self._moved(statistics, _DAMPING), objective)

    def finished(self, data: TrainingSet) -> FastTransportSolver:
        """Also make the geometry small."""
        return replace(super().finished(data), geometry=self.geometry.compact())

    def renumbered(self, transfer: Floats) -> FastTransportSolver:
        """Keep the shortlist within the topics, or at all of them."""
        most = len(transfer) if self.shortlist > SHORTLIST else SHORTLIST
        return replace(self, shortlist=min(most, len(transfer)))

    @property
    def may_oscillate(self) -> bool:
        """Words that each take one topic can swap back and forth between two alike."""
        return self.mixed

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        cost, topic = self.geometry.cost_kernel.regularizer, self.geometry.topic_kernel.regularizer
        return Regularizers(cost, self.temperature, topic)

    @property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return self._for_costs[2]

    def as_distributions(self, block: Block) -> Block:
        """Weight by idf and relevance, so that common words do not decide where a document goes."""
        block = block if self.damping == 1 else block.reweighted(block.weights**self.damping)
        return normalised(weigh(self.frequencies.weigh(block), self.relevance))

    @cached_property
    def word_topics(self) -> WordTopics:
        """Each word goes to the topics that reach it, as in Sinkhorn's first half sweep."""
        return WordTopics.of(self.smoothed)

    def memberships(self, block: Block) -> Floats:
        """Take step 2 on the costs after half a sweep."""
        bounds, extra = self._bounds(self.as_distributions(block)), self.embedding_costs(block)
        bounds = bounds if extra is None else bounds + extra
        exponents = (bounds.min(axis=1, keepdims=True) - bounds) / np.float32(self.temperature)
        return shares(np.exp(np.maximum(exponents, -_MARGIN)))

    @property
    def largest_cost(self) -> float:
        """That between opposite directions."""
        return 2 + self.geometry.cost_offset

    def solve_costs(self, block: Block) -> Floats:
        """Return the costs to all topics, in the KL form."""
        every_topic = np.tile(np.arange(len(self.topics), dtype=np.int64), (len(block), 1))
        return self._costs(self.as_distributions(block), every_topic, REPORTING_SWEEPS)

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Work a part of the cost matrix out from the embedding."""
        return self.geometry.word_costs(topic_words, document_words)

    @cached_property
    def _for_costs(self) -> Topics:
        return self.geometry.cost_kernel.prepare(self.topics)

    @cached_property
    def _for_barycenters(self) -> Topics:
        if self.geometry.topic_kernel.regularizer == self.geometry.cost_kernel.regularizer:
            return self._for_costs
        return self.geometry.topic_kernel.prepare(self.topics)

    @cached_property
    def _half_sweep_costs(self) -> Padded:
        """Each word's part in a lower bound on the cost, which ignores the topic's marginal."""
        return Padded.of(np.log(self.smoothed) * np.float32(-self.geometry.cost_kernel.regularizer))

    def _bounds(self, documents: Block) -> Floats:
        return product(documents.arrays, self._half_sweep_costs)

    def _costs(self, documents: Block, candidates: Ints, sweeps: int) -> Floats:
        kernel = self.geometry.cost_kernel
        costs = transport_costs(
            documents.arrays, kernel.arrays, self._for_costs, candidates, sweeps
        )
        return costs * np.float32(kernel.regularizer)

    def _assigned(self, block: Block) -> _Assigned:
        documents = self.as_distributions(block)
        bounds, extra = self._bounds(documents), self.embedding_costs(block)
        bounds = bounds if extra is None else bounds + extra
        candidates = smallest_in_columns(bounds.T, self.shortlist)
        bounds = np.take_along_axis(bounds, candidates, axis=1)
        in_reach = bounds <= bounds[:, :1] + _MARGIN * self.temperature
        contested = in_reach & (in_reach.sum(axis=1, keepdims=True) > 1)
        costs = self._costs(documents, np.where(contested, candidates, -1), ASSIGNING_SWEEPS)
        if extra is not None:
            costs += np.take_along_axis(extra, candidates, axis=1)
        parts = self.assign(np.where(in_reach, costs, np.inf))
        parts[parts < _NEGLIGIBLE_SHARE / self.shortlist] = 0
        return _Assigned(documents, candidates, parts * block.lengths[:, None])

    def _of_parts(self, parts: Block, topics: Ints) -> _Assigned:
        return _Assigned(self.as_distributions(parts), topics[:, None], parts.lengths[:, None])

    def _barycenter_sums(self, assigned: _Assigned, sweeps: int) -> TransportStatistics:
        """Give the cost as the kernel does: in units of γ, with the documents' entropies."""
        (documents, candidates, plan), kernel = assigned, self.geometry.topic_kernel.arrays
        given = self._for_barycenters, candidates, plan.astype(np.float32), sweeps
        by_word, by_group, cost = barycenter_sums(documents.arrays, kernel, *given)
        mass = np.bincount(candidates.ravel(), plan.ravel(), len(self.topics)).astype(np.float64)
        return TransportStatistics(by_word, by_group, mass, cost, entr(plan).sum())

    def _moved(self, statistics: TransportStatistics, step_size: float) -> FastTransportSolver:
        logs = statistics.log_by_group.take(self.geometry.topic_kernel.group, 1)
        logs = self._log_barycenters(
            np.add(logs, statistics.log_by_word, out=logs), statistics.mass
        )
        logs *= step_size
        logs += (1 - step_size) * np.log(self.topics)
        topics = self._topics_from_logs(logs)
        return replace(self, topics=topics, mass=self.total_mass(statistics.mass))

    def _log_barycenters(self, log_sums: Floats, mass: Floats) -> Floats:
        """Take the weighted geometric mean of ``K v``: step 3's Bregman projection.

        At a barycenter that mean is the topic itself, so in an update the earlier topics stand
        in for the earlier documents. A topic without any mass stays as it is.
        """
        precision = self.topics.dtype
        if self.prior is not None:
            log_sums = log_sums + self.prior.mass[:, None].astype(precision) * np.log(
                self.prior.topics
            )
        mass = self.total_mass(mass).astype(precision)
        logs = log_sums / np.where(mass > 0, mass, 1)[:, None]
        logs[mass == 0] = np.log(self.topics[mass == 0])
        return logs

    def _topics_from_logs(self, logs: Floats) -> Floats:
        """Normalise unnormalised log-topics, which are overwritten."""
        logs -= logs.max(axis=1, keepdims=True)
        return as_topics(np.exp(logs, out=logs), self.topics.dtype.type)

    def _fitted_to(self, start: Initialization, data: TrainingSet) -> FastTransportSolver:
        """Take step 3 alone. Topics do not meet in it, so a few at a time stay in the cache."""
        if start.given is not None:
            topics, mass = start.mean_topics(data.rng("spare topics"))
            return replace(self, topics=topics, mass=mass)
        order, count = np.argsort(start.topics, kind="stable"), start.num_topics
        ordered, entries = start.topics[order], np.bincount(start.topics, start.parts.sizes, count)
        batches = (entries.cumsum() - entries) * _BATCHES // (entries.sum() + 1)
        firsts = np.unique(batches, return_index=True)[1]

        def fitted(batch: slice) -> FastTransportSolver:
            few = replace(self, topics=self.topics[batch])
            own = order[ordered.searchsorted(batch.start) : ordered.searchsorted(batch.stop)]
            blocks = np.array_split(own, max(int(entries[batch].sum()) // _BLOCK, 1))
            parts = [
                few._of_parts(start.parts.take(b), start.topics[b] - batch.start) for b in blocks
            ]
            for sweeps, size in (1, 1.0), *[(BARYCENTER_SWEEPS, _DAMPING)] * _STARTING_STEPS:
                sums = data.workers.total(partial(few._barycenter_sums, sweeps=sweeps), parts)
                few = few._moved(sums, size)
            return few

        found = list(data.workers.map(fitted, map(slice, firsts, (*firsts[1:], count))))
        mass, topics = np.hstack([few.mass for few in found]), np.vstack([f.topics for f in found])
        return replace(
            self, topics=fill_spare_topics(topics, mass, data.rng("spare topics")), mass=mass
        )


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
        return FastTransportSolver.start(data, geometry, initial, self.regularizers.proportion)

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> FastTransportSolver:
        """Also extend the kernels to any new words."""
        solver = earlier.resume(data)
        if len(solver.geometry.embedding) == len(data.vocabulary):
            return solver
        embedding = self._extended_embedding(data, solver)
        geometry = solver.geometry.extended(embedding, data.workers, data.rng("kernels"))
        return replace(solver, geometry=geometry)
