"""The exact STC and MedSTC against the paper's updates, written out slowly."""

import numpy as np
import pytest
from planted import Planted, dense
from scipy.optimize import brentq

import gensim_ot
from gensim_ot import MedStcModel, StcModel
from gensim_ot.core.stc import unsupervised
from gensim_ot.core.stc.exact_stc import ExactStcSolver
from gensim_ot.sklearn import MedStcClassifier

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
TOPICS, GAMMA, RHO, LAMBDA = 3, 0.5, 0.2, 0.3
PENALTIES = {"coupling": GAMMA, "word_penalty": RHO, "document_penalty": LAMBDA}
norms = pytest.mark.parametrize("norms", [("l1", "l1"), ("l1", "l2"), ("l2", "l2")], ids="-".join)


class Paper:
    """One document and one coordinate at a time, in float64."""

    def __init__(self, beta, norms):
        self.beta, (self.word_norm, self.document_norm) = beta.astype(float), norms

    def word_codes(self, theta, bow):
        words, counts = np.array(bow).T
        s, beta = np.ones((len(bow), TOPICS)), self.beta.T[words]
        gamma, rho = (GAMMA, RHO) if self.word_norm == "l1" else (GAMMA + RHO, 0)
        for k in list(range(TOPICS)) * 25:
            b, m = beta[:, k], np.delete(s * beta, k, axis=1).sum(axis=1)
            tau = b + rho - 2 * GAMMA * theta[k]
            square, linear, constant = 2 * gamma * b, 2 * gamma * m + b * tau, m * tau - counts * b
            root = (np.sqrt(linear**2 - 4 * square * constant) - linear) / (2 * square)
            s[:, k] = np.maximum(root, 0)
        return s

    def document_code(self, s, h=0):
        if self.document_norm == "l1":
            return np.maximum(s.mean(axis=0) + (h - LAMBDA) / (2 * GAMMA * len(s)), 0)
        return np.maximum((GAMMA * s.sum(axis=0) + h / 2) / (LAMBDA + GAMMA * len(s)), 0)

    def objective(self, theta, s, bow):
        words, counts = np.array(bow).T
        mu = (s * self.beta.T[words]).sum(axis=1)
        penalty = RHO * np.sum(s ** int(self.word_norm[1]))
        penalty += LAMBDA * np.sum(theta ** int(self.document_norm[1]))
        return np.sum(mu - counts * np.log(mu)) + GAMMA * np.sum((s - theta) ** 2) + penalty

    def move_topics(self, word_codes, corpus):
        """Minimise Jensen's bound on the Poisson loss, over the simplex."""
        explained, used = np.full_like(self.beta, 1e-9), np.zeros_like(self.beta)
        for s, bow in zip(word_codes, corpus, strict=True):
            for code, (word, count) in zip(s, bow, strict=True):
                parts = code * self.beta[:, word]
                explained[:, word] += count * parts / parts.sum()
                used[:, word] += code
        for k, (a, b) in enumerate(zip(explained, used - used.min(1, keepdims=True), strict=True)):
            nu = brentq(lambda nu, a=a, b=b: np.sum(a / (b + nu)) - 1, 1e-12, 1e6, xtol=1e-20)
            self.beta[k] = a / (b + nu)

    def solved(self, bow):
        """Alternate the two updates until the document's code stands still."""
        before, theta = np.zeros(TOPICS), np.ones(TOPICS)
        while np.abs(theta - before).max() > 1e-5:
            before, theta = theta, self.document_code(self.word_codes(theta, bow))
        return theta

    def end_pass(self, thetas, corpus):
        """Move the topics, and return the objective before they moved."""
        codes = list(map(self.word_codes, thetas, corpus))
        objective = sum(map(self.objective, thetas, codes, corpus))
        self.move_topics(codes, corpus)
        return objective


@pytest.fixture(scope="module")
def small():
    return Planted(2, 6, 6, 12)


def fit(cls, data, norms=("l1", "l1"), **options):
    options |= {"word_norm": norms[0], "document_norm": norms[1], "random_state": 0} | PENALTIES
    return cls(data.corpus, TOPICS, data.dictionary, exact=True, init="random", **options)


@pytest.fixture
def solved_codes(monkeypatch):
    """Solve each document as closely as the oracle does."""
    monkeypatch.setattr(ExactStcSolver, "tolerance", 0.0)
    monkeypatch.setattr(unsupervised, "_MOST_ROUNDS", 3000)


@norms
@pytest.mark.usefixtures("solved_codes")
def test_each_pass_is_the_papers(small, norms):
    paper = Paper(fit(StcModel, small, norms, passes=0).bases, norms)
    history = [
        paper.end_pass(list(map(paper.solved, small.corpus)), small.corpus) for _ in range(3)
    ]
    model = fit(StcModel, small, norms, passes=3)
    np.testing.assert_allclose(model.history, history, rtol=1e-4)
    np.testing.assert_allclose(model.get_topics(), paper.beta, atol=2e-4)


@norms
@pytest.mark.usefixtures("solved_codes")
def test_each_supervised_pass_is_the_papers(small, norms, monkeypatch):
    monkeypatch.setattr(
        "gensim_ot.core.corpus.training_set.MOST_LABELLED", 4
    )  # the default would take a sample
    paper, history = Paper(fit(StcModel, small, norms, passes=0).bases, norms), []
    weight, margin, signs = 0.1, 1e5, 2 * np.array(small.labels) - 1
    thetas = np.array(list(map(paper.solved, small.corpus)))
    for number in range(3):
        # No document reaches so wide a margin, so η₁ = -η₀ has a closed form.
        eta = weight * signs @ thetas
        for _ in range(10 if number else 0):
            for d, bow in enumerate(small.corpus):
                s = paper.word_codes(thetas[d], bow)
                thetas[d] = paper.document_code(s, weight * 2 * signs[d] * eta)
        eta = weight * signs @ thetas
        losses = margin - 2 * signs * (thetas @ eta)
        assert losses.min() > 0
        history.append(paper.end_pass(thetas, small.corpus) + eta @ eta + weight * losses.sum())
    options = {"labels": small.labels, "label_weight": weight, "margin": margin}
    model = fit(MedStcModel, small, norms, passes=3, **options)
    constant = weight * margin * len(signs)
    np.testing.assert_allclose(*np.subtract([model.history, history], constant), rtol=1e-3)
    np.testing.assert_allclose(model.get_topics(), paper.beta, atol=2e-4)
    np.testing.assert_allclose(model.class_weights, [-eta, eta], rtol=1e-3, atol=1e-3)


@norms
def test_a_new_document_gets_the_papers_codes(small, norms):
    model, bow = fit(StcModel, small, norms, passes=5), [(0, 3), (2, 1), (5, 2), (9, 1)]
    paper = Paper(model.bases, norms)
    s = paper.word_codes(theta := paper.solved(bow), bow)
    (found,) = model.document_codes([bow])
    codes = np.array([dense(code, TOPICS) for _, code in model.word_codes(bow)])
    least = paper.objective(theta, s, bow)
    assert paper.objective(found, codes, bow) == pytest.approx(least, rel=5e-5)
    np.testing.assert_allclose(codes, s, atol=0.02 * s.max())


@pytest.mark.parametrize("tolerance", [None, 1e-3])
def test_training_stops_at_the_first_small_change_of_the_objective(small, tolerance):
    model = fit(StcModel, small, passes=2000, tolerance=tolerance)
    changes = np.abs(np.diff(model.history) / model.history[1:])
    assert changes[-1] < (tolerance or 1e-5) <= changes[:-1].min()


def test_training_stops_after_a_hundred_rounds(small):
    with pytest.warns(gensim_ot.ConvergenceWarning):
        assert len(fit(StcModel, small, tolerance=0).history) == 100


def test_a_large_corpus_is_not_taken_in_minibatches(planted, monkeypatch):
    whole = fit(StcModel, planted, passes=3)
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.SAMPLE_DOCUMENTS", 50)
    np.testing.assert_allclose(fit(StcModel, planted, passes=3).history, whole.history, 1e-5)


def test_predictions_are_eta_times_theta_also_after_saving_and_updating(planted, tmp_path):
    labels = [f"theme {3 - label}" for label in planted.labels]
    model = MedStcModel(planted.corpus, 4, planted.dictionary, labels=labels, exact=True)
    model.save(tmp_path / "model")
    loaded = gensim_ot.load(tmp_path / "model")
    np.testing.assert_array_equal(*(m.document_codes(planted.corpus) for m in (model, loaded)))
    loaded.update(planted.corpus[:40], labels=labels[:40])
    for own in model, loaded:
        scores = own.document_codes(planted.corpus) @ own.class_weights.T
        np.testing.assert_allclose(own.decision_function(planted.corpus), scores, 1e-4, 1e-3)
        assert own.predict(planted.corpus) == [own.classes[c] for c in scores.argmax(1)] == labels


def test_the_arguments_of_earlier_releases_give_the_same_model(planted):
    models = [
        StcModel(planted.corpus, 4, planted.dictionary, random_state=0, **options)
        for options in ({"exact": True}, {"smoothing": 0, "tfidf": False})
    ]
    assert models[0].history == models[1].history


@pytest.mark.parametrize("option", [{"smoothing": 1}, {"tfidf": True}], ids=str)
def test_what_the_paper_does_not_have_is_refused(planted, option):
    with pytest.raises(ValueError, match=f"Leave out {next(iter(option))}, or exact"):
        StcModel(planted.corpus, 4, exact=True, **option)


def test_the_exact_classifier_offers_no_probabilities():
    assert hasattr(MedStcClassifier(), "predict_proba")
    assert not hasattr(MedStcClassifier(exact=True), "predict_proba")
