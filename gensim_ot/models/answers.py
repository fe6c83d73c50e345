"""Shapes a model's arrays into what gensim returns: lists of pairs, and lazy corpora of them."""

from __future__ import annotations

import inspect
import numbers
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from gensim.interfaces import TransformedCorpus

from gensim_ot.core.arrays import Floats
from gensim_ot.core.corpus.block import Block
from gensim_ot.core.corpus.embeddings import Embeddings
from gensim_ot.core.corpus.parsing import check_container, parse_corpus, parse_document
from gensim_ot.core.inference.fit import Fit

SparseVector = list[tuple[int, Any]]
"""gensim's sparse vector: positions, such as topics, each with its value."""

_READ_AHEAD = 64  # documents that a lazy corpus answers at a time
_VECTOR_READERS = ("gensim.similarities", "gensim.matutils")  # modules that need sparse vectors


@dataclass(frozen=True)
class AnswerFormat:
    """The options of one call to ``get_document_topics``.

    gensim writes these onto the model. Here they travel with the call, so that asking never
    changes the model.
    """

    minimum_probability: float
    minimum_phi_value: float
    per_word_topics: bool
    dtype: np.dtype[Any]

    def answer(self, fit: Fit, block: Block) -> list[Any]:
        """Return gensim's answer for each document of a block of word ids."""
        proportions = fit.inferencer.proportions(fit.translate(block))
        proportions = proportions.astype(self.dtype, copy=False)
        mixtures = [as_pairs(row, self.minimum_probability) for row in proportions]
        if not self.per_word_topics:
            return mixtures

        word_topics, word_phis = self._per_word(fit, block, proportions)
        return [
            (mixture, word_topics[start:stop], word_phis[start:stop])
            for mixture, (start, stop) in zip(mixtures, pairwise(block.indptr), strict=True)
        ]

    def _per_word(
        self, fit: Fit, block: Block, proportions: Floats
    ) -> tuple[SparseVector, SparseVector]:
        """Return each word of a block with its topics, strongest first, and with its phi values.

        A phi value is the part of a word's count that one topic takes.
        """
        word_topics = []
        word_phis = []
        counts_by_topic = fit.word_shares(block, proportions) * block.weights[:, None]
        for word, counts in zip(block.words.tolist(), counts_by_topic, strict=True):
            minimum = min(self.minimum_phi_value, counts.max())  # the strongest topic always stays
            phis = as_pairs(counts, minimum)
            strongest_first = sorted(phis, key=lambda pair: -pair[1])
            word_topics.append((word, [topic for topic, _ in strongest_first]))
            word_phis.append((word, phis))
        return word_topics, word_phis


def as_pairs(row: Floats, minimum: float) -> SparseVector:
    """Return the entries of at least `minimum`, each after its position."""
    (kept,) = (row >= minimum).nonzero()
    return list(zip(kept.tolist(), row[kept], strict=True))


class LazyAnswers(TransformedCorpus):
    """What ``model[corpus]`` returns: answers that are worked out a few at a time, as it is read.

    As in gensim's class, ``obj`` is the model.
    """

    def __init__(
        self, model: Any, corpus: Any, shape: AnswerFormat, embeddings: Embeddings | None
    ) -> None:
        super().__init__(model, corpus)
        self._shape = shape
        self._embeddings = embeddings

    def __iter__(self) -> Iterator[Any]:
        if self._shape.per_word_topics and _is_read_as_vectors():
            raise ValueError(
                "With per_word_topics=True each answer is three lists, which gensim cannot take "
                "for a vector. Pass model.get_document_topics(corpus) instead of model[corpus]."
            )
        num_documents = 0
        for block in parse_corpus(self.corpus, _READ_AHEAD):
            num_documents += len(block)
            yield from self._answers(block)
        if self._embeddings is not None:
            self._embeddings.check_rows(num_documents)

    def __getitem__(self, docno: Any) -> Any:
        if not hasattr(self.corpus, "__getitem__"):
            raise TypeError(f"{type(self.corpus).__name__} cannot be indexed. Iterate instead.")
        embeddings = self._embeddings
        if isinstance(docno, (int, np.integer)):
            position = int(docno)
            if embeddings:  # the position finds its row, so it must not count from the end
                position %= len(embeddings)
            return self._answers(parse_document(self.corpus[docno], position))[0]
        if embeddings is not None:
            embeddings = Embeddings(embeddings.table[docno])
        return LazyAnswers(self.obj, self.corpus[docno], self._shape, embeddings)

    def _answers(self, block: Block) -> list[Any]:
        return self.obj._answer(self._shape, block, self._embeddings, self.corpus)


def _is_read_as_vectors() -> bool:
    """Say whether one of gensim's indexes or converters is among the callers."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        module = frame.f_globals.get("__name__", "")
        if module.startswith(_VECTOR_READERS):
            return True
    return False


def detect_corpus(item: Any) -> tuple[bool, Any]:
    """Say whether `item` is a corpus, and not one document.

    That takes a look at its first element. So it is also returned, whole, in case it can be read
    only once.
    """
    match item:  # the usual document, for which the tests below would be a tenth of the call
        case list([(int(), _), *_]):
            return False, item
    check_container(item)
    if isinstance(item, (Sequence, Set, Mapping, np.ndarray)):
        return any(map(_is_document, islice(item, 1))), item
    if _is_builtin_iterator(item):
        head = list(islice(item, 1))
        return all(map(_is_document, head)), chain(head, item)
    # Only corpora come as classes of their own, and a look might move or rewind one.
    return True, item


def _is_builtin_iterator(item: Any) -> bool:
    """Say whether it is a generator or the like of ``zip``, and not of a class in Python."""
    return isinstance(item, Iterator) and not inspect.isfunction(type(item).__iter__)


def _is_document(element: Any) -> bool:
    """Say whether something is a document rather than an (id, count) pair."""
    if isinstance(element, (str, bytes)) or not isinstance(element, Iterable):
        return False
    if isinstance(element, (Iterator, Mapping)):
        return True
    starts_with_id = any(isinstance(first, numbers.Number) for first in islice(element, 1))
    return not starts_with_id
