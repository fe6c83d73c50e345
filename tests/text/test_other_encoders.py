"""Topics refuse an encoder that is not theirs, as far as they can know it."""

import io
import pickle
import re
import zlib

import numpy as np
import pytest
from tickets import THEMES, theme_of, tickets

import gensim_ot
from gensim_ot import TextModel

TEXTS = [row[1] for row in tickets()]
FEW = TEXTS[:3]  # too few for the model to notice that embeddings disagree with the words
WORDS = " ".join(THEMES.values()).split()


class Hashing:
    """Knows any word. Those of one theme lie together."""

    def __init__(self, seed, width=16):
        self.seed = seed
        self.width = width

    def vector(self, word):
        rng = np.random.default_rng([self.seed, zlib.crc32(word.encode())])
        own = rng.normal(size=self.width)
        return own + 2 * self.vector(theme_of(word)) if word in WORDS else own

    def encode(self, texts):
        return [sum(map(self.vector, re.findall(r"\w+", text))) for text in texts]


class Lookup:
    """Knows only its own texts."""

    def __init__(self, encoder, texts=TEXTS):
        self.rows = dict(zip(texts, encoder.encode(texts), strict=True))

    def encode(self, texts):
        return [self.rows[text] for text in texts]


def fitted(encoder):
    return TextModel(3, "en", encoder).fit(TEXTS)


def saved(topics):
    file = io.BytesIO()
    topics.save(file)
    return file.getvalue()


def loaded(topics):
    return gensim_ot.load(io.BytesIO(saved(topics)))


def unpickled(topics):
    return pickle.loads(pickle.dumps(topics))


def in_memory(topics):
    return topics


def joined(topics):
    return TextModel.of(topics.model, topics.preprocessor)


def joined_and_used(topics):
    twin = joined(topics).set_params(encoder=topics.encoder)
    twin.transform(FEW)
    return loaded(twin)


@pytest.mark.parametrize("kept", [in_memory, loaded, unpickled, joined_and_used])
@pytest.mark.parametrize("other", [Hashing(1), Hashing(0, width=8)])
def test_another_object_is_refused_and_an_equal_one_is_taken(kept, other):
    topics = fitted(Hashing(0))
    expected = topics.transform(FEW)
    topics = kept(topics).set_params(encoder=other)
    for call in topics.transform, topics.update:
        with pytest.raises(ValueError, match="This Hashing does not encode texts as"):
            call(FEW)
    topics.set_params(encoder=Hashing(0))
    np.testing.assert_array_equal(topics.transform(FEW), expected)


def test_a_new_fit_takes_any_encoder():
    topics = fitted(Hashing(0)).set_params(encoder=Hashing(1)).fit(TEXTS)
    np.testing.assert_array_equal(topics.transform(FEW), fitted(Hashing(1)).transform(FEW))


@pytest.mark.parametrize("wrong", [Hashing(1), Hashing(0, width=8)])
def test_an_encoder_that_the_model_refuses_is_not_remembered(wrong):
    topics = fitted(Hashing(0))
    twin = joined(topics)
    with pytest.raises(ValueError, match=r"encoder that .* was trained with"):
        twin.set_params(encoder=wrong).transform(TEXTS)
    twin.set_params(encoder=Hashing(0))
    np.testing.assert_array_equal(twin.transform(FEW), topics.transform(FEW))


@pytest.mark.parametrize("kept", [in_memory, loaded, joined])
@pytest.mark.parametrize("first", [Hashing(0), Lookup(Hashing(0))])
@pytest.mark.parametrize("later", [Hashing(0), Lookup(Hashing(0)), Lookup(Hashing(0), TEXTS[5:9])])
def test_a_lookup_table_stands_in_for_its_encoder(kept, first, later):
    topics = fitted(first)
    expected = topics.transform(TEXTS[5:9])
    topics = kept(topics).set_params(encoder=later)
    np.testing.assert_array_equal(topics.transform(TEXTS[5:9]), expected)


@pytest.mark.parametrize("first", [Hashing(0), Lookup(Hashing(0))])
@pytest.mark.parametrize("other", [Hashing(1), Lookup(Hashing(1))])
def test_in_memory_a_lookup_table_is_compared_on_a_text_that_both_know(first, other):
    with pytest.raises(ValueError, match="does not encode texts as"):
        fitted(first).set_params(encoder=other).transform(FEW)


@pytest.mark.parametrize("row", [np.zeros(16), Hashing(0).encode(TEXTS[7:8])[0]])
def test_a_tables_fallback_is_not_saved_if_it_is_empty_or_a_documents(row):
    class Lenient(Lookup):
        def encode(self, texts):
            return [self.rows.get(text, row) for text in texts]

    topics = fitted(Lenient(Hashing(0)))
    assert loaded(topics)._encoder_record == {"name": None, "prefix": "", "probe": None}
    assert TEXTS[0].encode() not in saved(topics)


def test_an_encoder_with_noise_is_not_taken_for_another():
    class Noisy(Hashing):
        rng = np.random.default_rng(0)

        def encode(self, texts):
            return super().encode(texts) + self.rng.normal(0, 2, (len(texts), self.width))

    topics = fitted(Noisy(0))
    expected = topics.assign(FEW, 0).tolist()
    assert loaded(topics).set_params(encoder=Noisy(0)).assign(FEW, 0).tolist() == expected


def test_an_object_is_given_the_users_texts_first():
    class Learner(Hashing):
        first = None

        def encode(self, texts):
            self.first = self.first or texts
            return super().encode(texts)

    assert set(fitted(Learner(0)).encoder.first) == set(TEXTS)


def test_a_file_of_0_3_takes_an_object_and_then_knows_it():
    topics = fitted(Hashing(0))
    topics._encoder_record = {"name": None, "probe": None}
    old = loaded(topics).set_params(encoder=Hashing(0))
    assert old.transform([]).shape == (0, 3)
    np.testing.assert_array_equal(old.transform(FEW), topics.transform(FEW))
    with pytest.raises(ValueError, match="does not encode texts as"):
        loaded(old).set_params(encoder=Hashing(1)).transform(FEW)
