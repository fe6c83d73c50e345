"""Merging, splitting and dropping topics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.compat.fit_store import FitStore
from gensim_ot.compat.seed_words import renumber_seeds
from gensim_ot.inference import hierarchy
from gensim_ot.inference.fit import Fit
from gensim_ot.models.base import TopicModel
from gensim_ot.models.query import Query
from gensim_ot.support import checks
from gensim_ot.support.arrays import Floats
from gensim_ot.support.workers import Workers
from gensim_ot.training import edits

if TYPE_CHECKING:
    from typing_extensions import Self


class TidiedModel(TopicModel):
    """A `TopicModel` with edits. Each returns a new model, and leaves this one as it is."""

    @property
    def origins(self) -> list[list[int]]:
        """By topic: its numbers in the model that the latest edit or `refit` began with."""
        return list(map(list, self._fitted.lineage.origins))

    def hierarchy(self) -> Floats:
        """Return the tree of the topics.

        Returns
        -------
        ndarray of shape (num_topics - 1, 4)
            A linkage matrix, as ``scipy.cluster.hierarchy`` takes it.
        """
        return self._fitted.hierarchy()

    def reduce_topics(self, num_topics: int) -> Self:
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
        fit, count = self._fitted, checks.whole_number("num_topics", num_topics, 1)
        if count > len(fit.tokens):
            raise ValueError(
                f"The model has {len(fit.tokens)} topics, fewer than {count}. Use split_topic, or "
                "train a new one."
            )
        groups = hierarchy.cut(fit.hierarchy(), count)
        return self._edited(edits.regrouped(fit, hierarchy.merged_numbers(groups, len(fit.tokens))))

    def merge_topics(self, groups: Iterable[Iterable[int]]) -> Self:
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
        query = self._query()
        given: list[Any] = list(groups) if isinstance(groups, Iterable) else [groups]
        nested = given if all(isinstance(group, Iterable) for group in given) else [given]
        lists = [topic_list(query, group) for group in nested]
        if twice := [t for t, n in Counter(t for own in lists for t in own).items() if n > 1]:
            raise ValueError(f"Topic {twice[0]} is in two groups. Make those one group.")
        targets = hierarchy.merged_numbers(lists, len(query.fit.tokens))
        return self._edited(edits.regrouped(query.fit, targets))

    def drop_topics(self, topics: Iterable[int] | int) -> Self:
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
        query = self._query()
        kept = ~np.isin(np.arange(len(query.fit.tokens)), topic_list(query, topics))
        if not kept.any():
            raise ValueError("That would drop every topic. Leave at least one.")
        return self._edited(edits.regrouped(query.fit, np.where(kept, kept.cumsum() - 1, -1)))

    def split_topic(
        self, topic: int, corpus: Any, into: int = 2, *, embeddings: Any = None
    ) -> Self:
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
        query, count = self._query(embeddings), checks.whole_number("into", into, 2)
        topic, workers = topic_list(query, [topic])[0], Workers(self.workers)
        with self._documents(query, corpus) as documents:
            return self._edited(
                edits.split(query.fit, topic, count, documents, self._seed, workers)
            )

    def _edited(self, fit: Fit) -> Self:
        """Return a model like this one, with another fit."""
        model = self._with_fit(fit)
        model._seeds = renumber_seeds(self._seeds, fit.lineage.origins)
        model.add_lifecycle_event("edited", msg=f"{self.num_topics} to {model.num_topics} topics")
        return model

    def _with_fit(self, fit: Fit | None) -> Self:
        """Return a model with the same settings and dictionary, and a fit of its own."""
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        vars(model).pop("_refit_table", None)
        model._store = FitStore(fit)
        model.metrics = self.metrics.copy()
        model.lifecycle_events = list(self.lifecycle_events or ())
        return model


def topic_list(query: Query, topics: Any) -> list[int]:
    """Check one topic's number or several, and drop repeats."""
    is_list = isinstance(topics, Iterable) and not isinstance(topics, str)
    listed = list(topics) if is_list else [topics]
    numbers = list(map(query.topic_number, listed))
    if negative := [topic for topic in listed if topic < 0]:  # -1 is what assign gives an outlier
        raise IndexError(f"There is no topic {negative[0]}: use 0 to {len(query.fit.tokens) - 1}.")
    return list(dict.fromkeys(numbers))
