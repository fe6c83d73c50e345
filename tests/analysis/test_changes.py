"""What changed, who differs and what hurts the rating, where the answer was planted."""

import datetime

import numpy as np
import pytest
from scipy import sparse

from gensim_ot.analysis.census import Census
from gensim_ot.analysis.changes import History
from gensim_ot.analysis.differences import difference_table
from gensim_ot.analysis.groups import categories
from gensim_ot.analysis.prevalence import ShareTally
from gensim_ot.analysis.report.axes import read_timeline
from gensim_ot.analysis.scores import score_table
from gensim_ot.analysis.summary import Mixtures

TOPICS, NEW_YEAR = 20, np.datetime64("2025-01-01")
NAMES, DAYS = list(map(str, range(TOPICS))), np.arange(365)


def batches(leaders, count=TOPICS, texts=None):
    """`texts` has a number per document, which copies share."""
    size = len(leaders)
    hashes = np.arange(size) if texts is None else texts
    counts = sparse.csr_matrix((size, 1))
    return [Mixtures(np.eye(count)[leaders], counts, np.ones(size, bool), hashes)]


def year(seed, first=1.0):
    """About 3,500 tickets. `first` multiplies, by day, those of a topic that has 6% of them."""
    rng = np.random.default_rng(seed)
    rates = np.tile(np.append(0.06, 0.94 * rng.dirichlet([3] * (TOPICS - 1))), (365, 1)) * 9.3
    rates[:, 0] *= first
    days, leaders = np.divmod(np.arange(rates.size).repeat(rng.poisson(rates).ravel()), TOPICS)
    return leaders, NEW_YEAR + days


def history(leaders, dates, since=None, count=TOPICS, texts=None):
    days = ShareTally(read_timeline(dates).days, None, count)
    return History(Census([days]).read(batches(leaders, count, texts)), days, since)


def changes(leaders, dates):
    return history(leaders, dates).changes(NAMES)


def day(row, end):
    return (np.datetime64(row[end]) - NEW_YEAR).astype(int)


@pytest.mark.parametrize("start", [0, 70, 174, 290])
def test_a_spike_is_a_spike_whenever_it_is_and_no_other_topic_falls(start):
    (row,) = changes(*year(start, 1 + 12 * ((start <= DAYS) & (start + 14 > DAYS))))
    assert (row["topic"], row["change"]) == (0, "spike")
    assert (day(row, "start"), day(row, "end")) == pytest.approx((start, start + 13), abs=1)
    assert (row["before"], row["after"]) == pytest.approx((0.06, 0.45), abs=0.1)
    assert row["documents_after"] / row["all_after"] == pytest.approx(row["after"])


@pytest.mark.parametrize(
    ("kind", "first"),
    [
        ("step", 1 + 2 * (DAYS >= 200)),
        ("step", 3 - 2.5 * (DAYS >= 200)),
        ("new theme", 2.0 * (DAYS >= 200)),
        ("trend", 0.5 * 12 ** (DAYS / 365)),
    ],
)
def test_lasting_changes_are_told_apart(kind, first):
    (row,) = changes(*year(1, first))
    assert (row["topic"], row["change"], row["after"] > row["before"]) == (
        0,
        kind,
        first[-1] > first[0],
    )
    assert day(row, "start") == pytest.approx(0 if kind == "trend" else 200, abs=10)


def test_a_topic_can_spike_twice():
    found = changes(*year(1, 1 + 12 * np.isin(DAYS // 10, [5, 25])))
    assert sorted((row["change"], round(day(row, "start"), -1)) for row in found) == [
        ("spike", 50),
        ("spike", 250),
    ]


@pytest.mark.slow
def test_power_and_false_alarms():
    spikes = steps = alarms = 0
    for seed in range(100):
        start = 20 + seed * 3
        found = changes(*year(seed, 1 + 6 * ((start <= DAYS) & (start + 14 > DAYS))))
        spikes += any(
            (r["topic"], r["change"]) == (0, "spike") and abs(day(r, "start") - start) < 7
            for r in found
        )
        leaders, dates = year(seed, 1 + (130 + seed <= DAYS))
        steps += any(
            r["topic"] == 0 and r["change"] in ("step", "rise") for r in changes(leaders, dates)
        )
        alarms += bool(changes(leaders, np.random.default_rng(seed).permutation(dates)))
    assert min(spikes, steps) >= 90
    assert alarms <= 5


def test_dates_that_are_only_months_still_show_a_rise():
    leaders, dates = year(2, 0.5 * 8 ** (DAYS / 365))
    found = history(leaders, dates.astype("M8[M]").astype("M8[D]"))
    assert not found.are_related
    assert [(row["topic"], row["after"] > row["before"]) for row in found.changes(NAMES)] == [
        (0, True)
    ]


@pytest.mark.parametrize("seed", range(4))
def test_the_paragraphs_of_eleven_speeches_are_no_trend(seed):
    rng = np.random.default_rng(seed)
    leaders = np.concatenate(
        [rng.choice(TOPICS, 150, p=rng.dirichlet([0.3] * TOPICS)) for _ in range(11)]
    )
    found = history(leaders, (NEW_YEAR + np.sort(rng.choice(9000, 11, False))).repeat(150))
    assert found.are_related
    assert not found.changes(NAMES)


def test_since_compares_every_topic_at_the_chosen_date():
    leaders, dates = year(0, 1 + 3 * (DAYS >= 334))
    first, *others = history(leaders, dates, datetime.date(2025, 12, 1)).since(NAMES)
    is_late = dates >= np.datetime64("2025-12-01")
    assert (first["topic"], first["change"], first["all_after"]) == (0, "up", is_late.sum())
    assert first["before"] == pytest.approx(np.mean(leaders[~is_late] == 0))
    assert [row["change"] for row in others] == ["unclear"] * (TOPICS - 1)
    with pytest.raises(ValueError, match="does not divide"):
        history(leaders, dates, datetime.date(2026, 1, 1))


def differences(leaders, groups):
    tally = ShareTally(categories("groups", groups), None, TOPICS)
    return difference_table(
        tally, Census([tally]).read(batches(leaders)), NAMES, np.ones(TOPICS), False, 1
    )


def test_a_small_group_among_many_stands_out_and_a_single_text_is_not_compared():
    leaders, _ = year(0)
    groups = np.random.default_rng(0).integers(199, size=len(leaders))
    groups[np.flatnonzero(leaders == 0)[:19]], groups[-1] = 199, 200
    table = differences(leaders, groups)
    assert [
        (row["by"], row["topic"], row["documents"]) for row in table if row["verdict"] == "more"
    ] == [(199, 0, 19)]
    assert {row["by"] for row in table if row["verdict"] == "not compared"} == {200}


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 200])
def test_shuffled_groups_seldom_differ(count):
    leaders, rng = year(0)[0], np.random.default_rng(0)
    tables = (differences(leaders, rng.integers(count, size=len(leaders))) for _ in range(60))
    assert sum(any(row["verdict"] == "more" for row in table) for table in tables) <= 4


def test_a_pull_is_what_the_mean_loses_by_a_topics_texts_and_its_interval_covers():
    rng, covers, means = np.random.default_rng(0), [], np.array([2.0, 4.0, 4.5])
    for _ in range(150):
        leaders = rng.choice(3, 200, p=[0.1, 0.5, 0.4])
        scores = means[leaders] + rng.normal(size=200)
        row = score_table(Census().read(batches(leaders, 3)), scores, "abc", None, 0.95)[0]
        assert row["pull"] == pytest.approx(scores.mean() - scores[leaders != row["topic"]].mean())
        covers.append(row["low"] < 4.0 - 3.8 / 0.9 < row["high"])
    assert 0.91 < np.mean(covers) < 0.99


def test_the_slopes_of_a_spike_are_no_second_spike():
    found = changes(*year(1, 1 + 2 * (abs(DAYS - 180) < 60) + 12 * (abs(DAYS - 180) < 10)))
    assert [row["change"] for row in found if row["topic"] == 0] == ["spike"]


def test_groups_of_whole_speeches_are_held_to_all_that_speeches_vary_by():
    rng, rates = np.random.default_rng(0), np.repeat([0.1, 0.6], 20)
    leaders = (rng.random((40, 200)) < rates[:, None]).ravel().astype(int)
    found = history(leaders, (NEW_YEAR + 30 * np.arange(40)).repeat(200), count=2)
    assert found.dispersions == pytest.approx(200 * rates.var() / (0.35 * 0.65), rel=0.15)
