"""The optimal-transport topic model."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, cast

import numpy as np

from gensim_ot.corpus.columns import Columns
from gensim_ot.models.base import TopicModel
from gensim_ot.models.vectors import Pretrained, read_vectors
from gensim_ot.models.vocabulary import count_terms
from gensim_ot.solvers.base import Job, Solver
from gensim_ot.solvers.otlda import Regularizers, TransportSolver
from gensim_ot.solvers.otlda_exact import ExactTransportSolver
from gensim_ot.solvers.otlda_fast import FastTransportSolver
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import optional_number


@dataclass(frozen=True, eq=False)
class _Options:
    regularizers: Regularizers
    exact: bool
    pretrained: Pretrained | None
    cost_matrix: Floats | None


class OTLdaModel(TopicModel):
    """Topics as optimal-transport barycenters of documents, in place of ``LdaModel``.

    This is OTLDA (Huynh, Zhao and Phung, 2020). By default it is a fast approximation, whose
    error `docs/otlda.md` measures; ``exact=True`` is the paper's method.

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int
        The number of topics.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of ``LdaModel`` and ``LdaMulticore``. ``passes`` is a cap, and left
        out means until converged. ``workers`` defaults to the cores available. ``tolerance`` is
        the share of its probability that a topic may still move in a pass when training stops.
    word_vectors : KeyedVectors, Word2Vec, FastText, spaCy Language or Vocab, mapping or array
        Joined with the geometry that is learned from the corpus. An array has a row per word id.
    cost_regularizer : float, optional
        γ of the transport costs between documents and topics, in units of cost.
    proportion_regularizer : float, optional
        γ of the softmax that assigns documents to topics in training.
    topic_regularizer : float, optional
        γ of the barycenters. A larger value gives broader topics.
    exact : bool
        Use a dense cost matrix and converged Sinkhorn iterations. For small corpora.
    cost_matrix : ndarray of shape (num_terms, num_terms), optional
        Your own costs, from a topic's word (row) to a document's word (column). Implies `exact`.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> model = OTLdaModel(common_corpus, num_topics=2, id2word=common_dictionary)
    >>> model.transform(common_corpus).shape
    (9, 2)
    """

    _options_class = _Options
    _options: _Options

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int = 100,
        id2word: Any = None,
        *args: Any,
        word_vectors: Any = None,
        cost_regularizer: float | None = None,
        proportion_regularizer: float | None = None,
        topic_regularizer: float | None = None,
        exact: bool = False,
        cost_matrix: Any = None,
        **kwargs: Any,
    ) -> None:
        if word_vectors is not None and cost_matrix is not None:
            raise ValueError("word_vectors and cost_matrix both set the costs. Pass one of them.")
        self._options = _Options(
            Regularizers(
                optional_number("cost_regularizer", cost_regularizer, 1e-12, 1e12),
                optional_number("proportion_regularizer", proportion_regularizer, 1e-12, 1e12),
                optional_number("topic_regularizer", topic_regularizer, 1e-12, 1e12),
            ),
            bool(exact) or cost_matrix is not None,
            None if word_vectors is None else read_vectors(word_vectors, id2word),
            None if cost_matrix is None else _read_costs(cost_matrix, id2word),
        )
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def regularizers(self) -> dict[str, float]:
        """The values in use, given or derived, under ``"cost"``, ``"proportion"``, ``"topic"``."""
        return asdict(self._solver.regularizers)

    def transport_costs(self, corpus: Any) -> Floats:
        """Return the cost of moving each topic onto each document.

        These make better features for a classifier than the mixtures do. The default path gives
        ``⟨P, C⟩ + γ KL(P ‖ β ⊗ d)``, and the exact method the paper's ``⟨P, C⟩ + γ Σ P log P``.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Lower is closer. An empty document gets zeros.
        """
        return self._rows(corpus, self._solver.costs)

    @property
    def _solver(self) -> TransportSolver:
        return cast(TransportSolver, self._fitted.solver)

    @property
    def _solver_class(self) -> type[Solver]:
        return ExactTransportSolver if self._options.exact else FastTransportSolver

    def _begin(self, job: Job, columns: Columns) -> Solver:
        options, ids = self._options, columns.ids
        vectors = None if options.pretrained is None else options.pretrained.for_ids(ids)
        solver = self._fit.solver if self._fit else None
        if not options.exact:
            if isinstance(solver, FastTransportSolver):
                return solver.resume(job, vectors)
            return FastTransportSolver.start(job, self.num_topics, options.regularizers, vectors)
        costs = options.cost_matrix
        if costs is not None:
            if ids.max() >= len(costs):
                raise ValueError(
                    f"cost_matrix has {len(costs)} rows, and the corpus uses word id {ids.max()}. "
                    "Train a new model with a matrix that covers every id."
                )
            costs = costs[np.ix_(ids, ids)]
        if isinstance(solver, ExactTransportSolver):
            return solver.resume(job, vectors, costs)
        return ExactTransportSolver.start(
            job, self.num_topics, options.regularizers, vectors, costs
        )


def _read_costs(matrix: Any, id2word: Any) -> Floats:
    try:
        costs = np.array(matrix, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError) as error:
        raise ValueError("cost_matrix must be a dense square array of numbers.") from error
    size = len(costs) if id2word is None else count_terms(id2word)
    if costs.shape != (size, size):
        raise ValueError(
            f"cost_matrix needs a row and a column per word id, so the shape {(size, size)}; "
            f"got {costs.shape}."
        )
    if not (np.isfinite(costs) & (costs >= 0)).all():
        raise ValueError("cost_matrix holds a negative, NaN or infinite cost. Use distances.")
    return costs
