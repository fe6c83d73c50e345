"""Tests whether a corpus has themes at all: whether its words go together more than by chance.

A model finds topics in any corpus. Where there are no themes, each forms around a common word, and
even comes back in every refit.
"""

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Ints, first_copies
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import bag_hashes

# Fixed expressions give shuffled text up to 1.05 times the association of chance. Most real corpora
# have 1.3 to 3 times, and the weakest about 1.1.
_LEAST_RATIO = 1.1
# A quick look settles most corpora, and a longer one the rest: their documents and pairs of words.
_LOOKS = (400, 100_000), (5000, 2_000_000)
_FEWEST_DOCUMENTS = 100  # fewer cannot show that they have no themes
_SHUFFLES = 5
_REPAIRS = 10  # of a shuffle that has put a word twice into one document
_LARGEST_TERM = 15  # so that one fixed expression counts for little


def has_themes(sample: Block, rng: np.random.Generator) -> bool | None:
    """Compare the documents with the same words shuffled among them. ``None`` means unclear."""
    # The longest documents would have most of the pairs.
    is_usable = (sample.sizes > 1) & (sample.sizes <= np.quantile(sample.sizes, 0.9))
    order = rng.permutation(np.flatnonzero(is_usable))
    for most_documents, most_pairs in _LOOKS:
        documents = sample.take(order[:most_documents])
        documents = documents.select(first_copies(bag_hashes(documents)))
        if len(documents) < _FEWEST_DOCUMENTS:
            return None
        # Long documents have too many pairs, so a random part of the vocabulary stands for all.
        share = np.sqrt(most_pairs / np.square(documents.sizes).sum())
        is_drawn = rng.random(documents.num_words) < share
        documents = documents.where(is_drawn[documents.words])
        rows = documents.rows
        observed = _association(rows, documents.words)
        by_chance = [
            _association(rows, _shuffled(rows, documents.words, rng)) for _ in range(_SHUFFLES)
        ]
        threshold = _LEAST_RATIO * np.mean(by_chance)
        margin = 2 * np.std(by_chance, ddof=1)
        if observed > threshold + margin:
            return True
    return False if observed < threshold - margin else None


def _association(rows: Ints, words: Ints) -> float:
    """Add up the G statistics of the pairs of words that meet more often than expected."""
    shape = rows.max(initial=0) + 1, words.max(initial=0) + 1
    presence = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, words)), shape).sign()
    pairs = sparse.triu(presence.T @ presence, 1).tocoo()
    frequencies = presence.getnnz(axis=0).astype(np.float64)
    observed = pairs.data
    expected = frequencies[pairs.row] * frequencies[pairs.col] / shape[0]
    terms = 2 * (observed * np.log(observed / expected) - observed + expected)
    return float(np.minimum(terms, _LARGEST_TERM)[observed > np.maximum(expected, 1)].sum())


def _shuffled(rows: Ints, words: Ints, rng: np.random.Generator) -> Ints:
    """Deal the words out anew. Any that a document gets twice are dealt again, among others."""
    words = rng.permutation(words)
    num_words = int(words.max(initial=0)) + 1
    for _ in range(_REPAIRS):
        is_repeat = ~first_copies(rows * num_words + words)
        if not is_repeat.any():
            break
        is_drawn = rng.random(len(words)) < 2 * is_repeat.mean()
        again = np.flatnonzero(is_repeat | is_drawn)
        words[again] = rng.permutation(words[again])
    return words
