"""Calls that say which topic each document has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis import model_tables
from gensim_ot.analysis.representatives import representative_table
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def typicality(self: TopicModel, corpus: Any, *, embeddings: Any = None) -> Floats:
    """Return how well each document fits its nearest topic.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.

    Returns
    -------
    ndarray of shape (documents,)
        From 0 to 1: the share of new documents like the training ones that fit less well.
        An empty document gets 0, as does one that is nearest to a dropped topic.
    """
    snapshot = self.snapshot(embeddings)
    model_tables.require_typicality(snapshot.has_typicality)
    batches = snapshot.mixtures(corpus, with_typicality=True)
    return np.concatenate([np.asarray(batch.typicality, self.dtype) for batch in batches])


def assign(
    self: TopicModel, corpus: Any, threshold: float = 0.05, *, embeddings: Any = None
) -> Ints:
    """Return each document's largest topic, or -1 if it belongs to none.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    threshold : float
        The least `typicality`. About that share of new, ordinary documents fall below it.

    Returns
    -------
    ndarray of shape (documents,)
        An empty document always gets -1.
    """
    snapshot = self.snapshot(embeddings)
    threshold = model_tables.check_threshold(threshold, snapshot.has_typicality)
    batches = snapshot.mixtures(corpus, with_typicality=threshold > 0)
    return np.concatenate([batch.main_topics(threshold) for batch in batches])


def document_table(
    self: TopicModel,
    corpus: Any,
    texts: Any = None,
    *,
    threshold: float = 0.0,
    embeddings: Any = None,
) -> Table:
    """Return a row per document, in the corpus's order.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    texts : iterable of str, optional
        The same documents as text or tokens, in the same order, to show in the table.
    threshold : float
        As for `assign`. By default only an empty document is in no topic.

    Returns
    -------
    Table
        The ``document``'s position, its largest ``topic`` or -1, that topic's ``name`` and
        ``share``, its ``typicality``, and any ``text``.
    """
    data = self.snapshot(embeddings).topic_data(corpus, texts)
    return model_tables.document_table(data, threshold)


def representative_documents(
    self: TopicModel, corpus: Any, topn: int = 3, texts: Any = None, *, embeddings: Any = None
) -> Table:
    """Return the documents that show each topic best.

    They are mostly about it, typical, short enough to quote, and unlike each other.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    topn : int
        Documents per topic.
    texts : iterable of str, optional
        The same documents as text or tokens, in the same order, to show in the table.

    Returns
    -------
    Table
        By topic, best first: the ``topic`` and its ``name``, the ``document``'s position, the
        topic's ``share`` of it, and any ``text``, with a ``quote`` of up to 300 characters.
    """
    return representative_table(self.snapshot(embeddings).topic_data(corpus, texts), topn)
