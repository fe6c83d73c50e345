"""Footers, stock replies, one dominant theme, books beside posts, and corpora in pieces."""

import io

import numpy as np
import pytest
from kinds import KINDS
from planted import Planted, themes_of
from sklearn.metrics import adjusted_rand_score

import gensim_ot
from gensim_ot import MedStcModel, StcModel

unsupervised = pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind.cls is not MedStcModel], ids=lambda kind: kind.name
)


def with_words(data, count):
    """The data's vocabulary with some more words, and their ids."""
    ids = range(len(data.dictionary), len(data.dictionary) + count)
    return {**data.dictionary} | {i: f"extra{i}" for i in ids}, ids


def agreement(model, corpus, labels):
    return adjusted_rand_score(labels, model.transform(corpus).argmax(axis=1))


@pytest.mark.parametrize(("size", "every"), [(30, 1), (3, 1), (12, 5)])
def test_a_footer_gives_the_clean_corpuss_model(kind, size, every):
    data = Planted(documents=400, length=8)
    words, ids = with_words(data, size - 1)
    footer = [(i, 1) for i in (*ids, data.dictionary.token2id["t0w3"])]
    corpus = [bow + footer * (d % every == 0) for d, bow in enumerate(data.corpus)]
    model, clean = kind(corpus, 4, words), kind(data.corpus, 4, words)
    ours, theirs = (np.argsort(themes_of(m)) for m in (model, clean))
    np.testing.assert_allclose(model.get_topics()[ours], clean.get_topics()[theirs], atol=5e-3)
    model.save(file := io.BytesIO())
    model = gensim_ot.load(io.BytesIO(file.getvalue()))
    np.testing.assert_array_equal(model.transform(corpus), model.transform(data.corpus))
    assert model.log_perplexity(corpus) == pytest.approx(model.log_perplexity(data.corpus))
    assert model.state.get_lambda()[:, ids[0]].sum() == pytest.approx(400 / every, rel=0.02)
    _, _, phis = model.get_document_topics(corpus[0], 0, 0, per_word_topics=True)
    assert sum(weight for _, weight in dict(phis)[ids[0]]) == pytest.approx(1, rel=1e-4)


@unsupervised
def test_a_fixed_text_that_is_all_its_documents_say_stays_a_theme(kind):
    rng, labels = np.random.default_rng(0), np.arange(400) % 4
    corpus = [
        [(word, 1) for word in (*range(10 * t, 10 * t + 10), *40 + rng.choice(99, 4, False))]
        for t in labels
    ]
    assert agreement(kind(corpus, 4), corpus, labels) == 1


@unsupervised
@pytest.mark.parametrize("length", [1, 6])
def test_stock_replies_take_no_theme_its_topic(kind, length):
    data = Planted(documents=200)
    words, ids = with_words(data, 3 * length)
    replies = [[(i, 1) for i in ids[reply::3]] for reply in range(3)]
    model = kind(data.corpus + replies * 50, 5, words)
    assert agreement(model, data.corpus, data.labels) == 1
    assert set(themes_of(model)) == {0, 1, 2, 3, None}
    tokens = sum(map(len, data.texts))
    share = min(row["share"] for row in model.table())
    assert share == pytest.approx(150 * length / (tokens + 150 * length), rel=0.2)


@unsupervised
@pytest.mark.parametrize("length", [8, 40])
def test_small_themes_get_a_topic_beside_a_dominant_one(kind, length):
    data, labels = Planted(words=40), np.repeat(range(4), [900, 30, 30, 30])
    texts = [[w for w in data.text(theme, length) if w[0] == "t"] for theme in labels]
    corpus = [data.dictionary.doc2bow(text) for text in texts]
    assert agreement(kind(corpus, 4, data.dictionary), corpus, labels) == 1


def test_a_model_of_books_reads_posts(kind):
    books = Planted(words=3000, documents=16, length=20_000)
    posts = [books.dictionary.doc2bow(books.text(theme, 12)) for theme in books.labels]
    model = kind(books.corpus, 4, books.dictionary)
    assert agreement(model, posts, books.labels) == 1
    if isinstance(model, StcModel):
        assert model.document_codes(posts).any(axis=1).all()


def test_one_fractional_weight_changes_little(kind, fitted, planted):
    corpus = [[(planted.corpus[0][0][0], 0.5), *planted.corpus[0][1:]], *planted.corpus[1:]]
    model = kind(corpus, 4, planted.dictionary)
    ours, theirs = (m._solver.topics[np.argsort(themes_of(m))] for m in (model, fitted))
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_an_update_of_empty_documents_warns(kind, model):
    with pytest.warns(UserWarning, match="no documents with a word"):
        kind.update(model, [[]])
    assert model.num_updates == 120


@pytest.mark.filterwarnings("ignore:update changed what topics mean", "ignore:These topics were")
def test_medstc_remembers_classes_that_came_one_at_a_time():
    data = Planted(themes=10, documents=400, length=12)
    model = MedStcModel(data.of_themes(0, 1), 10, data.dictionary, labels=[0, 1] * 40)
    for theme in range(2, 10):
        model.update(data.of_themes(theme), labels=[theme] * 40, new_topics="replace")
    assert np.mean(np.equal(model.predict(data.corpus), data.labels)) > 0.97
