"""A whole corpus after parsing, wherever its blocks are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gensim_ot.corpus.block import Block, block_spans, concatenate
from gensim_ot.corpus.frequencies import IdCounts
from gensim_ot.support.arrays import Ints
from gensim_ot.support.workers import Workers

Result = TypeVar("Result")

Cache = dict[str, Any]
"""What a local step keeps about one block's documents. It may be emptied at any time."""


class LocalStep(Protocol):
    """A frozen dataclass that turns a block into something that adds up. Solvers are such."""

    def local_step(self, block: Block, cache: Cache) -> Any:
        """Return the block's part of the total."""


class Translator(Protocol):
    """Turns a block of word ids into the one that a step sees."""

    def translate(self, block: Block) -> Block:
        """Return the block in columns."""


class Size(NamedTuple):
    """How large a corpus, or a part of one, is."""

    documents: int
    entries: int
    num_ids: int  # one more than the largest

    @classmethod
    def of(cls, block: Block) -> Size:
        """Measure one block."""
        return cls(len(block), len(block.words), block.num_words)

    @classmethod
    def joined(cls, parts: Sequence[Size]) -> Size:
        """Measure consecutive parts together."""
        documents, entries, num_ids = zip(*parts, strict=True)
        return cls(sum(documents), sum(entries), max(num_ids))


class ParsedCorpus:
    """Numbered blocks, and the two ways of running code on them.

    The corpus's size alone decides where blocks begin, so every back end computes the same.
    """

    def __init__(self, size: Size) -> None:
        self.size = size
        self.spans = block_spans(*size)
        self.memo: dict[Any, Any] = {}  # what starts are built from
        self.is_shared = False  # among several fits
        self.metadata: dict[str, Any] = {}  # arrays with a row per document

    def __len__(self) -> int:
        return self.size.documents

    def forget(self) -> None:
        """Free what a start was built from, unless other fits will use it."""
        if not self.is_shared:
            self.memo.clear()

    def each(
        self, tasks: Iterable[tuple[int, Callable[[Block], Result]]], workers: Workers
    ) -> Iterator[Result]:
        """Yield each task's result on the block of word ids that it names, in order."""
        raise NotImplementedError

    def total(
        self,
        step: LocalStep,
        columns: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over some `blocks`, or all, translated to any `columns`.

        Handing in the same `caches` again gives each block the cache that it had last time.
        """
        raise NotImplementedError

    def with_metadata(self, **metadata: Any) -> ParsedCorpus:
        """Return the same corpus, whose blocks each carry their documents' rows of some arrays."""
        raise NotImplementedError

    def map(self, task: Callable[[Block], Result], workers: Workers) -> Iterator[Result]:
        """Yield one task's result for every block."""
        return self.each(((number, task) for number in range(len(self.spans))), workers)

    def blocks(self) -> Iterator[Block]:
        """Fetch the blocks, one at a time."""
        return self.map(lambda block: block, Workers())

    def sizes(self, workers: Workers) -> Ints:
        """Return each document's number of distinct words."""
        return np.concatenate(list(self.map(lambda block: block.sizes, workers)))

    def take(self, positions: Ints, workers: Workers) -> Block:
        """Fetch the documents at ascending positions."""
        parts = np.split(positions, positions.searchsorted([s.stop for s in self.spans[:-1]]))
        tasks = ((number, partial(_among, part)) for number, part in enumerate(parts))
        return concatenate(list(self.each(tasks, workers)))

    @cached_property
    def id_counts(self) -> IdCounts:
        """The ids in use."""
        return self.total(Counting(), None, Workers())


def run_step(step: LocalStep, columns: Translator | None, block: Block, cache: Cache) -> Any:
    """Apply a step to one block of word ids."""
    return step.local_step(block if columns is None else columns.translate(block), cache)


def overlapping(starts: Ints, span: slice) -> Iterator[tuple[int, int, int]]:
    """Yield each piece that holds part of a span, and that part's bounds within the piece.

    `starts` holds each piece's first position, and then the total.
    """
    first = int(starts.searchsorted(span.start, side="right")) - 1
    for piece in range(first, int(starts.searchsorted(span.stop))):
        start, stop = max(span.start, starts[piece]), min(span.stop, starts[piece + 1])
        yield piece, int(start - starts[piece]), int(stop - starts[piece])


@dataclass(frozen=True)
class Counting:
    """The step that counts document frequencies."""

    def local_step(self, block: Block, cache: Cache) -> IdCounts:
        """Count one block."""
        return IdCounts.of(block)


def _among(positions: Ints, block: Block) -> Block:
    return block.select(np.isin(block.positions, positions))
