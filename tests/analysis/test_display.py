"""Tables, representative documents and pictures, for every model."""

import html
import io
import sys

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import HashDictionary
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


def marked_up(planted):
    return {i: MARKUP[i % len(MARKUP)] + str(i) for i in planted.dictionary}


def texts_in(ax):
    ax.figure.savefig(io.BytesIO())  # raises if a word is parsed as a formula
    return [text.get_text() for text in ax.figure.findobj(Text)]


def test_the_table_lists_each_topic_with_its_share_and_words(fitted):
    table = fitted.table(4)
    shares = [row["share"] for row in table]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)
    assert sorted(row["topic"] for row in table) == [0, 1, 2, 3]
    for row, line in zip(table, str(fitted).splitlines()[2:], strict=True):
        assert row["words"] == [word for word, _ in fitted.show_topic(row["topic"], 4)]
        assert line.split()[:6] == [str(row["topic"]), f"{row['share']:.1%}", *row["words"]]
    assert list(pd.DataFrame(table)) == ["topic", "name", "share", "documents", "words"]
    assert str(table[:1]).splitlines() == str(table).splitlines()[:2]


def test_a_model_without_topics_still_shows_itself(kind, planted):
    model = kind(None, 4, planted.dictionary)
    assert repr(model) == f"{kind.name}<num_terms=90, num_topics=4>"
    assert kind.name in model._repr_html_()


def test_a_long_table_says_what_it_leaves_out(planted):
    model = StcModel(planted.corpus, 70, planted.dictionary)
    assert "table() has all" in str(model)
    assert (len(str(model).splitlines()), len(model.table())) == (62, 70)


def test_hashed_words_are_spelled(planted):
    hashes = HashDictionary(planted.texts, id_range=5000)
    model = StcModel([hashes.doc2bow(text) for text in planted.texts], 4, hashes)
    assert {row["words"][0][:3] for row in model.table()} == {"t0w", "t1w", "t2w", "t3w"}


def test_markup_stays_text_in_tables(kind, planted):
    model = kind(planted.corpus, 4, marked_up(planted))
    texts = ["<script>alert(1)</script>\x1b[0m\u202e"] * len(planted.corpus)
    for table in model.table(20), model.representative_documents(planted.corpus, 1, texts):
        page = table._repr_html_()
        assert "<b>" not in page
        assert "<script>" not in page
        assert not {"\x1b", "\u202e"} & set(str(table))
        assert len(str(table).splitlines()) == 5
    assert "<script>alert(1)</script>" in html.unescape(page)
    assert "&lt;b&gt;&amp;amp;" in model._repr_html_()


def test_representative_documents_are_distinct_and_of_their_topic(fitted, planted):
    corpus = [[], planted.dictionary.doc2bow(["t0w0"]), *planted.corpus * 9]  # several blocks
    texts = pd.Series(map(str, range(len(corpus))), index=range(len(corpus), 0, -1))
    table, shares = (
        fitted.representative_documents(iter(corpus), 4, texts),
        fitted.transform(corpus),
    )
    for topic, theme in enumerate(themes_of(fitted)):
        rows = [row for row in table if row["topic"] == topic]
        assert len({tuple(corpus[row["document"]]) for row in rows}) == 4
        for row in rows:
            assert shares[row["document"], topic] == row["share"]
            assert planted.labels[(row["document"] - 2) % 120] == theme
            assert row["text"] == str(row["document"])


def test_an_empty_document_represents_nothing(fitted, planted):
    assert {
        row["document"] for row in fitted.representative_documents([[], planted.corpus[0]])
    } == {1}
    assert str(fitted.representative_documents([])) == "(no rows)"


def test_texts_must_match_the_corpus(fitted, planted):
    with pytest.raises(ValueError, match="119 texts for 120 documents"):
        fitted.representative_documents(planted.corpus, texts=planted.texts[1:])


def test_pictures_show_the_models_own_numbers(fitted):
    table = fitted.table(3)
    bars = fitted.plot_shares().patches
    np.testing.assert_allclose([bar.get_width() / 100 for bar in bars], [r["share"] for r in table])
    assert list(fitted.plot_convergence().lines[0].get_ydata()) == fitted.history
    own = pyplot.subplots()[1]
    assert fitted.plot_topics([2], 3, ax=own) is own
    words, chances = zip(*fitted.show_topic(2, 3), strict=True)
    assert tuple(text.get_text() for text in own.texts[1:]) == words
    widths = np.array([bar.get_width() for bar in own.patches])
    np.testing.assert_allclose(widths / widths[0], np.array(chances) / chances[0], rtol=1e-5)


def test_markup_stays_text_in_pictures(kind, planted):
    model = kind(planted.corpus, 4, marked_up(planted))
    pictures = [model.plot_topics(), model.plot_shares()]
    for name in {"plot_transport", "plot_word_codes"} & set(dir(model)):
        pictures.append(getattr(model, name)(planted.corpus[0]))
    for ax in pictures:
        texts = texts_in(ax)
        assert any("$" in text for text in texts)
        assert not any("\x1b" in text for text in texts)


def test_a_picture_without_matplotlib_says_how_to_get_it(fitted, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        fitted.plot_topics()


def test_the_transport_plan_is_optimal_for_the_users_own_costs():
    rng = np.random.default_rng(0)
    costs, corpus = rng.random((6, 6)), [[(i, rng.integers(1, 9)) for i in range(6)] for _ in "abc"]
    model = OTLdaModel(corpus, 1, cost_matrix=costs, cost_regularizer=0.3, topic_regularizer=0.3)
    plan = np.zeros((6, 6))
    for move in model.transport_plan(corpus[0]):
        cell = int(move["topic_word"]), int(move["word"])
        plan[cell] = move["mass"]
        assert move["cost"] == costs[cell]
    counts = np.array([count for _, count in corpus[0]])
    marginals = np.append(model._solver.topics[0], counts / counts.sum())
    sums = np.vstack((np.kron(np.eye(6), np.ones(6)), np.kron(np.ones(6), np.eye(6))))
    np.testing.assert_allclose(sums @ plan.ravel(), marginals, atol=1e-6)
    best = linprog(costs.ravel(), A_eq=sums[:-1], b_eq=marginals[:-1]).fun
    assert (plan * costs).sum() == pytest.approx(best, abs=1e-6)


def test_the_transport_is_cheapest_to_the_documents_own_topic(planted):
    model, bow = OTLdaModel(planted.corpus, 4, planted.dictionary), planted.corpus[1]
    plans = [model.transport_plan(bow, topic, 8) for topic in range(4)]
    own = int(np.argmin([sum(move["mass"] * move["cost"] for move in plan) for plan in plans]))
    assert themes_of(model)[own] == 1
    assert model.transport_plan(bow, num_words=8) == plans[own]
    assert all((move["cost"] == 0) == (move["word"] == move["topic_word"]) for move in plans[own])
    curves = model.plot_transport(iter(bow), num_words=8).collections[0]
    assert list(curves.get_array()) == [move["cost"] for move in plans[own]]
    with pytest.raises(ValueError, match="no word that the model knows"):
        model.plot_transport([])
    with pytest.raises(IndexError, match="no topic 4"):
        model.transport_plan(bow, 4)


def test_the_picture_of_word_codes_has_the_codes_and_blanks_for_zeros(planted):
    model = StcModel(planted.corpus, 4, planted.dictionary)
    bow = planted.dictionary.doc2bow(planted.texts[0][:8] + planted.texts[1][:2])
    codes = {planted.dictionary[word]: dict(code) for word, code in model.word_codes(bow)}
    ax = model.plot_word_codes(bow)
    words = [label.get_text() for label in ax.get_xticklabels()]
    topics = [int(label.get_text().split(":")[0]) for label in ax.get_yticklabels()]
    cells = ax.collections[0].get_array().reshape(len(topics), len(words))
    assert cells.tolist() == [[codes[word].get(topic) for word in words] for topic in topics]
    assert set(words) == set(codes)


def test_the_dots_give_each_word_its_own_topic_where_the_codes_do_not(planted):
    model = StcModel(planted.corpus, 4, planted.dictionary, random_state=0)
    text = [word for word in planted.texts[0][:12] + planted.texts[1][:4] if word[0] == "t"]
    bow, themes = planted.dictionary.doc2bow(text), themes_of(model)
    largest = {max(code, key=lambda entry: entry[1])[0] for _, code in model.word_codes(bow)}
    assert [themes[topic] for topic in largest] == [0]
    ax = model.plot_word_codes(bow)
    words = [label.get_text() for label in ax.get_xticklabels()]
    topics = [int(label.get_text().split(":")[0]) for label in ax.get_yticklabels()]
    dots = ax.collections[1]
    by_size = dots.get_offsets()[np.argsort(dots.get_sizes())].astype(int)
    found = {words[x]: themes[topics[y]] for x, y in by_size}  # the largest dot comes last
    assert found == {word: int(word[1]) for word in text}
