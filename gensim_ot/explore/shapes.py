"""Fits a spike, a step and a steady trend to one topic's votes over time."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gensim_ot.support.arrays import Floats

_NEWTON_STEPS = 12


class Shape(NamedTuple):
    """The cells from `start` to `stop` differ from the rest; or, in a trend, all differ."""

    kind: str
    start: int
    stop: int
    deviance: float  # that it explains, under the binomial
    dispersion: float  # of what it leaves; about one if texts are independent


def spike(votes: Floats, totals: Floats) -> Shape:
    """Find the best raised stretch that ends before the last cell, and is at most half of all."""
    count = len(votes)
    starts, stops = np.triu_indices(count, 1)
    is_short = 2 * (stops - starts) <= count
    return _best("spike", votes, totals, starts[is_short], stops[is_short])


def step(votes: Floats, totals: Floats, start: int | None = None) -> Shape:
    """Find the best time from which the level is another, unless that is given."""
    starts = np.arange(1, len(votes)) if start is None else np.array([start])
    return _best("step", votes, totals, starts, np.full(len(starts), len(votes)))


def trend(votes: Floats, totals: Floats, times: Floats) -> Shape:
    """Fit a logistic regression on time."""
    mean = np.clip(votes.sum() / totals.sum(), 1e-9, 1 - 1e-9)
    design = np.column_stack((np.ones(len(times)), (times - times.mean()) / np.ptp(times)))
    weights = np.array([logit(mean), 0.0])
    for _ in range(_NEWTON_STEPS):
        rates = expit(design @ weights)
        curvature = design.T @ (design * (totals * rates * (1 - rates))[:, None]) + 1e-6 * np.eye(2)
        weights += np.linalg.solve(curvature, design.T @ (votes - totals * rates)).clip(-3, 3)
    rates = np.clip(expit(design @ weights), 1e-12, 1 - 1e-12)
    gain = _likelihood(votes, totals, rates).sum() - _likelihood(votes, totals, mean).sum()
    return Shape("trend", 0, len(votes), max(2 * gain, 0), dispersion(votes, totals, rates))


def _best(kind: str, votes: Floats, totals: Floats, starts: np.ndarray, stops: np.ndarray) -> Shape:
    sums = np.pad(np.cumsum([votes, totals], axis=1), ((0, 0), (1, 0)))
    inside = sums[:, stops] - sums[:, starts]
    outside, mean = sums[:, -1:] - inside, votes.sum() / totals.sum()
    rates = [np.clip(own[0] / np.maximum(own[1], 1e-9), 0, 1) for own in (inside, outside)]
    gains = _likelihood(inside[0], inside[1], rates[0]) + _likelihood(
        outside[0], outside[1], rates[1]
    )
    gains -= _likelihood(votes.sum(), totals.sum(), mean)
    best = np.argmax(gains := gains * (rates[0] > rates[1]) if kind == "spike" else gains)
    fitted = np.full(len(votes), rates[1][best])
    fitted[starts[best] : stops[best]] = rates[0][best]
    found = max(2 * gains[best], 0), dispersion(votes, totals, fitted)
    return Shape(kind, int(starts[best]), int(stops[best]), *found)


def _likelihood(votes: Floats, totals: Floats, rates: Floats | float) -> Floats:
    rates = np.clip(rates, 1e-12, 1 - 1e-12)
    return votes * np.log(rates) + (totals - votes) * np.log1p(-rates)


def dispersion(votes: Floats, totals: Floats, rates: Floats) -> float:
    """Pool Pearson's statistic, so that one vote where none is expected does not decide it."""
    cells = totals > 0
    squares = np.square(votes - totals * rates)[cells] / totals[cells]
    expected = (rates * (1 - rates))[cells].sum() * max(cells.sum() - 2, 1) / cells.sum()
    return float(squares.sum() / max(expected, 1e-9))
