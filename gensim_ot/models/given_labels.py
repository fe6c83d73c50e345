"""Reads the user's labels."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import starmap
from numbers import Integral
from typing import Any

import numpy as np

from gensim_ot.analysis.missing import is_missing
from gensim_ot.core.arrays import Ints, first_copies
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.repeated_text import bag_hashes
from gensim_ot.core.privacy import FEW_TEXTS
from gensim_ot.core.stc.supervised import Labels
from gensim_ot.core.workers import Workers

Classes = tuple[Hashable, ...]


def labels_of_corpus(
    labels: Any, corpus: ParsedCorpus, workers: Workers, earlier: Classes
) -> Labels:
    """Give each label a number; new classes follow the `earlier` ones.

    A document without words counts as unlabelled, since it has no code to classify.
    """
    if isinstance(labels, (str, bytes, Mapping, Set)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"labels must be a list with one label per document; got {type(labels).__name__}."
        )
    has_words = corpus.sizes(workers) > 0
    numbers: dict[Hashable, int] = {None: -1} | {label: n for n, label in enumerate(earlier)}

    def number(position: int, label: Any) -> int:
        _check(label, position)
        used = position < len(has_words) and has_words[position]
        return numbers.setdefault(label, len(numbers) - 1) if used else -1

    met = np.fromiter(starmap(number, enumerate(labels)), np.int32)
    if len(met) != len(has_words):
        raise ValueError(
            f"There are {len(met)} labels for {len(has_words)} documents. Give one label per "
            "document, in the corpus's order, with None for a document that has none."
        )
    new: list[Any] = list(numbers)[1 + len(earlier) :]
    with contextlib.suppress(TypeError):  # labels of mixed types stay in the order met
        new = sorted(new)
    classes = (*earlier, *new)
    places = np.append(np.argsort([numbers[label] for label in classes]), -1)
    return Labels(classes, places.astype(np.int32)[met])


def without_tiny_classes(labels: Ints, corpus: ParsedCorpus, workers: Workers) -> Ints:
    """Take away the labels of a class that has one text, in a corpus that is mostly labelled.

    No other document would join it, so its topic would be that text's words.
    """
    sizes = np.bincount(labels + 1)
    is_small = np.append(sizes[1:] < FEW_TEXTS, False)
    rows = np.flatnonzero(is_small[labels])
    if len(labels) < FEW_TEXTS or sizes[0] > len(labels) / 2 or not len(rows):
        return labels
    hashes = bag_hashes(corpus.take(rows, workers)) + labels[rows].astype(np.uint64)
    distinct = np.bincount(labels[rows], first_copies(hashes), len(is_small))
    kept = np.where((is_small & (distinct == 1))[labels], -1, labels).astype(labels.dtype)
    return kept if len(np.unique(kept[kept >= 0])) > 1 else labels


def _check(label: Any, position: int) -> None:
    try:
        hash(label)
    except TypeError as error:
        raise TypeError(
            f"Document {position} has the label {label!r}, which is not hashable. Give each "
            "document one string, number or tuple."
        ) from error
    with contextlib.suppress(TypeError):  # pandas.NA refuses to say whether it equals itself
        if label == label:
            return
    raise ValueError(
        f"Document {position} has the label {label!r}. Use None, not NaN, for a document "
        "without a label."
    )


def given_labels(name: str, labels: Any, count: int) -> dict[int, Hashable]:
    """Return labels by position, from a list or a mapping. Only a mapping's may be ``None``."""
    if labels is None:
        return {}
    if isinstance(labels, (str, bytes, Set)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"{name} must be a list with one label per document, or a mapping from positions; "
            f"got {type(labels).__name__}."
        )
    if isinstance(labels, Mapping):
        if strangers := [
            p for p in labels if not (isinstance(p, Integral) and 0 <= int(p) < count)
        ]:
            raise IndexError(f"{name} has the position {strangers[0]!r}. Use 0 to {count - 1:,}.")
        found = {int(place): None if is_missing(own) else own for place, own in labels.items()}
    elif len(labels := list(labels)) == count:
        found = {place: own for place, own in enumerate(labels) if not is_missing(own)}
    else:
        raise ValueError(
            f"{name} has {len(labels):,} values for {count:,} documents. Give one per document, "
            "with None where it has no label, or a mapping from positions."
        )
    for position, label in found.items():
        _check(label, position)
    return found


def joined(earlier: Iterable[Hashable], labels: Iterable[Hashable]) -> Classes:
    """Return the earlier classes, and then any new ones in order."""
    earlier = tuple(earlier)
    new: list[Any] = list(dict.fromkeys(labels).keys() - {None, *earlier})
    try:
        return (*earlier, *sorted(new))
    except TypeError:  # of mixed types
        return (*earlier, *sorted(new, key=repr))


def numbered(labels: Mapping[int, Hashable], classes: Classes, count: int) -> Ints:
    """Return each document's place among the classes, or -1."""
    places, found = {None: -1} | {own: n for n, own in enumerate(classes)}, np.full(count, -1)
    found[list(labels)] = [places[label] for label in labels.values()]
    return found
