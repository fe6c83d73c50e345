"""The table of which topics can be trusted."""

from collections.abc import Sequence
from typing import Any

from gensim_ot.explore.table import Table
from gensim_ot.support.arrays import Floats

SHAKY, STEADY = 0.6, 0.8


def verdict(score: float, has_themes: bool) -> str:
    """Put a topic's stability in plain words. A common word comes back too, and is no theme."""
    if not has_themes:
        return "no theme"
    return "steady" if score >= STEADY else "fairly steady" if score >= SHAKY else "shaky"


class Stability(Table):
    """What ``model.stability`` found: a row per topic, by number, and the refits behind them.

    Attributes
    ----------
    scores : ndarray of shape (num_topics,)
        The column ``stability``.
    """

    def __init__(
        self,
        names: Sequence[str],
        scores: Floats,
        digest: str,
        has_themes: bool,
        refits: tuple[Any, ...] = (),
    ) -> None:
        super().__init__(
            {
                "topic": topic,
                "name": name,
                "stability": score,
                "verdict": verdict(score, has_themes),
            }
            for topic, (name, score) in enumerate(zip(names, scores.tolist(), strict=True))
        )
        self.scores, self._digest, self._refits = scores, digest, refits
