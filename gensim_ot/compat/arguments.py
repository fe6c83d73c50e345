"""Reads ``LdaModel``'s arguments, given in a call or held by a fitted model.

Those that only tune LDA's own algorithm pass in silence. Those that state a wish about the result
get a warning, since the wish would otherwise be lost unnoticed.
"""

import contextlib
from typing import Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.initialization.topic_count import GRAINS
from gensim_ot.support.alerts import warn
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.checks import whole_number

ALPHA_WORDS = ("symmetric", "asymmetric", "auto")
ETA_WORDS = ("symmetric", "auto")
_SETTINGS = (
    "iterations",
    "gamma_threshold",
    "minimum_probability",
    "minimum_phi_value",
    "per_word_topics",
    "dtype",
)


def read_num_topics(num_topics: Any) -> int | str:
    """Return a whole number, or the word for how finely the corpus is to choose one."""
    if not isinstance(num_topics, str):
        return whole_number("num_topics", num_topics, 1)
    if num_topics not in GRAINS:
        raise ValueError(
            f'num_topics must be a whole number, "auto", "broad" or "fine"; got {num_topics!r}.'
        )
    return num_topics


def check_prior(name: str, prior: Any, words: tuple[str, ...]) -> None:
    """Refuse what is no Dirichlet prior."""
    if prior is None or (isinstance(prior, str) and prior in words):
        return
    with contextlib.suppress(TypeError, ValueError):
        values = np.asarray(prior, dtype=np.float64)
        if not isinstance(prior, str) and (np.isfinite(values) & (values >= 0)).all():
            return
    raise ValueError(f"{name} must be non-negative numbers or one of {words}; got {prior!r}.")


def review_alpha(alpha: Any, model_name: str) -> None:
    """Warn about a Dirichlet prior on the proportions."""
    check_prior("alpha", alpha, ALPHA_WORDS)
    if _is_a_wish(alpha):
        warn(
            f"alpha has no effect: {model_name} has no Dirichlet prior. Leave it out, "
            "or use EntropicLdaModel."
        )


def review_eta(eta: Any, model_name: str, reason: str = "has no Dirichlet prior") -> None:
    """Warn about a Dirichlet prior on the topics that seeds none of them."""
    if _is_a_wish(eta):
        warn(f"eta has no effect: {model_name} {reason}. Leave it out.")


def read_alpha(alpha: Any, num_topics: int) -> Floats | None:
    """Return a fixed Dirichlet prior as gensim reads it, or ``None`` for one to be fitted."""
    check_prior("alpha", alpha, ALPHA_WORDS)
    if alpha is None or isinstance(alpha, str):
        if alpha in (None, "auto"):
            return None
        weights = np.ones(num_topics)
        if alpha == "asymmetric":
            weights /= np.arange(num_topics) + np.sqrt(num_topics)
        return weights / weights.sum()
    values = np.asarray(alpha, dtype=np.float64)
    if values.shape not in ((), (num_topics,)) or not ((values >= 1e-6) & (values <= 1e6)).all():
        raise ValueError(f"alpha must be one number, or {num_topics}, from 1e-06 to 1e+06.")
    return np.full(num_topics, values)


def review_schedule(decay: Any, offset: Any) -> None:
    """Warn about a rate of forgetting."""
    if decay not in (None, 0.5) or offset not in (None, 1.0):
        warn("decay and offset have no effect: old and new documents weigh the same per word.")


def refuse_distributed(distributed: Any, ns_conf: Any) -> None:
    """Refuse gensim's Pyro cluster."""
    if distributed or ns_conf:
        raise NotImplementedError(
            "gensim's distributed mode runs LDA only. Leave out distributed and ns_conf, and "
            "pass a Dask client as client=. On one machine, workers= sets the number of threads."
        )


def _is_a_wish(prior: Any) -> bool:
    if prior is None or isinstance(prior, str):
        return prior == "asymmetric"
    return bool(np.any(prior))  # EnsembleLda hands a model's own all-zero eta back to it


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
