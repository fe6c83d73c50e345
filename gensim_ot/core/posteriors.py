"""A document's embedding as a posterior over a few topics, which travels with it as metadata."""

import numpy as np

from gensim_ot.core.arrays import Floats, Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.kernels.nearest import smallest_in_columns

KEPT = 4
POSTERIORS = np.dtype([("topics", np.int32, KEPT), ("shares", np.float32, KEPT)])
"""A document's likeliest topics, and their shares."""

LEAST_POSTERIOR = 0.01


def packed(shares: Floats) -> np.ndarray:
    """Keep each document's largest shares."""
    found, count = np.zeros(len(shares), POSTERIORS), min(KEPT, shares.shape[1])
    found["topics"][:, :count] = topics = smallest_in_columns(-shares.T, count)
    found["shares"][:, :count] = np.take_along_axis(shares, topics, axis=1)
    return found


def unpacked(found: np.ndarray, num_topics: int) -> Floats:
    """Return documents by topics."""
    shares, documents = np.zeros((len(found), num_topics), np.float32), np.arange(len(found))
    for rank in range(KEPT):
        shares[documents, found["topics"][:, rank]] += found["shares"][:, rank]
    return shares


def odds(block: Block, num_topics: int) -> Floats | None:
    """Return each topic's posterior against that of its document's favourite, if there are any.

    They are above zero, so words can still overrule them, and all one without an embedding.
    """
    if "posteriors" not in block.metadata:
        return None
    shares = unpacked(block.metadata["posteriors"], num_topics) + np.float32(LEAST_POSTERIOR)
    return shares / shares.max(axis=1, keepdims=True)


def has_content(block: Block) -> Mask:
    """Say which documents have a word or an embedding to go by."""
    has_words = block.sizes > 0
    if "rare" in block.metadata:
        has_words |= block.rare_words.astype(bool)
    if "projected" in block.metadata:
        return has_words | block.metadata["projected"].any(axis=1)
    if "posteriors" in block.metadata:
        return has_words | block.metadata["posteriors"]["shares"].any(axis=1)
    return has_words
