"""The models as scikit-learn estimators, for use after ``CountVectorizer``.

Each takes a matrix of documents by words. Its arguments are those of the model that it wraps,
and after `fit` that model is ``model_``.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gensim.matutils import Sparse2Corpus
from scipy import sparse
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import validation
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative

from gensim_ot.core.arrays import Floats
from gensim_ot.models.entropic import EntropicLdaModel
from gensim_ot.models.for_texts import forget_labels
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.stc import StcModel
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["EntropicLdaTransformer", "MedStcClassifier", "OTLdaTransformer", "StcTransformer"]

_MATRIX: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
# It was a method before scikit-learn 1.6.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


def _validated(estimator: Any, X: Any, *y: Any, reset: bool = True) -> Any:
    if len({type(name) is str for name in getattr(X, "columns", ())}) > 1:
        X = X.to_numpy()  # scikit-learn refuses columns that are named in part
    return _validate_data(estimator, X, *y, reset=reset, **_MATRIX)


def _has_words(seed_topics: Any) -> bool:
    lists = seed_topics if isinstance(seed_topics, (list, tuple)) else ()
    return any(isinstance(w, str) for words in lists if isinstance(words, Iterable) for w in words)


@dataclass(eq=False, repr=False)
class _Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """scikit-learn reads the parameters from the constructor, which a dataclass writes."""

    _model_class: ClassVar[type[TopicModel]]

    num_topics: int | str = 10
    _: KW_ONLY
    id2word: Any = None
    init: Any = None
    seed_topics: Any = None
    passes: int | None = None
    tolerance: float | None = None
    workers: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, embeddings: Any = None) -> Self:
        """Learn topics.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            Counts, or other non-negative weights.
        y : None
            Ignored.
        embeddings : array, optional
            A sentence embedding per document.

        Returns
        -------
        self
        """
        draft = copy.copy(self)
        return self._train(draft, X, _validated(draft, X), embeddings=embeddings)

    def transform(self, X: Any, embeddings: Any = None) -> Floats:
        """Return the documents' mixtures of topics.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            With the columns that `fit` had.
        embeddings : array, optional
            A row per document, if `fit` had them.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Each row sums to one.
        """
        corpus = self._corpus(X)
        return self.model_.transform(corpus, embeddings=embeddings).astype(corpus.sparse.dtype)

    def fit_transform(self, X: Any, y: Any = None, embeddings: Any = None) -> Floats:
        """Call `fit` and then `transform`, both with any `embeddings`."""
        return self.fit(X, y, embeddings).transform(X, embeddings)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the documents' held-out log-likelihood, for model selection. Higher is better."""
        corpus = self._corpus(X)
        return float(self.model_.bound(corpus))

    @property
    def components_(self) -> Floats:
        """The topics, of shape (num_topics, words)."""
        check_is_fitted(self)
        return self.model_.get_topics()

    @property
    def _n_features_out(self) -> int:
        return self.model_.num_topics

    def _train(self, draft: Self, given: Any, matrix: Any, **extra: Any) -> Self:
        """Fit, and only then take over what validation has noted on the `draft`."""
        options, width = self.get_params(deep=False), matrix.shape[1]
        names = list(getattr(given, "columns", ()))
        words = names or range(width) if self.id2word is None else self.id2word
        options["id2word"] = words if hasattr(words, "keys") else dict(enumerate(map(str, words)))
        if isinstance(words, range) and _has_words(self.seed_topics):
            raise ValueError(
                "seed_topics has words, and the columns have no names. Pass them as id2word; in a "
                "Pipeline, give the same list to the vectorizer as its vocabulary."
            )
        if len(words) != width:
            raise ValueError(
                f"id2word has {len(words)} words, and X has {width} columns. Pass the "
                "get_feature_names_out() of the vectorizer that made X."
            )
        model = self._model_class(self._wrap(matrix), **options, **extra)
        self.__dict__ = dict(vars(draft))
        self.model_: Any = model
        return self

    def _corpus(self, X: Any) -> Sparse2Corpus:
        check_is_fitted(self)
        return self._wrap(_validated(self, X, reset=False))

    def _wrap(self, matrix: Any) -> Sparse2Corpus:
        check_non_negative(matrix, type(self).__name__)
        return Sparse2Corpus(sparse.csr_matrix(matrix), documents_columns=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _more_tags(self) -> dict[str, Any]:  # scikit-learn before 1.6
        return {"requires_positive_X": True, "poor_score": True}


@dataclass(eq=False, repr=False, kw_only=True)
class OTLdaTransformer(_Estimator):
    """`gensim_ot.OTLdaModel` as a scikit-learn transformer.

    Parameters
    ----------
    num_topics : int, "auto", "broad" or "fine"
        The number of topics.
    id2word : list of str or mapping, optional
        The columns' words, such as a vectorizer's ``get_feature_names_out()``. ``seed_topics``
        and ``word_vectors`` need them to match by spelling.
    **others
        As for the model.

    Attributes
    ----------
    model_ : OTLdaModel
        The fitted model.
    """

    _model_class = OTLdaModel

    word_vectors: Any = None
    cost_regularizer: float | None = None
    proportion_regularizer: float | None = None
    topic_regularizer: float | None = None
    exact: bool = False
    cost_matrix: Any = None


@dataclass(eq=False, repr=False, kw_only=True)
class EntropicLdaTransformer(_Estimator):
    """`gensim_ot.EntropicLdaModel` as a scikit-learn transformer, like `OTLdaTransformer`."""

    _model_class = EntropicLdaModel

    entropy_penalty: float = 0.0
    alpha: Any = None
    eta: Any = None


@dataclass(eq=False, repr=False, kw_only=True)
class _SparseCoder(_Estimator):
    word_penalty: float | None = None
    document_penalty: float | None = None
    coupling: float | None = None
    word_norm: str = "l1"
    document_norm: str = "l1"
    smoothing: float | None = None
    tfidf: bool | None = None
    exact: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class StcTransformer(_SparseCoder):
    """`gensim_ot.StcModel` as a scikit-learn transformer, like `OTLdaTransformer`."""

    _model_class = StcModel


def _has_probabilities(classifier: _SparseCoder) -> bool:
    return not classifier.exact and classifier.smoothing != 0


@dataclass(eq=False, repr=False, kw_only=True)
class MedStcClassifier(ClassifierMixin, _SparseCoder):  # type: ignore[misc]
    """`gensim_ot.MedStcModel` as a scikit-learn classifier, which also transforms.

    Its arguments are like `OTLdaTransformer`'s, and shape the topics. Those decide the class only
    with ``exact=True``, the paper's method.

    Attributes
    ----------
    model_ : MedStcModel
        The fitted model.
    classes_ : ndarray
        The labels, in the order of `decision_function`'s columns.
    """

    _model_class = MedStcModel

    label_weight: float | None = None
    margin: float | None = None

    def fit(self, X: Any, y: Any = None, embeddings: Any = None) -> Self:
        """Learn topics and the classifier.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            Counts, or other non-negative weights.
        y : array of shape (documents,)
            The labels.
        embeddings : array, optional
            A sentence embedding per document.

        Returns
        -------
        self
        """
        matrix, y = _validated(draft := copy.copy(self), X, y)
        check_classification_targets(y)
        self._train(draft, X, matrix, labels=y.tolist(), embeddings=embeddings)
        forget_labels(
            self.model_
        )  # a classifier answers alike for all documents, and after pickling
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X: Any, embeddings: Any = None) -> Floats:
        """Return each class's score.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            With the columns that `fit` had.
        embeddings : array, optional
            A row per document, if `fit` had them.

        Returns
        -------
        ndarray of shape (documents, classes)
            For two classes, of shape (documents,): the second's lead over the first.
        """
        corpus = self._corpus(X)
        known = self.model_.decision_function(corpus, embeddings=embeddings)
        # The model has not learned a class whose documents were all empty. It comes last.
        scores = np.repeat(known.min(axis=1, keepdims=True) - 1, len(self.classes_), axis=1)
        scores[:, self.classes_.searchsorted(self.model_.classes)] = known
        # As in the model, a tie goes to the commonest class.
        if (tied := ~known.any(axis=1)).any():
            commonest = self.classes_.searchsorted(self.model_.predict([[]])[0])
            scores[tied, commonest] = np.finfo(scores.dtype).tiny
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, embeddings: Any = None) -> Floats:
        """Return each class's calibrated probability.

        Parameters
        ----------
        X, embeddings
            As for `decision_function`.

        Returns
        -------
        ndarray of shape (documents, classes)
            Each row sums to one.
        """
        corpus = self._corpus(X)
        known = self.model_.predict_proba(corpus, embeddings=embeddings)
        found = np.zeros((len(known), len(self.classes_)), known.dtype)
        found[:, self.classes_.searchsorted(self.model_.classes)] = known
        return found

    def predict(self, X: Any, embeddings: Any = None) -> Any:
        """Return each document's label.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            With the columns that `fit` had.
        embeddings : array, optional
            A row per document, if `fit` had them.

        Returns
        -------
        ndarray of shape (documents,)
            Labels from ``classes_``.
        """
        scores = self.decision_function(X, embeddings)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on dense blobs, which are no word counts
        return tags
