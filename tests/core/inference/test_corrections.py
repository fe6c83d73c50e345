"""Each departure from plain counts and plain EM, on the case that it is there for."""

import numpy as np
import pytest
from gensim.corpora import Dictionary
from planted import Planted, themes_of

from gensim_ot import OTLdaModel


def fit(texts, count):
    dictionary = Dictionary(texts)
    return OTLdaModel(list(map(dictionary.doc2bow, texts)), count, dictionary, random_state=0)


def shares_by_theme(model, text):
    return model.transform([model.id2word.doc2bow(text)])[0][np.argsort(themes_of(model, 1))]


def test_a_word_that_one_document_repeats_does_not_lead_its_topic():
    texts = Planted().texts
    texts[0] += ["burst"] * 400
    assert "burst" not in [word for k in range(4) for word, _ in fit(texts, 4).show_topic(k)]


def test_a_word_that_all_documents_repeat_gets_its_due():
    texts = [text + ["often"] * 30 * text[0].startswith("t0") for text in Planted().texts]
    assert fit(texts, 4).get_topics().max() == pytest.approx(0.5, abs=0.08)


def test_a_word_that_all_topics_use_goes_to_the_background():
    model = fit(
        [[*text, "the", "the", "the", "the", "the", "the", "the"] for text in Planted().texts], 4
    )
    assert sorted(themes_of(model, 1)) == [0, 1, 2, 3]


def test_telling_words_outweigh_those_that_only_lean():
    data, style = Planted(themes=2, documents=400), [f"style{i}" for i in range(60)]
    texts = [
        text + data.rng.choice(style, 8 if theme else 24, replace=False).tolist()
        for text, theme in zip(data.texts, data.labels, strict=True)
    ]
    assert shares_by_theme(fit(texts, 2), [f"t1w{i}" for i in range(6)] + style[:12])[1] > 0.5


def test_a_minor_theme_is_not_explained_away():
    data = Planted(themes=2)
    shares = shares_by_theme(fit(data.texts, 2), data.text(0, 180) + data.text(1, 20))
    assert shares[1] == pytest.approx(0.1, abs=0.02)
