"""Places words on the unit sphere, from the corpus and any pretrained vectors."""

import logging
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from gensim_ot.support.arrays import Floats, Mask, unit_rows
from gensim_ot.support.workers import Workers, tiles

logger = logging.getLogger(__name__)

_DIMENSIONS = 128
_POWER_STEPS = 4
_PLACING_STEPS = 2
_TILE_COLUMNS = 32

Spread = Callable[[Floats, Mask], Floats]
"""`spread_through` for some corpus."""


def embed(
    profiles: sparse.csr_matrix,
    pretrained: Floats | None,
    workers: Workers,
    rng: np.random.Generator,
    stream: Spread | None = None,
) -> Floats:
    """Return a unit vector per word: its latent semantics, joined with its pretrained vector.

    A zero row of `pretrained` marks a word that has none. If `profiles` is only a sample,
    `stream` takes a last step over the whole corpus, which places the rare words.
    """
    latent = _latent_semantics(profiles, workers, rng)
    if stream is not None:
        latent = stream(latent @ _whitening(profiles @ latent), np.ones(len(latent), bool))
    return _join(unit_rows(latent), pretrained, stream or partial(spread_through, profiles), rng)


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


def spread_through(profiles: sparse.csr_matrix, vectors: Floats, wanted: Mask) -> Floats:
    """Give each document the direction of its words, and each `wanted` word its documents' sum."""
    return (profiles if wanted.all() else profiles[:, wanted]).T @ unit_rows(profiles @ vectors)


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
    return unit_rows(np.hstack((latent, _place_missing(unit_rows(pretrained), spread, rng))))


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


def _latent_semantics(
    profiles: sparse.csr_matrix, workers: Workers, rng: np.random.Generator
) -> Floats:
    """Project each word's column on the documents' leading singular subspace, roughly."""

    def multiply(left: sparse.spmatrix, right: Floats) -> Floats:
        columns = tiles(right.shape[1], _TILE_COLUMNS)
        return np.hstack(list(workers.map(lambda tile: left @ right[:, tile], columns)))

    by_word = profiles.T.tocsr()
    words: Floats = rng.standard_normal((profiles.shape[1], _DIMENSIONS), dtype=np.float32)
    for _ in range(_POWER_STEPS + 1):
        documents = multiply(profiles, words)
        words = multiply(by_word, documents @ _whitening(documents))
    return words


def _whitening(columns: Floats) -> Floats:
    """Return the matrix that makes the columns orthonormal, or zero where they are dependent."""
    precise = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    real = values > 1e-10 * values[-1]
    return (vectors * real / np.sqrt(np.where(real, values, 1))).astype(np.float32)
