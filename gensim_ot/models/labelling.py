"""Adds the labels of one call to those that a model has, so that none is lost."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import KnownLabels, LabelClassifier
from gensim_ot.core.messages import counted, warn
from gensim_ot.models import coded
from gensim_ot.models.given_labels import Classes, joined, numbered


class AllLabels(NamedTuple):
    """The labels so far, of a corpus and of any documents outside it."""

    codes: Classes
    by_document: Ints  # places among the codes, or -1
    labelled: KnownLabels
    outside: Block | None  # the labelled documents that the corpus lacks


def all_labels(
    classifier: LabelClassifier | None,
    keys: Ints,
    given: Mapping[int, Hashable],
    codebook: Iterable[Hashable],
) -> AllLabels:
    """Join a classifier's labels and the `given` ones, which replace or remove them."""
    earlier = classifier.labelled if classifier else KnownLabels.none()
    earlier_codes = classifier.codes if classifier else ()

    # A copy of a document that is labelled anew follows it.
    own_keys = coded.own_keys(keys)
    is_renewed = np.isin(own_keys, own_keys[list(given)])
    found = np.where(is_renewed, -1, coded.labels_in(keys, earlier))
    inside = {row: earlier_codes[found[row]] for row in np.flatnonzero(found >= 0).tolist()}
    inside.update(given)
    is_outside = ~np.isin(earlier.keys, keys)
    outside = dict(enumerate(earlier_codes[code] for code in earlier.codes[is_outside]))

    codes = joined(codebook, [*inside.values(), *outside.values()])
    by_document = numbered(inside, codes, len(keys))
    labelled = KnownLabels.none().including(
        earlier.keys[is_outside], numbered(outside, codes, len(outside))
    )
    examples = _examples_among(earlier.examples, labelled)
    labelled = coded.with_labels(labelled, keys, by_document)
    by_document = np.where(by_document >= 0, by_document, coded.labels_in(keys, labelled))
    return AllLabels(codes, by_document, labelled, examples)


def check_earlier_labels(
    earlier: KnownLabels, given: Mapping[int, Hashable], has_texts: bool
) -> None:
    """Refuse a call that cannot know the model's labels again, or say what became of them."""
    examples = earlier.examples
    if not has_texts and examples is not None and examples.metadata["keys"][:, 0].any():
        raise ValueError("The earlier labels are known by their texts. Pass texts= here too.")
    if not earlier.are_incomplete:
        return
    labels = counted(earlier.count, "label")
    cause = f"This model learned from {labels} before it was saved, and a file keeps no labels."
    if sum(label is not None for label in given.values()) < earlier.count - len(earlier.keys):
        raise ValueError(
            f"{cause} Give them again, with the new ones. To start from these labels alone, pass "
            "replace=True."
        )
    warn(
        f"{cause} It now learns from the labels of this call alone. If you meant that, pass "
        "replace=True."
    )


def warn_of_unused_labels(labels: AllLabels, keys: Ints) -> None:
    """Say which labels will not hold as they were given."""
    own_keys = coded.own_keys(keys)
    rows = np.flatnonzero(labels.by_document >= 0)
    if empty := int(np.count_nonzero(own_keys[rows] == 0)):
        warn(f"Left out {counted(empty, 'label')} of empty documents, which nothing tells apart.")

    rows = rows[own_keys[rows] != 0]
    given, held = labels.by_document[rows], labels.labelled.find(own_keys[rows])
    if len(overruled := np.flatnonzero(given != held)):
        first, last = labels.codes[given[overruled[0]]], labels.codes[held[overruled[0]]]
        warn(
            f"{counted(len(overruled), 'labelled text')} came again with another label, such as "
            f"{first!r} and then {last!r}. Both are learned, and any further copy gets the last."
        )

    held_outside = 0 if labels.outside is None else len(labels.outside)
    if unlearned := int(np.count_nonzero(~np.isin(labels.labelled.keys, keys))) - held_outside:
        warn(
            f"This corpus lacks the documents of {counted(unlearned, 'earlier label')}, or the "
            "model knows none of their words. They keep their labels, but are not learned from."
        )


def _examples_among(examples: Block | None, labelled: KnownLabels) -> Block | None:
    """Return the kept documents that have one of some labels, with that label's present number."""
    if examples is None:
        return None
    labels = labelled.find(coded.own_keys(examples.metadata["keys"]))
    return examples.with_metadata(labels=labels).select(labels >= 0) if labels.max() >= 0 else None


def with_examples(labelled: KnownLabels, sample: Block) -> KnownLabels:
    """Keep a sample's labelled documents beside their labels."""
    is_labelled = sample.metadata["labels"] >= 0
    examples = sample.select(is_labelled) if is_labelled.any() else None
    return replace(labelled, examples=examples, is_only_copy=True)
