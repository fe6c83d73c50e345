"""Random parts of a corpus, to fit again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import LocalCorpus
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.workers import Workers

REFITTED_SHARE = 0.8  # without replacement, since training leaves copies out


@contextmanager
def part_of(documents: Documents, positions: Ints, workers: Workers) -> Iterator[Documents]:
    """Hold the documents at ascending positions in memory, with their embeddings."""
    block, given = documents.corpus.take(positions, workers), documents.embeddings
    embeddings = None if given is None else Embeddings(given.take(positions, workers))
    with LocalCorpus.open([replace(block, positions=np.arange(len(block)))], 2**62) as corpus:
        yield Documents(corpus, embeddings)


def drawn(population: Ints, share: float, rng: np.random.Generator) -> Ints:
    """Return that share of some positions, ascending."""
    return np.sort(rng.permutation(population)[: max(round(share * len(population)), 1)])
