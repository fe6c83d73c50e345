"""A saved file holds what describes topics, and nothing of any one text."""

import io
import pickle

import numpy as np
import pytest
import spacy
from file_contents import SECRETS, arrays_in, closest_to_a_document, saved, spelled_out
from gensim.corpora import Dictionary
from kinds import KINDS, reloaded
from planted import Planted
from tickets import findings, theme_of, tickets

from gensim_ot import MedStcModel, OTLdaModel, Preprocessor, StcModel, TextModel

pytestmark = pytest.mark.filterwarnings("ignore:The dictionary's ids")
# For what does not depend on the kind of model.
one_kind = pytest.mark.parametrize("kind", KINDS[:1], indirect=True, ids=lambda kind: kind.name)

TEXTS = [*(row[1] for row in tickets(40)), "Mrs {} has {}, account {} {}".format(*SECRETS)]


def text_model(num_topics, **options):
    """Any language shows what is saved, and English takes longer to load and to save."""
    return TextModel(num_topics, "xx", stop_words=["the", "and"], **options)


@pytest.mark.slow
def test_a_saved_model_does_not_grow_with_its_documents(kind):
    few = Planted(documents=4000)
    many = Planted(documents=8000)
    smaller = saved(kind(few.corpus, 4, few.dictionary))
    larger = saved(kind(many.corpus, 4, many.dictionary))
    assert len(larger) < 1.02 * len(smaller)


def test_no_saved_array_has_a_row_per_document(kind):
    data = Planted(documents=397, length=10)
    model = kind(data.corpus, 4, data.dictionary)
    assert [array.shape for array in arrays_in(model) if {397, 398} & set(array.shape)] == []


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
    dictionary = Dictionary(texts)
    vectors = {word: np.random.default_rng(i).normal(size=16) for i, word in dictionary.items()}
    given = {"word_vectors": vectors} if kind.cls is OTLdaModel else {}
    corpus = list(map(dictionary.doc2bow, texts))
    seeds = [["aaquillfeather", "t0w0"]]
    model = kind(corpus, 4, dictionary, seed_topics=seeds, labels=[0, *data.labels], **given)
    assert spelled_out(saved(model), ["aaquillfeather"])
    dictionary.filter_tokens([dictionary.token2id["aaquillfeather"]])
    assert not spelled_out(saved(model), ["aaquillfeather"])
    twin = reloaded(model)
    corpus = list(map(dictionary.doc2bow, texts))
    np.testing.assert_array_equal(twin.transform(corpus), model.transform(corpus))
    kind.update(twin, corpus)
    if given:
        assert len(twin.snapshot().fit.pretrained.words) == len(dictionary)


@pytest.mark.filterwarnings("ignore::gensim_ot.ConvergenceWarning")
@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("has_vectors", [False, True])
def test_a_filtered_word_cannot_be_looked_up_by_its_place(exact, has_vectors):
    data = Planted(documents=40)
    vectors = data.vectors() if has_vectors else None
    model = OTLdaModel(data.corpus, 4, data.dictionary, word_vectors=vectors, exact=exact, passes=1)
    lost = model.snapshot().fit.vocabulary.words.index("t0w0")
    data.dictionary.filter_tokens([data.dictionary.token2id["t0w0"]])
    geometry = reloaded(model.merge_topics([[0, 1]])).snapshot().solver.geometry
    unplaced = np.flatnonzero(~geometry.embedding.any(axis=1)).tolist()
    # The exact method needs every place, and one that was learned names no word.
    assert unplaced == ([] if exact and not has_vectors else [lost])
    if has_vectors and not exact:
        has_it_as_neighbour = (geometry.cost_kernel.near == lost).any(axis=1)
        assert np.flatnonzero(has_it_as_neighbour).tolist() == [lost]


@pytest.mark.parametrize(("updates", "copies"), [(1, 1), (1, 2), (2, 1), (1, 4), (4, 1)])
def test_an_update_of_one_document_is_not_saved_apart(planted, updates, copies):
    model = StcModel(planted.corpus, 4, planted.dictionary)
    for _ in range(updates):
        model.update(planted.corpus[:1] * copies)
    assert reloaded(model).snapshot().learned.recent is None


@pytest.mark.parametrize(("documents", "embedded"), [(2, 2), (3, 2), (3, 3)])
def test_a_candidate_theme_is_saved_only_as_a_sum_of_three(documents, embedded):
    data = Planted(themes=5, documents=400)
    embeddings = data.embeddings()
    is_new = np.equal(data.labels, 4)
    model = StcModel(data.of_themes(0, 1, 2, 3), 4, data.dictionary, embeddings=embeddings[~is_new])
    new_embeddings = embeddings[is_new][:documents] * (np.arange(documents) < embedded)[:, None]
    corpus = data.corpus[:4] + data.of_themes(4)[:documents]
    model.update(corpus, embeddings=np.vstack((embeddings[:4], new_embeddings)))
    assert model.snapshot().learned.recent.candidates.sizes.tolist() == [documents]
    candidates = reloaded(model).snapshot().learned.recent.candidates
    assert (len(candidates), candidates.projected.any()) == (documents == 3, embedded == 3)


@pytest.mark.filterwarnings("ignore:.*came out empty")
@pytest.mark.parametrize("language", ["en", "xx"])
def test_a_preprocessor_saves_no_word_that_its_dictionary_lacks(language):
    preprocessor = Preprocessor(language, no_above=0.5)
    preprocessor.fit_transform([f"Dear Hargreaves, {text}" for text in TEXTS])
    preprocessor.update([TEXTS[-1].replace("Q", "Z")[:16], "O'Blorg-Smythe's parcel"])
    preprocessor.transform(["Mr Wintergreen-Jones"])
    words = *SECRETS, "Hargreaves", "Zuillfeather", "Blorg", "Wintergreen"
    assert not spelled_out(saved(preprocessor) + pickle.dumps(preprocessor), words)


def test_a_name_that_was_filtered_out_of_a_preprocessor_is_gone():
    texts = TEXTS[:-1]
    texts[::4] = [f"{text} Ada Quillfeather" for text in texts[::4]]
    preprocessor = Preprocessor("en")
    dictionary = preprocessor.fit_transform(texts).dictionary
    dictionary.filter_tokens([dictionary.token2id["ada_quillfeather"]])
    data = saved(preprocessor)
    assert not spelled_out(data)
    loaded = Preprocessor.load(io.BytesIO(data))
    assert loaded.transform(texts).corpus == preprocessor.transform(texts).corpus


def test_a_spacy_pipeline_saves_no_training_word(tmp_path):
    preprocessor = Preprocessor("en")
    nlp = spacy.blank("en")
    _, dictionary, corpus = preprocessor.fit_transform(TEXTS)
    model = StcModel(corpus, 3, dictionary)
    nlp.add_pipe("gensim_ot").initialize(model=model, preprocessor=preprocessor)
    nlp.to_disk(tmp_path)
    assert not spelled_out(b"".join(p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()))


@one_kind
def test_a_report_without_texts_names_only_the_groups_that_it_compares(fitted, planted, tmp_path):
    groups = [f"Customer {d:03}" if d >= 20 else "Large" for d in range(120)]
    path = tmp_path / "report.html"
    fitted.report(planted.corpus, path, groups=groups)
    assert "Customer " not in path.read_text(encoding="utf-8")
    assert findings(path)["columns"][0]["labels"] == ["Large", "100 other groups"]


@one_kind
def test_a_report_does_not_list_one_texts_words_as_a_groups(fitted, planted, tmp_path):
    path = tmp_path / "report.html"
    fitted.report(planted.corpus, path, texts=planted.texts, groups=["one", *["rest"] * 119])
    groups = findings(path)["columns"][0]
    assert groups["labels"] == ["rest", "one"]
    assert [(bool(rest), one) for rest, one in groups["words"]] == [(True, [])] * 4


@pytest.mark.parametrize(("copies", "unit"), [(3, "text"), (12, "text"), (3, "sentence")])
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


@one_kind
def test_copies_of_one_text_make_no_group_large_enough_to_name(fitted, planted, tmp_path):
    corpus = [*planted.corpus, *planted.corpus[:1] * 9]
    groups = ["Large"] * len(planted.corpus) + ["Ada Quillfeather"] * 9
    path = tmp_path / "report.html"
    fitted.report(iter(corpus), path, groups=groups)
    assert findings(path)["columns"][0]["labels"] == ["Large", "1 other group"]
    fitted.report(corpus, path, groups=groups, texts=["a text"] * len(corpus))
    assert not any(words for _, words in findings(path)["columns"][0]["words"])


@pytest.mark.filterwarnings("ignore:These seed words", "ignore:.*came out empty")
def test_a_seed_word_outside_the_dictionary_is_not_saved():
    topics = text_model(3, seed_topics=[["Invoice", "Quillfeather"]]).fit(TEXTS[:-1] * 2)
    for thing in topics, topics.model:
        assert not spelled_out(saved(thing) + pickle.dumps(thing))
    assert reloaded(topics).seed_topics == [["invoice"]]


def labelled_topics(private, copies=1, code="billing"):
    texts = [*(row[1] for row in tickets(200)), *[private] * copies]
    labels = [*map(theme_of, texts[:200]), *[code] * copies]
    return text_model(3).fit(texts).label(texts, labels)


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
        loaded = reloaded(topics, ignore=["labels"])
    head = loaded.model.snapshot().learned.classifier.by_words
    rare = loaded.classes.index("rare")
    assert head.means[rare].nnz == 0
    assert not head.regression.weights[:, rare].any()

    def other_codes_weights(model):
        weights = model.snapshot().learned.classifier.by_words.regression.weights
        sums = np.delete(weights, rare, axis=1).sum(axis=1)[1:]  # the first is the intercept
        return dict(zip(model.snapshot().fit.vocabulary.words, sums, strict=False))

    # Nor do the other codes' weights show which words the text had.
    other = labelled_topics("The refund, the parcel and the token", copies, "rare")
    expected = other_codes_weights(other.model)
    assert other_codes_weights(loaded.model) == pytest.approx(expected, abs=0.03)


@pytest.mark.filterwarnings("ignore:The saved model cannot give")
@pytest.mark.parametrize(("copies", "seed"), [(1, 0), (3, 0), (3, 2), (3, 3)])
def test_a_class_of_one_text_gets_no_topic_of_its_words(copies, seed):
    data = Planted(themes=6, words=40, documents=601)
    corpus = data.corpus[1:] + data.corpus[:1] * copies
    labels = data.labels[1:] + [9] * copies
    model = MedStcModel(corpus, 7, data.dictionary, labels=labels, random_state=seed)
    assert model.predict(corpus[-1:]) == [9]
    loaded = reloaded(model)
    assert min(row["documents"] for row in loaded.table()) > 10


def test_what_only_a_labelled_texts_embedding_has_hardly_moves_its_code():
    data = Planted(documents=400)
    embeddings = np.pad(data.embeddings(), ((0, 0), (0, 1)))
    embeddings[0, -1] = np.linalg.norm(embeddings[0]) / 2  # as a PIN would
    model = StcModel(data.corpus, 4, data.dictionary, embeddings=embeddings, random_state=0)
    model.label(data.corpus, dict(enumerate(["mine", *data.labels[1:40]])), embeddings=embeddings)
    loaded = reloaded(model, ignore=["labels"])
    guesses = embeddings[[0, 0]]
    guesses[1, -1] *= -1
    right, wrong = (
        loaded.predict_proba([[]], embeddings=guess[None])[0, loaded.classes.index("mine")]
        for guess in guesses
    )
    assert right == pytest.approx(wrong, rel=0.15)
