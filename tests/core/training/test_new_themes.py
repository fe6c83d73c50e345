"""What an update finds that is new, and what it does not."""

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


@pytest.fixture(scope="module")
def data():
    return Planted(themes=5, documents=400)


@pytest.fixture(scope="module")
def short():
    """Texts with a few of many words each, which say less than `data`'s."""
    return Planted(themes=6, words=200, documents=1800, length=12)


def first_fit(kind, data, num_topics, **options):
    return kind(data.of_themes(0, 1, 2, 3), num_topics, data.dictionary, **options)


@pytest.mark.filterwarnings("ignore:update changed what topics mean")
@pytest.mark.parametrize("among_old", [False, True])
def test_a_new_theme_takes_a_spare_topic_and_the_others_stay(kind, data, among_old):
    model = first_fit(kind, data, 6)
    before, labels = themes_of(model), data.labels[:200] if among_old else [4] * 80
    kind.update(
        model,
        data.corpus[:200] if among_old else data.of_themes(4),
        labels=labels,
        new_topics="replace",
    )
    after = themes_of(model)
    assert set(after) == {0, 1, 2, 3, 4}
    assert [new for old, new in zip(before, after, strict=True) if old != new] == [4]
    assert [after[k] for k in model.transform(data.corpus).argmax(axis=1)] == data.labels
    if isinstance(model, MedStcModel):
        assert model.predict(data.corpus) == data.labels


def test_a_familiar_theme_frees_no_topic(kind, data):
    model = first_fit(kind, data, 6)
    before = themes_of(model)
    kind.update(model, data.of_themes(1), labels=[1] * 80, new_topics="replace")
    assert themes_of(model) == before


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_distinct_topics_are_never_merged(kind, data):
    model = first_fit(kind, data, 4)
    before = model.transform(data.of_themes(0, 1, 2, 3)).argmax(axis=1)
    policy = None if kind.cls is MedStcModel else "replace"  # under which a class must get a topic
    kind.update(model, data.of_themes(4)[:40], labels=[4] * 40, new_topics=policy)
    np.testing.assert_array_equal(
        model.transform(data.of_themes(0, 1, 2, 3)).argmax(axis=1), before
    )


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_a_seeded_topic_is_never_given_away(data):
    seeds = [["t0w0"], ["t0w1"], ["t1w0"], ["t2w0"], ["t3w0"]]
    model = StcModel(data.of_themes(0, 1, 2, 3), 5, data.dictionary, seed_topics=seeds)
    model.update(data.of_themes(4)[:20], new_topics="replace")
    assert themes_of(model) == [0, 0, 1, 2, 3]


def updated(kind, model, corpus, labels, **options):
    return model.update(corpus, **kind.extras(corpus, labels), **options)


def in_batches(model, corpus, size, saves=False, **options):
    """Return the model at the end, and all the rows of its tables."""
    rows = []
    for start in range(0, len(corpus), size):
        model = reloaded(model) if saves else model
        rows += model.update(corpus[start : start + size], **options)
    return model, rows


def themes_in(rows):
    return [row for row in rows if row["change"] != "surging words"]


def test_with_a_number_of_topics_a_theme_is_learned_and_reported_once(kind, data):
    model = first_fit(kind, data, 4)
    model.rename_topics(names := [f"Name {topic}" for topic in range(4)])
    new, tokens = data.of_themes(4), model.state.get_lambda().sum()
    with pytest.warns(UserWarning, match="new theme: 't4w.*have learned it"):
        (row,) = updated(kind, model, new[:40], [4] * 40)
    assert (row["topic"], row["change"], row["documents"]) == (None, "new theme", 40)
    assert model.names == names
    assert model.state.get_lambda().sum() == pytest.approx(tokens + 40 * 36, rel=0.01)
    assert sum(row["documents"] for row in model.table()) == 360
    assert model.get_topics()[:, data.dictionary.token2id["t4w0"]].max() > 0.002
    model = reloaded(model)
    assert updated(kind, model, new[40:50], [4] * 10) == []

    # Any later update can add it, and it takes its earlier documents along.
    (row,) = updated(kind, model, data.corpus[:4], [0, 1, 2, 3], new_topics="add")
    assert (row["topic"], row["change"], row["documents"]) == (4, "added", 50)
    assert sorted(themes_of(model)) == [0, 1, 2, 3, 4]
    assert (model.assign(new) == 4).mean() > 0.9
    assert model.assign(data.of_themes(0, 1, 2, 3)).max() < 4
    assert model.get_topics()[:4, data.dictionary.token2id["t4w0"]].max() < 0.001
    sizes = {row["topic"]: row["documents"] for row in model.table()}
    assert (sum(sizes.values()), sizes[4]) == (374, pytest.approx(50, abs=8))


def test_themes_without_a_topic_call_for_a_refit_once(data):
    model = StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary)
    new = [data.dictionary.doc2bow(data.text(4)) for _ in range(200)]
    with pytest.warns(UserWarning, match="new theme|Call refit") as caught:
        in_batches(model, new, 20, saves=True)
    assert ["Call refit" in str(warning.message) for warning in caught] == [False, True]


def test_under_auto_a_new_theme_gets_a_number(kind, data):
    model = reloaded(first_fit(kind, data, "auto"))
    before = themes_of(model)
    kind.update(model, data.of_themes(4), labels=[4] * 80)
    assert themes_of(model) == [*before, 4]


@pytest.mark.filterwarnings("ignore:update found a new theme", "ignore:New themes that have")
def test_a_named_topic_is_never_given_away(data):
    model = StcModel(data.of_themes(0, 1, 2, 3), 6, data.dictionary, new_topics="replace")
    model.rename_topics(names := [f"Name {topic}" for topic in range(6)])
    assert [row["change"] for row in model.update(data.of_themes(4))] == ["new theme"]
    assert model.names == names


@pytest.mark.parametrize("cls", [OTLdaModel, StcModel])
@pytest.mark.parametrize(("size", "saves"), [(1, False), (5, True)])
def test_a_theme_that_trickles_in_gets_one_topic(data, cls, size, saves):
    model = cls(data.of_themes(0, 1, 2, 3), "auto", data.dictionary, random_state=0)
    before = themes_of(model)
    model, rows = in_batches(model, data.of_themes(4)[:40], size, saves)
    assert [(row["topic"], row["change"]) for row in themes_in(rows)] == [(4, "added")]
    assert themes_of(model) == [*before, 4]
    assert [themes_of(model)[topic] for topic in model.assign(data.corpus, 0)] == data.labels


@pytest.mark.parametrize("size", [5, 100, 900])
def test_two_themes_among_old_ones_get_a_topic_each_in_any_batches(short, size):
    old = [bag for bag, label in zip(short.corpus[:900], short.labels, strict=False) if label < 4]
    model = StcModel(old, 4, short.dictionary, random_state=0, new_topics="add")
    model, _ = in_batches(model, short.corpus[900:], size)
    assert sorted(themes_of(model)) == list(range(6))
    found = np.take(themes_of(model), model.assign(short.corpus, 0))
    assert np.mean(found == short.labels) > 0.97


@pytest.mark.parametrize(("size", "topics"), [(60, 2), (120, 3)])
def test_a_theme_needs_a_tenth_of_the_average_topic(short, size, topics):
    old = [short.dictionary.doc2bow(short.text(d % 2, 12)) for d in range(2000)]
    model = StcModel(old, 2, short.dictionary, random_state=0, new_topics="add")
    model.update(short.of_themes(2)[:size])
    assert model.num_topics == topics


def test_a_theme_is_found_in_a_sample_of_a_large_update(short, small_sample):
    model = StcModel(short.of_themes(0, 1, 2, 3, 4), 5, short.dictionary, random_state=0)
    (row,) = themes_in(model.update(short.corpus, new_topics="add"))
    assert (themes_of(model)[5], row["documents"]) == (5, pytest.approx(300, rel=0.3))


def test_with_embeddings_a_trickled_theme_takes_its_prototypes(short):
    points, labels = short.embeddings(), np.array(short.labels)
    old = short.of_themes(0, 1, 2, 3, 4)
    model = StcModel(old, 5, short.dictionary, embeddings=points[labels < 5], new_topics="add")
    new, new_points = short.of_themes(5), points[labels == 5]
    for start in range(0, 60, 5):
        model = reloaded(model)
        model.update(new[start : start + 5], embeddings=new_points[start : start + 5])
    assert model.num_topics == 6
    assert (model.assign([[]] * 300, 0, embeddings=new_points) == 5).all()
    assert (model.assign(new, 0) == 5).mean() > 0.95


def test_a_theme_inside_mixed_documents_leaves_their_other_themes():
    data = Joined()
    model = StcModel(data.corpus, 8, data.dictionary, random_state=0, new_topics="add")
    before = themes_of(model)
    texts = [data.joined([*own[:2], 8]) for own in data.parts[:60]]
    new = [data.dictionary.doc2bow(text, allow_update=True) for text in texts]
    model, _ = in_batches(model, new, 5)
    assert themes_of(model) == [*before, 8]
    assert model.transform(new)[:, 8].mean() == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("size", [7, 60, 1200])
def test_updates_of_a_corpus_that_does_not_change_are_quiet(short, size):
    model = StcModel(short.corpus[:600], 3, short.dictionary, random_state=0, new_topics="add")
    assert in_batches(model, short.corpus[600:], size)[1] == []


@pytest.mark.parametrize("size", [5, 300])
def test_texts_that_the_model_has_seen_are_no_theme(short, size):
    """Though they are half of a topic, and all of their words rise."""
    model = StcModel(short.corpus, 2, short.dictionary, random_state=0, new_topics="add")
    assert in_batches(model, short.of_themes(0), size)[1] == []


def test_an_old_topic_that_grows_is_no_theme(short):
    model = StcModel(short.corpus[:600], 6, short.dictionary, random_state=0, new_topics="add")
    more = [short.dictionary.doc2bow(short.text(2, 12)) for _ in range(600)]
    assert in_batches(model, more, 50)[1] == []


@pytest.mark.parametrize(("words", "every"), [(6, 1), (6, 3), (1, 3)])
@pytest.mark.parametrize("size", [5, 300])
def test_one_sender_is_no_theme(size, words, every):
    data = Planted(themes=5, words=200, documents=1200, length=12)
    model = StcModel(data.corpus[:900], 5, data.dictionary, random_state=0, new_topics="add")
    signature = ["pat", "doe", "acme", "purchasing", "leeds", "regards"][:words]
    texts = [text + signature * (d % every == 0) for d, text in enumerate(data.texts[900:])]
    signed = [data.dictionary.doc2bow(text, allow_update=True) for text in texts]
    assert themes_in(in_batches(model, signed, size)[1]) == []


def test_texts_from_a_template_with_choices_are_a_theme(data):
    choices = product(["fake", "odd"], ["text", "mail"], ["prize", "parcel"], range(10))
    texts = [["scam", "got", "offer", *words, f"common{i}"] for *words, i in choices]
    dictionary = copy.deepcopy(data.dictionary)
    model = StcModel(data.corpus, "auto", dictionary, random_state=0)
    (row,) = model.update([dictionary.doc2bow(text, allow_update=True) for text in texts])
    assert (row["change"], row["documents"]) == ("added", 80)


def test_a_new_way_of_writing_is_no_theme():
    data = Planted(themes=6, words=60, documents=1800, length=10)

    def spoken(text, rate):
        return text + [f"folksy{word}" for word in np.flatnonzero(data.rng.random(20) < rate)]

    corpus = [data.dictionary.doc2bow(spoken(text, 0.07), True) for text in data.texts[:900]]
    model = StcModel(corpus, 6, data.dictionary, random_state=0, new_topics="add")
    later = [data.dictionary.doc2bow(spoken(text, 0.7)) for text in data.texts[900:]]
    assert themes_in(in_batches(model, later, 150)[1]) == []


@pytest.mark.parametrize(("speeches", "topics"), [(1, 4), (6, 5)])
def test_one_speech_is_no_theme_but_several_are(data, speeches, topics):
    def written(themes):
        return "\n\n".join(" ".join(data.text(theme, 40)) + "." for theme in themes)

    old = [written([theme % 4] * 8) for theme in range(40)]
    model = TextModel(4, "en", unit="passage", model_options={"new_topics": "add"}).fit(old)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of so many unknown words
        model.preprocessor.update([written([4]) for _ in range(5)])
    model.update([written([4] * (180 // speeches)) for _ in range(speeches)])
    assert len(model.names) == topics


@pytest.mark.parametrize("size", [6, 400])
def test_a_new_word_inside_old_topics_is_reported_once(kind, size):
    data = Planted(documents=1200)
    model = kind(data.corpus[:800], 4, data.dictionary)
    assert updated(kind, copy.deepcopy(model), data.corpus[800:], None) == []
    texts = [text + ["masks"] * (d % 4 == 1) for d, text in enumerate(data.texts[800:920])]
    corpus, rows = [data.dictionary.doc2bow(text, True) for text in texts], []
    for start in range(0, 120, size):
        labels = data.labels[start:120][:size]
        rows += updated(kind, model, corpus[start : start + size], labels)
    found = [(row["change"], themes_of(model)[row["topic"]], row["words"]) for row in rows]
    assert found == [("surging words", 1, ["masks"])]


def test_a_model_does_not_grow_with_its_updates(short):
    model = StcModel(short.corpus, 6, short.dictionary, random_state=0)
    sizes = []
    for _ in range(2):
        more = [short.dictionary.doc2bow(short.text(d % 6, 12)) for d in range(1500)]
        sizes.append(len(pickle.dumps(in_batches(model, more, 50)[0])))
    assert sizes[1] < 1.2 * sizes[0]


def test_the_p_value_of_a_rise_is_the_binomial_tail():
    recent, earlier = np.random.default_rng(0).integers(1, 30, (2, 100))
    expected = binom.sf(recent - 1, recent + earlier, 0.2)
    np.testing.assert_allclose(rise_p_values(recent, earlier, 0.25), expected, 1e-9, 1e-30)
