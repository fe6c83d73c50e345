"""Shares after merges, splits and drops, which add up to the shares before them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.inference.mixture import MixtureModel
from gensim_ot.inference.teacher import Teacher
from gensim_ot.solvers.base import Inferencer, Solver
from gensim_ot.solvers.posteriors import has_content
from gensim_ot.support.arrays import Floats, shares


@dataclass(frozen=True, eq=False)
class Unedited:
    """What read documents before the edits, and where each of its topics went."""

    mixture: MixtureModel | None
    solver: Solver | None  # where there is no mixture model
    teacher: Teacher | None
    heirs: Floats  # trained topics by present ones: one where that holds a part of it

    def renumbered(self, transfer: Floats) -> Unedited:
        """Follow one more edit, given as new topics by old."""
        return replace(self, heirs=(self.heirs @ transfer.T > 0).astype(np.float32))


@dataclass(frozen=True, eq=False)
class EditedInferencer(Inferencer):
    """Reads with the trained topics, and hands each one's share on to its heirs.

    The edited topics alone would compete anew: two parts win more than their whole did.
    """

    trained: Inferencer
    present: Inferencer
    heirs: Floats

    @property
    def topics(self) -> Floats:  # type: ignore[override]
        """The present ones."""
        return self.present.topics

    def proportions(self, block: Block) -> Floats:
        """Let the present topics divide a share that has several heirs, or none."""
        heirs = np.where(self.heirs.any(axis=1, keepdims=True), self.heirs, np.float32(1))
        trained, is_whole = self.trained.proportions(block), heirs.sum(axis=1) == 1
        found = trained[:, is_whole] @ heirs[is_whole]
        if not is_whole.all():
            weights, divided = np.maximum(self.present.proportions(block), 1e-30), heirs[~is_whole]
            found += (trained[:, ~is_whole] / (weights @ divided.T)) @ divided * weights
        found[~has_content(block)] = 1
        return shares(found)

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.present.responsibilities(self.proportions(block), block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the present topics."""
        return self.present.word_probabilities(proportions, block)
