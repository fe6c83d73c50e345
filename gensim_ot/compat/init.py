"""Reads the argument ``init``."""

from typing import Any

import numpy as np

from gensim_ot.corpus.columns import Columns
from gensim_ot.support.arrays import Floats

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


def for_columns(init: Init, columns: Columns, num_terms: int) -> Init:
    """Keep the words of any topics that the corpus uses."""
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
