"""A parsed corpus on Dask's workers.

Every value on the cluster is the result of a task that changes nothing, so the scheduler can work
out again whatever a lost worker held.
"""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial, reduce
from itertools import cycle
from operator import getitem
from typing import Any

import dask
import numpy as np
from dask.delayed import delayed
from distributed import Client, Future

from gensim_ot.core.corpus.block import Block, concatenate
from gensim_ot.core.corpus.parsed import (
    Cache,
    CorpusSize,
    LocalCorpus,
    LocalStep,
    ParsedCorpus,
    Result,
    Translator,
    overlapping,
    run_step,
)
from gensim_ot.core.corpus.parsing import parse_corpus
from gensim_ot.core.workers import Workers, add, in_order

_LONGEST_LANE = 16  # the blocks that one task needs in memory at once
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": 2**62}


class ClusterCorpus(ParsedCorpus):
    """Sends each step to the workers that hold its blocks, and adds up there."""

    def __init__(self, client: Client, size: CorpusSize) -> None:
        super().__init__(size)
        self._client = client
        self._blocks: list[Future[Block]] = []
        self._derived: list[Future[Block]] = []  # the blocks of `with_metadata`'s copies
        self._sent: dict[tuple[int, str | None], tuple[Any, Future[Any]]] = {}

    @classmethod
    def from_local(cls, client: Client, local: LocalCorpus) -> ClusterCorpus:
        """Deal the blocks out to the workers."""
        corpus = cls(client, local.size)
        for block, worker in zip(local.blocks(), cycle(client.nthreads() or [None])):
            corpus._blocks.append(corpus._submit(worker, partial(_same, block)))
        return corpus

    @classmethod
    def from_bag(cls, client: Client, bag: Any) -> ClusterCorpus:
        """Parse each partition where it is made, and cut the blocks that one machine would."""
        parse = delayed(_parse_partition)
        pieces = client.compute([parse(part, n) for n, part in enumerate(bag.to_delayed())])
        try:
            sizes = client.gather(client.map(CorpusSize.of, pieces))
        except BaseException:
            client.cancel(pieces)  # the traceback would keep them on the workers
            raise
        corpus = cls(client, CorpusSize.joined(sizes))
        starts = np.cumsum([0, *(size.documents for size in sizes)])
        for span in corpus.spans:
            numbers, firsts, lasts = zip(*overlapping(starts, span), strict=True)
            join = partial(_join, span, firsts, lasts)
            corpus._blocks.append(corpus._submit(None, join, *(pieces[n] for n in numbers)))
        return corpus

    @contextmanager
    def held(self) -> Iterator[ClusterCorpus]:
        """Free the workers' memory at the end of a ``with`` block."""
        try:
            yield self
        finally:
            if self._client.status == "running":
                sent = (future for _, future in self._sent.values())
                self._client.cancel([*self._blocks, *self._derived, *sent])

    def with_metadata(self, **metadata: Any) -> ClusterCorpus:
        """Send each block's rows to the worker that holds it."""
        corpus = copy.copy(self)
        corpus._blocks, corpus.metadata = [], self.metadata | metadata
        for block, span in zip(self._blocks, self.spans, strict=True):
            own = {name: rows[span] for name, rows in metadata.items()}
            corpus._blocks.append(self._submit(None, partial(Block.with_metadata, **own), block))
        self._derived += corpus._blocks
        return corpus

    def each(
        self, tasks: Iterable[tuple[int, Callable[[Block], Result]]], workers: Workers
    ) -> Iterator[Result]:
        """Yield each task's result on its block, in order, a few tasks ahead."""
        futures = (self._submit(None, task, self._blocks[number]) for number, task in tasks)
        return workers.map(_same, in_order(futures, 2 * sum(self._client.nthreads().values())))

    def total(
        self,
        step: LocalStep,
        columns: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over blocks. Each worker sends back one sum."""
        values = {field.name: getattr(step, field.name) for field in fields(step)}  # type: ignore[arg-type]
        in_use = {id(value) for value in (columns, *values.values())}
        for key in [key for key in self._sent if key[0] not in in_use]:
            del self._sent[key]
        run, sums = partial(_run_lane, type(step), tuple(values)), []
        for worker, lanes in self._lanes(range(len(self.spans)) if blocks is None else blocks):
            shared = [self._send(value, worker) for value in (columns, *values.values())]
            total: Any = None
            for lane in lanes:
                inputs = [self._blocks[n] for n in lane], [(caches or {}).get(n) for n in lane]
                done = self._submit(worker, run, *inputs, *shared)
                total = self._submit(worker, _add_lane, total, done)
                for place, number in enumerate(lane if caches is not None else (), 1):
                    caches[number] = self._submit(worker, getitem, done, place)  # type: ignore[index]
            sums.append(total)
        return reduce(add, workers.map(lambda future: future.result(), sums))

    def _lanes(self, numbers: Iterable[int]) -> Iterator[tuple[str | None, list[list[int]]]]:
        """Group blocks by the worker that holds them, and then in a lane for each thread."""
        futures = {number: self._blocks[number] for number in numbers}
        for future in futures.values():
            future.exception()  # waits; distributed.wait would need a default client
        locations, threads = self._client.who_has(list(futures.values())), self._client.nthreads()
        held: dict[str | None, list[int]] = defaultdict(list)
        for number, future in futures.items():
            places = locations.get(future.key) or [None]
            held[min(places, key=lambda worker: len(held.get(worker, ())))].append(number)
        for worker, own in held.items():
            count = min(max(threads.get(worker, 1), -(-len(own) // _LONGEST_LANE)), len(own))
            yield worker, [own[lane::count] for lane in range(count)]

    def _send(self, value: Any, worker: str | None) -> Future[Any]:
        """Give a worker a value, unless it has it from the last step, as it has the geometry."""
        if (id(value), worker) not in self._sent:
            if worker is None:
                sent = self._submit(None, partial(_same, value))
            else:  # a copy under a key of its own, since Dask drops idle replicas
                sent = self._submit(worker, _same, self._send(value, None))
            self._sent[id(value), worker] = value, sent
        return self._sent[id(value), worker][1]

    def _submit(self, worker: str | None, task: Callable[..., Any], *inputs: Any) -> Future[Any]:
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        # Scattering would spare the scheduler, but could not be repeated after a worker's death.
        with dask.config.set(_NO_SIZE_WARNING):
            return self._client.submit(task, *inputs, pure=False, **place)


def _same(value: Result) -> Result:
    return value


def _parse_partition(documents: Any, number: int) -> Block:
    try:
        return concatenate(list(parse_corpus(documents)))
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In partition {number} of the bag: {error}") from error


def _join(span: slice, starts: Sequence[int], stops: Sequence[int], *pieces: Block) -> Block:
    joined = concatenate(list(map(Block.view, pieces, starts, stops)))
    # A view would keep its whole partition in memory.
    return copy.deepcopy(replace(joined, positions=np.arange(span.start, span.stop)))


def _run_lane(
    kind: type[LocalStep],
    names: Sequence[str],
    blocks: list[Block],
    caches: list[Cache | None],
    columns: Translator | None,
    *values: Any,
) -> list[Any]:
    """Return the sum over some blocks, and then their new caches."""
    step = kind(**dict(zip(names, values, strict=True)))
    fresh = [copy.deepcopy(cache or {}) for cache in caches]
    return [reduce(add, map(partial(run_step, step, columns), blocks, fresh)), *fresh]


def _add_lane(total: Any, lane: list[Any]) -> Any:
    return lane[0] if total is None else add(total, lane[0])
