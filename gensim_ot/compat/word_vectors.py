"""Takes the user's word vectors or costs out of whatever holds them, and matches them to words."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from gensim_ot.compat.vocabulary import count_terms, relocated, with_words, words_by_id
from gensim_ot.corpus.columns import Columns
from gensim_ot.geometry.word_space import Pretrained
from gensim_ot.solvers.otlda.base import Options
from gensim_ot.support.arrays import Floats, unit_rows

_LEAST_COVERAGE = 0.05


def read_vectors(source: Any, id2word: Any) -> Pretrained:
    """Copy the vectors that the dictionary needs. A zero vector counts as none."""
    if isinstance(source, (np.ndarray, list, tuple)):
        table = _as_table(source)
        size = len(table) if id2word is None else count_terms(id2word)
        if len(table) != size:
            raise ValueError(
                f"word_vectors has {len(table)} rows and the dictionary has {size} ids. "
                "An array needs one row per id, in the dictionary's order."
            )
        ids, wanted = np.arange(size), size if id2word is None else len(id2word)
    else:
        words = words_by_id(id2word)
        found = _look_up(words, *_access(source))
        table = _as_table(list(found.values()) or np.zeros((0, 1)))
        ids, wanted = np.fromiter(found, np.int64), len(words)

    present = table.any(axis=1)
    if not present.any() or present.sum() < _LEAST_COVERAGE * wanted:
        raise ValueError(
            f"word_vectors covers only {present.sum()} of the dictionary's {wanted} words. Pass "
            "id2word, and vectors of the same language and spelling (spaCy's blank and 'sm' "
            "pipelines have none), or leave word_vectors out to learn them from the corpus."
        )
    table = table[present]
    table = unit_rows(table / np.abs(table).max(axis=1, keepdims=True))
    # Pretrained vectors share a large common direction, which says nothing about any word.
    return Pretrained(ids[present], unit_rows(table - table.mean(axis=0)).astype(np.float16))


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


def all_words(id2word: Any) -> Columns:
    """Record which word each id stands for, since the ids may change before the next fit."""
    return with_words(Columns(np.fromiter(words_by_id(id2word), np.int64)), id2word)


def match_columns(
    options: Options, columns: Columns, id2word: Any
) -> tuple[Floats | None, Floats | None]:
    """Return the pretrained vectors of the columns' words, and the user's costs between them."""
    ids, then = columns.ids, options.vocabulary
    if then is not None and not np.array_equal((now := relocated(then, id2word)).ids, then.ids):
        old_ids = dict(zip(now.words, then.ids.tolist(), strict=True))
        ids = np.array([old_ids.get(word, -1) for word in columns.words])
    if (costs := options.cost_matrix) is None:
        return None if options.pretrained is None else options.pretrained.for_ids(ids), None
    if len(outside := np.flatnonzero((ids < 0) | (ids >= len(costs)))):
        raise ValueError(
            f"cost_matrix has {len(costs)} rows, and the corpus uses word id "
            f"{columns.ids[outside].max()}, which it does not cover. Train a new model with a "
            "matrix that covers every id."
        )
    return None, costs[np.ix_(ids, ids)]


def _access(source: Any) -> tuple[Callable[[str], Any], Iterable[Any]]:
    """Return a function from a word to its vector or None, and the words on offer."""
    source = getattr(source, "wv", source)  # Word2Vec, FastText
    if isinstance(source, (KeyedVectors, Mapping)):
        keys = source.index_to_key if isinstance(source, KeyedVectors) else source
        return lambda word: source[word] if word in source else None, keys  # noqa: SIM401
    vocab = getattr(source, "vocab", source)  # a spaCy pipeline
    if hasattr(vocab, "has_vector") and hasattr(vocab, "strings"):
        spellings = (vocab.strings[key] for key in vocab.vectors.key2row if key in vocab.strings)
        return lambda word: vocab.get_vector(word) if vocab.has_vector(word) else None, spellings
    raise TypeError(
        "word_vectors takes gensim KeyedVectors, a Word2Vec or FastText model, a spaCy pipeline or "
        f"vocabulary, a mapping from words to vectors, or an array; got {type(source).__name__}. "
        "Load a name or a path first, with spacy.load or KeyedVectors.load."
    )


def _look_up(
    words: dict[int, str], vector_of: Callable[[str], Any], keys: Iterable[Any]
) -> dict[int, Any]:
    found = {i: vector_of(word) for i, word in words.items()}
    missing = {i: _folded(words[i]) for i, vector in found.items() if vector is None}
    if missing:
        wanted, spelling = set(missing.values()), dict[str, str]()
        for key in keys:
            if isinstance(key, str) and (folded := _folded(key)) in wanted:
                spelling.setdefault(folded, key)  # tables list their common forms first
        found.update({i: vector_of(spelling[f]) for i, f in missing.items() if f in spelling})
    return {i: found[i] for i in sorted(found) if found[i] is not None}


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()


def _as_table(rows: Any) -> Floats:
    problem = "word_vectors must hold one vector of numbers per word, all of the same length."
    try:
        table = np.asarray(rows, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(problem) from error
    if table.ndim != 2:
        raise ValueError(problem)
    if not np.isfinite(table).all():
        raise ValueError("word_vectors holds NaN or infinity. Give such words a zero vector.")
    return table
