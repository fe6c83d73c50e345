"""The entropy-regularised LDA model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from gensim_ot.models import habits
from gensim_ot.models.base import TopicModel
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.entropic import EntropicSolver
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.start import clustered_topics
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import number


@dataclass(frozen=True, eq=False)
class _Options:
    penalty: float
    alpha: Floats | None = None  # None fits it
    eta: float | None = None


class EntropicLdaModel(TopicModel):
    """Latent Dirichlet allocation, only faster, with a penalty that makes mixtures sparser.

    This is the entropy-regularised LDA of Zhu and Xing (2011, appendix A.4).

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int
        The number of topics.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of ``LdaModel`` and ``LdaMulticore``, and those that `OTLdaModel`
        describes for every model.
        ``alpha`` is fitted when it is ``"auto"`` or left out, and otherwise fixed.
        A single number as ``eta`` is each word's pseudo-count. ``iterations`` and
        ``gamma_threshold`` govern inference as they do in gensim.
    entropy_penalty : float
        λ, from 0 to 0.99. Zero is plain LDA.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> model = EntropicLdaModel(common_corpus, num_topics=2, id2word=common_dictionary)
    >>> model.alpha.shape
    (2,)
    """

    _options_class = _Options
    _options: _Options

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 100,
        id2word: Any = None,
        *args: Any,
        entropy_penalty: float = 0.0,
        **kwargs: Any,
    ) -> None:
        self._options = _Options(number("entropy_penalty", entropy_penalty, 0, 0.99))
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def alpha(self) -> Floats:
        """The Dirichlet prior of a document's proportions."""
        alpha = self._solver.alpha if self._fit else self._first_alpha
        return alpha.astype(self.dtype)

    @property
    def optimize_alpha(self) -> bool:  # type: ignore[override]
        """Whether `alpha` is fitted."""
        return self._options.alpha is None

    @property
    def _first_alpha(self) -> Floats:
        fixed = self._options.alpha
        return np.full(self.num_topics, 1 / self.num_topics) if fixed is None else fixed

    @property
    def _solver(self) -> EntropicSolver:
        return cast(EntropicSolver, self._fitted.solver)

    @property
    def _solver_class(self) -> type[Solver]:
        return EntropicSolver

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        if isinstance(eta, str) or np.ndim(eta) > 0 or eta is None:
            habits.review_eta(eta, type(self).__name__, "takes eta only as a single number")
            eta = None
        else:
            eta = number("eta", eta, 1e-12, 1e6)
        self._options = replace(self._options, alpha=_read_alpha(alpha, self.num_topics), eta=eta)

    def _begin(self, job: Job) -> Solver:
        if self._fit:
            return self._solver.remembering_counts(job)
        topics, mass = clustered_topics(job, self.num_topics)
        scale = min(1.0, float(job.sample.weights.mean()))  # tf-idf weighs less than counts
        return EntropicSolver(
            topics=topics,
            mass=mass,
            penalty=self._options.penalty,
            alpha=self._first_alpha * (scale if self.optimize_alpha else 1),
            eta=self._options.eta or scale / self.num_topics,
            fits_alpha=self.optimize_alpha,
            frequencies=job.frequencies,
            iterations=self.iterations,
            threshold=self.gamma_threshold,
        )


def _read_alpha(alpha: Any, num_topics: int) -> Floats | None:
    habits.check_prior("alpha", alpha, habits.ALPHA_WORDS)
    if alpha is None or isinstance(alpha, str):
        if alpha in (None, "auto"):
            return None
        weights = np.ones(num_topics)
        if alpha == "asymmetric":
            weights /= np.arange(num_topics) + np.sqrt(num_topics)
        return weights / weights.sum()
    values = np.asarray(alpha, dtype=np.float64)
    if values.shape not in ((), (num_topics,)) or not ((values >= 1e-6) & (values <= 1e6)).all():
        raise ValueError(f"alpha must be one number, or {num_topics}, from 1e-06 to 1e+06.")
    return np.full(num_topics, values)
