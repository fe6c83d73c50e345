"""Words that are too rare for the dictionary count through word vectors, and are never saved."""

import io
import pickle

import meanings
import numpy as np
import pytest
from kinds import reloaded
from meanings import UNSEEN
from text_helpers import TICKETS, TOY, saved_bytes
from tickets import THEMES, read_rows, theme_of, write_rows

import gensim_ot
from gensim_ot import StcModel, TextModel
from gensim_ot.app.cli.commands import main
from gensim_ot.core.geometry.word_space import document_directions
from gensim_ot.storage import container

NEW = list(UNSEEN.values())
TEXTS = TICKETS + NEW  # each of whose words is in one text


def numbers(topics):
    topic_of = {theme_of(name): topic for topic, name in enumerate(topics.names)}
    return [topic_of[theme] for theme in THEMES]


@pytest.fixture(scope="module")
def topics():
    return TextModel(3, TOY, word_vectors=meanings.table()).fit(TEXTS)


def test_they_count_in_the_fit_and_in_new_texts(topics):
    assert "rebate" not in topics.preprocessor.dictionary.token2id
    assert topics.assign(NEW, threshold=0).tolist() == numbers(topics)
    counted = np.bincount(topics.assign(TEXTS, threshold=0)).tolist()
    assert [row["documents"] for row in sorted(topics.table(), key=lambda r: r["topic"])] == counted


def test_they_weigh_as_many_tokens_as_they_are(topics):
    (shares,) = topics.transform(["invoice, postman, lorry and crate"])
    np.testing.assert_allclose(shares[numbers(topics)], [0.25, 0.75, 0], atol=0.06)


def test_a_bag_carries_them_to_the_model(topics):
    corpus = topics.encode(["", *NEW]).corpus
    shares = topics.transform(["", *NEW])
    assert list(corpus) == [[]] * 4
    np.testing.assert_allclose(topics.model.transform(corpus[::-1]), shares[::-1], rtol=1e-4)
    (move,) = topics.model.transport_plan(corpus[2])
    assert move["word"] == "postman, lorry, crate"
    assert move["topic_word"] in THEMES["delivery"].split()
    assert move["share"] == pytest.approx(shares[2].max(), rel=1e-4)


@pytest.mark.filterwarnings("ignore:These texts have no themes")
def test_they_draw_the_texts_of_a_fit_together(monkeypatch):
    """Each text has one word of the dictionary. Those never meet, and their vectors are noise."""
    rng = np.random.default_rng(0)
    letters = "bcdfghjklmnpqrstvwxz"
    vectors = {}
    texts = []
    for row in range(240):
        common = f"co{letters[row % 3]}{letters[row // 12]}"
        rare = [f"ra{letters[row // 20]}{letters[row % 20]}{end}" for end in "aiou"]
        vectors |= {word: meanings.vector(word, list(THEMES)[row % 3]) for word in rare}
        vectors[common] = rng.normal(size=24)
        texts.append(" ".join([common, *rare]))
    placed = []

    def recorded(*arguments):
        placed.append(document_directions(*arguments))
        return placed[-1]

    monkeypatch.setattr(
        "gensim_ot.core.initialization.document_clusters.document_directions", recorded
    )
    TextModel(3, TOY, word_vectors=vectors).fit(texts)
    cosines = placed[0][:120] @ placed[0][120:].T  # of texts without a word in common
    assert cosines[::3, ::3].mean() > cosines[::3, 1::3].mean() + 0.05


def test_they_survive_a_corpus_on_disk_and_a_restart():
    options = {"word_vectors": meanings.table(), "model_options": {"memory_budget": 0}}
    topics = TextModel(3, TOY, **options).fit(TEXTS[-54:])
    assert sum(row["documents"] for row in topics.table()) == 54
    with pytest.warns(gensim_ot.GensimOtWarning):
        topics.update([*TEXTS[:239], "rebate"])
    assert topics.assign(NEW[1:], threshold=0).tolist() == numbers(topics)[1:]


def test_stop_words_do_not_count(topics):
    other = TextModel(3, TOY, word_vectors=meanings.table(), stop_words=["lorry"]).fit(TEXTS)
    assert other.assign(["lorry", *TEXTS[:20]], threshold=0)[0] == -1
    assert topics.assign(["lorry"], threshold=0)[0] >= 0


def test_they_are_not_saved_and_a_loaded_model_needs_no_source(topics):
    assert b"rebate" not in saved_bytes(topics) + pickle.dumps(topics.model)
    loaded = reloaded(topics)
    with pytest.warns(gensim_ot.GensimOtWarning, match="Only the dictionary's words count"):
        np.testing.assert_array_equal(loaded.transform(TEXTS[:9]), topics.transform(TEXTS[:9]))
    assert loaded.assign([NEW[0], *TEXTS[:20]], threshold=0)[0] == -1
    loaded.set_params(word_vectors=meanings.table())
    np.testing.assert_array_equal(loaded.transform(NEW), topics.transform(NEW))


def test_a_loaded_model_opens_its_file_again_or_says_once_that_it_is_gone(tmp_path):
    path = meanings.write(tmp_path / "v.vec")
    topics = TextModel(3, TOY, word_vectors=path).fit(TEXTS)
    file = saved_bytes(topics)
    pickled = pickle.dumps(topics)
    np.testing.assert_array_equal(
        gensim_ot.load(io.BytesIO(file)).transform(NEW), topics.transform(NEW)
    )
    path.unlink()
    for loaded in gensim_ot.load(io.BytesIO(file)), pickle.loads(pickled):
        with pytest.warns(gensim_ot.GensimOtWarning, match="Only the dictionary's words count"):
            loaded.transform(TEXTS[:9])
        np.testing.assert_array_equal(loaded.transform(TEXTS[:9]), topics.transform(TEXTS[:9]))
    meanings.write(path)
    np.testing.assert_array_equal(
        loaded.set_params(word_vectors=path).transform(NEW), topics.transform(NEW)
    )


@pytest.mark.parametrize("in_options", [False, True])
def test_a_source_that_json_could_hold_is_not_saved_either(in_options):
    given = {"word_vectors": {word: vector.tolist() for word, vector in meanings.table().items()}}
    topics = TextModel(3, TOY, **{"model_options": given} if in_options else given).fit(TEXTS)
    assert topics.assign(NEW, threshold=0).tolist() == numbers(topics)
    assert b"rebate" not in saved_bytes(topics) + pickle.dumps(topics)


def test_a_file_cannot_make_a_folder_be_opened(tmp_path, topics):
    kind, state = container.SavedFile(io.BytesIO(saved_bytes(topics)), "saved").read(trusted=False)
    state["word_vectors"] = state["arguments"]["word_vectors"] = str(tmp_path)
    container.write(tmp_path / "edited", kind, state)
    assert gensim_ot.load(tmp_path / "edited").word_vectors is None


def test_texts_encoded_with_other_vectors_are_refused(topics):
    other = TextModel(3, TOY).fit(TEXTS)
    with pytest.raises(ValueError, match="word vectors"):
        other.transform(topics.encode(NEW))


def test_another_model_refuses_vectors():
    with pytest.raises(ValueError, match="StcModel cannot use word_vectors"):
        TextModel(3, TOY, model_class=StcModel, word_vectors=meanings.table()).fit(TEXTS)


def test_the_command_reads_them_in_every_step(tmp_path, monkeypatch, capsys):
    def run(command):
        assert main(command.split()) == 0, capsys.readouterr().err

    def last_themes(path):
        return [theme_of(row["name"]) for row in read_rows(path)[-3:]]

    monkeypatch.chdir(tmp_path)
    meanings.write(tmp_path / "v.vec")
    write_rows("first.csv", [[text] for text in TEXTS], ["body"])
    write_rows("new.csv", [[text.split()[0]] for text in NEW], ["body"])
    write_rows("later.csv", [[f"{text} again"] for text in TEXTS[:9]], ["body"])
    run(f"fit first.csv --topics 3 --language {TOY} --word-vectors v.vec --out out")
    assert last_themes("out/documents.csv") == list(THEMES)
    assert b"rebate" not in (tmp_path / "out/model.bin").read_bytes()

    (tmp_path / "v.vec").rename("moved.vec")
    run("assign out new.csv --out without.csv")
    assert "give --word-vectors" in capsys.readouterr().err
    assert [row["topic"] for row in read_rows("without.csv")] == ["-1"] * 3
    run("assign out new.csv --word-vectors moved.vec --out with.csv")
    assert last_themes("with.csv") == list(THEMES)

    before = read_rows("out/documents.csv")
    run("update out later.csv --word-vectors moved.vec")
    run("assign out new.csv --out again.csv")
    assert last_themes("again.csv") == list(THEMES)
    run("undo out")  # which reads the folder's rows, and no vectors
    assert read_rows("out/documents.csv") == before
