"""A trained pipeline tags a sample, unless the corpus is small or a component needs context."""

import pytest
import spacy
from spacy.training import Example
from text_helpers import TOY, loaded_preprocessor, reloaded_preprocessor, saved_bytes

from gensim_ot import Preprocessor
from gensim_ot.text.preprocessing import reading, tagging
from gensim_ot.text.preprocessing.reading import TokenReader

TAGGED = {
    "we saw geese swiftly": "PRON VERB NOUN ADV",
    "the saw cuts": "DET NOUN VERB",
    "we saw goose": "PRON VERB NOUN",
    "mice": "NOUN",
    "5G": "NUM",
}
TEXTS = ["we saw geese swiftly"] * 900 + ["the saw cuts"] * 100 + ["mouse", "5G"]


@pytest.fixture(scope="module")
def trained():
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank(TOY)
    nlp.tokenizer.add_special_case("5G", [{"ORTH": "5G"}])
    nlp.add_pipe("morphologizer")
    tagged = {**TAGGED, "mouse": "NOUN"}
    examples = [Example.from_dict(nlp.make_doc(t), {"pos": p.split()}) for t, p in tagged.items()]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(30):
        nlp.update(examples, sgd=optimizer)
    ruler = nlp.add_pipe("attribute_ruler")
    for word, lemma in ("geese", "goose"), ("mice", "mouse"):
        ruler.add([[{"LOWER": word}]], {"LEMMA": lemma})
    ruler.add([[{"LOWER": "saw", "POS": "VERB"}]], {"LEMMA": "see"})
    return nlp


@pytest.fixture
def tagged_tokens(monkeypatch):
    """Make `TEXTS` a large corpus, and collect what is tagged."""
    monkeypatch.setattr(reading, "_SMALL_CORPUS", 1000)
    monkeypatch.setattr(tagging, "_LEAST_SAMPLE", 400)
    seen = []
    annotate = TokenReader.annotate

    def counting(self, docs, *options):
        for tokens in annotate(self, docs, *options):
            seen.extend(tokens)
            yield tokens

    monkeypatch.setattr(TokenReader, "annotate", counting)
    return seen


def test_only_the_tags_of_the_dictionarys_words_are_saved(trained, tagged_tokens):
    preprocessor = Preprocessor(trained, stop_words=["we", "the"], phrases=False, no_above=1)
    texts = [*TEXTS, "we saw Quillfeather"]
    prepared = preprocessor.fit_transform(texts)
    saved = saved_bytes(preprocessor)
    assert b"uillfeather" not in saved
    assert loaded_preprocessor(saved).transform(texts).texts == prepared.texts


def fitted(nlp, texts=TEXTS, **options):
    options |= {"stop_words": ["we", "the"], "phrases": False, "no_below": 1, "no_above": 1}
    preprocessor = Preprocessor(nlp, **options)
    return preprocessor, preprocessor.fit_transform(texts)


def test_a_sample_gives_each_word_its_usual_tags(trained, tagged_tokens):
    _, (texts, _, _) = fitted(trained)
    assert (texts[0], texts[900][0], texts[-1]) == (["see", "goose"], "see", ["5g"])
    assert 0 < len(tagged_tokens) < 450


def test_every_text_is_tagged_on_request_and_in_a_small_corpus(trained, tagged_tokens):
    assert fitted(trained, TEXTS[800:], tagging="full")[1].texts[100] == ["saw", "cuts"]
    assert fitted(trained, TEXTS[880:905])[1].texts[20] == ["saw", "cuts"]
    assert fitted(trained, TEXTS[880:905], tagging="sample")[1].texts[20][0] == "see"


@pytest.mark.usefixtures("tagged_tokens")
def test_a_text_reads_alike_in_the_fit_alone_in_a_batch_and_after_loading(trained):
    preprocessor, (texts, _, _) = fitted(trained)
    new = ["the saw cuts", "mice", "we saw geese swiftly", "5G"]
    expected = [texts[900], ["mouse"], texts[0], texts[-1]]
    for copy in preprocessor, reloaded_preprocessor(preprocessor, trusted=False):
        assert [copy.transform([text]).texts[0] for text in new] == expected
        assert copy.transform(new).texts == expected


@pytest.mark.usefixtures("tagged_tokens")
def test_an_update_tags_new_words_and_leaves_the_old(trained):
    preprocessor, (texts, _, _) = fitted(trained, TEXTS[:1000])
    assert preprocessor.update(["the saw cuts"] * 50 + ["mice"]).texts[49:] == [
        texts[900],
        ["mouse"],
    ]


@pytest.mark.usefixtures("tagged_tokens")
@pytest.mark.parametrize("component", ["merge_entities", "attribute_ruler"])
def test_components_that_need_context_see_every_text(component):
    nlp = spacy.blank(TOY)
    if component == "merge_entities":
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "TOOL", "pattern": "saw cuts"}])
        nlp.add_pipe(component)
    else:
        nlp.add_pipe(component).add([[{"LOWER": "saw"}, {"LOWER": "cuts"}]], {"LEMMA": "saw_cuts"})
    texts = fitted(nlp)[1].texts
    assert (texts[0][0], texts[900][0]) == ("saw", "saw_cuts")
    with pytest.raises(ValueError, match=f"{component}.*context"):
        fitted(nlp, tagging="sample")
