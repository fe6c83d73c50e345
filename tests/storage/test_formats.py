"""What was saved in every released format still opens, answers and learns."""

import gzip
import io
import json
import shutil
from dataclasses import MISSING, fields
from pathlib import Path

import numpy as np
import pytest
import spacy
from file_contents import closest_to_a_document, saved, spelled_out
from gensim.models import LdaModel
from kinds import KINDS, reloaded
from tickets import read_rows, tickets, write_rows

import gensim_ot
from gensim_ot.app.cli.commands import main
from gensim_ot.storage import schema
from gensim_ot.storage.container import FORMAT
from gensim_ot.storage.fields import Nullable, Record, Tagged, WithTopics

FOLDER = Path(__file__).parents[1] / "formats"
# A MedStcModel of format 3 has its labels, and says so when it is saved without them.
pytestmark = pytest.mark.filterwarnings("ignore:The saved model has the classifier")


def every(pattern, slow_formats=()):
    """Run a test on each such fixture. In `slow_formats`, only the slow suite does."""
    cases = [
        pytest.param(
            path,
            id=f"{path.parent.name}-{path.name}",
            marks=[pytest.mark.slow] if int(path.parent.name) in slow_formats else [],
        )
        for path in sorted(FOLDER.glob(f"*/{pattern}"))
    ]
    return pytest.mark.parametrize("path", cases)


def recorded(path):
    return json.loads((path.parent / f"{path.name.split('.')[0]}.json").read_text())


def assert_as_recorded(model, expected):
    np.testing.assert_array_equal(model.get_topics(), expected["topics"])
    assert model.history == expected["history"]
    assert [model.show_topic(k, 1)[0][0] for k in range(model.num_topics)] == expected["top_words"]
    for call, recorded_answer in expected["answers"].items():
        answer = getattr(model, call)(expected["corpus"])
        if call == "transport_costs" and not expected["corpus"][-1]:
            # Its release recorded an empty document as a perfect match.
            answer = answer[:-1]
            recorded_answer = recorded_answer[:-1]
        if call == "transform":  # the promise is the main topic
            np.testing.assert_allclose(answer, recorded_answer, atol=0.1)
            assert main_topics(answer) == main_topics(recorded_answer)
        elif call == "bound":
            assert answer == pytest.approx(recorded_answer, rel=0.05)
        else:
            np.testing.assert_allclose(answer, recorded_answer, rtol=1e-3, atol=1e-5)
    embedded = expected.get("embedded")
    if embedded:
        shares = model.transform(expected["corpus"], embeddings=embedded["embeddings"])
        assert main_topics(shares) == main_topics(embedded["shares"])


def main_topics(shares):
    return np.argmax(shares, axis=1).tolist()


@every("*.model*")
def test_a_saved_model_gives_its_recorded_answers(path, tmp_path):
    expected = recorded(path)
    cls = getattr(gensim_ot, expected["class"])
    assert_as_recorded(cls.load(path), expected)

    # The rest is done with a mapped model, which has the most that could go wrong.
    data = path.read_bytes()
    (tmp_path / "model").write_bytes(gzip.decompress(data) if path.suffix == ".gz" else data)
    model = cls.load(tmp_path / "model", mmap="r")
    assert_as_recorded(model, expected)
    if path.parent.name == "3":  # its scores repeat the training labels, which saving drops
        expected["answers"].pop("decision_function", None)
    assert_as_recorded(reloaded(model), expected)
    before = model.get_topics()[:, 7].max()
    model.update([*expected["corpus"], [(0, 1), (7, 50)]])
    assert model.get_topics()[:, 7].max() > max(before, 1e-3)


@every("*.model*")
def test_gensims_load_opens_it_too(path):
    assert_as_recorded(LdaModel.load(str(path)), recorded(path))


def test_a_model_of_format_1_can_be_followed_by_other_data():
    file = io.BytesIO((FOLDER / "1/stc.model").read_bytes() + b"more")
    assert_as_recorded(gensim_ot.StcModel.load(file), recorded(FOLDER / "1/stc.model"))
    assert file.read() == b"more"


def test_the_present_format_has_a_fixture_of_every_model():
    classes = {recorded(path)["class"] for path in FOLDER.glob(f"{FORMAT}/*.model")}
    assert classes == {kind.name for kind in KINDS}


def records(field):
    if isinstance(field, Nullable | WithTopics):
        yield from records(field.field)
    elif isinstance(field, Tagged):
        for record in field.records.values():
            yield from records(record)
    elif isinstance(field, Record):
        yield field
        for key, (_, inner) in field.fields.items():
            if key != "earlier":  # which is the same record again
                yield from records(inner)


def test_the_schema_leaves_no_lasting_field_out(kind):
    model = schema.MODELS[kind.name]
    assert model.module == kind.cls.__module__
    for record in (*records(model.options), *records(model.learned)):
        if record.kind is dict:  # the names and their holder, whose classes are not the core's
            continue
        is_solver = hasattr(record.kind, "local_step")  # whose defaults mark what training needs
        lasting = {f.name for f in fields(record.kind) if f.default is MISSING or not is_solver}
        unsaved = {"examples", "meanings", "sets"}
        assert lasting - unsaved <= {name for name, _ in record.fields.values()}


@every("preprocessor.gz")
def test_a_saved_preprocessor_reads_text_as_it_did(path):
    prepared = gensim_ot.Preprocessor.load(path).transform(["The FOX of New York, and a yak"])
    assert prepared.texts == [["fox", "new_york"]]


@pytest.mark.filterwarnings("ignore:update got")
@every("used-*.gz")
def test_a_used_model_keeps_its_topics_and_sheds_what_was_private(path):
    expected = np.load(path.with_suffix(".npz"))
    model = gensim_ot.load(path)
    corpus = [model.id2word.doc2bow(text.split()) for text in expected["texts"]]
    assert model.names == expected["names"].tolist()
    np.testing.assert_allclose(model.get_topics(), expected["topics"], 1e-6)
    for key, given in ("by_words", {}), ("by_embeddings", {"embeddings": expected["embeddings"]}):
        assert (model.assign(corpus, 0, **given) == expected[key]).mean() >= 0.97
    assert not spelled_out(saved(model))
    assert closest_to_a_document(model, expected["training_embeddings"]) < 0.995
    labels = {"labels": [d % 6 for d in range(200)]} if hasattr(model, "classes") else {}
    model.update(corpus, embeddings=expected["embeddings"], **labels)
    assert model.names[1] == "Billing"


@every("preprocessor-private.gz")
def test_a_preprocessor_that_is_saved_again_has_no_rare_word(path):
    assert not spelled_out(saved(gensim_ot.Preprocessor.load(path)))


@pytest.mark.parametrize("version", range(2, FORMAT + 1))
def test_a_later_spacy_component_keeps_its_topics(version):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("gensim_ot")
    component.from_bytes(gzip.decompress((FOLDER / f"{version}/component.gz").read_bytes()))
    topic, _ = max(nlp("an invoice, a refund and a charge")._.topics, key=lambda pair: pair[1])
    assert component._model.names[topic] == "Billing"
    assert not spelled_out(component.to_bytes())


@every("folder", slow_formats=[2, 4])
def test_a_commands_folder_is_assigned_edited_and_restored(path, tmp_path):
    out = str(shutil.copytree(path, tmp_path / "out"))
    topics = read_rows(path / "topics.csv")
    documents = read_rows(path / "documents.csv")
    rows = [[row["body"], "a far longer text in another column " * 9] for row in documents]
    source = str(write_rows(tmp_path / "new.csv", rows, ["body", "text"]))
    assert main(["assign", out, source, "--out", str(tmp_path / "found.csv")]) == 0
    assert [r["name"] for r in read_rows(tmp_path / "found.csv")] == [r["name"] for r in documents]
    assert main(["fit", source, "--out", out]) == 1
    assert main(["merge", out, "0", "1"]) == main(["undo", out]) == 0
    again = read_rows(tmp_path / "out/topics.csv")
    assert {r["topic"]: r["name"] for r in again} == {r["topic"]: r["name"] for r in topics}
    later = [row | {"body": f"{row['body']} Again."} for row in documents[:20]]
    later += [row | {"id": f"new-{row['id']}"} for row in later]
    source = str(write_rows(tmp_path / "later.csv", [r.values() for r in later], list(later[0])))
    assert main(["update", out, source]) == 0
    updated = read_rows(tmp_path / "out/documents.csv")
    assert len(updated) == len(documents) + 20
    assert [row["body"] for row in updated[:20]] == [row["body"] for row in later[:20]]


@every("labelled-folder*", slow_formats=[4])
def test_a_labelled_folder_keeps_its_labels_and_checks(path, tmp_path):
    def codes(folder):
        rows = read_rows(folder / "documents.csv")
        return [(row["topic"], row["code"], row["labelled"]) for row in rows]

    out = shutil.copytree(path, tmp_path / "out")
    assert main(["rename", str(out), "0=Billing"]) == 0
    assert codes(out) == codes(path)
    before, after = (read_rows(folder / "code-shares.csv") for folder in (path, out))
    assert [(r["code"], r["checked"]) for r in after] == [(r["code"], "15") for r in before]
    assert [float(r["share"]) for r in after] == pytest.approx([float(r["share"]) for r in before])
    assert not len(gensim_ot.load(out / "model.bin").snapshot().learned.classifier.labelled.keys)
    for _ in range(4):
        assert main(["undo", str(out)]) == 0
    assert [labelled for *_, labelled in codes(out)] == ["True"] * 12 + ["False"] * 58


@every("text-model.gz")
def test_a_text_model_keeps_its_topics_and_codes(path):
    expected = recorded(path)
    topics = gensim_ot.load(path)
    texts = [row[1] for row in tickets(90)]
    assert topics.names == expected["names"]
    assert topics.assign(texts, 0).tolist() == expected["topics"]
    assert topics.predict(texts) == expected["codes"]
    assert not spelled_out(saved(topics))


@every("several-codes.gz")
def test_a_text_model_keeps_its_several_codes_and_its_non_answers(path):
    expected = recorded(path)
    topics = gensim_ot.load(path)
    assert topics.predict(expected["texts"]) == expected["codes"]
    assert topics.encode(expected["texts"]).non_answers == [90, 91]


def test_the_labels_of_format_3_are_carried_over_as_the_changelog_says():
    topics = gensim_ot.load(FOLDER / "3/text-model.gz")
    texts = [row[1] for row in tickets(90)]
    labels = {row["document"]: row["code"] for row in topics.code_table(texts) if row["labelled"]}
    assert (len(labels), labels[0]) == (30, "login")
    with pytest.warns(UserWarning, match="not your 30 labels"):
        again = reloaded(topics)
    assert again.label(texts, labels, replace=True).predict(texts)[:30] == list(labels.values())


def test_a_spacy_component_of_format_1_answers_as_it_did():
    nlp = spacy.blank("xx")
    nlp.add_pipe("gensim_ot").from_bytes(gzip.decompress((FOLDER / "1/component.gz").read_bytes()))
    topics = nlp("a fox, a cat and a van")._.topics
    np.testing.assert_allclose(topics, [(0, 0.021153), (1, 0.978847)], atol=1e-4)
