"""No word vanishes because of its neighbour, and the user hears of those that do vanish."""

import pickle
import re
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from text_helpers import TOY

from gensim_ot import Preprocessor
from gensim_ot.text.preprocessing import cleaning, reading


def pipeline(language, with_documents):
    nlp = spacy.blank(language)
    if with_documents:  # any component makes every text a Doc
        nlp.add_pipe("attribute_ruler").add([[{"LOWER": "geese"}]], {"LEMMA": "goose"})
    return nlp


@pytest.fixture(scope="module")
def both():
    return pipeline("en", False), pipeline("en", True)


def words(nlp, text):
    return Preprocessor(nlp).fit_transform([text]).texts[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("broken.refund #solar#wind pizza🥹 🥹rice", "broken refund solar wind pizza rice"),
        ("cats|dogs+mice word(s) moon→sun", "cats dogs mice word moon sun"),
        ("5G news, C++ news; (C#) F#. g++", "5g news c++ news c# f# g++"),
        ("4K 2FA 401k 3.5G v2.0 500MB 3rd 1990s 12,000", "4k 2fa 401k 3.5g v2.0 mb"),
        ("DON'T CAN’T WON´T I'M DONT THEY'RE JOHN'S ID broken.don't", "john id broken"),
        ("Ph.D. U.S U.S.A. O'Brien covid-19", "ph.d. u.s. u.s.a. o'brien covid-19"),
        ("Amazon.com example.com/a/page bbc.co.uk refund,c@d.org", "amazon refund"),
        ("<td nowrap>apples <o:p>pears</o:p>", "apples pears"),
        ('<a title="x > yak"\nhref=there>link</a><!-- a > note --><![CDATA[inner]]>', "link inner"),
        ("<!DOCTYPE html><style>p {color: red}</style><script>run('<b>')</script>moon", "moon"),
        ("<item ng-cloak>moon</item><img alt=sun><hr noshade>", "moon"),
        ("price<limit and rockets>planes", "price limit rockets planes"),
        ("List<Invoice> a<b and cats>dogs <b>bold</b>", "list invoice cats dogs bold"),
        ("the <script> tag <!-- open <i>comment <em unclosed", "script tag open comment unclosed"),
        ("moon" + "," * 4000 + "sun" + "😀" * 4000 + "mars", "moon sun mars"),
        ("moon," * 40, "moon " * 40),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_every_word_is_found(both, text, expected):
    for nlp in both:
        assert words(nlp, text) == expected.split()


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text(st.characters(categories=["P", "S", "Z"], exclude_characters="@<&_"), min_size=2))
def test_no_run_of_signs_costs_a_word(both, signs):
    for nlp in both:
        assert words(nlp, f"moon{signs}saturn") == ["moon", "saturn"]


def test_a_piece_of_a_token_gets_its_own_lemma(both):
    assert words(both[1], "broken.geese geese🥹") == ["broken", "goose", "goose"]


def test_plain_words_need_no_document():
    nlp = spacy.blank("en")
    assert words(nlp, 'Saturn\'s "well-lit" rings, (comets).') == [
        "saturn",
        "lit",
        "rings",
        "comets",
    ]
    assert not {"Saturn", "lit", "rings", "comets"} & {entry.text for entry in nlp.vocab}


def test_a_users_tokenizer_rules_hold():
    nlp = spacy.blank("en")
    nlp.tokenizer.infix_finditer = spacy.util.compile_infix_regex(["(?<=[a-z])(?=[A-Z])"]).finditer
    assert words(nlp, "redMoon gamma-ray") == ["red", "moon", "gamma-ray"]
    nlp.tokenizer.add_special_case("San Jose", [{"ORTH": "San Jose"}])
    assert words(nlp, "in San Jose") == ["san_jose"]


@pytest.mark.parametrize("with_documents", [False, True])
@pytest.mark.parametrize("unit", [",", "😀", "'s", "(a"])
def test_the_tokenizers_work_is_linear(with_documents, unit):
    nlp = pipeline(TOY, with_documents)
    search = nlp.tokenizer.suffix_search
    sizes = []
    nlp.tokenizer.suffix_search = lambda chunk: sizes.append(len(chunk)) or search(chunk)
    sizes.clear()
    words(nlp, f"moon{unit * 4000} sun")
    assert 0 < max(sizes) <= 64


def test_a_pile_of_accents_is_cut_short():
    assert len(cleaning.clean("x" + "\u0301\u0323" * 4000).strip()) <= 31


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh", "咖啡 股票 计算机", "咖啡 股票 计算机"),
        ("zh", "iPhone咖啡猫", "iphone 咖 啡 猫"),
        ("tr", "Işık ışık IŞIK İzmir", "ışık ışık ışık izmir"),
        ("it", "DELL'ACQUA dell’acqua", "acqua acqua"),
        ("xx", "コンゴの観光都市で5G", "コンゴ 観光 光都 都市 5g"),
        ("xx", "咖啡 计算机", "咖啡 计算机"),
    ],
)
def test_scripts_and_cases(language, text, expected):
    assert words(language, text) == expected.split()


def test_a_mixed_corpus_loses_the_stop_words_of_its_languages():
    english = ["The war was over, and they hated it"] * 8
    german = ["Der Hund war nicht in dem Haus"] * 3
    texts = Preprocessor("xx", phrases=False).fit_transform(english + german).texts
    assert (texts[0], texts[-1]) == (["war", "hated"], ["hund", "war", "haus"])


@pytest.mark.parametrize(
    ("language", "text", "message"),
    [
        ("en", "我每天早上喝咖啡", r"1 of 2 texts .*Chinese.*nlp='zh'"),
        ("en", "iPhoneを買いました", "nlp='ja'"),
        ("de", "Москва большой город", "Cyrillic"),
        ("ru", "the red moon", "Latin"),
    ],
)
def test_a_script_that_does_not_suit_the_language_is_named(language, text, message):
    with pytest.warns(UserWarning, match=message) as caught:
        Preprocessor(language).fit_transform([text, "moon Москва" if language == "ru" else "moon"])
    assert [warning.filename for warning in caught] == [__file__]


def test_emptied_texts_are_counted(both):
    preprocessor = Preprocessor(both[0])
    texts = ["moon", None, " ", "How do I?", "sun", "12"]
    for call in preprocessor.fit_transform, preprocessor.transform, preprocessor.update:
        with pytest.warns(UserWarning, match="2 of 4 texts came out empty; the first is text 3"):
            call(texts)
    with pytest.warns(UserWarning, match="100 of 200 texts"):
        list(preprocessor.stream(["moon", "unheard"] * 100))


def test_ordinary_texts_bring_no_warning(both):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Preprocessor(both[0]).fit_transform(["the", *[None] * 30, *["café in 北京", "sun"] * 8])
        Preprocessor("ru").fit_transform(["Новый iPhone Pro вышел"])


@pytest.mark.filterwarnings("ignore:.*came out empty")
def test_explain_gives_each_tokens_fate():
    nlp = pipeline(TOY, True)
    nlp.get_pipe("attribute_ruler").add([[{"LOWER": "swiftly"}]], {"POS": "ADV"})
    preprocessor = Preprocessor(nlp, no_below=2, no_above=0.5)
    preprocessor.fit_transform(["geese; New York; moon"] * 9 + ["moon; sun"] * 12 + ["comet"])
    text = "<b>The</b> Geese swiftly left New-York, moon comet"
    table = preprocessor.explain(text)
    assert [(row["token"], row["word"], row["outcome"]) for row in table] == [
        ("<b>", "", "markup, URL or line"),
        ("The", "", "stop word"),
        ("</b>", "", "markup, URL or line"),
        ("Geese", "goose", "kept"),
        ("swiftly", "", "part of speech ADV"),
        ("left", "left", "not in the dictionary"),
        ("New", "new_york", "kept"),
        ("-", "", "not a word"),
        ("York", "new_york", "kept"),
        (",", "", "not a word"),
        ("moon", "moon", "too common"),
        ("comet", "comet", "too rare"),
    ]
    assert all(text.startswith(row["token"], row["start"]) for row in table)
    with pytest.raises(TypeError, match="one string"):
        preprocessor.explain([text])


def test_explain_places_pairs_that_overlap():
    preprocessor = Preprocessor("xx")
    text = "世界世界 moon"
    preprocessor.fit_transform([text])
    tokens = [(row["start"], row["token"]) for row in preprocessor.explain(text)]
    assert tokens == [(0, "世界"), (1, "界世"), (2, "世界"), (5, "moon")]


class Segmenter:
    """It holds a module, as jieba's does, and serves one thread at a time, as Sudachi does."""

    def __init__(self, vocab):
        self.vocab = vocab
        self.clock = time
        self.is_busy = False

    def __call__(self, text):
        assert not self.is_busy
        self.is_busy = True
        self.clock.sleep(0)
        doc = Doc(self.vocab, words=text.split())
        self.is_busy = False
        return doc


def test_a_segmenter_does_not_get_to_cut_names():
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, words=re.findall(r"\d+|[a-zA-Z]+|\S", text))
    assert words(nlp, "5G C++ Node.js broken.refund") == [
        "5g",
        "c++",
        "node.js",
        "broken",
        "refund",
    ]


def test_a_segmenter_works_from_threads_and_in_spawned_processes(monkeypatch):
    nlp = spacy.blank("xx")
    texts = [f"moon{i % 5} sun{i % 3}" for i in range(200)]
    nlp.tokenizer = Segmenter(nlp.vocab)
    preprocessor = Preprocessor(nlp)
    fitted = preprocessor.fit_transform(texts)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(preprocessor.transform, [texts] * 4)) == [fitted] * 4

    def spawning(workers, initializer, initargs):
        """Pickle as spawn does, without a new interpreter's seconds of imports."""
        return ThreadPoolExecutor(1, "", initializer, pickle.loads(pickle.dumps(initargs)))

    monkeypatch.setattr(reading.multiprocessing, "get_start_method", lambda: "spawn")
    monkeypatch.setattr(reading, "ProcessPoolExecutor", spawning)
    assert Preprocessor(nlp, workers=2).fit_transform(texts) == fitted
