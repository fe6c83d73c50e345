"""The call that writes the report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.report.request import read_request
from gensim_ot.analysis.report.writing import write_report
from gensim_ot.analysis.stability import Stability
from gensim_ot.analysis.table import Table
from gensim_ot.models import predicting
from gensim_ot.models.calls.comparing import checked_stability
from gensim_ot.models.calls.labelling import rereadable
from gensim_ot.models.for_texts import unused_remedies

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
    subset: str = "",
    score_name: str = "score",
    notes: Iterable[str] = (),
    descriptions: Mapping[int, str] | None = None,
    non_answers: Iterable[int] = (),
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
        As for `code_shares`. A model that has codes gives them a section. In a mapping, give
        ``None`` for a document that was drawn and not checked, and the page says how many.
    title, score_name : str
        The page's heading, and what it calls the scores.
    subset : str
        If you picked these texts from more, words to follow "Only the texts", such as
        ``"with one or two stars"``. The page says so beside its figures.
    notes : list of str
        Lines to add under "How this was made", such as where the texts came from.
    descriptions : mapping, optional
        A sentence about each of some topics, by their numbers.
    non_answers : list of int
        The positions of those empty documents that declined to answer, to be counted as such.

    Returns
    -------
    dict of Table
        The page's figures, as far as it has them: ``"changes"``, ``"since"``, ``"scores"``,
        ``"shares-by-period"`` and ``"shares-by-group"``. A share in them is that of the documents
        whose main topic it is, unless the documents are too long to have one.
    """
    snapshot = self.snapshot(embeddings)
    request = read_request(
        texts=texts,
        dates=dates,
        since=since,
        groups=groups,
        scores=scores,
        sources=sources,
        title=title,
        subset=subset,
        score_name=score_name,
        notes=notes,
        descriptions=descriptions,
        non_answers=non_answers,
    )
    steadiness = None if stability is None else checked_stability(stability, snapshot.fit).scores
    remedies = unused_remedies(self)
    if snapshot.learned.classifier is None and checked is None:
        data = snapshot.topic_data(corpus, texts)
        return write_report(data, path, request, self._saved_as, steadiness, remedies)

    # The classifier reads the corpus and the texts too, so neither can stay a generator.
    texts = list(texts) if isinstance(texts, Iterator) else texts
    with rereadable(self, snapshot, corpus) as (parsed, _):
        return write_report(
            snapshot.topic_data(parsed, texts),
            path,
            request,
            model_name=self._saved_as,
            stability=steadiness,
            remedies=remedies,
            checked=predicting.compare_with_checked(
                snapshot, parsed, texts, checked, request.non_answers
            ),
            uncovered_topics=self.uncovered_topics,
        )
