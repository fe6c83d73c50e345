"""MedSTC's classifier ``η``: its hinge loss, its SVM, and the codes that a model keeps for it."""

from __future__ import annotations

import threading
import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, one_hot
from gensim_ot.core.geometry import clustering

_SVM_TOLERANCE = 0.1  # liblinear's own default
_DOCUMENTS_PER_MEAN = 4  # at least, unless a class has fewer

_liblinear_lock = threading.Lock()  # it has one random generator for the whole process


def score(classifier: Floats, codes: Floats) -> Floats:
    """Return ``η_y · θ_d``, documents by classes.

    A matrix product would round differently for a document alone and in a batch. This does not.
    """
    return np.einsum("dk,ck->dc", codes, classifier)


def hinge(classifier: Floats, codes: Floats, labels: Ints, margin: float) -> tuple[Floats, Ints]:
    """Return each document's hinge loss, and the class ``ŷ`` that attains it.

    The loss is ``max_y [ℓ 1(y ≠ y_d) + (η_y - η_{y_d}) · θ_d]``, where ``ℓ`` is the `margin`.
    """
    documents = np.arange(len(codes))
    scores = score(classifier, codes)
    losses = margin + scores - scores[documents, labels, None]
    losses[documents, labels] = 0
    return losses.max(axis=1), losses.argmax(axis=1)


def fit_classifier(
    codes: Floats,
    labels: Ints,
    num_classes: int,
    weight: float,
    margin: float,
    negligible: float = 0.0,
) -> Floats:
    """Minimise ``½ ‖η‖² + weight Σ_d hinge_d``, and return ``η``: classes by topics.

    That is Crammer and Singer's multiclass SVM, which scikit-learn solves. Entries below the share
    `negligible` of their code's largest count as zero.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    # scikit-learn's margin is one, and its tolerances suit features of about that size. So the
    # problem is scaled to those, and its solution is scaled back.
    codes = codes.astype(np.float64)
    code_size = float(codes.sum(axis=1).mean()) or 1.0
    is_kept = codes >= negligible * codes.max(axis=1, keepdims=True)
    features = sparse.csr_matrix(codes * is_kept / code_size)
    svm = LinearSVC(
        multi_class="crammer_singer",
        C=weight / margin * code_size**2,
        fit_intercept=False,
        dual=True,
        tol=_SVM_TOLERANCE,
        random_state=0,
    )
    with _liblinear_lock, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # judged by a limit that it ignores
        warnings.filterwarnings("ignore", "The number of unique classes")
        rows = svm.fit(features, labels).coef_

    if len(rows) == 1:  # for two classes it gives η₁ - η₀, and the optimum has η₀ = -η₁
        rows = np.vstack((-rows, rows)) / 2
    classifier = np.zeros((num_classes, codes.shape[1]))
    classifier[svm.classes_] = rows
    return classifier * (margin / code_size)


@dataclass(frozen=True, eq=False)
class MeanCodes:
    """Labelled documents' codes, averaged in small groups that each have one class.

    A model keeps them, so that the classifier of an update remembers the earlier documents. They
    give no single document's code away.
    """

    codes: Floats  # groups by topics
    labels: Ints  # by group
    sizes: Ints  # by group: its number of documents

    @classmethod
    def none(cls, num_topics: int) -> MeanCodes:
        """Return the means of no documents."""
        return cls(
            codes=np.empty((0, num_topics), np.float32),
            labels=np.empty(0, np.int64),
            sizes=np.empty(0, np.int64),
        )

    @classmethod
    def of(cls, codes: Floats, labels: Ints) -> MeanCodes:
        """Average runs of documents that have one class, and much the same two largest topics."""
        num_topics = codes.shape[1]
        if not len(labels):
            return cls.none(num_topics)
        leading_topics = np.argsort(-codes, axis=1)[:, :2]
        order = np.lexsort((*leading_topics.T[::-1], labels))  # the last key sorts first
        codes = codes[order]
        groups, group_labels = _runs_within_classes(labels[order])
        sizes = np.bincount(groups)
        means = (clustering.sums(codes, groups) / sizes[:, None]).astype(np.float32)

        # The mean of one document, or of its copies, would be its code. Only its topic is kept.
        differs_from_mean = ~np.isclose(codes, means[groups]).all(axis=1)
        is_single = np.bincount(groups, differs_from_mean) == 0
        singles = means[is_single]
        main_topics = one_hot(singles.argmax(axis=1), num_topics)
        means[is_single] = main_topics * singles.sum(axis=1, keepdims=True)
        return cls(codes=means, labels=group_labels, sizes=sizes)

    def by_document(self) -> tuple[Floats, Ints]:
        """Return a code and a label for each document: those of its group."""
        return self.codes.repeat(self.sizes, axis=0), self.labels.repeat(self.sizes)

    def by_class(self) -> Floats:
        """Return the sum of each class's codes."""
        return clustering.sums(self.codes * self.sizes[:, None], self.labels)


def _runs_within_classes(labels: Ints) -> tuple[Ints, Ints]:
    """Cut sorted labels into even runs. Return each document's run, and each run's label."""
    class_sizes = np.bincount(labels)
    runs = np.where(class_sizes > 0, np.maximum(class_sizes // _DOCUMENTS_PER_MEAN, 1), 0)
    first_document = class_sizes.cumsum() - class_sizes
    first_run = runs.cumsum() - runs
    rank_in_class = np.arange(len(labels)) - first_document[labels]
    run_in_class = rank_in_class * runs[labels] // class_sizes[labels]
    return first_run[labels] + run_in_class, np.arange(len(runs)).repeat(runs)
