"""Coding a corpus from a few labels."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from kinds import reloaded
from planted import Planted

from gensim_ot import MedStcModel, StcModel
from gensim_ot.core.arrays import unit_rows
from gensim_ot.core.labels.choosing import choose

DATA = Planted()
FEW = {DATA.labels.index(theme): theme for theme in range(DATA.themes)}


def noisy(count, seed, themes=(0.5, 0.3, 0.2)):
    """Short documents, whose theme is seldom certain."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(len(themes), count, p=themes)
    is_on_theme = rng.random((count, 6)) < 0.45
    word_themes = np.where(is_on_theme, labels[:, None], rng.integers(3, size=(count, 6)))
    words = word_themes * 40 + rng.integers(40, size=word_themes.shape)
    return [sorted(Counter(row).items()) for row in words.tolist()], labels


@pytest.fixture(scope="module")
def held_out():
    return noisy(2000, 1)


@pytest.fixture(scope="module")
def shared():
    return StcModel(DATA.corpus, DATA.themes, DATA.dictionary, random_state=0)


@pytest.fixture
def stc(shared):
    return copy.deepcopy(shared)


@pytest.fixture(scope="module")
def shared_medstc():
    return MedStcModel(DATA.corpus, 4, DATA.dictionary, labels=DATA.labels, random_state=0)


@pytest.fixture
def medstc(shared_medstc):
    return copy.deepcopy(shared_medstc)


def reopened(model):
    return reloaded(model, ignore=["labels"])


def test_every_model_chooses_one_document_of_each_theme_first(kind, fitted, planted):
    if kind.name == "MedStcModel":
        assert fitted.documents_to_label(planted.corpus, 4) == []  # all have labels
        return
    chosen = fitted.documents_to_label(iter([[], *planted.corpus]), 4)
    assert sorted(planted.labels[d - 1] for d in chosen) == [0, 1, 2, 3]


def test_a_theme_without_a_label_comes_up_next(stc):
    labels = [label if label < 3 and d % 9 == 0 else None for d, label in enumerate(DATA.labels)]
    chosen = stc.documents_to_label(DATA.corpus, 10**4, labels)
    assert DATA.labels[chosen[0]] == 3
    assert sorted(chosen) == [d for d, label in enumerate(labels) if label is None]


@pytest.mark.parametrize("seed", range(3))
def test_the_lazy_choice_is_the_greedy_one(seed):
    rng = np.random.default_rng(seed)
    points = unit_rows(rng.normal(size=(60, 5)))
    uncertainty = rng.random(60)
    chosen = [0, 1]
    similarity = np.maximum(points @ points[2:].T, 0)
    for _ in range(6):
        values = [similarity[[*chosen, d]].max(axis=0) @ uncertainty[2:] for d in range(60)]
        chosen.append(int(np.argmax(values)))
    assert choose(points, np.arange(60) < 2, uncertainty, 6, rng) == chosen[2:]


def test_one_label_of_each_theme_codes_words_that_no_label_has(shared, stc):
    stc.label(iter(DATA.corpus), FEW)
    assert reopened(stc).predict(DATA.corpus) == DATA.labels
    seen = {word for d in FEW for word, _ in DATA.corpus[d]}
    others = [[pair for pair in bag if pair[0] not in seen] for bag in DATA.corpus]
    right = [
        p == y for p, y, bag in zip(stc.predict(others), DATA.labels, others, strict=True) if bag
    ]
    assert len(right) > 50
    assert np.mean(right) > 0.9
    np.testing.assert_array_equal(stc.get_topics(), shared.get_topics())


def test_embeddings_decide_where_words_leave_doubt():
    corpus, labels = noisy(400, 0)
    embeddings = np.eye(16)[labels] + np.random.default_rng(0).normal(0, 0.15, (400, 16))
    given = [*labels[:15].tolist(), *[None] * 285]
    model = MedStcModel(corpus[:300], 3, labels=given, embeddings=embeddings[:300], random_state=0)
    assert np.mean(model.predict(corpus[300:], embeddings=embeddings[300:]) == labels[300:]) > 0.95
    assert 0.6 < np.mean(model.predict(corpus[300:]) == labels[300:]) < 0.9


@pytest.mark.parametrize("count", [150, pytest.param(1500, marks=pytest.mark.slow)])
def test_probabilities_are_calibrated(held_out, count):
    corpus, labels = noisy(1500, 0)
    test, truth = held_out
    given = labels[:count].tolist() + [None] * (1500 - count)
    probabilities = MedStcModel(corpus, 3, labels=given, random_state=0).predict_proba(test)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    sureness = probabilities.max(axis=1)
    is_right = probabilities.argmax(axis=1) == truth
    assert 0.6 < is_right.mean() < 0.9
    for third in np.array_split(sureness.argsort(), 3):
        assert sureness[third].mean() == pytest.approx(is_right[third].mean(), abs=0.08)


def test_a_correction_holds_and_replaces_the_earlier_label(stc):
    position, other = [d for d in range(50) if d not in FEW][:2]
    once = copy.deepcopy(stc)
    wrong = (DATA.labels[position] + 1) % 4
    stc.label(DATA.corpus, FEW | {position: "a slip", other: 0})
    stc.label(DATA.corpus, {position: wrong, other: None})
    once.label(DATA.corpus, FEW | {position: wrong})
    assert stc.classes == [0, 1, 2, 3]
    assert stc.code_table(DATA.corpus) == once.code_table(DATA.corpus)
    for model in stc, copy.copy(stc), copy.deepcopy(stc), stc.merge_topics([[0, 1]]):
        row = model.code_table([DATA.corpus[position]])[0]
        assert (row["code"], row["probability"], row["labelled"]) == (wrong, 1, True)


def test_an_update_relabels_a_document_without_learning_it_twice(medstc):
    before = medstc.predict_proba(DATA.corpus[1:])
    wrong = (DATA.labels[0] + 1) % 4
    medstc.update(DATA.corpus[:1], labels=[wrong])
    assert medstc.predict(DATA.corpus[:1]) == [wrong]
    assert medstc.decision_function(DATA.corpus[:1]).argmax() == wrong
    assert medstc.snapshot().learned.classifier.sizes.sum() == len(DATA.corpus)
    np.testing.assert_allclose(medstc.predict_proba(DATA.corpus[1:]), before, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*Call refit")
def test_classes_that_come_one_at_a_time_are_told_apart_in_new_documents():
    data = Planted(themes=6, documents=360)
    training = data.corpus[:240]
    first = training[0::6] + training[1::6]
    model = MedStcModel(first, 6, data.dictionary, labels=[0] * 40 + [1] * 40, random_state=0)
    for theme in range(2, 6):
        model.update(training[theme::6], labels=[theme] * 40, new_topics="never")
    assert model.predict(data.corpus[240:]) == data.labels[240:]


@pytest.mark.filterwarnings("ignore:The saved model cannot give")
def test_no_weight_gives_away_the_embedding_of_a_class_of_one():
    noise = np.random.default_rng(0).normal(0, 0.2, (len(DATA.labels), 12))
    embeddings = np.eye(12)[DATA.labels] + noise
    labels = [9, *DATA.labels[1:]]
    model = MedStcModel(DATA.corpus, 4, DATA.dictionary, labels=labels, embeddings=embeddings)
    head = reopened(model).snapshot().learned.classifier.by_embeddings
    assert head.regression.weights[:12, 0].any()
    assert not head.regression.weights[:12, 4].any()
    assert not head.means[4, :12].nnz


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        ({0: "a"}, ValueError, "at least two codes"),
        (["a", "b"], ValueError, "2 values for"),
        ({-1: "a"}, IndexError, "position -1"),
        ("ab", TypeError, "mapping from positions"),
        ({0: {"a": 1}}, TypeError, "not hashable"),
    ],
)
def test_bad_labels_are_refused_and_change_nothing(stc, labels, error, message):
    with pytest.raises(error, match=message):
        stc.label(DATA.corpus, labels)
    assert not hasattr(stc, "classes")


def test_labels_outside_the_corpus_stay_and_are_still_learned_from(stc):
    labels = {d: DATA.labels[d] for d in range(40)} | {d: "early" for d in range(40) if d % 4 == 0}
    stc.label(DATA.corpus, labels)
    stc = stc.merge_topics([[0, 1]])
    stc.label(DATA.corpus[40:], {1: DATA.labels[41]})
    table = stc.code_table(DATA.corpus)
    kept = {row["document"]: row["code"] for row in table if row["labelled"]}
    assert kept == labels | {41: DATA.labels[41]}
    assert {row["code"] for row in table[40::4]} == {"early"}
    assert max(stc.documents_to_label(DATA.corpus[40:], 500)) == len(DATA.corpus) - 41


def test_labels_whose_documents_are_gone_are_kept_with_a_warning(medstc):
    with pytest.warns(UserWarning, match="lacks the documents of 40 earlier labels"):
        medstc.label(DATA.corpus[40:], {0: 3})
    assert all(row["labelled"] for row in medstc.code_table(DATA.corpus))


def test_saving_says_that_it_drops_labels_and_a_loaded_model_asks_for_them(stc):
    labels = dict(enumerate(DATA.labels[:40]))
    stc.label(DATA.corpus, labels)
    with pytest.warns(UserWarning, match="not your 40 labels"):
        loaded = pickle.loads(pickle.dumps(stc))
    with pytest.raises(ValueError, match=r"40 labels before it was saved.*replace=True"):
        loaded.label(DATA.corpus, {50: 1, 51: 2})
    assert loaded.predict(DATA.corpus) == DATA.labels
    with pytest.warns(UserWarning, match="labels of this call alone"):
        copy.copy(loaded).label(DATA.corpus, labels)
    loaded.label(DATA.corpus, labels, replace=True)
    assert loaded.code_table(DATA.corpus) == stc.code_table(DATA.corpus)


def test_labels_that_cannot_hold_as_given_are_named(stc):
    with pytest.warns(UserWarning, match="came again with another label, such as 0 and then 3"):
        stc.label([*DATA.corpus, DATA.corpus[0]], FEW | {len(DATA.corpus): 3})
    with pytest.warns(UserWarning, match="1 label of empty documents"):
        stc.label([*DATA.corpus, []], {len(DATA.corpus): 3})


def test_copies_of_labelled_documents_add_no_confidence(held_out):
    corpus, labels = noisy(300, 0)
    test, truth = held_out
    model = StcModel(corpus * 5, 3, random_state=0)
    sureness = []
    for given in dict(enumerate(labels[:60].tolist())), {60: labels[60]}:
        model.label(corpus * 5, given)
        sureness.append(model.predict_proba(test).max(axis=1).mean())
    assert sureness[1] == pytest.approx(sureness[0], abs=0.05)
    assert sureness[1] == pytest.approx(np.mean(model.predict(test) == truth), abs=0.12)


def test_under_ten_labels_back_no_probability(stc):
    stc.label(DATA.corpus, FEW)
    with pytest.warns(UserWarning, match="need 10 labels"):
        probabilities = stc.predict_proba(DATA.corpus)
    assert np.flatnonzero(~np.isnan(probabilities).any(axis=1)).tolist() == sorted(FEW)
    assert {row["probability"] for row in stc.code_table(DATA.corpus)} == {1, None}


class CountedTexts(list):
    """Counts how often it is read, which is once for each reading of its corpus."""

    readings = 0

    def __iter__(self):
        self.readings += 1
        return super().__iter__()


def test_a_corpus_that_fits_in_the_sample_is_read_once(stc):
    texts = CountedTexts(" ".join(words) for words in DATA.texts)
    stc.documents_to_label(DATA.corpus, 4, texts=texts)
    assert texts.readings == 1
    stc.label(DATA.corpus, FEW, texts=texts)
    assert texts.readings == 2


def test_a_corpus_beyond_the_sample_keeps_its_labelled_documents(stc):
    corpus = [[]] * 20_000 + DATA.corpus * 2
    labels = {20_000 + position: label for position, label in FEW.items()}
    stc.label(corpus, labels, texts=(f"text {number}" for number in range(len(corpus))))
    assert stc.predict(DATA.corpus) == DATA.labels


def test_classes_of_mixed_types_do_not_depend_on_the_order_of_labelling(stc):
    for labels in {0: 7, 1: "a"}, {1: "a", 0: 7}:
        stc.label(DATA.corpus, labels, replace=True)
        assert stc.classes == ["a", 7]
