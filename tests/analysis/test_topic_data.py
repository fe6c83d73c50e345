"""Every analysis, on data so small that its values can be worked out on paper."""

from dataclasses import replace

import numpy as np
import pytest
from by_hand import topic_data
from tickets import findings

from gensim_ot.analysis.changes import change_table
from gensim_ot.analysis.effects import effect_table
from gensim_ot.analysis.group_words import group_word_table
from gensim_ot.analysis.model_tables import document_table
from gensim_ot.analysis.prevalence import prevalence_table
from gensim_ot.analysis.report.request import read_request
from gensim_ot.analysis.report.writing import write_report
from gensim_ot.analysis.representatives import representative_table
from gensim_ot.analysis.scores import score_table

WORDS = ["parcel", "depot", "refund", "voucher", "coupon"]
# Each is repeated: a text, Delivery's share, the shop, the stars, the date, and how many times.
KINDS = [
    ("parcel", 0.9, "north", 4, "2025-01-01", 30),
    ("refund", 0.2, "north", 2, "2025-01-01", 10),
    ("depot", 0.7, "south", 5, "2025-02-01", 10),
    ("refund refund voucher coupon", 0.0, "south", 1, "2025-02-01", 30),
    ("", None, "south", 3, "2025-02-01", 1),
]
DOCUMENTS = [kind[:-1] for kind in KINDS for _ in range(kind[-1])]
TEXTS, DELIVERY, SHOPS, STARS, DATES = map(list, zip(*DOCUMENTS, strict=True))


@pytest.fixture(params=[7, 100], ids=["batches", "whole"])
def data(request):
    """Its corpus is a generator, which a second reading would find used up."""
    data = topic_data(
        shares=[[0, 0] if share is None else [share, 1 - share] for share in DELIVERY],
        names=["Delivery", "Billing"],
        counts=np.array([[text.count(word) for word in WORDS] for text in TEXTS]),
        words=WORDS,
        batch_size=request.param,
        texts=iter(TEXTS),
    )
    batches = data.batches()
    return replace(data, read=lambda _: batches)


def column(table, name):
    return [row[name] for row in table]


def test_the_document_table(data):
    table = document_table(data, threshold=0.3)  # typicality falls evenly from 1 to 0
    assert column(table, "topic")[:56] == [0] * 30 + [1] * 10 + [0] * 10 + [1] * 6
    assert set(column(table, "topic")[57:]) == {-1}
    assert table[40] == {
        "document": 40,
        "topic": 0,
        "name": "Delivery",
        "share": pytest.approx(0.7),
        "typicality": 0.5,
        "text": "depot",
    }


def test_representatives_are_the_most_typical_of_each_kind(data):
    table = representative_table(data, topn=2)
    assert column(table, "document") == [0, 40, 50, 30]
    assert column(table, "quote") == ["parcel", "depot", "refund refund voucher coupon", "refund"]


def test_prevalence(data):
    table = prevalence_table(data, SHOPS)
    assert column(table, "by") == ["north", "north", "south", "south"]
    assert column(table, "share") == pytest.approx([0.725, 0.275, 0.175, 0.825])
    assert column(table, "documents") == [40] * 4
    assert all(row["low"] < row["share"] < row["high"] for row in table)


def test_words_by_group(data):
    table = group_word_table(data, SHOPS, num_words=1)
    assert column(table, "words") == [["parcel"], ["refund"], ["depot"], ["refund"]]


def test_effects(data):
    table = effect_table(data, "shop", {"shop": SHOPS})
    assert column(table, "term") == ["Intercept", "shop[T.south]"] * 2
    assert column(table, "estimate") == pytest.approx([0.725, -0.55, 0.275, 0.55])


def test_changes(data):
    row = change_table(data, DATES)[0]
    expected = {"Delivery": [0.725, 0.175, 30, 10], "Billing": [0.275, 0.825, 10, 30]}
    figures = [row["before"], row["after"], row["documents_before"], row["documents_after"]]
    assert figures == pytest.approx(expected[row["name"]])
    assert (row["change"], str(row["start"])) == ("step", "2025-02-01")


def test_changes_since_a_date_have_the_new_words_and_ties_go_by_the_vocabulary(data):
    table = change_table(data, DATES, since="2025-01-15")
    assert {row["name"]: (row["change"], row["new_words"]) for row in table} == {
        "Delivery": ("down", ["depot"]),
        "Billing": ("up", ["voucher", "coupon"]),
    }


def test_score_effects(data):
    table = score_table(data, STARS)
    assert column(table, "name") == ["Billing", "Delivery"]
    assert column(table, "mean") == pytest.approx([1.25, 4.25])
    assert column(table, "overall") == pytest.approx([2.75, 2.75])
    assert column(table, "pull") == pytest.approx([-1.5, 1.5])


def test_the_report(data, tmp_path):
    request = read_request(dates=DATES, since="2025-01-15", groups=SHOPS, scores=STARS)
    tables = write_report(data, tmp_path / "a.html", request, model_name="By hand")
    assert set(tables) == {"changes", "since", "scores", "shares-by-period", "shares-by-group"}
    page = findings(tmp_path / "a.html")
    assert column(page["topics"], "share") == [0.5, 0.5]  # of the texts, and no mean share
    assert column(page["topics"], "texts") == [40, 40]
    assert [page["counts"][key] for key in ("all", "used", "blank")] == [81, 80, 1]
    assert column(page["held"], -1) == TEXTS[:-1]
    (shops,) = page["columns"]
    assert shops["labels"] == ["south", "north"]
    assert shops["documents"] == [[10, 30], [30, 10]]


@pytest.mark.parametrize(
    ("analysis", "arguments", "message"),
    [
        (document_table, {"threshold": 2}, "threshold must be"),
        (representative_table, {"topn": 0}, "topn must be"),
        (prevalence_table, {"by": SHOPS, "level": 95}, "level must be"),
        (prevalence_table, {"by": SHOPS, "clusters": [1]}, "clusters has 1 values"),
        (group_word_table, {"by": DATES, "period": "eon"}, "period must be"),
        (effect_table, {"formula": "x", "covariates": {}, "clusters": "y"}, "does not have"),
        (change_table, {"dates": DATES, "since": "soon"}, "since must be"),
        (score_table, {"scores": SHOPS}, "scores must be numbers"),
    ],
)
def test_a_bad_argument_is_refused_before_the_corpus_is_read(analysis, arguments, message):
    data = replace(topic_data([[1]]), read=lambda _: pytest.fail("The corpus was read."))
    with pytest.raises(ValueError, match=message):
        analysis(data, **arguments)


@pytest.mark.parametrize("with_counts", [False, True])
def test_word_counts_are_kept_only_when_they_are_asked_for(data, with_counts):
    kept = data.in_memory(with_counts)
    num_entries = sum(batch.counts.nnz for batch in kept.batches())
    assert num_entries == (140 if with_counts else 0)
    assert kept.shares.shape == (81, 2)
