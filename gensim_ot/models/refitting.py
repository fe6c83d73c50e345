"""Carries an old model's numbers, names and labels over to a new fit of the same documents."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.compat.redaction import without_lost_names
from gensim_ot.explore.alignment import LEAST_SIMILARITY, link_kind, word_similarity
from gensim_ot.explore.passages import bags_of
from gensim_ot.explore.table import Table
from gensim_ot.inference.coder import Coder
from gensim_ot.inference.fit import Fit
from gensim_ot.models import coded, labelling
from gensim_ot.models.query import Query
from gensim_ot.support.alerts import either, warn
from gensim_ot.support.arrays import Floats, Ints, Mask, membership, one_hot
from gensim_ot.training import succession
from gensim_ot.training.coding import imitating

_MOST_LISTED = 10
_ANY_FIT = 1e-9  # a document of a dropped topic has a typicality of zero


class Reading(NamedTuple):
    """A fit, and the documents in its own words."""

    query: Query
    corpus: Any

    def main_topics(self) -> Ints:
        """Return each document's or passage's largest topic, or -1 if it belongs to none."""
        batches = self.query.mixtures(bags_of(self.corpus), with_typicality=True)
        return np.concatenate([batch.main_topics(_ANY_FIT) for batch in batches])

    def of(self, fit: Fit) -> Reading:
        """Read the same documents with another fit."""
        return self._replace(query=replace(self.query, fit=fit))


def with_old_numbers(
    old: Query, with_themes: Query, topics: Ints, new: Reading, seeded: Ints
) -> tuple[Fit, Table]:
    """Renumber and name the new topics. Also return what became of each old one.

    `with_themes` is the old fit with further topics for its reported themes, and it gave the
    documents their `topics`.
    """
    old_fit, new_fit = old.fit, new.query.fit
    old_count, new_count = len(old_fit.tokens), len(new_fit.tokens)
    old_members = membership(np.where(topics < old_count, topics, -1), old_count)
    new_members = membership(new.main_topics(), new_count)
    shared = (old_members @ new_members.T).toarray().astype(np.float64)
    # An old model gives even the documents of an unknown theme its nearest topic.
    similarity = word_similarity(with_themes.side(), new.query.side())[:old_count]
    shared *= similarity >= LEAST_SIMILARITY

    numbers, matches = succession.matching_numbers(shared, seeded)
    order = numbers.argsort()
    shared = shared[:, order]
    sizes = old_members.getnnz(axis=1), new_members.getnnz(axis=1)[order]
    heirs = (one_hot(matches[order], old_count).T > 0) & succession.carries_on(shared, *sizes)
    heirs[seeded, seeded] = True
    links = heirs | succession.links_between(shared, *sizes)

    fit = succession.succeeding(new_fit, old_fit.lineage, numbers, heirs, links)
    fit = without_lost_names(fit, set(old_fit.columns.words) - set(fit.columns.words))
    return fit, _table(old, new.of(fit).query, links, shared, sizes)


def known_labels(old: Reading, texts: Any) -> list[Any] | None:
    """Return each document's label, or None for one without, unless saving has dropped some."""
    coder = old.query.fit.coder
    if coder is None or coder.labelled.are_incomplete:
        return None
    keys = coded.keys_of(old.query, old.corpus, texts)
    return coded.names_of(coded.labels_in(keys, coder.labelled), coder)


def carried_coder(old: Reading, new: Reading, texts: Any, seed: int) -> Coder:
    """Teach a classifier in the new fit's words to answer as the old one does.

    That needs no labels, which a loaded model lacks. A labelled document keeps its own.
    """
    earlier = coded.coder_of(old.query)
    answers = coded.code(old.query, old.corpus, texts)
    labels = np.where(answers.is_labelled, answers.codes, -1)
    sample, keys = coded.gather(new.query, new.corpus, texts, labels, seed)

    # The digest of a text stays as it was, but that of a bag of words does not.
    labelled = earlier.labelled
    given = labelled.find(coded.keys_of(old.query, old.corpus, texts)[:, 1])
    labelled = labelled.including(keys[given >= 0, 1], given[given >= 0])
    labelled = labelling.with_examples(labelled, sample.documents)
    labelled = replace(
        labelled, count=earlier.labelled.count, is_only_copy=earlier.labelled.is_only_copy
    )

    sample = sample.without_copies()
    coder = imitating(sample, earlier.codes, answers.probabilities[sample.documents.positions])
    lineage = new.query.fit.lineage
    covered = np.array([earlier.covered[list(olds)].any() for olds in lineage.origins])
    metadata = sample.documents.metadata
    covered[metadata["topics"][metadata["labels"] >= 0]] = True
    return replace(
        coder,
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
    cure = either("refit_table says", "The table at the end says")
    warn(f"No topic carries on the {noun} {listed}{more}. {cure} where the texts went.")


def _table(old: Query, new: Query, links: Mask, shared: Floats, sizes: tuple[Ints, Ints]) -> Table:
    old_names, new_names = old.names(), new.names()
    given, kept = old.fit.lineage.names, new.fit.lineage.names

    def row(change: str, before: int | None, topic: int | None, size: float) -> dict[str, Any]:
        name = None if before is None else given[before]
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
