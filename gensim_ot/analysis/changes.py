"""What changed, and when: spikes, dips, steps, steady trends and new themes."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from gensim_ot.analysis import shapes
from gensim_ot.analysis.census import Census
from gensim_ot.analysis.means import VarianceFunction
from gensim_ot.analysis.prevalence import ShareTally
from gensim_ot.analysis.shapes import Shape
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Mask

FALSE_ALARMS = 0.05  # the share of tables that have a finding, where nothing has changed
_MOST_CELLS, _MOST_SPIKES = 400, 3
_FEWEST_CELLS, _MANY_CELLS = 5, 40  # to measure how much they vary, and how skewed they are
# What a topic's tests count as, which overlap: for each cell in spikes, and at most in steps.
_SPIKE_TESTS, _STEP_TESTS, _TREND_TESTS = 24, 40, 10
_NEW, _ABSENT = 10, 0.01  # times as common as before, when it had under this share
# The deviance by which one shape must beat another, at 5%: chi-squared's, or a change point's.
_CLEARLY_BETTER, _CLEARLY_DATED = 3.84, 7.35
_PASSING = "spike", "dip"  # the shapes that end, where the others last
_UNDATED = "step or trend"  # where the two fit about equally
_OVER_ALL_DATES = "trend", _UNDATED
_RELATED = 1.5  # the dispersion from which texts of one date are taken to be related
_ONE_SOURCE = 3  # and from which they say little more than one text would


class _Candidate(NamedTuple):
    shape: Shape
    price: float  # in deviance, for the dates that it may choose
    tests: int


class History:
    """The topics' votes by date. Beyond 400 dates, neighbouring ones share a cell."""

    def __init__(
        self, census: Census, days: ShareTally, since: datetime.date | None = None
    ) -> None:
        (used,) = np.nonzero(days.documents)
        if not len(used):
            raise ValueError("No document has both a word that the model knows and a date.")
        dates = np.array(days.groups.values, "M8[D]")[used]
        starts = np.unique(np.linspace(0, len(used), _MOST_CELLS, endpoint=False, dtype=int))
        self._since = None
        if since is not None:
            if not 0 < (cut := dates.searchsorted(np.datetime64(since))) < len(dates):
                raise ValueError(
                    f"The dates run from {dates[0]} to {dates[-1]}, so {since} does not divide "
                    "them. Give a date in between."
                )
            self._since = int((starts := np.union1d(starts, [cut])).searchsorted(cut))

        def by_cell(by_day: Any) -> Any:
            return np.add.reduceat(by_day[used], starts)

        # Tests weigh the evidence, in which a resent text is one. Figures count every text.
        codes, count = days.groups.codes, len(days.documents)
        self._votes, self._totals = map(by_cell, census.evidence(codes, count))
        self._leads = by_cell(census.leads(codes, count))
        self._shares = by_cell(days.sums)
        self._documents = by_cell(days.documents)
        self._firsts, self._lasts = dates[starts], dates[np.append(starts[1:], len(dates)) - 1]
        self._floors = census.largest_votes

    @cached_property
    def dispersions(self) -> Floats:
        """By topic: how many times more its votes vary from date to date than chance would have."""
        level = np.ones(len(self._totals)) / self._totals.sum()
        found = [shapes.dispersion(own, self._totals, own.sum() * level) for own in self._votes.T]
        return np.maximum(found, self._floors)

    @cached_property
    def _usual(self) -> float:
        """The median topic's dispersion around its step or its trend."""
        if len(self._totals) < _FEWEST_CELLS:
            return 1.0
        fits = (self._lasting(own, self._totals) for own in self._votes.T)
        ratios = np.array([min(shape.dispersion for shape in own) for own in fits]) / self._floors
        return float(np.median(np.maximum(ratios, 1)[self._votes.any(axis=0)]))

    @property
    def are_related(self) -> bool:
        """Whether the texts of one date are alike, as the paragraphs of one speech are."""
        return self._usual >= _RELATED

    def changes(self, names: Sequence[str]) -> Table:
        """Test the clearest first, and the others among the texts that those leave.

        Or one topic's spike would be a fall of all the others.
        """
        table, totals = Table(percentages=("before", "after")), self._totals.astype(np.float64)
        if len(totals) < 2:
            return table
        chances = [
            self._likeliest(topic, own, totals)[1] for topic, own in enumerate(self._votes.T)
        ]
        for topic in np.argsort(chances, kind="stable").tolist():
            votes = self._votes[:, topic]
            for shape, chance, rises in self._shapes(topic, totals):
                row = self._row(topic, names[topic], shape, chance)
                # The figures are of all texts, so an earlier spike can outweigh a change.
                if (row["after"] > row["before"]) == rises:
                    table.append(row)
                if shape.kind == "spike":
                    totals[shape.start : shape.stop] -= votes[shape.start : shape.stop]
                    votes = np.where(self._sides(shape)[1], 0, votes)
                elif self._is_minor(votes, totals):
                    totals -= votes
                    votes = np.zeros_like(votes)
        return table

    def _shapes(self, topic: int, totals: Floats) -> list[tuple[Shape, float, bool]]:
        """Return a topic's changes, each with its p-value and whether it goes up.

        The dates of a spike or a dip are left out of the search for the next.
        """
        found = []
        is_open = np.ones(len(totals), bool)
        for _ in range(_MOST_SPIKES):
            votes = self._votes[:, topic] * is_open
            open_totals = np.maximum(totals * is_open, votes)
            shape, chance = self._likeliest(topic, votes, open_totals)
            stretch = slice(shape.start, shape.stop)
            is_slope = shape.kind in _PASSING and not is_open[stretch].all()
            if chance > FALSE_ALARMS or is_slope:  # of a spike that has been found
                break
            found.append((shape, chance, self._rises(shape, votes, open_totals)))
            if shape.kind not in _PASSING:
                break
            is_open[stretch] = False
        return found

    def since(self, names: Sequence[str]) -> Table:
        """Compare every topic from the chosen date on with what came before."""
        table = Table(percentages=("before", "after"))
        for topic, votes in enumerate(self._votes.T):
            shape = shapes.step(votes, self._totals, self._since)
            # Unless a date is a source, a burst on some dates is part of what is being compared.
            shape = shape if self.are_related else shape._replace(dispersion=0)
            row = self._row(topic, names[topic], shape, self._chance(topic, shape, 1))
            del row["before_until"], row["after_from"]
            way = "up" if row["after"] > row["before"] else "down"
            table.append(row | {"change": way if row["p"] <= FALSE_ALARMS else "unclear"})
        table.sort(key=lambda row: -abs(row["after"] - row["before"]))
        return table

    def _is_minor(self, votes: Floats, totals: Floats) -> bool:
        """Keep enough texts to test the last topics among."""
        return bool(totals.sum() - votes.sum() >= self._totals.sum() * 3 / 4)

    def _lasting(self, votes: Floats, totals: Floats) -> tuple[Shape, Shape]:
        times = self._firsts.astype(np.float64)
        return shapes.step(votes, totals), shapes.trend(votes, totals, times)

    def _likeliest(self, topic: int, votes: Floats, totals: Floats) -> tuple[Shape, float]:
        """Choose by deviance. A step pays Akaike's price for its date, and a spike also Schwarz's.

        Or the luck of the last few dates would turn a step into a spike.
        """
        count = len(totals)
        if not 0 < votes.sum() < totals.sum():
            return Shape("step", 0, count, 0, 1), 1.0
        step, trend = self._lasting(votes, totals)
        candidates = [_Candidate(step, 2.0, 2 * min(count - 1, _STEP_TESTS))]
        if count > 2:
            spike, dip = shapes.spike_and_dip(votes, totals)
            price = 2 + np.log(totals.sum()) + _CLEARLY_BETTER
            if spike.start == 0 and spike.stop == step.start <= count // 8:
                # A short burst at the very start is no fall.
                candidates[0] = candidates[0]._replace(shape=spike)
            candidates += [
                _Candidate(trend, 0, _TREND_TESTS),
                _Candidate(spike, price, count * _SPIKE_TESTS),
                _Candidate(dip, price, count * _SPIKE_TESTS),
            ]
        chance = min(self._checked_chance(topic, own, votes, totals) for own in candidates)
        scale = self._scale(topic, min(own.shape.dispersion for own in candidates))
        merits = np.array([own.shape.deviance / scale - own.price for own in candidates])
        best = candidates[merits.argmax()].shape
        if count == 2 or best.kind in _PASSING:
            return best, chance
        lead = (step.deviance - trend.deviance) / scale
        if lead < -_CLEARLY_BETTER:
            return trend, chance
        rates = (votes[own].sum() / max(totals[own].sum(), 1) for own in self._sides(step))
        if lead > _CLEARLY_DATED or _is_new(*rates):
            return step, chance
        return trend._replace(kind=_UNDATED), chance  # the two share only their direction

    def _scale(self, topic: int, dispersion: float) -> float:
        own = dispersion if len(self._totals) >= _FEWEST_CELLS else 0
        return max(own, self._floors[topic] * self._usual)

    def _chance(self, topic: int, shape: Shape, tests: int) -> float:
        """Return a quasi-binomial p-value, times the number of tests of all topics."""
        ratio, freedom = (
            shape.deviance / self._scale(topic, shape.dispersion),
            len(self._totals) - 2,
        )
        is_estimated = self.are_related or shape.dispersion >= _RELATED * self._floors[topic]
        chance = fdtrc(1, freedom, ratio) if is_estimated and freedom > 2 else chdtrc(1, ratio)
        return min(float(chance) * tests * self._votes.shape[1], 1.0)

    def _checked_chance(
        self, topic: int, candidate: _Candidate, votes: Floats, totals: Floats
    ) -> float:
        """Return a p-value that, where each date is one source, also holds for the dates' shares.

        A topic that fills a few speeches is far more skewed than a dispersion allows for.
        """
        chance = self._chance(topic, candidate.shape, candidate.tests)
        is_filled = totals > 0
        if chance > FALSE_ALARMS or self._usual < _ONE_SOURCE or is_filled.sum() < _MANY_CELLS:
            return chance
        rates = votes[is_filled] / totals[is_filled]
        sides = [rates[cells[is_filled]] for cells in self._sides(candidate.shape)]
        if not all(map(len, sides)):
            return 1.0
        means = np.array([side.mean() for side in sides])
        common = np.full(2, np.concatenate(sides).mean())
        deviance = VarianceFunction(rates).deviance(means, common) @ list(map(len, sides))
        tests = candidate.tests * self._votes.shape[1]
        return min(max(chance, float(chdtrc(1, deviance)) * tests), 1.0)

    def _sides(self, shape: Shape) -> tuple[Mask, Mask]:
        """Return the cells before and after: the rest and a stretch, or the outer quarters."""
        cells = np.arange(len(self._totals))
        if shape.kind in _OVER_ALL_DATES:
            quarter = max(len(cells) // 4, 1)
            return cells < quarter, cells >= len(cells) - quarter
        after = (shape.start <= cells) & (cells < shape.stop)
        return ~after, after

    def _rises(self, shape: Shape, votes: Floats, totals: Floats) -> bool:
        before, after = self._sides(shape)
        if shape.kind in _OVER_ALL_DATES:
            times = self._firsts.astype(np.float64)
            return bool(np.average(times, weights=votes) > np.average(times, weights=totals))
        return bool(
            votes[after].sum() * totals[before].sum() > votes[before].sum() * totals[after].sum()
        )

    def _row(self, topic: int, name: str, shape: Shape, chance: float) -> dict[str, Any]:
        """Give the figures of all the texts between the row's dates."""
        before, after = self._sides(shape)
        row: dict[str, Any] = {"topic": topic, "name": name, "change": shape.kind}
        row["start"] = self._firsts[shape.start].item()
        row["end"] = self._lasts[shape.stop - 1].item()
        sides = {"before": before, "after": after}
        for side, cells in sides.items():
            row[side] = float(self._shares[cells, topic].sum() / self._documents[cells].sum())
        for side, cells in sides.items():
            row[f"documents_{side}"] = int(self._leads[cells, topic].sum())
            row[f"all_{side}"] = int(self._documents[cells].sum())
        row |= {"p": chance, "before_until": None, "after_from": None}

        if shape.kind in _OVER_ALL_DATES:
            row["before_until"] = self._lasts[before][-1].item()
            row["after_from"] = self._firsts[after][0].item()
        if shape.kind == _UNDATED:
            row["change"] = "rise" if row["after"] > row["before"] else "fall"
        earlier, later = (row[f"documents_{side}"] / row[f"all_{side}"] for side in sides)
        if shape.kind == "step" and _is_new(earlier, later):
            row["change"] = "new theme"
        return row


def _is_new(earlier_share: float, later_share: float) -> bool:
    return earlier_share < min(later_share / _NEW, _ABSENT)
