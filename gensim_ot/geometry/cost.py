"""The cost of moving mass between two words: their cosine distance, plus a toll on every move."""

import numpy as np

from gensim_ot.support.arrays import Floats, Ints

# Words that share all their documents share a vector. The toll keeps them apart.
LEAST_TOLL = 0.02
_MOST_SPILL = 0.2  # a typical word's kernel on all other words together, where its own is one
_PROBES = 128


def word_costs(embedding: Floats, toll: float, rows: slice | Ints = slice(None)) -> Floats:
    """Return the costs from some words to all. Staying put is free."""
    costs = embedding[rows] @ embedding.T
    np.subtract(1 + toll, costs, out=costs)
    costs[np.arange(len(costs)), np.arange(len(embedding))[rows]] = 0
    return costs


def mean_word_cost(embedding: Floats) -> float:
    """Return the mean cost of a move between two words drawn at random, at the least toll."""
    centre = embedding.mean(axis=0, dtype=np.float64)
    return 1 + LEAST_TOLL - float(centre @ centre)


def derive_toll(embedding: Floats, holders: Ints, regularizer: float) -> float:
    """Raise the toll where words lie so close that a barycenter could not tell them apart.

    That happens when many documents share few, clean themes. The words that are probed follow
    their numbers of `holders`.
    """
    quantiles = (np.arange(_PROBES) + 0.5) / _PROBES
    probes = holders.cumsum().searchsorted(quantiles * holders.sum())
    totals = np.exp(word_costs(embedding, LEAST_TOLL, probes) / np.float32(-regularizer)).sum(
        axis=1
    )
    spill = float(totals.mean()) - 1
    return LEAST_TOLL + regularizer * float(np.log(max(spill / _MOST_SPILL, 1)))
