"""Calls that set a model beside others: its own refits, or another model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import LdaModel

from gensim_ot.analysis.alignment import (
    Side,
    alignment_table,
)
from gensim_ot.analysis.names import NAMING_WORDS, suggest
from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.stability import Moments, Stability
from gensim_ot.analysis.table import Table
from gensim_ot.core import checks
from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.resampling import REFITTED_SHARE, drawn, part_of
from gensim_ot.core.corpus.training_set import Documents, sample_share
from gensim_ot.core.inference.fit import Fit
from gensim_ot.core.messages import progress_line
from gensim_ot.core.training import embedding_stages
from gensim_ot.core.training.fitting import first_fit
from gensim_ot.core.workers import Workers, add, serial_blas
from gensim_ot.models import arguments, dictionaries
from gensim_ot.models.snapshot import Refit, Snapshot

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel


def stability(
    self: TopicModel, corpus: Any, runs: int = 10, *, embeddings: Any = None, labels: Any = None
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
    snapshot, runs = self.snapshot(embeddings), checks.whole_number("runs", runs, 1)
    if snapshot.fit.embedding_head and embeddings is None:
        raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")
    workers, rng = Workers(self.workers), np.random.default_rng(self._seed)
    with self._documents(snapshot, corpus) as documents, serial_blas():
        has_words = np.flatnonzero(documents.corpus.sizes(workers))
        given = self._given_labels(labels, documents.corpus)
        kept = drawn(np.arange(len(documents.corpus)), sample_share(documents.corpus), rng)
        with part_of(documents, kept, workers) as sample:
            rows = np.flatnonzero(np.isin(kept, has_words))
            texts = corpus.spans.texts[kept[rows]] if isinstance(corpus, Passages) else rows
            own = given and [given[d] for d in kept]
            fits = _refits(self, snapshot.fit, sample, rows, texts, own, runs)
            moments = _moments(replace(snapshot, embeddings=sample.embeddings), fits, sample)
    matchings = [own.matching() for own in moments]
    found = [own.concordance(m).diagonal() for own, m in zip(moments, matchings, strict=True)]
    refits = tuple(map(Refit, fits, matchings))
    scores = np.mean(found, axis=0)
    return Stability(snapshot.names(), scores, snapshot.fit.digest, snapshot.fit.has_themes, refits)


def align(self: TopicModel, other: Any) -> Table:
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


def with_refits(self: TopicModel, stability: Any, embeddings: Any) -> Snapshot:
    """Return a snapshot whose batches also have the shares of any refits."""
    snapshot = self.snapshot(embeddings)
    if stability is None:
        return snapshot
    return replace(snapshot, refits=checked_stability(stability, snapshot.fit).refits)


def checked_stability(stability: Any, fit: Fit) -> Stability:
    """Refuse anything but the stability of a fit's own topics."""
    if not isinstance(stability, Stability):
        raise TypeError("stability must be what model.stability(corpus) returned.")
    if stability.digest != fit.digest:
        raise ValueError("stability is of other topics. Call model.stability(corpus) again.")
    return stability


def _refits(
    self: TopicModel,
    fit: Fit,
    sample: Documents,
    rows: Ints,
    texts: Ints,
    labels: list[Any] | None,
    runs: int,
) -> list[Fit]:
    """Draw whole texts, since the passages of one are no independent witnesses."""
    count = max(len(fit.tokens), fit.before_edits.num_trained if fit.before_edits else 0)
    workers = Workers(self.workers)

    def refit(run: int) -> Fit:
        rng = np.random.default_rng([self._seed, run + 1])
        positions = rows[np.isin(texts, drawn(np.unique(texts), REFITTED_SHARE, rng))]
        with part_of(sample, positions, workers) as documents:
            own = labels and [labels[d] for d in positions]
            corpus, classes = self._with_labels(documents.corpus, own)
            documents = embedding_stages.without_blanks(
                documents._replace(corpus=corpus), fit, workers
            )
            settings = self._settings(documents, classes, count)
            seed = int(rng.integers(2**31 - 1))
            return first_fit(documents, replace(settings, seed=seed, workers=workers))

    fits = []
    with progress_line("stability") as progress:
        for found in workers.side_by_side(refit, range(runs)):
            fits.append(found)
            progress.announce(f"refit {len(fits)} of {runs}")
    return fits


def _moments(snapshot: Snapshot, fits: list[Fit], sample: Documents) -> list[Moments]:
    totals: list[Moments] = []
    unmatched = tuple(Refit(fit, np.eye(len(fit.tokens))) for fit in fits)
    for batch in replace(snapshot, refits=unmatched).mixtures(sample.corpus):
        own, *others = (shares[batch.has_content] for shares in (batch.shares, *batch.refitted))
        if not snapshot.solver.mixed:  # or twins that divide each document evenly would seem steady
            own, *others = (np.eye(s.shape[1])[s.argmax(axis=1)] for s in (own, *others))
        found = [Moments.of(own, other) for other in others]
        totals = list(map(add, totals, found)) if totals else found
    return totals


def _side(model: Any) -> Side:
    if isinstance(model, LdaModel) and hasattr(model, "snapshot"):
        return model.snapshot().side()
    if not isinstance(model, LdaModel):
        raise TypeError(
            f"other must be a fitted model of ours, or an LdaModel; got {type(model).__name__}."
        )
    arguments.check_fitted(model)
    ids, counts = arguments.word_counts(model)
    words, tokens = (
        [dictionaries.word_of(model.id2word, i) for i in ids.tolist()],
        counts.sum(axis=1, dtype=np.float64),
    )
    best = np.argsort(-counts, axis=1)[:, :NAMING_WORDS].tolist()
    names = suggest([[words[i] for i in own] for own in best], {})
    return Side(counts / tokens[:, None], words, tokens / tokens.sum(), names)
