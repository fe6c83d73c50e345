"""What is particular to StcModel."""

import tracemalloc

import numpy as np
import pytest
from gensim.corpora import Dictionary
from planted import Joined, Planted, dense, themes_of

from gensim_ot import StcModel

pytestmark = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")

every_word_norm = pytest.mark.parametrize("word_norm", ["l1", "l2"])
every_document_norm = pytest.mark.parametrize("document_norm", ["l1", "l2"])


def fit(data, topics=8, **options):
    return StcModel(data.corpus, topics, data.dictionary, random_state=0, **options)


def word_codes(model, bow):
    return np.array([dense(code, model.num_topics) for _, code in model.word_codes(bow)])


@pytest.fixture(scope="module")
def default(planted):
    return fit(planted)


@every_word_norm
@every_document_norm
@pytest.mark.usefixtures("poor_initialization")
def test_every_pair_of_norms_finds_the_themes(planted, word_norm, document_norm):
    model = fit(planted, 4, word_norm=word_norm, document_norm=document_norm)
    themes = themes_of(model, 5)
    assert [themes[k] for k in model.transform(planted.corpus).argmax(axis=1)] == planted.labels


@every_word_norm
@every_document_norm
@pytest.mark.parametrize("exact", [False, True])
def test_the_objective_never_rises(word_norm, document_norm, exact):
    norms = {"word_norm": word_norm, "document_norm": document_norm}
    model = fit(Planted(documents=40), 6, passes=25, tolerance=0, exact=exact, **norms)
    history = np.array(model.history)
    assert np.diff(history).max() < 1e-6 * np.abs(history).max()
    assert history[-1] < history[0]
    np.testing.assert_allclose(model.get_topics().sum(axis=1), 1, atol=1e-5)
    assert model.get_topics().min() > 0


@pytest.mark.parametrize(
    ("word_norm", "document_norm"),
    [
        ("l1", "l1"),
        pytest.param("l1", "l2", marks=pytest.mark.slow),
        pytest.param("l2", "l1", marks=pytest.mark.slow),
        pytest.param("l2", "l2", marks=pytest.mark.slow),
    ],
)
def test_the_optimality_conditions_hold_at_the_end(word_norm, document_norm, monkeypatch):
    # No argument asks for codes that are solved this closely.
    monkeypatch.setattr("gensim_ot.core.stc.exact_stc.ExactStcSolver.tolerance", 0.0)
    monkeypatch.setattr("gensim_ot.core.stc.unsupervised._MOST_ROUNDS", 3000)
    data = Planted(themes=3, words=6, documents=15, length=12)
    gamma = 0.5
    rho = 0.2
    lam = 0.3
    norms = {"word_norm": word_norm, "document_norm": document_norm}
    penalties = {"coupling": gamma, "word_penalty": rho, "document_penalty": lam}
    model = fit(data, 3, passes=300, exact=True, **penalties, **norms)
    beta = model.get_topics().T.astype(float)
    topic_gradient = np.zeros_like(beta)

    def assert_minimal(x, gradient):
        assert x.min() >= 0
        assert gradient.min() > -2e-3
        assert np.abs(gradient[x > 0]).max(initial=0) < 2e-3

    for bow, theta in zip(data.corpus, model.document_codes(data.corpus), strict=True):
        words, counts = np.array(bow).T
        s = word_codes(model, bow)
        slack = (1 - counts / (s * beta[words]).sum(axis=1))[:, None]
        word_pull = rho if word_norm == "l1" else 2 * rho * s
        document_pull = lam if document_norm == "l1" else 2 * lam * theta
        assert_minimal(s, slack * beta[words] + 2 * gamma * (s - theta) + word_pull)
        assert_minimal(theta, 2 * gamma * (theta - s).sum(axis=0) + document_pull)
        topic_gradient[words] += slack * s
    # On the simplex, the gradient is level wherever a topic has weight.
    level = (beta * topic_gradient).sum(axis=0)
    assert np.abs(beta * (topic_gradient - level)).max() < 2e-3 * np.abs(level).max()


def test_codes_have_exact_zeros_and_sparsity_counts_them(planted, default):
    model = default
    codes = model.document_codes(planted.corpus)
    by_word = [code for bow in planted.corpus for _, code in model.word_codes(bow)]
    assert min(value for code in by_word for _, value in code) > 0
    assert model.sparsity([*planted.corpus, []]) == {
        "words": pytest.approx(1 - np.mean([len(code) / 8 for code in by_word])),
        "documents": pytest.approx(np.mean(codes == 0)),
    }
    assert min(model.sparsity(planted.corpus).values()) > 0.3
    np.testing.assert_allclose(model.bases.sum(axis=1), 1, rtol=1e-5)
    with pytest.raises(ValueError, match="no words"):
        model.sparsity([[]])


@pytest.mark.parametrize(
    ("name", "codes"), [("word_penalty", "words"), ("document_penalty", "documents")]
)
def test_a_larger_penalty_gives_sparser_codes(planted, default, name, codes):
    smaller, larger = (fit(planted, **{name: default.penalties[name] * by}) for by in (0.1, 10))
    models = [smaller, default, larger]
    low, middle, high = (model.sparsity(planted.corpus)[codes] for model in models)
    assert low < middle < high


def test_l2_is_less_sparse_than_l1(planted, default):
    l1 = default.sparsity(planted.corpus)
    l2 = fit(planted, word_norm="l2").sparsity(planted.corpus)
    assert l2["words"] < l1["words"]


def test_an_all_zero_code_gives_equal_shares_in_the_papers_method(planted):
    model = fit(planted, document_penalty=1e6, exact=True)
    assert not model.document_codes(planted.corpus).any()
    assert model[planted.corpus[0]] == [(k, 1 / 8) for k in range(8)]


def test_the_papers_method_shows_its_own_bases_and_codes(planted):
    model = fit(planted, exact=True, passes=5)
    bow = planted.corpus[0]
    np.testing.assert_array_equal(model.get_topics(), model.bases)
    (code,) = model.document_codes([bow])
    np.testing.assert_allclose(model.transform([bow])[0], code / code.sum(), rtol=1e-6)
    _, _, phis = model.get_document_topics(bow, None, 0, per_word_topics=True)
    for (word, count), (_, code), (_, phi) in zip(bow, model.word_codes(bow), phis, strict=True):
        parts = dense(code, 8) * model.get_topics()[:, word]
        np.testing.assert_allclose(dense(phi, 8), count * parts / parts.sum(), rtol=1e-5)


def test_defaults_follow_the_length_of_documents_and_the_scale_of_weights(planted):
    def relative(length):
        penalties = fit(Planted(length=length), 4).penalties
        return penalties["document_penalty"] / penalties["word_penalty"]

    assert relative(200) > 3 * relative(5)
    small, large = (
        StcModel([[(i, n * c) for i, n in bow] for bow in planted.corpus], 4, random_state=0)
        for c in (0.01, 10.01)
    )
    np.testing.assert_allclose(small.get_topics(), large.get_topics(), atol=1e-4)


@pytest.mark.usefixtures("default")  # compiling would count otherwise
def test_word_codes_are_never_all_in_memory():
    corpus = [[(w, 1 + (w + d) % 3) for w in range(d % 7, 400)] for d in range(500)]
    topics = 200
    tracemalloc.start()
    StcModel(corpus, topics, passes=1, workers=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 500 * 400 * topics  # a quarter of what they take as float32


@pytest.mark.parametrize("option", [{"word_norm": "l3"}, {"coupling": 0}, {"word_penalty": -1}])
def test_an_option_out_of_range_is_named(planted, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fit(planted, **option)


def test_one_rare_word_still_has_its_topic():
    data = Planted(words=400, documents=200, length=200)
    model = StcModel(data.corpus, 4, data.dictionary, random_state=0)
    rare = [i for i, count in data.dictionary.dfs.items() if count <= 3]
    codes = model.document_codes([data.corpus[0], *([(i, 1)] for i in rare)])[1:]
    themes = [themes_of(model)[k] for k in codes.argmax(axis=1)]
    assert themes == [int(data.dictionary[i][1]) for i in rare]
    ((_, code),) = model.word_codes([(rare[0], 1)])
    assert max(code, key=lambda entry: entry[1])[0] == codes[0].argmax()


# Each of the remaining tests fails without one of the defaults' constants.


def test_the_default_document_penalty_leaves_a_document_few_topics(planted, default):
    """Each theme has two of the eight topics."""
    assert default.sparsity(planted.corpus)["documents"] > 0.7


def test_the_default_smoothing_keeps_the_bases_from_dividing_the_words(default):
    largest_shares = default.bases.max(axis=0) / default.bases.sum(axis=0)
    assert largest_shares.mean() < 0.5


@pytest.mark.filterwarnings("ignore:These texts have no themes")
def test_the_floor_keeps_zeros_in_the_codes_of_words_without_a_theme():
    data = Planted(documents=200)
    texts = [text + [f"noise{i}" for i in data.rng.integers(1000, size=60)] for text in data.texts]
    dictionary = Dictionary(texts)
    corpus = [dictionary.doc2bow(text) for text in texts]
    assert StcModel(corpus, 8, dictionary, random_state=0).sparsity(corpus)["words"] > 0.77


@pytest.mark.parametrize("topics", [4, 200])
def test_the_default_coupling_holds_word_codes_to_their_documents(topics):
    data = Planted(documents=300)
    model = fit(data, topics, passes=1)
    corpus = data.corpus[:20]
    strays = [
        np.abs(word_codes(model, bow) - theta).sum(axis=1).mean() / theta.sum()
        for bow, theta in zip(corpus, model.document_codes(corpus), strict=True)
    ]
    assert np.mean(strays) < 0.004


def test_training_starts_from_codes_that_are_nearly_right(monkeypatch):
    data = Planted(words=200, length=60)
    first_objective = fit(data, passes=1).history[0]
    monkeypatch.setattr("gensim_ot.core.stc.unsupervised._TRAINING_WARM_UP_STEPS", 200)
    assert first_objective == pytest.approx(fit(data, passes=1).history[0], rel=0.005)


def test_codes_stop_close_to_where_they_would_settle(monkeypatch):
    data = Joined()
    model = fit(data)
    codes = model.document_codes(data.corpus)
    monkeypatch.setattr("gensim_ot.core.stc.unsupervised._CODE_TOLERANCE", 1e-6)
    settled = model.document_codes(data.corpus)
    assert np.abs(codes - settled).sum() / settled.sum() < 0.004
