"""A model beside others: its own refits, or another model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.compat import arguments, vocabulary
from gensim_ot.compat.seed_words import locate_seeds
from gensim_ot.corpus.reading import Annotated
from gensim_ot.corpus.training_set import Documents, sample_share
from gensim_ot.explore import model_plots
from gensim_ot.explore.alignment import Side, alignment_table
from gensim_ot.explore.names import suggest
from gensim_ot.explore.passages import Passages, bags_of
from gensim_ot.explore.stability import Stability
from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.recurrence import Moments
from gensim_ot.models import coded, refitting
from gensim_ot.models.query import Query, Refit
from gensim_ot.models.refitting import Reading
from gensim_ot.models.tidying import TidiedModel
from gensim_ot.solvers.stc.supervised import MedStcSolver
from gensim_ot.support import checks
from gensim_ot.support.alerts import argument
from gensim_ot.support.arrays import Ints
from gensim_ot.support.progress import progress_line
from gensim_ot.support.workers import Workers, add, serial_blas
from gensim_ot.training import succession, teaching
from gensim_ot.training.fitting import first_fit
from gensim_ot.training.resampling import REFITTED_SHARE, drawn, part_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from typing_extensions import Self

_NAMING_WORDS = 12


class ComparedModel(TidiedModel):
    """A `TopicModel` that fits again, and says which of its topics other fits find too."""

    _refit_table: Table | None = None

    def refit(
        self,
        corpus: Any,
        *,
        num_topics: int | str | None = None,
        embeddings: Any = None,
        labels: Any = None,
        texts: Any = None,
    ) -> Self:
        """Fit all the documents anew, and keep the numbers and names of the topics that carry on.

        The new model has this one's settings and codes, and knows only these documents. This model
        stays as it is.

        Parameters
        ----------
        corpus : iterable of bags of words
            All the documents, old and new. It is read once.
        num_topics : int, "auto", "broad" or "fine", optional
            By default as many as now, or more if the corpus chose their number and now has more
            themes. With fewer, the topics of the highest numbers get other numbers.
        embeddings : array, optional
            A row per document. A model that was trained with them needs them.
        labels : iterable, optional
            For `MedStcModel`, one per document. By default those that it has learned from, which
            a loaded model lacks.
        texts : iterable of str, optional
            The documents as text, if `label` was given them.

        Returns
        -------
        model
            A new one. Its `refit_table` says what became of each topic.
        """
        texts = list(texts) if isinstance(texts, Iterator) else texts
        with self._read(corpus) as parsed:
            if not parsed.size.entries:
                raise ValueError("The corpus has no words. Check that a generator was not used up.")
            id2word = vocabulary.latest(self.id2word, corpus)
            old = self._with_fit(self._fitted)
            old.id2word = id2word
            new = self._successor(num_topics, id2word)
            new._succeed(old, parsed, parsed, embeddings, labels, texts, num_topics is None)
        return new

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

    def stability(
        self, corpus: Any, runs: int = 10, *, embeddings: Any = None, labels: Any = None
    ) -> Stability:
        """Fit again, with other seeds and four fifths of the documents, and see what comes back.

        Parameters
        ----------
        corpus : iterable of bags of words
            The training documents. Of a large corpus, a bounded sample is used.
        runs : int
            The number of refits.
        embeddings, labels : optional
            One per document, if the model was trained with them.

        Returns
        -------
        Stability
            A `Table`. By ``topic``: its ``name``; its ``stability``, from 0 if no refit has it to 1
            if all give it the same documents; and a ``verdict`` in words. `prevalence`, `effects`
            and `report` take it as ``stability=``.
        """
        query, runs = self._query(embeddings), checks.whole_number("runs", runs, 1)
        if query.fit.teacher and embeddings is None:
            raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")
        workers, rng = Workers(self.workers), np.random.default_rng(self._seed)
        with self._documents(query, corpus) as documents, serial_blas():
            has_words = np.flatnonzero(documents.corpus.sizes(workers))
            given = self._given_labels(labels, documents.corpus)
            kept = drawn(np.arange(len(documents.corpus)), sample_share(documents.corpus), rng)
            with part_of(documents, kept, workers) as sample:
                rows = np.flatnonzero(np.isin(kept, has_words))
                texts = corpus.spans.texts[kept[rows]] if isinstance(corpus, Passages) else rows
                own = given and [given[d] for d in kept]
                fits = self._refits(query.fit, sample, rows, texts, own, runs)
                moments = _moments(replace(query, embeddings=sample.embeddings), fits, sample)
        matchings = [own.matching() for own in moments]
        found = [own.concordance(m).diagonal() for own, m in zip(moments, matchings, strict=True)]
        refits = tuple(map(Refit, fits, matchings))
        scores = np.mean(found, axis=0)
        return Stability(query.names(), scores, query.fit.digest, query.fit.has_themes, refits)

    def align(self, other: Any) -> Table:
        """Match this model's topics with another's, by optimal transport between their shares.

        Parameters
        ----------
        other : model
            One of ours, or gensim's ``LdaModel``. Its dictionary and its number of topics may
            differ: words are matched by their spelling.

        Returns
        -------
        Table
            A row per pair, and per topic without one. ``change`` leads from this model to `other`:
            ``"same"``, ``"split"``, ``"merged"``, ``"regrouped"`` (both), ``"vanished"`` or
            ``"appeared"``. Then come ``topic``, ``name`` and ``share``; the same of the other
            model, as ``other_topic`` and so on; and their words' ``similarity``, from 0 to 1.
        """
        return alignment_table(_side(self), _side(getattr(other, "model_", other)))

    def plot_alignment(self, other: Any, ax: Axes | None = None) -> Axes:
        """Draw `align`: this model's topics on the left, joined to the other's on the right.

        Parameters
        ----------
        other : model
            As for `align`.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        return model_plots.plot_alignment(self.align(other), ax)

    def _successor(self, num_topics: int | str | None, id2word: Any) -> Self:
        """Return an untrained model with the same settings."""
        model = self._with_fit(None)
        model.id2word = id2word
        if num_topics is not None:
            model.num_topics = arguments.read_num_topics(num_topics)
        elif not isinstance(vars(self)["num_topics"], str):
            model.num_topics = len(self._fitted.tokens)
        if len(self._seeds) > (model._topic_count or np.inf):
            raise ValueError(
                f"Topics up to number {len(self._seeds) - 1} are built around seed words. Raise "
                f"{argument('num_topics')} to at least {len(self._seeds)}."
            )
        return model

    def _succeed(
        self,
        old: ComparedModel,
        old_corpus: Any,
        corpus: Any,
        embeddings: Any,
        labels: Any,
        texts: Any,
        keeps_count: bool,
    ) -> None:
        """Train in an old model's place. Each has the same documents, in its own words."""
        if old._fitted.teacher and embeddings is None:
            raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")
        before = Reading(old._query(embeddings if old._fitted.teacher else None), old_corpus)
        if isinstance(old._solver, MedStcSolver) and labels is None:
            labels = refitting.known_labels(before, texts)
        labels = self._given_labels(labels, bags_of(corpus))
        with_themes = before.of(succession.with_reported_themes(before.query.fit))
        old_topics = with_themes.main_topics()
        source = Annotated(corpus, {"labels": labels, "old_topics": old_topics})
        self._learn(source, embeddings, False, kept_topics=old.num_topics if keeps_count else 0)
        if texts is not None:
            coded.remember(self, texts, labels)

        after = Reading(self._query(embeddings), corpus)
        seeds = locate_seeds(self._seeds, self.id2word, after.query.fit.columns, announce=False)
        seeded = np.empty(0, np.int64) if seeds is None else seeds.topics
        fit, self._refit_table = refitting.with_old_numbers(
            before.query, with_themes.query, old_topics, after, seeded
        )
        if old._fitted.coder and not fit.coder:
            with serial_blas():
                coder = refitting.carried_coder(before, after.of(fit), texts, self._seed)
            fit = replace(fit, coder=coder)
        self._store.fit = fit
        refitting.warn_of_lost_names(self._refit_table)

    def _given_labels(self, labels: Any, corpus: Any) -> list[Any] | None:
        """Return a checked label per document, if the model learns from any."""
        if labels is not None:
            raise TypeError(f"{type(self).__name__} learns from no labels. Leave them out.")
        return None

    def _refits(
        self,
        fit: Fit,
        sample: Documents,
        rows: Ints,
        texts: Ints,
        labels: list[Any] | None,
        runs: int,
    ) -> list[Fit]:
        """Draw whole texts, since the passages of one are no independent witnesses."""
        count = max(len(fit.tokens), fit.unedited.num_trained if fit.unedited else 0)
        workers = Workers(self.workers)

        def refit(run: int) -> Fit:
            rng = np.random.default_rng([self._seed, run + 1])
            positions = rows[np.isin(texts, drawn(np.unique(texts), REFITTED_SHARE, rng))]
            with part_of(sample, positions, workers) as documents:
                own = labels and [labels[d] for d in positions]
                corpus, method = self._prepare(documents.corpus, {"labels": own})
                settings = self._settings(corpus, method, count, workers)
                settings = replace(settings, seed=int(rng.integers(2**31 - 1)))
                documents = teaching.without_blanks(documents._replace(corpus=corpus), fit, workers)
                return first_fit(documents, self._with_init(settings, documents))

        fits = []
        with progress_line("stability") as progress:
            for found in workers.side_by_side(refit, range(runs)):
                fits.append(found)
                progress.announce(f"refit {len(fits)} of {runs}")
        return fits

    def _pooling(self, stability: Any, embeddings: Any) -> Query:
        """Return a query whose batches also have the shares of any refits."""
        query = self._query(embeddings)
        if stability is None:
            return query
        return replace(query, refits=checked_stability(stability, query.fit)._refits)


def checked_stability(stability: Any, fit: Fit) -> Stability:
    """Refuse anything but the stability of a fit's own topics."""
    if not isinstance(stability, Stability):
        raise TypeError("stability must be what model.stability(corpus) returned.")
    if stability._digest != fit.digest:
        raise ValueError("stability is of other topics. Call model.stability(corpus) again.")
    return stability


def _moments(query: Query, fits: list[Fit], sample: Documents) -> list[Moments]:
    totals: list[Moments] = []
    unmatched = tuple(Refit(fit, np.eye(len(fit.tokens))) for fit in fits)
    for batch in replace(query, refits=unmatched).mixtures(sample.corpus):
        own, *others = (shares[batch.has_content] for shares in (batch.shares, *batch.refitted))
        if not query.solver.mixed:  # or twins that divide each document evenly would seem steady
            own, *others = (np.eye(s.shape[1])[s.argmax(axis=1)] for s in (own, *others))
        found = [Moments.of(own, other) for other in others]
        totals = list(map(add, totals, found)) if totals else found
    return totals


def _side(model: Any) -> Side:
    if isinstance(model, ComparedModel):
        return model._query().side()
    if not isinstance(model, LdaModel):
        raise TypeError(
            f"other must be a fitted model of ours, or an LdaModel; got {type(model).__name__}."
        )
    arguments.check_fitted(model)
    ids, counts = arguments.word_counts(model)
    words, tokens = (
        [vocabulary.word_of(model.id2word, i) for i in ids.tolist()],
        counts.sum(axis=1, dtype=np.float64),
    )
    best = np.argsort(-counts, axis=1)[:, :_NAMING_WORDS].tolist()
    names = suggest([[words[i] for i in own] for own in best], [None] * len(best))
    return Side(counts / tokens[:, None], words, tokens / tokens.sum(), names)
