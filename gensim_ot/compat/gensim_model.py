"""Reads what a fitted ``LdaModel`` has learned."""

from typing import Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.support.arrays import Floats, Ints

_SETTINGS = (
    "iterations",
    "gamma_threshold",
    "minimum_probability",
    "minimum_phi_value",
    "per_word_topics",
    "dtype",
)


def check_fitted(lda: Any) -> None:
    """Refuse anything but one of gensim's own models, with topics."""
    if not isinstance(lda, LdaModel) or hasattr(lda, "from_gensim"):
        raise TypeError(
            f"from_gensim takes gensim's LdaModel or LdaMulticore; got {type(lda).__name__}. "
            "Open a saved one with LdaModel.load first."
        )
    if lda.state is None:
        raise ValueError(
            "This LdaModel has lost its state. Load it with its .state file beside it."
        )
    if not lda.state.numdocs or not np.isfinite(total := lda.state.sstats.sum()) or total <= 0:
        raise ValueError("This LdaModel has learned no topics. Train it first, or fit a new model.")


def settings(lda: LdaModel) -> dict[str, Any]:
    """Return the arguments that shape its answers."""
    return {name: value for name in _SETTINGS if (value := getattr(lda, name, None)) is not None}


def word_counts(lda: LdaModel) -> tuple[Ints, Floats]:
    """Return the ids that training saw, and topics by those: the tokens that each took."""
    totals = lda.state.sstats.sum(axis=0)
    ids = np.flatnonzero(totals > 0)
    return ids, lda.state.sstats[:, ids] + np.float32(1e-9) * totals[ids]  # no topic is all zero
