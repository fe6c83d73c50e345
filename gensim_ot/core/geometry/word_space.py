"""Gives words and documents their vectors, by latent semantic analysis (LSA).

A word's vector is its row of the leading singular vectors of the tf-idf matrix, joined with any
pretrained vector. A document's vector is the weighted sum of its words'. The initialisation
clusters the documents' vectors, and OTLDA's costs are the distances between the words'.
"""

from __future__ import annotations

import logging
import math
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
from gensim_ot.core.privacy import FEWEST_DOCUMENTS
from gensim_ot.core.workers import Workers, tiles

logger = logging.getLogger(__name__)

_DIMENSIONS = 128
_POWER_STEPS = 4  # of the randomised SVD
_STRETCH = 0.25  # each direction is weighted by this power of its singular value
_PRETRAINED_WEIGHT = np.float32(1.15)  # beside a word's vector from the corpus, which has one
_PLACING_STEPS = 2  # for a word that has no vector
_SENTENCE_DIMENSIONS = 64  # of the sentence embeddings, that help to place words
_LEAST_VARIANCE = 1e-3  # of the largest; a direction with less holds only noise
_TILE_ENTRIES = 2**16
_TILE_ROWS = 2048

Propagation = Callable[[Floats, Mask], Floats]
"""`propagate`, for some corpus."""


class WordSpace(NamedTuple):
    """The words' vectors."""

    directions: Floats  # a unit vector per word
    salience: Floats  # by word: the root of its length among the corpus's leading directions
    learned: int  # how many dimensions come from the corpus; any others are pretrained

    @property
    def weighted(self) -> Floats:
        """The vectors that place documents. A word that belongs to no theme counts for little."""
        return self.directions * self.salience[:, None]


# The vectors of a training set


def sample_semantics(data: TrainingSet, least: int = 0) -> Floats:
    """Return the latent semantics of the sample's words, in at least so many dimensions."""
    # In steps, so that fits with different numbers of topics can share it.
    dimensions = _DIMENSIONS * max(math.ceil(least / _DIMENSIONS), 1)
    build = partial(latent_semantics, data.tfidf, dimensions, data.workers, data.rng("embedding"))
    return data.shared(("semantics", dimensions), build)


def sample_space(data: TrainingSet) -> WordSpace:
    """Place words well enough to cluster the sample. Words outside it get any place."""
    return data.shared("sample", partial(_embed_words, data, None, None))


def corpus_space(data: TrainingSet, pretrained: Floats | None) -> WordSpace:
    """Place every word of the corpus."""
    if data.is_whole and pretrained is None:
        return sample_space(data)
    through_corpus = None if data.is_whole else _through_corpus(data, data.frequencies)
    build = partial(_embed_words, data, pretrained, through_corpus)
    return data.shared(("corpus", fingerprint(pretrained)), build)


def with_sentences(data: TrainingSet, directions: Floats) -> Floats:
    """Also place each word at the mean of its documents' embeddings, if they have any.

    That brings together words that never meet, such as those of two languages.
    """
    if data.projected is None:
        return directions
    sentences = np.ascontiguousarray(data.projected[data.placed, :_SENTENCE_DIMENSIONS])
    is_distinct = distinct_points(sentences)
    by_word = data.tfidf[is_distinct].T.tocsr()
    means = unit_rows(multiply(by_word, sentences[is_distinct], data.workers))
    means[by_word.getnnz(axis=1) < FEWEST_DOCUMENTS] = 0  # it would give an embedding away
    return unit_rows(np.hstack((means, directions)))


def extended_embedding(
    data: TrainingSet, earlier: Floats, frequencies: DocumentFrequencies, pretrained: Floats | None
) -> Floats:
    """Append vectors for the words that an update brings. The `earlier` words stay put."""
    learned = earlier.shape[1] - (0 if pretrained is None else pretrained.shape[1])
    new_words = len(data.vocabulary) - len(earlier)
    latent = np.pad(unit_rows(earlier[:, :learned]), ((0, new_words), (0, 0)))
    joined = _join(latent, pretrained, _through_corpus(data, frequencies), data.rng("embedding"))
    return np.vstack((earlier, joined[len(earlier) :]))


def document_directions(data: TrainingSet, space: WordSpace, weights: Floats | None) -> Floats:
    """Return a unit vector per placed document, with any further `weights` on the words.

    Vectors from the corpus and pretrained ones count for half each.
    """
    vectors = space.weighted if weights is None else space.weighted * weights[:, None]
    sums = multiply(data.tfidf, vectors, data.workers)
    if sums.shape[1] == space.learned:
        return unit_rows(sums)
    learned, pretrained = np.hsplit(sums, [space.learned])
    documents, counts, means = data.sample.select(data.placed).pooled_rare_words()
    if len(documents):  # a rare word weighs as much as the mean word of its document
        rows = data.tfidf[documents]
        lengths = np.linalg.norm(vectors[:, space.learned :], axis=1)
        mean_weights = rows @ lengths / np.maximum(rows.getnnz(axis=1), 1)
        pretrained[documents] += (mean_weights * counts)[:, None] * means
    return unit_rows(np.hstack((unit_rows(learned), _half_whitened(unit_rows(pretrained)))))


def fingerprint(table: Floats | None) -> int | None:
    """Tell tables apart, as keys of `TrainingSet.shared`."""
    return None if table is None else hash(table.tobytes())


def _embed_words(
    data: TrainingSet, pretrained: Floats | None, through_corpus: Propagation | None
) -> WordSpace:
    latent = sample_semantics(data)
    rng = data.rng("missing words")
    return embed(data.tfidf, latent, pretrained, data.workers, rng, through_corpus)


@dataclass(frozen=True, eq=False)
class _PropagationStep:
    """`propagate` as a step, which adds up over a corpus's blocks."""

    frequencies: DocumentFrequencies
    unit: float
    vectors: Floats
    wanted: Mask

    def local_step(self, block: Block, cache: Cache) -> Floats:
        tfidf = self.frequencies.tfidf(block, self.unit).to_csr()
        return propagate(tfidf, self.vectors, self.wanted)


def _through_corpus(data: TrainingSet, frequencies: DocumentFrequencies) -> Propagation:
    unit = typical_weight(data.sample)
    return lambda vectors, wanted: data.total(_PropagationStep(frequencies, unit, vectors, wanted))


# The linear algebra


def latent_semantics(
    tfidf: sparse.csr_matrix, dimensions: int, workers: Workers, rng: np.random.Generator
) -> Floats:
    """Return words by dimensions: their coordinates in the documents' leading singular subspace.

    This is a randomised SVD by subspace iteration (Halko, Martinsson and Tropp, 2011), without its
    last rotation, which its users do themselves.
    """
    words: Any = aligned(tfidf.shape[1], dimensions)
    by_word, _ = workers.together(
        tfidf.T.tocsr, partial(rng.standard_normal, dtype=np.float32, out=words)
    )
    for _ in range(_POWER_STEPS + 1):
        documents = multiply(tfidf, words, workers)
        whitening, sums = workers.together(
            partial(_whitening, documents, workers), partial(multiply, by_word, documents, workers)
        )
        whitened = workers.map(partial(_times, right=whitening), _tiled(sums))
        np.concatenate(list(whitened), out=words)
    return words


def embed(
    tfidf: sparse.csr_matrix,
    latent: Floats,
    pretrained: Floats | None,
    workers: Workers,
    rng: np.random.Generator,
    through_corpus: Propagation | None = None,
) -> WordSpace:
    """Place each word by its `latent` semantics, joined with its pretrained vector.

    A zero row of `pretrained` marks a word that has none. If `tfidf` is only a sample, one last
    power step goes `through_corpus`, which places the rare words.
    """
    if through_corpus is not None:
        whitened = latent @ _whitening(multiply(tfidf, latent, workers), workers)
        latent = through_corpus(whitened, np.ones(len(latent), bool))
    eigenvalues, axes = np.linalg.eigh(latent.T @ latent)
    is_real = eigenvalues > 1e-6 * eigenvalues[-1]
    scales = np.where(is_real, eigenvalues / eigenvalues[-1], 1) ** ((_STRETCH - 1) / 2)
    latent = latent @ (axes * is_real * scales)
    salience = np.maximum(np.linalg.norm(latent, axis=1), 1e-9) ** 0.5
    propagation = through_corpus or partial(propagate, tfidf)
    directions = _join(unit_rows(latent), pretrained, propagation, rng)
    return WordSpace(directions, salience / salience.max(), latent.shape[1])


def propagate(tfidf: sparse.csr_matrix, vectors: Floats, wanted: Mask) -> Floats:
    """Give each document the direction of its words, and each `wanted` word its documents' sum."""
    by_word = tfidf.T.tocsr()
    documents = unit_rows(multiply(tfidf, vectors, Workers()))
    return multiply(by_word if wanted.all() else by_word[wanted], documents, Workers())


def multiply(matrix: sparse.csr_matrix, table: Floats | Padded, workers: Workers) -> Floats:
    """Return ``matrix @ table`` in float32."""
    indptr = matrix.indptr.astype(np.int64)
    columns = matrix.indices.astype(np.int32, copy=False)
    storage, width = Padded.of(table)
    out = aligned(matrix.shape[0], storage.shape[1])
    # Tiles hold equal numbers of entries, since a few words are in most documents.
    cuts = indptr.searchsorted(np.arange(_TILE_ENTRIES, indptr[-1], _TILE_ENTRIES)).tolist()

    def fill(rows: tuple[int, int]) -> None:
        start, stop = rows
        multiply_rows(indptr[start:], columns, matrix.data, storage, out[start:stop])

    (workers if cuts else Workers()).each(fill, pairwise((0, *cuts, len(out))))
    return np.ascontiguousarray(out[:, :width])


def _join(
    latent: Floats, pretrained: Floats | None, propagation: Propagation, rng: np.random.Generator
) -> Floats:
    """Put each word's two vectors side by side, after finding a place for any that are zero."""
    latent = _place_missing(latent, propagation, rng)
    if pretrained is None:
        return latent
    logger.info(
        "%d of %d words have no pretrained vector and get a place from the corpus",
        np.count_nonzero(~pretrained.any(axis=1)),
        len(pretrained),
    )
    pretrained = _place_missing(unit_rows(pretrained), propagation, rng)
    return unit_rows(np.hstack((latent, _PRETRAINED_WEIGHT * pretrained)))


def _place_missing(vectors: Floats, propagation: Propagation, rng: np.random.Generator) -> Floats:
    """Put each word with a zero vector at the mean of the documents that hold it."""
    is_missing = np.count_nonzero(vectors, axis=1) == 0
    if not is_missing.any():
        return vectors
    # Faint noise gives a direction even to documents that are made of missing words alone.
    noise = unit_rows(rng.standard_normal((is_missing.sum(), vectors.shape[1]))) / 10
    vectors = vectors.copy()
    vectors[is_missing] = noise
    for _ in range(_PLACING_STEPS):
        vectors[is_missing] = unit_rows(propagation(vectors, is_missing) + noise / 100)
    return vectors


def _whitening(columns: Floats, workers: Workers) -> Floats:
    """Return the matrix that makes the columns orthonormal, or zero where they are dependent."""

    def gram(rows: Floats) -> Floats:
        precise = rows.astype(np.float64)
        return precise.T @ precise

    eigenvalues, axes = np.linalg.eigh(workers.total(gram, _tiled(columns)))
    is_real = eigenvalues > 1e-10 * eigenvalues[-1]
    return (axes * is_real / np.sqrt(np.where(is_real, eigenvalues, 1))).astype(np.float32)


def _half_whitened(vectors: Floats) -> Floats:
    """Take the root of each direction's spread, or a few broad contrasts would hide the themes."""
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    floor = max(_LEAST_VARIANCE * variances[-1], 1e-12)
    return unit_rows(vectors @ (axes * np.maximum(variances, floor) ** -0.25))


def _tiled(rows: Floats) -> list[Floats]:
    return [rows[tile] for tile in tiles(len(rows), _TILE_ROWS)]


def _times(left: Floats, right: Floats) -> Floats:
    return left @ right
