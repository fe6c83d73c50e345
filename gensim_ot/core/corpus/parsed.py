"""A whole corpus after parsing. It is read once, and kept in memory, on disk or on a cluster."""

from __future__ import annotations

import contextlib
import copy
import errno
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Any, NamedTuple, Protocol, TypeVar

import numpy as np

from gensim_ot.core.arrays import Ints
from gensim_ot.core.corpus.block import Block, block_spans, concatenate
from gensim_ot.core.corpus.parsing import parse_corpus
from gensim_ot.core.messages import progress_line
from gensim_ot.core.workers import Workers

Result = TypeVar("Result")

DEFAULT_BUDGET = 2**25  # bytes of a corpus that stay in memory

Cache = dict[str, Any]
"""What a local step keeps about one block's documents. A step must work if it is empty."""


class LocalStep(Protocol):
    """A frozen dataclass that turns a block into something that adds up. Solvers are such."""

    def local_step(self, block: Block, cache: Cache) -> Any:
        """Return the block's part of the total."""


class Translator(Protocol):
    """Turns a block of word ids into the one that a step sees."""

    def translate(self, block: Block) -> Block:
        """Return the block in columns."""


class CorpusSize(NamedTuple):
    """How large a corpus, or a part of one, is."""

    documents: int
    entries: int
    num_ids: int  # one more than the largest

    @classmethod
    def of(cls, block: Block) -> CorpusSize:
        """Measure one block."""
        return cls(len(block), len(block.words), block.num_words)

    @classmethod
    def joined(cls, parts: Sequence[CorpusSize]) -> CorpusSize:
        """Measure consecutive parts together."""
        documents, entries, num_ids = zip(*parts, strict=True)
        return cls(sum(documents), sum(entries), max(num_ids))


@dataclass(frozen=True, eq=False)
class IdCounts:
    """The ids that a corpus uses, and how many documents hold each.

    It is sparse, since it is counted before any check of how large the ids are.
    """

    ids: Ints  # ascending
    document_frequency: Ints  # by id
    documents: int  # the non-empty ones

    @classmethod
    def of(cls, block: Block) -> IdCounts:
        """Count one block."""
        if block.num_words > 4 * len(block.words):  # a table of all ids would be mostly empty
            ids, counts = np.unique(block.words, return_counts=True)
        else:
            table = np.bincount(block.words)
            ids = np.flatnonzero(table)
            counts = table[ids]
        return cls(ids.astype(np.int64), counts, int(np.count_nonzero(block.sizes)))

    def __add__(self, other: IdCounts) -> IdCounts:
        ids = np.sort(np.append(self.ids, other.ids), kind="stable")  # which merges two runs
        ids = ids[np.diff(ids, prepend=-1) > 0]
        counts = np.zeros(len(ids), np.int64)
        for part in self, other:
            counts[ids.searchsorted(part.ids)] += part.document_frequency
        return IdCounts(ids, counts, self.documents + other.documents)


class ParsedCorpus:
    """A corpus as numbered blocks. `each` runs a task on them, and `total` adds a step up.

    `LocalCorpus` does that on threads, and `ClusterCorpus` on Dask.
    The corpus's size alone decides where blocks begin, so every back end computes the same.
    """

    def __init__(self, size: CorpusSize) -> None:
        self.size = size
        self.spans = block_spans(size.documents, size.entries, size.num_ids)
        self.memo: dict[Any, Any] = {}  # word vectors and kernels, for later fits to reuse
        self.is_shared = False  # among several fits
        self.metadata: dict[str, Any] = {}  # arrays with a row per document

    def __len__(self) -> int:
        return self.size.documents

    def forget(self) -> None:
        """Free the `memo`, unless other fits will use it."""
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
        translator: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over some `blocks`, or all, as any `translator` rewrites them.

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
        cuts = positions.searchsorted([span.stop for span in self.spans[:-1]])
        parts = np.split(positions, cuts)
        tasks = ((number, partial(_among, part)) for number, part in enumerate(parts))
        return concatenate(list(self.each(tasks, workers)))

    @cached_property
    def id_counts(self) -> IdCounts:
        """The ids in use."""
        return self.total(Counting(), None, Workers())


def run_step(step: LocalStep, translator: Translator | None, block: Block, cache: Cache) -> Any:
    """Apply a step to one block of word ids."""
    return step.local_step(block if translator is None else translator.translate(block), cache)


def overlapping(starts: Ints, span: slice) -> Iterator[tuple[int, int, int]]:
    """Yield each piece that holds part of a span, and that part's bounds within the piece.

    `starts` holds each piece's first position, and then the total.
    """
    first = int(starts.searchsorted(span.start, side="right")) - 1
    for piece in range(first, int(starts.searchsorted(span.stop))):
        start = max(span.start, starts[piece])
        stop = min(span.stop, starts[piece + 1])
        yield piece, int(start - starts[piece]), int(stop - starts[piece])


@dataclass(frozen=True)
class Counting:
    """The step that counts document frequencies."""

    def local_step(self, block: Block, cache: Cache) -> IdCounts:
        """Count one block."""
        return IdCounts.of(block)


def _among(positions: Ints, block: Block) -> Block:
    return block.select(np.isin(block.positions, positions))


class LocalCorpus(ParsedCorpus):
    """A corpus on this machine. Each block is put together from the parser's pieces."""

    def __init__(self, pieces: Spill, sizes: Sequence[CorpusSize]) -> None:
        super().__init__(CorpusSize.joined(sizes))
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
                sizes.append(CorpusSize.of(piece))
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

        def run(numbered: tuple[int, Callable[[Block], Result]]) -> Result:
            number, task = numbered
            return task(self._block(number))

        return workers.map(run, tasks)

    def total(
        self,
        step: LocalStep,
        translator: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over blocks, in their order."""

        def run(number: int) -> Any:
            cache = {} if caches is None else caches.setdefault(number, {})
            return run_step(step, translator, self._block(number), cache)

        return workers.total(run, range(len(self.spans)) if blocks is None else blocks)


class _Spilled(NamedTuple):
    """Where a block's indptr, words and weights lie, one after the other."""

    offset: int  # in bytes
    documents: int
    entries: int
    num_words: int
    first_position: int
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
        if self._room >= 0 or not len(block):
            self._blocks.append(block)
        else:
            self._blocks.append(self._write(block))

    def __getitem__(self, number: int) -> Block:
        kept = self._blocks[number]
        if isinstance(kept, Block):
            return kept
        assert self._file is not None
        ends = np.cumsum([8 * (kept.documents + 1), 4 * kept.entries, 4 * kept.entries])
        # A map per use, since pages that stay mapped count as this process's memory.
        mapped = np.memmap(self._file, np.uint8, "r", kept.offset, (ends[-1],))
        indptr, words, weights = np.split(np.array(mapped), ends[:-1])
        return Block(
            indptr=indptr.view(np.int64),
            words=words.view(np.int32),
            weights=weights.view(np.float32),
            num_words=kept.num_words,
            positions=kept.first_position + np.arange(kept.documents),
            metadata=kept.metadata,
        )

    def _write(self, block: Block) -> _Spilled:
        offset = self._written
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
                f"{offset / 1e6:,.0f} MB of the parsed corpus. It takes 8 bytes per (id, count) "
                "pair. Free some disk space, set TMPDIR to a larger disk, or raise memory_budget.",
            ) from error
        return _Spilled(
            offset=offset,
            documents=len(block),
            entries=len(block.words),
            num_words=block.num_words,
            first_position=int(block.positions[0]),
            metadata=block.metadata,
        )


@contextmanager
def read_corpus(corpus: Any, title: str, memory_budget: int, client: Any) -> Iterator[ParsedCorpus]:
    """Provide the parsed corpus, here or on a client's workers, and free it afterwards."""
    if isinstance(corpus, ParsedCorpus):  # a search reads once for all its fits
        yield corpus
        return
    check_client(client)
    local = LocalCorpus.open(_announced(corpus, title), memory_budget)
    with ExitStack() as stack:
        if client is None:
            yield stack.enter_context(local)
            return
        from gensim_ot.core.corpus.dask_corpus import ClusterCorpus

        if _is_a(corpus, "dask.bag", "Bag"):
            remote = ClusterCorpus.from_bag(client, corpus)
        else:
            with local as parsed:
                remote = ClusterCorpus.from_local(client, parsed)
        yield stack.enter_context(remote.held())


def check_client(client: Any) -> None:
    """Refuse what is neither ``None`` nor a working Dask client."""
    if client is None:
        return
    if not _is_a(client, "distributed", "Client") or client.asynchronous:
        raise TypeError(
            f"client must be a synchronous dask.distributed.Client; got {type(client).__name__}. "
            "Install gensim-ot's [dask] extra, and pass Client(cluster_or_address)."
        )
    if client.status != "running":
        raise RuntimeError(
            "The Dask client is closed. Use an open one, or set model.client = None to train on "
            "this machine."
        )


def _is_a(value: Any, module: str, name: str) -> bool:
    """Test for a class without importing it: its module is loaded if it has an instance."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _announced(corpus: Any, title: str) -> Iterator[Block]:
    documents = 0
    with progress_line(title) as progress:
        for block in parse_corpus(corpus):
            documents += len(block)
            progress.announce(f"read {documents:,} documents")
            yield block
