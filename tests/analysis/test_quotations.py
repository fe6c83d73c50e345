"""Which texts a report quotes: those that span a topic, and those that show a finding."""

import numpy as np
import pytest
from by_hand import DAYS, NEW_YEAR, led_by, year
from tickets import findings

from gensim_ot.analysis.report import passage_choice, quotations
from gensim_ot.analysis.report.excerpts import best_passage
from gensim_ot.analysis.report.quotations import Quotations
from gensim_ot.analysis.report.request import read_request
from gensim_ot.analysis.report.writing import write_report

KINDS = {"pin": 30, "lost": 200, "fee": 60, "late": 110}  # of question, and how many ask each


def about(texts, topics, num_topics):
    """Return some texts as documents that are each wholly about one topic."""
    words = sorted({word for text in texts for word in text.split()})
    columns = {word: column for column, word in enumerate(words)}
    counts = np.zeros((len(texts), len(words)))
    for row, text in enumerate(texts):
        counts[row, [columns[word] for word in text.split()]] = 1
    return led_by(topics, num_topics, batch_size=150, counts=counts, words=words, texts=texts)


def questions(kinds):
    """Each has the word "card", and four of its kind's eight words."""
    rng = np.random.default_rng(0)
    return [
        "card " + " ".join(f"{kind}{word}" for word in rng.choice(8, 4, replace=False))
        for kind in kinds
    ]


def report(data, tmp_path, **options):
    write_report(data, tmp_path / "a.html", read_request(**options), model_name="By hand")
    return findings(tmp_path / "a.html")


def position(citation):
    return int(citation[0].removeprefix("text ").replace(",", "")) - 1


def test_each_kind_in_a_topic_is_quoted_and_the_commonest_first(tmp_path):
    kinds = np.random.default_rng(0).permutation(np.repeat(list(KINDS), list(KINDS.values())))
    page = report(about(questions(kinds), [0] * len(kinds), 2), tmp_path)
    assert [kinds[position(row)] for row in page["examples"]] == ["lost", "late", "fee", "pin"]


def test_prose_is_quoted_before_a_listing(tmp_path):
    texts = questions(["fee"] * 100)
    texts[:10] = ["card " + " ".join(f"fee{word}" for word in range(8)) + " {=};{=};{=};"] * 10
    page = report(about(texts, [0] * 100, 2), tmp_path)
    assert ["{" in row[-1] for row in page["examples"]] == [False] * 4


def test_a_text_is_quoted_once_however_often_it_was_sent(tmp_path):
    page = report(about(["card lost"] * 30 + ["card late"] * 10, [0] * 40, 2), tmp_path)
    assert sorted(row[-1] for row in page["examples"]) == ["card late", "card lost"]


def test_a_topic_that_the_sample_misses_is_quoted_from_few_candidates(monkeypatch):
    compared = []
    monkeypatch.setattr(
        quotations,
        "spanning",
        lambda passages, count: (
            compared.append(len(passages)) or passage_choice.spanning(passages, count)
        ),
    )
    data = about(questions(["fee"] + ["lost"] * 2999), [1] + [0] * 2999, 2)
    kept = Quotations(data, room=1000)
    assert {text.topic for text in kept.sample()} == {0}
    assert [text.position for text in kept.examples() if text.topic == 1] == [0]
    assert max(compared) <= 500


def test_a_scores_quotations_score_about_what_its_topic_averages(tmp_path):
    topics = np.arange(600) % 3
    stars = np.where(topics == 0, np.resize([1, 2, 1, 2, 4, 2, 3], 600), 4 + np.arange(600) % 2)
    page = report(about(questions(["fee"] * 600), topics, 3), tmp_path, scores=stars)
    assert page["scores"][0]["mean"] == pytest.approx(2.1, abs=0.1)
    assert [(row[1], row[4]) for row in page["scored"]] == [(0, 2), (0, 2)]


def test_any_documents_can_be_quoted_for_a_finding():
    kept = Quotations(about(questions(["fee"] * 100), np.arange(100) % 2, 2), room=10_000)
    is_meant = np.isin(np.arange(100), [40, 41, 42])
    assert [text.position for text in kept.for_finding(1, is_meant)] == [41]
    assert kept.for_finding(1, np.zeros(100, bool)) == []


@pytest.mark.parametrize(
    ("factors", "change", "first_day", "last_day"),
    [
        (np.where(abs(DAYS - 100) < 4, 12, 1), "spike", 96, 104),
        (np.where(DAYS > 320, 3, 0), "new theme", 320, 364),
        (np.where(DAYS < 80, 4, 1), "step", 0, 85),
        (np.linspace(0.2, 5, 365), "trend", 270, 364),
        (np.linspace(5, 0.2, 365), "trend", 0, 95),
        (np.where(abs(DAYS - 180) < 25, 0.1, 4), "dip", None, None),
    ],
)
def test_a_change_is_quoted_from_when_it_has_more(tmp_path, factors, change, first_day, last_day):
    topics, dates = year(0, factors)
    page = report(about(questions(["fee"] * len(topics)), topics, 20), tmp_path, dates=dates)
    row = next(row for row in page["changes"] if row["topic"] == 0)
    assert row["change"] == change
    assert len(row["examples"]) == (0 if change == "dip" else 2)
    for document in map(position, row["examples"]):
        assert topics[document] == 0
        assert NEW_YEAR + first_day <= dates[document] <= NEW_YEAR + last_day


def test_new_words_are_quoted_in_texts_since_the_date(tmp_path):
    texts = questions(["fee"] * 600)
    for document in [2, *range(400, 600, 8)]:
        texts[document] += " surcharge"
    dates = NEW_YEAR + np.arange(600) // 4
    data = about(texts, np.arange(600) % 2, 2)
    page = report(data, tmp_path, dates=dates, since=str(dates[400]))
    examples = {row["topic"]: row["examples"] for row in page["since"]}
    assert [("surcharge" in row[-1], position(row) >= 400) for row in examples[0]] == [(1, 1)] * 2
    assert examples[1] == []


def test_a_short_text_keeps_its_lines_and_a_long_one_starts_at_a_sentence():
    assert best_passage(" Dear bank,\n\nwhy?\n", ["bank"]) == "Dear bank,\n\nwhy?"
    sentence = "We " + "really " * 20 + "like art."
    assert best_passage("Let us start. " * 40 + sentence, ["art"]) == f"… {sentence}"
