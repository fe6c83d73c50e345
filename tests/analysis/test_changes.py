"""What changed and when, where the answer was planted, and no finding where there is none."""

import numpy as np
import pytest
from by_hand import DAYS, NEW_YEAR, TOPICS, led_by, year
from tickets import Fitted, theme_of, tickets

from gensim_ot import TextModel
from gensim_ot.analysis.changes import TopicHistory, change_table
from gensim_ot.analysis.timeline import read_timeline


def changes(seed, first):
    topics, dates = year(seed, first)
    return change_table(led_by(topics), dates)


def history(topics, dates, num_topics=TOPICS):
    return TopicHistory(led_by(topics, num_topics), read_timeline(dates).days)


def fortnight_from(start):
    return (start <= DAYS) & (start + 14 > DAYS)


def day(row, end):
    return (np.datetime64(row[end]) - NEW_YEAR).astype(int)


def kinds(table):
    return [(row["topic"], row["change"]) for row in table]


@pytest.mark.parametrize("start", [0, 174, 290])
def test_a_spike_is_a_spike_whenever_it_is_and_no_other_topic_falls(start):
    (row,) = changes(start, 1 + 12 * fortnight_from(start))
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
    (row,) = changes(1, first)
    assert (row["topic"], row["change"]) == (0, kind)
    assert (row["after"] > row["before"]) == (first[-1] > first[0])
    assert day(row, "start") == pytest.approx(0 if kind == "trend" else 200, abs=10)


def test_a_topic_can_spike_twice():
    table = changes(1, 1 + 12 * np.isin(DAYS // 10, [5, 25]))
    assert kinds(table) == [(0, "spike")] * 2
    assert sorted(round(day(row, "start"), -1) for row in table) == [50, 250]


def test_a_topic_can_dip_twice():
    assert kinds(changes(0, 3.0 * ~np.isin(DAYS // 73, [1, 3]))) == [(0, "dip")] * 2


def test_a_topic_that_vanishes_and_returns_has_a_dip():
    (row,) = changes(0, 2.0 * ((DAYS < 150) | (DAYS >= 270)))
    assert (row["topic"], row["change"], row["after"]) == (0, "dip", 0)
    assert (day(row, "start"), day(row, "end")) == pytest.approx((150, 269), abs=4)


def test_the_slopes_of_a_spike_are_no_second_spike():
    table = changes(1, 1 + 2 * (abs(DAYS - 180) < 60) + 12 * (abs(DAYS - 180) < 10))
    assert [row["change"] for row in table if row["topic"] == 0] == ["spike"]


@pytest.mark.parametrize(
    ("kind", "levels"), [("dip", [2, 2, 0, 2]), ("spike", [1, 4, 1, 1]), ("step", [1, 1, 4, 4])]
)
def test_four_dates_have_shapes_too(kind, levels):
    topics, dates = year(0, np.array(levels)[DAYS * 4 // 365])
    years = 2021 + (dates - NEW_YEAR).astype(int) * 4 // 365
    assert kinds(change_table(led_by(topics), years)) == [(0, kind)]


def test_dates_that_are_only_months_still_show_a_rise():
    topics, dates = year(2, 0.5 * 8 ** (DAYS / 365))
    by_month = history(topics, dates.astype("M8[M]").astype("M8[D]"))
    assert not by_month.are_related
    (row,) = by_month.changes()
    assert row["topic"] == 0
    assert row["after"] > row["before"]


@pytest.mark.parametrize(
    ("first", "num_changes"),
    [((DAYS >= 100) * (1 + 12 * (abs(DAYS - 200) < 10)), 2), (0.3 + 2.5 * DAYS / 365, 1)],
    ids=["a step with a spike", "a rise"],
)
def test_a_changes_figures_are_those_of_all_texts_between_its_dates(first, num_changes):
    topics, dates = year(0, first)
    table = change_table(led_by(topics), dates)
    assert len(table) == num_changes
    for row in table:
        after = (dates >= (row["after_from"] or row["start"])) & (dates <= row["end"])
        before = dates <= row["before_until"] if row["before_until"] else ~after
        for side, texts in ("before", before), ("after", after):
            assert row[f"all_{side}"] == texts.sum()
            assert row[side] == pytest.approx(np.mean(topics[texts] == row["topic"]))


@pytest.mark.slow
def test_power_and_false_alarms():
    spikes = steps = alarms = 0
    for seed in range(100):
        start = 20 + seed * 3
        table = changes(seed, 1 + 6 * fortnight_from(start))
        on_time = [row for row in table if abs(day(row, "start") - start) < 7]
        spikes += (0, "spike") in kinds(on_time)

        topics, dates = year(seed, 1 + (130 + seed <= DAYS))
        data = led_by(topics)
        steps += bool({(0, "step"), (0, "rise")} & set(kinds(change_table(data, dates))))
        alarms += bool(change_table(data, np.random.default_rng(seed).permutation(dates)))
    assert min(spikes, steps) >= 90
    assert alarms <= 5


@pytest.mark.slow
def test_a_steady_rise_is_seldom_given_a_date():
    tables = [changes(seed, 0.3 + 2.5 * DAYS / 365) for seed in range(60)]
    of_first = [row["change"] for table in tables for row in table if row["topic"] == 0]
    assert len(of_first) == 60
    assert of_first.count("trend") + of_first.count("rise") >= 54


def test_a_text_that_was_sent_again_is_one_piece_of_evidence():
    topics, dates = year(0)
    texts = np.append(np.arange(len(topics)), np.repeat([500, 1500, 2500], 30))
    assert len(change_table(led_by(topics[texts]), dates[texts])) == 3
    assert not change_table(led_by(topics[texts], hashes=texts), dates[texts])


def test_a_stock_answer_that_becomes_commoner_is_a_finding():
    topics, dates = year(0, 1 + 2 * (DAYS >= 180))
    hashes = np.where(topics == 0, -1, np.arange(len(topics)))
    assert [row["topic"] for row in change_table(led_by(topics, hashes=hashes), dates)] == [0]


def speeches(rng, sizes, concentration):
    """Return the topics of the paragraphs of speeches that each dwell on a few."""
    topics = [rng.choice(TOPICS, size, p=rng.dirichlet([concentration] * TOPICS)) for size in sizes]
    return np.concatenate(topics)


@pytest.mark.parametrize("seed", range(4))
def test_the_paragraphs_of_eleven_speeches_are_no_trend(seed):
    rng = np.random.default_rng(seed)
    topics = speeches(rng, [150] * 11, 0.3)
    dates = NEW_YEAR + np.sort(rng.choice(9000, 11, replace=False))
    by_speech = history(topics, dates.repeat(150))
    assert by_speech.are_related
    assert not by_speech.changes()


@pytest.mark.slow
def test_speeches_that_each_dwell_on_a_few_topics_seldom_show_a_change():
    alarms = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        sizes = rng.integers(30, 300, 100)
        dates = (NEW_YEAR + 30 * np.arange(100)).repeat(sizes)
        alarms += bool(change_table(led_by(speeches(rng, sizes, 0.4)), dates))
    assert alarms <= 2


def test_the_dispersion_of_whole_speeches_is_all_that_they_vary_by():
    rates = np.repeat([0.1, 0.6], 20)
    topics = (np.random.default_rng(0).random((40, 200)) < rates[:, None]).ravel().astype(int)
    by_speech = history(topics, (NEW_YEAR + 30 * np.arange(40)).repeat(200), num_topics=2)
    assert by_speech.dispersions == pytest.approx(200 * rates.var() / (0.35 * 0.65), rel=0.15)


def test_since_compares_every_topic_at_the_chosen_date():
    topics, dates = year(0, 1 + 3 * (DAYS >= 334))
    first, *others = change_table(led_by(topics), dates, since="2025-12-01")
    is_late = dates >= np.datetime64("2025-12-01")
    assert (first["topic"], first["change"], first["all_after"]) == (0, "up", is_late.sum())
    assert first["before"] == pytest.approx(np.mean(topics[~is_late] == 0))
    assert [row["change"] for row in others] == ["unclear"] * (TOPICS - 1)
    with pytest.raises(ValueError, match="does not divide"):
        change_table(led_by(topics), dates, since="2026-01-01")


def test_since_finds_the_new_words_inside_an_old_topic():
    case = Fitted()
    texts = [
        f"{text} masks" if position >= 180 and theme_of(text) == "billing" else text
        for position, text in enumerate(case.texts)
    ]
    model = TextModel(3, "en", preprocessor_options={"phrases": False}).fit(texts)
    table = model.changes(texts, case.dates, case.dates[180])
    (row,) = [row for row in table if row["new_words"]]
    assert (theme_of(row["name"]), row["new_words"]) == ("billing", ["masks"])


def test_a_word_is_new_only_if_more_texts_have_it():
    texts = [row[1] for row in tickets(600)]
    early = texts[0::2]
    late = texts[1::2]

    def with_word(texts, more):
        return [text + more if number % 6 == 0 else text for number, text in enumerate(texts)]

    def new_words(before, after):
        dates = ["2024-01-01"] * len(before) + ["2024-07-01"] * len(after)
        table = TextModel(3, "en").fit(before + after).changes(before + after, dates, "2024-06-01")
        return {word for row in table for word in row["new_words"]}

    assert new_words(early, with_word(late, " Voucher.")) == {"voucher"}
    # It was in a phrase before.
    assert not new_words(with_word(early, " Gift voucher."), with_word(late, " Voucher."))
    # A few long texts have it in every passage.
    long_texts = [f"{text[:-1]} voucher. " * 60 for text in late[:2]]
    assert not new_words(early, long_texts + late[2:])
