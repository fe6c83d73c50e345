"""Reads the user's labels."""

import contextlib
from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import starmap
from typing import Any

import numpy as np

from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.solvers.stc.supervised import Labels
from gensim_ot.support.workers import Workers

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
