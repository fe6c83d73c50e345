"""A document's embedding as a few votes for topics, which travel with it as metadata."""

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.kernels.selection import smallest_in_rows
from gensim_ot.support.arrays import Floats, Mask

KEPT = 4
VOTES = np.dtype([("topics", np.int32, KEPT), ("shares", np.float32, KEPT)])
"""A document's likeliest topics, and their shares."""

LEAST_VOTE = 0.01


def packed(shares: Floats) -> np.ndarray:
    """Keep each document's largest shares."""
    votes, count = np.zeros(len(shares), VOTES), min(KEPT, shares.shape[1])
    votes["topics"][:, :count] = topics = smallest_in_rows(-shares, count)
    votes["shares"][:, :count] = np.take_along_axis(shares, topics, axis=1)
    return votes


def unpacked(votes: np.ndarray, num_topics: int) -> Floats:
    """Return documents by topics."""
    shares, documents = np.zeros((len(votes), num_topics), np.float32), np.arange(len(votes))
    for rank in range(KEPT):
        shares[documents, votes["topics"][:, rank]] += votes["shares"][:, rank]
    return shares


def odds(block: Block, num_topics: int) -> Floats | None:
    """Return each topic's votes against those of its document's favourite, if there are any.

    They are above zero, so words can still overrule them, and all one without an embedding.
    """
    if "votes" not in block.metadata:
        return None
    shares = unpacked(block.metadata["votes"], num_topics) + np.float32(LEAST_VOTE)
    return shares / shares.max(axis=1, keepdims=True)


def has_content(block: Block) -> Mask:
    """Say which documents have a word or an embedding to go by."""
    if "points" in block.metadata:
        return (block.sizes > 0) | block.metadata["points"].any(axis=1)
    if "votes" not in block.metadata:
        return block.sizes > 0
    return (block.sizes > 0) | block.metadata["votes"]["shares"].any(axis=1)
