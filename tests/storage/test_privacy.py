"""A saved file holds what describes topics, and nothing of any one text."""

import io
import pickle

import numpy as np
import pytest
import spacy
from planted import Planted
from tickets import findings, theme_of, tickets

import gensim_ot
from gensim_ot import MedStcModel, OTLdaModel, Preprocessor, StcModel, TextModel
from gensim_ot.core.arrays import unit_rows
from gensim_ot.storage import container

pytestmark = pytest.mark.filterwarnings("ignore:The dictionary's ids")
SECRETS = "Quillfeather", "sarcoidosis", "ZX48151623", "あきこさんのひみつ"
TEXTS = [*(row[1] for row in tickets(40)), "Mrs {} has {}, account {} {}".format(*SECRETS)]


def saved(thing, **options):
    thing.save(file := io.BytesIO(), **options)
    return file.getvalue()


def spelled_out(data, words=SECRETS):
    forms = ((word, word.encode("unicode_escape"), word.encode()) for word in words)
    return [word for word, *own in forms if any(form.lower() in data.lower() for form in own)]


def arrays_in(model):
    def walk(value):
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from walk(item)

    data = saved(model, ignore=["labels"])
    return list(walk(container.Source(io.BytesIO(data), "").read(False)[1]))


def closest_to_a_document(model, embeddings):
    """The largest cosine between a stored vector and an embedding, as given or projected."""
    rows = unit_rows(embeddings)
    points, closest = unit_rows(model.snapshot().fit.embedding_head.projection(rows)), 0
    for array in arrays_in(model):
        if array.dtype.kind == "f" and array.ndim and array.shape[-1] >= 32 and array.size:
            stored = unit_rows(np.atleast_2d(array)[:, :32].astype(np.float32))
            closest = max(closest, (stored @ points.T).max(), (stored @ rows.T).max())
    return closest


def test_a_saved_model_does_not_grow_with_its_documents(kind):
    few, many = (Planted(documents=count) for count in (4000, 8000))
    sizes = [len(saved(kind(data.corpus, 4, data.dictionary))) for data in (few, many)]
    assert sizes[1] < 1.02 * sizes[0]
    model = kind(few.corpus[:397], 4, few.dictionary)
    by_document = [array.shape for array in arrays_in(model) if {397, 398} & set(array.shape)]
    assert by_document == []


@pytest.mark.parametrize("topics", [4, 30])
def test_no_stored_vector_is_one_documents_embedding(kind, topics):
    data = Planted(words=200, documents=60, length=10)
    embeddings = data.embeddings(noise=1.5)
    model = kind(data.corpus[:50], topics, data.dictionary, embeddings=embeddings[:50])
    kind.update(model, data.corpus[50:52], embeddings=embeddings[50:52])
    assert closest_to_a_document(model, embeddings) < 0.97
    largest = max(model.table(), key=lambda row: row["documents"])["topic"]
    split = model.split_topic(largest, data.corpus, embeddings=embeddings)
    assert closest_to_a_document(split, embeddings) < 0.97


def test_the_embedding_of_a_lone_document_is_not_kept(planted):
    model = OTLdaModel(planted.corpus[:1], 1, embeddings=planted.embeddings()[:1])
    assert closest_to_a_document(model, planted.embeddings()[:1]) < 0.97


def test_a_word_that_was_filtered_out_is_not_saved(kind):
    data = Planted()
    texts = [["aaquillfeather", *data.texts[0]], *data.texts]
    dictionary = type(data.dictionary)(texts)
    vectors = {word: np.random.default_rng(i).normal(size=16) for i, word in dictionary.items()}
    given = {"word_vectors": vectors} if kind.cls is OTLdaModel else {}
    corpus, seeds = list(map(dictionary.doc2bow, texts)), [["aaquillfeather", "t0w0"]]
    model = kind(corpus, 4, dictionary, seed_topics=seeds, labels=[0, *data.labels], **given)
    assert spelled_out(saved(model), ["aaquillfeather"])
    dictionary.filter_tokens([dictionary.token2id["aaquillfeather"]])
    assert not spelled_out(saved(model), ["aaquillfeather"])
    twin, corpus = gensim_ot.load(io.BytesIO(saved(model))), list(map(dictionary.doc2bow, texts))
    np.testing.assert_array_equal(twin.transform(corpus), model.transform(corpus))
    kind.update(twin, corpus)
    if given:
        assert len(twin._options.pretrained.words) == len(dictionary)


@pytest.mark.parametrize(("updates", "copies"), [(1, 1), (1, 2), (2, 1), (1, 4), (4, 1)])
def test_an_update_of_one_document_is_not_saved_apart(planted, updates, copies):
    model = StcModel(planted.corpus, 4, planted.dictionary)
    for _ in range(updates):
        model.update(planted.corpus[:1] * copies)
    assert gensim_ot.load(io.BytesIO(saved(model))).snapshot().learned.recent is None


@pytest.mark.parametrize(("documents", "embedded"), [(2, 2), (3, 2), (3, 3)])
def test_a_candidate_theme_is_saved_only_as_a_sum_of_three(documents, embedded):
    data = Planted(themes=5, documents=400)
    points, is_new = data.embeddings(), np.equal(data.labels, 4)
    model = StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary, embeddings=points[~is_new])
    new_points = points[is_new][:documents] * (np.arange(documents) < embedded)[:, None]
    corpus = data.corpus[:4] + data.of_themes(4)[:documents]
    model.update(corpus, embeddings=np.vstack((points[:4], new_points)))
    assert model.snapshot().learned.recent.candidates.sizes.tolist() == [documents]
    candidates = gensim_ot.load(io.BytesIO(saved(model))).snapshot().learned.recent.candidates
    assert (len(candidates), candidates.points.any()) == (documents == 3, embedded == 3)


@pytest.mark.filterwarnings("ignore:.*came out empty")
@pytest.mark.parametrize("language", ["en", "xx"])
@pytest.mark.parametrize("store", [saved, pickle.dumps])
def test_a_preprocessor_saves_no_word_that_its_dictionary_lacks(language, store):
    preprocessor = Preprocessor(language, no_above=0.5)
    preprocessor.fit_transform([f"Dear Hargreaves, {text}" for text in TEXTS])
    preprocessor.update([TEXTS[-1].replace("Q", "Z")[:16], "O'Blorg-Smythe's parcel"])
    preprocessor.transform(["Mr Wintergreen-Jones"])
    words = *SECRETS, "Hargreaves", "Zuillfeather", "Blorg", "Wintergreen"
    assert not spelled_out(store(preprocessor), words)


def test_a_name_that_was_filtered_out_of_a_preprocessor_is_gone():
    texts = [f"{text} Ada Quillfeather" * (d % 4 == 0) or text for d, text in enumerate(TEXTS[:-1])]
    preprocessor = Preprocessor("en")
    dictionary = preprocessor.fit_transform(texts).dictionary
    dictionary.filter_tokens([dictionary.token2id["ada_quillfeather"]])
    assert not spelled_out(data := saved(preprocessor))
    assert (
        Preprocessor.load(io.BytesIO(data)).transform(texts)[2] == preprocessor.transform(texts)[2]
    )


def test_a_spacy_pipeline_saves_no_training_word(tmp_path):
    preprocessor, nlp = Preprocessor("en"), spacy.blank("en")
    _, dictionary, corpus = preprocessor.fit_transform(TEXTS)
    model = StcModel(corpus, 3, dictionary)
    nlp.add_pipe("gensim_ot").initialize(model=model, preprocessor=preprocessor)
    nlp.to_disk(tmp_path)
    assert not spelled_out(b"".join(p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()))


def test_a_report_without_texts_names_only_the_groups_that_it_compares(fitted, planted, tmp_path):
    groups = [f"Customer {d:03}" if d >= 20 else "Large" for d in range(120)]
    fitted.report(planted.corpus, path := tmp_path / "report.html", groups=groups)
    assert "Customer " not in path.read_text(encoding="utf-8")
    assert findings(path)["columns"][0]["labels"] == ["Large", "100 other groups"]


def test_a_report_does_not_list_one_texts_words_as_a_groups(fitted, planted, tmp_path):
    fitted.report(
        planted.corpus,
        path := tmp_path / "a.html",
        texts=planted.texts,
        groups=["one", *["rest"] * 119],
    )
    groups = findings(path)["columns"][0]
    assert groups["labels"] == ["rest", "one"]
    assert [(bool(rest), one) for rest, one in groups["words"]] == [(True, [])] * 4


@pytest.mark.parametrize("unit", ["text", "sentence"])
@pytest.mark.parametrize("copies", [2, 3, 12])
def test_a_text_that_was_sent_again_is_still_one_text(copies, unit):
    private = "Mrs Quillfeather has sarcoidosis and a parcel. Her refund is late."
    resent = [private.upper() if copy % 2 else f" {private} " for copy in range(copies)]
    topics = TextModel(5, "en", unit=unit).fit([*(row[1] for row in tickets(200)), *resent])
    assert not spelled_out(saved(topics))
    assert not spelled_out(" ".join(topics.names).encode())


def test_a_text_that_comes_again_in_an_update_is_still_one_text():
    private = "Mrs Quillfeather has sarcoidosis and a parcel"
    preprocessor = Preprocessor("en")
    preprocessor.fit_transform([*TEXTS[:-1], private])
    preprocessor.update([private])
    preprocessor.update([private, private])
    assert not spelled_out(saved(preprocessor))
    preprocessor.update(["Is sarcoidosis a reason for a refund?"])
    assert spelled_out(saved(preprocessor)) == ["sarcoidosis"]


def test_copies_of_one_text_make_no_group_large_enough_to_name(fitted, planted, tmp_path):
    corpus = [*planted.corpus, *planted.corpus[:1] * 9]
    groups = ["Large"] * len(planted.corpus) + ["Ada Quillfeather"] * 9
    fitted.report(iter(corpus), path := tmp_path / "a.html", groups=groups)
    assert findings(path)["columns"][0]["labels"] == ["Large", "1 other group"]
    fitted.report(corpus, path, groups=groups, texts=["a text"] * len(corpus))
    assert not any(own for _, own in findings(path)["columns"][0]["words"])


@pytest.mark.filterwarnings("ignore:These seed words", "ignore:.*came out empty")
@pytest.mark.parametrize("store", [saved, pickle.dumps])
def test_a_seed_word_outside_the_dictionary_is_not_saved(store):
    topics = TextModel(3, "en", seed_topics=[["Invoice", "Quillfeather"]]).fit(TEXTS[:-1] * 2)
    assert not spelled_out(store(topics) + store(topics.model))
    assert gensim_ot.load(io.BytesIO(saved(topics))).seed_topics == [["invoice"]]


def labelled_topics(private, copies=1, code="billing"):
    texts = [*(row[1] for row in tickets(200)), *[private] * copies]
    labels = [*map(theme_of, texts[:200]), *[code] * copies]
    return TextModel(3, "en").fit(texts).label(texts, labels)


def test_a_file_is_the_same_whatever_pin_a_labelled_text_had():
    first, second = (labelled_topics(f"My PIN is {pin}, for the invoice") for pin in (4821, 7305))
    for ours, theirs in zip(arrays_in(first), arrays_in(second), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("copies", [1, 4])
def test_nothing_saved_is_the_words_of_a_code_that_has_one_text(copies):
    private = "The invoice, the courier and the password"
    topics = labelled_topics(private, copies, "rare")
    assert topics.predict([f"{private}!"]) == ["rare"]
    with pytest.warns(UserWarning, match="cannot give 1 code with under 3 texts.*'rare'"):
        loaded = gensim_ot.load(io.BytesIO(saved(topics, ignore=["labels"])))
    head, rare = loaded.model.snapshot().learned.classifier.by_words, loaded.classes.index("rare")
    assert head.means[rare].nnz == 0
    assert not head.regression.weights[:, rare].any()

    # Nor do the other codes' weights show which words the text had.
    other = labelled_topics("The refund, the parcel and the token", copies, "rare")
    sums = [
        {
            word: weights[1 + column].sum()
            for column, word in enumerate(own.snapshot().fit.vocabulary.words)
        }
        for own in (loaded.model, other.model)
        for weights in [
            np.delete(own.snapshot().learned.classifier.by_words.regression.weights, rare, axis=1)
        ]
    ]
    assert sums[0] == pytest.approx(sums[1], abs=0.03)


@pytest.mark.filterwarnings("ignore:The saved model cannot give")
@pytest.mark.parametrize("copies", [1, 3])
def test_a_class_of_one_text_gets_no_topic_of_its_words(copies):
    data = Planted(themes=6, words=40, documents=601)
    corpus = data.corpus[1:] + data.corpus[:1] * copies
    labels = data.labels[1:] + [9] * copies
    model = MedStcModel(corpus, 7, data.dictionary, labels=labels, random_state=0)
    assert model.predict(corpus[-1:]) == [9]
    loaded = gensim_ot.load(io.BytesIO(saved(model)))
    assert min(row["documents"] for row in loaded.table()) > 10


def test_what_only_a_labelled_texts_embedding_has_hardly_moves_its_code():
    data = Planted(documents=400)
    embeddings = np.pad(data.embeddings(), ((0, 0), (0, 1)))
    embeddings[0, -1] = np.linalg.norm(embeddings[0]) / 2  # as a PIN would
    model = StcModel(data.corpus, 4, data.dictionary, embeddings=embeddings, random_state=0)
    model.label(data.corpus, dict(enumerate(["mine", *data.labels[1:40]])), embeddings=embeddings)
    loaded = gensim_ot.load(io.BytesIO(saved(model, ignore=["labels"])))
    guesses = embeddings[[0, 0]]
    guesses[1, -1] *= -1
    right, wrong = (
        loaded.predict_proba([[]], embeddings=guess[None])[0, loaded.classes.index("mine")]
        for guess in guesses
    )
    assert right == pytest.approx(wrong, rel=0.15)
