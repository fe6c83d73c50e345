"""Finds the topics of documents that mix themes, and measures how well they predict words.

The topics start as factors: the leading singular vectors, rotated by varimax. That is the vintage
factor analysis of Rohe and Zeng (2023). A few passes then share each word out among them, by the
other words of its document.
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
from gensim_ot.core.kernels.mixtures import ByWord, WordTopics, cut, pseudo_count
from gensim_ot.core.kernels.product import product
from gensim_ot.core.solver import Initialization, with_background
from gensim_ot.core.workers import Workers

MOST_FACTORS = 256  # each step of the rotation takes their square, times the words
_SPARE_DIMENSIONS = 24  # since a randomised SVD has its last few directions wrong
_ROTATED_WORDS = 2048  # the heaviest decide the rotation
_MOST_VARIMAX_STEPS = 100
_VARIMAX_TOLERANCE = 1e-4
_FIRST_PASSES = 3  # at most, before the mixture is scored
_FINAL_PASSES = 16  # at most, if it is chosen
_TOLERANCE = 0.005  # the passes end when one moves a smaller share of the words to other topics
_HELD_OUT_SHARE = 1 / 5  # of the documents
_MOST_HELD_OUT = 2**16  # entries


def factor_topics(data: TrainingSet, count: int) -> Floats:
    """Return words by topics, at any scale. A topic beyond the sample's rank is all zero."""
    latent = sample_semantics(data, count + _SPARE_DIMENSIONS)
    eigenvalues, axes = np.linalg.eigh(latent.T @ latent)
    rank = int(np.count_nonzero(eigenvalues > 1e-6 * eigenvalues[-1]))
    singular_vectors = latent @ (axes[:, -rank:] / np.sqrt(eigenvalues[-rank:]))
    loadings = singular_vectors[:, -min(count, rank) :]

    heaviest = np.argsort(-np.square(loadings).sum(axis=1))[:_ROTATED_WORDS]
    loadings = loadings @ varimax(loadings[heaviest])
    # A factor's sign is free. Its topic is the side on which its words stand out.
    loadings *= np.sign((np.square(loadings) * loadings).sum(axis=0))
    topics = unit_rows(np.maximum(loadings, 0).T).T
    topics *= np.sqrt(data.sample.word_totals)[:, None]
    return np.pad(topics, ((0, 0), (0, count - topics.shape[1])))


def varimax(loadings: Floats) -> Floats:
    """Return the rotation that maximises the variance of each column's squares (Kaiser, 1958)."""
    rotation = np.eye(loadings.shape[1], dtype=loadings.dtype)
    criterion = 0.0
    for _ in range(_MOST_VARIMAX_STEPS):
        rotated = loadings @ rotation
        squares = np.square(rotated)
        gradient = loadings.T @ (rotated * (squares - squares.mean(axis=0)))
        left, values, right = np.linalg.svd(gradient)
        rotation = left @ right
        if values.sum() <= criterion * (1 + _VARIMAX_TOLERANCE):
            break
        criterion = values.sum()
    return rotation


class MixtureCandidate(NamedTuple):
    """Topics, and how well their mixtures predict the held-out words."""

    counts: Floats  # words by topics
    likelihoods: Floats  # by held-out document


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The sample, split into documents that topics are fitted to and others that score them.

    Each word of a held-out document is predicted from its other words: either as if all came from
    one topic, or as if they came from several. Topics here are counts, as words by topics.
    """

    sample: Block  # as sublinear tf
    is_held_out: Mask
    workers: Workers
    seed_counts: Floats | None  # words by topics: the least that seeded topics keep

    @classmethod
    def of(cls, data: TrainingSet, seed_shares: Floats | None = None) -> HeldOut:
        """Hold documents out at random, since their order may follow their themes."""
        sample = sublinear_tf(data.sample, typical_weight(data.sample))
        share = min(_HELD_OUT_SHARE, _MOST_HELD_OUT / len(sample.words))
        is_held_out = data.rng("held out").permutation(len(sample)) < int(share * len(sample))
        seed_counts = None
        if seed_shares is not None:
            seed_counts = seed_shares * sample.word_totals[:, None].astype(np.float32)
        return cls(sample, is_held_out, data.workers, seed_counts)

    def of_clusters(self, clusters: Ints, count: int) -> Floats:
        """Count the clusters' words, without the held-out documents."""
        training = Initialization(self._training, clusters[~self.is_held_out], count)
        return np.ascontiguousarray(training.word_counts().T, np.float32)

    def of_topics(self, topics: Floats) -> Floats:
        """Share each word's count out among topics of any scale."""
        if self.seed_counts is not None:
            # Each seeded topic takes the place of the topic that is most like it.
            seeded = self._seeded_topics(self.seed_counts)
            matches = assignment(unit_rows(np.sqrt(seeded.T)) @ unit_rows(np.sqrt(topics.T)).T)
            topics = np.where(seeded.any(axis=0), seeded, topics[:, matches])
        totals = self._training.word_totals.astype(np.float32)
        counts = shares(with_background(topics.T, totals).T) * totals[:, None]
        return counts.astype(np.float32, copy=False)

    def grown(self, counts: Floats) -> MixtureCandidate:
        """Take a few passes without the held-out documents, and score the mixture on those."""
        counts = self._improved(counts, self._training, _FIRST_PASSES)
        return MixtureCandidate(counts, self.mixture_likelihoods(counts))

    def grown_from(self, topics: Floats) -> MixtureCandidate:
        """Do as `grown` does, from topics of any scale."""
        return self.grown(self.of_topics(topics))

    def finished(self, counts: Floats) -> Floats:
        """Take more passes, over the whole sample."""
        return self._improved(counts, self.sample, _FINAL_PASSES)

    def parts(self, counts: Floats, sample: Block) -> tuple[Block, Ints]:
        """Cut the sample, with its own weights, by each entry's likeliest topic."""
        word_topics = self._word_topics(counts)

        def cut_up(blocks: tuple[Block, Block]) -> tuple[Block, Ints]:
            plain, sublinear = blocks
            return cut(plain, word_topics.likeliest(sublinear))

        pairs = zip(sample.split(), self.sample.split(), strict=True)
        parts, topics = zip(*self.workers.map(cut_up, pairs), strict=True)
        return concatenate(parts), np.concatenate(topics)

    def one_theme_likelihoods(self, counts: Floats) -> Floats:
        """Predict each held-out word from the one topic that its document's other words suggest."""
        topics = _smoothed(counts)
        background = _smoothed(counts.sum(axis=1, keepdims=True))
        return self._likelihoods(topics, np.log(topics + background), partial(softmax, axis=1))

    def mixture_likelihoods(self, counts: Floats) -> Floats:
        """Predict each held-out word from the mixture that its document's other words suggest."""
        topics = _smoothed(counts)
        word_topics = WordTopics.of(topics, self.workers)
        evidence = word_topics.odds.table * word_topics.information[:, None]
        return self._likelihoods(topics, evidence, lambda sums: shares(sums.clip(1e-6)))

    @cached_property
    def _training(self) -> Block:
        return self.sample.select(~self.is_held_out)

    @cached_property
    def _held_out(self) -> list[Block]:
        return self.sample.select(self.is_held_out).split()

    def _improved(self, counts: Floats, documents: Block, most_passes: int) -> Floats:
        """Take passes until the counts settle.

        After a first jump, they drift the same way for many passes. So each later step is doubled,
        which halves their number (over-relaxation).
        """
        by_word = ByWord.of(documents)
        start = counts
        for done in range(most_passes):
            counts = self._word_topics(start).counts_by_word(by_word, self.workers)
            step = counts - start
            if np.abs(step).sum() / 2 < _TOLERANCE * counts.sum():
                break
            is_first_pass = done == 0
            start = counts if is_first_pass else np.maximum(counts + step, 0)
        return self._with_seeds(counts)

    def _seeded_topics(self, seed_counts: Floats) -> Floats:
        """Return what sets apart the documents that hold each topic's seed words."""
        documents = self.sample.to_csr()
        totals = self.sample.word_totals[:, None]
        # Squared, so that a document with several of the words outweighs a passing mention.
        weights = np.square(documents @ (seed_counts / totals.clip(1e-30)))
        observed = documents.T @ weights
        expected = observed.sum(axis=0) * totals / totals.sum()
        return np.maximum(observed - expected, 0)

    def _word_topics(self, counts: Floats) -> WordTopics:
        return WordTopics.of(_smoothed(self._with_seeds(counts)), self.workers)

    def _with_seeds(self, counts: Floats) -> Floats:
        return counts if self.seed_counts is None else np.maximum(counts, self.seed_counts)

    def _likelihoods(
        self, topics: Floats, evidence: Floats, as_proportions: Callable[[Floats], Floats]
    ) -> Floats:
        """Return each held-out document's log-likelihood.

        `evidence` has words by topics. `as_proportions` takes its sum over a word's fellows.
        """

        def score(block: Block) -> Floats:
            of_word = block.weights[:, None] * evidence[block.words]
            of_others = product(block.arrays, evidence)[block.rows] - of_word
            chances = np.einsum("ek,ek->e", as_proportions(of_others), topics[block.words])
            logs = block.weights * np.log(chances)
            return np.bincount(block.rows, logs, len(block)).astype(np.float64)

        return np.concatenate([[], *self.workers.map(score, self._held_out)])


def _smoothed(counts: Floats) -> Floats:
    """Turn counts into each topic's probabilities of the words."""
    counts = counts + pseudo_count(counts.shape[1])
    return np.divide(counts, counts.sum(axis=0), out=counts)
