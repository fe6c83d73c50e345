"""The one base class of all models: ``LdaModel``'s constructor, and training."""

from __future__ import annotations

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
from gensim import utils
from gensim.models.callbacks import Callback

from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.spill import DEFAULT_BUDGET
from gensim_ot.models import habits, vocabulary
from gensim_ot.models.display import DisplayCalls
from gensim_ot.models.fit import Fit
from gensim_ot.models.following import spelled
from gensim_ot.models.persistence import Persistence
from gensim_ot.models.seeding import locate_seeds, read_seeds
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.job import Job, sample_share
from gensim_ot.solvers.renewal import make_room
from gensim_ot.support import checks
from gensim_ot.support.alerts import ConvergenceWarning, warn
from gensim_ot.support.workers import Workers, serial_blas
from gensim_ot.training.loop import train
from gensim_ot.training.progress import Progress, progress_line
from gensim_ot.training.reading import check_client, read_corpus

logger = logging.getLogger(__name__)

_NO_COLUMNS = Columns(np.empty(0, np.int64))


class TopicModel(DisplayCalls, Persistence):
    """An ``LdaModel`` whose maths is a `Solver`.

    A subclass sets ``_options`` before it calls this constructor, and supplies
    ``_options_class``, ``_solver_class`` and ``_begin``. `docs/migrating.md` gives the meaning
    of each argument.
    """

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 100,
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
        memory_budget: int = DEFAULT_BUDGET,
        client: Any = None,
    ) -> None:
        if corpus is None and id2word is None:
            raise ValueError("Pass a corpus or id2word, so that the vocabulary has a size.")
        if id2word is not None:
            vocabulary.count_terms(id2word)
        habits.refuse_distributed(distributed, ns_conf)
        check_client(client)
        self.id2word = id2word
        self.num_topics = checks.whole_number("num_topics", num_topics, 1)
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
        self._seeds, eta = read_seeds(seed_topics, eta, self.num_topics, id2word)
        self._take_priors(alpha, eta)
        habits.review_schedule(decay, offset)
        self.random_state = utils.get_random_state(random_state)
        self._seed = int(self.random_state.randint(2**31 - 1))
        if corpus is not None:
            with self._read(corpus) as documents:
                self._learn(documents, self.passes)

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
    ) -> None:
        """Learn from more documents, without forgetting the earlier ones.

        Topics keep their numbers, but for any that makes way for a new theme by joining one that
        is much like it. An error or an interrupt leaves the model as it was.

        Parameters
        ----------
        corpus : iterable of bags of words
            The new documents. It is read once.
        passes : int, optional
            A cap on the passes over them. Defaults to the model's.
        chunksize, decay, offset, update_every, eval_every, iterations, gamma_threshold, \
chunks_as_numpy
            ``LdaModel``'s arguments, which have no effect here.
        """
        habits.review_schedule(decay, offset)
        passes = self.passes if passes is None else checks.whole_number("passes", passes, 0)
        with self._read(corpus) as documents:
            if len(documents):
                self._learn(documents, passes)
            else:
                warn("update got no documents, and changed nothing. A generator is read only once.")

    def _begin(self, job: Job) -> Solver:
        """Start a solver on the job's documents, or resume the fitted one."""
        raise NotImplementedError

    def _take_priors(self, alpha: Any, eta: Any) -> None:
        """Deal with LDA's Dirichlet priors, which most models do not have."""
        habits.review_alpha(alpha, type(self).__name__)
        habits.review_eta(eta, type(self).__name__)

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        return read_corpus(corpus, type(self).__name__, self.memory_budget, self.client)

    def _learn(self, documents: ParsedCorpus, passes: int | None) -> None:
        """Train, and keep the result only if all goes well."""
        if not documents.size.entries:
            raise ValueError(
                f"The corpus has no words in its {len(documents)} documents. Check that a "
                "generator was not used up, and that filter_extremes left some words."
            )
        if self.id2word is None:
            self.id2word = utils.FakeDict(documents.size.num_ids)
        started, before = time.perf_counter(), (self._fit, self.metrics)
        try:
            with serial_blas(), progress_line(type(self).__name__) as progress:
                job, fit = self._start(documents, progress)
                fit = self._train(job, fit, passes, progress)
                fit = replace(fit, solver=fit.solver.finished(job))
            if fit.history and not fit.converged:
                warn(
                    f"{type(self).__name__} had not converged when it stopped at "
                    f"passes={len(fit.history)}. Allow more passes; without passes=, training "
                    f"stops by itself, after at most {fit.solver.most_passes}.",
                    ConvergenceWarning,
                )
        except BaseException:
            self._fit, self.metrics = before
            raise
        self._fit, seconds = fit, time.perf_counter() - started
        self.add_lifecycle_event("trained", msg=f"{len(fit.history)} passes in {seconds:.2f} s")

    def _start(self, documents: ParsedCorpus, progress: Progress) -> tuple[Job, Fit]:
        earlier = self._fit and self._fitted
        num_terms = max(vocabulary.count_terms(self.id2word), earlier.num_terms if earlier else 0)
        known = earlier.columns if earlier else _NO_COLUMNS
        vocabulary.check_corpus(documents, self.id2word, known)
        self._require_memory(documents, len(known), num_terms)
        columns = spelled(known.including(documents.census.ids), self.id2word)
        seeds = locate_seeds(self._seeds, self.id2word, columns, announce=earlier is None)
        rng = np.random.default_rng([self._seed, self.num_updates])
        progress.announce("placing words and starting topics")
        job = Job.sampling(documents, columns, seeds, Workers(self.workers, progress.tick), rng)
        solver = self._begin(job)
        if earlier:
            solver = make_room(job, solver)
        else:
            solver = replace(solver, mass=solver.mass * job.scale)  # it has seen only the sample
        learned = self.num_updates + len(documents)
        return job, Fit(solver.holding(seeds), columns, num_terms, learned)

    def _train(self, job: Job, fit: Fit, passes: int | None, progress: Progress) -> Fit:
        passes = fit.solver.most_passes if passes is None else passes
        tolerance = fit.solver.tolerance if self.tolerance is None else self.tolerance
        run_callbacks = self._prepare_callbacks(fit)
        progress.announce("pass 1")
        for done in train(fit.solver, job, passes, tolerance):
            history = (*fit.history, done.objective)
            fit = replace(fit, solver=done.solver, history=history, converged=done.converged)
            news = f"pass {len(history)}: topics moved {done.change:.2%}"
            progress.announce(f"{news}, stopping below {tolerance:.2%}")
            logger.info("%s, objective %.6g", news, done.objective)
            run_callbacks(fit)
        return fit

    def _prepare_callbacks(self, start: Fit) -> Callable[[Fit], None]:
        """Return what to call after each pass. Only callbacks make an unfinished fit visible."""
        if not self.callbacks:
            return lambda fit: None
        self._fit, self.metrics = start, defaultdict(list)
        callback = Callback(self.callbacks)
        callback.set_model(self)

        def run(fit: Fit) -> None:
            self._fit = fit
            for name, value in callback.on_epoch_end(len(fit.history) - 1).items():
                self.metrics[name].append(value)

        return run

    def _require_memory(self, corpus: ParsedCorpus, known_words: int, num_terms: int) -> None:
        topics, words = self.num_topics, min(num_terms, known_words + len(corpus.census.ids))
        documents, entries = (sample_share(corpus) * count for count in corpus.size[:2])
        tables = topics * (words * (12 + 4 * self.workers) + 2 * num_terms + 3 * documents)
        geometry = 1500 * (words + documents) + 8 * min(4 * topics, documents) ** 2
        checks.require_memory(
            4 * (tables + geometry + 4 * num_terms + 16 * entries),
            f"Training {topics:,} topics on {len(corpus):,} documents and {num_terms:,} ids",
            "Use fewer topics, or shrink the dictionary with filter_extremes.",
        )
