"""The measures of a topic's words that a methods section gives."""

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache, ParsedCorpus
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.workers import Workers

TOP_WORDS = 10
_EPSILON = 1e-12  # gensim's


def coherence(top_words: Ints, corpus: ParsedCorpus, workers: Workers) -> Floats:
    """Return each row of word ids' c_v, with whole documents in place of gensim's windows."""
    words, topics = np.unique(top_words, return_inverse=True)
    counts = corpus.total(_Pairs(topics.reshape(top_words.shape)), VocabularyIndex(words), workers)
    joint = counts / len(corpus)
    alone = np.maximum(np.einsum("kii->ki", joint), 1 / len(corpus))  # if the corpus lacks a word
    npmi = np.log((joint + _EPSILON) / (alone[:, :, None] * alone[:, None]))
    npmi /= -np.log(joint + _EPSILON)
    whole = npmi.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(npmi, axis=2) * np.linalg.norm(whole, axis=2)
    return ((npmi * whole).sum(axis=2) / lengths.clip(_EPSILON)).mean(axis=1)


def exclusivity(topics: Floats) -> Floats:
    """Return topics by words: each topic's part of a word's probability in all.

    All are first mixed with even odds, so that a rare word cannot be exclusive by chance.
    """
    smoothed = topics + 1 / topics.size
    return smoothed / smoothed.sum(axis=0)


def frex(frequency: Floats, exclusivity: Floats) -> Floats:
    """Return the harmonic mean of one topic's words' ranks in both (Bischof and Airoldi, 2012)."""
    first, second = (np.sort(own).searchsorted(own, "right") for own in (frequency, exclusivity))
    return 2 / len(frequency) / (1 / first + 1 / second)


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Counts the documents that hold each pair of a topic's words."""

    topics: Ints

    def local_step(self, block: Block, cache: Cache) -> Floats:
        by_word = block.presence().T.tocsr()
        own = (by_word[words] for words in self.topics)
        return np.array([(rows @ rows.T).toarray() for rows in own], dtype=np.float64)
