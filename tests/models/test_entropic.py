"""What is particular to EntropicLdaModel."""

from itertools import pairwise

import numpy as np
import pytest
from gensim.models import LdaModel
from kinds import by_lanes
from planted import Planted
from scipy.special import digamma, entr, gammaln
from scipy.stats import dirichlet

from gensim_ot import EntropicLdaModel
from gensim_ot.core.entropic_lda import fit_dirichlet
from gensim_ot.core.kernels import variational

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")


def fit(data, topics=6, **options):
    return EntropicLdaModel(data.corpus, topics, data.dictionary, random_state=0, **options)


def plain_e_step(bow, topics, alpha, penalty, steps):
    """The appendix's equations 5 and 6."""
    words, counts = np.array(bow).T
    gamma = np.ones(len(topics))
    for _ in range(steps):
        logs = digamma(gamma) - digamma(gamma.sum())
        phi = np.exp((logs + np.log(topics[:, words].T)) / (1 - penalty))
        phi /= phi.sum(axis=1, keepdims=True)
        gamma = np.maximum((alpha + counts @ phi - penalty) / (1 - penalty), 1e-6)
    return gamma, phi


def test_digamma_matches_scipy():
    x = np.geomspace(1e-6, 1e12, 512, dtype=np.float32)
    np.testing.assert_allclose(by_lanes(variational.digamma, x), digamma(np.float64(x)), 1e-6, 1e-6)


class Ones(np.random.RandomState):
    """Makes gensim start its γ at one, as we do."""

    def gamma(self, shape, scale, size):
        return np.ones(size)


def test_without_a_penalty_inference_is_gensims(planted):
    options = {"iterations": 30, "gamma_threshold": 0, "dtype": np.float64}
    model = fit(planted, **options)
    lda = LdaModel(None, 6, planted.dictionary, alpha=model.alpha, random_state=Ones(), **options)
    lda.expElogbeta = model.expElogbeta
    gamma, sstats = model.inference(planted.corpus, collect_sstats=True)
    np.testing.assert_allclose(gamma, lda.inference(planted.corpus)[0], atol=2e-3)
    lda.iterations -= 1  # gensim takes one more step on φ for its counts
    np.testing.assert_allclose(sstats, lda.inference(planted.corpus, True)[1], atol=2e-3)


@pytest.mark.parametrize("penalty", [0.05, 0.5])  # below and above α
def test_the_e_step_is_the_appendixs(planted, penalty):
    model = fit(planted, entropy_penalty=penalty, alpha=0.2, iterations=5, gamma_threshold=0)
    topics = model.get_topics().astype(float)
    corpus = planted.corpus[:30]
    for bow, gamma in zip(corpus, model.inference(corpus)[0], strict=True):
        expected, _ = plain_e_step(bow, topics, 0.2, penalty, 5)
        np.testing.assert_allclose(gamma, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("penalty", [0, 0.1])
def test_history_is_the_penalised_free_energy(penalty):
    data = Planted(documents=12)
    options = {"entropy_penalty": penalty, "alpha": 0.3, "eta": 0.01, "gamma_threshold": 0}
    topics = fit(data, 3, passes=0, **options).get_topics().astype(float)
    expected = -0.01 * np.log(topics).sum()
    for bow in data.corpus:
        words, counts = np.array(bow).T
        gamma, phi = plain_e_step(bow, topics, 0.3, penalty, 50)
        logs = digamma(gamma) - digamma(gamma.sum())
        joint = gammaln(0.9) - 3 * gammaln(0.3) + (0.3 - 1) * logs.sum()
        joint += counts @ (phi * (logs + np.log(topics[:, words].T))).sum(axis=1)
        entropy = dirichlet(gamma).entropy() + counts @ entr(phi).sum(axis=1)
        expected -= joint + (1 - penalty) * entropy
    assert fit(data, 3, passes=1, **options).history == [pytest.approx(expected, rel=1e-5)]


def test_a_larger_penalty_gives_sparser_proportions(planted):
    mixed = [a + b[:3] for a, b in pairwise(planted.corpus)]
    models = [fit(planted, 12, entropy_penalty=p, alpha=0.5, passes=0) for p in (0, 0.3, 0.9)]
    low, middle, high = (entr(model.transform(mixed)).sum(axis=1).mean() for model in models)
    assert low > middle > high


def test_newton_raphson_recovers_a_dirichlet():
    truth = np.array([0.02, 0.5, 3.0, 40.0])
    fitted = fit_dirichlet(digamma(truth) - digamma(truth.sum()), np.full(4, 0.25))
    np.testing.assert_allclose(fitted, truth, rtol=1e-6)


def test_alpha_is_fitted_to_the_corpus():
    rng = np.random.default_rng(0)
    truth = np.array([0.1, 0.2, 0.6])
    topics = np.kron(np.eye(3), np.full(10, 0.1))
    counts = [rng.multinomial(150, theta @ topics) for theta in rng.dirichlet(truth, 600)]
    model = EntropicLdaModel(
        [list(enumerate(row)) for row in counts], 3, tolerance=1e-4, random_state=0
    )
    np.testing.assert_allclose(np.sort(model.alpha), truth, rtol=0.25)


@pytest.mark.parametrize("alpha", ["symmetric", "asymmetric", 0.3, [0.1, 0.2, 0.3, 0.4]])
def test_a_given_alpha_stays_and_means_what_it_does_in_gensim(planted, alpha):
    expected = LdaModel(None, 4, planted.dictionary, alpha=alpha).alpha
    np.testing.assert_allclose(fit(planted, 4, alpha=alpha).alpha, expected, rtol=1e-6)


def test_eta_smooths_the_topics(planted):
    assert fit(planted, eta=5).get_topics().min() > 100 * fit(planted, eta=0.01).get_topics().min()


@pytest.mark.parametrize(
    "option", [{"entropy_penalty": 1}, {"alpha": [1, 2]}, {"alpha": 0}], ids=str
)
def test_an_option_out_of_range_is_named(planted, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fit(planted, **option)
