"""`OTLdaModel`: its arguments, and the calls that show the paper's quantities.

The algorithm is in `gensim_ot.core.otlda`, and the calls that all models share are in `TopicModel`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gensim_ot.analysis import document_plots
from gensim_ot.analysis.table import Table
from gensim_ot.core.arrays import Floats
from gensim_ot.core.checks import optional_number, whole_number
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.parsed import ParsedCorpus
from gensim_ot.core.corpus.vocabulary_index import VocabularyIndex
from gensim_ot.core.geometry.word_vectors import WordVectors
from gensim_ot.core.inference.transported import TransportedMixture
from gensim_ot.core.initialization.topic_count import MOST_TOPICS
from gensim_ot.core.labels.scheme import Classes
from gensim_ot.core.otlda.exact_otlda import ExactOtlda
from gensim_ot.core.otlda.fast import FastOtlda
from gensim_ot.core.otlda.transport import OtldaOptions, Regularizers
from gensim_ot.core.solver import Method
from gensim_ot.models.arguments import SharedArguments
from gensim_ot.models.cost_matrix import costs_between, matrix_words, read_costs
from gensim_ot.models.dictionaries import count_terms
from gensim_ot.models.plans import cheapest_plan, plan_behind_share
from gensim_ot.models.pretrained.dictionary_vectors import followed_vectors, read_vectors, reopened
from gensim_ot.models.snapshot import Snapshot
from gensim_ot.models.topic_model import TopicModel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class OTLdaModel(TopicModel):
    """Topics as optimal-transport barycenters of documents, in place of ``LdaModel``.

    This is OTLDA (Huynh, Zhao and Phung, 2020). By default it is a fast approximation, whose
    error `docs/reference/models.md#otldamodel` measures; ``exact=True`` is the paper's method.

    Parameters
    ----------
    corpus : iterable of bags of words, optional
        It is read once. Left out, call `update` to train.
    num_topics : int, "auto", "broad" or "fine"
        The number of topics.
    id2word : Dictionary or mapping, optional
        Word ids to words.
    *args, **kwargs
        The other arguments of ``LdaModel``, in its order, and by name those of ``LdaMulticore``.
        ``random_state``, ``minimum_probability``, ``minimum_phi_value``, ``per_word_topics``,
        ``callbacks`` and ``dtype`` are as in gensim. ``passes`` is a cap, and left out means until
        converged. ``workers`` defaults to the cores available. ``alpha``, ``chunksize``,
        ``update_every``, ``eval_every``, ``iterations``, ``gamma_threshold``, ``decay``,
        ``offset`` and ``batch`` have no effect, nor has ``eta`` unless it is a matrix, which seeds
        topics. ``distributed`` and ``ns_conf`` are refused.
    tolerance : float, optional
        The share of its probability that a topic may still move in a pass when training stops.
        Every model takes it.
    init : "random" or array of shape (num_topics, num_terms), optional
        The first topics: random ones, as in the papers, or your own. By default they come from
        clusters of the documents, which gives better topics. Every model takes it.
    seed_topics : list of lists of str, optional
        Words that steer the first topics, which keep those numbers. Every model takes it.
    embeddings : array of shape (documents, dimensions), optional
        A sentence embedding per document, from any encoder. They decide what belongs together,
        and the model still answers from words alone. Every model takes it.
    memory_budget : int
        The bytes of the parsed corpus to keep in memory; the rest goes to a temporary file.
        Every model takes it.
    client : distributed.Client, optional
        Train on a Dask cluster. The corpus may then be a Dask bag. Every model takes it.
    word_vectors : str, path or object, optional
        Pretrained vectors, through which every word of the dictionary counts, even one that
        training never saw. Give the name of a spaCy pipeline or of a sentence encoder; a word2vec,
        GloVe or fastText file; any of those once loaded; a mapping from words to vectors; or an
        array with a row per word id.
    cost_regularizer : float, optional
        γ of the transport costs between documents and topics, in units of cost.
    proportion_regularizer : float, optional
        γ of the softmax that assigns documents to topics in training.
    topic_regularizer : float, optional
        γ of the barycenters. A larger value gives broader topics.
    exact : bool
        Run the paper's own algorithm, with a dense kernel and converged inner problems. Its
        memory grows with the square of the vocabulary.
    cost_matrix : ndarray of shape (num_terms, num_terms), optional
        Your own costs, from a topic's word (row) to a document's word (column). Implies `exact`.

    Examples
    --------
    >>> from gensim.test.utils import common_corpus, common_dictionary
    >>> model = OTLdaModel(common_corpus, num_topics=2, id2word=common_dictionary)
    >>> model.transform(common_corpus).shape
    (9, 2)
    """

    _saved_as = "OTLdaModel"
    _options: OtldaOptions

    def __init__(
        self,
        corpus: Any = None,
        num_topics: int | str = 100,
        id2word: Any = None,
        *args: Any,
        word_vectors: Any = None,
        cost_regularizer: float | None = None,
        proportion_regularizer: float | None = None,
        topic_regularizer: float | None = None,
        exact: bool = False,
        cost_matrix: ArrayLike | None = None,
        **kwargs: Unpack[SharedArguments],
    ) -> None:
        """Check the arguments, which the class's docstring lists, and train on any corpus."""
        if word_vectors is not None and cost_matrix is not None:
            raise ValueError("word_vectors and cost_matrix both set the costs. Pass one of them.")
        if id2word is not None:
            count_terms(id2word)  # refuses what is no vocabulary, before words are looked up

        pretrained = None
        if word_vectors is not None:
            pretrained, self._vector_source = read_vectors(word_vectors, id2word)
        regularizers = Regularizers(
            cost=_read_regularizer("cost_regularizer", cost_regularizer),
            proportion=_read_regularizer("proportion_regularizer", proportion_regularizer),
            topic=_read_regularizer("topic_regularizer", topic_regularizer),
        )
        has_costs = cost_matrix is not None
        self._options = OtldaOptions(
            regularizers=regularizers,
            exact=bool(exact) or has_costs,
            pretrained=pretrained,
            cost_matrix=read_costs(cost_matrix, id2word) if has_costs else None,
            vocabulary=matrix_words(id2word) if has_costs else None,
        )
        super().__init__(corpus, num_topics, id2word, *args, **kwargs)

    @property
    def word_vectors(self) -> Any:
        """Where the vectors of words that the dictionary gains are looked up, if anywhere.

        It is not saved. A loaded model has its dictionary's vectors, and needs this only for words
        that are added later. Set it to what the model was trained with.
        """
        return None if self._vector_source is None else self._vector_source.given

    @word_vectors.setter
    def word_vectors(self, given: Any) -> None:
        with self._store.changing():
            source = None if given is None else reopened(given, self._pretrained)
            if self._store.learned:
                # The store takes a copy for a change, and then looks any new words up.
                self._store.learned = replace(self._learned)
            self._vector_source = source

    @property
    def regularizers(self) -> dict[str, float]:
        """The values in use, given or derived, under ``"cost"``, ``"proportion"``, ``"topic"``."""
        return asdict(self._solver.regularizers)

    @property
    def barycenters(self) -> Floats:
        """The paper's β, of shape (num_topics, num_terms): what transport costs are measured to.

        `get_topics` gives the probabilities of words in each topic's documents instead.
        """
        return self.snapshot().solver_topics()

    @property
    def topic_weights(self) -> Floats:
        """The paper's b: the share of the training words that step 2 gave to each topic."""
        mass = self._solver.mass
        return (mass / mass.sum()).astype(self.dtype)

    def word_costs(self, word_ids: Iterable[int]) -> Floats:
        """Return the paper's C: the costs of moves between some words.

        Parameters
        ----------
        word_ids : iterable of int
            Words that training has seen.

        Returns
        -------
        ndarray of shape (words, words)
            From a topic's word (row) to a document's word (column).
        """
        snapshot = self.snapshot()
        ids = np.array([whole_number("a word id", word_id, 0) for word_id in word_ids], np.int64)
        columns = snapshot.fit.vocabulary.find(ids)
        if (columns < 0).any():
            raise ValueError(
                f"Training never saw the word id {ids[columns.argmin()]}, so it has no costs. "
                "Leave it out."
            )
        return snapshot.solver.word_costs(columns, columns).astype(self.dtype)

    def transport_proportions(self, corpus: Any) -> Floats:
        """Return the paper's π: how step 2 divides a corpus among the topics.

        At the default regulariser nearly every document goes to one topic. `transform` gives a
        document's mixture instead.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Each row sums to its document's share of the corpus's words.
        """
        snapshot = self.snapshot()

        def tokens_by_topic(block: Block) -> Floats:
            documents = snapshot.fit.seen(block)
            return snapshot.solver.assignments(documents) * documents.lengths[:, None]

        tokens = snapshot.rows(corpus, tokens_by_topic)
        total = tokens.sum()
        return tokens / total if total else tokens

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
            Lower is closer. An empty document gets the largest cost that there can be.
        """
        snapshot = self.snapshot()

        def costs(block: Block) -> Floats:
            return snapshot.solver.costs(snapshot.fit.seen(block))

        return snapshot.rows(corpus, costs)

    def transport_plan(self, bow: Any, topic: int | None = None, num_words: int = 15) -> Table:
        """Show how a document's words move onto a topic's words.

        With `word_vectors`, this is how the topic got its share: each word is shown with its part
        of that share, and with the topic's word to which it sends the most. Without them, it is the
        cheapest plan between the heaviest words of each side, which shows how near the two are.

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
            A row per move, heaviest first: ``word``, ``topic_word``, ``mass`` and ``cost``. The
            masses sum to one. With `word_vectors`, ``share`` is the word's part of the
            topic's share of the document.
        """
        snapshot = self.snapshot()
        document = snapshot.document(bow)
        num_words = whole_number("num_words", num_words, 1)
        topic = _given_or_main_topic(snapshot, document, topic)
        word_reader = snapshot.fit.word_reader
        if isinstance(word_reader, TransportedMixture):
            return plan_behind_share(snapshot, word_reader, document, topic, num_words)
        return cheapest_plan(snapshot, document, topic, num_words)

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
        if isinstance(bow, Iterator):
            bow = list(bow)  # it is read twice
        snapshot = self.snapshot()
        topic = _given_or_main_topic(snapshot, snapshot.document(bow), topic)
        plan = self.transport_plan(bow, topic, num_words)
        return document_plots.plot_transport(plan, topic, ax)

    def _method(self, vocabulary: VocabularyIndex, classes: Classes) -> Method:
        options = self._options
        if not options.exact:
            return FastOtlda(options.regularizers, self._pretrained)
        costs = options.cost_matrix
        if costs is not None:
            costs = costs_between(vocabulary, costs, options.vocabulary, self.id2word)
        return ExactOtlda(
            options.regularizers,
            self._pretrained,
            cost_matrix=costs,
            is_double=self.dtype == np.float64,
            most_topics=self._topic_count or MOST_TOPICS,
        )

    @property
    def _pretrained(self) -> WordVectors | None:
        """Any pretrained vectors, for the dictionary's present words and ids."""
        if self._store.learned and self._learned.fit.pretrained is not None:
            return self._learned.fit.pretrained
        if self._options.pretrained is None:
            return None
        return followed_vectors(self._options.pretrained, self.id2word, self._vector_source)

    def _read(self, corpus: Any) -> AbstractContextManager[ParsedCorpus]:
        if self._options.exact and self.client is not None:
            raise ValueError(
                "The exact method takes thousands of short steps, which a cluster would only "
                "slow. Leave out client, or exact=True and cost_matrix."
            )
        return super()._read(corpus)


LdaModel = OTLdaModel
"""`OTLdaModel` under gensim's name, so that a script needs only a new import."""


def _read_regularizer(name: str, value: float | None) -> float | None:
    return optional_number(name, value, 1e-12, 1e12)


def _given_or_main_topic(snapshot: Snapshot, document: Block, topic: int | None) -> int:
    """Check a topic's number. Without one, return the topic that has the most of a document."""
    if topic is None:
        return int(snapshot.fit.inferencer.proportions(document).argmax())
    return snapshot.topic_number(topic)
