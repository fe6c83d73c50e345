"""Encoded texts remember the model's answers, and never give stale ones."""

import pickle
import zlib

import numpy as np
import pytest
from text_helpers import TICKETS, TOY

from gensim_ot import TextModel
from gensim_ot.core.inference.mixture import MixtureModel


class WordHashes:
    def encode(self, texts):
        rows = np.zeros((len(texts), 32), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in text.split():
                row[zlib.crc32(word.encode()) % 32] += 1
        return rows


@pytest.fixture
def topics():
    return TextModel(3, TOY).fit(TICKETS)


def test_several_tables_take_one_inference(topics, monkeypatch):
    encoded = topics.encode(TICKETS)
    documents = topics.document_table(encoded)
    monkeypatch.delattr(MixtureModel, "proportions")
    assert topics.assign(encoded, 0).tolist() == [row["topic"] for row in documents]
    assert len(topics.representative_documents(encoded, 1)) == 3
    with pytest.raises(NotImplementedError):
        topics.assign(TICKETS, 0)


def test_the_answers_follow_what_is_asked_and_what_is_learned(topics):
    encoded = topics.encode(TICKETS)
    topics.assign(encoded, 0)  # which needs no typicality
    np.testing.assert_array_equal(topics.typicality(encoded), topics.typicality(TICKETS))
    merged = topics.merge_topics([[0, 2]])
    assert merged.document_table(encoded) == merged.document_table(TICKETS)
    before = topics.document_table(encoded)
    topics.update(TICKETS[:40])
    assert before != topics.document_table(encoded) == topics.document_table(TICKETS)


def test_the_answers_follow_embeddings_that_change_in_place():
    topics = TextModel(3, TOY, encoder=WordHashes())
    encoded = topics.fit_encode(TICKETS)
    before = topics.typicality(encoded)
    encoded.embeddings[:40] = 0
    fresh = topics.model.typicality(list(encoded.corpus), embeddings=encoded.embeddings)
    assert not np.allclose(before, fresh)
    np.testing.assert_array_equal(topics.typicality(encoded), fresh)


def test_the_corpus_has_the_preprocessors_bags_and_pickles_no_model(topics):
    encoded = topics.encode(TICKETS)
    bags = topics.preprocessor.transform(TICKETS).corpus
    assert list(encoded.corpus) == bags
    assert (encoded.corpus[-1], encoded.corpus[3:9:2]) == (bags[-1], bags[3:9:2])
    unread = pickle.dumps(encoded.corpus)
    topics.document_table(encoded)
    assert pickle.dumps(encoded.corpus) == unread


def test_words_that_an_update_learns_count_in_texts_that_were_encoded_before(topics):
    texts = ["vaccine parcel", "invoice"]
    encoded = topics.encode(texts)
    before = topics.transform(encoded)
    topics.update([f"{text} vaccine" for text in TICKETS if "invoice" in text])
    assert "vaccine" in topics.preprocessor.dictionary.token2id
    assert not np.allclose(before, topics.transform(texts), atol=0.05)
    np.testing.assert_array_equal(topics.transform(encoded), topics.transform(texts))
