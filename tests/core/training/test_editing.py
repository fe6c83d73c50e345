"""Choosing, tidying and naming topics, and updates that say what they changed."""

import copy
import warnings

import numpy as np
import pytest
from kinds import reloaded
from planted import Planted, themes_of
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.metrics import adjusted_rand_score
from tickets import THEMES

from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel, TextModel, search
from gensim_ot.analysis.names import names_from_words


@pytest.fixture(scope="session")
def families():
    """Six themes, in three pairs that share a third of their words."""
    data = Planted(themes=9, documents=180)
    data.labels = [d % 6 for d in range(180)]
    texts = [data.text(theme, 20) + data.text(6 + theme // 2, 10) for theme in data.labels]
    data.corpus = [data.dictionary.doc2bow(text) for text in texts]
    return data


@pytest.fixture(scope="session", params=["words", "embeddings"])
def given(request, families):
    if request.param == "words":
        return {}
    pairs = families.embeddings([6 + label // 2 for label in families.labels], seed=1)
    return {"embeddings": families.embeddings() + pairs}


@pytest.fixture(scope="session")
def six(kind, families, given):
    return kind(families.corpus, 6, families.dictionary, labels=families.labels, **given)


def assert_same_groups(expected, topics):
    assert adjusted_rand_score(expected, topics) == 1


def test_auto_finds_the_planted_number(kind, families, given):
    model = kind(families.corpus, "auto", families.dictionary, labels=families.labels, **given)
    assert (model.num_topics, reloaded(model).num_topics, len(model.alpha)) == (6, 6, 6)
    assert_same_groups(families.labels, model.assign(families.corpus, 0, **given))


def test_auto_waits_for_a_corpus_and_leaves_room_for_seeds(planted):
    model = OTLdaModel(None, "auto", planted.dictionary, seed_topics=[[]] * 5 + [["t0w0"]])
    model = reloaded(model)
    assert "auto" in repr(model)
    model.update(planted.corpus)
    assert model.num_topics == 7
    assert StcModel(planted.corpus[:1], "auto").num_topics == 1
    with pytest.raises(ValueError, match='"auto"'):
        StcModel(planted.corpus, "many")
    with pytest.raises(ValueError, match="Leave alpha out"):
        EntropicLdaModel(planted.corpus, "auto", alpha=0.1)


def test_search_finds_the_number_on_short_texts_and_warns_at_an_edge():
    data = Planted(themes=12, words=8, documents=480, length=4)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*edge")
        result = search(StcModel, data.corpus, data.dictionary, {"num_topics": [4, 12, 30]})
    assert result.best_settings == {"num_topics": 12}
    with pytest.warns(UserWarning, match="6, is at the edge.*larger"):
        search(StcModel, data.corpus, data.dictionary, {"num_topics": [2, 6]})


def test_the_tree_joins_families_first(six, families, given):
    tree = six.hierarchy()
    assert is_valid_linkage(tree)
    assert tree[:, 2].min() > 0.01
    pairs = np.array(families.labels) // 2
    assert_same_groups(pairs, six.reduce_topics(3).assign(families.corpus, 0, **given))
    assert six.reduce_topics(1).hierarchy().shape == (0, 4)


def test_a_flat_list_is_one_group(fitted):
    assert fitted.merge_topics([0, 3]).origins == [[0, 3], [1], [2]]


ORIGINS = {
    "merge": [[0], [1, 4], [2, 5], [3]],
    "drop": [[0], [1]],
    "split": [[0], [1], [2], [3], [4], [5], [1], [1]],
}


@pytest.mark.parametrize("edit", ORIGINS)
def test_an_edit_gives_a_complete_model(kind, six, families, given, edit):
    corpus = families.corpus
    learned = six.snapshot().learned
    if edit == "merge":
        new = six.merge_topics([[4, 1], [2, 5]])
    elif edit == "drop":
        new = six.drop_topics([2, 3, 4, 5])
    else:
        new = six.split_topic(1, iter(corpus), 3, **given)
    assert six.snapshot().learned is learned

    new = reloaded(new)
    origins = ORIGINS[edit]
    assert (type(new), new.origins) == (type(six), origins)
    before = six.assign(corpus, 0, **given)
    after = new.assign(corpus, 0, **given)
    kept_topics = np.unique(np.concatenate(origins))
    for old in kept_topics:
        assert np.mean([old in origins[topic] for topic in after[before == old]]) > 0.96
    assert new.show_topic(0) == six.show_topic(0)
    assert len(set(new.names)) == len(new.alpha) == len(new.state.sstats) == len(origins)
    np.testing.assert_allclose(new.get_topics().sum(axis=1), 1, rtol=1e-4)
    assert np.isfinite(new.log_perplexity(corpus))
    if isinstance(new, MedStcModel):
        is_right = np.equal(new.predict(corpus), families.labels)
        assert is_right[np.isin(before, kept_topics)].mean() > 0.45
    kind.update(new, corpus, labels=families.labels, new_topics="never", **given)
    assert new.num_topics == len(origins)


def test_a_split_undoes_a_merge(six, families, given):
    merged = six.merge_topics([[0, 3]])
    assert {row["topic"]: row["documents"] for row in merged.table()}[0] == 60
    # A model with embeddings may be split, and then asked, with them or without.
    ways = [given, {}] if given else [{}]
    for split_with in ways:
        again = merged.split_topic(0, families.corpus, **split_with)
        assert [row["documents"] for row in again.table()] == [30] * 6
        assert set(themes_of(again, 1)) == set(themes_of(six, 1))
        for asked_with in ways:
            assert_same_groups(families.labels, again.assign(families.corpus, 0, **asked_with))


@pytest.mark.parametrize("unit", ["text", "sentence"])
def test_a_split_topics_texts_stay_in_its_parts(unit):
    rng = np.random.default_rng(0)
    themes = [words.split() for words in THEMES.values()]

    def sentence():
        return ", ".join(rng.choice(themes[rng.integers(3)], 3)) + "."

    texts = [" ".join(sentence() for _ in range(7)) for _ in range(150)]
    whole = TextModel(3, "en", unit=unit, model_class=EntropicLdaModel).fit(texts)
    texts = whole.encode(texts)

    def assert_stay_in_parts(before, after):
        topics = after.assign(texts, 0)
        undivided = np.where(topics >= len(before.names), 0, topics)
        np.testing.assert_array_equal(undivided, before.assign(texts, 0))

    divided = whole.split_topic(0, texts, 3)
    assert_stay_in_parts(whole, divided)
    shares = divided.transform(texts)
    np.testing.assert_array_equal(shares.argmax(axis=1), divided.assign(texts, 0))
    np.testing.assert_allclose(shares[:, [0, 3, 4]].sum(1), whole.transform(texts)[:, 0], atol=1e-5)

    # So too for a part, and after a drop.
    assert_stay_in_parts(divided, divided.split_topic(0, texts))
    dropped = divided.drop_topics([1])
    twice = dropped.split_topic(0, texts)
    assert_stay_in_parts(dropped, twice)
    np.testing.assert_array_equal(reloaded(twice).assign(texts, 0), twice.assign(texts, 0))


def test_edited_shares_add_up_to_those_before(six, families, given):
    others = np.random.default_rng(0).permutation(len(families.corpus))
    corpus = [
        bag + families.corpus[other] for bag, other in zip(families.corpus, others, strict=True)
    ]
    before = six.transform(corpus, **given)
    split = reloaded(six.split_topic(1, families.corpus, **given)).transform(corpus, **given)
    np.testing.assert_allclose(split[:, 1] + split[:, 6], before[:, 1], atol=1e-5)
    np.testing.assert_allclose(split[:, 2:6], before[:, 2:], atol=1e-5)
    merged = reloaded(six.merge_topics([[0, 5]])).transform(corpus, **given)
    np.testing.assert_allclose(merged[:, 0], before[:, 0] + before[:, 5], atol=1e-5)
    np.testing.assert_allclose(merged[:, 1:], before[:, 1:5], atol=1e-5)
    assert (six.drop_topics(5).transform(corpus, **given) >= before[:, :5] - 1e-5).all()


def test_a_dropped_topics_documents_belong_nowhere(six, families, given):
    before = six.assign(families.corpus, 0, **given)
    after = six.drop_topics(2).assign(families.corpus, **given)
    assert (after[before == 2] == -1).all()
    assert (after[before != 2] >= 0).mean() > 0.9


def test_a_part_stays_typical_when_the_other_is_dropped(six, families):
    parts = six.merge_topics([[0, 3]]).split_topic(0, families.corpus)
    before = parts.assign(families.corpus, 0)
    after = parts.drop_topics(0).assign(families.corpus)
    assert (after[before == 0] == -1).all()
    assert (after[before == 5] == 4).mean() > 0.8


def test_seed_words_follow_their_topics(planted):
    model = StcModel(planted.corpus, 4, planted.dictionary, seed_topics=[["t2w9"], ["t0w9"]])
    smaller = model.drop_topics([0])
    smaller.update(planted.of_themes(0, 1, 3))
    words = [word for word, _ in smaller.show_topic(0, 6)]
    assert ("t0w9" in words, "t2w9" in words) == (True, False)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda m, _: m.merge_topics([[0, 1], [1, 2]]), "two groups"),
        (lambda m, _: m.merge_topics([[0, 9]]), "no topic 9"),
        (lambda m, _: m.merge_topics([["a", "b"]]), "by its number"),
        (lambda m, _: m.drop_topics(m.assign([[]])), "no topic -1"),
        (lambda m, _: m.drop_topics(range(4)), "every topic"),
        (lambda m, _: m.reduce_topics(5), "fewer than 5"),
        (lambda m, c: m.split_topic(0, c[:4]), "has 1 of"),
        (lambda m, _: m.split_topic(0, []), "no words"),
        (lambda m, _: m.rename_topics({0: "A", 1: "A"}), "merge_topics"),
        (lambda m, _: m.rename_topics({0: "A", 1: 3}), "some text"),
        (lambda m, _: m.rename_topics({4: "A"}), "no topic 4"),
        (lambda m, _: m.rename_topics(["A"]), "1 names for 4"),
    ],
)
def test_a_bad_edit_is_refused(fitted, planted, edit, message):
    before = fitted.snapshot().learned
    with pytest.raises((ValueError, IndexError, TypeError), match=message):
        edit(fitted, planted.corpus)
    assert fitted.snapshot().learned is before


def test_names_are_short_distinct_and_say_each_thing_once():
    words = [
        ["card", "cards", "top_up", "top", "fee"],
        ["fee", "top_up", "card", "bank"],
        ["x" * 99],
    ]
    expected = ["Card, top up, fee", "Fee, top up, bank", "X" + "x" * 39]
    assert names_from_words(words, {}) == expected
    assert names_from_words([["a"], ["a"], ["b"]], {2: "A"}) == ["A (0)", "A (1)", "A"]


def test_names_last_through_edits_updates_and_files(kind, model, planted):
    model.rename_topics({1: "Billing", 3: "<b>$x$"})
    kind.update(model, planted.corpus * 3)
    assert reloaded(model).names[1::2] == ["Billing", "<b>$x$"]
    assert model.merge_topics([[0, 1]]).names[::2] == ["Billing", "<b>$x$"]
    assert model.split_topic(1, planted.corpus).names.index("Billing") == 1
    assert "Billing" in str(model)


def test_a_function_names_topics_from_words_and_examples(model, planted):
    def name(topic):
        assert all(topic["words"][0][:2] in example for example in topic["examples"])
        return f"{topic['words'][0]} in {len(topic['examples'])}" if topic["topic"] else None

    first = model.names[0]
    model.rename_topics(name, corpus=planted.corpus, texts=planted.texts)
    assert model.names == [first, *(f"t{theme}w0 in 3" for theme in themes_of(model)[1:])]


@pytest.mark.parametrize("cls", [OTLdaModel, StcModel, EntropicLdaModel])
def test_an_update_says_what_a_new_theme_got(cls):
    data = Planted(themes=4, documents=600, length=12)
    fitted = cls(data.of_themes(0, 1, 2), 4, data.dictionary, random_state=0)
    before = themes_of(fitted)
    new = data.of_themes(3)[:80]

    replacing = copy.deepcopy(fitted)
    with pytest.warns(UserWarning, match=r"is now 't3w0.*joined topic"):
        (change,) = replacing.update(new, new_topics="replace")
    assert (change["change"], themes_of(replacing)[change["topic"]]) == ("replaced", 3)
    assert before[change["joined"]] == before[change["topic"]] == int(change["old_words"][0][1])

    # These two give no warning, which the suite would turn into an error.
    adding = copy.deepcopy(fitted)
    (change,) = adding.update(new, new_topics="add")
    assert (change["topic"], change["change"], change["old_words"]) == (4, "added", [])
    assert themes_of(reloaded(adding)) == [*before, 3]
    assert adding.update(new, new_topics="add") == []

    never = copy.deepcopy(fitted)
    assert {row["change"] for row in never.update(new, new_topics="never")} == {"surging words"}
    assert never.num_topics == 4
