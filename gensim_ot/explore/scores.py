"""How much each topic pulls a rating, or any other number, down or up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from gensim_ot.explore.census import Census
from gensim_ot.explore.differences import FEWEST_COMPARED
from gensim_ot.explore.groups import Groups, categories, check_length
from gensim_ot.explore.table import Table
from gensim_ot.support.arrays import Floats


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
    """Compare the mean score with what it would be without each topic's texts."""
    check_length("scores", len(scores), len(census.main))
    if clusters:
        check_length("clusters", len(clusters.codes), len(scores))
    if not len(rows := np.flatnonzero(~np.isnan(scores) & (census.main >= 0))):
        raise ValueError("No document has both a word that the model knows and a score.")
    sources = np.unique(clusters.each_document()[rows] if clusters else rows, return_inverse=True)[
        1
    ]
    scores, votes, table = scores[rows], census.votes[rows].tocsc(), Table(percentages=())
    errors, leads = scores - scores.mean(), np.bincount(census.main[rows], minlength=len(names))
    for topic, name in enumerate(names):
        rest = 1 - (own := votes[:, topic].toarray()[:, 0])
        row: dict[str, Any] = {"topic": topic, "name": name, "documents": int(leads[topic])}
        row |= {
            "mean": float(own @ scores / own.sum()) if own.any() else None,
            "overall": float(scores.mean()),
        }
        row |= dict.fromkeys(("pull", "low", "high", "p")) | {"reason": "too few texts to compare"}
        witnesses = min(len(np.unique(sources[side > 1e-9])) for side in (own, rest))
        if witnesses >= FEWEST_COMPARED:
            pull = -float(rest @ errors / rest.sum())
            influences = errors / len(rows) - rest * (errors + pull) / rest.sum()
            error = np.linalg.norm(np.bincount(sources, influences)) * np.sqrt(
                witnesses / (witnesses - 1)
            )
            radius = float(stdtrit(witnesses - 1, (1 + level) / 2) * error)
            chance = 2 * stdtr(witnesses - 1, -abs(pull) / max(error, 1e-12)) * len(names)
            row |= {
                "pull": pull,
                "low": pull - radius,
                "high": pull + radius,
                "p": min(float(chance), 1),
                "reason": "",
            }
        table.append(row)
    table.sort(key=lambda row: np.inf if row["pull"] is None else row["pull"])
    return table
