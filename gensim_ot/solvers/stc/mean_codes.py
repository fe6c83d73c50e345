"""What MedSTC keeps of its labelled documents: means of a few similar codes, and none alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.geometry import clustering
from gensim_ot.support.arrays import Floats, Ints

_DOCUMENTS = 4  # in a mean, at least


@dataclass(frozen=True, eq=False)
class MeanCodes:
    """Each mean is of one class."""

    codes: Floats
    labels: Ints
    sizes: Ints  # in documents

    @classmethod
    def none(cls, num_topics: int) -> MeanCodes:
        """Return those of no document."""
        return cls(np.empty((0, num_topics), np.float32), *np.empty((2, 0), np.int64))

    @classmethod
    def of(cls, codes: Floats, labels: Ints) -> MeanCodes:
        """Average runs of documents that have one class, and the same two largest topics."""
        if not len(labels):
            return cls.none(codes.shape[1])
        largest = np.argsort(-codes, axis=1)[:, :2]
        order = np.lexsort((*largest.T[::-1], labels))
        members = np.bincount(labels)
        runs = np.where(members > 0, np.maximum(members // _DOCUMENTS, 1), 0)
        own = labels[order]
        ranks = np.arange(len(own)) - (members.cumsum() - members)[own]
        groups = (runs.cumsum() - runs)[own] + ranks * runs[own] // members[own]
        sizes = np.bincount(groups)
        means = (clustering.sums(codes[order], groups) / sizes[:, None]).astype(np.float32)
        # Of a class with one document, only the topic is kept.
        alone = means[sizes == 1]
        means[sizes == 1] = np.eye(codes.shape[1])[alone.argmax(1)] * alone.sum(1, keepdims=True)
        return cls(means, np.arange(len(runs)).repeat(runs), sizes)

    def by_document(self) -> tuple[Floats, Ints]:
        """Return a code and a label for each document."""
        return self.codes.repeat(self.sizes, axis=0), self.labels.repeat(self.sizes)

    def by_class(self) -> Floats:
        """Return the sum of each class's codes."""
        return clustering.sums(self.codes * self.sizes[:, None], self.labels)
