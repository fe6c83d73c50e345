"""Pictures of a whole model, of its tables, and of a search over models."""

from __future__ import annotations

import math
import numbers
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis.canvas import (
    BLUE,
    LITERAL,
    LONGEST_NAME,
    ORANGE,
    PALE_BLUE,
    axes_or_new,
    caption,
    numbered_name,
    write,
)
from gensim_ot.analysis.model_tables import TopicSummary
from gensim_ot.analysis.table import printable
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend

Rows = Sequence[dict[str, Any]]  # of a table

_PANELS_ACROSS = 5
_LONGEST_TITLE = 16  # characters of a topic's name, above its panel
_LONGEST_TICK = 20  # characters of a group or a setting
_MOST_LINES = 6  # of topics, where the user chooses none
_LOG_RANGE = 30  # a setting that spans this factor gets a logarithmic axis


def plot_topics(topics: Sequence[TopicSummary], ax: Axes | None) -> Axes:
    """Draw a grid of titled panels, each with a bar per word, scaled to its first."""
    if not topics:
        raise ValueError("topics is empty. List some topics' numbers, or leave it out.")
    across = min(len(topics), _PANELS_ACROSS)
    down = math.ceil(len(topics) / across)
    panel_lines = len(topics[0].words) + 2  # with a title and a gap
    ax = axes_or_new(ax, width=1.9 * across, height=0.19 * panel_lines * down)
    for place, topic in enumerate(topics):
        row, column = divmod(place, across)
        _draw_panel(ax, topic, left=column, top=row * panel_lines)
    ax.set(xlim=(0, across), ylim=(down * panel_lines - 1, -1))
    ax.set_axis_off()
    return ax


def _draw_panel(ax: Axes, topic: TopicSummary, left: int, top: int) -> None:
    """Draw one topic's title and words, in a panel that is one unit wide."""
    if topic.is_named:
        title = f"{printable(topic.name, _LONGEST_TITLE)} ({topic.share:.0%})"
    else:
        title = f"Topic {topic.number} ({topic.share:.1%})"
    write(ax, left, top, title, fontsize=9, fontweight="bold")
    lines = range(top + 1, top + 1 + len(topic.words))
    widths = [0.9 * probability / topic.probabilities[0] for probability in topic.probabilities]
    ax.barh(lines, widths, height=0.85, left=left, color=PALE_BLUE)
    for line, word in zip(lines, topic.words, strict=True):
        write(ax, left + 0.02, line, word, fontsize=9)


def plot_shares(topics: Sequence[TopicSummary], ax: Axes | None) -> Axes:
    """Draw a bar per topic, for its share of the training words."""
    ax = axes_or_new(ax, width=7, height=0.8 + 0.22 * len(topics))
    lines = range(len(topics))
    ax.barh(lines, [100 * topic.share for topic in topics], color=BLUE)
    ax.set_yticks(lines, [caption(topic) for topic in topics], fontsize=9, **LITERAL)
    ax.set(xlabel="share of the training words, %", ylim=(len(topics) - 0.4, -0.6))
    return ax


def plot_hierarchy(tree: Floats, names: Sequence[str], ax: Axes | None) -> Axes:
    """Draw a linkage matrix as a dendrogram on its side, with a line per topic."""
    from scipy.cluster.hierarchy import dendrogram

    ax = axes_or_new(ax, width=8, height=0.8 + 0.2 * len(names))
    order = [0]
    if len(tree):
        layout = dendrogram(tree, no_plot=True)
        for places, distances in zip(layout["icoord"], layout["dcoord"], strict=True):
            lines = [(place - 5) / 10 for place in places]  # SciPy puts leaves at 5, 15, 25...
            ax.plot(distances, lines, color=BLUE, lw=1)
        order = layout["leaves"]
    labels = [numbered_name(topic, names[topic]) for topic in order]
    ax.set_yticks(range(len(order)), labels, fontsize=9, **LITERAL)
    ax.set(xlabel="distance at which topics merge", xlim=(0, None), ylim=(len(order) - 0.5, -0.5))
    return ax


def plot_convergence(history: Sequence[float], converged: bool, ax: Axes | None) -> Axes:
    """Draw the objective at each pass."""
    ax = axes_or_new(ax, width=5, height=3)
    ax.plot(range(1, len(history) + 1), history, "o-", color=BLUE)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    state = "Converged" if converged else "Not converged"
    ax.set(xlabel="pass", ylabel="objective", title=f"{state} at pass {len(history)}")
    return ax


def plot_prevalence(rows: Rows, topics: Sequence[int] | None, ax: Axes | None) -> Axes:
    """Draw shares with their intervals: lines over dates and numbers, and dots for categories.

    Without `topics`, it draws those whose shares differ most between the groups.
    """
    if not rows:
        raise ValueError("No document has both a word and a value of by, so there is no plot.")
    topics = topics or _most_varied_topics(rows)
    groups = list(dict.fromkeys(row["by"] for row in rows))
    are_ordered = all(isinstance(group, date) or _is_number(group) for group in groups)
    ax = axes_or_new(ax, width=9, height=4)
    lines = []
    for turn, topic in enumerate(topics):
        topic_rows = [row for row in rows if row["topic"] == topic]
        share = 100 * _column(topic_rows, "share")
        low = 100 * _column(topic_rows, "low")
        high = 100 * _column(topic_rows, "high")
        if are_ordered and len(groups) > 2:
            (line,) = ax.plot(groups, share, "o-", ms=3)
            ax.fill_between(groups, low, high, color=line.get_color(), alpha=0.15, lw=0)
        else:
            offset = 0.6 * ((turn + 0.5) / len(topics) - 0.5)  # so that topics stand side by side
            places = np.arange(len(groups)) + offset
            (line,) = ax.plot(places, share, "o")
            ax.vlines(places, low, high, color=line.get_color())
            ticks = [printable(group, _LONGEST_TICK) for group in groups]
            ax.set_xticks(range(len(groups)), ticks, **LITERAL)
        lines.append(line)

    labels = [_topic_label(rows[topic]) for topic in topics]  # from the first group's rows
    _make_literal(
        ax.legend(lines, labels, frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))
    )
    ax.set(ylabel="mean share of a document, %", ylim=(0, None))
    return ax


def _most_varied_topics(rows: Rows) -> list[int]:
    num_topics = rows[-1]["topic"] + 1
    shares = _column(rows, "share").reshape(-1, num_topics)
    return np.argsort(-shares.std(axis=0), kind="stable")[:_MOST_LINES].tolist()


def plot_effects(rows: Rows, term: str | None, ax: Axes | None) -> Axes:
    """Draw one term's estimates with their intervals, filled where they are significant.

    Without a `term`, it draws the first after the intercept.
    """
    terms = list(dict.fromkeys(row["term"] for row in rows))
    if term is None:
        term = next((each for each in terms if each != "Intercept"), "Intercept")
    checks.one_of("term", term, terms)
    rows = sorted((row for row in rows if row["term"] == term), key=lambda row: -row["estimate"])

    ax = axes_or_new(ax, width=8, height=1 + 0.24 * len(rows))
    lines = np.arange(len(rows))
    ax.axvline(0, color="grey", lw=0.8)
    ax.hlines(lines, 100 * _column(rows, "low"), 100 * _column(rows, "high"), color=BLUE)
    fills = np.where(_column(rows, "p_adjusted") < 0.05, BLUE, "white")
    ax.scatter(100 * _column(rows, "estimate"), lines, c=fills, ec=BLUE, zorder=3)
    ax.set_yticks(lines, [_topic_label(row) for row in rows], fontsize=9, **LITERAL)
    axis_label = f"{printable(term, LONGEST_NAME)}: points of share (filled: adjusted p < .05)"
    ax.set_xlabel(axis_label, **LITERAL)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    return ax


def plot_alignment(rows: Rows, ax: Axes | None) -> Axes:
    """Draw two columns of topics, and a line for each pair, as wide as they are alike."""
    rows = sorted(rows, key=lambda row: row["change"] != "same")
    left = list(dict.fromkeys(_topic_label(row) for row in rows if row["name"]))
    right = list(dict.fromkeys(_topic_label(row, "other_") for row in rows if row["other_name"]))
    num_lines = max(len(left), len(right))
    ax = axes_or_new(ax, width=9, height=0.8 + 0.22 * num_lines)
    for line, label in enumerate(left):
        ax.text(-0.05, line, label, ha="right", va="center", fontsize=9, **LITERAL)
    for line, label in enumerate(right):
        ax.text(1.05, line, label, ha="left", va="center", fontsize=9, **LITERAL)
    for row in rows:
        if row["similarity"] is not None:
            ends = [left.index(_topic_label(row)), right.index(_topic_label(row, "other_"))]
            colour = BLUE if row["change"] == "same" else ORANGE
            ax.plot([0, 1], ends, color=colour, lw=4 * row["similarity"], alpha=0.7)
    ax.set(xlim=(-1.6, 2.6), ylim=(num_lines - 0.4, -0.6))
    ax.set_axis_off()
    return ax


def plot_search(
    rows: Rows, settings: Sequence[str], measures: Sequence[str], best: int, ax: Axes | None
) -> Axes:
    """Draw the measures against the first setting, and ring the `best` row.

    If there are other settings, each choice of them has a line, for the first measure only.
    """
    x_setting, *other_settings = settings
    if other_settings:
        measures = measures[:1]
    ax = axes_or_new(ax, width=6.5, height=3.8)
    values = [row[x_setting] for row in rows]
    are_numbers = all(_is_number(value) for value in values)
    value_names = [printable(value, _LONGEST_TICK) for value in values]
    ticks = list(dict.fromkeys(value_names))
    places = values if are_numbers else [ticks.index(name) for name in value_names]

    lines = defaultdict(list)
    for place, row in zip(places, rows, strict=True):
        choices = [f"{name}={printable(row[name], _LONGEST_TICK)}" for name in other_settings]
        for measure in measures:
            lines[", ".join(choices) or measure].append((place, row[measure]))
    for label, points in lines.items():
        x, y = zip(*sorted(points), strict=True)
        ax.plot(x, y, "o-", label=label)
    ring: dict[str, Any] = {"s": 180, "facecolors": "none", "edgecolors": ORANGE, "linewidths": 2}
    ax.scatter(places[best], rows[best][measures[0]], label="best", **ring)

    if not are_numbers:
        ax.set_xticks(range(len(ticks)), ticks, **LITERAL)
    elif 0 < _LOG_RANGE * min(values) <= max(values):
        ax.set_xscale("log")
    else:
        ax.set_xticks(sorted(set(values)))
    _make_literal(ax.legend(frameon=False, fontsize=9))
    ax.set(xlabel=x_setting, ylabel=measures[0] if len(measures) == 1 else "")
    return ax


def _column(rows: Rows, name: str) -> Floats:
    """Return a table's column, with NaN for ``None``."""
    return np.array([row[name] for row in rows], float)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _topic_label(row: dict[str, Any], prefix: str = "") -> str:
    return numbered_name(row[f"{prefix}topic"], row[f"{prefix}name"])


def _make_literal(legend: Legend) -> None:
    for text in legend.get_texts():
        text.set(**LITERAL)
