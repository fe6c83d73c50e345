"""The uncertainty of every estimate: a regression's, of which a mean is the plainest.

Variances are CR2, with Satterthwaite's degrees of freedom (Bell and McCaffrey, 2002). For documents
that are each a cluster, that is HC2.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import stdtr, stdtrit

from gensim_ot.core.arrays import Floats, Ints

FEWEST_CLUSTERS = 5
_DOCUMENTS_PER_KURTOSIS = 4  # measure a variance to within half of itself
_DECISIVE = 1 - 1e-8  # the leverage of a cluster that leaves no residual


class Estimates(NamedTuple):
    """Terms by topics. Where a term has no variance, that is NaN, and there is a reason."""

    values: Floats
    variances: Floats
    freedom: Floats  # one column, if all topics share it
    reasons: list[str]

    def pooled(self, count: int) -> Estimates:
        """Pool several fits of `count` topics, side by side, by Rubin's rules.

        The variance between the fits joins the mean one within them.
        """
        if (fits := self.values.shape[1] // count) == 1:
            return self
        values, variances = (side.reshape(-1, fits, count) for side in self[:2])
        within, between = variances.mean(axis=1), (1 + 1 / fits) * values.var(axis=1, ddof=1)
        part = between / np.maximum(within + between, 1e-300)
        freedom = 1 / ((1 - part) ** 2 / self.freedom + part**2 / (fits - 1))
        return Estimates(values.mean(axis=1), within + between, freedom, self.reasons)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Return Student's interval."""
        radii = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.variances)
        return self.values - radii, self.values + radii

    def share_interval(self, level: float, documents: int) -> tuple[Floats, Floats]:
        """Return Wilson's interval for mean shares, at the sample size that has their variance.

        Unlike Student's, it stays within 0 and 1 and allows for the skew of a rare topic.
        """
        means, freedom = np.clip(self.values, 0, 1), self.freedom
        spread = np.maximum(means * (1 - means), 1e-12)
        # A topic that was hardly seen has shown no variance, so it gets that of all or nothing.
        prior = np.exp(-documents * spread / 2)
        ratios = (1 - prior) * self.variances / spread + prior / (freedom + 1)
        slack = stdtrit(freedom, (1 + level) / 2) ** 2 * ratios
        centres = (means + slack / 2) / (1 + slack)
        radii = np.sqrt(slack * spread + slack**2 / 4) / (1 + slack)
        return np.clip(centres - radii, 0, means), np.clip(centres + radii, means, 1)

    def p_values(self) -> Floats:
        """Test each value against zero, on both sides."""
        scores = np.abs(self.values) / np.sqrt(np.maximum(self.variances, 1e-20))
        return 2 * stdtr(self.freedom, -scores)


def holm(p_values: Floats) -> Floats:
    """Adjust each row for its number of tests, however they depend on each other (Holm, 1979)."""
    order = np.argsort(p_values, axis=1)
    scaled = np.take_along_axis(p_values, order, axis=1) * np.arange(order.shape[1], 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled, axis=1), 1)
    return np.take_along_axis(adjusted, order.argsort(axis=1), axis=1)


def as_cells(numbers: Floats) -> list[float | None]:
    """Return numbers for a table, with ``None`` for NaN."""
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def regress(
    design: Floats, shares: Floats, clusters: Ints, unit: str, are_sums: bool = False
) -> Estimates:
    """Fit least squares. `clusters` is numbered without gaps, and `unit` says what one is."""
    basis, triangle = np.linalg.qr(design)  # the normal equations would lose a cubic in years
    to_terms = linalg.solve_triangular(triangle, np.eye(len(triangle))).T
    explained = basis.T @ shares
    residuals, count = shares - basis @ explained, int(clusters.max()) + 1
    members = sparse.csr_matrix((np.ones(len(clusters)), (clusters, np.arange(len(clusters)))))
    stretched, lost = _stretched(basis, members)
    sizes = np.square(to_terms).sum(axis=0)
    rests_on_one = np.einsum("it,ij,jt->t", to_terms, lost, to_terms) > 1e-6 * sizes
    moments = np.square(residuals).mean(axis=0), np.square(np.square(residuals)).mean(axis=0)
    variances, freedom = np.empty_like(explained), np.empty(len(explained))
    for term, weights in enumerate((stretched @ to_terms).T):
        weighted = members.multiply(weights).tocsr()
        found = np.square(weighted @ residuals).sum(axis=0)
        variances[term] = found if are_sums else _shrunk(found, weights, moments)
        freedom[term] = _freedom(members @ np.square(weights), weighted @ basis)
    reasons = [f"it rests on one {unit}" * bool(is_alone) for is_alone in rests_on_one]
    if count < FEWEST_CLUSTERS:
        reasons = [_too_few(count, unit)] * len(reasons)
    variances[list(map(bool, reasons))] = np.nan
    return Estimates(to_terms.T @ explained, variances, freedom[:, None], reasons)


def clustered_mean(sums: Floats, sizes: Floats) -> Estimates:
    """Estimate the mean document from each cluster's sum of shares, and number of documents."""
    roots = np.sqrt(sizes)[:, None]
    return regress(roots, sums / roots, np.arange(len(sizes)), "cluster", are_sums=True)


def plain_mean(sums: Floats, squares: Floats, count: int) -> Estimates:
    """Give what `clustered_mean` does for clusters of one document, from two sums."""
    means, freedom = sums[None] / count, max(count - 1, 1)
    variances = np.maximum(squares / count - means**2, 0) / freedom
    reason = _too_few(count, "document") if count < FEWEST_CLUSTERS else ""
    return Estimates(means, variances + (np.nan if reason else 0), np.array([[freedom]]), [reason])


def _too_few(count: int, unit: str) -> str:
    return f"only {count} {unit}{'s' * (count != 1)}, where an interval needs {FEWEST_CLUSTERS}"


def _stretched(basis: Floats, members: sparse.csr_matrix) -> tuple[Floats, Floats]:
    """Undo how far the fit has drawn each cluster's residuals in.

    Also return the projection on the directions that some cluster alone decides.
    """
    sizes, leverages = members.getnnz(axis=1), np.square(basis).sum(axis=1)
    is_alone = members.T @ (sizes == 1).astype(float) > 0
    stretched = basis * _inverse_roots(leverages)[:, None]
    decided = basis[is_alone & (leverages > _DECISIVE)]
    lost = decided.T @ decided
    for cluster in np.flatnonzero(sizes > 1):
        own = members.indices[members.indptr[cluster] : members.indptr[cluster + 1]]
        values, axes = np.linalg.eigh(basis[own].T @ basis[own])
        stretched[own] = basis[own] @ (axes * _inverse_roots(values)) @ axes.T
        lost += axes[:, values > _DECISIVE] @ axes[:, values > _DECISIVE].T
    return stretched, lost


def _inverse_roots(leverages: Floats) -> Floats:
    return (leverages <= _DECISIVE) / np.sqrt(np.maximum(1 - leverages, 1 - _DECISIVE))


def _shrunk(variances: Floats, weights: Floats, moments: tuple[Floats, Floats]) -> Floats:
    """Lean on the variance of all documents where a term's own are too few to have shown theirs.

    Ten documents can all lack a rare topic by chance, and would seem to agree perfectly.
    """
    second, fourth = moments
    squares, kurtosis = np.square(weights), np.maximum(fourth / np.maximum(second**2, 1e-300), 1)
    documents = squares.sum() ** 2 / max(squares @ squares, 1e-300)
    trust = np.minimum(documents / (_DOCUMENTS_PER_KURTOSIS * kurtosis), 1)
    return np.maximum(variances, (1 - trust) * second * squares.sum() + trust * variances)


def _freedom(squares: Floats, products: Floats) -> float:
    """Match two moments of the variance, a quadratic form in ``diag(squares) - P Pᵀ``."""
    own, gram = np.square(products).sum(axis=1), products.T @ products
    second = squares @ squares - 2 * squares @ own + np.square(gram).sum()
    return float(max((squares.sum() - own.sum()) ** 2 / max(second, 1e-300), 1))
