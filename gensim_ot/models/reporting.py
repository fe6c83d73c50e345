"""The report, and the calls that find what it says."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from gensim_ot.explore.census import Census
from gensim_ot.explore.changes import History
from gensim_ot.explore.groups import categories
from gensim_ot.explore.prevalence import ShareTally
from gensim_ot.explore.report.axes import read_columns, read_timeline
from gensim_ot.explore.report.questions import Questions, with_words
from gensim_ot.explore.report.writing import Heading, Subject, write_report
from gensim_ot.explore.scores import read_scores, score_table
from gensim_ot.explore.stability import Stability
from gensim_ot.explore.table import Table
from gensim_ot.models import coded
from gensim_ot.models.coding import CodingModel
from gensim_ot.models.comparing import checked_stability
from gensim_ot.models.new_words import NewWords
from gensim_ot.support import checks


class ReportingModel(CodingModel):
    """A `TopicModel` that answers a reader's questions, in tables or as one page."""

    def changes(
        self, corpus: Any, dates: Any, since: Any = None, *, embeddings: Any = None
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
        query, timeline = self._query(embeddings), read_timeline(dates)
        if timeline is None:
            raise TypeError("dates must be a list or a column, with one date per document.")
        days, words = (
            ShareTally(timeline.days, None, self.num_topics),
            NewWords(query, timeline, since),
        )
        history = History(
            Census([days]).read(words.watch(query.mixtures(corpus))), days, words.since
        )
        if since is None:
            return history.changes(query.names())
        return with_words(history.since(query.names()), words.found())

    def score_effects(
        self,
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
        query, level = self._query(embeddings), checks.number("level", level, 0.01, 0.9999)
        scores, sources = (
            read_scores(scores),
            None if clusters is None else categories("clusters", clusters),
        )
        return score_table(
            Census().read(query.mixtures(corpus)), scores, query.names(), sources, level
        )

    def report(
        self,
        corpus: Any,
        path: Any,
        *,
        texts: Any = None,
        dates: Any = None,
        since: Any = None,
        groups: Any = None,
        scores: Any = None,
        sources: Any = None,
        stability: Stability | None = None,
        checked: Any = None,
        embeddings: Any = None,
        title: str = "Topics",
        score_name: str = "score",
        notes: Iterable[str] = (),
        descriptions: Mapping[int, str] | None = None,
    ) -> dict[str, Table]:
        """Write the findings as one web page, which works offline and stays under 10 MB.

        Parameters
        ----------
        corpus, embeddings
            As for `transform`.
        path : str, path or binary file
            Where to write. If that fails, any earlier file stays as it was.
        texts : iterable of str, optional
            The same documents as text, in the same order, to quote and to search.
        dates, since, scores : optional
            As for `changes` and `score_effects`.
        groups : list or column, or a mapping or data frame of them, optional
            A category per document. ``None`` and NaN are missing values.
        sources : list or column, optional
            What each document is cited as, such as its id or its file. By default its place.
        stability : Stability, optional
            What `stability` returned, so that the page marks the shaky topics.
        checked : list or mapping, optional
            As for `code_shares`. A model that has codes gives them a section.
        title, score_name : str
            The page's heading, and what it calls the scores.
        notes : list of str
            Lines to add under "How this was made", such as where the texts came from.
        descriptions : mapping, optional
            A sentence about each of some topics, by their numbers.

        Returns
        -------
        dict of Table
            The page's figures, as far as it has them: ``"changes"``, ``"since"``, ``"scores"``,
            ``"shares-by-period"`` and ``"shares-by-group"``.
        """
        fit = (query := self._query(embeddings)).fit
        words = NewWords(query, timeline := read_timeline(dates), since)
        numbers = None if scores is None else read_scores(scores)
        steadiness = None if stability is None else checked_stability(stability, fit).scores
        facts = query.summary(12, range(len(fit.tokens))), fit.hierarchy(), query.words_of
        subject = Subject(self._saved_as, *facts, steadiness, descriptions or {}, fit.has_themes)
        with ExitStack() as held:
            has_codes = fit.coder is not None or checked is not None
            has_private_groups = texts is None and groups is not None
            if has_codes or has_private_groups:
                corpus, _ = held.enter_context(self._held(query, corpus))
            hashes = Census().read(query.mixtures(corpus)).hashes if has_private_groups else None
            columns = read_columns(groups, len(fit.tokens), hashes)
            questions = Questions(timeline, columns, numbers, words.since, words.found)
            if has_codes:
                texts = list(texts) if isinstance(texts, Iterator) else texts
                codes = coded.check(query, corpus, texts, checked)
                subject = subject._replace(codes=codes, uncovered=self.uncovered_topics)
            batches, heading = (
                words.watch(query.mixtures(corpus, True)),
                Heading(title, notes, score_name),
            )
            return write_report(path, subject, batches, texts, sources, questions, heading)
