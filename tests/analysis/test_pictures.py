"""The plots, and the transport plan and word codes that two of them draw."""

import copy
import io
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from planted import themes_of
from scipy.optimize import linprog

from gensim_ot import OTLdaModel, StcModel

MARKUP = ["<b>&amp;", r"$\bad{$", "a\x1b[2Jb", "line\nbreak", "_$x^$"]


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def stc(planted):
    return StcModel(planted.corpus, 4, planted.dictionary, random_state=0)


def texts_in(ax):
    ax.figure.savefig(io.BytesIO(), dpi=20)  # raises if a word is parsed as a formula
    return [text.get_text() for text in ax.figure.findobj(Text)]


def words_and_topics_of(ax):
    words = [label.get_text() for label in ax.get_xticklabels()]
    topics = [int(label.get_text().split(":")[0]) for label in ax.get_yticklabels()]
    return words, topics


def test_pictures_show_the_models_own_numbers(fitted):
    widths = [bar.get_width() / 100 for bar in fitted.plot_shares().patches]
    np.testing.assert_allclose(widths, [row["share"] for row in fitted.table()])
    assert list(fitted.plot_convergence().lines[0].get_ydata()) == fitted.history

    _, ax = pyplot.subplots()
    assert fitted.plot_topics([2], 3, ax=ax) is ax
    words, probabilities = zip(*fitted.show_topic(2, 3), strict=True)
    assert tuple(text.get_text() for text in ax.texts[1:]) == words
    widths = np.array([bar.get_width() for bar in ax.patches])
    expected = np.array(probabilities) / probabilities[0]
    np.testing.assert_allclose(widths / widths[0], expected, rtol=1e-5)


def test_markup_in_words_stays_text(planted):
    words = {i: MARKUP[i % len(MARKUP)] + str(i) for i in planted.dictionary}
    ot = OTLdaModel(planted.corpus, 4, words, random_state=0)
    stc = StcModel(planted.corpus, 4, words, random_state=0)
    for ax in (
        ot.plot_topics(),
        ot.plot_shares(),
        ot.plot_transport(planted.corpus[0]),
        stc.plot_word_codes(planted.corpus[0]),
    ):
        texts = texts_in(ax)
        assert any("$" in text for text in texts)
        assert not any("\x1b" in text for text in texts)


def test_markup_in_names_stays_text(stc, planted):
    model = copy.deepcopy(stc)
    model.rename_topics({2: r"$\bad{$"})
    dates = pd.date_range("2020-01-01", periods=120, freq="W")
    for ax in (
        model.plot_hierarchy(),
        model.plot_shares(),
        model.plot_topics(),
        model.plot_prevalence(planted.corpus, dates),
        model.plot_prevalence(planted.corpus, ["$a{$", "b"] * 60, [2]),
    ):
        assert any(r"$\bad{$" in text for text in texts_in(ax))


def test_a_picture_without_matplotlib_says_how_to_get_it(stc, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        stc.plot_topics()


def test_the_transport_plan_is_optimal_for_the_users_own_costs():
    rng = np.random.default_rng(0)
    costs = rng.random((6, 6))
    corpus = [[(word, rng.integers(1, 9)) for word in range(6)] for _ in range(3)]
    model = OTLdaModel(corpus, 1, cost_matrix=costs, cost_regularizer=0.3, topic_regularizer=0.3)
    plan = np.zeros((6, 6))
    for move in model.transport_plan(corpus[0]):
        cell = (int(move["topic_word"]), int(move["word"]))
        plan[cell] = move["mass"]
        assert move["cost"] == costs[cell]

    counts = np.array([count for _, count in corpus[0]])
    marginals = np.append(model.snapshot().solver.topics[0], counts / counts.sum())
    sums = np.vstack((np.kron(np.eye(6), np.ones(6)), np.kron(np.ones(6), np.eye(6))))
    np.testing.assert_allclose(sums @ plan.ravel(), marginals, atol=1e-6)
    best = linprog(costs.ravel(), A_eq=sums[:-1], b_eq=marginals[:-1]).fun
    assert (plan * costs).sum() == pytest.approx(best, abs=1e-6)


def test_the_transport_is_cheapest_to_the_documents_own_topic(planted):
    model = OTLdaModel(planted.corpus, 4, planted.dictionary)
    bow = planted.corpus[1]
    plans = [model.transport_plan(bow, topic, 8) for topic in range(4)]
    costs = [sum(move["mass"] * move["cost"] for move in plan) for plan in plans]
    assert themes_of(model)[np.argmin(costs)] == 1
    cheapest = plans[np.argmin(costs)]
    assert model.transport_plan(bow, num_words=8) == cheapest
    assert all((move["cost"] == 0) == (move["word"] == move["topic_word"]) for move in cheapest)
    curves = model.plot_transport(iter(bow), num_words=8).collections[0]
    assert list(curves.get_array()) == [move["cost"] for move in cheapest]
    with pytest.raises(ValueError, match="no word that the model knows"):
        model.plot_transport([])
    with pytest.raises(IndexError, match="no topic 4"):
        model.transport_plan(bow, 4)


def test_the_picture_of_word_codes_has_the_codes_and_blanks_for_zeros(stc, planted):
    bow = planted.dictionary.doc2bow(planted.texts[0][:8] + planted.texts[1][:2])
    codes = {planted.dictionary[word]: dict(code) for word, code in stc.word_codes(bow)}
    ax = stc.plot_word_codes(bow)
    words, topics = words_and_topics_of(ax)
    cells = ax.collections[0].get_array().reshape(len(topics), len(words))
    assert cells.tolist() == [[codes[word].get(topic) for word in words] for topic in topics]
    assert set(words) == set(codes)


def test_the_dots_give_each_word_its_own_topic_where_the_codes_do_not(stc, planted):
    text = [word for word in planted.texts[0][:12] + planted.texts[1][:4] if word[0] == "t"]
    bow = planted.dictionary.doc2bow(text)
    themes = themes_of(stc)
    largest = {max(code, key=lambda entry: entry[1])[0] for _, code in stc.word_codes(bow)}
    assert [themes[topic] for topic in largest] == [0]

    ax = stc.plot_word_codes(bow)
    words, topics = words_and_topics_of(ax)
    dots = ax.collections[1]
    by_size = dots.get_offsets()[np.argsort(dots.get_sizes())].astype(int)
    theme_of_largest_dot = {words[x]: themes[topics[y]] for x, y in by_size}
    assert theme_of_largest_dot == {word: int(word[1]) for word in text}
