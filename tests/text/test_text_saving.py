"""A saved preprocessor reads text as it did, or says that it cannot."""

import io
import os
import re
from pathlib import Path

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from text_helpers import TOY, loaded_preprocessor, reloaded_preprocessor, saved_bytes

from gensim_ot import Preprocessor
from gensim_ot.storage import container
from gensim_ot.text.preprocessing.tokenizer import Tokenizer

TEXTS = ["Geese in New York, gizmo"] * 5 + ["moon sun", None]
LEMMAS = {}


@Language.component("test_text_lemmas")
def set_lemmas(doc):
    for token in doc:
        token.lemma_ = LEMMAS.get(token.lower_, "")
    return doc


class SplitAtSpaces:
    def __init__(self, vocab):
        self.vocab = vocab

    def __call__(self, text):
        return Doc(self.vocab, words=text.split())


def fit(nlp, **options):
    preprocessor = Preprocessor(nlp, **options)
    preprocessor.fit_transform(TEXTS)
    return preprocessor


@pytest.fixture(scope="module")
def saved():
    return saved_bytes(fit(TOY))


def test_a_custom_pipeline_travels_in_the_file(tmp_path):
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("gizmo", [{"ORTH": "giz"}, {"ORTH": "mo"}])
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    nlp.add_pipe("ner")
    nlp.vocab.set_vector("moon", nlp.vocab.vectors.data.dtype.type([1, 2]))
    before = fit(nlp, extra_stop_words=["sun"])
    before.save(tmp_path / "saved.gz")
    after = Preprocessor.load(tmp_path / "saved.gz")
    assert after.transform(TEXTS) == before.transform(TEXTS) == after.fit_transform(TEXTS)
    assert after.transform(TEXTS).texts[4:6] == [["goose", "new_york", "giz_mo"], ["moon"]]
    assert after.nlp.vocab["moon"].vector.tolist() == [1, 2]


def test_the_dictionary_comes_back_as_the_user_left_it():
    before = fit(TOY)
    before.dictionary.filter_tokens([before.dictionary.token2id["geese"]])
    after = reloaded_preprocessor(before)
    assert vars(after.dictionary) == vars(before.dictionary)
    assert after.transform(TEXTS).texts[0] == ["new_york", "gizmo"]


def test_changed_or_missing_code_is_refused(tmp_path, monkeypatch):
    nlp = spacy.blank(TOY)
    nlp.add_pipe("test_text_lemmas")
    fit(nlp).save(tmp_path / "saved")
    Preprocessor.load(tmp_path / "saved")
    monkeypatch.setitem(LEMMAS, "moon", "luna")
    with pytest.raises(ValueError, match="no longer reads text as it did"):
        Preprocessor.load(tmp_path / "saved")
    monkeypatch.setattr(Language, "has_factory", lambda *args: False)
    with pytest.raises(ValueError, match=r"(?s)Import the same code.*test_text_lemmas"):
        Preprocessor.load(tmp_path / "saved")


@pytest.mark.parametrize("change", ["tokenizer", "flags", "disk"])
def test_a_failed_save_leaves_the_previous_file(saved, tmp_path, monkeypatch, change):
    def disk_full(_):
        raise OSError("No space left on device")

    path = tmp_path / "saved"
    path.write_bytes(saved)
    nlp = spacy.blank(TOY)
    if change == "tokenizer":
        nlp.tokenizer = SplitAtSpaces(nlp.vocab)
    elif change == "flags":
        nlp.tokenizer.token_match = re.compile("x-ray", re.IGNORECASE).match
    else:
        monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises((ValueError, OSError), match=r"cannot save and restore|No space"):
        fit(nlp, phrases=False).save(path)
    assert path.read_bytes() == saved
    assert os.listdir(tmp_path) == ["saved"]


@pytest.mark.filterwarnings("ignore:.*are in a script")
def test_format_1_opens_though_its_texts_are_now_read_better():
    preprocessor = Preprocessor.load(Path(__file__).parents[1] / "formats/1/preprocessor-zh.gz")
    # Its dictionary has single characters, so it must go on finding those.
    assert preprocessor.transform(["咖啡 股票"]).texts == [["咖", "啡", "股", "票"]]
    assert preprocessor.update(["iPhone"]).texts == [["iphone"]]


def test_format_1_is_refused_if_its_pipeline_reads_differently(monkeypatch):
    monkeypatch.setattr(Tokenizer, "chunks", lambda self, text: list(text))
    with pytest.raises(ValueError, match="no longer reads text as it did"):
        Preprocessor.load(Path(__file__).parents[1] / "formats/1/preprocessor.gz")


def test_an_untrusted_file_opens_if_it_needs_only_spacys_own_parts():
    nlp = spacy.blank(TOY)
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    nlp.add_pipe("gensim_ot")  # which does not travel
    before = fit(nlp)
    after = reloaded_preprocessor(before, trusted=False)
    assert after.transform(TEXTS) == before.transform(TEXTS)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"spacy.Tokenizer.v1"', '"spacy.vi.VietnameseTokenizer"', "VietnameseTokenizer"),
        ("after_creation = null", 'after_creation = {"@callbacks":"mine"}', "@callbacks"),
        ("[components]", '[components]\n[components.a]\nfactory = "gensim_ot"', "gensim_ot"),
        ("[components]", '[components]\n[components.a]\nsource = "package"', "source"),
        ("[components]", "[components]\n[components.a]\nfactory = ${nlp.lang}", "factory = 'toy'"),
    ],
)
def test_an_untrusted_file_is_refused_before_anything_is_built(saved, monkeypatch, old, new, named):
    kind, state = container.SavedFile(io.BytesIO(saved), "saved").read(trusted=False)
    state["pipeline"]["config"] = state["pipeline"]["config"].replace(old, new)
    with_rules, without_rules = io.BytesIO(), io.BytesIO()
    container.write(with_rules, kind, state)
    container.write(without_rules, kind, state | {"language": None})
    monkeypatch.delattr(spacy.util, "load_model_from_config")
    with pytest.raises(ValueError, match=f"{named}.*could run any code"):
        loaded_preprocessor(without_rules.getvalue(), trusted=False)
    loaded = loaded_preprocessor(with_rules.getvalue(), trusted=False)
    with pytest.raises(ValueError, match=f"{named}.*could run any code"):
        _ = loaded.nlp


def test_an_untrusted_pickle_is_refused():
    preprocessor = fit(TOY)
    preprocessor.dictionary.note = Path("attached")
    saved = saved_bytes(preprocessor)
    with pytest.raises(ValueError, match=r"pickle of dictionary\.note"):
        loaded_preprocessor(saved, trusted=False)
    assert loaded_preprocessor(saved).dictionary.note == Path("attached")


def test_files_that_cannot_be_read(saved, monkeypatch):
    assert b"gensim_ot" not in saved
    for data, message in (saved[:-9], "truncated"), (b"\x80\x04", "not a saved Preprocessor"):
        with pytest.raises(ValueError, match=message):
            loaded_preprocessor(data)
    monkeypatch.setattr(container, "FORMAT", 0)
    with pytest.raises(ValueError, match="Upgrade"):
        loaded_preprocessor(saved)


@pytest.mark.parametrize("language", ["en", "de", "fr", "xx"])
def test_saved_rules_read_as_the_pipeline_does(language):
    nlp = spacy.blank(language)
    nlp.tokenizer.add_special_case("San Jose", [{"ORTH": "San Jose"}])
    texts = ["Won't l'avion's e-mail reach San Jose, 10km away? Peut-être, z.B. moonrocket rocket"]
    preprocessor = Preprocessor(nlp)
    preprocessor.fit_transform(["moon rocket away"])
    nlp.tokenizer.add_special_case("moonrocket", [{"ORTH": "moon"}, {"ORTH": "rocket"}])
    loaded = loaded_preprocessor(saved_bytes(preprocessor), trusted=False)
    explained = preprocessor.explain(texts[0])
    assert {"moon", "San Jose"} <= {row["token"] for row in explained}
    assert loaded.explain(texts[0]) == explained
    assert loaded.transform(texts).texts == preprocessor.transform(texts).texts
