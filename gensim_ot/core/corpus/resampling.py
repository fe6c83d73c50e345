"""Corpora that are made in memory: random parts of a larger one, or a single block."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import LocalCorpus
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.workers import Workers

_NO_LIMIT = 2**62  # bytes: a memory budget under which nothing goes to disk


def corpus_in_memory(block: Block) -> AbstractContextManager[LocalCorpus]:
    """Make a corpus of one block's documents, for the length of a ``with`` block.

    The documents are numbered from zero, wherever they came from.
    """
    renumbered = replace(block, positions=np.arange(len(block)))
    return LocalCorpus.open([renumbered], _NO_LIMIT)


@contextmanager
def part_of(documents: Documents, positions: Ints, workers: Workers) -> Iterator[Documents]:
    """Hold the documents at some ascending positions in memory, with any embeddings of theirs."""
    block = documents.corpus.take(positions, workers)
    embeddings = None
    if documents.embeddings is not None:
        embeddings = Embeddings(documents.embeddings.take(positions, workers))
    with corpus_in_memory(block) as corpus:
        yield Documents(corpus, embeddings)


def draw_share(population: Ints, share: float, rng: np.random.Generator) -> Ints:
    """Draw a share of some numbers without replacement, and at least one. They come ascending."""
    count = max(round(share * len(population)), 1)
    return np.sort(rng.permutation(population)[:count])
