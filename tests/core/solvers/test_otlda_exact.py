"""The paper's literal method against POT, and its proposition 1."""

import pickle
from dataclasses import replace

import numpy as np
import ot
import pytest
from planted import Planted, as_block, themes_of
from scipy.special import entr, softmax, xlogy

from gensim_ot import OTLdaModel
from gensim_ot.core.otlda.exact_transport import Sinkhorn
from gensim_ot.core.otlda.pairs import TransportPairs
from gensim_ot.core.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")

WORDS = 12


def small_problem(seed):
    """Return counts, the same as a corpus, and costs between the words."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.gamma(0.5, 4, (10, WORDS))) + np.eye(10, WORDS)
    counts[0] += 1
    costs = ot.dist(rng.normal(size=(WORDS, 3)), metric="euclidean") / 2
    return counts, [list(enumerate(row)) for row in counts], costs


def fit(corpus, costs, passes, gamma=0.25, temperature=0.02):
    return OTLdaModel(
        corpus,
        3,
        cost_matrix=costs,
        cost_regularizer=gamma,
        proportion_regularizer=temperature,
        topic_regularizer=gamma,
        passes=passes,
        tolerance=0,
        random_state=0,
        dtype=np.float64,
    )


def pot_costs(topics, counts, costs, gamma):
    """Return ``⟨P, C⟩ + γ Σ P log P`` of POT's plans, documents by topics."""

    def solve(topic, row):
        masses = row[row > 0] / row.sum()
        used = costs[:, row > 0]
        plan = ot.sinkhorn(
            topic / topic.sum(), masses, used, gamma, numItermax=10**5, stopThr=1e-11
        )
        return (plan * used).sum() + gamma * xlogy(plan, plan).sum()

    return np.array([[solve(topic, row) for topic in topics] for row in counts])


@pytest.mark.parametrize("seed", range(2))
def test_costs_match_pot_even_when_asymmetric(seed):
    counts, corpus, costs = small_problem(seed)
    costs = costs + np.triu(costs) / 2
    model = fit(corpus, costs, passes=1)
    expected = pot_costs(model.get_topics(), counts, costs, 0.25)
    np.testing.assert_allclose(model.transport_costs(corpus), expected, atol=1e-7)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_pass_is_the_papers_three_steps(seed):
    counts, corpus, costs = small_problem(seed)
    before = fit(corpus, costs, passes=0)
    after = fit(corpus, costs, passes=1)
    c = pot_costs(before.get_topics(), counts, costs, 0.25)
    pi = counts.sum(axis=1, keepdims=True) / counts.sum() * softmax(-c / 0.02, axis=1)
    documents = (counts / counts.sum(axis=1, keepdims=True)).T + 1e-200
    for k, topic in enumerate(after.get_topics()):
        weights = pi[:, k] / pi[:, k].sum()
        expected = ot.barycenter(documents, costs, 0.25, weights, "sinkhorn_log", stopThr=1e-10)
        np.testing.assert_allclose(topic, expected, atol=2e-5)
    np.testing.assert_allclose(after.topic_weights, pi.sum(axis=0), atol=1e-6)
    assert after.history == [pytest.approx((pi * c).sum() - 0.02 * entr(pi).sum(), abs=1e-7)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("temperature", [0.005, 0.25], ids=["sharp", "equal"])
def test_proposition_1_the_objective_never_rises(seed, temperature):
    _, corpus, costs = small_problem(seed)
    history = fit(corpus, costs, passes=6, temperature=temperature).history
    assert np.diff(history).max() < 1e-8
    assert history[-1] < history[0] - 1e-3


def test_the_last_passs_scalings_only_save_work():
    _, corpus, costs = small_problem(0)

    def take_pass(solver):
        return solver.global_step(solver.local_step(as_block(corpus), {}))

    warm = take_pass(fit(corpus, costs, passes=0)._solver).solver
    kept = take_pass(warm)
    lost = take_pass(replace(warm, last_pass=None))
    np.testing.assert_allclose(lost.solver.topics, kept.solver.topics, atol=1e-6)
    assert lost.objective == pytest.approx(kept.objective, abs=1e-9)


def wide_problem(seed, words=150, documents=24):
    """Several slabs of words, and documents of every length that the kernels unroll."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(words, 4))
    counts = np.zeros((documents, words))
    for document, row in enumerate(counts):
        size = 1 + document % 11
        near = np.argsort(-points @ rng.normal(size=4))[:40]
        row[rng.choice(near, size, replace=False)] = rng.integers(1, 4, size)
    counts[0] += 1
    corpus = [[(word, n) for word, n in enumerate(row) if n] for row in counts]
    return counts, corpus, ot.dist(points, metric="euclidean") / 4


@pytest.mark.parametrize(("seed", "dtype", "error"), [(0, np.float32, 2e-6), (1, np.float64, 1e-8)])
def test_the_papers_symbols_match_pot_in_each_precision(seed, dtype, error):
    counts, corpus, costs = wide_problem(seed, documents=12)
    options = {"cost_matrix": costs, "passes": 1, "random_state": seed, "dtype": dtype}
    model = OTLdaModel(corpus, 4, cost_regularizer=0.15, proportion_regularizer=0.004, **options)
    assert model._solver.geometry.cost_kernel.slabs.dtype == dtype
    expected = pot_costs(model._solver.topics, counts, costs, 0.15)
    np.testing.assert_allclose(model.transport_costs(corpus), expected, atol=error)
    pi = counts.sum(axis=1, keepdims=True) / counts.sum() * softmax(-expected / 0.004, axis=1)
    ours = model.transport_proportions([[], *corpus])
    np.testing.assert_allclose(ours[1:], pi, atol=50 * error)
    assert not ours[0].any()
    assert 0.2 < np.mean(ours[1:] == 0) < 0.8  # so some topics were ruled out, and some competed
    np.testing.assert_allclose(model.word_costs([7, 3]), costs[np.ix_([7, 3], [7, 3])], rtol=1e-6)
    assert model.topic_weights.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(2))
def test_any_scalings_bound_every_cost_from_below(seed):
    counts, corpus, costs = wide_problem(seed, documents=8)
    solver = fit(corpus, costs, passes=0)._solver
    pairs = TransportPairs.of(as_block(corpus), np.arange(8) % 3, solver.smoothed)
    noise = np.random.default_rng(seed).normal(size=len(pairs.log_v))
    noisy = pairs.with_scalings(pairs.log_v + noise)
    sinkhorn = Sinkhorn(solver.geometry.cost_kernel, Workers())
    expected = pot_costs(solver.topics, counts, costs, 0.25)
    assert (sinkhorn.lower_bounds(noisy, solver.topics) <= expected + 1e-9).all()
    solved = sinkhorn.costs(noisy, solver.topics).pairs
    cells = pairs.documents, pairs.topics
    np.testing.assert_allclose(
        sinkhorn.lower_bounds(solved, solver.topics)[cells], expected[cells], atol=1e-8
    )


@pytest.mark.parametrize("sharpness", [30, 120, 249])
def test_a_sharp_kernel_converges_from_a_random_start(sharpness):
    _, corpus, costs = wide_problem(0)
    gammas = dict.fromkeys(["cost_regularizer", "topic_regularizer"], costs.max() / sharpness)
    model = OTLdaModel(corpus, 3, cost_matrix=costs, init="random", random_state=0, **gammas)
    assert model.converged
    assert np.diff(model.history).max() < 1e-6


def test_threads_and_batches_change_nothing(monkeypatch):
    _, corpus, costs = wide_problem(0)
    monkeypatch.setattr("gensim_ot.core.otlda.exact_transport._TASK_PRODUCTS", 100)
    one, three = (
        OTLdaModel(corpus, 3, cost_matrix=costs, workers=workers, passes=3, random_state=0)
        for workers in (1, 3)
    )
    np.testing.assert_array_equal(one.barycenters, three.barycenters)
    monkeypatch.setattr("gensim_ot.core.otlda.pairs._BATCH_ENTRIES", 50)
    batched = OTLdaModel(corpus, 3, cost_matrix=costs, passes=3, random_state=0)
    np.testing.assert_allclose(batched.barycenters, one.barycenters, atol=1e-5)


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_a_filtered_model_keeps_its_costs_when_saved():
    data = Planted(themes=3, words=6, documents=12)
    model = OTLdaModel(data.corpus, 3, data.dictionary, exact=True, random_state=0)
    data.dictionary.filter_tokens([data.dictionary.token2id["t0w0"]])
    corpus = [data.dictionary.doc2bow(text) for text in data.texts]
    saved = pickle.dumps(model)
    assert b"t0w0" not in saved
    np.testing.assert_array_equal(
        pickle.loads(saved).transport_costs(corpus), model.transport_costs(corpus)
    )


def test_the_default_path_has_the_papers_symbols_too(planted):
    model = OTLdaModel(planted.corpus, 4, planted.dictionary, random_state=0)
    pi = model.transport_proportions(planted.corpus)
    np.testing.assert_allclose(pi.sum(axis=0), model.topic_weights, atol=1e-4)
    assert not model.word_costs(range(5)).diagonal().any()
    with pytest.raises(ValueError, match="never saw the word id 900"):
        model.word_costs([900])


def test_the_default_path_is_close_to_the_exact_method():
    data = Planted(themes=3, words=10, documents=30)
    exact = OTLdaModel(data.corpus, 3, data.dictionary, random_state=0, exact=True)
    gamma = exact.regularizers["topic"]
    fast = OTLdaModel(data.corpus, 3, data.dictionary, random_state=0, topic_regularizer=gamma)
    assert exact.converged
    assert set(themes_of(exact)) == set(themes_of(fast)) == {0, 1, 2}
    theirs, ours = (model.barycenters[np.argsort(themes_of(model))] for model in (exact, fast))
    assert np.abs(theirs - ours).sum(axis=1).max() / 2 < 0.2


def test_default_regularizers_follow_the_scale_of_the_costs():
    _, corpus, costs = small_problem(0)
    small, large = (
        OTLdaModel(corpus, 2, cost_matrix=costs * scale, random_state=0, passes=2)
        for scale in (1, 1000)
    )
    for name, value in small.regularizers.items():
        assert large.regularizers[name] == pytest.approx(1000 * value)
    np.testing.assert_allclose(large.get_topics(), small.get_topics(), atol=1e-5)


@pytest.mark.parametrize("has_cost_matrix", [False, True])
def test_update_with_new_words_then_save_and_load(has_cost_matrix, tmp_path):
    data = Planted(themes=3, words=6, documents=12)
    size = len(data.dictionary)
    options = {"cost_matrix": 1 - np.eye(size)} if has_cost_matrix else {"exact": True}
    model = OTLdaModel(data.of_themes(0, 1), 2, data.dictionary, topic_regularizer=0.2, **options)
    before = model.log_perplexity(data.of_themes(2))
    model.update(data.of_themes(2), passes=2)
    assert model.log_perplexity(data.of_themes(2)) > before + 1
    model.save(tmp_path / "model")
    loaded = OTLdaModel.load(tmp_path / "model", mmap="r")
    corpus = data.corpus[:2]
    np.testing.assert_array_equal(loaded.transport_costs(corpus), model.transport_costs(corpus))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost_matrix": np.ones((WORDS, 3))}, "a row and a column per word"),
        ({"cost_matrix": np.ones((3, 3))}, "uses word id 11"),
        ({"cost_matrix": -np.ones((WORDS, WORDS))}, "negative"),
        ({"cost_matrix": np.full((WORDS, WORDS), np.nan)}, "NaN"),
        ({"cost_matrix": 1 - np.eye(WORDS), "cost_regularizer": 1e-4}, "at least 0.004"),
        ({"cost_matrix": np.eye(WORDS), "word_vectors": np.eye(WORDS)}, "one of them"),
    ],
)
def test_bad_costs_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        OTLdaModel(small_problem(0)[1], 2, **options)


def test_a_vocabulary_too_large_for_a_dense_cost_is_refused():
    with pytest.raises(MemoryError, match=r"GB.*exact=True"):
        OTLdaModel([[(i, 1) for i in range(400_000)]], 2, exact=True)
