"""The half of ``LdaModel``'s interface that only reads a fit."""

from __future__ import annotations

import logging
import operator
from typing import Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.compat import vocabulary
from gensim_ot.compat.answers import AnswerFormat, LazyAnswers, Pairs, as_pairs, detect_corpus
from gensim_ot.compat.fit_store import FitStore, View
from gensim_ot.compat.state import TopicState
from gensim_ot.compat.vector_sources import VectorSource
from gensim_ot.corpus.block import Block
from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.corpus.parsing import parse_document
from gensim_ot.explore import model_tables
from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.models.query import Query
from gensim_ot.support import checks
from gensim_ot.support.alerts import warn
from gensim_ot.support.arrays import Floats
from gensim_ot.support.workers import Workers

logger = logging.getLogger(__name__)

MOST_ROWS = 60


class AnsweringModel(LdaModel):
    """An ``LdaModel`` whose attributes and answers come from a `Fit`."""

    _store: FitStore
    _vector_source: VectorSource | None = None  # for the words that the dictionary gains
    id2word: Any

    # Attributes

    @property
    def num_topics(self) -> Any:
        """The number of topics; before the first fit, the one that was asked for."""
        return len(fit.tokens) if (fit := self._store.fit) else vars(self)["num_topics"]

    @num_topics.setter
    def num_topics(self, count: int | str) -> None:
        vars(self)["num_topics"] = count

    @property
    def workers(self) -> int:
        """The number of threads. Set it to ``None`` for the cores available."""
        return Workers.of(self._workers).count

    @workers.setter
    def workers(self, count: int | None) -> None:
        self._workers = None if count is None else checks.whole_number("workers", count, 1)

    @property
    def history(self) -> list[float]:
        """The objective at each pass of the latest fit or update."""
        return list(fit.history) if (fit := self._store.fit) else []

    @property
    def converged(self) -> bool:
        """Whether the latest fit or update ended because the topics had settled."""
        return (fit := self._store.fit) is not None and fit.converged

    @property
    def num_terms(self) -> int:  # type: ignore[override]
        """The width of `get_topics`."""
        return self._fitted.num_terms if self._store.fit else vocabulary.count_terms(self.id2word)

    @property
    def num_updates(self) -> int:  # type: ignore[override]
        """The number of documents learned from."""
        return fit.num_documents if (fit := self._store.fit) else 0

    @property
    def alpha(self) -> Floats:
        """Each topic's share of the training words, which is what a fitted prior shows in LDA."""
        fit, count = self._store.fit, self._topic_count or 1
        return (fit.shares if fit else np.full(count, 1 / count)).astype(self.dtype)

    @property
    def eta(self) -> Floats:
        """The background's tokens by topic and word; zeros by word, where there is none."""
        if self._store.fit is None:
            return np.zeros(self.num_terms, self.dtype)
        return self.state.eta.astype(self.dtype)

    @property
    def expElogbeta(self) -> Floats:
        """The topics, read-only."""
        return self._fitted.topics.astype(self.dtype, copy=False)

    @property  # type: ignore[override]
    def state(self) -> TopicState:
        """The topics times their mass, where pyLDAvis and ``EnsembleLda`` look for them."""
        return self._view.state

    @state.setter
    def state(self, state: Any) -> None:
        self._view.state = TopicState.copied(state)

    # Topics. gensim's print_topic, print_topics and show_topic build on these.

    def get_topics(self) -> Floats:
        """Return the topics.

        Returns
        -------
        ndarray of shape (num_topics, num_terms)
            Each row sums to one.
        """
        return self._fitted.topics.astype(self.dtype)

    def get_topic_terms(self, topicid: int, topn: int | None = 10) -> Pairs:
        """Return a topic's most probable words, among those that training has seen.

        Parameters
        ----------
        topicid : int
            The topic.
        topn : int or None
            How many words; ``None`` gives all.

        Returns
        -------
        list of (int, float)
            Word ids and probabilities, largest first.
        """
        query = self._query()
        fit, topic = query.fit, query.topic_number(topicid)
        best = fit.top_columns(
            topic, None if topn is None else checks.whole_number("topn", topn, 0)
        )
        probabilities = fit.visible[topic, best].astype(self.dtype)
        return list(zip(fit.columns.ids[best].tolist(), probabilities, strict=True))

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> Pairs:
        """Return some topics with their top words.

        Parameters
        ----------
        num_topics : int
            How many; the largest are chosen. A negative number gives all.
        num_words : int
            Words per topic.
        log : bool
            Also write them to the log.
        formatted : bool
            Give each topic as a string, and not as (word, probability) pairs.

        Returns
        -------
        list of (int, str or list)
            The topics, in the order of their numbers.
        """
        largest = self._fitted.largest[: num_topics if num_topics >= 0 else None]
        show = self.print_topic if formatted else self.show_topic
        shown = [(topic, show(topic, num_words)) for topic in sorted(largest.tolist())]
        if log:
            for topic, words in shown:
                logger.info("topic #%i (%.3f): %s", topic, self._fitted.shares[topic], words)
        return shown

    def get_term_topics(
        self, word_id: int | str, minimum_probability: float | None = None
    ) -> Pairs:
        """Return the topics in which a word is probable.

        Parameters
        ----------
        word_id : int or str
            The word, or its id.
        minimum_probability : float, optional
            Leave out smaller values. Defaults to the model's, which is lowered for a rarer word,
            so that it keeps the topics that give it at least half its highest probability.

        Returns
        -------
        list of (int, float)
            Topics, and the word's probability in each.
        """
        if isinstance(word_id, str):
            word_id = vocabulary.find_id(self.id2word, word_id)
        if not 0 <= operator.index(word_id) < self.num_terms:
            raise IndexError(f"The model has no word id {word_id}: use 0 to {self.num_terms - 1}.")
        column, minimum = (
            (fit := self._fitted).topics[:, word_id].astype(self.dtype),
            minimum_probability,
        )
        if minimum is None:
            is_known = fit.columns.find(np.array(word_id)) >= 0
            minimum = min(self.minimum_probability, column.max() / 2 if is_known else 1)
        return as_pairs(column, minimum)

    def top_topics(
        self,
        corpus: Any = None,
        texts: Any = None,
        dictionary: Any = None,
        window_size: int | None = None,
        coherence: str = "u_mass",
        topn: int = 20,
        processes: int = -1,
    ) -> list[tuple[Any, float]]:
        """Return the topics by falling coherence. The arguments are ``CoherenceModel``'s."""
        known = int(np.count_nonzero(self._fitted.columns.present))
        topn = min(topn, known)  # an unseen word would make coherence NaN
        with np.errstate(divide="ignore", invalid="ignore"):
            scored = super().top_topics(
                corpus, texts, dictionary, window_size, coherence, topn, processes
            )
        if unscored := sum(not np.isfinite(score) for _, score in scored):
            warn(
                f"{unscored} topics have no coherence, since one of their top {topn} words is in "
                "none of these documents. Pass those that the model was trained on, or lower topn."
            )
        return sorted(scored, key=lambda pair: -pair[1] if np.isfinite(pair[1]) else np.inf)

    def diff(self, other: LdaModel, *args: Any, **kwargs: Any) -> tuple[Floats, Any]:
        """Compare the topics with those of any ``LdaModel``, with that class's arguments."""
        if not isinstance(other, LdaModel):
            raise ValueError(f"other must be a topic model; got {type(other).__name__}.")
        # gensim's method wants `other` to be of the caller's own class, so a plain one asks.
        stand_in: Any = LdaModel.__new__(LdaModel)
        stand_in.get_topics, stand_in.show_topic = self.get_topics, self.show_topic
        return stand_in.diff(other, *args, **kwargs)

    # Documents. Inference never changes the model.

    def __getitem__(self, bow: Any, eps: float | None = None) -> Any:
        return self.get_document_topics(bow, eps, per_word_topics=self.per_word_topics)

    def get_document_topics(
        self,
        bow: Any,
        minimum_probability: float | None = None,
        minimum_phi_value: float | None = None,
        per_word_topics: bool = False,
        *,
        embeddings: Any = None,
    ) -> Any:
        """Return a document's mixture of topics.

        Parameters
        ----------
        bow : list of (int, float), or a corpus of them
            For a corpus, the result is a lazy corpus of answers.
        minimum_probability : float, optional
            Leave out smaller shares; 0 gives every topic. Defaults to the model's.
        minimum_phi_value : float, optional
            The same for the parts of a word's count.
        per_word_topics : bool
            Also return each word's topics, strongest first, and its count split over them.
        embeddings : array, optional
            The document's embedding, or a row per document, if the model was trained with them.

        Returns
        -------
        list of (int, float)
            Topics and their shares; with `per_word_topics`, the first of gensim's three lists.
        """
        if minimum_probability is None:
            minimum_probability = self.minimum_probability
        if minimum_phi_value is None:
            minimum_phi_value = self.minimum_phi_value
        shape = AnswerFormat(
            checks.number("minimum_probability", minimum_probability, -np.inf, 1),
            checks.number("minimum_phi_value", minimum_phi_value, -np.inf, np.inf),
            per_word_topics,
            self.dtype,
        )
        is_corpus, bow = detect_corpus(bow)
        given = (
            self._query(embeddings, not is_corpus).embeddings if embeddings is not None else None
        )
        if given is not None and (not is_corpus or isinstance(bow, (list, tuple))):
            given.check_rows(len(bow) if is_corpus else 1)
        if is_corpus:
            return LazyAnswers(self, bow, shape, given)
        return self._answer(shape, parse_document(bow), given)[0]

    def transform(self, corpus: Any, *, embeddings: Any = None) -> Floats:
        """Return every document's mixture at once, which is faster than ``model[corpus]``.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents. It is read once.
        embeddings : array, optional
            A row per document, if the model was trained with them.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Each row sums to one. An empty document without an embedding gets equal shares.
        """
        query = self._query(embeddings)
        return query.rows(corpus, query.fit.inferencer.proportions)

    def inference(self, chunk: Any, collect_sstats: bool = False) -> tuple[Floats, Floats | None]:
        """Return gensim's pair of arrays.

        Parameters
        ----------
        chunk : iterable of bags of words
            The documents.
        collect_sstats : bool
            Also split the words' counts over the topics.

        Returns
        -------
        gamma : ndarray of shape (documents, num_topics)
            Positive, and in proportion to each document's mixture.
        sstats : ndarray of shape (num_topics, num_terms), or None
            Each word's count in each topic.
        """
        query = self._query()
        if collect_sstats:
            return query.gamma_and_counts(chunk)
        return query.rows(chunk, query.fit.inferencer.pseudo_counts), None

    def bound(self, corpus: Any, gamma: Any = None, subsample_ratio: float = 1.0) -> float:
        """Return the held-out log-likelihood of a corpus, in natural logarithms.

        Each half of a document's distinct words is scored under the mixture of the other half.
        This is no variational bound: do not compare it with ``LdaModel``'s.

        Parameters
        ----------
        corpus : iterable of bags of words
            Documents that the model was not trained on.
        gamma : None
            Refused, since proportions of whole documents have seen the words to be scored.
        subsample_ratio : float
            Multiplies the result.

        Returns
        -------
        float
            Negative; higher is better.
        """
        if gamma is not None:
            raise ValueError("bound infers proportions from half a document. Leave gamma out.")
        return subsample_ratio * self._query().log_likelihood(corpus)[0]

    def log_perplexity(self, chunk: Any, total_docs: int | None = None) -> float:
        """Return `bound` per word. The perplexity is ``exp(-result)``.

        Parameters
        ----------
        chunk : iterable of bags of words
            Documents that the model was not trained on.
        total_docs : int, optional
            Has no effect on a figure per word.

        Returns
        -------
        float
            Negative; higher is better.
        """
        likelihood, tokens = self._query().log_likelihood(chunk)
        if not tokens:
            raise ValueError("The documents have no words to score. Pass at least one that does.")
        return likelihood / tokens

    def __repr__(self) -> str:
        return repr(self._overview())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

    # Internals

    @property
    def _view(self) -> View:
        if (
            self._store.fit is None
            or (view := self._store.view(self.id2word, self._vector_source)) is None
        ):
            raise RuntimeError(
                f"This {type(self).__name__} has no topics yet. Call update(corpus), or pass the "
                "corpus when you create it. Open a saved model with load(), not with pickle."
            )
        return view

    @property
    def _fitted(self) -> Fit:
        """What has been learned, in the ids that `id2word` has now."""
        return self._view.fit

    @property
    def _topic_count(self) -> int | None:
        """The number of topics, unless it is still to be chosen."""
        return None if isinstance(count := self.num_topics, str) else count

    @property
    def _solver(self) -> Any:
        return self._fitted.solver

    def _query(self, embeddings: Any = None, one_document: bool = False) -> Query:
        given = None if embeddings is None else Embeddings.of(embeddings, one_document)
        return Query(self._fitted, self.id2word, self.dtype, self._workers, given)

    def _answer(
        self, shape: AnswerFormat, block: Block, given: Embeddings | None, corpus: Any = None
    ) -> list[Any]:
        id2word = vocabulary.latest(self.id2word, corpus)
        query = Query(self._fitted, id2word, self.dtype, self._workers, given)
        return shape.answer(query.fit, query.with_points(query.checked(block)))

    def _overview(self) -> Table:
        title = f"{type(self).__name__}<num_terms={self.num_terms}, num_topics={self.num_topics}>"
        if self._store.fit is None:
            return Table(title=title)
        if self.num_topics > MOST_ROWS:
            title += f": the {MOST_ROWS} largest; table() has all"
        query = self._query()
        return model_tables.overview(query.summary(8, query.fit.largest[:MOST_ROWS]), title)
