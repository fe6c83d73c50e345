"""Which groups differ, where the answer was planted, and no finding where there is none."""

import numpy as np
import pytest
from by_hand import TOPICS, led_by, year

from gensim_ot.analysis.differences import difference_table
from gensim_ot.analysis.groups import categories
from gensim_ot.analysis.prevalence import group_shares


def differences(topics, by):
    data = led_by(topics)
    groups = categories("groups", by)
    shares = group_shares(data, groups, clusters=None, level=0.95)
    return difference_table(data, groups, shares, dispersions=np.ones(TOPICS))


def test_a_small_group_among_many_stands_out_and_a_single_text_is_not_compared():
    topics, _ = year(0)
    groups = np.random.default_rng(0).integers(199, size=len(topics))
    groups[np.flatnonzero(topics == 0)[:19]] = 199
    groups[-1] = 200
    table = differences(topics, groups)
    (row,) = [row for row in table if row["verdict"] == "more"]
    assert (row["by"], row["topic"], row["documents"]) == (199, 0, 19)
    assert {row["by"] for row in table if row["verdict"] == "not compared"} == {200}


def test_a_group_that_lacks_a_topic_is_named():
    topics, _ = year(0, 2.3)
    groups = np.random.default_rng(0).integers(14, size=len(topics))
    moved = np.flatnonzero((groups == 0) & (topics == 0))
    groups[moved] = 1 + moved % 13
    (row,) = [row for row in differences(topics, groups) if row["verdict"] in ("more", "less")]
    assert (row["by"], row["topic"], row["verdict"]) == (0, 0, "less")


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 200])
def test_shuffled_groups_seldom_differ(count):
    topics, _ = year(0)
    rng = np.random.default_rng(0)
    tables = (differences(topics, rng.integers(count, size=len(topics))) for _ in range(60))
    assert sum(any(row["verdict"] == "more" for row in table) for table in tables) <= 4
