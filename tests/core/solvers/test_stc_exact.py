"""The exact STC and MedSTC against the paper's updates, written out plainly."""

import numpy as np
import pytest
from kinds import reloaded
from planted import Planted, dense
from scipy.optimize import brentq

import gensim_ot
from gensim_ot import MedStcModel, StcModel
from gensim_ot.sklearn import MedStcClassifier

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")

TOPICS = 3
GAMMA = 0.5
RHO = 0.2
LAMBDA = 0.3
POWERS = {"l1": 1, "l2": 2}
every_norm = pytest.mark.parametrize(
    "norms", [("l1", "l1"), ("l1", "l2"), ("l2", "l2")], ids="-".join
)


class Paper:
    """The paper's coordinate descent on one corpus, in float64. `s` has a row for each entry."""

    def __init__(self, corpus, beta, norms):
        self.beta = beta.astype(float)
        self.word_norm, self.document_norm = norms
        self.words, self.counts = np.concatenate(corpus).T
        self.sizes = np.array([len(bow) for bow in corpus])[:, None]
        self.documents = np.arange(len(corpus)).repeat(self.sizes[:, 0])
        self.s = np.ones((len(self.words), TOPICS))
        self.theta = np.ones((len(corpus), TOPICS))

    def update_word_codes(self, cycles=25):
        """Cycle through the coordinates. Each goes to the larger root of a quadratic, or zero."""
        beta = self.beta.T[self.words]
        gamma = GAMMA if self.word_norm == "l1" else GAMMA + RHO
        rho = RHO if self.word_norm == "l1" else 0
        for k in list(range(TOPICS)) * cycles:
            b = beta[:, k]
            self.s[:, k] = 0
            rest = (self.s * beta).sum(axis=1)
            tau = b + rho - 2 * GAMMA * self.theta[self.documents, k]
            square = 2 * gamma * b
            linear = 2 * gamma * rest + b * tau
            constant = rest * tau - self.counts * b
            root = (np.sqrt(linear**2 - 4 * square * constant) - linear) / (2 * square)
            self.s[:, k] = np.maximum(root, 0)

    def update_document_codes(self, h=0):
        sums = np.zeros_like(self.theta)
        np.add.at(sums, self.documents, self.s)
        if self.document_norm == "l1":
            free = sums / self.sizes + (h - LAMBDA) / (2 * GAMMA * self.sizes)
        else:
            free = (GAMMA * sums + h / 2) / (LAMBDA + GAMMA * self.sizes)
        self.theta = np.maximum(free, 0)

    def solve_codes(self):
        """Alternate the two updates until the documents' codes stand still."""
        before = np.inf
        while np.abs(self.theta - before).max() > 1e-6:
            before = self.theta
            self.update_word_codes(cycles=1)
            self.update_document_codes()

    def objective(self, theta, s):
        mu = (s * self.beta.T[self.words]).sum(axis=1)
        poisson_loss = np.sum(mu - self.counts * np.log(mu))
        coupling = GAMMA * np.sum((s - theta[self.documents]) ** 2)
        word_penalty = RHO * np.sum(s ** POWERS[self.word_norm])
        document_penalty = LAMBDA * np.sum(theta ** POWERS[self.document_norm])
        return poisson_loss + coupling + word_penalty + document_penalty

    def update_topics(self):
        """Minimise Jensen's bound on the Poisson loss, over the simplex."""
        parts = self.s * self.beta.T[self.words]
        explained = np.full_like(self.beta, 1e-9)
        np.add.at(explained.T, self.words, self.counts[:, None] * parts / parts.sum(1)[:, None])
        used = np.zeros_like(self.beta)
        np.add.at(used.T, self.words, self.s)
        used -= used.min(axis=1, keepdims=True)
        for k, (a, b) in enumerate(zip(explained, used, strict=True)):
            nu = brentq(lambda nu, a=a, b=b: np.sum(a / (b + nu)) - 1, 1e-12, 1e6, xtol=1e-20)
            self.beta[k] = a / (b + nu)

    def end_pass(self):
        """Move the topics, and return the objective before they moved."""
        self.update_word_codes()
        objective = self.objective(self.theta, self.s)
        self.update_topics()
        return objective


@pytest.fixture(scope="module")
def small():
    return Planted(themes=2, words=6, documents=6, length=12)


def fit(cls, data, norms=("l1", "l1"), **options):
    return cls(
        data.corpus,
        TOPICS,
        data.dictionary,
        exact=True,
        init="random",
        coupling=GAMMA,
        word_penalty=RHO,
        document_penalty=LAMBDA,
        word_norm=norms[0],
        document_norm=norms[1],
        random_state=0,
        **options,
    )


def paper_at_first_topics(data, norms):
    return Paper(data.corpus, fit(StcModel, data, norms, passes=0).bases, norms)


@pytest.fixture
def solved_codes(monkeypatch):
    """Solve each document as closely as the oracle does, which no argument asks for."""
    monkeypatch.setattr("gensim_ot.core.stc.exact_stc.ExactStcSolver.tolerance", 0.0)
    monkeypatch.setattr("gensim_ot.core.stc.unsupervised._MOST_ROUNDS", 3000)


@every_norm
@pytest.mark.usefixtures("solved_codes")
def test_each_pass_is_the_papers(small, norms):
    paper = paper_at_first_topics(small, norms)
    history = []
    for _ in range(3):
        paper.solve_codes()
        history.append(paper.end_pass())
    model = fit(StcModel, small, norms, passes=3)
    np.testing.assert_allclose(model.history, history, rtol=1e-4)
    np.testing.assert_allclose(model.get_topics(), paper.beta, atol=2e-4)


@every_norm
@pytest.mark.usefixtures("solved_codes")
def test_each_supervised_pass_is_the_papers(small, norms, monkeypatch):
    # The default method would fit its SVM to a sample of these documents.
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.MOST_LABELLED", 4)
    weight = 0.1
    margin = 1e5  # no document reaches it, so η₁ = -η₀ has a closed form
    signs = 2 * np.array(small.labels) - 1
    paper = paper_at_first_topics(small, norms)
    history = []
    eta = None
    for _ in range(3):
        if eta is None:
            paper.solve_codes()
        else:
            for _ in range(10):
                paper.update_word_codes()
                paper.update_document_codes(h=2 * weight * np.outer(signs, eta))
        eta = weight * signs @ paper.theta
        losses = margin - 2 * signs * (paper.theta @ eta)
        assert losses.min() > 0
        history.append(paper.end_pass() + eta @ eta + weight * losses.sum())

    model = fit(
        MedStcModel, small, norms, passes=3, labels=small.labels, label_weight=weight, margin=margin
    )
    constant = weight * margin * len(signs)
    np.testing.assert_allclose(
        np.subtract(model.history, constant), np.subtract(history, constant), rtol=1e-3
    )
    np.testing.assert_allclose(model.get_topics(), paper.beta, atol=2e-4)
    np.testing.assert_allclose(model.class_weights, [-eta, eta], rtol=1e-3, atol=1e-3)


@every_norm
def test_a_new_document_gets_the_papers_codes(small, norms):
    model = fit(StcModel, small, norms, passes=5)
    bow = [(0, 3), (2, 1), (5, 2), (9, 1)]
    paper = Paper([bow], model.bases, norms)
    paper.solve_codes()
    theta = model.document_codes([bow])
    s = np.array([dense(code, TOPICS) for _, code in model.word_codes(bow)])
    least = paper.objective(paper.theta, paper.s)
    assert paper.objective(theta, s) == pytest.approx(least, rel=5e-5)
    np.testing.assert_allclose(s, paper.s, atol=0.02 * paper.s.max())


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


def test_predictions_are_eta_times_theta_also_after_saving_and_updating(planted):
    corpus = planted.corpus
    labels = [f"theme {3 - label}" for label in planted.labels]
    fitted = MedStcModel(corpus, 4, planted.dictionary, labels=labels, exact=True, passes=5)
    loaded = reloaded(fitted)
    np.testing.assert_array_equal(loaded.document_codes(corpus), fitted.document_codes(corpus))
    loaded.update(corpus[:40], labels=labels[:40])
    for model in fitted, loaded:
        scores = model.document_codes(corpus) @ model.class_weights.T
        np.testing.assert_allclose(model.decision_function(corpus), scores, 1e-4, 1e-3)
        assert model.predict(corpus) == [model.classes[c] for c in scores.argmax(1)] == labels


def test_the_arguments_of_earlier_releases_give_the_same_model(planted):
    exact, unsmoothed = (
        StcModel(planted.corpus, 4, planted.dictionary, random_state=0, passes=5, **options)
        for options in ({"exact": True}, {"smoothing": 0, "tfidf": False})
    )
    assert exact.history == unsmoothed.history


@pytest.mark.parametrize(("name", "value"), [("smoothing", 1), ("tfidf", True)])
def test_what_the_paper_does_not_have_is_refused(planted, name, value):
    with pytest.raises(ValueError, match=f"Leave out {name}, or exact"):
        StcModel(planted.corpus, 4, exact=True, **{name: value})


def test_the_exact_classifier_offers_no_probabilities():
    assert hasattr(MedStcClassifier(), "predict_proba")
    assert not hasattr(MedStcClassifier(exact=True), "predict_proba")
