"""Compares means of a score that may be skewed, such as a rare flag or an amount of money.

Student's test fails there: a few texts that all lack a rare flag seem to agree perfectly. This is a
quasi-likelihood ratio test (Wedderburn, 1974), whose variance function is read off the scores.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from gensim_ot.core.arrays import Floats, Ints, Mask

_TILTS = np.geomspace(0.001, 100, 60)  # per standard deviation
_MIDPOINTS = (np.arange(32) + 0.5) / 32  # at which an integral from 0 to 1 is evaluated


class VarianceFunction:
    """The variance that a score would have, as a function of its mean.

    The scores' own distribution is tilted exponentially to each mean. For a flag, that gives the
    binomial's variance, and for a normal score a constant one.
    """

    def __init__(self, scores: Floats) -> None:
        values, counts = np.unique(scores, return_counts=True)
        deviation = scores.std() or 1.0
        means = [values[0]]
        variances = [0.0]
        for tilt in np.concatenate((-_TILTS[::-1], _TILTS)) / deviation:
            nearest_end = values[-1] if tilt > 0 else values[0]  # so that no weight overflows
            weights = counts * np.exp(tilt * (values - nearest_end))
            mean = np.average(values, weights=weights)
            means.append(mean)
            variances.append(np.average((values - mean) ** 2, weights=weights))
        means.append(values[-1])
        variances.append(0.0)
        self._means = np.maximum.accumulate(means)
        self._variances = np.maximum(variances, 1e-12 * deviation**2)

    def __call__(self, means: Floats) -> Floats:
        """Return the variance of one score at each mean."""
        return np.interp(means, self._means, self._variances)

    def deviance(self, observed: Floats, expected: Floats) -> Floats:
        """Return twice the log-likelihood that one score loses under the expected mean."""
        gaps = observed - expected
        between = expected[:, None] + gaps[:, None] * _MIDPOINTS
        return 2 * gaps**2 * np.mean((1 - _MIDPOINTS) / self(between), axis=1)


class Means(NamedTuple):
    """Several weighted means of one score, such as one for each topic."""

    values: Floats
    weights: Floats  # the total behind each
    sizes: Floats  # the number of independent scores that each is worth
    variances: Floats  # of each mean
    sources: Ints  # the number of clusters, or documents, behind each

    @classmethod
    def of(
        cls, weights: sparse.csc_matrix, scores: Floats, sources: Ints, variance: VarianceFunction
    ) -> Means:
        """Average the scores by each column of weights.

        `sources` has a number per document. Those that share one need not be independent.
        """
        total_weights = np.ravel(weights.sum(axis=0))
        divisors = np.maximum(total_weights, 1e-12)
        values = weights.T @ scores / divisors

        entries = weights.tocoo()
        errors = scores[entries.row] - values[entries.col]
        places = (sources[entries.row], entries.col)
        shape = (sources.max() + 1, len(values))
        num_sources = sparse.csc_matrix((entries.data, places), shape).getnnz(axis=0)
        errors_by_source = sparse.csc_matrix((entries.data * errors, places), shape)
        measured = np.ravel(errors_by_source.power(2).sum(axis=0)) / divisors**2
        measured *= num_sources / np.maximum(num_sources - 1, 1)

        squared_weights = np.ravel(weights.power(2).sum(axis=0))
        sizes_if_independent = divisors**2 / np.maximum(squared_weights, 1e-24)
        measured_sizes = variance(values) / np.maximum(measured, 1e-300)
        # A few scores can agree by chance, so none is taken to vary less than all do.
        variance_within = np.average(errors**2, weights=entries.data)
        return cls(
            values=values,
            weights=total_weights,
            sizes=np.minimum(sizes_if_independent, measured_sizes),
            variances=np.maximum(measured, variance_within / sizes_if_independent),
            sources=num_sources,
        )

    def select(self, rows: Ints) -> Means:
        """Return some of the means."""
        return Means._make(column[rows] for column in self)

    def pooled(self, members: Mask) -> Means:
        """Return one mean for each row of `members`, over the means that it marks."""
        members = np.atleast_2d(members)
        weights = members @ self.weights
        parts = members * self.weights / np.maximum(weights, 1e-12)[:, None]
        return Means(
            values=parts @ self.values,
            weights=weights,
            sizes=1 / np.maximum(parts**2 @ (1 / self.sizes), 1e-300),
            variances=parts**2 @ self.variances,
            sources=(members * self.sources).sum(axis=1),
        )


def compare_means(first: Means, second: Means, variance: VarianceFunction) -> Floats:
    """Return the p-values of the differences between two sets of means, pair by pair."""
    part_of_first = first.sizes / (first.sizes + second.sizes)
    common = second.values + part_of_first * (first.values - second.values)
    deviances = first.sizes * variance.deviance(first.values, common)
    deviances += second.sizes * variance.deviance(second.values, common)
    freedom = np.minimum(first.sources, second.sources) - 1
    return fdtrc(1, freedom, deviances)
