"""Encoders that were trained with a prefix get it."""

import numpy as np
import pytest
from kinds import reloaded
from tickets import tickets

from gensim_ot import TextModel
from gensim_ot.models.pretrained.encoder import _PROBE, Encoder
from gensim_ot.models.pretrained.prefixes import prefix_of

E5 = "intfloat/e5-small-v2"
TEXTS = [row[1] for row in tickets(50)]


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        (E5, "query: "),
        ("intfloat/e5-large", "query: "),
        ("Xenova/multilingual-e5-base", "query: "),
        ("nomic-ai/nomic-embed-text-v1.5", "clustering: "),
        ("intfloat/multilingual-e5-large-instruct", ""),
        ("intfloat/e5-mistral-7b-instruct", ""),
        ("e5-small/bge5-small", ""),
        ("someone/bert-e5", ""),
        ("all-MiniLM-L6-v2", ""),
    ],
)
def test_a_family_is_known_by_its_name(name, prefix):
    assert prefix_of(name) == prefix


@pytest.mark.parametrize(
    ("path", "card", "prefix"),
    [
        ("E5", "", "query: "),
        ("models--intfloat--e5-base/snapshots/0123", "", "query: "),
        ("mine", "---\nmodel-index:\n- name: e5-small-v2\n", "query: "),
        ("e5-small/mine", "It beats e5-small-v2.", ""),
    ],
)
def test_a_folder_is_known_by_its_name_or_its_card(tmp_path, path, card, prefix):
    folder = tmp_path / path
    folder.mkdir(parents=True)
    (folder / "README.md").write_text(card)
    assert prefix_of(f"{folder}/") == prefix


@pytest.fixture(scope="module")
def e5():
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(E5)


@pytest.mark.encoder
def test_e5_gets_its_prefix_also_after_loading(e5):
    expected = e5.encode(TEXTS, prompt="query: ")
    topics = TextModel(3, "en", E5)
    np.testing.assert_allclose(topics.fit_encode(TEXTS).embeddings, expected, atol=1e-5)
    topics = reloaded(topics).set_params(encoder=E5)
    np.testing.assert_allclose(topics.encode(TEXTS[:3]).embeddings, expected[:3], atol=1e-5)
    with pytest.raises(ValueError, match="This SentenceTransformer does not encode"):
        topics.set_params(encoder=e5).encode(TEXTS[:3])


@pytest.mark.encoder
def test_topics_of_0_3_go_on_without_it_and_lend_no_embeddings_to_a_new_fit(e5):
    topics = TextModel(3, "en", e5)
    expected = topics.fit_encode(TEXTS).embeddings
    record = {"name": E5, "probe": e5.encode(_PROBE).round(4).tolist()}  # as 0.3 saved it
    old = TextModel.of(topics.model, topics.preprocessor, record)
    old = reloaded(reloaded(old)).set_params(encoder=E5)
    np.testing.assert_allclose(old.encode(TEXTS[:3]).embeddings, expected[:3], atol=1e-5)

    encoder = Encoder(E5)
    encoder.remember(record, TEXTS, expected)
    np.testing.assert_allclose(
        encoder(TEXTS[:3]), e5.encode(TEXTS[:3], prompt="query: "), atol=1e-5
    )
