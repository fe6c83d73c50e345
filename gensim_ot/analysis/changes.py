"""What changed, and when: spikes, dips, steps, steady trends and new themes.

`shapes` fits each of these to a topic's counts. This module chooses between them, and tests the
choice by a quasi-binomial likelihood ratio, with Bonferroni's correction for all topics and dates.
"""

from __future__ import annotations

import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from gensim_ot.analysis import shapes
from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.main_topics import (
    FALSE_ALARMS,
    count_evidence,
    count_main_topics,
    least_dispersions,
)
from gensim_ot.analysis.means import VarianceFunction
from gensim_ot.analysis.new_words import find_new_words
from gensim_ot.analysis.periods import Days
from gensim_ot.analysis.shapes import Shape
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.timeline import read_since, read_timeline
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Mask

_MOST_CELLS = 400  # beyond so many dates, neighbouring ones share a cell
_CELLS_FOR_DISPERSION = 5  # to measure how much they vary
_CELLS_FOR_SKEW = 40  # to measure how skewed they are
_MOST_CHANGES = 3  # of one topic
_LEAST_LEFT = 3 / 4  # of all texts, among which the last topics are tested

# The tests of one shape overlap. These are the independent ones that they count as.
_SPIKE_TESTS = 24  # for each cell
_STEP_TESTS = 40  # at most, in each direction
_TREND_TESTS = 10

# The deviance by which one shape must beat another.
_AKAIKE_PENALTY = 2.0  # for one more parameter
_CLEARLY_BETTER = 3.84  # chi-squared's critical value at 5%
_CLEARLY_DATED = 7.35  # a change point's

_NEW_THEME_RISE = 10  # times as common as before
_NEW_THEME_BEFORE = 0.01  # the share that it was under before
_RELATED = 1.5  # the dispersion from which texts of one date are taken to be related
_ONE_SOURCE = 3  # and from which they say little more than one text would

_STEP_OR_TREND = "step or trend"  # where the two fit about equally
_TEMPORARY = ("spike", "dip")  # the shapes that end, where the others last
_OVER_ALL_DATES = ("trend", _STEP_OR_TREND)


def change_table(data: TopicData, dates: Any, since: Any = None) -> Table:
    """Find the topics that spiked, dipped, rose, fell or are new, and say when.

    `dates` has one per document. With `since`, every topic is instead compared from that date on
    with what came before. ``TopicModel.changes`` describes the columns.
    """
    if dates is None:
        raise TypeError("dates must be a list or a column, with one date per document.")
    days = read_timeline(dates).days
    if since is None:
        return TopicHistory(data, days).changes()
    first_day = read_since(since)
    with_counts = data.in_memory(with_counts=True)  # for the new words
    return TopicHistory(with_counts, days, first_day).changes_since()


class _Hypothesis(NamedTuple):
    """A shape that a topic may have."""

    shape: Shape
    penalty: float  # in deviance, for the dates that it may choose
    num_tests: int


class _Finding(NamedTuple):
    """A significant change of one topic."""

    shape: Shape
    p_value: float
    rises: bool


class TopicHistory:
    """The topics' counts over time, and the tests of whether they changed.

    Time is divided into cells, each of which is one date or a few neighbouring ones. If there is a
    date to compare `since`, a cell starts there.
    """

    def __init__(self, data: TopicData, days: Groups, since: datetime.date | None = None) -> None:
        days.check_length(data.num_documents)
        documents = data.count_documents(days.ids, days.num_groups)
        has_documents = documents > 0
        if not has_documents.any():
            raise ValueError("No document has both a word that the model knows and a date.")
        dates = np.array(days.values, "M8[D]")[has_documents]
        starts = np.unique(np.linspace(0, len(dates), _MOST_CELLS, endpoint=False, dtype=int))
        if since is not None:
            starts = np.union1d(starts, [_place_among(dates, since)])

        def by_cell(by_day: np.ndarray) -> np.ndarray:
            return np.add.reduceat(by_day[has_documents], starts)

        self._data = data
        self._days = days
        self._since = since
        self._first_dates = dates[starts]
        self._last_dates = dates[np.append(starts[1:], len(dates)) - 1]
        self._times = self._first_dates.astype(np.float64)
        self._num_cells = len(starts)

        # What is tested, in which a resent text counts once.
        counts, totals = count_evidence(data, days)
        self._counts = by_cell(counts)
        self._totals = by_cell(totals)
        self._least_dispersions = least_dispersions(data)

        # What is shown, in which every text counts.
        self._documents = by_cell(documents)
        self._main_topic_counts = by_cell(count_main_topics(data, days))
        self._share_sums = by_cell(data.sum_shares(days.ids, days.num_groups))

    @cached_property
    def dispersions(self) -> Floats:
        """By topic: how many times more its count varies from date to date than by chance."""
        per_document = np.ones(self._num_cells) / self._totals.sum()
        measured = [
            shapes.dispersion(counts, self._totals, rates=counts.sum() * per_document)
            for counts in self._counts.T
        ]
        return np.maximum(measured, self._least_dispersions)

    @property
    def are_related(self) -> bool:
        """Whether the texts of one date are alike, as the paragraphs of one speech are."""
        return self._median_dispersion >= _RELATED

    def changes(self) -> Table:
        """Return a row for each significant change, the clearest first.

        Each topic is tested among the texts that the clearer changes leave. Otherwise one topic's
        spike would be a fall of all the others.
        """
        table = Table(percentages=("before", "after"))
        if self._num_cells < 2:
            return table
        totals = self._totals.astype(np.float64)  # a copy, from which those texts are taken away
        p_values = [
            self._likeliest_shape(topic, counts, totals)[1]
            for topic, counts in enumerate(self._counts.T)
        ]
        for topic in np.argsort(p_values, kind="stable").tolist():
            counts = self._counts[:, topic].copy()
            for shape, p_value, rises in self._findings(topic, totals):
                row = self._row(topic, shape, p_value)
                # The figures are of all texts, so an earlier spike can outweigh a change.
                if (row["after"] > row["before"]) == rises:
                    table.append(row)
                self._take_away(shape, counts, totals)
        return table

    def changes_since(self) -> Table:
        """Compare every topic from the date `since` on with what came before, the largest first.

        The rows also have each topic's new words, for which the data must hold the word counts.
        """
        assert self._since is not None
        first_cell = int(self._first_dates.searchsorted(np.datetime64(self._since)))
        new_words = find_new_words(self._data, self._days, self._since)
        table = Table(percentages=("before", "after"))
        for topic, counts in enumerate(self._counts.T):
            step = shapes.step(counts, self._totals, first_cell)
            if not self.are_related:
                # Unless a date is a source, a burst on some dates is part of what is compared.
                step = step._replace(dispersion=0)
            row = self._row(topic, step, self._p_value(topic, step, num_tests=1))
            del row["before_until"], row["after_from"]
            direction = "up" if row["after"] > row["before"] else "down"
            row["change"] = direction if row["p"] <= FALSE_ALARMS else "unclear"
            row["new_words"] = new_words.get(topic, [])
            table.append(row)
        table.sort(key=lambda row: -abs(row["after"] - row["before"]))
        return table

    # Choosing shapes

    def _findings(self, topic: int, totals: Floats) -> list[_Finding]:
        """Return a topic's changes. The cells of a spike or dip are out of the next search."""
        findings = []
        is_open = np.ones(self._num_cells, bool)
        for _ in range(_MOST_CHANGES):
            open_counts = self._counts[:, topic] * is_open
            open_totals = np.maximum(totals * is_open, open_counts)
            shape, p_value = self._likeliest_shape(topic, open_counts, open_totals)
            if p_value > FALSE_ALARMS:
                break
            is_temporary = shape.kind in _TEMPORARY
            if is_temporary and not is_open[shape.start : shape.stop].all():
                break  # these are the slopes of a spike that has been found
            findings.append(_Finding(shape, p_value, self._rises(shape, open_counts, open_totals)))
            if not is_temporary:
                break
            is_open[shape.start : shape.stop] = False
        return findings

    def _take_away(self, shape: Shape, counts: Floats, totals: Floats) -> None:
        """Remove a change's texts from its topic's `counts` and from the `totals`, in place."""
        if shape.kind == "spike":
            cells = slice(shape.start, shape.stop)
        elif totals.sum() - counts.sum() >= self._totals.sum() * _LEAST_LEFT:
            cells = slice(None)
        else:
            return
        totals[cells] -= counts[cells]
        counts[cells] = 0

    def _likeliest_shape(self, topic: int, counts: Floats, totals: Floats) -> tuple[Shape, float]:
        """Return the shape with the best penalised deviance, and the p-value of any change."""
        if not 0 < counts.sum() < totals.sum():
            return Shape("step", start=0, stop=self._num_cells, deviance=0, dispersion=1), 1.0
        step = shapes.step(counts, totals)
        trend = shapes.trend(counts, totals, self._times)
        hypotheses = self._hypotheses(counts, totals, step, trend)
        p_value = min(self._robust_p_value(topic, each, counts, totals) for each in hypotheses)
        scale = self._scale(topic, min(each.shape.dispersion for each in hypotheses))
        best = max(hypotheses, key=lambda each: each.shape.deviance / scale - each.penalty).shape
        if self._num_cells == 2 or best.kind in _TEMPORARY:
            return best, p_value

        lead_of_step = (step.deviance - trend.deviance) / scale
        if lead_of_step < -_CLEARLY_BETTER:
            return trend, p_value
        before, after = self._sides(step)
        rate_before = counts[before].sum() / max(totals[before].sum(), 1)
        rate_after = counts[after].sum() / max(totals[after].sum(), 1)
        if lead_of_step > _CLEARLY_DATED or _is_new_theme(rate_before, rate_after):
            return step, p_value
        return trend._replace(kind=_STEP_OR_TREND), p_value  # the two share only their direction

    def _hypotheses(
        self, counts: Floats, totals: Floats, step: Shape, trend: Shape
    ) -> list[_Hypothesis]:
        """List the shapes to choose from.

        A step pays Akaike's penalty for its date, and a spike also Schwarz's. Otherwise the luck of
        the last few dates would turn a step into a spike.
        """
        step_tests = 2 * min(self._num_cells - 1, _STEP_TESTS)
        if self._num_cells <= 2:
            return [_Hypothesis(step, _AKAIKE_PENALTY, step_tests)]
        spike, dip = shapes.spike_and_dip(counts, totals)
        spike_penalty = _AKAIKE_PENALTY + np.log(totals.sum()) + _CLEARLY_BETTER
        spike_tests = self._num_cells * _SPIKE_TESTS
        # A short burst at the very start is no fall.
        is_early_burst = spike.start == 0 and spike.stop == step.start <= self._num_cells // 8
        return [
            _Hypothesis(spike if is_early_burst else step, _AKAIKE_PENALTY, step_tests),
            _Hypothesis(trend, 0, _TREND_TESTS),
            _Hypothesis(spike, spike_penalty, spike_tests),
            _Hypothesis(dip, spike_penalty, spike_tests),
        ]

    # Testing them

    @cached_property
    def _median_dispersion(self) -> float:
        """The median topic's dispersion around its step or trend, as a multiple of its least."""
        if self._num_cells < _CELLS_FOR_DISPERSION:
            return 1.0
        dispersions = []
        for counts in self._counts.T:
            step = shapes.step(counts, self._totals)
            trend = shapes.trend(counts, self._totals, self._times)
            dispersions.append(min(step.dispersion, trend.dispersion))
        multiples = np.maximum(np.array(dispersions) / self._least_dispersions, 1)
        return float(np.median(multiples[self._counts.any(axis=0)]))

    def _scale(self, topic: int, dispersion: float) -> float:
        """Return what a deviance is divided by: the measured dispersion, or else the usual one."""
        usual = self._least_dispersions[topic] * self._median_dispersion
        return max(dispersion, usual) if self._num_cells >= _CELLS_FOR_DISPERSION else usual

    def _p_value(self, topic: int, shape: Shape, num_tests: int) -> float:
        """Return a quasi-binomial p-value, times the number of tests of all topics."""
        statistic = shape.deviance / self._scale(topic, shape.dispersion)
        freedom = self._num_cells - 2
        is_overdispersed = shape.dispersion >= _RELATED * self._least_dispersions[topic]
        if (self.are_related or is_overdispersed) and freedom > 2:  # the scale is an estimate
            p_value = fdtrc(1, freedom, statistic)
        else:
            p_value = chdtrc(1, statistic)
        return min(float(p_value) * num_tests * self._data.num_topics, 1.0)

    def _robust_p_value(
        self, topic: int, hypothesis: _Hypothesis, counts: Floats, totals: Floats
    ) -> float:
        """Return a p-value that, where each date is one source, also holds for the dates' rates.

        A topic that fills a few speeches is far more skewed than a dispersion allows for.
        """
        p_value = self._p_value(topic, hypothesis.shape, hypothesis.num_tests)
        if p_value > FALSE_ALARMS:
            return p_value
        is_filled = totals > 0
        if self._median_dispersion < _ONE_SOURCE or is_filled.sum() < _CELLS_FOR_SKEW:
            return p_value

        rates = counts[is_filled] / totals[is_filled]
        sides = [rates[is_on_side[is_filled]] for is_on_side in self._sides(hypothesis.shape)]
        sizes = [len(side) for side in sides]
        if 0 in sizes:
            return 1.0
        means = np.array([side.mean() for side in sides])
        common_mean = np.full(2, np.concatenate(sides).mean())
        deviance = VarianceFunction(rates).deviance(means, common_mean) @ sizes
        all_tests = hypothesis.num_tests * self._data.num_topics
        return min(max(p_value, float(chdtrc(1, deviance)) * all_tests), 1.0)

    # Describing them

    def _sides(self, shape: Shape) -> tuple[Mask, Mask]:
        """Return the cells "before" and "after": the rest and a stretch, or the outer quarters."""
        cells = np.arange(self._num_cells)
        if shape.kind in _OVER_ALL_DATES:
            quarter = max(self._num_cells // 4, 1)
            return cells < quarter, cells >= self._num_cells - quarter
        after = (shape.start <= cells) & (cells < shape.stop)
        return ~after, after

    def _rises(self, shape: Shape, counts: Floats, totals: Floats) -> bool:
        """Say whether a change goes up, among the texts that it was tested on."""
        if shape.kind in _OVER_ALL_DATES:
            mean_time_of_topic = np.average(self._times, weights=counts)
            return bool(mean_time_of_topic > np.average(self._times, weights=totals))
        before, after = self._sides(shape)
        # The two rates are cross-multiplied, since a total may be zero.
        rate_after = counts[after].sum() * totals[before].sum()
        rate_before = counts[before].sum() * totals[after].sum()
        return bool(rate_after > rate_before)

    def _row(self, topic: int, shape: Shape, p_value: float) -> dict[str, Any]:
        """Describe a change by the figures of all the texts between its dates."""
        before, after = self._sides(shape)
        all_before = int(self._documents[before].sum())
        all_after = int(self._documents[after].sum())
        documents_before = int(self._main_topic_counts[before, topic].sum())
        documents_after = int(self._main_topic_counts[after, topic].sum())
        share_before = float(self._share_sums[before, topic].sum() / all_before)
        share_after = float(self._share_sums[after, topic].sum() / all_after)

        change = shape.kind
        is_new = _is_new_theme(documents_before / all_before, documents_after / all_after)
        if change == "step" and is_new:
            change = "new theme"
        elif change == _STEP_OR_TREND:
            change = "rise" if share_after > share_before else "fall"
        spans_all_dates = shape.kind in _OVER_ALL_DATES
        return {
            "topic": topic,
            "name": self._data.names[topic],
            "change": change,
            "start": self._first_dates[shape.start].item(),
            "end": self._last_dates[shape.stop - 1].item(),
            "before": share_before,
            "after": share_after,
            "documents_before": documents_before,
            "all_before": all_before,
            "documents_after": documents_after,
            "all_after": all_after,
            "p": p_value,
            "before_until": self._last_dates[before][-1].item() if spans_all_dates else None,
            "after_from": self._first_dates[after][0].item() if spans_all_dates else None,
        }


def _place_among(dates: Days, since: datetime.date) -> int:
    """Return how many dates are before `since`, and refuse it if that is none or all."""
    place = int(dates.searchsorted(np.datetime64(since)))
    if not 0 < place < len(dates):
        raise ValueError(
            f"The dates run from {dates[0]} to {dates[-1]}, so {since} does not divide them. "
            "Give a date in between."
        )
    return place


def _is_new_theme(rate_before: float, rate_after: float) -> bool:
    return rate_before < min(rate_after / _NEW_THEME_RISE, _NEW_THEME_BEFORE)
