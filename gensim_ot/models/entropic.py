"""`EntropicLdaModel`: its arguments, and the Dirichlet priors that no other model has.

The algorithm is in `gensim_ot.core.entropic_lda`.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import LdaModel
from scipy.special import digamma

from gensim_ot.core.arrays import Floats
from gensim_ot.core.checks import number
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.entropic_lda import EntropicLda, EntropicOptions
from gensim_ot.core.labels.scheme import Classes
from gensim_ot.core.solver import Method, Solver
from gensim_ot.models.arguments import ALPHA_WORDS, SharedArguments, check_prior, review_eta
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LEAST_ETA = 1e-12  # pseudo-counts of a word in a topic
_LEAST_ALPHA = 1e-6  # pseudo-counts of a topic in a document
_LARGEST_PRIOR = 1e6  # pseudo-counts, of either kind


class EntropicLdaModel(TopicModel):
    """Latent Dirichlet allocation, only faster, with a penalty that makes mixtures sparser.

    This is the entropy-regularised LDA of Zhu and Xing (2011, appendix A.4).

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int, "auto", "broad" or "fine"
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

    _saved_as = "EntropicLdaModel"
    _options: EntropicOptions

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        *args: Any,
        entropy_penalty: float = 0.0,
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        penalty = number("entropy_penalty", entropy_penalty, 0, 0.99)
        self._options = EntropicOptions(penalty=penalty)
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def alpha(self) -> Floats:
        """The Dirichlet prior of a document's proportions."""
        if self._store.learned:
            return self._solver.alpha.astype(self.dtype)
        return self._options.first_alpha(self._topic_count or 1).astype(self.dtype)

    @property
    def optimize_alpha(self) -> bool:  # type: ignore[override]
        """Whether `alpha` is fitted."""
        return self._options.alpha is None

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        eta = _read_eta(eta, type(self).__name__)
        asks_for_a_fit = alpha is None or (isinstance(alpha, str) and alpha == "auto")
        if asks_for_a_fit:
            alpha = None
        elif self._topic_count is None:
            raise ValueError('With num_topics="auto", alpha is fitted too. Leave alpha out.')
        else:
            alpha = _read_fixed_alpha(alpha, self._topic_count)
        self._options = replace(self._options, alpha=alpha, eta=eta)

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        return EntropicLda(self._options, self.iterations, self.gamma_threshold)

    @classmethod
    def _settings_of(cls, lda: LdaModel) -> dict[str, Any]:
        """Carry the priors over too."""
        alpha = "auto" if lda.optimize_alpha else lda.alpha
        eta = float(_effective_counts(np.mean(lda.eta, dtype=np.float64)))
        return super()._settings_of(lda) | {"alpha": alpha, "eta": max(eta, _LEAST_ETA)}

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        """Give the solver the topics and the prior that gensim infers with."""
        counts = solver.mass[:, None] * solver.topics + np.mean(lda.eta)
        solver = solver.with_topics(_effective_counts(counts), solver.mass)
        if solver.fits_alpha:
            return replace(solver, alpha=lda.alpha.astype(np.float64))
        return solver


def _read_eta(eta: Any, model_name: str) -> float | None:
    """Return ``eta`` if it is a single number, and otherwise ``None`` for the default."""
    if eta is None or isinstance(eta, str) or np.ndim(eta) > 0:
        review_eta(eta, model_name, reason="takes eta only as a single number")
        return None
    return number("eta", eta, _LEAST_ETA, _LARGEST_PRIOR)


def _read_fixed_alpha(alpha: Any, num_topics: int) -> Floats:
    """Return a value per topic, for any of the forms that gensim takes."""
    check_prior("alpha", alpha, ALPHA_WORDS)
    if isinstance(alpha, str):
        weights = np.ones(num_topics)
        if alpha == "asymmetric":
            weights /= np.arange(num_topics) + np.sqrt(num_topics)
        return weights / weights.sum()
    values = np.asarray(alpha, dtype=np.float64)
    is_in_range = ((values >= _LEAST_ALPHA) & (values <= _LARGEST_PRIOR)).all()
    if values.shape not in ((), (num_topics,)) or not is_in_range:
        raise ValueError(
            f"alpha must be one number, or {num_topics}, from {_LEAST_ALPHA:g} to "
            f"{_LARGEST_PRIOR:g}."
        )
    return np.full(num_topics, values)


def _effective_counts(counts: Any) -> Floats:
    """Return counts as gensim's variational inference uses them.

    It takes about a half off each count, and small ones to nothing.
    """
    return np.exp(digamma(counts))
