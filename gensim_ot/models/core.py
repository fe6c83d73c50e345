"""A model's settings and what it has learned, as ``LdaModel``'s attributes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, NoReturn

import numpy as np
from gensim.models import LdaModel

from gensim_ot.models.fit import Fit, TopicState
from gensim_ot.models.following import followed
from gensim_ot.models.vocabulary import count_terms
from gensim_ot.solvers.base import Solver
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import whole_number
from gensim_ot.support.workers import available_cores


class ModelCore(LdaModel):
    """The state that the other parts of `TopicModel` work on."""

    _options_class: ClassVar[type]
    _options: Any  # the model's own arguments, as a dataclass
    _fit: Fit | None = None
    _seed: int
    _workers: int | None

    id2word: Any
    num_topics: int
    dtype: np.dtype[Any]
    minimum_probability: float
    minimum_phi_value: float
    per_word_topics: bool

    client: Any = None
    dispatcher = None
    numworkers = 1
    distributed = optimize_alpha = optimize_eta = False

    @property
    def _solver_class(self) -> type[Solver]:
        raise NotImplementedError

    @property
    def _fitted(self) -> Fit:
        """What has been learned, in the ids that `id2word` has now."""
        if (fit := self._fit) is None:
            raise RuntimeError(
                f"This {type(self).__name__} has no topics yet. Call update(corpus), or pass the "
                "corpus when you create it. Open a saved model with load(), not with pickle."
            )
        if self.id2word is not None and (current := followed(fit, self.id2word)) is not fit:
            self._fit = fit = current
        return fit

    @property
    def workers(self) -> int:
        """The number of threads. Set it to ``None`` for the cores available."""
        return self._workers or available_cores()

    @workers.setter
    def workers(self, count: int | None) -> None:
        self._workers = None if count is None else whole_number("workers", count, 1)

    @property
    def history(self) -> list[float]:
        """The objective at each pass of the latest fit or update."""
        return list(self._fit.history) if self._fit else []

    @property
    def converged(self) -> bool:
        """Whether the latest fit or update ended because the topics had settled."""
        return self._fit is not None and self._fit.converged

    @property
    def num_terms(self) -> int:  # type: ignore[override]
        """The width of `get_topics`."""
        return self._fitted.num_terms if self._fit else count_terms(self.id2word)

    @property
    def num_updates(self) -> int:  # type: ignore[override]
        """The number of documents learned from."""
        return self._fit.num_documents if self._fit else 0

    @property
    def alpha(self) -> Floats:
        """Each topic's share of the training words, which is what a fitted prior shows in LDA."""
        mass = self._fit.mass if self._fit else np.ones(self.num_topics)
        return (mass / mass.sum()).astype(self.dtype)

    @property
    def eta(self) -> Floats:
        """Zeros, since the topics have no prior."""
        return np.zeros(self.num_terms, self.dtype)

    @property
    def expElogbeta(self) -> Floats:
        """The topics, read-only."""
        return self._fitted.topics.astype(self.dtype, copy=False)

    @property
    def state(self) -> TopicState:  # type: ignore[override]
        """The topics times their mass, where pyLDAvis and ``EnsembleLda`` look for them."""
        return self._fitted.state

    def sync_state(self, current_Elogbeta: Floats | None = None) -> None:
        """Adopt the topics that were written to ``state.sstats``.

        Parameters
        ----------
        current_Elogbeta : ndarray, optional
            Logarithms of the topics, to adopt in their place.
        """
        fit = self._fitted
        weights = fit.state.get_lambda() if current_Elogbeta is None else np.exp(current_Elogbeta)
        if weights.shape != fit.topics.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(
                f"The topics must be finite and non-negative, with the shape {fit.topics.shape}."
            )
        weights = weights[:, fit.columns.ids].astype(np.float64) * fit.columns.present
        if not weights.any(axis=1).all():
            raise ValueError("Each topic needs weight on a word that training has seen.")
        mass = weights.sum(axis=1) if current_Elogbeta is None else fit.solver.mass
        self._fit = replace(fit, solver=fit.solver.with_topics(weights, mass))

    def clear(self) -> None:
        """Free the tables that can be worked out again. The model still answers."""
        if self._fit:
            self._fit = replace(self._fit, solver=replace(self._fit.solver))

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuse: this is a step of gensim's own training algorithm."""
        raise NotImplementedError(
            "do_estep, do_mstep, update_alpha, update_eta and init_dir_prior are steps of "
            f"gensim's training, which {type(self).__name__} does not use. Call update(corpus) to "
            "train, or inference(chunk) for proportions."
        )

    do_estep = do_mstep = update_alpha = update_eta = init_dir_prior = _refuse
