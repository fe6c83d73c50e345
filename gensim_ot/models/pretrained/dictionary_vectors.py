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

_LEAST_COVERAGE = 0.05
_PROBES, _SAME = 20, 0.99  # words, and their cosine
_TILE_TEXTS = 2**14


def read_vectors(given: Any, id2word: Any) -> tuple[WordVectors, VectorSource | None]:
    """Return the dictionary's vectors, and their source if it can look up more words."""
    if isinstance(given, (np.ndarray, list, tuple)):
        table, source = as_table(given), None
        size = len(table) if id2word is None else count_terms(id2word)
        if len(table) != size:
            raise ValueError(
                f"word_vectors has {len(table)} rows and the dictionary has {size} ids. "
                "An array needs one row per id, in the dictionary's order."
            )
        words = with_words(VocabularyIndex(np.arange(size)), id2word)
        wanted = size if id2word is None else len(id2word)
    else:
        source, spelled = VectorSource.open(given), dict(sorted(words_by_id(id2word).items()))
        table, wanted = source(list(spelled.values())), len(spelled)
        words = with_words(VocabularyIndex(np.fromiter(spelled, np.int64)), id2word)

    covered = np.count_nonzero(table.any(axis=1))
    if not covered or covered < _LEAST_COVERAGE * wanted:
        cure = "Give" if wanted else "Pass an id2word that spells its words, and"
        raise ValueError(
            f"word_vectors covers only {covered} of the dictionary's {wanted} words. "
            f"{cure} vectors of the same language and spelling (spaCy's blank and 'sm' pipelines "
            "have none), or leave them out."
        )
    return WordVectors.of(words, table), source


def reopened(given: Any, pretrained: WordVectors | None) -> VectorSource:
    """Open a source again, and refuse one whose vectors are not those that a model has."""
    if pretrained is None or not pretrained.words.words:
        raise ValueError(
            "These topics were not found with word_vectors and a dictionary, so no "
            "word can be looked up for them. Leave the vectors out, or fit again with them."
        )
    source, (rows,) = VectorSource.open(given), np.nonzero(pretrained.has_vector)
    rows = rows[:: max(len(rows) // _PROBES, 1)]
    found = _centred(source, [pretrained.words.words[row] for row in rows], pretrained)
    cosines = (found.astype(np.float32) * pretrained.vectors[rows]).sum(axis=1)
    if np.median(cosines) < _SAME:
        raise ValueError(
            "These are not the word vectors that the topics were found with. Give "
            "word_vectors the same ones as then, or fit again."
        )
    return source


def followed_vectors(
    pretrained: WordVectors, id2word: Any, source: VectorSource | None
) -> WordVectors:
    """Return the vectors in the ids that the dictionary has now, with those of its new words."""
    words = with_words(relocated(pretrained.words, id2word), id2word)
    if words is not pretrained.words:
        pretrained = replace(pretrained, words=words)
    if source is None or len(words.words) < len(words):
        return pretrained
    spelled = words_by_id(id2word)
    ids = np.fromiter(spelled, np.int64)
    if not len(ids := ids[words.find(ids) < 0]):
        return pretrained
    new = VocabularyIndex(ids, tuple(spelled[i] for i in ids.tolist()))
    return pretrained.including(new, _centred(source, new.words, pretrained))


def pool_rare_words(
    texts: Sequence[Sequence[str]], source: VectorSource, pretrained: WordVectors
) -> list[RareWords | None]:
    """Average the vectors of each text's words. A text with none that has a vector gets None."""
    pooled: list[RareWords | None] = []
    for tile in tiles(len(texts), _TILE_TEXTS):
        rows: dict[str, int] = {}
        entries = [rows.setdefault(word, len(rows)) for text in texts[tile] for word in text]
        vectors = _centred(source, list(rows), pretrained).astype(np.float32)
        has_vector = np.count_nonzero(vectors, axis=1) > 0
        starts = np.cumsum([0, *map(len, texts[tile])])
        shape = len(starts) - 1, len(rows)
        counts = sparse.csr_matrix((has_vector[entries].astype(np.float32), entries, starts), shape)
        sizes = np.ravel(counts.sum(axis=1))
        means = (counts @ vectors / np.maximum(sizes, 1)[:, None]).astype(np.float16)
        for text, size, mean in zip(texts[tile], sizes, means, strict=True):
            spellings = tuple(word for word in dict.fromkeys(text) if has_vector[rows[word]])
            pooled.append(RareWords(int(size), mean, spellings) if size else None)
    return pooled


def _centred(source: VectorSource, words: Sequence[str], pretrained: WordVectors) -> Floats:
    table, width = source(words), len(pretrained.centre)
    if table.shape[1] != width:  # it has none of the words, or is another source
        return np.zeros((len(words), pretrained.vectors.shape[1]), np.float16)
    return pretrained.centred(table)
