"""The coding kernels against the paper's coordinate update and SciPy's optimisers."""

from functools import partial

import numpy as np
import pytest
from planted import random_block
from scipy.optimize import brentq, minimize

from gensim_ot.core.kernels import sparse_coding

WORDS = 15
TOPICS = 5
DOCUMENTS = 4  # the first is empty
FLOOR = 1e-9


class Problem:
    """Random documents, topics and penalties, with their objective in plain NumPy."""

    def __init__(self, word_norm, document_norm, seed):
        self.rng = np.random.default_rng(seed)
        self.gamma = self.rng.uniform(0.1, 1)
        rho = self.rng.uniform(0.05, 0.3)
        lam = self.rng.uniform(0.1, 0.6)
        self.rho1, self.rho2 = (rho, 0) if word_norm == "l1" else (0, rho)
        self.lam1, self.lam2 = (lam, 0) if document_norm == "l1" else (0, lam)
        self.coefficients = sparse_coding.Coefficients._make(
            np.float32([self.gamma, self.rho1, self.rho2, self.lam1, self.lam2, FLOOR])
        )
        self.block = random_block(self.rng, DOCUMENTS, WORDS, longest=6)
        topics = self.rng.dirichlet(np.full(WORDS, 0.3), TOPICS) + 1e-4
        self.beta = topics.T.astype(np.float32, order="C")
        self.subgradient = np.zeros((DOCUMENTS, TOPICS), np.float32)

    def run(self, function, *arguments, **options):
        """Call one of the kernels' functions on this problem."""
        return function(self.block.arrays, self.beta, self.coefficients, *arguments, **options)

    def improve(self, codes, rounds):
        """Improve document codes in place, and return the residuals and the word codes."""
        residuals = self.run(
            sparse_coding.improve_codes, codes, rounds=rounds, subgradient=self.subgradient
        )
        return residuals, self.run(sparse_coding.word_codes, codes, residuals)

    def random_codes(self):
        shape = DOCUMENTS, TOPICS
        codes = self.rng.exponential(1, shape) * self.rng.integers(2, size=shape)
        codes[self.block.sizes == 0] = 0
        return codes.astype(np.float32)

    def entries(self, document):
        return slice(self.block.indptr[document], self.block.indptr[document + 1])

    def word_objective(self, s, theta, entries):
        """Return the terms of one entry and its code, or of a slice and their codes."""
        mu = FLOOR + (s * self.beta[self.block.words[entries]].astype(float)).sum(axis=-1)
        penalty = self.gamma * (s - theta) ** 2 + self.rho1 * s + self.rho2 * s**2
        return np.sum(mu - self.block.weights[entries] * np.log(mu)) + penalty.sum()

    def document_objective(self, document, theta, s):
        penalty = self.lam1 * theta.sum() + self.lam2 * theta @ theta
        steering = self.subgradient[document] @ theta
        return penalty - steering + self.word_objective(s, theta, self.entries(document))

    def objective(self, codes, s):
        return sum(
            self.document_objective(d, theta, s[self.entries(d)].astype(float))
            for d, theta in enumerate(codes.astype(float))
        )

    def papers_word_code(self, theta, entry):
        """Cycle through the one-coordinate update: the larger root of a quadratic, or zero."""
        beta = self.beta[self.block.words[entry]].astype(float)
        gamma = self.gamma + self.rho2
        s = np.ones(TOPICS)
        for k in np.tile(np.arange(TOPICS), 200):
            rest = FLOOR + s @ beta - s[k] * beta[k]
            tau = beta[k] + self.rho1 - 2 * self.gamma * float(theta[k])
            square = 2 * gamma * beta[k]
            linear = 2 * gamma * rest + beta[k] * tau
            constant = rest * tau - self.block.weights[entry] * beta[k]
            s[k] = max(0, (np.sqrt(linear**2 - 4 * square * constant) - linear) / (2 * square))
        return s


@pytest.fixture(
    params=[("l1", "l1", 0), ("l1", "l2", 1), ("l2", "l1", 1), ("l2", "l2", 0)], ids=str
)
def problem(request):
    word_norm, document_norm, seed = request.param
    return Problem(word_norm, document_norm, seed)


def scipy_minimum(function, size):
    options = {"ftol": 1e-14, "gtol": 1e-9, "maxfun": 10**6}
    return minimize(function, np.ones(size), bounds=[(0, None)] * size, options=options)


def test_word_codes_match_the_papers_update_and_scipy(problem):
    codes = problem.random_codes()
    _, word_codes = problem.improve(codes, rounds=0)
    for entry, theta in enumerate(codes[problem.block.rows]):
        papers = problem.papers_word_code(theta, entry)
        best = scipy_minimum(partial(problem.word_objective, theta=theta, entries=entry), TOPICS)
        np.testing.assert_allclose(papers, best.x, atol=1e-3)
        np.testing.assert_allclose(word_codes[entry], papers, atol=1e-4)
        np.testing.assert_array_equal(word_codes[entry] == 0, papers == 0)


@pytest.mark.parametrize("steered", [False, True])
def test_whole_documents_reach_scipys_minimum(problem, steered):
    if steered:
        problem.subgradient += problem.rng.uniform(-0.05, 0.05, problem.subgradient.shape)
    codes = problem.run(sparse_coding.warm_up, steps=5)
    _, word_codes = problem.improve(codes, rounds=500)
    assert not codes[0].any()
    for d in range(1, DOCUMENTS):

        def objective(x, d=d):
            return problem.document_objective(d, x[:TOPICS], x[TOPICS:].reshape(-1, TOPICS))

        ours = np.append(codes[d], word_codes[problem.entries(d)]).astype(float)
        best = scipy_minimum(objective, len(ours))
        assert objective(ours) == pytest.approx(best.fun, abs=1e-4)
        np.testing.assert_allclose(codes[d], best.x[:TOPICS], atol=1e-2)


def test_every_round_lowers_the_objective(problem):
    codes = problem.random_codes()
    values = []
    for _ in range(12):
        _, word_codes = problem.improve(codes, rounds=1)
        assert min(codes.min(), word_codes.min()) >= 0
        values.append(problem.objective(codes, word_codes))
    assert np.diff(values).max() < 1e-5
    assert values[-1] < values[0]


def test_the_warm_up_minimises_the_objective_with_tied_codes(problem):
    codes = problem.run(sparse_coding.warm_up, steps=2000)
    size = problem.block.sizes[2]
    best = scipy_minimum(lambda x: problem.document_objective(2, x, np.tile(x, (size, 1))), TOPICS)
    np.testing.assert_allclose(codes[2], best.x, atol=1e-2)


def test_topic_sums_match_numpy(problem):
    block = problem.block
    codes = problem.random_codes()
    residuals, s = problem.improve(codes, rounds=2)
    sums, objective = problem.run(sparse_coding.topic_sums, codes, residuals)
    parts = s * problem.beta[block.words]
    explained = block.weights[:, None] * parts / parts.sum(axis=1, keepdims=True)
    by_word = np.eye(WORDS)[block.words].T
    np.testing.assert_allclose(sums[:, 0, :TOPICS], by_word @ explained, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(sums[:, 1, :TOPICS], by_word @ s, rtol=1e-5)
    assert objective == pytest.approx(problem.objective(codes, s), rel=1e-5)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])  # ν is negative for the last
def test_the_topic_step_matches_a_root_finder(scale):
    rng = np.random.default_rng(0)
    expected_counts = rng.exponential(1, (3, 20))
    code_sums = scale * rng.exponential(1, (3, 20))
    topics = sparse_coding.poisson_topics(expected_counts, code_sums)
    for a, b, topic in zip(expected_counts, code_sums, topics, strict=True):
        nu = brentq(lambda nu, a=a, b=b: (a / (b + nu)).sum() - 1, 1e-9 - b.min(), a.sum())
        np.testing.assert_allclose(topic, a / (b + nu), rtol=1e-6)
