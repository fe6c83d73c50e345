"""What every model offers beyond ``LdaModel``: names, tables, trends and plots."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.explore import model_plots, model_tables, prevalence
from gensim_ot.explore.effects import effect_table
from gensim_ot.explore.groups import categories, read_groups
from gensim_ot.explore.names import read_names, renamed
from gensim_ot.explore.representatives import representative_table
from gensim_ot.explore.stability import Stability
from gensim_ot.explore.table import Table
from gensim_ot.models.answering import MOST_ROWS
from gensim_ot.models.query import Query
from gensim_ot.models.reporting import ReportingModel
from gensim_ot.models.tidying import topic_list
from gensim_ot.support import checks
from gensim_ot.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PANELS, _MOST_LINES = 20, 6


class FindingsModel(ReportingModel):
    """A `TopicModel` with the calls that lead from a fit to a finding."""

    # Names

    @property
    def names(self) -> list[str]:
        """By topic: the name that you gave it, or else a distinct one.

        That is made of its top words or, in a `TextModel`, of its texts' own phrases.
        """
        return self._query().names()

    def rename_topics(
        self, names: Any, *, corpus: Any = None, texts: Any = None, embeddings: Any = None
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
                rows, examples = self.table(), defaultdict(list)
                if corpus is not None:
                    if texts is None:
                        raise ValueError("Examples need texts= as well as corpus=.")
                    for row in self.representative_documents(
                        corpus, 3, texts, embeddings=embeddings
                    ):
                        examples[row["topic"]].append(row["quote"])
                found = {r["topic"]: names(r | {"examples": examples[r["topic"]]}) for r in rows}
                names = {topic: name for topic, name in found.items() if name is not None}
            fit = self._fitted
            given = renamed(fit.lineage.names, read_names(names, self.num_topics))
            self._store.fit = replace(fit, lineage=replace(fit.lineage, names=given))

    # Documents

    def typicality(self, corpus: Any, *, embeddings: Any = None) -> Floats:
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
        (query := self._query(embeddings)).require_typicality()
        scores: list[Any] = [batch.typicality for batch in query.mixtures(corpus, True)]
        return np.concatenate(scores).astype(self.dtype)

    def assign(self, corpus: Any, threshold: float = 0.05, *, embeddings: Any = None) -> Ints:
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
        query, threshold = self._thresholded(threshold, embeddings)
        return np.concatenate(
            [b.main_topics(threshold) for b in query.mixtures(corpus, threshold > 0)]
        )

    # Tables

    def table(self, num_words: int = 10, corpus: Any = None) -> Table:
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
        table = model_tables.topic_table((query := self._query()).summary(num_words))
        if corpus is None:
            return table
        with self._documents(query, corpus) as documents:
            qualities = query.qualities(documents.corpus, num_words)
        return Table(row | qualities[row["topic"]] for row in table)

    def document_table(
        self, corpus: Any, texts: Any = None, *, threshold: float = 0.0, embeddings: Any = None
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
        query, threshold = self._thresholded(threshold, embeddings)
        batches = query.mixtures(corpus, True)
        return model_tables.document_table(batches, query.names(), threshold, texts)

    def representative_documents(
        self, corpus: Any, topn: int = 3, texts: Any = None, *, embeddings: Any = None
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
        topn, query = checks.whole_number("topn", topn, 1), self._query(embeddings)
        return representative_table(query.mixtures(corpus, True), query.names(), topn, texts)

    # Trends and groups

    def prevalence(
        self,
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
        query, groups = self._pooling(stability, embeddings), read_groups(by, period)
        sources = None if clusters is None else categories("clusters", clusters)
        level = checks.number("level", level, 0.01, 0.9999)
        batches, refits = query.mixtures(corpus), len(query.refits)
        return prevalence.prevalence_table(batches, query.names(), groups, sources, level, refits)

    def words_by_group(
        self,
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
        query, count = self._query(embeddings), checks.whole_number("num_words", num_words, 1)
        groups, batches = read_groups(by, period), query.mixtures(corpus)
        return prevalence.word_table(batches, query.names(), groups, count, query.words_of)

    def effects(
        self,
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
        query = self._pooling(stability, embeddings)
        level = checks.number("level", level, 0.01, 0.9999)
        return effect_table(query.mixtures(corpus), query.names(), formula, data, clusters, level)

    # Plots. Each takes, and returns, a matplotlib Axes.

    def plot_topics(
        self, topics: Iterable[int] | None = None, num_words: int = 8, ax: Axes | None = None
    ) -> Axes:
        """Draw topics' top words, with bars in proportion to their probability.

        Parameters
        ----------
        topics : list of int, optional
            Which ones. By default the 20 largest.
        num_words : int
            Words per topic.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            Save it with ``ax.figure.savefig(path)``.
        """
        query = self._query()
        topics = query.fit.largest[:_MOST_PANELS] if topics is None else topics
        return model_plots.plot_topics(query.summary(num_words, topics), ax)

    def plot_shares(self, ax: Axes | None = None) -> Axes:
        """Draw each topic's share of the training words, for the 60 largest.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        query = self._query()
        return model_plots.plot_shares(query.summary(3, query.fit.largest[:MOST_ROWS]), ax)

    def plot_convergence(self, ax: Axes | None = None) -> Axes:
        """Draw `history`, the objective at each pass of the latest fit or update.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        return model_plots.plot_convergence(self._query().summary(1, ()), ax)

    def plot_hierarchy(self, ax: Axes | None = None) -> Axes:
        """Draw the `hierarchy`, with the topics' names.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        query = self._query()
        return model_plots.plot_hierarchy(query.fit.hierarchy(), query.names(), ax)

    def plot_prevalence(
        self,
        corpus: Any,
        by: Any,
        topics: Iterable[int] | None = None,
        *,
        ax: Axes | None = None,
        **options: Any,
    ) -> Axes:
        """Draw `prevalence`, with its intervals.

        Parameters
        ----------
        corpus, by, **options
            As for `prevalence`.
        topics : list of int, optional
            Which ones. By default the six whose shares differ most between the groups.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        chosen = None if topics is None else topic_list(self._query(), topics)
        if not (rows := self.prevalence(corpus, by, **options)):
            raise ValueError("No document has both a word and a value of by, so there is no plot.")
        shares = np.array([row["share"] for row in rows]).reshape(-1, rows[-1]["topic"] + 1)
        varied = np.argsort(-shares.std(axis=0), kind="stable")[:_MOST_LINES].tolist()
        return model_plots.plot_prevalence(rows, chosen or varied, ax)

    def plot_effects(
        self,
        corpus: Any,
        formula: str,
        data: Any,
        term: str | None = None,
        *,
        ax: Axes | None = None,
        **options: Any,
    ) -> Axes:
        """Draw one term of `effects` for all topics, with its intervals.

        Parameters
        ----------
        corpus, formula, data, **options
            As for `effects`.
        term : str, optional
            As `effects` spells it. By default the first after the intercept.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        rows = self.effects(corpus, formula, data, **options)
        terms = list(dict.fromkeys(row["term"] for row in rows))
        term = min(terms, key="Intercept".__eq__) if term is None else term
        checks.one_of("term", term, terms)
        return model_plots.plot_effects([row for row in rows if row["term"] == term], ax)

    # Internals

    def _thresholded(self, threshold: float, embeddings: Any) -> tuple[Query, float]:
        query, threshold = self._query(embeddings), checks.number("threshold", threshold, 0, 1)
        if threshold:
            query.require_typicality()
        return query, threshold
