"""From a model's answers to a report on the disk."""

import base64
import hashlib
import html
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.checking import Checked
from gensim_ot.analysis.groups import check_length
from gensim_ot.analysis.model_tables import as_text
from gensim_ot.analysis.report import findings
from gensim_ot.analysis.report.axes import day_labels
from gensim_ot.analysis.report.branches import branches
from gensim_ot.analysis.report.codes import code_examples, code_findings
from gensim_ot.analysis.report.excerpts import excerpt, label
from gensim_ot.analysis.report.questions import Answers, Questions
from gensim_ot.analysis.report.survey import MOST_GROUPS, GroupWords, Survey
from gensim_ot.analysis.stability import SHAKY
from gensim_ot.analysis.summary import Mixtures, Summary
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.storage.opening import replacing

MOST_BYTES = 9_900_000
_SCRIPTS = (
    "text",
    "charts",
    "topics",
    "changes",
    "scores",
    "groups",
    "codes",
    "search",
    "method",
    "start",
)


class Subject(NamedTuple):
    """What a report knows of its model."""

    kind: str
    summary: Summary  # of all topics, by number
    linkage: Floats
    words_of: Callable[[Ints], list[str]]
    stability: Floats | None
    descriptions: Mapping[int, str]
    has_themes: bool = True
    codes: Checked | None = None
    uncovered: Sequence[int] = ()  # the topics that no code covers


class Heading(NamedTuple):
    """The user's own words for the page."""

    title: str = "Topics"
    notes: Iterable[str] = ()
    score: str = "score"


def write_report(
    path: Any,
    subject: Subject,
    batches: Iterable[Mixtures],
    texts: Any,
    sources: Any,
    questions: Questions,
    heading: Heading,
) -> dict[str, Table]:
    """Read the corpus once, write the page, and return the tables that it shows."""
    summary, (timeline, columns, scores, *_) = subject.summary, questions
    answers = Answers(questions, names := [topic.name for topic in summary.topics])
    batches = answers.watch(batches)
    wordings = {
        n: GroupWords(own.compared)
        for n, own in enumerate(columns)
        if 1 < len(own.every.values) <= MOST_GROUPS
    }
    for wording in wordings.values():
        batches = wording.watch(batches)
    (survey := Survey(names, MOST_BYTES)).read(batches, texts)
    if sources is not None:
        check_length("sources", len(sources := list(sources)), survey.documents)
    answers.finish()
    for place, wording in wordings.items():
        answers.page["columns"][place]["words"] = wording.words(names, subject.words_of)

    topics, held = (
        findings.topic_rows(summary, survey, subject.descriptions),
        survey.sample.documents(),
    )
    citer, notes = (
        findings.Citer(questions, sources, subject.codes and subject.codes.codes),
        heading.notes,
    )
    content: dict[str, Any] = answers.page | {
        "model": subject.kind,
        "notes": [excerpt(str(note)) for note in ([notes] if isinstance(notes, str) else notes)],
        "scoreName": label(heading.score),
        "hasThemes": subject.has_themes,
        "hasTexts": texts is not None,
        "unit": "passage" if survey.is_cut else "text",
        "counts": _counts(survey, answers, questions),
        "topics": topics,
        "shaky": None
        if subject.stability is None
        else np.flatnonzero(subject.stability < SHAKY).tolist(),
        "tree": branches(subject.linkage, summary.topics, survey.sums),
        "examples": citer.rows(findings.examples(topics, survey)),
        "oddest": citer.rows(survey.oddest),
    }
    if timeline:
        days = timeline.all_days.values if texts is not None else []
        content["days"] = list(zip(map(str, days), day_labels(timeline.days, days), strict=True))
        content["span"] = day_labels(timeline.days, [timeline.days.values[end] for end in (0, -1)])
    if scores is not None:
        content["scored"] = citer.rows(findings.scored_examples(content["scores"], scores, held))
    if codes := subject.codes:
        quoted = [] if texts is None else code_examples(codes, list(map(as_text, texts)))
        content["codes"] = code_findings(codes, columns, timeline and timeline.days)
        content["codes"] |= {"uncovered": subject.uncovered, "examples": citer.rows(quoted)}
    _write(path, label(heading.title), content, citer.rows(held), [own.position for own in held])
    return answers.tables


def _counts(survey: Survey, answers: Answers, questions: Questions) -> dict[str, int]:
    counts = {"all": survey.documents, "used": int(survey.sizes.sum()), "blank": survey.blank}
    counts |= {"passages": int(survey.passages.sum()), "pieces": survey.pieces, "odd": survey.odd}
    if timeline := questions.timeline:
        undated, unplaced = (
            int(((own.codes < 0) & (answers.census.main >= 0)).sum())
            for own in (timeline.all_days, timeline.days)
        )
        counts |= {"undated": undated, "oddDates": unplaced - undated}
    return counts


def _write(
    path: Any, title: str, content: dict[str, Any], held: list[list[Any]], positions: list[int]
) -> None:
    """Fill the room that is left with texts, which come in a random order and go in their own."""
    before, after = frame(title)
    room = MOST_BYTES - len(before) - len(after) - len(as_json(content | {"held": []}))
    if room < 0:
        raise ValueError(
            f"{len(content['topics']):,} topics are too many for one page. Report on fewer, as "
            "with reduce_topics(200)."
        )
    count = np.cumsum([len(as_json(row)) + 1 for row in held]).searchsorted(room, "right")
    kept = [held[place] for place in np.argsort(positions[:count], kind="stable")]
    with replacing(path) as file:
        file.write(before + as_json(content | {"held": kept}) + after)


def as_json(value: Any) -> bytes:
    """Return JSON that cannot end its script element, or open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="replace")


def frame(title: str) -> tuple[bytes, bytes]:
    """Return what comes before the findings, and what comes after."""
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    parts = {
        "title": html.escape(title),
        "style": _asset("report.css"),
        "script": script,
        "hashes": _hash(script),
    }
    before, after = (
        Template(half).substitute(parts).encode(errors="replace")
        for half in _asset("page.html").split("$findings")
    )
    return before, after


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    """Name a script for the Content-Security-Policy, which lets no other run."""
    digest = hashlib.sha256(script.replace("\r\n", "\n").encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
