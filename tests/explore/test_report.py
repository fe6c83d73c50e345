"""What a report says. test_report_browser.py checks how it is shown."""

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from tickets import Fitted, findings, theme_of

from gensim_ot.explore.report.excerpts import passage
from gensim_ot.explore.report.writing import Subject, write_report
from gensim_ot.explore.summary import Mixtures, Summary, TopicSummary


@pytest.fixture(scope="module")
def case():
    return Fitted()


@pytest.fixture
def report(case, tmp_path):
    def write(corpus=case.corpus, **options):
        case.model.report(corpus, tmp_path / "report.html", **options)
        return findings(tmp_path / "report.html")

    return write


def plain_report(path, leaders, count, texts=None, dates=None, groups=None, word="word"):
    """Report on documents that are each about one of `count` topics, with no model."""
    topics = [
        TopicSummary(t, 1 / count, [f"{word}{t}"] * 12, [0.1] * 12, f"{t}{word}", False, 1)
        for t in range(count)
    ]
    linkage = hierarchy.linkage(np.random.default_rng(0).normal(size=(count, 4)), "ward")
    size, shares = len(leaders), np.eye(count)[leaders]
    counts, scores = sparse.identity(size, format="csr"), np.linspace(0, 1, size)
    batches = (
        Mixtures(shares[own], counts[own], np.ones(len(own), bool), scores[own])
        for own in np.array_split(np.arange(size), size // 500 + 1)
    )
    subject = Subject(
        "Model", Summary(topics, [], True), linkage, lambda ids: [word] * len(ids), None, {}
    )
    write_report(path, subject, batches, texts, dates, groups, None, "Title", [])
    return findings(path)


def test_one_pass_finds_the_planted_trends_groups_and_examples(case, report):
    given = {"texts": case.texts, "dates": case.dates, "groups": case.groups}
    data = report(iter(case.corpus), **{name: iter(values) for name, values in given.items()})
    directions = {theme: data["halves"]["directions"][t] for theme, t in case.topics.items()}
    assert directions == {"billing": 0, "delivery": -1, "login": 1}
    favourites = dict(zip(data["groups"]["labels"], data["groups"]["favourites"], strict=True))
    assert favourites["Shop"] == [case.topics["billing"]]
    assert set(favourites["App"]) == {case.topics["login"], case.topics["delivery"]}
    assert data["periods"]["labels"][:2] == ["Jan 2024", "Feb 2024"]
    assert {row[1] for row in data["examples"]} == {0, 1, 2}
    for source, topic, _, group, text in data["examples"] + data["sample"]:
        position = int(source.removeprefix("text ")) - 1
        assert (text, topic) == (case.texts[position], case.topics[theme_of(text)])
        assert group == case.groups[position]


def test_a_few_groups_get_their_own_words(case, report):
    groups = report(groups=case.groups)["groups"]
    for row in case.model.words_by_group(case.corpus, case.groups, 5):
        assert groups["words"][row["topic"]][groups["labels"].index(row["by"])] == row["words"]


def test_shares_and_intervals_are_those_of_prevalence(case, report):
    groups = report(groups=case.groups)["groups"]
    for row in case.model.prevalence(case.corpus, case.groups):
        for key in ("share", "low", "high"):
            shown = groups[key][row["topic"]][groups["labels"].index(row["by"])]
            assert shown == pytest.approx(row[key], abs=1e-4)


def test_paragraphs_of_a_few_speeches_are_not_a_trend(tmp_path):
    leaders = np.repeat([0, 1, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 0, 1], 100)
    years = np.repeat(np.arange(2000, 2014), 100)
    speeches = plain_report(tmp_path / "a.html", leaders, 2, dates=years)
    assert speeches["halves"]["directions"] == [0, 0]
    days = np.datetime64("2000-01-01") + np.arange(len(leaders))
    letters = plain_report(tmp_path / "b.html", leaders, 2, dates=days)
    assert letters["halves"]["directions"] == [-1, 1]


def test_among_many_topics_chance_is_not_a_finding(tmp_path):
    rng = np.random.default_rng(0)
    dates, groups = (
        np.datetime64("2020-01-01") + rng.integers(900, size=4000),
        rng.integers(8, size=4000),
    )
    data = plain_report(tmp_path / "a.html", rng.integers(60, size=4000), 60, None, dates, groups)
    assert not any(data["halves"]["directions"])
    assert sum(map(len, data["groups"]["favourites"])) <= 1  # plain intervals would give a dozen


def test_the_worst_corpus_stays_under_ten_megabytes(tmp_path):
    size, path = 4000, tmp_path / "report.html"
    texts = (f"{d} " + "<😀" * 1500 for d in range(size))
    groups = [f"{d % 2000}" + "<" * 500 for d in range(size)]
    dates = np.datetime64("1900-01-01") + 11 * np.arange(size)
    data = plain_report(path, np.arange(size) % 200, 200, texts, dates, groups, "<" * 300)
    assert path.stat().st_size < 10_000_000
    assert data["groups"]["labels"][-1] == "1,970 other groups"
    assert sum(data["groups"]["texts"]) == size

    def leaves(branches):
        assert len(branches) <= 10
        return [t for b in branches for t in ([b] if isinstance(b, int) else leaves(b["children"]))]

    assert sorted(leaves(data["tree"])) == list(range(200))
    dots = np.column_stack([data["map"]["x"], data["map"]["y"]])
    assert len(dots) == 3000 <= len(data["sample"])
    assert pdist(dots).min() > 1.45  # the width of a dot
    for dot, row in zip(dots, data["sample"], strict=False):
        *centre, radius = data["map"]["islands"][row[1]]
        assert np.linalg.norm(dot - centre) < radius


def test_the_sample_is_drawn_from_the_whole_corpus(tmp_path):
    data = plain_report(tmp_path / "a.html", np.arange(30_000) // 15_000, 2)
    assert len({row[0] for row in data["sample"]}) == 10_000
    assert np.mean([row[1] for row in data["sample"][:3000]]) == pytest.approx(0.5, abs=0.04)


def test_what_was_left_out_is_counted(case, report):
    data = report(
        [*case.corpus, [], [], []],
        texts=[*case.texts, None, " ", "12345"],
        dates=[None, *case.dates[1:], *case.dates[:3]],
    )
    assert (data["counts"]["all"], data["counts"]["used"], data["counts"]["blank"]) == (243, 240, 2)
    assert sum(data["periods"]["texts"]) == 239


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
    assert passage(text, ["parcel", "depot"]).startswith("… The parcel left the depot.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"texts": ["one"]}, "1 texts for 240"),
        ({"dates": ["2024-01-01"]}, "dates has 1 values for 240"),
        ({"groups": ["a"] * 241}, "groups has 241 values for 240"),
        ({"dates": ["soon"] * 240}, "dates must hold dates"),
        ({"groups": [None] * 240}, "groups has no value"),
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
