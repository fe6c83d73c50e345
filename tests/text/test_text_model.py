"""Raw texts in, findings out."""

import copy
import inspect
import io
import pickle

import numpy as np
import pandas as pd
import pytest
import spacy
from kinds import reloaded
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from text_helpers import DATES, PRODUCTS, TICKET_THEMES, TICKETS, TOY, saved_bytes
from tickets import THEMES, findings, theme_of

import gensim_ot
from gensim_ot import MedStcModel, StcModel, TextModel
from gensim_ot.models.pretrained.encoder import _PROBE
from gensim_ot.storage import container

NEW = [
    f"The {a} and the {b}" for a in ("mask", "vaccine", "clinic") for b in ("nurse", "virus")
] * 9


class ByTheme:
    """An encoder that knows synonyms which no training text has."""

    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        noise = np.random.default_rng(0).normal(0, 0.05, (len(texts), 8))
        themes = (
            theme_of(text.replace("shipment", "parcel") + " invoice" * ("mask" in text))
            for text in texts
        )
        return np.eye(8)[[list(THEMES).index(theme) for theme in themes]] + noise


@pytest.fixture(scope="module")
def shared():
    return TextModel(3, TOY, preprocessor_options={"phrases": False}).fit(TICKETS)


@pytest.fixture
def topics(shared):
    return copy.deepcopy(shared)


def test_every_model_finds_the_themes_and_is_saved_whole(kind):
    topics = TextModel(3, TOY, model_class=kind.cls).fit(iter(TICKETS), TICKET_THEMES)
    assert isinstance(topics.model, kind.cls)
    assert [theme_of(topics.names[k].lower()) for k in topics.assign(TICKETS, 0)] == TICKET_THEMES
    for twin in reloaded(topics), pickle.loads(pickle.dumps(topics)):
        assert twin.get_params() == topics.get_params()
        assert twin.model.id2word is twin.preprocessor.dictionary
        np.testing.assert_array_equal(twin.transform(TICKETS), topics.transform(TICKETS))


def test_it_gives_what_the_gensim_side_gives(shared):
    corpus = shared.preprocessor.transform(TICKETS).corpus
    model = shared.model
    data = {"product": PRODUCTS}
    assert shared.document_table(TICKETS, threshold=0.1) == model.document_table(
        corpus, TICKETS, threshold=0.1
    )
    assert shared.representative_documents(TICKETS, 2) == model.representative_documents(
        corpus, 2, TICKETS
    )
    assert shared.prevalence(TICKETS, DATES, period="month") == model.prevalence(
        corpus, DATES, period="month"
    )
    assert shared.effects(TICKETS, "product", data) == model.effects(corpus, "product", data)
    assert [
        {k: row[k] for k in row if k != "description"} for row in shared.table(3)
    ] == model.table(3)
    assert (
        shared.plot_prevalence(TICKETS, DATES, [0], period="quarter").lines[0].get_xdata().size == 4
    )
    assert list(inspect.signature(shared.split_topic).parameters) == ["topic", "texts", "into"]


def test_a_wrong_argument_is_refused_with_the_name_of_the_call(shared):
    with pytest.raises(TypeError, match=r"TextModel\.prevalence\(\): missing .* 'by'"):
        shared.prevalence(TICKETS)
    with pytest.raises(TypeError, match=r"TextModel\.assign\(\): .* 'treshold'"):
        shared.assign(TICKETS, treshold=0.1)


def test_the_report_quotes_the_texts(shared, tmp_path):
    shared.report(pd.Series(TICKETS), tmp_path / "report.html", dates=DATES)
    report = findings(tmp_path / "report.html")
    assert report["hasTexts"]
    assert report["periods"]["starts"][0] == "2024-01-01"


def test_it_is_a_scikit_learn_transformer(shared):
    with pytest.raises(NotFittedError):
        clone(shared).transform(TICKETS)
    pipeline = make_pipeline(TextModel(5), LogisticRegression())
    assert (
        pipeline.set_params(textmodel__num_topics=3)
        .fit(TICKETS, TICKET_THEMES)
        .score(TICKETS, TICKET_THEMES)
        == 1
    )
    assert pipeline[0].get_feature_names_out().tolist() == pipeline[0].names
    np.testing.assert_array_equal(
        clone(shared).fit_transform(iter(TICKETS)), shared.transform(TICKETS)
    )


@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_the_encoder_is_never_forgotten():
    encoder = ByTheme()
    topics = TextModel(3, TOY, encoder).fit([*TICKETS, *TICKETS[:9], "", None])
    assert sorted(encoder.seen) == sorted({*TICKETS, _PROBE})
    delivery = topics.assign(["parcel courier"], 0)[0]
    assert topics.assign(["shipment", " "], 0).tolist() == [delivery, -1]
    assert topics.transform([None]).shape == (1, 3)
    assert topics.merge_topics([[0, 1]]).assign(["shipment"], 0) >= 0
    loaded = reloaded(topics)
    with pytest.raises(ValueError, match="set_params"):
        loaded.transform(["shipment"])
    assert loaded.set_params(encoder=encoder).assign(["shipment"], 0) == delivery


def test_a_file_cannot_choose_an_encoder_to_open(tmp_path):
    saved = saved_bytes(TextModel(3, TOY, ByTheme()).fit(TICKETS))
    kind, state = container.SavedFile(io.BytesIO(saved), "saved").read(trusted=False)
    for name in "someone/model", "../model", "/models/mine":
        state["arguments"]["encoder"] = name
        state["encoder"] = {"name": name, "probe": [1.0]}
        container.write(tmp_path / "edited", kind, state)
        with pytest.raises(ValueError, match="If you trust it"):
            gensim_ot.load(tmp_path / "edited").transform(TICKETS)


@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_an_update_learns_new_words_and_leaves_an_edited_twin_alone(topics):
    twin = topics.merge_topics([[0, 1]])
    words = len(topics.preprocessor.dictionary)
    assert [row["change"] for row in topics.update(NEW, new_topics="add")] == ["added"]
    assert topics.assign(["a vaccine"], 0) == 3
    assert len(twin.preprocessor.dictionary) == len(twin.model.id2word) == words
    assert twin.assign(["a vaccine"], 0) == -1
    assert reloaded(topics).update(NEW) is not None


def test_a_call_that_fails_changes_nothing(topics):
    before = topics.transform(TICKETS)
    words = len(topics.preprocessor.dictionary)
    with pytest.raises(ValueError, match="new_topics"):
        topics.update(NEW, new_topics="sometimes")
    with pytest.raises(ValueError, match="Lower num_topics"):
        topics.set_params(num_topics=99).fit(NEW)
    assert len(topics.preprocessor.dictionary) == len(topics.model.id2word) == words
    np.testing.assert_array_equal(topics.transform(TICKETS), before)


def test_edits_take_and_give_text_models(topics):
    split = topics.merge_topics([[0, 1]]).split_topic(0, TICKETS)
    assert len(set(zip(split.assign(TICKETS, 0), TICKET_THEMES, strict=True))) == 3
    topics.rename_topics(lambda row: theme_of(row["examples"][0]), texts=TICKETS)
    assert sorted(topics.names) == sorted(THEMES)


def test_seed_words_are_read_as_texts_are():
    topics = TextModel(3, TOY, seed_topics=[["PASSWORD!"], ["Courier"]], model_class=StcModel).fit(
        TICKETS
    )
    assert [theme_of(name.lower()) for name in topics.names] == ["login", "delivery", "billing"]


def test_only_a_supervised_model_predicts(shared):
    assert TextModel(3, TOY, model_class=MedStcModel).fit(TICKETS, TICKET_THEMES).predict(
        ["A refund"]
    ) == ["billing"]
    with pytest.raises(AttributeError, match="Call label"):
        shared.predict(TICKETS)


@pytest.mark.parametrize(
    ("options", "texts", "error"),
    [
        ({}, "one text", r"Pass \[text\]"),
        ({"encoder": 3, "language": TOY}, TICKETS, "encode method"),
        ({"model_class": "stc"}, TICKETS, "such as StcModel"),
        ({"language": "Klingon"}, TICKETS, "no language that"),
    ],
)
def test_bad_input_is_named(options, texts, error):
    with pytest.raises((TypeError, ValueError), match=error):
        TextModel(**options).fit(texts)


def test_each_loader_names_the_right_one(shared, tmp_path):
    shared.save(tmp_path / "topics")
    shared.model.save(tmp_path / "model")
    assert TextModel.load(tmp_path / "topics").names == shared.names
    with pytest.raises(TypeError, match=r"TextModel\.load"):
        StcModel.load(tmp_path / "topics")
    with pytest.raises(TypeError, match=r"gensim_ot\.load"):
        TextModel.load(tmp_path / "model")


def test_a_pickle_has_no_rare_word_that_the_users_own_pipeline_has_met():
    nlp = spacy.blank(TOY)
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "parcels"}]], {"LEMMA": "parcel"})
    topics = TextModel(3, nlp).fit([*TICKETS, "A parcel for Quillfeather"])
    pickled = pickle.dumps(topics)
    assert b"uillfeather" not in pickled
    loaded = pickle.loads(pickled)
    assert loaded.language is loaded.preprocessor.nlp
    np.testing.assert_array_equal(
        clone(loaded).fit_transform(TICKETS), clone(topics).fit_transform(TICKETS)
    )
