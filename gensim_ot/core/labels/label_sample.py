"""The documents that a label classifier learns from, and the vectors in which they are compared."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, first_copies, unit_rows
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.geometry import clustering, neighbours, word_space
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.workers import Workers

_DIMENSIONS = 128  # of the words' latent semantics
_NEIGHBOURS = 20  # of each document; in a small sample, only one document in so many is one
_SMOOTHING_STEPS = 4  # times that a document's vector is averaged with its neighbours'
_WORD_SHARE = 0.3  # of a document's squared length, where its words stand beside its meaning


@dataclass(frozen=True, eq=False)
class LabelSample:
    """A bounded sample of a corpus's documents with content, labelled or not.

    Their metadata has ``topics``, ``labels``, ``keys`` and any ``projected`` embeddings.
    """

    documents: Block
    num_topics: int
    workers: Workers
    seed: int

    @property
    def labels(self) -> Ints:
        """Each document's label, or -1."""
        return self.documents.metadata["labels"]

    @property
    def topics(self) -> Ints:
        """Each document's main topic."""
        return self.documents.metadata["topics"]

    @cached_property
    def untrained_classifier(self) -> LabelClassifier:
        """A classifier that knows how common each of these documents' words is, and no class."""
        return LabelClassifier.untrained(self.documents, self.num_topics)

    @cached_property
    def vectors(self) -> Floats:
        """A unit vector for each document."""
        return self.vectors_of(self.documents)

    @cached_property
    def vectors_in_context(self) -> Floats:
        """Each document's vector, and beside it the mean direction of its neighbourhood."""
        num_neighbours = int(np.clip(len(self.vectors) / _NEIGHBOURS, 1, _NEIGHBOURS))
        with_itself = num_neighbours + 1
        nearest = neighbours.nearest_points(self.vectors, with_itself, self.workers, self.rng())
        graph = neighbours.neighbour_graph(nearest)
        context = neighbours.smoothed(self.vectors, graph, _SMOOTHING_STEPS, self.workers)
        return np.hstack((self.vectors, context))

    @cached_property
    def meaning_and_words(self) -> sparse.csr_matrix:
        """Each document's embedding, or else its latent semantics, and beside it its tf-idf."""
        projected = self.documents.metadata.get("projected")
        meaning = self.vectors if projected is None else unit_rows(projected)
        words = self.untrained_classifier.tfidf(self.documents)
        parts = sparse.csr_matrix(meaning * (1 - _WORD_SHARE) ** 0.5), words * _WORD_SHARE**0.5
        return sparse.hstack(parts, "csr", dtype=np.float32)

    def vectors_of(self, block: Block) -> Floats:
        """Place any documents in the sample's space, by their words and any embeddings equally."""
        word_vectors, centre = self._word_space
        tfidf = self.untrained_classifier.tfidf(block)
        directions = unit_rows(word_space.multiply(tfidf, word_vectors, self.workers))
        has_words = block.sizes > 0
        by_words = unit_rows(directions - centre) * has_words[:, None]
        if "projected" not in block.metadata:
            return by_words
        by_embeddings = unit_rows(block.metadata["projected"])
        return unit_rows(np.hstack((by_embeddings, by_words)))

    def without_copies(self) -> LabelSample:
        """Keep one copy of a document for each label that it has.

        A held-out label would otherwise be answered by its copy, and seem easy.
        """
        hashes = document_hashes(self.documents) + self.labels.astype(np.uint64)
        return replace(self, documents=self.documents.select(first_copies(hashes)))

    def rng(self) -> np.random.Generator:
        """Return a generator that gives the same random numbers each time."""
        return np.random.default_rng(self.seed)

    @cached_property
    def _word_space(self) -> tuple[Floats, Floats]:
        """A vector for each word, and the direction that all the documents share among those."""
        tfidf = self.untrained_classifier.tfidf(self.documents)
        latent = word_space.latent_semantics(tfidf, _DIMENSIONS, self.workers, self.rng())
        word_vectors = word_space.embed(tfidf, latent, None, self.workers, self.rng()).weighted
        directions = unit_rows(word_space.multiply(tfidf, word_vectors, self.workers))
        return word_vectors, clustering.common_direction(directions[directions.any(axis=1)])
