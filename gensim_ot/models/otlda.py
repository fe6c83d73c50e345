"""The optimal-transport topic model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.columns import Columns
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.explore import document_plots
from gensim_ot.explore.table import Table
from gensim_ot.models.base import TopicModel
from gensim_ot.models.following import relocated, spelled
from gensim_ot.models.vectors import Pretrained, read_vectors
from gensim_ot.models.vocabulary import count_terms, words_by_id
from gensim_ot.solvers.base import Solver
from gensim_ot.solvers.job import Job
from gensim_ot.solvers.otlda import Regularizers, TransportSolver
from gensim_ot.solvers.otlda_exact import ExactTransportSolver
from gensim_ot.solvers.otlda_fast import FastTransportSolver
from gensim_ot.support.arrays import Floats, Ints
from gensim_ot.support.checks import optional_number, whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class _Options:
    regularizers: Regularizers
    exact: bool
    pretrained: Pretrained | None
    cost_matrix: Floats | None
    vocabulary: Columns | None  # the words that the ids of those two stand for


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
    seed_topics : list of lists of str, optional
        Words that steer the first topics, which keep those numbers. Every model takes it.
    memory_budget : int
        The bytes of the parsed corpus to keep in memory; the rest goes to a temporary file.
        Every model takes it.
    client : distributed.Client, optional
        Train on a Dask cluster. The corpus may then be a Dask bag. Every model takes it.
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
        if id2word is not None:
            count_terms(id2word)  # refuses what is no vocabulary, before words are looked up
        self._options = _Options(
            Regularizers(
                optional_number("cost_regularizer", cost_regularizer, 1e-12, 1e12),
                optional_number("proportion_regularizer", proportion_regularizer, 1e-12, 1e12),
                optional_number("topic_regularizer", topic_regularizer, 1e-12, 1e12),
            ),
            bool(exact) or cost_matrix is not None,
            None if word_vectors is None else read_vectors(word_vectors, id2word),
            None if cost_matrix is None else _read_costs(cost_matrix, id2word),
            None if word_vectors is None and cost_matrix is None else _all_words(id2word),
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

    def transport_plan(self, bow: Any, topic: int | None = None, num_words: int = 15) -> Table:
        """Return the cheapest way of moving a document's words onto a topic's words.

        This explains an assignment: cheap moves join words that are related. It is POT's exact
        plan, between the heaviest words of each side, rescaled to sum to one.

        Parameters
        ----------
        bow : list of (int, float)
            The document.
        topic : int, optional
            By default the document's largest.
        num_words : int
            The most words on each side.

        Returns
        -------
        Table
            A row per move, heaviest first: ``word``, ``topic_word``, ``mass`` and ``cost``.
        """
        document, size = self._known_words(bow), whole_number("num_words", num_words, 1)
        plan = self._solver.exact_plan(document, self._topic_for(document, topic), size)
        words, topic_words = self._spell(plan.words), self._spell(plan.topic_words)
        return Table(
            {
                "word": words[i],
                "topic_word": topic_words[j],
                "mass": float(plan.masses[i, j]),
                "cost": float(plan.costs[i, j]),
            }
            for i, j in sorted(
                np.argwhere(plan.masses > 0).tolist(), key=lambda at: -plan.masses[tuple(at)]
            )
        )

    def plot_transport(
        self, bow: Any, topic: int | None = None, num_words: int = 15, ax: Axes | None = None
    ) -> Axes:
        """Draw `transport_plan`. A curve's width is its mass, and its colour is its cost.

        Parameters
        ----------
        bow, topic, num_words
            As for `transport_plan`.
        ax : Axes, optional
            Where to draw. By default a new figure.

        Returns
        -------
        Axes
            What was drawn on.
        """
        bow = list(bow) if isinstance(bow, Iterator) else bow
        topic = self._topic_for(self._known_words(bow), topic)
        return document_plots.plot_transport(self.transport_plan(bow, topic, num_words), topic, ax)

    def _topic_for(self, document: Block, topic: int | None) -> int:
        if topic is None:
            return int(self._solver.proportions(document).argmax())
        return self._topic_number(topic)

    @property
    def _solver(self) -> TransportSolver:
        return cast(TransportSolver, self._fitted.solver)

    @property
    def _solver_class(self) -> type[Solver]:
        return ExactTransportSolver if self._options.exact else FastTransportSolver

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        if self._options.exact and self.client is not None:
            raise ValueError(
                "The exact method takes thousands of short steps, which a cluster would only "
                "slow. Leave out client, or exact=True and cost_matrix."
            )
        return super()._read(corpus)

    def _ids_of_options(self, columns: Columns) -> Ints:
        """Return the ids that the columns' words had when the model was created, or -1."""
        then = self._options.vocabulary
        if then is None:
            return columns.ids
        now = relocated(then, self.id2word)
        if np.array_equal(now.ids, then.ids):
            return columns.ids
        ids = dict(zip(now.words, then.ids.tolist(), strict=True))
        return np.array([ids.get(word, -1) for word in columns.words])

    def _begin(self, job: Job) -> Solver:
        options, ids = self._options, self._ids_of_options(job.columns)
        vectors = None if options.pretrained is None else options.pretrained.for_ids(ids)
        solver = self._fit.solver if self._fit else None
        if not options.exact:
            if isinstance(solver, FastTransportSolver):
                return solver.resume(job, vectors)
            return FastTransportSolver.start(job, self.num_topics, options.regularizers, vectors)
        costs = options.cost_matrix
        if costs is not None:
            if len(outside := np.flatnonzero((ids < 0) | (ids >= len(costs)))):
                raise ValueError(
                    f"cost_matrix has {len(costs)} rows, and the corpus uses word id "
                    f"{job.columns.ids[outside].max()}, which it does not cover. Train a new model "
                    "with a matrix that covers every id."
                )
            costs = costs[np.ix_(ids, ids)]
        if isinstance(solver, ExactTransportSolver):
            return solver.resume(job, vectors, costs)
        return ExactTransportSolver.start(
            job, self.num_topics, options.regularizers, vectors, costs
        )


def _all_words(id2word: Any) -> Columns:
    return spelled(Columns(np.fromiter(words_by_id(id2word), np.int64)), id2word)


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
