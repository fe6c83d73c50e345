"""Which groups have more, or less, of a topic than the rest."""

from collections.abc import Sequence

import numpy as np

from gensim_ot.analysis.census import Census
from gensim_ot.analysis.changes import FALSE_ALARMS
from gensim_ot.analysis.intervals import as_cells
from gensim_ot.analysis.prevalence import ShareTally
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints

FEWEST_COMPARED = 5  # texts, or dates
LEVEL = 0.95


def share_rows(tally: ShareTally, leads: Ints, names: Sequence[str]) -> Table:
    """Return a row for every group and topic, with its share and its counts."""
    *numbers, reasons = tally.shares(LEVEL)
    return Table(
        {"by": value, "topic": topic, "name": name, "share": share, "low": low, "high": high}
        | {"documents": int(leads[group, topic]), "all": size, "reason": reasons[group]}
        for group, (value, size) in enumerate(
            zip(tally.groups.values, tally.documents.tolist(), strict=True)
        )
        for topic, (name, share, low, high) in enumerate(
            zip(names, *(as_cells(own[group]) for own in numbers), strict=True)
        )
    )


def directions(tally: ShareTally) -> tuple[str, ...]:
    """Return the verdicts that are findings. Of two groups, one's less is just the other's more."""
    return ("more", "less") if np.count_nonzero(tally.documents) > 2 else ("more",)


def difference_table(
    tally: ShareTally,
    census: Census,
    names: Sequence[str],
    dispersions: Floats,
    is_pooled: bool,
    columns: int,
) -> Table:
    """Test each group against the rest by Fisher's test, at Bonferroni's level for all `columns`.

    Counts are divided by the `dispersions`. If it `is_pooled`, the last group is many small ones.
    """
    from scipy.stats import hypergeom

    sizes, sums = tally.documents[:, None], tally.sums
    votes, totals = census.evidence(tally.groups.codes, len(sizes))
    leads = census.leads(tally.groups.codes, len(sizes))
    table, others = share_rows(tally, leads, names), sizes.sum() - sizes
    reasons = [row["reason"] for row in table[:: len(names)]]
    for group, rest in enumerate(others[:, 0].tolist()):
        reasons[group] = reasons[group] or "too few other texts" * (rest < FEWEST_COMPARED)
    reasons[-1] = "they are many small groups" if is_pooled else reasons[-1]
    counts = votes, totals.sum(), votes.sum(axis=0), totals[:, None]
    own, *margins = (np.rint(count / dispersions) for count in counts)
    elsewhere = (sums.sum(axis=0) - sums) / np.maximum(others, 1)
    is_more = sums / np.maximum(sizes, 1) > elsewhere
    chances = np.where(is_more, hypergeom.sf(own - 1, *margins), hypergeom.cdf(own, *margins))
    tests = len(directions(tally)) * max(reasons.count(""), 1) * len(names) * columns
    chances = np.minimum(np.nan_to_num(chances, nan=1) * tests, 1)
    for (group, topic), row in zip(np.ndindex(votes.shape), table, strict=True):
        chance, rest = float(chances[group, topic]), float(elsewhere[group, topic])
        way = "more" if is_more[group, topic] else "less"
        verdict = way if chance <= FALSE_ALARMS else "no clear difference"
        row |= {
            "reason": reasons[group],
            "elsewhere": rest,
            "p": None if reasons[group] else chance,
        }
        row["verdict"] = "not compared" if reasons[group] else verdict
    return table
