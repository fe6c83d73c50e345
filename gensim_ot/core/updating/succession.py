"""Gives a new fit the numbers of an old one, by the documents that their topics share."""

from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel
from gensim_ot.core.updating import new_topics
from gensim_ot.core.updating.evidence import Theme
from gensim_ot.core.updating.recent import Recent

_LEAST_SHARED = 0.25  # of the smaller of two topics that are linked


def with_reported_themes(fit: Fit, recent: Recent | None) -> Fit:
    """Give each theme that was only reported a topic, after the others.

    Otherwise a large one would take the place of the topic that has had to learn it.
    """
    if recent is None or not recent.candidates.reports.any():
        return fit
    candidates = recent.candidates
    reported = np.flatnonzero(candidates.reports).tolist()
    clusters = [candidates.select([number]) for number in reported]
    themes = [Theme(cluster, cluster, np.zeros(0, bool)) for cluster in clusters]
    fit = replace(fit, before_edits=None)
    fit, _ = new_topics.with_topics(fit, new_topics.added(fit, themes), fit.solver.frequencies)
    if fit.counts is None:
        return fit
    return replace(fit, mixture=MixtureModel.estimate(fit.counts, fit.solver))


def matching_numbers(shared: Floats, fixed: Ints) -> tuple[Ints, Ints]:
    """Return each new topic's number, and the old topic that it was matched with, or -1.

    `shared` has old topics by new: the documents that both have. As many as can keep their number.
    A `fixed` topic, which was built around seed words, keeps its own.
    """
    from scipy.optimize import linear_sum_assignment

    gains = shared.copy()
    gains[fixed, fixed] = shared.sum() + 1
    old, new = linear_sum_assignment(gains, maximize=True)
    count = shared.shape[1]
    matches = np.full(count, -1)
    matches[new] = old
    numbers = np.where(matches < count, matches, -1)
    numbers[numbers < 0] = np.setdiff1d(np.arange(count), numbers)
    return numbers, matches


def links_between(shared: Floats, old_sizes: Ints, new_sizes: Ints) -> Mask:
    """Mark the pairs of an old and a new topic that have many of their documents in common."""
    return (shared > 0) & (shared >= _LEAST_SHARED * np.minimum.outer(old_sizes, new_sizes))


def carries_on(shared: Floats, old_sizes: Ints, new_sizes: Ints) -> Mask:
    """Mark the pairs in which one topic has most of the other's documents."""
    return 2 * shared > np.minimum.outer(old_sizes, new_sizes)
