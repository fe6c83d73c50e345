"""Thins out documents that occur many times over, such as stock replies, for training."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.support.arrays import Floats, Ints, Mask, first_copies
from gensim_ot.support.workers import Workers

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
    if "points" in block.metadata:
        hashes += point_hashes(block.metadata["points"]).view(np.uint64)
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
