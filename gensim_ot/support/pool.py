"""Threads whose tasks may have tasks of their own. A thread that waits for one does another."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from typing import Any

_thread = threading.local()


def in_threads(calls: Iterable[Callable[[], Any]], count: int, ahead: int) -> Iterator[Any]:
    """Yield the calls' results in order, with at most `ahead` waiting.

    Within a task, it is the threads of the outermost call that do them.
    """
    if pool := getattr(_thread, "pool", None):
        yield from pool.results(calls, ahead)
    else:
        with contextlib.closing(pool := _Pool(count)):
            yield from pool.results(calls, ahead)


class _Pool:
    def __init__(self, count: int) -> None:
        self._count, self._threads, self._is_closed = count, list[threading.Thread](), False
        self._waiting: dict[Future[Any], Callable[[], Any]] = {}  # oldest first
        self._news = threading.Condition()

    def results(self, calls: Iterable[Callable[[], Any]], ahead: int) -> Iterator[Any]:
        offers, pending = map(self._offer, calls), deque[Future[Any]]()
        while True:
            pending.extend(islice(offers, ahead + 1 - len(pending)))
            if not pending:
                return
            self._work(pending)
            yield pending.popleft().result()

    def close(self) -> None:
        """End the threads. After an error or an interrupt, a long task stops at its next wait."""
        with self._news:
            self._is_closed = True
            self._news.notify_all()
        for thread in self._threads:
            thread.join()

    def _offer(self, call: Callable[[], Any]) -> Future[Any]:
        with self._news:
            self._waiting[future := Future[Any]()] = partial(copy_context().run, call)
            self._news.notify()
            if len(self._threads) < self._count - 1 and not self._is_closed:
                # Python refuses new threads as it shuts down, and the caller then does the work.
                with contextlib.suppress(RuntimeError):
                    (thread := threading.Thread(target=self._serve, daemon=True)).start()
                    self._threads.append(thread)
        return future

    def _serve(self) -> None:
        with contextlib.suppress(CancelledError):
            self._work(deque())

    def _work(self, own: deque[Future[Any]]) -> None:
        """Do tasks, its `own` before others', until the first of those is done."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self._waiting or self._is_closed or _is_ready(own))
                if self._is_closed:
                    raise CancelledError
                if _is_ready(own):
                    return
                # The newest tend to be short, so a thread that waits is soon back.
                choices = chain(own, reversed(self._waiting)) if own else self._waiting
                future = next(filter(self._waiting.__contains__, choices))
                call = self._waiting.pop(future)
            outer, _thread.pool = getattr(_thread, "pool", None), self
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
                if isinstance(error, KeyboardInterrupt) and own:
                    raise
            finally:
                _thread.pool = outer
            del future, call  # a result may be large
            with self._news:
                self._news.notify_all()


def _is_ready(pending: deque[Future[Any]]) -> bool:
    return bool(pending) and pending[0].done()
