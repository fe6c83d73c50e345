"""`refit`: a new fit of all the documents, under an old model's numbers, names and labels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from gensim_ot.analysis.alignment import (
    LEAST_SIMILARITY,
    link_kind,
    word_similarity,
)
from gensim_ot.analysis.names import TopicNames
from gensim_ot.analysis.passages import Passages, bags_of
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats, Ints, Mask, membership, one_hot
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.labels.spreading import imitating
from gensim_ot.core.messages import warn
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.training import edits
from gensim_ot.core.updating import succession
from gensim_ot.core.workers import serial_blas
from gensim_ot.models import arguments, coded, dictionaries, labelling
from gensim_ot.models.for_texts import remember_labels
from gensim_ot.models.learned import Learned
from gensim_ot.models.redaction import without_lost_names
from gensim_ot.models.seed_words import locate_seeds
from gensim_ot.models.snapshot import Snapshot

if TYPE_CHECKING:
    from gensim_ot.models.topic_model import TopicModel

_MOST_LISTED = 10
_ANY_FIT = 1e-9  # a document of a dropped topic has a typicality of zero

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
        id2word = dictionaries.latest(self.id2word, corpus)
        old = self._with_learned(self._learned)
        old.id2word = id2word
        new = successor(self, num_topics, id2word)
        take_over(new, old, parsed, parsed, embeddings, labels, texts, num_topics is None)
    return new


def successor(self: Model, num_topics: int | str | None, id2word: Any) -> Model:
    """Return an untrained model with the same settings."""
    model = self._with_learned(None)
    model.id2word = id2word
    if num_topics is not None:
        model.num_topics = arguments.read_num_topics(num_topics)
    elif not self._chooses_topics:
        model.num_topics = self.num_topics
    if len(self._seeds) > (model._topic_count or np.inf):
        raise ValueError(
            f"Topics up to number {len(self._seeds) - 1} are built around seed words. Raise "
            f"num_topics to at least {len(self._seeds)}."
        )
    return model


def take_over(
    self: TopicModel,
    old: TopicModel,
    old_corpus: Any,
    corpus: Any,
    embeddings: Any,
    labels: Any,
    texts: Any,
    keeps_count: bool,
) -> None:
    """Train a `successor` in an old model's place. Each has the documents in its own words."""
    has_embeddings = old._learned.fit.embedding_head is not None
    if has_embeddings and embeddings is None:
        raise ValueError("These topics were found with embeddings. Pass embeddings= here too.")
    before = Reading(old.snapshot(embeddings if has_embeddings else None), old_corpus)
    earlier = before.snapshot.learned
    if old._is_supervised and labels is None:
        labels = known_labels(before, texts)
    themes_fit = succession.with_reported_themes(earlier.fit, earlier.recent)
    with_themes = before.of(replace(earlier, fit=themes_fit))
    old_topics = with_themes.main_topics()

    with self._parsed(corpus, embeddings) as documents:
        parsed = documents.corpus
        labels = self._given_labels(labels, parsed)
        documents = documents._replace(corpus=parsed.with_metadata(old_topics=old_topics))
        kept_topics = old.num_topics if keeps_count else 0
        self._learn(documents, self.id2word, labels, kept_topics=kept_topics)
        if texts is not None:
            remember_labels(self, texts, labels)

        corpus = replace(corpus, bags=parsed) if isinstance(corpus, Passages) else parsed
        after = Reading(self.snapshot(embeddings), corpus)
        vocabulary = after.snapshot.fit.vocabulary
        seeds = locate_seeds(self._seeds, self.id2word, vocabulary, announce=False)
        seeded = np.empty(0, np.int64) if seeds is None else seeds.topics
        learned, self._refit_table = with_old_numbers(
            before.snapshot, with_themes.snapshot, old_topics, after, seeded
        )
        if earlier.classifier and not learned.classifier:
            with serial_blas():
                classifier = carried_classifier(before, after.of(learned), texts, self._seed)
            learned = replace(learned, classifier=classifier)
    self._store.learned = learned
    warn_of_lost_names(self._refit_table)


class Reading(NamedTuple):
    """A fit, and the documents in its own words."""

    snapshot: Snapshot
    corpus: Any

    def main_topics(self) -> Ints:
        """Return each document's or passage's largest topic, or -1 if it belongs to none."""
        batches = self.snapshot.mixtures(bags_of(self.corpus), with_typicality=True)
        return np.concatenate([batch.main_topics(_ANY_FIT) for batch in batches])

    def of(self, learned: Learned) -> Reading:
        """Read the same documents with other topics."""
        return self._replace(snapshot=replace(self.snapshot, learned=learned))


def with_old_numbers(
    old: Snapshot, with_themes: Snapshot, topics: Ints, new: Reading, seeded: Ints
) -> tuple[Learned, Table]:
    """Renumber and name the new topics. Also return what became of each old one.

    `with_themes` is the old fit with further topics for its reported themes, and it gave the
    documents their `topics`.
    """
    old_fit, new_fit = old.fit, new.snapshot.fit
    old_count, new_count = len(old_fit.tokens), len(new_fit.tokens)
    old_members = membership(np.where(topics < old_count, topics, -1), old_count)
    new_members = membership(new.main_topics(), new_count)
    shared = (old_members @ new_members.T).toarray().astype(np.float64)
    # An old model gives even the documents of an unknown theme its nearest topic.
    similarity = word_similarity(with_themes.side(), new.snapshot.side())[:old_count]
    shared *= similarity >= LEAST_SIMILARITY

    numbers, matches = succession.matching_numbers(shared, seeded)
    order = numbers.argsort()
    shared = shared[:, order]
    sizes = old_members.getnnz(axis=1), new_members.getnnz(axis=1)[order]
    carries_on = (one_hot(matches[order], old_count).T > 0) & succession.carries_on(shared, *sizes)
    carries_on[seeded, seeded] = True
    links = carries_on | succession.links_between(shared, *sizes)

    fit = edits.merged(new_fit, numbers)
    names = _inherited_names(old.learned.names, carries_on, links)
    lost_words = set(old_fit.vocabulary.words) - set(fit.vocabulary.words)
    learned = replace(
        new.snapshot.learned.renumbered(fit, Renumbering(numbers).transfer),
        names=without_lost_names(names, lost_words),
        origins=tuple(tuple(np.flatnonzero(olds).tolist()) for olds in links.T),
    )
    return learned, _table(old, new.of(learned).snapshot, links, shared, sizes)


def _inherited_names(old: TopicNames, carries_on: Mask, links: Mask) -> TopicNames:
    """Name the new topics. The masks have old topics by new ones."""
    given, suggested = {}, {}
    for before, topic in np.argwhere(carries_on).tolist():
        if before in old.given:
            given[topic] = old.given[before]
        if links[before].sum() == links[:, topic].sum() == 1:
            suggested[topic] = old.suggested.get(before)
    return TopicNames(given).suggesting(suggested)


def known_labels(old: Reading, texts: Any) -> list[Any] | None:
    """Return each document's label, or None for one without, unless saving has dropped some."""
    classifier = old.snapshot.learned.classifier
    if classifier is None or classifier.labelled.are_incomplete:
        return None
    keys = coded.keys_of(old.snapshot, old.corpus, texts)
    return coded.names_of(coded.labels_in(keys, classifier.labelled), classifier)


def carried_classifier(old: Reading, new: Reading, texts: Any, seed: int) -> LabelClassifier:
    """Teach a classifier in the new fit's words to answer as the old one does.

    That needs no labels, which a loaded model lacks. A labelled document keeps its own.
    """
    earlier = coded.classifier_of(old.snapshot)
    answers = coded.code(old.snapshot, old.corpus, texts)
    labels = np.where(answers.is_labelled, answers.codes, -1)
    sample, keys = coded.gather(new.snapshot, new.corpus, texts, labels, seed)

    # The digest of a text stays as it was, but that of a bag of words does not.
    labelled = earlier.labelled
    given = labelled.find(coded.keys_of(old.snapshot, old.corpus, texts)[:, 1])
    labelled = labelled.including(keys[given >= 0, 1], given[given >= 0])
    labelled = labelling.with_examples(labelled, sample.documents)
    labelled = replace(
        labelled, count=earlier.labelled.count, is_only_copy=earlier.labelled.is_only_copy
    )

    sample = sample.without_copies()
    classifier = imitating(sample, earlier.codes, answers.probabilities[sample.documents.positions])
    origins = new.snapshot.learned.origins or ()
    covered = np.array([earlier.covered[list(olds)].any() for olds in origins])
    metadata = sample.documents.metadata
    covered[metadata["topics"][metadata["labels"] >= 0]] = True
    return replace(
        classifier,
        labelled=labelled,
        covered=covered,
        abstains=earlier.abstains,
        is_calibrated=earlier.is_calibrated,
    )


def warn_of_lost_names(table: Table) -> None:
    """List the given names that no new topic has."""
    names = list(dict.fromkeys(row["lost_name"] for row in table if row["lost_name"]))
    if not names:
        return
    listed = ", ".join(map(repr, names[:_MOST_LISTED]))
    more = f" and {len(names) - _MOST_LISTED} more" * (len(names) > _MOST_LISTED)
    noun = "name" if len(names) == 1 else "names"
    warn(f"No topic carries on the {noun} {listed}{more}. refit_table says where the texts went.")


def _table(
    old: Snapshot, new: Snapshot, links: Mask, shared: Floats, sizes: tuple[Ints, Ints]
) -> Table:
    old_names, new_names = old.names(), new.names()
    given = old.learned.names.given
    kept = set(new.learned.names.given.values())

    def row(change: str, before: int | None, topic: int | None, size: float) -> dict[str, Any]:
        name = None if before is None else given.get(before)
        return {
            "change": change,
            "old_topic": before,
            "old_name": "" if before is None else old_names[before],
            "topic": topic,
            "name": "" if topic is None else new_names[topic],
            "documents": int(size),
            "lost_name": name if name and name not in kept else "",
        }

    rows = [
        row(link_kind(links, before, topic), before, topic, shared[before, topic])
        for before, topic in np.argwhere(links).tolist()
    ]
    for before in np.flatnonzero(~links.any(axis=1)).tolist():
        rows.append(row("vanished", before, None, sizes[0][before]))
    for topic in np.flatnonzero(~links.any(axis=0)).tolist():
        rows.append(row("appeared", None, topic, sizes[1][topic]))
    return Table(rows)
