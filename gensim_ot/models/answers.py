"""Shapes a solver's arrays into the lists of pairs that gensim returns."""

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

_READ_AHEAD = 64

Pairs = list[tuple[int, Any]]


@dataclass(frozen=True)
class AnswerFormat:
    """One call's options, which gensim would write onto the model."""

    minimum_probability: float
    minimum_phi_value: float
    per_word_topics: bool
    dtype: np.dtype[Any]

    def answer(self, fit: Fit, block: Block) -> list[Any]:
        """Return gensim's answer for each document of a block of word ids."""
        proportions = fit.inferencer.proportions(fit.translate(block)).astype(
            self.dtype, copy=False
        )
        documents = [as_pairs(row, self.minimum_probability) for row in proportions]
        if not self.per_word_topics:
            return documents
        rows = fit.word_shares(block, proportions) * block.weights[:, None]
        words = block.words.tolist()
        # A word always keeps its strongest topic.
        phis = [as_pairs(row, min(self.minimum_phi_value, row.max())) for row in rows]
        ranks = [[topic for topic, _ in sorted(phi, key=lambda pair: -pair[1])] for phi in phis]
        word_topics = list(zip(words, ranks, strict=True))
        word_phis = list(zip(words, phis, strict=True))
        return [
            (document, word_topics[start:stop], word_phis[start:stop])
            for document, (start, stop) in zip(documents, pairwise(block.indptr), strict=True)
        ]


def as_pairs(row: Floats, minimum: float) -> Pairs:
    """Return the entries of at least `minimum`, with their positions."""
    (kept,) = (row >= minimum).nonzero()
    return list(zip(kept.tolist(), row[kept], strict=True))


class LazyAnswers(TransformedCorpus):
    """A corpus of answers, worked out a few documents at a time as it is read."""

    def __init__(
        self, model: Any, corpus: Any, shape: AnswerFormat, embeddings: Embeddings | None
    ) -> None:
        super().__init__(model, corpus)
        self._shape, self._embeddings = shape, embeddings

    def __iter__(self) -> Iterator[Any]:
        if self._shape.per_word_topics and _is_read_as_vectors():
            raise ValueError(
                "With per_word_topics=True each answer is three lists, which gensim cannot take "
                "for a vector. Pass model.get_document_topics(corpus) instead of model[corpus]."
            )
        documents = 0
        for block in parse_corpus(self.corpus, _READ_AHEAD):
            documents += len(block)
            yield from self.obj._answer(self._shape, block, self._embeddings, self.corpus)
        if self._embeddings is not None:
            self._embeddings.check_rows(documents)

    def __getitem__(self, docno: Any) -> Any:
        if not hasattr(self.corpus, "__getitem__"):
            raise TypeError(f"{type(self.corpus).__name__} cannot be indexed. Iterate instead.")
        embeddings = self._embeddings
        if isinstance(docno, (int, np.integer)):
            position = int(docno) % len(embeddings) if embeddings else int(docno)
            block = parse_document(self.corpus[docno], position)
            return self.obj._answer(self._shape, block, embeddings, self.corpus)[0]
        embeddings = None if embeddings is None else Embeddings(embeddings.table[docno])
        return LazyAnswers(self.obj, self.corpus[docno], self._shape, embeddings)


def _is_read_as_vectors() -> bool:
    """Say whether one of gensim's indexes or converters is among the callers."""
    modules = (
        frame.f_globals.get("__name__", "")
        for frame, _ in traceback.walk_stack(inspect.currentframe())
    )
    return any(name.startswith(("gensim.similarities", "gensim.matutils")) for name in modules)


def detect_corpus(item: Any) -> tuple[bool, Any]:
    """Say whether `item` is a corpus, and return it whole even if it can be read only once."""
    match item:  # the usual document, for which the tests below would be a tenth of the call
        case list([(int(), _), *_]):
            return False, item
    check_container(item)
    if isinstance(item, (Sequence, Set, Mapping, np.ndarray)):
        return any(map(_is_document, islice(item, 1))), item
    if isinstance(item, Iterator) and not inspect.isfunction(type(item).__iter__):
        head = list(islice(item, 1))  # a generator, or a built-in such as zip
        return all(map(_is_document, head)), chain(head, item)
    # Only corpora come as classes of their own, and a peek might move or rewind one.
    return True, item


def _is_document(element: Any) -> bool:
    """Say whether something is a document rather than an (id, count) pair."""
    if isinstance(element, (str, bytes)) or not isinstance(element, Iterable):
        return False
    if isinstance(element, (Iterator, Mapping)):
        return True
    return not any(isinstance(first, numbers.Number) for first in islice(element, 1))
