"""Tasks on threads, whose results do not depend on the number of threads."""

import operator
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeVar

import joblib
from threadpoolctl import threadpool_limits

from gensim_ot.support.pool import in_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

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
    """Add two values; named tuples add field by field. `in_place` may overwrite `left`."""
    plus = operator.iadd if in_place else operator.add
    return type(left)(*map(plus, left, right)) if isinstance(left, tuple) else plus(left, right)


@dataclass(frozen=True)
class Workers:
    """Runs independent tasks on `count` threads, and calls `heartbeat` as each one ends."""

    count: int = 1
    heartbeat: Callable[[], object] = lambda: None

    @classmethod
    def of(cls, count: int | None) -> "Workers":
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
        deque(self.map(task, items), maxlen=0)

    def together(self, *branches: Callable[[], Any]) -> list[Any]:
        """Run stages that do not need each other, so that the serial steps of each idle no core."""
        return list(self.map(lambda branch: branch(), branches, len(branches)))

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
        return in_threads((partial(task, item) for item in items), self.count, ahead)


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
