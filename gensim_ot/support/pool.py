"""Threads whose tasks may have tasks of their own. A thread that waits for one does another."""

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from typing import Any

Call = Callable[[], Any]
Pending = deque[Future[Any]]  # of one caller, in the order in which it wants them

_thread = threading.local()


def in_threads(calls: Iterable[Call], count: int, ahead: int) -> Iterator[Any]:
    """Yield the calls' results in order, with at most `ahead` waiting.

    The caller is one of the `count` threads. Within a task, they are those of the outermost call.
    """
    if pool := getattr(_thread, "pool", None):
        yield from pool.results(calls, ahead)
    else:
        with contextlib.closing(pool := _Pool(count - 1)):
            yield from pool.results(calls, ahead)


class _Pool:
    def __init__(self, helpers: int) -> None:
        self._most_helpers, self._helpers = helpers, list[threading.Thread]()
        self._waiting: dict[Future[Any], Call] = {}  # oldest first
        self._news, self._is_closed = threading.Condition(), False

    def results(self, calls: Iterable[Call], ahead: int) -> Iterator[Any]:
        offers, pending = map(self._offer, calls), Pending()
        while True:
            pending.extend(islice(offers, ahead + 1 - len(pending)))
            if not pending:
                return
            self._work(pending)
            yield pending.popleft().result()

    def close(self) -> None:
        """End the helpers. After an error or an interrupt, a long task stops at its next wait."""
        if sys.is_finalizing():  # they are frozen, and would never answer
            return
        with self._news:
            self._is_closed = True
            self._news.notify_all()
        for helper in self._helpers:
            helper.join()

    def _offer(self, call: Call) -> Future[Any]:
        with self._news:
            self._waiting[future := Future[Any]()] = partial(copy_context().run, call)
            self._news.notify()
            if len(self._helpers) < self._most_helpers and not self._is_closed:
                # Python refuses new threads as it shuts down, and the caller then does the work.
                with contextlib.suppress(RuntimeError):
                    (helper := threading.Thread(target=self._help, daemon=True)).start()
                    self._helpers.append(helper)
        return future

    def _help(self) -> None:
        with contextlib.suppress(CancelledError):
            self._work(Pending())

    def _work(self, own: Pending) -> None:
        """Do tasks, its `own` before others', until the first of those is done."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self._waiting or self._is_closed or _is_ready(own))
                if _is_ready(own):
                    return
                if self._is_closed:
                    raise CancelledError
                # The newest tend to be short, so a thread that waits is soon back.
                choices = chain(own, reversed(self._waiting)) if own else self._waiting
                future = next(filter(self._waiting.__contains__, choices))
                call = self._waiting.pop(future)
            self._do(future, call, may_raise=bool(own))
            del future, call  # a result may be large

    def _do(self, future: Future[Any], call: Call, may_raise: bool) -> None:
        outer, _thread.pool = getattr(_thread, "pool", None), self
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)
            if may_raise and not isinstance(error, Exception):  # an interrupt waits for no turn
                raise
        finally:
            _thread.pool = outer
            with self._news:
                self._news.notify_all()


def _is_ready(pending: Pending) -> bool:
    return bool(pending) and pending[0].done()
