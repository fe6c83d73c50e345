"""What all pictures share: matplotlib on demand, the colours, and text that stays text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.summary import TopicSummary
from gensim_ot.analysis.table import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, PALE, ORANGE = "#2a6f97", "#bcdcec", "#e07a1f"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_WORD, LONGEST_NAME = 22, 44


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    """Return the user's axes, or those of a new figure of the given inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError(
            "Plots need matplotlib. Run `pip install matplotlib`, or install gensim-ot with its "
            "[plot] extra."
        ) from error
    ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def write(ax: Axes, x: float, y: float, text: object, **style: Any) -> None:
    """Place a user's word, in which dollar signs and backslashes mean nothing."""
    ax.text(x, y, printable(text, LONGEST_WORD), va="center", **LITERAL, **style)


def caption(topic: TopicSummary) -> str:
    """Name a topic by its number and its name or else its words."""
    if topic.is_named:
        return f"{topic.number}: {printable(topic.name, LONGEST_NAME)}"
    return " ".join((f"{topic.number}:", *(printable(word, LONGEST_WORD) for word in topic.words)))
