"""Coding where a document can have several codes, or none."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
from kinds import reloaded
from sklearn.metrics import f1_score
from tickets import THEMES, answers

from gensim_ot import MedStcModel, StcModel, TextModel

pytestmark = pytest.mark.filterwarnings("ignore:The saved model has the classifier")

CODES = list("abcde")
RATES = [0.4, 0.25, 0.15, 0.1, 0.05]


class Survey:
    """Short documents with a few words for each of their codes, and some misleading ones."""

    def __init__(self, count=2000, seed=0):
        rng = np.random.default_rng(seed)
        self.truth = rng.random((count, 5)) < RATES
        self.truth[:, 3] |= self.truth[:, 2] & (rng.random(count) < 0.5)  # d goes with c
        self.labels = [[CODES[place] for place in np.flatnonzero(row)] for row in self.truth]
        self.corpus = []
        for row in self.truth:
            themes = np.append(np.flatnonzero(row).repeat(4), rng.integers(10, size=2))
            words = themes * 12 + rng.integers(12, size=len(themes))
            words = [*words.tolist(), 120 + int(rng.integers(100))]  # so that few are copies
            self.corpus.append(sorted(Counter(words).items()))
        centres = np.random.default_rng(0).normal(size=(5, 24))
        self.embeddings = 1 + self.truth @ centres + rng.normal(size=(count, 24))

    def first(self, count):
        return dict(enumerate(self.labels[:count]))


SURVEY = Survey()
NEW = Survey(seed=1)


def ticks(predicted):
    return np.array([[code in codes for code in CODES] for codes in predicted])


def macro_f1(model, survey=NEW, **options):
    return f1_score(survey.truth, ticks(model.predict(survey.corpus, **options)), average="macro")


@pytest.fixture(scope="module")
def unlabelled():
    return StcModel(SURVEY.corpus, 6, random_state=0)


@pytest.fixture
def model(unlabelled):
    return copy.deepcopy(unlabelled)


@pytest.fixture(scope="module")
def coded(unlabelled):
    model = copy.deepcopy(unlabelled)
    model.label(SURVEY.corpus, SURVEY.first(200))
    return model


def test_each_document_gets_the_codes_that_are_likely_enough(coded):
    predicted = coded.predict(NEW.corpus)
    probabilities = coded.predict_proba(NEW.corpus)
    assert coded.classes == CODES
    assert {len(codes) for codes in predicted} >= {0, 1, 2, 3}
    np.testing.assert_array_equal(ticks(predicted), probabilities >= 0.3)
    assert macro_f1(coded) > 0.7


def test_probabilities_are_calibrated(coded):
    probabilities = coded.predict_proba(NEW.corpus)
    is_judged = probabilities > 0.1
    fifths = (5 * probabilities[is_judged]).astype(int)
    gaps = np.bincount(fifths, (probabilities - NEW.truth)[is_judged])
    assert np.abs(gaps).sum() / is_judged.sum() < 0.06
    np.testing.assert_allclose(probabilities.mean(axis=0), NEW.truth.mean(axis=0), atol=0.04)


def test_embeddings_help_and_can_be_left_out(coded):
    model = StcModel(SURVEY.corpus, 6, embeddings=SURVEY.embeddings, random_state=0)
    model.label(SURVEY.corpus, SURVEY.first(200), embeddings=SURVEY.embeddings)
    assert macro_f1(model, embeddings=NEW.embeddings) > macro_f1(coded) + 0.02
    assert macro_f1(model) > macro_f1(coded) - 0.05


def test_a_labelled_document_keeps_its_codes_however_they_were_written(model):
    odd = {0: [], 1: {"e", "a"}, 2: "b", 3: np.array(["c", "c"]), 4: frozenset("d")}
    model.label(SURVEY.corpus, SURVEY.first(100) | odd)
    assert model.predict(SURVEY.corpus[:5]) == [[], ["a", "e"], ["b"], ["c"], ["d"]]
    np.testing.assert_allclose(
        model.predict_proba(SURVEY.corpus[1:2]), [[1, 0, 0, 0, 1]], atol=1e-6
    )
    first, second = model.code_table(SURVEY.corpus[:2])
    assert (first["code"], first["probability"], first["labelled"]) == ([], [], True)
    assert (second["code"], second["probability"]) == (["a", "e"], [1, 1])


def test_a_tuple_is_one_code(model):
    model.label(SURVEY.corpus, {0: ("a", 1), 1: ("b", 2)})
    assert model.predict(SURVEY.corpus[:2]) == [("a", 1), ("b", 2)]


def test_labels_add_up_in_any_order_and_one_list_makes_all_lists(model, coded):
    labels = SURVEY.first(200)
    single = {row: codes[0] for row, codes in labels.items() if len(codes) == 1}
    model.label(SURVEY.corpus, single)
    assert isinstance(model.predict(NEW.corpus[:1])[0], str)
    rest = {row: codes[::-1] for row, codes in reversed(labels.items()) if row not in single}
    model.label(SURVEY.corpus, rest)
    np.testing.assert_allclose(model.predict_proba(NEW.corpus), coded.predict_proba(NEW.corpus))


def test_none_takes_a_label_away_and_an_empty_list_is_one(model):
    model.label(SURVEY.corpus, SURVEY.first(50))
    model.label(SURVEY.corpus, {0: None, 1: []})
    assert [row["labelled"] for row in model.code_table(SURVEY.corpus[:2])] == [False, True]


def test_one_code_is_enough_if_some_documents_lack_it(model):
    model.label(SURVEY.corpus, {row: ["a"] * int(SURVEY.truth[row, 0]) for row in range(100)})
    has_code = [codes == ["a"] for codes in model.predict(NEW.corpus)]
    assert f1_score(NEW.truth[:, 0], has_code) > 0.75


def test_a_fully_labelled_corpus(model, coded):
    model.label(SURVEY.corpus, SURVEY.labels)
    assert macro_f1(model) > macro_f1(coded)


def test_an_empty_document_gets_no_code(coded):
    assert coded.predict([[]]) == [[]]


def test_few_labels_give_codes_and_no_probabilities(model):
    model.label(SURVEY.corpus, SURVEY.first(8))
    assert any(model.predict(NEW.corpus))
    with pytest.warns(UserWarning, match="Probabilities need 10 labels"):
        assert np.isnan(model.predict_proba(NEW.corpus[:5])).all()


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        ({0: [], 1: []}, ValueError, "nothing to learn"),
        ({0: ["a", "b"], 1: ["b", "a"]}, ValueError, "nothing to learn"),
        ({0: ["a", None], 1: []}, ValueError, "a code is missing"),
        ({0: [float("nan")], 1: []}, ValueError, "a code is missing"),
        ({0: [["a"]], 1: []}, TypeError, "not hashable"),
        ({0: {"a": True, "b": False}, 1: []}, TypeError, "not hashable"),
        (SURVEY.truth, ValueError, "zeros and ones"),
        (SURVEY.truth.astype(int).tolist(), ValueError, "zeros and ones"),
    ],
)
def test_bad_labels_are_refused(model, labels, error, message):
    with pytest.raises(error, match=message):
        model.label(SURVEY.corpus, labels)
    assert not hasattr(model, "classes")


@pytest.mark.parametrize(
    ("label", "message"),
    [(["A"], "count as two codes"), ("a; b", "counts as one code"), (None, "not checked")],
)
def test_a_check_that_is_written_in_another_way_is_flagged(coded, label, message):
    with pytest.warns(UserWarning, match=message):
        coded.code_shares(NEW.corpus, NEW.first(20) | {0: label})


def test_the_second_round_chooses_documents_whose_codes_are_in_doubt(model):
    first = model.documents_to_label(SURVEY.corpus, 60)
    model.label(SURVEY.corpus, {row: SURVEY.labels[row] for row in first})
    second = model.documents_to_label(SURVEY.corpus, 60)
    assert len({*first, *second}) == 120
    probabilities = model.predict_proba(SURVEY.corpus)
    doubt = (probabilities * (1 - probabilities)).sum(axis=1)
    assert doubt[second].mean() > doubt.mean()


def test_a_codebook_makes_up_for_few_labels(model):
    words = np.arange(60).reshape(5, 12).tolist()
    codebook = {code: [(word, 1) for word in own] for code, own in zip(CODES, words, strict=True)}
    model.label(SURVEY.corpus, SURVEY.first(15))
    without = macro_f1(model)
    model.label(SURVEY.corpus, codebook=codebook)
    assert macro_f1(model) > without + 0.05


def test_codes_that_were_each_given_once_or_twice_are_given_again():
    corpus = [[(10 * (row % 30) + word, 1) for word in range(row % 3, 10, 2)] for row in range(610)]
    corpus = [[*bag, (300 + row % 7, 1)] for row, bag in enumerate(corpus)]
    model = StcModel(corpus, 5, random_state=0)
    model.label(corpus, {row: [row % 30] for row in range(36)})
    right = [codes == [row % 30] for row, codes in enumerate(model.predict(corpus))]
    assert np.mean(right) > 0.9


def test_intervals_cover_the_true_shares_of_each_group(coded):
    groups = np.arange(2000) % 2
    true = np.concatenate([SURVEY.truth[groups == group].mean(axis=0) for group in (0, 1)])
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(50):
        checked = {int(row): SURVEY.labels[row] for row in rng.choice(2000, 300, replace=False)}
        table = coded.code_shares(SURVEY.corpus, checked, by=groups)
        covered += [
            row["low"] <= share <= row["high"] for row, share in zip(table, true, strict=True)
        ]
    assert 0.92 < np.mean(covered) < 0.98


def test_accuracy_is_that_of_each_code(coded):
    table = coded.code_accuracy(NEW.corpus, NEW.labels)
    predicted = ticks(coded.predict(NEW.corpus))
    right = (predicted & NEW.truth).sum(axis=0)
    np.testing.assert_allclose([row["precision"] for row in table], right / predicted.sum(0), 0.01)
    np.testing.assert_allclose([row["recall"] for row in table], right / NEW.truth.sum(0), 0.01)


def test_a_check_can_have_several_codes_where_the_model_gives_one(model):
    model.label(
        SURVEY.corpus, {row: (*codes, "none")[0] for row, codes in SURVEY.first(200).items()}
    )
    shares = {row["code"]: row["share"] for row in model.code_shares(NEW.corpus, NEW.labels)}
    assert [shares[code] for code in CODES] == pytest.approx(NEW.truth.mean(axis=0), abs=0.002)


def test_only_codes_that_go_together_are_paired(coded):
    (pair,) = coded.code_pairs(SURVEY.corpus)
    has_code = dict(zip(CODES, ticks(coded.predict(SURVEY.corpus)).T, strict=True))
    code, other = has_code[pair["code"]], has_code[pair["other"]]
    assert {pair["code"], pair["other"]} == {"c", "d"}
    assert pair["documents"] == (code & other).sum()
    assert pair["share"] == pytest.approx(other[code].mean())
    assert pair["otherwise"] == pytest.approx(other[~code].mean())
    assert pair["yours"] == SURVEY.truth[:200, 2:4].all(axis=1).sum()


@pytest.mark.parametrize("reopen", [reloaded, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_saved_model_predicts_alike_and_holds_no_label(coded, reopen):
    loaded = reopen(coded)
    assert loaded.predict(NEW.corpus[:100]) == coded.predict(NEW.corpus[:100])
    assert not any(row["labelled"] for row in loaded.code_table(SURVEY.corpus[:200]))
    assert loaded.snapshot().learned.classifier.scheme.sets == ()


def test_a_saved_model_lacks_the_words_of_a_code_with_one_text(model):
    model.label(SURVEY.corpus[:100], [["rare"], ["other"], *[[]] * 98])
    with pytest.warns(UserWarning, match="cannot give 2 codes"):
        loaded = reloaded(model)
    head = loaded.snapshot().learned.classifier.by_words
    assert not head.regression.weights.any()
    assert not head.means.nnz
    assert not any(loaded.predict(SURVEY.corpus))


@pytest.mark.parametrize("reopen", [copy.deepcopy, reloaded])
def test_edits_and_refits_keep_the_codes(coded, reopen):
    model = reopen(coded)
    before = ticks(model.predict(NEW.corpus))
    np.testing.assert_array_equal(ticks(model.merge_topics([[0, 1]]).predict(NEW.corpus)), before)
    refitted = model.refit(SURVEY.corpus)
    assert (ticks(refitted.predict(NEW.corpus)) == before).mean() > 0.97


def test_medstc_trains_on_one_code_and_then_takes_several():
    corpus = SURVEY.corpus[:300]
    with pytest.raises(TypeError, match="give the labels to a fitted model's label"):
        MedStcModel(corpus, 4, labels=SURVEY.labels[:300])
    single = SURVEY.truth[:300, 0].tolist()
    model = MedStcModel(corpus, 4, labels=single, random_state=0)
    model.label(corpus, SURVEY.first(100), replace=True)
    with pytest.raises(ValueError, match="give them to label"):
        model.update(corpus, labels=single)
    assert model.refit(corpus, labels=single).predict(corpus[:100]) == SURVEY.labels[:100]


def test_a_text_model_and_its_tables(tmp_path):
    texts, codes = answers()
    topics = TextModel(3, "xx", stop_words=["the", "and"]).fit(texts)
    topics.label(texts, dict(enumerate(codes[:60])), codebook=THEMES)
    predicted = topics.predict(texts)
    assert np.mean([own == true for own, true in zip(predicted, codes, strict=True)]) > 0.9

    table = topics.code_table(["A parcel, a courier, an invoice and a refund"])
    assert "billing; delivery" in repr(table)
    table.to_csv(tmp_path / "codes.csv")
    assert ",billing; delivery,0." in (tmp_path / "codes.csv").read_text("utf-8-sig")
    assert topics.refit(texts).predict(texts[:60]) == codes[:60]
