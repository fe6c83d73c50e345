"""Calls that merge, split and drop topics. Each returns a new model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.inference.hierarchy import cut, merged_numbers
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.training import edits
from gensim_ot.core.workers import Workers
from gensim_ot.models.learned import Learned
from gensim_ot.models.seed_words import renumber_seeds

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

Model = TypeVar("Model", bound="TopicModel")


def hierarchy(self: TopicModel) -> Floats:
    """Return the tree of the topics.

    Returns
    -------
    ndarray of shape (num_topics - 1, 4)
        A linkage matrix, as ``scipy.cluster.hierarchy`` takes it.
    """
    return self._learned.fit.hierarchy()


def reduce_topics(self: Model, num_topics: int) -> Model:
    """Merge topics by cutting the `hierarchy`, with no refit.

    Parameters
    ----------
    num_topics : int
        How many are left.

    Returns
    -------
    model
        A new one. See `origins`.
    """
    learned = self._learned
    fit = learned.fit
    count = checks.whole_number("num_topics", num_topics, 1)
    if count > len(fit.tokens):
        raise ValueError(
            f"The model has {len(fit.tokens)} topics, fewer than {count}. Use split_topic, or "
            "train a new one."
        )
    groups = cut(fit.hierarchy(), count)
    return _regrouped(self, learned, merged_numbers(groups, len(fit.tokens)))


def merge_topics(self: Model, groups: Iterable[Iterable[int]]) -> Model:
    """Join topics. A group takes the place of its first, and the later numbers close up.

    Parameters
    ----------
    groups : list of lists of int
        Such as ``[[1, 4], [2, 7, 9]]``. One flat list is one group.

    Returns
    -------
    model
        A new one. See `origins`.
    """
    snapshot = self.snapshot()
    given: list[Any] = list(groups) if isinstance(groups, Iterable) else [groups]
    nested = given if all(isinstance(group, Iterable) for group in given) else [given]
    lists = [snapshot.topic_list(group) for group in nested]
    if twice := [t for t, n in Counter(t for own in lists for t in own).items() if n > 1]:
        raise ValueError(f"Topic {twice[0]} is in two groups. Make those one group.")
    targets = merged_numbers(lists, len(snapshot.fit.tokens))
    return _regrouped(self, snapshot.learned, targets)


def drop_topics(self: Model, topics: Iterable[int] | int) -> Model:
    """Remove topics. Their documents go to the nearest others, with a `typicality` of 0.

    Parameters
    ----------
    topics : list of int
        Their numbers. The later numbers close up.

    Returns
    -------
    model
        A new one. See `origins`.
    """
    snapshot = self.snapshot()
    kept = ~np.isin(np.arange(len(snapshot.fit.tokens)), snapshot.topic_list(topics))
    if not kept.any():
        raise ValueError("That would drop every topic. Leave at least one.")
    return _regrouped(self, snapshot.learned, np.where(kept, kept.cumsum() - 1, -1))


def split_topic(
    self: Model, topic: int, corpus: Any, into: int = 2, *, embeddings: Any = None
) -> Model:
    """Divide a topic. Its largest part keeps the number and the name; the others come last.

    Parameters
    ----------
    topic : int
        Its number.
    corpus : iterable of bags of words
        Documents, of which the topic's own are clustered.
    into : int
        The number of parts.
    embeddings : array, optional
        A row per document, if the model was trained with them.

    Returns
    -------
    model
        A new one. See `origins`.
    """
    snapshot, count = self.snapshot(embeddings), checks.whole_number("into", into, 2)
    topic, workers = snapshot.topic_list([topic])[0], Workers(self.workers)
    with self._documents(snapshot, corpus) as documents:
        fit, transfer = edits.split(snapshot.fit, topic, count, documents, self._seed, workers)
    # A part may be the very theme that the updates were gathering evidence of.
    return _edited(self, replace(snapshot.learned.renumbered(fit, transfer), recent=None))


def _regrouped(self: Model, learned: Learned, targets: Ints) -> Model:
    """Give the topics new numbers: those that share one merge, and -1 drops one."""
    fit = edits.regrouped(learned.fit, targets)
    return _edited(self, learned.renumbered(fit, Renumbering(targets).transfer))


def _edited(self: Model, learned: Learned) -> Model:
    """Return a model like this one, with edited topics."""
    assert learned.origins is not None
    model = self._with_learned(learned)
    model._seeds = renumber_seeds(self._seeds, learned.origins)
    model.add_lifecycle_event("edited", msg=f"{self.num_topics} to {model.num_topics} topics")
    return model
