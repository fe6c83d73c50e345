"""Coherence, exclusivity and FREX: the measures of a topic's words that a methods section gives."""

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache, ParsedCorpus
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.workers import Workers

TOP_WORDS = 10  # of a topic, that are measured
_EPSILON = 1e-12  # gensim's


def coherence(top_words: Ints, corpus: ParsedCorpus, workers: Workers) -> Floats:
    """Return the c_v of each row of word ids, with whole documents in place of gensim's windows.

    A word's context is its NPMI with each of the row's words. c_v is the mean cosine between one
    word's context and the sum of all.
    """
    words, columns = np.unique(top_words, return_inverse=True)
    counter = _CooccurrenceCounter(columns.reshape(top_words.shape))
    joint = corpus.total(counter, VocabularyIndex(words), workers) / len(corpus)
    marginal = np.einsum("kii->ki", joint)
    marginal = np.maximum(marginal, 1 / len(corpus))  # if the corpus lacks a word
    pmi = np.log((joint + _EPSILON) / (marginal[:, :, None] * marginal[:, None]))
    contexts = pmi / -np.log(joint + _EPSILON)

    topic_contexts = contexts.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(contexts, axis=2) * np.linalg.norm(topic_contexts, axis=2)
    cosines = (contexts * topic_contexts).sum(axis=2) / lengths.clip(_EPSILON)
    return cosines.mean(axis=1)


def exclusivity(topics: Floats) -> Floats:
    """Return topics by words: each topic's part of a word's probability in all.

    All are first mixed with even odds, so that a rare word cannot be exclusive by chance.
    """
    smoothed = topics + 1 / topics.size
    return smoothed / smoothed.sum(axis=0)


def frex(frequency: Floats, exclusivity: Floats) -> Floats:
    """Return the harmonic mean of one topic's words' ranks in both (Bischof and Airoldi, 2012)."""
    frequency_ranks = np.sort(frequency).searchsorted(frequency, "right")
    exclusivity_ranks = np.sort(exclusivity).searchsorted(exclusivity, "right")
    return 2 / len(frequency) / (1 / frequency_ranks + 1 / exclusivity_ranks)


@dataclass(frozen=True, eq=False)
class _CooccurrenceCounter:
    """Counts the documents that hold each pair of a topic's words."""

    top_words: Ints  # a row of columns for each topic

    def local_step(self, block: Block, cache: Cache) -> Floats:
        """Return one block's counts, as topics by words by words."""
        by_word = block.presence().T.tocsr()
        by_topic = (by_word[words] for words in self.top_words)
        return np.array([(rows @ rows.T).toarray() for rows in by_topic], dtype=np.float64)
