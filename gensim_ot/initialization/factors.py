"""Topics from the words' side: the vintage factor analysis of Rohe and Zeng (2023).

They are the leading singular vectors, rotated by varimax. Which of those lead is partly chance, so
several numbers of them are rotated, and the topics are the factors on which the rotations agree.
"""

import numpy as np

from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry.consensus import common_directions
from gensim_ot.geometry.word_space import sample_semantics
from gensim_ot.support.arrays import Floats, unit_rows

MOST_FACTORS = 256  # each step of the rotation takes their square, times the words
ROTATIONS, _MOST_SURPLUS = 7, 0.5  # from as many factors as topics, to that share more
_SPARE_DIMENSIONS, _ROTATED_WORDS = 24, 2048
_MOST_STEPS, _TOLERANCE = 100, 1e-4


def factor_topics(data: TrainingSet, count: int, rotations: int = ROTATIONS) -> Floats:
    """Return words by topics, at any scale. A topic beyond the sample's rank is all zero."""
    latent = sample_semantics(data, count + _SPARE_DIMENSIONS)
    squares, axes = np.linalg.eigh(latent.T @ latent)
    rank = int(np.count_nonzero(squares > 1e-6 * squares[-1]))
    vectors = latent @ (axes[:, -rank:] / np.sqrt(squares[-rank:]))
    sizes = count * np.linspace(1, 1 + _MOST_SURPLUS, min(rotations, most_rotations(count)))
    runs = data.workers.map(
        lambda size: _rotated(vectors[:, -size:]), np.unique(sizes.astype(int).clip(1, rank))
    )
    topics = common_directions(list(runs)).T
    topics *= np.sqrt(data.sample.word_totals)[:, None]
    return np.pad(topics, ((0, 0), (0, count - topics.shape[1])))


def most_rotations(count: int) -> int:
    """Return how many rotations can be afforded, which is at least one."""
    return max(MOST_FACTORS // count, 1)


def _rotated(loadings: Floats) -> Floats:
    """Return factors by words: the side of each on which its words stand out, as a unit row."""
    heaviest = np.argsort(-np.square(loadings).sum(axis=1))[:_ROTATED_WORDS]
    loadings = loadings @ varimax(loadings[heaviest])
    loadings *= np.sign((np.square(loadings) * loadings).sum(axis=0))
    return unit_rows(np.maximum(loadings, 0).T)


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
