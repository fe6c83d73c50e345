"""Variational EM for entropy-regularised LDA. `kernels.variational` has the E-step."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, polygamma

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.kernels import variational
from gensim_ot.core.kernels.product import Padded
from gensim_ot.core.solver import CountingSolver, Initialization, Method, Step

_MOST_NEWTON_STEPS = 50
_ALPHA_RANGE = 1e-4, 1e4


@dataclass(frozen=True, eq=False)
class EntropicOptions:
    """`EntropicLdaModel`'s arguments."""

    penalty: float
    alpha: Floats | None = None  # None fits it
    eta: float | None = None

    def first_alpha(self, num_topics: int) -> Floats:
        """Return the given prior, or the one that fitting starts from."""
        if self.alpha is None:
            return np.full(num_topics, 1 / num_topics)
        if len(self.alpha) != num_topics:  # as in a refit, after topics were added
            return np.full(num_topics, self.alpha.mean())
        return self.alpha


class EntropicStatistics(NamedTuple):
    """Sums over documents."""

    counts: Floats  # words by topics
    log_shares: Floats  # by topic: Σ E[log θ] over the entries of γ that are not floored
    unfloored: Floats  # by topic: how many those are
    objective: float


@dataclass(frozen=True, eq=False, kw_only=True)
class EntropicSolver(CountingSolver):
    """LDA with point estimates of the topics, and a penalty on the posterior's entropy."""

    tolerance = 0.01

    penalty: float  # λ
    alpha: Floats
    eta: float  # each word's pseudo-count in each topic
    fits_alpha: bool
    iterations: int
    threshold: float

    @classmethod
    def start(
        cls,
        data: TrainingSet,
        start: Initialization,
        options: EntropicOptions,
        iterations: int,
        threshold: float,
    ) -> EntropicSolver:
        """Start the topics as the means of their parts."""
        num_topics, (topics, mass) = start.num_topics, start.mean_topics(data.rng("spare topics"))
        scale = min(1.0, float(data.sample.weights.mean()))  # tf-idf weighs less than counts
        return cls(
            topics=topics,
            mass=mass,
            frequencies=data.frequencies,
            mixed=start.mixed,
            penalty=options.penalty,
            alpha=options.first_alpha(num_topics) * (scale if options.alpha is None else 1),
            eta=options.eta or scale / num_topics ** (0.5 if start.mixed else 1),
            fits_alpha=options.alpha is None,
            iterations=iterations,
            threshold=threshold,
        )

    def local_step(self, block: Block, cache: Cache) -> EntropicStatistics:
        """Take the E-step: equations 5 and 6 of the STC appendix."""
        gamma, factors = self._infer(block)
        counts, log_normalisers = variational.expected_counts(block.arrays, self._beta, factors)
        if self.mixed:
            counts = self.word_topics.counts(block)
        has_words = block.sizes > 0
        gamma, factors = gamma[has_words].astype(np.float64), factors[has_words]
        unfloored = gamma > variational.SMALLEST_GAMMA
        logs = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))
        logs[~unfloored] = 0

        # The objective is -E[log p(w, z, θ)] - (1 - λ) H(q), without the floored entries.
        entropy = gammaln(gamma)[unfloored].sum() - gammaln(gamma.sum(axis=1)).sum()
        entropy -= ((gamma - 1) * logs).sum()
        taken = gamma * (1 - self.penalty) + self.penalty - self.alpha  # Σ_w n_w φ_wk
        entropy += log_normalisers - (taken * np.log(factors))[unfloored].sum()
        likelihood = block.weights.astype(np.float64) @ self._log_scales[block.words]
        likelihood += ((taken + self.alpha - 1) * logs).sum()
        likelihood += (
            len(gamma) * gammaln(self.alpha.sum()) - (unfloored * gammaln(self.alpha)).sum()
        )
        objective = -likelihood - (1 - self.penalty) * entropy
        return EntropicStatistics(counts, logs.sum(axis=0), unfloored.sum(axis=0), float(objective))

    def global_step(self, statistics: EntropicStatistics) -> Step:
        """Take the M-step."""
        counts = statistics.counts.T.astype(np.float64)
        prior = self.eta + self.prior_counts
        solver = self.with_counted_topics(counts + prior, counts.sum(axis=1))
        if self.fits_alpha:
            solver = replace(solver, alpha=self._fitted_alpha(statistics))
        return Step(solver, statistics.objective - (prior * np.log(self.topics, dtype=float)).sum())

    def pseudo_counts(self, block: Block) -> Floats:
        """Return ``γ``, the variational Dirichlet of each document."""
        return self._infer(block)[0]

    def proportions(self, block: Block) -> Floats:
        """Normalise ``γ``."""
        return shares(self.pseudo_counts(block))

    def word_shares(self, block: Block) -> Floats:
        """Return ``φ``."""
        return shares(self._infer(block)[1][block.rows] * self._beta.table[block.words])

    def renumbered(self, transfer: Floats) -> EntropicSolver:
        """Add up α as a Dirichlet's parts add up, unless a new topic takes another's place."""
        if len(transfer) == len(self.alpha) and not transfer.any(axis=1).all():
            return self
        return replace(self, alpha=np.maximum(transfer @ self.alpha, self.alpha.min()))

    @property
    def prior_counts(self) -> Floats | float:
        """The earlier documents' counts, without the pseudo-counts that their topics hold."""
        if self.prior is None:
            return 0.0
        totals = self.prior.mass + self.eta * np.count_nonzero(self.prior.topics[0])
        return np.maximum(self.prior.topics * totals[:, None] - self.eta, 0)

    @cached_property
    def _log_scales(self) -> Floats:
        return np.log(self.topics.max(axis=0), dtype=np.float64)

    @cached_property
    def _beta(self) -> Padded:
        """``β^τ`` as words by topics, with each word's largest entry scaled to one."""
        powers = (self.topics / self.topics.max(axis=0)) ** (1 / (1 - self.penalty))
        return Padded.of(np.maximum(powers.T, variational.SMALLEST_FACTOR))

    @cached_property
    def _priors(self) -> tuple[Floats, np.float32]:
        return self.alpha.astype(np.float32), np.float32(self.penalty)

    def _infer(self, block: Block) -> tuple[Floats, Floats]:
        gamma = np.ones((len(block), len(self.topics)), np.float32)
        limits = self.iterations, self.threshold
        if (odds := self.embedding_odds(block)) is not None:
            # One step from the embedding's mixture, which more steps would forget.
            gamma = (self.alpha + shares(odds) * block.lengths[:, None]).astype(np.float32)
            limits = 1, self.threshold
        return gamma, variational.e_step(block.arrays, self._beta, *self._priors, gamma, *limits)

    def _fitted_alpha(self, statistics: EntropicStatistics) -> Floats:
        """Fit α. What has no say in it counts as the mean that the present α implies."""
        implied = digamma(self.alpha) - digamma(self.alpha.sum())
        documents = self.frequencies.documents
        missing = documents - statistics.unfloored  # floored entries, and earlier documents
        return fit_dirichlet((statistics.log_shares + missing * implied) / documents, self.alpha)


@dataclass(frozen=True)
class EntropicLda(Method):
    """The method of `EntropicLdaModel`."""

    has_background = False

    options: EntropicOptions
    iterations: int  # of the E-step, at most
    threshold: float  # the change in γ at which it stops

    def first_solver(
        self, data: TrainingSet, geometry: None, initial: Initialization
    ) -> EntropicSolver:
        """Return a solver that holds the first topics."""
        return EntropicSolver.start(data, initial, self.options, self.iterations, self.threshold)


def fit_dirichlet(mean_logs: Floats, alpha: Floats) -> Floats:
    """Find the Dirichlet with the given ``E[log θ]`` by Newton-Raphson, starting from `alpha`."""
    for _ in range(_MOST_NEWTON_STEPS if len(alpha) > 1 else 0):
        gradient = digamma(alpha.sum()) - digamma(alpha) + mean_logs
        # The Hessian is a diagonal plus a constant, which Sherman-Morrison inverts.
        inverse, constant = 1 / polygamma(1, alpha), polygamma(1, alpha.sum())
        shift = (gradient @ inverse) / max(1 / constant - inverse.sum(), 1e-12)
        step = (gradient + shift) * inverse
        step /= max(1.0, 2 * (-step / alpha).max())  # no entry falls by more than half
        previous, alpha = alpha, np.clip(alpha + step, *_ALPHA_RANGE)
        if np.allclose(alpha, previous, rtol=1e-8, atol=0):
            break
    return alpha
