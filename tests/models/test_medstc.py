"""What is particular to MedStcModel."""

import copy

import numpy as np
import pandas as pd
import pytest
from planted import Planted, as_block, themes_of
from scipy.optimize import minimize

from gensim_ot import MedStcModel, StcModel
from gensim_ot.core.arrays import stratified_sample
from gensim_ot.core.corpus.weighting import word_relevance
from gensim_ot.core.stc import max_margin


def fit(data, labels, topics=4, **options):
    return MedStcModel(
        data.corpus, topics, data.dictionary, labels=labels, random_state=0, **options
    )


@pytest.fixture(scope="module")
def medstc(planted):
    """Its labels come as a column whose index is not their positions."""
    return fit(planted, pd.Series(planted.labels, index=range(500, 620)))


@pytest.fixture(scope="module")
def unseen(planted):
    """New documents, whose themes come in the same order as in `planted`."""
    return [planted.dictionary.doc2bow(text) for text in Planted(seed=1).texts]


@pytest.mark.parametrize(
    "names",
    [
        [True, False, True, False],
        [("x", 1), 2.5, "z", frozenset()],
        [0, 7, 7, 7],
    ],
    ids=str,
)
def test_predict_returns_the_users_own_labels(planted, unseen, names):
    expected = [names[theme] for theme in planted.labels]
    model = fit(planted, iter(expected))
    predicted = model.predict(unseen)
    assert predicted == expected
    assert set(map(type, predicted)) == set(map(type, names))
    scores = model.decision_function(unseen)
    assert scores.shape == (len(unseen), len(set(names)))
    assert [model.classes[best] for best in scores.argmax(axis=1)] == expected


def test_each_class_names_its_own_topic(medstc):
    assert medstc.classes == [0, 1, 2, 3]
    for label, ((topic, weight), (_, lesser)) in medstc.class_topics(2).items():
        assert themes_of(medstc)[topic] == label
        assert weight > lesser


def test_a_rare_class_is_found_and_ties_go_to_the_commonest(planted):
    labels = ["rare" if d in (0, 4) else "usual" for d in range(120)]
    keep = [d for d in range(120) if d % 4 or d in (0, 4)]
    model = MedStcModel(
        [planted.corpus[d] for d in keep], 4, planted.dictionary, labels=[labels[d] for d in keep]
    )
    assert model.predict([planted.corpus[8], planted.corpus[9], []]) == ["rare", "usual", "usual"]


def test_unlabelled_documents_shape_the_topics(planted):
    model = fit(planted, [0, 1, 2, 3] + [None] * 116)
    assert model.predict(planted.corpus) == planted.labels
    assert {word for k in range(4) for word, _ in model.show_topic(k, 30)} >= {
        word for word in planted.dictionary.values() if word[0] == "t"
    }


def test_an_unlabelled_theme_gets_a_topic_of_its_own(planted):
    model = fit(planted, [theme if theme < 2 else None for theme in planted.labels])
    assert set(themes_of(model)) == {0, 1, 2, 3}


def test_joint_training_beats_a_classifier_on_finished_codes(planted):
    """The labels follow one faint word, across the themes that unsupervised topics follow."""
    labels = [d // 4 % 2 for d in range(120)]
    corpus = [[*bow, (90 + label, 3)] for bow, label in zip(planted.corpus, labels, strict=True)]
    codes = StcModel(corpus, 4, random_state=0).document_codes(corpus)
    classifier = max_margin.fit_classifier(codes[:80], np.array(labels[:80]), 2, 1.0, 1.0)
    baseline = np.mean(max_margin.score(classifier, codes[80:]).argmax(axis=1) == labels[80:])
    joint = MedStcModel(corpus, 4, labels=labels[:80] + [None] * 40, random_state=0)
    assert np.mean(np.equal(joint.predict(corpus[80:]), labels[80:])) > baseline + 0.2


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
def test_the_hinge_steers_the_topics_beyond_the_start(planted):
    labels = np.random.default_rng(0).integers(2, size=120).tolist()
    options = {"passes": 10, "tolerance": 0}
    steered = fit(planted, labels, 8, **options)
    idle = fit(planted, labels, 8, label_weight=1e-9, **options)

    def between_classes(model):
        shares = model.document_codes(planted.corpus)
        shares /= shares.sum(axis=1, keepdims=True)
        first = shares[np.equal(labels, 0)].mean(axis=0)
        second = shares[np.equal(labels, 1)].mean(axis=0)
        return np.abs(first - second).sum()

    assert between_classes(steered) > 1.02 * between_classes(idle)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_classifier_minimises_the_papers_objective(classes, monkeypatch):
    monkeypatch.setattr(max_margin, "_SVM_TOLERANCE", 1e-6)
    rng = np.random.default_rng(classes)
    labels = np.arange(12) % classes
    weight = 0.5
    margin = 36.0
    codes = rng.uniform(1, 9, (12, 3)) + 4 * np.eye(3)[labels]

    def objective(x):
        return x[12:] @ x[12:] / 2 + weight * x[:12].sum()

    def constraints(x):
        scores = codes @ x[12:].reshape(classes, 3).T
        gaps = scores[np.arange(12), labels, None] - scores
        return (gaps + x[:12, None] - margin * (np.arange(classes) != labels[:, None])).ravel()

    start = np.append(np.full(12, margin), np.zeros(3 * classes))
    best = minimize(objective, start, constraints={"type": "ineq", "fun": constraints}, tol=1e-9)
    classifier = max_margin.fit_classifier(codes, labels, classes, weight, margin)
    np.testing.assert_allclose(classifier.ravel(), best.x[12:], atol=1e-2)
    losses, _ = max_margin.hinge(classifier, codes, labels, margin)
    np.testing.assert_allclose(losses, best.x[:12], atol=0.1)


def test_a_sample_keeps_every_class_in_proportion():
    labels = np.repeat([0, 2, 3], [900, 99, 1])
    assert np.bincount(labels[stratified_sample(labels, 100)]).tolist() == [90, 0, 10, 1]


@pytest.mark.filterwarnings("ignore:update found a new theme", "ignore:.*Call refit")
def test_update_keeps_old_classes_and_takes_a_new_one(planted):
    labels = ["b", "c", "d"] * 30
    model = MedStcModel(
        planted.of_themes(0, 1, 2), 6, planted.dictionary, labels=labels, random_state=0
    )
    model.update(planted.of_themes(1))
    model.update(planted.of_themes(3), labels=["a"] * 30)
    assert model.classes == ["b", "c", "d", "a"]
    predicted = np.array(model.predict(planted.corpus))
    assert np.mean(predicted == ["bcda"[theme] for theme in planted.labels]) > 0.8
    assert set(predicted[3::4]) == {"a"}


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        ([0, 1], ValueError, "2 labels for 120 documents"),
        ([0, 1] * 59 + [0, np.nan], ValueError, "Document 119 .* None, not NaN"),
        (np.full(120, np.nan), ValueError, "Document 0 .* None, not NaN"),
        (pd.Series([0, None] * 60, dtype="Int64"), ValueError, "Document 1 .* None, not NaN"),
        ([[0], [1]] * 60, TypeError, "Document 0 .* one code to a document"),
        ("ab" * 60, TypeError, "one label per document"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_bad_labels_are_refused_and_change_nothing(planted, medstc, labels, error, message):
    with pytest.raises(error, match=message):
        fit(planted, labels)
    before = medstc.decision_function(planted.corpus)
    with pytest.raises(error, match=message):
        medstc.update(planted.corpus, labels=labels)
    np.testing.assert_array_equal(medstc.decision_function(planted.corpus), before)


@pytest.mark.parametrize("labels", [None, ["a"] * 120, ["a", None] * 60])
def test_fewer_than_two_classes_are_refused(planted, labels):
    with pytest.raises(ValueError, match="at least two classes"):
        fit(planted, labels)


def test_topics_set_from_outside_need_a_new_classifier(planted, medstc):
    model = copy.deepcopy(medstc)
    model.state.sstats = model.state.sstats[::-1]
    model.sync_state()
    with pytest.raises(RuntimeError, match="labels=labels"):
        model.class_topics()
    model.update(planted.corpus, labels=planted.labels)
    scores = model.document_codes(planted.corpus) @ model.class_weights.T
    assert scores.argmax(axis=1).tolist() == planted.labels


def test_a_word_counts_by_what_it_says_of_the_labels():
    # Word 0 marks the small class, 1 is in every document, and 2 is in none with a label.
    corpus = [[(0, 1), (1, 1)]] * 10 + [[(1, 9)]] * 90 + [[(1, 1), (2, 1)]] * 20
    block = as_block(corpus)
    relevance = word_relevance(block, np.repeat([0, 1, -1], [10, 90, 20]))
    assert relevance[0] > 3 * relevance[2] > 9 * relevance[1] > 0
    assert relevance[block.words].mean() == pytest.approx(1)
