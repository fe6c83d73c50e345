"""With pretrained vectors, every word counts."""

import copy
import io
import pickle

import meanings
import numpy as np
import pytest
import spacy
from gensim.corpora import Dictionary
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from kinds import reloaded
from meanings import UNSEEN
from planted import dense
from tickets import THEMES, theme_of, tickets

from gensim_ot import OTLdaModel

TEXTS = [row[1].lower().strip(".").split()[1::3] for row in tickets()]
NEW = [words.split() for words in UNSEEN.values()]


def fit(vectors=None, dictionary=None, **options):
    dictionary = dictionary or Dictionary(TEXTS + NEW)
    vectors = meanings.table() if vectors is None else vectors
    corpus = list(map(dictionary.doc2bow, TEXTS))
    return OTLdaModel(corpus, 3, dictionary, word_vectors=vectors, random_state=0, **options)


def bags(model, texts=NEW):
    return list(map(model.id2word.doc2bow, texts))


def numbers(model):
    """Each theme's topic."""
    by_theme = {theme_of(name): topic for topic, name in enumerate(model.names)}
    return [by_theme[theme] for theme in THEMES]


@pytest.fixture(scope="module")
def model():
    return fit()


def test_unseen_words_find_their_topic_in_every_call(model):
    corpus = bags(model)
    shares = model.transform(corpus)
    expected = numbers(model)
    assert shares[range(3), expected].min() > 0.9
    assert model.assign(corpus, threshold=0).tolist() == expected
    assert [row["topic"] for row in model.document_table(corpus)] == expected
    assert model.inference(corpus)[0].argmax(axis=1).tolist() == expected
    np.testing.assert_allclose([dense(model[bow], 3) for bow in corpus], shares, atol=0.011)
    _, by_word, _ = model.get_document_topics(corpus[0] + corpus[1], per_word_topics=True)
    assert sorted(topics[0] for _, topics in by_word) == sorted(expected[:2] * 3)
    assert not set(NEW[0]) & {word for word, _ in model.show_topic(expected[0], 100)}


def test_unseen_words_are_typical_only_near_a_topic():
    strangers = {f"stranger{i}": np.eye(24)[10 + i] for i in range(3)}
    dictionary = Dictionary([*TEXTS, *NEW, list(strangers)])
    corpus = [dictionary.doc2bow(text[: 1 + row % 6]) for row, text in enumerate(TEXTS)]
    model = OTLdaModel(corpus, 3, dictionary, word_vectors=meanings.table() | strangers)
    assert model.assign(bags(model, [list(strangers), *NEW])).tolist() == [-1, *numbers(model)]


@pytest.mark.parametrize("first", [NEW[0], THEMES["billing"].split()[:3]])
def test_a_text_on_two_themes_gets_both(model, first):
    (shares,) = model.transform(bags(model, [first * 2 + NEW[1]]))
    np.testing.assert_allclose(shares[numbers(model)], [2 / 3, 1 / 3, 0], atol=0.06)


def test_the_plan_adds_up_to_the_answer(model):
    (bow,) = bags(model, [["invoice", "rebate", "rebate", "lorry"]])
    for topic, share in enumerate(model.transform([bow])[0]):
        plan = model.transport_plan(bow, topic)
        assert sum(move["share"] for move in plan) == pytest.approx(share, rel=1e-4)
        assert sum(move["mass"] for move in plan) == pytest.approx(1)
    rebate, invoice = model.transport_plan(bow, num_words=2)
    assert (invoice["word"], invoice["topic_word"], invoice["cost"]) == ("invoice", "invoice", 0)
    assert rebate["word"] == "rebate"
    assert rebate["topic_word"] in THEMES["billing"].split()
    assert 0 < rebate["cost"] < 0.6
    assert "rebate" in [text.get_text() for text in model.plot_transport(bow).texts]


def test_a_word_without_a_vector_counts_only_if_training_saw_it():
    vectors = meanings.table()
    del vectors["invoice"], vectors["rebate"]
    model = fit(vectors)
    corpus = bags(model, [["invoice"], ["rebate"]])
    assert model.assign(corpus, threshold=0).tolist() == [numbers(model)[0], -1]
    assert model.transport_plan(corpus[0])[0]["topic_word"] == "invoice"


def test_vectors_of_unseen_words_alone_change_no_answer():
    model = fit({w: v for w, v in meanings.table().items() if w in NEW[0] + NEW[1]})
    assert model.assign(bags(model), threshold=0).tolist() == [-1] * 3
    assert model.assign(bags(model, TEXTS[:1])).tolist() == numbers(model)[:1]


def test_scaled_weights_give_the_same_shares(model):
    scaled = [[(word, count / 100) for word, count in bow] for bow in bags(model, TEXTS)]
    other = OTLdaModel(scaled, 3, model.id2word, word_vectors=meanings.table(), random_state=0)
    (bow,) = bags(model, [["invoice", "lorry"]])
    shares = other.transform([[(word, 0.01) for word, _ in bow]])[0, numbers(other)]
    np.testing.assert_allclose(shares, model.transform([bow])[0, numbers(model)], atol=1e-3)


def test_edits_keep_reading_unseen_words(model):
    billing, delivery, login = numbers(model)
    merged = model.merge_topics([billing, delivery])
    together, again, apart = merged.assign(bags(model), threshold=0)
    assert together == again != apart
    split = reloaded(merged.split_topic(together, bags(model, TEXTS)))
    assert split.assign(bags(model), threshold=0).tolist() == numbers(split)
    dropped = model.drop_topics([login])
    assert dropped.assign(bags(model)[2:], threshold=1e-9).tolist() == [-1]


def test_embeddings_and_vectors_work_together():
    themes = [list(THEMES).index(theme_of(" ".join(text))) for text in TEXTS]
    points = np.eye(8)[themes] + np.random.default_rng(0).normal(size=(len(TEXTS), 8)) / 9
    model = fit(embeddings=points)
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)


def test_words_that_the_dictionary_gains_count_and_are_saved():
    model = fit(dictionary=Dictionary(TEXTS))
    early = reloaded(model)
    model.id2word.add_documents(NEW)
    early.id2word.add_documents(NEW)
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)
    np.testing.assert_array_equal(
        reloaded(model).transform(bags(model)), model.transform(bags(model))
    )

    assert early.word_vectors is None
    assert early.assign(bags(early), threshold=0).tolist() == [-1] * 3
    with pytest.raises(ValueError, match="not the word vectors"):
        early.word_vectors = {word: vector[::-1] for word, vector in meanings.table().items()}
    early.word_vectors = meanings.table()
    np.testing.assert_array_equal(early.transform(bags(early)), model.transform(bags(model)))


def test_an_update_learns_words_that_only_had_vectors(model):
    model = copy.deepcopy(model)
    model.update(bags(model, [*TEXTS[:30], *[[*NEW[0], "invoice"]] * 2]), new_topics="never")
    assert model.get_term_topics("rebate")[0][0] == numbers(model)[0]
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_a_filtered_word_is_not_saved_even_if_unseen(model):
    model = copy.deepcopy(model)
    model.id2word.filter_tokens([model.id2word.token2id[word] for word in ("rebate", "invoice")])
    assert b"rebate" not in pickle.dumps(model)
    np.testing.assert_array_equal(
        reloaded(model).transform(bags(model)), model.transform(bags(model))
    )
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)


def test_a_file_without_words_has_none_but_answers_alike(model):
    file = io.BytesIO()
    model.save(file, ignore=["id2word"])
    assert b"rebate" not in file.getvalue()
    twin = reloaded(model, ignore=["id2word"])
    np.testing.assert_array_equal(twin.transform(bags(model)), model.transform(bags(model)))


def test_copies_keep_the_source(model):
    assert copy.deepcopy(model).word_vectors is model.word_vectors


def test_a_model_without_vectors_takes_none_later():
    with pytest.raises(ValueError, match="not found with word_vectors"):
        OTLdaModel(None, 3, Dictionary(TEXTS)).word_vectors = meanings.table()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("v.vec", {}),
        ("v.BIN", {"binary": True}),
        ("v.bin.gz", {"binary": True}),
        ("glove.txt", {"write_header": False}),
    ],
)
def test_a_file_gives_its_vectors(model, tmp_path, name, options):
    other = fit(meanings.write(tmp_path / name, **options))
    np.testing.assert_array_equal(other.transform(bags(model)), model.transform(bags(model)))


@pytest.mark.parametrize(("header", "separator"), [("", " "), ("", "\t"), ("99 24\n", "\t")])
def test_a_file_as_people_have_it(model, tmp_path, header, separator):
    vectors = meanings.table() | {". . .": np.ones(24, np.float32)}
    lines = [separator.join([word, *map(str, vector), "\n"]) for word, vector in vectors.items()]
    path = tmp_path / "my.bin.txt"
    path.write_text(header + "".join(lines) + "\n", "utf-8-sig", newline="\r\n")
    np.testing.assert_array_equal(fit(path).transform(bags(model)), model.transform(bags(model)))


@pytest.mark.filterwarnings("ignore:The dictionary's ids")
def test_a_saved_kernel_says_nothing_of_filtered_words(model):
    model = copy.deepcopy(model)
    lost = [model.id2word.token2id[word] for word in ("invoice", "parcel")]
    columns = model.snapshot().fit.vocabulary.find(np.array(lost))
    model.id2word.filter_tokens(lost)
    twin = reloaded(model)
    kernel = twin.snapshot().solver.geometry.cost_kernel
    first, second = kernel.far[:][columns]
    np.testing.assert_array_equal(first, second)
    assert len(set(kernel.group[columns])) == 1
    assert not np.isin(np.delete(kernel.near, columns, axis=0), columns).any()
    assert np.isin(kernel.near[columns], columns).all()
    assert twin.transport_costs(bags(twin, TEXTS[:1])).argmin() == numbers(model)[0]


def test_a_spacy_folder_gives_its_vectors(model, tmp_path):
    nlp = spacy.blank("en")
    for word, vector in meanings.table().items():
        nlp.vocab.set_vector(word, vector)
    nlp.to_disk(tmp_path)
    np.testing.assert_array_equal(fit(str(tmp_path)).get_topics(), model.get_topics())


def test_a_fasttext_file_has_a_vector_for_any_spelling(tmp_path):
    trained = FastText(TEXTS, vector_size=24, bucket=2000, workers=1, epochs=30)
    save_facebook_model(trained, str(tmp_path / "v.bin"))
    model = fit(tmp_path / "v.bin", Dictionary([*TEXTS, ["invoices"]]))
    assert model.assign(bags(model, [["invoices"]]), threshold=0).tolist() == numbers(model)[:1]


def test_an_encoder_gets_each_word_once_and_no_document():
    class Encoder:
        def encode(self, texts):
            asked.extend(texts)
            return np.array([meanings.table()[text.split()[0]] for text in texts])

    asked = []
    model = fit(Encoder(), Dictionary([*TEXTS, *NEW, ["lorry_park"]]))
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)
    assert sorted(asked) == sorted([*meanings.table(), "lorry park"])


def test_a_phrase_has_the_mean_of_its_words():
    model = fit(dictionary=Dictionary([*TEXTS, ["lorry_of_crate"]]))
    assert model.assign(bags(model, [["lorry_of_crate"]]), 0).tolist() == numbers(model)[1:2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.vec", None, "no file"),
        ("xx_core_web_lg", None, "spacy download xx_core_web_lg"),
        ("v.kv", pickle.dumps(KeyedVectors(2)), "pickle"),
        ("", None, "no file"),
        ("v.zip", b"PK\x03\x04", "Unpack it"),
        ("v.bin", b"no vectors", "cannot be read as word vectors"),
        ("v.txt", b"invoice,0.1,0.2\n", "at line 1"),
        ("v.vec", b"", "cannot be read as word vectors"),
        ("v.vec", b"9 24\ninvoice 1 2\n", "cannot be read as word vectors"),
        ("v.csv", b"id,text\n1,my invoice is wrong\n", "cannot be read as word vectors"),
    ],
)
def test_a_bad_name_or_file_is_explained(tmp_path, monkeypatch, name, content, message):
    monkeypatch.chdir(tmp_path)
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        fit(name)


@pytest.mark.encoder
def test_an_encoders_name_gives_real_meanings():
    model = fit("sentence-transformers/all-MiniLM-L6-v2")
    assert model.assign(bags(model), threshold=0).tolist() == numbers(model)
