"""Pictures of a whole model, and of a search over models."""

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
    PALE,
    axes,
    caption,
    write,
)
from gensim_ot.analysis.summary import Summary
from gensim_ot.analysis.table import printable
from gensim_ot.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANELS_ACROSS = 5
_LOG_RANGE = 30  # a setting that spans this factor gets a logarithmic axis


def plot_topics(summary: Summary, ax: Axes | None) -> Axes:
    """Draw a grid of titled panels, each with a bar per word, scaled to its first."""
    if not (topics := summary.topics):
        raise ValueError("topics is empty. List some topics' numbers, or leave it out.")
    across = min(len(topics), _PANELS_ACROSS)
    down, height = math.ceil(len(topics) / across), len(topics[0].words) + 2
    ax = axes(ax, 1.9 * across, 0.19 * height * down)
    for place, (number, share, words, probabilities, name, is_named, _) in enumerate(topics):
        left, top = place % across, place // across * height
        title = (
            printable(name, 16) + f" ({share:.0%})" if is_named else f"Topic {number} ({share:.1%})"
        )
        write(ax, left, top, title, fontsize=9, fontweight="bold")
        lines = range(top + 1, top + 1 + len(words))
        ax.barh(lines, [0.9 * p / probabilities[0] for p in probabilities], 0.85, left, color=PALE)
        for line, word in zip(lines, words, strict=True):
            write(ax, left + 0.02, line, word, fontsize=9)
    ax.set(xlim=(0, across), ylim=(down * height - 1, -1))
    ax.set_axis_off()
    return ax


def plot_shares(summary: Summary, ax: Axes | None) -> Axes:
    """Draw a bar per topic."""
    shares, captions = [t.share for t in summary.topics], list(map(caption, summary.topics))
    ax = axes(ax, 7, 0.8 + 0.22 * len(shares))
    ax.barh(range(len(shares)), [100 * share for share in shares], color=BLUE)
    ax.set_yticks(range(len(shares)), captions, fontsize=9, **LITERAL)
    ax.set(xlabel="share of the training words, %", ylim=(len(shares) - 0.4, -0.6))
    return ax


def plot_hierarchy(tree: Floats, names: Sequence[str], ax: Axes | None) -> Axes:
    """Draw a dendrogram on its side, with a line per topic."""
    from scipy.cluster.hierarchy import dendrogram

    ax, order = axes(ax, 8, 0.8 + 0.2 * len(names)), [0]
    if len(tree):
        drawn = dendrogram(tree, no_plot=True)
        for places, heights in zip(drawn["icoord"], drawn["dcoord"], strict=True):
            ax.plot(heights, [(place - 5) / 10 for place in places], color=BLUE, lw=1)
        order = drawn["leaves"]
    labels = [f"{topic}: {printable(names[topic], LONGEST_NAME)}" for topic in order]
    ax.set_yticks(range(len(order)), labels, fontsize=9, **LITERAL)
    ax.set(xlabel="distance at which topics merge", xlim=(0, None), ylim=(len(order) - 0.5, -0.5))
    return ax


def plot_prevalence(rows: Sequence[dict[str, Any]], topics: Sequence[int], ax: Axes | None) -> Axes:
    """Draw shares with their intervals: lines over dates and numbers, and dots for categories."""
    groups = list(dict.fromkeys(row["by"] for row in rows))
    ordered = all(isinstance(g, (date, numbers.Real)) and not isinstance(g, bool) for g in groups)
    ax, lines = axes(ax, 9, 4), []
    for turn, topic in enumerate(topics):
        own = [row for row in rows if row["topic"] == topic]
        share, low, high = (
            100 * np.array([row[c] for row in own], float) for c in ("share", "low", "high")
        )
        if ordered and len(groups) > 2:
            lines += ax.plot(groups, share, "o-", ms=3)
            ax.fill_between(groups, low, high, color=lines[-1].get_color(), alpha=0.15, lw=0)
        else:
            places = np.arange(len(groups)) + 0.6 * ((turn + 0.5) / len(topics) - 0.5)
            lines += ax.plot(places, share, "o")
            ax.vlines(places, low, high, color=lines[-1].get_color())
            ax.set_xticks(range(len(groups)), [printable(g, 20) for g in groups], **LITERAL)
    labels = [_label(rows[topic]) for topic in topics]
    legend = ax.legend(lines, labels, frameon=False, fontsize=9, loc=2, bbox_to_anchor=(1, 1))
    for text in legend.get_texts():
        text.set(**LITERAL)
    ax.set(ylabel="mean share of a document, %", ylim=(0, None))
    return ax


def plot_convergence(summary: Summary, ax: Axes | None) -> Axes:
    """Draw the objective at each pass."""
    ax, history = axes(ax, 5, 3), summary.history
    ax.plot(range(1, len(history) + 1), history, "o-", color=BLUE)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    state = "Converged" if summary.converged else "Not converged"
    ax.set(xlabel="pass", ylabel="objective", title=f"{state} at pass {len(history)}")
    return ax


def plot_search(
    rows: Sequence[dict[str, Any]],
    settings: Sequence[str],
    measures: Sequence[str],
    best: int,
    ax: Axes | None,
) -> Axes:
    """Draw the measures against the first setting, with a line for each choice of the others."""
    ax, (along, *others) = axes(ax, 6.5, 3.8), settings
    values = [row[along] for row in rows]
    numeric = all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values)
    names = list(dict.fromkeys(printable(value, 20) for value in values))
    places = values if numeric else [names.index(printable(value, 20)) for value in values]
    lines = defaultdict(list)
    for place, row in zip(places, rows, strict=True):
        for measure in measures[:1] if others else measures:
            choice = ", ".join(f"{name}={printable(row[name], 20)}" for name in others)
            lines[choice or measure].append((place, row[measure]))
    for label, points in lines.items():
        ax.plot(*zip(*sorted(points), strict=True), "o-", label=label)
    ring = {"s": 180, "facecolors": "none", "edgecolors": ORANGE, "linewidths": 2}
    ax.scatter(places[best], rows[best][measures[0]], label="best", **ring)  # type: ignore[arg-type]
    if not numeric:
        ax.set_xticks(range(len(names)), names, **LITERAL)
    elif 0 < _LOG_RANGE * min(values) <= max(values):
        ax.set_xscale("log")
    else:
        ax.set_xticks(sorted(set(values)))
    for text in ax.legend(frameon=False, fontsize=9).get_texts():
        text.set(**LITERAL)
    ax.set(xlabel=along, ylabel=measures[0] if others or len(measures) == 1 else "")
    return ax


def plot_effects(rows: Sequence[dict[str, Any]], ax: Axes | None) -> Axes:
    """Draw one term's estimates with their intervals, filled where they are significant."""
    rows = sorted(rows, key=lambda row: -row["estimate"])
    ax, lines = axes(ax, 8, 1 + 0.24 * len(rows)), np.arange(len(rows))
    estimate, low, high, p = (
        np.array([row[c] for row in rows], float) for c in ("estimate", "low", "high", "p_adjusted")
    )
    ax.axvline(0, color="grey", lw=0.8)
    ax.hlines(lines, 100 * low, 100 * high, color=BLUE)
    ax.scatter(100 * estimate, lines, c=np.where(p < 0.05, BLUE, "white"), ec=BLUE, zorder=3)
    ax.set_yticks(lines, [_label(row) for row in rows], fontsize=9, **LITERAL)
    term = printable(rows[0]["term"], LONGEST_NAME)
    ax.set_xlabel(f"{term}: points of share (filled: adjusted p < .05)", **LITERAL)
    ax.set_ylim(len(rows) - 0.4, -0.6)
    return ax


def plot_alignment(rows: Sequence[dict[str, Any]], ax: Axes | None) -> Axes:
    """Draw two columns of topics, and a line for each pair, as wide as they are alike."""
    rows = sorted(rows, key=lambda row: row["change"] != "same")
    left, right = (
        list(dict.fromkeys(_label(row, prefix) for row in rows if row[f"{prefix}name"]))
        for prefix in ("", "other_")
    )
    ax = axes(ax, 9, 0.8 + 0.22 * (height := max(len(left), len(right))))
    for x, labels, side in (-0.05, left, "right"), (1.05, right, "left"):
        for line, label in enumerate(labels):
            ax.text(x, line, label, ha=side, va="center", fontsize=9, **LITERAL)
    for row in (row for row in rows if row["similarity"] is not None):
        ends = left.index(_label(row)), right.index(_label(row, "other_"))
        colour = BLUE if row["change"] == "same" else ORANGE
        ax.plot((0, 1), ends, color=colour, lw=4 * row["similarity"], alpha=0.7)
    ax.set(xlim=(-1.6, 2.6), ylim=(height - 0.4, -0.6))
    ax.set_axis_off()
    return ax


def _label(row: dict[str, Any], prefix: str = "") -> str:
    return f"{row[prefix + 'topic']}: {printable(row[prefix + 'name'], LONGEST_NAME)}"
