"""``LdaModel``'s calls that look at documents."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from gensim_ot.corpus.block import Block
from gensim_ot.corpus.detection import detect_corpus
from gensim_ot.corpus.parsed import ParsedCorpus
from gensim_ot.corpus.parsing import parse_corpus, parse_document
from gensim_ot.models import vocabulary
from gensim_ot.models.answers import LazyAnswers, Question
from gensim_ot.models.core import ModelCore
from gensim_ot.models.likelihood import completion_log_likelihood
from gensim_ot.support.arrays import Floats
from gensim_ot.support.checks import number
from gensim_ot.support.workers import Workers

Result = TypeVar("Result")

_BATCH_DOCUMENTS = 512


class DocumentCalls(ModelCore):
    """Inference. It never changes the model, and words that training never saw carry no weight."""

    def __getitem__(self, bow: Any, eps: float | None = None) -> Any:
        return self.get_document_topics(bow, eps, per_word_topics=self.per_word_topics)

    def get_document_topics(
        self,
        bow: Any,
        minimum_probability: float | None = None,
        minimum_phi_value: float | None = None,
        per_word_topics: bool = False,
    ) -> Any:
        """Return a document's mixture of topics.

        Parameters
        ----------
        bow : list of (int, float), or a corpus of them
            For a corpus, the result is a lazy corpus of answers.
        minimum_probability : float, optional
            Leave out smaller shares; 0 gives every topic. Defaults to the model's.
        minimum_phi_value : float, optional
            The same for the parts of a word's count.
        per_word_topics : bool
            Also return each word's topics, strongest first, and its count split over them.

        Returns
        -------
        list of (int, float)
            Topics and their shares; with `per_word_topics`, the first of gensim's three lists.
        """
        if minimum_probability is None:
            minimum_probability = self.minimum_probability
        if minimum_phi_value is None:
            minimum_phi_value = self.minimum_phi_value
        question = Question(
            number("minimum_probability", minimum_probability, -np.inf, 1),
            number("minimum_phi_value", minimum_phi_value, -np.inf, np.inf),
            per_word_topics,
            self.dtype,
        )
        is_corpus, bow = detect_corpus(bow)
        if is_corpus:
            return LazyAnswers(self, bow, partial(self._answer, question))
        return self._answer(question, parse_document(bow))[0]

    def transform(self, corpus: Any) -> Floats:
        """Return every document's mixture at once, which is faster than ``model[corpus]``.

        Parameters
        ----------
        corpus : iterable of bags of words
            The documents.

        Returns
        -------
        ndarray of shape (documents, num_topics)
            Each row sums to one. An empty document gets equal shares.
        """
        return self._rows(corpus, self._fitted.solver.proportions)

    def inference(self, chunk: Any, collect_sstats: bool = False) -> tuple[Floats, Floats | None]:
        """Return gensim's pair of arrays.

        Parameters
        ----------
        chunk : iterable of bags of words
            The documents.
        collect_sstats : bool
            Also split the words' counts over the topics.

        Returns
        -------
        gamma : ndarray of shape (documents, num_topics)
            Positive, and in proportion to each document's mixture.
        sstats : ndarray of shape (num_topics, num_terms), or None
            Each word's count in each topic.
        """
        fit = self._fitted
        if not collect_sstats:
            return self._rows(chunk, fit.solver.pseudo_counts), None

        def split_counts(block: Block) -> tuple[Floats, Floats]:
            block = fit.columns.translate(block)
            entries = np.arange(len(block.words))
            shape = block.num_words, len(entries)
            by_word = sparse.csr_matrix((block.weights, (block.words, entries)), shape=shape)
            return fit.solver.pseudo_counts(block), by_word @ fit.solver.word_shares(block)

        gammas, counts = [], np.zeros(fit.solver.topics.T.shape)
        for gamma, block_counts in self._map(chunk, split_counts):
            gammas.append(gamma)
            counts += block_counts
        sstats = fit.columns.expand(counts.T.astype(self.dtype), fit.num_terms, 0)
        return np.concatenate(gammas).astype(self.dtype), sstats

    def bound(self, corpus: Any, gamma: Any = None, subsample_ratio: float = 1.0) -> float:
        """Return the held-out log-likelihood of a corpus, in natural logarithms.

        Each half of a document's distinct words is scored under the mixture of the other half.
        This is no variational bound: do not compare it with ``LdaModel``'s.

        Parameters
        ----------
        corpus : iterable of bags of words
            Documents that the model was not trained on.
        gamma : None
            Refused, since proportions of whole documents have seen the words to be scored.
        subsample_ratio : float
            Multiplies the result.

        Returns
        -------
        float
            Negative; higher is better.
        """
        if gamma is not None:
            raise ValueError("bound infers proportions from half a document. Leave gamma out.")
        return subsample_ratio * self._score(corpus)[0]

    def log_perplexity(self, chunk: Any, total_docs: int | None = None) -> float:
        """Return `bound` per word. The perplexity is ``exp(-result)``.

        Parameters
        ----------
        chunk : iterable of bags of words
            Documents that the model was not trained on.
        total_docs : int, optional
            Has no effect on a figure per word.

        Returns
        -------
        float
            Negative; higher is better.
        """
        likelihood, tokens = self._score(chunk)
        if not tokens:
            raise ValueError("The documents have no words to score. Pass at least one that does.")
        return likelihood / tokens

    def _answer(self, question: Question, block: Block) -> list[Any]:
        return question.answer(self._fitted, self._checked(block))

    def _checked(self, block: Block) -> Block:
        vocabulary.check_ids(block, self.id2word, self._fitted.columns)
        return block

    def _map(self, corpus: Any, task: Callable[[Block], Result]) -> Iterator[Result]:
        """Run a task on each block of word ids, while the next block is parsed."""
        if isinstance(corpus, ParsedCorpus):
            blocks = corpus.blocks()
        else:
            blocks = map(self._checked, parse_corpus(corpus, _BATCH_DOCUMENTS))
        return Workers(self.workers).map(task, blocks)

    def _rows(self, corpus: Any, task: Callable[[Block], Floats]) -> Floats:
        """Stack what a solver's method returns for each block."""
        columns = self._fitted.columns
        parts = self._map(corpus, lambda block: task(columns.translate(block)))
        return np.concatenate([part.astype(self.dtype, copy=False) for part in parts])

    def _score(self, corpus: Any) -> tuple[float, float]:
        fit = self._fitted
        parts = self._map(corpus, lambda b: (completion_log_likelihood(fit, b), b.lengths.sum()))
        likelihood, tokens = np.sum(list(parts), axis=0)
        return float(likelihood), float(tokens)
