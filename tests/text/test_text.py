"""Raw texts to tokens, a dictionary and a corpus."""

import doctest
import io
import itertools
import pickle
import subprocess
import sys
import tracemalloc
import unicodedata

import numpy as np
import pandas as pd
import pytest
import spacy
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel
from gensim.models.phrases import Phrases
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.language import Language
from text_helpers import TOY

from gensim_ot import Preprocessor
from gensim_ot.core import messages
from gensim_ot.text.preprocessing import cleaning, pipelines

SEEN = []


@Language.component("test_text_spy")
def spy(doc):
    SEEN.append(doc.text)
    return doc


@pytest.fixture(scope="module")
def english():
    return spacy.blank("en")


@pytest.fixture
def tagged():
    nlp = spacy.blank(TOY)
    ruler = nlp.add_pipe("attribute_ruler")
    for word, lemma, tag in [
        ("geese", "goose", "NOUN"),
        ("flew", "fly", "VERB"),
        ("swiftly", "swiftly", "ADV"),
    ]:
        ruler.add([[{"LOWER": word}]], {"LEMMA": lemma, "POS": tag})
    return nlp


@pytest.fixture(scope="module")
def raw(planted):
    return [" ".join(text) + ". New York!" * (i % 4 == 0) for i, text in enumerate(planted.texts)]


def words(nlp, text, **options):
    return Preprocessor(nlp, **options).fit_transform([text]).texts[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The MOON, the Moon and 12 moons.", "moon moon moon"),
        ("moon HTTPS://a.org/red-planet?q=1 www.b.org/blue-sky c@d.org @someone d.org", "moon"),
        ('<p class="big">moon</p><br/>sun&lt;br&gt;', "moon sun"),
        (
            "caf&eacute; caf&#233; caf&amp;#xE9; sun&nbsp;moon &amp; AT&amp;T",
            "café " * 3 + "sun moon at&t",
        ),
        ("moon &copyright; sun", "moon copyright sun"),
        ("café cafe\u0301 CAFE\u0301", "café café café"),
        ("moon😀sun ❤\ufe0flove 👍🏽 #mars", "moon sun love mars"),
        ("\ufeffmoon\u200bsun sat\u00adurn \ud83d mars \x00", "moon sun saturn mars"),
        ("ﬁre ＭＯＯＮ İstanbul", "fire moon istanbul"),
        ("I won't, can’t, e.g. x, U.S. mp3 3rd", "u.s. mp3"),
        ("moon=====sun-----<b>mars</b>", "moon sun mars"),
        ("|>quoted *bold* __moon__", "quoted bold moon"),
    ],
)
def test_text_as_people_write_it(english, text, expected):
    assert words(english, text) == expected.split()


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Die Straße und die GRÜNEN Ba\u0308ume", "straße grünen bäume"),
        ("ru", "Это Москва и новыи\u0306 Ёжик", "москва новый ёжик"),
        ("hi", "भारत एक विशाल देश है। हिन्दी", "भारत विशाल देश हिन्दी"),
        ("zh", "猫的鱼http://a.org/b狗。", "猫 鱼 狗"),
    ],
)
def test_other_languages(language, text, expected):
    assert words(language, text) == expected.split()


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(
            [
                *"ae <>\u0301\u0323\u00ad\u1100\u1161\u11a8\u0958\u0f73",
                "&amp;",
                "&#769;",
                "<b>",
                "==",
            ]
        )
    ).map("".join)
)
def test_every_cleaned_character_has_an_origin(text):
    cleaned = cleaning.clean(text)
    places, _ = cleaning.origins(text)
    assert unicodedata.is_normalized("NFC", cleaned)
    assert len(places) == len(cleaned) + 1
    assert places == sorted(places)
    assert all(text[places[i]] == "a" for i, letter in enumerate(cleaned) if letter == "a")


@pytest.mark.filterwarnings("ignore:.*came out empty")
@pytest.mark.parametrize(
    "holder",
    [list, iter, pd.Series, lambda rows: pd.Series(rows, dtype="string", index=range(9, 2, -1))],
)
def test_missing_rows_keep_their_place(english, holder):
    rows = [None, "moon", np.nan, "", pd.NA, "the 12 !", np.str_("sun sun")]
    texts, dictionary, corpus = Preprocessor(english).fit_transform(holder(rows))
    assert texts == [[], ["moon"], [], [], [], [], ["sun", "sun"]]
    assert corpus == [dictionary.doc2bow(text) for text in texts]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", r"Pass \[text\]"),
        (pd.DataFrame({"text": ["moon"]}), "Pass the column"),
        ({"a": "moon"}, "values"),
        (None, "got NoneType"),
        (["moon", b"sun"], "Text 1 .* Decode"),
        (["moon", None, 3.5], "Text 2 .* str"),
        ([["moon", "sun"]], "Text 0 .* join"),
        (iter([]), "used up"),
        (["the", None], "None of the 2 texts"),
    ],
)
def test_a_failed_fit_explains_itself_and_loses_nothing(english, texts, message):
    preprocessor = Preprocessor(english)
    before = preprocessor.fit_transform(["mars venus"])
    with pytest.raises((TypeError, ValueError), match=message):
        preprocessor.fit_transform(texts)
    assert preprocessor.transform(["mars venus"]) == before


@pytest.mark.parametrize(
    "option",
    [
        {"parts_of_speech": ["NN"]},
        {"parts_of_speech": []},
        {"extra_stop_words": "moon"},
        {"phrases": "no"},
        {"no_below": 0.1},
        {"no_above": 50},
        {"keep_n": 0},
        {"workers": 0},
        {"tagging": "some"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(english, option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        Preprocessor(english, **option)


def test_use_before_a_fit(english):
    preprocessor = Preprocessor(english)
    assert not hasattr(preprocessor, "dictionary")
    for call in preprocessor.transform, preprocessor.stream, preprocessor.save:
        with pytest.raises(ValueError, match="fit_transform first"):
            call([])


def test_a_text_longer_than_max_length(tagged):
    tagged.max_length = 50
    long = "moon saturn\njupiter " * 40
    texts = Preprocessor(tagged).fit_transform([long, "z" * 120, "sun"]).texts
    assert texts == [long.split(), ["z" * 50, "z" * 50, "z" * 20], ["sun"]]
    assert tagged.max_length == 50


def test_lemmas_parts_of_speech_and_stop_words(tagged):
    text = "The geese flew swiftly home"
    assert words(tagged, text) == ["goose", "fly", "home"]
    assert words(tagged, text, parts_of_speech=["NOUN"]) == ["goose", "home"]
    assert words(tagged, text, lemmas=False, parts_of_speech=None) == text.split()[1:]
    assert words(tagged, text, extra_stop_words=["GOOSE", "flew"]) == ["home"]
    assert words(tagged, text, stop_words=["home"]) == ["the", "goose", "fly"]
    tagged.vocab["home"].is_stop = True
    assert words(tagged, text) == ["goose", "fly"]


@pytest.mark.parametrize("spelling", ["front", "Front"])
def test_a_stop_word_that_is_unmarked_is_kept(spelling):
    nlp = spacy.blank("en")
    assert words(nlp, "Front door, front step") == ["door", "step"]
    nlp.vocab[spelling].is_stop = False
    assert words(nlp, "Front door, front step") == ["front", "door", "front", "step"]


def test_a_word_added_to_the_list_is_dropped_though_the_vocabulary_has_no_mark(monkeypatch):
    nlp = spacy.blank("en")
    assert not nlp.vocab["door"].is_stop
    monkeypatch.setattr(nlp.Defaults, "stop_words", nlp.Defaults.stop_words | {"door"})
    assert words(nlp, "door step") == ["step"]


def test_short_queries_keep_the_stop_words_that_they_are_about(english):
    assert words(english, "How do I top up?") == ["top", "up"]
    assert words(english, "How do I top up? " + "moon " * 30) == ["moon"] * 30


def test_parts_of_speech_without_a_tagger_warn(english):
    with pytest.warns(UserWarning, match="tags no words"):
        words(english, "moon", parts_of_speech=["NOUN"])


def test_unneeded_components_are_off_and_the_pipeline_is_untouched(tagged):
    tagged.add_pipe("ner")  # untrained, so running it would raise
    assert words(tagged, "geese") == ["goose"]
    assert tagged.pipe_names == ["attribute_ruler", "ner"]


def test_what_feeds_an_unknown_component_stays_on(tagged):
    tagged.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "San Jose"}])
    tagged.add_pipe("merge_entities")
    assert words(tagged, "San Jose geese") == ["san_jose", "goose"]


def test_a_pipeline_that_changes_after_the_fit(tagged):
    preprocessor = Preprocessor(tagged)
    fitted = preprocessor.fit_transform(["geese"])
    SEEN.clear()
    tagged.add_pipe("test_text_spy")
    assert preprocessor.transform(["geese"]) == fitted
    assert not SEEN
    tagged.disable_pipe("attribute_ruler")
    assert preprocessor.transform(["geese"]) == fitted
    tagged.remove_pipe("attribute_ruler")
    with pytest.raises(ValueError, match=r"attribute_ruler.*removed"):
        preprocessor.transform(["geese"])


def test_each_text_is_read_once(tagged, raw):
    tagged.add_pipe("test_text_spy")
    SEEN.clear()
    Preprocessor(tagged).fit_transform(iter(raw))
    assert raw == SEEN


def test_finding_a_pipeline(tagged, tmp_path, monkeypatch):
    tagged.to_disk(tmp_path)
    assert words(str(tmp_path), "geese") == ["goose"]
    for wrong in "en_core_wbe_sm", "qq", "qq_core_news_sm", "numpy", tmp_path / "missing":
        with pytest.raises(ValueError, match="Check its spelling"):
            Preprocessor(wrong)
    with pytest.raises(TypeError, match="fit_transform"):
        Preprocessor(["a text"])
    monkeypatch.setattr(spacy.util, "is_package", lambda name: False)
    for name, wanted in ("de_core_news_sm",) * 2, (None, "en_core_web_sm"):
        with pytest.warns(UserWarning, match=f"lemmas.*spacy download {wanted}") as caught:
            assert Preprocessor(name).nlp.lang == wanted[:2]
        assert [warning.filename for warning in caught] == [__file__]


def test_the_default_is_an_installed_english_pipeline(tagged, monkeypatch):
    monkeypatch.setattr(spacy.util, "is_package", "en_core_web_md".__eq__)
    monkeypatch.setattr(pipelines, "_is_installed_pipeline", "en_core_web_md".__eq__)
    monkeypatch.setattr(spacy, "load", {"en_core_web_md": tagged}.get)
    assert Preprocessor().nlp is tagged


@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_limits(english):
    texts = [f"moon {'sun' * (i < 50)} {'mars' * (i < 2)} {'venus' * (i < 1)}" for i in range(100)]

    def kept(texts, **options):
        fitted = Preprocessor(english, phrases=False, **options).fit_transform(texts)
        return set(fitted.dictionary.values())

    assert kept(texts) == kept(texts + [None] * 2000) == {"moon", "sun", "mars"}
    assert kept(texts, no_above=0.5) == {"sun", "mars"}
    assert kept(texts, no_below=1, no_above=0.1) == {"mars", "venus"}
    assert kept(texts, keep_n=1) == {"moon"}
    assert kept(texts[:5]) == {"moon", "sun", "mars", "venus"}
    assert kept(["moon"] * 100) == {"moon"}
    with pytest.raises(ValueError, match="Lower no_below"):
        kept(texts, no_below=101)


def test_phrases_are_those_of_gensim(english):
    rng = np.random.default_rng(0)
    parts = [f"word{i}" for i in range(150)] + ["red giant", "giant star", "red", "word1 word2"] * 9
    texts = [" ".join(rng.choice(parts, 12)) for _ in range(200)]
    tokens = [text.split() for text in texts]
    oracle = Phrases(tokens, min_count=5, threshold=0.5, scoring="npmi")
    prepared = Preprocessor(english, no_below=1).fit_transform(texts)
    assert prepared.texts == [oracle[text] for text in tokens]
    assert {"red_giant", "word1_word2"} <= set(prepared.dictionary.values())


def test_phrases_can_be_longer_than_two_words(english):
    cities = ["New York"] * 30 + ["the New York Stock Exchange"] * 6 + ["in New York City"] * 6
    texts = [city + f"; word{i}" * 20 for i, city in enumerate(cities)]
    preprocessor = Preprocessor(english)
    fitted = preprocessor.fit_transform(texts)
    expected = ["new_york", "new_york_stock_exchange", "new_york_city"]
    assert [fitted.texts[i][0] for i in (0, 30, 36)] == expected
    assert preprocessor.transform(texts) == fitted
    assert preprocessor.transform(["New York stock"]).texts == [["new_york"]]


def test_a_phrase_too_rare_for_the_dictionary_gives_its_words_back(english):
    texts = ["red giant"] * 12 + ["red giant star"] * 4 + ["giant star"] * 2 + ["giant, star"] * 3
    prepared = Preprocessor(english, no_below=5).fit_transform(texts + ["moon"] * 200)
    assert prepared.texts[12] == ["red_giant", "star"]
    assert prepared.texts[16] == ["giant", "star"]


def test_many_short_texts_keep_a_word_that_they_also_use_alone(english):
    texts = ["card payment"] * 30 + ["card"] * 30 + ["apple pay"] * 30

    def first_words(others):
        prepared = Preprocessor(english).fit_transform(texts + [f"w{i % 9}" for i in range(others)])
        return prepared.texts[0] + prepared.texts[60]

    assert first_words(500) == ["card_payment", "apple_pay"]
    assert first_words(1000) == ["card", "payment", "apple_pay"]


def test_short_texts_keep_rarer_words(english):
    def keeps(length):
        texts = [f"w{i % 7} " * length + "comet" * (i < 3) for i in range(2500)]
        return "comet" in Preprocessor(english).fit_transform(texts).dictionary.token2id

    assert keeps(3)
    assert not keeps(250)


def test_phrases_need_true_neighbours_in_several_documents(english):
    texts = ["Red\ngiant, moon. Sun, salt and pepper; gamma-ray"] * 5 + ["ping pong. " * 9]
    terms = Preprocessor(english).fit_transform(texts).texts
    assert terms[0] == ["red_giant", "moon", "sun", "salt", "pepper", "gamma_ray"]
    assert terms[-1] == ["ping", "pong"] * 9
    without = Preprocessor(english, extra_stop_words=["Red Giant"]).fit_transform(texts).texts
    assert without[0] == terms[0][1:]


def test_the_outputs_are_what_gensim_would_make(english, raw):
    texts, dictionary, corpus = Preprocessor(english).fit_transform([*raw, None])
    oracle = Dictionary(texts)
    assert corpus == [dictionary.doc2bow(text) for text in texts]
    for name in "num_docs", "num_pos", "num_nnz":
        assert getattr(dictionary, name) == getattr(oracle, name)
    for name in "dfs", "cfs":
        ours, theirs = (
            {d[i]: n for i, n in getattr(d, name).items()} for d in (dictionary, oracle)
        )
        assert ours == theirs
    topics = [["t0w0", "t0w1", "new_york"], ["t0w0", "t1w1", "t2w2"]]
    scorer = CoherenceModel(topics=topics, texts=texts, dictionary=dictionary, topn=3, processes=1)
    coherent, mixed = scorer.get_coherence_per_topic()
    assert coherent > mixed


def test_transform_and_stream_repeat_the_fit(english, raw):
    preprocessor = Preprocessor(english)
    fitted = preprocessor.fit_transform(raw)
    assert preprocessor.transform(raw) == fitted
    assert preprocessor.transform(["unheard of in New York"]).texts == [["new_york"]]
    endless = preprocessor.stream(itertools.cycle(raw))
    assert list(itertools.islice(endless, len(raw))) == fitted.corpus


def test_a_preprocessor_can_be_pickled(tagged, raw):
    preprocessor = Preprocessor(tagged)
    fitted = preprocessor.fit_transform([*raw, "geese"] * 2)
    assert pickle.loads(pickle.dumps(preprocessor)).transform([*raw, "geese"] * 2) == fitted


def test_the_examples_run():
    failed, attempted = doctest.testmod(sys.modules[Preprocessor.__module__])
    assert (failed, attempted > 0) == (0, True)


def test_a_fit_holds_one_copy_of_a_word(english):
    def texts():
        return (" ".join(["moon" * 250, "saturn" * 250] * 5) + f" w{i % 3}" for i in range(1000))

    Preprocessor(english).fit_transform(["moon"])  # which imports what a fit needs
    tracemalloc.start()
    Preprocessor(english).fit_transform(texts())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(map(len, texts())) / 4


def test_processes_change_nothing(tagged, raw):
    texts = [*raw, None, "geese"] * 4
    preprocessor = Preprocessor(tagged, workers=2)
    fitted = preprocessor.fit_transform(texts)
    assert fitted == Preprocessor(tagged).fit_transform(texts)
    assert next(preprocessor.stream(itertools.cycle(texts))) == fitted.corpus[0]
    with pytest.raises(TypeError, match=f"Text {len(texts)} "):
        preprocessor.transform([*texts, 1])


def test_progress_is_shown_to_a_watcher(english, raw, monkeypatch):
    monkeypatch.setattr(messages, "_is_watched", lambda: True)
    monkeypatch.setattr(messages, "QUIET_SECONDS", 0)
    screen = io.StringIO()
    monkeypatch.setattr(sys, "stderr", screen)
    Preprocessor(english).fit_transform(raw)
    assert "Preprocessor [" in screen.getvalue()


@pytest.mark.slow
def test_importing_leaves_spacy_and_pandas_alone():
    code = (
        "import sys, gensim_ot.text.preprocessor; assert not {'spacy', 'pandas'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
