"""Places words on the unit sphere, from the corpus and any pretrained vectors.

The word geometry of a training set, from its sample and, if that is not all, from a stream.

Places documents by their words.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Mask, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.repeated_text import distinct_points
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import DocumentFrequencies, typical_weight
from gensim_ot.core.kernels.product import Padded, aligned, multiply_rows
from gensim_ot.core.workers import Workers, tiles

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


_DIMENSIONS = 128
SENTENCE_DIMENSIONS, SENTENCE_WEIGHT, _FEWEST_SENTENCES = 64, 1.0, 3


def sample_semantics(data: TrainingSet, least: int = 0) -> Floats:
    """Return the latent semantics of the sample's words, in at least so many dimensions."""
    size = _DIMENSIONS * max(-(-least // _DIMENSIONS), 1)
    given = data.tfidf, size, data.workers, data.rng("embedding")
    return data.shared(("semantics", size), partial(latent_semantics, *given))


def sample_space(data: TrainingSet) -> WordSpace:
    """Place words well enough to cluster the sample. Words outside it get any place."""
    return data.shared("sample", partial(_embed, data, None, None))


def corpus_space(data: TrainingSet, pretrained: Floats | None) -> WordSpace:
    """Place every word of the corpus."""
    if data.is_whole and pretrained is None:
        return sample_space(data)
    stream = None if data.is_whole else _stream(data, data.frequencies)
    build = partial(_embed, data, pretrained, stream)
    return data.shared(("corpus", fingerprint(pretrained)), build)


def with_sentences(data: TrainingSet, directions: Floats) -> Floats:
    """Also place each word at the mean of its documents' embeddings, if they have any.

    That brings together words that never meet, such as those of two languages.
    """
    if data.projected is None:
        return directions
    sentences = np.ascontiguousarray(data.projected[data.placed, :SENTENCE_DIMENSIONS])
    distinct = distinct_points(sentences)
    by_word = data.tfidf[distinct].T.tocsr()
    means = unit_rows(multiply(by_word, sentences[distinct], data.workers))
    means[by_word.getnnz(axis=1) < _FEWEST_SENTENCES] = 0  # it would give an embedding away
    return unit_rows(np.hstack((np.float32(SENTENCE_WEIGHT) * means, directions)))


def extended_embedding(
    data: TrainingSet, earlier: Floats, frequencies: DocumentFrequencies, pretrained: Floats | None
) -> Floats:
    """Place the words that an update brings."""
    return extend(
        earlier, _stream(data, frequencies), pretrained, len(data.vocabulary), data.rng("embedding")
    )


def fingerprint(table: Floats | None) -> int | None:
    """Tell tables apart, as keys of `TrainingSet.shared`."""
    return None if table is None else hash(table.tobytes())


@dataclass(frozen=True, eq=False)
class _Spreading:
    frequencies: DocumentFrequencies
    unit: float
    vectors: Floats
    wanted: Mask

    def local_step(self, block: Block, cache: Cache) -> Floats:
        tfidf = self.frequencies.tfidf(block, self.unit).to_csr()
        return spread_through(tfidf, self.vectors, self.wanted)


def _embed(data: TrainingSet, pretrained: Floats | None, stream: Spread | None) -> WordSpace:
    latent, rng = sample_semantics(data), data.rng("missing words")
    return embed(data.tfidf, latent, pretrained, data.workers, rng, stream)


def _stream(data: TrainingSet, frequencies: DocumentFrequencies) -> Spread:
    unit = typical_weight(data.sample)
    return lambda vectors, wanted: data.total(_Spreading(frequencies, unit, vectors, wanted))


_LEAST_VARIANCE = 1e-3  # of the largest; a direction with less holds only noise


def document_directions(data: TrainingSet, space: WordSpace, weights: Floats | None) -> Floats:
    """Return a unit vector per placed document. Learned and pretrained vectors get half each."""
    vectors = space.weighted if weights is None else space.weighted * weights[:, None]
    sums = multiply(data.tfidf, vectors, data.workers)
    if sums.shape[1] == space.learned:
        return unit_rows(sums)
    learned, pretrained = np.hsplit(sums, [space.learned])
    documents, counts, means = data.sample.select(data.placed).pooled_rare_words()
    if len(documents):  # a rare word weighs as much as the mean word of its document
        rows, lengths = data.tfidf[documents], np.linalg.norm(vectors[:, space.learned :], axis=1)
        usual = rows @ lengths / np.maximum(rows.getnnz(axis=1), 1)
        pretrained[documents] += (usual * counts)[:, None] * means
    return unit_rows(np.hstack((unit_rows(learned), _half_whitened(unit_rows(pretrained)))))


def _half_whitened(points: Floats) -> Floats:
    """Take the root of each direction's spread, or a few broad contrasts would hide the themes."""
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    floor = max(_LEAST_VARIANCE * variances[-1], 1e-12)
    return unit_rows(points @ (axes * np.maximum(variances, floor) ** -0.25))
