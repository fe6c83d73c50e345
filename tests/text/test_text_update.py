"""`Preprocessor.update` learns new words and phrases, and keeps the old ids."""

import copy
import warnings

import numpy as np
import pytest
import spacy
from gensim.corpora import Dictionary
from text_helpers import TOY, reloaded_preprocessor

import gensim_ot
from gensim_ot import Preprocessor, StcModel

OLD = [f"speech: {('farm, tariff', 'navy, New York', 'gold, silver')[i % 3]}" for i in range(30)]
NEW = [
    f"Terrorists in Iraq use the internet; Homeland Security, speech, New York navy; {word}"
    for word in ("farm", "tariff", "gold", "silver", "navy", "speech")
]


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank(TOY)


def fitted(nlp, **options):
    preprocessor = Preprocessor(nlp, **options)
    return preprocessor, preprocessor.fit_transform(OLD)


def test_new_words_and_phrases_join_the_same_dictionary(nlp):
    preprocessor, old = fitted(nlp, no_above=0.5)
    ids = dict(old.dictionary.token2id)
    new = preprocessor.update(iter([*NEW, None]))
    assert new.dictionary is old.dictionary is preprocessor.dictionary
    assert ids.items() < new.dictionary.token2id.items()
    assert sorted(new.dictionary) == list(range(len(new.dictionary)))
    assert new.texts[0][:4] == ["terrorists", "iraq_use", "internet", "homeland_security"]
    assert "speech" not in new.dictionary.token2id  # the fit found it too common
    assert preprocessor.transform([*NEW, None]) == new
    assert preprocessor.transform(OLD) == old


def test_the_dictionarys_counts_are_gensims(nlp):
    preprocessor, old = fitted(nlp)
    texts, ours, _ = preprocessor.update(NEW + OLD[:4])
    oracle = Dictionary(old.texts + texts)
    for name in "num_docs", "num_pos", "num_nnz":
        assert getattr(ours, name) == getattr(oracle, name)
    for word, i in oracle.token2id.items():
        assert (ours.dfs[ours.token2id[word]], ours.cfs[ours.token2id[word]]) == (
            oracle.dfs[i],
            oracle.cfs[i],
        )


@pytest.mark.filterwarnings("ignore:update found a new theme")
def test_a_model_that_shares_the_dictionary_learns_the_new_words(nlp):
    preprocessor, (_, dictionary, corpus) = fitted(nlp, no_above=0.5)
    model = StcModel(corpus, 3, dictionary, random_state=0)
    model.update(preprocessor.update(NEW * 5).corpus)
    assert "terrorists" in {word for k in range(3) for word, _ in model.show_topic(k, 6)}


def test_rare_words_add_up_over_updates_and_common_ones_stay_out_of_a_saved_copy(nlp):
    preprocessor, _ = fitted(nlp, no_below=3, no_above=0.5)
    assert preprocessor.update(["comet, gold", "comet, navy"]).texts[0] == ["gold"]
    assert preprocessor.update(["comet, gold"]).texts == [["gold"]]  # a copy
    assert preprocessor.update(["comet, farm"]).texts == [["comet", "farm"]]
    loaded = reloaded_preprocessor(preprocessor)
    assert loaded.update(["speech, gold", "speech, farm", "speech, navy"]).texts[0] == ["gold"]


def test_small_updates_end_with_about_one_fits_dictionary(nlp):
    words = np.random.default_rng(0).zipf(1.2, (3000, 12)) % 20_000
    texts = [", ".join(f"w{word}x" for word in row if word > 5) for row in words]
    whole = Preprocessor(nlp)
    parts = Preprocessor(nlp)
    parts.fit_transform(texts[:50])
    for start in range(50, 3000, 50):
        parts.update(texts[start : start + 50])
    assert len(parts.dictionary) == pytest.approx(len(whole.fit_transform(texts)[1]), rel=0.15)


def test_a_model_and_its_preprocessor_from_two_files_are_both_updated(nlp, tmp_path):
    preprocessor, (_, dictionary, corpus) = fitted(nlp)
    StcModel(corpus, 3, dictionary, random_state=0).save(tmp_path / "model")
    preprocessor.save(tmp_path / "preprocessor")
    model = gensim_ot.load(tmp_path / "model")
    new = Preprocessor.load(tmp_path / "preprocessor").update(NEW).corpus
    assert len(model.transform(new)) == len(list(model[new])) == 6
    model.update(new[:5])
    assert "terrorists" in {word for k in range(3) for word, _ in model.show_topic(k, None)}


def test_the_users_limits_hold(nlp):
    preprocessor, old = fitted(nlp, keep_n=8)
    assert preprocessor.update(["comet, moon", "comet"]).texts == [["comet"], ["comet"]]
    assert len(old.dictionary) == 8
    preprocessor, _ = fitted(nlp, no_above=0.4, phrases=False)
    assert preprocessor.update(["comet gold", "comet farm"] * 15).texts[0] == ["gold"]


@pytest.mark.parametrize("texts", [[*NEW, 3], [], "one text", NEW + ["the"] * 6])
def test_a_failed_update_changes_nothing(nlp, texts):
    preprocessor, _ = fitted(nlp)
    before = copy.deepcopy(vars(preprocessor.dictionary)), preprocessor.explain(NEW[0])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises((TypeError, ValueError, UserWarning)):
            preprocessor.update(texts)
    assert (vars(preprocessor.dictionary), preprocessor.explain(NEW[0])) == before


def test_an_update_needs_a_fit(nlp):
    with pytest.raises(ValueError, match="fit_transform first"):
        Preprocessor(nlp).update(NEW)


def test_an_update_makes_no_phrase_of_old_words(nlp):
    """The earlier texts had it too, so it would look like news."""
    preprocessor, _ = fitted(nlp)
    fillers = [f"comet{i}, moon{i}, star{i}" for i in range(12)]
    texts = [f"{filler}; gold tariff; navy drone" for filler in fillers]
    assert preprocessor.update(texts).texts[0] == ["gold", "tariff", "navy_drone"]
