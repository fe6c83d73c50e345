"""Merges the labels of one call with those that a model knows, so that none is lost."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from gensim_ot.analysis.checking import named_classes
from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.labels.classifier import LabelClassifier
from gensim_ot.core.labels.known_labels import TEXT_KEY, KnownLabels, labels_in, main_keys
from gensim_ot.core.labels.scheme import LabelScheme
from gensim_ot.core.messages import counted, warn
from gensim_ot.models.classifier_input import text_key
from gensim_ot.models.label_arguments import as_set, encode_by_position, encode_labels


class MergedLabels(NamedTuple):
    """All the labels so far: of a corpus's documents, and of any documents outside it."""

    scheme: LabelScheme  # the codebook's classes, and then any others that still have a label
    by_document: Ints  # the corpus's labels
    labelled: KnownLabels  # all of them, by key
    outside: Block | None  # the labelled documents that were kept, and that the corpus lacks


def merge_labels(
    classifier: LabelClassifier | None,
    keys: Ints,
    given: Mapping[int, Hashable],
    codebook: Iterable[Hashable] = (),
) -> MergedLabels:
    """Join any classifier's labels with the `given` ones, which replace or remove them.

    `keys` has the pair of keys of each of the corpus's documents. The classes are numbered anew.
    """
    earlier = classifier.labelled if classifier else KnownLabels.none()
    earlier_values = classifier.scheme.values if classifier else ()
    size = len(keys)

    # A document that is labelled anew loses its earlier label, and so do its copies.
    document_keys = main_keys(keys)
    is_relabelled = np.isin(document_keys, document_keys[list(given)])
    kept = np.where(is_relabelled, -1, labels_in(keys, earlier))
    values = {row: earlier_values[kept[row]] for row in np.flatnonzero(kept >= 0).tolist()}
    values.update(given)

    # The labels of documents outside the corpus are encoded as if those came after it.
    is_outside = ~np.isin(earlier.keys, keys)
    outside_keys = earlier.keys[is_outside]
    for row, label in enumerate(earlier.labels[is_outside], start=size):
        values[row] = earlier_values[label]
    encoded = encode_by_position(values, tuple(codebook), size + len(outside_keys))
    inside_labels = encoded.by_document[:size]
    outside_labels = encoded.by_document[size:]

    outside = KnownLabels.none().including(outside_keys, outside_labels)
    labelled = outside.with_documents(keys, inside_labels)
    with_copies = np.where(inside_labels >= 0, inside_labels, labels_in(keys, labelled))
    return MergedLabels(
        scheme=encoded.scheme,
        by_document=with_copies,
        labelled=labelled,
        outside=_examples_among(earlier.examples, outside),
    )


def with_examples(labelled: KnownLabels, sample: Block) -> KnownLabels:
    """Keep a sample's labelled documents beside their labels, for a later call that lacks them."""
    is_labelled = sample.metadata["labels"] >= 0
    examples = sample.select(is_labelled) if is_labelled.any() else None
    return replace(labelled, examples=examples, is_only_copy=True)


def knowing_texts(
    classifier: LabelClassifier, texts: list[str], labels: Iterable[Hashable]
) -> LabelClassifier:
    """Let a classifier that knows its labelled documents by their words know their texts too."""
    scheme = classifier.scheme
    classes = set(scheme.classes)
    if scheme.is_multilabel:
        usable = [as_set(label) if as_set(label) <= classes else None for label in labels]
        encoded = encode_labels(usable, earlier=scheme.sets)
        scheme = replace(scheme, sets=cast("tuple[frozenset[Hashable], ...]", encoded.classes))
    else:
        known = (label if label in classes else None for label in labels)
        encoded = encode_labels(known, earlier=scheme.classes)

    keys = np.zeros((len(texts), 2), np.int64)
    keys[:, TEXT_KEY] = [text_key(text) for text in texts]
    labelled = classifier.labelled.with_documents(keys, encoded.by_document)
    # There are more keys, but no more labels.
    labelled = replace(labelled, count=classifier.labelled.count)
    return replace(classifier, scheme=scheme, labelled=labelled)


def check_enough_codes(scheme: LabelScheme, has_codebook: bool) -> None:
    """Refuse labels that tell no two documents apart."""
    if not scheme.is_multilabel and len(scheme.classes) < 2:
        raise ValueError(
            f"Coding needs at least two codes, and got {len(scheme.classes)}. Label some "
            "documents that have another, or give a codebook."
        )
    if scheme.is_multilabel and len(scheme.sets) < 2 and not has_codebook:
        raise ValueError(
            "All the labels are the same, so there is nothing to learn. Label some documents that "
            "have other codes or none, or give a codebook."
        )


def check_earlier_labels(
    earlier: KnownLabels, given: Mapping[int, Hashable], has_texts: bool
) -> None:
    """Refuse a call that would lose earlier labels, or say that it starts without them.

    That happens if it lacks the texts by which they are known, or if saving has dropped them.
    """
    examples = earlier.examples
    needs_texts = examples is not None and examples.metadata["keys"][:, TEXT_KEY].any()
    if needs_texts and not has_texts:
        raise ValueError("The earlier labels are known by their texts. Pass texts= here too.")
    if not earlier.are_incomplete:
        return

    cause = (
        f"This model learned from {counted(earlier.count, 'label')} before it was saved, and a "
        "file keeps no labels."
    )
    num_given = sum(label is not None for label in given.values())
    num_dropped = earlier.count - len(earlier.keys)
    if num_given < num_dropped:
        raise ValueError(
            f"{cause} Give them again, with the new ones. To start from these labels alone, pass "
            "replace=True."
        )
    warn(
        f"{cause} It now learns from the labels of this call alone. If you meant that, pass "
        "replace=True."
    )


def warn_of_unused_labels(merged: MergedLabels, keys: Ints) -> None:
    """Say which labels will not hold as they were given."""
    document_keys = main_keys(keys)
    is_labelled = merged.by_document >= 0
    has_key = document_keys != 0

    num_empty = int(np.count_nonzero(is_labelled & ~has_key))
    if num_empty:
        labels = counted(num_empty, "label")
        warn(f"Left out {labels} of empty documents, which nothing tells apart.")

    given = merged.by_document[is_labelled & has_key]
    remembered = merged.labelled.find(document_keys[is_labelled & has_key])
    overruled = np.flatnonzero(given != remembered)
    if len(overruled):
        scheme = merged.scheme
        both = np.array([given[overruled[0]], remembered[overruled[0]]])
        first, last = named_classes(scheme.indicators(both) > 0, scheme)
        warn(
            f"{counted(len(overruled), 'labelled text')} came again with another label, such as "
            f"{first!r} and then {last!r}. Both are learned, and any further copy gets the last."
        )

    num_outside = int(np.count_nonzero(~np.isin(merged.labelled.keys, keys)))
    num_kept = 0 if merged.outside is None else len(merged.outside)
    if num_outside != num_kept:
        labels = counted(num_outside - num_kept, "earlier label")
        warn(
            f"This corpus lacks the documents of {labels}, or the model knows none of their "
            "words. They keep their labels, but are not learned from."
        )


def _examples_among(examples: Block | None, labelled: KnownLabels) -> Block | None:
    """Return the kept documents that `labelled` knows, with the labels that it has for them."""
    if examples is None:
        return None
    labels = labelled.find(main_keys(examples.metadata["keys"]))
    is_known = labels >= 0
    if not is_known.any():
        return None
    return examples.with_metadata(labels=labels).select(is_known)
