"""The scikit-learn estimators."""

import inspect

import numpy as np
import pandas as pd
import pytest
from gensim.matutils import corpus2csc
from planted import themes_of
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gensim_ot import sklearn as ours
from gensim_ot.sklearn import MedStcClassifier, StcTransformer

ESTIMATORS = [getattr(ours, name) for name in ours.__all__]


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
@parametrize_with_checks([cls(3, passes=3, workers=1) for cls in ESTIMATORS])
@pytest.mark.slow
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    def positive_blobs(**options):
        points, labels = make_blobs(**options)
        return np.abs(points), labels

    if check.func.__name__ == "check_decision_proba_consistency":  # it ignores positive_only
        monkeypatch.setattr("sklearn.utils.estimator_checks.make_blobs", positive_blobs)
    check(estimator)


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_an_estimator_offers_its_models_arguments_with_their_defaults(cls):
    offered = cls().get_params()
    for name, parameter in inspect.signature(cls._model_class).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and name != "labels":
            assert offered[name] == parameter.default


def test_an_estimator_fits_the_same_model(kind, fitted, planted):
    (cls,) = (cls for cls in ESTIMATORS if cls._model_class is kind.cls)
    counts = corpus2csc(planted.corpus).T
    estimator = cls(4, random_state=0).fit(counts, planted.labels)
    np.testing.assert_array_equal(estimator.components_, fitted.get_topics())
    np.testing.assert_array_equal(estimator.transform(counts), fitted.transform(planted.corpus))
    assert len(estimator.get_feature_names_out()) == 4


@pytest.mark.filterwarnings("ignore:MedStcModel had not converged")  # the paper stops at 100
@pytest.mark.parametrize("cls", ESTIMATORS)
def test_a_grid_search_over_a_pipeline_from_raw_text(cls, planted):
    last = [] if cls is ours.MedStcClassifier else [LogisticRegression()]
    by_topics = {} if last else {"exact": True}
    pipeline = make_pipeline(CountVectorizer(), cls(random_state=0, **by_topics), *last)
    grid = {(name := f"{cls.__name__.lower()}__num_topics"): [1, 4]}
    labels = [f"theme {label}" for label in planted.labels]
    found = GridSearchCV(pipeline, grid, cv=2).fit(list(map(" ".join, planted.texts)), labels)
    assert (found.best_params_[name], found.best_score_) == (4, 1)
    assert found.predict(["t2w0 t2w1", "t1w0 t1w3"]).tolist() == ["theme 2", "theme 1"]


def test_the_columns_words_serve_seeds_and_tables(planted):
    counts = (vectorizer := CountVectorizer()).fit_transform(map(" ".join, planted.texts))
    words, seeds = vectorizer.get_feature_names_out(), [["t3w1"], ["t0w1"]]
    named = ours.StcTransformer(4, id2word=words, seed_topics=seeds).fit(counts)
    framed = ours.StcTransformer(4, seed_topics=seeds).fit(
        pd.DataFrame(counts.toarray(), columns=words)
    )
    assert themes_of(named.model_)[:2] == themes_of(framed.model_)[:2] == [3, 0]
    with pytest.raises(ValueError, match="Pass them as id2word"):
        ours.StcTransformer(seed_topics=seeds).fit(counts)
    with pytest.raises(ValueError, match="89 words, and X has 90 columns"):
        ours.StcTransformer(id2word=words[1:]).fit(counts)


def test_a_class_of_empty_documents_has_a_column_and_never_wins():
    counts, labels = np.array([[0, 0], [3, 0], [2, 0], [0, 3], [0, 2]]), list("abbcc")
    classifier = ours.MedStcClassifier(2).fit(counts, labels)
    assert classifier.classes_.tolist() == list("abc")
    assert classifier.decision_function(counts[1:]).argmax(axis=1).tolist() == [1, 1, 2, 2]


def test_a_frame_with_other_columns_is_refused(planted):
    frame = pd.DataFrame(corpus2csc(planted.corpus).T.toarray()).add_prefix("word")
    estimator = ours.StcTransformer(4).fit(frame)
    with pytest.raises(ValueError, match="feature names should match"):
        estimator.transform(frame.iloc[:, ::-1])


def test_a_grid_search_needs_no_scoring(planted):
    counts = corpus2csc(planted.corpus).T
    found = GridSearchCV(StcTransformer(random_state=0), {"num_topics": [1, 4]}, cv=2).fit(counts)
    assert found.best_params_ == {"num_topics": 4}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_without_words_gets_the_commonest_class_from_both_calls(planted, classes):
    counts, labels = corpus2csc(planted.corpus).T, np.minimum(planted.labels, classes - 1)
    classifier, empty = MedStcClassifier(4).fit(counts, labels), np.zeros((1, counts.shape[1]))
    scores = classifier.decision_function(empty)
    by_scores = scores.argmax() if classes > 2 else scores[0] > 0
    assert classifier.predict(empty)[0] == by_scores == classes - 1
