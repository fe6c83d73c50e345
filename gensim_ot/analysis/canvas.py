"""What all pictures share: matplotlib on demand, the colours, and text that stays text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gensim_ot.analysis.model_tables import TopicSummary
from gensim_ot.analysis.table import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE = "#2a6f97"  # for the data
PALE_BLUE = "#bcdcec"  # behind text
ORANGE = "#e07a1f"  # for what stands out
# The style of users' words, in which dollar signs and backslashes mean nothing.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
LONGEST_WORD = 22  # characters
LONGEST_NAME = 44  # characters


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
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
    """Place one of the user's words, literally."""
    ax.text(x, y, printable(text, LONGEST_WORD), va="center", **LITERAL, **style)


def numbered_name(topic: int, name: str) -> str:
    """Label a topic by its number and its name."""
    return f"{topic}: {printable(name, LONGEST_NAME)}"


def caption(topic: TopicSummary) -> str:
    """Label a topic by its number, and by the user's name for it or else its words."""
    if topic.is_named:
        return numbered_name(topic.number, topic.name)
    words = [printable(word, LONGEST_WORD) for word in topic.words]
    return " ".join([f"{topic.number}:", *words])
