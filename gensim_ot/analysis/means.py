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
_STEPS = (np.arange(32) + 0.5) / 32  # of an integral, by the midpoint rule


class VarianceFunction:
    """The variance of a score, where its mean is another than that of all.

    The scores' own distribution is tilted exponentially to each mean. For a flag, that gives the
    binomial's variance, and for a normal score a constant one.
    """

    def __init__(self, scores: Floats) -> None:
        values, counts = np.unique(scores, return_counts=True)
        spread = scores.std() or 1.0
        means, variances = [values[0]], [0.0]
        for tilt in np.concatenate((-_TILTS[::-1], _TILTS)) / spread:
            nearest_end = values[-1] if tilt > 0 else values[0]
            weights = counts * np.exp(tilt * (values - nearest_end))
            means.append(np.average(values, weights=weights))
            variances.append(np.average((values - means[-1]) ** 2, weights=weights))
        self._means = np.maximum.accumulate([*means, values[-1]])
        self._variances = np.maximum([*variances, 0.0], 1e-12 * spread**2)

    def __call__(self, means: Floats) -> Floats:
        """Return the variance of one score at each mean."""
        return np.interp(means, self._means, self._variances)

    def deviance(self, observed: Floats, expected: Floats) -> Floats:
        """Return twice the log-likelihood that one score loses under the expected mean."""
        gaps = observed - expected
        between = expected[:, None] + gaps[:, None] * _STEPS
        return 2 * gaps**2 * np.mean((1 - _STEPS) / self(between), axis=1)


class Means(NamedTuple):
    """Several means of one score."""

    values: Floats
    weights: Floats  # the votes behind each
    sizes: Floats  # the independent scores that each is worth
    variances: Floats  # of each mean
    sources: Ints  # the clusters, or documents, behind each

    @classmethod
    def of(
        cls, votes: sparse.csc_matrix, scores: Floats, sources: Ints, variance: VarianceFunction
    ) -> Means:
        """Average by each column of votes. The documents of one source need not be independent."""
        weights = np.ravel(votes.sum(axis=0))
        totals = np.maximum(weights, 1e-12)
        values = votes.T @ scores / totals
        entries = votes.tocoo()
        errors = scores[entries.row] - values[entries.col]
        cells = sources[entries.row], entries.col
        shape = sources.max() + 1, len(weights)
        counts = sparse.csc_matrix((entries.data, cells), shape).getnnz(axis=0)
        by_source = sparse.csc_matrix((entries.data * errors, cells), shape)
        measured = np.ravel(by_source.power(2).sum(axis=0)) / totals**2
        measured *= counts / np.maximum(counts - 1, 1)

        independent = totals**2 / np.maximum(np.ravel(votes.power(2).sum(axis=0)), 1e-24)
        sizes = np.minimum(independent, variance(values) / np.maximum(measured, 1e-300))
        # A few scores can agree by chance, so none is taken to vary less than all do.
        within = np.average(errors**2, weights=entries.data)
        return cls(values, weights, sizes, np.maximum(measured, within / independent), counts)

    def select(self, rows: Ints) -> Means:
        """Return some of the means."""
        return Means._make(column[rows] for column in self)

    def pooled(self, members: Mask) -> Means:
        """Return one mean for each row of `members`, over the means that it marks."""
        members = np.atleast_2d(members)
        weights = members @ self.weights
        parts = members * self.weights / np.maximum(weights, 1e-12)[:, None]
        sizes = 1 / np.maximum(parts**2 @ (1 / self.sizes), 1e-300)
        sources = (members * self.sources).sum(axis=1)
        return Means(parts @ self.values, weights, sizes, parts**2 @ self.variances, sources)


def p_values(first: Means, second: Means, variance: VarianceFunction) -> Floats:
    """Test whether two sets of means differ, pair by pair, on both sides."""
    part = first.sizes / (first.sizes + second.sizes)
    common = second.values + part * (first.values - second.values)
    ratios = sum(side.sizes * variance.deviance(side.values, common) for side in (first, second))
    return fdtrc(1, np.minimum(first.sources, second.sources) - 1, ratios)
