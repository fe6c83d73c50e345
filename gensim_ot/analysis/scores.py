"""How each topic's texts score, beside a typical topic's, and how far that pulls the mean."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from gensim_ot.analysis.groups import Groups, categories, check_length, read_clusters
from gensim_ot.analysis.intervals import check_level
from gensim_ot.analysis.main_topics import FALSE_ALARMS, FEWEST_COMPARED, find_originals
from gensim_ot.analysis.means import Means, VarianceFunction, compare_means
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies

_FIGURES = ("gap", "gap_low", "gap_high", "pull", "low", "high", "p")  # of a compared topic


def score_table(data: TopicData, scores: Any, clusters: Any = None, level: float = 0.95) -> Table:
    """Compare each topic's mean score with a typical topic's, and with the mean of all.

    `scores` has a number per document, and `clusters` a value that the documents of one source
    share. There is a row per topic, the worst first, with the columns that
    ``TopicModel.score_effects`` describes.
    """
    level = check_level(level)
    return compare_scores(data, read_scores(scores), read_clusters(clusters), level)


def read_scores(scores: Any) -> Floats:
    """Return a number per document, with NaN for a missing one."""
    groups = categories("scores", scores)
    try:
        values = np.array([*groups.values, np.nan], np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers, or None. {error}.") from error
    if not groups.values or np.isinf(values).any():
        raise ValueError("scores must have some numbers, and no infinite one.")
    return values[groups.ids]


def compare_scores(data: TopicData, scores: Floats, clusters: Groups | None, level: float) -> Table:
    """Do the work of `score_table`, for arguments that have been read."""
    documents = _scored_documents(data, scores, clusters)
    originals = _numbered(find_originals(data, scores)[documents])
    sources = originals
    if clusters is not None:
        sources = _numbered(clusters.ids_with_singletons()[documents])
    # Without centring, rounding would tell the means of a constant score apart.
    origin = float(np.median(scores[documents]))
    centred = scores[documents] - origin
    weights = data.main_topic_weights[documents].tocsc()

    # Figures count every text. In tests, the copies of one that was sent again count as one.
    variance = VarianceFunction(centred[first_copies(originals)])
    means = Means.of(weights, centred, sources, variance)
    tested_weights = sparse.diags(1 / np.bincount(originals)[originals]) @ weights
    tested_means = Means.of(tested_weights.tocsc(), centred, sources, variance)

    is_compared = means.sources >= FEWEST_COMPARED
    is_compared &= np.count_nonzero(is_compared) > 1
    is_typical = _typical_topics(tested_means, is_compared, variance)
    typical = means.pooled(is_typical)
    p_values = _p_values(tested_means, is_compared, is_typical, variance)
    # A test says nothing for a figure that lies on the other side.
    tests_lower = tested_means.values < tested_means.pooled(is_typical).values
    p_values[tests_lower != (means.values < typical.values)] = 1

    sizes = np.bincount(data.main_topics[documents], minlength=data.num_topics)
    table = Table(percentages=())
    for topic, name in enumerate(data.names):
        row: dict[str, Any] = {
            "topic": topic,
            "name": name,
            "documents": int(sizes[topic]),
            "mean": origin + float(means.values[topic]) if means.weights[topic] else None,
            "overall": origin + float(centred.mean()),
            "typical": origin + float(typical.values[0]) if is_typical.any() else None,
            "is_typical": bool(is_typical[topic]),
            **dict.fromkeys(_FIGURES),
            "reason": "" if is_compared[topic] else "too few texts to compare",
        }
        if is_compared[topic]:
            quantile = float(stdtrit(means.sources[topic] - 1, (1 + level) / 2))
            gap = row["mean"] - row["typical"]
            radius = quantile * float(np.sqrt(means.variances[topic] + typical.variances[0]))
            row.update(gap=gap, gap_low=gap - radius, gap_high=gap + radius)

            topic_weights = weights[:, topic].toarray()[:, 0]
            pull, error = _pull(topic_weights, centred, sources, means.variances[topic])
            row.update(pull=pull, low=pull - quantile * error, high=pull + quantile * error)
            row["p"] = float(p_values[topic])
        table.append(row)
    table.sort(key=lambda row: np.inf if row["pull"] is None else row["pull"])
    return table


def _scored_documents(data: TopicData, scores: Floats, clusters: Groups | None) -> Ints:
    """Return the positions of the documents that can be compared, and refuse it if none can."""
    check_length("scores", len(scores), data.num_documents)
    if clusters is not None:
        clusters.check_length(data.num_documents)
    documents = np.flatnonzero(~np.isnan(scores) & data.has_content)
    if not len(documents):
        raise ValueError("No document has both a word that the model knows and a score.")
    return documents


def _numbered(ids: Ints) -> Ints:
    """Return new ids that run from zero, without gaps."""
    return np.unique(ids, return_inverse=True)[1]


def _typical_topics(means: Means, is_compared: Mask, variance: VarianceFunction) -> Mask:
    """Set aside the topics that stand out, the furthest first, as long as half are left.

    Against the mean of all, a few bad topics would make every ordinary one look good.
    """
    is_typical = is_compared.copy()
    for _ in range(np.count_nonzero(is_compared) // 2):
        stands_out = _p_values(means, is_typical, is_typical, variance) <= FALSE_ALARMS
        if not stands_out.any():
            break
        distances = np.abs(means.values - _median_topics_mean(means, is_typical))
        furthest = np.argmax(np.where(stands_out, distances, -1))
        is_typical[furthest] = False
    return is_typical


def _median_topics_mean(means: Means, is_included: Mask) -> float:
    """Return the mean of the middle topic: of two, that of the larger."""
    topics = np.flatnonzero(is_included)
    ranked = topics[np.argsort(means.values[topics], kind="stable")]
    middle = ranked[(len(ranked) - 1) // 2 : len(ranked) // 2 + 1]
    larger = middle[means.weights[middle].argmax()]
    return float(means.values[larger])


def _p_values(
    means: Means, is_tested: Mask, is_typical: Mask, variance: VarianceFunction
) -> Floats:
    """Test topics against the other typical ones, and allow for the number of topics."""
    num_topics = len(is_typical)
    others = is_typical & ~np.eye(num_topics, dtype=bool)  # a row for each topic
    tested = np.flatnonzero(is_tested & others.any(axis=1))
    p_values = np.ones(num_topics)
    p_values[tested] = compare_means(means.select(tested), means.pooled(others[tested]), variance)
    return np.minimum(p_values * num_topics, 1)


def _pull(
    weights: Floats, scores: Floats, sources: Ints, variance_of_mean: float
) -> tuple[float, float]:
    """Return the mean of all less what it would be without one topic, and its standard error.

    The error is at least what follows from the variance of the topic's own mean.
    """
    deviations = scores - scores.mean()
    other_weights = 1 - weights
    pull = -float(other_weights @ deviations / other_weights.sum())
    influences = deviations / len(scores)
    influences -= other_weights * (deviations + pull) / other_weights.sum()
    error = np.linalg.norm(np.bincount(sources, influences))
    return pull, float(max(error, weights.mean() * np.sqrt(variance_of_mean)))
