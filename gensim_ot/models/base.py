"""The half of ``LdaModel``'s interface that trains: the constructor, and ``update``."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from gensim import utils
from gensim.models import LdaModel
from gensim.models.callbacks import Callback

from gensim_ot.compat import arguments, vocabulary
from gensim_ot.compat.fit_store import FitStore
from gensim_ot.compat.init import Init, for_columns, read_init
from gensim_ot.compat.seed_words import locate_seeds, read_seeds
from gensim_ot.compat.state import adopt
from gensim_ot.compat.vocabulary import with_words
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.embeddings import Embeddings
from gensim_ot.corpus.local import DEFAULT_BUDGET
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.reading import Annotated, check_client, read_corpus
from gensim_ot.corpus.training_set import Documents
from gensim_ot.explore.passages import Passages, bags_of
from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.models.changes import report_changes, with_refit_advice
from gensim_ot.models.query import Query, check_embeddings
from gensim_ot.models.saving import SavedModel
from gensim_ot.solvers.base import Solver
from gensim_ot.support import checks
from gensim_ot.support.alerts import ConvergenceWarning, warn
from gensim_ot.support.arrays import Floats
from gensim_ot.support.progress import progress_line
from gensim_ot.support.workers import Workers, serial_blas
from gensim_ot.training import teaching
from gensim_ot.training.conversion import converted
from gensim_ot.training.fitting import first_fit
from gensim_ot.training.settings import Method, Settings, require_memory
from gensim_ot.training.updating import updated

if TYPE_CHECKING:
    from typing_extensions import Self

_NEW_TOPICS = "replace", "add", "never"
_FEWEST_THREADED = 10_000  # entries; on fewer, threads cost the default methods more than they save
_NO_COLUMNS = Columns(np.empty(0, np.int64))


class TopicModel(SavedModel):
    """An ``LdaModel`` whose maths is a `Solver`.

    A subclass names itself in ``_saved_as``, sets ``_options`` before it calls this constructor,
    and supplies ``_method``. `docs/migrating.md` gives the meaning of each argument.
    """

    client: Any = None
    new_topics: str | None = None
    half_life: float | None = None
    init: Init = None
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
        init: Any = None,
        seed_topics: Any = None,
        embeddings: Any = None,
        new_topics: str | None = None,
        half_life: float | None = None,
        memory_budget: int = DEFAULT_BUDGET,
        client: Any = None,
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        if corpus is None and id2word is None:
            raise ValueError("Pass a corpus or id2word, so that the vocabulary has a size.")
        if corpus is None and embeddings is not None:
            raise ValueError("embeddings need their corpus. Pass both here, or both to update.")
        num_terms = None if id2word is None else vocabulary.count_terms(id2word)
        arguments.refuse_distributed(distributed, ns_conf)
        check_client(client)
        self._store = FitStore()
        self.id2word = id2word
        self.num_topics = arguments.read_num_topics(num_topics)
        self.init = read_init(init, self._topic_count, num_terms)
        self.new_topics = _read_policy(new_topics)
        self.half_life = _read_half_life(half_life)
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
            self._learn(corpus, embeddings, is_update=False)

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
        arguments.check_fitted(lda)
        given = (
            {"labels": kwargs.pop("labels")} if corpus is not None and "labels" in kwargs else {}
        )
        model = cls(None, lda.num_topics, lda.id2word, **cls._settings_of(lda) | kwargs)
        ids, counts = arguments.word_counts(lda)
        columns, size = with_words(Columns(ids), lda.id2word), max(model.num_terms, lda.num_terms)
        workers = Workers(model.workers)
        with serial_blas():
            settings = Settings(model._method, columns, size, len(counts), model._seed, workers)
            fit = converted(counts, lda.state.numdocs, settings)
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
            `docs/updating.md` has the columns.
        """
        arguments.review_schedule(decay, offset)
        passes = self.passes if passes is None else checks.whole_number("passes", passes, 0)
        half_life = _read_half_life(self.half_life if half_life is None else half_life)
        policy = _read_policy(new_topics) or self.new_topics
        return self._learn(corpus, embeddings, True, policy, passes=passes, half_life=half_life)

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
        return arguments.settings(lda)

    def _converted(self, solver: Any, lda: LdaModel) -> Solver:
        """Finish the solver that `from_gensim` has made."""
        return solver

    def _finished(
        self, fit: Fit, earlier: Fit | None, documents: Documents, workers: Workers
    ) -> Fit:
        """Add whatever a model learns from the documents once it has its topics."""
        return fit

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        """Deal with LDA's Dirichlet priors, which most models do not have."""
        arguments.review_alpha(alpha, type(self).__name__)
        arguments.review_eta(eta, type(self).__name__)

    # Internals

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        return read_corpus(corpus, type(self).__name__, self.memory_budget, self.client)

    @contextmanager
    def _documents(self, query: Query, corpus: Any) -> Iterator[Documents]:
        """Parse a corpus that is to be read several times, and check it against a fit."""
        with self._read(bags_of(corpus)) as parsed:
            if not parsed.size.entries:
                raise ValueError("The corpus has no words. Check that a generator was not used up.")
            vocabulary.check_corpus(parsed, self.id2word, query.fit.columns)
            if query.embeddings is not None:
                query.embeddings.check_rows(len(parsed))
            yield Documents(parsed, query.embeddings)

    def _learn(
        self,
        source: Any,
        embeddings: Any,
        is_update: bool,
        policy: str | None = None,
        **choices: Any,
    ) -> Table:
        """Train, and keep the result only if all goes well. `choices` are fields of `Settings`."""
        corpus, metadata = source if isinstance(source, Annotated) else (source, {})
        if isinstance(corpus, Passages):  # those of one text make no new theme
            corpus, metadata = corpus.bags, metadata | {"texts": corpus.spans.texts}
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
                fit = self._train(Documents(parsed, given), metadata, policy, choices)
                changes = Table()
                if earlier:  # a warning may raise
                    changes = report_changes(earlier, fit)
                    fit = with_refit_advice(fit)
                self._store.fit = fit
            except BaseException:
                self.metrics, self.id2word = before
                raise
        if not isinstance(self.init, str):
            self.init = None  # the user's topics are as large as the model's, and have served
        seconds = time.perf_counter() - started
        self.add_lifecycle_event("trained", msg=f"{len(fit.history)} passes in {seconds:.2f} s")
        return changes

    def _new_topics(self, policy: str | None) -> str:
        return policy or ("add" if isinstance(vars(self)["num_topics"], str) else "report")

    def _train(
        self,
        documents: Documents,
        metadata: dict[str, Any],
        policy: str | None,
        choices: dict[str, Any],
    ) -> Fit:
        """Check the corpus against the vocabulary and the machine, and fit or update."""
        earlier = self._fitted if self._store.fit else None
        known = earlier.columns if earlier else _NO_COLUMNS
        vocabulary.check_corpus(documents.corpus, self.id2word, known)
        corpus, method = self._prepare(documents.corpus, metadata)
        if others := {name: rows for name, rows in metadata.items() if name != "labels"}:
            corpus = corpus.with_metadata(**others)
        count = asked if isinstance(asked := vars(self)["num_topics"], str) else self.num_topics

        with serial_blas(), progress_line(type(self).__name__) as progress:
            is_small = method.cleans and corpus.size.entries < _FEWEST_THREADED
            workers = Workers(self._workers or (1 if is_small else self.workers), progress.tick)
            settings = self._settings(corpus, method, count, workers, known)
            settings = replace(settings, progress=progress, watch=self._watcher(), **choices)
            documents = teaching.without_blanks(documents._replace(corpus=corpus), earlier, workers)
            if earlier is None:
                fit = first_fit(documents, self._with_init(settings, documents))
            else:
                fit = updated(earlier, documents, settings, self._new_topics(policy))
            fit = self._finished(fit, earlier, documents, workers)
        if not fit.has_themes and (earlier is None or earlier.has_themes):
            warn(
                "These texts have no themes: their words go together no more than they would by "
                "chance. The topics only gather texts around common words, so claim nothing from "
                "them. Check that these are the texts that you meant."
            )
        if fit.history and not fit.converged:
            warn(
                f"{type(self).__name__} had not converged when it stopped at "
                f"passes={len(fit.history)}. Allow more passes, such as "
                f"passes={max(3 * len(fit.history), fit.solver.most_passes)}, or raise tolerance.",
                ConvergenceWarning,
            )
        return fit

    def _settings(
        self,
        corpus: ParsedCorpus,
        method: Method,
        count: int | str,
        workers: Workers,
        known: Columns = _NO_COLUMNS,
    ) -> Settings:
        """Gather the user's choices for a corpus, unless the machine cannot hold its fit."""
        id2word, earlier = self.id2word, self._store.fit and self._fitted
        num_terms = max(vocabulary.count_terms(id2word), earlier.num_terms if earlier else 0)
        require_memory(corpus, count, len(known), num_terms, workers.count)
        columns = with_words(known.including(corpus.id_counts.ids), id2word)
        seeds = locate_seeds(self._seeds, id2word, columns, announce=not earlier)
        given = seeds, self.passes, self.tolerance
        return Settings(method, columns, num_terms, count, self._seed, workers, *given)

    def _with_init(self, settings: Settings, documents: Documents) -> Settings:
        if isinstance(self.init, str) and documents.embeddings is not None:
            raise ValueError(
                'Embeddings shape the start, which init="random" replaces. Leave one of them out.'
            )
        return replace(settings, init=for_columns(self.init, settings.columns, settings.num_terms))

    def _watcher(self) -> Callable[[Fit], None] | None:
        """Return what runs gensim's callbacks and fills `metrics`, as ``LdaModel`` does."""
        callback = Callback(self.callbacks or ())

        def watch(fit: Fit) -> None:
            self._store.fit = fit  # only callbacks make an unfinished fit visible
            if not fit.history:
                self.metrics = defaultdict(list)
                callback.set_model(self)
                return
            for name, value in callback.on_epoch_end(len(fit.history) - 1).items():
                self.metrics[name].append(value)

        return watch if self.callbacks else None


def _read_policy(new_topics: Any) -> str | None:
    return None if new_topics is None else checks.one_of("new_topics", new_topics, _NEW_TOPICS)


def _read_half_life(half_life: Any) -> float | None:
    if isinstance(half_life, float) and half_life == np.inf:
        return half_life
    return checks.optional_number("half_life", half_life, 1, np.inf)
