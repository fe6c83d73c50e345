"""What a report says. test_report_browser.py checks how it is shown."""

import numpy as np
import pytest
from by_hand import led_by
from scipy import sparse
from tickets import Fitted, answers, findings, theme_of, tickets

from gensim_ot import TextModel
from gensim_ot.analysis.report.excerpts import best_passage
from gensim_ot.analysis.report.request import read_request
from gensim_ot.analysis.report.writing import write_report


@pytest.fixture(scope="module")
def case():
    return Fitted()


@pytest.fixture
def report(case, tmp_path):
    def write(corpus=case.corpus, **options):
        case.model.report(corpus, tmp_path / "report.html", **options)
        return findings(tmp_path / "report.html")

    return write


def plain_report(path, topics, count, texts=None, dates=None, groups=None, word="word"):
    """Report on documents that are each about one of `count` topics, with no model."""
    data = led_by(
        topics,
        count,
        batch_size=500,
        names=[f"{topic}{word}" for topic in range(count)],
        counts=sparse.identity(len(topics)),
        words=[f"{word}{document}" for document in range(len(topics))],
        texts=texts,
    )
    write_report(data, path, read_request(dates=dates, groups=groups), model_name="Model")
    return findings(path)


def leaves(branches):
    """Return the topics of a tree, none of whose levels may be long."""
    assert len(branches) <= 10
    topics = []
    for branch in branches:
        topics += [branch] if isinstance(branch, int) else leaves(branch["children"])
    return topics


def test_one_pass_finds_the_planted_trends_groups_and_examples(tmp_path):
    case = Fitted(720)
    case.model.report(
        iter(case.corpus),
        tmp_path / "report.html",
        texts=iter(case.texts),
        dates=iter(case.dates),
        groups=iter(case.groups),
    )
    data = findings(tmp_path / "report.html")
    ways = {row["topic"]: row["after"] > row["before"] for row in data["changes"]}
    assert ways == {case.topics["delivery"]: False, case.topics["login"]: True}
    (column,) = data["columns"]
    more = {(column["labels"][group], topic) for group, topic, *_ in column["differences"]}
    assert more == {
        ("Shop" if theme == "billing" else "App", t) for theme, t in case.topics.items()
    }
    assert data["periods"]["labels"][:2] == ["Jan 2024", "Feb 2024"]
    assert {row[1] for row in data["examples"]} == {0, 1, 2}
    assert len(data["held"]) == 720
    for source, topic, day, (group,), *_, text in data["examples"] + data["held"]:
        position = int(source.removeprefix("text ")) - 1
        assert (text, topic) == (case.texts[position], case.topics[theme_of(text)])
        assert data["days"][day][0] == case.dates[position]
        assert column["labels"][group] == case.groups[position]


def test_a_few_groups_get_their_own_words(case, report):
    (groups,) = report(groups=case.groups)["columns"]
    for row in case.model.words_by_group(case.corpus, case.groups, 5):
        assert groups["words"][row["topic"]][groups["labels"].index(row["by"])] == row["words"]


def test_each_share_on_the_page_and_in_its_tables_is_a_count_of_texts(tmp_path):
    texts, _ = answers(600)  # which mix themes, so that mean shares would differ
    topics = TextModel(3, "xx", stop_words=["the", "and"]).fit(texts)
    main = topics.assign(texts, 0)
    order = np.argsort(main + np.random.default_rng(0).normal(size=600))
    dates = np.datetime64("2024-01-01") + order.argsort() // 2
    groups = np.where(dates < np.datetime64("2024-06-01"), "A", "B")
    stars = main + np.arange(600) % 2
    tables = topics.report(
        texts, tmp_path / "a.html", dates=dates, since="2024-06-01", groups=groups, scores=stars
    )
    page = findings(tmp_path / "a.html")

    assert [topic["texts"] for topic in page["topics"]] == np.bincount(main).tolist()
    assert [topic["share"] for topic in page["topics"]] == pytest.approx(np.bincount(main) / 600)
    assert np.abs(topics.transform(texts).mean(axis=0) - np.bincount(main) / 600).max() > 0.005
    assert tables["changes"]
    for row in *tables["changes"], *tables["since"], *page["changes"]:
        for side in "before", "after":
            assert row[side] == pytest.approx(row[f"documents_{side}"] / row[f"all_{side}"])
    for row in *tables["shares-by-period"], *tables["shares-by-group"]:
        assert row["share"] == pytest.approx(row["documents"] / row["all"])
    for row in tables["shares-by-group"]:
        assert row["documents"] == np.count_nonzero((groups == row["by"]) & (main == row["topic"]))
        assert row["elsewhere"] == pytest.approx(np.mean(main[groups != row["by"]] == row["topic"]))
    assert tables["scores"] == topics.score_effects(texts, stars)


def test_texts_too_long_to_have_a_main_topic_keep_their_shares(tmp_path):
    rng = np.random.default_rng(0)
    rows = [row[1] for row in tickets(600)]
    texts = [" ".join(rng.choice(rows, 30)) for _ in range(20)]
    topics = TextModel(3, "en", unit="sentence").fit(texts)
    topics.report(texts, tmp_path / "a.html")
    page = findings(tmp_path / "a.html")
    assert not page["hasMainTopics"]
    shares = [topic["share"] for topic in page["topics"]]
    assert shares == pytest.approx(topics.transform(texts).mean(axis=0), abs=1e-6)


def test_a_corpus_without_themes_is_called_so(report, tmp_path):
    rng = np.random.default_rng(0)
    words = [f"w{number}x" for number in range(150)]
    odds = 1 / np.arange(3, 153)
    texts = [", ".join(text) for text in rng.choice(words, (2000, 7), p=odds / odds.sum())]
    with pytest.warns(UserWarning, match="have no themes"):
        model = TextModel(4, "en").fit(texts)
    encoded = model.encode(texts)
    assert {row["verdict"] for row in model.stability(encoded, 1)} == {"no theme"}
    model.report(encoded, tmp_path / "a.html")
    assert findings(tmp_path / "a.html")["hasThemes"] is False
    assert report()["hasThemes"] is True


def test_groups_of_a_few_speeches_are_not_compared(tmp_path):
    topics = np.repeat(np.arange(12) % 3, 100)
    years = np.repeat(np.arange(2000, 2012), 100)
    data = plain_report(tmp_path / "a.html", topics, 3, dates=years, groups=years // 3)
    assert data["sharesDates"]
    assert not data["changes"]
    assert set(data["columns"][0]["reasons"]) == {"texts from fewer than 5 dates"}


def test_a_store_that_was_surveyed_on_its_own_day_stands_out(tmp_path):
    rng = np.random.default_rng(0)
    stores = np.repeat(np.arange(12), 200)
    has_first = rng.random(2400) < np.where(stores == 4, 0.29, 0.005)
    topics = np.where(has_first, 0, rng.integers(1, 12, 2400))
    dates = np.datetime64("2025-03-01") + stores
    data = plain_report(tmp_path / "a.html", topics, 12, dates=dates, groups=stores)
    assert [row[:2] for row in data["columns"][0]["differences"]] == [[4, 0]]


def test_an_odd_date_is_set_aside_and_months_without_texts_leave_a_gap(tmp_path):
    dates = np.datetime64("2025-01-01") + np.append(np.arange(120), np.arange(212, 365))
    dates[0] = "1970-01-01"
    data = plain_report(tmp_path / "a.html", np.arange(273) % 2, 2, dates=dates)
    assert (data["span"], data["counts"]["oddDates"]) == (["2 Jan 2025", "31 Dec 2025"], 1)
    assert data["periods"]["places"] == [0, 1, 2, 3, 7, 8, 9, 10, 11]


def test_numbers_sort_as_numbers(report):
    ratings = [f"{d % 10 + 1} stars" for d in range(237)] + ["7 stars"] * 3
    assert report(groups=ratings)["columns"][0]["labels"] == [f"{n} stars" for n in range(1, 11)]


def test_many_topics_make_a_short_tree_and_private_groups_become_one(tmp_path):
    groups = np.append(np.arange(294) % 2, np.arange(2, 8))
    data = plain_report(tmp_path / "a.html", np.arange(300) % 60, 60, groups=groups)
    assert sorted(leaves(data["tree"])) == list(range(60))
    (column,) = data["columns"]
    assert column["labels"] == ["0", "1", "6 other groups"]
    assert column["reasons"] == ["", "", "the smallest groups, pooled as one"]


@pytest.mark.slow
def test_the_worst_corpus_stays_under_ten_megabytes(tmp_path):
    size = 4000
    path = tmp_path / "report.html"
    texts = (f"{d} " + "<😀" * 1500 for d in range(size))
    groups = [f"{d % 2000}" + "<" * 500 for d in range(size)]
    dates = np.datetime64("1900-01-01") + 11 * np.arange(size)
    data = plain_report(path, np.arange(size) % 200, 200, texts, dates, groups, "<" * 300)
    assert path.stat().st_size < 10_000_000
    (column,) = data["columns"]
    assert (column["labels"][-1], sum(column["all"])) == ("1,850 other groups", size)
    assert column["reasons"][-1] == "the smallest groups, pooled as one"
    assert sorted(leaves(data["tree"])) == list(range(200))
    assert {len(row[-1]) > 3000 for row in data["held"]} == {True}


def test_the_sample_is_drawn_from_the_whole_corpus(tmp_path):
    data = plain_report(tmp_path / "a.html", np.arange(6000) // 3000, 2, ["word " * 1000] * 6000)
    assert (tmp_path / "a.html").stat().st_size < 10_000_000
    assert 1800 < len({row[0] for row in data["held"]}) < 2000
    assert np.mean([row[1] for row in data["held"]]) == pytest.approx(0.5, abs=0.04)


def test_what_was_left_out_is_counted(case, report):
    data = report(
        [*case.corpus, [], [], []],
        texts=[*case.texts, None, " ", "12345"],
        dates=[None, *case.dates[1:], *case.dates[:3]],
    )
    assert (data["counts"]["all"], data["counts"]["used"], data["counts"]["blank"]) == (243, 240, 2)
    assert sum(data["periods"]["all"]) == 239


@pytest.mark.parametrize(
    ("dates", "labels"),
    [
        ([2019, 2021], ["2019", "2021"]),
        (["2024-03-05", "2024-03-07"], ["5 Mar 2024", "7 Mar 2024"]),
        (["2024-03-05 10:00", "2024-03-05 11:00"], None),
    ],
)
def test_a_few_dates_are_each_a_period(report, dates, labels):
    assert report(dates=dates * 120).get("periods", {}).get("labels") == labels


def test_a_long_text_is_quoted_where_its_topic_is():
    text = "Nothing to see here. " * 100 + "The parcel left the depot. " + "Quite so. " * 100
    assert best_passage(text, ["parcel", "depot"]).startswith("… The parcel left the depot.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["one"]}, "1 texts for 240"),
        ({"dates": ["2024-01-01"]}, "dates has 1 values for 240"),
        ({"groups": ["a"] * 241}, "groups has 241 values for 240"),
        (
            {"dates": ["2024-01-01"] * 240, "groups": ["a"]},
            "dates has 240 values, and groups has 1",
        ),
        ({"dates": ["soon"] * 240}, "dates must hold dates"),
        ({"dates": ["n/a"] * 240}, "dates must hold dates"),
        ({"groups": [None] * 240}, "groups has no value"),
        ({"since": "2024-05-01"}, "since needs dates"),
        ({"dates": ["2024-01-01"] * 240, "since": "soon"}, "since must be a date"),
        ({"scores": ["good"] * 240}, "scores must be numbers"),
        ({"scores": [1]}, "scores has 1 values"),
        ({"corpus": []}, "nothing to report"),
    ],
)
def test_bad_input_leaves_the_earlier_report(report, tmp_path, options, message):
    (tmp_path / "report.html").write_text("earlier")
    with pytest.raises(ValueError, match=message):
        report(**options)
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_every_model_reports(fitted, planted, tmp_path):
    fitted.report(planted.corpus, tmp_path / "a.html", texts=planted.texts)
    leads = np.bincount(fitted.assign(planted.corpus, 0), minlength=fitted.num_topics)
    assert [topic["texts"] for topic in findings(tmp_path / "a.html")["topics"]] == leads.tolist()
