"""What a refit carries over from the old model: its topics' numbers and names, and its labels."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.alignment import LEAST_SIMILARITY, link_kind, word_similarity
from gensim_ot.analysis.names import TopicNames
from gensim_ot.analysis.passages import bags_of
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Ints, Mask
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.labels.known_labels import KnownLabels, labels_in
from gensim_ot.core.labels.spreading import imitating
from gensim_ot.core.messages import warn
from gensim_ot.core.renumbering import Renumbering
from gensim_ot.core.training import edits
from gensim_ot.core.updating.refit_matching import RefitMatching, match_topics, with_pending_themes
from gensim_ot.core.workers import serial_blas
from gensim_ot.models import label_merging, predicting
from gensim_ot.models.classifier_input import keys_of, sample_and_keys
from gensim_ot.models.label_arguments import decode_labels
from gensim_ot.models.learned import Learned
from gensim_ot.models.redaction import without_lost_names
from gensim_ot.models.snapshot import Snapshot

_MOST_LISTED = 10  # lost names in one warning
_ANY_TYPICALITY = 1e-9  # a threshold that only the documents of a dropped topic miss
_BY_WORDS = 1  # the column of a document's keys that holds the digest of its bag of words


class ModelWithCorpus(NamedTuple):
    """A model, and the documents of a refit in that model's word ids."""

    snapshot: Snapshot
    corpus: Any

    def main_topics(self) -> Ints:
        """Return each document's or passage's largest topic, or -1 if it belongs to none."""
        batches = self.snapshot.mixtures(bags_of(self.corpus), with_typicality=True)
        return np.concatenate([batch.main_topics(_ANY_TYPICALITY) for batch in batches])

    def with_learned(self, learned: Learned) -> ModelWithCorpus:
        """Return the same documents, with other topics to read them."""
        return self._replace(snapshot=replace(self.snapshot, learned=learned))


class OldModel(NamedTuple):
    """The model that a refit replaces, and where it puts the refit's documents."""

    model: ModelWithCorpus
    with_themes: Snapshot  # with further topics, for the themes that updates left without one
    main_topics: Ints  # by document or passage, among all those topics; -1 for none

    @classmethod
    def of(cls, snapshot: Snapshot, corpus: Any) -> OldModel:
        """Read the documents with the old model."""
        model = ModelWithCorpus(snapshot, corpus)
        fit = with_pending_themes(snapshot.fit, snapshot.learned.recent)
        with_themes = model.with_learned(replace(snapshot.learned, fit=fit))
        return cls(model, with_themes.snapshot, with_themes.main_topics())


def carried_over(
    old: OldModel, new: ModelWithCorpus, seeded: Ints, texts: Any, seed: int
) -> tuple[Learned, Table]:
    """Give a new fit the old model's topic numbers and names, and any classifier of labels.

    The `seeded` topics keep their numbers. Also return the table of what became of each old topic.
    """
    old_snapshot = old.model.snapshot
    matching = _match(old, new, seeded)
    learned = _renumbered(new.snapshot.learned, old_snapshot.learned, matching)
    new = new.with_learned(learned)
    table = _refit_table(old_snapshot, new.snapshot, matching)

    # A supervised model has trained a classifier of its own, which gives one class to a document.
    old_classifier = old_snapshot.learned.classifier
    if old_classifier and (learned.classifier is None or old_classifier.scheme.is_multilabel):
        with serial_blas():
            classifier = _carried_classifier(old.model, new, texts, seed)
        learned = replace(learned, classifier=classifier)
    return learned, table


# Numbers and names


def _match(old: OldModel, new: ModelWithCorpus, seeded: Ints) -> RefitMatching:
    """Match the topics. A theme without a topic has no number to pass on, so it is left out."""
    num_old = len(old.model.snapshot.fit.tokens)
    similarities = word_similarity(old.with_themes.side(), new.snapshot.side())
    return match_topics(
        old_topics=np.where(old.main_topics < num_old, old.main_topics, -1),
        new_topics=new.main_topics(),
        are_similar=similarities[:num_old] >= LEAST_SIMILARITY,
        seeded=seeded,
    )


def _renumbered(new: Learned, old: Learned, matching: RefitMatching) -> Learned:
    """Put the new topics in the order of their matched numbers, and name them."""
    renumbering = Renumbering(matching.numbers)
    fit = edits.renumbered_with_mixture(new.fit, renumbering)

    names = _carried_names(old.names, matching)
    lost_words = set(old.fit.vocabulary.words) - set(fit.vocabulary.words)
    origins = tuple(tuple(np.flatnonzero(is_linked).tolist()) for is_linked in matching.links.T)
    return replace(
        new.renumbered(fit, renumbering.transfer),
        names=without_lost_names(names, lost_words),
        origins=origins,
    )


def _carried_names(old_names: TopicNames, matching: RefitMatching) -> TopicNames:
    """Pass each name on to the topic that carries the old one on.

    The user's names survive a split or a merge. A suggested name describes the old topic's words,
    and so passes only where neither topic is linked with any other.
    """
    given = {}
    suggested = {}
    for old_topic, topic in np.argwhere(matching.carries_on).tolist():
        if old_topic in old_names.given:
            given[topic] = old_names.given[old_topic]
        if link_kind(matching.links, old_topic, topic) == "same":
            suggested[topic] = old_names.suggested.get(old_topic)
    return TopicNames(given).suggesting(suggested)


def _refit_table(old: Snapshot, new: Snapshot, matching: RefitMatching) -> Table:
    """Return a row for each pair of linked topics, and for each topic without a link."""
    old_names = old.names()
    new_names = new.names()
    kept_names = set(new.learned.names.given.values())
    lost_names = {
        topic: name for topic, name in old.learned.names.given.items() if name not in kept_names
    }

    def row(change: str, old_topic: int | None, topic: int | None, size: float) -> dict[str, Any]:
        return {
            "change": change,
            "old_topic": old_topic,
            "old_name": "" if old_topic is None else old_names[old_topic],
            "topic": topic,
            "name": "" if topic is None else new_names[topic],
            "documents": int(size),
            "lost_name": "" if old_topic is None else lost_names.get(old_topic, ""),
        }

    links = matching.links
    rows = []
    for old_topic, topic in np.argwhere(links).tolist():
        change = link_kind(links, old_topic, topic)
        rows.append(row(change, old_topic, topic, matching.shared[old_topic, topic]))
    for old_topic in np.flatnonzero(~links.any(axis=1)).tolist():
        rows.append(row("vanished", old_topic, None, matching.old_sizes[old_topic]))
    for topic in np.flatnonzero(~links.any(axis=0)).tolist():
        rows.append(row("appeared", None, topic, matching.new_sizes[topic]))
    return Table(rows)


def warn_of_lost_names(table: Table) -> None:
    """Warn of the user's names that no new topic has, as a refit's table lists them."""
    names = list(dict.fromkeys(row["lost_name"] for row in table if row["lost_name"]))
    if not names:
        return
    noun = "name" if len(names) == 1 else "names"
    listed = ", ".join(repr(name) for name in names[:_MOST_LISTED])
    if len(names) > _MOST_LISTED:
        listed += f" and {len(names) - _MOST_LISTED} more"
    warn(f"No topic carries on the {noun} {listed}. refit_table says where the texts went.")


# Labels


def known_labels(old: ModelWithCorpus, texts: Any) -> list[Any] | None:
    """Return the label that a model remembers for each document, with None where it has none.

    Return no list at all if saving has dropped some of its labels, or if they are sets of classes.
    """
    classifier = old.snapshot.learned.classifier
    if classifier is None or classifier.labelled.are_incomplete or classifier.scheme.is_multilabel:
        return None
    keys = keys_of(old.snapshot, old.corpus, texts)
    labels = labels_in(keys, classifier.labelled)
    return decode_labels(labels, classifier.classes)


def _carried_classifier(
    old: ModelWithCorpus, new: ModelWithCorpus, texts: Any, seed: int
) -> LabelClassifier:
    """Teach a classifier in the new fit's words to answer as the old classifier does.

    That needs no labels, which a loaded model lacks. A labelled document keeps its label.
    """
    old_classifier = predicting.classifier_of(old.snapshot)
    answers = predicting.predict(old.snapshot, old.corpus, texts)
    labels = answers.labels
    sample, keys = sample_and_keys(new.snapshot, new.corpus, texts, labels, seed)

    # Without texts, every label was found by its document's words. With them, only another reading
    # of the old corpus can tell which were.
    labels_by_words = labels
    if texts is not None:
        old_keys = keys_of(old.snapshot, old.corpus, texts)
        labels_by_words = old_classifier.labelled.find(old_keys[:, _BY_WORDS])
    labelled = _with_new_keys(old_classifier.labelled, keys[:, _BY_WORDS], labels_by_words)
    labelled = label_merging.with_examples(labelled, sample.documents)
    labelled = replace(
        labelled,
        count=old_classifier.labelled.count,
        is_only_copy=old_classifier.labelled.is_only_copy,
    )

    sample = sample.without_copies()
    old_probabilities = answers.probabilities[sample.documents.positions]
    classifier = imitating(sample, old_classifier.scheme, old_probabilities)
    return replace(
        classifier,
        labelled=labelled,
        covered=_covered_topics(old_classifier, new.snapshot.learned, sample.documents),
        abstains=old_classifier.abstains,
        is_calibrated=old_classifier.is_calibrated,
    )


def _with_new_keys(labelled: KnownLabels, keys: Ints, labels: Ints) -> KnownLabels:
    """Know the labelled documents by the digests of their bags of words in the new fit too.

    The digest of a text stays as it was, but that of a bag changes with the fit's vocabulary.
    """
    # An empty bag has the key zero. That stands for no key, so it would match other documents.
    is_kept = (labels >= 0) & (keys != 0)
    return labelled.including(keys[is_kept], labels[is_kept])


def _covered_topics(old_classifier: LabelClassifier, new: Learned, sample: Block) -> Mask:
    """Mark the new topics that the labels cover.

    Those are the topics that come from a covered one, and those with a labelled document.
    """
    assert new.origins is not None
    covered = np.array([old_classifier.covered[list(origins)].any() for origins in new.origins])
    is_labelled = sample.metadata["labels"] >= 0
    covered[sample.metadata["topics"][is_labelled]] = True
    return covered
