"""Reads ``LdaModel``'s arguments, given in a call or held by a fitted model.

Those that only tune LDA's own algorithm pass in silence. Those that state a wish about the result
get a warning, since the wish would otherwise be lost unnoticed.

Reads the argument ``init``.
"""

from __future__ import annotations

import contextlib
from typing import Any, TypedDict

import numpy as np
from gensim.models import LdaModel

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import one_of, optional_number, whole_number
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.initialization.topic_count import GRAINS
from gensim_ot.core.messages import warn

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


class SharedArguments(TypedDict, total=False):
    """The keywords that every model takes, so that editors and type checkers know them."""

    distributed: bool
    chunksize: int
    passes: int | None
    update_every: int
    alpha: Any
    eta: Any
    decay: float
    offset: float
    eval_every: int | None
    iterations: int
    gamma_threshold: float
    minimum_probability: float
    random_state: Any
    ns_conf: Any
    minimum_phi_value: float
    per_word_topics: bool
    callbacks: Any
    dtype: Any
    workers: int | None
    batch: bool
    tolerance: float | None
    init: Any
    seed_topics: Any
    embeddings: Any
    labels: Any
    new_topics: str | None
    half_life: float | None
    memory_budget: int
    client: Any


def read_num_topics(num_topics: Any) -> int | str:
    """Return a whole number, or the word for how finely the corpus is to choose one."""
    if not isinstance(num_topics, str):
        return whole_number("num_topics", num_topics, 1)
    if num_topics not in GRAINS:
        raise ValueError(
            f'num_topics must be a whole number, "auto", "broad" or "fine"; got {num_topics!r}.'
        )
    return num_topics


def read_new_topics(new_topics: Any) -> str | None:
    """Return what an update is to do with a new theme, or ``None`` for the default."""
    if new_topics is None:
        return None
    return one_of("new_topics", new_topics, ("replace", "add", "never"))


def read_half_life(half_life: Any) -> float | None:
    """Return a number of documents, which may be infinite, or ``None`` for the default."""
    if isinstance(half_life, float) and half_life == np.inf:
        return half_life
    return optional_number("half_life", half_life, 1, np.inf)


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


Init = str | Floats | None

_FORMS = 'init must be None, "random", or an array with a row per topic and a column per word id'


def read_init(init: Any, num_topics: int | None, num_terms: int | None) -> Init:
    """Check it against the model's sizes, as far as those are known, and copy any topics."""
    if init is None:
        return None
    if num_topics is None:
        raise ValueError(
            'init needs a number as num_topics, such as 20. "auto", "broad" and "fine" work only '
            "without init."
        )
    if isinstance(init, str):
        if init != "random":
            raise ValueError(f"{_FORMS}; got {init!r}.")
        return init
    try:
        topics = np.array(init, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        cure = "For a model, pass its get_topics(); for lists of words, use seed_topics."
        raise ValueError(f"{_FORMS}. {cure}") from error
    shape = num_topics, num_terms or topics.shape[-1]
    if topics.shape != shape:
        raise ValueError(f"{_FORMS}, so of the shape {shape}; got {topics.shape}.")
    if not (np.isfinite(topics) & (topics >= 0)).all():
        raise ValueError("init holds a negative, NaN or infinite weight. Use counts or shares.")
    if len(np.unique(topics, axis=0)) < num_topics:
        raise ValueError(
            "init has equal topics, which training could never tell apart. Make them differ, or "
            'pass init="random".'
        )
    return topics


def for_columns(init: Init, columns: VocabularyIndex, num_terms: int, has_embeddings: bool) -> Init:
    """Keep the words of any topics that the corpus uses."""
    if isinstance(init, str) and has_embeddings:
        raise ValueError(
            'Embeddings shape the start, which init="random" replaces. Leave one of them out.'
        )
    if init is None or isinstance(init, str):
        return init
    if init.shape[1] != num_terms:
        raise ValueError(
            f"init has {init.shape[1]} columns, and the dictionary now has {num_terms} ids. Make "
            "the topics with the dictionary of this corpus."
        )
    topics = init[:, columns.ids]
    if not (largest := topics.max(axis=1, keepdims=True)).all():
        raise ValueError(
            f"Topic {largest.argmin()} of init has no weight on any word of the corpus. Its "
            "columns must be the dictionary's ids."
        )
    return topics / largest
