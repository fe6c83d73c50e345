"""``model.state``, where pyLDAvis and ``EnsembleLda`` read and write topics."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.models.learned import Learned


@dataclass(eq=False)
class TopicState:
    """The part of gensim's ``LdaState`` that other libraries read and write.

    ``sstats`` is each topic times its tokens, and ``eta`` the background's tokens in the same
    documents, so together they are the corpus's counts. A change takes effect at
    ``model.sync_state()``.
    """

    sstats: Floats
    eta: Floats
    numdocs: int
    _source: Learned | None = field(default=None, repr=False)  # lets another model adopt all of it

    def __deepcopy__(self, memo: dict[int, Any]) -> TopicState:
        return TopicState.copied(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": None}

    @classmethod
    def of(cls, learned: Learned) -> TopicState:
        """Put a fit's topics in the form that gensim's neighbours expect."""
        fit = learned.fit
        dtype, mixture, rest = fit.topics.dtype, fit.mixture, fit.removed
        if mixture is not None:
            topical, rest = mixture.tokens, rest + mixture.background
        else:
            topical = fit.shares * (fit.mass.sum() - rest.sum())
        topical = np.maximum(topical, 0.01 * fit.mass)  # rows of background alone would be equal
        sstats, eta = topical[:, None] * fit.topics, np.zeros(fit.num_terms)
        if rest.any():
            # Each topic gets what makes up its tokens, since pyLDAvis scales its row to those.
            sizes = shares(np.maximum(fit.mass - topical, 0)[None])
            eta = sizes.T * fit.vocabulary.expand(rest[None], fit.num_terms, 0)
        return cls(sstats.astype(dtype), eta.astype(dtype), fit.num_documents, learned)

    @classmethod
    def copied(cls, state: Any) -> TopicState:
        """Take the topics of another model's state, which may be gensim's own."""
        if isinstance(state, cls):
            return cls(state.sstats.copy(), state.eta.copy(), state.numdocs, state._source)
        if not hasattr(state, "get_lambda"):
            raise TypeError(f"state must be another model's state; got {type(state).__name__}.")
        weights = state.get_lambda()
        return cls(weights, np.zeros(weights.shape[1], weights.dtype), state.numdocs)

    def get_lambda(self) -> Floats:
        """Return the unnormalised topics."""
        return self.sstats + self.eta

    def get_Elogbeta(self) -> Floats:
        """Return the logarithms of the topics."""
        return np.log(shares(self.get_lambda()))


def adopt(learned: Learned, state: TopicState, log_topics: Floats | None) -> Learned:
    """Take the topics of a state, or else those whose logarithms are given."""
    source = state._source
    is_alike = source is not None and _is_alike(source.fit, learned.fit)
    if log_topics is None and source and is_alike and _is_untouched(state, source):
        return source
    fit = _with_topics(learned.fit, TopicState.of(learned), state, log_topics)
    return replace(learned, fit=fit, recent=None)


def _with_topics(fit: Fit, own: TopicState, state: TopicState, log_topics: Floats | None) -> Fit:
    if log_topics is not None:
        weights = np.exp(log_topics)
    elif state.eta.ndim == 1 or np.any(state.sstats < 0):
        weights = state.get_lambda()  # EnsembleLda writes its topics less eta
    else:
        weights = state.sstats * (fit.mass.sum() / own.sstats.sum(dtype=np.float64))
    if np.shape(weights) == fit.topics.shape:  # subtracting eta and adding it back rounds
        weights = np.where(np.abs(weights) < 1e-6 * own.eta, 0, weights)
    if weights.shape != fit.topics.shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            f"The topics must be finite and non-negative, with the shape {fit.topics.shape}."
        )
    weights = weights[:, fit.vocabulary.ids].astype(np.float64) * fit.vocabulary.present
    if not weights.any(axis=1).all():
        raise ValueError("Each topic needs weight on a word that training has seen.")
    tokens = weights.sum(axis=1) if log_topics is None else fit.mass
    solver = fit.solver.with_topics(weights, tokens * (fit.solver.mass.sum() / fit.tokens.sum()))
    fit = replace(fit, solver=solver, tokens=tokens, removed=0 * fit.removed)
    fit = replace(fit, embedding_head=None, documents=None, typicality=None, before_edits=None)
    if fit.mixture is None or fit.counts is None:
        return fit
    counts = TopicCounts.of_topics(solver.topics, tokens, fit.counts.unit)
    mixture = MixtureModel.estimate(counts, solver)
    background = 1e-6 * counts.word_totals  # these topics supply all words
    mixture = replace(mixture, topics=solver.topics, tokens=tokens, background=background)
    return replace(fit, counts=counts, mixture=mixture)


def _is_alike(one: Fit, other: Fit) -> bool:
    """Say whether two fits are of one kind, with the same words and as many topics."""
    kinds = (
        (type(f.solver), f.counts is None, f.topics.shape, f.vocabulary.words) for f in (one, other)
    )
    return len(set(kinds)) == 1 and np.array_equal(one.vocabulary.ids, other.vocabulary.ids)


def _is_untouched(state: TopicState, source: Learned) -> bool:
    fresh = TopicState.of(source)
    return np.array_equal(state.sstats, fresh.sstats) and np.array_equal(state.eta, fresh.eta)
