"""The report in Chromium."""

import copy
import shutil

import pytest
from tickets import Fitted, theme_of

pytestmark = pytest.mark.browser

MARKUP = "</script><!--<img src=x onerror=alert(1)> $title &amp;"
NAME = "<b>x</b>&lt;<a href=x>"
ARABIC, CHINESE = "تأخر الطرد في المستودع", "我的包裹还没有到"


@pytest.fixture(scope="module")
def case():
    return Fitted()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
    assert path, "Install Chromium, and put it on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def path(case, tmp_path_factory):
    path, model = tmp_path_factory.mktemp("report") / "report.html", copy.deepcopy(case.model)
    model.rename_topics({case.topics["billing"]: NAME})
    texts = [f"{ARABIC} {ARABIC}", CHINESE, "Un café " + "w" * 300]
    texts += [f"{text} {MARKUP}" for text in case.texts[3:]]
    groups = [group + MARKUP for group in case.groups]
    model.report(
        case.corpus,
        path,
        texts=texts,
        dates=case.dates,
        groups=groups,
        title=MARKUP,
        notes=[MARKUP],
    )
    return path


@pytest.fixture
def visit(browser):
    """Opens a report, which must then log no error and fetch nothing."""
    problems, pages = [], []

    def open_page(path, width=1200):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda r: r.url != path.as_uri() and problems.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_selector("#map .point")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


def test_users_text_stays_text(visit, path):
    page = visit(path)
    page.click("#largest a")
    page.wait_for_selector(".panel .trend .point")
    assert page.title() == page.inner_text("h1") == page.inner_text("#notes li") == MARKUP
    assert NAME in page.locator("#map .annotation-text").all_text_contents()
    assert page.inner_text(".panel blockquote").endswith(MARKUP)
    assert page.inner_text(".group-bars bdi") == "Shop" + MARKUP
    assert page.locator("img, svg a").count() == 0


def test_the_policy_stops_requests_and_other_scripts(browser, path):
    page = browser.new_page()
    page.goto(path.as_uri())
    assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    page.evaluate("document.body.appendChild(document.createElement('script')).append('ran = 1')")
    assert page.evaluate("window.ran") is None
    page.close()


def test_a_topic_opens_by_keyboard_with_its_words_marked(visit, path):
    page = visit(path)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.tagName") == "SUMMARY":
            break
    page.keyboard.press("Enter")
    page.wait_for_selector(".panel mark")
    marks = set(page.locator(".panel mark").all_inner_texts())
    assert len(marks) > 4
    assert marks <= set(page.locator(".panel .words li").all_inner_texts())
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.inner_text("#found") == "96 of 240 texts"


def test_changes_name_the_right_topics(visit, path, case):
    page = visit(path)
    for side, theme in (("#rose", "login"), ("#fell", "delivery")):
        assert page.locator(f"{side} a").all_inner_texts() == [case.model.names[case.topics[theme]]]


@pytest.mark.parametrize(
    ("query", "start", "direction"),
    [("الطرد", ARABIC, "rtl"), ("包裹", CHINESE, "ltr"), ("CAFE", "Un café", "ltr")],
)
def test_search_finds_a_text_and_its_dot(visit, path, query, start, direction):
    page = visit(path)
    page.fill("#search", query)
    page.wait_for_selector("#found:text-is('1 of 240 texts')")
    found = page.locator("#results blockquote")
    assert found.inner_text().startswith(start)
    assert found.evaluate("e => getComputedStyle(e).direction") == direction
    page.locator("#map .point:not([style*='223, 221, 214'])").hover(force=True)
    page.wait_for_selector("#pointed blockquote")
    assert page.inner_text("#pointed blockquote") == found.inner_text()


def test_nothing_is_wider_than_a_phone(visit, path):
    page = visit(path, 340)
    page.click("#largest a")
    page.wait_for_selector(".panel .trend .point")
    edges = "all => all.map(element => element.getBoundingClientRect().right)"
    assert max(page.locator("main :not(svg *)").evaluate_all(edges)) <= 340


def test_printing_unfolds_every_topic_for_a_while(visit, path):
    page = visit(path)
    count = "document.querySelectorAll('.topic[open] .trend .js-line').length"
    page.evaluate(f"addEventListener('beforeprint', () => window.printed = {count})")
    page.pdf()
    assert page.evaluate("window.printed") >= 3
    assert page.evaluate(count) == 0


def test_a_bare_report_has_only_what_it_can_fill(visit, case, tmp_path):
    case.model.reduce_topics(1).report(case.corpus, tmp_path / "bare.html")
    page = visit(tmp_path / "bare.html")
    assert page.locator("nav a").all_inner_texts() == ["Topics", "Map and search", "Method"]
    assert page.inner_text("#lede") == "240 texts, sorted into 1 topic."
    assert not page.is_visible("#search")


def test_a_shaky_topic_says_so(case, visit, tmp_path):
    stability = case.model.stability(case.corpus, 1)
    stability.scores[1] = 0.3
    case.model.report(case.corpus, path := tmp_path / "shaky.html", stability=stability)
    page = visit(path)
    assert page.locator("#tree .shaky").count() == page.locator("#topic-1 .shaky").count() == 1
    page.click("#topic-1 > summary")
    page.wait_for_selector("text=This topic is shaky")


@pytest.mark.parametrize("width", [1200, 360])
def test_codes_show_their_corrected_shares_as_text(case, visit, tmp_path, width):
    model, themes = copy.deepcopy(case.model), list(map(theme_of, case.texts))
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
    assert first.locator("td").nth(2).inner_text() == f"{expected['share']:.1%}"
    assert page.locator("#codes caption").all_inner_texts() == [
        "All texts",
        "By group",
        "Over time",
    ]
    assert page.locator("#codes a").all_inner_texts() == [model.names[case.topics["login"]]]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
