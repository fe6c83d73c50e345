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

from gensim_ot.explore.checking import Checked
from gensim_ot.explore.groups import check_length
from gensim_ot.explore.model_tables import as_text
from gensim_ot.explore.prevalence import ShareTally
from gensim_ot.explore.report import findings
from gensim_ot.explore.report.axes import day_labels, largest_groups, read_column, read_timeline
from gensim_ot.explore.report.branches import branches
from gensim_ot.explore.report.codes import code_examples, code_findings
from gensim_ot.explore.report.excerpts import excerpt, label
from gensim_ot.explore.report.findings import directions, favourites
from gensim_ot.explore.report.survey import MOST_GROUPS, GroupWords, Survey
from gensim_ot.explore.stability import SHAKY
from gensim_ot.explore.summary import Mixtures, Summary
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.files import replacing

_OUTLIERS, _FAVOURITES = 8, 4
_FEWEST_UNQUOTED = 5  # texts in a group that is named, where the texts themselves are private
MOST_BYTES = 9_900_000
_SCRIPTS = "text", "charts", "topics", "codes", "comparisons", "documents", "method", "start"


class Subject(NamedTuple):
    """What a report knows of its model."""

    kind: str
    summary: Summary  # of all topics, by number
    linkage: Floats
    words_of: Callable[[Ints], list[str]]
    stability: Floats | None
    descriptions: Mapping[int, str]
    codes: Checked | None = None
    uncovered: Sequence[int] = ()  # the topics that no code covers


def write_report(
    path: Any,
    subject: Subject,
    batches: Iterable[Mixtures],
    texts: Any,
    dates: Any,
    groups: Any,
    sources: Any,
    title: str,
    notes: Iterable[str],
) -> None:
    """Read the corpus once, and write the page."""
    model, summary, linkage, words_of, stability, descriptions, codes, uncovered = subject
    timeline, grouping = read_timeline(dates), read_column("groups", groups)
    clusters = timeline.sources if timeline else None
    has_trend = timeline is not None and timeline.halves is not None
    axes = {"periods": timeline.periods, "halves": timeline.halves} if timeline else {}
    fewest = 1 if texts is not None else _FEWEST_UNQUOTED
    tallies = {
        name: ShareTally(axis, clusters, len(summary.topics))
        for name, axis in (axes | {"groups": grouping and largest_groups(grouping, fewest)}).items()
        if axis
    }
    names, wording = [topic.name for topic in summary.topics], None
    if grouping and 1 < len(grouping.values) <= MOST_GROUPS:
        batches = (wording := GroupWords(tallies["groups"].groups)).watch(batches)
    (survey := Survey(names, list(tallies.values()))).read(batches, texts)
    if sources is not None:
        check_length("sources", len(sources := list(sources)), survey.documents)

    topics, sample = findings.topic_rows(summary, survey, descriptions), survey.sample.documents()
    outliers = list(
        {outlier.text: outlier for outlier in survey.outliers.documents() if outlier.text}.values()
    )
    # Without the texts, no document is shown with its date or its group either.
    cited = (timeline, grouping, sources) if texts is not None else (None, None, None)
    examples = findings.example_documents(topics, survey)
    content: dict[str, Any] = {
        "model": model,
        "notes": [excerpt(str(note)) for note in ([notes] if isinstance(notes, str) else notes)],
        "unit": "passage" if survey.is_cut else "text",
        "hasTexts": texts is not None,
        "sharesDates": clusters is not None,
        "counts": {
            "all": survey.documents,
            "used": int(survey.sizes.sum()),
            "passages": int(survey.passages.sum()),
            "blank": survey.blank,
            "untypical": survey.untypical,
            "groups": len(grouping.values) if grouping else 0,
        },
        "topics": topics,
        "shaky": None if stability is None else np.flatnonzero(stability < SHAKY).tolist(),
        "tree": branches(linkage, summary.topics, survey.sums),
        "examples": findings.document_rows(examples, *cited),
        "strays": findings.document_rows(outliers[:_OUTLIERS], *cited),
        "map": findings.island_map(sample, linkage),
    }
    if timeline:
        content["span"] = day_labels(timeline.days, [0, len(timeline.days.values) - 1])
    if timeline and has_trend:
        starts = [start.isoformat() for start in timeline.periods.values]
        content["periods"] = findings.comparison(tallies["periods"], timeline.labels)
        content["periods"] |= {"starts": starts, "unit": timeline.period}
        content["halves"] = findings.comparison(halves := tallies["halves"], halves.groups.values)
        content["halves"]["directions"] = directions(halves).tolist()
    if grouping:
        content["groups"] = findings.comparison(tallies["groups"], tallies["groups"].groups.values)
        content["counts"]["groups"] -= content["groups"]["texts"].count(0)  # only empty texts
        content["groups"]["favourites"] = favourites(tallies["groups"], _FAVOURITES)
        content["groups"]["words"] = wording and wording.words(names, words_of)
    if codes:
        quoted = [] if texts is None else code_examples(codes, list(map(as_text, texts)))
        content["codes"] = code_findings(
            codes, grouping and tallies["groups"].groups, timeline and timeline.days
        )
        content["codes"] |= {
            "uncovered": uncovered,
            "examples": findings.document_rows(quoted, *cited),
        }
    _write(path, label(title), content, findings.document_rows(sample, *cited))


def _write(path: Any, title: str, content: dict[str, Any], sample: list[list[Any]]) -> None:
    """Fill the room that is left with the sample, whose order is random."""
    before, after = frame(title)
    room = MOST_BYTES - len(before) - len(after) - len(as_json(content | {"sample": []}))
    mapped = len(content["map"]["x"])
    sizes = np.cumsum([len(as_json(row)) + 1 for row in sample])
    while sizes[mapped - 1] > room:  # the map needs all its dots, so their texts give way
        if (longest := max(len(text) for row in sample for text in row[-2:])) <= 1:
            raise ValueError(
                f"{len(content['topics']):,} topics are too many for one page. Report on fewer, as "
                "with reduce_topics(200)."
            )
        cut = longest * 2 // 3
        sample = [[*row[:-2], *(excerpt(s, cut) for s in row[-2:])] for row in sample[:mapped]]
        sizes = np.cumsum([len(as_json(row)) + 1 for row in sample])
    data = as_json(content | {"sample": sample[: sizes.searchsorted(room, "right")]})
    with replacing(path) as file:
        file.write(before + data + after)


def as_json(value: Any) -> bytes:
    """Return JSON that cannot end its script element, or open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="replace")


def frame(title: str) -> tuple[bytes, bytes]:
    """Return what comes before the findings, and what comes after."""
    from plotly.offline import get_plotlyjs

    library = get_plotlyjs()
    script = "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    parts = {
        "title": html.escape(title),
        "style": _asset("report.css"),
        "library": library,
        "script": script,
        "hashes": f"{_hash(library)} {_hash(script)}",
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
