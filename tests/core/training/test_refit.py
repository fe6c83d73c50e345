"""A new fit under the old numbers, names and labels."""

import copy

import numpy as np
import pytest
from gensim.corpora import Dictionary
from kinds import assert_sound, reloaded
from planted import Planted, themes_of

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel, TextModel


@pytest.fixture(scope="session")
def data():
    return Planted(themes=6, documents=240)


@pytest.fixture(scope="session")
def texts(data):
    return [" ".join(text) for text in data.texts]


@pytest.fixture(scope="session")
def half_model(data):
    """A model of the first half of the documents, which no test changes."""
    return StcModel(data.corpus[:120], 6, data.dictionary, random_state=0)


def named(model):
    """Name each topic for the theme that it has most of."""
    words = (model.show_topic(topic, 1)[0][0] for topic in range(model.num_topics))
    model.rename_topics([f"{word[:2]} #{topic}" for topic, word in enumerate(words)])
    return model


def changes(model):
    return sorted((row["change"], row["old_topic"], row["topic"]) for row in model.refit_table)


def test_topics_keep_their_numbers_and_names_in_any_order_of_documents(kind, data):
    old = named(kind(data.corpus[:120], 6, data.dictionary, labels=data.labels[:120]))
    topics = old.get_topics().copy()
    order = np.random.default_rng(0).permutation(240)
    corpus = [data.corpus[position] for position in order]
    labels = [data.labels[position] for position in order]
    new = old.refit(iter(corpus), **kind.extras(corpus, labels))
    assert (themes_of(new), new.names, new.num_updates) == (themes_of(old), old.names, 240)
    assert changes(new) == [("same", topic, topic) for topic in range(6)]
    assert [row["documents"] for row in new.refit_table] == [40] * 6
    assert new.origins == [[topic] for topic in range(6)]
    np.testing.assert_array_equal(old.get_topics(), topics)
    np.testing.assert_array_equal(reloaded(new).transform(corpus), new.transform(corpus))
    assert_sound(new, corpus)
    assert new.update(corpus[:6], **kind.extras(corpus[:6], labels[:6])) == []


def test_the_table_says_what_split_merged_appeared_and_vanished(data):
    old = named(StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary, random_state=0))
    old = old.merge_topics([themes_of(old).index(0), themes_of(old).index(1)])
    old = old.split_topic(themes_of(old).index(2), data.of_themes(2))
    # Themes 0 and 1 share a topic. Theme 2 has two, of which the second is topic 3.
    themes = themes_of(old, 1)
    first = themes.index(2)
    gone = themes.index(3)
    (both,) = {0, 1, 2} - {first, gone}
    old.rename_topics({first: None})  # either part may be the larger, and pass its name on
    with pytest.warns(UserWarning, match=f"carries on the name '{old.names[gone]}'"):
        new = old.refit(data.of_themes(0, 1, 2), num_topics=3)
    assert sorted(themes_of(new)) == [0, 1, 2]
    rows = {(row["change"], row["old_topic"]) for row in new.refit_table}
    assert rows == {("split", both), ("merged", first), ("merged", 3), ("vanished", gone)}
    assert [row["lost_name"] for row in new.refit_table if row["lost_name"]] == [old.names[gone]]
    assert new.names[both] == old.names[both]


@pytest.mark.filterwarnings("ignore:update found a new theme", "ignore:New themes that have")
@pytest.mark.parametrize("policy", [None, "never", "no update"])
def test_a_name_does_not_pass_to_a_larger_theme_that_its_topic_takes_in(data, policy):
    old = named(OTLdaModel(data.of_themes(0, 1, 2), 3, data.dictionary, random_state=0))
    before = themes_of(old)
    source = Planted(documents=0, seed=1)
    more = [data.dictionary.doc2bow([*source.text(3), "t0w9"]) for _ in range(150)]
    if policy != "no update":
        old.update(more, new_topics=policy)
    new = old.refit(data.of_themes(0, 1, 2) + more, num_topics=4)
    assert (themes_of(new), new.names[:3]) == ([*before, 3], old.names)
    assert changes(new)[0] == ("appeared", None, 3)


@pytest.mark.parametrize(("asked", "count"), [("auto", 6), ("fine", 12)])
def test_a_corpus_chooses_its_number_of_topics_again(data, asked, count):
    old = StcModel(data.of_themes(0, 1, 2), asked, data.dictionary, random_state=0)
    new = old.refit(data.corpus)
    assert (new.num_topics, new.refit(data.corpus).num_topics) == (count, count)


def test_no_number_is_lost_unless_fewer_topics_are_asked_for(data):
    old = StcModel(data.corpus, "auto", data.dictionary, random_state=0)
    themes = themes_of(old)
    corpus = data.of_themes(themes[3], themes[4], themes[5])
    assert old.refit(corpus).num_topics == 6
    old.rename_topics({5: "Last"})
    new = old.refit(corpus, num_topics="auto")
    assert (new.num_topics, themes_of(new)[new.names.index("Last")]) == (3, themes[5])


def test_seeded_topics_stay_at_their_numbers(data):
    seeds = [["t5w0"], ["t2w0"]]
    old = OTLdaModel(data.corpus[:120], 6, data.dictionary, seed_topics=seeds, random_state=0)
    assert themes_of(old.refit(data.corpus))[:2] == [5, 2]
    with pytest.raises(ValueError, match=r"seed words\. Raise num_topics to at least 2"):
        old.refit(data.corpus, num_topics=1)


def test_a_given_alpha_suits_another_number_of_topics(data):
    old = EntropicLdaModel(data.of_themes(0, 1, 2), 3, data.dictionary, alpha=0.2, random_state=0)
    np.testing.assert_allclose(reloaded(old.refit(data.corpus, num_topics=6)).alpha, [0.2] * 6)


def test_a_model_with_embeddings_needs_them_and_one_without_may_gain_them(data, half_model):
    embeddings = data.embeddings()
    new = half_model.refit(data.corpus, embeddings=embeddings)
    topics = new.assign([[]] * 240, 0, embeddings=embeddings)
    assert np.take(themes_of(half_model), topics).tolist() == data.labels
    with pytest.raises(ValueError, match="Pass embeddings="):
        new.refit(data.corpus)


@pytest.mark.parametrize("has_texts", [False, True])
def test_codes_and_labels_carry_over(data, texts, has_texts):
    dictionary = Dictionary(data.texts[:120])
    first = [dictionary.doc2bow(text) for text in data.texts[:120]]
    old = StcModel(first, 6, dictionary, random_state=0)
    corpus = [dictionary.doc2bow(text) for text in data.texts][::-1]
    given = {"texts": texts[::-1]} if has_texts else {}
    truth = ["odd" if label % 2 else "even" for label in data.labels][::-1]
    old.label(corpus, dict(enumerate(truth[:30])) | {30: "even"}, **given)
    assert truth[30] == "odd"
    expected = old.predict(corpus, **given)

    new = old.refit(corpus, **given)
    assert (new.classes, new.predict(corpus, **given)) == (old.classes, expected)
    is_labelled = [row["labelled"] for row in new.code_table(corpus, **given)]
    assert np.flatnonzero(is_labelled).tolist() == list(range(31))
    differences = new.predict_proba(corpus, **given) - old.predict_proba(corpus, **given)
    assert np.abs(differences).mean() < 0.03
    new.label(corpus, {31: "other"}, **given)
    assert new.predict(corpus, **given)[29:32] == [truth[29], "even", "other"]

    loaded = reloaded(old, ignore=["labels"])
    assert loaded.refit(corpus).predict(corpus) == loaded.predict(corpus)


def test_the_label_of_a_document_that_becomes_boilerplate_goes_to_no_other(data):
    footer = [f"footer{number}" for number in range(10)]
    dictionary = Dictionary([footer, *data.texts])
    first = [dictionary.doc2bow(text) for text in [footer, *data.texts]]
    old = StcModel(first, 6, dictionary, random_state=0)
    old.label(first, {row: "odd" if row % 2 else "even" for row in range(1, 31)} | {0: "footer"})

    # Now that many documents end in the footer, nothing is left of the one that has only that.
    with_footers = [dictionary.doc2bow(text + footer) for text in data.texts[120:]]
    corpus = first[:121] + with_footers
    is_labelled = [row["labelled"] for row in old.refit(corpus).code_table(corpus)]
    assert np.flatnonzero(is_labelled).tolist() == list(range(1, 31))


def test_medstc_remembers_its_labels_until_it_is_saved(data):
    old = MedStcModel(data.corpus[:120], 6, data.dictionary, labels=data.labels[:120])
    assert old.refit(data.corpus).predict(data.corpus) == data.labels
    with pytest.raises(ValueError, match="Pass labels="):
        reloaded(old).refit(data.corpus)


def test_bad_input_is_refused(data, half_model):
    old = half_model
    with pytest.raises(ValueError, match="no words"):
        old.refit([])
    with pytest.raises(ValueError, match="num_topics"):
        old.refit(data.corpus, num_topics="many")
    with pytest.raises(TypeError, match="learns from no labels"):
        old.refit(data.corpus, labels=data.labels)
    with pytest.raises(RuntimeError, match="no topics yet"):
        StcModel(None, 6, data.dictionary).refit(data.corpus)
    for model in old, old.refit(data.corpus).merge_topics([0, 1]):
        with pytest.raises(AttributeError, match="Only the model that refit returns"):
            _ = model.refit_table


@pytest.fixture(scope="session")
def first_texts(data, texts):
    return [text for text, theme in zip(texts, data.labels, strict=True) if theme < 5]


@pytest.fixture(scope="session")
def labelled_text_model(first_texts):
    model = TextModel("auto", "en", stop_words=["t0w3"]).fit(first_texts)
    model.rename_topics({2: "Mine"})
    model.label(first_texts, {row: f"code {row % 5}" for row in range(30)})
    return model


@pytest.mark.parametrize("is_loaded", [False, True])
def test_a_text_model_learns_its_words_anew(texts, first_texts, labelled_text_model, is_loaded):
    old = labelled_text_model
    if is_loaded:
        old = reloaded(old, ignore=["labels"])
    words = copy.copy(old.preprocessor.dictionary.token2id)

    new = old.refit(texts)
    assert (new.names[:5], len(new.names)) == (old.names, 6)
    assert list(new.assign(first_texts, 0)) == list(old.assign(first_texts, 0))
    assert new.predict(first_texts) == old.predict(first_texts)
    assert themes_of(new.model)[5] == 5
    assert new.refit_table[-1]["name"] == new.names[5]
    assert all(row["description"] for row in new.table())
    assert "t0w3" not in new.preprocessor.dictionary.token2id
    assert old.preprocessor.dictionary.token2id == words
    assert reloaded(new, ignore=["labels"]).names == new.names


def test_a_text_model_of_medstc_knows_its_labels_by_their_texts(data, texts):
    old = TextModel(6, "en", model_class=MedStcModel).fit(texts[:120], data.labels[:120])
    new = old.refit(texts[::-1])
    assert new.predict(texts) == data.labels
    assert [row["labelled"] for row in new.code_table(texts)] == [True] * 120 + [False] * 120


def test_a_suggested_name_goes_with_the_texts_that_had_its_words(texts):
    old = TextModel(6, "en").fit([text.replace("t2w0", "quillfeather") for text in texts])
    assert "quillfeather" in " ".join(old.names)
    assert "quillfeather" not in " ".join(old.refit(texts).names)


@pytest.mark.filterwarnings("ignore:These seed words")
def test_documents_with_no_old_word_leave_no_topic_and_no_seed(data):
    def theme_words(corpus):
        return [[(i, n) for i, n in bag if data.dictionary[i].startswith("t")] for bag in corpus]

    seeds = [[], [], ["t2w0"]]
    old = StcModel(theme_words(data.of_themes(0, 1, 2)), 3, data.dictionary, seed_topics=seeds)
    new = old.refit(theme_words(data.of_themes(3, 4)), num_topics="auto")
    assert [row["change"] for row in new.refit_table] == ["vanished"] * 3 + ["appeared"] * 2
