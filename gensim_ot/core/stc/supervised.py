"""Max-margin supervised STC (Zhu and Xing, 2011).

To STC's objective it adds ``½ ‖η‖² + C Σ_d max_y [ℓ 1(y ≠ y_d) + (η_y - η_{y_d}) · θ_d]``. The
hinge's subgradient ``h`` steers the document codes, and through them the topics.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, Mask, shares, stratified_sample
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet, labelled_sample
from gensim_ot.core.solver import Initialization, Step
from gensim_ot.core.stc import max_margin, unsupervised
from gensim_ot.core.stc.max_margin import MeanCodes
from gensim_ot.core.stc.penalties import StcOptions
from gensim_ot.core.stc.unsupervised import Stc, StcSolver

# The defaults, free of units: the SVM's C for codes that sum to one, and the price of a whole
# margin as a share of a mean document's weight.
_SVM_STRENGTH, _HINGE_PRICE = 0.3, 2.0
# A step on the linearised hinge runs away once h outweighs what a document pays for its code.
_LARGEST_SUBGRADIENT = 0.5
_KEPT_CODES = 4_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A corpus's labels."""

    classes: tuple[Hashable, ...]  # an update's new ones follow the old
    by_document: Ints  # a place in `classes`, or -1


class MedStcStatistics(NamedTuple):
    """STC's sums, and the codes of the SVM's sample, each in a row of its own so that they add."""

    by_word: Floats
    weight: float
    objective: float
    codes: sparse.csr_matrix
    coded: Floats  # by row: how many codes its row sums


@dataclass(frozen=True, eq=False, kw_only=True)
class MedStcSolver(StcSolver):
    """Alternates steered codes, topics and the classifier."""

    # Of a code's largest entry. The SVM is much faster without the entries below it.
    negligible: ClassVar[float] = 1e-3

    label_weight: float  # C
    margin: float  # ℓ
    classes: tuple[Hashable, ...]
    classifier: Floats | None  # η, classes by topics
    kept: MeanCodes  # they speak for the earlier documents in an update
    sample_positions: Ints | None = None  # in training: the documents that the SVM is fitted to
    sample_labels: Ints | None = None

    @classmethod
    def supervising(cls, start: StcSolver, options: StcOptions, labels: Labels) -> MedStcSolver:
        """Add labels to an unsupervised start."""
        o = start.objective
        price = _HINGE_PRICE * o.words * o.unit  # C ℓ; and C / ℓ is the SVM's C
        return cls(
            **{field.name: getattr(start, field.name) for field in fields(start)},
            label_weight=options.label_weight or (price * _SVM_STRENGTH) ** 0.5 / o.code_size,
            margin=options.margin or (price / _SVM_STRENGTH) ** 0.5 * o.code_size,
            classes=labels.classes,
            classifier=None,
            kept=MeanCodes.none(len(start.topics)),
        ).with_labels(labels)

    def with_labels(self, labels: Labels) -> MedStcSolver:
        """Take the classes of a fit or an update."""
        positions = self._svm_documents(labels)
        return replace(
            self,
            classes=labels.classes,
            classifier=self.classifier if labels.classes == self.classes else None,
            sample_positions=positions,
            sample_labels=labels.by_document[positions],
        )

    def local_step(self, block: Block, cache: Cache) -> MedStcStatistics:  # type: ignore[override]
        """Steer each labelled code towards its class, and away from its strongest rival."""
        sums = super().local_step(block, cache)
        return MedStcStatistics(*sums, *self._sample_codes(block, cache["codes"]))

    def global_step(self, statistics: MedStcStatistics) -> Step:  # type: ignore[override]
        """Improve the topics, and fit the classifier to the steered codes."""
        solver, objective = self._with_new_topics(unsupervised.StcStatistics(*statistics[:-2]))
        coded = statistics.coded > 0
        codes = statistics.codes[coded].toarray() / statistics.coded[coded, None]
        codes, labels = self._with_kept(codes, coded)
        if len(np.unique(labels)) < 2:  # early minibatches can miss rare labels
            return Step(solver, objective, inner_converged=False)
        classifier = self._fit_classifier(codes, labels)
        losses, _ = max_margin.hinge(classifier, codes, labels, self.margin)
        objective += np.square(classifier).sum() / 2 + self.label_weight * losses.sum()
        solver = replace(solver, classifier=classifier)
        return Step(solver, objective, inner_converged=self.classifier is not None)

    def finished(self, data: TrainingSet) -> MedStcSolver:
        """Fit the classifier once more, to codes made without labels, as new documents' are."""
        assert self.sample_positions is not None
        parts = data.workers.map(self.document_codes, data.take(self.sample_positions).split())
        codes, labels = self._with_kept(np.vstack((self.kept.codes[:0], *parts)), slice(None))
        kept = stratified_sample(labels, _KEPT_CODES)
        return replace(
            super().finished(data),
            classifier=self._final_classifier(codes, labels),
            kept=MeanCodes.of(codes[kept], labels[kept]),
            sample_positions=None,
            sample_labels=None,
        )

    @property
    def label_relevance(self) -> Floats | float:
        """By word: how much it says about the labels."""
        if self.relevance is None:
            return 1.0
        later = self.topics.shape[1] - len(self.relevance)
        return np.pad(self.relevance, (0, later), constant_values=1)

    @property
    def learned_labels(self) -> Ints:
        """The classes that training has had documents of."""
        return np.unique(self.kept.labels)

    @property
    def topic_labels(self) -> Ints:
        """By topic: the class whose earlier documents use it most."""
        sizes = np.maximum(np.bincount(self.kept.labels, self.kept.sizes), 1)
        return (self.kept.by_class() / sizes[:, None]).argmax(axis=0)

    @property
    def trained_classifier(self) -> Floats:
        """``η``, or an error that says why there is none."""
        if self.classifier is None:
            raise RuntimeError(
                "These topics have no classifier, since they were set from outside. "
                "Call update(corpus, labels=labels)."
            )
        return self.classifier

    def class_scores(self, block: Block) -> Floats:
        """Return ``η · θ``, documents by classes."""
        return max_margin.score(self.trained_classifier, self.document_codes(block))

    def renumbered(self, transfer: Floats) -> MedStcSolver:
        """Move the kept codes along with the topics, and the classifier unless one is new."""
        codes = self.kept.codes @ transfer.T.astype(np.float32, order="C")
        kept, classifier = replace(self.kept, codes=codes), None
        if self.classifier is not None and transfer.any(axis=1).all():
            if len(transfer) < len(self.topics):
                classifier = self._fit_classifier(*kept.by_document())
            else:  # the parts of a topic speak for its classes
                classifier = self.classifier @ shares(transfer).T
        return replace(self, classifier=classifier, kept=kept)

    def with_topics(self, topics: Floats, mass: Floats) -> MedStcSolver:
        """Hold the given topics, for which the classifier and its codes mean nothing."""
        solver = replace(super().with_topics(topics, mass), classifier=None)
        return replace(solver, kept=MeanCodes.none(len(topics)))

    def _hinge_subgradient(self, block: Block, codes: Floats) -> Floats:
        """Return ``h``, documents by topics."""
        labels, classifier = block.metadata["labels"], self.trained_classifier
        known, subgradient = labels >= 0, self._no_subgradient(block)
        _, rivals = max_margin.hinge(classifier, codes[known], labels[known], self.margin)
        subgradient[known] = self.label_weight * (classifier[labels[known]] - classifier[rivals])
        return subgradient

    def _subgradient(self, block: Block, cache: Cache) -> Floats:
        """Cap the hinge's subgradient, and average it over the passes."""
        if self.classifier is None:
            return self._no_subgradient(block)
        subgradient = self._hinge_subgradient(block, cache["codes"])
        limit = _LARGEST_SUBGRADIENT * block.sizes * self.objective.unit / self.objective.code_size
        strength = np.abs(subgradient).max(axis=1)
        strong = strength > limit
        subgradient[strong] *= (limit[strong] / strength[strong])[:, None]
        # At the margin the subgradient flips from pass to pass. Its running mean settles.
        cache["steps"] = cache.get("steps", 0) + 1
        mean = cache.get("subgradient", subgradient)
        cache["subgradient"] = mean + (subgradient - mean) / cache["steps"]
        return cache["subgradient"]

    def _svm_documents(self, labels: Labels) -> Ints:
        return labelled_sample(labels.by_document)

    def _final_classifier(self, codes: Floats, labels: Ints) -> Floats:
        return self._fit_classifier(codes, labels)

    def _sample_codes(self, block: Block, codes: Floats) -> tuple[sparse.csr_matrix, Floats]:
        sample = self.sample_positions
        assert sample is not None
        _, rows, own = np.intersect1d(sample, block.positions, True, return_indices=True)
        shape = len(sample), len(block)
        choice = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, own)), shape=shape)
        return choice @ sparse.csr_matrix(codes), choice @ np.ones(len(block), np.float32)

    def _with_kept(self, codes: Floats, rows: Mask | slice) -> tuple[Floats, Ints]:
        assert self.sample_labels is not None
        kept_codes, kept_labels = self.kept.by_document()
        labels = np.concatenate((kept_labels, self.sample_labels[rows]))
        return np.concatenate((kept_codes, codes)), labels

    def _fit_classifier(self, codes: Floats, labels: Ints) -> Floats:
        terms = len(self.classes), self.label_weight, self.margin
        return max_margin.fit_classifier(codes, labels, *terms, self.negligible)


@dataclass(frozen=True)
class MedStc(Stc):
    """The method of `MedStcModel`: STC's first topics, which labels then steer."""

    supervised_class: ClassVar[type[MedStcSolver]] = MedStcSolver

    classes: tuple[Hashable, ...]  # what the corpus's labels are places in

    def first_solver(self, data: TrainingSet, geometry: None, initial: Initialization) -> StcSolver:
        """Add the labels to STC's first solver."""
        solver = super().first_solver(data, geometry, initial)
        return self.supervised_class.supervising(solver, self.options, self._labels(data))

    def resumed_solver(self, data: TrainingSet, earlier: Any) -> MedStcSolver:
        """Also take the update's labels."""
        return earlier.resume(data).with_labels(self._labels(data))

    def _labels(self, data: TrainingSet) -> Labels:
        return Labels(self.classes, data.corpus.metadata["labels"])
