"""`write_report`, which gathers a report's findings and writes its page."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gensim_ot.analysis.checking import Checked
from gensim_ot.analysis.given_texts import as_text
from gensim_ot.analysis.report.branches import branches
from gensim_ot.analysis.report.citations import citation
from gensim_ot.analysis.report.comparisons import compare
from gensim_ot.analysis.report.excerpts import excerpt, short_name
from gensim_ot.analysis.report.finding_examples import (
    change_examples,
    new_word_examples,
    scored_examples,
)
from gensim_ot.analysis.report.group_columns import group_columns, shows_words
from gensim_ot.analysis.report.label_section import label_examples, label_findings
from gensim_ot.analysis.report.page import as_json, page_around_findings
from gensim_ot.analysis.report.quotations import Quotation, Quotations
from gensim_ot.analysis.report.request import ReportRequest
from gensim_ot.analysis.report.shaky_warning import shaky_warning
from gensim_ot.analysis.stability import SHAKY
from gensim_ot.analysis.table import Table
from gensim_ot.analysis.timeline import Timeline
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats
from gensim_ot.storage.opening import replacing

MOST_BYTES = 9_900_000  # of the file


def write_report(
    data: TopicData,
    path: Any,
    request: ReportRequest,
    model_name: str,
    stability: Floats | None = None,
    remedies: Sequence[str] = (),
    checked: Checked | None = None,
    uncovered_topics: Sequence[int] = (),
) -> dict[str, Table]:
    """Write the findings as one web page, and return the tables that it shows.

    Parameters
    ----------
    data : TopicData
        Its corpus and its texts are each read once.
    path : str, path or binary file
        Where to write. If that fails, any earlier file stays as it was.
    request : ReportRequest
        The dates, groups and so on, as `read_request` has checked them.
    model_name : str
        The kind of model, for the section on the method.
    stability : ndarray, optional
        Each topic's score, so that the page marks the shaky ones.
    remedies : list of str
        What would help, if most are shaky.
    checked : Checked, optional
        The documents' labels, which then get a section.
    uncovered_topics : list of int
        The topics that no label covers.
    """
    data = _read_corpus(data, request)
    quotations = Quotations(data, room=MOST_BYTES)
    if not data.has_content.any():
        raise ValueError(
            "No document has a word that the model knows, so there is nothing to report. "
            "Check that a generator was not used up, and that the dictionary is the model's."
        )
    columns = group_columns(data, request.groupings)
    reported = data.as_reported()
    tables, findings = compare(reported, request, columns)
    has_class = None if checked is None else checked.has_class & checked.is_counted[:, None]

    def cited(chosen: Iterable[Quotation]) -> list[list[Any]]:
        return [citation(quotation, request, columns, has_class) for quotation in chosen]

    topics = _topic_rows(reported, request.descriptions)
    sample = quotations.sample()
    findings.update(
        model=model_name,
        notes=request.notes,
        subset=request.subset,
        scoreName=request.score_name,
        hasThemes=data.has_themes,
        hasMainTopics=data.has_main_topics,
        hasTexts=data.texts is not None,
        areCut=any(batch.cut for batch in data.batches()),
        counts=_counts(data, quotations, request),
        topics=topics,
        shaky=None if stability is None else np.flatnonzero(stability < SHAKY).tolist(),
        shakyWarning=shaky_warning(stability, data.has_themes, remedies),
        tree=branches(data, reported.mean_shares),
        examples=cited(quotations.examples()),
        oddest=cited(quotations.oddest()),
        search=_search_limits(quotations, request.timeline),
    )
    if request.timeline is not None:
        findings.update(_dates(request.timeline, has_texts=data.texts is not None))
        if request.since is not None:
            findings["sinceLabel"] = request.timeline.day_labels([request.since])[0]
        for row in findings.get("changes", []):
            row["examples"] = cited(change_examples(row, quotations, request.timeline))
        for row in findings.get("since", []):
            row["examples"] = cited(new_word_examples(row, quotations, request.timeline))
    if request.scores is not None:
        findings["scored"] = cited(scored_examples(findings["scores"], quotations, request.scores))
    if checked is not None:
        examples = []
        if data.texts is not None:
            examples = label_examples(checked, [as_text(text) for text in data.texts])
        findings["codes"] = label_findings(checked, columns, request.timeline)
        findings["codes"].update(uncovered=uncovered_topics, examples=list(map(cited, examples)))

    positions = [quotation.position for quotation in sample]
    _write_page(path, request.title, findings, cited(sample), positions)
    return tables


def _read_corpus(data: TopicData, request: ReportRequest) -> TopicData:
    """Read the corpus, and keep its word counts only if some part of the page needs them."""
    has_texts = data.texts is not None
    has_new_words = request.since is not None
    has_group_words = any(shows_words(groups.num_groups) for _, groups in request.groupings)
    with_counts = has_texts or has_new_words or has_group_words
    data = data.in_memory(with_counts, with_typicality=has_texts)
    request.check_length(data.num_documents)
    request.check_non_answers(data.has_content)
    return data


def _topic_rows(data: TopicData, descriptions: Mapping[int, str]) -> list[dict[str, Any]]:
    """Describe the topics, by number."""
    num_texts = np.bincount(data.main_topics[data.has_content], minlength=data.num_topics)
    return [
        {
            "number": topic,
            "name": short_name(name),
            "description": excerpt(str(descriptions.get(topic, ""))),
            "share": float(data.mean_shares[topic]),
            "texts": int(num_texts[topic]),
            "words": [short_name(word.replace("_", " ")) for word in data.top_words[topic]],
        }
        for topic, name in enumerate(data.names)
    ]


def _counts(data: TopicData, quotations: Quotations, request: ReportRequest) -> dict[str, int]:
    """Count what the figures are of, and what they leave out."""
    timeline = request.timeline
    counts = {
        "all": data.num_documents,
        "used": int(data.has_content.sum()),
        "blank": quotations.num_blank,
        "nonAnswers": len(request.non_answers),
        "odd": quotations.num_odd,
    }
    if request.scores is not None:
        counts["scored"] = int((data.has_content & ~np.isnan(request.scores)).sum())
    if timeline is not None:
        is_dated = timeline.all_days.ids >= 0
        is_stray = is_dated & (timeline.days.ids < 0)
        counts["undated"] = int((data.has_content & ~is_dated).sum())
        counts["oddDates"] = int((data.has_content & is_stray).sum())
    return counts


def _dates(timeline: Timeline, has_texts: bool) -> dict[str, Any]:
    """Return the days that texts are cited with, and the first and last of the trends."""
    days = timeline.all_days.values if has_texts else []
    labels = timeline.day_labels(days)
    ends = [timeline.days.values[0], timeline.days.values[-1]]
    return {
        "days": [[str(day), label] for day, label in zip(days, labels, strict=True)],
        "span": timeline.day_labels(ends),
    }


def _search_limits(quotations: Quotations, timeline: Timeline | None) -> dict[str, Any]:
    """Return how many texts there are to search, and the first and last date that is not stray."""
    limits: dict[str, Any] = {"texts": quotations.num_quotable}
    if timeline is not None:
        limits.update(first=str(timeline.days.values[0]), last=str(timeline.days.values[-1]))
    return limits


def _write_page(
    path: Any, title: str, findings: dict[str, Any], sample: list[list[Any]], positions: list[int]
) -> None:
    """Fill the room that the findings leave with the first texts of a sample, and write the file.

    The sample is in a random order. The page gets it in the order of the texts' `positions`.
    """
    before, after = page_around_findings(title)
    room = MOST_BYTES - len(before) - len(after) - len(as_json(findings | {"held": []}))
    if room < 0:
        raise ValueError(
            f"{len(findings['topics']):,} topics are too many for one page. Report on fewer, as "
            "with reduce_topics(200)."
        )
    sizes = [len(as_json(each)) + len(",") for each in sample]
    num_fitting = np.cumsum(sizes).searchsorted(room, "right")
    held = [sample[place] for place in np.argsort(positions[:num_fitting], kind="stable")]
    with replacing(path) as file:
        file.write(before + as_json(findings | {"held": held}) + after)
