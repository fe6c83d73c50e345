"""`TopicModel`: gensim's ``LdaModel``, with our core behind it."""

from __future__ import annotations

import copy
import inspect
import logging
import operator
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, cast

import numpy as np
from gensim import utils
from gensim.models import LdaModel
from gensim.models.callbacks import Callback

from gensim_ot.analysis import model_tables
from gensim_ot.analysis.names import TopicNames
from gensim_ot.analysis.passages import Passages, bags_of
from gensim_ot.analysis.table import Table
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsed import DEFAULT_BUDGET, ParsedCorpus, check_client, read_corpus
from gensim_ot.core.corpus.parsing import parse_document
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.core.corpus.vocabulary_index import NO_WORDS, VocabularyIndex
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.labels.scheme import Classes
from gensim_ot.core.messages import ConvergenceWarning, progress_line, warn
from gensim_ot.core.solver import Method, Solver
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.conversion import converted
from gensim_ot.core.training.fitting import FitSettings, first_fit, require_memory
from gensim_ot.core.updating.update import Change, updated
from gensim_ot.core.workers import Workers, serial_blas
from gensim_ot.models import arguments, dictionaries, predicting, saving
from gensim_ot.models.answers import (
    AnswerFormat,
    LazyAnswers,
    SparseVector,
    as_pairs,
    detect_corpus,
)
from gensim_ot.models.arguments import Init, init_for_corpus, read_init
from gensim_ot.models.calls import (
    comparing,
    labelling,
    on_documents,
    on_topics,
    plotting,
    refitting,
    reporting,
    tidying,
    trends,
)
from gensim_ot.models.dictionaries import with_words
from gensim_ot.models.learned import Learned
from gensim_ot.models.pretrained.vector_sources import VectorSource
from gensim_ot.models.seed_words import SeedWords, locate_seeds, read_seeds
from gensim_ot.models.snapshot import MOST_ROWS, Snapshot, check_embeddings
from gensim_ot.models.state import TopicState, adopt
from gensim_ot.models.store import Store, View
from gensim_ot.models.update_report import report_changes, with_refit_advice
from gensim_ot.storage import model_file, model_state

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger(__name__)

_FEWEST_THREADED = 10_000  # entries; on fewer, threads cost the default methods more than they save
_GENSIM_LOAD = inspect.unwrap(LdaModel.load).__code__


class TopicModel(LdaModel):
    """What the four models share: all of ``LdaModel``'s calls, and those that lead to findings.

    A subclass checks its own arguments, keeps them in ``_options``, and returns its `Method` from
    ``_method``. `docs/reference/ldamodel.md` gives the meaning of each of gensim's arguments.
    """

    _saved_as: ClassVar[str]  # the class's name in a file
    _opens: ClassVar[type | None] = None  # what `load` accepts, if that is more than the class
    _is_supervised: ClassVar[bool] = False
    _options: Any  # the subclass's own arguments, as a dataclass
    _vector_source: VectorSource | None = None  # for the words that the dictionary gains
    _refit_table: Table | None = None
    _unread: dict[str, Any] | None = None  # set while the rest of the model is still in its file

    id2word: Any
    client: Any = None
    new_topics: str | None = None
    half_life: float | None = None
    init: Init = None
    # gensim's attributes, for the scripts that read them.
    dispatcher = None
    numworkers = 1
    distributed = False
    optimize_alpha = False
    optimize_eta = False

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
        init: Any = None,
        seed_topics: Any = None,
        embeddings: Any = None,
        labels: Any = None,
        new_topics: str | None = None,
        half_life: float | None = None,
        memory_budget: int = DEFAULT_BUDGET,
        client: Any = None,
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        if corpus is None and id2word is None:
            raise ValueError("Pass a corpus or id2word, so that the vocabulary has a size.")
        for name, given in ("embeddings", embeddings), ("labels", labels):
            if corpus is None and given is not None:
                raise ValueError(f"{name} need their corpus. Pass both here, or both to update.")
        num_terms = None if id2word is None else dictionaries.count_terms(id2word)
        arguments.refuse_distributed(distributed, ns_conf)
        check_client(client)
        self._store = Store()
        self.id2word = id2word
        self.num_topics = arguments.read_num_topics(num_topics)
        self.init = read_init(init, self._topic_count, num_terms)
        self.new_topics = arguments.read_new_topics(new_topics)
        self.half_life = arguments.read_half_life(half_life)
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
        self.chunksize = chunksize
        self.update_every = update_every
        self.eval_every = eval_every
        self.decay = decay
        self.offset = offset
        self.batch = batch
        arguments.check_prior("eta", eta, arguments.ETA_WORDS)
        self._seeds: SeedWords = []
        if seed_topics is not None or np.ndim(eta) > 1:
            self._seeds, eta = read_seeds(seed_topics, eta, self._topic_count, id2word)
        self._take_priors(alpha, eta)
        arguments.review_schedule(decay, offset)
        self.random_state = utils.get_random_state(random_state)
        self._seed = int(self.random_state.randint(2**31 - 1))
        if corpus is None:
            return
        with self._parsed(corpus, embeddings) as documents:
            if not documents.corpus.size.entries:
                raise ValueError(
                    f"The corpus has no words in its {len(documents.corpus)} documents. Check "
                    "that a generator was not used up, and that filter_extremes left some words."
                )
            self._learn(documents, dictionaries.latest(id2word, corpus), labels)

    # Training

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
        labels: Any = None,
        new_topics: str | None = None,
        half_life: float | None = None,
    ) -> Table:
        """Learn from more documents, all of them, without forgetting the earlier ones.

        Topics keep their numbers and their names. An error or an interrupt leaves the model as it
        was. Updates from several threads take turns.

        Parameters
        ----------
        corpus : iterable of bags of words
            The new documents. It is read once.
        passes : int, optional
            A cap on the passes over them. Defaults to the model's.
        embeddings : array, optional
            A row per document, if the model was trained with them.
        labels : iterable, optional
            For `MedStcModel`, one per document. They may bring new classes.
        new_topics : {"add", "replace", "never"}, optional
            What a new theme gets: a further number, the number of a topic that joins one much like
            it, or no notice. Defaults to the model's. If that has none, the theme is reported and
            the nearest topics learn it, unless the corpus chose their number: then it is added.
        half_life : float, optional
            Let old documents fade: each counts for half once so many more have come. Defaults to
            the model's, and by default nothing fades.
        chunksize, decay, offset, update_every, eval_every, iterations, gamma_threshold, \
chunks_as_numpy
            ``LdaModel``'s arguments, which have no effect here.

        Returns
        -------
        Table
            A row per new theme, and per topic with surging words.
            `docs/reference/updating.md` has the columns.
        """
        arguments.review_schedule(decay, offset)
        passes = self.passes if passes is None else checks.whole_number("passes", passes, 0)
        half_life = arguments.read_half_life(self.half_life if half_life is None else half_life)
        policy = arguments.read_new_topics(new_topics) or self.new_topics
        if isinstance(chunksize, Iterable):
            raise TypeError("Pass labels by name: update(corpus, labels=labels).")
        with self._parsed(corpus, embeddings) as documents, self._store.changing():
            if not documents.corpus.size.entries:
                warn(
                    "update got no documents with a word in them, and changed nothing. A generator "
                    "is read only once."
                )
                return Table()
            id2word = dictionaries.latest(self.id2word, bags_of(corpus))
            changes = self._learn(
                documents, id2word, labels, policy, passes=passes, half_life=half_life
            )
        return changes or Table()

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
            Most documents keep their main topic; `docs/reference/ldamodel.md` says how many.
        """
        arguments.check_gensim_model(lda)
        labels = None if corpus is None else kwargs.pop("labels", None)
        model = cls(None, lda.num_topics, lda.id2word, **cls._settings_of(lda) | kwargs)
        ids, counts = arguments.word_counts(lda)
        vocabulary = with_words(VocabularyIndex(ids), lda.id2word)
        settings = FitSettings(
            method=model._method(vocabulary, ()),
            vocabulary=vocabulary,
            num_terms=max(model.num_terms, lda.num_terms),
            num_topics=len(counts),
            seed=model._seed,
            workers=Workers(model.workers),
        )
        with serial_blas():
            fit = converted(counts, lda.state.numdocs, settings)
        model._store.learned = Learned(replace(fit, solver=model._converted(fit.solver, lda)))
        if corpus is not None:
            model.update(corpus, labels=labels, new_topics="never")
        return model

    def sync_state(self, current_Elogbeta: Floats | None = None) -> None:
        """Adopt the topics that were written to ``state.sstats``.

        Parameters
        ----------
        current_Elogbeta : ndarray, optional
            Logarithms of the topics, to adopt in their place.
        """
        with self._store.changing():
            view = self._view
            self._store.learned = adopt(view.learned, view.state, current_Elogbeta)

    def clear(self) -> None:
        """Free the tables that can be worked out again. The model still answers."""
        with self._store.changing():
            if self._store.learned:
                learned = self._learned
                # Copies of these values are without their cached properties.
                fit = replace(learned.fit, solver=replace(learned.fit.solver))
                self._store.learned = replace(learned, fit=fit)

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
        learned = self._store.learned
        return len(learned.fit.tokens) if learned else self._asked_topics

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
        learned = self._store.learned
        return list(learned.fit.history) if learned else []

    @property
    def converged(self) -> bool:
        """Whether the latest fit or update ended because the topics had settled."""
        learned = self._store.learned
        return learned is not None and learned.fit.converged

    @property
    def num_terms(self) -> int:  # type: ignore[override]
        """The width of `get_topics`."""
        return (
            self._learned.fit.num_terms
            if self._store.learned
            else dictionaries.count_terms(self.id2word)
        )

    @property
    def num_updates(self) -> int:  # type: ignore[override]
        """The number of documents learned from."""
        learned = self._store.learned
        return learned.fit.num_documents if learned else 0

    @property
    def alpha(self) -> Floats:
        """Each topic's share of the training words, which is what a fitted prior shows in LDA."""
        learned = self._store.learned
        if learned:
            return learned.fit.shares.astype(self.dtype)
        count = self._topic_count or 1
        return np.full(count, 1 / count, self.dtype)

    @property
    def eta(self) -> Floats:
        """The background's tokens by topic and word; zeros by word, where there is none."""
        if self._store.learned is None:
            return np.zeros(self.num_terms, self.dtype)
        return self.state.eta.astype(self.dtype)

    @property
    def expElogbeta(self) -> Floats:
        """The topics, read-only."""
        return self._learned.fit.topics.astype(self.dtype, copy=False)

    @property  # type: ignore[override]
    def state(self) -> TopicState:
        """The topics times their mass, where pyLDAvis and ``EnsembleLda`` look for them."""
        return self._view.state

    @state.setter
    def state(self, state: Any) -> None:
        self._view.state = TopicState.copied(state)

    @property
    def names(self) -> list[str]:
        """By topic: the name that you gave it, or else a distinct one.

        That is made of its top words or, in a `TextModel`, of its texts' own phrases.
        """
        return self.snapshot().names()

    @property
    def origins(self) -> list[list[int]]:
        """By topic: its numbers in the model that the latest edit or `refit` began with."""
        origins = self._learned.origins or [(topic,) for topic in range(self.num_topics)]
        return [list(numbers) for numbers in origins]

    @property
    def refit_table(self) -> Table:
        """What the `refit` that made this model did to the topics. It is not saved.

        There is a row for each old and new topic that share many documents, and for each topic
        without such a partner. ``change`` is ``"same"``, ``"split"``, ``"merged"``,
        ``"regrouped"`` (both), ``"vanished"`` or ``"appeared"``. Then come ``old_topic``,
        ``old_name``, ``topic``, ``name``, their ``documents``, and any ``lost_name``: one that you
        gave, and that no topic has now.
        """
        if self._refit_table is None:
            raise AttributeError("Only the model that refit returns has a refit_table.")
        return self._refit_table

    @property
    def classes(self) -> list[Hashable]:
        """The codes, in the order of `predict_proba`'s columns."""
        return list(predicting.classifier_of(self.snapshot()).classes)

    @property
    def uncovered_topics(self) -> list[int]:
        """The topics that have no labelled document, and are near no sentence of a codebook."""
        return np.flatnonzero(~predicting.classifier_of(self.snapshot()).covered).tolist()

    # Topics. gensim's print_topic, print_topics and show_topic build on these.

    def get_topics(self) -> Floats:
        """Return the topics.

        Returns
        -------
        ndarray of shape (num_topics, num_terms)
            Each row sums to one.
        """
        return self._learned.fit.topics.astype(self.dtype)

    def get_topic_terms(self, topicid: int, topn: int | None = 10) -> SparseVector:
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
        snapshot = self.snapshot()
        fit = snapshot.fit
        topic = snapshot.topic_number(topicid)
        count = None if topn is None else checks.whole_number("topn", topn, 0)
        best = fit.top_columns(topic, count)
        probabilities = fit.visible[topic, best].astype(self.dtype)
        return list(zip(fit.vocabulary.ids[best].tolist(), probabilities, strict=True))

    def show_topics(
        self, num_topics: int = 10, num_words: int = 10, log: bool = False, formatted: bool = True
    ) -> SparseVector:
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
        largest = self._learned.fit.largest[: num_topics if num_topics >= 0 else None]
        show = self.print_topic if formatted else self.show_topic
        shown = [(topic, show(topic, num_words)) for topic in sorted(largest.tolist())]
        if log:
            for topic, words in shown:
                logger.info("topic #%i (%.3f): %s", topic, self._learned.fit.shares[topic], words)
        return shown

    def get_term_topics(
        self, word_id: int | str, minimum_probability: float | None = None
    ) -> SparseVector:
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
            word_id = dictionaries.find_id(self.id2word, word_id)
        if not 0 <= operator.index(word_id) < self.num_terms:
            raise IndexError(f"The model has no word id {word_id}: use 0 to {self.num_terms - 1}.")
        fit = self._learned.fit
        column = fit.topics[:, word_id].astype(self.dtype)
        if minimum_probability is None:
            is_known = fit.vocabulary.find(np.array(word_id)) >= 0
            minimum_probability = min(self.minimum_probability, column.max() / 2 if is_known else 1)
        return as_pairs(column, minimum_probability)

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
        known = int(np.count_nonzero(self._learned.fit.vocabulary.present))
        topn = min(topn, known)  # an unseen word would make coherence NaN
        with np.errstate(divide="ignore", invalid="ignore"):
            scored = super().top_topics(
                corpus, texts, dictionary, window_size, coherence, topn, processes
            )
        unscored = sum(not np.isfinite(score) for _, score in scored)
        if unscored:
            warn(
                f"{unscored} topics have no coherence, since one of their top {topn} words is in "
                "none of these documents. Pass those that the model was trained on, or lower topn."
            )
        return sorted(scored, key=lambda pair: -pair[1] if np.isfinite(pair[1]) else np.inf)

    def diff(
        self,
        other: LdaModel,
        distance: str = "kullback_leibler",
        num_words: int = 100,
        n_ann_terms: int = 10,
        diagonal: bool = False,
        annotation: bool = True,
        normed: bool = True,
    ) -> tuple[Floats, Any]:
        """Compare the topics with those of any ``LdaModel``.

        Parameters
        ----------
        other : LdaModel
            One of gensim's or one of ours, with the same dictionary.
        distance : {"kullback_leibler", "hellinger", "jaccard", "jensen_shannon"}
            The measure.
        num_words : int
            The top words of each topic that ``"jaccard"`` and the annotation compare.
        n_ann_terms : int
            The most words in each list of the annotation.
        diagonal : bool
            Compare only topics of the same number.
        annotation : bool
            Also list the words that two topics share, and those that they do not.
        normed : bool
            Divide the distances by the largest.

        Returns
        -------
        distances : ndarray
            This model's topics by the other's; with `diagonal`, one per topic.
        annotation : ndarray or None
            The two lists of words for each distance.
        """
        if not isinstance(other, LdaModel):
            raise ValueError(f"other must be a topic model; got {type(other).__name__}.")
        # gensim's method wants `other` to be of the caller's own class, so a plain one asks.
        plain: Any = LdaModel.__new__(LdaModel)
        plain.get_topics = self.get_topics
        plain.show_topic = self.show_topic
        return plain.diff(other, distance, num_words, n_ann_terms, diagonal, annotation, normed)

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
        given = None
        if embeddings is not None:
            given = self.snapshot(embeddings, one_document=not is_corpus).embeddings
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
        snapshot = self.snapshot(embeddings)
        return snapshot.rows(corpus, snapshot.fit.inferencer.proportions)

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
        snapshot = self.snapshot()
        if collect_sstats:
            return snapshot.gamma_and_counts(chunk)
        return snapshot.rows(chunk, snapshot.fit.inferencer.pseudo_counts), None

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
        return subsample_ratio * self.snapshot().log_likelihood(corpus)[0]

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
        likelihood, tokens = self.snapshot().log_likelihood(chunk)
        if not tokens:
            raise ValueError("The documents have no words to score. Pass at least one that does.")
        return likelihood / tokens

    # The calls that LdaModel lacks. `TextModel` offers most of them on raw texts.

    table = on_topics.table
    rename_topics = on_topics.rename_topics

    assign = on_documents.assign
    typicality = on_documents.typicality
    document_table = on_documents.document_table
    representative_documents = on_documents.representative_documents

    prevalence = trends.prevalence
    words_by_group = trends.words_by_group
    effects = trends.effects
    changes = trends.changes
    score_effects = trends.score_effects

    hierarchy = tidying.hierarchy
    reduce_topics = tidying.reduce_topics
    merge_topics = tidying.merge_topics
    drop_topics = tidying.drop_topics
    split_topic = tidying.split_topic

    stability = comparing.stability
    align = comparing.align

    refit = refitting.refit

    documents_to_label = labelling.documents_to_label
    label = labelling.label
    predict = labelling.predict
    predict_proba = labelling.predict_proba
    code_table = labelling.code_table
    code_accuracy = labelling.code_accuracy
    code_shares = labelling.code_shares
    code_pairs = labelling.code_pairs

    plot_topics = plotting.plot_topics
    plot_shares = plotting.plot_shares
    plot_convergence = plotting.plot_convergence
    plot_hierarchy = plotting.plot_hierarchy
    plot_prevalence = plotting.plot_prevalence
    plot_effects = plotting.plot_effects
    plot_alignment = plotting.plot_alignment

    report = reporting.report

    def snapshot(self, embeddings: Any = None, one_document: bool = False) -> Snapshot:
        """Return what the model knows now. This is for gensim-ot's own use, and may change.

        Each call takes one snapshot, so that an update in another thread cannot come between its
        steps. Any `embeddings` are those of the documents that it will ask about.
        """
        given = None if embeddings is None else Embeddings.of(embeddings, one_document)
        return Snapshot(self._learned, self.id2word, self.dtype, self._workers, given)

    # Showing, saving and copying

    def __repr__(self) -> str:
        return repr(self._overview())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return self._overview()._repr_html_()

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
            Leave out ``"id2word"``, or attributes that you added. Labels are always left out, with
            a warning unless this has ``"labels"``.
        separately, sep_limit
            Have no effect: the topics can be memory-mapped from the one file.
        pickle_protocol : int
            For any attached object that only a pickle can hold.
        """
        ignored = [ignore] if isinstance(ignore, str) else ignore or ()
        name, state = saving.saved_state(self, are_labels_ignored="labels" in ignored)
        model_state.leave_out(state, ignored, self.num_terms)
        model_file.write(fname, self, name, state, pickle_protocol)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None) -> Self:
        """Open a saved model.

        This may unpickle: for a file that you do not trust, use `gensim_ot.load`.

        Parameters
        ----------
        fname : str, path or binary file
            What was given to `save`.
        mmap : {None, "r"}
            With ``"r"``, the tables of floats are memory-mapped, and shared between processes.

        Returns
        -------
        model
            It answers as the saved one did.
        """
        model = model_file.read(fname, mmap, trusted=True)
        if isinstance(model, cls._opens or cls):
            return cast("Self", model)
        kind = type(model).__name__
        if isinstance(model, LdaModel) and not isinstance(model, TopicModel):
            cure = f"Open it with gensim.models.{kind}.load, and pass it to from_gensim."
            raise TypeError(f"{fname} holds gensim's own {kind}. {cure}")
        raise TypeError(
            f"{fname} holds a saved {kind}, which {cls.__name__} cannot stand in for. "
            f"Open it with {kind}.load, or train a new {cls.__name__}."
        )

    def __getstate__(self) -> dict[str, Any]:
        _, state = saving.saved_state(self, are_labels_ignored=False)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        saving.restore(self, state)

    def __copy__(self) -> Self:
        return saving.copy_of(self, saving.state_of(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return saving.copy_of(self, copy.deepcopy(saving.state_of(self), memo))

    def __setattr__(self, name: str, value: Any) -> None:
        # LdaModel.load goes on to assign the files that an older LdaModel left beside ours.
        if name not in ("id2word", "state") or sys._getframe(1).f_code is not _GENSIM_LOAD:
            super().__setattr__(name, value)

    def _load_specials(self, fname: str, mmap: str | None, *args: Any) -> None:
        """Finish what ``LdaModel.load`` has begun to open."""
        if self._unread is not None:
            model = type(self).load(fname, mmap)
            self.__class__ = type(model)
            self.__dict__ = vars(model)

    def _save_specials(self, *args: Any) -> list[Any]:
        """Tell an object of gensim's that holds this model that pickling is enough."""
        return []

    # What a subclass supplies

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        """Return the core's method, for a corpus that has these words and any such labels."""
        raise NotImplementedError

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        """Deal with LDA's Dirichlet priors, which most models do not have."""
        arguments.review_alpha(alpha, type(self).__name__)
        arguments.review_eta(eta, type(self).__name__)

    @classmethod
    def _settings_of(cls, lda: LdaModel) -> dict[str, Any]:
        """Return the arguments that `from_gensim` carries over."""
        return arguments.answer_settings(lda)

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        """Finish the solver that `from_gensim` has made."""
        return solver

    def _with_labels(self, corpus: ParsedCorpus, labels: Any) -> tuple[ParsedCorpus, Classes]:
        """Attach the labels to a corpus, as places among the classes that are also returned."""
        self._given_labels(labels, corpus)
        return corpus, ()

    def _given_labels(self, labels: Any, corpus: Any) -> list[Any] | None:
        """Return a checked label per document, if the model learns from any."""
        if labels is not None:
            raise TypeError(f"{type(self).__name__} learns from no labels. Leave them out.")
        return None

    def _with_classifier(self, learned: Learned, documents: Documents, workers: Workers) -> Learned:
        """Add what a supervised model learns from the labels, once it has its topics."""
        return learned

    # One fit or update

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        return read_corpus(corpus, type(self).__name__, self.memory_budget, self.client)

    @contextmanager
    def _parsed(self, corpus: Any, embeddings: Any) -> Iterator[Documents]:
        """Parse a corpus to learn from, and check any embeddings against it."""
        given = None if embeddings is None else Embeddings.of(embeddings)
        is_cut = isinstance(corpus, Passages)
        with self._read(corpus.bags if is_cut else corpus) as parsed:
            if given is not None:
                given.check_rows(len(parsed))
            if is_cut:  # the passages of one text make no new theme
                parsed = parsed.with_metadata(sources=corpus.spans.texts)
            yield Documents(parsed, given)

    def _learn(
        self,
        documents: Documents,
        id2word: Any,
        labels: Any,
        new_topics: str | None = None,
        **choices: Any,
    ) -> Table | None:
        """Fit or update, and keep the result only if all goes well. Return an update's changes.

        `choices` are fields of `FitSettings`.
        """
        started = time.perf_counter()
        with self._store.changing():
            metrics_before = self.metrics
            id2word_before = self.id2word
            try:
                num_ids = documents.corpus.size.num_ids
                self.id2word = utils.FakeDict(num_ids) if id2word is None else id2word
                self._store.learned, changes = self._trained(documents, labels, new_topics, choices)
            except BaseException:
                self.metrics = metrics_before
                self.id2word = id2word_before
                raise
        if not isinstance(self.init, str):
            self.init = None  # the user's topics are as large as the model's, and have served
        seconds = time.perf_counter() - started
        self.add_lifecycle_event("trained", msg=f"{len(self.history)} passes in {seconds:.2f} s")
        return changes

    def _trained(
        self, documents: Documents, labels: Any, new_topics: str | None, choices: dict[str, Any]
    ) -> tuple[Learned, Table | None]:
        """Check the documents, hand them to the core, and warn of what it has found."""
        before = self.snapshot() if self._store.learned else None
        earlier = before.fit if before else None
        if earlier and documents.embeddings is not None:
            check_embeddings(documents.embeddings, earlier)
        known = earlier.vocabulary if earlier else NO_WORDS
        dictionaries.check_corpus(documents.corpus, self.id2word, known)
        corpus, classes = self._with_labels(documents.corpus, labels)
        documents = documents._replace(corpus=corpus)
        num_topics = self._asked_topics if self._chooses_topics else self.num_topics
        settings = self._settings(documents, classes, num_topics, earlier)

        with serial_blas(), progress_line(type(self).__name__) as progress:
            workers = Workers(settings.workers.count, progress.tick)
            settings = replace(settings, workers=workers, progress=progress, **choices)
            if self.callbacks:
                settings = replace(settings, watch=self._watcher(before))
            if documents.embeddings is not None:
                documents = embedding_stages.without_blanks(documents, earlier, workers)
            if before is None:
                learned = Learned(first_fit(documents, settings))
            else:
                policy = new_topics or ("add" if self._chooses_topics else "report")
                learned, changes = _updated(before.learned, documents, settings, policy)
            if self.callbacks:  # which were shown unfinished topics
                self._store.learned = before.learned if before else None
            learned = self._with_classifier(learned, documents, workers)

        _warn_of_poor_fit(learned.fit, earlier, type(self).__name__)
        if before is None:
            return learned, None
        table = report_changes(before, learned, changes)
        return with_refit_advice(learned), table

    def _settings(
        self,
        documents: Documents,
        classes: Classes,
        num_topics: int | str,
        earlier: Fit | None = None,
    ) -> FitSettings:
        """Gather the user's choices for a corpus, unless the machine cannot hold its fit."""
        corpus = documents.corpus
        known = earlier.vocabulary if earlier else NO_WORDS
        num_terms = dictionaries.count_terms(self.id2word)
        if self._store.learned:
            num_terms = max(num_terms, self.num_terms)
        vocabulary = with_words(known.including(corpus.id_counts.ids), self.id2word)
        method = self._method(vocabulary, classes)
        is_small = method.cleans and corpus.size.entries < _FEWEST_THREADED
        threads = self._workers or (1 if is_small else self.workers)
        require_memory(corpus, num_topics, len(known), num_terms, threads)

        init = None
        if earlier is None and self.init is not None:
            has_embeddings = documents.embeddings is not None
            init = init_for_corpus(self.init, vocabulary, num_terms, has_embeddings)
        seed_words = None
        if self._seeds:
            is_first = self._store.learned is None
            seed_words = locate_seeds(self._seeds, self.id2word, vocabulary, announce=is_first)
        return FitSettings(
            method=method,
            vocabulary=vocabulary,
            num_terms=num_terms,
            num_topics=num_topics,
            seed=self._seed,
            workers=Workers(threads),
            seed_words=seed_words,
            passes=self.passes,
            tolerance=self.tolerance,
            init=init,
        )

    def _watcher(self, before: Snapshot | None) -> Callable[[Fit], None]:
        """Return what runs gensim's callbacks after each pass, and fills `metrics`."""
        callback = Callback(self.callbacks)

        def watch(fit: Fit) -> None:
            # Only callbacks make an unfinished fit visible.
            if before and len(fit.tokens) == len(before.fit.tokens):
                self._store.learned = replace(before.learned, fit=fit, recent=None)
            else:
                self._store.learned = Learned(fit, before.learned.names if before else TopicNames())
            if not fit.history:
                self.metrics = defaultdict(list)
                callback.set_model(self)
                return
            for name, value in callback.on_epoch_end(len(fit.history) - 1).items():
                self.metrics[name].append(value)

        return watch

    # What the other calls share

    @property
    def _view(self) -> View:
        view = self._store.view(self.id2word, self._vector_source) if self._store.learned else None
        if view is None:
            raise RuntimeError(
                f"This {type(self).__name__} has no topics yet. Call update(corpus), or pass the "
                "corpus when you create it. Open a saved model with load(), not with pickle."
            )
        return view

    @property
    def _learned(self) -> Learned:
        """What has been learned, in the ids that `id2word` has now."""
        return self._view.learned

    @property
    def _solver(self) -> Any:
        return self._learned.fit.solver

    @property
    def _asked_topics(self) -> int | str:
        """The argument ``num_topics``, which edits and updates do not change."""
        return vars(self)["num_topics"]

    @property
    def _chooses_topics(self) -> bool:
        """Whether the corpus chooses the number of topics."""
        return isinstance(self._asked_topics, str)

    @property
    def _topic_count(self) -> int | None:
        """The number of topics, unless it is still to be chosen."""
        count = self.num_topics
        return None if isinstance(count, str) else count

    def _with_learned(self, learned: Learned | None) -> Self:
        """Return a model with the same settings and dictionary, and topics of its own."""
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        vars(model).pop("_refit_table", None)
        model._store = Store(learned)
        model.metrics = self.metrics.copy()
        model.lifecycle_events = list(self.lifecycle_events or ())
        return model

    @contextmanager
    def _documents(self, snapshot: Snapshot, corpus: Any) -> Iterator[Documents]:
        """Parse a corpus that is to be read several times, and check it against a fit."""
        with self._read(bags_of(corpus)) as parsed:
            if not parsed.size.entries:
                raise ValueError("The corpus has no words. Check that a generator was not used up.")
            dictionaries.check_corpus(parsed, self.id2word, snapshot.fit.vocabulary)
            if snapshot.embeddings is not None:
                snapshot.embeddings.check_rows(len(parsed))
            yield Documents(parsed, snapshot.embeddings)

    def _answer(
        self, shape: AnswerFormat, block: Block, given: Embeddings | None, corpus: Any = None
    ) -> list[Any]:
        id2word = dictionaries.latest(self.id2word, corpus)
        snapshot = Snapshot(self._learned, id2word, self.dtype, self._workers, given)
        return shape.answer(snapshot.fit, snapshot.with_projected(snapshot.checked(block)))

    def _overview(self) -> Table:
        title = f"{type(self).__name__}<num_terms={self.num_terms}, num_topics={self.num_topics}>"
        if self._store.learned is None:
            return Table(title=title)
        if self.num_topics > MOST_ROWS:
            title += f": the {MOST_ROWS} largest; table() has all"
        snapshot = self.snapshot()
        return model_tables.overview(snapshot.summary(8, snapshot.fit.largest[:MOST_ROWS]), title)


def _updated(
    learned: Learned, documents: Documents, settings: FitSettings, policy: str
) -> tuple[Learned, tuple[Change, ...]]:
    """Update the topics, and carry their names along. A named topic keeps its number."""
    named = sorted(learned.names.given)
    update = updated(learned.fit, learned.recent, documents, settings, policy, named)
    if update.transfer is not None:
        learned = learned.renumbered(update.fit, update.transfer)
    return replace(learned, fit=update.fit, recent=update.recent), update.changes


def _warn_of_poor_fit(fit: Fit, earlier: Fit | None, model_name: str) -> None:
    if not fit.has_themes and (earlier is None or earlier.has_themes):
        warn(
            "These texts have no themes: their words go together no more than they would by "
            "chance. The topics only gather texts around common words, so claim nothing from "
            "them. Check that these are the texts that you meant."
        )
    if fit.history and not fit.converged:
        passes = len(fit.history)
        warn(
            f"{model_name} had not converged when it stopped at passes={passes}. Allow more "
            f"passes, such as passes={max(3 * passes, fit.solver.most_passes)}, or raise "
            "tolerance.",
            ConvergenceWarning,
        )
