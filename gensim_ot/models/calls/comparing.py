"""The calls that compare a model with others: with refits of itself, or with another model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gensim.models import LdaModel

from gensim_ot.analysis.alignment import Side, alignment_table
from gensim_ot.analysis.names import NAMING_WORDS, names_from_words
from gensim_ot.analysis.passages import Passages
from gensim_ot.analysis.stability import Moments, Stability
from gensim_ot.analysis.table import Table
from gensim_ot.core import checks
from gensim_ot.core.arrays import Floats, Ints, one_hot
from gensim_ot.core.corpus.resampling import draw_share, part_of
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

# Of the texts, in one refit. They are drawn without replacement, since training leaves copies out.
_REFITTED_SHARE = 0.8


class _RefitPool(NamedTuple):
    """The sample of a corpus from which each refit draws its documents."""

    documents: Documents
    labels: list[Any] | None  # by document, if the model learns from any
    with_words: Ints  # the positions of the documents that can be drawn
    texts: Ints  # for each of those: the text that it is, or is a passage of

    def draw(self, rng: np.random.Generator) -> Ints:
        """Return the positions of one refit's documents.

        Whole texts are drawn, since the passages of one text are not independent.
        """
        drawn_texts = draw_share(np.unique(self.texts), _REFITTED_SHARE, rng)
        return self.with_words[np.isin(self.texts, drawn_texts)]


def stability(
    self: TopicModel, corpus: Any, runs: int = 10, *, embeddings: Any = None, labels: Any = None
) -> Stability:
    """Measure how well each topic comes back in refits, with other seeds and fewer documents.

    Each refit draws four fifths of the documents.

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
    snapshot = self.snapshot(embeddings)
    runs = checks.whole_number("runs", runs, 1)
    if snapshot.fit.embedding_head is not None and embeddings is None:
        raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")

    workers = Workers(self.workers)
    with self._documents(snapshot, corpus) as documents, serial_blas():
        labels = self._given_labels(labels, documents.corpus)
        rng = np.random.default_rng(self._seed)
        sampled = draw_share(np.arange(len(documents.corpus)), sample_share(documents.corpus), rng)

        with part_of(documents, sampled, workers) as sample:
            with_words = np.flatnonzero(sample.corpus.sizes(workers))
            texts: Ints = with_words
            if isinstance(corpus, Passages):
                texts = corpus.spans.texts[sampled[with_words]]
            pool = _RefitPool(sample, _labels_at(labels, sampled), with_words, texts)
            fits = _refits(self, snapshot.fit, pool, runs)
            moments = _moments(snapshot, fits, sample)
    return _stability_table(snapshot, fits, moments)


def _refits(self: TopicModel, fit: Fit, pool: _RefitPool, runs: int) -> list[Fit]:
    """Run the refits side by side, and show their progress."""
    fits = []
    with progress_line("stability") as progress:
        workers = Workers(self.workers)
        for refit in workers.side_by_side(lambda run: _refit(self, fit, pool, run), range(runs)):
            fits.append(refit)
            progress.announce(f"refit {len(fits)} of {runs}")
    return fits


def _refit(self: TopicModel, fit: Fit, pool: _RefitPool, run: int) -> Fit:
    """Fit one draw of the documents, with the model's settings and a seed of its own."""
    # After merges a refit has as many topics as were trained, so a merged one comes back in parts.
    num_topics = len(fit.tokens)
    if fit.before_edits is not None:
        num_topics = max(num_topics, fit.before_edits.num_trained)

    workers = Workers(self.workers)
    rng = np.random.default_rng([self._seed, run + 1])
    positions = pool.draw(rng)
    with part_of(pool.documents, positions, workers) as documents:
        corpus, classes = self._with_labels(documents.corpus, _labels_at(pool.labels, positions))
        documents = documents._replace(corpus=corpus)
        documents = embedding_stages.without_blanks(documents, fit, workers)
        settings = self._settings(documents, classes, num_topics)
        settings = replace(settings, seed=int(rng.integers(2**31 - 1)), workers=workers)
        return first_fit(documents, settings)


def _labels_at(labels: list[Any] | None, positions: Ints) -> list[Any] | None:
    if labels is None:
        return None
    return [labels[position] for position in positions]


def _moments(snapshot: Snapshot, fits: list[Fit], sample: Documents) -> list[Moments]:
    """Read the sample with the model and each refit, and sum up how their shares go together."""
    unmatched = tuple(Refit(fit, np.eye(len(fit.tokens))) for fit in fits)
    snapshot = replace(snapshot, embeddings=sample.embeddings, refits=unmatched)

    def comparable(shares: Floats) -> Floats:
        if snapshot.solver.mixed:
            return shares
        # Only the main topic counts, or twin topics that halve each document would seem steady.
        return one_hot(shares.argmax(axis=1), shares.shape[1])

    totals: list[Moments] = []
    for batch in snapshot.mixtures(sample.corpus):
        model_shares = comparable(batch.shares[batch.has_content])
        moments = [
            Moments.of(model_shares, comparable(refit_shares[batch.has_content]))
            for refit_shares in batch.refitted
        ]
        totals = list(map(add, totals, moments)) if totals else moments
    return totals


def _stability_table(snapshot: Snapshot, fits: list[Fit], moments: list[Moments]) -> Stability:
    """Match each refit's topics with the model's, and score a topic by its mean concordance."""
    refits = []
    concordances = []
    for fit, fit_moments in zip(fits, moments, strict=True):
        matching = fit_moments.matching()
        refits.append(Refit(fit, matching))
        concordances.append(fit_moments.concordance(matching).diagonal())
    scores = np.mean(concordances, axis=0)
    fit = snapshot.fit
    return Stability(snapshot.names(), scores, fit.digest, fit.has_themes, tuple(refits))


def checked_stability(stability: Any, fit: Fit) -> Stability:
    """Return a user's argument ``stability``, unless it is not the stability of this very fit."""
    if not isinstance(stability, Stability):
        raise TypeError("stability must be what model.stability(corpus) returned.")
    if stability.digest != fit.digest:
        raise ValueError("stability is of other topics. Call model.stability(corpus) again.")
    return stability


def with_refits(self: TopicModel, stability: Any, embeddings: Any) -> Snapshot:
    """Return a snapshot that also reads documents with the refits of any `stability`."""
    snapshot = self.snapshot(embeddings)
    if stability is None:
        return snapshot
    return replace(snapshot, refits=checked_stability(stability, snapshot.fit).refits)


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
    other = getattr(other, "model_", other)  # a TextModel or a scikit-learn estimator holds one
    return alignment_table(self.snapshot().side(), _topics_of(other))


def _topics_of(model: Any) -> Side:
    """Return the topics of one of our models or of gensim's, with their words' spellings."""
    if not isinstance(model, LdaModel):
        raise TypeError(
            f"other must be a fitted model of ours, or an LdaModel; got {type(model).__name__}."
        )
    if hasattr(model, "snapshot"):
        return model.snapshot().side()

    arguments.check_gensim_model(model)
    ids, counts = arguments.word_counts(model)
    words = [dictionaries.word_of(model.id2word, word_id) for word_id in ids.tolist()]
    top_columns = np.argsort(-counts, axis=1)[:, :NAMING_WORDS].tolist()
    top_words = [[words[column] for column in columns] for columns in top_columns]
    names = names_from_words(top_words, {})

    tokens = counts.sum(axis=1, dtype=np.float64)
    topics = counts / tokens[:, None]
    topic_shares = tokens / tokens.sum()
    return Side(topics, words, topic_shares, names)
