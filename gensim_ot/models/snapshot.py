"""One call's questions to one fit, so that an update in another thread cannot come between."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from gensim.matutils import Sparse2Corpus

from gensim_ot.analysis import quality
from gensim_ot.analysis.alignment import Side
from gensim_ot.analysis.names import suggest
from gensim_ot.analysis.passages import Passages, bags_of, by_text
from gensim_ot.analysis.summary import Mixtures, Summary, TopicSummary
from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.checks import whole_number
from gensim_ot.core.corpus import blanks
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.parsing import parse_corpus, parse_document
from gensim_ot.core.corpus.repeated_text import document_hashes
from gensim_ot.core.inference import agreement
from gensim_ot.core.inference.edited import kept_in_parts
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.posteriors import has_content
from gensim_ot.core.workers import Workers
from gensim_ot.models import dictionaries
from gensim_ot.models.learned import Learned

Result = TypeVar("Result")

MOST_ROWS = 60  # of topics, in an overview
_BATCH_DOCUMENTS = 512


class Refit(NamedTuple):
    """Another fit of the same topics."""

    fit: Fit
    transfer: Floats  # its topics by the model's


class KeptCorpus(Sparse2Corpus):
    """A corpus that keeps the latest fit's answers for further tables. Its embeddings are fixed."""

    rare_words: np.ndarray | None = None  # by document
    fit: Fit | None = None
    batches: list[Mixtures]


@dataclass(frozen=True)
class Snapshot:
    """What a model has learned, with the dictionary and the settings that it answers in."""

    learned: Learned
    id2word: Any
    dtype: np.dtype[Any]
    workers: int | None
    embeddings: Embeddings | None = None  # of the documents that it will be asked about
    refits: tuple[Refit, ...] = ()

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

    def checked(self, block: Block) -> Block:
        """Return a block of word ids, unless one is outside the vocabulary."""
        dictionaries.check_ids(block, self.id2word, self.fit.known_words)
        return block

    def with_points(self, block: Block, finds_blanks: bool = False) -> Block:
        """Attach a block's projected embeddings, if there are any and they are its own.

        Those of blank texts are left out: the ones that training met, or also any that recur here.
        """
        if (
            self.embeddings is None
            or (embedding_head := self.fit.embedding_head) is None
            or not len(block)
        ):
            return block
        span = slice(int(block.positions[0]), int(block.positions[-1]) + 1)
        self.embeddings.check_rows(span.stop, at_least=True)
        rows, (empty,) = self.embeddings.rows(span), np.nonzero(block.sizes == 0)
        if len(empty):
            prints = blanks.fingerprints(rows[empty])
            known = (
                blanks.with_recurring(embedding_head.blanks, prints)
                if finds_blanks
                else embedding_head.blanks
            )
            rows[empty[blanks.are_known(prints, known)]] = 0
        points = embedding_head.projection(rows)
        if len(block) > 1 and (chosen := agreement.chosen_documents(block)).any():
            sample = self.fit.translate(block.select(chosen))
            agreement.check_topics(sample, points[chosen], self.fit.ranking)
        return block.with_metadata(projected=points)

    def blocks(self, corpus: Any, size: int = _BATCH_DOCUMENTS) -> Iterator[Block]:
        """Yield checked blocks of word ids, and at the end refuse embeddings that are left over."""
        if isinstance(corpus, ParsedCorpus):
            blocks = corpus.blocks()
        else:
            snapshot = replace(self, id2word=dictionaries.latest(self.id2word, corpus))
            blocks = map(snapshot.checked, parse_corpus(corpus, size))
        if self.embeddings is not None and isinstance(corpus, (list, tuple)):
            self.embeddings.check_rows(len(corpus))
        documents = 0
        for block in blocks:
            documents += len(block)
            yield block
        if self.embeddings is not None:
            self.embeddings.check_rows(documents)

    def document(self, bow: Any) -> Block:
        """Return one document, translated, and refuse it if nothing is left to show."""
        block = self.fit.translate(self.checked(parse_document(bow)))
        if not has_content(block)[0]:
            raise ValueError("The document has no word that the model knows. Choose another.")
        return block

    def map_ids(self, corpus: Any, task: Callable[[Block], Result]) -> Iterator[Result]:
        """Run a task on each block of word ids, while the next block is parsed."""
        workers = Workers.of(self.workers)
        return workers.map(lambda block: task(self.with_points(block)), self.blocks(corpus))

    def map(self, corpus: Any, task: Callable[[Block], Result]) -> Iterator[Result]:
        """Run a task on each block, translated to the fit's vocabulary."""
        return self.map_ids(corpus, lambda block: task(self.fit.translate(block)))

    def rows(self, corpus: Any, task: Callable[[Block], Floats]) -> Floats:
        """Stack what a solver's method returns for each block."""
        return np.concatenate([p.astype(self.dtype, copy=False) for p in self.map(corpus, task)])

    def mixtures(self, corpus: Any, with_typicality: bool = False) -> Iterator[Mixtures]:
        """Read a corpus for tables and plots."""
        if isinstance(bags := bags_of(corpus), KeptCorpus) and not self.refits:
            if bags.fit is not self.fit:
                bags.batches, bags.fit = list(self._mixtures(bags, True)), self.fit
            batches = iter(bags.batches)
        else:
            batches = self._mixtures(bags, with_typicality)
        if not isinstance(corpus, Passages):
            return batches
        texts = by_text(batches, corpus.spans)
        if self.fit.before_edits is None:
            return texts
        splits = self.fit.before_edits.splits
        return (batch._replace(shares=kept_in_parts(batch.shares, splits)) for batch in texts)

    def _mixtures(self, corpus: Any, with_typicality: bool) -> Iterator[Mixtures]:
        fit = self.fit

        def read(ids: Block) -> Mixtures:
            block = fit.translate(self.with_points(ids, finds_blanks=True))
            scores = fit.typicality_of(block) if with_typicality and fit.typicality else None
            refitted = tuple(by_refit(ids, *refit) for refit in self.refits)
            shares = fit.inferencer.proportions(block)
            found = shares, fit.seen(block).to_csr(), has_content(block), document_hashes(block)
            return Mixtures(*found, scores, refitted, points=block.metadata.get("projected"))

        def by_refit(ids: Block, refit: Fit, transfer: Floats) -> Floats:
            block = refit.translate(
                replace(self, learned=Learned(refit)).with_points(ids, finds_blanks=True)
            )
            return refit.inferencer.proportions(block) @ transfer.astype(np.float32)

        return Workers.of(self.workers).map(read, self.blocks(corpus))

    def require_typicality(self) -> None:
        """Refuse a fit that has no record of how typical its training documents were."""
        if self.fit.typicality is None:
            raise RuntimeError(
                "This model has not ranked its training documents, since gensim-ot 0.1 saved it or "
                "its topics were set from outside. Call update(corpus), or train a new one."
            )

    def names(self) -> list[str]:
        """Return each topic's name."""
        top_words = [self.words_of(columns) for columns in self.learned.naming_columns]
        return suggest(top_words, self.learned.names.shown)

    def side(self) -> Side:
        """Return the topics with their words' spellings, to compare with another model's."""
        columns = np.flatnonzero(self.fit.vocabulary.present)
        topics = self.fit.visible[:, columns]
        return Side(topics, self.words_of(columns), self.fit.shares, self.names())

    def qualities(self, corpus: ParsedCorpus, num_words: int) -> list[dict[str, Any]]:
        """Return each topic's coherence in a corpus, its exclusivity, and its FREX words."""
        fit, (present,) = self.fit, np.nonzero(self.fit.vocabulary.present)
        best = np.array([fit.top_columns(k, quality.TOP_WORDS) for k in range(len(fit.tokens))])
        coherence = quality.coherence(fit.vocabulary.ids[best], corpus, Workers.of(self.workers))
        rows = []
        for topic, own in enumerate(quality.exclusivity(fit.visible)):
            frex = quality.frex(fit.visible[topic, present], own[present])
            words = self.words_of(present[np.argsort(-frex, kind="stable")[:num_words]])
            scores = float(coherence[topic]), float(own[best[topic]].mean())
            rows.append({"coherence": scores[0], "exclusivity": scores[1], "frex": words})
        return rows

    def gamma_and_counts(self, corpus: Any) -> tuple[Floats, Floats]:
        """Return the documents' pseudo-counts, and each word's count in each topic."""
        gammas, counts = [], np.zeros(self.solver.topics.T.shape)
        for gamma, block_counts in self.map_ids(corpus, self.fit.gamma_and_counts):
            gammas.append(gamma)
            counts += block_counts
        sstats = self.fit.vocabulary.expand(counts.T.astype(self.dtype), self.fit.num_terms, 0)
        return np.concatenate(gammas).astype(self.dtype), sstats

    def log_likelihood(self, corpus: Any) -> tuple[float, float]:
        """Return the held-out log-likelihood, and the number of tokens."""
        parts = self.map_ids(corpus, self.fit.log_likelihood)
        likelihood, tokens = np.sum(list(parts), axis=0)
        return float(likelihood), float(tokens)

    def solver_topics(self) -> Floats:
        """Return the solver's own topics over all ids."""
        return replace(self.fit, mixture=None, before_edits=None).topics.astype(self.dtype)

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
        """Check one topic's number or several, and drop repeats."""
        is_list = isinstance(topics, Iterable) and not isinstance(topics, str)
        listed = list(topics) if is_list else [topics]
        numbers = list(map(self.topic_number, listed))
        if negative := [
            topic for topic in listed if topic < 0
        ]:  # -1 is what assign gives an outlier
            raise IndexError(
                f"There is no topic {negative[0]}: use 0 to {len(self.fit.tokens) - 1}."
            )
        return list(dict.fromkeys(numbers))

    def words_of(self, columns: Ints) -> list[str]:
        """Return the words at some places of the fit's vocabulary."""
        ids, words = self.fit.known_words.ids[columns].tolist(), self.fit.vocabulary.words
        return [
            dictionaries.word_of(self.id2word, i) if i >= 0 else words[column]
            for column, i in zip(columns.tolist(), ids, strict=True)
        ]

    def summary(self, num_words: int, topics: Iterable[int] | None = None) -> Summary:
        """Describe some topics, or all from the largest down."""
        fit, count, shares = self.fit, whole_number("num_words", num_words, 1), self.fit.shares
        names = self.names()

        def describe(topic: int) -> TopicSummary:
            best = fit.top_columns(topic, count)
            probabilities = fit.visible[topic, best].tolist()
            words = self.words_of(best), probabilities
            naming = names[topic], topic in self.learned.names.given
            documents = None if fit.documents is None else int(fit.documents[topic])
            return TopicSummary(topic, float(shares[topic]), *words, *naming, documents)

        chosen = map(self.topic_number, fit.largest if topics is None else topics)
        return Summary(list(map(describe, chosen)), list(fit.history), fit.converged)


def check_embeddings(embeddings: Embeddings, fit: Fit) -> None:
    """Refuse embeddings that a fit cannot read."""
    if fit.embedding_head is None:
        raise ValueError(
            "This model was trained without embeddings, so it cannot read them. Leave embeddings "
            "out, or train a new model with embeddings=."
        )
    fit.embedding_head.projection.check_width(embeddings)
