"""`OTLdaModel`'s argument ``cost_matrix``: the user's own costs between words."""

from typing import Any

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.models.dictionaries import count_terms, relocated, with_words, words_by_id


def read_costs(matrix: Any, id2word: Any) -> Floats:
    """Check and copy a cost matrix, which has a row and a column per word id."""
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


def matrix_words(id2word: Any) -> VocabularyIndex:
    """Record which word each row stands for, since the ids may change before the next fit."""
    ids = np.fromiter(words_by_id(id2word), np.int64)
    return with_words(VocabularyIndex(ids), id2word)


def costs_between(
    vocabulary: VocabularyIndex, costs: Floats, recorded: VocabularyIndex | None, id2word: Any
) -> Floats:
    """Return the costs between a vocabulary's words. `recorded` is from `matrix_words`."""
    rows = _rows_in_matrix(vocabulary, recorded, id2word)
    is_uncovered = (rows < 0) | (rows >= len(costs))
    if is_uncovered.any():
        raise ValueError(
            f"cost_matrix has {len(costs)} rows, and the corpus uses word id "
            f"{vocabulary.ids[is_uncovered].max()}, which it does not cover. Train a new model "
            "with a matrix that covers every id."
        )
    return costs[np.ix_(rows, rows)]


def _rows_in_matrix(
    vocabulary: VocabularyIndex, recorded: VocabularyIndex | None, id2word: Any
) -> Ints:
    """Return the id that each word had when the matrix was given, or -1."""
    if recorded is None:
        return vocabulary.ids
    current = relocated(recorded, id2word)
    if np.array_equal(current.ids, recorded.ids):
        return vocabulary.ids
    recorded_ids = dict(zip(current.words, recorded.ids.tolist(), strict=True))
    return np.array([recorded_ids.get(word, -1) for word in vocabulary.words])
