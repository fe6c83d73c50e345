"""Places words on the unit sphere, from the corpus and any pretrained vectors."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.kernels.padding import Padded, aligned
from gensim_ot.kernels.product import multiply_rows
from gensim_ot.support.arrays import Floats, Mask, unit_rows
from gensim_ot.support.workers import Workers, tiles

logger = logging.getLogger(__name__)

_STRETCH = 0.25  # directions are weighted by this power of their singular values
_PRETRAINED_WEIGHT = np.float32(1.15)
_POWER_STEPS = 4
_PLACING_STEPS = 2
_TILE_ENTRIES, _TILE_ROWS = 2**16, 2048

Spread = Callable[[Floats, Mask], Floats]
"""`spread_through` for some corpus."""


class WordSpace(NamedTuple):
    """Where the words lie."""

    directions: Floats  # a unit vector per word
    salience: Floats  # by word: the root of its length among the corpus's leading directions
    learned: int  # how many dimensions come from the corpus; any others are pretrained

    @property
    def weighted(self) -> Floats:
        """The vectors that place documents. A word that belongs to no theme counts for little."""
        return self.directions * self.salience[:, None]


def embed(
    tfidf: sparse.csr_matrix,
    latent: Floats,
    pretrained: Floats | None,
    workers: Workers,
    rng: np.random.Generator,
    stream: Spread | None = None,
) -> WordSpace:
    """Place each word by its latent semantics, joined with its pretrained vector.

    A zero row of `pretrained` marks a word that has none. If `tfidf` is only a sample,
    `stream` takes a last step over the whole corpus, which places the rare words.
    """
    if stream is not None:
        whitened = latent @ _whitening(multiply(tfidf, latent, workers), workers)
        latent = stream(whitened, np.ones(len(latent), bool))
    squares, axes = np.linalg.eigh(latent.T @ latent)
    real = squares > 1e-6 * squares[-1]
    latent = latent @ (
        axes * real * np.where(real, squares / squares[-1], 1) ** ((_STRETCH - 1) / 2)
    )
    spread = stream or partial(spread_through, tfidf)
    salience = np.maximum(np.linalg.norm(latent, axis=1), 1e-9) ** 0.5
    directions = _join(unit_rows(latent), pretrained, spread, rng)
    return WordSpace(directions, salience / salience.max(), latent.shape[1])


def extend(
    embedding: Floats,
    spread: Spread,
    pretrained: Floats | None,
    size: int,
    rng: np.random.Generator,
) -> Floats:
    """Append vectors up to `size`, for the words that a later corpus brings. Old words stay put."""
    known = len(embedding)
    width = embedding.shape[1] - (0 if pretrained is None else pretrained.shape[1])
    latent = np.pad(unit_rows(embedding[:, :width]), ((0, size - known), (0, 0)))
    return np.vstack((embedding, _join(latent, pretrained, spread, rng)[known:]))


def spread_through(tfidf: sparse.csr_matrix, vectors: Floats, wanted: Mask) -> Floats:
    """Give each document the direction of its words, and each `wanted` word its documents' sum."""
    by_word = tfidf.T.tocsr()
    documents = unit_rows(multiply(tfidf, vectors, Workers()))
    return multiply(by_word if wanted.all() else by_word[wanted], documents, Workers())


def multiply(matrix: sparse.csr_matrix, table: Floats | Padded, workers: Workers) -> Floats:
    """Return ``matrix @ table`` in float32."""
    indptr, (storage, width) = matrix.indptr.astype(np.int64), Padded.of(table)
    entries = matrix.indices.astype(np.int32, copy=False), matrix.data
    out = aligned(matrix.shape[0], storage.shape[1])
    # Tiles hold equal numbers of entries, since a few words are in most documents.
    cuts = indptr.searchsorted(np.arange(_TILE_ENTRIES, indptr[-1], _TILE_ENTRIES)).tolist()

    def fill(tile: tuple[int, int]) -> None:
        multiply_rows(indptr[tile[0] :], *entries, storage, out[slice(*tile)])

    (workers if cuts else Workers()).each(fill, pairwise((0, *cuts, len(out))))
    return np.ascontiguousarray(out[:, :width])


def _join(
    latent: Floats, pretrained: Floats | None, spread: Spread, rng: np.random.Generator
) -> Floats:
    latent = _place_missing(latent, spread, rng)
    if pretrained is None:
        return latent
    missing = np.count_nonzero(~pretrained.any(axis=1))
    logger.info(
        "%d of %d words have no pretrained vector and get a place from the corpus",
        missing,
        len(pretrained),
    )
    pretrained = _place_missing(unit_rows(pretrained), spread, rng)
    return unit_rows(np.hstack((latent, _PRETRAINED_WEIGHT * pretrained)))


def _place_missing(vectors: Floats, spread: Spread, rng: np.random.Generator) -> Floats:
    """Put each word with a zero vector at the mean of the documents that hold it."""
    missing = np.count_nonzero(vectors, axis=1) == 0
    if not missing.any():
        return vectors
    # A faint random start gives a direction even to documents made of missing words alone.
    noise = unit_rows(rng.standard_normal((missing.sum(), vectors.shape[1]))) / 10
    vectors = vectors.copy()
    vectors[missing] = noise
    for _ in range(_PLACING_STEPS):
        vectors[missing] = unit_rows(spread(vectors, missing) + noise / 100)
    return vectors


def latent_semantics(
    tfidf: sparse.csr_matrix, dimensions: int, workers: Workers, rng: np.random.Generator
) -> Floats:
    """Project each word's column on the documents' leading singular subspace, roughly."""
    words: Any = aligned(tfidf.shape[1], dimensions)
    by_word, _ = workers.together(
        tfidf.T.tocsr, partial(rng.standard_normal, None, np.float32, words)
    )
    for _ in range(_POWER_STEPS + 1):
        documents = multiply(tfidf, words, workers)
        whitening, sums = workers.together(
            partial(_whitening, documents, workers), partial(multiply, by_word, documents, workers)
        )
        np.concatenate(list(workers.map(whitening.__rmatmul__, _tiled(sums))), out=words)
    return words


def _tiled(rows: Floats) -> list[Floats]:
    return [rows[tile] for tile in tiles(len(rows), _TILE_ROWS)]


def _whitening(columns: Floats, workers: Workers) -> Floats:
    """Return the matrix that makes the columns orthonormal, or zero where they are dependent."""

    def gram(rows: Floats) -> Floats:
        precise = rows.astype(np.float64)
        return precise.T @ precise

    values, vectors = np.linalg.eigh(workers.total(gram, _tiled(columns)))
    real = values > 1e-10 * values[-1]
    return (vectors * real / np.sqrt(np.where(real, values, 1))).astype(np.float32)
