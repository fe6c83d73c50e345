"""Inference after merges, splits and drops, whose shares add up to the shares before the edits.

If the edited topics read a document by themselves, they would compete anew: two parts win more than
their whole did, and the shares of untouched topics move. So the *trained* topics go on reading, and
each one's share is handed to the *present* topics that it has become.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, Mask, shares
from gensim_ot.core.corpus.block import Block, has_content
from gensim_ot.core.inference.embedding_head import EmbeddingHead
from gensim_ot.core.inference.mixture import MixtureModel
from gensim_ot.core.solver import Inferencer, Solver


@dataclass(frozen=True, eq=False)
class TopicMapping:
    """What read documents before the edits, and which present topics each trained one became."""

    mixture: MixtureModel | None
    solver: Solver | None  # only where there is no mixture model
    embedding_head: EmbeddingHead | None
    # Trained topics by present ones: one where the present topic holds some of the trained one.
    mapping: Floats
    # Splits, the oldest first, by present topics: one where the topic is a part from that split.
    splits: Floats
    earlier: TopicMapping | None = None  # if the trained topics had been edited themselves

    @property
    def num_trained(self) -> int:
        """How many topics there were before any edit."""
        if self.earlier is not None:
            return self.earlier.num_trained
        return len(self.mapping)

    def renumbered(self, transfer: Floats) -> TopicMapping:
        """Follow one more edit, whose transfer matrix has new topics by old."""
        mapping = (self.mapping @ transfer.T) > 0

        # A topic is a part from a split if it is made of that split's parts, and of nothing else.
        from_outside = (1 - self.splits) @ transfer.T
        is_part = (from_outside == 0) & transfer.any(axis=1)
        splits = is_part[is_part.sum(axis=1) > 1]
        return replace(self, mapping=mapping.astype(np.float32), splits=splits.astype(np.float32))

    def with_split(self, parts: Ints) -> TopicMapping:
        """Note that some of the present topics are the parts of one."""
        is_part = np.zeros((1, self.mapping.shape[1]), np.float32)
        is_part[0, parts] = 1
        return replace(self, splits=np.vstack((self.splits, is_part)))

    def has_whole_shares(self, topic: int) -> bool:
        """Say whether a present topic's share is a sum of whole shares of trained topics.

        It is not if the topic is a part of a trained one, or if any topic was dropped: a dropped
        topic's share is divided among all the others.
        """
        num_targets = self.mapping.sum(axis=1)
        is_source = self.mapping[:, topic] > 0
        return bool(num_targets.all() and (num_targets[is_source] == 1).all())


def kept_in_parts(proportions: Floats, splits: Floats) -> Floats:
    """Keep the documents of a split topic in its parts. `splits` is that of a `TopicMapping`.

    A document's largest share may, once it is divided among the parts, be smaller than another
    topic's. In such a document the largest part takes the whole share.
    """
    undivided = proportions.copy()
    for is_part in splits[::-1] > 0:
        parts = undivided[:, is_part]
        is_largest = np.arange(parts.shape[1]) == parts.argmax(axis=1)[:, None]
        undivided[:, is_part] = np.where(is_largest, parts.sum(axis=1, keepdims=True), 0)
    has_strayed = undivided.argmax(axis=1) != proportions.argmax(axis=1)
    return np.where(has_strayed[:, None], undivided, proportions)


@dataclass(frozen=True, eq=False)
class EditedInferencer(Inferencer):
    """Reads documents with the trained topics, and hands their shares on to the present ones."""

    trained: Inferencer
    present: Inferencer
    mapping: Floats  # trained topics by present ones, as in `TopicMapping`
    splits: Floats  # as in `TopicMapping`

    @property
    def topics(self) -> Floats:  # type: ignore[override]
        """The present topics."""
        return self.present.topics

    @property
    def has_dropped(self) -> bool:
        """Whether any topic was dropped, in these edits or in earlier ones."""
        if isinstance(self.trained, EditedInferencer) and self.trained.has_dropped:
            return True
        return bool(self._is_dropped.any())

    @property
    def _is_dropped(self) -> Mask:
        """By trained topic: whether no present topic holds any of it."""
        return self.mapping.sum(axis=1) == 0

    def proportions(self, block: Block) -> Floats:
        """Return documents by present topics.

        A trained topic's share goes whole to the one topic that it has become. That of a split
        topic is divided among its parts, and that of a dropped topic among all topics, in the
        proportions that the present topics give the document.
        """
        trained_shares = self.trained.proportions(block)
        recipients = self.mapping.copy()
        recipients[self._is_dropped] = 1
        goes_whole = recipients.sum(axis=1) == 1
        proportions = trained_shares[:, goes_whole] @ recipients[goes_whole]

        if not goes_whole.all():
            weights = np.maximum(self.present.proportions(block), 1e-30)
            recipients = recipients[~goes_whole]
            share_per_weight = trained_shares[:, ~goes_whole] / (weights @ recipients.T)
            proportions += (share_per_weight @ recipients) * weights

        proportions = kept_in_parts(proportions, self.splits)
        proportions[~has_content(block)] = 1  # an empty document gets equal shares
        return shares(proportions)

    def are_dropped(self, block: Block) -> Mask:
        """Mark the documents whose main topic has been dropped."""
        are_dropped = np.zeros(len(block), bool)
        if isinstance(self.trained, EditedInferencer):
            are_dropped = self.trained.are_dropped(block)
        if self._is_dropped.any():
            main_topics = self.trained.proportions(block).argmax(axis=1)
            are_dropped |= self._is_dropped[main_topics]
        return are_dropped

    def word_shares(self, block: Block) -> Floats:
        """Return each word's responsibilities under its document's mixture."""
        return self.present.responsibilities(self.proportions(block), block)

    def word_probabilities(self, proportions: Floats, block: Block) -> Floats:
        """Return each word's probability under its document's mixture of the present topics."""
        return self.present.word_probabilities(proportions, block)
