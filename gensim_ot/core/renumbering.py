"""The one way of mapping a solver's topics onto new numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.solver import Prior, Solver


@dataclass(frozen=True, eq=False)
class Renumbering:
    """Topic ``k`` gets the number ``targets[k]``.

    Topics that get the same number merge, in proportion to their mass, and -1 drops a topic. The
    numbers that no topic gets go, in order, to the rows of `fresh`, which have no mass yet.
    If `parts` is given, they share the mass of the topic that `split` names with it instead.
    """

    targets: Ints
    fresh: Floats | None = None
    split: int = 0
    parts: Floats | None = None  # the share that stays with it, and then those of the fresh topics

    @cached_property
    def transfer(self) -> Floats:
        """New topics by old: it carries along whatever adds up by topic."""
        count = len(set(self.targets.tolist()) - {-1}) + (
            0 if self.fresh is None else len(self.fresh)
        )
        if self.targets.max() >= count:
            raise ValueError(f"Each topic needs a new number below {count}, or -1.")
        transfer = np.equal.outer(np.arange(count), self.targets).astype(np.float64)
        if self.parts is not None:
            transfer[[self.targets[self.split], *self.unused(count)], self.split] = self.parts
        return transfer

    def unused(self, count: int) -> Ints:
        """Return the numbers below `count` that no old topic gets."""
        return np.setdiff1d(np.arange(count), self.targets)

    def apply(self, solver: Solver) -> Solver:
        """Return the solver in the new numbers."""
        transfer, fresh = self.transfer, self.fresh
        mass, is_fresh = transfer @ solver.mass, self.unused(len(transfer))
        weights = np.where(mass[:, None] > 0, transfer * solver.mass, transfer)
        blend = shares(weights).astype(solver.topics.dtype)
        topics, prior = blend @ solver.topics, solver.prior
        if fresh is not None:
            topics[is_fresh] = fresh
        if prior is not None:
            prior = Prior(blend @ prior.topics, transfer @ prior.mass)
            prior.topics[is_fresh] = 1 / topics.shape[1]
        return replace(solver.renumbered(transfer), topics=topics, mass=mass, prior=prior)
