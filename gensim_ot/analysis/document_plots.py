"""Pictures that explain one document: its transport to a topic, and its word codes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis.canvas import (
    BLUE,
    LITERAL,
    LONGEST_WORD,
    ORANGE,
    PALE_BLUE,
    axes_or_new,
    caption,
    write,
)
from gensim_ot.analysis.model_tables import TopicSummary
from gensim_ot.analysis.table import printable
from gensim_ot.core.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Moves = Sequence[dict[str, Any]]  # the rows of a transport plan
Heights = dict[str, float]  # of words, from 0 at the top to 1

_WIDEST_LINE = 11  # points
_LARGEST_DOT = 130  # square points
_UNTANGLING_SWEEPS = 3


def plot_transport(moves: Moves, topic: int, ax: Axes | None) -> Axes:
    """Draw each move as a curve, as wide as its mass and coloured by its cost."""
    left, right = _untangled_heights(moves)
    num_lines = max(len(left), len(right))
    ax = axes_or_new(ax, width=7, height=1.2 + 0.26 * num_lines)
    from matplotlib.collections import LineCollection

    curves = [_curve(left[move["word"]], right[move["topic_word"]]) for move in moves]
    masses = np.array([move["mass"] for move in moves])
    costs = np.array([move["cost"] for move in moves])
    widths = _WIDEST_LINE * masses / masses.max()
    lines = LineCollection(curves, linewidths=widths, cmap="viridis", alpha=0.8)
    lines.set(array=costs, clim=(0, max(costs.max(), 1)))  # one scale for cosine costs
    ax.add_collection(lines)

    def write_column(heading: str, heights: Heights, x: float, alignment: str) -> None:
        write(ax, x, -0.5 / num_lines, heading, ha=alignment, fontweight="bold")
        for word, y in heights.items():
            write(ax, x, y, word, ha=alignment, fontsize=10)

    write_column("document", left, x=-0.02, alignment="right")
    write_column(f"topic {topic}", right, x=1.02, alignment="left")
    ax.set(xlim=(-0.45, 1.45), ylim=(1, -0.06), title=f"Mean cost of a move: {masses @ costs:.2f}")
    ax.set_axis_off()
    ax.figure.colorbar(lines, ax=ax, shrink=0.6, label="cost of the move")
    return ax


def plot_word_codes(
    words: Sequence[str],
    summary: Sequence[TopicSummary],
    codes: Floats,
    parts: Floats,
    ax: Axes | None,
) -> Axes:
    """Draw codes as cells, blank where zero, and each topic's part in a word as a dot.

    `codes` and `parts` are words by topics.
    """
    ax = axes_or_new(ax, width=3.2 + 0.33 * len(words), height=1.6 + 0.27 * len(summary))
    from matplotlib.colors import LinearSegmentedColormap

    blues = LinearSegmentedColormap.from_list("codes", [PALE_BLUE, BLUE])
    cells = ax.pcolormesh(np.ma.masked_equal(codes.T, 0), cmap=blues, vmin=0, ec="0.9", lw=0.5)
    columns, rows = parts.nonzero()
    areas = _LARGEST_DOT * parts[columns, rows]
    ax.scatter(columns + 0.5, rows + 0.5, s=areas, c=ORANGE, linewidths=0)

    ax.set_xticks(
        np.arange(len(words)) + 0.5,
        [printable(word, LONGEST_WORD) for word in words],
        fontsize=9,
        rotation=50,
        ha="right",
        rotation_mode="anchor",
        **LITERAL,
    )
    captions = [caption(topic) for topic in summary]
    ax.set_yticks(np.arange(len(summary)) + 0.5, captions, fontsize=9, **LITERAL)
    ax.set(ylim=(len(summary), 0), title="Dot: the word's topics here. Cell: its code, blank at 0.")
    ax.figure.colorbar(cells, ax=ax, label="word code")
    return ax


def _curve(left_height: float, right_height: float) -> Floats:
    """Return the points of an S from x = 0 to x = 1."""
    x = np.linspace(0, 1, 40)
    progress = (1 - np.cos(np.pi * x)) / 2
    return np.column_stack((x, left_height * (1 - progress) + right_height * progress))


def _untangled_heights(moves: Moves) -> tuple[Heights, Heights]:
    """Order the document's words and the topic's so that few curves cross.

    This is the barycentre heuristic: each side is sorted in turn by where its moves lead.
    """
    right = _evenly_spaced(list(dict.fromkeys(move["topic_word"] for move in moves)))
    left = _by_barycentre(moves, "word", "topic_word", right)
    for _ in range(_UNTANGLING_SWEEPS):
        right = _by_barycentre(moves, "topic_word", "word", left)
        left = _by_barycentre(moves, "word", "topic_word", right)
    return left, right


def _by_barycentre(moves: Moves, side: str, other_side: str, other_heights: Heights) -> Heights:
    """Order one side's words by the mean height of the words that they are joined to."""
    masses: dict[str, float] = defaultdict(float)
    moments: dict[str, float] = defaultdict(float)
    for move in moves:
        masses[move[side]] += move["mass"]
        moments[move[side]] += move["mass"] * other_heights[move[other_side]]
    return _evenly_spaced(sorted(masses, key=lambda word: (moments[word] / masses[word], word)))


def _evenly_spaced(words: list[str]) -> Heights:
    return {word: (rank + 0.5) / len(words) for rank, word in enumerate(words)}
