"""The coding kernels against the paper's coordinate update and SciPy's optimisers."""

import numpy as np
import pytest
from planted import random_block
from scipy.optimize import brentq, minimize

from gensim_ot.core.kernels import sparse_coding
from gensim_ot.core.kernels.sparse_coding import poisson_topics

WORDS, TOPICS, DOCUMENTS = 15, 5, 4


class Problem:
    def __init__(self, word_norm, document_norm, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.gamma, rho, lam = rng.uniform(0.1, 1), rng.uniform(0.05, 0.3), rng.uniform(0.1, 0.6)
        self.rho1, self.rho2 = (rho, 0) if word_norm == "l1" else (0, rho)
        self.lam1, self.lam2 = (lam, 0) if document_norm == "l1" else (0, lam)
        values = [self.gamma, self.rho1, self.rho2, self.lam1, self.lam2, 1e-9]
        self.block = random_block(rng, DOCUMENTS, WORDS, longest=6)
        self.beta = (rng.dirichlet(np.full(WORDS, 0.3), TOPICS).T + 1e-4).astype("f4", order="C")
        self.arguments = self.block.arrays, self.beta, sparse_coding.Terms(*np.float32(values))
        self.subgradient = np.zeros((DOCUMENTS, TOPICS), np.float32)

    def improve(self, codes, rounds):
        residuals = sparse_coding.improve_codes(
            *self.arguments, self.subgradient, codes, rounds, 0.0
        )
        return residuals, sparse_coding.word_codes(*self.arguments, codes, residuals)

    def random_codes(self):
        shape = DOCUMENTS, TOPICS
        codes = self.rng.exponential(1, shape) * self.rng.integers(2, size=shape)
        return (codes * (self.block.sizes > 0)[:, None]).astype(np.float32)

    def word_objective(self, s, theta, entry):
        mu = 1e-9 + s @ self.beta[self.block.words[entry]].astype(float)
        penalty = self.gamma * np.sum((s - theta) ** 2) + self.rho1 * s.sum() + self.rho2 * s @ s
        return mu - float(self.block.weights[entry]) * np.log(mu) + penalty

    def document_objective(self, d, theta, s):
        entries = range(*self.block.indptr[d : d + 2])
        own = self.lam1 * theta.sum() + self.lam2 * theta @ theta - self.subgradient[d] @ theta
        return own + sum(self.word_objective(s[i], theta, e) for i, e in enumerate(entries))

    def objective(self, codes, s):
        parts = np.split(s.astype(float), self.block.indptr[1:-1])
        return sum(self.document_objective(d, codes[d].astype(float), parts[d]) for d in range(4))

    def papers_word_code(self, theta, entry):
        """Cycle through the one-coordinate update."""
        beta, w = self.beta[self.block.words[entry]].astype(float), self.block.weights[entry]
        s, gamma = np.ones(TOPICS), self.gamma + self.rho2
        for k in np.tile(np.arange(TOPICS), 200):
            b, m = beta[k], 1e-9 + s @ beta - s[k] * beta[k]
            tau = b + self.rho1 - 2 * self.gamma * theta[k]
            s[k] = max(0, np.roots([2 * gamma * b, 2 * gamma * m + b * tau, m * tau - w * b]).max())
        return s


@pytest.fixture(
    params=[(w, d, s) for w in ("l1", "l2") for d in ("l1", "l2") for s in (0, 1)], ids=str
)
def problem(request):
    return Problem(*request.param)


def scipy_minimum(function, size):
    options = {"ftol": 1e-14, "gtol": 1e-9, "maxfun": 10**6}
    return minimize(function, np.ones(size), bounds=[(0, None)] * size, options=options)


def test_word_codes_match_the_papers_update_and_scipy(problem):
    codes = problem.random_codes()
    _, word_codes = problem.improve(codes, 0)
    for entry, d in enumerate(problem.block.rows):
        papers = problem.papers_word_code(codes[d], entry)
        best = scipy_minimum(lambda s, e=entry, d=d: problem.word_objective(s, codes[d], e), TOPICS)
        np.testing.assert_allclose(papers, best.x, atol=1e-3)
        np.testing.assert_allclose(word_codes[entry], papers, atol=1e-4)
        np.testing.assert_array_equal(word_codes[entry] == 0, papers == 0)


@pytest.mark.parametrize("steered", [False, True])
def test_whole_documents_reach_scipys_minimum(problem, steered):
    problem.subgradient += steered * problem.rng.uniform(-0.05, 0.05, problem.subgradient.shape)
    codes = sparse_coding.warm_up(*problem.arguments, 5)
    _, word_codes = problem.improve(codes, 500)
    assert not codes[0].any()
    for d, s in list(enumerate(np.split(word_codes, problem.block.indptr[1:-1])))[1:]:

        def objective(x, d=d):
            return problem.document_objective(d, x[:TOPICS], x[TOPICS:].reshape(-1, TOPICS))

        best = scipy_minimum(objective, TOPICS + s.size)
        assert objective(np.append(codes[d], s).astype(float)) == pytest.approx(best.fun, abs=1e-4)
        np.testing.assert_allclose(codes[d], best.x[:TOPICS], atol=1e-2)


def test_every_round_lowers_the_objective(problem):
    codes, values = problem.random_codes(), []
    for _ in range(12):
        _, word_codes = problem.improve(codes, 1)
        assert min(codes.min(), word_codes.min()) >= 0
        values.append(problem.objective(codes, word_codes))
    assert np.diff(values).max() < 1e-5
    assert values[-1] < values[0]


def test_the_warm_up_minimises_the_objective_with_tied_codes(problem):
    codes = sparse_coding.warm_up(*problem.arguments, 2000)
    size = problem.block.sizes[2]
    best = scipy_minimum(lambda x: problem.document_objective(2, x, np.tile(x, (size, 1))), TOPICS)
    np.testing.assert_allclose(codes[2], best.x, atol=1e-2)


def test_topic_sums_match_numpy(problem):
    codes, block = problem.random_codes(), problem.block
    residuals, s = problem.improve(codes, 2)
    sums, objective = sparse_coding.topic_sums(*problem.arguments, codes, residuals)
    expected_counts, code_sums = sums[..., :TOPICS].swapaxes(0, 1)
    parts, by_word = s * problem.beta[block.words], np.eye(WORDS)[block.words].T
    responsibilities = block.weights[:, None] * parts / parts.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(expected_counts, by_word @ responsibilities, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(code_sums, by_word @ s, rtol=1e-5)
    assert objective == pytest.approx(problem.objective(codes, s), rel=1e-5)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])  # ν is negative for the last
def test_the_topic_step_matches_a_root_finder(scale):
    rng = np.random.default_rng(0)
    expected_counts, code_sums = rng.exponential(1, (3, 20)), scale * rng.exponential(1, (3, 20))
    for a, b, topic in zip(
        expected_counts, code_sums, poisson_topics(expected_counts, code_sums), strict=True
    ):
        nu = brentq(lambda nu, a=a, b=b: (a / (b + nu)).sum() - 1, 1e-9 - b.min(), a.sum())
        np.testing.assert_allclose(topic, a / (b + nu), rtol=1e-6)
