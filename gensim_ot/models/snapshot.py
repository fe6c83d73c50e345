"""`Snapshot`: what a model knows at one moment, and how a call reads a corpus with it.

Each call takes one snapshot, so that an update in another thread cannot come between its steps.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gensim_ot.analysis import quality
from gensim_ot.analysis.alignment import Side
from gensim_ot.analysis.batches import Mixtures
from gensim_ot.analysis.model_tables import TopicSummary
from gensim_ot.analysis.names import names_from_words
from gensim_ot.analysis.passages import Passages, bags_of, by_text
from gensim_ot.analysis.topic_data import TopicData
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import whole_number
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.block import Block, has_content
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.parsing import CountMatrix, parse_corpus, parse_document
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.inference import agreement
from gensim_ot.core.inference.edited import kept_in_parts
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.workers import Workers
from gensim_ot.models import dictionaries
from gensim_ot.models.learned import Learned

Result = TypeVar("Result")

MOST_ROWS = 60  # of topics, in an overview
_BATCH_DOCUMENTS = 512  # that are read at a time


class Refit(NamedTuple):
    """Another fit of the same topics."""

    fit: Fit
    transfer: Floats  # its topics by the model's


class _Reading(NamedTuple):
    """How a fit has read a corpus."""

    fit: Fit
    checksums: list[int] | None  # of any embeddings
    with_typicality: bool
    batches: list[Mixtures]


class KeptCorpus(CountMatrix):
    """A corpus that keeps its latest reading, so that further tables need no inference."""

    reading: _Reading | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"reading": None}


@dataclass(frozen=True)
class Snapshot:
    """What a model has learned, with the dictionary and the settings that it answers in."""

    learned: Learned
    id2word: Any
    dtype: np.dtype[Any]
    workers: int | None
    embeddings: Embeddings | None = None  # of the documents that it will be asked about
    refits: tuple[Refit, ...] = ()  # whose shares `mixtures` gives too

    def __post_init__(self) -> None:
        if self.embeddings is not None:
            check_embeddings(self.embeddings, self.fit)

    @property
    def fit(self) -> Fit:
        """The topics, and what reads documents with them."""
        return self.learned.fit

    @property
    def solver(self) -> Any:
        """The fit's solver, of whichever kind the model has."""
        return self.fit.solver

    @property
    def has_typicality(self) -> bool:
        """Whether the fit has a record of how typical its training documents were."""
        return self.fit.typicality is not None

    # A corpus, for the analyses

    def topic_data(self, corpus: Any, texts: Any = None) -> TopicData:
        """Return the value that every analysis of a corpus takes. Nothing is read yet."""
        top_words = self._top_words()
        return TopicData(
            names=names_from_words(top_words, self.learned.names.shown),
            top_words=top_words,
            num_words=len(self.fit.vocabulary),
            words_of=self.words_of,
            read=partial(self.mixtures, corpus),
            hierarchy=self.fit.hierarchy,
            texts=texts,
            named_topics=set(self.learned.names.given),
            has_typicality=self.has_typicality,
            has_themes=self.fit.has_themes,
        )

    def mixtures(self, corpus: Any, with_typicality: bool = False) -> Iterator[Mixtures]:
        """Read a corpus batch by batch. Those of `Passages` are of whole texts."""
        bags = bags_of(corpus)
        if isinstance(bags, KeptCorpus) and not self.refits:
            batches = self._kept_batches(bags, with_typicality)
        else:
            batches = self._read_batches(bags, with_typicality)
        if not isinstance(corpus, Passages):
            return batches
        whole_texts = by_text(batches, corpus.spans)
        if self.fit.before_edits is None:
            return whole_texts
        splits = self.fit.before_edits.splits
        return (batch._replace(shares=kept_in_parts(batch.shares, splits)) for batch in whole_texts)

    def _kept_batches(self, corpus: KeptCorpus, with_typicality: bool) -> Iterator[Mixtures]:
        checksums = None if self.embeddings is None else self.embeddings.checksums()
        reading = corpus.reading
        if (
            reading is None
            or reading.fit is not self.fit
            or reading.checksums != checksums
            or (with_typicality and not reading.with_typicality)
        ):
            batches = list(self._read_batches(corpus, with_typicality))
            reading = _Reading(self.fit, checksums, with_typicality, batches)
            corpus.reading = reading
        return iter(reading.batches)

    def _read_batches(self, corpus: Any, with_typicality: bool) -> Iterator[Mixtures]:
        fit = self.fit
        with_typicality = with_typicality and self.has_typicality

        def read(ids: Block) -> Mixtures:
            block = fit.translate(self.with_projected(ids, finds_blanks=True))
            return Mixtures(
                shares=fit.inferencer.proportions(block),
                counts=fit.seen(block).to_csr(),
                has_content=has_content(block),
                hashes=document_hashes(block),
                typicality=fit.typicality_of(block) if with_typicality else None,
                refitted=tuple(self._shares_by_refit(ids, refit) for refit in self.refits),
                projected=block.metadata.get("projected"),
            )

        return Workers.of(self.workers).map(read, self.blocks(corpus))

    def _shares_by_refit(self, ids: Block, refit: Refit) -> Floats:
        """Return the shares that a refit gives a block of word ids, in the model's own topics."""
        snapshot = replace(self, learned=Learned(refit.fit))
        block = refit.fit.translate(snapshot.with_projected(ids, finds_blanks=True))
        return refit.fit.inferencer.proportions(block) @ refit.transfer.astype(np.float32)

    # A corpus, block by block

    def checked(self, block: Block) -> Block:
        """Return a block of word ids, unless one is outside the vocabulary."""
        dictionaries.check_ids(block, self.id2word, self.fit.known_words)
        return block

    def with_projected(self, block: Block, finds_blanks: bool = False) -> Block:
        """Attach a block's projected embeddings, if there are any, and check that they are its own.

        The embeddings of blank texts are left out. Those are the ones that training met and, if it
        `finds_blanks`, any that recur among the block's documents without words.
        """
        head = self.fit.embedding_head
        if self.embeddings is None or head is None or not len(block):
            return block
        stop = int(block.positions[-1]) + 1
        self.embeddings.check_rows(stop, at_least=True)
        embeddings = self.embeddings.rows(slice(int(block.positions[0]), stop))

        wordless = np.flatnonzero(block.sizes == 0)
        if len(wordless):
            fingerprints = blanks.fingerprints(embeddings[wordless])
            known_blanks = head.blanks
            if finds_blanks:
                known_blanks = blanks.with_recurring(known_blanks, fingerprints)
            embeddings[wordless[blanks.are_known(fingerprints, known_blanks)]] = 0

        projected = head.projection(embeddings)
        self._check_agreement(block, projected)
        return block.with_metadata(projected=projected)

    def _check_agreement(self, block: Block, projected: Floats) -> None:
        """Check on a sample that the embeddings and the words speak of the same topics."""
        if len(block) <= 1:
            return
        is_chosen = agreement.chosen_documents(block)
        if is_chosen.any():
            sample = self.fit.translate(block.select(is_chosen))
            agreement.check_topics(sample, projected[is_chosen], self.fit.ranking)

    def blocks(self, corpus: Any, size: int = _BATCH_DOCUMENTS) -> Iterator[Block]:
        """Yield checked blocks of word ids, and at the end refuse embeddings that are left over."""
        if isinstance(corpus, ParsedCorpus):
            blocks = corpus.blocks()
        else:
            snapshot = replace(self, id2word=dictionaries.latest(self.id2word, corpus))
            blocks = map(snapshot.checked, parse_corpus(corpus, size))
        if self.embeddings is not None and isinstance(corpus, (list, tuple)):
            self.embeddings.check_rows(len(corpus))
        num_documents = 0
        for block in blocks:
            num_documents += len(block)
            yield block
        if self.embeddings is not None:
            self.embeddings.check_rows(num_documents)

    def document(self, bow: Any) -> Block:
        """Return one document, translated, and refuse it if nothing is left to show."""
        block = self.fit.translate(self.checked(parse_document(bow)))
        if not has_content(block)[0]:
            raise ValueError("The document has no word that the model knows. Choose another.")
        return block

    def map_ids(self, corpus: Any, task: Callable[[Block], Result]) -> Iterator[Result]:
        """Run a task on each block of word ids, while the next block is parsed."""
        workers = Workers.of(self.workers)
        return workers.map(lambda block: task(self.with_projected(block)), self.blocks(corpus))

    def map(self, corpus: Any, task: Callable[[Block], Result]) -> Iterator[Result]:
        """Run a task on each block, translated to the fit's vocabulary."""
        return self.map_ids(corpus, lambda block: task(self.fit.translate(block)))

    def rows(self, corpus: Any, task: Callable[[Block], Floats]) -> Floats:
        """Stack the rows that a task returns for each block, in the model's dtype."""
        parts = [part.astype(self.dtype, copy=False) for part in self.map(corpus, task)]
        return np.concatenate(parts)

    def gamma_and_counts(self, corpus: Any) -> tuple[Floats, Floats]:
        """Return the documents' pseudo-counts, and each word's count in each topic."""
        gammas = []
        counts = np.zeros(self.solver.topics.T.shape)
        for gamma, block_counts in self.map_ids(corpus, self.fit.gamma_and_counts):
            gammas.append(gamma)
            counts += block_counts
        sstats = self.fit.vocabulary.expand(counts.T.astype(self.dtype), self.fit.num_terms, 0)
        return np.concatenate(gammas).astype(self.dtype), sstats

    def log_likelihood(self, corpus: Any) -> tuple[float, float]:
        """Return the held-out log-likelihood, and the number of tokens."""
        by_block = list(self.map_ids(corpus, self.fit.log_likelihood))
        likelihood, tokens = np.sum(by_block, axis=0)
        return float(likelihood), float(tokens)

    # The topics

    def topic_number(self, topic: int) -> int:
        """Check a topic's number, which may count from the end."""
        count = len(self.solver.topics)
        if not hasattr(topic, "__index__"):
            raise TypeError(
                f"A topic is given by its number, from 0 to {count - 1}; got {topic!r}."
            )
        if not -count <= operator.index(topic) < count:
            raise IndexError(f"There is no topic {topic}: use 0 to {count - 1}.")
        return int(topic) % count

    def topic_list(self, topics: Any) -> list[int]:
        """Check one topic's number or several, and drop repeats.

        None may count from the end, since -1 is what ``assign`` gives an outlier.
        """
        is_list = isinstance(topics, Iterable) and not isinstance(topics, str)
        listed = list(topics) if is_list else [topics]
        numbers = [self.topic_number(topic) for topic in listed]
        for topic in listed:
            if topic < 0:
                raise IndexError(f"There is no topic {topic}: use 0 to {len(self.fit.tokens) - 1}.")
        return list(dict.fromkeys(numbers))

    def words_of(self, columns: Ints) -> list[str]:
        """Spell the words at some places of the fit's vocabulary, as the dictionary has them."""
        ids = self.fit.known_words.ids[columns].tolist()
        saved_words = self.fit.vocabulary.words  # for those that the dictionary has lost
        return [
            dictionaries.word_of(self.id2word, word_id) if word_id >= 0 else saved_words[column]
            for column, word_id in zip(columns.tolist(), ids, strict=True)
        ]

    def names(self) -> list[str]:
        """Return each topic's name."""
        return names_from_words(self._top_words(), self.learned.names.shown)

    def _top_words(self) -> list[list[str]]:
        return [self.words_of(columns) for columns in self.learned.naming_columns]

    def summary(self, num_words: int, topics: Iterable[int] | None = None) -> list[TopicSummary]:
        """Describe some topics, or all from the largest down."""
        num_words = whole_number("num_words", num_words, 1)
        fit = self.fit
        shares = fit.shares
        names = self.names()

        def describe(topic: int) -> TopicSummary:
            columns = fit.top_columns(topic, num_words)
            return TopicSummary(
                number=topic,
                share=float(shares[topic]),
                words=self.words_of(columns),
                probabilities=fit.visible[topic, columns].tolist(),
                name=names[topic],
                is_named=topic in self.learned.names.given,
                documents=None if fit.documents is None else int(fit.documents[topic]),
            )

        chosen = fit.largest if topics is None else topics
        return [describe(self.topic_number(topic)) for topic in chosen]

    def qualities(self, corpus: ParsedCorpus, num_words: int) -> list[dict[str, Any]]:
        """Return each topic's coherence in a corpus, its exclusivity, and its FREX words."""
        fit = self.fit
        topics = range(len(fit.tokens))
        top_columns = np.array([fit.top_columns(topic, quality.TOP_WORDS) for topic in topics])
        top_ids = fit.vocabulary.ids[top_columns]
        coherence = quality.coherence(top_ids, corpus, Workers.of(self.workers))
        exclusivity = quality.exclusivity(fit.visible)
        present = np.flatnonzero(fit.vocabulary.present)
        rows = []
        for topic in topics:
            frex = quality.frex(fit.visible[topic, present], exclusivity[topic, present])
            frex_columns = present[np.argsort(-frex, kind="stable")[:num_words]]
            rows.append(
                {
                    "coherence": float(coherence[topic]),
                    "exclusivity": float(exclusivity[topic, top_columns[topic]].mean()),
                    "frex": self.words_of(frex_columns),
                }
            )
        return rows

    def side(self) -> Side:
        """Return the topics with their words' spellings, to compare with another model's."""
        columns = np.flatnonzero(self.fit.vocabulary.present)
        return Side(
            topics=self.fit.visible[:, columns],
            words=self.words_of(columns),
            shares=self.fit.shares,
            names=self.names(),
        )

    def solver_topics(self) -> Floats:
        """Return the solver's own topics over all ids."""
        return replace(self.fit, mixture=None, before_edits=None).topics.astype(self.dtype)


def check_embeddings(embeddings: Embeddings, fit: Fit) -> None:
    """Refuse embeddings that a fit cannot read."""
    if fit.embedding_head is None:
        raise ValueError(
            "This model was trained without embeddings, so it cannot read them. Leave embeddings "
            "out, or train a new model with embeddings=."
        )
    fit.embedding_head.projection.check_width(embeddings)
