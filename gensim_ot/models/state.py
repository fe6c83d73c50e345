"""``model.state``, where pyLDAvis and ``EnsembleLda`` read and write topics."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel, TopicCounts
from gensim_ot.models.learned import Learned

_LEAST_TOPICAL = 0.01  # of a topic's tokens; rows of background alone would all be equal
_ROUNDING = 1e-6  # of eta: what subtracting it and adding it back may leave
_LEAST_BACKGROUND = 1e-6  # of a word's tokens, beside topics that are meant to supply all of them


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
    # What it was made from, so that another model can adopt all of that. It is not pickled.
    _source: Learned | None = field(default=None, repr=False)

    @classmethod
    def of(cls, learned: Learned) -> TopicState:
        """Put a model's topics in the form that gensim's neighbours expect."""
        fit = learned.fit
        # The tokens that the topics supply, by topic, and all other tokens, by word.
        if fit.mixture is None:
            background = fit.removed
            topical = fit.shares * (fit.mass.sum() - background.sum())
        else:
            background = fit.removed + fit.mixture.background
            topical = fit.mixture.tokens
        topical = np.maximum(topical, _LEAST_TOPICAL * fit.mass)

        sstats = topical[:, None] * fit.topics
        eta = np.zeros(fit.num_terms)
        if background.any():
            # Each topic gets what makes up its tokens, since pyLDAvis scales its row to those.
            shortfall = np.maximum(fit.mass - topical, 0)
            share_by_topic = shares(shortfall[None]).T
            eta = share_by_topic * fit.vocabulary.expand(background[None], fit.num_terms, 0)
        return cls(
            sstats=sstats.astype(fit.topics.dtype),
            eta=eta.astype(fit.topics.dtype),
            numdocs=fit.num_documents,
            _source=learned,
        )

    @classmethod
    def copied(cls, state: Any) -> TopicState:
        """Copy another model's state, which may be gensim's own."""
        if isinstance(state, cls):
            return replace(state, sstats=state.sstats.copy(), eta=state.eta.copy())
        if not hasattr(state, "get_lambda"):
            raise TypeError(f"state must be another model's state; got {type(state).__name__}.")
        weights = state.get_lambda()
        eta = np.zeros(weights.shape[1], weights.dtype)
        return cls(sstats=weights, eta=eta, numdocs=state.numdocs)

    def get_lambda(self) -> Floats:
        """Return the unnormalised topics."""
        return self.sstats + self.eta

    def get_Elogbeta(self) -> Floats:
        """Return the logarithms of the topics."""
        return np.log(shares(self.get_lambda()))

    def __deepcopy__(self, memo: dict[int, Any]) -> TopicState:
        return TopicState.copied(self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_source": None}


def adopt(learned: Learned, state: TopicState, log_topics: Floats | None) -> Learned:
    """Return what a model has learned, with the topics of `log_topics` or else of `state`.

    If the state is that of a like model, and nobody has written to it, then all that this model
    has learned is taken over.
    """
    source = state._source
    if log_topics is None and source is not None and _can_take_over(learned, source, state):
        return source

    fit = learned.fit
    weights = _written_weights(learned, state, log_topics)
    weights = weights[:, fit.vocabulary.ids].astype(np.float64) * fit.vocabulary.present
    if not weights.any(axis=1).all():
        raise ValueError("Each topic needs weight on a word that training has seen.")
    tokens = weights.sum(axis=1) if log_topics is None else fit.mass
    return replace(learned, fit=_with_topics(fit, weights, tokens), recent=None)


def _can_take_over(learned: Learned, source: Learned, state: TopicState) -> bool:
    if not _are_alike(learned.fit, source.fit):
        return False
    fresh = TopicState.of(source)
    return np.array_equal(state.sstats, fresh.sstats) and np.array_equal(state.eta, fresh.eta)


def _are_alike(fit: Fit, other: Fit) -> bool:
    """Say whether two fits are of one kind, with the same words and as many topics."""
    return (
        type(fit.solver) is type(other.solver)
        and (fit.counts is None) == (other.counts is None)
        and fit.topics.shape == other.topics.shape
        and fit.vocabulary.words == other.vocabulary.words
        and np.array_equal(fit.vocabulary.ids, other.vocabulary.ids)
    )


def _written_weights(learned: Learned, state: TopicState, log_topics: Floats | None) -> Floats:
    """Return the topics that were written, as checked weights with a column per word id."""
    fit = learned.fit
    unwritten = TopicState.of(learned)
    if log_topics is not None:
        weights = np.exp(log_topics)
    elif state.eta.ndim == 1 or np.any(state.sstats < 0):
        weights = state.get_lambda()  # EnsembleLda writes its topics less eta
    else:
        # The new topics also supply the tokens that the background had.
        weights = state.sstats * (fit.mass.sum() / unwritten.sstats.sum(dtype=np.float64))

    if weights.shape == fit.topics.shape:
        weights = np.where(np.abs(weights) < _ROUNDING * unwritten.eta, 0, weights)
        if (np.isfinite(weights) & (weights >= 0)).all():
            return weights
    raise ValueError(
        f"The topics must be finite and non-negative, with the shape {fit.topics.shape}."
    )


def _with_topics(fit: Fit, weights: Floats, tokens: Floats) -> Fit:
    """Replace a fit's topics, and drop all that described the earlier ones."""
    mass_per_token = fit.solver.mass.sum() / fit.tokens.sum()
    solver = fit.solver.with_topics(weights, tokens * mass_per_token)
    fit = replace(
        fit,
        solver=solver,
        tokens=tokens,
        removed=np.zeros_like(fit.removed),
        embedding_head=None,
        documents=None,
        typicality=None,
        before_edits=None,
    )
    if fit.mixture is None or fit.counts is None:
        return fit
    counts = TopicCounts.of_topics(solver.topics, tokens, fit.counts.unit)
    mixture = replace(
        MixtureModel.estimate(counts, solver),
        topics=solver.topics,
        tokens=tokens,
        background=_LEAST_BACKGROUND * counts.word_totals,
    )
    return replace(fit, counts=counts, mixture=mixture)
