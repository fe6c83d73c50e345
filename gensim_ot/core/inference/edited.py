"""Shares after merges, splits and drops, which add up to the shares before them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.mixture import MixtureModel
from gensim_ot.core.posteriors import has_content
from gensim_ot.core.solver import Inferencer, Solver


@dataclass(frozen=True, eq=False)
class TopicMapping:
    """What read documents before the edits, and where each of its topics went."""

    mixture: MixtureModel | None
    solver: Solver | None  # where there is no mixture model
    embedding_head: EmbeddingHead | None
    heirs: Floats  # trained topics by present ones: one where that holds a part of it
    splits: Floats  # by present topic, oldest first: one for the parts of each topic that was split
    earlier: TopicMapping | None = None  # if those topics were edited ones themselves

    def renumbered(self, transfer: Floats) -> TopicMapping:
        """Follow one more edit, given as new topics by old."""
        heirs = self.heirs @ transfer.T > 0
        # A part that is merged with another topic is no longer a part.
        is_inside = ((1 - self.splits) @ transfer.T == 0) & transfer.any(axis=1)
        splits = is_inside[is_inside.sum(axis=1) > 1]
        return replace(self, heirs=heirs.astype(np.float32), splits=splits.astype(np.float32))

    @property
    def num_trained(self) -> int:
        """How many topics there were before any edit."""
        return self.earlier.num_trained if self.earlier else len(self.heirs)

    def is_settled(self, topic: int) -> bool:
        """Say whether a topic's share comes from whole trained ones, and not from a division."""
        num_heirs = self.heirs.sum(axis=1)
        return bool(num_heirs.all() and (num_heirs[self.heirs[:, topic] > 0] == 1).all())

    def with_split(self, parts: Ints) -> TopicMapping:
        """Note that some of the present topics were one."""
        row = np.zeros((1, self.heirs.shape[1]), np.float32)
        row[0, parts] = 1
        return replace(self, splits=np.vstack((self.splits, row)))


def kept_in_parts(proportions: Floats, splits: Floats) -> Floats:
    """Keep a split topic's documents in its parts.

    A share that is halved could lose to the next topic's. There, the best part takes all of it.
    """
    undivided = proportions.copy()
    for is_part in splits[::-1] > 0:
        parts = undivided[:, is_part]
        is_best = np.arange(parts.shape[1]) == parts.argmax(axis=1)[:, None]
        undivided[:, is_part] = is_best * parts.sum(axis=1, keepdims=True)
    has_strayed = undivided.argmax(axis=1) != proportions.argmax(axis=1)
    return np.where(has_strayed[:, None], undivided, proportions)


@dataclass(frozen=True, eq=False)
class EditedInferencer(Inferencer):
    """Reads with the trained topics, and hands each one's share on to its heirs.

    The edited topics alone would compete anew: two parts win more than their whole did.
    """

    trained: Inferencer
    present: Inferencer
    heirs: Floats
    splits: Floats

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
        found = kept_in_parts(found, self.splits)
        found[~has_content(block)] = 1
        return shares(found)

    def are_dropped(self, block: Block) -> Mask:
        """Mark the documents that a dropped topic would have led."""
        found = np.zeros(len(block), bool)
        if isinstance(self.trained, EditedInferencer):
            found = self.trained.are_dropped(block)
        is_dropped = self.heirs.sum(axis=1) == 0
        if is_dropped.any():
            found |= is_dropped[self.trained.proportions(block).argmax(axis=1)]
        return found

    @property
    def has_dropped(self) -> bool:
        """Whether any topic was dropped."""
        earlier = isinstance(self.trained, EditedInferencer) and self.trained.has_dropped
        return earlier or not self.heirs.any(axis=1).all()

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.present.responsibilities(self.proportions(block), block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Ask the present topics."""
        return self.present.word_probabilities(proportions, block)
