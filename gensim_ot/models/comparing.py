"""A model beside others: its own refits, or another model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.compat import arguments, vocabulary
from gensim_ot.corpus.training_set import Documents, sample_share
from gensim_ot.explore import model_plots
from gensim_ot.explore.alignment import Side, alignment_table
from gensim_ot.explore.names import suggest
from gensim_ot.explore.passages import Passages
from gensim_ot.explore.stability import Stability
from gensim_ot.explore.table import Table
from gensim_ot.inference.fit import Fit
from gensim_ot.inference.recurrence import Moments
from gensim_ot.models.query import Query, Refit
from gensim_ot.models.tidying import TidiedModel
from gensim_ot.support import checks
from gensim_ot.support.arrays import Ints
from gensim_ot.support.progress import progress_line
from gensim_ot.support.workers import Workers, add, serial_blas
from gensim_ot.training import teaching
from gensim_ot.training.fitting import first_fit
from gensim_ot.training.resampling import REFITTED_SHARE, drawn, part_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAMING_WORDS = 12


class ComparedModel(TidiedModel):
    """A `TopicModel` that says which of its topics other fits find too."""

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
        fit = (query := model._query()).fit
        columns = np.flatnonzero(fit.columns.present)
        return Side(fit.visible[:, columns], query.words_of(columns), fit.shares, query.names())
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
