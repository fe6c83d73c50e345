"""Checks the labels that a user passes to a call, and numbers their classes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from gensim_ot.analysis.missing import is_missing
from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.labels.scheme import Classes, LabelScheme
from gensim_ot.core.messages import warn
from gensim_ot.core.stc.supervised import Labels
from gensim_ot.core.workers import Workers

_SEVERAL = (list, Set, np.ndarray)  # the types of a label with several codes; a tuple is one code


class EncodedLabels(NamedTuple):
    """Some documents' labels as numbers, and what the numbers stand for."""

    scheme: LabelScheme
    by_document: Ints


def encode_labels(
    labels: Iterable[Hashable], earlier: Classes, *, mixed_by_repr: bool = False
) -> Labels:
    """Replace each label by its place among the classes, and ``None`` by -1.

    The classes are the `earlier` ones, and then any new ones, sorted. New ones of mixed types,
    which cannot be compared, stay in the order met, or are sorted by their ``repr``.
    """
    # The labels are read once, and not held. So they are first numbered in the order met.
    met: list[Any] = list(earlier)
    numbers = {None: -1} | {label: number for number, label in enumerate(earlier)}

    def number_of(label: Hashable) -> int:
        if label not in numbers:
            numbers[label] = len(met)
            met.append(label)
        return numbers[label]

    in_order_met = np.fromiter(map(number_of, labels), np.int32)

    new = met[len(earlier) :]
    try:
        new = sorted(new)
    except TypeError:
        if mixed_by_repr:
            new = sorted(new, key=repr)
    classes = (*earlier, *new)
    places = np.argsort([numbers[label] for label in classes])
    by_document = np.append(places, -1).astype(np.int32)[in_order_met]
    return Labels(classes=classes, by_document=by_document)


def encode_by_position(
    labels: Mapping[int, Hashable], earlier: Classes, count: int
) -> EncodedLabels:
    """Encode the labels of some of `count` documents. The `earlier` classes come first.

    If any label is a set, all are taken for sets. The order in which the documents were labelled
    has no bearing on the numbers.
    """
    given = {position: label for position, label in labels.items() if label is not None}
    by_document = np.full(count, -1)
    if not any(isinstance(label, frozenset) for label in given.values()):
        encoded = encode_labels(given.values(), earlier, mixed_by_repr=True)
        by_document[list(given)] = encoded.by_document
        return EncodedLabels(LabelScheme(encoded.classes), by_document)

    sets = [as_set(label) for label in given.values()]
    classes = encode_labels(chain.from_iterable(sets), earlier, mixed_by_repr=True).classes
    places = {value: place for place, value in enumerate(classes)}
    distinct = sorted(set(sets), key=lambda label: sorted(places[value] for value in label))
    by_document[list(given)] = encode_labels(sets, tuple(distinct)).by_document
    scheme = LabelScheme(classes, is_multilabel=True, sets=tuple(distinct))
    return EncodedLabels(scheme, by_document)


def as_set(label: Any) -> frozenset[Hashable]:
    """Return the classes of a label of either kind."""
    if isinstance(label, np.ndarray):
        label = label.tolist()
    return frozenset(label if isinstance(label, _SEVERAL) else [label])


def warn_of_lookalikes(scheme: LabelScheme) -> None:
    """Warn of a class that is probably another one, or several, written in another way."""
    names = [name for name in scheme.classes if isinstance(name, str)]
    first_spellings: dict[str, str] = {}
    for name in names:
        first = first_spellings.setdefault(name.strip().casefold(), name)
        if first != name:
            warn(f"{first!r} and {name!r} count as two codes. If they are one, spell them alike.")
            return
    for name in names:
        parts = [part.strip().casefold() for part in name.split(";")]
        if len(parts) > 1 and first_spellings.keys() >= set(parts):
            warn(f"{name!r} counts as one code. If it is several, give them as a list.")
            return


def decode_labels(labels: Ints, classes: Classes) -> list[Hashable]:
    """Return the user's value for each label, and ``None`` for -1."""
    values = (*classes, None)
    return [values[label] for label in labels.tolist()]


def labels_of_corpus(
    labels: Any, corpus: ParsedCorpus, workers: Workers, earlier: Classes
) -> Labels:
    """Check and encode the labels that MedSTC trains on: one for each document of a corpus.

    A document without words counts as unlabelled, since it has no STC code to classify.
    """
    if not _is_sequence(labels):
        raise TypeError(
            f"labels must be a list with one label per document; got {type(labels).__name__}."
        )
    has_words = corpus.sizes(workers) > 0

    def usable_labels() -> Iterator[Hashable]:
        for position, label in enumerate(labels):
            if isinstance(label, _SEVERAL) and not isinstance(label, Hashable):
                raise TypeError(
                    f"Document {position} has the label {label!r}, and MedSTC trains on one code "
                    "to a document. For several, give the labels to a fitted model's label."
                )
            _check_label(label, position)
            is_usable = position < len(has_words) and has_words[position]
            yield label if is_usable else None

    encoded = encode_labels(usable_labels(), earlier)
    if len(encoded.by_document) != len(has_words):
        raise ValueError(
            f"There are {len(encoded.by_document)} labels for {len(has_words)} documents. Give "
            "one label per document, in the corpus's order, with None for a document that has none."
        )
    return encoded


def labels_by_position(name: str, labels: Any, count: int) -> dict[int, Hashable]:
    """Check the argument `name`, a list or a mapping of labels, for a corpus of `count` documents.

    A missing value in a list is left out. In a mapping it becomes ``None``, which takes an earlier
    label away. A list or a set of codes becomes a frozenset.
    """
    if labels is None:
        return {}
    if hasattr(labels, "columns"):
        raise TypeError(
            f"{name} is a table. Give each document a code, or a list of its codes' names, such "
            'as ["Delay", "Refund"].'
        )
    if isinstance(labels, Mapping):
        by_position = _from_mapping(name, labels, count)
    elif _is_sequence(labels):
        by_position = _from_list(name, list(labels), count)
    else:
        raise TypeError(
            f"{name} must be a list with one label per document, or a mapping from positions; "
            f"got {type(labels).__name__}."
        )
    _check_not_ticks(name, list(by_position.values()))
    return {position: _checked_label(label, position) for position, label in by_position.items()}


def _from_mapping(name: str, labels: Mapping[Any, Any], count: int) -> dict[int, Hashable]:
    by_position = {}
    for position, label in labels.items():
        if not (isinstance(position, Integral) and 0 <= int(position) < count):
            raise IndexError(f"{name} has the position {position!r}. Use 0 to {count - 1:,}.")
        by_position[int(position)] = None if is_missing(label) else label
    return by_position


def _from_list(name: str, labels: list[Any], count: int) -> dict[int, Hashable]:
    if len(labels) != count:
        raise ValueError(
            f"{name} has {len(labels):,} values for {count:,} documents. Give one per document, "
            "with None where it has no label, or a mapping from positions."
        )
    return {position: label for position, label in enumerate(labels) if not is_missing(label)}


def _is_sequence(labels: Any) -> bool:
    """Say whether iterating over something can give a label for each document in turn."""
    return isinstance(labels, Iterable) and not isinstance(labels, (str, bytes, Mapping, Set))


def _check_not_ticks(name: str, labels: list[Any]) -> None:
    """Refuse rows of zeros and ones, which would pass for the codes 0 and 1."""
    are_rows = len(labels) > 1 and all(isinstance(row, (list, np.ndarray)) for row in labels)
    if not are_rows or {len(row) for row in labels} != {len(labels[0])} or len(labels[0]) < 2:
        return
    if all(np.isscalar(cell) and cell in (0, 1) for row in labels for cell in row):
        raise ValueError(
            f"{name} has a row of zeros and ones for each document. Give each a list of its "
            'codes\' names, such as ["Delay", "Refund"].'
        )


def _checked_label(label: Any, position: int) -> Hashable:
    """Return a label as one value that can be looked up."""
    if not isinstance(label, _SEVERAL):
        _check_label(label, position)
        return label
    for code in label:
        if is_missing(code):
            raise ValueError(
                f"Document {position} has the label {label!r}, in which a code is missing. Leave "
                "it out: an empty list says that no code applies."
            )
        _check_label(code, position)
    return as_set(label)


def _check_label(label: Any, position: int) -> None:
    """Refuse a label that cannot be looked up: one that is not hashable, or is NaN."""
    try:
        hash(label)
    except TypeError as error:
        raise TypeError(
            f"Document {position} has the label {label!r}, which is not hashable. A code is a "
            "string, a number or a tuple."
        ) from error
    try:
        equals_itself = bool(label == label)
    except TypeError:  # pandas.NA refuses to say
        equals_itself = False
    if not equals_itself:
        raise ValueError(
            f"Document {position} has the label {label!r}. Use None, not NaN, for a document "
            "without a label."
        )
