"""Says what a label stands for: one class or, in multilabel classification, a set of them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gensim_ot.core.arrays import Floats, Ints, one_hot

Classes = tuple[Hashable, ...]
"""The user's own value for each class."""


@dataclass(frozen=True)
class LabelScheme:
    """The user's classes, and the labels that are made of them.

    A label is always one number: a place in `values`, or -1 for a document that has no label. So
    labels are stored, merged and sampled in one way, whatever they stand for.
    """

    classes: Classes
    is_multilabel: bool = False
    # If so, the sets of classes that documents were given. One of them may be empty.
    sets: tuple[frozenset[Hashable], ...] = ()

    @property
    def values(self) -> tuple[Hashable, ...]:
        """What each label stands for."""
        return self.sets if self.is_multilabel else self.classes

    def indicators(self, labels: Ints) -> Floats:
        """Return documents by classes, with a one for each class of a document's label."""
        if not self.is_multilabel:
            return one_hot(labels, len(self.classes))
        return self._members[labels].astype(np.float32)

    @cached_property
    def _members(self) -> Floats:
        """The sets by classes, and then an empty row for the label -1."""
        places = {value: place for place, value in enumerate(self.classes)}
        members = np.zeros((len(self.sets) + 1, len(self.classes)), bool)
        for label, classes in enumerate(self.sets):
            members[label, [places[value] for value in classes]] = True
        return members
