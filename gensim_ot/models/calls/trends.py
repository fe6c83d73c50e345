"""Calls that compare the topics over time, between groups and by scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.changes import change_table
from gensim_ot.analysis.effects import effect_table
from gensim_ot.analysis.group_words import group_word_table
from gensim_ot.analysis.prevalence import prevalence_table
from gensim_ot.analysis.scores import score_table
from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table
from gensim_ot.models.calls.comparing import with_refits

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def prevalence(
    self: TopicModel,
    corpus: Any,
    by: Any,
    *,
    period: str | None = None,
    clusters: Any = None,
    stability: Stability | None = None,
    level: float = 0.95,
    embeddings: Any = None,
) -> Table:
    """Return each topic's mean share of a document, in each group or period.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    by : list or column
        A category or a date per document. ``None`` and NaN leave a document out.
    period : str, optional
        For dates: ``"day"``, ``"week"``, ``"month"``, ``"quarter"``, ``"year"``, ``"decade"``,
        or a multiple such as ``"5 years"``. By default the finest that makes at most 40.
    clusters : list or column, optional
        A value per document that those from one source share, such as a speech's paragraphs.
        Without it, the intervals take the documents as independent.
    stability : Stability, optional
        What `stability` returned. The shares are then pooled over the model and its refits.
    level : float
        Of the intervals. Without `stability`, they take the topics as given.

    Returns
    -------
    Table
        By group and topic: ``by``, which is a period's first day, ``topic``, ``name``,
        ``share``, ``low``, ``high``, and the group's ``documents`` that are not empty. Where
        there is no interval, its limits are ``None``, and ``reason`` says why.
    """
    data = with_refits(self, stability, embeddings).topic_data(corpus)
    return prevalence_table(data, by, period=period, clusters=clusters, level=level)


def words_by_group(
    self: TopicModel,
    corpus: Any,
    by: Any,
    num_words: int = 10,
    *,
    period: str | None = None,
    embeddings: Any = None,
) -> Table:
    """Return the words that each group, such as a language or a decade, has for each topic.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    by, period
        As for `prevalence`.
    num_words : int
        Words per row. They are those that set the topic apart within the group.

    Returns
    -------
    Table
        By group and topic: ``by``, ``topic``, ``name`` and ``words``. A group that never
        speaks of a topic has no row for it.
    """
    data = self.snapshot(embeddings).topic_data(corpus)
    return group_word_table(data, by, num_words=num_words, period=period)


def effects(
    self: TopicModel,
    corpus: Any,
    formula: str,
    data: Any,
    *,
    clusters: Any = None,
    stability: Stability | None = None,
    level: float = 0.95,
    embeddings: Any = None,
) -> Table:
    """Regress each topic's share on covariates, by least squares.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    formula : str
        Its right-hand side, such as ``"treatment + C(party) * age"``. It is run as code.
    data : DataFrame or mapping of columns
        A row per document. Rows that lack a value, and empty documents, are left out. A
        column of dates counts in years.
    clusters : str, list or column, optional
        As for `prevalence`, or the name of a column.
    stability : Stability, optional
        What `stability` returned. The estimates are then pooled over the model and its refits.
    level : float
        Of the intervals. Without `stability`, they take the topics as given.

    Returns
    -------
    Table
        By topic and term: the ``topic`` and its ``name``, the ``term``, its ``estimate``,
        ``low``, ``high``, ``p``, and ``p_adjusted`` for the number of topics, by Holm's method.
        Those four are ``None`` where ``reason`` says why.
    """
    topic_data = with_refits(self, stability, embeddings).topic_data(corpus)
    return effect_table(topic_data, formula, covariates=data, clusters=clusters, level=level)


def changes(
    self: TopicModel, corpus: Any, dates: Any, since: Any = None, *, embeddings: Any = None
) -> Table:
    """Find the topics that spiked, dipped, rose, fell or are new, and say when.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    dates : list or column
        A date, an ISO string or a year per document. ``None`` and NaN leave a document out.
    since : date or str, optional
        Instead, compare every topic from this date on with what came before.

    Returns
    -------
    Table
        The clearest first: a ``topic``, its ``name``, and its ``change`` from ``start`` to
        ``end``. That is a ``"spike"``, ``"dip"``, ``"step"``, ``"new theme"`` or ``"trend"``;
        or a ``"rise"`` or ``"fall"``, where a step and a trend fit about equally. The topic's
        share is ``after`` in that time and ``before`` at all others. The last three kinds span
        all dates, and compare those up to ``before_until`` with those from ``after_from``.
        It leads ``documents_after`` of ``all_after`` documents, and so too before. ``p`` allows
        for all topics and times. With `since`, ``change`` is ``"up"``, ``"down"`` or
        ``"unclear"``, and ``new_words`` are those that surged inside the topic.
    """
    return change_table(self.snapshot(embeddings).topic_data(corpus), dates, since)


def score_effects(
    self: TopicModel,
    corpus: Any,
    scores: Any,
    *,
    clusters: Any = None,
    level: float = 0.95,
    embeddings: Any = None,
) -> Table:
    """Compare the topics' texts by a rating, or any other number.

    Parameters
    ----------
    corpus, embeddings
        As for `transform`.
    scores : list or column
        A number per document. ``None`` and NaN leave a document out.
    clusters, level
        As for `prevalence`.

    Returns
    -------
    Table
        The worst first: a ``topic``, its ``name``, the ``documents`` that it leads, and their
        ``mean``. ``typical`` is the mean over the topics that ``is_typical`` marks, and
        ``gap`` is the topic's distance from it, from ``gap_low`` to ``gap_high``. ``p`` tests
        the gap, and allows for the number of topics. ``pull`` is the ``overall`` mean less what
        it would be without the topic, from ``low`` to ``high``. These figures are ``None``
        where ``reason`` says why. None is proof of a cause.
    """
    data = self.snapshot(embeddings).topic_data(corpus)
    return score_table(data, scores, clusters=clusters, level=level)
