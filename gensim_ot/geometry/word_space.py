"""The word geometry of a training set, from its sample and, if that is not all, from a stream."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.copies import distinct_points
from gensim_ot.corpus.frequencies import DocumentFrequencies, typical_weight
from gensim_ot.corpus.parsed import Cache
from gensim_ot.corpus.training_set import TrainingSet
from gensim_ot.geometry import embedding
from gensim_ot.geometry.embedding import WordSpace
from gensim_ot.support.arrays import Floats, Mask, unit_rows

_DIMENSIONS = 128
SENTENCE_DIMENSIONS, SENTENCE_WEIGHT, _FEWEST_SENTENCES = 64, 1.0, 3


def sample_semantics(data: TrainingSet, least: int = 0) -> Floats:
    """Return the latent semantics of the sample's words, in at least so many dimensions."""
    size = _DIMENSIONS * max(-(-least // _DIMENSIONS), 1)
    given = data.tfidf, size, data.workers, data.rng("embedding")
    return data.shared(("semantics", size), partial(embedding.latent_semantics, *given))


def sample_space(data: TrainingSet) -> WordSpace:
    """Place words well enough to cluster the sample. Words outside it get any place."""
    return data.shared("sample", partial(_embed, data, None, None))


def corpus_space(data: TrainingSet, pretrained: Floats | None) -> WordSpace:
    """Place every word of the corpus."""
    if data.is_whole and pretrained is None:
        return sample_space(data)
    stream = None if data.is_whole else _stream(data, data.frequencies)
    build = partial(_embed, data, pretrained, stream)
    return data.shared(("corpus", fingerprint(pretrained)), build)


def with_sentences(data: TrainingSet, directions: Floats) -> Floats:
    """Also place each word at the mean of its documents' embeddings, if they have any.

    That brings together words that never meet, such as those of two languages.
    """
    if data.points is None:
        return directions
    sentences = np.ascontiguousarray(data.points[data.placed, :SENTENCE_DIMENSIONS])
    distinct = distinct_points(sentences)
    by_word = data.tfidf[distinct].T.tocsr()
    means = unit_rows(embedding.multiply(by_word, sentences[distinct], data.workers))
    means[by_word.getnnz(axis=1) < _FEWEST_SENTENCES] = 0  # it would give an embedding away
    return unit_rows(np.hstack((np.float32(SENTENCE_WEIGHT) * means, directions)))


def extended_embedding(
    data: TrainingSet, earlier: Floats, frequencies: DocumentFrequencies, pretrained: Floats | None
) -> Floats:
    """Place the words that an update brings."""
    return embedding.extend(
        earlier, _stream(data, frequencies), pretrained, len(data.columns), data.rng("embedding")
    )


def fingerprint(table: Floats | None) -> int | None:
    """Tell tables apart, as keys of `TrainingSet.shared`."""
    return None if table is None else hash(table.tobytes())


@dataclass(frozen=True, eq=False)
class _Spreading:
    frequencies: DocumentFrequencies
    unit: float
    vectors: Floats
    wanted: Mask

    def local_step(self, block: Block, cache: Cache) -> Floats:
        tfidf = self.frequencies.tfidf(block, self.unit).to_csr()
        return embedding.spread_through(tfidf, self.vectors, self.wanted)


def _embed(
    data: TrainingSet, pretrained: Floats | None, stream: embedding.Spread | None
) -> WordSpace:
    latent, rng = sample_semantics(data), data.rng("missing words")
    return embedding.embed(data.tfidf, latent, pretrained, data.workers, rng, stream)


def _stream(data: TrainingSet, frequencies: DocumentFrequencies) -> embedding.Spread:
    unit = typical_weight(data.sample)
    return lambda vectors, wanted: data.total(_Spreading(frequencies, unit, vectors, wanted))
