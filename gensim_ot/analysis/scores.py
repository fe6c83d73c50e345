"""How each topic's texts score, beside a typical topic's, and how far that pulls the mean."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from gensim_ot.analysis.census import Census
from gensim_ot.analysis.changes import FALSE_ALARMS
from gensim_ot.analysis.differences import FEWEST_COMPARED
from gensim_ot.analysis.groups import Groups, categories, check_length
from gensim_ot.analysis.means import Means, VarianceFunction, p_values
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies

_FIGURES = "gap", "gap_low", "gap_high", "pull", "low", "high", "p"


def read_scores(scores: Any) -> Floats:
    """Return a number per document, with NaN for a missing one."""
    found = categories("scores", scores)
    try:
        values = np.array([*found.values, np.nan], np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers, or None. {error}.") from error
    if not len(found.values) or np.isinf(values).any():
        raise ValueError("scores must have some numbers, and no infinite one.")
    return values[found.codes]


def score_table(
    census: Census, scores: Floats, names: Sequence[str], clusters: Groups | None, level: float
) -> Table:
    """Compare each topic's mean score with a typical topic's, and with the mean of all."""
    check_length("scores", len(scores), len(census.main))
    if clusters:
        check_length("clusters", len(clusters.codes), len(scores))
    rows = np.flatnonzero(~np.isnan(scores) & (census.main >= 0))
    if not len(rows):
        raise ValueError("No document has both a word that the model knows and a score.")
    senders = np.unique(census.sources(scores)[rows], return_inverse=True)[1]
    sources = (
        np.unique(clusters.each_document()[rows], return_inverse=True)[1] if clusters else senders
    )
    # Rounding would otherwise tell the means of a constant score apart.
    origin = float(np.median(scores[rows]))
    scores = scores[rows] - origin
    votes = census.votes[rows].tocsc()
    documents = np.bincount(census.main[rows], minlength=len(names))

    # Figures count every text. In tests, the copies of one that was sent again share a vote.
    variance = VarianceFunction(scores[first_copies(senders)])
    means = Means.of(votes, scores, sources, variance)
    shared_votes = sparse.diags(1 / np.bincount(senders)[senders]) @ votes
    evidence = Means.of(shared_votes.tocsc(), scores, sources, variance)
    is_compared = means.sources >= FEWEST_COMPARED
    is_compared &= np.count_nonzero(is_compared) > 1
    is_typical = _typical_topics(evidence, is_compared, variance)
    typical = means.pooled(is_typical)
    chances = _chances(evidence, is_compared, is_typical, variance)
    is_lower = evidence.values < evidence.pooled(is_typical).values
    chances[is_lower != (means.values < typical.values)] = 1

    table = Table(percentages=())
    for topic, name in enumerate(names):
        row: dict[str, Any] = {"topic": topic, "name": name, "documents": int(documents[topic])}
        row["mean"] = origin + float(means.values[topic]) if means.weights[topic] else None
        row["overall"] = origin + float(scores.mean())
        row["typical"] = origin + float(typical.values[0]) if is_typical.any() else None
        row["is_typical"] = bool(is_typical[topic])
        row |= dict.fromkeys(_FIGURES)
        row["reason"] = "" if is_compared[topic] else "too few texts to compare"
        if is_compared[topic]:
            quantile = float(stdtrit(means.sources[topic] - 1, (1 + level) / 2))
            gap = row["mean"] - row["typical"]
            radius = quantile * float(np.sqrt(means.variances[topic] + typical.variances[0]))
            row |= {"gap": gap, "gap_low": gap - radius, "gap_high": gap + radius}
            own_votes = votes[:, topic].toarray()[:, 0]
            pull, error = _pull(own_votes, scores, sources, means.variances[topic])
            row |= {"pull": pull, "low": pull - quantile * error, "high": pull + quantile * error}
            row["p"] = float(chances[topic])
        table.append(row)
    table.sort(key=lambda row: np.inf if row["pull"] is None else row["pull"])
    return table


def _typical_topics(means: Means, is_compared: Mask, variance: VarianceFunction) -> Mask:
    """Set aside the topics that stand out, the furthest first, as long as half are left.

    Against the mean of all, a few bad topics would make every ordinary one look good.
    """
    is_typical = is_compared.copy()
    for _ in range(np.count_nonzero(is_compared) // 2):
        stands_out = _chances(means, is_typical, is_typical, variance) <= FALSE_ALARMS
        if not stands_out.any():
            break
        distances = np.abs(means.values - _middle(means, is_typical))
        is_typical[np.argmax(np.where(stands_out, distances, -1))] = False
    return is_typical


def _middle(means: Means, is_included: Mask) -> float:
    """Return the mean of the middle topic: of two, that of the larger."""
    topics = np.flatnonzero(is_included)
    ranked = topics[np.argsort(means.values[topics], kind="stable")]
    central = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
    return float(means.values[central[means.weights[central].argmax()]])


def _chances(means: Means, is_tested: Mask, is_typical: Mask, variance: VarianceFunction) -> Floats:
    """Test topics against the other typical ones, and allow for the number of topics."""
    others = is_typical & ~np.eye(len(is_typical), dtype=bool)
    tested = np.flatnonzero(is_tested & others.any(axis=1))
    chances = np.ones(len(is_tested))
    chances[tested] = p_values(means.select(tested), means.pooled(others[tested]), variance)
    return np.minimum(chances * len(chances), 1)


def _pull(votes: Floats, scores: Floats, sources: Ints, variance: float) -> tuple[float, float]:
    """Return what the mean owes to a topic, and its standard error. `variance` is its mean's."""
    errors = scores - scores.mean()
    rest = 1 - votes
    pull = -float(rest @ errors / rest.sum())
    influences = errors / len(scores) - rest * (errors + pull) / rest.sum()
    error = np.linalg.norm(np.bincount(sources, influences))
    return pull, float(max(error, votes.mean() * np.sqrt(variance)))
