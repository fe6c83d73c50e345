"""Finds the text that a corpus repeats, so that training can leave it out.

*Boilerplate* is a footer or a signature within many documents. *Copies* are whole documents that
occur many times over, such as stock replies. Either would take a topic for itself, or join
documents that have nothing else in common.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, first_copies
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.workers import Workers

_SEARCHED_DOCUMENTS = 2000  # for boilerplate
_SEARCHED_WORDS = 1000  # the commonest
# A template must be in so many documents, and in this share of them.
_LEAST_DOCUMENTS = 20
_LEAST_SHARE = 0.05
# It has this many words or, if it is very common, adds the second number to the mean document.
_LEAST_WORDS = 8
_LEAST_MEAN_WORDS = 2.5
_NEARLY_ALL = 0.9
_FIXED = 0.7  # the share of its documents in which a word has its least count; chance gives 0.4
_MOST_TEMPLATES = 20
_LEAST_STRUCTURE = 1.1  # times the leading singular value of shuffled documents
_POWER_STEPS = 15

_ODD = np.uint64(0x9E3779B97F4A7C15)  # the multiplier of Fibonacci hashing


class Template(NamedTuple):
    """The words of one footer or signature, and how often it has each."""

    words: Ints  # ascending
    counts: Floats


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """A corpus's templates, as compressed sparse rows."""

    indptr: Ints = field(default_factory=lambda: np.zeros(1, np.int64))
    words: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    counts: Floats = field(default_factory=lambda: np.empty(0, np.float32))

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def remaining(self, block: Block) -> Floats:
        """Return each entry's weight without the templates that its document holds."""
        weights = block.weights
        for words, counts in self._templates:
            places = words.searchsorted(block.words).clip(max=len(words) - 1)
            is_shared = (words[places] == block.words) & (weights > 0)
            holds_it = block.sum_by_document(is_shared) >= _NEARLY_ALL * len(words)
            weights = np.maximum(weights - counts[places] * (is_shared & holds_it[block.rows]), 0)
        return weights

    def strip(self, block: Block) -> Block:
        """Take the templates out of a block."""
        if not len(self):
            return block
        weights = self.remaining(block)
        return block.reweighted(weights).where(weights > 0)

    def including(self, sample: Block, rng: np.random.Generator) -> Boilerplate:
        """Add the templates that a sample repeats."""
        boilerplate = self
        while len(boilerplate) < _MOST_TEMPLATES:
            template = _commonest_template(boilerplate.strip(sample), rng)
            if template is None:
                break
            boilerplate = Boilerplate(
                indptr=np.append(boilerplate.indptr, len(boilerplate.words) + len(template.words)),
                words=np.append(boilerplate.words, template.words).astype(np.int32),
                counts=np.append(boilerplate.counts, template.counts).astype(np.float32),
            )
        return boilerplate

    @cached_property
    def _templates(self) -> list[Template]:
        spans = (slice(start, stop) for start, stop in pairwise(self.indptr) if stop > start)
        return [Template(self.words[span], self.counts[span]) for span in spans]


def _commonest_template(sample: Block, rng: np.random.Generator) -> Template | None:
    """Return the commonest set of words that come together, each a fixed number of times."""
    searched = sample.select(rng.random(len(sample)) * len(sample) < _SEARCHED_DOCUMENTS)
    num_documents = np.count_nonzero(searched.sizes)
    least_documents = max(_LEAST_DOCUMENTS, _LEAST_SHARE * num_documents)
    frequencies = np.bincount(searched.words, minlength=searched.num_words)
    words = np.argsort(-frequencies, kind="stable")[:_SEARCHED_WORDS]
    words = np.sort(words[frequencies[words] >= least_documents])
    frequencies = frequencies[words]
    counts = searched.to_csr()[:, words].toarray()
    present = (counts > 0).astype(np.float32)
    # Row i marks the words that nearly always come with word i.
    companions = present.T @ present >= _NEARLY_ALL * frequencies[:, None]

    def is_long_enough(length: Ints, documents: Ints) -> Mask:
        return (length >= _LEAST_WORDS) | (length * documents >= _LEAST_MEAN_WORDS * num_documents)

    # A template has some word that hardly occurs outside it, whose companions are the others.
    is_untried = is_long_enough(companions.sum(axis=1), frequencies)
    for anchor in np.argsort(-frequencies, kind="stable"):
        if not is_untried[anchor]:
            continue
        members = np.flatnonzero(companions[anchor])
        holds_them = present[:, members].mean(axis=1) >= _NEARLY_ALL
        if holds_them.sum() < least_documents:
            continue
        their_counts = counts[np.ix_(holds_them, members)]
        usual = np.quantile(their_counts, 1 - _NEARLY_ALL, axis=0, method="higher")
        is_fixed = ((their_counts == usual).mean(axis=0) >= _FIXED) & (usual > 0)
        if not is_long_enough(is_fixed.sum(), holds_them.sum()):
            continue
        if _say_more(sample, words[members], rng):
            return Template(words[members][usual > 0], usual[usual > 0])
        is_untried[members[is_fixed]] = False
    return None


def _say_more(sample: Block, words: Ints, rng: np.random.Generator) -> bool:
    """Say whether the documents that hold some words have themes beyond those words.

    If they have none, the words are their subject and no boilerplate, as in an automatic alert.
    """
    is_inside = np.isin(sample.words, words)
    holds_them = sample.sum_by_document(is_inside) >= _NEARLY_ALL * len(words)
    rest = sample.where(~is_inside).select(holds_them).to_csr()[: 2 * _SEARCHED_DOCUMENTS].tocoo()
    if rest.nnz < 2 * rest.shape[0]:
        return False
    by_chance = _leading_singular_value(rest.row, rng.permutation(rest.col), rng)
    return _leading_singular_value(rest.row, rest.col, rng) > _LEAST_STRUCTURE * by_chance


def _leading_singular_value(rows: Ints, columns: Ints, rng: np.random.Generator) -> float:
    """Return that of the centred and standardised presence of words, by the power method."""
    present = sparse.csr_matrix((np.ones(len(rows)), (rows, columns)))
    sizes = np.maximum(np.ravel(present.sum(axis=1)), 1)
    # Rare words are held back, since two of them in one document would make a perfect theme.
    frequencies = np.ravel(present.sum(axis=0)) + _LEAST_DOCUMENTS
    matrix = sparse.diags(sizes**-0.5) @ present @ sparse.diags(frequencies**-0.5)
    trivial = np.sqrt(sizes / sizes.sum())  # the direction that only says how long a document is

    def centred(vector: Floats) -> Floats:
        return vector - trivial * (trivial @ vector)

    vector: Floats = rng.standard_normal(len(sizes))
    eigenvalue = 0.0
    for _ in range(_POWER_STEPS):
        vector = centred(matrix @ (matrix.T @ centred(vector)))
        eigenvalue = float(np.linalg.norm(vector))
        vector /= eigenvalue or 1.0
    return eigenvalue**0.5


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
        is_surplus = surplus(hashes)
        if not is_surplus.any():
            return None
        thinned = np.unique(hashes[is_surplus])
        return cls(thinned, sample.positions[np.isin(hashes, thinned) & ~is_surplus])

    def thin(self, block: Block) -> Block:
        """Empty the surplus copies."""
        is_copy = np.isin(bag_hashes(block), self.hashes)
        is_surplus = is_copy & ~np.isin(block.positions, self.kept)
        if not is_surplus.any():
            return block
        return block.where(~is_surplus.repeat(block.sizes))


def surplus(hashes: Ints) -> Mask:
    """Let ``m`` copies count ``1 + log m`` times, as a repeated word does, and mark the rest.

    ``m`` is in units of the usual number, so a corpus that is repeated whole loses nothing.
    """
    _, groups, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    usual = np.median(sizes)
    allowed = np.ceil(usual * (1 + np.log(np.maximum(sizes / usual, 1))))
    group_starts = (sizes.cumsum() - sizes).repeat(sizes)
    ranks = np.empty(len(hashes), np.int64)  # of each copy, within its group
    ranks[np.argsort(groups, kind="stable")] = np.arange(len(hashes)) - group_starts
    return ranks >= allowed[groups]


def distinct_points(points: Floats) -> Mask:
    """Mark the first copy of each vector that is not zero."""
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
    """Return 64 bits per document: the sum of its entries' hashes, so their order is no matter."""
    bits = block.words.astype(np.uint64) << np.uint64(32) | block.weights.view(np.uint32)
    for shift in np.uint64(32), np.uint64(29):
        bits = bits * _ODD
        bits = bits ^ bits >> shift
    sums = np.concatenate((np.zeros(1, np.uint64), bits.cumsum()))
    return np.diff(sums[block.indptr])
