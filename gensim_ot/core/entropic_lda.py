"""Entropy-regularised LDA, from appendix A.4 of the STC paper (Zhu and Xing, 2011).

This file has the objective and the M-step. `kernels.variational` has the E-step.
"""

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

# The fit of α.
_MOST_NEWTON_STEPS = 50
_SMALLEST_ALPHA = 1e-4
_LARGEST_ALPHA = 1e4


@dataclass(frozen=True, eq=False)
class EntropicOptions:
    """The user's arguments to `EntropicLdaModel`."""

    penalty: float  # λ
    alpha: Floats | None = None  # None fits it
    eta: float | None = None  # None derives it from the data

    def first_alpha(self, num_topics: int) -> Floats:
        """Return the given prior, or the one that fitting starts from."""
        if self.alpha is None:
            return np.full(num_topics, 1 / num_topics)
        if len(self.alpha) != num_topics:  # as in a refit, after topics were added
            return np.full(num_topics, self.alpha.mean())
        return self.alpha


class EntropicStatistics(NamedTuple):
    """What the M-step needs of some documents. Each field is a sum over them."""

    counts: Floats  # words by topics: Σ n_w φ_wk
    log_shares: Floats  # by topic: Σ E[log θ] over the entries of γ that are not floored
    unfloored: Floats  # by topic: how many those are
    objective: float


@dataclass(frozen=True, eq=False, kw_only=True)
class EntropicSolver(CountingSolver):
    """Solves LDA with a penalty on the entropy of each document's posterior, by variational EM.

    A document's posterior ``q`` is a Dirichlet(γ) over its proportions ``θ``, and a distribution
    ``φ_w`` over each word's topic ``z``. The problem is, over those, the topics ``β`` and ``α``::

        min  Σ_d { -E_q[log p(w, z, θ | α, β)] - (1 - λ) H(q) } - η Σ log β

    For one document that is the appendix's equation 4, up to a constant. At ``λ = 0`` it is plain
    LDA, with point estimates of the topics. A larger λ gives sparser posteriors.
    """

    tolerance = 0.01

    penalty: float  # λ
    alpha: Floats
    eta: float  # each word's pseudo-count in each topic
    fits_alpha: bool
    iterations: int  # of the E-step, at most
    threshold: float  # the mean change in γ at which it stops

    # Training.

    def local_step(self, block: Block, cache: Cache) -> EntropicStatistics:
        """Take the E-step, which minimises equation 4 by equations 5 and 6."""
        gamma, factors = self._e_step(block)
        counts, log_normalisers = variational.expected_counts(
            block.arrays, self._word_factors, factors
        )
        if self.mixed:  # EM's own counts would memorise documents
            counts = self.word_topics.counts(block)

        has_words = block.sizes > 0
        gamma = gamma[has_words].astype(np.float64)
        is_unfloored = gamma > variational.SMALLEST_GAMMA
        log_shares = digamma(gamma) - digamma(gamma.sum(axis=1, keepdims=True))  # E[log θ]
        log_shares[~is_unfloored] = 0
        objective = self._objective(block, gamma, log_shares, factors[has_words], log_normalisers)
        return EntropicStatistics(
            counts=counts,
            log_shares=log_shares.sum(axis=0),
            unfloored=is_unfloored.sum(axis=0),
            objective=objective,
        )

    def global_step(self, statistics: EntropicStatistics) -> Step:
        """Take the M-step: normalise the expected counts to topics, and fit α."""
        counts = statistics.counts.T.astype(np.float64)
        pseudo_counts = self.eta + self.prior_counts
        solver = self.with_counted_topics(counts + pseudo_counts, counts.sum(axis=1))
        if self.fits_alpha:
            solver = replace(solver, alpha=self._fitted_alpha(statistics))
        log_prior = (pseudo_counts * np.log(self.topics, dtype=float)).sum()
        return Step(solver, statistics.objective - log_prior)

    @property
    def prior_counts(self) -> Floats | float:
        """The earlier documents' counts, without the pseudo-counts that their topics hold."""
        if self.prior is None:
            return 0.0
        earlier_words = np.count_nonzero(self.prior.topics[0])
        totals = self.prior.mass + self.eta * earlier_words
        return np.maximum(self.prior.topics * totals[:, None] - self.eta, 0)

    def _objective(
        self,
        block: Block,
        gamma: Floats,
        log_shares: Floats,
        factors: Floats,
        log_normalisers: float,
    ) -> float:
        """Return ``-E[log p(w, z, θ)] - (1 - λ) H(q)``, without the floored entries of γ.

        The arrays have a row for each document that has words. The terms ``φ log β`` of the two
        parts cancel, but for the scales of the word factors, so neither part has them.
        """
        is_unfloored = gamma > variational.SMALLEST_GAMMA
        # Σ_w n_w φ_wk, by undoing equation 6.
        topic_counts = gamma * (1 - self.penalty) + self.penalty - self.alpha

        # The entropy of q(θ), and then that of q(z).
        entropy = gammaln(gamma)[is_unfloored].sum() - gammaln(gamma.sum(axis=1)).sum()
        entropy -= ((gamma - 1) * log_shares).sum()
        entropy += log_normalisers - (topic_counts * np.log(factors))[is_unfloored].sum()

        # The terms of the words, those in log θ, and the normaliser of θ's prior.
        likelihood = block.weights.astype(np.float64) @ self._log_word_scales[block.words]
        likelihood += ((topic_counts + self.alpha - 1) * log_shares).sum()
        likelihood += (
            len(gamma) * gammaln(self.alpha.sum()) - (is_unfloored * gammaln(self.alpha)).sum()
        )
        return float(-likelihood - (1 - self.penalty) * entropy)

    def _fitted_alpha(self, statistics: EntropicStatistics) -> Floats:
        """Fit α to the documents' mean ``E[log θ]``.

        Floored entries and the documents of earlier updates have no ``E[log θ]``. They count as
        the mean that the present α implies, and so pull it neither way.
        """
        documents = self.frequencies.documents
        missing = documents - statistics.unfloored
        implied = digamma(self.alpha) - digamma(self.alpha.sum())
        mean_logs = (statistics.log_shares + missing * implied) / documents
        return fit_dirichlet(mean_logs, self.alpha)

    def renumbered(self, transfer: Floats) -> EntropicSolver:
        """Carry α through `transfer`, new topics by old, as the parts of a Dirichlet add up.

        A new topic that takes another's place keeps that one's α.
        """
        has_new_topic = not transfer.any(axis=1).all()
        if has_new_topic and len(transfer) == len(self.alpha):
            return self
        return replace(self, alpha=np.maximum(transfer @ self.alpha, self.alpha.min()))

    # Reading documents.

    def pseudo_counts(self, block: Block) -> Floats:
        """Return ``γ``, the variational Dirichlet of each document."""
        gamma, _ = self._e_step(block)
        return gamma

    def proportions(self, block: Block) -> Floats:
        """Return ``E[θ]``, which is ``γ`` scaled to sum to one."""
        return shares(self.pseudo_counts(block))

    def word_shares(self, block: Block) -> Floats:
        """Return ``φ``, the block's entries by topics."""
        _, factors = self._e_step(block)
        return shares(factors[block.rows] * self._word_factors.table[block.words])

    def _e_step(self, block: Block) -> tuple[Floats, Floats]:
        """Return ``γ`` and the document factors of ``φ``, both documents by topics."""
        odds = self.embedding_odds(block)
        if odds is None:
            gamma = np.ones((len(block), len(self.topics)), np.float32)
            steps = self.iterations
        else:  # one step from the embedding's mixture, which more steps would forget
            gamma = (self.alpha + shares(odds) * block.lengths[:, None]).astype(np.float32)
            steps = 1
        factors = variational.e_step(
            block.arrays,
            self._word_factors,
            alpha=self.alpha.astype(np.float32),
            penalty=np.float32(self.penalty),
            gamma=gamma,
            steps=steps,
            threshold=self.threshold,
        )
        return gamma, factors

    @cached_property
    def _word_factors(self) -> Padded:
        """``β^τ`` as words by topics, with each word's largest entry scaled to one."""
        tau = 1 / (1 - self.penalty)
        powers = (self.topics / self.topics.max(axis=0)) ** tau
        return Padded.of(np.maximum(powers.T, variational.SMALLEST_FACTOR))

    @cached_property
    def _log_word_scales(self) -> Floats:
        """The logarithm of each word's largest probability, by which its factors are scaled."""
        return np.log(self.topics.max(axis=0), dtype=np.float64)


@dataclass(frozen=True)
class EntropicLda(Method):
    """The method of `EntropicLdaModel`."""

    has_background = False

    options: EntropicOptions
    iterations: int  # of the E-step, at most
    threshold: float  # the mean change in γ at which it stops

    def first_solver(
        self, data: TrainingSet, geometry: None, initial: Initialization
    ) -> EntropicSolver:
        """Return a solver whose topics are the means of the first clusters."""
        topics, mass = initial.mean_topics(data.rng("spare topics"))
        num_topics = initial.num_topics
        # The default priors are in counts, and weights such as tf-idf are smaller.
        scale = min(1.0, float(data.sample.weights.mean()))
        default_eta = scale / (num_topics**0.5 if initial.mixed else num_topics)
        fits_alpha = self.options.alpha is None
        alpha = self.options.first_alpha(num_topics)
        return EntropicSolver(
            topics=topics,
            mass=mass,
            frequencies=data.frequencies,
            mixed=initial.mixed,
            penalty=self.options.penalty,
            alpha=alpha * scale if fits_alpha else alpha.copy(),
            eta=self.options.eta or default_eta,
            fits_alpha=fits_alpha,
            iterations=self.iterations,
            threshold=self.threshold,
        )


def fit_dirichlet(mean_logs: Floats, alpha: Floats) -> Floats:
    """Find the Dirichlet with the given ``E[log θ]`` by Newton-Raphson, starting from `alpha`."""
    if len(alpha) == 1:  # θ is then always one, whatever α is
        return alpha
    for _ in range(_MOST_NEWTON_STEPS):
        gradient = digamma(alpha.sum()) - digamma(alpha) + mean_logs
        # The Hessian is a diagonal plus a constant, which Sherman-Morrison inverts.
        inverse_diagonal = 1 / polygamma(1, alpha)
        constant = polygamma(1, alpha.sum())
        shift = (gradient @ inverse_diagonal) / max(1 / constant - inverse_diagonal.sum(), 1e-12)
        step = (gradient + shift) * inverse_diagonal
        step /= max(1.0, 2 * (-step / alpha).max())  # no entry falls by more than half

        previous = alpha
        alpha = np.clip(alpha + step, _SMALLEST_ALPHA, _LARGEST_ALPHA)
        if np.allclose(alpha, previous, rtol=1e-8, atol=0):
            break
    return alpha
