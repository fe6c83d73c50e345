"""What real exports hold: a common subject, negation, placeholders, markup and other spellings."""

import base64
import binascii
import random
import textwrap
from pathlib import Path

import pytest
import spacy
from text_helpers import reloaded_preprocessor

from gensim_ot import OTLdaModel, Preprocessor
from gensim_ot.text.preprocessing.language_codes import find_language


@pytest.fixture(scope="module", params=["blank", "with a component"])
def english(request):
    nlp = spacy.blank("en")
    if request.param != "blank":
        ruler = nlp.add_pipe("attribute_ruler")
        ruler.add([[{"LOWER": "very"}]], {"LEMMA": "very", "POS": "ADV"})
        ruler.add([[{"LOWER": "node.js"}]], {"LEMMA": "node.j", "POS": "X"})
    return nlp


@pytest.fixture(scope="module")
def blank():
    return spacy.blank("en")


def words(nlp, text, **options):
    return " ".join(Preprocessor(nlp, **options).fit_transform([text, "filler"]).texts[0])


@pytest.mark.parametrize("share", [0.3, 1])
def test_a_corpus_keeps_its_own_subject(blank, share):
    texts = [", ".join(f"w{d // 2}x{i}" for i in range(60 - d % 2)) for d in range(60)]
    texts = [text + ", food" * (d < 60 * share) for d, text in enumerate(texts)]
    assert "food" in Preprocessor(blank).fit_transform(texts).dictionary.token2id
    assert "food" not in Preprocessor(blank, no_above=0.2).fit_transform(texts).dictionary.token2id


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Not good", "not_good"),
        ("It isn't very good. ISN’T GOOD", "not_good not_good"),
        ("not at all helpful, never arrived, no refund", "not_helpful never_arrived no_refund"),
        ("I cannot login", "not_login"),
        ("No, good. Why not? Good", "good good"),
        ("not only good; did not get my card; no no", "good card"),
    ],
)
def test_a_negation_joins_its_word(english, text, expected):
    assert words(english, text) == words(english, text, phrases=False) == expected


@pytest.mark.filterwarnings("ignore:.*are in a script")
@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "nicht sehr lecker", "nicht_lecker"),
        ("es", "no funciona", "no_funciona"),
        ("ru", "не работает", "не_работает"),
        ("pt", "no hotel", "hotel"),
    ],
)
def test_negation_in_other_languages(language, text, expected):
    assert words(language, text) == expected


def test_a_users_stop_words_decide_about_negation(english):
    assert words(english, "isn't good, not bad", extra_stop_words=["not"]) == "good bad"
    assert words(english, "not good", stop_words=[]) == "not good"


def test_a_rare_negation_is_read_as_its_words_and_a_saved_copy_agrees(english):
    preprocessor = Preprocessor(english)
    preprocessor.fit_transform(["not so good", "good", "fast"] * 9 + ["not fast", "not cheap"])
    for copy in preprocessor, reloaded_preprocessor(preprocessor, trusted=False):
        assert copy.transform(["Not very good", "not fast"]).texts == [
            ["not_good"],
            ["not", "fast"],
        ]
    rows = [(row["token"], row["word"]) for row in preprocessor.explain("Not so good, or not")]
    assert rows == [
        ("Not", "not_good"),
        ("so", ""),
        ("good", "not_good"),
        (",", ""),
        ("or", ""),
        ("not", ""),
    ]


def test_complaints_do_not_join_the_topic_of_praise(blank):
    praise = ["Good", "Good app", "Very good, love it", "Love this app, good"]
    blame = ["Not good", "Not good, crashes", "Crashes, terrible", "Terrible, not very good"]
    _, dictionary, corpus = Preprocessor(blank).fit_transform((praise + blame) * 20)
    topics = OTLdaModel(corpus, 2, dictionary, random_state=0).transform(corpus[:8]).argmax(axis=1)
    assert topics[0] != topics[4] == topics[6]


@pytest.mark.parametrize(
    "text",
    [
        *("[No abstract available]", " No abstract available.", "Abstract not available"),
        *("[deleted]", "[Not Available].", "[Kein Abstract verfügbar]", "<Media omitted>"),
        *("N/A", "NULL", "(no subject)", "No description provided.", "[Removed by a moderator]"),
    ],
)
def test_a_placeholder_has_no_words(english, text):
    with pytest.warns(UserWarning, match="came out empty"):
        assert words(english, text) == ""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Asthma [No abstract available]", "asthma"),
        ("[Asthma in children].", "asthma children"),
        ("No seats available", "no_seats available"),
        ("Account deleted", "account deleted"),
        ("Content unavailable", "content unavailable"),
        ("crash !shot.png|width=300,height=200! !Screen Shot 1.PNG! log", "crash log"),
        (
            "crash !https://a.org/b|thumbnail! [^trace.txt] [~ada] {color:red}log{color}",
            "crash log",
        ),
        ('crash ![Shot one](img/a(1).png "title"){width=50%} ![alt][ref] log', "crash log"),
        ("[the guide](docs/setup.md) [image: logo.png] [img]a.png[/img]", "guide"),
        ("Help! Open shot.png today! [urgent](really)", "help open shot png today urgent"),
        ("govern-\nment govern- \r\n  ment GOVERN-\nMENT govern\u00ad\nment", "government " * 4),
        ("Anglo-\nSaxon self-\nservice over-the-\ncounter", "anglo saxon self service counter"),
        ("a gamma-\nburst, and a gamma burst", "gamma burst gamma burst"),
        ("swimming-\npool NASA-\nAmes", "swimming pool nasa ames"),
        ("moon -\nsun, moon-\n\nsun", "moon sun moon sun"),
        ("Node.js, node.js's (Vue.JS) D3.js", "node.js node.js vue.js d3.js"),
        ("ASP.NET/C# .NET node.js/react broken.json", "asp.net c# .net node.js react broken json"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_markup_goes_and_words_stay_whole(english, text, expected):
    assert words(english, text) == expected.strip()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", ["uuencode", "mime", "pem"])
def test_an_attachment_leaves_no_words(blank, kind, newline):
    data = random.Random(0).randbytes(45 * 16 * 19)  # whole lines of each kind
    uuencoded = (binascii.b2a_uu(data[i : i + 45], backtick=True) for i in range(0, len(data), 45))
    lines = {
        "uuencode": b"".join(uuencoded).decode().split(),
        "mime": base64.encodebytes(data).decode().split(),
        "pem": textwrap.wrap(base64.b64encode(data).decode(), 64),
    }[kind]
    assert words(blank, newline.join(["moon", *lines, "sun"])) == "moon sun"


def test_a_line_that_is_only_as_long_as_an_attachments_stays(blank):
    shouted = "MOON " * 12 + "!"
    path = "/".join(["Lamps"] * 10 + ["Desk"])
    kept = words(blank, f"sun\n{shouted}\n{path}\nsun", phrases=False).split()
    assert (len(shouted), len(path)) == (61, 64)
    assert (kept.count("moon"), kept.count("lamps")) == (12, 10)


@pytest.mark.filterwarnings("ignore:.*are in a script")
@pytest.mark.parametrize(
    ("language", "text"),
    [("ar", "كتاب كِتَابٌ كتـــاب ﻛﺘﺎﺏ"), ("he", "שלום שָׁלוֹם"), ("ru", "замок за\u0301мок")],
)
def test_optional_marks_make_no_other_word(language, text):
    nlp = spacy.blank(language)
    plain, *others = text.split()
    assert words(nlp, text).split() == [plain] * (1 + len(others))
    assert words(nlp, f"{text} moon", extra_stop_words=others[:1]) == "moon"


@pytest.mark.parametrize("unit", ["![", "!a", "](a", "[a ", "<!--", "<script>", "<a b='", "ab-\n"])
@pytest.mark.parametrize("repeats", [100, pytest.param(300_000, marks=pytest.mark.slow)])
def test_unclosed_markup_hides_no_word(blank, unit, repeats):
    """With so many repeats, a pattern that took quadratic time would all but hang."""
    kept = words(blank, f"moon {unit * repeats} . sun", stop_words=[]).split()
    assert (kept[0], kept[-1]) == ("moon", "sun")


def test_an_earlier_format_goes_on_reading_as_its_dictionary_expects():
    preprocessor = Preprocessor.load(Path(__file__).parents[1] / "formats/2/preprocessor.gz")
    texts = preprocessor.transform(["not fox", "fox.js", "[fox]", "![fox](a.png)"]).texts
    assert texts == [["fox"]] * 4


def test_a_language_by_any_name_or_tag():
    names = {"Bengali": "bn", "Bangla": "bn", "বাংলা": "bn", "ben": "bn", "es-419": "es"}
    names |= {"zh-Hant-TW": "zh", "en_US.UTF-8": "en", "espanol": "es", "Tagalog": "tl"}
    names |= {"Portuguese (Brazil)": "pt", "Norwegian": "nb", "no": "nb", "mixed": "xx"}
    names |= {"Klingon": None, "en_core_sm": None}
    assert {name: find_language(name) for name in names} == names
    assert Preprocessor("Bengali").nlp.lang == "bn"
    with pytest.raises(ValueError, match="Did you mean german"):
        Preprocessor("Germann")
