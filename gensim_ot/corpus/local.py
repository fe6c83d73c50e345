"""A parsed corpus on this machine: in memory up to a budget, and on disk beyond it."""

from __future__ import annotations

import contextlib
import copy
import errno
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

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
from gensim_ot.support.workers import Workers

DEFAULT_BUDGET = 2**25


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

    def _block(self, number: int) -> Block:
        span = self.spans[number]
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


class _Spilled(NamedTuple):
    """Where a block's indptr, words and weights lie, one after the other."""

    at: int
    documents: int
    entries: int
    num_words: int
    first: int
    metadata: Mapping[str, Any]


class Spill:
    """Holds blocks of consecutive documents, of which at most `budget` bytes in memory.

    The file has no name, so the system frees it however the process ends.
    """

    def __init__(self, budget: int) -> None:
        self._room = budget
        self._blocks: list[Block | _Spilled] = []
        self._file: IO[bytes] | None = None
        self._written = 0

    def __enter__(self) -> Spill:
        return self

    def __exit__(self, *error: object) -> None:
        self._blocks.clear()
        if self._file is not None:
            with contextlib.suppress(OSError):  # closing tries a failed write again
                self._file.close()

    def append(self, block: Block) -> None:
        """Keep a block."""
        self._room -= sum(array.nbytes for array in (*block.arrays, block.positions))
        self._blocks.append(block if self._room >= 0 or not len(block) else self._write(block))

    def __getitem__(self, number: int) -> Block:
        kept = self._blocks[number]
        if isinstance(kept, Block):
            return kept
        assert self._file is not None
        # A map per use, since pages that stay mapped count as this process's memory.
        cuts = np.cumsum([8 * (kept.documents + 1), 4 * kept.entries, 4 * kept.entries])
        mapped = np.memmap(self._file, np.uint8, "r", kept.at, (cuts[-1],))
        indptr, words, weights = np.split(np.array(mapped), cuts[:-1])
        arrays = indptr.view(np.int64), words.view(np.int32), weights.view(np.float32)
        positions = np.arange(kept.first, kept.first + kept.documents)
        return Block(*arrays, kept.num_words, positions, kept.metadata)

    def _write(self, block: Block) -> _Spilled:
        at = self._written
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="gensim-ot-")  # noqa: SIM115
            # Plain writes report a full disk. A write through a map would kill the process.
            self._written += sum(self._file.write(array.data) for array in block.arrays)
            self._file.flush()
        except OSError as error:
            full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            raise OSError(
                error.errno,
                f"The temporary folder {tempfile.tempdir} "
                f"{'is full' if full else 'cannot be written'} ({error.strerror}), after "
                f"{at / 1e6:,.0f} MB of the parsed corpus. It takes 8 bytes per (id, count) pair. "
                "Free some disk space, set TMPDIR to a larger disk, or raise memory_budget.",
            ) from error
        sizes = len(block), len(block.words), block.num_words
        return _Spilled(at, *sizes, int(block.positions[0]), block.metadata)
