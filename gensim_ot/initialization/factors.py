"""Topics from the words' side: the leading singular vectors, rotated by varimax.

This is the vintage factor analysis of Rohe and Zeng (2023). It does not need a document to have one
theme, as clusters do.
"""

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.word_space import sample_semantics
from gensim_ot.support.arrays import Floats

MOST_FACTORS = 256  # each step of the rotation takes their square, times the words
_SPARE_DIMENSIONS, _ROTATED_WORDS = 24, 8192
_MOST_STEPS, _TOLERANCE = 100, 1e-4


def factor_topics(data: TrainingSet, count: int) -> Floats:
    """Return words by topics, at any scale. A topic beyond the sample's rank is all zero."""
    latent = sample_semantics(data, count + _SPARE_DIMENSIONS)
    squares, axes = np.linalg.eigh(latent.T @ latent)
    rank = min(count, int(np.count_nonzero(squares > 1e-6 * squares[-1])))
    loadings = latent @ (axes[:, -rank:] / np.sqrt(squares[-rank:]))
    heaviest = np.argsort(-np.square(loadings).sum(axis=1))[:_ROTATED_WORDS]
    loadings = loadings @ varimax(loadings[heaviest])
    loadings *= np.sign((np.square(loadings) * loadings).sum(axis=0))  # a topic's words stand out
    topics = np.maximum(loadings, 0) * np.sqrt(data.sample.word_totals)[:, None]
    return np.pad(topics, ((0, 0), (0, count - rank)))


def varimax(loadings: Floats) -> Floats:
    """Return the rotation that maximises the variance of each column's squares (Kaiser, 1958)."""
    rotation, criterion = np.eye(loadings.shape[1], dtype=loadings.dtype), 0.0
    for _ in range(_MOST_STEPS):
        squares = np.square(rotated := loadings @ rotation)
        left, values, right = np.linalg.svd(loadings.T @ (rotated * (squares - squares.mean(0))))
        rotation, criterion, before = left @ right, values.sum(), criterion
        if criterion <= before * (1 + _TOLERANCE):
            break
    return rotation
