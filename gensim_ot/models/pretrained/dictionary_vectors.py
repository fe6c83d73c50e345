"""Copies the word vectors that a dictionary needs, and keeps them in step with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import RareWords
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.workers import tiles
from gensim_ot.models.dictionaries import count_terms, relocated, with_words, words_by_id
from gensim_ot.models.pretrained.vector_sources import VectorSource, as_table

_LEAST_COVERAGE = 0.05  # the share of a dictionary's words that must have a vector
_COMPARED_WORDS = 20  # about so many show whether a source is the one that a model had
_SAME_VECTORS = 0.99  # the median cosine of those words, from which it is
_TILE_TEXTS = 2**14  # texts whose rare words are looked up at a time


def read_vectors(given: Any, id2word: Any) -> tuple[WordVectors, VectorSource | None]:
    """Read the argument ``word_vectors``.

    Return the vectors of the dictionary's words, and their source if it can look up more words.
    """
    if isinstance(given, (np.ndarray, list, tuple)):
        source = None
        table = _table_by_id(given, id2word)
        ids = np.arange(len(table))
        num_words = len(table) if id2word is None else len(id2word)
    else:
        source = VectorSource.open(given)
        spellings = words_by_id(id2word)
        ids = np.array(sorted(spellings), np.int64)
        table = source([spellings[word_id] for word_id in ids.tolist()])
        num_words = len(spellings)
    _check_coverage(table, num_words)
    words = with_words(VocabularyIndex(ids), id2word)
    return WordVectors.of(words, table), source


def _table_by_id(rows: Any, id2word: Any) -> Floats:
    """Check vectors that are given as an array, with a row per word id."""
    table = as_table(rows)
    num_ids = len(table) if id2word is None else count_terms(id2word)
    if len(table) != num_ids:
        raise ValueError(
            f"word_vectors has {len(table)} rows and the dictionary has {num_ids} ids. "
            "An array needs one row per id, in the dictionary's order."
        )
    return table


def _check_coverage(table: Floats, num_words: int) -> None:
    covered = np.count_nonzero(table.any(axis=1))
    if not covered or covered < _LEAST_COVERAGE * num_words:
        cure = "Give" if num_words else "Pass an id2word that spells its words, and"
        raise ValueError(
            f"word_vectors covers only {covered} of the dictionary's {num_words} words. "
            f"{cure} vectors of the same language and spelling (spaCy's blank and 'sm' pipelines "
            "have none), or leave them out."
        )


def reopened(given: Any, pretrained: WordVectors | None) -> VectorSource:
    """Open a source again, and refuse one whose vectors are not those that a model has."""
    if pretrained is None or not pretrained.words.words:
        raise ValueError(
            "These topics were not found with word_vectors and a dictionary, so no "
            "word can be looked up for them. Leave the vectors out, or fit again with them."
        )
    source = VectorSource.open(given)
    rows = np.flatnonzero(pretrained.has_vector)
    step = max(len(rows) // _COMPARED_WORDS, 1)
    rows = rows[::step]
    words = [pretrained.words.words[row] for row in rows]
    vectors = _centred_vectors(source, words, pretrained).astype(np.float32)
    cosines = (vectors * pretrained.vectors[rows]).sum(axis=1)
    if np.median(cosines) < _SAME_VECTORS:
        raise ValueError(
            "These are not the word vectors that the topics were found with. Give "
            "word_vectors the same ones as then, or fit again."
        )
    return source


def followed_vectors(
    pretrained: WordVectors, id2word: Any, source: VectorSource | None
) -> WordVectors:
    """Return the vectors in the dictionary's present ids. A `source` adds those of its new words.

    If nothing has changed, the result is `pretrained` itself.
    """
    known = with_words(relocated(pretrained.words, id2word), id2word)
    if known is not pretrained.words:
        pretrained = replace(pretrained, words=known)
    lacks_spellings = len(known.words) < len(known)
    if source is None or lacks_spellings:
        return pretrained

    spellings = words_by_id(id2word)
    ids = np.fromiter(spellings, np.int64)
    new_ids = ids[known.find(ids) < 0]
    if not len(new_ids):
        return pretrained
    new_words = tuple(spellings[word_id] for word_id in new_ids.tolist())
    vectors = _centred_vectors(source, new_words, pretrained)
    return pretrained.including(VocabularyIndex(ids=new_ids, words=new_words), vectors)


def pool_rare_words(
    texts: Sequence[Sequence[str]], source: VectorSource, pretrained: WordVectors
) -> list[RareWords | None]:
    """Average the vectors of each text's words. A text with no word that has one gets ``None``."""
    pooled = []
    for tile in tiles(len(texts), _TILE_TEXTS):
        pooled += _pool_tile(texts[tile], source, pretrained)
    return pooled


def _pool_tile(
    texts: Sequence[Sequence[str]], source: VectorSource, pretrained: WordVectors
) -> list[RareWords | None]:
    row_of: dict[str, int] = {}  # by distinct word, so that each is looked up once
    token_rows = [row_of.setdefault(word, len(row_of)) for text in texts for word in text]
    vectors = _centred_vectors(source, list(row_of), pretrained).astype(np.float32)
    has_vector = np.count_nonzero(vectors, axis=1) > 0

    # Texts by words: how often each has each word that has a vector.
    token_weights = has_vector[token_rows].astype(np.float32)
    starts = np.cumsum([0, *map(len, texts)])
    counts = sparse.csr_matrix((token_weights, token_rows, starts), shape=(len(texts), len(row_of)))
    sizes = np.ravel(counts.sum(axis=1))
    means = (counts @ vectors / np.maximum(sizes, 1)[:, None]).astype(np.float16)

    pooled: list[RareWords | None] = []
    for text, size, mean in zip(texts, sizes, means, strict=True):
        spellings = tuple(word for word in dict.fromkeys(text) if has_vector[row_of[word]])
        pooled.append(RareWords(int(size), mean, spellings) if size else None)
    return pooled


def _centred_vectors(source: VectorSource, words: Sequence[str], pretrained: WordVectors) -> Floats:
    """Look words up, and centre their vectors as the dictionary's were."""
    table = source(words)
    if table.shape[1] != len(pretrained.centre):  # it has none of the words, or is another source
        return np.zeros((len(words), pretrained.vectors.shape[1]), np.float16)
    return pretrained.centred(table)
