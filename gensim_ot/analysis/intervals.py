"""The uncertainty of every estimate: a regression's, of which a mean is the plainest.

Variances are CR2, with Satterthwaite's degrees of freedom (Bell and McCaffrey, 2002). For documents
that are each a cluster, that is HC2.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import stdtr, stdtrit

from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, Ints, membership
from gensim_ot.core.messages import counted

FEWEST_CLUSTERS = 5  # for an interval
_DOCUMENTS_PER_KURTOSIS = 4  # measure a variance to within half of itself
_FULL_LEVERAGE = 1 - 1e-8  # that of a cluster that leaves no residual
_TOPICS_AT_ONCE = 32  # in a regression, whose residuals are in double precision


class Estimates(NamedTuple):
    """Estimates with their variances, as terms by topics. A mean has one term."""

    values: Floats
    variances: Floats  # NaN for a term that has a reason
    freedom: Floats  # the degrees of freedom, in one column if all topics share them
    reasons: list[str]  # by term: why it has no variance, or ""

    def pooled(self, count: int) -> Estimates:
        """Pool several fits of `count` topics, whose columns are side by side, by Rubin's rules.

        The variance between the fits joins the mean one within them.
        """
        num_fits = self.values.shape[1] // count
        if num_fits == 1:
            return self
        values = self.values.reshape(-1, num_fits, count)
        within = self.variances.reshape(values.shape).mean(axis=1)
        between = (1 + 1 / num_fits) * values.var(axis=1, ddof=1)
        part_between = between / np.maximum(within + between, 1e-300)
        freedom = 1 / ((1 - part_between) ** 2 / self.freedom + part_between**2 / (num_fits - 1))
        return Estimates(values.mean(axis=1), within + between, freedom, self.reasons)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Return the limits of Student's interval."""
        radii = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.variances)
        return self.values - radii, self.values + radii

    def share_interval(self, level: float, documents: int) -> tuple[Floats, Floats]:
        """Return Wilson's interval for mean shares, at the sample size that has their variance.

        Unlike Student's, it stays within 0 and 1 and allows for the skew of a rare topic.
        """
        means = np.clip(self.values, 0, 1)
        bernoulli = np.maximum(means * (1 - means), 1e-12)  # the variance of all or nothing
        # A topic that was hardly seen has shown no variance, so it gets that of all or nothing.
        prior = np.exp(-documents * bernoulli / 2)
        inverse_sizes = (1 - prior) * self.variances / bernoulli + prior / (self.freedom + 1)
        slack = stdtrit(self.freedom, (1 + level) / 2) ** 2 * inverse_sizes  # Wilson's z² / n
        centres = (means + slack / 2) / (1 + slack)
        radii = np.sqrt(slack * bernoulli + slack**2 / 4) / (1 + slack)
        return np.clip(centres - radii, 0, means), np.clip(centres + radii, means, 1)

    def p_values(self) -> Floats:
        """Test each value against zero, on both sides."""
        t_statistics = np.abs(self.values) / np.sqrt(np.maximum(self.variances, 1e-20))
        return 2 * stdtr(self.freedom, -t_statistics)


def check_level(level: float) -> float:
    """Return the confidence level that the user asked for, or refuse it."""
    return checks.number("level", level, 0.01, 0.9999)


def holm(p_values: Floats) -> Floats:
    """Adjust each row for its number of tests, however they depend on each other (Holm, 1979)."""
    order = np.argsort(p_values, axis=1)
    tests_left = np.arange(order.shape[1], 0, -1)
    scaled = np.take_along_axis(p_values, order, axis=1) * tests_left
    adjusted = np.minimum(np.maximum.accumulate(scaled, axis=1), 1)
    return np.take_along_axis(adjusted, order.argsort(axis=1), axis=1)


def plain_mean(sums: Floats, squares: Floats, count: int) -> Estimates:
    """Estimate the mean of `count` independent documents, from their sums and sums of squares.

    It is what `clustered_mean` gives for clusters of one document.
    """
    means = sums[None] / count
    freedom = max(count - 1, 1)
    variances = np.maximum(squares / count - means**2, 0) / freedom
    reason = ""
    if count < FEWEST_CLUSTERS:
        reason = _too_few(count, "document")
        variances[:] = np.nan
    return Estimates(means, variances, np.array([[freedom]]), [reason])


def clustered_mean(sums: Floats, sizes: Floats | Ints) -> Estimates:
    """Estimate the mean document from each cluster's sum of shares, and number of documents."""
    roots = np.sqrt(sizes)[:, None]
    return regress(roots, sums / roots, np.arange(len(sizes)), "cluster", are_sums=True)


def regress(
    design: Floats, shares: Floats, clusters: Ints, unit: str, are_sums: bool = False
) -> Estimates:
    """Fit least squares to each column of `shares`, with variances that allow for clusters.

    `clusters` is numbered without gaps, and `unit` is what a reason calls one. If the rows
    `are_sums` over documents, their variances are taken as they are measured.
    """
    basis, triangle = np.linalg.qr(design)  # the normal equations would lose a cubic in years
    to_terms = linalg.solve_triangular(triangle, np.eye(len(triangle))).T
    num_clusters = int(clusters.max()) + 1
    members = membership(clusters, num_clusters)
    adjusted_basis, decided = _adjust_for_leverage(basis, members)
    term_weights = (adjusted_basis @ to_terms).T  # what each residual adds to each term's error

    values = np.empty((design.shape[1], shares.shape[1]))
    variances = np.empty_like(values)
    for start in range(0, shares.shape[1], _TOPICS_AT_ONCE):
        topics = slice(start, start + _TOPICS_AT_ONCE)
        residuals = shares[:, topics].astype(np.float64)
        explained = basis.T @ residuals
        residuals -= basis @ explained
        values[:, topics] = to_terms.T @ explained
        measured = _sandwich_variances(residuals, term_weights, members)
        variances[:, topics] = measured if are_sums else _shrunk(measured, residuals, term_weights)

    if num_clusters < FEWEST_CLUSTERS:
        reasons = [_too_few(num_clusters, unit)] * len(values)
    else:
        decided_parts = np.einsum("it,ij,jt->t", to_terms, decided, to_terms)
        rests_on_one = decided_parts > 1e-6 * np.square(to_terms).sum(axis=0)
        reasons = [f"it rests on one {unit}" if does else "" for does in rests_on_one]
    variances[[reason != "" for reason in reasons]] = np.nan
    freedom = [[_satterthwaite(weights, basis, members)] for weights in term_weights]
    return Estimates(values, variances, np.array(freedom), reasons)


def _too_few(count: int, unit: str) -> str:
    return f"only {counted(count, unit)}, where an interval needs {FEWEST_CLUSTERS}"


def _adjust_for_leverage(basis: Floats, members: sparse.csr_matrix) -> tuple[Floats, Floats]:
    """Scale the basis up, to undo how far the fit has drawn each cluster's residuals in.

    Also return the projection on the directions that some cluster decides alone.
    """
    sizes = members.getnnz(axis=1)
    # Clusters of one document, which may be all of them, need no decomposition.
    leverages = np.square(basis).sum(axis=1)
    adjusted = basis * _inverse_roots(leverages)[:, None]
    is_alone = members.T @ (sizes == 1).astype(float) > 0
    deciding_rows = basis[is_alone & (leverages > _FULL_LEVERAGE)]
    decided = deciding_rows.T @ deciding_rows

    for cluster in np.flatnonzero(sizes > 1):
        rows = members.indices[members.indptr[cluster] : members.indptr[cluster + 1]]
        leverages, axes = np.linalg.eigh(basis[rows].T @ basis[rows])
        adjusted[rows] = basis[rows] @ (axes * _inverse_roots(leverages)) @ axes.T
        deciding_axes = axes[:, leverages > _FULL_LEVERAGE]
        decided += deciding_axes @ deciding_axes.T
    return adjusted, decided


def _inverse_roots(leverages: Floats) -> Floats:
    """Return ``1 / sqrt(1 - leverage)``, or zero where no residual is left to scale."""
    roots = np.sqrt(np.maximum(1 - leverages, 1 - _FULL_LEVERAGE))
    return np.where(leverages <= _FULL_LEVERAGE, 1 / roots, 0)


def _weighted_members(members: sparse.csr_matrix, weights: Floats) -> sparse.csr_matrix:
    """Return what adds up each cluster's rows, each times its weight."""
    entries = (weights[members.indices], members.indices, members.indptr)
    return sparse.csr_matrix(entries, members.shape)


def _sandwich_variances(
    residuals: Floats, term_weights: Floats, members: sparse.csr_matrix
) -> Floats:
    """Return terms by topics: the sum over clusters of the squared error that each causes."""
    errors = (_weighted_members(members, weights) @ residuals for weights in term_weights)
    return np.array([np.square(by_cluster).sum(axis=0) for by_cluster in errors])


def _shrunk(variances: Floats, residuals: Floats, term_weights: Floats) -> Floats:
    """Lean on the variance of all documents where a term's own are too few to have shown theirs.

    Ten documents can all lack a rare topic by chance, and would seem to agree perfectly.
    """
    squared_residuals = np.square(residuals)
    second_moments = squared_residuals.mean(axis=0)
    fourth_moments = np.square(squared_residuals).mean(axis=0)
    kurtosis = np.maximum(fourth_moments / np.maximum(second_moments**2, 1e-300), 1)

    shrunk = np.empty_like(variances)
    for term, weights in enumerate(term_weights):
        squares = np.square(weights)
        effective_documents = squares.sum() ** 2 / max(squares @ squares, 1e-300)
        trust = np.minimum(effective_documents / (_DOCUMENTS_PER_KURTOSIS * kurtosis), 1)
        shrunk[term] = (1 - trust) * second_moments * squares.sum() + trust * variances[term]
    return np.maximum(variances, shrunk)


def _satterthwaite(weights: Floats, basis: Floats, members: sparse.csr_matrix) -> float:
    """Return one term's degrees of freedom, by matching two moments of its variance.

    That variance is a quadratic form in ``diag(squares) - products @ products.T``.
    """
    squares = members @ np.square(weights)
    products = _weighted_members(members, weights) @ basis
    diagonal = np.square(products).sum(axis=1)
    trace = squares.sum() - diagonal.sum()
    gram = products.T @ products
    trace_of_square = squares @ squares - 2 * squares @ diagonal + np.square(gram).sum()
    return float(max(trace**2 / max(trace_of_square, 1e-300), 1))
