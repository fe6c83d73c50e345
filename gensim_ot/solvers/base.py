"""The shape that every solver has: a local step, statistics that add, and a global step."""

from __future__ import annotations

from dataclasses import Field, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.geometry.weighting import Frequencies
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.seeds import Seeds
from gensim_ot.support.arrays import Floats, Ints, shares

if TYPE_CHECKING:
    from typing_extensions import Self

SMALLEST_PROBABILITY = 1e-12
_IDLE_SHARE = 0.01  # of the mean topic's mass


def transient(default: Any = None) -> Any:
    """Declare a field that matters during training only, and is neither kept nor saved."""
    return field(default=default, metadata={"transient": True})


def is_transient(declared: Field[Any]) -> bool:
    """Say whether a field was declared with `transient`."""
    return "transient" in declared.metadata


def as_topics(weights: Floats, dtype: type = np.float32) -> Floats:
    """Normalise rows to topics in which no word has a probability of exactly zero."""
    topics = shares(np.maximum(shares(weights), SMALLEST_PROBABILITY))
    return np.ascontiguousarray(topics, dtype=dtype)


class Step(NamedTuple):
    """The outcome of a global step."""

    solver: Solver
    objective: float
    ends_pass: bool = True  # False asks for another sweep over the blocks within this pass
    inner_converged: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Solver:
    """A model's parameters, and the maths that improves and applies them.

    A solver never changes: each step returns a new one. That is what makes a failed update
    harmless and inference safe from any thread. Its fields are what a saved model holds.
    """

    tolerance: ClassVar[float]  # the default change in the topics at which training stops
    most_passes: ClassVar[int] = 100
    takes_minibatches: ClassVar[bool] = True

    topics: Floats  # topics by words; each row sums to one
    mass: Floats  # by topic: the weight of the tokens that it has taken on, in all training
    frequencies: Frequencies  # likewise of all training
    earlier: Floats | None = transient()  # in an update: the topics before it
    earlier_mass: Floats | None = transient()

    def local_step(self, block: Block, cache: Cache) -> Any:
        """Return a block's statistics: a named tuple whose fields add up and scale."""
        raise NotImplementedError

    def global_step(self, statistics: Any) -> Step:
        """Improve the parameters, given the statistics of all blocks."""
        raise NotImplementedError

    def proportions(self, block: Block) -> Floats:
        """Return documents by topics; each row sums to one."""
        raise NotImplementedError

    def word_shares(self, block: Block) -> Floats:
        """Return the block's entries by topics; each row sums to one."""
        raise NotImplementedError

    def pseudo_counts(self, block: Block) -> Floats:
        """Return positive numbers in proportion to `proportions`: gensim's ``gamma``."""
        lengths = np.where(block.sizes > 0, block.lengths, 1)
        return np.maximum(self.proportions(block), SMALLEST_PROBABILITY) * lengths[:, None]

    def with_topics(self, topics: Floats, mass: Floats) -> Self:
        """Return a solver that holds the given topics."""
        return replace(self, topics=as_topics(topics, self.topics.dtype.type), mass=mass)

    def holding(self, seeds: Seeds | None) -> Self:
        """Return a solver whose seeded topics give their seed words their due."""
        return self if seeds is None else replace(self, topics=seeds.hold(self.topics))

    def remembering(self, job: Job, new_word: Floats | float) -> Self:
        """Prepare for an update: keep the present topics as the voice of the earlier documents.

        `new_word` is each topic's probability for a word that those documents never used.
        """
        grown = np.empty((len(self.topics), len(job.columns)), self.topics.dtype)
        grown[:] = new_word
        grown[:, : self.topics.shape[1]] = self.topics
        topics = as_topics(grown, grown.dtype.type)
        frequencies = job.frequencies.after(self.frequencies)
        return replace(
            self, topics=topics, frequencies=frequencies, earlier=topics, earlier_mass=self.mass
        )

    def remembering_counts(self, job: Job) -> Self:
        """Prepare for an update, in a model whose topics are normalised counts.

        New words start out alike in all topics, and `earlier_counts` has none of them.
        """
        solver = self.remembering(job, 1 / len(job.columns))
        new_words = len(job.columns) - self.topics.shape[1]
        return replace(solver, earlier=np.pad(self.topics, ((0, 0), (0, new_words))))

    def regrouped(self, heirs: Ints, fresh: Floats) -> Self:
        """In an update, hand each topic's past to its heir. Those that leave get `fresh` words."""
        assert self.earlier is not None
        assert self.earlier_mass is not None
        freed = heirs != np.arange(len(heirs))
        weights = np.equal.outer(np.where(freed, -1, heirs), heirs) * self.earlier_mass
        mass = weights.sum(axis=1)
        blend = shares(weights + np.diag(mass == 0)).astype(self.topics.dtype)
        topics, earlier = blend @ self.topics, blend @ self.earlier
        topics[freed], earlier[freed] = fresh, 1 / topics.shape[1]
        return replace(self, topics=topics, mass=mass, earlier=earlier, earlier_mass=mass)

    @property
    def earlier_counts(self) -> Floats | float:
        """The earlier documents as pseudo-counts: each topic times its mass before this update."""
        if self.earlier is None or self.earlier_mass is None:
            return 0.0
        return self.earlier * self.earlier_mass[:, None]

    def finished(self, job: Job) -> Self:
        """Take any last step, and drop what only training needs."""
        cleared: dict[str, Any] = {f.name: f.default for f in fields(self) if is_transient(f)}
        return replace(self, **cleared)

    def with_counted_topics(self, weights: Floats, new_mass: Floats) -> Self:
        """Take new topics, except those that no document used.

        They would hold pseudo-counts alone, and so all be alike and meaningless.
        """
        mass = self.total_mass(new_mass)
        idle = mass < _IDLE_SHARE * mass.mean()
        return replace(
            self, topics=np.where(idle[:, None], self.topics, as_topics(weights)), mass=mass
        )

    def total_mass(self, new_mass: Floats) -> Floats:
        """Add the mass that the topics had before this update."""
        return new_mass if self.earlier_mass is None else new_mass + self.earlier_mass
