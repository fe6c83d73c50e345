"""The entropy-regularised LDA model."""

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
from gensim_ot.core.solver import Method, Solver
from gensim_ot.models import arguments
from gensim_ot.models.arguments import SharedArguments
from gensim_ot.models.given_labels import Classes
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LEAST_ETA = 1e-12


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
        self._options = EntropicOptions(number("entropy_penalty", entropy_penalty, 0, 0.99))
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def alpha(self) -> Floats:
        """The Dirichlet prior of a document's proportions."""
        alpha = (
            self._solver.alpha
            if self._store.learned
            else self._options.first_alpha(self._topic_count or 1)
        )
        return alpha.astype(self.dtype)

    @property
    def optimize_alpha(self) -> bool:  # type: ignore[override]
        """Whether `alpha` is fitted."""
        return self._options.alpha is None

    @classmethod
    def _settings_of(cls, lda: LdaModel) -> dict[str, Any]:
        alpha = "auto" if lda.optimize_alpha else lda.alpha
        eta = max(float(_as_gensim_reads(np.mean(lda.eta, dtype=np.float64))), _LEAST_ETA)
        return super()._settings_of(lda) | {"alpha": alpha, "eta": eta}

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        totals = _as_gensim_reads(solver.mass[:, None] * solver.topics + np.mean(lda.eta))
        alpha = lda.alpha.astype(np.float64) if solver.fits_alpha else solver.alpha
        return replace(solver.with_topics(totals, solver.mass), alpha=alpha)

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        if isinstance(eta, str) or np.ndim(eta) > 0 or eta is None:
            arguments.review_eta(eta, type(self).__name__, "takes eta only as a single number")
            eta = None
        else:
            eta = number("eta", eta, _LEAST_ETA, 1e6)
        if self._topic_count is None and not (alpha is None or np.array_equal(alpha, "auto")):
            raise ValueError('With num_topics="auto", alpha is fitted too. Leave alpha out.')
        self._options = replace(
            self._options, alpha=arguments.read_alpha(alpha, self._topic_count or 1), eta=eta
        )

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        return EntropicLda(self._options, self.iterations, self.gamma_threshold)


def _as_gensim_reads(counts: Any) -> Floats:
    """Its variational inference takes about a half off each count, and small ones to nothing."""
    return np.exp(digamma(counts))
