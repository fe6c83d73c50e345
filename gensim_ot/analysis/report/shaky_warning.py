"""What a reader is told first, on the page and on the terminal, if most topics are shaky."""

from collections.abc import Sequence

import numpy as np

from gensim_ot.analysis.stability import SHAKY
from gensim_ot.core.arrays import Floats

WORD_VECTORS = "word vectors"
ENCODER = "a sentence encoder"
LABELS = "your own labels for some texts"


def shaky_warning(scores: Floats | None, has_themes: bool, remedies: Sequence[str]) -> str | None:
    """Return the warning, if over half of the scores are low.

    Texts without themes have a warning of their own, which says more.
    """
    if scores is None or not has_themes:
        return None
    num_shaky = np.count_nonzero(scores < SHAKY)
    if 2 * num_shaky <= len(scores):
        return None
    return (
        f"Most topics are shaky: {num_shaky:,} of {len(scores):,} did not come back well when the "
        f"topics were found again, so do not rely on their sizes. What would help: "
        f"{_any_of(remedies or ['fewer topics', 'more texts'])}."
    )


def _any_of(choices: Sequence[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last
