"""Topics refuse an encoder that is not theirs, as far as they can know it."""

import io
import pickle
import re
import zlib
from functools import cache

import numpy as np
import pytest
from kinds import reloaded
from tickets import THEMES, theme_of, tickets

from gensim_ot import TextModel

TEXTS = [row[1] for row in tickets()]
FEW = TEXTS[:3]  # too few for the model to notice that embeddings disagree with the words
WORDS = " ".join(THEMES.values()).split()


@cache
def word_vector(word, seed, width):
    rng = np.random.default_rng([seed, zlib.crc32(word.encode())])
    vector = rng.normal(size=width)
    if word in WORDS:
        vector += 2 * word_vector(theme_of(word), seed, width)
    return vector


class Hashing:
    """Knows any word. Those of one theme lie together."""

    def __init__(self, seed, width=16):
        self.seed = seed
        self.width = width

    def encode(self, texts):
        return [
            sum(word_vector(word, self.seed, self.width) for word in re.findall(r"\w+", text))
            for text in texts
        ]


class Lookup:
    """Knows only its own texts."""

    def __init__(self, encoder, texts=TEXTS):
        self.rows = dict(zip(texts, encoder.encode(texts), strict=True))

    def encode(self, texts):
        return [self.rows[text] for text in texts]


ENCODER = Hashing(0)
TABLE = Lookup(ENCODER)
OTHERS = [Hashing(1), Hashing(0, width=8)]


def fitted(encoder):
    return TextModel(3, "xx", encoder, stop_words=["the", "and"]).fit(TEXTS)


shared = cache(fitted)  # for the tests that change only a copy


# The ways in which topics come to be asked with another encoder than the one that they had.


def in_memory(encoder):
    return fitted(encoder)


def loaded(encoder):
    return reloaded(shared(encoder))


def unpickled(encoder):
    return pickle.loads(pickle.dumps(shared(encoder)))


def joined(encoder):
    """As in a file of release 0.3, there is no probe of the encoder."""
    topics = shared(encoder)
    return TextModel.of(topics.model, topics.preprocessor)


def joined_and_used(encoder):
    topics = joined(encoder).set_params(encoder=encoder)
    topics.transform(FEW)
    return reloaded(topics)


@pytest.mark.parametrize("topics_of", [in_memory, loaded, unpickled, joined_and_used])
def test_another_object_is_refused_and_an_equal_one_is_taken(topics_of):
    topics = topics_of(ENCODER)
    for other in OTHERS:
        topics.set_params(encoder=other)
        for call in topics.transform, topics.update:
            with pytest.raises(ValueError, match="This Hashing does not encode texts as"):
                call(FEW)
    topics.set_params(encoder=Hashing(0))
    np.testing.assert_array_equal(topics.transform(FEW), shared(ENCODER).transform(FEW))


def test_a_new_fit_takes_any_encoder():
    topics = fitted(OTHERS[0]).set_params(encoder=ENCODER).fit(TEXTS)
    np.testing.assert_array_equal(topics.transform(FEW), shared(ENCODER).transform(FEW))


@pytest.mark.parametrize("wrong", OTHERS)
def test_an_encoder_that_the_model_refuses_is_not_remembered(wrong):
    topics = joined(ENCODER)
    with pytest.raises(ValueError, match=r"encoder that .* was trained with"):
        topics.set_params(encoder=wrong).transform(TEXTS)
    topics.set_params(encoder=Hashing(0))
    np.testing.assert_array_equal(topics.transform(FEW), shared(ENCODER).transform(FEW))


@pytest.mark.parametrize("topics_of", [in_memory, loaded, joined])
@pytest.mark.parametrize("first", [ENCODER, TABLE])
@pytest.mark.parametrize("later", [Hashing(0), Lookup(ENCODER), Lookup(ENCODER, TEXTS[5:9])])
def test_a_lookup_table_and_its_encoder_are_taken_for_each_other(topics_of, first, later):
    topics = topics_of(first).set_params(encoder=later)
    np.testing.assert_array_equal(topics.transform(TEXTS[5:9]), shared(first).transform(TEXTS[5:9]))


@pytest.mark.parametrize("first", [ENCODER, TABLE])
@pytest.mark.parametrize("other", [Hashing(1), Lookup(Hashing(1))])
def test_in_memory_a_lookup_table_is_compared_on_a_text_that_both_know(first, other):
    with pytest.raises(ValueError, match="does not encode texts as"):
        fitted(first).set_params(encoder=other).transform(FEW)


@pytest.mark.parametrize("row", [np.zeros(16), Hashing(0).encode(TEXTS[7:8])[0]])
def test_a_tables_fallback_is_not_saved_if_it_is_empty_or_a_documents(row):
    class Lenient(Lookup):
        def encode(self, texts):
            return [self.rows.get(text, row) for text in texts]

    file = io.BytesIO()
    fitted(Lenient(ENCODER)).save(file)
    assert b'"probe":null' in file.getvalue()
    assert TEXTS[0].encode() not in file.getvalue()


def test_an_encoder_with_noise_is_not_taken_for_another():
    class Noisy(Hashing):
        rng = np.random.default_rng(0)

        def encode(self, texts):
            return super().encode(texts) + self.rng.normal(0, 2, (len(texts), self.width))

    topics = fitted(Noisy(0))
    expected = topics.assign(FEW, 0).tolist()
    assert reloaded(topics).set_params(encoder=Noisy(0)).assign(FEW, 0).tolist() == expected


def test_an_object_is_given_the_users_texts_first():
    class Learner(Hashing):
        first = None

        def encode(self, texts):
            self.first = self.first or texts
            return super().encode(texts)

    assert set(fitted(Learner(0)).encoder.first) == set(TEXTS)


def test_a_file_of_0_3_takes_an_object_and_then_knows_it():
    old = reloaded(joined(ENCODER)).set_params(encoder=Hashing(0))
    assert old.transform([]).shape == (0, 3)
    np.testing.assert_array_equal(old.transform(FEW), shared(ENCODER).transform(FEW))
    with pytest.raises(ValueError, match="does not encode texts as"):
        reloaded(old).set_params(encoder=Hashing(1)).transform(FEW)
