"""Max-margin supervised STC (Zhu and Xing, 2011).

To STC's objective it adds ``½ ‖η‖² + C Σ_d max_y [ℓ 1(y ≠ y_d) + (η_y - η_{y_d}) · θ_d]``. The
hinge's subgradient ``h`` steers the document codes, and through them the topics.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.parsed import Cache
from gensim_ot.solvers import max_margin, stc
from gensim_ot.solvers.base import Step, transient
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.relevance import word_relevance
from gensim_ot.solvers.stc import StcSolver
from gensim_ot.support.arrays import Floats, Ints

# The defaults, free of units: the SVM's C for codes that sum to one, and the price of a whole
# margin as a share of a mean document's weight.
_SVM_STRENGTH, _HINGE_PRICE = 0.3, 2.0
# A step on the linearised hinge runs away once h outweighs what a document pays for its code.
_STRONGEST_STEERING = 0.5
_FITTED_CODES, _KEPT_CODES = 20_000, 4_000


class Statistics(NamedTuple):
    """STC's sums, and the witnesses' codes, each in a row of its own so that they add."""

    claimed: Floats
    spent: Floats
    weight: float
    objective: float
    codes: sparse.csr_matrix
    coded: Floats  # by witness: how many codes its row sums


@dataclass(frozen=True, eq=False, kw_only=True)
class MedStcSolver(StcSolver):
    """Alternates steered codes, topics and the classifier."""

    label_weight: float  # C
    margin: float  # ℓ
    relevance: Floats  # by word; from the first fit's labels, and one for later words
    classes: tuple[Hashable, ...]
    classifier: Floats | None  # η, classes by topics
    kept_codes: Floats  # a sample that speaks for the earlier documents in an update
    kept_labels: Ints
    labels: Ints | None = transient()  # by document: its place in `classes`, or -1
    witnesses: Ints | None = transient()  # the documents that the classifier is fitted to

    @classmethod
    def supervising(
        cls,
        job: Job,
        start: StcSolver,
        label_weight: float | None,
        margin: float | None,
        classes: tuple[Hashable, ...],
        labels: Ints,
    ) -> MedStcSolver:
        """Add labels to an unsupervised start."""
        o = start.objective
        price = _HINGE_PRICE * o.words * o.unit  # C ℓ; and C / ℓ is the SVM's C
        return cls(
            topics=start.topics,
            mass=start.mass,
            objective=o,
            frequencies=start.frequencies,
            label_weight=label_weight or (price * _SVM_STRENGTH) ** 0.5 / o.code_size,
            margin=margin or (price / _SVM_STRENGTH) ** 0.5 * o.code_size,
            relevance=word_relevance(job.sample, labels[job.sample.positions]),
            classes=classes,
            classifier=None,
            kept_codes=np.empty((0, len(start.topics)), np.float32),
            kept_labels=np.empty(0, np.int64),
        ).relabelled(classes, labels)

    def relabelled(self, classes: tuple[Hashable, ...], labels: Ints) -> MedStcSolver:
        """Take an update's labels. New classes follow the old."""
        classifier = self.classifier if classes == self.classes else None
        return replace(
            self,
            classes=classes,
            labels=labels,
            witnesses=choose_witnesses(labels),
            classifier=classifier,
        )

    def local_step(self, block: Block, cache: Cache) -> Statistics:  # type: ignore[override]
        """Steer each labelled code towards its class, and away from its strongest rival."""
        labels, codes = self._labels_of(block), self._cached_codes(block, cache)
        known, steering = labels >= 0, self._no_steering(block)
        if self.classifier is not None:
            _, rivals = max_margin.hinge(self.classifier, codes[known], labels[known], self.margin)
            gaps = self.classifier[labels[known]] - self.classifier[rivals]
            steering[known] = self.label_weight * gaps
            limit = (
                _STRONGEST_STEERING * block.sizes * self.objective.unit / self.objective.code_size
            )
            strength = np.abs(steering).max(axis=1)
            strong = strength > limit
            steering[strong] *= (limit[strong] / strength[strong])[:, None]
            # At the margin the subgradient flips from pass to pass. Its running mean settles.
            cache["steps"] = cache.get("steps", 0) + 1
            mean = cache.get("steering", steering)
            steering = cache["steering"] = mean + (steering - mean) / cache["steps"]
        sums = self._steered_step(block, cache, steering)
        return Statistics(*sums, *self._testimony(block, codes))

    def global_step(self, statistics: Statistics) -> Step:  # type: ignore[override]
        """Improve the topics, and fit the classifier to the steered codes."""
        solver, objective = self._with_new_topics(stc.Statistics(*statistics[:-2]))
        coded = statistics.coded > 0
        codes = statistics.codes[coded].toarray() / statistics.coded[coded, None]
        codes, labels = self._with_kept(codes, self._witnesses[coded])
        if len(np.unique(labels)) < 2:  # early minibatches can miss rare labels
            return Step(solver, objective, inner_converged=False)
        classifier = self._fit_classifier(codes, labels)
        losses, _ = max_margin.hinge(classifier, codes, labels, self.margin)
        objective += np.square(classifier).sum() / 2 + self.label_weight * losses.sum()
        solver = replace(solver, classifier=classifier)
        return Step(solver, objective, inner_converged=self.classifier is not None)

    def finished(self, job: Job) -> MedStcSolver:
        """Fit the classifier once more, to codes made without labels, as new documents' are."""
        parts = job.workers.map(self.document_codes, job.take(self._witnesses).split())
        codes, labels = self._with_kept(np.vstack((self.kept_codes[:0], *parts)), self._witnesses)
        kept = max_margin.stratified_sample(labels, _KEPT_CODES)
        return replace(
            super().finished(job),
            classifier=self._fit_classifier(codes, labels),
            kept_codes=codes[kept],
            kept_labels=labels[kept],
        )

    def regrouped(self, heirs: Ints, fresh: Floats) -> MedStcSolver:
        """Move the kept codes along with the topics."""
        kept_codes = self.kept_codes @ np.eye(len(heirs), dtype=np.float32)[heirs]
        return replace(super().regrouped(heirs, fresh), classifier=None, kept_codes=kept_codes)

    def with_topics(self, topics: Floats, mass: Floats) -> MedStcSolver:
        """Hold the given topics, for which the classifier and its codes mean nothing."""
        solver = replace(super().with_topics(topics, mass), classifier=None)
        return replace(solver, kept_codes=self.kept_codes[:0], kept_labels=self.kept_labels[:0])

    def _weighted(self, block: Block) -> Block:
        block = super()._weighted(block)
        known = block.words < len(self.relevance)
        return block.reweighted(
            block.weights * np.where(known, self.relevance.take(block.words, mode="clip"), 1)
        )

    def _labels_of(self, block: Block) -> Ints:
        assert self.labels is not None
        return self.labels[block.positions]

    @property
    def _witnesses(self) -> Ints:
        assert self.witnesses is not None
        return self.witnesses

    def _testimony(self, block: Block, codes: Floats) -> tuple[sparse.csr_matrix, Floats]:
        _, rows, own = np.intersect1d(self._witnesses, block.positions, True, return_indices=True)
        shape = len(self._witnesses), len(block)
        choice = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, own)), shape=shape)
        return choice @ sparse.csr_matrix(codes), choice @ np.ones(len(block), np.float32)

    def _with_kept(self, codes: Floats, positions: Ints) -> tuple[Floats, Ints]:
        assert self.labels is not None
        labels = np.concatenate((self.kept_labels, self.labels[positions]))
        return np.concatenate((self.kept_codes, codes)), labels

    def _fit_classifier(self, codes: Floats, labels: Ints) -> Floats:
        classes = len(self.classes)
        return max_margin.fit_classifier(codes, labels, classes, self.label_weight, self.margin)


def choose_witnesses(labels: Ints) -> Ints:
    """Return the positions of a bounded, stratified sample of the labelled documents."""
    known = np.flatnonzero(labels >= 0)
    return (
        known[max_margin.stratified_sample(labels[known], _FITTED_CODES)] if len(known) else known
    )
