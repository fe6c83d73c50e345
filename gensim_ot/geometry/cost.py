"""The cost of moving mass between two words."""

import numpy as np

from gensim_ot.support.arrays import Floats

# Words that share all their documents share a vector. A small toll on every move keeps them apart.
TOLL = 0.02


def word_costs(embedding: Floats, rows: slice = slice(None)) -> Floats:
    """Return the cosine distance plus the toll, from some words to all; staying put is free."""
    costs = embedding[rows] @ embedding.T
    np.subtract(1 + TOLL, costs, out=costs)
    costs[np.arange(len(costs)), np.arange(len(embedding))[rows]] = 0
    return costs


def mean_word_cost(embedding: Floats) -> float:
    """Return the mean cost of a move between two words drawn at random."""
    centre = embedding.mean(axis=0, dtype=np.float64)
    return 1 + TOLL - float(centre @ centre)
