"""STC and MedSTC as Zhu and Xing (2011) train them, without the default solvers' shortcuts.

The objective is the default solvers' with no smoothing, and so with no floor to speak of.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from gensim_ot.core.arrays import Floats, Ints
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.kernels import sparse_coding
from gensim_ot.core.stc.supervised import Labels, MedStc, MedStcSolver
from gensim_ot.core.stc.unsupervised import Stc, StcSolver

_STEERED_ROUNDS = 10  # in a pass. Subgradient steps do not settle, so no tolerance can end them.


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactStcSolver(StcSolver):
    """Each pass solves for the codes of all documents, and then improves the topics."""

    tolerance = 1e-5
    stops_by_objective = True
    takes_minibatches = False

    def _improve(self, problem: sparse_coding.Problem, block: Block, cache: Cache) -> Floats:
        return self._converge(problem, block, cache["codes"])


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactMedStcSolver(ExactStcSolver, MedStcSolver):
    """The hinge's own subgradient steers the codes, and the SVM sees all of them, whole."""

    negligible = 0.0

    def _improve(self, problem: sparse_coding.Problem, block: Block, cache: Cache) -> Floats:
        """Take the paper's updates alone: under the hinge's subgradient, scaling runs away."""
        if self.classifier is None:
            return super()._improve(problem, block, cache)
        codes = cache["codes"]
        for _ in range(_STEERED_ROUNDS):
            subgradient = self._hinge_subgradient(block, codes)
            residuals = sparse_coding.improve_codes(
                *problem, subgradient, codes, 1, 0.0, scales=False
            )
        return residuals

    def _svm_documents(self, labels: Labels) -> Ints:
        return np.flatnonzero(labels.by_document >= 0)

    def _final_classifier(self, codes: Floats, labels: Ints) -> Floats:
        """Keep the last pass's, if there was a pass."""
        return self._fit_classifier(codes, labels) if self.classifier is None else self.classifier


class ExactStc(Stc):
    """The method of ``StcModel(exact=True)``."""

    cleans = False
    has_background = False
    solver_class = ExactStcSolver


class ExactMedStc(MedStc):
    """The method of ``MedStcModel(exact=True)``."""

    cleans = False
    has_background = False
    solver_class = ExactStcSolver
    supervised_class = ExactMedStcSolver
