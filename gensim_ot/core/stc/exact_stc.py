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
    """Solves the paper's problem, with its rounds and its stopping rule.

    The problem is, over codes ``θ, s ≥ 0`` and topics ``β_k`` on the simplex::

        min  Σ_d { λ R(θ) + Σ_n [ μ_n - w_n log μ_n + γ ‖s_n - θ‖² + ρ R(s_n) ] }

    Each pass solves for the codes of all documents, and then improves the topics. A document's
    rounds, and training itself, stop when the objective changes by less than `tolerance` of itself.
    """

    tolerance = 1e-5
    stops_by_objective = True
    takes_minibatches = False

    def _improve_codes(self, block: Block, cache: Cache) -> Floats:
        """Take rounds on the cached codes until they settle."""
        return self._converge(cache["documents"], self._coefficients, cache["codes"])


@dataclass(frozen=True, eq=False, kw_only=True)
class ExactMedStcSolver(ExactStcSolver, MedStcSolver):
    """Solves `MedStcSolver`'s problem as the paper does.

    The hinge's subgradient steers the codes as it is, with no cap and no averaging. The SVM sees
    the codes of all labelled documents, with all of their entries.
    """

    negligible = 0.0

    def _improve_codes(self, block: Block, cache: Cache) -> Floats:
        """Take a fixed number of rounds, each under the subgradient at the latest codes."""
        if self.classifier is None:
            return super()._improve_codes(block, cache)
        codes = cache["codes"]
        for _ in range(_STEERED_ROUNDS):
            residuals = sparse_coding.improve_codes(
                cache["documents"],
                self._beta,
                self._coefficients,
                codes,
                rounds=1,
                subgradient=self._hinge_subgradient(block, codes),
                scales=False,  # under an uncapped subgradient, scaling runs away
            )
        return residuals

    def _svm_documents(self, labels: Labels) -> Ints:
        """Choose every labelled document."""
        return np.flatnonzero(labels.by_document >= 0)

    def _final_classifier(self, codes: Floats, labels: Ints) -> Floats:
        """Keep the last pass's classifier, if there was a pass."""
        if self.classifier is None:
            return self._fit_classifier(codes, labels)
        return self.classifier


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
