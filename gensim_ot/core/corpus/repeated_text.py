"""Finds footers, signatures and other text that many documents repeat, and takes it out.

Thins out documents that occur many times over, such as stock replies, for training.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.workers import Workers

_PROBED_DOCUMENTS, _PROBED_WORDS = 2000, 1000
_LEAST_DOCUMENTS, _LEAST_SHARE = 20, 0.05
_NEARLY_ALL = 0.9
_FIXED = 0.7  # the share of its documents in which a word has its least count; chance gives 0.4
# A passage has this many words or, if it is commoner, adds as many to the mean document.
_LEAST_WORDS, _LEAST_MEAN_WORDS = 8, 2.5
_MOST_PASSAGES = 20
_STRUCTURE, _POWER_STEPS = 1.1, 15


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """Passages, as the compressed sparse rows of their words' counts."""

    indptr: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    words: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    counts: Floats = field(default_factory=lambda: np.empty(0, np.float32))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def remaining(self, block: Block) -> Floats:
        """Return each entry's weight without the passages that its document holds."""
        weights = block.weights
        for words, counts in self._passages:
            places = words.searchsorted(block.words).clip(max=len(words) - 1)
            shared = (words[places] == block.words) & (weights > 0)
            holds = block.sum_by_document(shared) >= _NEARLY_ALL * len(words)
            weights = np.maximum(weights - counts[places] * (shared & holds[block.rows]), 0)
        return weights

    def strip(self, block: Block) -> Block:
        """Take the passages out of a block."""
        if not len(self):
            return block
        weights = self.remaining(block)
        return block.reweighted(weights).where(weights > 0)

    def including(self, sample: Block, rng: np.random.Generator) -> Boilerplate:
        """Add the passages that a sample repeats."""
        found = self
        while len(found) < _MOST_PASSAGES and (passage := _find(found.strip(sample), rng)):
            words, counts = passage
            found = Boilerplate(
                np.append(found.indptr, len(found.words) + len(words)),
                np.append(found.words, words).astype(np.int32),
                np.append(found.counts, counts).astype(np.float32),
            )
        return found

    @cached_property
    def _passages(self) -> list[tuple[Ints, Floats]]:
        return [(self.words[a:b], self.counts[a:b]) for a, b in pairwise(self.indptr) if b > a]


def _find(sample: Block, rng: np.random.Generator) -> tuple[Ints, Floats] | None:
    """Return the commonest set of words that come together, each a fixed number of times."""
    whole, sample = sample, sample.select(rng.random(len(sample)) * len(sample) < _PROBED_DOCUMENTS)
    matrix, documents = sample.to_csr(), np.count_nonzero(sample.sizes)
    frequency = np.bincount(sample.words, minlength=sample.num_words)
    least = max(_LEAST_DOCUMENTS, _LEAST_SHARE * documents)
    words = np.argsort(-frequency, kind="stable")[:_PROBED_WORDS]
    words = np.sort(words[frequency[words] >= least])
    counts = matrix[:, words].toarray()
    present = (counts > 0).astype(np.float32)
    companions = present.T @ present >= _NEARLY_ALL * frequency[words, None]

    def is_long_enough(size: Ints, holding: Ints) -> Mask:
        return (size >= _LEAST_WORDS) | (size * holding >= _LEAST_MEAN_WORDS * documents)

    # A passage has some word that hardly occurs outside it, whose companions are the others.
    untried = is_long_enough(companions.sum(axis=1), frequency[words])
    for anchor in np.argsort(-frequency[words], kind="stable"):
        if not untried[anchor]:
            continue
        own = np.flatnonzero(companions[anchor])
        holds = present[:, own].mean(axis=1) >= _NEARLY_ALL
        if holds.sum() < least:
            continue
        theirs = counts[np.ix_(holds, own)]
        usual = np.quantile(theirs, 1 - _NEARLY_ALL, axis=0, method="higher")
        fixed = ((theirs == usual).mean(axis=0) >= _FIXED) & (usual > 0)
        if is_long_enough(fixed.sum(), holds.sum()):
            inside = np.isin(whole.words, words[own])
            holding = whole.sum_by_document(inside) >= _NEARLY_ALL * len(own)
            if _has_themes(
                whole.where(~inside).select(holding).to_csr()[: 2 * _PROBED_DOCUMENTS], rng
            ):
                return words[own][usual > 0], usual[usual > 0]
            untried[own[fixed]] = False
    return None


def _has_themes(rest: sparse.csr_matrix, rng: np.random.Generator) -> bool:
    """Say whether some words go together more than by chance.

    If none do, the passage is all that its documents say, as in an automatic alert.
    """
    entries = rest.tocoo()
    if entries.nnz < 2 * rest.shape[0]:
        return False
    chance = _strongest_contrast(entries.row, rng.permutation(entries.col), rng)
    return bool(_strongest_contrast(entries.row, entries.col, rng) > _STRUCTURE * chance)


def _strongest_contrast(rows: Ints, columns: Ints, rng: np.random.Generator) -> float:
    """Return the largest singular value of centred, standardised presence, by power steps."""
    present = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)))
    sizes = np.maximum(np.ravel(present.sum(axis=1)), 1)
    frequency = np.ravel(present.sum(axis=0))
    # Rare words are held back, since two of them in one document would make a perfect theme.
    matrix = (
        sparse.diags(sizes**-0.5) @ present @ sparse.diags((frequency + _LEAST_DOCUMENTS) ** -0.5)
    )
    level = np.sqrt(sizes / sizes.sum())
    vector, value = rng.standard_normal(len(sizes)), 0.0
    for _ in range(_POWER_STEPS):
        vector = matrix @ (matrix.T @ (vector - level * (level @ vector)))
        value = float(np.linalg.norm(vector := vector - level * (level @ vector)))
        vector /= value or 1.0
    return value**0.5


_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Copies:
    """The documents that have too many copies, and the few of each that training sees."""

    hashes: Ints
    kept: Ints  # positions in the corpus

    @classmethod
    def find(cls, sample: Block, workers: Workers) -> Copies | None:
        """Choose the copies to keep, or return ``None`` if there is no surplus."""
        sample = sample.select(sample.sizes > 0)
        hashes = np.concatenate(list(workers.map(bag_hashes, sample.split())))
        if not (extra := surplus(hashes)).any():
            return None
        thinned = np.unique(hashes[extra])
        return cls(thinned, sample.positions[np.isin(hashes, thinned) & ~extra])

    def thin(self, block: Block) -> Block:
        """Empty the surplus copies."""
        extra = np.isin(bag_hashes(block), self.hashes) & ~np.isin(block.positions, self.kept)
        return block.where(~extra.repeat(block.sizes)) if extra.any() else block


def surplus(hashes: Ints) -> Mask:
    """Let ``m`` copies count ``1 + log m`` times, as a repeated word does, and mark the rest.

    ``m`` is in units of the usual number, so a corpus that is repeated whole loses nothing.
    """
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    usual = np.median(sizes)
    allowed = np.ceil(usual * (1 + np.log(np.maximum(sizes / usual, 1))))
    ranks = np.empty(len(hashes), np.int64)
    firsts = (sizes.cumsum() - sizes).repeat(sizes)
    ranks[np.argsort(groups, kind="stable")] = np.arange(len(hashes)) - firsts
    return ranks >= allowed[groups]


def distinct_points(points: Floats) -> Mask:
    """Mark the first copy of each point that is not zero."""
    return first_copies(point_hashes(points)) & points.any(axis=1)


def document_hashes(block: Block) -> Ints:
    """Return 64 bits per document, from its words, its rare words and any embedding."""
    hashes = bag_hashes(block)
    documents, _, vectors = block.pooled_rare_words()
    if len(documents):
        hashes[documents] += point_hashes(vectors).view(np.uint64)
    if "projected" in block.metadata:
        hashes += point_hashes(block.metadata["projected"]).view(np.uint64)
    return hashes


def point_hashes(points: Floats) -> Ints:
    """Return 64 bits per unit vector, which an encoder's rounding seldom changes."""
    factors = np.full(points.shape[1], _ODD).cumprod().view(np.int64)
    return np.rint(points * 1024).astype(np.int16) @ factors


def bag_hashes(block: Block) -> Ints:
    """Return 64 bits per document, which do not depend on the order of its entries."""
    bits = (block.words.astype(np.uint64) << np.uint64(32) | block.weights.view(np.uint32)) * _ODD
    bits = (bits ^ bits >> np.uint64(32)) * _ODD
    sums = np.concatenate((np.zeros(1, np.uint64), (bits ^ bits >> np.uint64(29)).cumsum()))
    return np.diff(sums[block.indptr])
