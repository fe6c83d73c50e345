"""What an update finds that is new, and what it does not.

The fixtures last for the session. pytest runs the tests kind by kind, and would build a module's
fixtures again for each kind.
"""

import copy
import pickle
import warnings
from itertools import product

import numpy as np
import pytest
from kinds import reloaded
from planted import Joined, Planted, themes_of
from scipy.stats import binom

from gensim_ot import MedStcModel, OTLdaModel, StcModel, TextModel
from gensim_ot.core.updating.surges import rise_p_values


def slow(*values):
    """A case with many small updates, of a test that has a quicker case too."""
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    return Planted(themes=5, documents=400)


@pytest.fixture(scope="session")
def short():
    """Texts with a few of many words each, which say less than `data`'s."""
    return Planted(themes=6, words=200, documents=1800, length=12)


@pytest.fixture(scope="session")
def four_topics(kind, data):
    """A topic for each of `data`'s themes but the last. Copy it to change it."""
    return kind(data.of_themes(0, 1, 2, 3), 4, data.dictionary)


@pytest.fixture(scope="session")
def six_topics(kind, data):
    """The same, with two topics to spare."""
    return kind(data.of_themes(0, 1, 2, 3), 6, data.dictionary)


def adding_model(corpus, num_topics, dictionary, **options):
    return StcModel(corpus, num_topics, dictionary, random_state=0, new_topics="add", **options)


def further_documents(data, themes, length=30):
    """Draw a document for each of the themes, without using up the data's random numbers."""
    source = Planted(data.themes, data.words, documents=0, seed=1)
    return [data.dictionary.doc2bow(source.text(theme, length)) for theme in themes]


def update(kind, model, corpus, labels, **options):
    return model.update(corpus, **kind.extras(corpus, labels), **options)


def in_batches(model, corpus, size, saves=False):
    """Return the model at the end, and all the rows of its tables."""
    rows = []
    for start in range(0, len(corpus), size):
        if saves:
            model = reloaded(model)
        rows += model.update(corpus[start : start + size])
    return model, rows


def themes_in(rows):
    return [row for row in rows if row["change"] != "surging words"]


# What a new theme gets


@pytest.mark.filterwarnings("ignore:update changed what topics mean")
@pytest.mark.parametrize("among_old", [False, True])
def test_a_new_theme_takes_a_spare_topic_and_the_others_stay(kind, data, six_topics, among_old):
    model = copy.deepcopy(six_topics)
    before = themes_of(model)
    if among_old:
        update(kind, model, data.corpus[:200], data.labels[:200], new_topics="replace")
    else:
        update(kind, model, data.of_themes(4), [4] * 80, new_topics="replace")
    after = themes_of(model)
    assert set(after) == {0, 1, 2, 3, 4}
    assert [new for old, new in zip(before, after, strict=True) if old != new] == [4]
    assert [after[topic] for topic in model.transform(data.corpus).argmax(axis=1)] == data.labels
    if isinstance(model, MedStcModel):
        assert model.predict(data.corpus) == data.labels


def test_a_familiar_theme_frees_no_topic(kind, data, six_topics):
    model = copy.deepcopy(six_topics)
    update(kind, model, data.of_themes(1), [1] * 80, new_topics="replace")
    assert themes_of(model) == themes_of(six_topics)


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_distinct_topics_are_never_merged(kind, data, four_topics):
    model = copy.deepcopy(four_topics)
    # Under "replace" a new label must get a topic, however distinct the others are.
    policy = None if kind.cls is MedStcModel else "replace"
    update(kind, model, data.of_themes(4)[:40], [4] * 40, new_topics=policy)
    old = data.of_themes(0, 1, 2, 3)
    np.testing.assert_array_equal(
        model.transform(old).argmax(axis=1), four_topics.transform(old).argmax(axis=1)
    )


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_a_seeded_topic_is_never_given_away(data):
    seeds = [["t0w0"], ["t0w1"], ["t1w0"], ["t2w0"], ["t3w0"]]
    old = data.of_themes(0, 1, 2, 3)
    model = StcModel(old, 5, data.dictionary, seed_topics=seeds, random_state=0)
    model.update(data.of_themes(4)[:20], new_topics="replace")
    assert themes_of(model) == [0, 0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore:update found a new theme", "ignore:New themes that have")
def test_a_named_topic_is_never_given_away(data):
    old = data.of_themes(0, 1, 2, 3)
    model = StcModel(old, 6, data.dictionary, new_topics="replace", random_state=0)
    names = [f"Name {topic}" for topic in range(6)]
    model.rename_topics(names)
    assert [row["change"] for row in model.update(data.of_themes(4))] == ["new theme"]
    assert model.names == names


def test_with_a_number_of_topics_a_theme_is_learned_and_reported_once(kind, data, four_topics):
    model = copy.deepcopy(four_topics)
    names = [f"Name {topic}" for topic in range(4)]
    model.rename_topics(names)
    new = data.of_themes(4)
    new_word = data.dictionary.token2id["t4w0"]
    tokens = model.state.get_lambda().sum()

    with pytest.warns(UserWarning, match="new theme: 't4w.*have learned it"):
        (row,) = update(kind, model, new[:40], [4] * 40)
    assert (row["topic"], row["change"], row["documents"]) == (None, "new theme", 40)
    assert [word[:2] for word in row["words"]] == ["t4"] * 6
    assert model.names == names
    assert model.state.get_lambda().sum() == pytest.approx(tokens + 40 * 36, rel=0.01)
    assert sum(row["documents"] for row in model.table()) == 360
    assert model.get_topics()[:, new_word].max() > 0.002
    model = reloaded(model)
    assert update(kind, model, new[40:50], [4] * 10) == []

    # Any later update can add it, and it takes its earlier documents along.
    (row,) = update(kind, model, data.corpus[:4], [0, 1, 2, 3], new_topics="add")
    assert (row["topic"], row["change"], row["documents"]) == (4, "added", 50)
    assert sorted(themes_of(model)) == [0, 1, 2, 3, 4]
    assert (model.assign(new) == 4).mean() > 0.9
    assert model.assign(data.of_themes(0, 1, 2, 3)).max() < 4
    assert model.get_topics()[:4, new_word].max() < 0.001
    sizes = {row["topic"]: row["documents"] for row in model.table()}
    assert sum(sizes.values()) == 374
    assert sizes[4] == pytest.approx(50, abs=8)


def test_themes_without_a_topic_call_for_a_refit_once(data):
    model = StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary, random_state=0)
    with pytest.warns(UserWarning, match="new theme|Call refit") as caught:
        in_batches(model, further_documents(data, [4] * 200), 40, saves=True)
    assert ["Call refit" in str(warning.message) for warning in caught] == [False, True]


def test_under_auto_a_new_theme_gets_a_number(kind, data):
    model = reloaded(kind(data.of_themes(0, 1, 2, 3), "auto", data.dictionary))
    before = themes_of(model)
    update(kind, model, data.of_themes(4), [4] * 80)
    assert themes_of(model) == [*before, 4]


# Themes that must be found


@pytest.mark.parametrize(
    ("cls", "size", "saves"),
    [
        (StcModel, 1, False),
        (OTLdaModel, 5, True),
        slow(OTLdaModel, 1, False),
        slow(StcModel, 5, True),
    ],
)
def test_a_theme_that_trickles_in_gets_one_topic(data, cls, size, saves):
    model = cls(data.of_themes(0, 1, 2, 3), "auto", data.dictionary, random_state=0)
    before = themes_of(model)
    model, rows = in_batches(model, data.of_themes(4)[:30], size, saves)
    assert [(row["topic"], row["change"]) for row in themes_in(rows)] == [(4, "added")]
    after = themes_of(model)
    assert after == [*before, 4]
    assert [after[topic] for topic in model.assign(data.corpus, 0)] == data.labels


@pytest.mark.parametrize("size", [slow(5), 100, 900])
def test_two_themes_among_old_ones_get_a_topic_each_in_any_batches(short, size):
    model = adding_model(short.of_themes(0, 1, 2, 3)[:600], 4, short.dictionary)
    in_batches(model, short.corpus[900:], size)
    assert sorted(themes_of(model)) == list(range(6))
    assigned_themes = np.take(themes_of(model), model.assign(short.corpus, 0))
    assert np.mean(assigned_themes == short.labels) > 0.97


def test_a_theme_needs_a_tenth_of_the_average_topic(short):
    fitted = adding_model(further_documents(short, [0, 1] * 1000, 12), 2, short.dictionary)
    for size, num_topics in (60, 2), (120, 3):
        model = copy.deepcopy(fitted)
        model.update(short.of_themes(2)[:size])
        assert model.num_topics == num_topics


def test_a_theme_is_found_in_a_sample_of_a_large_update(short, small_sample):
    model = adding_model(short.of_themes(0, 1, 2, 3, 4), 5, short.dictionary)
    (row,) = themes_in(model.update(short.corpus))
    assert themes_of(model)[5] == 5
    assert row["documents"] == pytest.approx(300, rel=0.3)


def test_with_embeddings_a_trickled_theme_takes_its_prototypes(short):
    embeddings = short.embeddings()
    is_new = np.array(short.labels) == 5
    old = short.of_themes(0, 1, 2, 3, 4)
    model = adding_model(old, 5, short.dictionary, embeddings=embeddings[~is_new])
    new = short.of_themes(5)
    new_embeddings = embeddings[is_new]
    for start in range(0, 60, 10):
        model = reloaded(model)
        model.update(new[start : start + 10], embeddings=new_embeddings[start : start + 10])
    assert model.num_topics == 6
    assert (model.assign([[]] * 300, 0, embeddings=new_embeddings) == 5).all()
    assert (model.assign(new, 0) == 5).mean() > 0.95


def test_a_theme_inside_mixed_documents_leaves_their_other_themes():
    data = Joined()
    model = adding_model(data.corpus, 8, data.dictionary)
    before = themes_of(model)
    texts = [data.joined([first, second, 8]) for first, second, _ in data.parts[:60]]
    new = [data.dictionary.doc2bow(text, allow_update=True) for text in texts]
    in_batches(model, new, 10)
    assert themes_of(model) == [*before, 8]
    assert model.transform(new)[:, 8].mean() == pytest.approx(1 / 3, abs=0.1)


def test_texts_from_a_template_with_choices_are_a_theme(data):
    choices = product(["fake", "odd"], ["text", "mail"], ["prize", "parcel"], range(10))
    texts = [["scam", "got", "offer", *words, f"common{i}"] for *words, i in choices]
    dictionary = copy.deepcopy(data.dictionary)
    model = StcModel(data.corpus, "auto", dictionary, random_state=0)
    (row,) = model.update([dictionary.doc2bow(text, allow_update=True) for text in texts])
    assert (row["change"], row["documents"]) == ("added", 80)


# What is no theme


@pytest.mark.parametrize("size", [slow(7), 100, 1200])
def test_updates_of_a_corpus_that_does_not_change_are_quiet(short, size):
    model = adding_model(short.corpus[:600], 3, short.dictionary)
    _, rows = in_batches(model, short.corpus[600:], size)
    assert rows == []


@pytest.mark.parametrize("size", [slow(5), 300])
def test_texts_that_the_model_has_seen_are_no_theme(short, size):
    """Though they are only a part of a topic, and all of their words rise."""
    model = adding_model(short.corpus, 2, short.dictionary)
    _, rows = in_batches(model, short.of_themes(0), size)
    assert rows == []


def test_an_old_topic_that_grows_is_no_theme(short):
    model = adding_model(short.corpus[:600], 6, short.dictionary)
    _, rows = in_batches(model, further_documents(short, [2] * 600, 12), 100)
    assert rows == []


@pytest.fixture(scope="session")
def before_the_sender():
    """A model, and further texts of the same themes."""
    data = Planted(themes=5, words=200, documents=1200, length=12)
    return adding_model(data.corpus[:900], 5, data.dictionary), data.texts[900:]


@pytest.mark.parametrize(("num_words", "every"), [(6, 1), (6, 3), (1, 3)])
@pytest.mark.parametrize("size", [slow(5), 300])
def test_one_sender_is_no_theme(before_the_sender, size, num_words, every):
    model, texts = copy.deepcopy(before_the_sender)
    for text in texts[::every]:
        text += ["pat", "doe", "acme", "purchasing", "leeds", "regards"][:num_words]
    signed = [model.id2word.doc2bow(text, allow_update=True) for text in texts]
    _, rows = in_batches(model, signed, size)
    assert themes_in(rows) == []


def test_a_new_way_of_writing_is_no_theme():
    data = Planted(themes=6, words=60, documents=1800, length=10)

    def spoken(text, rate):
        folksy = [f"folksy{word}" for word in np.flatnonzero(data.rng.random(20) < rate)]
        return data.dictionary.doc2bow(text + folksy, allow_update=True)

    model = adding_model([spoken(text, 0.07) for text in data.texts[:900]], 6, data.dictionary)
    _, rows = in_batches(model, [spoken(text, 0.7) for text in data.texts[900:]], 150)
    assert themes_in(rows) == []


def test_one_speech_is_no_theme_but_several_are():
    source = Planted(themes=5, documents=0)

    def speech(theme, paragraphs):
        return "\n\n".join(" ".join(source.text(theme, 40)) + "." for _ in range(paragraphs))

    fitted = TextModel(4, "en", unit="passage", model_options={"new_topics": "add"})
    fitted.fit([speech(number % 4, 8) for number in range(40)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of so many unknown words
        fitted.preprocessor.update([speech(4, 1) for _ in range(5)])
    for num_speeches, num_topics in (1, 4), (6, 5):
        model = copy.deepcopy(fitted)
        model.update([speech(4, 180 // num_speeches) for _ in range(num_speeches)])
        assert len(model.names) == num_topics


# Surging words


@pytest.fixture(scope="session")
def steady():
    return Planted(documents=1200)


@pytest.fixture(scope="session")
def steady_model(kind, steady):
    return kind(steady.corpus[:800], 4, steady.dictionary)


def test_no_word_surges_in_more_of_the_same(kind, steady, steady_model):
    assert update(kind, copy.deepcopy(steady_model), steady.corpus[800:], None) == []


@pytest.mark.parametrize("size", [slow(6), 30, 120])
def test_a_new_word_inside_old_topics_is_reported_once(kind, steady, steady_model, size):
    model = copy.deepcopy(steady_model)
    texts = copy.deepcopy(steady.texts[800:920])
    labels = steady.labels[800:920]
    for text in texts[1::4]:  # those of theme 1
        text.append("masks")
    corpus = [model.id2word.doc2bow(text, allow_update=True) for text in texts]
    rows = []
    for start in range(0, 120, size):
        rows += update(kind, model, corpus[start : start + size], labels[start : start + size])
    (row,) = rows
    assert (row["change"], row["words"]) == ("surging words", ["masks"])
    assert themes_of(model)[row["topic"]] == 1


def test_the_p_value_of_a_rise_is_the_binomial_tail():
    recent, earlier = np.random.default_rng(0).integers(1, 30, (2, 100))
    expected = binom.sf(recent - 1, recent + earlier, 0.2)
    np.testing.assert_allclose(rise_p_values(recent, earlier, 0.25), expected, 1e-9, 1e-30)


# What a model keeps


@pytest.mark.parametrize("size", [slow(50), 500])
def test_a_model_does_not_grow_with_its_updates(short, size):
    model = StcModel(short.corpus, 6, short.dictionary, random_state=0)
    more = further_documents(short, list(range(6)) * 500, 12)
    in_batches(model, more[:1500], size)
    bytes_halfway = len(pickle.dumps(model))
    in_batches(model, more[1500:], size)
    assert len(pickle.dumps(model)) < 1.2 * bytes_halfway
