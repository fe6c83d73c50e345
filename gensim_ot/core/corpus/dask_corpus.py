"""A parsed corpus on the workers of a Dask cluster.

Every value on the cluster is the result of a task that changes nothing, so the scheduler can work
out again whatever a lost worker held.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial, reduce
from itertools import cycle
from operator import getitem
from typing import Any, NamedTuple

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

_LARGEST_BATCH = 16  # in blocks, all of which one task needs in memory at once
_TASKS_AHEAD = 2  # for each of the cluster's threads, when results are fetched in order
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": 2**62}

_Address = str | None  # of one of Dask's workers; None leaves the choice to the scheduler


class _SentValue(NamedTuple):
    """A value that a worker has been given."""

    value: Any  # held here, so that no other value can get its `id`
    future: Future[Any]


class ClusterCorpus(ParsedCorpus):
    """A corpus whose blocks stay on Dask's workers. Each step is sent to them, and summed there."""

    def __init__(self, client: Client, size: CorpusSize) -> None:
        super().__init__(size)
        self._client = client
        self._blocks: list[Future[Block]] = []
        # The copies that `with_metadata` makes share these two with the original.
        self._blocks_of_copies: list[Future[Block]] = []
        self._sent: dict[tuple[int, _Address], _SentValue] = {}  # by the value's id, and worker

    @classmethod
    def from_local(cls, client: Client, local: LocalCorpus) -> ClusterCorpus:
        """Deal a local corpus's blocks out to the workers."""
        corpus = cls(client, local.size)
        addresses = list(client.nthreads()) or [None]  # a cluster may have no workers yet
        for block, worker in zip(local.blocks(), cycle(addresses)):
            corpus._blocks.append(corpus._submit(worker, partial(_identity, block)))
        return corpus

    @classmethod
    def from_bag(cls, client: Client, bag: Any) -> ClusterCorpus:
        """Parse each partition where it is made, and cut the blocks that one machine would."""
        parse = delayed(_parse_partition)
        tasks = [parse(partition, number) for number, partition in enumerate(bag.to_delayed())]
        partitions = client.compute(tasks)
        try:
            sizes = client.gather(client.map(CorpusSize.of, partitions))
        except BaseException:
            client.cancel(partitions)  # the traceback would keep them on the workers
            raise

        corpus = cls(client, CorpusSize.joined(sizes))
        first_positions = np.cumsum([0] + [size.documents for size in sizes])
        for span in corpus.spans:
            overlaps = list(overlapping(first_positions, span))
            sources = [partitions[number] for number, _, _ in overlaps]
            bounds = [(start, stop) for _, start, stop in overlaps]
            corpus._blocks.append(corpus._submit(None, partial(_cut_block, span, bounds), sources))
        return corpus

    @contextmanager
    def held(self) -> Iterator[ClusterCorpus]:
        """Keep the corpus on the workers for a ``with`` block, and free their memory at its end."""
        try:
            yield self
        finally:
            if self._client.status == "running":
                sent = [value.future for value in self._sent.values()]
                self._client.cancel([*self._blocks, *self._blocks_of_copies, *sent])

    def with_metadata(self, **metadata: Any) -> ClusterCorpus:
        """Return a copy whose blocks each carry their documents' rows of some arrays."""
        corpus = copy.copy(self)
        corpus.metadata = self.metadata | metadata
        corpus._blocks = []
        for block, span in zip(self._blocks, self.spans, strict=True):
            rows = {name: array[span] for name, array in metadata.items()}
            corpus._blocks.append(self._submit(None, partial(Block.with_metadata, **rows), block))
        self._blocks_of_copies.extend(corpus._blocks)
        return corpus

    def each(
        self, tasks: Iterable[tuple[int, Callable[[Block], Result]]], workers: Workers
    ) -> Iterator[Result]:
        """Yield each task's result on the block that it names, in order, a few tasks ahead."""
        futures = (self._submit(None, task, self._blocks[number]) for number, task in tasks)
        ahead = _TASKS_AHEAD * sum(self._client.nthreads().values())
        return workers.map(_identity, in_order(futures, ahead))  # `workers` reports the progress

    def total(
        self,
        step: LocalStep,
        columns: Translator | None,
        workers: Workers,
        blocks: Sequence[int] | None = None,
        caches: dict[int, Any] | None = None,
    ) -> Any:
        """Add up a step over some `blocks`, or all. Each worker sends back one sum.

        The step is sent field by field, so that what has not changed since the last one, such as
        the geometry, is not sent again. `caches` holds futures, since the caches stay remote.
        """
        names = [field.name for field in fields(step)]  # type: ignore[arg-type]
        inputs = [columns] + [getattr(step, name) for name in names]
        self._release_all_but(inputs)
        run_batch = partial(_run_batch, type(step), names)
        numbers = range(len(self.spans)) if blocks is None else blocks

        sums = []
        for worker, batches in self._batches_by_worker(numbers).items():
            remote_inputs = [self._send(value, worker) for value in inputs]
            sums.append(self._sum_batches(worker, batches, run_batch, remote_inputs, caches))
        return reduce(add, workers.map(lambda future: future.result(), sums))

    def _sum_batches(
        self,
        worker: _Address,
        batches: list[list[int]],
        run_batch: Callable[..., list[Any]],
        remote_inputs: list[Future[Any]],
        caches: dict[int, Any] | None,
    ) -> Future[Any]:
        """Run a step on one worker's batches, replace their caches, and return its future sum."""
        total: Any = None
        for batch in batches:
            blocks = [self._blocks[number] for number in batch]
            old_caches = [None if caches is None else caches.get(number) for number in batch]
            outcome = self._submit(worker, run_batch, blocks, old_caches, remote_inputs)
            total = self._submit(worker, _add_batch, total, outcome)
            if caches is not None:
                for place, number in enumerate(batch, start=1):
                    caches[number] = self._submit(worker, getitem, outcome, place)
        return total

    def _batches_by_worker(self, numbers: Iterable[int]) -> dict[_Address, list[list[int]]]:
        """Group blocks by the worker that holds them, and there in a batch for each thread."""
        by_worker = self._blocks_by_worker(numbers)
        threads = self._client.nthreads()
        batches = {}
        for worker, blocks in by_worker.items():
            fewest = math.ceil(len(blocks) / _LARGEST_BATCH)
            count = min(max(threads.get(worker, 1), fewest), len(blocks))
            batches[worker] = [blocks[first::count] for first in range(count)]
        return batches

    def _blocks_by_worker(self, numbers: Iterable[int]) -> dict[_Address, list[int]]:
        """Give each block to a worker that holds it: of several, the one with the fewest so far."""
        futures = {number: self._blocks[number] for number in numbers}
        for future in futures.values():
            future.exception()  # waits; distributed.wait would need a default client
        locations = self._client.who_has(list(futures.values()))
        by_worker: dict[_Address, list[int]] = defaultdict(list)
        for number, future in futures.items():
            holders = locations.get(future.key) or [None]
            least_busy = min(holders, key=lambda worker: len(by_worker.get(worker, ())))
            by_worker[least_busy].append(number)
        return by_worker

    def _send(self, value: Any, worker: _Address) -> Future[Any]:
        """Give a worker a value, unless it still has it from the last step."""
        key = id(value), worker
        if key not in self._sent:
            if worker is None:
                future = self._submit(None, partial(_identity, value))
            else:  # a copy under a key of its own, since Dask drops idle replicas
                future = self._submit(worker, _identity, self._send(value, None))
            self._sent[key] = _SentValue(value, future)
        return self._sent[key].future

    def _release_all_but(self, values: Iterable[Any]) -> None:
        """Let the workers drop what earlier steps were sent, apart from some values."""
        in_use = {id(value) for value in values}
        for value_id, worker in list(self._sent):
            if value_id not in in_use:
                del self._sent[value_id, worker]

    def _submit(self, worker: _Address, task: Callable[..., Any], *inputs: Any) -> Future[Any]:
        """Run a task on the cluster: on the given worker, for as long as that one lives."""
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        # Scattering would spare the scheduler, but could not be repeated after a worker's death.
        with dask.config.set(_NO_SIZE_WARNING):
            return self._client.submit(task, *inputs, pure=False, **placement)


# The tasks that run on the workers.


def _identity(value: Result) -> Result:
    return value


def _parse_partition(documents: Any, number: int) -> Block:
    """Parse one partition of a bag. An error says which it was."""
    try:
        return concatenate(list(parse_corpus(documents)))
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In partition {number} of the bag: {error}") from error


def _cut_block(span: slice, bounds: list[tuple[int, int]], partitions: list[Block]) -> Block:
    """Join a range of documents from each of some partitions, as the corpus's block at `span`."""
    pieces = [
        partition.view(start, stop)
        for partition, (start, stop) in zip(partitions, bounds, strict=True)
    ]
    block = replace(concatenate(pieces), positions=np.arange(span.start, span.stop))
    return copy.deepcopy(block)  # a view would keep its whole partition in memory


def _run_batch(
    step_class: type[LocalStep],
    names: Sequence[str],
    blocks: list[Block],
    caches: list[Cache | None],
    inputs: list[Any],
) -> list[Any]:
    """Return a list of a step's sum over some blocks, and then each block's new cache.

    `inputs` are the translator of word ids, and then the values of the step's fields.
    """
    columns, *values = inputs
    step = step_class(**dict(zip(names, values, strict=True)))
    # A step changes its cache in place, and a task must leave its inputs as they are.
    new_caches = [copy.deepcopy(cache or {}) for cache in caches]
    results = map(partial(run_step, step, columns), blocks, new_caches)
    return [reduce(add, results), *new_caches]


def _add_batch(total: Any, outcome: list[Any]) -> Any:
    """Add the sum in an outcome of `_run_batch` to a total, which starts as None."""
    return outcome[0] if total is None else add(total, outcome[0])
