"""Matches the topics of a new fit with those of an old one, by the documents that they share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, membership, one_hot
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.inference.mixture import MixtureModel
from gensim_ot.core.updating.evidence import Theme
from gensim_ot.core.updating.new_topics import place_at_end, with_new_topics
from gensim_ot.core.updating.recent import Recent

_LEAST_SHARED = 0.25  # of the documents of the smaller of two topics that are linked


class RefitMatching(NamedTuple):
    """How the topics of a new fit correspond to those of an old one.

    Apart from `numbers`, all fields have the new topics in the order of those numbers. Matrices
    have old topics by new.
    """

    numbers: Ints  # by topic of the new fit: the number that it is to have
    old_sizes: Ints  # by old topic: the documents whose main topic it is
    new_sizes: Ints  # the same by new topic
    shared: Floats  # the documents that two topics have in common
    carries_on: Mask  # the two were matched, and one has most of the other's documents
    links: Mask  # those pairs, and any others with many documents in common


def with_pending_themes(fit: Fit, recent: Recent | None) -> Fit:
    """Add a topic for each theme that updates have found, and have given none.

    The nearest topics have had to learn such a theme. Without a topic of its own, a large theme
    would be matched with one of them, and take its number.
    """
    if recent is None or not recent.candidates.are_themes.any():
        return fit
    themes = []
    for number in np.flatnonzero(recent.candidates.are_themes).tolist():
        documents = recent.candidates[number]
        themes.append(Theme(documents=documents, earlier=documents))

    fit = replace(fit, before_edits=None)
    fit, _ = with_new_topics(fit, place_at_end(fit, themes), fit.solver.frequencies)
    if fit.counts is None:
        return fit
    return replace(fit, mixture=MixtureModel.estimate(fit.counts, fit.solver))


def match_topics(
    old_topics: Ints, new_topics: Ints, are_similar: Mask, seeded: Ints
) -> RefitMatching:
    """Match the topics so that as many documents as possible keep their topic's number.

    `old_topics` and `new_topics` give each document's main topic in the two fits, or -1.
    `are_similar` has old topics by new, and marks the pairs whose words are alike. Other pairs
    count as sharing nothing, since an old fit gives even the documents of a theme that it does not
    know their nearest topic. A `seeded` topic, which was built around seed words, keeps its number.
    """
    num_old, num_new = are_similar.shape
    old_members = membership(old_topics, num_old)
    new_members = membership(new_topics, num_new)
    shared = (old_members @ new_members.T).toarray().astype(np.float64)
    shared *= are_similar

    partners = _partners(shared, seeded)
    numbers = _numbers_without_gaps(partners)

    order = numbers.argsort()
    shared = shared[:, order]
    is_matched = one_hot(partners[order], num_old).T > 0
    old_sizes = old_members.getnnz(axis=1)
    new_sizes = new_members.getnnz(axis=1)[order]

    smaller_sizes = np.minimum.outer(old_sizes, new_sizes)
    carries_on = is_matched & (shared > smaller_sizes / 2)
    carries_on[seeded, seeded] = True
    share_many = (shared > 0) & (shared >= _LEAST_SHARED * smaller_sizes)
    return RefitMatching(
        numbers=numbers,
        old_sizes=old_sizes,
        new_sizes=new_sizes,
        shared=shared,
        carries_on=carries_on,
        links=carries_on | share_many,
    )


def _partners(shared: Floats, seeded: Ints) -> Ints:
    """Return the old topic that each new one is matched with, or -1, by a linear assignment."""
    from scipy.optimize import linear_sum_assignment

    gains = shared.copy()
    gains[seeded, seeded] = shared.sum() + 1
    old, new = linear_sum_assignment(gains, maximize=True)
    partners = np.full(shared.shape[1], -1)
    partners[new] = old
    return partners


def _numbers_without_gaps(partners: Ints) -> Ints:
    """Give each new topic its partner's number if that is low enough, and else an unused one."""
    count = len(partners)
    numbers = np.where(partners < count, partners, -1)
    numbers[numbers < 0] = np.setdiff1d(np.arange(count), numbers)
    return numbers
