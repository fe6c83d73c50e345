"""The facade that all models share: ``LdaModel``'s interface, over the layers that do the work."""

from __future__ import annotations

import inspect
import logging
import operator
import sys
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy as np
from gensim import utils
from gensim.models import LdaModel

from gensim_ot.compat import arguments, gensim_model, vocabulary
from gensim_ot.compat.answers import AnswerFormat, LazyAnswers, Pairs, as_pairs
from gensim_ot.compat.callbacks import CallbackRunner
from gensim_ot.compat.changes import report_changes
from gensim_ot.compat.detection import detect_corpus
from gensim_ot.compat.fit_store import FitStore, View
from gensim_ot.compat.id_changes import spelled
from gensim_ot.compat.query import Query, check_embeddings
from gensim_ot.compat.redaction import redacted
from gensim_ot.compat.seed_words import locate_seeds, read_seeds
from gensim_ot.compat.state import TopicState, adopt
from gensim_ot.corpus.block import Block
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.parsing import parse_document
from gensim_ot.corpus.reading import Annotated, check_client, read_corpus
from gensim_ot.corpus.spill import DEFAULT_BUDGET
from gensim_ot.corpus.training_set import Documents
from gensim_ot.explore import model_tables
from gensim_ot.explore.table import Table
from gensim_ot.solvers.base import Solver
from gensim_ot.storage import model_file, model_state
from gensim_ot.support import checks
from gensim_ot.support.alerts import warn
from gensim_ot.support.arrays import Floats
from gensim_ot.support.workers import Workers
from gensim_ot.training.conversion import converted
from gensim_ot.training.fit import Fit
from gensim_ot.training.method import Method
from gensim_ot.training.trainer import Trainer

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger(__name__)

MOST_ROWS = 60
_NEW_TOPICS = "replace", "add", "never"
_NO_COLUMNS = Columns(np.empty(0, np.int64))
_PARTS = {"_store", "_options", "_seed", "_seeds", "_workers"}
_GENSIM_LOAD = inspect.unwrap(LdaModel.load).__code__
_NOT_SAVED = {"callbacks", "client", "random_state"}


class TopicModel(LdaModel):
    """An ``LdaModel`` whose maths is a `Solver`.

    A subclass names itself in ``_saved_as``, sets ``_options`` before it calls this constructor,
    and supplies ``_method``. `docs/migrating.md` gives the meaning of each argument.
    """

    _saved_as: ClassVar[str]
    _options: Any  # the subclass's own arguments, as a dataclass
    _unread: dict[str, Any] | None = None  # set if the rest of the model is still in its file

    id2word: Any
    client: Any = None
    new_topics: str | None = None
    dispatcher = None
    numworkers = 1
    distributed = optimize_alpha = optimize_eta = False

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        distributed: bool = False,
        chunksize: int = 2000,
        passes: int | None = None,
        update_every: int = 1,
        alpha: Any = None,
        eta: Any = None,
        decay: float = 0.5,
        offset: float = 1.0,
        eval_every: int | None = 10,
        iterations: int = 50,
        gamma_threshold: float = 0.001,
        minimum_probability: float = 0.01,
        random_state: Any = None,
        ns_conf: Any = None,
        minimum_phi_value: float = 0.01,
        per_word_topics: bool = False,
        callbacks: Any = None,
        dtype: Any = np.float32,
        *,
        workers: int | None = None,
        batch: bool = False,
        tolerance: float | None = None,
        seed_topics: Any = None,
        embeddings: Any = None,
        new_topics: str | None = None,
        memory_budget: int = DEFAULT_BUDGET,
        client: Any = None,
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        if corpus is None and id2word is None:
            raise ValueError("Pass a corpus or id2word, so that the vocabulary has a size.")
        if corpus is None and embeddings is not None:
            raise ValueError("embeddings need their corpus. Pass both here, or both to update.")
        if id2word is not None:
            vocabulary.count_terms(id2word)
        arguments.refuse_distributed(distributed, ns_conf)
        check_client(client)
        self._store = FitStore()
        self.id2word = id2word
        self.num_topics = arguments.read_num_topics(num_topics)
        self.new_topics = _read_policy(new_topics)
        self.passes = None if passes is None else checks.whole_number("passes", passes, 0)
        self.tolerance = checks.optional_number("tolerance", tolerance, 0, 1)
        self.iterations = checks.whole_number("iterations", iterations, 1)
        self.gamma_threshold = checks.number("gamma_threshold", gamma_threshold, 0, np.inf)
        self.minimum_probability = checks.number("minimum_probability", minimum_probability, 0, 1)
        self.minimum_phi_value = checks.number("minimum_phi_value", minimum_phi_value, 0, np.inf)
        self.per_word_topics = bool(per_word_topics)
        self.dtype = checks.float_type("dtype", dtype)
        self.workers = workers
        self.memory_budget = checks.whole_number("memory_budget", memory_budget, 0)
        self.client = client
        self.callbacks = callbacks
        self.lifecycle_events: list[Any] = []
        self.metrics = defaultdict(list)
        # These steer nothing, but scripts read them.
        self.chunksize, self.update_every, self.eval_every = chunksize, update_every, eval_every
        self.decay, self.offset, self.batch = decay, offset, batch
        self._seeds, eta = read_seeds(seed_topics, eta, self._topic_count, id2word)
        self._take_priors(alpha, eta)
        arguments.review_schedule(decay, offset)
        self.random_state = utils.get_random_state(random_state)
        self._seed = int(self.random_state.randint(2**31 - 1))
        if corpus is not None:
            self._learn(corpus, embeddings, self.passes, self.new_topics, is_update=False)

    # Training

    @classmethod
    def from_gensim(cls, lda: LdaModel, corpus: Any = None, **kwargs: Any) -> Self:
        """Go on from a fitted ``LdaModel``, with its topics' numbers and its dictionary.

        Parameters
        ----------
        lda : LdaModel or LdaMulticore
            It stays as it is.
        corpus : iterable of bags of words, optional
            Documents to go on training with. `assign` with a threshold needs some.
        **kwargs
            The class's other arguments, and any ``labels`` of the corpus. Those that shape
            answers, such as ``minimum_probability``, default to those of `lda`.

        Returns
        -------
        model
            Most documents keep their main topic; `docs/migrating.md` says how many.
        """
        gensim_model.check_fitted(lda)
        given = (
            {"labels": kwargs.pop("labels")} if corpus is not None and "labels" in kwargs else {}
        )
        model = cls(None, lda.num_topics, lda.id2word, **cls._settings_of(lda) | kwargs)
        ids, counts = gensim_model.word_counts(lda)
        columns, size = spelled(Columns(ids), lda.id2word), model.num_terms
        means = model._method, Workers(model.workers), model._seed
        fit = converted(counts, lda.state.numdocs, columns, max(size, lda.num_terms), *means)
        model._store.fit = replace(fit, solver=model._converted(fit.solver, lda))
        if corpus is not None:
            model.update(corpus, new_topics="never", **given)
        return model

    def update(
        self,
        corpus: Any,
        chunksize: int | None = None,
        decay: float | None = None,
        offset: float | None = None,
        passes: int | None = None,
        update_every: int | None = None,
        eval_every: int | None = None,
        iterations: int | None = None,
        gamma_threshold: float | None = None,
        chunks_as_numpy: bool = False,
        *,
        embeddings: Any = None,
        new_topics: str | None = None,
    ) -> Table:
        """Learn from more documents, without forgetting the earlier ones.

        Topics keep their numbers' meaning and their names. Only an update with four times all the
        documents so far lays the unnamed ones out anew, and warns. An error or an interrupt leaves
        the model as it was. Updates from several threads take turns.

        Parameters
        ----------
        corpus : iterable of bags of words
            The new documents. It is read once.
        passes : int, optional
            A cap on the passes over them. Defaults to the model's.
        embeddings : array, optional
            A row per document, if the model was trained with them.
        new_topics : {"add", "replace", "never"}, optional
            What a new theme gets: a further number, the number of a topic that joins one much like
            it, or a place inside the nearest topics. Defaults to the model's. If that has none, the
            theme is only reported, unless ``num_topics`` was ``"auto"``: then it is added.
        chunksize, decay, offset, update_every, eval_every, iterations, gamma_threshold, \
chunks_as_numpy
            ``LdaModel``'s arguments, which have no effect here.

        Returns
        -------
        Table
            A row per new theme, per topic with surging words, and per topic whose meaning changed.
            `docs/updating.md` has the columns.
        """
        arguments.review_schedule(decay, offset)
        passes = self.passes if passes is None else checks.whole_number("passes", passes, 0)
        policy = _read_policy(new_topics) or self.new_topics
        return self._learn(corpus, embeddings, passes, policy, is_update=True)

    def sync_state(self, current_Elogbeta: Floats | None = None) -> None:
        """Adopt the topics that were written to ``state.sstats``.

        Parameters
        ----------
        current_Elogbeta : ndarray, optional
            Logarithms of the topics, to adopt in their place.
        """
        with self._store.changing():
            view = self._view
            self._store.fit = adopt(view.fit, view.state, current_Elogbeta)

    def clear(self) -> None:
        """Free the tables that can be worked out again. The model still answers."""
        with self._store.changing():
            if self._store.fit:
                self._store.fit = replace(fit := self._fitted, solver=replace(fit.solver))

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuse: this is a step of gensim's own training algorithm."""
        raise NotImplementedError(
            "do_estep, do_mstep, update_alpha, update_eta and init_dir_prior are steps of "
            f"gensim's training, which {type(self).__name__} does not use. Call update(corpus) to "
            "train, or inference(chunk) for proportions."
        )

    do_estep = do_mstep = update_alpha = update_eta = init_dir_prior = _refuse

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

    # Documents. Inference never changes the model, and ignores words that training never saw.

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
            The documents.
        embeddings : array, optional
            A row per document, if the model was trained with them.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Each row sums to one. An empty document without an embedding gets equal shares.
        """
        query = self._query(embeddings)
        return query.rows(corpus, query.fit.reader.proportions)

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
        return query.rows(chunk, query.fit.reader.pseudo_counts), None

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

    # Saving and loading

    def save(  # type: ignore[override]
        self,
        fname: Any,
        ignore: Collection[str] | None = (),
        separately: Any = None,
        sep_limit: Any = None,
        pickle_protocol: int = utils.PICKLE_PROTOCOL,
    ) -> None:
        """Save the model as one file. If that fails, any earlier file stays as it was.

        Parameters
        ----------
        fname : str, path or binary file
            A name that ends in ``.gz`` or ``.bz2`` is compressed.
        ignore : collection of str
            Leave out ``"id2word"``, or attributes that you added.
        separately, sep_limit
            Have no effect: all arrays can be memory-mapped from the one file.
        pickle_protocol : int
            For any attached object that only a pickle can hold.
        """
        state = self.__getstate__()
        model_state.leave_out(
            state, [ignore] if isinstance(ignore, str) else ignore or (), self.num_terms
        )
        model_file.write(fname, self, self._saved_as, state, pickle_protocol)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        """Open a saved model.

        This may unpickle: for a file that you do not trust, use `gensim_ot.load`.

        Parameters
        ----------
        fname : str, path or binary file
            What was given to `save`.
        mmap : {None, "r"}
            With ``"r"``, arrays are memory-mapped, and shared between processes.

        Returns
        -------
        model
            It answers as the saved one did.
        """
        model = model_file.read(fname, mmap, trusted=True)
        if not isinstance(model, cls):
            found = type(model).__name__
            raise TypeError(
                f"{fname} holds a saved {found}, which {cls.__name__} cannot stand in for. "
                f"Open it with {found}.load, or train a new {cls.__name__}."
            )
        return model

    def __getstate__(self) -> dict[str, Any]:
        if self._unread is not None:
            return self._unread
        attributes = {k: v for k, v in vars(self).copy().items() if k not in _PARTS | _NOT_SAVED}
        fit = self._fitted if self._store.fit else None
        parts = attributes, self._seed, self._workers, self._seeds, self._options, fit
        return model_state.dump(self._saved_as, redacted(model_state.Parts(*parts)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "arrays" in state or "fit" not in state:  # the pickle that a saved file starts with
            self._store, self._unread = FitStore(), state
            return
        parts = model_state.load(self._saved_as, state)
        vars(self).update(parts.attributes)
        vars(self).pop("_unread", None)
        self._seed, self._workers, self._seeds = parts.seed, parts.workers, parts.seed_words
        self._options, self._store, self.callbacks = parts.options, FitStore(parts.fit), None
        self.random_state = np.random.RandomState(self._seed)

    def __setattr__(self, name: str, value: Any) -> None:
        # LdaModel.load goes on to assign the files that an older LdaModel left beside ours.
        if name not in ("id2word", "state") or sys._getframe(1).f_code is not _GENSIM_LOAD:
            super().__setattr__(name, value)

    def _load_specials(self, fname: str, mmap: str | None, *args: Any) -> None:
        """Finish what ``LdaModel.load`` has begun to open."""
        if self._unread is not None:
            model = type(self).load(fname, mmap)
            self.__class__, self.__dict__ = type(model), vars(model)

    def _save_specials(self, *args: Any) -> list[Any]:
        """Tell an object of gensim's that holds this model that pickling is enough."""
        return []

    # What a subclass supplies

    @property
    def _method(self) -> Method:
        """How the solver starts, and goes on."""
        raise NotImplementedError

    def _prepare(
        self, corpus: ParsedCorpus, metadata: dict[str, Any]
    ) -> tuple[ParsedCorpus, Method]:
        """Attach what the user gave for each document, and return the method for it."""
        return corpus, self._method

    @classmethod
    def _settings_of(cls, lda: LdaModel) -> dict[str, Any]:
        """Return the arguments that `from_gensim` carries over."""
        return gensim_model.settings(lda)

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        """Finish the solver that `from_gensim` has made."""
        return solver

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        """Deal with LDA's Dirichlet priors, which most models do not have."""
        arguments.review_alpha(alpha, type(self).__name__)
        arguments.review_eta(eta, type(self).__name__)

    # Internals

    @property
    def _view(self) -> View:
        if self._store.fit is None or (view := self._store.view(self.id2word)) is None:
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

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        return read_corpus(corpus, type(self).__name__, self.memory_budget, self.client)

    def _learn(
        self, source: Any, embeddings: Any, passes: int | None, policy: str | None, is_update: bool
    ) -> Table:
        """Train, and keep the result only if all goes well."""
        corpus, metadata = source if isinstance(source, Annotated) else (source, {})
        given = None if embeddings is None else Embeddings.of(embeddings)
        with self._read(corpus) as parsed, self._store.changing():
            if given is not None:
                given.check_rows(len(parsed))
                if self._store.fit:
                    check_embeddings(given, self._store.fit)
            if is_update and not parsed.size.entries:
                warn(
                    "update got no documents with a word in them, and changed nothing. A generator "
                    "is read only once."
                )
                return Table()
            if not parsed.size.entries:
                raise ValueError(
                    f"The corpus has no words in its {len(parsed)} documents. Check that a "
                    "generator was not used up, and that filter_extremes left some words."
                )
            started, before = time.perf_counter(), (self.metrics, self.id2word)
            try:
                self.id2word = vocabulary.latest(self.id2word, corpus)
                if self.id2word is None:
                    self.id2word = utils.FakeDict(parsed.size.num_ids)
                earlier = self._query() if self._store.fit else None
                fit = self._train(Documents(parsed, given), metadata, passes, policy)
                adds = self._new_topics(policy) == "add"
                # A warning may raise.
                changes = report_changes(earlier, fit, adds) if earlier else Table()
                self._store.fit = fit
            except BaseException:
                self.metrics, self.id2word = before
                raise
        seconds = time.perf_counter() - started
        self.add_lifecycle_event("trained", msg=f"{len(fit.history)} passes in {seconds:.2f} s")
        return changes

    def _new_topics(self, policy: str | None) -> str:
        return policy or ("add" if vars(self)["num_topics"] == "auto" else "report")

    def _train(
        self, documents: Documents, metadata: dict[str, Any], passes: int | None, policy: str | None
    ) -> Fit:
        corpus, embeddings = documents
        earlier, id2word = self._fitted if self._store.fit else None, self.id2word
        known = earlier.columns if earlier else _NO_COLUMNS
        vocabulary.check_corpus(corpus, id2word, known)
        num_terms = max(vocabulary.count_terms(id2word), earlier.num_terms if earlier else 0)
        callbacks = CallbackRunner(self)

        def watch(fit: Fit) -> None:
            self._store.fit = fit  # only callbacks make an unfinished fit visible
            callbacks.after(len(fit.history))

        corpus, method = self._prepare(corpus, metadata)
        trainer = Trainer(
            name=type(self).__name__,
            method=method,
            num_topics=None if vars(self)["num_topics"] == "auto" else self.num_topics,
            new_topics=self._new_topics(policy),
            may_restart=policy in (None, "replace"),
            passes=passes,
            tolerance=self.tolerance,
            seed=self._seed,
            workers=self.workers,
            watch=watch if self.callbacks else None,
        )
        trainer.require_memory(corpus, len(known), num_terms)
        columns = spelled(known.including(corpus.id_counts.ids), id2word)
        seeds = locate_seeds(self._seeds, id2word, columns, announce=earlier is None)
        return trainer.learn(Documents(corpus, embeddings), columns, num_terms, seeds, earlier)


def _read_policy(new_topics: Any) -> str | None:
    return None if new_topics is None else checks.one_of("new_topics", new_topics, _NEW_TOPICS)
