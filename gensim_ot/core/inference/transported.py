"""Reads a document through pretrained vectors, so that words which training never saw count too.

`WordTransport` says to which topics each word moves. A word is credited with a few more tokens,
which those topics share. They decide for a word that is rare or unseen, and hardly matter to a
common one, whose own counts say more. The document's shares are then found as for any mixture.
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

CREDITED_TOKENS = 16
_TILE_ROWS = 2**13
_BUILT: WeakKeyDictionary[MixtureModel, TransportedMixture] = WeakKeyDictionary()


class Moves(NamedTuple):
    """A document's words, followed by its rare ones as one, and their way into one topic."""

    masses: Floats  # their parts of the topic's share
    targets: Ints  # the word of the topic to which each sends the most
    costs: Floats


@dataclass(frozen=True, eq=False)
class TransportedMixture(MixtureModel):
    """It reads the mixture's own words, and after them any that only have vectors."""

    meanings: VocabularyVectors
    unit: float  # the weight of one token

    @classmethod
    def of(
        cls, mixture: MixtureModel, meanings: VocabularyVectors, unit: float
    ) -> TransportedMixture:
        """Add vectors to a mixture model, or find that done: its tables are slow to build."""
        kept = _BUILT.get(mixture)
        if kept is None or not kept.meanings.equals(meanings):
            arrays = mixture.topics, mixture.tokens, mixture.background, mixture.word_weights
            _BUILT[mixture] = kept = cls(*arrays, meanings, unit)
        return kept

    def proportions(self, block: Block) -> Floats:
        """Return each topic's share of each document's tokens, its rare words included."""
        if "rare" not in block.metadata:
            return self.evidence.proportions(block)
        block, evidence, _ = self._with_rare_words(block)
        return evidence.proportions(block)

    def moves(self, document: Block, proportions: Floats, topic: int) -> Moves:
        """Explain a topic's share of one document, given as a row of `proportions`."""
        block, evidence, rare_vectors = self._with_rare_words(document)
        masses = block.weights * evidence.responsibilities(proportions, block)[:, topic]
        masses *= proportions[0, topic] / masses.sum()  # the last step of EM has come since

        vectors = np.vstack((self.meanings.of_words(document.words), *rare_vectors))
        parts, costs = self.transport.moves(vectors, topic)
        moving = parts * self._credit(vectors)[:, topic, None]
        words = np.append(document.words, np.full(len(rare_vectors), -1))
        is_seen = (words >= 0) & (words < self.topics.shape[1])
        staying = self.topics[topic].take(words, mode="clip") * is_seen
        staying += (moving * (self.transport.words[topic] == words[:, None])).sum(axis=1)
        stays, places = staying >= moving.max(axis=1), moving.argmax(axis=1)
        targets = np.where(stays, words, self.transport.words[topic, places])
        return Moves(masses, targets, np.where(stays, 0, costs[np.arange(len(words)), places]))

    @cached_property
    def transport(self) -> WordTransport:
        """From all of training's tokens to the topics."""
        tokens = np.maximum(self.tokens, 1e-9 * self.tokens.max())
        has_vector = self.meanings.has_vector[: len(self.background)]
        with serial_blas():
            totals = (tokens.astype(np.float32) @ self.topics + self.background) * has_vector
            return WordTransport.solve(self.topics, tokens, totals, self.meanings.of_words)

    @cached_property
    def evidence(self) -> WordEvidence:
        """That of the counts and the credited tokens together."""
        words, seen = np.arange(len(self.meanings.known_words)), len(self.background)
        chances = np.empty((len(words), len(self.topics)), np.float32)
        with serial_blas():
            for tile in tiles(len(words), _TILE_ROWS):
                chances[tile] = self._credit(self.meanings.of_words(words[tile]))
        chances[:seen] += self.topics.T
        unseen = 0, len(words) - seen
        weights = np.pad(self.word_weights, unseen, constant_values=1)
        return WordEvidence.of(chances, np.pad(self._common, unseen), weights)

    def _credit(self, vectors: Floats) -> Floats:
        """Return words by topics: what the credited tokens add to each word's probability.

        A topic keeps them as far as the word is its own, as with counted tokens: hence the square.
        """
        has_vector = vectors.any(axis=1, keepdims=True)
        owners = shares(np.square(self.transport.reach(vectors))) * has_vector
        return owners * np.float32(CREDITED_TOKENS * self.unit / self.tokens.mean())

    def _with_rare_words(self, block: Block) -> tuple[Block, WordEvidence, Floats]:
        """Add each document's rare words as one entry. Also return those entries' vectors."""
        documents, counts, vectors = block.pooled_rare_words()
        if not len(documents):
            return block, self.evidence, vectors
        known, words = np.unique(block.words, return_inverse=True)
        ends = block.indptr[documents + 1]
        block = Block(
            block.indptr + documents.searchsorted(np.arange(len(block) + 1)),
            np.insert(words, ends, len(known) + np.arange(len(documents))).astype(np.int32),
            np.insert(block.weights, ends, counts * self.unit),
            len(known) + len(documents),
            block.positions,
        )
        no_background, usual = np.zeros_like(counts), np.ones_like(counts)
        rare = WordEvidence.of(self._credit(vectors), no_background, usual)
        return block, self.evidence.take(known).followed_by(rare), vectors
