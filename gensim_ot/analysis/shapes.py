"""Fits a spike, a dip, a step and a steady trend to one topic's counts over time.

Time is divided into cells. In each, `counts` of the `totals` documents have the topic as their main
one. Every shape is a binomial model of that, fitted by maximum likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from gensim_ot.core.arrays import Floats, Ints, Mask

_NEWTON_STEPS = 12  # of the logistic regression
_LONGEST_STEP = 3  # in logits


class Shape(NamedTuple):
    """A fitted change: the cells from `start` to `stop` differ from the rest, or are a trend."""

    kind: str
    start: int
    stop: int
    deviance: float  # that it explains, beside a constant rate
    dispersion: float  # of what it leaves; about one if texts are independent


def spike_and_dip(counts: Floats, totals: Floats) -> tuple[Shape, Shape]:
    """Find the best raised stretch and the best lowered one.

    Each ends before the last cell, and is at most half of all. A dip has cells before it too.
    """
    starts, stops = np.triu_indices(len(counts), 1)
    is_short = 2 * (stops - starts) <= len(counts)
    starts = starts[is_short]
    stops = stops[is_short]
    gains, is_raised = _gains(counts, totals, starts, stops)
    is_dip = ~is_raised & (starts > 0)
    spike = _best_stretch("spike", counts, totals, starts, stops, gains * is_raised)
    dip = _best_stretch("dip", counts, totals, starts, stops, gains * is_dip)
    return spike, dip


def step(counts: Floats, totals: Floats, start: int | None = None) -> Shape:
    """Find the best cell from which the rate is another, unless that is given."""
    starts = np.arange(1, len(counts)) if start is None else np.array([start])
    stops = np.full(len(starts), len(counts))
    gains, _ = _gains(counts, totals, starts, stops)
    return _best_stretch("step", counts, totals, starts, stops, gains)


def trend(counts: Floats, totals: Floats, times: Floats) -> Shape:
    """Fit a logistic regression on time, by Newton's method."""
    mean_rate = np.clip(counts.sum() / totals.sum(), 1e-9, 1 - 1e-9)
    scaled_times = (times - times.mean()) / np.ptp(times)
    design = np.column_stack((np.ones(len(times)), scaled_times))
    coefficients = np.array([logit(mean_rate), 0.0])
    for _ in range(_NEWTON_STEPS):
        rates = expit(design @ coefficients)
        variances = totals * rates * (1 - rates)
        curvature = design.T @ (design * variances[:, None]) + 1e-6 * np.eye(2)
        gradient = design.T @ (counts - totals * rates)
        coefficients += np.linalg.solve(curvature, gradient).clip(-_LONGEST_STEP, _LONGEST_STEP)

    rates = np.clip(expit(design @ coefficients), 1e-12, 1 - 1e-12)
    gain = _log_likelihood(counts, totals, rates).sum()
    gain -= _log_likelihood(counts, totals, mean_rate).sum()
    return Shape(
        kind="trend",
        start=0,
        stop=len(counts),
        deviance=max(2 * gain, 0),
        dispersion=dispersion(counts, totals, rates),
    )


def dispersion(counts: Floats, totals: Floats, rates: Floats) -> float:
    """Return how many times more the counts vary around some rates than the binomial would.

    Pearson's statistic is pooled over the cells, so that one document where none is expected does
    not decide it.
    """
    is_filled = totals > 0
    num_filled = is_filled.sum()
    squared_errors = np.square(counts - totals * rates)[is_filled] / totals[is_filled]
    freedom = max(num_filled - 2, 1)
    expected = (rates * (1 - rates))[is_filled].sum() * freedom / num_filled
    return float(squared_errors.sum() / max(expected, 1e-9))


def _gains(counts: Floats, totals: Floats, starts: Ints, stops: Ints) -> tuple[Floats, Mask]:
    """Return the log-likelihood that each stretch gains by a rate of its own, and if that is up."""
    running_counts = np.append(0, counts.cumsum())
    running_totals = np.append(0, totals.cumsum())
    counts_inside = running_counts[stops] - running_counts[starts]
    totals_inside = running_totals[stops] - running_totals[starts]
    counts_outside = running_counts[-1] - counts_inside
    totals_outside = running_totals[-1] - totals_inside
    rates_inside = _rate(counts_inside, totals_inside)
    rates_outside = _rate(counts_outside, totals_outside)

    gains = _log_likelihood(counts_inside, totals_inside, rates_inside)
    gains += _log_likelihood(counts_outside, totals_outside, rates_outside)
    gains -= _log_likelihood(counts.sum(), totals.sum(), counts.sum() / totals.sum())
    return gains, rates_inside > rates_outside


def _best_stretch(
    kind: str, counts: Floats, totals: Floats, starts: Ints, stops: Ints, gains: Floats
) -> Shape:
    """Return the stretch that gains most, as a shape."""
    best = gains.argmax()
    is_inside = np.zeros(len(counts), bool)
    is_inside[starts[best] : stops[best]] = True
    rate_inside = _rate(counts[is_inside].sum(), totals[is_inside].sum())
    rate_outside = _rate(counts[~is_inside].sum(), totals[~is_inside].sum())
    return Shape(
        kind=kind,
        start=int(starts[best]),
        stop=int(stops[best]),
        deviance=max(2 * gains[best], 0),
        dispersion=dispersion(counts, totals, np.where(is_inside, rate_inside, rate_outside)),
    )


def _rate(counts: Floats, totals: Floats) -> Floats:
    return np.clip(counts / np.maximum(totals, 1e-9), 0, 1)


def _log_likelihood(counts: Floats, totals: Floats, rates: Floats | float) -> Floats:
    rates = np.clip(rates, 1e-12, 1 - 1e-12)
    return counts * np.log(rates) + (totals - counts) * np.log1p(-rates)
