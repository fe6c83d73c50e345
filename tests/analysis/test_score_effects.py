"""Which topics move a score, where the answer was planted, and no finding where there is none."""

import numpy as np
import pytest
from by_hand import led_by, year

from gensim_ot.analysis.means import VarianceFunction
from gensim_ot.analysis.scores import score_table

TOPICS, _ = year(0)
TICKETS = led_by(TOPICS)
SKEWED = {
    "a rare flag": lambda rng, size: (rng.random(size) < 0.03).astype(float),
    "amounts": lambda rng, size: rng.lognormal(0, 1.5, size),
    "mostly five stars": lambda rng, size: rng.choice([1.0, 4.0, 5.0], size, p=[0.05, 0.1, 0.85]),
}


def significant(table):
    return [row for row in table if row["p"] is not None and row["p"] <= 0.05]


def test_a_flags_variance_and_deviance_are_the_binomials():
    variance = VarianceFunction(np.repeat([0.0, 1.0], [97, 3]))
    seen = np.array([0.001, 0.1, 0.3])
    expected = np.array([0.03, 0.03, 0.05])
    np.testing.assert_allclose(variance(seen), seen * (1 - seen), rtol=0.03)
    divergence = seen * np.log(seen / expected) + (1 - seen) * np.log((1 - seen) / (1 - expected))
    np.testing.assert_allclose(variance.deviance(seen, expected), 2 * divergence, rtol=0.03)


@pytest.mark.parametrize(
    "kind",
    [
        "a rare flag",
        pytest.param("amounts", marks=pytest.mark.slow),
        pytest.param("mostly five stars", marks=pytest.mark.slow),
    ],
)
def test_an_unrelated_skewed_score_is_seldom_a_finding(kind):
    rng = np.random.default_rng(0)
    tables = [score_table(TICKETS, SKEWED[kind](rng, len(TOPICS))) for _ in range(60)]
    assert sum(bool(significant(table)) for table in tables) <= 6


def test_three_bad_themes_are_three_findings_and_their_gaps_can_be_worked_out():
    table = score_table(TICKETS, np.random.default_rng(0).normal(4 - 1.8 * (TOPICS < 3)))
    assert sorted(row["topic"] for row in significant(table)) == [0, 1, 2]
    typical = [row for row in table if row["is_typical"]]
    sizes = [row["documents"] for row in typical]
    mean = np.average([row["mean"] for row in typical], weights=sizes)
    for row in significant(table):
        assert row["gap"] == pytest.approx(row["mean"] - mean)
        assert row["gap"] == pytest.approx(-1.8, abs=0.25)


def test_a_pull_is_what_the_mean_loses_by_a_topics_texts():
    scores = np.random.default_rng(0).normal(TOPICS % 3)
    for row in score_table(TICKETS, scores):
        assert row["pull"] == pytest.approx(scores.mean() - scores[row["topic"] != TOPICS].mean())


@pytest.mark.slow
def test_a_pulls_interval_covers():
    rng = np.random.default_rng(0)
    true_pull = 4.0 - 3.8 / 0.9
    covers = []
    for _ in range(150):
        topics = rng.choice(3, 200, p=[0.1, 0.5, 0.4])
        scores = np.array([2.0, 4.0, 4.5])[topics] + rng.normal(size=200)
        row = score_table(led_by(topics, 3), scores)[0]
        covers.append(row["low"] < true_pull < row["high"])
    assert 0.91 < np.mean(covers) < 0.99


def test_a_text_that_was_sent_again_is_one_piece_of_evidence():
    texts = np.append(np.arange(len(TOPICS)), np.repeat([500, 1500, 2500], 30))
    flags = (texts % 50 == 0).astype(float)
    assert significant(score_table(led_by(TOPICS[texts]), flags))
    assert not significant(score_table(led_by(TOPICS[texts], hashes=texts), flags))


@pytest.mark.parametrize("value", [0.1, 9.99])
def test_a_constant_score_has_no_finding(value):
    table = score_table(TICKETS, np.full(len(TOPICS), value))
    assert not significant(table)
    assert {row["gap"] for row in table} == {0}
