"""MedSTC's classifier, which is scikit-learn's SVM, and the mean codes that are kept for it."""

from __future__ import annotations

import threading
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.geometry import clustering

_TOLERANCE = 0.1  # liblinear's own default
_liblinear_lock = threading.Lock()  # it has one random generator for the whole process
_DOCUMENTS = 4  # in a mean, at least


def fit_classifier(
    codes: Floats,
    labels: Ints,
    num_classes: int,
    weight: float,
    margin: float,
    negligible: float = 0.0,
) -> Floats:
    """Minimise ``½ ‖η‖² + weight Σ hinge``, and return ``η``: classes by topics.

    Entries below the share `negligible` of their code's largest count as zero.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # Its margin is one, and its tolerances suit features of about that size.
    codes = codes.astype(np.float64)
    size = float(codes.sum(axis=1).mean()) or 1.0
    kept = codes >= negligible * codes.max(axis=1, keepdims=True)
    svm = LinearSVC(
        multi_class="crammer_singer",
        C=weight / margin * size**2,
        fit_intercept=False,
        dual=True,
        tol=_TOLERANCE,
        random_state=0,
    )
    with _liblinear_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # judged by a limit that it ignores
        warnings.filterwarnings("ignore", "The number of unique classes")
        rows = svm.fit(sparse.csr_matrix(codes * kept / size), labels).coef_
    classifier = np.zeros((num_classes, codes.shape[1]))
    # For two classes there is one row, η₁ - η₀, and the optimum has η₀ = -η₁.
    classifier[svm.classes_] = np.vstack((-rows, rows)) / 2 if len(rows) == 1 else rows
    return classifier * (margin / size)


def score(classifier: Floats, codes: Floats) -> Floats:
    """Return documents by classes, rounded the same for a document alone or in a batch."""
    return np.einsum("dk,ck->dc", codes, classifier)


def hinge(classifier: Floats, codes: Floats, labels: Ints, margin: float) -> tuple[Floats, Ints]:
    """Return each document's hinge loss, and the class ``ŷ`` that attains it."""
    scores, documents = score(classifier, codes), np.arange(len(codes))
    losses = margin + scores - scores[documents, labels, None]
    losses[documents, labels] = 0
    return losses.max(axis=1), losses.argmax(axis=1)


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
        # Of one document, or of its copies, only the topic is kept.
        differs = ~np.isclose(codes[order], means[groups]).all(axis=1)
        is_one = np.bincount(groups, differs) == 0
        alone = means[is_one]
        means[is_one] = np.eye(codes.shape[1])[alone.argmax(1)] * alone.sum(1, keepdims=True)
        return cls(means, np.arange(len(runs)).repeat(runs), sizes)

    def by_document(self) -> tuple[Floats, Ints]:
        """Return a code and a label for each document."""
        return self.codes.repeat(self.sizes, axis=0), self.labels.repeat(self.sizes)

    def by_class(self) -> Floats:
        """Return the sum of each class's codes."""
        return clustering.sums(self.codes * self.sizes[:, None], self.labels)
