"""Finds the topics of documents that mix themes, and tells whether they do.

The candidates grow from clusters, and from factors. Each word of a held-out document is predicted
from its other words: once as if all came from one topic, and once as if they came from several.

Topics from the words' side: the vintage factor analysis of Rohe and Zeng (2023).

They are the leading singular vectors, rotated by varimax. Which of those lead is partly chance, so
several numbers of them are rotated, and the topics are the factors on which the rotations agree.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from gensim_ot.core.arrays import Floats, Ints, Mask, shares, unit_rows
from gensim_ot.core.corpus.block import Block, concatenate
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import sublinear_tf, typical_weight
from gensim_ot.core.geometry.clustering import assignment
from gensim_ot.core.geometry.word_space import sample_semantics
from gensim_ot.core.kernels.product import product
from gensim_ot.core.kernels.word_topics import ByWord, WordTopics, cut, pseudo_count
from gensim_ot.core.solver import Initialization, with_background
from gensim_ot.core.workers import Workers

FIRST_PASSES, FINAL_PASSES = 4, 32
_HELD_OUT, _MOST_HELD_OUT = 5, 2**16  # one document in so many, and about so many entries


class MixtureCandidate(NamedTuple):
    """Words by topics, and how well their mixtures predict the held-out words."""

    counts: Floats
    likelihoods: Floats  # by held-out document


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The sample, with damped counts. Topics here are counts, as words by topics."""

    sample: Block
    is_held_out: Mask
    workers: Workers
    least: Floats | None  # the counts that seeded topics keep

    @classmethod
    def of(cls, data: TrainingSet, fixed: Floats | None = None) -> HeldOut:
        """Hold documents out at random, since their order may follow their themes."""
        sample = sublinear_tf(data.sample, typical_weight(data.sample))
        share = min(1 / _HELD_OUT, _MOST_HELD_OUT / len(sample.words))
        held_out = data.rng("held out").permutation(len(sample)) < int(share * len(sample))
        least = None if fixed is None else fixed * sample.word_totals[:, None].astype(np.float32)
        return cls(sample, held_out, data.workers, least)

    def of_clusters(self, clusters: Ints, count: int) -> Floats:
        """Return the clusters' words, without the held-out documents."""
        start = Initialization(self._training, clusters[~self.is_held_out], count)
        return np.ascontiguousarray(start.word_counts().T, np.float32)

    def of_topics(self, topics: Floats) -> Floats:
        """Share each word out among topics of any scale, with a little of the corpus in each."""
        if self.least is not None:
            given = self._given_topics(self.least)
            matches = assignment(unit_rows(np.sqrt(given.T)) @ unit_rows(np.sqrt(topics.T)).T)
            topics = np.where(given.any(axis=0), given, topics[:, matches])
        totals = self._training.word_totals.astype(np.float32)
        return (shares(with_background(topics.T, totals).T) * totals[:, None]).astype(
            np.float32, copy=False
        )

    def grown(self, counts: Floats) -> MixtureCandidate:
        """Take a few passes without the held-out documents, and score the mixture on those."""
        counts = self._improved(counts, self._training, FIRST_PASSES)
        return MixtureCandidate(counts, self.mixture_likelihoods(counts))

    def grown_from(self, topics: Floats) -> MixtureCandidate:
        """Grow the candidate that starts from topics of any scale."""
        return self.grown(self.of_topics(topics))

    def finished(self, candidate: MixtureCandidate) -> Floats:
        """Take more passes, over the whole sample."""
        return self._improved(candidate.counts, self.sample, FINAL_PASSES)

    def parts(self, counts: Floats, sample: Block) -> tuple[Block, Ints]:
        """Cut the sample, with its own weights, by each entry's likeliest topic."""
        likeliest = self._word_topics(counts).likeliest

        def cut_up(blocks: tuple[Block, Block]) -> tuple[Block, Ints]:
            weighted, dampened = blocks
            return cut(weighted, likeliest(dampened))

        pairs = zip(sample.split(), self.sample.split(), strict=True)
        blocks, topics = zip(*self.workers.map(cut_up, pairs), strict=True)
        return concatenate(blocks), np.concatenate(topics)

    def one_theme_likelihoods(self, counts: Floats) -> Floats:
        """Predict each held-out word from the topic that its company is likeliest to have."""
        topics = _smoothed(counts)
        evidence = np.log(topics + _smoothed(counts.sum(axis=1, keepdims=True)))
        return self._likelihood(topics, evidence, partial(softmax, axis=1))

    def mixture_likelihoods(self, counts: Floats) -> Floats:
        """Predict each held-out word from the mixture that its company points to."""
        words = WordTopics.of(topics := _smoothed(counts), self.workers)
        evidence = words.odds.table * words.information[:, None]
        return self._likelihood(topics, evidence, lambda others: shares(others.clip(1e-6)))

    @cached_property
    def _training(self) -> Block:
        return self.sample.select(~self.is_held_out)

    @cached_property
    def _held_out(self) -> list[Block]:
        return self.sample.select(self.is_held_out).split()

    def _improved(self, counts: Floats, documents: Block, passes: int) -> Floats:
        by_word = ByWord.of(documents)
        for _ in range(passes):
            counts = self._word_topics(counts).counts_by_word(by_word, self.workers)
        return self._with_fixed(counts)

    def _given_topics(self, least: Floats) -> Floats:
        """Return what sets apart the documents that hold any fixed words of each topic."""
        counts, totals = self.sample.to_csr(), self.sample.word_totals[:, None]
        # Squared, so that a document with several of the words outweighs a passing mention.
        theirs = counts.T @ np.square(counts @ (least / totals.clip(1e-30)))
        return np.maximum(theirs - theirs.sum(axis=0) * totals / totals.sum(), 0)

    def _word_topics(self, counts: Floats) -> WordTopics:
        return WordTopics.of(_smoothed(self._with_fixed(counts)), self.workers)

    def _with_fixed(self, counts: Floats) -> Floats:
        return counts if self.least is None else np.maximum(counts, self.least)

    def _likelihood(
        self, topics: Floats, evidence: Floats, proportions: Callable[[Floats], Floats]
    ) -> Floats:
        def score(block: Block) -> Floats:
            own = block.weights[:, None] * evidence[block.words]
            others = product(block.arrays, evidence)[block.rows] - own
            chances = np.einsum("ek,ek->e", proportions(others), topics[block.words])
            logs = block.weights * np.log(chances)
            return np.bincount(block.rows, logs, len(block)).astype(np.float64)

        return np.concatenate([[], *self.workers.map(score, self._held_out)])


def _smoothed(counts: Floats) -> Floats:
    counts = counts + pseudo_count(counts.shape[1])
    return np.divide(counts, counts.sum(axis=0), out=counts)


MOST_FACTORS = 256  # each step of the rotation takes their square, times the words
_SPARE_DIMENSIONS, _ROTATED_WORDS = 24, 2048
_MOST_VARIMAX_STEPS, _VARIMAX_TOLERANCE = 100, 1e-4


def factor_topics(data: TrainingSet, count: int) -> Floats:
    """Return words by topics, at any scale. A topic beyond the sample's rank is all zero."""
    latent = sample_semantics(data, count + _SPARE_DIMENSIONS)
    squares, axes = np.linalg.eigh(latent.T @ latent)
    rank = int(np.count_nonzero(squares > 1e-6 * squares[-1]))
    vectors = latent @ (axes[:, -rank:] / np.sqrt(squares[-rank:]))
    topics = _rotated(vectors[:, -min(count, rank) :]).T
    topics *= np.sqrt(data.sample.word_totals)[:, None]
    return np.pad(topics, ((0, 0), (0, count - topics.shape[1])))


def _rotated(loadings: Floats) -> Floats:
    """Return factors by words: the side of each on which its words stand out, as a unit row."""
    heaviest = np.argsort(-np.square(loadings).sum(axis=1))[:_ROTATED_WORDS]
    loadings = loadings @ varimax(loadings[heaviest])
    loadings *= np.sign((np.square(loadings) * loadings).sum(axis=0))
    return unit_rows(np.maximum(loadings, 0).T)


def varimax(loadings: Floats) -> Floats:
    """Return the rotation that maximises the variance of each column's squares (Kaiser, 1958)."""
    rotation, criterion = np.eye(loadings.shape[1], dtype=loadings.dtype), 0.0
    for _ in range(_MOST_VARIMAX_STEPS):
        squares = np.square(rotated := loadings @ rotation)
        left, values, right = np.linalg.svd(loadings.T @ (rotated * (squares - squares.mean(0))))
        rotation, criterion, before = left @ right, values.sum(), criterion
        if criterion <= before * (1 + _VARIMAX_TOLERANCE):
            break
    return rotation
