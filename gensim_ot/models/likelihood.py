"""Held-out log-likelihood by document completion."""

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.models.fit import Fit

# The share of probability spread evenly over the vocabulary, so that no word is impossible.
_BACKGROUND = 0.001


def completion_log_likelihood(fit: Fit, block: Block) -> float:
    """Score each half of a document's distinct words under the proportions of the other half."""
    known = fit.columns.translate(block)
    odd = (np.arange(len(known.words)) - known.offsets[known.owners]) % 2 == 1
    background = _BACKGROUND / fit.num_terms
    total = (block.lengths.sum() - known.lengths.sum()) * np.log(background)
    for half in (odd, ~odd):
        proportions, scored = fit.solver.proportions(known.where(~half)), known.where(half)
        topics = fit.solver.topics.T[scored.words]
        chances = np.einsum("ek,ek->e", proportions[scored.owners], topics, dtype=np.float64)
        total += (scored.weights * np.log((1 - _BACKGROUND) * chances + background)).sum()
    return float(total)
