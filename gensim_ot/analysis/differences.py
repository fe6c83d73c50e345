"""Which groups have more, or less, of a topic than the rest."""

import numpy as np

from gensim_ot.analysis.groups import Groups
from gensim_ot.analysis.intervals import FEWEST_CLUSTERS
from gensim_ot.analysis.main_topics import (
    FALSE_ALARMS,
    FEWEST_COMPARED,
    count_evidence,
    count_main_topics,
)
from gensim_ot.analysis.prevalence import GroupShares
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Mask


def group_share_table(data: TopicData, groups: Groups, shares: GroupShares) -> Table:
    """Return a row for every group and topic, with its share and the documents that it leads."""
    main_topic_counts = count_main_topics(data, groups)
    table = Table()
    for group, value in enumerate(groups.values):
        for topic, figures in enumerate(shares.figures(group)):
            table.append(
                {
                    "by": value,
                    "topic": topic,
                    "name": data.names[topic],
                    **figures,
                    "documents": int(main_topic_counts[group, topic]),
                    "all": int(shares.documents[group]),
                    "reason": shares.reasons[group],
                }
            )
    return table


def difference_table(
    data: TopicData,
    groups: Groups,
    shares: GroupShares,
    dispersions: Floats,
    last_is_pooled: bool = False,
    num_columns: int = 1,
) -> Table:
    """Test each group against the rest, and add a ``verdict`` to its `group_share_table`.

    Counts are first divided by their topics' `dispersions`. Bonferroni's correction allows for
    every group and topic of `num_columns` such tables. If the `last_is_pooled`, that group is many
    small ones, and is not compared.
    """
    sizes = shares.documents[:, None]
    other_sizes = sizes.sum() - sizes
    elsewhere = (shares.sums.sum(axis=0) - shares.sums) / np.maximum(other_sizes, 1)
    is_more = shares.sums / np.maximum(sizes, 1) > elsewhere

    reasons = _reasons_not_to_compare(shares, last_is_pooled)
    num_compared = max(reasons.count(""), 1)
    num_tests = len(directions(shares)) * num_compared * data.num_topics * num_columns
    p_values = np.minimum(_fisher_p_values(data, groups, dispersions, is_more) * num_tests, 1)

    table = group_share_table(data, groups, shares)
    for (group, topic), row in zip(np.ndindex(is_more.shape), table, strict=True):
        row["reason"] = reasons[group]
        row["elsewhere"] = float(elsewhere[group, topic])
        row["p"] = None if reasons[group] else float(p_values[group, topic])
        if reasons[group]:
            row["verdict"] = "not compared"
        elif row["p"] <= FALSE_ALARMS:
            row["verdict"] = "more" if is_more[group, topic] else "less"
        else:
            row["verdict"] = "no clear difference"
    return table


def directions(shares: GroupShares) -> tuple[str, ...]:
    """Return the verdicts that are findings. Of two groups, one's less is just the other's more."""
    return ("more", "less") if np.count_nonzero(shares.documents) > 2 else ("more",)


def _reasons_not_to_compare(shares: GroupShares, last_is_pooled: bool) -> list[str]:
    """Return a reason for each group, which is "" if it can be compared."""
    total = shares.documents.sum()
    reasons = []
    for size, lacks_interval in zip(shares.documents, shares.reasons, strict=True):
        if 0 < size < FEWEST_COMPARED:
            reasons.append(f"fewer than {FEWEST_COMPARED} texts")
        elif lacks_interval:  # it has enough texts, so it lacks clusters, which are dates
            reasons.append(f"texts from fewer than {FEWEST_CLUSTERS} dates")
        elif total - size < FEWEST_COMPARED:
            reasons.append(f"fewer than {FEWEST_COMPARED} texts in other groups to compare with")
        else:
            reasons.append("")
    if last_is_pooled:
        reasons[-1] = "the smallest groups, pooled as one"
    return reasons


def _fisher_p_values(data: TopicData, groups: Groups, dispersions: Floats, is_more: Mask) -> Floats:
    """Return groups by topics: Fisher's exact test, on the side that the group is seen to be on."""
    from scipy.stats import hypergeom

    counts, totals = count_evidence(data, groups)
    observed = np.rint(counts / dispersions)
    in_all = np.rint(totals.sum() / dispersions)
    in_topic = np.rint(counts.sum(axis=0) / dispersions)
    in_group = np.rint(totals[:, None] / dispersions)
    at_least = hypergeom.sf(observed - 1, in_all, in_topic, in_group)
    at_most = hypergeom.cdf(observed, in_all, in_topic, in_group)
    return np.nan_to_num(np.where(is_more, at_least, at_most), nan=1)
