"""The report in Chromium and Firefox."""

import copy
import re

import pytest
from tickets import Fitted, answers, theme_of

from gensim_ot import TextModel

pytestmark = pytest.mark.browser

MARKUP = "</script><!--<img src=x onerror=alert(1)> $title &amp;"
NAME = "<b>x</b>&lt;<a href=x>"
ARABIC = "تأخر الطرد في المستودع"
CHINESE = "我的包裹还没有到"


@pytest.fixture(scope="module")
def case():
    return Fitted()


@pytest.fixture(scope="module")
def path(case, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    model = copy.deepcopy(case.model)
    model.rename_topics({case.topics["billing"]: NAME})
    texts = [f"{ARABIC} {ARABIC}", CHINESE, "Un café " + "w" * 300]
    texts += [f"{text} {MARKUP}" for text in case.texts[3:]]
    texts[3:9] = (
        "Top-up: I can’t",
        "top of the year, up año",
        "shopping Provenzano ano",
        "アピール",
        "ビールのpin",
        "x " * 900 + "needle",
    )
    stars = [1 + 3 * (theme_of(text) != "login") + d % 2 for d, text in enumerate(case.texts)]
    groups = {
        "shop": [group + MARKUP for group in case.groups],
        "desk": [0, *(1 + d % 21 for d in range(240))],
    }
    groups["shop"].append(None)
    model.report(
        [*case.corpus, []],
        path,
        texts=[*texts, "12345 zebra"],
        groups=groups,
        sources=[f"T{d}" for d in range(241)],
        title=MARKUP,
        notes=[MARKUP],
        score_name=MARKUP,
        dates=[*case.dates, None],
        since="2024-07-01",
        scores=[*stars, None],
    )
    return path


def test_users_text_stays_text(visit, path):
    page = visit(path)
    page.click("#summary a")
    page.wait_for_selector(".panel .trend")
    assert page.title() == page.inner_text("h1") == page.inner_text("#notes li") == MARKUP
    assert page.inner_text("#summary a") == NAME
    assert page.inner_text("#scores h2") == f"What goes with high or low {MARKUP}?"
    assert page.inner_text(".group-bar bdi") == "Shop" + MARKUP
    assert page.locator("img, a[href=x]").count() == 0


def test_the_policy_stops_requests_and_other_scripts(browser, path):
    page = browser.new_page()
    page.goto(path.as_uri())
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    page.evaluate("document.body.appendChild(document.createElement('script')).append('ran = 1')")
    assert page.evaluate("window.ran") is None
    page.close()


def test_every_topic_is_ranked_with_its_count_trend_and_quotation(visit, path):
    rows = visit(path).locator("#ranking .topic")
    assert rows.locator(".count").all_inner_texts() == ["96 texts", "72 texts", "72 texts"]
    for row in rows.all():
        assert row.locator(".small .bar").count() == 12
        assert row.locator("blockquote").is_visible()


def test_the_keyboard_leads_to_a_topics_texts_and_back_to_the_same_place(visit, path):
    page = visit(path)
    page.locator("#ranking .count a").last.focus()
    before = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    assert page.inner_text("#found") == "72 of 241 texts"
    assert page.evaluate("document.activeElement.id") == "texts"
    assert page.evaluate("scrollY") > before + 500
    page.evaluate("history.back()")  # in Firefox, go_back waits for a page to load
    page.wait_for_function("top => Math.abs(scrollY - top) < 2", arg=before)
    assert page.evaluate("document.activeElement.textContent") == "72 texts"


def test_changes_say_what_and_when_and_lead_to_their_texts(visit, tmp_path):
    case = Fitted(720)
    path = tmp_path / "report.html"
    case.model.report(case.corpus, path, texts=case.texts, dates=case.dates, since="2024-07-01")
    page = visit(path)
    name = case.model.names[case.topics["login"]]
    card = page.locator(".change", has_text=name)
    sides = r"40% \((\d+) of \d+ texts\) from then on, against 20% \((\d+) of \d+ texts\) before"
    sentence = re.match(rf"{name} rose around \d+ Ju[nl] 2024: {sides}", card.inner_text())
    assert "up" in page.locator(".since tr", has_text=name).inner_text().split()
    for figure, count in zip(card.locator("> p a").all()[1:], sentence.groups(), strict=True):
        figure.click()
        assert page.inner_text("#found") == f"{count} of 720 texts"
    assert {theme_of(text) for text in card.locator("blockquote").all_inner_texts()} == {"login"}


def test_the_topic_that_hurts_the_rating_comes_first(visit, path, case):
    page = visit(path)
    name, count, mean, gap, _ = (
        page.locator("#scores tbody tr").first.locator("th, td").all_inner_texts()
    )
    assert (name, count) == (case.model.names[case.topics["login"]], "72 texts")
    assert (mean, gap) == ("1.5", "−3.0")
    assert page.inner_text("#scores figcaption").startswith((f"{MARKUP} 1 ·", f"{MARKUP} 2 ·"))


def test_a_topic_has_the_number_that_the_commands_take(visit, path, case):
    headings = visit(path).locator("#ranking .topic > h3").all_inner_texts()
    assert headings[0].startswith(f"Topic {case.topics['billing']} {NAME}")


@pytest.mark.parametrize(
    ("share", "base", "shown"),
    [
        (0.14, 2938, "14.0%"),
        (0.1234, 300, "12%"),
        (1 / 300, 300, "0.3%"),
        (299 / 300, 300, "99.7%"),
        (1e-4, 10**4, "<0.1%"),
        (0.004, 20, "<1%"),
        (0, 50, "0%"),
        (1, 50, "100%"),
    ],
)
def test_a_percentage_has_the_digits_that_its_base_bears(visit, path, share, base, shown):
    assert visit(path).evaluate(f"percent({share}, {base})") == shown


def test_every_group_differs_or_is_tested_or_is_said_not_to_be(visit, path):
    page = visit(path)
    shops, desks = page.locator("#groups .column").all()
    assert shops.locator(".card").count() == 2
    assert (
        desks.locator(".untested").inner_text() == "Not compared (fewer than 5 texts): 0 (1 text)"
    )
    assert desks.locator(".plain bdi").all_text_contents() == list(map(str, range(1, 22)))
    shops.locator(".card", has_text="Shop").locator("li a").last.click()
    assert page.inner_text("#found") == "82 of 241 texts"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("الطرد", [0]),
        ("包裹", [1]),
        ("CAFÉ", [2]),
        ('"top up"', [3]),
        ("top up", [3, 4]),
        ("can't", [3]),
        ("año", [4]),
        ("ano", [5]),
        ("ビール", [7]),
        ("pin", [7]),
        ("shop*", [5]),
        ("needle", [8]),
        ("zebra", [240]),
        ("(.+", []),
    ],
)
def test_search_finds_whole_words_and_phrases_anywhere(visit, path, query, expected):
    page = visit(path)
    page.fill("#search", query)
    page.wait_for_selector(f"#found:text-is('{len(expected)} of 241 texts')")
    assert page.locator("#results figcaption > bdi:last-of-type").all_inner_texts() == [
        f"T{d}" for d in expected
    ]
    assert page.locator("#results mark").count() >= len(expected)


def test_hits_are_counted_by_topic_and_a_sample_is_called_one(
    visit, path, case, tmp_path, monkeypatch
):
    page = visit(path)
    page.fill("#search", "refund")
    count = sum("refund" in text for text in case.texts[9:])
    page.wait_for_selector(f"#found:text-is('{count} of 241 texts')")
    assert page.inner_text("#hits") == f"{NAME} ({count})"
    monkeypatch.setattr("gensim_ot.analysis.report.writing.MOST_BYTES", 150_000)
    case.model.report(case.corpus, tmp_path / "a.html", texts=[text * 20 for text in case.texts])
    assert re.fullmatch(
        r"(\d+) of a random sample of \1 of the 240 texts",
        visit(tmp_path / "a.html").inner_text("#found"),
    )


def test_the_odd_ones_out_can_all_be_read(visit, case, tmp_path):
    corpus = [*case.corpus, *([(word, 1) for word in range(first, 24, 2)] for first in range(9))]
    case.model.report(corpus, tmp_path / "a.html", texts=[*case.texts, *map(str, range(9))])
    page = visit(tmp_path / "a.html")
    page.click("#oddest .intro a")
    assert (
        page.inner_text("#found") == f"{(case.model.typicality(corpus) < 0.05).sum()} of 249 texts"
    )
    assert "0" in page.locator("#results blockquote").all_inner_texts()


def test_nothing_is_wider_than_a_phone(visit, path):
    page = visit(path, 340)
    page.click("#summary a")
    page.wait_for_selector(".panel .trend")
    edges = "all => all.map(element => element.getBoundingClientRect().right)"
    assert max(page.locator("body :not(thead *)").evaluate_all(edges)) <= 340


def test_a_bare_report_has_only_what_it_can_fill(visit, case, tmp_path):
    case.model.reduce_topics(1).report(case.corpus, tmp_path / "bare.html")
    page = visit(tmp_path / "bare.html")
    assert page.locator("nav a").all_inner_texts() == ["Topics", "Method"]
    assert page.inner_text("#lede") == "240 texts, sorted into 1 topic."


def test_a_shaky_topic_says_so(case, visit, tmp_path):
    stability = case.model.stability(case.corpus, 1)
    stability.scores[1] = 0.3
    case.model.report(case.corpus, tmp_path / "shaky.html", stability=stability)
    page = visit(tmp_path / "shaky.html")
    assert page.locator("#ranking .shaky").count() == page.locator("#topic-1 .shaky").count() == 1
    page.click("#topic-1 summary")
    page.wait_for_selector("text=This topic is shaky")
    assert page.locator("#warning").count() == 0


def test_the_top_says_that_most_topics_are_shaky_and_counts_non_answers(case, visit, tmp_path):
    stability = case.model.stability(case.corpus, 1)
    stability.scores[1:] = 0.3
    corpus = [*case.corpus, [], [], []]
    case.model.report(corpus, tmp_path / "top.html", stability=stability, non_answers=[240, 242])
    page = visit(tmp_path / "top.html")
    assert page.inner_text("header > p >> nth=0").startswith("Most topics are shaky: 2 of 3")
    assert "240 texts, sorted into 3 topics. Not counted: 2 non-answers" in page.inner_text("#lede")
    assert page.locator("#counts td").all_inner_texts() == ["243", "0", "2", "1", "240"]


@pytest.mark.parametrize("width", [1200, 360])
def test_codes_show_their_corrected_shares_as_text(case, visit, tmp_path, width):
    model = copy.deepcopy(case.model)
    themes = [theme_of(text) for text in case.texts]
    labels = {
        d: MARKUP if themes[d] == "billing" else "Parcels"
        for d in range(20)
        if themes[d] != "login"
    }
    model.label(case.corpus, labels)
    checked = {
        d: MARKUP if themes[d] == "billing" else themes[d].replace("delivery", "Parcels")
        for d in range(21, 240, 2)
    }
    given = {"texts": case.texts, "dates": case.dates, "groups": case.groups, "checked": checked}
    model.report(case.corpus, tmp_path / "a.html", **given)
    page = visit(tmp_path / "a.html", width)
    expected = model.code_shares(case.corpus, checked)[0]
    first = page.locator("#codes tbody tr").first
    assert first.locator("th").inner_text() == MARKUP
    assert first.locator("td").first.inner_text() == f"{expected['share']:.0%}"
    # No label had "login", so the program takes all of it for "Parcels".
    assert page.locator("#codes th:has(.badge) bdi").all_inner_texts() == ["Parcels", "login"]
    assert page.locator("#codes caption, .codes-by h3").all_inner_texts() == [
        "All texts",
        "By group",
        "Over time",
    ]
    assert page.locator("#codes p a").all_inner_texts() == [model.names[case.topics["login"]]]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_codes_that_go_together_lead_to_the_texts_with_both(visit, tmp_path):
    texts, codes = answers()
    topics = TextModel(3, "xx", stop_words=["the", "and"]).fit(texts)
    topics.label(texts, dict(enumerate(codes[:150])))
    topics.report(texts, tmp_path / "report.html")
    (pair,) = topics.code_pairs(texts)
    page = visit(tmp_path / "report.html")
    assert "several codes, or none" in page.locator("#codes-intro").inner_text()
    row = page.locator("#codes table", has_text="Codes that go together").locator("tbody tr")
    both = f"{pair['share']:.0%} ({pair['documents']} of {pair['all']})"
    assert row.locator("th, td").all_inner_texts()[:3] == ["delivery", "billing", both]
    row.locator("a").click()
    page.get_by_text("coded as delivery and billing").wait_for()
    assert page.locator("#found").inner_text().startswith(f"{pair['documents']} of")


def test_where_little_could_be_tested_the_summary_says_how_little(case, visit, tmp_path):
    stars = [(3, 4, 3, 5, 2)[d // 5 % 5] if d < 25 else None for d in range(240)]
    groups = ["A", "B"] * 115 + list(range(10))
    given = {"dates": case.dates, "since": "2024-12-21", "groups": groups, "scores": stars}
    case.model.report(case.corpus, tmp_path / "a.html", texts=case.texts, **given)
    summary = visit(tmp_path / "a.html").inner_text("#summary")
    assert "Since 21 Dec 2024\n" in summary
    assert "in 3 texts against 237 before" in summary
    assert "10 of the 12 could not be compared" in summary
    assert "Average score: 3.4\n" in summary


def test_a_codes_count_in_a_group_includes_the_texts_without_a_topic(case, visit, tmp_path):
    model = copy.deepcopy(case.model)
    corpus = [*case.corpus, []]
    texts = [*case.texts, "Zebra"]
    model.label(corpus, {d: theme_of(texts[d]) for d in range(20)} | {240: "zoo"}, texts=texts)
    model.report(corpus, tmp_path / "a.html", texts=texts, groups=[*case.groups, "App"])
    page = visit(tmp_path / "a.html")
    page.locator(".codes-by tr", has_text="zoo").locator("a", has_text="1 of").click()
    assert page.inner_text("#found") == "1 of 241 texts"
