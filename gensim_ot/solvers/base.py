"""The shape that every solver has: a local step, statistics that add, and a global step."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.frequencies import DocumentFrequencies
from gensim_ot.corpus.parsed import Cache
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.solvers import posteriors
from gensim_ot.solvers.parts import WordTopics
from gensim_ot.support.arrays import Floats, shares

if TYPE_CHECKING:
    from typing_extensions import Self

SMALLEST_PROBABILITY = 1e-12
_IDLE_SHARE = 0.01  # of the mean topic's mass


def as_topics(weights: Floats, dtype: type = np.float32) -> Floats:
    """Normalise rows to topics in which no word has a probability of exactly zero."""
    topics = shares(weights)
    np.maximum(topics, SMALLEST_PROBABILITY, out=topics)
    topics /= topics.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(topics, dtype=dtype)


class Step(NamedTuple):
    """The outcome of a global step."""

    solver: Solver
    objective: float
    inner_converged: bool = True
    moved_from: Floats | None = None  # the topics before this step, if a pass had several


class Prior(NamedTuple):
    """The topics before an update, which stand in for the earlier documents."""

    topics: Floats
    mass: Floats


class Inferencer:
    """Topics, and a way of reading documents with them."""

    topics: Floats  # topics by words; each row sums to one

    def proportions(self, block: Block) -> Floats:
        """Return documents by topics; each row sums to one."""
        raise NotImplementedError

    def word_shares(self, block: Block) -> Floats:
        """Return the block's entries by topics; each row sums to one."""
        raise NotImplementedError

    def responsibilities(self, proportions: Floats, block: Block) -> Floats:
        """Return the block's entries by topics, under mixtures that come from elsewhere."""
        return shares(proportions[block.rows] * self.topics.T[block.words])

    def pseudo_counts(self, block: Block) -> Floats:
        """Return positive numbers in proportion to `proportions`: gensim's ``gamma``."""
        lengths = np.where(block.sizes > 0, block.lengths, 1)
        return np.maximum(self.proportions(block), SMALLEST_PROBABILITY) * lengths[:, None]

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Return the probability of each entry's word under its document's mixture."""
        topics = self.topics.T[block.words]
        return np.einsum("ek,ek->e", proportions[block.rows], topics, dtype=np.float64)


@dataclass(frozen=True, eq=False, kw_only=True)
class Solver(Inferencer):
    """A model's parameters, and the maths that improves and applies them.

    A solver never changes: each step returns a new one. That is what makes a failed update
    harmless and inference safe from any thread. Fields with a default matter in training only.
    """

    tolerance: ClassVar[float]  # the default change in the topics at which training stops
    stops_by_objective: ClassVar[bool] = False  # then it is the objective's relative change
    most_passes: ClassVar[int] = 100
    takes_minibatches: ClassVar[bool] = True

    topics: Floats
    mass: Floats  # by topic: the weight of the tokens that it has taken on, in all training
    frequencies: DocumentFrequencies  # likewise of all training
    mixed: bool  # whether training gives each word its own topics, and not its document's
    prior: Prior | None = None

    def local_step(self, block: Block, cache: Cache) -> Any:
        """Return a block's statistics: a named tuple whose fields add up and scale."""
        raise NotImplementedError

    def global_step(self, statistics: Any) -> Step:
        """Improve the parameters, given the statistics of all blocks."""
        raise NotImplementedError

    def memberships(self, block: Block) -> Floats:
        """Return documents by topics: whose words each document's are, as training sees it."""
        return self.proportions(block)

    def embedding_odds(self, block: Block) -> Floats | None:
        """Return documents by topics, if they have embeddings and one theme each."""
        return None if self.mixed else posteriors.odds(block, len(self.topics))

    @cached_property
    def word_topics(self) -> WordTopics:
        """What shares out the words of a document that mixes themes."""
        return WordTopics.of(self.topics.T)

    @property
    def may_oscillate(self) -> bool:
        """Whether full steps can go round in circles, so that training must shorten them."""
        return False

    @property
    def label_relevance(self) -> Floats | float:
        """By word: how much it says about the labels, if there are any."""
        return 1.0

    def resume(self, data: TrainingSet) -> Self:
        """Prepare for an update: make the topics the prior, and widen them to the new words."""
        raise NotImplementedError

    def finished(self, data: TrainingSet) -> Self:
        """Take any last step, and drop what only training needs."""
        return replace(self, prior=None)

    def with_topics(self, topics: Floats, mass: Floats) -> Self:
        """Return a solver that holds the given topics."""
        return replace(self, topics=as_topics(topics, self.topics.dtype.type), mass=mass)

    def renumbered(self, transfer: Floats) -> Self:
        """Carry a subclass's own arrays by topic through `transfer`: new topics by old."""
        return self

    def total_mass(self, new_mass: Floats) -> Floats:
        """Add the mass that the topics had before this update."""
        return new_mass if self.prior is None else new_mass + self.prior.mass

    def _with_prior(self, data: TrainingSet, new_word: Floats | float) -> Self:
        grown = np.empty((len(self.topics), len(data.columns)), self.topics.dtype)
        grown[:] = new_word
        grown[:, : self.topics.shape[1]] = self.topics
        topics = as_topics(grown, grown.dtype.type)
        frequencies = data.frequencies.after(self.frequencies)
        return replace(self, topics=topics, frequencies=frequencies, prior=Prior(topics, self.mass))


class CountingSolver(Solver):
    """A solver whose topics are normalised counts."""

    def resume(self, data: TrainingSet) -> Self:
        """Let new words start out alike in all topics, with no counts in the prior."""
        new_words = len(data.columns) - self.topics.shape[1]
        prior = Prior(np.pad(self.topics, ((0, 0), (0, new_words))), self.mass)
        return replace(self._with_prior(data, 1 / len(data.columns)), prior=prior)

    def with_counted_topics(self, weights: Floats, new_mass: Floats) -> Self:
        """Take new topics, except those that no document used.

        They would hold pseudo-counts alone, and so all be alike and meaningless.
        """
        mass = self.total_mass(new_mass)
        idle = mass < _IDLE_SHARE * mass.mean()
        topics = as_topics(weights)
        topics[idle] = self.topics[idle]
        return replace(self, topics=topics, mass=mass)
