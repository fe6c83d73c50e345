"""Copies the user's own costs between words, and matches them to the solver's columns."""

from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.models.dictionaries import count_terms, relocated, with_words, words_by_id


def read_costs(matrix: Any, id2word: Any) -> Floats:
    """Copy a cost matrix, which has a row and a column per word id."""
    try:
        costs = np.array(matrix, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError("cost_matrix must be a dense square array of numbers.") from error
    size = len(costs) if id2word is None else count_terms(id2word)
    if costs.shape != (size, size):
        raise ValueError(
            f"cost_matrix needs a row and a column per word id, so the shape {(size, size)}; "
            f"got {costs.shape}."
        )
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise ValueError("cost_matrix holds a negative, NaN or infinite cost. Use distances.")
    return costs


def all_words(id2word: Any) -> VocabularyIndex:
    """Record which word each id stands for, since the ids may change before the next fit."""
    return with_words(VocabularyIndex(np.fromiter(words_by_id(id2word), np.int64)), id2word)


def costs_between(
    columns: VocabularyIndex, costs: Floats, then: VocabularyIndex | None, id2word: Any
) -> Floats:
    """Return the costs between the columns' words. `then` has the ids that the matrix was for."""
    ids = columns.ids
    if then is not None and not np.array_equal((now := relocated(then, id2word)).ids, then.ids):
        old_ids = dict(zip(now.words, then.ids.tolist(), strict=True))
        ids = np.array([old_ids.get(word, -1) for word in columns.words])
    if len(outside := np.flatnonzero((ids < 0) | (ids >= len(costs)))):
        raise ValueError(
            f"cost_matrix has {len(costs)} rows, and the corpus uses word id "
            f"{columns.ids[outside].max()}, which it does not cover. Train a new model with a "
            "matrix that covers every id."
        )
    return costs[np.ix_(ids, ids)]
