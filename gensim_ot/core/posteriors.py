"""A document's embedding as a posterior over a few topics, which travels with it as metadata."""

import numpy as np

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.kernels.nearest import smallest_in_columns

KEPT = 4  # topics for each document, so that its size does not grow with their number
POSTERIORS = np.dtype([("topics", np.int32, KEPT), ("shares", np.float32, KEPT)])
"""A document's likeliest topics, and their posterior probabilities."""

LEAST_POSTERIOR = 0.01


def packed(shares: Floats) -> np.ndarray:
    """Take documents by topics, and keep each document's largest shares as `POSTERIORS`."""
    count = min(KEPT, shares.shape[1])
    topics = smallest_in_columns(-shares.T, count)
    posteriors = np.zeros(len(shares), POSTERIORS)
    posteriors["topics"][:, :count] = topics
    posteriors["shares"][:, :count] = np.take_along_axis(shares, topics, axis=1)
    return posteriors


def unpacked(posteriors: np.ndarray, num_topics: int) -> Floats:
    """Turn `POSTERIORS` back into documents by topics."""
    shares = np.zeros((len(posteriors), num_topics), np.float32)
    documents = np.arange(len(posteriors))
    for rank in range(KEPT):
        shares[documents, posteriors["topics"][:, rank]] += posteriors["shares"][:, rank]
    return shares


def odds(block: Block, num_topics: int) -> Floats:
    """Return documents by topics: each posterior against that of the document's favourite.

    They are above zero, so words can still overrule them, and all one without an embedding.
    """
    shares = unpacked(block.metadata["posteriors"], num_topics) + np.float32(LEAST_POSTERIOR)
    return shares / shares.max(axis=1, keepdims=True)
