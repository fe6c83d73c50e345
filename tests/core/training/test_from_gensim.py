"""Converting a fitted LdaModel, and going on from its topics."""

import copy

import numpy as np
import pytest
from gensim.models import LdaModel, LdaMulticore
from planted import Planted

import gensim_ot
from gensim_ot import EntropicLdaModel, MedStcModel, OTLdaModel, StcModel


@pytest.fixture(scope="session")
def data():
    return Planted(themes=6, words=40, documents=600, length=15)


@pytest.fixture(scope="session")
def lda(data):
    options = {"passes": 5, "alpha": "auto", "minimum_probability": 0.05, "random_state": 0}
    return LdaModel(data.corpus[:300], 6, data.dictionary, **options)


def agreement(model, lda, corpus):
    """The share of the documents that have the same main topic in both models."""
    gamma, _ = lda.inference(corpus)
    return np.mean(model.transform(corpus).argmax(axis=1) == gamma.argmax(axis=1))


@pytest.mark.parametrize("size", [pytest.param(25, marks=pytest.mark.slow), 100])
def test_documents_keep_their_topics_through_updates(kind, data, lda, tmp_path, size):
    before = lda.get_topics()
    kind.cls.from_gensim(lda, random_state=0).save(tmp_path / "model")
    model = gensim_ot.load(tmp_path / "model")
    assert model.id2word.token2id == data.dictionary.token2id
    assert (model.num_updates, model.minimum_probability) == (300, 0.05)
    assert agreement(model, lda, data.corpus) > 0.95
    for start in range(300, 600, size):
        batch = slice(start, start + size)
        kind.update(model, data.corpus[batch], data.labels[batch])
    assert agreement(model, lda, data.corpus) > 0.95
    np.testing.assert_array_equal(lda.get_topics(), before)


def test_with_a_corpus_training_goes_on(kind, data, lda):
    model = kind.cls.from_gensim(lda, data.corpus, **kind.extras(data.corpus))
    assert model.num_updates == 900
    assert model.history
    assert agreement(model, lda, data.corpus) > 0.9
    assert (model.assign(data.corpus, threshold=0.05) < 0).mean() < 0.1


def test_plain_lda_gives_gensims_shares(data, lda):
    model = EntropicLdaModel.from_gensim(lda)
    np.testing.assert_allclose(model.alpha, lda.alpha)
    gamma, _ = lda.inference(data.corpus)
    expected = gamma / gamma.sum(axis=1, keepdims=True)
    assert np.abs(model.transform(data.corpus) - expected).mean() < 0.01


@pytest.mark.parametrize("cls", [OTLdaModel, StcModel])
def test_the_papers_methods_take_the_topics_as_they_are(cls, lda):
    np.testing.assert_allclose(
        cls.from_gensim(lda, exact=True).get_topics(), lda.get_topics(), atol=0.01
    )


def test_a_multicore_model_without_a_dictionary_converts(data):
    corpus = data.corpus[:200]
    lda = LdaMulticore(corpus, 6, workers=1, passes=3, random_state=0)
    assert agreement(OTLdaModel.from_gensim(lda), lda, corpus) > 0.8


def test_what_cannot_be_converted_is_refused(data, lda):
    with pytest.raises(TypeError, match="Open a saved one"):
        OTLdaModel.from_gensim("saved.model")
    with pytest.raises(ValueError, match="Train it first"):
        OTLdaModel.from_gensim(LdaModel(id2word=data.dictionary, num_topics=3))
    bare = copy.copy(lda)
    bare.state = None
    with pytest.raises(ValueError, match="state"):
        OTLdaModel.from_gensim(bare)
    with pytest.raises(RuntimeError, match="labels=labels"):
        MedStcModel.from_gensim(lda).predict(data.corpus)
