"""STC's default solver, and the method that builds it. `core.stc` states the objective."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from gensim_ot.core.arrays import Floats, shares
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import Cache
from gensim_ot.core.corpus.training_set import TrainingSet
from gensim_ot.core.corpus.weighting import weigh, word_relevance
from gensim_ot.core.kernels import sparse_coding
from gensim_ot.core.kernels.product import Padded
from gensim_ot.core.kernels.rows import Documents
from gensim_ot.core.kernels.sparse_coding import Coefficients
from gensim_ot.core.solver import CountingSolver, Initialization, Method, Step
from gensim_ot.core.stc.penalties import LEAST_FLOOR, Objective, StcOptions, derive_objective
from gensim_ot.core.workers import tiles

if TYPE_CHECKING:
    from typing_extensions import Self

# Training.
_TRAINING_WARM_UP_STEPS = 6  # few, since each pass improves the codes further
_LEAST_SMOOTHING = 1e-9  # of the corpus's weight; a zero in a topic would stay for ever
_TILE_ENTRIES = 2**19  # of the topics that are worked on at once, since that is in float64

# Coding a document with finished topics.
_CODING_WARM_UP_STEPS = 20
_MOST_ROUNDS = 100  # the paper's limit
_CODE_TOLERANCE = 5e-3  # the relative change of θ in a round at which it is done


class StcStatistics(NamedTuple):
    """What the topic step needs of some documents. Each field is a sum over them."""

    # Words by two by padded topics: Σ w s β / μ, the weight that a topic explains, and Σ s.
    by_word: Floats
    weight: float  # Σ w
    objective: float


@dataclass(frozen=True, eq=False, kw_only=True)
class StcSolver(CountingSolver):
    """Solves sparse topical coding by block coordinate descent.

    The problem is, over codes ``θ, s ≥ 0`` and topics ``β_k`` on the simplex::

        min  Σ_d { λ R(θ) + Σ_n [ μ_n - w_n log μ_n + γ ‖s_n - θ‖² + ρ R(s_n) ] } - Σ a log β

    where ``μ_n = floor + s_n · β_n``. The last term is not in the paper: its pseudo-counts ``a``
    smooth the topics, and in an update they also stand for the earlier documents.

    In each pass, `local_step` takes one round on every document's codes, and `global_step` then
    improves the topics. Neither raises the objective.
    """

    tolerance = 0.05  # smaller moves do not change which documents belong together

    objective: Objective
    relevance: Floats | None  # by word: how much it says about the labels, or the first topics

    # Training.

    def local_step(self, block: Block, cache: Cache) -> StcStatistics:
        """Improve the block's codes from where the last pass left them, and sum them by word."""
        if "codes" not in cache:
            cache["documents"] = self._weighted(block)
            cache["codes"] = self._first_codes(block, cache["documents"])
        documents = cache["documents"]
        residuals = self._improve_codes(block, cache)
        by_word, objective = sparse_coding.topic_sums(
            documents, self._beta, self._coefficients, cache["codes"], residuals
        )
        _, _, weights = documents
        return StcStatistics(by_word, float(weights.sum(dtype=np.float64)), objective)

    def global_step(self, statistics: StcStatistics) -> Step:
        """Move each topic to the minimum of a bound on the Poisson loss."""
        solver, objective = self._with_new_topics(statistics)
        return Step(solver, objective)

    @property
    def prior_counts(self) -> Floats | float:
        """The earlier documents as pseudo-counts, with the smoothing that they brought."""
        if self.prior is None:
            return 0.0
        smoothing = self.objective.smoothing * self.prior.mass.mean()
        return self.prior.topics * (self.prior.mass[:, None] + smoothing)

    def _first_codes(self, block: Block, documents: Documents) -> Floats:
        """Return rough codes, moved towards the topics that any embeddings favour."""
        codes = sparse_coding.warm_up(
            documents, self._beta, self._coefficients, _TRAINING_WARM_UP_STEPS
        )
        odds = self.embedding_odds(block)
        if odds is None:
            return codes
        return shares(codes * odds) * codes.sum(axis=1, keepdims=True)

    def _improve_codes(self, block: Block, cache: Cache) -> Floats:
        """Take one round on the cached codes, in place, and return the words' residuals."""
        return sparse_coding.improve_codes(
            cache["documents"],
            self._beta,
            self._coefficients,
            cache["codes"],
            rounds=1,
            subgradient=self._subgradient(block, cache),
        )

    def _subgradient(self, block: Block, cache: Cache) -> Floats | None:
        """Return ``h``, by which labels steer the codes. Plain STC has none."""
        return None

    def _with_new_topics(self, statistics: StcStatistics) -> tuple[Self, float]:
        """Return the solver with better topics, and the whole objective at the old ones."""
        num_topics, num_words = self.topics.shape
        explained = statistics.by_word[:, 0, :num_topics]
        code_sums = statistics.by_word[:, 1, :num_topics]
        smoothing = max(self.objective.smoothing, _LEAST_SMOOTHING)
        even_counts = smoothing * statistics.weight / self.topics.size
        earlier_counts = np.broadcast_to(self.prior_counts, self.topics.shape)

        topics = np.empty_like(self.topics)
        objective = statistics.objective
        for tile in tiles(num_topics, _TILE_ENTRIES // num_words + 1):
            pseudo_counts = np.add(earlier_counts[tile], even_counts, dtype=np.float64, order="C")
            topics[tile] = sparse_coding.poisson_topics(
                expected_counts=np.add(pseudo_counts, explained[:, tile].T, order="C"),
                code_sums=np.ascontiguousarray(code_sums[:, tile].T, np.float64),
            )
            objective -= (pseudo_counts * np.log(self.topics[tile])).sum()
        mass = explained.sum(axis=0, dtype=np.float64)
        return self.with_counted_topics(topics, mass), float(objective)

    # Coding documents with the topics as they are.

    def document_codes(self, block: Block) -> Floats:
        """Return ``θ``, documents by topics."""
        theta, _ = self._encode(block, self._weighted(block))
        return theta

    def word_codes(self, block: Block) -> Floats:
        """Return ``s``, the block's entries by topics."""
        _, s = self.codes(block)
        return s

    def codes(self, block: Block) -> tuple[Floats, Floats]:
        """Return ``θ`` and ``s`` from one solve."""
        documents = self._weighted(block)
        theta, residuals = self._encode(block, documents)
        s = sparse_coding.word_codes(documents, self._beta, self._coefficients, theta, residuals)
        return theta, s

    def proportions(self, block: Block) -> Floats:
        """Return the document codes, scaled to sum to one."""
        return shares(self.document_codes(block))

    def memberships(self, block: Block) -> Floats:
        """Return cheap proportions: the first codes, less what l2 leaves in every topic."""
        codes = self._first_codes(block, self._weighted(block))
        return shares(codes - codes.min(axis=1, keepdims=True))

    def word_shares(self, block: Block) -> Floats:
        """Split each word by the part that each topic plays in its reconstruction."""
        return shares(self.word_codes(block) * self._beta.table[block.words])

    def _encode(self, block: Block, documents: Documents) -> tuple[Floats, Floats]:
        """Return ``θ`` and the words' residuals, for a block and its weighted `documents`."""
        codes, residuals = self._solve(documents, self._coefficients)
        # The floor can explain all of a few rare words, which would leave them without a topic.
        is_blank = (codes.max(axis=1, initial=0) == 0) & (block.sizes > 0)
        if self.objective.smoothing and is_blank.any():
            blanks = self._weighted(block.select(is_blank))
            blank_codes, blank_residuals = self._solve(blanks, self._coefficients_without_floor)
            codes[is_blank] = blank_codes
            residuals[is_blank[block.rows]] = blank_residuals
        return codes, residuals

    def _solve(self, documents: Documents, coefficients: Coefficients) -> tuple[Floats, Floats]:
        """Find ``θ`` and the words' residuals from nothing."""
        codes = sparse_coding.warm_up(documents, self._beta, coefficients, _CODING_WARM_UP_STEPS)
        residuals = self._converge(documents, coefficients, codes)
        return codes, residuals

    def _converge(self, documents: Documents, coefficients: Coefficients, codes: Floats) -> Floats:
        """Improve codes in place until they settle, and return the words' residuals."""
        return sparse_coding.improve_codes(
            documents,
            self._beta,
            coefficients,
            codes,
            rounds=_MOST_ROUNDS,
            tolerance=self.tolerance if self.stops_by_objective else _CODE_TOLERANCE,
            by_objective=self.stops_by_objective,
        )

    # The problem, as the kernels take it.

    def _weighted(self, block: Block) -> Documents:
        """Return the block's arrays, with the weights ``w`` that the codes reconstruct."""
        if self.objective.tfidf:
            block = weigh(self.frequencies.log_tfidf(block), self.relevance)
        return block.arrays

    @cached_property
    def _beta(self) -> Padded:
        """The topics, as words by topics."""
        return Padded.of(self.topics.T)

    @cached_property
    def _coefficients(self) -> Coefficients:
        objective = self.objective
        word_l1, word_l2 = _l1_and_l2(objective.word_penalty, objective.word_norm)
        document_l1, document_l2 = _l1_and_l2(objective.document_penalty, objective.document_norm)
        return Coefficients(
            coupling=np.float32(objective.coupling),
            word_l1=word_l1,
            word_l2=word_l2,
            document_l1=document_l1,
            document_l2=document_l2,
            floor=np.float32(objective.floor),
        )

    @property
    def _coefficients_without_floor(self) -> Coefficients:
        """The coefficients for a document of a few rare words.

        They also have the λ of a single word. The default follows the length of the corpus's
        documents, and would crush the code of a much shorter one.
        """
        per_word = np.float32(1 / self.objective.words)
        return self._coefficients._replace(
            floor=np.float32(LEAST_FLOOR * self.objective.unit),
            document_l1=self._coefficients.document_l1 * per_word,
            document_l2=self._coefficients.document_l2 * per_word,
        )


def _l1_and_l2(penalty: float, norm: str) -> tuple[np.float32, np.float32]:
    """Return a penalty's coefficients on the l1 and on the l2 norm, of which one is zero."""
    if norm == "l1":
        return np.float32(penalty), np.float32(0)
    return np.float32(0), np.float32(penalty)


@dataclass(frozen=True)
class Stc(Method):
    """The method of `StcModel`."""

    solver_class: ClassVar[type[StcSolver]] = StcSolver

    options: StcOptions

    def first_solver(self, data: TrainingSet, geometry: None, initial: Initialization) -> StcSolver:
        """Return a solver whose topics are the means of the first clusters."""
        labels = data.sample.metadata.get("labels")
        groups = initial.topics if labels is None else labels
        frequencies = data.frequencies
        relevance, (topics, mass) = data.workers.together(
            partial(word_relevance, initial.parts, groups),
            partial(initial.mean_topics, data.rng("spare topics")),
        )
        objective = derive_objective(
            self.options, data.sample, frequencies, topics, mass, supervised=labels is not None
        )
        # The masses are in counts, and training will add to them in the objective's weights.
        sample_weight = objective.unit * len(data.sample.words)
        return self.solver_class(
            topics=topics,
            mass=mass * (sample_weight / mass.sum()),
            frequencies=frequencies,
            mixed=initial.mixed,
            objective=objective,
            relevance=relevance,
        )
