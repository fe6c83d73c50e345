"""The spaCy component."""

import json
import subprocess
import sys

import numpy as np
import pytest
import spacy
from gensim.models import LdaModel
from planted import dense
from spacy.tokens import Doc, DocBin, Token
from text_helpers import TOY, loaded_preprocessor, saved_bytes

from gensim_ot import EntropicLdaModel, Preprocessor

TEXT = "The geese of New York &amp; t1w0 t1w0 unheard cafe\u0301 <b>caf&eacute;</b>"


@pytest.fixture(scope="module")
def raw(planted):
    extras = "New York", "geese", "café", ""
    return [f"{' '.join(text)}. {extras[i % 4]}" for i, text in enumerate(planted.texts)]


@pytest.fixture(scope="module")
def preprocessor(raw):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    preprocessor = Preprocessor(nlp)
    preprocessor.fit_transform(raw)
    return preprocessor


@pytest.fixture(scope="module")
def lda(preprocessor, raw):
    _, dictionary, corpus = preprocessor.transform(raw)
    return EntropicLdaModel(corpus, 4, dictionary, random_state=0)


@pytest.fixture(scope="module")
def nlp(lda, preprocessor):
    return with_topics(spacy.blank("en"), lda, preprocessor)


def with_topics(nlp, model, preprocessor):
    nlp.add_pipe("gensim_ot").initialize(model=model, preprocessor=preprocessor)
    return nlp


def answers(doc):
    return [doc._.topics, *(token._.topics for token in doc)]


@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_documents_get_the_models_own_answer(kind, preprocessor, raw):
    _, dictionary, corpus = preprocessor.transform(raw)
    model = kind(corpus, 4, dictionary)
    nlp = with_topics(spacy.blank(TOY), model, preprocessor)
    texts = ["", TEXT, "the", *raw[:5]]
    for doc, bag in zip(nlp.pipe(texts), preprocessor.stream(texts), strict=True):
        np.testing.assert_allclose(dense(doc._.topics, 4), dense(model[bag], 4), atol=1e-6)
        assert all((type(k), type(p)) == (int, float) for a in answers(doc) for k, p in a)


def test_gensims_own_model(preprocessor, raw):
    _, dictionary, corpus = preprocessor.transform(raw)
    model = LdaModel(corpus, 4, dictionary, random_state=0)
    doc = with_topics(spacy.blank(TOY), model, preprocessor)(TEXT)
    assert dense(doc._.topics, 4).sum() == pytest.approx(1, abs=0.05)
    assert doc[1]._.topics


def test_tokens(nlp, lda, preprocessor):
    doc = nlp(TEXT)
    topics = {token.text: token._.topics for token in doc if token._.topics}
    *plain, marked_up = topics
    assert plain == ["geese", "New", "York", "t1w0", "cafe\u0301"]
    assert "caf&eacute" in marked_up
    assert topics["New"] == topics["York"] != topics["geese"]
    assert topics["cafe\u0301"] == topics[marked_up]
    (bag,) = preprocessor.transform([TEXT]).corpus
    parts = dict(lda.get_document_topics(bag, per_word_topics=True)[2])
    twice = parts[preprocessor.dictionary.token2id["t1w0"]]
    np.testing.assert_allclose(dense(topics["t1w0"], 4), dense(twice, 4) / 2, atol=1e-6)


def test_tokens_far_into_a_long_text(nlp):
    doc = nlp("&amp; the " * 1100 + "geese of")
    assert [token.text for token in doc if token._.topics] == ["geese"]


def test_other_tokens_do_not_change_the_documents_topics(nlp):
    apart = nlp("geese t2w0")
    merged = nlp(Doc(nlp.vocab, words=["geese t2w0"], spaces=[False]))
    assert merged._.topics == apart._.topics
    mean = np.mean([dense(token._.topics, 4) for token in apart], axis=0)
    np.testing.assert_allclose(dense(merged[0]._.topics, 4), mean)


def test_it_joins_the_preprocessors_own_pipeline(raw):
    preprocessor = Preprocessor(TOY)
    _, dictionary, corpus = preprocessor.fit_transform(raw)
    nlp = with_topics(preprocessor.nlp, EntropicLdaModel(corpus, 4, dictionary), preprocessor)
    before = answers(nlp(TEXT))
    preprocessor.fit_transform(["something else entirely"])
    nlp.initialize()
    assert answers(nlp(TEXT)) == before
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert answers(copy(TEXT)) == before


def test_it_runs_alone_in_the_preprocessors_own_pipeline(raw):
    nlp = spacy.blank(TOY)
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    preprocessor = Preprocessor(nlp)
    _, dictionary, corpus = preprocessor.fit_transform(raw)
    before = answers(with_topics(nlp, EntropicLdaModel(corpus, 4, dictionary), preprocessor)(TEXT))
    with nlp.select_pipes(enable="gensim_ot"):
        assert answers(nlp(TEXT)) == before
        saved = saved_bytes(preprocessor)
    assert before[2]
    assert loaded_preprocessor(saved).nlp.pipe_names == ["attribute_ruler"]


@pytest.mark.parametrize("owner", [Doc, Token])
def test_a_users_own_extension_is_left_alone(lda, preprocessor, nlp, owner):
    owner.set_extension("topics", default="mine", force=True)
    try:
        for call in lambda: spacy.blank(TOY).add_pipe("gensim_ot"), lambda: nlp(TEXT):
            with pytest.raises(ValueError, match="'extension': 'themes'"):
                call()
        other = spacy.blank(TOY)
        component = other.add_pipe("gensim_ot", config={"extension": "themes"})
        component.initialize(model=lda, preprocessor=preprocessor)
        doc = other(TEXT)
        assert (doc if owner is Doc else doc[1])._.topics == "mine"
    finally:
        owner.remove_extension("topics")
    assert [doc._.themes, *(token._.themes for token in doc)] == answers(nlp(TEXT))


@pytest.mark.parametrize("model_class", [EntropicLdaModel, LdaModel])
def test_it_works_while_the_preprocessor_is_ahead_of_the_model(raw, model_class):
    preprocessor = Preprocessor(TOY)
    _, dictionary, corpus = preprocessor.fit_transform(raw)
    model = model_class(corpus, 4, dictionary)
    nlp = with_topics(spacy.blank(TOY), model, preprocessor)
    new = preprocessor.update([f"comet tail, t1w{word}" for word in range(6)]).corpus
    assert nlp("comet tail t1w0")[2]._.topics
    if model_class is EntropicLdaModel:
        model.update(new)
        assert nlp("comet tail t1w0")[0]._.topics


def test_one_call_of_the_model_for_a_batch(nlp, lda, raw, monkeypatch):
    sizes = []
    answer = lda.get_document_topics

    def counting(self, corpus, **options):
        sizes.append(len(corpus))
        return answer(corpus, **options)

    monkeypatch.setattr(type(lda), "get_document_topics", counting)
    list(nlp.pipe(raw[:25], batch_size=10))
    assert sizes == [10, 10, 5]


def test_topics_survive_processes_and_docbin(nlp, raw):
    texts = [TEXT, "", *raw[:4]]
    docs = list(nlp.pipe(texts, batch_size=2))
    stored = DocBin().from_bytes(DocBin(docs=docs, store_user_data=True).to_bytes())
    for copies in stored.get_docs(nlp.vocab), nlp.pipe(texts, n_process=2, batch_size=2):
        assert list(map(answers, copies)) == list(map(answers, docs))


@pytest.mark.slow
def test_a_new_process_needs_no_import(nlp, preprocessor, raw, tmp_path):
    nlp.to_disk(tmp_path / "nlp")
    preprocessor.save(tmp_path / "preprocessor")
    code = f"""
import json, sys, spacy
spacy.blank("en")
assert not {{"gensim", "numba"}} & {{*sys.modules}}, "every spaCy user would wait for these"
doc = spacy.load("nlp")({TEXT!a})
from gensim_ot import Preprocessor
corpus = Preprocessor.load("preprocessor").transform({raw!a}).corpus
print(json.dumps([[doc._.topics, *(token._.topics for token in doc)], corpus]))
"""
    (tmp_path / "script.py").write_text(code)
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output.strip() == json.dumps([answers(nlp(TEXT)), preprocessor.transform(raw).corpus])


def test_mistakes_are_explained(lda, preprocessor):
    nlp = spacy.blank(TOY)
    component = nlp.add_pipe("gensim_ot")
    other = Preprocessor(nlp)
    component.from_bytes(component.to_bytes())
    for call in lambda: nlp("moon"), lambda: list(nlp.pipe(["moon"])), nlp.initialize:
        with pytest.raises(ValueError, match=r"has no model.*initialize\(model="):
            call()
    with pytest.raises(TypeError, match="preprocessor must be"):
        component.initialize(model=lda)
    with pytest.raises(TypeError, match="model must be"):
        component.initialize(model="path", preprocessor=preprocessor)
    with pytest.raises(ValueError, match="not fitted"):
        component.initialize(model=lda, preprocessor=other)
    other.fit_transform(["moon sun"])
    with pytest.raises(ValueError, match="another dictionary"):
        component.initialize(model=lda, preprocessor=other)
    with pytest.raises(ValueError, match="truncated"):
        component.from_bytes(component.to_bytes()[:-3])
