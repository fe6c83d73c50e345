"""A saved file holds what describes topics, and nothing of any one text."""

import io
import pickle

import numpy as np
import pytest
import spacy
from planted import Planted
from tickets import findings, tickets

import gensim_ot
from gensim_ot import OTLdaModel, Preprocessor, StcModel
from gensim_ot.storage import container
from gensim_ot.support.arrays import unit_rows

pytestmark = pytest.mark.filterwarnings("ignore:The dictionary's ids")
SECRETS = "Quillfeather", "sarcoidosis", "ZX48151623", "あきこさんのひみつ"
TEXTS = [*(row[1] for row in tickets(40)), "Mrs {} has {}, account {} {}".format(*SECRETS)]


def saved(thing):
    thing.save(file := io.BytesIO())
    return file.getvalue()


def spelled_out(data, words=SECRETS):
    forms = ((word, word.encode("unicode_escape"), word.encode()) for word in words)
    return [word for word, *own in forms if any(form.lower() in data.lower() for form in own)]


def arrays_in(model):
    def walk(value):
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, dict):
            for item in value.values():
                yield from walk(item)

    return list(walk(container.Source(io.BytesIO(saved(model)), "").read(False)[1]))


def closest_to_a_document(model, embeddings):
    """The largest cosine between a stored vector and an embedding, as given or projected."""
    rows = unit_rows(embeddings)
    points, closest = unit_rows(model._fitted.teacher.projection(rows)), 0
    for array in arrays_in(model):
        if array.dtype.kind == "f" and array.ndim and array.shape[-1] >= 32 and array.size:
            stored = unit_rows(np.atleast_2d(array)[:, :32].astype(np.float32))
            closest = max(closest, (stored @ points.T).max(), (stored @ rows.T).max())
    return closest


def test_a_saved_model_does_not_grow_with_its_documents(kind):
    few, many = (Planted(documents=count) for count in (4000, 8000))
    sizes = [len(saved(kind(data.corpus, 4, data.dictionary))) for data in (few, many)]
    digests = (
        4000 * 12 * (kind.name == "MedStcModel")
    )  # by which labelled documents keep their labels
    assert sizes[1] - digests < 1.02 * sizes[0]
    model = kind(few.corpus[:397], 4, few.dictionary)
    by_document = [array.shape for array in arrays_in(model) if {397, 398} & set(array.shape)]
    assert by_document == [(397,), (397,)] * bool(digests)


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
        assert len(twin._options.pretrained.ids) == len(dictionary)


def test_an_update_of_one_document_is_not_saved_apart(planted):
    model = StcModel(planted.corpus, 4, planted.dictionary)
    model.update(planted.corpus[:1])
    assert gensim_ot.load(io.BytesIO(saved(model)))._fitted.recent.by_word.nnz == 0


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
