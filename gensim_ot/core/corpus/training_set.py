"""The documents of one fit or update: the corpus, and a bounded sample for the first topics."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, stratified_sample
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import Counting, LocalStep, ParsedCorpus
from gensim_ot.core.corpus.repeated_text import Boilerplate, Copies, point_hashes, surplus
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.corpus.weighting import DocumentFrequencies, typical_weight
from gensim_ot.core.workers import Workers

Built = TypeVar("Built")

# A corpus within both limits is its own sample, and is trained on in full batches.
SAMPLE_ENTRIES = 3_000_000
SAMPLE_DOCUMENTS = 100_000
SMALLEST_SAMPLE = 2_000  # documents, however long they are
MOST_LABELLED = 20_000  # documents that a classifier is fitted to in training


class Documents(NamedTuple):
    """A corpus, and any sentence embeddings of it, which stay in the caller's process."""

    corpus: ParsedCorpus
    embeddings: Embeddings | None = None
    blanks: Floats = np.empty(0)  # the fingerprints of blank texts' embeddings, so far


def sample_share(corpus: ParsedCorpus) -> float:
    """Return the share of a corpus that is held in memory, to find the first topics."""
    documents = corpus.id_counts.documents
    by_entries = max(SAMPLE_ENTRIES / corpus.size.entries, SMALLEST_SAMPLE / documents)
    return min(by_entries, SAMPLE_DOCUMENTS / documents, 1.0)


def labelled_sample(labels: Ints) -> Ints:
    """Return the positions of a bounded number of labelled documents, with some of every class."""
    labelled = np.flatnonzero(labels >= 0)
    if not len(labelled):
        return labelled
    return labelled[stratified_sample(labels[labelled], MOST_LABELLED)]


@dataclass(frozen=True, eq=False)
class Cleaning:
    """Turns a block of word ids into what solvers train on."""

    vocabulary: VocabularyIndex
    boilerplate: Boilerplate = field(default_factory=Boilerplate)
    copies: Copies | None = None

    @property
    def removes_words(self) -> bool:
        """Whether it takes anything out, or only turns ids into columns."""
        return bool(self.boilerplate or self.copies)

    def translate(self, block: Block) -> Block:
        """Rewrite a block in columns, without boilerplate and surplus copies."""
        return self.clean(self.vocabulary.translate(block))

    def clean(self, block: Block) -> Block:
        """Take boilerplate and surplus copies out of a block that is in columns already."""
        block = self.boilerplate.strip(block)
        return block if self.copies is None else self.copies.thin(block)


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The corpus of one fit or update, and a sample of it that is held in memory.

    The first topics are found in the sample. Training then passes over the whole corpus.
    """

    corpus: ParsedCorpus
    cleaning: Cleaning
    raw_sample: Block  # in columns, and not yet cleaned
    workers: Workers
    seed: tuple[int, ...]
    projected: Floats | None = None  # the sample's projected sentence embeddings

    @classmethod
    def sampling(
        cls,
        corpus: ParsedCorpus,
        vocabulary: VocabularyIndex,
        workers: Workers,
        seed: tuple[int, ...],
    ) -> TrainingSet:
        """Draw the sample."""
        count = round(sample_share(corpus) * len(corpus))
        if count == len(corpus):
            positions = np.arange(count)
        else:
            rng = np.random.default_rng(seed)
            positions = np.sort(rng.choice(len(corpus), count, replace=False))
        sample = vocabulary.translate(corpus.take(positions, workers))
        return cls(corpus, Cleaning(vocabulary), sample, workers, seed)

    def cleaned(self, known: Boilerplate) -> TrainingSet:
        """Leave out boilerplate, `known` or new, and the surplus copies of unlabelled documents."""
        boilerplate = known.including(self.raw_sample, self.rng("boilerplate"))
        stripped = boilerplate.strip(self.raw_sample)
        if not len(stripped.words):
            return replace(self, cleaning=Cleaning(self.vocabulary, Boilerplate()))
        copies = None if "labels" in stripped.metadata else Copies.find(stripped, self.workers)
        return replace(self, cleaning=Cleaning(self.vocabulary, boilerplate, copies))

    @property
    def vocabulary(self) -> VocabularyIndex:
        """The words that solvers see."""
        return self.cleaning.vocabulary

    @cached_property
    def sample(self) -> Block:
        """The sample, as solvers see it."""
        return self.cleaning.clean(self.raw_sample)

    @property
    def embedded_sample(self) -> Block:
        """The sample, with any projected embeddings as its metadata."""
        return (
            self.sample
            if self.projected is None
            else self.sample.with_metadata(projected=self.projected)
        )

    @property
    def is_whole(self) -> bool:
        """Whether the sample is the whole corpus."""
        return len(self.raw_sample) == len(self.corpus)

    @property
    def scale(self) -> float:
        """How many times larger than the sample the corpus is."""
        return self.corpus.size.entries / len(self.raw_sample.words)

    @cached_property
    def frequencies(self) -> DocumentFrequencies:
        """The document frequencies of the whole corpus, after cleaning."""
        by_word = np.zeros(len(self.vocabulary), np.int64)
        if self.cleaning.removes_words:
            counts = self.total(Counting())
            by_word[counts.ids] = counts.document_frequency
        else:
            counts = self.corpus.id_counts
            by_word[self.vocabulary.find(counts.ids)] = counts.document_frequency
        return DocumentFrequencies(counts.documents, by_word)

    @cached_property
    def placed(self) -> Mask:
        """The sample's documents that can be given a place, and so be clustered.

        They have words, or else an embedding that is no surplus copy.
        """
        has_words = self.sample.sizes > 0
        if self.projected is None:
            return has_words
        return has_words | (self.projected.any(axis=1) & ~surplus(point_hashes(self.projected)))

    @cached_property
    def tfidf(self) -> sparse.csr_matrix:
        """The placed documents, as unit rows of log tf-idf."""
        weigh = partial(self.frequencies.tfidf, unit=typical_weight(self.sample))
        weights = [block.weights for block in self.workers.map(weigh, self.sample.split())]
        return self.sample.reweighted(np.concatenate(weights)).select(self.placed).to_csr()

    def with_metadata(self, **metadata: Any) -> TrainingSet:
        """Attach arrays that have a row per document of the corpus."""
        of_sample = {name: rows[self.raw_sample.positions] for name, rows in metadata.items()}
        return replace(
            self,
            corpus=self.corpus.with_metadata(**metadata),
            raw_sample=self.raw_sample.with_metadata(**of_sample),
        )

    def rng(self, stage: str) -> np.random.Generator:
        """Return a stage's own random numbers, so that no stage's draws disturb another's."""
        return np.random.default_rng([*self.seed, zlib.crc32(stage.encode())])

    def take(self, positions: Ints) -> Block:
        """Fetch documents, as solvers see them."""
        return self.cleaning.translate(self.corpus.take(positions, self.workers))

    def including(self, positions: Ints) -> TrainingSet:
        """Add documents to the sample."""
        if self.is_whole:
            return self
        more = self.corpus.take(np.union1d(self.raw_sample.positions, positions), self.workers)
        return replace(self, raw_sample=self.vocabulary.translate(more))

    def total(
        self,
        step: LocalStep,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over some of the corpus's blocks, or all."""
        return self.corpus.total(step, self.cleaning, self.workers, blocks, caches)

    def shared(self, key: Hashable, build: Callable[[], Built]) -> Built:
        """Reuse what an earlier fit of this corpus built from the same seed and sample."""
        key = key, self.seed, hash(self.sample.positions.tobytes()), len(self.sample.words)
        if key not in self.corpus.memo:
            self.corpus.memo[key] = build()
        return self.corpus.memo[key]
