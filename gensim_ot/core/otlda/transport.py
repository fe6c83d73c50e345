"""What OTLDA's fast and exact solvers share: the costs between words, and step 2."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import softmax

from gensim_ot.core.arrays import Floats, Ints, even_draws, shares, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_space import WordSpace, corpus_space, extended_embedding
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.kernels.mixtures import mixtures
from gensim_ot.core.kernels.product import Padded, product
from gensim_ot.core.solver import Method, Solver

if TYPE_CHECKING:
    from typing_extensions import Self

# The default regulariser of steps 1 and 3, as a share of the mean cost between two words.
TRANSPORT_RATIO = 1 / 12
# That of step 2, as a share of the spread of one document's costs over the topics.
PROPORTION_RATIO = 1 / 200

MIN_COST_OFFSET = 0.02  # words that share all their documents share a vector; this keeps them apart
_MOST_LEAKAGE = 0.2  # a typical word's kernel on all other words together, where its own is one
_PROBES = 128  # the words on which that is measured

# A document's words are not independent evidence, so a mixture raises each to one of these powers.
_LONG_EVIDENCE = 0.66
_SHORT_EVIDENCE = 0.58
_MOST_MIXTURE_STEPS = 20
_SMALLEST_MASS = 1e-9


@dataclass(frozen=True)
class Regularizers:
    """The entropic regulariser γ of each of the three steps. ``None`` derives it from the data."""

    cost: float | None = None
    proportion: float | None = None
    topic: float | None = None


@dataclass(frozen=True, eq=False)
class OtldaOptions:
    """`OTLdaModel`'s arguments."""

    regularizers: Regularizers
    exact: bool
    pretrained: WordVectors | None
    cost_matrix: Floats | None
    vocabulary: VocabularyIndex | None  # the words that the ids of that matrix stand for


class Plan(NamedTuple):
    """Moves from a document's words (rows) to a topic's words (columns)."""

    words: Ints
    topic_words: Ints
    masses: Floats
    costs: Floats


@dataclass(frozen=True, eq=False)
class Otlda(Method):
    """What OTLDA's two methods share: the words' vectors, from which their costs follow."""

    regularizers: Regularizers
    word_vectors: WordVectors | None

    def word_space(self, data: TrainingSet) -> WordSpace:
        """Place every word of the corpus, since each needs its costs."""
        return corpus_space(data, self._pretrained(data))

    def _extended_embedding(self, data: TrainingSet, solver: Any) -> Floats:
        """Place the words that an update brings, beside a resumed solver's own."""
        earlier = unit_rows(solver.geometry.embedding[:])
        return extended_embedding(data, earlier, solver.frequencies, self._pretrained(data))

    def _pretrained(self, data: TrainingSet) -> Floats | None:
        if self.word_vectors is None:
            return None
        return self.word_vectors.for_ids(data.vocabulary.ids)


@dataclass(frozen=True, eq=False, kw_only=True)
class TransportSolver(Solver):
    """OTLDA, apart from how transport is solved."""

    temperature: float  # step 2's regulariser

    def resume(self, data: TrainingSet) -> Self:
        """Give new words each topic's median probability."""
        return self._with_prior(data, np.median(self.topics, 1, keepdims=True))

    @property
    def regularizers(self) -> Regularizers:
        """The three regularisers in use."""
        raise NotImplementedError

    @property
    def smoothed(self) -> Floats:
        """``Kᵀβ``, words by topics: how easily each topic reaches each word."""
        raise NotImplementedError

    def as_distributions(self, block: Block) -> Block:
        """Return the documents as the masses that are transported."""
        raise NotImplementedError

    def costs(self, block: Block) -> Floats:
        """Return step 1's costs, documents by topics. No topic is near an empty document."""
        costs = self.solve_costs(block)
        costs[block.sizes == 0] = self.largest_cost
        return costs

    def solve_costs(self, block: Block) -> Floats:
        """Return those costs, with anything for an empty document."""
        raise NotImplementedError

    @property
    def largest_cost(self) -> float:
        """The cost of the longest move between two words, which no document's cost exceeds."""
        raise NotImplementedError

    def word_costs(self, topic_words: Ints, document_words: Ints) -> Floats:
        """Return a part of the cost matrix, without any approximation."""
        raise NotImplementedError

    def exact_plan(self, document: Block, topic: int, size: int) -> Plan:
        """Solve unregularised transport between the heaviest words of a document and a topic."""
        import ot

        masses = self.as_distributions(document).weights
        entries = np.argsort(-masses, kind="stable")[:size]
        words = document.words[entries]
        topic_words = np.argsort(-self.topics[topic], kind="stable")[:size]
        costs = self.word_costs(topic_words, words).T.astype(np.float64, order="C")
        supply = masses[entries].astype(np.float64)
        demand = self.topics[topic, topic_words].astype(np.float64)
        plan = ot.emd(supply / supply.sum(), demand / demand.sum(), costs)
        return Plan(words, topic_words, plan, costs)

    @cached_property
    def _affinity(self) -> Padded:
        relative = self.smoothed / self.smoothed.max(axis=1, keepdims=True)
        power = _LONG_EVIDENCE + (_SHORT_EVIDENCE - _LONG_EVIDENCE) * self.frequencies.shortness
        return Padded.of(np.maximum(relative**power, 1e-12))

    def proportions(self, block: Block) -> Floats:
        """Mix the smoothed topics by EM, since step 2 gives a document only one of them.

        Stopping early shrinks towards equal shares, the more so for a short document.
        """
        steps = np.minimum(np.ceil(np.sqrt(block.sizes)), _MOST_MIXTURE_STEPS).astype(np.int64)
        return mixtures(self.as_distributions(block).arrays, self._affinity, steps)

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return shares(self.proportions(block)[block.rows] * self._affinity.table[block.words])

    def embedding_costs(self, block: Block) -> Floats | None:
        """Return what embeddings add to step 1's costs: ``-γ log`` of their posteriors."""
        odds = self.embedding_odds(block)
        if odds is None:
            return None
        return np.log(odds) * np.float32(-(self.regularizers.cost or 0))

    def assign(self, costs: Floats) -> Floats:
        """Take step 2 (equation 4), and return ``π`` with rows that sum to one."""
        return softmax(costs.astype(np.float64) / -self.temperature, axis=1)

    def assignments(self, block: Block) -> Floats:
        """Take steps 1 and 2 for all topics."""
        return self.assign(self.costs(block))

    def objective(self, cost: float, entropy: float, tokens: float) -> float:
        """Return the objective (equation 1), from ``Σ π c`` and ``H(π)`` with ``π`` in tokens."""
        return float(cost / tokens - self.temperature * (entropy / tokens + np.log(tokens)))


def normalised(block: Block) -> Block:
    """Scale the weights to sum to one in each document."""
    masses = block.weights / block.lengths.repeat(block.sizes)
    return block.reweighted(np.maximum(masses, _SMALLEST_MASS))


def default_temperature(documents: Block, smoothed: Floats, regularizer: float) -> float:
    """Derive step 2's regulariser from the spread of the costs after half a Sinkhorn sweep."""
    costs = product(documents.arrays, np.log(smoothed))[documents.sizes > 0]
    return PROPORTION_RATIO * regularizer * max(float(costs.std(axis=1).mean()), 0.01)


# The cost of a move between two words is their cosine distance, plus an offset.


def word_costs(embedding: Floats, cost_offset: float, words: slice | Ints = slice(None)) -> Floats:
    """Return the costs from all words to some. Staying put is free."""
    costs = embedding @ embedding[words].T
    np.subtract(1 + cost_offset, costs, out=costs)
    costs[np.arange(len(embedding))[words], np.arange(costs.shape[1])] = 0
    return costs


def mean_word_cost(embedding: Floats) -> float:
    """Return the mean cost of a move between two words drawn at random, at the least offset."""
    centre = embedding.mean(axis=0, dtype=np.float64)
    return 1 + MIN_COST_OFFSET - float(centre @ centre)


def cost_offset_for(data: TrainingSet, embedding: Floats) -> float:
    """Return the offset that suits a training set, at the default regulariser."""
    regularizer = TRANSPORT_RATIO * mean_word_cost(embedding)
    return derive_cost_offset(embedding, data.frequencies.by_word, regularizer)


def derive_cost_offset(embedding: Floats, frequencies: Ints, regularizer: float) -> float:
    """Raise the offset where words lie so close that a barycenter could not tell them apart.

    That happens when many documents share few, clean themes.
    """
    probes = even_draws(frequencies, _PROBES)
    kernel = np.exp(word_costs(embedding, MIN_COST_OFFSET, probes) / np.float32(-regularizer))
    leakage = float(kernel.sum(axis=0, dtype=np.float64).mean()) - 1
    return MIN_COST_OFFSET + regularizer * float(np.log(max(leakage / _MOST_LEAKAGE, 1)))
