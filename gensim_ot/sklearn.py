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

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.models.entropic import EntropicLdaModel
from gensim_ot.models.for_texts import forget_labels
from gensim_ot.models.medstc import MedStcModel
from gensim_ot.models.otlda import OTLdaModel
from gensim_ot.models.stc import StcModel
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["EntropicLdaTransformer", "MedStcClassifier", "OTLdaTransformer", "StcTransformer"]

# This was a method before scikit-learn 1.6.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
_MATRIX_RULES: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


@dataclass(eq=False, repr=False)
class _TopicEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """What the four estimators share. A subclass names its model, and adds that one's arguments.

    They are dataclasses because scikit-learn reads the parameters from the constructor, and a
    dataclass's constructor has those of its base classes too.
    """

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
        matrix = _validate_data(draft, _without_partial_names(X), **_MATRIX_RULES)
        draft._train(matrix, _column_names(X), embeddings=embeddings)
        return self._become(draft)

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
        mixtures = self.model_.transform(corpus, embeddings=embeddings)
        return mixtures.astype(corpus.sparse.dtype)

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

    def _train(self, matrix: Any, column_names: list[Any], **fit_arguments: Any) -> None:
        """Fit the model to a validated matrix."""
        arguments = self.get_params(deep=False) | fit_arguments
        arguments["id2word"] = self._words_of_columns(column_names, matrix.shape[1])
        self.model_: Any = self._model_class(self._as_corpus(matrix), **arguments)

    def _become(self, draft: Self) -> Self:
        """Take over a fitted copy's attributes.

        Validation writes to the estimator. So `fit` works on a copy, and one that fails leaves
        this estimator as it was.
        """
        self.__dict__ = dict(vars(draft))
        return self

    def _words_of_columns(self, column_names: list[Any], num_columns: int) -> Any:
        """Return the model's ``id2word``: the given one, or else the columns' names or numbers."""
        if self.id2word is not None:
            words = self.id2word
        elif column_names:
            words = column_names
        else:
            words = range(num_columns)
        if isinstance(words, range) and _has_words(self.seed_topics):
            raise ValueError(
                "seed_topics has words, and the columns have no names. Pass them as id2word; in a "
                "Pipeline, give the same list to the vectorizer as its vocabulary."
            )
        if len(words) != num_columns:
            raise ValueError(
                f"id2word has {len(words)} words, and X has {num_columns} columns. Pass the "
                "get_feature_names_out() of the vectorizer that made X."
            )
        return words if hasattr(words, "keys") else dict(enumerate(map(str, words)))

    def _corpus(self, X: Any) -> Sparse2Corpus:
        """Check a matrix against the one that `fit` had, and return it as a corpus."""
        check_is_fitted(self)
        matrix = _validate_data(self, _without_partial_names(X), reset=False, **_MATRIX_RULES)
        return self._as_corpus(matrix)

    def _as_corpus(self, matrix: Any) -> Sparse2Corpus:
        check_non_negative(matrix, type(self).__name__)
        return Sparse2Corpus(sparse.csr_matrix(matrix), documents_columns=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _more_tags(self) -> dict[str, Any]:  # scikit-learn before 1.6
        return {"requires_positive_X": True, "poor_score": True}


@dataclass(eq=False, repr=False, kw_only=True)
class OTLdaTransformer(_TopicEstimator):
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
class EntropicLdaTransformer(_TopicEstimator):
    """`gensim_ot.EntropicLdaModel` as a scikit-learn transformer, like `OTLdaTransformer`."""

    _model_class = EntropicLdaModel

    entropy_penalty: float = 0.0
    alpha: Any = None
    eta: Any = None


@dataclass(eq=False, repr=False, kw_only=True)
class _StcEstimator(_TopicEstimator):
    """The arguments that STC and MedSTC share."""

    word_penalty: float | None = None
    document_penalty: float | None = None
    coupling: float | None = None
    word_norm: str = "l1"
    document_norm: str = "l1"
    smoothing: float | None = None
    tfidf: bool | None = None
    exact: bool = False


@dataclass(eq=False, repr=False, kw_only=True)
class StcTransformer(_StcEstimator):
    """`gensim_ot.StcModel` as a scikit-learn transformer, like `OTLdaTransformer`."""

    _model_class = StcModel


def _has_probabilities(classifier: _StcEstimator) -> bool:
    """Say whether it gives probabilities. The paper's method, which has no smoothing, does not."""
    return not classifier.exact and classifier.smoothing != 0


@dataclass(eq=False, repr=False, kw_only=True)
class MedStcClassifier(ClassifierMixin, _StcEstimator):  # type: ignore[misc]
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
        draft = copy.copy(self)
        matrix, y = _validate_data(draft, _without_partial_names(X), y, **_MATRIX_RULES)
        check_classification_targets(y)
        draft._train(matrix, _column_names(X), labels=y.tolist(), embeddings=embeddings)
        # A classifier answers alike for its training documents and others, and after pickling.
        forget_labels(draft.model_)
        self._become(draft)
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
        model_scores = self.model_.decision_function(corpus, embeddings=embeddings)
        # The model has not learned a class whose documents were all empty. That scores lowest.
        below_all = model_scores.min(axis=1, keepdims=True) - 1
        scores = np.repeat(below_all, len(self.classes_), axis=1)
        scores[:, self._columns_of(self.model_.classes)] = model_scores

        # As in the model, a tie goes to the commonest class, which an empty document gets.
        is_tied = ~model_scores.any(axis=1)
        if is_tied.any():
            (commonest,) = self._columns_of(self.model_.predict([[]]))
            scores[is_tied, commonest] = np.finfo(scores.dtype).tiny
        if len(self.classes_) == 2:
            return scores[:, 1] - scores[:, 0]
        return scores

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
        model_probabilities = self.model_.predict_proba(corpus, embeddings=embeddings)
        shape = (len(model_probabilities), len(self.classes_))
        probabilities = np.zeros(shape, model_probabilities.dtype)
        probabilities[:, self._columns_of(self.model_.classes)] = model_probabilities
        return probabilities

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
        columns = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[columns]

    def _columns_of(self, labels: list[Any]) -> Ints:
        """Return the places of some labels in ``classes_``, which is sorted."""
        return self.classes_.searchsorted(labels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on dense blobs, which are no word counts
        return tags


def _column_names(X: Any) -> list[Any]:
    """Return the names of a data frame's columns. A plain matrix has none."""
    return list(getattr(X, "columns", ()))


def _without_partial_names(X: Any) -> Any:
    """Drop a data frame's names if only some are strings, which scikit-learn would refuse."""
    are_strings = [type(name) is str for name in _column_names(X)]
    if any(are_strings) and not all(are_strings):
        return X.to_numpy()
    return X


def _has_words(seed_topics: Any) -> bool:
    """Say whether any seed is a word, and not an id. The model refuses a malformed argument."""
    if not isinstance(seed_topics, (list, tuple)):
        return False
    seed_lists = (seeds for seeds in seed_topics if isinstance(seeds, Iterable))
    return any(isinstance(seed, str) for seeds in seed_lists for seed in seeds)
