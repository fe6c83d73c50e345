"""The call that writes the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.census import Census
from gensim_ot.analysis.report.axes import read_columns, read_timeline
from gensim_ot.analysis.report.questions import Questions
from gensim_ot.analysis.report.writing import Heading, Subject, write_report
from gensim_ot.analysis.scores import read_scores
from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table
from gensim_ot.models import coded
from gensim_ot.models.calls.coding import rereadable
from gensim_ot.models.calls.comparing import checked_stability
from gensim_ot.models.new_words import NewWords

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def report(
    self: TopicModel,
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
    fit = (snapshot := self.snapshot(embeddings)).fit
    words = NewWords(snapshot, timeline := read_timeline(dates), since)
    numbers = None if scores is None else read_scores(scores)
    steadiness = None if stability is None else checked_stability(stability, fit).scores
    facts = snapshot.summary(12, range(len(fit.tokens))), fit.hierarchy(), snapshot.words_of
    subject = Subject(self._saved_as, *facts, steadiness, descriptions or {}, fit.has_themes)
    with ExitStack() as held:
        has_codes = snapshot.learned.classifier is not None or checked is not None
        has_private_groups = texts is None and groups is not None
        if has_codes or has_private_groups:
            corpus, _ = held.enter_context(rereadable(self, snapshot, corpus))
        hashes = Census().read(snapshot.mixtures(corpus)).hashes if has_private_groups else None
        columns = read_columns(groups, len(fit.tokens), hashes)
        questions = Questions(timeline, columns, numbers, words.since, words.found)
        if has_codes:
            texts = list(texts) if isinstance(texts, Iterator) else texts
            codes = coded.check(snapshot, corpus, texts, checked)
            subject = subject._replace(codes=codes, uncovered=self.uncovered_topics)
        batches, heading = (
            words.watch(snapshot.mixtures(corpus, True)),
            Heading(title, notes, score_name),
        )
        return write_report(path, subject, batches, texts, sources, questions, heading)
