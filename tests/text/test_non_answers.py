"""Texts that only decline to answer."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
from tickets import THEMES, findings, theme_of, tickets

import gensim_ot
from gensim_ot import MedStcModel, TextModel

TEXTS = [row[1] for row in tickets(90)]
REPLIES = ["no idea", "No idea, sorry", "I have no idea", "no opinion", "No opinion really"] * 4
SURVEY = TEXTS + REPLIES
POSITIONS = list(range(len(TEXTS), len(SURVEY)))
RELEASED = Path(__file__).parents[1] / "formats" / "3"

pytestmark = pytest.mark.filterwarnings("ignore:.*texts came out empty")


def text_model(num_topics=3, **options):
    return TextModel(num_topics, "mixed", stop_words=["the", "and"], **options)


def set_aside(topics, texts):
    return [texts[position] for position in topics.encode(texts).non_answers]


def reloaded(topics):
    file = io.BytesIO()
    topics.save(file, ignore=["labels"])
    return gensim_ot.load(io.BytesIO(file.getvalue()))


@pytest.fixture(scope="module")
def english():
    return TextModel(3, "en").fit(SURVEY)


def test_replies_that_decline_are_found_in_any_spelling(english):
    replies = [
        *("N/A", "n.a.", "na", "Nope!", "idk", "DK/NA", "-", "???", "xxx", "noooo", "[deleted]"),
        *("I really don’t know", "dont no", "dont konw", "dontknow", "no coment", "nothong"),
        *("nothing to add", "Prefer not to say", "no, thank you", "not at this time", "pass"),
        *("<p>Can't think of anything</p>", "Keine Ahnung!", "no se", "不知道。"),
    ]
    assert set_aside(english, replies) == replies


def test_short_answers_are_not(english):
    answers = [
        *("Nothing works", "I don't know where my bag is", "jobs", "no time", "no car", "yes"),
        *("They don't know", "no curtain", "nothing to do", "I know", "declined", "notable"),
        *("not", "5", "$$$", ":(", "👍", "", " ", None),
    ]
    assert set_aside(english, answers) == []


def test_a_word_that_other_languages_share_declines_only_in_english():
    topics = TextModel(3, "de").fit(TEXTS)
    assert set_aside(topics, ["Pass", "nah", "Nil", "n/a"]) == ["n/a"]


def test_they_shape_nothing_and_get_no_topic():
    topics = text_model().fit(SURVEY)
    without = text_model().fit(TEXTS)
    assert topics.preprocessor.dictionary.token2id == without.preprocessor.dictionary.token2id
    assert topics.names == without.names
    assert np.flatnonzero(topics.assign(SURVEY, 0) < 0).tolist() == POSITIONS
    assert topics.encode(SURVEY).is_non_answer.tolist() == [text in REPLIES for text in SURVEY]


def test_they_can_be_kept():
    topics = text_model(4, keep_non_answers=True).fit(SURVEY)
    assert (reloaded(topics).assign(REPLIES, 0) >= 0).all()


@pytest.mark.parametrize(
    "carry_on",
    [
        reloaded,
        lambda topics: pickle.loads(pickle.dumps(topics)),
        lambda topics: topics.merge_topics([[0, 1]]),
        lambda topics: topics.set_params(non_answers=[]).refit(SURVEY),
    ],
)
def test_the_users_own_last(carry_on):
    topics = carry_on(text_model(non_answers=["See invoice", "99"]).fit(SURVEY))
    texts = ["see invoice, thanks", "99", "nope", "invoice", "see invoice 99 twice"]
    assert set_aside(topics, texts) == texts[:3]
    assert (topics.assign(texts, 0) < 0).tolist() == [True, True, True, False, False]


def test_an_update_learns_nothing_from_them():
    topics = text_model().fit(TEXTS)
    words = dict(topics.preprocessor.dictionary.token2id)
    assert len(topics.update(REPLIES)) == 0
    _, encoded = topics.update_encode(SURVEY)
    assert encoded.non_answers == POSITIONS
    assert topics.preprocessor.dictionary.token2id == words


def test_a_reply_is_judged_whole_where_texts_are_cut():
    texts = [*TEXTS, "No idea. No opinion.", "No idea. The parcel and the courier."]
    topics = text_model(unit="sentence").fit(texts)
    assert set_aside(topics, texts) == ["No idea. No opinion."]
    assert (topics.assign(texts, 0)[-2:] < 0).tolist() == [True, False]


def test_labels_stay_with_their_texts():
    labels = ["declined"] * len(REPLIES) + [theme_of(text) for text in TEXTS]
    topics = text_model(model_class=MedStcModel).fit(REPLIES + TEXTS, labels)
    assert list(topics.predict(TEXTS)) == labels[len(REPLIES) :]


def test_the_report_counts_them_apart_from_empty_texts(english, tmp_path):
    english.report([*SURVEY, "", "zebra"], tmp_path / "report.html")
    counts = findings(tmp_path / "report.html")["counts"]
    assert [counts[key] for key in ("all", "used", "nonAnswers", "blank")] == [112, 90, 20, 1]
    with pytest.raises(ValueError, match="positions of empty documents"):
        english.model.report(english.encode(TEXTS).corpus, io.BytesIO(), non_answers=[0])


def test_texts_that_were_encoded_under_another_choice_are_refused():
    encoded = text_model(keep_non_answers=True).fit_encode(TEXTS)
    with pytest.raises(ValueError, match="or non-answers"):
        text_model().fit(TEXTS).transform(encoded)


def test_a_released_model_keeps_them():
    topics = gensim_ot.load(RELEASED / "text-model.gz")
    assert set_aside(topics, REPLIES) == set_aside(reloaded(topics), REPLIES) == []


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({"non_answers": "same"}, TEXTS, "must be a list"),
        ({"non_answers": False}, TEXTS, "keep_non_answers=True"),
        ({"non_answers": [99]}, TEXTS, "must be a list"),
        ({"keep_non_answers": "no"}, TEXTS, "True or False"),
        ({"non_answers": ["same"], "keep_non_answers": True}, TEXTS, "Leave one"),
        ({}, [*REPLIES, ""], "only declines"),
    ],
)
def test_bad_input_is_refused(options, texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        text_model(**options).fit(texts)


class Lookup:
    """An encoder that raises for any text but the tickets and one reply."""

    def encode(self, texts):
        themes = list(THEMES)
        return np.eye(4)[[3 if text == "Preis" else themes.index(theme_of(text)) for text in texts]]


def test_an_encoder_never_sees_them_and_need_not_know_our_examples():
    topics = text_model(encoder=Lookup())
    encoded = topics.fit_encode([*SURVEY, "Preis"])
    assert encoded.non_answers == POSITIONS
    assert np.flatnonzero(topics.assign(encoded, 0) < 0).tolist() == POSITIONS


FOREIGN_REPLIES = ["Weiß nicht genau", "ich habe keine Ahnung", "echt keine Ahnung", "я не знаю"]
FOREIGN_ANSWERS = ["Preis", "Nichts funktioniert", "Ich weiß nicht, wo mein Koffer ist", "флис"]


@pytest.mark.encoder
def test_a_multilingual_encoder_finds_them_in_other_languages():
    texts = FOREIGN_REPLIES + FOREIGN_ANSWERS + TEXTS
    topics = text_model(encoder="paraphrase-multilingual-MiniLM-L12-v2")
    assert topics.fit_encode(texts).non_answers == [0, 1, 2, 3]
    assert not any("ahnung" in word for word in topics.preprocessor.dictionary.token2id)
    assert np.flatnonzero(reloaded(topics).assign(texts, 0) < 0).tolist() == [0, 1, 2, 3]


@pytest.mark.encoder
def test_an_english_encoder_is_not_asked():
    texts = ["i'm not completely sure", *FOREIGN_REPLIES, *FOREIGN_ANSWERS, *TEXTS]
    assert text_model(encoder="all-MiniLM-L6-v2").fit_encode(texts).non_answers == []
