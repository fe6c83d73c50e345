"""The report's search in a browser: a text is one result, however it was cut."""

import copy

import numpy as np
import pytest
from tickets import THEMES, Fitted, findings, letters, theme_of

from gensim_ot import TextModel

pytestmark = pytest.mark.browser

LONG_NAME = "Refunds " + "and still more refunds " * 3 + "of every amount"
LETTERS = [text for text, _, _ in letters()]
# What comes first is longer in JavaScript than in Python, and shorter once it is normalised.
LETTERS[0] = "😀" * 30 + " Cafe\u0301 aardvark. " + LETTERS[0] + " The zebra parcel."


@pytest.fixture
def open_report(visit):
    return visit


@pytest.fixture(scope="module")
def case():
    return Fitted()


@pytest.fixture(scope="module")
def tickets_path(case, tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "tickets.html"
    model = copy.deepcopy(case.model)
    model.label(case.corpus, {d: theme_of(case.texts[d]).title() for d in range(30)})
    model.rename_topics({case.topics["billing"]: LONG_NAME})
    texts = ["Top-up", "top up", "up top", "Dear bank,\n\n- a fee\n- two fees", "ate 1002", ""]
    model.report(
        [*case.corpus, []],
        path,
        texts=[*texts, *case.texts[6:], "unknown"],
        sources=[f"ticket {1000 + d}" for d in range(241)],
        dates=["1970-01-01", *case.dates[1:], case.dates[1]],
        groups=[*case.groups, "Shop"],
        scores=[*([1, None] * 120), 1],
    )
    return path


@pytest.fixture(scope="module")
def cutter():
    return TextModel(3, "en").fit(LETTERS)


@pytest.fixture(scope="module")
def letters_path(cutter, tmp_path_factory):
    path = tmp_path_factory.mktemp("search") / "letters.html"
    cutter.report(LETTERS, path)
    return path


def search(page, query, expected):
    page.fill("#search", query)
    page.wait_for_function("query => filters.q === query", arg=query)
    assert page.inner_text("#found").startswith(f"{expected} of ")


def follow(page, query):
    page.evaluate(
        "query => document.body.appendChild(link(`#texts?${query}`, 'go')).click()", query
    )
    return page.inner_text("#found")


def cited(page):
    return page.locator("#results figcaption > bdi:last-of-type").all_inner_texts()


def test_a_cut_text_is_one_result_that_words_of_two_paragraphs_find(open_report, letters_path):
    page = open_report(letters_path)
    assert page.inner_text("#found") == "40 of 40 texts"
    search(page, "zebra aardvark", 1)
    assert page.locator("#results mark").all_inner_texts() == ["aardvark", "zebra"]
    page.click("#results button")
    assert page.text_content("#results blockquote") == LETTERS[0].replace("e\u0301", "é")


def test_the_passage_with_the_words_is_marked(open_report, letters_path, cutter):
    page = open_report(letters_path)
    search(page, "zebra", 1)
    page.click("#results button")
    last = cutter.passage_table(LETTERS[:1])[-1]
    assert page.text_content("#results .passage") == last["text"]


def test_a_topic_gives_as_many_texts_as_it_counts_and_shows_its_passage(open_report, letters_path):
    page = open_report(letters_path)
    for topic in findings(letters_path)["topics"]:
        assert follow(page, f"topic={topic['number']}") == f"{topic['texts']} of 40 texts"
        shown = page.locator("#results blockquote").all_inner_texts()
        theme = theme_of(topic["name"])
        assert {theme_of(text[:60]) for text in shown} == {theme}


def test_texts_without_a_main_topic_are_listed_by_how_much_they_have(open_report, tmp_path):
    rng = np.random.default_rng(0)
    themes = [words.split() for words in THEMES.values()]
    themes += [[f"{stem}{letter}" for letter in "bcdfghjk"] for stem in ("ora", "uvi")]

    def paragraph(theme):
        return " ".join(f"The {' and the '.join(rng.choice(themes[theme], 4))}." for _ in range(9))

    others = [1, 2, 3, 4] * 2
    amounts = [1, 0, 4, 2] + [0] * 8  # paragraphs of billing
    texts = ["\n\n".join(map(paragraph, others + [0] * amount)) for amount in amounts]
    model = TextModel(5, "en").fit(texts + [paragraph(0) for _ in range(20)])
    model.report(texts, tmp_path / "a.html")
    assert not findings(tmp_path / "a.html")["hasMainTopics"]
    page = open_report(tmp_path / "a.html")
    assert follow(page, f"topic={model.assign([paragraph(0)], 0)[0]}") == "3 of 12 texts"
    assert cited(page) == ["text 3", "text 4", "text 1"]
    page.click("#results button")
    assert set(page.inner_text("#results .passage").replace(".", "").split()) <= {
        *themes[0],
        *("The", "and", "the"),
    }


def test_a_very_long_text_is_read_in_parts_and_its_lost_end_is_said(
    open_report, case, tmp_path, monkeypatch
):
    monkeypatch.setattr("gensim_ot.analysis.report.writing.MOST_BYTES", 1_000_000)
    book = " ".join(f"w{number}" for number in range(50_000))
    case.model.report(case.corpus, tmp_path / "a.html", texts=[book, *case.texts[1:]])
    page = open_report(tmp_path / "a.html")
    search(page, "w49999", 0)
    assert page.inner_text("#hint") == "Only the beginning of 1 very long text can be searched."
    search(page, "w20000", 1)
    page.click("#results button")
    assert "part 2 of 3" in page.inner_text("#results figcaption")
    second = page.text_content("#results blockquote")
    page.click("text=previous part")
    first = page.text_content("#results blockquote")
    assert "w20000" in second
    assert book.startswith(first + second)


def test_a_word_hints_at_what_any_ending_finds(open_report, tickets_path):
    page = open_report(tickets_path)
    search(page, "fee", 1)
    assert page.inner_text("#hint") == ""
    search(page, "track", 0)
    count = sum("tracking" in row[-1] for row in findings(tickets_path)["held"])
    assert page.inner_text("#hint") == f"With any ending, track* finds {count} texts."
    page.click("#hint a")
    assert page.inner_text("#found") == f"{count} of 241 texts"


@pytest.mark.parametrize(
    ("query", "expected"),
    [("top-up", [1000, 1001]), ("1002", [1002, 1004]), ("Ticket 1200", [1200]), ("120", [])],
)
def test_hyphens_and_ids_find_their_texts(open_report, tickets_path, query, expected):
    page = open_report(tickets_path)
    search(page, query, len(expected))
    assert cited(page) == [f"ticket {number}" for number in expected]


def test_a_result_keeps_its_lines_and_shows_its_code_and_whole_name(open_report, tickets_path):
    page = open_report(tickets_path)
    search(page, "bank", 1)
    assert page.inner_text("#results blockquote") == "Dear bank,\n\n- a fee\n- two fees"
    assert "coded as Delivery" in page.inner_text("#results figcaption")
    search(page, "1000", 1)
    assert len(LONG_NAME) == 92
    assert page.inner_text("#results figcaption a") == LONG_NAME


def test_filters_leave_out_what_the_figures_leave_out(open_report, tickets_path, case):
    page = open_report(tickets_path)
    assert follow(page, "before=2025-01-01") == "239 of 241 texts"
    assert follow(page, "scored=lowest") == "120 of 241 texts"
    shop = findings(tickets_path)["columns"][0]["labels"].index("Shop")
    assert follow(page, f"column=0&group={shop}") == f"{case.groups.count('Shop')} of 241 texts"
    assert follow(page, f"topic={case.topics['billing']}") == "96 of 241 texts"


def test_a_reload_gives_the_latest_search(open_report, tickets_path):
    page = open_report(tickets_path)
    search(page, "bank", 1)
    page.click("#results figcaption a")
    page.evaluate("history.back()")
    page.wait_for_function("location.hash.includes('bank')")
    search(page, "top", 3)
    page.reload()
    assert page.input_value("#search") == "top"
    assert page.inner_text("#found") == "3 of 241 texts"


def test_show_more_moves_the_focus_to_what_it_adds(open_report, tickets_path):
    page = open_report(tickets_path)
    page.focus("#more")
    page.keyboard.press("Enter")
    assert page.evaluate("[...byId('results').children].indexOf(document.activeElement)") == 20


def test_a_links_result_says_that_it_is_of_a_sample(open_report, case, tmp_path, monkeypatch):
    monkeypatch.setattr("gensim_ot.analysis.report.writing.MOST_BYTES", 200_000)
    case.model.report(case.corpus, tmp_path / "a.html", texts=[text * 20 for text in case.texts])
    page = open_report(tmp_path / "a.html")
    assert "of a random sample of" in follow(page, "topic=0")
    assert "Its figures count every text" in page.inner_text("#hint")
