"""The report on a phone and on paper, with many topics, codes and groups."""

import io
import itertools
import re
import unicodedata

import numpy as np
import pytest
from by_hand import led_by
from scipy import sparse
from tickets import answers, findings

from gensim_ot import TextModel
from gensim_ot.analysis.report.page import as_json, page_around_findings
from gensim_ot.analysis.report.request import read_request
from gensim_ot.analysis.report.writing import write_report

pytestmark = pytest.mark.browser

NEW_YEAR = np.datetime64("2024-01-01")
BOXES = "all => all.map(element => element.getBoundingClientRect().toJSON())"


def report_on(path, topics, **request):
    """Report on texts that are each wholly about one topic, with no model."""
    count = max(topics) + 1
    data = led_by(
        topics,
        count,
        names=[f"subject{topic}" for topic in range(count)],
        counts=sparse.identity(len(topics)),
        words=[f"word{text}" for text in range(len(topics))],
        texts=[f"Text {text} asks a question of some length." for text in range(len(topics))],
    )
    write_report(data, path, read_request(**request), model_name="Model")
    return path


def rewritten(path, data):
    before, after = page_around_findings("Topics")
    path.write_bytes(before + as_json(data) + after)
    return path


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    """Of 25 topics, the first eight are each high in a month. The 200 groups do not differ."""
    rng = np.random.default_rng(0)
    days = rng.integers(0, 360, 2940)
    is_spike = (days < 240) & (rng.random(2940) < 0.3)
    topics = np.where(is_spike, days // 30, rng.integers(0, 25, 2940))
    return report_on(
        tmp_path_factory.mktemp("tickets") / "report.html",
        topics,
        dates=NEW_YEAR + days,
        groups=[f"Branch {group}" for group in rng.integers(0, 200, 2940)],
        scores=rng.integers(2, 6, 2940) - (topics == 9),
    )


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Has every kind of table: of codes, their pairs and groups, a period, and scores."""
    path = tmp_path_factory.mktemp("survey") / "report.html"
    texts, codes = answers()
    codes = [[f"{code}_not_updated_after_a_cheque_or_cash" for code in own] for own in codes]
    model = TextModel(3, "xx", stop_words=["the", "and"]).fit(texts)
    model.label(texts, dict(enumerate(codes[:150])))
    model.report(
        texts,
        path,
        checked={text: codes[text] for text in range(150, 250)},
        dates=NEW_YEAR + np.arange(300),
        since="2024-07-01",
        scores=np.arange(300) % 5,
        groups={
            "desk": [f"Desk {text % 60}" for text in range(300)],
            "region": [f"Region {text % 5}" for text in range(300)],
        },
    )
    return path


@pytest.fixture
def printed(browser, visit):
    """Prints a report, and returns the text of each sheet."""
    from pypdf import PdfReader

    # Playwright sends Firefox a number of inches, where it expects centimetres.
    unit = "in" if browser.browser.browser_type.name == "firefox" else "cm"

    def print_page(path):
        pdf = visit(path).pdf(width=f"21{unit}", height=f"29.7{unit}")
        sheets = PdfReader(io.BytesIO(pdf)).pages
        assert sheets[0].mediabox.width == pytest.approx(595, abs=2)  # A4, in points
        texts = [unicodedata.normalize("NFKC", sheet.extract_text()) for sheet in sheets]  # ﬀ, ﬁ
        return [" ".join(text.split()) for text in texts]

    return print_page


def test_paper_is_short_and_has_the_findings_before_the_topics(printed, tickets):
    sheets = printed(tickets)
    assert len(sheets) <= 10
    assert all(part in sheets[0] for part in ("Most written about", "This print leaves out"))
    titles = ["What changed?", "What goes with", "Who differs?", "What do people", "How this was"]
    whole = " ".join(sheets)
    assert re.findall("|".join(map(re.escape, titles)), whole) == titles
    assert re.search(r"unlike the rest: ?\d+ groups \(not printed\)", whole)
    # Also the changes that the screen folds away.
    changes = whole.partition(titles[0])[2].partition(titles[1])[0]
    assert all(f"subject{topic} " in changes for topic in range(8))
    topics = whole.partition(titles[3])[2]
    assert len(set(re.findall(r"subject\d+", topics))) == 25
    assert len(re.findall(r"1 Jan 2024 ?\d+ Ju[nl] 2024 ?\d+ Dec 2024", topics)) == 25


def test_paper_says_how_many_differing_groups_it_leaves_out(printed, tmp_path):
    groups = np.arange(40).repeat(20)
    path = report_on(tmp_path / "a.html", groups % 20, groups=groups)
    whole = " ".join(printed(path))
    assert whole.count("More of") == 30
    assert "Not printed: 10 more groups" in whole


def test_paper_has_several_codes_for_the_first_of_many_groups(printed, survey):
    whole = " ".join(printed(survey))
    assert len(re.findall(r"Desk \d+", whole.partition("What changed?")[0])) == 12
    assert re.search(r"Desk \d+( [\d.]+% ?only counted( \d of \d)?){3}", whole)
    assert "48 more groups (not printed)" in whole


def test_a_codes_count_in_a_group_leads_to_its_texts(visit, survey):
    page = visit(survey)
    link = page.locator(".one-code a").first
    count = link.inner_text().split()[0]
    link.click()
    assert page.inner_text("#found") == f"{count} of 300 texts"


def test_dates_stand_along_a_chart_under_their_own_bars(visit, tickets):
    page = visit(tickets)
    chart = page.locator(".change .trend").first
    titles = chart.locator(".bars > span").evaluate_all("all => all.map(cell => cell.title)")
    periods = [title.partition(":")[0].removeprefix("Week of ") for title in titles]
    for width in (1200, 340):
        page.set_viewport_size({"width": width, "height": 800})
        bars = chart.locator(".bars > span").evaluate_all(BOXES)
        dates = chart.locator(".dates span")
        boxes = dates.evaluate_all(BOXES)
        assert len(boxes) == 5
        assert all(one["right"] <= other["left"] for one, other in itertools.pairwise(boxes))
        for date, box in zip(dates.all_text_contents(), boxes, strict=True):
            bar = bars[periods.index(date)]
            assert box["left"] < bar["left"] + bar["width"] / 2 < box["right"]


def test_every_cell_is_on_the_screen_and_on_a_phone_has_its_heading(visit, survey):
    page = visit(survey)
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    page.wait_for_selector(".panel")
    for width in (1200, 720, 400, 340):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        hidden = "all => all.map(table => table.scrollWidth - table.clientWidth)"
        assert max(page.locator(".wide").evaluate_all(hidden)) <= 1
    table = page.locator("#scores").get_by_role("table")
    labels = "all => all.map(cell => getComputedStyle(cell, '::before').content)"
    cells = table.get_by_role("row").nth(1).get_by_role("cell")
    headings = table.get_by_role("columnheader").all_text_contents()[1:]
    assert cells.evaluate_all("all => all.map(cell => cell.dataset.label)") == headings
    assert "none" not in cells.evaluate_all(labels)


def test_codes_by_many_groups_are_read_one_code_at_a_time(visit, survey):
    data = findings(survey)
    page = visit(survey)
    desks = page.locator(".one-code").first
    cells = "all => all.map(row => [...row.cells].map(cell => cell.textContent).join('|'))"
    for place, code in enumerate(data["codes"]["rows"]):
        desks.locator("select").select_option(label=code["code"])
        rows = desks.locator("tbody tr").evaluate_all(cells)
        shown = dict(row.split("|") for row in rows)
        assert len(shown) == 60
        for desk in data["codes"]["groups"][0]:
            cell = desk["cells"][place]
            figure, _, rest = shown[desk["label"]].partition("%")
            is_counted = cell["share"] is None
            share = cell["counted"] if is_counted else cell["share"]
            assert float(figure) == pytest.approx(100 * share, abs=0.5)
            assert rest.startswith(" only counted") == is_counted


def test_a_group_that_is_not_compared_has_its_true_reason(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("gensim_ot.analysis.report.group_columns._MOST_CELLS", 0)
    groups = {"pair": ["few"] * 3 + ["many"] * 397, "desk": np.arange(400) // 10}
    page = visit(report_on(tmp_path / "a.html", np.arange(400) % 2, groups=groups))
    assert page.locator(".untested").all_inner_texts() == [
        "Not compared (fewer than 5 texts in other groups to compare with): many (397 texts)",
        "Not compared (fewer than 5 texts): few (3 texts)",
        "Not compared (the smallest groups, pooled as one): 10 other groups (100 texts)",
    ]


@pytest.mark.parametrize("has_main_topics", [True, False])
def test_a_share_has_its_count_unless_texts_are_too_long(visit, tmp_path, has_main_topics):
    path = report_on(
        tmp_path / "a.html",
        np.array([0] * 60 + [1] * 20 + [0] * 20 + [1] * 60),
        groups=["North"] * 80 + ["South"] * 80,
    )
    page = visit(rewritten(path, findings(path) | {"hasMainTopics": has_main_topics}))
    page.click("#topic-0 summary")
    page.wait_for_selector(".group-bar")
    for figure in (page.locator("#groups li").first, page.locator(".group-bar").first):
        assert ("60 of 80 texts" in figure.inner_text()) == has_main_topics
        link = figure.locator("a").last
        assert link.inner_text().startswith("60 of" if has_main_topics else "75")
        link.click()
        assert page.inner_text("#found").startswith("60 of")
