"""Fits a spike, a dip, a step and a steady trend to one topic's votes over time."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gensim_ot.core.arrays import Floats, Ints, Mask

_NEWTON_STEPS = 12


class Shape(NamedTuple):
    """The cells from `start` to `stop` differ from the rest; or, in a trend, all differ."""

    kind: str
    start: int
    stop: int
    deviance: float  # that it explains, under the binomial
    dispersion: float  # of what it leaves; about one if texts are independent


def spike_and_dip(votes: Floats, totals: Floats) -> tuple[Shape, Shape]:
    """Find the best raised stretch and the best lowered one.

    Each ends before the last cell, and is at most half of all. A dip has cells before it too.
    """
    count = len(votes)
    starts, stops = np.triu_indices(count, 1)
    is_short = 2 * (stops - starts) <= count
    starts, stops = starts[is_short], stops[is_short]
    gains, is_raised = _gains(votes, totals, starts, stops)
    spike = _best("spike", votes, totals, starts, stops, gains * is_raised)
    dip = _best("dip", votes, totals, starts, stops, gains * (~is_raised & (starts > 0)))
    return spike, dip


def step(votes: Floats, totals: Floats, start: int | None = None) -> Shape:
    """Find the best time from which the level is another, unless that is given."""
    starts = np.arange(1, len(votes)) if start is None else np.array([start])
    stops = np.full(len(starts), len(votes))
    gains, _ = _gains(votes, totals, starts, stops)
    return _best("step", votes, totals, starts, stops, gains)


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


def _gains(votes: Floats, totals: Floats, starts: Ints, stops: Ints) -> tuple[Floats, Mask]:
    """Return the log-likelihood that each stretch gains by a rate of its own, and if that is up."""
    vote_sums, total_sums = (np.append(0, own.cumsum()) for own in (votes, totals))
    inside = vote_sums[stops] - vote_sums[starts], total_sums[stops] - total_sums[starts]
    outside = vote_sums[-1] - inside[0], total_sums[-1] - inside[1]
    rate_inside, rate_outside = _rate(*inside), _rate(*outside)
    gains = _likelihood(*inside, rate_inside) + _likelihood(*outside, rate_outside)
    gains -= _likelihood(votes.sum(), totals.sum(), votes.sum() / totals.sum())
    return gains, rate_inside > rate_outside


def _best(
    kind: str, votes: Floats, totals: Floats, starts: Ints, stops: Ints, gains: Floats
) -> Shape:
    best = gains.argmax()
    is_inside = np.zeros(len(votes), bool)
    is_inside[starts[best] : stops[best]] = True
    rates = [_rate(votes[cells].sum(), totals[cells].sum()) for cells in (is_inside, ~is_inside)]
    left = dispersion(votes, totals, np.where(is_inside, *rates))
    return Shape(kind, int(starts[best]), int(stops[best]), max(2 * gains[best], 0), left)


def _rate(votes: Floats, totals: Floats) -> Floats:
    return np.clip(votes / np.maximum(totals, 1e-9), 0, 1)


def _likelihood(votes: Floats, totals: Floats, rates: Floats | float) -> Floats:
    rates = np.clip(rates, 1e-12, 1 - 1e-12)
    return votes * np.log(rates) + (totals - votes) * np.log1p(-rates)


def dispersion(votes: Floats, totals: Floats, rates: Floats) -> float:
    """Pool Pearson's statistic, so that one vote where none is expected does not decide it."""
    cells = totals > 0
    squares = np.square(votes - totals * rates)[cells] / totals[cells]
    expected = (rates * (1 - rates))[cells].sum() * max(cells.sum() - 2, 1) / cells.sum()
    return float(squares.sum() / max(expected, 1e-9))
