"""The library's messages, as the command says them."""

import io
import logging
import sys
import warnings
from contextlib import contextmanager
from itertools import combinations

import numpy as np
import pytest
from tickets import THEMES, theme_of, tickets

import gensim_ot
from gensim_ot import Preprocessor, StcModel, TextModel
from gensim_ot.app.cli.wording import REWORDINGS, fields_of, for_command

TEXTS = [row[1] for row in tickets(60)]
WORDS = " ".join(THEMES.values()).split()
RUSSIAN = ["Посылка так и не пришла", "Поддержка не отвечает", "123"] * 5


class Listener:
    """Collects the library's errors and warnings."""

    def __init__(self):
        self.messages = []

    @contextmanager
    def listening(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield
            except (ValueError, OSError, ImportError) as error:
                self.messages.append(str(error))
        self.messages += [str(warning.message) for warning in caught]


class ThemeEncoder:
    def __init__(self, axes):
        self.axes = axes

    def encode(self, texts):
        themes = [list(THEMES).index(theme_of(text)) if text in TEXTS else 3 for text in texts]
        return self.axes[themes]


def text_model(num_topics=3, **options):
    return TextModel(num_topics, "mixed", stop_words=["the", "and"], **options)


def write_vectors(path, words, seed):
    vectors = np.random.default_rng(seed).normal(size=(len(words), 6))
    lines = [f"{word} {' '.join(map(str, row))}" for word, row in zip(words, vectors, strict=True)]
    path.write_text("\n".join([f"{len(words)} 6", *lines, ""]))
    return path


def provoke_on_languages(listening):
    with listening():
        TextModel(50).fit(RUSSIAN)
    with listening():
        TextModel(language="ja").fit(TEXTS)
    with listening():
        english = Preprocessor("en_core_news_sm")  # which spaCy has never published
    for texts in RUSSIAN, ["Το δέμα δεν ήρθε"] * 5, ["the", "and"]:
        with listening():
            english.fit_transform(texts)


def provoke_on_topics(listening, vectors):
    with listening():
        text_model().fit(["n/a", "nope"])
    with listening():
        text_model(non_answers=["same"], keep_non_answers=True).fit(TEXTS)
    seeds = [["parcel"], ["invoice"]]
    with listening():
        text_model(1, seed_topics=seeds).fit(TEXTS)
    topics = text_model(seed_topics=seeds).fit(TEXTS)
    with listening():
        topics.model.word_vectors = vectors
    with listening():
        topics.refit(TEXTS, num_topics=1)
    with listening():
        topics.split_topic(0, TEXTS, 500)
    with listening():
        topics.rename_topics({0: "Same", 1: "Same"})
    with listening():
        topics.rename_topics(["One", "Two", "Three"])
        topics.refit(TEXTS, num_topics=2)
    new_words = ["mask", "vaccine", "clinic", "nurse", "virus", "fever", "ward", "flu"]
    with listening():
        topics.update([" and ".join(words) for words in combinations(new_words, 3)])
        topics.update(TEXTS * 4)


def provoke_on_encoders(listening):
    topics = text_model(encoder=ThemeEncoder(np.eye(4))).fit(TEXTS)
    for encoder in None, ThemeEncoder(np.eye(4)[::-1]):
        with listening():
            topics.set_params(encoder=encoder).transform(TEXTS)


def provoke_on_vectors(listening, vectors):
    with listening():
        text_model(model_class=StcModel, word_vectors=vectors).fit(TEXTS)
    with listening():
        text_model(word_vectors="missing.vec").fit(TEXTS)
    with listening():
        text_model(word_vectors=write_vectors(vectors.with_name("z.vec"), ["z"], 0)).fit(TEXTS)

    topics = text_model(word_vectors=vectors).fit(TEXTS)
    saved = io.BytesIO()
    topics.save(saved)
    write_vectors(vectors, WORDS, seed=1)
    loaded = gensim_ot.load(io.BytesIO(saved.getvalue()))
    with listening():
        loaded.transform(TEXTS)
    with listening():
        loaded.model.word_vectors = vectors

    nameless = dict(zip(WORDS, np.random.default_rng(0).normal(size=(len(WORDS), 6)), strict=True))
    saved = io.BytesIO()
    text_model(word_vectors=nameless).fit(TEXTS).save(saved)
    with listening():
        gensim_ot.load(io.BytesIO(saved.getvalue())).transform(TEXTS)


def test_each_rewording_is_of_a_message_that_the_library_gives(tmp_path, caplog, monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)  # which Japanese needs
    caplog.set_level(logging.INFO, "gensim_ot.text")
    vectors = write_vectors(tmp_path / "words.vec", WORDS, seed=0)
    listener = Listener()
    provoke_on_languages(listener.listening)
    provoke_on_topics(listener.listening, vectors)
    provoke_on_encoders(listener.listening)
    provoke_on_vectors(listener.listening, vectors)
    messages = listener.messages + caplog.messages

    for template, changes in REWORDINGS:
        fitting = [message for message in messages if fields_of(message, template) is not None]
        assert fitting, f"The library no longer says: {template}"
        assert all(phrase in template for phrase in changes)
        for message in fitting:
            said = for_command(message).replace(str(tmp_path), "")
            assert said != message
            assert not set(said) & set("{}")
            for python in "num_topics", "word_vectors", "nlp=", "set_params", "_topics", "_table":
                assert python not in said


@pytest.mark.parametrize(
    ("message", "said"),
    [
        (
            "There is no file 'my word_vectors {name}.vec'. Check word_vectors.",
            "There is no file 'my word_vectors {name}.vec'. Check --word-vectors.",
        ),
        (
            "No topic carries on the name 'refit_table says where'. refit_table says where the "
            "texts went.",
            "No topic carries on the name 'refit_table says where'. The table at the end says "
            "where the texts went.",
        ),
    ],
)
def test_the_users_words_in_a_reworded_message_stay(message, said):
    assert for_command(message) == said


@pytest.mark.parametrize(
    "message",
    [
        "None of the 200 rows has note=Lower num_topics.",
        "Why 5 of 9 texts came out empty.csv: Skipped 1 blank row.",
        "my word_vectors folder has no edit to undo.",
        "\"language='de'\" looks like a slip for 'unit must be '.",
    ],
)
def test_any_other_message_stays_as_it_is(message):
    assert for_command(message) == message
