"""Calls that list and name the topics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.model_tables import topic_table
from gensim_ot.analysis.names import read_names
from gensim_ot.analysis.table import Table

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

_EXAMPLES = 3  # of a topic, for a function that names it


def table(self: TopicModel, num_words: int = 10, corpus: Any = None) -> Table:
    """Return all topics, largest first.

    Parameters
    ----------
    num_words : int
        Words per topic.
    corpus : iterable of bags of words, optional
        With it, rows also have the ``coherence`` (c_v, by documents) and the ``exclusivity`` of
        their first ten words, and the ``frex`` words, which are both frequent and exclusive.

    Returns
    -------
    Table
        Its rows have a ``topic``, its ``name``, its ``share`` of the training words, the
        number of training ``documents`` whose main topic it is, and its ``words``.
    """
    snapshot = self.snapshot()
    rows = topic_table(snapshot.summary(num_words))
    if corpus is None:
        return rows
    with self._documents(snapshot, corpus) as documents:
        qualities = snapshot.qualities(documents.corpus, num_words)
    return Table(row | qualities[row["topic"]] for row in rows)


def rename_topics(
    self: TopicModel, names: Any, *, corpus: Any = None, texts: Any = None, embeddings: Any = None
) -> None:
    """Name topics, in place. Tables and plots then show the names.

    Parameters
    ----------
    names : mapping, list or function
        ``{3: "Billing"}``, or a name for every topic; ``None`` takes a name away. A function
        gets each row of `table` and returns a name, or ``None`` to leave it as it is.
    corpus, texts, embeddings : optional
        As for `representative_documents`. A function's row then has their ``examples`` too.
    """
    with self._store.changing():
        if callable(names):
            names = _ask_for_names(self, names, corpus, texts, embeddings)
        renamed = self._learned.names.renamed(read_names(names, self.num_topics))
        self._store.learned = replace(self._learned, names=renamed)


def _ask_for_names(
    model: TopicModel,
    name_of: Callable[[dict[str, Any]], Any],
    corpus: Any,
    texts: Any,
    embeddings: Any,
) -> dict[int, Any]:
    """Show a function each topic's row and examples, and return the names that it gives."""
    examples = defaultdict(list)
    if corpus is not None:
        if texts is None:
            raise ValueError("Examples need texts= as well as corpus=.")
        for row in model.representative_documents(corpus, _EXAMPLES, texts, embeddings=embeddings):
            examples[row["topic"]].append(row["quote"])
    names = {}
    for row in model.table():
        name = name_of(row | {"examples": examples[row["topic"]]})
        if name is not None:
            names[row["topic"]] = name
    return names
