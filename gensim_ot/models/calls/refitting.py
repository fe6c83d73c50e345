"""`refit`: trains a new model on all the documents, to take an old model's place.

`models.carrying_over` then gives it the old model's topic numbers, names and labels.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gensim_ot.analysis.passages import Passages
from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.training_set import Documents
from gensim_ot.models import arguments, dictionaries
from gensim_ot.models.carrying_over import (
    ModelWithCorpus,
    OldModel,
    carried_over,
    known_labels,
    warn_of_lost_names,
)
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.models.seed_words import locate_seeds
from gensim_ot.models.snapshot import Snapshot

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

Model = TypeVar("Model", bound="TopicModel")


def refit(
    self: Model,
    corpus: Any,
    *,
    num_topics: int | str | None = None,
    embeddings: Any = None,
    labels: Any = None,
    texts: Any = None,
) -> Model:
    """Fit all the documents anew, and keep the numbers and names of the topics that carry on.

    The new model has this one's settings and codes, and knows only these documents. This model
    stays as it is.

    Parameters
    ----------
    corpus : iterable of bags of words
        All the documents, old and new. It is read once.
    num_topics : int, "auto", "broad" or "fine", optional
        By default as many as this model has. If the corpus chose that number, it chooses again,
        and may choose more. With fewer, the topics of the highest numbers get other numbers.
    embeddings : array, optional
        A row per document. A model that was trained with embeddings needs them.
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
    if isinstance(texts, Iterator):  # they are read several times
        texts = list(texts)
    with self._read(corpus) as parsed:
        if not parsed.size.entries:
            raise ValueError("The corpus has no words. Check that a generator was not used up.")
        # The corpus may bring a newer dictionary. A copy takes it, and this model stays as it is.
        id2word = dictionaries.latest(self.id2word, corpus)
        old = self._with_learned(self._learned)
        old.id2word = id2word

        new = untrained_like(self, num_topics, id2word)
        train_in_place_of(
            new,
            old,
            old_corpus=parsed,
            corpus=parsed,
            embeddings=embeddings,
            labels=labels,
            texts=texts,
            keeps_count=num_topics is None,
        )
    return new


def untrained_like(self: Model, num_topics: int | str | None, id2word: Any) -> Model:
    """Return an untrained model with this one's settings, for `train_in_place_of` to train.

    Without `num_topics` it gets as many topics as this one has, unless the corpus is to choose.
    """
    model = self._with_learned(None)
    model.id2word = id2word
    if num_topics is not None:
        model.num_topics = arguments.read_num_topics(num_topics)
    elif not self._chooses_topics:
        model.num_topics = self.num_topics

    num_seeded = len(self._seeds)
    if model._topic_count and model._topic_count < num_seeded:
        raise ValueError(
            f"Topics up to number {num_seeded - 1} are built around seed words. Raise "
            f"num_topics to at least {num_seeded}."
        )
    return model


def train_in_place_of(
    self: TopicModel,
    old: TopicModel,
    old_corpus: Any,
    corpus: Any,
    embeddings: Any,
    labels: Any,
    texts: Any,
    keeps_count: bool,
) -> None:
    """Train a `untrained_like`, and give it an old model's topic numbers, names and labels.

    Parameters
    ----------
    old : model
        The model whose place this one takes. It stays as it is.
    old_corpus, corpus
        The same documents: in the old model's word ids, and in this one's.
    embeddings, labels, texts
        As for `refit`.
    keeps_count : bool
        Whether a corpus that chooses the number of topics must choose at least the old number.
    """
    before = OldModel.of(_old_snapshot(old, embeddings), old_corpus)
    if old._is_supervised and labels is None:
        labels = known_labels(before.model, texts)

    with self._parsed(corpus, embeddings) as documents:
        fewest_topics = old.num_topics if keeps_count else 0
        _train(self, documents, before.main_topics, labels, texts, fewest_topics)

        after = ModelWithCorpus(self.snapshot(embeddings), _as_parsed(corpus, documents.corpus))
        seeded = _seeded_topics(self, after.snapshot)
        learned, table = carried_over(before, after, seeded, texts, self._seed)

    self._store.learned = learned
    self._refit_table = table
    warn_of_lost_names(table)


def _old_snapshot(old: TopicModel, embeddings: Any) -> Snapshot:
    """Return the old model, with the embeddings if it reads any. A refit may be the first to."""
    if old._learned.fit.embedding_head is None:
        return old.snapshot()
    if embeddings is None:
        raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")
    return old.snapshot(embeddings)


def _train(
    self: TopicModel,
    documents: Documents,
    old_topics: Ints,
    labels: Any,
    texts: Any,
    fewest_topics: int,
) -> None:
    """Fit the documents. The initialisation leans towards the old topic of each."""
    labels = self._given_labels(labels, documents.corpus)
    corpus = documents.corpus.with_metadata(old_topics=old_topics)
    self._learn(documents._replace(corpus=corpus), self.id2word, labels, kept_topics=fewest_topics)
    if texts is not None:
        remember_labels(self, texts, labels)


def _as_parsed(corpus: Any, parsed: ParsedCorpus) -> Passages | ParsedCorpus:
    """Return a corpus that need not be parsed again. Passages still know their texts."""
    if isinstance(corpus, Passages):
        return replace(corpus, bags=parsed)
    return parsed


def _seeded_topics(self: TopicModel, snapshot: Snapshot) -> Ints:
    """Return the topics that were built around seed words which the new fit knows."""
    seeds = locate_seeds(self._seeds, self.id2word, snapshot.fit.vocabulary, announce=False)
    return np.empty(0, np.int64) if seeds is None else seeds.topics
