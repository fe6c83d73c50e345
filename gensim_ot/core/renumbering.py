"""The one way of giving topics new numbers: to merge, drop, add, split or reorder them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, one_hot, shares
from gensim_ot.core.solver import Prior, Solver


@dataclass(frozen=True, eq=False)
class Renumbering:
    """A map from old topics to new ones: topic ``k`` gets the number ``targets[k]``.

    Topics that get the same number merge, in proportion to their mass, and -1 drops a topic. The
    numbers that no old topic gets go, in order, to the rows of `fresh`.

    Fresh topics start without mass, unless they are the parts of a split. Then they and the old
    topic `split_topic` divide its mass, in the proportions `split_shares`.
    """

    targets: Ints
    fresh: Floats | None = None  # further topics by words
    split_topic: int = 0
    split_shares: Floats | None = None  # first the share that stays, then each fresh topic's

    @cached_property
    def num_topics(self) -> int:
        """The number of new topics."""
        num_kept = len(set(self.targets.tolist()) - {-1})
        num_fresh = 0 if self.fresh is None else len(self.fresh)
        return num_kept + num_fresh

    @cached_property
    def fresh_numbers(self) -> Ints:
        """The numbers that no old topic gets, ascending."""
        return np.setdiff1d(np.arange(self.num_topics), self.targets)

    @cached_property
    def transfer(self) -> Floats:
        """New topics by old: the share of each old topic that goes to each new one.

        A product with it carries along whatever adds up by topic.
        """
        if self.targets.max() >= self.num_topics:
            raise ValueError(f"Each topic needs a new number below {self.num_topics}, or -1.")
        transfer = one_hot(self.targets, self.num_topics).T.astype(np.float64, order="C")
        if self.split_shares is not None:
            parts = [self.targets[self.split_topic], *self.fresh_numbers]
            transfer[parts, self.split_topic] = self.split_shares
        return transfer

    def apply(self, solver: Solver) -> Solver:
        """Return the solver in the new numbers."""
        transfer = self.transfer
        mass = transfer @ solver.mass
        # A new topic is the mean of its old ones: by their mass or, if they have none, plainly.
        weights = np.where(mass[:, None] > 0, transfer * solver.mass, transfer)
        weights = shares(weights).astype(solver.topics.dtype)

        topics = weights @ solver.topics
        if self.fresh is not None:
            topics[self.fresh_numbers] = self.fresh

        prior = solver.prior
        if prior is not None:
            prior_topics = weights @ prior.topics
            prior_topics[self.fresh_numbers] = 1 / topics.shape[1]
            prior = Prior(topics=prior_topics, mass=transfer @ prior.mass)
        return replace(solver.renumbered(transfer), topics=topics, mass=mass, prior=prior)


def targets_of_merges(groups: list[list[int]], num_topics: int) -> Ints:
    """Return the numbers after merges. A group takes its first topic's place, and gaps close."""
    first_in_group = np.arange(num_topics)
    for group in groups:
        if group:
            first_in_group[group] = min(group)
    _, targets = np.unique(first_in_group, return_inverse=True)
    return targets


def targets_of_drops(dropped: list[int], num_topics: int) -> Ints:
    """Return the numbers after drops. A dropped topic gets -1, and the gaps close."""
    is_kept = ~np.isin(np.arange(num_topics), dropped)
    return np.where(is_kept, is_kept.cumsum() - 1, -1)
