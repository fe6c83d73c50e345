"""Places words on the unit sphere, from the corpus and any pretrained vectors."""

import logging

import numpy as np
from scipy import sparse

from gensim_ot.support.arrays import Floats, unit_rows
from gensim_ot.support.workers import Workers, tiles

logger = logging.getLogger(__name__)

_DIMENSIONS = 128
_POWER_STEPS = 4
_PLACING_STEPS = 2
_TILE_COLUMNS = 32


def embed(
    profiles: sparse.csr_matrix,
    pretrained: Floats | None,
    workers: Workers,
    rng: np.random.Generator,
) -> Floats:
    """Return a unit vector per word: its latent semantics, joined with its pretrained vector.

    A zero row of `pretrained` marks a word that has none.
    """
    latent = unit_rows(_latent_semantics(profiles, workers, rng))
    return _join(latent, pretrained, profiles, rng)


def extend(
    embedding: Floats,
    profiles: sparse.csr_matrix,
    pretrained: Floats | None,
    rng: np.random.Generator,
) -> Floats:
    """Append vectors for the words that a later corpus brings; the old words stay put."""
    known, new = len(embedding), profiles.shape[1] - len(embedding)
    width = embedding.shape[1] - (0 if pretrained is None else pretrained.shape[1])
    latent = np.pad(unit_rows(embedding[:, :width]), ((0, new), (0, 0)))
    return np.vstack((embedding, _join(latent, pretrained, profiles, rng)[known:]))


def _join(
    latent: Floats, pretrained: Floats | None, profiles: sparse.csr_matrix, rng: np.random.Generator
) -> Floats:
    latent = _place_missing(latent, profiles, rng)
    if pretrained is None:
        return latent
    missing = np.count_nonzero(~pretrained.any(axis=1))
    logger.info(
        "%d of %d words have no pretrained vector and get a place from the corpus",
        missing,
        len(pretrained),
    )
    return unit_rows(np.hstack((latent, _place_missing(unit_rows(pretrained), profiles, rng))))


def _place_missing(
    vectors: Floats, profiles: sparse.csr_matrix, rng: np.random.Generator
) -> Floats:
    """Put each word with a zero vector at the mean of the documents that hold it."""
    missing = ~vectors.any(axis=1)
    if not missing.any():
        return vectors
    # A faint random start gives a direction even to documents made of missing words alone.
    noise = unit_rows(rng.standard_normal((missing.sum(), vectors.shape[1]))) / 10
    vectors = vectors.copy()
    vectors[missing] = noise
    holders = profiles[:, missing].T
    for _ in range(_PLACING_STEPS):
        vectors[missing] = unit_rows(holders @ unit_rows(profiles @ vectors) + noise / 100)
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
        words = multiply(by_word, _orthonormal(multiply(profiles, words)))
    return words


def _orthonormal(columns: Floats) -> Floats:
    """Return an orthonormal basis of the span, padded with zero columns if it is smaller."""
    precise = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    real = values > 1e-10 * values[-1]
    return columns @ (vectors * real / np.sqrt(np.where(real, values, 1))).astype(np.float32)
