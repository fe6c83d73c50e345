"""A parsed corpus on this machine: in memory up to a budget, and on disk beyond it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from gensim_ot.corpus.block import Block, concatenate
from gensim_ot.corpus.parsed import (
    LocalStep,
    ParsedCorpus,
    Result,
    Size,
    Translator,
    overlapping,
    run_step,
)
from gensim_ot.corpus.spill import Spill
from gensim_ot.support.workers import Workers


class LocalCorpus(ParsedCorpus):
    """Puts each block together from the parser's pieces, and runs code on threads."""

    def __init__(self, pieces: Spill, sizes: Sequence[Size]) -> None:
        super().__init__(Size.joined(sizes))
        self._pieces = pieces
        self._starts = np.cumsum([0, *(size.documents for size in sizes)])

    @classmethod
    @contextmanager
    def open(cls, pieces: Iterable[Block], memory_budget: int) -> Iterator[LocalCorpus]:
        """Keep consecutive pieces for the length of a ``with`` block."""
        with Spill(memory_budget) as spill:
            sizes = []
            for piece in pieces:
                spill.append(piece)
                sizes.append(Size.of(piece))
            yield cls(spill, sizes)

    def with_metadata(self, **metadata: Any) -> LocalCorpus:
        """Keep the arrays where they are: a block takes its rows when it is fetched."""
        corpus = copy.copy(self)
        corpus.metadata = self.metadata | metadata
        return corpus

    def _append(self, block: Block) -> None:
        self._last = block

    def _block(self, number: int) -> Block:
        if (span := self.spans[number]).start == self._starts[-1]:
            block = self._last
        else:
            parts = overlapping(self._starts, span)
            block = concatenate([self._pieces[n].view(start, stop) for n, start, stop in parts])
        return block.with_metadata(**{name: rows[span] for name, rows in self.metadata.items()})

    def each(
        self, tasks: Iterable[tuple[int, Callable[[Block], Result]]], workers: Workers
    ) -> Iterator[Result]:
        """Yield each task's result on its block, in order."""
        return workers.map(lambda task: task[1](self._block(task[0])), tasks)

    def total(
        self,
        step: LocalStep,
        columns: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over blocks, in their order."""

        def run(number: int) -> Any:
            cache = {} if caches is None else caches.setdefault(number, {})
            return run_step(step, columns, self._block(number), cache)

        return workers.total(run, range(len(self.spans)) if blocks is None else blocks)
