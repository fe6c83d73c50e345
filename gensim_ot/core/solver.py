"""What every model supplies: a `Solver` with its mathematics, and a `Method` that builds it.

Training knows a model only through these two. A pass adds up the solver's `local_step` over the
corpus's blocks, and its `global_step` makes a new solver of the sum.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from gensim_ot.core import posteriors
from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import DocumentFrequencies
from gensim_ot.core.geometry.word_space import WordSpace, sample_space
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.kernels.mixtures import WordTopics

if TYPE_CHECKING:
    from typing_extensions import Self

SMALLEST_PROBABILITY = 1e-12
_IDLE_SHARE = 0.01  # of the mean topic's mass, below which a topic counts as unused
_BACKGROUND = 0.1  # the share of the corpus's own frequencies in a first topic


def as_topics(weights: Floats, dtype: type = np.float32) -> Floats:
    """Normalise rows to topics in which no word has a probability of exactly zero."""
    topics = shares(weights)
    np.maximum(topics, SMALLEST_PROBABILITY, out=topics)
    topics /= topics.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(topics, dtype=dtype)


def with_background(counts: Floats, word_totals: Floats) -> Floats:
    """Turn counts into topics that each have a little of every word."""
    return as_topics((1 - _BACKGROUND) * shares(counts) + _BACKGROUND * shares(word_totals[None]))


def fill_spare_topics(topics: Floats, mass: Floats | Ints, rng: np.random.Generator) -> Floats:
    """Replace each topic that got no document with a variation on one that did.

    It happens when there are more topics than distinct documents. Identical topics would stay
    identical, and break pyLDAvis.
    """
    spare = np.flatnonzero(mass == 0)
    originals = topics[rng.choice(np.flatnonzero(mass), len(spare))]
    topics = topics.copy()
    topics[spare] = as_topics(originals * rng.lognormal(size=originals.shape))
    return topics


class Initialization(NamedTuple):
    """What a solver starts from: the sample in *parts* of one theme each, and each part's topic.

    A part is a whole document, unless the documents mix themes. Then it is those of a document's
    words that have one topic.
    """

    parts: Block
    topics: Ints  # by part
    num_topics: int  # some of which may have no part
    mixed_counts: Floats | None = None  # topics by words, if the documents mix themes
    given: Floats | None = None  # topics by words, if those came first and the parts follow them

    @property
    def mixed(self) -> bool:
        """Whether the documents mix themes."""
        return self.mixed_counts is not None

    def proportions(self, sample: Block) -> Floats:
        """Return the sample's documents by topics: the share of each in its parts."""
        documents = sample.positions.searchsorted(self.parts.positions)
        lengths = np.zeros((len(sample), self.num_topics), np.float32)
        lengths[documents, self.topics] = self.parts.lengths
        return shares(lengths)

    def main_topics(self, sample: Block) -> Ints:
        """Return the topic of each document's heaviest part."""
        return self.proportions(sample).argmax(axis=1) if self.mixed else self.topics

    def word_counts(self) -> Floats:
        """Return topics by words: the weight of each word in each topic's parts."""
        parts = self.parts
        if self.mixed_counts is not None:
            return shares(self.mixed_counts.T).T * parts.word_totals
        cells = self.topics[parts.rows] * parts.num_words + parts.words
        counts = np.bincount(cells, parts.weights, self.num_topics * parts.num_words)
        return counts.astype(np.float64, copy=False).reshape(self.num_topics, -1)

    def mean_topics(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Return any given topics, or else the means of their parts, and each one's mass."""
        counts = self.word_counts()
        mass = counts.sum(axis=1)
        if self.given is not None:
            return self.given.astype(np.float32), mass
        topics = with_background(counts, counts.sum(axis=0))
        in_parts = np.bincount(self.topics, self.parts.lengths, self.num_topics)
        return fill_spare_topics(topics, in_parts, rng), mass


class Step(NamedTuple):
    """The outcome of a global step."""

    solver: Solver
    objective: float
    inner_converged: bool = True
    moved_from: Floats | None = None  # the topics before this step, if a pass had several


class Prior(NamedTuple):
    """The topics before an update, which serve as pseudo-documents for the earlier ones."""

    topics: Floats
    mass: Floats


class Method:
    """One kind of model, with the user's choices for it. It says how the solver is built.

    This is all that tells the core which model it is fitting. Subclasses are frozen dataclasses.
    """

    cleans: ClassVar[bool] = True  # a paper's own method takes the corpus as it is
    has_background: ClassVar[bool] = True  # without one, users see the solver's own topics

    @property
    def reading_vectors(self) -> WordVectors | None:
        """The pretrained vectors through which the fit will read documents, if any."""
        return None

    def word_space(self, data: TrainingSet) -> WordSpace:
        """Give each word a vector."""
        return sample_space(data)

    def geometry(self, data: TrainingSet, space: WordSpace, num_topics: int) -> Any:
        """Build whatever the solver needs of the words' vectors. Only OTLDA needs anything."""
        return None

    def first_solver(self, data: TrainingSet, geometry: Any, initial: Initialization) -> Solver:
        """Return a solver that holds the first topics."""
        raise NotImplementedError

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> Solver:
        """Return a trained solver, ready to learn from an update's documents."""
        return earlier.resume(data)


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
        if self.mixed or "posteriors" not in block.metadata:
            return None
        return posteriors.odds(block, len(self.topics))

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

    @property
    def learned_labels(self) -> Ints:
        """The labels that have shaped the topics. An unsupervised solver has none."""
        return np.empty(0, np.int64)

    @property
    def topic_labels(self) -> Ints:
        """By topic: the label whose documents use it most, or -1."""
        return np.full(len(self.topics), -1)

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
        """Widen the topics, with that probability for each new word, and make them the prior."""
        grown = np.empty((len(self.topics), len(data.vocabulary)), self.topics.dtype)
        grown[:] = new_word
        grown[:, : self.topics.shape[1]] = self.topics
        topics = as_topics(grown, grown.dtype.type)
        frequencies = data.frequencies.after(self.frequencies)
        return replace(self, topics=topics, frequencies=frequencies, prior=Prior(topics, self.mass))


class CountingSolver(Solver):
    """A solver whose topics are normalised counts."""

    def resume(self, data: TrainingSet) -> Self:
        """Let new words start out alike in all topics, with no counts in the prior."""
        new_words = len(data.vocabulary) - self.topics.shape[1]
        prior = Prior(np.pad(self.topics, ((0, 0), (0, new_words))), self.mass)
        return replace(self._with_prior(data, 1 / len(data.vocabulary)), prior=prior)

    def with_counted_topics(self, weights: Floats, new_mass: Floats) -> Self:
        """Take new topics, except those that no document used.

        They would hold pseudo-counts alone, and so all be alike and meaningless.
        """
        mass = self.total_mass(new_mass)
        is_idle = mass < _IDLE_SHARE * mass.mean()
        topics = as_topics(weights)
        topics[is_idle] = self.topics[is_idle]
        return replace(self, topics=topics, mass=mass)
