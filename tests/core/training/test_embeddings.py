"""Sentence embeddings, for every model."""

import copy
import pickle
import tracemalloc
from itertools import compress

import numpy as np
import pandas as pd
import pytest
from gensim.corpora import Dictionary
from gensim.matutils import corpus2csc
from kinds import reloaded
from planted import Planted, dense, themes_of
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from gensim_ot import MedStcModel, OTLdaModel, StcModel, search
from gensim_ot.sklearn import MedStcClassifier, OTLdaTransformer


class Synonyms:
    """Each theme has two sets of words that never meet, so only the embeddings can join them."""

    def __init__(self, documents=480, seed=0):
        data = Planted(themes=8, documents=documents, length=6, seed=seed)
        self.labels = [label % 4 for label in data.labels]
        self.languages = [label // 4 for label in data.labels]
        self.dictionary = Dictionary([[f"t{t}w{w}" for t in range(8) for w in range(20)]])
        self.corpus = [self.dictionary.doc2bow(text) for text in data.texts]
        self.embeddings = data.embeddings(self.labels, seed)


TRAIN = Synonyms()
TEST = Synonyms(160, seed=1)
MORE = Synonyms(400, seed=3)
WITHOUT_WORDS = [[]] * len(TEST.corpus)


@pytest.fixture(scope="module")
def guided(kind):
    return kind(TRAIN.corpus, 4, TRAIN.dictionary, embeddings=TRAIN.embeddings)


@pytest.fixture(scope="module")
def stc():
    """For what every model does through the same code."""
    return StcModel(TRAIN.corpus, 4, TRAIN.dictionary, embeddings=TRAIN.embeddings, random_state=0)


def agreement(shares, labels=TEST.labels):
    return adjusted_rand_score(labels, shares.argmax(axis=1))


def test_embeddings_join_what_words_cannot_and_words_alone_keep_it(guided):
    shares = guided.transform(TEST.corpus, embeddings=TEST.embeddings)
    assert agreement(shares) == agreement(guided.transform(TEST.corpus)) == 1
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert shares.max(axis=1).mean() > 0.95
    for row in guided.table(6):
        assert len({int(word[1]) % 4 for word in row["words"]}) == 1
        assert len({word[1] for word in row["words"]}) == 2


def test_words_alone_cannot_join_the_synonyms():
    assert agreement(StcModel(TRAIN.corpus, 4, random_state=0).transform(TEST.corpus)) < 0.7


def test_the_exact_method_takes_them():
    given = {"embeddings": TRAIN.embeddings[:80], "exact": True, "random_state": 0}
    model = OTLdaModel(TRAIN.corpus[:80], 4, TRAIN.dictionary, **given)
    assert agreement(-model.transport_costs(TEST.corpus)) > 0.9


def test_words_are_listed_for_each_group(guided):
    table = guided.words_by_group(TRAIN.corpus, TRAIN.languages, 3, embeddings=TRAIN.embeddings)
    assert len(table) == 8
    for row in table:
        assert {int(word[1]) // 4 for word in row["words"]} == {row["by"]}


def test_a_document_of_two_themes_gets_both(guided):
    bow = TEST.corpus[0] + TEST.corpus[1]
    vector = TEST.embeddings[:2].mean(axis=0)
    topics = guided.transform(TEST.corpus[:2]).argmax(axis=1)
    shares = dense(guided.get_document_topics(bow, 0, embeddings=vector), 4)
    assert shares[topics].min() > 0.2
    assert shares[topics].sum() > 0.97


def test_a_document_without_words_gets_its_topic_in_training_too(kind):
    corpus = [bow if d % 3 else [] for d, bow in enumerate(TRAIN.corpus)]
    model = kind(corpus, 4, TRAIN.dictionary, labels=TRAIN.labels, embeddings=TRAIN.embeddings)
    assert agreement(model.transform(WITHOUT_WORDS, embeddings=TEST.embeddings)) == 1
    assert [row["documents"] for row in model.table()] == [120] * 4


def test_a_row_of_zeros_is_no_embedding(guided):
    with_zeros = guided.transform(TEST.corpus, embeddings=0 * TEST.embeddings)
    np.testing.assert_allclose(with_zeros, guided.transform(TEST.corpus), atol=1e-6)


def test_all_calls_agree(guided):
    corpus = [*TEST.corpus[:8][::-1], *TEST.corpus[8:]]
    given = {"embeddings": TEST.embeddings}
    shares = guided.transform(corpus, **given)
    lazy = guided.get_document_topics(corpus, 0, **given)
    assert np.abs(shares - guided.transform(corpus)).max() > 0.3
    np.testing.assert_allclose([dense(a, 4) for a in lazy], shares, atol=1e-4)
    np.testing.assert_allclose(dense(lazy[-2], 4), shares[-2], atol=1e-4)
    np.testing.assert_allclose([dense(a, 4) for a in lazy[70:73]], shares[70:73], atol=1e-4)
    np.testing.assert_allclose(guided.transform(iter(corpus), **given), shares)
    for row in guided.representative_documents(corpus, **given):
        assert row["share"] == shares[row["document"], row["topic"]]


class Tensor:
    """Like torch's, it cannot be read as it is."""

    def __init__(self, values):
        self.values = values
        self.shape = values.shape

    def __getitem__(self, rows):
        return Tensor(self.values[rows])

    def __getattr__(self, name):
        if name not in ("detach", "cpu", "float"):
            raise AttributeError(name)
        return lambda: self.values if name == "float" else self


@pytest.mark.parametrize(
    "convert",
    [
        np.float16,
        lambda rows: np.int8(20 * rows),
        lambda rows: 1e200 * np.float64(rows),
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda rows: pd.Series(list(rows)),
        sparse.coo_matrix,
        Tensor,
        lambda rows: list(map(Tensor, rows)),
    ],
)
def test_any_table_of_numbers_will_do(stc, convert):
    assert agreement(stc.transform(WITHOUT_WORDS, embeddings=convert(TEST.embeddings))) == 1


@pytest.mark.parametrize("convert", [lambda rows: 1e200 * np.float64(rows), Tensor])
def test_training_reads_other_tables_too(convert):
    model = StcModel(TEST.corpus, 4, embeddings=convert(TEST.embeddings), random_state=0)
    assert agreement(model.transform(WITHOUT_WORDS, embeddings=TEST.embeddings)) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[:-1], "159 rows for"),
        (lambda rows: np.vstack((rows, rows)), "320 rows for 160"),
        (lambda rows: rows[:, :-1], "31 dimensions.*32"),
        (lambda rows: np.where(np.arange(160)[:, None] == 7, np.nan, rows), "Row 7.*NaN"),
        (lambda rows: rows[:, :, None], "shape"),
        (lambda rows: [*rows[1:], [1.0]], "same length"),
        (lambda rows: rows.astype(str), "numbers"),
        (lambda rows: "vectors.npy", "numpy.load"),
    ],
)
def test_wrong_embeddings_are_refused_and_nothing_is_lost(stc, change, message):
    before = stc.snapshot().learned
    wrong = change(TEST.embeddings)
    for call in (
        lambda: stc.update(TEST.corpus, embeddings=wrong),
        lambda: stc.transform(TEST.corpus, embeddings=wrong),
        lambda: stc.transform(iter(TEST.corpus), embeddings=wrong),
        lambda: list(stc.get_document_topics(iter(TEST.corpus), embeddings=wrong)),
    ):
        with pytest.raises((ValueError, TypeError), match=message):
            call()
    assert stc.snapshot().learned is before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda rows: np.random.default_rng(0).permutation(rows),
        lambda rows: rows[np.argsort(rows[:, 0])],
        lambda rows: rows @ np.linalg.qr(np.random.default_rng(0).normal(size=(32, 32)))[0],
    ],
    ids=["shuffled", "sorted", "another encoder's"],
)
def test_embeddings_that_disagree_with_the_words_are_refused(stc, spoil):
    before = stc.snapshot().learned
    spoiled = spoil(MORE.embeddings)
    for call in (
        lambda: stc.transform(MORE.corpus, embeddings=spoiled),
        lambda: stc.assign(MORE.corpus, embeddings=spoiled),
        lambda: stc.split_topic(0, MORE.corpus, embeddings=spoiled),
        lambda: stc.update(MORE.corpus, embeddings=spoiled),
    ):
        with pytest.raises(ValueError, match="do not belong to documents 0 to 399"):
            call()
    assert stc.snapshot().learned is before


def test_shuffled_embeddings_are_refused_in_the_first_fit():
    shuffled = np.random.default_rng(0).permutation(TRAIN.embeddings)
    with pytest.raises(ValueError, match="neither was shuffled"):
        OTLdaModel(TRAIN.corpus, 4, TRAIN.dictionary, embeddings=shuffled)


def test_the_embedding_of_a_blank_text_is_left_out(stc):
    blank = TRAIN.embeddings[0] + TRAIN.embeddings[1] / 2
    noise = np.random.default_rng(0).normal(0, 1e-4, (200, 32))
    corpus = TRAIN.corpus + [[]] * 200
    rows = np.vstack((TRAIN.embeddings, blank + noise))
    model = OTLdaModel(corpus, 4, TRAIN.dictionary, embeddings=rows, random_state=0)
    assert [row["documents"] for row in model.table()] == [120] * 4
    assert pickle.loads(pickle.dumps(model)).assign([[]], 0, embeddings=[blank]) == [-1]
    for fitted in model, stc:  # which has met no blank text
        table = fitted.prevalence(corpus, [0] * 680, embeddings=rows)
        assert [row["share"] for row in table] == pytest.approx([0.25] * 4, abs=0.01)
        assert table[0]["documents"] == 480


class LaterTheme:
    """Five themes, and a model that has seen the first half of four of them."""

    def __init__(self):
        self.data = Planted(themes=5, documents=600, length=8)
        self.embeddings = self.data.embeddings()
        self.is_new = np.equal(self.data.labels, 4)
        self.is_seen = ~self.is_new & (np.arange(600) < 300)
        corpus = list(compress(self.data.corpus, self.is_seen))
        embeddings = self.embeddings[self.is_seen]
        self.model = StcModel(
            corpus, 4, self.data.dictionary, embeddings=embeddings, random_state=0
        )

    def updated(self, is_given, with_embeddings=True):
        model = copy.deepcopy(self.model)
        corpus = list(compress(self.data.corpus, is_given))
        embeddings = self.embeddings[is_given] if with_embeddings else None
        model.update(corpus, embeddings=embeddings, new_topics="add")
        return model

    def agreement_by_embeddings(self, model):
        shares = model.transform([[]] * 600, embeddings=self.embeddings)
        return agreement(shares, self.data.labels)


@pytest.fixture(scope="module")
def later():
    return LaterTheme()


def test_a_theme_that_was_added_without_embeddings_is_found_with_them(later):
    model = later.updated(later.is_new, with_embeddings=False)
    topics = model.assign(later.data.corpus, embeddings=later.embeddings)
    assert (topics[later.is_new] == 4).mean() > 0.9
    assert topics[~later.is_new].max() == 3


def test_an_update_on_one_new_theme_is_not_refused(later):
    assert later.agreement_by_embeddings(later.updated(later.is_new)) == 1


def test_later_themes_get_topics_and_prototypes(later):
    model = later.updated(~later.is_seen)
    assert later.agreement_by_embeddings(model) == 1
    assert set(themes_of(model)) == set(range(5))


def test_a_model_of_words_refuses_embeddings(kind, fitted, planted):
    for call in fitted.transform, lambda corpus, **given: kind.update(fitted, corpus, **given):
        with pytest.raises(ValueError, match="trained without embeddings"):
            call(planted.corpus, embeddings=planted.embeddings())
    with pytest.raises(ValueError, match="need their corpus"):
        kind(None, 4, planted.dictionary, embeddings=planted.embeddings())


def test_one_seed_gives_one_model_which_survives_saving(kind, guided):
    again = kind(TRAIN.corpus, 4, TRAIN.dictionary, embeddings=TRAIN.embeddings, workers=3)
    for model in reloaded(again), pickle.loads(pickle.dumps(again)):
        for given in {}, {"embeddings": TEST.embeddings}:
            ours, theirs = (m.transform(TEST.corpus, **given) for m in (model, guided))
            np.testing.assert_array_equal(ours, theirs)


def test_updates_with_and_without_embeddings_keep_what_was_taught(kind, guided):
    model = copy.deepcopy(guided)
    expected = guided.transform(TEST.corpus).argmax(axis=1)
    for embeddings in None, MORE.embeddings:
        kind.update(model, MORE.corpus, embeddings=embeddings)
        by_words = model.transform(TEST.corpus)
        by_embeddings = model.transform(WITHOUT_WORDS, embeddings=TEST.embeddings)
        np.testing.assert_array_equal(by_words.argmax(axis=1), expected)
        np.testing.assert_array_equal(by_embeddings.argmax(axis=1), expected)


@pytest.mark.parametrize(("seeds", "least"), [(2, 1), pytest.param(10, 7, marks=pytest.mark.slow)])
def test_small_themes_mostly_survive_beside_a_dominant_one(seeds, least):
    data = Planted(words=40)
    labels = np.repeat(range(4), [900, 30, 30, 30]).tolist()
    corpus = [data.dictionary.doc2bow(data.text(theme, 8)) for theme in labels]
    embeddings = data.embeddings(labels)
    successes = 0
    for seed in range(seeds):
        model = OTLdaModel(corpus, 4, embeddings=embeddings, random_state=seed)
        successes += agreement(model.transform(corpus, embeddings=embeddings), labels) == 1
        if successes == least:
            break
    assert successes == least


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
@pytest.mark.parametrize(("documents", "topics", "width"), [(1, 1, 32), (3, 5, 32), (40, 3, 1)])
def test_tiny_and_flat_inputs_give_mixtures(documents, topics, width):
    corpus = TRAIN.corpus[:documents]
    for rows in TRAIN.embeddings[:documents, :width], np.ones((documents, width)):
        model = OTLdaModel(corpus, topics, TRAIN.dictionary, embeddings=rows)
        np.testing.assert_allclose(model.transform(corpus, embeddings=rows).sum(1), 1, rtol=1e-5)


def test_a_large_table_is_read_a_part_at_a_time():
    class Watched:
        shape = (len(TRAIN.corpus), 2048)

        def __getitem__(self, span):
            rows = np.tile(TRAIN.embeddings[span], 64)
            sizes.append(len(rows))
            return rows

    sizes = []
    model = StcModel(TRAIN.corpus, 4, embeddings=Watched(), random_state=0)
    assert agreement(model.transform(TEST.corpus)) == 1
    assert max(sizes) < 0.6 * len(TRAIN.corpus)


@pytest.mark.slow
def test_a_mapped_array_is_never_copied_and_the_model_does_not_grow(tmp_path, monkeypatch):
    monkeypatch.setattr("gensim_ot.core.corpus.training_set.SAMPLE_DOCUMENTS", 400)
    monkeypatch.setattr("gensim_ot.core.corpus.embeddings._TILE_ENTRIES", 2**16)
    sizes = []
    for repeats in 1, 50:
        np.save(tmp_path / "rows.npy", np.tile(TRAIN.embeddings, (repeats, 16)))
        rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
        corpus = TRAIN.corpus * repeats
        tracemalloc.start()
        model = StcModel(corpus, 4, embeddings=rows, workers=1)
        shares = model.transform(corpus, embeddings=rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sizes.append(len(pickle.dumps(model)))
    assert agreement(shares, TRAIN.labels * 50) == 1
    assert peak < rows.nbytes / 2
    assert sizes[1] < 1.02 * sizes[0]


def test_medstc_predicts_from_embeddings_with_fewer_topics_than_classes():
    model = MedStcModel(TRAIN.corpus, 2, labels=TRAIN.labels, embeddings=TRAIN.embeddings)
    assert model.predict(WITHOUT_WORDS, embeddings=TEST.embeddings) == TEST.labels


def test_the_estimators_take_them():
    train, test = (corpus2csc(data.corpus, 160).T for data in (TRAIN, TEST))
    shares = OTLdaTransformer(4).fit_transform(train, embeddings=TRAIN.embeddings)
    assert agreement(shares, TRAIN.labels) == 1
    classifier = MedStcClassifier(4).fit(train, TRAIN.labels, embeddings=TRAIN.embeddings)
    assert classifier.predict(0 * test, embeddings=TEST.embeddings).tolist() == TEST.labels


def test_search_takes_them():
    grid = {"num_topics": [2, 4, 8]}
    result = search(
        StcModel, TEST.corpus, TEST.dictionary, grid, embeddings=TEST.embeddings, seeds=1
    )
    assert agreement(result.best_model.transform(TEST.corpus, embeddings=TEST.embeddings)) == 1


def test_the_centre_of_a_lone_embedding_keeps_not_even_its_signs():
    model = StcModel(TRAIN.corpus[:1], 1, embeddings=[[1.0, -1.0, 2.0, -3.0]])
    centre = reloaded(model).snapshot().fit.embedding_head.projection.centre
    assert not np.signbit(centre).any()


@pytest.mark.encoder
def test_a_real_encoder_joins_languages():
    from sentence_transformers import SentenceTransformer

    themes = [
        ["The dog barks", "My cat sleeps", "Der Hund bellt", "Meine Katze schläft"],
        ["Prices are rising", "Banks cut rates", "Die Preise steigen", "Banken senken Zinsen"],
    ]
    texts = [f"{text} {end}" for theme in themes for text in theme for end in ("", "!", "...")]
    encoder = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    dictionary = Dictionary(text.split() for text in texts)
    corpus = [dictionary.doc2bow(text.split()) for text in texts]
    model = OTLdaModel(
        corpus, 2, dictionary, embeddings=encoder.encode(texts, convert_to_tensor=True)
    )
    new = encoder.encode(["Mi perro ladra", "Los precios suben"], convert_to_tensor=True)
    topics = model.transform([[], []], embeddings=new.bfloat16().requires_grad_()).argmax(axis=1)
    assert topics.repeat(12).tolist() == model.transform(corpus).argmax(axis=1).tolist()
