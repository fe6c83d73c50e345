"""Reads the user's labels."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np

from gensim_ot.support.arrays import Ints, Mask

Classes = tuple[Hashable, ...]


def read_labels(labels: Any, has_words: Mask, earlier: Classes) -> tuple[Classes, Ints]:
    """Return the classes, new ones last, and each document's position among them, or -1.

    A document without words counts as unlabelled, since it has no code to classify.
    """
    if isinstance(labels, (str, bytes, Mapping, Set)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"labels must be a list with one label per document; got {type(labels).__name__}."
        )
    labels = list(labels)
    if len(labels) != len(has_words):
        raise ValueError(
            f"There are {len(labels)} labels for {len(has_words)} documents. Give one label per "
            "document, in the corpus's order, with None for a document that has none."
        )
    for position, label in enumerate(labels):
        _check(label, position)
    labels = [label if used else None for label, used in zip(labels, has_words, strict=True)]
    known = {*earlier, None}
    new = [label for label in dict.fromkeys(labels) if label not in known]
    with contextlib.suppress(TypeError):  # labels of mixed types stay in the order met
        new = sorted(new)
    classes = (*earlier, *new)
    positions = {label: position for position, label in enumerate(classes)}
    return classes, np.array([positions.get(label, -1) for label in labels], dtype=np.int64)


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
