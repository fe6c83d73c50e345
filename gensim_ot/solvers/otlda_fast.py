"""OTLDA's default path: a near-and-far kernel, a few cold Sinkhorn sweeps, and a shortlist."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.geometry.cost import derive_toll, mean_word_cost, word_costs
from gensim_ot.geometry.near_far import NearFarKernel, build_kernels, extend_kernels
from gensim_ot.kernels.near_far import smallest_in_rows
from gensim_ot.kernels.sinkhorn import Topics, barycenter_sums, transport_costs
from gensim_ot.solvers import groundwork, otlda
from gensim_ot.solvers.base import Step
from gensim_ot.solvers.emphasis import Emphasis
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.otlda import Regularizers, TransportSolver
from gensim_ot.solvers.start import cluster_documents, fill_spare_topics
from gensim_ot.support.arrays import Floats, Ints

SHORTLIST = 3
_MARGIN = 40  # how far a candidate may trail the best, in units of step 2's regulariser
ASSIGNING_SWEEPS, BARYCENTER_SWEEPS, REPORTING_SWEEPS = 2, 3, 4
# After t cold sweeps, log K v answers a change in log β with a slope between -t and 0.
# This step size contracts both ends equally fast.
_DAMPING = 2 / (BARYCENTER_SWEEPS + 2)
_NEGLIGIBLE_SHARE = 1e-4
_STARTING_STEPS = 2


class Statistics(NamedTuple):
    """Sums over documents, weighted by ``π``."""

    log_by_word: Floats
    log_by_group: Floats
    weight: Floats  # Σ π, by topic
    mass: Floats  # the same in tokens
    cost: float  # under step 3's kernel, in the KL form less the documents' entropies
    entropy: float


@dataclass(frozen=True, eq=False, kw_only=True)
class FastTransportSolver(TransportSolver):
    """Approximate OTLDA that keeps nothing per document."""

    tolerance = 0.01

    embedding: Floats
    emphasis: Emphasis
    cost_kernel: NearFarKernel
    topic_kernel: NearFarKernel
    shortlist: int  # how many topics compete for a document

    @classmethod
    def start(
        cls, job: Job, num_topics: int, chosen: Regularizers, pretrained: Floats | None
    ) -> FastTransportSolver:
        """Build the geometry, and start the topics as barycenters of document clusters."""
        documents, embedding = job.sample, groundwork.corpus_embedding(job, pretrained)
        scale = mean_word_cost(embedding)
        toll = derive_toll(embedding, job.frequencies.by_word, otlda.TOPIC_BLUR * scale)
        cost = chosen.cost or otlda.COST_BLUR * scale
        topic = chosen.topic or otlda.TOPIC_BLUR * scale
        cost_kernel, topic_kernel = job.once(
            (groundwork.fingerprint(embedding), cost, topic),
            lambda: build_kernels(embedding, toll, (cost, topic), job.workers, job.rng),
        )
        solver = cls(
            topics=np.full((num_topics, documents.num_words), 1 / documents.num_words, np.float32),
            mass=np.zeros(num_topics),
            toll=toll,
            temperature=np.nan,
            embedding=embedding,
            emphasis=Emphasis.suiting(job.frequencies.shortness, focused=not chosen.proportion),
            frequencies=job.frequencies,
            cost_kernel=cost_kernel,
            topic_kernel=topic_kernel,
            # A shortlist is harmless only when step 2 is as sharp as its default.
            shortlist=num_topics if chosen.proportion else min(SHORTLIST, num_topics),
        )
        labels = cluster_documents(job, embedding, num_topics)
        solver = solver._fitted_to_clusters(job, labels)
        temperature = chosen.proportion or otlda.default_temperature(
            solver.as_distributions(documents), solver.smoothed, cost
        )
        return replace(solver, temperature=temperature)

    def resume(self, job: Job, pretrained: Floats | None) -> FastTransportSolver:
        """Prepare to learn from more documents, and give their new words a place."""
        solver = self.remembering(job, np.median(self.topics, 1, keepdims=True))
        if len(job.columns) == len(self.embedding):
            return solver
        embedding = groundwork.extended_embedding(
            job, self.embedding, solver.frequencies, pretrained
        )
        kernels = self.cost_kernel, self.topic_kernel
        cost, topic = extend_kernels(kernels, embedding, self.toll, job.workers, job.rng)
        return replace(solver, embedding=embedding, cost_kernel=cost, topic_kernel=topic)

    def local_step(self, block: Block, cache: Cache) -> Statistics:
        """Take steps 1 and 2 on each document's shortlist, and add up its part in step 3."""
        documents, lengths = self.as_distributions(block), block.lengths
        bounds = documents.to_csr() @ self._half_sweep_costs
        candidates = smallest_in_rows(bounds, self.shortlist)
        weights = self._weights(bounds, candidates, lengths)
        bounds = np.take_along_axis(bounds, candidates, axis=1)
        in_reach = bounds <= bounds[:, :1] + _MARGIN * self.temperature
        contested = in_reach & (in_reach.sum(axis=1, keepdims=True) > 1)
        costs = self._costs(documents, np.where(contested, candidates, -1), ASSIGNING_SWEEPS)
        shares = self.assign(np.where(in_reach, costs, np.inf))
        shares[shares < _NEGLIGIBLE_SHARE / self.shortlist] = 0
        plan, tokens = shares * weights, shares * lengths[:, None]
        return self._barycenter_sums(documents, candidates, plan, tokens, BARYCENTER_SWEEPS)

    def global_step(self, statistics: Statistics) -> Step:
        """Move each topic part of the way to its documents' geometric mean."""
        # Less both marginals' entropies, the KL form is the paper's cost, which step 3 lowers.
        blur = self.topic_kernel.regularizer * (statistics.weight @ entr(self.topics).sum(axis=1))
        objective = self.objective(
            statistics.cost - blur, statistics.entropy, statistics.weight.sum()
        )
        return Step(self._moved(statistics, _DAMPING), objective)

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        cost, topic = self.cost_kernel.regularizer, self.topic_kernel.regularizer
        return Regularizers(cost, self.temperature, topic)

    @property
    def smoothed(self) -> Floats:
        """``Kᵀβ`` under step 1's kernel."""
        return self._for_costs[2]

    def as_distributions(self, block: Block) -> Block:
        """Weight by idf, so that common words do not decide where a document goes."""
        return otlda.normalised(self.frequencies.weigh(self.emphasis.damped(block)))

    def costs(self, block: Block) -> Floats:
        """Return the costs to all topics, in the KL form."""
        every_topic = np.tile(np.arange(len(self.topics), dtype=np.int64), (len(block), 1))
        return self._costs(self.as_distributions(block), every_topic, REPORTING_SWEEPS)

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Work a part of the cost matrix out from the embedding."""
        words, places = np.unique(np.append(topic_words, document_words), return_inverse=True)
        return word_costs(self.embedding[words], self.toll)[
            np.ix_(*np.split(places, [len(topic_words)]))
        ]

    @cached_property
    def _for_costs(self) -> Topics:
        return self.cost_kernel.prepare(self.topics)

    @cached_property
    def _for_barycenters(self) -> Topics:
        return self.topic_kernel.prepare(self.topics)

    @cached_property
    def _half_sweep_costs(self) -> Floats:
        """Each word's part in a lower bound on the cost, which ignores the topic's marginal."""
        return np.log(self.smoothed) * np.float32(-self.cost_kernel.regularizer)

    def _costs(self, documents: Block, candidates: Ints, sweeps: int) -> Floats:
        kernel = self.cost_kernel
        costs = transport_costs(
            documents.arrays, kernel.arrays, self._for_costs, candidates, sweeps
        )
        return costs * np.float32(kernel.regularizer)

    def _weights(self, bounds: Floats, candidates: Ints, lengths: Floats) -> Floats:
        leads = bounds.mean(axis=1, keepdims=True) - np.take_along_axis(bounds, candidates, axis=1)
        return self.emphasis.weights(lengths, leads / self.cost_kernel.regularizer)

    def _barycenter_sums(
        self, documents: Block, candidates: Ints, plan: Floats, tokens: Floats, sweeps: int
    ) -> Statistics:
        weights = plan.astype(np.float32)
        kernel, topics = self.topic_kernel.arrays, self._for_barycenters
        by_word, by_group, cost = barycenter_sums(
            documents.arrays, kernel, topics, candidates, weights, sweeps
        )
        cost -= (plan.sum(axis=1) * documents.sum_by_document(entr(documents.weights))).sum()
        weight, mass = (
            np.bincount(candidates.ravel(), part.ravel(), len(self.topics)).astype(np.float64)
            for part in (weights, tokens)
        )
        cost *= self.topic_kernel.regularizer
        return Statistics(by_word, by_group, weight, mass, cost, entr(plan).sum())

    def _moved(self, statistics: Statistics, step_size: float) -> FastTransportSolver:
        log_sums = statistics.log_by_word + statistics.log_by_group.take(self.topic_kernel.group, 1)
        target = self.log_barycenters(log_sums, statistics.weight)
        topics = self.topics_from_logs(step_size * target + (1 - step_size) * np.log(self.topics))
        return replace(self, topics=topics, mass=self.total_mass(statistics.mass))

    def _fitted_to_clusters(self, job: Job, labels: Ints) -> FastTransportSolver:
        """Take step 3 alone, with each document wholly in its cluster."""
        parts = [
            (self.as_distributions(block), block.lengths, labels[span].reshape(-1, 1))
            for block, span in zip(job.sample.split(), job.sample.spans, strict=True)
        ]

        def sums(solver: FastTransportSolver, sweeps: int) -> Statistics:
            def local_step(part: tuple[Block, Floats, Ints]) -> Statistics:
                documents, lengths, own = part
                plan = solver._weights(documents.to_csr() @ solver._half_sweep_costs, own, lengths)
                return solver._barycenter_sums(documents, own, plan, lengths, sweeps)

            return job.workers.total(local_step, parts)

        solver = self._moved(sums(self, 1), 1.0)
        for _ in range(_STARTING_STEPS):
            solver = solver._moved(statistics := sums(solver, BARYCENTER_SWEEPS), _DAMPING)
        unit = float(statistics.mass.sum() / statistics.weight.sum())
        topics = fill_spare_topics(solver.topics, solver.mass, job.rng)
        return replace(solver, topics=topics, emphasis=replace(self.emphasis, unit=unit))
