"""Honest shares, from a biased classifier and a random sample."""

import numpy as np
import pytest
from scipy.special import softmax

from gensim_ot.analysis.checking import Checked, accuracy_table, share_table
from gensim_ot.core.labels.scheme import LabelScheme

SIZE = 3000
RNG = np.random.default_rng(0)
GROUPS = np.arange(SIZE) % 2
TRUTH = np.where(GROUPS, RNG.choice(3, SIZE, p=[0.6, 0.3, 0.1]), RNG.choice(3, SIZE))
PROBABILITIES = softmax(
    2 * (2 * np.eye(3)[TRUTH] + RNG.normal(size=(SIZE, 3)) + [0, 0, 0.8]), axis=1
)
IS_LABELLED = PROBABILITIES.max(axis=1) < 0.5  # chosen, and so far from random
PREDICTED = np.where(IS_LABELLED, TRUTH, PROBABILITIES.argmax(axis=1))


def checked(rows):
    is_checked = np.isin(np.arange(SIZE), rows)
    classes = np.eye(3, dtype=bool)
    return Checked(
        probabilities=PROBABILITIES,
        predicted=classes[PREDICTED],
        truth=classes[TRUTH] & is_checked[:, None],
        is_labelled=IS_LABELLED,
        is_checked=is_checked,
        is_counted=np.ones(SIZE, bool),
        scheme=LabelScheme(tuple("abc")),
    )


@pytest.mark.parametrize("by", [None, GROUPS])
def test_intervals_cover_the_true_shares_and_beat_the_sample_alone(by):
    groups = [TRUTH] if by is None else [TRUTH[by == 0], TRUTH[by == 1]]
    true = np.concatenate([np.bincount(labels) / len(labels) for labels in groups])
    rng = np.random.default_rng(1)
    tables = [share_table(checked(rng.permutation(SIZE)[:200]), by, None, 0.95) for _ in range(300)]
    counted, share, low, high = (
        np.array([[row[key] for row in table] for table in tables])
        for key in ("counted", "share", "low", "high")
    )
    assert np.abs(counted.mean(axis=0) - true).max() > 0.04
    np.testing.assert_allclose(share.mean(axis=0), true, atol=0.006)
    assert 0.92 < ((low <= true) & (true <= high)).mean() < 0.98
    alone = 2 * 1.96 * np.sqrt(true * (1 - true) * len(groups) / 200)
    assert ((high - low).mean(axis=0) < alone).all()


def test_labelled_documents_are_no_check():
    sample = checked(np.flatnonzero(IS_LABELLED))
    assert IS_LABELLED.sum() > 30
    shares = share_table(sample, None, None, 0.95)
    assert {(row["share"], row["checked"]) for row in shares} == {(None, 0)}
    assert {row["precision"] for row in accuracy_table(sample)} == {None}


def test_a_full_check_gives_the_exact_shares_and_accuracy():
    from sklearn.metrics import precision_recall_fscore_support

    sample = checked(np.arange(SIZE))
    shares = share_table(sample, None, None, 0.95)
    for row, share in zip(shares, np.bincount(TRUTH) / SIZE, strict=True):
        assert [row["low"], row["counted"], row["high"]] == pytest.approx([share] * 3)
    expected = precision_recall_fscore_support(TRUTH[~IS_LABELLED], PREDICTED[~IS_LABELLED])[:2]
    rows = [(row["precision"], row["recall"]) for row in accuracy_table(sample)]
    np.testing.assert_allclose(np.transpose(rows), expected)


def test_periods_are_long_enough_to_correct():
    days = np.datetime64("2024-01-01") + np.arange(SIZE) % 366
    table = share_table(checked(np.arange(0, SIZE, 17)), days, None, 0.95)
    assert len(table) == 4 * 3
    assert not any(row["reason"] for row in table)
