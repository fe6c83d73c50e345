"""Pictures that explain one document: its transport to a topic, and its word codes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis.canvas import (
    BLUE,
    LITERAL,
    LONGEST_WORD,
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

_WIDEST_LINE = 11


def plot_transport(moves: Sequence[dict[str, Any]], topic: int, ax: Axes | None) -> Axes:
    """Draw each move as a curve, as wide as its mass and coloured by its cost."""
    left, right = _arrange(moves)
    ax = axes(ax, 7, 1.2 + 0.26 * max(len(left), len(right)))
    from matplotlib.collections import LineCollection

    across = np.linspace(0, 1, 40)
    ease = (1 - np.cos(np.pi * across)) / 2
    curves = [
        np.column_stack((across, left[m["word"]] * (1 - ease) + right[m["topic_word"]] * ease))
        for m in moves
    ]
    masses, costs = (np.array([move[name] for move in moves]) for name in ("mass", "cost"))
    lines = LineCollection(
        curves, linewidths=_WIDEST_LINE * masses / masses.max(), cmap="viridis", alpha=0.8
    )
    lines.set(array=costs, clim=(0, max(costs.max(), 1)))  # one scale for cosine costs
    ax.add_collection(lines)
    for words, x, side, heading in (
        (left, -0.02, "right", "document"),
        (right, 1.02, "left", f"topic {topic}"),
    ):
        write(ax, x, -1 / max(len(left), len(right)) / 2, heading, ha=side, fontweight="bold")
        for word, y in words.items():
            write(ax, x, y, word, ha=side, fontsize=10)
    ax.set(xlim=(-0.45, 1.45), ylim=(1, -0.06), title=f"Mean cost of a move: {masses @ costs:.2f}")
    ax.set_axis_off()
    ax.figure.colorbar(lines, ax=ax, shrink=0.6, label="cost of the move")
    return ax


def plot_word_codes(
    words: Sequence[str], summary: Summary, codes: Floats, parts: Floats, ax: Axes | None
) -> Axes:
    """Draw codes as cells, blank where zero, and each topic's part in a word as a dot."""
    captions = list(map(caption, summary.topics))
    ax = axes(ax, 3.2 + 0.33 * len(words), 1.6 + 0.27 * len(captions))
    from matplotlib.colors import LinearSegmentedColormap

    blues, grid = LinearSegmentedColormap.from_list("codes", [PALE, BLUE]), "0.9"
    mesh = ax.pcolormesh(np.ma.masked_equal(codes.T, 0), cmap=blues, vmin=0, ec=grid, lw=0.5)
    word, topic = parts.nonzero()
    ax.scatter(word + 0.5, topic + 0.5, 130 * parts[word, topic], ORANGE, linewidths=0)
    labels = [printable(word, LONGEST_WORD) for word in words]
    slant: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(np.arange(len(words)) + 0.5, labels, fontsize=9, **slant, **LITERAL)
    ax.set_yticks(np.arange(len(captions)) + 0.5, captions, fontsize=9, **LITERAL)
    ax.set(
        ylim=(len(captions), 0), title="Dot: the word's topics here. Cell: its code, blank at 0."
    )
    ax.figure.colorbar(mesh, ax=ax, label="word code")
    return ax


def _arrange(moves: Sequence[dict[str, Any]]) -> tuple[dict[str, float], dict[str, float]]:
    """Give the words of both sides heights from 0 to 1, so that few curves cross."""
    sides = "word", "topic_word"
    heights = {"topic_word": _spaced(list(dict.fromkeys(m["topic_word"] for m in moves)))}
    for own, other in (sides, sides[::-1]) * 3 + (sides,):
        mass: Any = Counter()
        moment: Any = Counter()
        for move in moves:
            mass[move[own]] += move["mass"]
            moment[move[own]] += move["mass"] * heights[other][move[other]]
        heights[own] = _spaced([word for _, word in sorted((moment[w] / mass[w], w) for w in mass)])
    return heights["word"], heights["topic_word"]


def _spaced(words: list[str]) -> dict[str, float]:
    return {word: (rank + 0.5) / len(words) for rank, word in enumerate(words)}
