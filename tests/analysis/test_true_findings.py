"""Findings that the data do not bear out are not made, and those that they do are."""

import datetime

import numpy as np
import pandas as pd
import pytest
from planted import Planted
from test_changes import DAYS, NAMES, NEW_YEAR, batches, changes, day, differences, history, year
from tickets import THEMES, findings, tickets

from gensim_ot import StcModel, TextModel
from gensim_ot.analysis.census import Census
from gensim_ot.analysis.groups import read_groups
from gensim_ot.analysis.means import VarianceFunction
from gensim_ot.analysis.scores import score_table

SKEWED = {
    "a rare flag": lambda rng, size: (rng.random(size) < 0.03).astype(float),
    "amounts": lambda rng, size: rng.lognormal(0, 1.5, size),
    "mostly five stars": lambda rng, size: rng.choice([1.0, 4.0, 5.0], size, p=[0.05, 0.1, 0.85]),
}


def score_findings(leaders, scores, texts=None):
    table = score_table(Census().read(batches(leaders, texts=texts)), scores, NAMES, None, 0.95)
    return [row for row in table if row["p"] is not None and row["p"] <= 0.05], table


def test_a_flags_variance_and_deviance_are_the_binomials():
    variance = VarianceFunction(np.repeat([0.0, 1.0], [97, 3]))
    seen, expected = np.array([0.001, 0.1, 0.3]), np.array([0.03, 0.03, 0.05])
    np.testing.assert_allclose(variance(seen), seen * (1 - seen), rtol=0.03)
    divergence = seen * np.log(seen / expected) + (1 - seen) * np.log((1 - seen) / (1 - expected))
    np.testing.assert_allclose(variance.deviance(seen, expected), 2 * divergence, rtol=0.03)


@pytest.mark.parametrize("kind", SKEWED)
def test_an_unrelated_skewed_score_is_seldom_a_finding(kind):
    leaders, rng = year(0)[0], np.random.default_rng(0)
    tables = (score_findings(leaders, SKEWED[kind](rng, len(leaders))) for _ in range(60))
    assert sum(bool(found) for found, _ in tables) <= 6


def test_three_bad_themes_are_three_findings_and_their_gaps_can_be_worked_out():
    leaders, rng = year(0)[0], np.random.default_rng(0)
    found, table = score_findings(leaders, rng.normal(4 - 1.8 * (leaders < 3)))
    assert sorted(row["topic"] for row in found) == [0, 1, 2]
    typical = [row for row in table if row["is_typical"]]
    mean = np.average([r["mean"] for r in typical], weights=[r["documents"] for r in typical])
    for row in found:
        assert row["gap"] == pytest.approx(row["mean"] - mean) == pytest.approx(-1.8, abs=0.25)


def test_a_text_that_was_sent_again_is_one_piece_of_evidence():
    leaders, dates = year(0)
    texts = np.append(np.arange(len(leaders)), np.repeat([500, 1500, 2500], 30))
    assert len(changes(leaders[texts], dates[texts])) == 3
    assert not history(leaders[texts], dates[texts], texts=texts).changes(NAMES)
    flags = np.isin(np.arange(len(leaders)) % 50, [0])[texts].astype(float)
    assert score_findings(leaders[texts], flags)[0]
    assert not score_findings(leaders[texts], flags, texts)[0]


@pytest.mark.parametrize("value", [0.1, 9.99])
def test_a_constant_score_has_no_finding(value):
    leaders = year(0)[0]
    found, table = score_findings(leaders, np.full(len(leaders), value))
    assert (found, {row["gap"] for row in table}) == ([], {0})


@pytest.mark.parametrize(
    ("kind", "levels"), [("dip", [2, 2, 0, 2]), ("spike", [1, 4, 1, 1]), ("step", [1, 1, 4, 4])]
)
def test_four_dates_have_shapes_too(kind, levels):
    leaders, dates = year(0, np.array(levels)[DAYS * 4 // 365])
    years = np.array(["2021", "2022", "2023", "2024"], "M8[D]")
    found = changes(leaders, years[(dates - NEW_YEAR).astype(int) * 4 // 365])
    assert [(row["topic"], row["change"]) for row in found] == [(0, kind)]


def test_a_topic_can_dip_twice():
    found = changes(*year(0, 3.0 * ~np.isin(DAYS // 73, [1, 3])))
    assert [(row["topic"], row["change"]) for row in found] == [(0, "dip")] * 2


def test_speeches_that_each_dwell_on_a_few_topics_seldom_show_a_change():
    def table(seed):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(30, 300, 100)
        leaders = [rng.choice(20, size, p=rng.dirichlet([0.4] * 20)) for size in sizes]
        return changes(np.concatenate(leaders), (NEW_YEAR + 30 * np.arange(100)).repeat(sizes))

    assert sum(bool(table(seed)) for seed in range(12)) <= 2


def test_a_stock_answer_that_becomes_commoner_is_a_finding():
    leaders, dates = year(0, 1 + 2 * (DAYS >= 180))
    texts = np.where(leaders == 0, -1, np.arange(len(leaders)))
    assert [row["topic"] for row in history(leaders, dates, texts=texts).changes(NAMES)] == [0]


def test_a_topic_that_vanishes_and_returns_has_a_dip():
    (row,) = changes(*year(0, 2.0 * ((DAYS < 150) | (DAYS >= 270))))
    assert (row["topic"], row["change"], row["after"]) == (0, "dip", 0)
    assert (day(row, "start"), day(row, "end")) == pytest.approx((150, 269), abs=4)


@pytest.mark.slow
def test_a_steady_rise_is_seldom_given_a_date():
    tables = (changes(*year(seed, 0.3 + 2.5 * DAYS / 365)) for seed in range(60))
    kinds = [row["change"] for table in tables for row in table if row["topic"] == 0]
    assert len(kinds) == 60
    assert kinds.count("trend") + kinds.count("rise") >= 54


@pytest.mark.parametrize(
    "first",
    [(DAYS >= 100) * (1 + 12 * (abs(DAYS - 200) < 10)), 0.3 + 2.5 * DAYS / 365],
    ids=["a step with a spike", "a rise"],
)
def test_a_changes_figures_are_those_of_all_texts_between_its_dates(first):
    leaders, dates = year(0, first)
    table = changes(leaders, dates)
    assert len(table) == 1 + (first.max() > 10)
    for row in table:
        after = (dates >= (row["after_from"] or row["start"])) & (dates <= row["end"])
        before = dates <= row["before_until"] if row["before_until"] else ~after
        for side, texts in ("before", before), ("after", after):
            assert row[f"all_{side}"] == texts.sum()
            assert row[side] == pytest.approx(np.mean(leaders[texts] == row["topic"]))


def test_a_group_that_lacks_a_topic_is_named():
    leaders, _ = year(0, 2.3)
    groups = np.random.default_rng(0).integers(14, size=len(leaders))
    groups[(groups == 0) & (leaders == 0)] = (
        1 + np.arange(len(leaders))[(groups == 0) & (leaders == 0)] % 13
    )
    found = [row for row in differences(leaders, groups) if row["verdict"] in ("more", "less")]
    assert [(row["by"], row["topic"], row["verdict"]) for row in found] == [(0, 0, "less")]


def new_words(texts, topics):
    half = len(texts) // 2
    dates = ["2024-01-01"] * half + ["2024-07-01"] * half
    return [word for row in topics.changes(texts, dates, "2024-06-01") for word in row["new_words"]]


def test_a_word_is_new_only_if_more_texts_have_it():
    early, late = ([row[1] for row in tickets(600)[half::2]] for half in (0, 1))

    def with_word(texts, more):
        return [text + more * (n % 6 == 0) for n, text in enumerate(texts)]

    # It was in a phrase before; or a few long texts now have it in every passage.
    texts = with_word(early, " Gift voucher.") + with_word(late, " Voucher.")
    assert new_words(texts, TextModel(3, "en").fit(texts)) == []
    texts = early + [
        f"{text[:-1]} voucher. " * 60 if n < 2 else text for n, text in enumerate(late)
    ]
    assert new_words(texts, TextModel(3, "en").fit(texts)) == []
    texts = early + with_word(late, " Voucher.")
    assert set(new_words(texts, TextModel(3, "en").fit(texts))) == {"voucher"}


def test_a_corpus_without_themes_is_called_so(tmp_path):
    rng, words = np.random.default_rng(0), [f"w{n}x" for n in range(150)]
    chances = 1 / np.arange(3, 153)
    texts = [", ".join(rng.choice(words, 7, p=chances / chances.sum())) for _ in range(2000)]
    with pytest.warns(UserWarning, match="have no themes"):
        topics = TextModel(4, "en").fit(texts)
    assert {row["verdict"] for row in topics.stability(texts, 2)} == {"no theme"}
    topics.report(texts, tmp_path / "a.html")
    assert findings(tmp_path / "a.html")["hasThemes"] is False
    assert (
        TextModel(len(THEMES), "en")
        .fit(row[1] for row in tickets(600))
        .model.snapshot()
        .fit.has_themes
    )


@pytest.mark.parametrize(("mixed_years", "has_interval"), [(1, False), (3, False), (12, True)])
def test_a_term_that_few_levels_can_show_has_no_interval(mixed_years, has_interval):
    data = Planted(documents=600)
    years = np.arange(600) // 20
    party = np.where(years < mixed_years, np.arange(600) // 10 % 2, years % 2)
    model = StcModel(data.corpus, 4, data.dictionary, random_state=0)
    frame = pd.DataFrame({"party": np.array(["A", "B"])[party], "year": years})
    row = next(
        r for r in model.effects(data.corpus, "party + C(year)", frame) if "party" in r["term"]
    )
    assert (row["p"] is not None, row["low"] is not None) == (has_interval, has_interval)
    assert ("of C(year)" in row["reason"]) != has_interval


@pytest.mark.parametrize(("count", "strays"), [(400, 1), (400, 12), (150, 1)])
def test_a_few_stray_dates_do_not_choose_the_period(count, strays):
    dates = NEW_YEAR + np.arange(count) * 365 // count
    dates[:strays] = np.datetime64("1970-01-01")
    periods = read_groups(dates, None).values
    assert periods == [
        datetime.date(1970, 1, 1),
        *(datetime.date(2025, m, 1) for m in range(1, 13)),
    ]
