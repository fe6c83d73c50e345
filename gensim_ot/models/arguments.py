"""Checks the arguments that every model takes.

The sections are: the list of them; those that are ours; those of ``LdaModel`` that have no meaning
here; and those that `TopicModel.from_gensim` reads from a fitted ``LdaModel``.
"""

from __future__ import annotations

import contextlib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypedDict

import numpy as np
from gensim.models import LdaModel
from numpy.typing import ArrayLike, DTypeLike

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import one_of, optional_number, whole_number
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.initialization.topic_count import GRAINS
from gensim_ot.core.messages import warn


class SharedArguments(TypedDict, total=False):
    """The keywords of `TopicModel`'s constructor.

    Each model declares its ``**kwargs`` as these, so that editors and type checkers know them.
    """

    # LdaModel's
    distributed: bool
    chunksize: int
    passes: int | None
    update_every: int
    alpha: ArrayLike | None
    eta: ArrayLike | None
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
    callbacks: Sequence[Any] | None
    dtype: DTypeLike
    # LdaMulticore's
    workers: int | None
    batch: bool
    # Ours
    tolerance: float | None
    init: ArrayLike | None
    seed_topics: Iterable[Iterable[str | int]] | None
    embeddings: Any
    labels: Iterable[Hashable] | None
    new_topics: str | None
    half_life: float | None
    memory_budget: int
    client: Any


# Our own arguments

Init = str | Floats | None
"""The argument ``init``, once it is checked: ``"random"``, topics by word ids, or the default."""

_INIT_FORMS = (
    'init must be None, "random", or an array with a row per topic and a column per word id'
)


def read_num_topics(num_topics: Any) -> int | str:
    """Return a whole number, or the word that says how finely the corpus is to choose one."""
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


def read_init(init: Any, num_topics: int | None, num_terms: int | None) -> Init:
    """Check ``init``, and copy any topics. A size that is not known yet is ``None``."""
    if init is None:
        return None
    if num_topics is None:
        raise ValueError(
            'init needs a number as num_topics, such as 20. "auto", "broad" and "fine" work only '
            "without init."
        )
    if not isinstance(init, str):
        return _read_initial_topics(init, num_topics, num_terms)
    if init != "random":
        raise ValueError(f"{_INIT_FORMS}; got {init!r}.")
    return init


def _read_initial_topics(init: Any, num_topics: int, num_terms: int | None) -> Floats:
    try:
        topics = np.array(init, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{_INIT_FORMS}. For a model, pass its get_topics(); for lists of words, use "
            "seed_topics."
        ) from error
    shape = (num_topics, num_terms or topics.shape[-1])
    if topics.shape != shape:
        raise ValueError(f"{_INIT_FORMS}, so of the shape {shape}; got {topics.shape}.")
    if not (np.isfinite(topics) & (topics >= 0)).all():
        raise ValueError("init holds a negative, NaN or infinite weight. Use counts or shares.")
    if len(np.unique(topics, axis=0)) < num_topics:
        raise ValueError(
            "init has equal topics, which training could never tell apart. Make them differ, or "
            'pass init="random".'
        )
    return topics


def init_for_corpus(
    init: Init, vocabulary: VocabularyIndex, num_terms: int, has_embeddings: bool
) -> Init:
    """Check ``init`` against the corpus, and cut any topics down to the words that it uses."""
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
    topics = init[:, vocabulary.ids]
    largest = topics.max(axis=1, keepdims=True)
    if not largest.all():
        raise ValueError(
            f"Topic {largest.argmin()} of init has no weight on any word of the corpus. Its "
            "columns must be the dictionary's ids."
        )
    return topics / largest


# LdaModel's arguments that have no meaning here. Those that only tune LDA's own algorithm, such as
# chunksize, pass in silence. Those that state a wish about the result get a warning, since the
# wish would otherwise be lost unnoticed.

ALPHA_WORDS = ("symmetric", "asymmetric", "auto")  # what gensim takes in place of numbers
ETA_WORDS = ("symmetric", "auto")


def check_prior(name: str, prior: Any, words: tuple[str, ...]) -> None:
    """Refuse a Dirichlet prior that is neither non-negative numbers nor one of gensim's `words`."""
    if prior is None:
        return
    is_valid = prior in words if isinstance(prior, str) else _are_non_negative(prior)
    if not is_valid:
        raise ValueError(f"{name} must be non-negative numbers or one of {words}; got {prior!r}.")


def _are_non_negative(numbers: Any) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        values = np.asarray(numbers, dtype=np.float64)
        return bool((np.isfinite(values) & (values >= 0)).all())
    return False


def review_alpha(alpha: Any, model_name: str) -> None:
    """Warn that a Dirichlet prior on the proportions has no effect."""
    check_prior("alpha", alpha, ALPHA_WORDS)
    if _states_a_wish(alpha):
        warn(
            f"alpha has no effect: {model_name} has no Dirichlet prior. Leave it out, "
            "or use EntropicLdaModel."
        )


def review_eta(eta: Any, model_name: str, reason: str = "has no Dirichlet prior") -> None:
    """Warn that a Dirichlet prior on the topics has no effect. One that seeds them is not this."""
    if _states_a_wish(eta):
        warn(f"eta has no effect: {model_name} {reason}. Leave it out.")


def _states_a_wish(prior: Any) -> bool:
    if prior is None or isinstance(prior, str):
        return prior == "asymmetric"
    return bool(np.any(prior))  # EnsembleLda hands a model's own all-zero eta back to it


def review_schedule(decay: Any, offset: Any) -> None:
    """Warn that a learning rate other than gensim's default has no effect."""
    if decay not in (None, 0.5) or offset not in (None, 1.0):
        warn("decay and offset have no effect: old and new documents weigh the same per word.")


def refuse_distributed(distributed: Any, ns_conf: Any) -> None:
    """Refuse gensim's Pyro cluster."""
    if distributed or ns_conf:
        raise NotImplementedError(
            "gensim's distributed mode runs LDA only. Leave out distributed and ns_conf, and "
            "pass a Dask client as client=. On one machine, workers= sets the number of threads."
        )


# A fitted LdaModel as an argument

_ANSWER_SETTINGS = (  # its attributes that shape answers, and not training
    "iterations",
    "gamma_threshold",
    "minimum_probability",
    "minimum_phi_value",
    "per_word_topics",
    "dtype",
)
_LEAST_SHARE = np.float32(1e-9)  # of a word's tokens, for each topic, so that none is all zero


def check_gensim_model(lda: Any) -> None:
    """Refuse anything but one of gensim's own models that has learned topics."""
    is_ours = hasattr(lda, "from_gensim")
    if is_ours or not isinstance(lda, LdaModel):
        raise TypeError(
            f"from_gensim takes gensim's LdaModel or LdaMulticore; got {type(lda).__name__}. "
            "Open a saved one with LdaModel.load first."
        )
    if lda.state is None:
        raise ValueError(
            "This LdaModel has lost its state. Load it with its .state file beside it."
        )
    if not lda.state.numdocs or not 0 < lda.state.sstats.sum() < np.inf:
        raise ValueError("This LdaModel has learned no topics. Train it first, or fit a new model.")


def answer_settings(lda: LdaModel) -> dict[str, Any]:
    """Return those of an ``LdaModel``'s arguments that shape its answers."""
    values = {name: getattr(lda, name, None) for name in _ANSWER_SETTINGS}
    return {name: value for name, value in values.items() if value is not None}


def word_counts(lda: LdaModel) -> tuple[Ints, Floats]:
    """Return the word ids that an ``LdaModel`` has seen, and each topic's tokens of those."""
    totals = lda.state.sstats.sum(axis=0)
    ids = np.flatnonzero(totals > 0)
    return ids, lda.state.sstats[:, ids] + _LEAST_SHARE * totals[ids]
