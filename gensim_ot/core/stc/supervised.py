"""MedSTC's default solver, and the method that builds it: STC with a max-margin classifier."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.core.arrays import Floats, Ints, membership, shares, stratified_sample
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet, labelled_sample
from gensim_ot.core.solver import Initialization, Step
from gensim_ot.core.stc import max_margin
from gensim_ot.core.stc.max_margin import MeanCodes
from gensim_ot.core.stc.penalties import StcOptions
from gensim_ot.core.stc.unsupervised import Stc, StcSolver, StcStatistics

# These two give the defaults of C and ℓ, free of the data's units.
_SVM_STRENGTH = 0.3  # C / ℓ, which is a usual SVM's C, for codes that sum to one
_HINGE_PRICE = 2.0  # C ℓ, the price of a whole margin, as a multiple of a mean document's weight

# A step on the linearised hinge runs away once h outweighs what a document pays for its code.
_LARGEST_SUBGRADIENT = 0.5  # as a share of that price
_KEPT_CODES = 4_000  # the documents whose mean codes a finished model keeps, at most about


@dataclass(frozen=True, eq=False)
class Labels:
    """A corpus's labels, as numbers."""

    classes: tuple[Hashable, ...]  # an update's new ones follow the old
    by_document: Ints  # a place in `classes`, or -1 for a document without a label


class MedStcStatistics(NamedTuple):
    """`StcStatistics`, and the codes of the documents that the SVM is fitted to.

    Each of those documents has a row of its own, so that the blocks' statistics add up.
    """

    by_word: Floats
    weight: float
    objective: float
    codes: sparse.csr_matrix  # the SVM's documents by topics
    code_counts: Floats  # by row: how many codes it sums. Minibatches make that a fraction.


@dataclass(frozen=True, eq=False, kw_only=True)
class MedStcSolver(StcSolver):
    """Solves max-margin supervised STC (Zhu and Xing, 2011).

    The problem is, over the codes, the topics and a classifier ``η``::

        min  STC's objective + ½ ‖η‖² + C Σ_d max_y [ ℓ 1(y ≠ y_d) + (η_y - η_{y_d}) · θ_d ]

    In `local_step`, the hinge's subgradient ``h`` steers the document codes, and through them the
    topics. `global_step` improves the topics as STC does, and fits ``η`` to those codes by an SVM.
    A step along a subgradient can raise the objective.
    """

    tolerance = 0.02  # stricter than STC's, since the labels steer the topics only gradually
    # Of a code's largest entry. The SVM is much faster without the entries below it.
    negligible: ClassVar[float] = 1e-3

    label_weight: float  # C
    margin: float  # ℓ
    classes: tuple[Hashable, ...]
    classifier: Floats | None  # η, classes by topics
    kept: MeanCodes  # they stand for the earlier documents in an update
    svm_positions: Ints | None = None  # in training: the documents that the SVM is fitted to
    svm_labels: Ints | None = None  # and their labels

    @classmethod
    def supervising(cls, solver: StcSolver, options: StcOptions, labels: Labels) -> MedStcSolver:
        """Return a solver with an unsupervised one's topics, ready to learn from labels."""
        objective = solver.objective
        price = _HINGE_PRICE * objective.words * objective.unit
        default_weight = (price * _SVM_STRENGTH) ** 0.5 / objective.code_size
        default_margin = (price / _SVM_STRENGTH) ** 0.5 * objective.code_size
        inherited = {field.name: getattr(solver, field.name) for field in fields(solver)}
        supervised = cls(
            **inherited,
            label_weight=options.label_weight or default_weight,
            margin=options.margin or default_margin,
            classes=labels.classes,
            classifier=None,
            kept=MeanCodes.none(len(solver.topics)),
        )
        return supervised.with_labels(labels)

    def with_labels(self, labels: Labels) -> MedStcSolver:
        """Take the labels of a fit or an update. New classes make the classifier useless."""
        positions = self._svm_documents(labels)
        return replace(
            self,
            classes=labels.classes,
            classifier=self.classifier if labels.classes == self.classes else None,
            svm_positions=positions,
            svm_labels=labels.by_document[positions],
        )

    # Training.

    def local_step(self, block: Block, cache: Cache) -> MedStcStatistics:  # type: ignore[override]
        """Take STC's step, which `_subgradient` steers, and pick out the codes for the SVM."""
        assert self.svm_positions is not None
        sums = super().local_step(block, cache)
        _, svm_rows, documents = np.intersect1d(
            self.svm_positions, block.positions, assume_unique=True, return_indices=True
        )
        row_of_document = np.full(len(block), -1)
        row_of_document[documents] = svm_rows
        to_rows = membership(row_of_document, len(self.svm_positions))
        return MedStcStatistics(
            by_word=sums.by_word,
            weight=sums.weight,
            objective=sums.objective,
            codes=to_rows @ sparse.csr_matrix(cache["codes"]),
            code_counts=to_rows @ np.ones(len(block), np.float32),
        )

    def global_step(self, statistics: MedStcStatistics) -> Step:  # type: ignore[override]
        """Improve the topics, and fit the classifier to the steered codes."""
        assert self.svm_labels is not None
        sums = StcStatistics(statistics.by_word, statistics.weight, statistics.objective)
        solver, objective = self._with_new_topics(sums)

        has_code = statistics.code_counts > 0
        new_codes = statistics.codes[has_code].toarray() / statistics.code_counts[has_code, None]
        codes, labels = self._after_kept(new_codes, self.svm_labels[has_code])
        if len(np.unique(labels)) < 2:  # early minibatches can miss rare labels
            return Step(solver, objective, inner_converged=False)

        classifier = self._fit_classifier(codes, labels)
        losses, _ = max_margin.hinge(classifier, codes, labels, self.margin)
        objective += np.square(classifier).sum() / 2 + self.label_weight * losses.sum()
        was_steered = self.classifier is not None
        return Step(replace(solver, classifier=classifier), objective, inner_converged=was_steered)

    def finished(self, data: TrainingSet) -> MedStcSolver:
        """Fit the classifier once more, to codes made without labels, as new documents' are."""
        assert self.svm_positions is not None
        assert self.svm_labels is not None
        blocks = data.take(self.svm_positions).split()
        no_codes = self.kept.codes[:0]  # an update may bring no labels
        new_codes = np.vstack([no_codes, *data.workers.map(self.document_codes, blocks)])
        codes, labels = self._after_kept(new_codes, self.svm_labels)
        to_keep = stratified_sample(labels, _KEPT_CODES)
        return replace(
            super().finished(data),
            classifier=self._final_classifier(codes, labels),
            kept=MeanCodes.of(codes[to_keep], labels[to_keep]),
            svm_positions=None,
            svm_labels=None,
        )

    def _hinge_subgradient(self, block: Block, codes: Floats) -> Floats:
        """Return ``h = C (η_{y_d} - η_ŷ)``, documents by topics. It is zero without a label.

        It moves a code towards its class ``y_d``, and away from its strongest rival ``ŷ``.
        """
        classifier = self.trained_classifier
        is_labelled = block.metadata["labels"] >= 0
        labels = block.metadata["labels"][is_labelled]
        _, rivals = max_margin.hinge(classifier, codes[is_labelled], labels, self.margin)
        subgradient = np.zeros(codes.shape, np.float32)
        subgradient[is_labelled] = self.label_weight * (classifier[labels] - classifier[rivals])
        return subgradient

    def _subgradient(self, block: Block, cache: Cache) -> Floats | None:
        """Return the hinge's subgradient, capped, and averaged over the passes."""
        if self.classifier is None:
            return None
        subgradient = self._hinge_subgradient(block, cache["codes"])
        limit = _LARGEST_SUBGRADIENT * block.sizes * self.objective.unit / self.objective.code_size
        strength = np.abs(subgradient).max(axis=1)
        is_too_strong = strength > limit
        subgradient[is_too_strong] *= (limit[is_too_strong] / strength[is_too_strong])[:, None]

        # At the margin the subgradient flips from pass to pass. Its running mean settles.
        cache["steps"] = cache.get("steps", 0) + 1
        mean = cache.get("subgradient", subgradient)
        cache["subgradient"] = mean + (subgradient - mean) / cache["steps"]
        return cache["subgradient"]

    def _svm_documents(self, labels: Labels) -> Ints:
        """Choose the documents that the SVM is fitted to: a sample of the labelled ones."""
        return labelled_sample(labels.by_document)

    def _after_kept(self, codes: Floats, labels: Ints) -> tuple[Floats, Ints]:
        """Return the earlier documents' codes and labels, followed by the given ones."""
        kept_codes, kept_labels = self.kept.by_document()
        return np.concatenate((kept_codes, codes)), np.concatenate((kept_labels, labels))

    def _fit_classifier(self, codes: Floats, labels: Ints) -> Floats:
        return max_margin.fit_classifier(
            codes,
            labels,
            num_classes=len(self.classes),
            weight=self.label_weight,
            margin=self.margin,
            negligible=self.negligible,
        )

    def _final_classifier(self, codes: Floats, labels: Ints) -> Floats:
        """Return the finished model's classifier, given codes that were made without labels."""
        return self._fit_classifier(codes, labels)

    # What the labels have taught.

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

    @property
    def label_relevance(self) -> Floats | float:
        """How much each word says about the labels. Words that came with updates get one."""
        if self.relevance is None:
            return 1.0
        later_words = self.topics.shape[1] - len(self.relevance)
        return np.pad(self.relevance, (0, later_words), constant_values=1)

    @property
    def learned_labels(self) -> Ints:
        """The classes that training has had documents of."""
        return np.unique(self.kept.labels)

    @property
    def topic_labels(self) -> Ints:
        """For each topic, the class whose mean code has most of it."""
        class_sizes = np.bincount(self.kept.labels, self.kept.sizes)
        class_means = self.kept.by_class() / np.maximum(class_sizes, 1)[:, None]
        return class_means.argmax(axis=0)

    # Changes to the topics from outside.

    def renumbered(self, transfer: Floats) -> MedStcSolver:
        """Carry the kept codes and the classifier through `transfer`: new topics by old."""
        codes = self.kept.codes @ transfer.T.astype(np.float32, order="C")
        kept = replace(self.kept, codes=codes)
        has_new_topic = not transfer.any(axis=1).all()
        if self.classifier is None or has_new_topic:
            classifier = None
        elif len(transfer) < len(self.topics):
            kept_codes, kept_labels = kept.by_document()
            classifier = self._fit_classifier(kept_codes, kept_labels)
        else:  # the parts of a topic inherit its weights
            classifier = self.classifier @ shares(transfer).T
        return replace(self, classifier=classifier, kept=kept)

    def with_topics(self, topics: Floats, mass: Floats) -> MedStcSolver:
        """Hold the given topics, for which the classifier and the kept codes mean nothing."""
        solver = super().with_topics(topics, mass)
        return replace(solver, classifier=None, kept=MeanCodes.none(len(topics)))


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
        """Return a trained solver, ready to learn from an update's documents and labels."""
        return earlier.resume(data).with_labels(self._labels(data))

    def _labels(self, data: TrainingSet) -> Labels:
        return Labels(self.classes, data.corpus.metadata["labels"])
