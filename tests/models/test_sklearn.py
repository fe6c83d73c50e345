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

BY_MODEL = {
    "OTLdaModel": ours.OTLdaTransformer,
    "StcModel": StcTransformer,
    "MedStcModel": MedStcClassifier,
    "EntropicLdaModel": ours.EntropicLdaTransformer,
}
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


def test_an_estimator_offers_its_models_arguments_with_their_defaults(kind):
    offered = BY_MODEL[kind.name]().get_params()
    for name, parameter in inspect.signature(kind.cls).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and name != "labels":
            assert offered[name] == parameter.default


def test_an_estimator_fits_the_same_model(kind, fitted, planted):
    counts = corpus2csc(planted.corpus).T
    estimator = BY_MODEL[kind.name](4, random_state=0).fit(counts, planted.labels)
    np.testing.assert_array_equal(estimator.components_, fitted.get_topics())
    np.testing.assert_array_equal(estimator.transform(counts), fitted.transform(planted.corpus))
    assert len(estimator.get_feature_names_out()) == 4


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
@pytest.mark.parametrize("cls", [ours.OTLdaTransformer, MedStcClassifier])
def test_a_grid_search_over_a_pipeline_from_raw_text(cls, planted):
    if cls is MedStcClassifier:  # whose topics decide the class only in the paper's method
        pipeline = make_pipeline(CountVectorizer(), cls(random_state=0, exact=True, passes=10))
    else:
        pipeline = make_pipeline(CountVectorizer(), cls(random_state=0), LogisticRegression())
    parameter = f"{cls.__name__.lower()}__num_topics"
    texts = [" ".join(text) for text in planted.texts]
    labels = [f"theme {label}" for label in planted.labels]
    search = GridSearchCV(pipeline, {parameter: [1, 4]}, cv=2).fit(texts, labels)
    assert (search.best_params_[parameter], search.best_score_) == (4, 1)
    assert search.predict(["t2w0 t2w1", "t1w0 t1w3"]).tolist() == ["theme 2", "theme 1"]


def test_the_columns_words_serve_seeds_and_tables(planted):
    vectorizer = CountVectorizer()
    counts = vectorizer.fit_transform(map(" ".join, planted.texts))
    words = vectorizer.get_feature_names_out()
    seeds = [["t3w1"], ["t0w1"]]
    named = StcTransformer(4, id2word=words, seed_topics=seeds).fit(counts)
    framed = StcTransformer(4, seed_topics=seeds).fit(pd.DataFrame(counts.toarray(), columns=words))
    assert themes_of(named.model_)[:2] == themes_of(framed.model_)[:2] == [3, 0]
    with pytest.raises(ValueError, match="Pass them as id2word"):
        ours.StcTransformer(seed_topics=seeds).fit(counts)
    with pytest.raises(ValueError, match="89 words, and X has 90 columns"):
        ours.StcTransformer(id2word=words[1:]).fit(counts)


def test_a_class_of_empty_documents_has_a_column_and_never_wins():
    counts = np.array([[0, 0], [3, 0], [2, 0], [0, 3], [0, 2]])
    labels = list("abbcc")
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
    search = GridSearchCV(StcTransformer(random_state=0), {"num_topics": [1, 4]}, cv=2).fit(counts)
    assert search.best_params_ == {"num_topics": 4}


@pytest.mark.parametrize("classes", [2, 3])
def test_a_row_without_words_gets_the_commonest_class_from_both_calls(planted, classes):
    counts = corpus2csc(planted.corpus).T
    labels = np.minimum(planted.labels, classes - 1)
    classifier = MedStcClassifier(4).fit(counts, labels)
    empty = np.zeros((1, counts.shape[1]))
    scores = classifier.decision_function(empty)
    by_scores = scores.argmax() if classes > 2 else scores[0] > 0
    assert classifier.predict(empty)[0] == by_scores == classes - 1
