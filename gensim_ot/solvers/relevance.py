"""How much each word says about a grouping of documents: a counterpart of idf that knows themes."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.geometry import clustering
from gensim_ot.support.arrays import Floats, Ints

_LEAST = 0.1  # of the mean, so that a later group can still use a word that told nothing before
_POWER = 0.7


def word_relevance(documents: Block, groups: Ints) -> Floats:
    """Return `relevance` for documents in classes or clusters, where -1 marks one in none."""
    known = (groups >= 0) & (documents.sizes > 0)
    groups = np.unique(groups[known], return_inverse=True)[1]
    present = documents.presence()[known]
    weights = relevance(clustering.sums(present, groups), np.bincount(groups))
    return weights / weights[documents.words].mean()


def relevance(counts: sparse.csr_matrix, sizes: Floats | Ints | None = None) -> Floats:
    """Return a weight per word, from its counts in groups, whose sizes default to their totals.

    It is a power of one less the normalised entropy of the word's groups, all groups taken as
    equally large. The rarer a word, the closer it stays to the mean.
    """
    sizes = np.ravel(counts.sum(axis=1)) if sizes is None else sizes
    words, groups = counts.shape[1], np.count_nonzero(sizes)
    if groups < 2 or not counts.nnz:
        return np.ones(words, np.float32)
    seen = np.ravel(counts.sum(axis=0, dtype=np.float64))
    per_size = 1 / np.where(sizes > 0, sizes, np.inf).astype(np.float64)
    scales = seen / (seen + 1) / (per_size @ counts).clip(1e-300)
    # One imagined document is spread over all groups, and is all that most of them have.
    least = 1 / groups / (seen + 1)
    floor = least * np.log(least)
    entropy = -groups * floor
    for own, scale in zip(pairwise(counts.indptr), per_size, strict=True):
        held = counts.indices[slice(*own)].astype(np.intp)
        odds = counts.data[slice(*own)] * scales[held] * scale + least[held]
        entropy[held] -= odds * np.log(odds) - floor[held]
    purity = np.maximum(1 - entropy / np.log(groups), 0)
    mean = max(float(np.average(purity, weights=seen)), 1e-6)
    return (((seen * purity / mean + 1) / (seen + 1) + _LEAST) ** _POWER).astype(np.float32)


def weigh(block: Block, weights: Floats | None) -> Block:
    """Multiply each entry by its word's weight, which is one for a word that came later."""
    if weights is None:
        return block
    later = block.num_words - len(weights)
    weights = np.append(weights, np.ones(later, np.float32)) if later > 0 else weights
    return block.reweighted(block.weights * weights.take(block.words))
