"""Reads a document through pretrained vectors, so that words which training never saw count too.

`WordTransport` says to which topics each word moves. Every word is credited with a few more
tokens, which those topics share. They decide for a word that is rare or unseen, and hardly matter
to a common one, whose counts say more. The document's shares are then found as for any mixture.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.geometry.word_transport import WordTransport
from gensim_ot.core.geometry.word_vectors import VocabularyVectors
from gensim_ot.core.inference.mixture import MixtureModel, WordEvidence
from gensim_ot.core.workers import serial_blas, tiles

_CREDITED_TOKENS = 16  # that each word with a vector gets, beside those that were counted
_TILE_WORDS = 2**13  # whose vectors are held in single precision at once

# The tables are slow to build, so they are kept for as long as their mixture model lives.
_BUILT: WeakKeyDictionary[MixtureModel, TransportedMixture] = WeakKeyDictionary()


class Moves(NamedTuple):
    """How a document's words move into one topic.

    There is an entry for each of its words, and a last one for all of its rare words, if any.
    """

    masses: Floats  # each entry's part of the topic's share
    targets: Ints  # the word of the topic to which each sends the most
    costs: Floats  # of that move; zero for a word that stays itself


@dataclass(frozen=True, eq=False)
class TransportedMixture(MixtureModel):
    """A mixture model whose words also count by their pretrained vectors.

    Its vocabulary is that of the topics, followed by any words that only have vectors.
    """

    vectors: VocabularyVectors
    unit: float  # the weight of one token

    @classmethod
    def of(
        cls, mixture: MixtureModel, meanings: VocabularyVectors, unit: float
    ) -> TransportedMixture:
        """Add word vectors to a mixture model, or return the result of having done so before."""
        built = _BUILT.get(mixture)
        if built is None or not built.vectors.equals(meanings):
            built = cls(
                topics=mixture.topics,
                tokens=mixture.tokens,
                background=mixture.background,
                word_weights=mixture.word_weights,
                vectors=meanings,
                unit=unit,
            )
            _BUILT[mixture] = built
        return built

    def proportions(self, block: Block) -> Floats:
        """Return each topic's share of each document's tokens, its rare words included."""
        if "rare" not in block.metadata:
            return self.evidence.proportions(block)
        block, evidence, _ = self._with_rare_words(block)
        return evidence.proportions(block)

    def moves(self, document: Block, proportions: Floats, topic: int) -> Moves:
        """Explain a topic's share of one document, whose shares are the row of `proportions`."""
        block, evidence, rare_vectors = self._with_rare_words(document)
        masses = block.weights * evidence.responsibilities(proportions, block)[:, topic]
        # The shares are one step of EM ahead of these responsibilities.
        masses *= proportions[0, topic] / masses.sum()

        words = document.words
        vectors = self.vectors.of_words(words)
        if len(rare_vectors):
            words = np.append(words, -1)
            vectors = np.vstack((vectors, rare_vectors))
        targets, costs = self._destinations(words, vectors, topic)
        return Moves(masses=masses, targets=targets, costs=costs)

    @cached_property
    def transport(self) -> WordTransport:
        """The optimal transport from all of training's tokens to the topics."""
        tokens = np.maximum(self.tokens, 1e-9 * self.tokens.max())
        has_vector = self.vectors.has_vector[: len(self.background)]
        with serial_blas():
            word_totals = tokens.astype(np.float32) @ self.topics + self.background
            return WordTransport.solve(
                topics=self.topics,
                topic_masses=tokens,
                word_masses=word_totals * has_vector,
                vectors_of=self.vectors.of_words,
            )

    @cached_property
    def evidence(self) -> WordEvidence:
        """What each word says of the topics, by its counted and its credited tokens together."""
        words = np.arange(len(self.vectors.known_words))
        probabilities = np.empty((len(words), len(self.topics)), np.float32)
        with serial_blas():
            for tile in tiles(len(words), _TILE_WORDS):
                probabilities[tile] = self._credit(self.vectors.of_words(words[tile]))

        num_seen = len(self.background)
        num_unseen = len(words) - num_seen
        probabilities[:num_seen] += self.topics.T
        background = np.pad(self.background_chances, (0, num_unseen))
        word_weights = np.pad(self.word_weights, (0, num_unseen), constant_values=1)
        return WordEvidence.of(probabilities, background, word_weights)

    def _credit(self, vectors: Floats) -> Floats:
        """Return words by topics: what the credited tokens add to each word's probability.

        A topic keeps them as far as the word belongs to it alone, as it does with counted tokens.
        That is why its part is squared.
        """
        has_vector = vectors.any(axis=1, keepdims=True)
        topic_shares = shares(np.square(self.transport.reach(vectors))) * has_vector
        return topic_shares * np.float32(_CREDITED_TOKENS * self.unit / self.tokens.mean())

    def _destinations(self, words: Ints, vectors: Floats, topic: int) -> tuple[Ints, Floats]:
        """Return the word of a topic to which each word sends the most, and that move's cost.

        A word stays itself unless it sends more to another. The word -1 is the rare ones, pooled.
        """
        topic_words = self.transport.words[topic]
        parts, costs = self.transport.moves(vectors, topic)
        sent = parts * self._credit(vectors)[:, topic, None]  # words by the topic's words

        is_seen = (words >= 0) & (words < self.topics.shape[1])
        kept = self.topics[topic].take(words, mode="clip") * is_seen
        kept += (sent * (topic_words == words[:, None])).sum(axis=1)
        stays = kept >= sent.max(axis=1)

        best = sent.argmax(axis=1)
        best_costs = costs[np.arange(len(words)), best]
        return np.where(stays, words, topic_words[best]), np.where(stays, 0, best_costs)

    def _with_rare_words(self, block: Block) -> tuple[Block, WordEvidence, Floats]:
        """Give each document that has rare words one more entry, which stands for all of them.

        Return the block in a small vocabulary of its own, the evidence of that vocabulary, and
        the new entries' vectors.
        """
        documents, counts, vectors = block.pooled_rare_words()
        if not len(documents):
            return block, self.evidence, vectors
        used_words, columns = np.unique(block.words, return_inverse=True)
        rare_columns = len(used_words) + np.arange(len(documents))
        ends = block.indptr[documents + 1]
        extended = Block(
            indptr=block.indptr + documents.searchsorted(np.arange(len(block) + 1)),
            words=np.insert(columns, ends, rare_columns).astype(np.int32),
            weights=np.insert(block.weights, ends, counts * self.unit),
            num_words=len(used_words) + len(documents),
            positions=block.positions,
        )

        background = np.zeros_like(counts)
        word_weights = np.ones_like(counts)
        rare_evidence = WordEvidence.of(self._credit(vectors), background, word_weights)
        return extended, self.evidence.take(used_words).followed_by(rare_evidence), vectors
