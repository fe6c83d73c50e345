"""The calls that merge, split and drop topics. Each returns a new model, and trains nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.inference.hierarchy import cut
from gensim_ot.core.renumbering import Renumbering, targets_of_drops, targets_of_merges
from gensim_ot.core.training import edits, topic_split
from gensim_ot.core.workers import Workers
from gensim_ot.models.learned import Learned
from gensim_ot.models.seed_words import renumber_seeds

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

Model = TypeVar("Model", bound="TopicModel")


def hierarchy(self: TopicModel) -> Floats:
    """Return the tree of the topics, in which the most alike are joined first.

    Returns
    -------
    ndarray of shape (num_topics - 1, 4)
        A linkage matrix, as ``scipy.cluster.hierarchy`` takes it.
    """
    return self._learned.fit.hierarchy()


def reduce_topics(self: Model, num_topics: int) -> Model:
    """Merge the most alike topics, by cutting the `hierarchy`. Nothing is fitted again.

    Parameters
    ----------
    num_topics : int
        How many topics are left.

    Returns
    -------
    model
        A new one. Its `origins` gives each topic's old numbers.
    """
    learned = self._learned
    num_before = len(learned.fit.tokens)
    num_after = checks.whole_number("num_topics", num_topics, 1)
    if num_after > num_before:
        raise ValueError(
            f"The model has {num_before} topics, fewer than {num_after}. Use split_topic, or "
            "train a new one."
        )
    groups = cut(learned.fit.hierarchy(), num_after)
    return _renumbered_model(self, learned, targets_of_merges(groups, num_before))


def merge_topics(self: Model, groups: Iterable[Iterable[int]]) -> Model:
    """Merge groups of topics. A group takes its first topic's place, and later numbers close up.

    Parameters
    ----------
    groups : list of lists of int
        Such as ``[[1, 4], [2, 7, 9]]``. One flat list is one group.

    Returns
    -------
    model
        A new one. Its `origins` gives each topic's old numbers.
    """
    snapshot = self.snapshot()
    topic_groups = [snapshot.topic_list(group) for group in _as_groups(groups)]
    mentions = Counter(topic for group in topic_groups for topic in group)
    for topic, num_groups in mentions.items():
        if num_groups > 1:
            raise ValueError(f"Topic {topic} is in two groups. Make those one group.")
    targets = targets_of_merges(topic_groups, len(snapshot.fit.tokens))
    return _renumbered_model(self, snapshot.learned, targets)


def drop_topics(self: Model, topics: Iterable[int] | int) -> Model:
    """Remove topics. Their documents go to the nearest others, with a `typicality` of 0.

    Parameters
    ----------
    topics : list of int
        Their numbers. The later numbers close up.

    Returns
    -------
    model
        A new one. Its `origins` gives each topic's old number.
    """
    snapshot = self.snapshot()
    targets = targets_of_drops(snapshot.topic_list(topics), len(snapshot.fit.tokens))
    if (targets < 0).all():
        raise ValueError("That would drop every topic. Leave at least one.")
    return _renumbered_model(self, snapshot.learned, targets)


def split_topic(
    self: Model, topic: int, corpus: Any, into: int = 2, *, embeddings: Any = None
) -> Model:
    """Divide a topic. Its largest part keeps the number and the name; the others come last.

    Parameters
    ----------
    topic : int
        Its number.
    corpus : iterable of bags of words
        Documents. Those that belong to the topic are clustered into the parts.
    into : int
        The number of parts.
    embeddings : array, optional
        A row per document, if the model was trained with them.

    Returns
    -------
    model
        A new one. Its `origins` gives each topic's old number.
    """
    snapshot = self.snapshot(embeddings)
    num_parts = checks.whole_number("into", into, 2)
    (topic,) = snapshot.topic_list([topic])
    with self._documents(snapshot, corpus) as documents:
        fit, transfer = topic_split.split(
            snapshot.fit,
            topic=topic,
            count=num_parts,
            documents=documents,
            seed=self._seed,
            workers=Workers(self.workers),
        )
    learned = snapshot.learned.renumbered(fit, transfer)
    # A part may be the very theme that the updates were gathering evidence of.
    return _edited_model(self, replace(learned, recent=None))


def _as_groups(groups: Any) -> list[Any]:
    """Return a list of groups, where a flat list of topics, or a single topic, is one group."""
    if not isinstance(groups, Iterable):
        return [[groups]]
    entries = list(groups)
    is_nested = all(isinstance(entry, Iterable) for entry in entries)
    return entries if is_nested else [entries]


def _renumbered_model(self: Model, learned: Learned, targets: Ints) -> Model:
    """Return a model with renumbered topics. Those that share a number merge; -1 drops one."""
    renumbering = Renumbering(targets)
    fit = edits.edited(learned.fit, renumbering)
    return _edited_model(self, learned.renumbered(fit, renumbering.transfer))


def _edited_model(self: Model, learned: Learned) -> Model:
    """Return a model with this one's settings and edited topics, which its seed words follow."""
    assert learned.origins is not None
    model = self._with_learned(learned)
    model._seeds = renumber_seeds(self._seeds, learned.origins)
    model.add_lifecycle_event("edited", msg=f"{self.num_topics} to {model.num_topics} topics")
    return model
