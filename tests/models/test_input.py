"""Ordinary input gives the clean result, and the rest a clear error, for every model."""

import numpy as np
import pytest
from gensim.corpora import HashDictionary
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kinds import KINDS, assert_sound
from planted import themes_of
from scipy import sparse

capped = pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
# For the parser, which all models share.
one_kind = pytest.mark.parametrize("kind", KINDS[:1], indirect=True, ids=lambda kind: kind.name)


class WithoutLength:
    def __init__(self, documents):
        self.documents = documents

    def __iter__(self):
        return iter(self.documents)


class Rewinding(WithoutLength):
    def __iter__(self):
        self.rest = iter(self.documents)
        return self

    def __next__(self):
        return next(self.rest)


def refilling_one_list(corpus):
    shared = []
    for bow in corpus:
        shared[:] = bow
        yield shared


SPELLINGS = {
    "floats": lambda corpus: [[(float(i), float(n)) for i, n in bow] for bow in corpus],
    "unsorted": lambda corpus: [bow[::-1] for bow in corpus],
    "repeated": lambda corpus: [[(i, n / 2) for i, n in bow] * 2 for bow in corpus],
    "scalars": lambda corpus: [[(np.uint8(i), np.float16(n)) for i, n in bow] for bow in corpus],
    "arrays": lambda corpus: [np.array(bow) for bow in corpus],
    "lists": lambda corpus: tuple([list(pair) for pair in bow] for bow in corpus),
    "zero counts": lambda corpus: [[*bow, (3, 0), (89, 0.0)] for bow in corpus],
    "generators": lambda corpus: (iter(bow) for bow in corpus),
    "no len": WithoutLength,
    "rewinding": Rewinding,
    "refilled": refilling_one_list,
}


@one_kind
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_of_a_corpus_gives_the_same_model(kind, fitted, planted, spell):
    model = kind(spell(planted.corpus), 4, planted.dictionary, like=planted.corpus)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())
    assert list(fitted[spell(planted.corpus)]) == list(fitted[planted.corpus])


def test_every_model_reads_a_corpus_only_once(kind, fitted, planted):
    corpus = refilling_one_list(planted.corpus)
    model = kind(corpus, 4, planted.dictionary, like=planted.corpus)
    np.testing.assert_array_equal(model.get_topics(), fitted.get_topics())


def test_empty_documents_keep_their_rows_and_change_nothing(kind, fitted, planted):
    corpus = [[], *planted.corpus[:50], [], *planted.corpus[50:], []]
    model = kind(corpus, 4, planted.dictionary)
    np.testing.assert_allclose(model.get_topics(), fitted.get_topics(), atol=1e-4)
    np.testing.assert_allclose(model.transform(corpus)[[0, 51, -1]], 0.25, atol=0.06)


def test_ids_with_gaps_and_unused_words_change_nothing(kind, fitted, planted):
    id2word = {3 * i + 1: word for i, word in planted.dictionary.items()} | {500: "未使用"}
    model = kind([[(3 * i + 1, n) for i, n in bow] for bow in planted.corpus], 4, id2word)
    assert model.get_topics().shape == (4, 501)
    assert model.get_topics().min() > 0
    assert model.show_topic(0, 1000) == fitted.show_topic(0, 1000)
    assert model[[(500, 2)]] == model[[]]
    assert model.get_document_topics([(500, 2)], per_word_topics=True)[1][0][1]
    with pytest.raises(ValueError, match="word id 2,"):
        model[[(2, 1)]]


def test_id2word_may_be_none_or_a_hash_dictionary(kind, fitted, planted):
    np.testing.assert_array_equal(kind(planted.corpus, 4).get_topics(), fitted.get_topics())
    hashed = HashDictionary(planted.texts, id_range=5000)
    model = kind([hashed.doc2bow(text) for text in planted.texts], 4, hashed)
    assert model.num_terms == 5000
    assert all(words for k in range(4) for words, _ in model.show_topic(k))


def test_the_dictionary_stays_the_users(fitted, planted):
    assert fitted.id2word is planted.dictionary


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_weights_of_any_scale_give_the_themes(kind, planted, scale):
    corpus = [[(i, n * scale) for i, n in bow] for bow in planted.corpus]
    assert set(themes_of(kind(corpus, 4, planted.dictionary))) == {0, 1, 2, 3}


@capped
@pytest.mark.parametrize(("documents", "topics"), [(1, 1), (1, 3), (3, 10), (120, 1)])
def test_corner_sizes(kind, planted, documents, topics):
    if kind.name == "MedStcModel":
        documents = max(documents, 2)  # one per class
    model = kind(planted.corpus[:documents], topics, planted.dictionary)
    assert_sound(model, planted.corpus)
    assert len(np.unique(model.get_topics(), axis=0)) == topics


@capped
@pytest.mark.parametrize("count", [100, pytest.param(1, marks=pytest.mark.slow)])
def test_a_document_of_a_million_tokens(kind, planted, count):
    corpus = [*planted.corpus, [(i, count) for i in range(50)] * (20_000 // count)]
    assert_sound(kind(corpus, 4, planted.dictionary, passes=5), corpus[-2:])


weights = st.one_of(st.integers(0, 5), st.floats(0, 1e12), st.sampled_from([1e-12, 1e12]))
corpora = st.lists(st.lists(st.tuples(st.integers(0, 14), weights), max_size=8), max_size=8).map(
    lambda documents: [[(3, 1)], [(4, 2)], *documents]
)


@pytest.mark.filterwarnings("ignore:.*Call refit")
@capped
@pytest.mark.parametrize("examples", [10, pytest.param(60, marks=pytest.mark.slow)])
def test_no_corpus_crashes_or_gives_nan(kind, examples):
    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(
        first=corpora,
        later=corpora,
        topics=st.integers(1, 9),
        passes=st.integers(0, 6),
        workers=st.integers(1, 2),
        seed=st.integers(0, 99),
    )
    def fit_and_update(first, later, topics, passes, workers, seed):
        id2word = dict(enumerate("abcdefghijklmno"))
        model = kind(first, topics, id2word, passes=passes, workers=workers, random_state=seed)
        assert_sound(model, first + later)
        kind.update(model, later)
        assert_sound(model, first + later)

    fit_and_update()


FAULTS = [
    ([(90, 1)], ValueError, "word id 90, outside the vocabulary.*dictionary"),
    ([(-1, 1)], ValueError, "word id -1, outside the vocabulary"),
    ([(2**32, 1)], ValueError, "word id 4294967296"),
    ([(1.5, 1)], ValueError, "word id 1.5"),
    ([(np.nan, 1)], ValueError, "word id nan"),
    ([(0, 1), (1, -2)], ValueError, "word 1 the weight -2, which is negative"),
    ([(1, np.nan)], ValueError, "NaN"),
    ([(1, np.inf)], ValueError, "infinite"),
    ([(1, 1e300)], ValueError, "too large"),
    (["cat", "dog"], TypeError, "tokens.*doc2bow"),
    (["12", "34"], TypeError, "tokens.*doc2bow"),
    ([b"ab"], TypeError, "tokens.*doc2bow"),
    ([("cat", 1)], TypeError, r"not an \(id, count\) pair"),
    ([("1", 1)], TypeError, r"not an \(id, count\) pair"),
    ([(1, None)], TypeError, r"not an \(id, count\) pair"),
    ([(1, 2, 3), (4,)], TypeError, r"not an \(id, count\) pair"),
    ([3, 1], TypeError, r"wrap a single one as \[bow\]"),
    ("a cat", TypeError, "doc2bow"),
    (None, TypeError, r"empty document is \[\]"),
    ({1: 2}, TypeError, "items"),
]


@pytest.mark.parametrize(("document", "error", "message"), FAULTS, ids=lambda x: str(x)[:20])
@one_kind
def test_a_bad_document_is_named_with_the_cure(kind, fitted, planted, document, error, message):
    good = planted.corpus * 5  # past the first batch
    corpus = [*good, document]
    message = f"Document 600 .*{message}"
    for call in fitted.transform, fitted.bound, lambda c: list(fitted[c]):
        with pytest.raises(error, match=message):
            call(corpus)
    with pytest.raises(error, match=message):
        kind(corpus, 4, planted.dictionary, like=[*good, []])


@pytest.mark.parametrize(
    ("corpus", "error", "message"),
    [
        ([], ValueError, "no words"),
        ([[], [(1, 0)]], ValueError, "no words"),
        ("corpus.mm", TypeError, "MmCorpus"),
        (7, TypeError, "Expected bags of words"),
        (sparse.eye(3, format="csr"), TypeError, "Sparse2Corpus"),
        (np.ones((3, 2)), TypeError, "Dense2Corpus"),
    ],
    ids=lambda x: type(x).__name__,
)
def test_what_is_no_corpus_is_refused(kind, corpus, error, message):
    with pytest.raises(error, match=message):
        kind(corpus, 2, like=[[(0, 1)], [(1, 1)]])


@pytest.mark.parametrize("document", ["a cat", ["a", "cat"], [["a", "cat"]], sparse.eye(2)])
@one_kind
def test_text_or_a_matrix_in_place_of_one_document_is_refused(fitted, document):
    with pytest.raises(TypeError, match=r"doc2bow|Sparse2Corpus"):
        list(fitted[document])


@pytest.mark.parametrize(
    ("id2word", "message"), [(["a"], "enumerate"), ({"a": 0}, "invert"), ({}, "empty")]
)
def test_a_bad_id2word_is_refused(kind, planted, id2word, message):
    with pytest.raises((TypeError, ValueError), match=message):
        kind(planted.corpus, 2, id2word)


def test_a_size_beyond_memory_is_refused_with_the_need(kind, planted):
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        kind(planted.corpus, 10**12)
    with pytest.raises(MemoryError, match=r"needs about [\d,.]+ GB"):
        kind([[(0, 1)], [(2 * 10**9, 1)]], 1000)
