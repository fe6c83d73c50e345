"""Without lemmas, a small corpus counts a word's forms as the commonest of them."""

import pytest
from text_helpers import reloaded_preprocessor, saved_bytes

from gensim_ot import GensimOtWarning, Preprocessor, TextModel

TEXTS = ["Bags delayed.", "Two bags, one delay.", "The bag was delayed."]


@pytest.mark.parametrize(
    ("language", "texts", "word"),
    [
        ("en", ["policies", "policy", "policies"], "policies"),
        ("de", ["Haus", "Häuser", "Haus"], "haus"),
        ("ru", ["сумки", "сумка", "сумкой", "сумка"], "сумка"),
        ("nb", ["bilen", "bil"], "bil"),
    ],
)
def test_the_commonest_form_stands_for_the_others(language, texts, word):
    assert Preprocessor(language).fit_transform(texts).texts == [[word]] * len(texts)


def test_forms_that_are_each_too_rare_make_a_word_together():
    prepared = Preprocessor("en", no_below=2).fit_transform(["refund crew", "refunds"])
    assert prepared.texts == [["refund"], ["refund"]]


@pytest.mark.parametrize(
    ("preprocessor", "texts"),
    [
        ({"nlp": "en", "lemmas": False}, TEXTS),
        ({"nlp": "xx"}, TEXTS),
        ({"nlp": "en", "phrases": False}, TEXTS * 5000),
    ],
    ids=["unwanted", "no stemmer", "large"],
)
def test_otherwise_the_forms_stay_apart(preprocessor, texts):
    dictionary = Preprocessor(**preprocessor).fit_transform(texts).dictionary
    assert {"bag", "bags"} <= set(dictionary.token2id)


def test_a_word_does_not_join_a_stop_word():
    preprocessor = Preprocessor("en", extra_stop_words=["bags"])
    assert preprocessor.fit_transform(["bags, bags, bag"]).texts == [["bag"]]


def test_a_saved_preprocessor_joins_the_forms_and_has_no_dropped_word():
    preprocessor = Preprocessor("en", no_below=2)
    preprocessor.fit_transform([*TEXTS, "Bags: Zorblax Zorblaxes, rocket rockets"])
    assert reloaded_preprocessor(preprocessor).transform(["delay, bag"]).texts == [
        ["delayed", "bags"]
    ]
    assert b"zorblax" not in saved_bytes(preprocessor)


def test_a_seed_word_may_be_any_form():
    texts = ["bags lost", "bags missing", "bag lost", "rude crew", "rude staff", "crew staff"]
    with pytest.warns(GensimOtWarning, match="down to chance"):
        model = TextModel(2, "en", seed_topics=[["bag"]]).fit(texts)
    assert "bags" in dict(model.model.show_topic(0, 2))
