"""Runs tasks on threads, so that the results do not depend on the number of threads.

The kernels release the GIL, so threads are enough. A task may have tasks of its own: whole fits, a
fit's independent stages and their blocks all share one pool.
"""

from __future__ import annotations

import operator
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import islice
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Call = Callable[[], Any]

_MOST_FITS = 4  # at once, since each takes its own memory


def available_cores() -> int:
    """Count the cores that this process may run on, within any container's quota."""
    return int(joblib.cpu_count())


def tiles(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into slices of at most `size`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Yield the results of lazily submitted futures in order, with at most `ahead` waiting."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def add(left: Any, right: Any, in_place: bool = False) -> Any:
    """Add two values. Named tuples add field by field. `in_place` may overwrite `left`."""
    plus = operator.iadd if in_place else operator.add
    if isinstance(left, tuple):
        return type(left)(*map(plus, left, right))
    return plus(left, right)


@dataclass(frozen=True)
class Workers:
    """Runs independent tasks on `count` threads, and calls `heartbeat` as each one ends."""

    count: int = 1
    heartbeat: Callable[[], object] = lambda: None

    @classmethod
    def of(cls, count: int | None) -> Workers:
        """Take ``None`` for the cores available."""
        return cls(count or available_cores())

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2
    ) -> Iterator[Result]:
        """Yield the results in the items' order, holding about `ahead` per thread.

        Threads live for one call only, so an idle model is safe to fork. A task may call this
        too: its own tasks then go to whichever of those threads are free.
        """
        for result in self._run(task, items, ahead * self.count):
            self.heartbeat()
            yield result

    def each(self, task: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Run tasks that write their own results."""
        for _ in self.map(task, items):
            pass

    def together(self, *stages: Callable[[], Any]) -> list[Any]:
        """Run stages that do not need each other, so that the serial steps of each idle no core."""
        return list(self.map(lambda stage: stage(), stages, len(stages)))

    def side_by_side(
        self, fit: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Do as `map` does, for whole fits, of which only a few are held at once."""
        return self._run(fit, items, min(self.count, _MOST_FITS) - 1)

    def total(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Result:
        """`add` up the results, which must be new values, in the items' order."""
        return reduce(partial(add, in_place=True), self.map(task, items, ahead=1))

    def _run(
        self, task: Callable[[Item], Result], items: Iterable[Item], ahead: int
    ) -> Iterator[Result]:
        if self.count == 1:
            return map(task, items)
        return _in_threads((partial(task, item) for item in items), self.count, ahead)


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its rounding varies with their number.

    The limit is process-wide, so overlapping fits share it and the last one out lifts it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(threadpool_limits(1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


# The pool. In a ThreadPoolExecutor, a task that waited for its own tasks would idle its thread, or
# deadlock. Here a thread that waits for a group of tasks helps with that group. It takes up no
# other work meanwhile: it may hold a lock that such work needs, as any `cached_property` does
# before Python 3.12.

_thread = threading.local()  # its `group` is that of the task which the thread is running


def _in_threads(calls: Iterable[Call], count: int, ahead: int) -> Iterator[Any]:
    """Yield the calls' results in order, with at most `ahead` waiting.

    The caller is one of the `count` threads. Within a task, they are those of the outermost call.
    """
    outer = getattr(_thread, "group", None)
    if outer is not None:
        yield from _TaskGroup(outer.pool, outer).results(calls, ahead)
        return
    pool = _Pool(count - 1)
    try:
        yield from _TaskGroup(pool).results(calls, ahead)
    finally:
        pool.close()


@dataclass(eq=False)
class _TaskGroup:
    """The tasks of one call."""

    pool: _Pool
    outer: _TaskGroup | None = None  # the group whose task made this call
    pending: deque[Future[Any]] = field(default_factory=deque)

    def results(self, calls: Iterable[Call], ahead: int) -> Iterator[Any]:
        futures = (self.pool.submit(self, call) for call in calls)
        while True:
            self.pending.extend(islice(futures, ahead + 1 - len(self.pending)))
            if not self.pending:
                return
            self.pool.work_for(self)
            yield self.pending.popleft().result()

    def is_within(self, other: _TaskGroup) -> bool:
        return self is other or (self.outer is not None and self.outer.is_within(other))


class _Pool:
    """The tasks that wait for a thread, and the threads that help the caller with them."""

    def __init__(self, most_helpers: int) -> None:
        self._most_helpers = most_helpers
        self._helpers: list[threading.Thread] = []
        self._waiting: dict[Future[Any], tuple[_TaskGroup, Call]] = {}  # oldest first
        self._news = threading.Condition()
        self._is_closed = False

    def submit(self, group: _TaskGroup, call: Call) -> Future[Any]:
        future: Future[Any] = Future()
        with self._news:
            self._waiting[future] = group, partial(copy_context().run, call)
            self._news.notify_all()
            if len(self._helpers) < self._most_helpers and not self._is_closed:
                helper = threading.Thread(target=self._help, daemon=True)
                # Python refuses new threads as it shuts down, and the caller then does the work.
                with suppress(RuntimeError):
                    helper.start()
                    self._helpers.append(helper)
        return future

    def work_for(self, group: _TaskGroup | None) -> None:
        """Do a group's tasks until the first of them is done, or anyone's until the end."""
        while True:
            with self._news:
                if group and group.pending[0].done():
                    return
                if self._is_closed:
                    raise CancelledError
                future = next(self._choices(group), None)
                if future is None:
                    self._news.wait()
                    continue
                owner, call = self._waiting.pop(future)
            self._do(future, owner, call, may_raise=group is not None)
            del future, owner, call  # a result may be large

    def close(self) -> None:
        """End the helpers. After an error or an interrupt, a long task stops at its next wait."""
        if sys.is_finalizing():  # they are frozen, and would never answer
            return
        with self._news:
            self._is_closed = True
            self._news.notify_all()
        for helper in self._helpers:
            helper.join()

    def _help(self) -> None:
        with suppress(CancelledError):
            self.work_for(None)

    def _choices(self, group: _TaskGroup | None) -> Iterator[Future[Any]]:
        """Yield the waiting tasks that a thread may take: a group's own, and then their tasks."""
        if group is None:
            yield from self._waiting
            return
        yield from (future for future in group.pending if future in self._waiting)
        # The newest tend to be short, so a thread that waits is soon back.
        for future, (owner, _) in reversed(self._waiting.items()):
            if owner.is_within(group):
                yield future

    def _do(self, future: Future[Any], group: _TaskGroup, call: Call, may_raise: bool) -> None:
        before = getattr(_thread, "group", None)
        _thread.group = group
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
            if may_raise and not isinstance(error, Exception):  # an interrupt waits for no turn
                raise
        finally:
            _thread.group = before
            with self._news:
                self._news.notify_all()
