"""The cost of moving mass between two words: their cosine distance, plus an offset."""

import numpy as np

from gensim_ot.support.arrays import Floats, Ints, even_draws

# Words that share all their documents share a vector. The offset keeps them apart.
MIN_COST_OFFSET = 0.02
_MOST_LEAKAGE = 0.2  # a typical word's kernel on all other words together, where its own is one
_PROBES = 128


def word_costs(embedding: Floats, cost_offset: float, words: slice | Ints = slice(None)) -> Floats:
    """Return the costs from all words to some. Staying put is free."""
    costs = embedding @ embedding[words].T
    np.subtract(1 + cost_offset, costs, out=costs)
    costs[np.arange(len(embedding))[words], np.arange(costs.shape[1])] = 0
    return costs


def mean_word_cost(embedding: Floats) -> float:
    """Return the mean cost of a move between two words drawn at random, at the least offset."""
    centre = embedding.mean(axis=0, dtype=np.float64)
    return 1 + MIN_COST_OFFSET - float(centre @ centre)


def derive_cost_offset(embedding: Floats, frequencies: Ints, regularizer: float) -> float:
    """Raise the offset where words lie so close that a barycenter could not tell them apart.

    That happens when many documents share few, clean themes. The words that are probed follow
    their document frequencies.
    """
    probes = even_draws(frequencies, _PROBES)
    costs = word_costs(embedding, MIN_COST_OFFSET, probes)
    totals = np.exp(costs / np.float32(-regularizer)).sum(axis=0, dtype=np.float64)
    leakage = float(totals.mean()) - 1
    return MIN_COST_OFFSET + regularizer * float(np.log(max(leakage / _MOST_LEAKAGE, 1)))
