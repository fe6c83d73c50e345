"""Shares the words of documents that mix themes out among topics, and cuts them into parts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.kernels import context
from gensim_ot.kernels.padding import Padded
from gensim_ot.kernels.product import product
from gensim_ot.support.arrays import Floats, Ints, shares


@dataclass(frozen=True, eq=False)
class WordTopics:
    """What each word says about topics. `gensim_ot.kernels.context` has the rule that it serves."""

    odds: Padded  # words by topics; each row sums to one
    information: Floats  # by word: how far that row is from even, which weighs its evidence

    @classmethod
    def of(cls, probabilities: Floats) -> WordTopics:
        """Take positive probabilities, as words by topics."""
        odds = shares(probabilities.astype(np.float32, copy=False))
        information = np.einsum("wk,wk->w", odds, np.log(odds * odds.shape[1]))
        return cls(Padded.of(odds), np.maximum(information, 1e-6))

    def counts(self, block: Block) -> Floats:
        """Return words by topics: the weight of each word that each topic takes."""
        return context.expected_counts(block.arrays, self._evidence(block), self.odds)

    def likeliest(self, block: Block) -> Ints:
        """Return the topic of each entry."""
        return context.likeliest_topics(block.arrays, self._evidence(block), self.odds)

    def presence(self, block: Block) -> Floats:
        """Return documents by topics: from one for the most evidence to zero for the least."""
        evidence = product((*block.arrays[:2], self._evidence(block)), self.odds)
        evidence -= evidence.min(axis=1, keepdims=True)
        return evidence / evidence.max(axis=1, keepdims=True).clip(1e-30)

    def _evidence(self, block: Block) -> Floats:
        return block.weights * self.information.take(block.words)


def pseudo_count(num_topics: int) -> np.float32:
    """Return each word's count in each topic a priori, so that a rare word belongs to none."""
    return np.float32(num_topics**-0.5)


def cut(block: Block, topics: Ints) -> tuple[Block, Ints]:
    """Make a part of each document's entries of one topic, and also return each part's topic.

    A part has its document's position.
    """
    rows = block.rows
    keys = rows * (topics.max(initial=0) + 1) + topics
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    arrays = np.append(starts, len(order)), block.words[order], block.weights[order]
    return Block(*arrays, block.num_words, block.positions[rows[starts]]), topics[order[starts]]
