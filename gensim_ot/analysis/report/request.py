"""What the user asks of a report, checked before any document is read."""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.given_texts import check_texts
from gensim_ot.analysis.groups import Groups, check_length, filled_categories
from gensim_ot.analysis.report.excerpts import excerpt, short_name
from gensim_ot.analysis.scores import read_scores
from gensim_ot.analysis.timeline import Timeline, read_since, read_timeline
from gensim_ot.core.arrays import Floats, Mask


class ReportRequest(NamedTuple):
    """What is known of each document beside its text, and the user's own words for the page."""

    timeline: Timeline | None
    since: datetime.date | None
    groupings: list[tuple[str, Groups]]  # each column of groups, with its title
    scores: Floats | None
    sources: list[Any] | None  # what each document is cited as
    title: str
    subset: str  # which texts these are, if they were picked from more
    score_name: str
    notes: list[str]
    descriptions: Mapping[int, str]  # of some topics
    non_answers: frozenset[int]  # the positions of the documents that were set aside

    def check_length(self, num_documents: int) -> None:
        """Refuse an argument that has not one value per document."""
        if self.timeline is not None:
            self.timeline.days.check_length(num_documents)
        for _, groups in self.groupings:
            groups.check_length(num_documents)
        if self.sources is not None:
            check_length("sources", len(self.sources), num_documents)
        if self.scores is not None:
            check_length("scores", len(self.scores), num_documents)

    def check_non_answers(self, has_content: Mask) -> None:
        """Refuse a non-answer that is no empty document, since the figures would count it."""
        if not self.non_answers <= set(np.flatnonzero(~has_content).tolist()):
            raise ValueError(
                "non_answers must be the positions of empty documents. Give those no words and no "
                "embedding, or leave non_answers out."
            )


def read_request(
    *,
    texts: Any = None,
    dates: Any = None,
    since: Any = None,
    groups: Any = None,
    scores: Any = None,
    sources: Any = None,
    title: str = "Topics",
    subset: str = "",
    score_name: str = "score",
    notes: Iterable[str] = (),
    descriptions: Mapping[int, str] | None = None,
    non_answers: Iterable[int] = (),
) -> ReportRequest:
    """Check the arguments that ``TopicModel.report`` describes. The `texts` stay unread."""
    check_texts(texts)
    timeline = None if dates is None else read_timeline(dates)
    if since is not None and timeline is None:
        raise ValueError("since needs dates. Pass dates= too.")
    if isinstance(notes, str):
        notes = [notes]
    return ReportRequest(
        timeline=timeline,
        since=None if since is None else read_since(since),
        scores=None if scores is None else read_scores(scores),
        groupings=_read_groupings(groups, timeline),
        sources=None if sources is None else list(sources),
        title=short_name(title),
        subset=excerpt(str(subset or "")),
        score_name=short_name(score_name),
        notes=[excerpt(str(note)) for note in notes],
        descriptions=descriptions or {},
        non_answers=frozenset(non_answers),
    )


def _read_groupings(groups: Any, timeline: Timeline | None) -> list[tuple[str, Groups]]:
    """Read one value per document, or several such columns by their titles."""
    if groups is None:
        return []
    has_titles = isinstance(groups, Mapping) or hasattr(groups, "columns")
    groupings = []
    for title, values in groups.items() if has_titles else [("", groups)]:
        column = filled_categories("groups", values)
        if timeline is not None and len(column.ids) != len(timeline.days.ids):
            raise ValueError(
                f"dates has {len(timeline.days.ids):,} values, and groups has {len(column.ids):,}. "
                "Give one per document, in the corpus's order."
            )
        groupings.append((short_name(title), column))
    return groupings
